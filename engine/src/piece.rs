use serde::{Deserialize, Serialize};

use crate::{Colour, Shape};

/// A shape with its rotation and colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub shape: Shape,
    /// Clockwise quarter turns from the shape's first state.
    pub rotation: u8,
    /// One colour for each cell, in rulesets that colour cells singly.
    pub colours: Option<[Colour; 4]>,
}

impl Piece {
    pub const fn new(shape: Shape) -> Self {
        Self { shape, rotation: 0, colours: None }
    }

    pub fn colour(self, cell: usize) -> Colour {
        self.colours.map_or(self.shape.colour(), |colours| colours[cell % colours.len()])
    }

    pub fn place_at(self, x: i8, y: i8) -> PlacedPiece {
        PlacedPiece { piece: self, x, y }
    }
}

/// A piece on a board. `x` and `y` locate its anchor, from the bottom left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlacedPiece {
    pub piece: Piece,
    pub x: i8,
    pub y: i8,
}

impl PlacedPiece {
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = (i8, i8)> + Clone {
        let offsets = self.piece.shape.offsets(self.piece.rotation);
        offsets.iter().map(move |&(right, up)| (self.x.saturating_add(right), self.y.saturating_add(up)))
    }

    pub fn coloured_cells(self) -> impl Iterator<Item = (i8, i8, Colour)> + Clone {
        self.cells().enumerate().map(move |(cell, (x, y))| (x, y, self.piece.colour(cell)))
    }

    #[must_use]
    #[inline]
    pub fn with_offset(self, right: i8, up: i8) -> Self {
        Self { x: self.x.saturating_add(right), y: self.y.saturating_add(up), ..self }
    }

    #[must_use]
    #[inline]
    pub fn with_pose(self, x: i8, y: i8, rotation: u8) -> Self {
        Self { piece: Piece { rotation, ..self.piece }, x, y }
    }
}
