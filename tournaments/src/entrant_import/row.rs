//! One non-blank row of an entrant list.

use csv::StringRecord;

pub(super) struct Row {
    /// The 1-based line number.
    pub line: u64,
    pub follows_blank: bool,
    pub cells: StringRecord,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn non_empty_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to and including the last non-empty one.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }
}
