use serde::{Deserialize, Serialize};

use crate::Colour;

/// A cell's offset from its piece's anchor: right, then up.
pub(crate) type Offset = (i8, i8);

/// How a shape's rotation states are derived from its first.
#[derive(Clone, Copy)]
enum RotationScheme {
    /// Four states about the anchor cell.
    Pivot,
    /// Four states about a grid point: each quarter turn about the anchor is followed by this shift.
    Corner(Offset),
    /// Two states, the second a clockwise turn of the first.
    FlipClockwise,
    /// Two states, the second a counter-clockwise turn of the first.
    FlipCounter,
    Fixed,
}

/// One rotation state as row bit masks, for collision tests a row at a time.
#[derive(Clone, Copy)]
pub(crate) struct ShapeMask {
    /// From the anchor to the bottom left of its cells.
    pub corner: Offset,
    pub width: u8,
    pub height: u8,
    pub rows: [u16; 5],
}

const fn build_mask(cells: &[Offset]) -> ShapeMask {
    let mut mask = ShapeMask { corner: cells[0], width: 0, height: 0, rows: [0; 5] };
    let mut cell = 0;
    while cell < cells.len() {
        let ((x, y), (left, bottom)) = (cells[cell], mask.corner);
        mask.corner = (if x < left { x } else { left }, if y < bottom { y } else { bottom });
        cell += 1;
    }
    while cell > 0 {
        cell -= 1;
        let (x, y) = ((cells[cell].0 - mask.corner.0) as u8, (cells[cell].1 - mask.corner.1) as u8);
        mask.rows[y as usize] |= 1 << x;
        mask.width = if x < mask.width { mask.width } else { x + 1 };
        mask.height = if y < mask.height { mask.height } else { y + 1 };
    }
    mask
}

struct ShapeDefinition {
    /// Cells keep their index from state to state, so that their colours turn with them.
    states: [[Offset; 5]; 4],
    masks: [ShapeMask; 4],
    state_count: u8,
    cell_count: u8,
    colour: Colour,
}

const fn define_shape(cells: &[Offset], scheme: RotationScheme, colour: Colour) -> ShapeDefinition {
    let mut states = [[(0, 0); 5]; 4];
    let mut cell = 0;
    while cell < cells.len() {
        states[0][cell] = cells[cell];
        let mut state = 1;
        while state < 4 {
            let (x, y) = states[state - 1][cell];
            states[state][cell] = match scheme {
                RotationScheme::Corner((right, up)) => (y + right, up - x),
                RotationScheme::FlipCounter => (-y, x),
                _ => (y, -x),
            };
            state += 1;
        }
        cell += 1;
    }
    let state_count = match scheme {
        RotationScheme::Pivot | RotationScheme::Corner(_) => 4,
        RotationScheme::FlipClockwise | RotationScheme::FlipCounter => 2,
        RotationScheme::Fixed => 1,
    };
    let (mut masks, mut state) = ([build_mask(cells); 4], 1);
    while state < 4 {
        masks[state] = build_mask(states[state % state_count as usize].split_at(cells.len()).0);
        state += 1;
    }
    ShapeDefinition { states, masks, state_count, cell_count: cells.len() as u8, colour }
}

macro_rules! shapes {
    ($($name:ident $cells:tt $scheme:expr, $colour:ident;)*) => {
        /// Every shape of every ruleset. The seven bare letters turn as in SRS.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Shape { $($name),* }

        static DEFINITIONS: &[ShapeDefinition] = {
            use RotationScheme::*;
            &[$(define_shape(&$cells, $scheme, Colour::$colour)),*]
        };
    };
}

// Each SRS shape lists its centre first: the bot protocol names a position by that cell.
shapes! {
    I [(0, 0), (-1, 0), (1, 0), (2, 0)] Corner((1, 0)), Yellow;
    J [(0, 0), (-1, 0), (-1, 1), (1, 0)] Pivot, Purple;
    L [(0, 0), (-1, 0), (1, 0), (1, 1)] Pivot, Orange;
    O [(0, 0), (0, 1), (1, 0), (1, 1)] Corner((0, 1)), Blue;
    S [(0, 0), (-1, 0), (0, 1), (1, 1)] Pivot, Cyan;
    T [(0, 0), (-1, 0), (0, 1), (1, 0)] Pivot, White;
    Z [(0, 0), (-1, 1), (0, 1), (1, 0)] Pivot, Pink;
    ClassicI [(-2, 0), (-1, 0), (0, 0), (1, 0)] FlipClockwise, Yellow;
    ClassicJ [(-1, 0), (0, 0), (1, -1), (1, 0)] Pivot, Purple;
    ClassicL [(-1, -1), (-1, 0), (0, 0), (1, 0)] Pivot, Orange;
    ClassicO [(-1, -1), (-1, 0), (0, -1), (0, 0)] Fixed, Blue;
    ClassicS [(-1, -1), (0, -1), (0, 0), (1, 0)] FlipCounter, Cyan;
    ClassicT [(-1, 0), (0, -1), (0, 0), (1, 0)] Pivot, White;
    ClassicZ [(-1, 0), (0, -1), (0, 0), (1, -1)] FlipCounter, Pink;
    CascadeI [(0, -2), (0, -1), (0, 0), (0, 1)] FlipCounter, Green;
    CascadeJ [(-1, 0), (0, 0), (1, -1), (1, 0)] Pivot, Blue;
    CascadeL [(-1, 0), (0, 0), (1, 0), (1, 1)] Pivot, Orange;
    CascadeO [(0, 0), (0, 1), (1, 0), (1, 1)] Fixed, Pink;
    CascadeS [(-1, -1), (0, -1), (0, 0), (1, 0)] FlipCounter, Purple;
    CascadeT [(-1, 0), (0, 0), (0, 1), (1, 0)] Pivot, Yellow;
    CascadeZ [(-1, 0), (0, -1), (0, 0), (1, -1)] FlipCounter, Red;
    Mono [(0, 0)] Fixed, Slate;
    Domino [(0, 0), (0, 1)] FlipCounter, White;
    I3 [(0, -1), (0, 0), (0, 1)] FlipCounter, Slate;
    L3 [(0, 0), (0, 1), (1, 0)] Pivot, White;
    P1 [(0, -1), (0, 0), (0, 1), (1, 0), (1, 1)] Pivot, Pink;
    P2 [(-1, 0), (0, 0), (0, 1), (1, 0), (1, 1)] Pivot, Pink;
    N1 [(-1, -1), (0, -1), (0, 0), (1, 0), (2, 0)] Pivot, Purple;
    N2 [(-1, 1), (0, 0), (0, 1), (1, 0), (2, 0)] Pivot, Red;
    I5 [(0, -2), (0, -1), (0, 0), (0, 1), (0, 2)] FlipCounter, Green;
    Y1 [(-1, 0), (0, -2), (0, -1), (0, 0), (0, 1)] Pivot, Green;
    Y2 [(0, -2), (0, -1), (0, 0), (0, 1), (1, 0)] Pivot, Green;
    X [(-1, 0), (0, -1), (0, 0), (0, 1), (1, 0)] Pivot, Yellow;
    V [(-1, -1), (-1, 0), (-1, 1), (0, -1), (1, -1)] Pivot, Orange;
    F1 [(-1, -1), (-1, 0), (0, 0), (0, 1), (1, 0)] Pivot, Orange;
    F2 [(-1, 0), (0, 0), (0, 1), (1, -1), (1, 0)] Pivot, Blue;
    Z1 [(-1, 0), (-1, 1), (0, 0), (1, -1), (1, 0)] FlipCounter, Purple;
    Z2 [(-1, -1), (-1, 0), (0, 0), (1, 0), (1, 1)] FlipCounter, Red;
    U [(-1, 0), (-1, 1), (0, 0), (1, 0), (1, 1)] Pivot, Blue;
    Star [(0, 0)] Fixed, White;
}

use Shape::*;

impl Shape {
    /// The three families of seven, each in the order of [`Self::LETTERS`].
    pub const SRS: [Self; 7] = [I, J, L, O, S, T, Z];
    pub const CLASSIC: [Self; 7] = [ClassicI, ClassicJ, ClassicL, ClassicO, ClassicS, ClassicT, ClassicZ];
    pub const CASCADE: [Self; 7] = [CascadeI, CascadeJ, CascadeL, CascadeO, CascadeS, CascadeT, CascadeZ];
    pub const LETTERS: &'static str = "IJLOSTZ";

    #[inline]
    const fn definition(self) -> &'static ShapeDefinition {
        &DEFINITIONS[self as usize]
    }

    /// The cells after `rotation` clockwise quarter turns.
    #[inline]
    pub const fn offsets(self, rotation: u8) -> &'static [Offset] {
        let definition = self.definition();
        definition.states[(rotation & (definition.state_count - 1)) as usize]
            .split_at(definition.cell_count as usize)
            .0
    }

    #[inline]
    pub(crate) fn mask(self, rotation: u8) -> &'static ShapeMask {
        &self.definition().masks[usize::from(rotation % 4)]
    }

    #[inline]
    pub fn state_count(self) -> u8 {
        self.definition().state_count
    }

    pub fn colour(self) -> Colour {
        self.definition().colour
    }

    /// The index of a tetromino's letter in [`Self::LETTERS`].
    pub fn letter_index(self) -> Option<usize> {
        (self as usize <= CascadeZ as usize).then_some(self as usize % 7)
    }
}

/// The set of shapes from which a cascade board's pieces are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShapeSet {
    Small,
    Normal,
    Large,
}

impl ShapeSet {
    pub const ALL: [Self; 3] = [Self::Small, Self::Normal, Self::Large];

    pub fn shapes(self) -> &'static [Shape] {
        match self {
            Self::Small => &[Mono, Domino, I3, L3],
            Self::Normal => &Shape::CASCADE,
            Self::Large => &[P1, P2, N1, N2, I5, Y1, Y2, X, V, F1, F2, Z1, Z2, U],
        }
    }
}
