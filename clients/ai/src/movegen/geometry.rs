//! The engine's shapes and kicks, converted at compile time to be relative to each piece's centre cell.

use downstack_engine::{Kicks, Shape, Turn};

pub type Offset = (i8, i8);

pub const TURNS: [Turn; 3] = [Turn::Clockwise, Turn::CounterClockwise, Turn::Half];
pub const TESTS_MAX: usize = 6;

#[derive(Clone, Copy)]
pub struct Geometry {
    pub cells: [[Offset; 4]; 4],
    /// The centre's offset for each kick test, indexed by rotation and then in the order of [`TURNS`].
    pub kick_tests: [[[Option<Offset>; TESTS_MAX]; 3]; 4],
    /// Rotations below this cover different cells; each of the rest repeats one of them.
    pub distinct_rotation_count: usize,
    /// For each rotation, the centre offset at which its canonical rotation covers the same cells.
    pub canonical_offsets: [Offset; 4],
    /// The height above the stack at which the centre clears it in every rotation.
    pub headroom: i8,
}

/// The shapes of [`Shape::SRS`] under SRS+, then the I under SRS. The other shapes' quarter turns are the same in both.
pub const GEOMETRIES: [Geometry; 8] = {
    let (mut all, mut index) = ([Geometry::new(Shape::I, Kicks::Srs); 8], 0);
    while index < 7 {
        all[index] = Geometry::new(Shape::SRS[index], Kicks::SrsPlus);
        index += 1;
    }
    all
};

#[inline]
pub fn get_geometry_index(shape: Shape, kicks: Kicks) -> usize {
    if (shape, kicks) == (Shape::I, Kicks::Srs) { 7 } else { shape as usize }
}

/// Returns the offset from the engine's anchor to the centre cell.
pub const fn get_centre_offset(shape: Shape, rotation: u8) -> Offset {
    shape.offsets(rotation)[0]
}

const fn subtract_offsets(a: Offset, b: Offset) -> Offset {
    (a.0 - b.0, a.1 - b.1)
}

const fn find_first_cell(cells: [Offset; 4]) -> Offset {
    let (mut first, mut index) = (cells[0], 1);
    while index < 4 {
        let (x, y) = cells[index];
        if y < first.1 || y == first.1 && x < first.0 {
            first = (x, y);
        }
        index += 1;
    }
    first
}

impl Geometry {
    const fn new(shape: Shape, kicks: Kicks) -> Self {
        let (distinct_rotation_count, headroom) = match shape {
            Shape::O => (1, 1),
            Shape::I => (2, 2),
            Shape::S | Shape::Z => (2, 1),
            _ => (4, 1),
        };
        let (mut cells, mut canonical_offsets) = ([[(0, 0); 4]; 4], [(0, 0); 4]);
        let mut kick_tests = [[[None; TESTS_MAX]; 3]; 4];
        let mut rotation = 0;
        while rotation < 4 {
            let from = rotation as u8;
            let mut index = 0;
            while index < 4 {
                cells[rotation][index] =
                    subtract_offsets(shape.offsets(from)[index], get_centre_offset(shape, from));
                index += 1;
            }
            canonical_offsets[rotation] = subtract_offsets(
                find_first_cell(cells[rotation]),
                find_first_cell(cells[rotation % distinct_rotation_count]),
            );
            let mut turn = 0;
            while turn < 2 + kicks.has_half_turn() as usize {
                kick_tests[rotation][turn] = Self::build_kick_tests(shape, kicks, from, TURNS[turn]);
                turn += 1;
            }
            rotation += 1;
        }
        Self { cells, kick_tests, distinct_rotation_count, canonical_offsets, headroom }
    }

    const fn build_kick_tests(
        shape: Shape,
        kicks: Kicks,
        from: u8,
        turn: Turn,
    ) -> [Option<Offset>; TESTS_MAX] {
        let in_place =
            subtract_offsets(get_centre_offset(shape, from + turn as u8), get_centre_offset(shape, from));
        let (mut kick_tests, offsets) = ([None; TESTS_MAX], kicks.kick_offsets(shape, from, turn));
        kick_tests[0] = Some(in_place);
        let mut index = 0;
        while index < offsets.len() {
            kick_tests[index + 1] = Some((in_place.0 + offsets[index].0, in_place.1 + offsets[index].1));
            index += 1;
        }
        kick_tests
    }
}
