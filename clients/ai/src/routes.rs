//! Breadth-first search for reachable placements, using the engine's own shapes and kicks.

use std::ops::ControlFlow;

use downstack_engine::{Board, Field, HEIGHT, Key, Piece, PlacedPiece, Rules, SUBROWS_PER_ROW, Spin};

/// The input constraints on a route.
#[derive(Clone, Copy)]
pub struct RouteLimits {
    /// The distance, in subrows, that the piece falls between two keys.
    pub fall_per_key: u32,
    pub reach: Reach,
}

impl RouteLimits {
    /// No gravity applies between keys.
    pub const fn instant(reach: Reach) -> Self {
        Self { fall_per_key: 0, reach }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Shift and turn the piece, then drop it.
    Drops,
    /// Also slide and turn it after a soft drop.
    Tucks,
    /// Also move it partway through its fall.
    Anywhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteStep {
    Tap(Key),
    /// Let the piece fall one row.
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub placed: PlacedPiece,
    pub spin: Spin,
}

#[derive(Clone, Copy)]
struct Node {
    placement: Placement,
    first_step: Option<RouteStep>,
    key_count: u32,
}

/// A set of positions, indexed by spin, rotation and row, with a bit for each column.
struct VisitedSet([[[u16; HEIGHT + 4]; 4]; 3]);

impl VisitedSet {
    fn new() -> Self {
        Self([[[0; HEIGHT + 4]; 4]; 3])
    }

    fn insert(&mut self, Placement { placed, spin }: Placement) -> bool {
        let row = &mut self.0[spin as usize][usize::from(placed.piece.rotation)][(placed.y + 2) as usize];
        let column = 1 << (placed.x + 2);
        std::mem::replace(row, *row | column) & column == 0
    }
}

pub fn find_placements(
    rules: &Rules,
    field: &Field,
    start: PlacedPiece,
    limits: RouteLimits,
) -> Vec<Placement> {
    let mut results = Vec::with_capacity(48);
    search_routes(rules, field, start, limits, |placement, _| {
        results.push(placement);
        ControlFlow::<()>::Continue(())
    });
    results
}

/// Returns the spawn position of `piece`, or `None` if it is blocked.
pub fn find_spawn_position(rules: &Rules, field: &Field, piece: Piece) -> Option<PlacedPiece> {
    let (x, y) = rules.spec().spawn;
    Some(piece.place_at(x, y)).filter(|&placed| field.can_place(placed))
}

/// Returns the piece that a hold would spawn, if hold is available and its shape differs from the active piece's.
pub fn find_hold_spawn(board: &Board) -> Option<PlacedPiece> {
    let (piece, active) = (board.hold().or_else(|| board.previews().next())?, board.piece()?);
    find_spawn_position(board.rules(), board.field(), piece)
        .filter(|_| board.can_hold() && piece.shape != active.piece.shape)
}

/// Returns the first step of a shortest route to `goal`: `HardDrop` if only the drop remains, or `None` if unreachable.
pub fn find_route_step(
    rules: &Rules,
    field: &Field,
    start: Placement,
    limits: RouteLimits,
    goal: Placement,
) -> Option<RouteStep> {
    const DROP: RouteStep = RouteStep::Tap(Key::HardDrop);
    if start == goal {
        return Some(DROP);
    }
    search_routes(rules, field, start.placed, limits, |placement, first_step| match placement == goal {
        true => ControlFlow::Break(first_step.unwrap_or(DROP)),
        false => ControlFlow::Continue(()),
    })
}

/// Calls `visit` once for each reachable placement, in order of route length, with the route's first step.
fn search_routes<T>(
    rules: &Rules,
    field: &Field,
    start: PlacedPiece,
    limits: RouteLimits,
    mut visit: impl FnMut(Placement, Option<RouteStep>) -> ControlFlow<T>,
) -> Option<T> {
    const STEPS: [RouteStep; 7] = {
        use {Key::*, RouteStep::*};
        [Tap(Clockwise), Tap(CounterClockwise), Tap(HalfTurn), Tap(Left), Tap(Right), Tap(SoftDrop), Wait]
    };
    let has_lock_delay = rules.lock_delay_ticks > 0;
    let steps = &STEPS[..5 + if has_lock_delay { limits.reach as usize } else { 0 }];
    // Low gravity is ignored: it would multiply the search space, and the route is recomputed before each key.
    let fall_per_key = if limits.fall_per_key < SUBROWS_PER_ROW / 4 { 0 } else { limits.fall_per_key };

    let (mut visited, mut landed) = (VisitedSet::new(), VisitedSet::new());
    let mut nodes = Vec::with_capacity(160);
    nodes.push(Node {
        placement: Placement { placed: start, spin: Spin::None },
        first_step: None,
        key_count: 0,
    });
    visited.insert(nodes[0].placement);
    let (mut next_index, clear_row) = (0, field.height() as i8 + 2);
    while let Some(&node) = nodes.get(next_index) {
        next_index += 1;
        let Placement { placed, spin } = node.placement;
        // Rows above the stack are empty, so a drop need not try them.
        let resting = field.find_landing(PlacedPiece { y: placed.y.min(clear_row), ..placed });
        let landing = Placement { placed: resting, spin: if resting == placed { spin } else { Spin::None } };
        if landed.insert(landing)
            && let ControlFlow::Break(value) = visit(landing, node.first_step)
        {
            return Some(value);
        }

        let count_fallen_rows = |key_count: u32| (key_count * fall_per_key).div_ceil(SUBROWS_PER_ROW);
        let rows = count_fallen_rows(node.key_count) - count_fallen_rows(node.key_count.saturating_sub(1));
        let drop_distance = (placed.y - resting.y) as u32;
        if rows > drop_distance && !has_lock_delay {
            continue;
        }
        let from = placed.with_offset(0, -(rows.min(drop_distance) as i8));
        for &step in steps {
            if let Some(placement) =
                apply_step(rules, field, from, resting, step).filter(|&moved| visited.insert(moved))
            {
                nodes.push(Node {
                    placement,
                    first_step: node.first_step.or(Some(step)),
                    key_count: node.key_count + 1,
                });
            }
        }
    }
    None
}

/// Returns the position after `step` from `from`. `resting` is the piece's position after a drop.
pub fn apply_step(
    rules: &Rules,
    field: &Field,
    from: PlacedPiece,
    resting: PlacedPiece,
    step: RouteStep,
) -> Option<Placement> {
    if let RouteStep::Tap(key) = step
        && let Some(turn) = key.to_turn()
    {
        let result = rules.kicks.try_turn(field, from, turn)?;
        return Some(Placement {
            placed: result.placed,
            spin: if rules.spec().has_spins { result.spin } else { Spin::None },
        });
    }
    let placed = match step {
        RouteStep::Tap(Key::Left) => from.with_offset(-1, 0),
        RouteStep::Tap(Key::Right) => from.with_offset(1, 0),
        RouteStep::Tap(_) => resting,
        RouteStep::Wait => from.with_offset(0, -1),
    };
    (placed != from && field.can_place(placed)).then_some(Placement { placed, spin: Spin::None })
}
