//! The packed layout of board changes. It encodes any value, and is shortest for typical modern play.

use downstack_engine::{Clear, PendingGarbage, Piece, Shape, Spin, Tick};

use super::bits::Coder;
use crate::Change;

const SPAWN: (i8, i8) = (4, 19);
const SPINS: [Spin; 3] = [Spin::None, Spin::Mini, Spin::Full];

/// `Boundary` comes before a list's first change and after its last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Boundary,
    Move,
    Lock,
    Clear,
    Rise,
    Piece,
    Preview,
    Hold,
    Garbage,
    Attack,
    Target,
    Points,
    Other,
}

impl Kind {
    /// Indexed by discriminant: each kind with its three most likely successors.
    const ALL: [(Self, [Self; 3]); 13] = {
        use Kind::*;
        [
            (Boundary, [Move, Lock, Preview]),
            (Move, [Boundary, Move, Lock]),
            (Lock, [Preview, Clear, Rise]),
            (Clear, [Preview, Attack, Boundary]),
            (Rise, [Preview, Rise, Boundary]),
            (Piece, [Points, Boundary, Move]),
            (Preview, [Piece, Hold, Garbage]),
            (Hold, [Piece, Garbage, Boundary]),
            (Garbage, [Piece, Boundary, Move]),
            (Attack, [Preview, Rise, Boundary]),
            (Target, [Boundary, Move, Lock]),
            (Points, [Boundary, Move, Lock]),
            (Other, [Other, Boundary, Piece]),
        ]
    };

    fn from_change(change: &Change) -> Self {
        match change {
            Change::Move { .. } => Self::Move,
            Change::Lock { .. } => Self::Lock,
            Change::Clear(_) => Self::Clear,
            Change::Rise { .. } => Self::Rise,
            Change::Piece(Some(_)) => Self::Piece,
            Change::Preview(_) => Self::Preview,
            Change::Hold { .. } => Self::Hold,
            Change::Garbage(_) => Self::Garbage,
            Change::Attack { .. } => Self::Attack,
            Change::Target(Some(_)) => Self::Target,
            Change::Points(_) => Self::Points,
            _ => Self::Other,
        }
    }

    /// Returns a change of this kind for a reader to overwrite.
    fn make_placeholder(self) -> Option<Change> {
        Some(match self {
            Self::Boundary => return None,
            Self::Move => Change::Move { x: 0, y: 0, rotation: 0 },
            Self::Lock => Change::Lock { x: 0, y: 0, rotation: 0, rows_dropped: 0 },
            Self::Clear => Change::Clear(Clear::default()),
            Self::Rise => Change::Rise { rows: 0, holes: 0 },
            Self::Piece => Change::Piece(Some(PLACEHOLDER_PIECE.place_at(0, 0))),
            Self::Preview => Change::Preview(PLACEHOLDER_PIECE),
            Self::Hold => Change::Hold { piece: None, can_hold: false },
            Self::Garbage => Change::Garbage(Vec::new()),
            Self::Attack => Change::Attack { target: 0, rows: 0 },
            Self::Target => Change::Target(Some(0)),
            Self::Points => Change::Points(0),
            Self::Other => Change::Piece(None),
        })
    }

    /// Codes `self` in one to three bits if it is a likely successor of `previous`, or else as three zeros and its
    /// index.
    fn code_after(self, coder: &mut impl Coder, previous: Self) -> Self {
        let likely =
            Self::ALL[previous as usize].1.into_iter().find(|&likely| coder.code_flag(likely == self));
        likely.unwrap_or_else(|| {
            Self::ALL.get(coder.code_bits(self as u32, 4) as usize).map_or(Self::Boundary, |row| row.0)
        })
    }
}

pub const PLACEHOLDER_PIECE: Piece = Piece::new(Shape::I);

/// Codes `source`, and passes each written or decoded change to `on_change`.
pub fn code_changes(
    coder: &mut impl Coder,
    tick: Tick,
    source: &[(Tick, Change)],
    mut on_change: impl FnMut(Tick, Change),
) {
    let has_other_ticks = coder.code_flag(source.iter().any(|&(change_tick, _)| change_tick != tick));
    let (mut source, mut kind, mut last_tick) = (source.iter(), Kind::Boundary, tick);
    loop {
        let next = source.next();
        kind = next.map_or(Kind::Boundary, |(_, change)| Kind::from_change(change)).code_after(coder, kind);
        let Some(mut change) = next.map(|(_, change)| change.clone()).or_else(|| kind.make_placeholder())
        else {
            return;
        };
        if has_other_ticks {
            last_tick = coder.code_delta(next.map_or(0, |&(change_tick, _)| change_tick), last_tick, 0);
        }
        code_change_fields(coder, tick, &mut change);
        on_change(last_tick, change);
    }
}

fn code_change_fields(coder: &mut impl Coder, tick: Tick, change: &mut Change) {
    match change {
        Change::Move { x, y, rotation } => {
            (*x, *y) = (code_coordinate(coder, *x, SPAWN.0, 2), code_coordinate(coder, *y, SPAWN.1, 0));
            *rotation = coder.code_escaped((*rotation).into(), 2) as u8;
        }
        Change::Lock { x, y, rotation, rows_dropped } => {
            (*x, *y) = (
                coder.code_escaped((*x as u8).into(), 4) as i8,
                coder.code_exp_golomb((*y as u8).into(), 3) as i8,
            );
            *rotation = coder.code_escaped((*rotation).into(), 2) as u8;
            *rows_dropped = code_coordinate(coder, *rows_dropped as i8, SPAWN.1.wrapping_sub(*y), 0) as u8;
        }
        Change::Clear(cleared) => code_clear(coder, cleared),
        Change::Rise { rows, holes } => (*rows, *holes) = code_garbage(coder, *rows, *holes),
        Change::Piece(Some(placed)) => {
            code_piece(coder, &mut placed.piece);
            (placed.x, placed.y) =
                (code_coordinate(coder, placed.x, SPAWN.0, 0), code_coordinate(coder, placed.y, SPAWN.1, 0));
        }
        Change::Preview(preview) => code_piece(coder, preview),
        Change::Hold { piece: held, can_hold } => {
            *can_hold = coder.code_flag(*can_hold);
            if coder.code_flag(held.is_some()) {
                code_piece(coder, held.get_or_insert(PLACEHOLDER_PIECE));
            }
        }
        Change::Garbage(queue) => {
            code_list(coder, queue, PendingGarbage { rows: 0, holes: 0, ready_tick: 0 }, |coder, pending| {
                (pending.rows, pending.holes) = code_garbage(coder, pending.rows, pending.holes);
                pending.ready_tick = coder.code_delta(pending.ready_tick, tick, 6);
            })
        }
        Change::Attack { target, rows } => {
            (*target, *rows) = (
                coder.code_escaped((*target).into(), 7) as u8,
                coder.code_exp_golomb((*rows).into(), 1) as u16,
            )
        }
        Change::Target(Some(target)) => *target = coder.code_escaped((*target).into(), 7) as u8,
        Change::Points(points) => *points = coder.code_exp_golomb(*points, 6),
        other => coder.code_bincode(other),
    }
}

/// Codes a 1 bit before each item, and a 0 bit after the last.
pub fn code_list<C: Coder, T: Copy>(
    coder: &mut C,
    items: &mut Vec<T>,
    placeholder: T,
    mut code_item: impl FnMut(&mut C, &mut T),
) {
    let mut index = 0;
    while coder.code_flag(index < items.len()) {
        items.resize(items.len().max(index + 1), placeholder);
        code_item(coder, &mut items[index]);
        index += 1;
    }
}

fn code_coordinate(coder: &mut impl Coder, value: i8, predicted: i8, order: u32) -> i8 {
    coder.code_delta(value as u32, predicted as u32, order) as i8
}

pub fn code_piece(coder: &mut impl Coder, piece: &mut Piece) {
    let srs_index = Shape::SRS.iter().position(|&shape| Piece::new(shape) == *piece);
    match Shape::SRS.get(coder.code_bits(srs_index.unwrap_or(Shape::SRS.len()) as u32, 3) as usize) {
        Some(&shape) => *piece = Piece::new(shape),
        None => coder.code_bincode(piece),
    }
}

fn code_garbage(coder: &mut impl Coder, rows: u16, holes: u16) -> (u16, u16) {
    let rows = coder.code_exp_golomb(rows.into(), 1) as u16;
    let has_one_hole = coder.code_flag(holes.is_power_of_two());
    (
        rows,
        if has_one_hole {
            1 << coder.code_bits(holes.trailing_zeros(), 4)
        } else {
            coder.code_bits(holes.into(), 16) as u16
        },
    )
}

fn code_clear(coder: &mut impl Coder, clear: &mut Clear) {
    let lowest_row = coder.code_exp_golomb(clear.removed.trailing_zeros() % 64, 2) % 64;
    let rows = clear.removed >> lowest_row;
    let (low_bits, high_bits) =
        (coder.code_exp_golomb(rows as u32, 1), coder.code_exp_golomb((rows >> 32) as u32, 0));
    let spin = SPINS.get(coder.code_exp_golomb(clear.spin as u32, 0) as usize);
    let is_multiple_of_100 = coder.code_flag(clear.points.is_multiple_of(100));
    *clear = Clear {
        removed: (u64::from(high_bits) << 32 | u64::from(low_bits)) << lowest_row,
        spin: spin.copied().unwrap_or_default(),
        combo: coder.code_exp_golomb(clear.combo.into(), 0) as u16,
        back_to_back: coder.code_exp_golomb(clear.back_to_back.into(), 0) as u16,
        perfect: coder.code_flag(clear.perfect),
        attack: coder.code_exp_golomb(clear.attack.into(), 0) as u16,
        points: if is_multiple_of_100 {
            coder.code_exp_golomb(clear.points / 100, 1).wrapping_mul(100)
        } else {
            coder.code_exp_golomb(clear.points, 8)
        },
    };
}
