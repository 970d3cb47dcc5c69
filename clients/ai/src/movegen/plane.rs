//! Sets of cells, on which every position of a piece moves at once.

use std::ops::{BitAnd, BitOr};

use super::geometry::Offset;
use super::stack::{ROWS, Stack, WIDTH, union_columns};

pub trait Plane: Copy + BitAnd<Output = Self> + BitOr<Output = Self> {
    /// Returns a full or empty plane of the same type.
    fn with_all_cells(self, are_set: bool) -> Self;
    fn subtract_cells(self, other: Self) -> Self;
    /// Cells that cross an edge are discarded, or end up in lanes where no piece fits.
    fn shift_cells(self, offset: Offset) -> Self;
    /// Returns these cells, which must be in `free`, and every cell of `free` to which they can fall.
    fn fill_downward(self, free: Self) -> Self;
    fn is_empty(self) -> bool;
    fn count_cells(self) -> u32;
    fn for_each_cell(self, visit: impl FnMut(i8, i8));
    /// Calls `step` with each number below `count`, which is at most 6.
    fn repeat(count: usize, step: impl FnMut(usize));
}

impl Stack {
    #[inline(always)]
    fn zip_columns(mut self, other: Self, merge: impl Fn(u32, u32) -> u32) -> Self {
        for x in 0..WIDTH {
            self.0[x] = merge(self.0[x], other.0[x]);
        }
        self
    }
}

impl Plane for Stack {
    #[inline(always)]
    fn with_all_cells(self, are_set: bool) -> Self {
        Self([if are_set { u32::MAX } else { 0 }; WIDTH])
    }

    #[inline(always)]
    fn subtract_cells(self, other: Self) -> Self {
        self.zip_columns(other, |column, other| column & !other)
    }

    #[inline(always)]
    fn shift_cells(self, (right, up): Offset) -> Self {
        let (rise, fall) = (up.max(0) as u32 % 32, (-up).max(0) as u32 % 32);
        let mut padded = [0; 3 * WIDTH];
        padded[WIDTH..2 * WIDTH].copy_from_slice(&self.0);
        let columns =
            padded[(WIDTH as i8 - right) as usize..].first_chunk().expect("no shift is wider than the field");
        self.zip_columns(Self(*columns), |_, shifted| shifted >> rise << fall)
    }

    #[inline(always)]
    fn fill_downward(self, free: Self) -> Self {
        self.zip_columns(free, |column, free| free & !free.wrapping_add(column) | column)
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        union_columns(&self.0) == 0
    }

    #[inline(always)]
    fn count_cells(self) -> u32 {
        let mut count = 0;
        for column in self.0 {
            count += column.count_ones();
        }
        count
    }

    #[inline(always)]
    fn for_each_cell(self, mut visit: impl FnMut(i8, i8)) {
        for (x, mut column) in (0..).zip(self.0) {
            while column != 0 {
                visit(x, ROWS - 1 - column.trailing_zeros() as i8);
                column &= column - 1;
            }
        }
    }

    #[inline(always)]
    fn repeat(count: usize, step: impl FnMut(usize)) {
        (0..count).for_each(step);
    }
}

impl BitAnd for Stack {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        self.zip_columns(other, |column, other| column & other)
    }
}

impl BitOr for Stack {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.zip_columns(other, |column, other| column | other)
    }
}
