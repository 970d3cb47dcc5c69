use serde::{Deserialize, Serialize};

use crate::shape::Offset;
use crate::{Field, PlacedPiece, Shape};

/// The kick table that applies when a piece cannot turn in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Kicks {
    None,
    /// One cell inward, and only off a side wall.
    Nudge,
    Srs,
    /// SRS with the I's tests mirrored left to right, and half turns.
    SrsPlus,
}

/// The value is the number of clockwise quarter turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Clockwise = 1,
    Half = 2,
    CounterClockwise = 3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spin {
    #[default]
    None,
    Mini,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TurnResult {
    pub placed: PlacedPiece,
    /// The index of the kick test that succeeded; 0 is the turn in place.
    pub kick_index: usize,
    /// The spin that results if the piece locks without further movement.
    pub spin: Spin,
}

/// Tests after the turn in place, by starting state: clockwise, then counter-clockwise.
type QuarterTurns = [[[Offset; 4]; 2]; 4];

const THREE_WIDE: QuarterTurns = [
    [[(-1, 0), (-1, 1), (0, -2), (-1, -2)], [(1, 0), (1, 1), (0, -2), (1, -2)]],
    [[(1, 0), (1, -1), (0, 2), (1, 2)], [(1, 0), (1, -1), (0, 2), (1, 2)]],
    [[(1, 0), (1, 1), (0, -2), (1, -2)], [(-1, 0), (-1, 1), (0, -2), (-1, -2)]],
    [[(-1, 0), (-1, -1), (0, 2), (-1, 2)], [(-1, 0), (-1, -1), (0, 2), (-1, 2)]],
];
const I_SRS: QuarterTurns = [
    [[(-2, 0), (1, 0), (-2, -1), (1, 2)], [(-1, 0), (2, 0), (-1, 2), (2, -1)]],
    [[(-1, 0), (2, 0), (-1, 2), (2, -1)], [(2, 0), (-1, 0), (2, 1), (-1, -2)]],
    [[(2, 0), (-1, 0), (2, 1), (-1, -2)], [(1, 0), (-2, 0), (1, -2), (-2, 1)]],
    [[(1, 0), (-2, 0), (1, -2), (-2, 1)], [(-2, 0), (1, 0), (-2, -1), (1, 2)]],
];
const I_SRS_PLUS: QuarterTurns = [
    [[(1, 0), (-2, 0), (-2, -1), (1, 2)], [(-1, 0), (2, 0), (2, -1), (-1, 2)]],
    [[(-1, 0), (2, 0), (-1, 2), (2, -1)], [(-1, 0), (2, 0), (-1, -2), (2, 1)]],
    [[(2, 0), (-1, 0), (2, 1), (-1, -2)], [(-2, 0), (1, 0), (-2, 1), (1, -2)]],
    [[(1, 0), (-2, 0), (1, -2), (-2, 1)], [(1, 0), (-2, 0), (1, 2), (-2, -1)]],
];
const THREE_WIDE_HALF: [[Offset; 5]; 4] = [
    [(0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0)],
    [(1, 0), (1, 2), (1, 1), (0, 2), (0, 1)],
    [(0, -1), (-1, -1), (1, -1), (-1, 0), (1, 0)],
    [(-1, 0), (-1, 2), (-1, 1), (0, 2), (0, 1)],
];
const I_HALF: [[Offset; 1]; 4] = [[(0, 1)], [(1, 0)], [(0, -1)], [(-1, 0)]];

impl Kicks {
    pub const fn has_half_turn(self) -> bool {
        matches!(self, Self::SrsPlus)
    }

    /// The fixed offsets to try, in order, once the turn in place has failed.
    pub const fn kick_offsets(self, shape: Shape, from: u8, turn: Turn) -> &'static [Offset] {
        let from = (from % 4) as usize;
        let direction = matches!(turn, Turn::CounterClockwise) as usize;
        match (self, shape, turn) {
            (Self::None | Self::Nudge, ..) | (_, Shape::O, _) | (Self::Srs, _, Turn::Half) => &[],
            (Self::SrsPlus, Shape::I, Turn::Half) => &I_HALF[from],
            (Self::SrsPlus, _, Turn::Half) => &THREE_WIDE_HALF[from],
            (Self::SrsPlus, Shape::I, _) => &I_SRS_PLUS[from][direction],
            (Self::Srs, Shape::I, _) => &I_SRS[from][direction],
            _ => &THREE_WIDE[from][direction],
        }
    }

    pub fn try_turn(self, field: &Field, placed: PlacedPiece, turn: Turn) -> Option<TurnResult> {
        if turn == Turn::Half && !self.has_half_turn() {
            return None;
        }
        let piece = placed.piece;
        let rotation = (piece.rotation % 4 + turn as u8) % piece.shape.state_count();
        let in_place = placed.with_pose(placed.x, placed.y, rotation);
        let offsets = match self {
            Self::Nudge => get_nudge_offsets(field, in_place),
            _ => self.kick_offsets(piece.shape, piece.rotation, turn),
        };
        let (kick_index, placed) = std::iter::once(&(0, 0))
            .chain(offsets)
            .map(|&(right, up)| in_place.with_offset(right, up))
            .enumerate()
            .find(|&(_, kicked)| field.can_place(kicked))?;
        let spin = Spin::detect_after_turn(placed, turn.is_full_spin_kick(kick_index), |x, y| {
            field.is_blocked(x, y)
        });
        Some(TurnResult { placed, kick_index, spin })
    }
}

fn get_nudge_offsets(field: &Field, turned: PlacedPiece) -> &'static [Offset] {
    if turned.cells().any(|(x, _)| x < 0) {
        &[(1, 0)]
    } else if turned.cells().any(|(x, _)| x >= field.width() as i8) {
        &[(-1, 0)]
    } else {
        &[]
    }
}

impl Turn {
    /// Whether a spin that uses `kick_index` is a full spin regardless of which corners are blocked.
    #[inline]
    pub fn is_full_spin_kick(self, kick_index: usize) -> bool {
        self != Self::Half && kick_index == 4
    }
}

impl Spin {
    /// Returns the spin of a piece that has just turned into `placed`, by the three-corner rule.
    #[inline]
    pub fn detect_after_turn(
        placed: PlacedPiece,
        has_full_spin_kick: bool,
        is_blocked: impl Fn(i8, i8) -> bool,
    ) -> Self {
        // Clockwise from the top left, so corners `rotation` and `rotation + 1` flank the point.
        const CORNERS: [Offset; 4] = [(-1, 1), (1, 1), (1, -1), (-1, -1)];
        if placed.piece.shape != Shape::T {
            return Self::None;
        }
        let blocked = CORNERS.map(|(right, up)| is_blocked(placed.x + right, placed.y + up));
        let rotation_index = usize::from(placed.piece.rotation);
        if blocked.iter().filter(|&&corner| corner).count() < 3 {
            Self::None
        } else if has_full_spin_kick || blocked[rotation_index] && blocked[(rotation_index + 1) % 4] {
            Self::Full
        } else {
            Self::Mini
        }
    }
}
