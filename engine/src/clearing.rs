//! Selects and removes cleared rows, and applies cascade gravity.

use arrayvec::ArrayVec;

use crate::field::iterate_rows;
use crate::{ClearMode, Colour, Field, HEIGHT, RowSet};

const WIDTH_MAX: usize = 12;
const CELLS_MAX: usize = WIDTH_MAX * HEIGHT;

/// The 1-based group label of each cell; 0 for an empty cell.
type Groups = [[u16; WIDTH_MAX]; HEIGHT];

impl Field {
    pub fn find_removable_rows(&self, clear_mode: ClearMode) -> RowSet {
        let full = self.find_full_rows();
        if clear_mode != ClearMode::OneColourRows {
            return full;
        }
        // Garbage matches any colour, or it could never be cleared.
        let is_one_colour = |&y: &usize| {
            let mut colours = self.row(y).filter(|&cell| cell != Some(Colour::Grey));
            let first = colours.next();
            colours.all(|colour| Some(colour) == first)
        };
        iterate_rows(full).filter(is_one_colour).fold(0, |rows, y| rows | 1 << y)
    }

    /// Removes `rows`. Returns the total distance, in rows, that unsupported groups then fell.
    pub fn remove_rows(&mut self, rows: RowSet, clear_mode: ClearMode) -> u32 {
        if clear_mode != ClearMode::Cascade {
            self.collapse_rows(rows);
            return 0;
        }
        self.erase_rows(rows);
        self.drop_unsupported_groups()
    }

    /// Drops each unsupported group of edge-connected cells of one colour until all are supported. Returns the total
    /// distance.
    fn drop_unsupported_groups(&mut self) -> u32 {
        let (mut groups, group_count) = self.label_groups();
        let mut rows_fallen = 0;
        loop {
            let height = self.height();
            let supported = find_supported_groups(&groups[..height]);
            let falling_count = (1..=group_count).filter(|&group| !supported[usize::from(group)]).count();
            if falling_count == 0 {
                return rows_fallen;
            }
            rows_fallen += falling_count as u32;
            for (x, y) in (1..height).flat_map(|y| (0..WIDTH_MAX).map(move |x| (x, y))) {
                let group = groups[y][x];
                if group != 0 && !supported[usize::from(group)] {
                    (groups[y - 1][x], groups[y][x]) = (group, 0);
                    let (x, y) = (x as i8, y as i8);
                    self.set(x, y - 1, self.get(x, y));
                    self.set(x, y, None);
                }
            }
        }
    }

    fn label_groups(&self) -> (Groups, u16) {
        let mut groups = [[0; WIDTH_MAX]; HEIGHT];
        let mut count = 0;
        let mut stack = ArrayVec::<(i8, i8), CELLS_MAX>::new();
        for (x, y) in (0..self.height() as i8).flat_map(|y| (0..WIDTH_MAX as i8).map(move |x| (x, y))) {
            let colour = self.get(x, y);
            if colour.is_none() || groups[y as usize][x as usize] != 0 {
                continue;
            }
            count += 1;
            groups[y as usize][x as usize] = count;
            stack.push((x, y));
            while let Some((x, y)) = stack.pop() {
                for (x, y) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
                    if self.get(x, y) == colour && groups[y as usize][x as usize] == 0 {
                        groups[y as usize][x as usize] = count;
                        stack.push((x, y));
                    }
                }
            }
        }
        (groups, count)
    }
}

/// Returns, by group label, whether the group rests on the floor directly or through other groups.
fn find_supported_groups(groups: &[[u16; WIDTH_MAX]]) -> [bool; CELLS_MAX + 1] {
    let mut supported = [false; CELLS_MAX + 1];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (y, row) in groups.iter().enumerate() {
            for (x, &group) in row.iter().enumerate() {
                let is_resting = y == 0 || supported[usize::from(groups[y - 1][x])];
                if group != 0 && is_resting && !supported[usize::from(group)] {
                    supported[usize::from(group)] = true;
                    has_changed = true;
                }
            }
        }
    }
    supported
}
