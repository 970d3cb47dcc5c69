//! Bit-parallel generation of every position that an SRS tetromino can reach on a 10-column field.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod flood;
mod geometry;
mod plane;
pub(crate) mod stack;

use downstack_engine::{Kicks, Piece, PlacedPiece, Shape, Spin};

use self::flood::{FloodFill, Landings};
use self::geometry::{GEOMETRIES, get_centre_offset, get_geometry_index};
use self::plane::Plane;
pub use self::stack::Stack;
use self::stack::{WIDTH, get_row_bit};
use crate::Placement;
use crate::simd::run_with_simd;

/// A resting position, identified by the piece's centre cell as in the Tetris Bot Protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub shape: Shape,
    pub rotation: u8,
    pub x: i8,
    pub y: i8,
    pub spin: Spin,
}

impl Move {
    /// Returns a move that is equal for all rotations that cover the same cells.
    #[must_use]
    pub fn to_canonical(self) -> Self {
        let geometry = &const { &GEOMETRIES }[self.shape as usize];
        let (right, up) = geometry.canonical_offsets[usize::from(self.rotation)];
        let (x, y) = (self.x.saturating_add(right), self.y.saturating_add(up));
        Self { rotation: self.rotation % geometry.distinct_rotation_count as u8, x, y, ..self }
    }
}

impl From<Placement> for Move {
    fn from(Placement { placed, spin }: Placement) -> Self {
        let Piece { shape, rotation, .. } = placed.piece;
        let (right, up) = get_centre_offset(shape, rotation);
        Self { shape, rotation, x: placed.x + right, y: placed.y + up, spin }
    }
}

impl From<Move> for Placement {
    fn from(Move { shape, rotation, x, y, spin }: Move) -> Self {
        let (right, up) = get_centre_offset(shape, rotation);
        Self {
            placed: PlacedPiece { piece: Piece { rotation, ..Piece::new(shape) }, x, y }
                .with_offset(-right, -up),
            spin,
        }
    }
}

/// The movement rules for move generation.
#[derive(Clone, Copy)]
pub struct Movement {
    /// SRS or SRS+.
    pub kicks: Kicks,
    /// The centre of a new piece, which faces north.
    pub start: (i8, i8),
    /// Whether a piece can move partway through a fall, or only before and after a full drop.
    pub stops_mid_fall: bool,
    /// Whether each T move has the best spin with which it can be reached.
    pub detects_spins: bool,
}

impl Movement {
    /// Visits each set of cells that `shape` can come to rest on, once.
    #[inline(always)]
    pub fn for_each_move(self, stack: &Stack, shape: Shape, visit: impl FnMut(Move)) {
        #[cfg(target_arch = "x86_64")]
        if let Some(landings) = self.flood_with_avx2(stack, shape) {
            return landings.for_each_move(stack, shape, visit);
        }
        self.flood_with_scalars(stack, shape).for_each_move(stack, shape, visit);
    }

    #[inline(always)]
    pub fn count_moves(self, stack: &Stack, shape: Shape) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if let Some(landings) = self.flood_with_avx2(stack, shape) {
            return landings.count_moves();
        }
        self.flood_with_scalars(stack, shape).count_moves()
    }

    #[inline(always)]
    fn create_flood_fill<P: Plane>(
        self,
        filled: P,
        geometry_index: usize,
        start: P,
        is_clear: bool,
    ) -> FloodFill<P> {
        FloodFill {
            filled,
            start,
            is_clear,
            stops_mid_fall: self.stops_mid_fall,
            has_half_turn: self.kicks.has_half_turn(),
            detects_spins: self.detects_spins && geometry_index == Shape::T as usize,
        }
    }

    fn flood_with_scalars(self, stack: &Stack, shape: Shape) -> Landings<Stack> {
        let (geometry_index, (x, y)) = (get_geometry_index(shape, self.kicks), self.start);
        let geometry = &const { &GEOMETRIES }[geometry_index];
        let is_clear = stack.height() + geometry.headroom <= y;
        let mut start = Stack([if is_clear { get_row_bit(y) } else { 0 }; WIDTH]);
        start.0[x as usize] = get_row_bit(y);
        self.create_flood_fill(*stack, geometry_index, start, is_clear).find_landings(geometry)
    }
}

impl<P: Plane> Landings<P> {
    #[inline(always)]
    fn count_moves(&self) -> u32 {
        let [north, east, south, west] = self.all;
        north.count_cells() + east.count_cells() + south.count_cells() + west.count_cells()
    }

    #[inline(always)]
    fn for_each_move(&self, stack: &Stack, shape: Shape, mut visit: impl FnMut(Move)) {
        for (index, &all) in self.all.iter().enumerate() {
            let turned = if shape == Shape::T { all & self.turned[index] } else { all.with_all_cells(false) };
            let full_spin = turned & self.full_spin[index];
            let spin_classes = [
                (all.subtract_cells(turned), None),
                (turned.subtract_cells(full_spin), Some(false)),
                (full_spin, Some(true)),
            ];
            for &(positions, turn) in &spin_classes[..if turned.is_empty() { 1 } else { 3 }] {
                positions.for_each_cell(
                    #[inline(always)]
                    |x, y| {
                        let mut candidate = Move { shape, rotation: index as u8, x, y, spin: Spin::None };
                        if let Some(full_spin) = turn {
                            let placed = Placement::from(candidate).placed;
                            candidate.spin =
                                Spin::detect_after_turn(placed, full_spin, |x, y| stack.is_blocked(x, y));
                        }
                        visit(candidate);
                    },
                );
            }
        }
    }
}

/// Counts the placement sequences of `queue` on an empty field, with SRS and no hold.
pub fn perft(queue: &[Shape]) -> u64 {
    queue.split_first().map_or(1, |(&first, rest)| count_placements(&Stack::default(), first, rest))
}

fn count_placements(stack: &Stack, shape: Shape, rest: &[Shape]) -> u64 {
    const MOVEMENT: Movement =
        Movement { kicks: Kicks::Srs, start: (4, 19), stops_mid_fall: true, detects_spins: false };
    let Some((&next, rest)) = rest.split_first() else { return MOVEMENT.count_moves(stack, shape).into() };
    let mut total = 0;
    run_with_simd(
        #[inline(always)]
        || {
            MOVEMENT.for_each_move(
                stack,
                shape,
                #[inline(always)]
                |placement| {
                    let mut after = *stack;
                    after.place_piece(placement);
                    total += if rest.is_empty() {
                        MOVEMENT.count_moves(&after, next).into()
                    } else {
                        count_placements(&after, next, rest)
                    };
                },
            );
        },
    );
    total
}
