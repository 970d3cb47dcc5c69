use downstack_engine::Field;

use super::Move;
use super::geometry::GEOMETRIES;

pub const WIDTH: usize = 10;
/// Cells above this row count are unreachable, and are omitted.
pub const ROWS: i8 = 32;

/// The filled cells of a 10-column field, one word for each column. Row 0 is the highest bit, so that an addition's
/// carry propagates downward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stack(pub [u32; WIDTH]);

/// Column masks by shape and rotation, padded so that they can be offset to either wall. The centre is in
/// [`MASK_CENTRE_ROW`].
static PIECE_MASKS: [[[u32; 2 * WIDTH - 1]; 4]; 7] = {
    let (mut masks, mut index) = ([[[0; 2 * WIDTH - 1]; 4]; 7], 0);
    while index < 7 * 4 * 4 {
        let (shape, rotation) = (index / 16, index / 4 % 4);
        let (right, up) = GEOMETRIES[shape].cells[rotation][index % 4];
        masks[shape][rotation][(WIDTH as i8 - 1 + right) as usize] |= get_row_bit(MASK_CENTRE_ROW + up);
        index += 1;
    }
    masks
};
const MASK_CENTRE_ROW: i8 = 2;

/// Returns the bit of row `y` in a column, or 0 if `y` is out of range.
#[inline(always)]
pub const fn get_row_bit(y: i8) -> u32 {
    (1_u32 << 31).unbounded_shr(y as u32)
}

#[inline(always)]
pub fn get_column_height(column: u32) -> i8 {
    ROWS - column.trailing_zeros() as i8
}

/// The rows in which any of these columns has a cell.
#[inline(always)]
pub fn union_columns(columns: &[u32]) -> u32 {
    let mut rows = 0;
    for column in columns {
        rows |= column;
    }
    rows
}

impl Stack {
    pub fn from_field(field: &Field) -> Self {
        let rows = &field.masks()[..field.height()];
        let build_column =
            |x| (0..).zip(rows).filter(|(_, row)| *row >> x & 1 != 0).map(|(y, _)| get_row_bit(y)).sum();
        Self(std::array::from_fn(build_column))
    }

    #[inline(always)]
    pub fn height(&self) -> i8 {
        get_column_height(union_columns(&self.0))
    }

    /// Walls and floor count as blocked.
    #[inline(always)]
    pub fn is_blocked(&self, x: i8, y: i8) -> bool {
        y < 0 || self.0.get(x as usize).is_none_or(|column| column & get_row_bit(y) != 0)
    }

    /// Locks `placement` and removes full rows. Returns the number removed.
    #[inline(always)]
    pub fn place_piece(&mut self, placement: Move) -> u32 {
        let mask = &PIECE_MASKS[placement.shape as usize][usize::from(placement.rotation % 4)];
        let mask = &mask[WIDTH - 1 - placement.x as usize..][..WIDTH];
        let mut full = u32::MAX;
        for (column, cells) in self.0.iter_mut().zip(mask) {
            *column |= cells.wrapping_shr(placement.y as u32) << MASK_CENTRE_ROW;
            full &= *column;
        }
        let mut removed_count = 0;
        while full != 0 {
            let above = !full & (full - 1);
            let below = !(above << 1 | 1);
            self.0 = self.0.map(|column| column & below | (column & above) << 1);
            full &= below;
            removed_count += 1;
        }
        removed_count
    }
}
