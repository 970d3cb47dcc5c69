use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::{Colour, PlacedPiece, Shape};

pub const HEIGHT: usize = 40;
pub const VISIBLE_HEIGHT: usize = 20;
const WIDTH_MAX: u8 = 12;

/// A set of rows: bit `y` stands for row `y`.
pub type RowSet = u64;

/// The locked cells of a board. Row 0 is the bottom.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "SerializedField", into = "SerializedField")]
pub struct Field {
    width: u8,
    /// Bit `x` is set where a cell is filled.
    masks: [u16; HEIGHT],
    /// Four bits a cell: 0 when empty, else the colour plus one.
    colours: [u64; HEIGHT],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FieldError {
    #[error("a board is at most {WIDTH_MAX} wide and {HEIGHT} rows high")]
    TooLarge,
    #[error("the row {row:?} should have {width} cells")]
    WrongWidth { row: String, width: u8 },
    #[error("{0:?} is not a cell: use '.', '#' or a colour's letter")]
    UnknownCell(char),
}

impl Field {
    pub fn new(width: u8) -> Self {
        assert!(width <= WIDTH_MAX);
        Self { width, masks: [0; HEIGHT], colours: [0; HEIGHT] }
    }

    /// Parses `rows`, top first, with `.` for an empty cell and [`Colour::letter`] for a filled one.
    pub fn from_rows(width: u8, rows: &[impl AsRef<str>]) -> Result<Self, FieldError> {
        if width > WIDTH_MAX || rows.len() > HEIGHT {
            return Err(FieldError::TooLarge);
        }
        let mut field = Self::new(width);
        for (y, row) in rows.iter().rev().enumerate() {
            field.set_row_from_text(y, row.as_ref())?;
        }
        Ok(field)
    }

    /// The rows top first, without the empty ones above the stack.
    pub fn to_rows(&self) -> Vec<String> {
        (0..self.height()).rev().map(|y| self.format_row(y)).collect()
    }

    pub fn set_row_from_text(&mut self, y: usize, row: &str) -> Result<(), FieldError> {
        if row.chars().count() != usize::from(self.width) {
            return Err(FieldError::WrongWidth { row: row.chars().take(40).collect(), width: self.width });
        }
        let y = i8::try_from(y).map_err(|_| FieldError::TooLarge)?;
        for (x, letter) in (0..).zip(row.chars()) {
            let colour = match letter {
                '.' => None,
                _ => Some(Colour::from_letter(letter).ok_or(FieldError::UnknownCell(letter))?),
            };
            self.set(x, y, colour);
        }
        Ok(())
    }

    pub fn format_row(&self, y: usize) -> String {
        self.row(y).map(|cell| cell.map_or('.', Colour::letter)).collect()
    }

    pub fn row(&self, y: usize) -> impl Iterator<Item = Option<Colour>> {
        (0..self.width as i8).map(move |x| self.get(x, y as i8))
    }

    #[inline]
    pub fn width(&self) -> u8 {
        self.width
    }

    /// The number of rows up to the highest filled cell.
    pub fn height(&self) -> usize {
        self.masks.iter().rposition(|&mask| mask != 0).map_or(0, |y| y + 1)
    }

    #[inline]
    pub fn masks(&self) -> &[u16; HEIGHT] {
        &self.masks
    }

    pub fn full_mask(&self) -> u16 {
        (1 << self.width) - 1
    }

    pub fn cell_count(&self) -> u32 {
        self.masks.iter().map(|mask| mask.count_ones()).sum()
    }

    #[inline]
    fn is_in_bounds(&self, x: i8, y: i8) -> bool {
        (x as u8) < self.width && (y as u8) < HEIGHT as u8
    }

    #[inline]
    pub fn get(&self, x: i8, y: i8) -> Option<Colour> {
        if !self.is_in_bounds(x, y) {
            return None;
        }
        let code = (self.colours[y as usize] >> (4 * x) & 0xf) as usize;
        code.checked_sub(1).map(|index| Colour::ALL[index])
    }

    /// Sets the cell at (`x`, `y`). Ignores coordinates outside the field.
    pub fn set(&mut self, x: i8, y: i8, colour: Option<Colour>) {
        if !self.is_in_bounds(x, y) {
            return;
        }
        let (mask, colours) = (&mut self.masks[y as usize], &mut self.colours[y as usize]);
        *mask = *mask & !(1 << x) | u16::from(colour.is_some()) << x;
        *colours = *colours & !(0xf << (4 * x)) | colour.map_or(0, |colour| colour as u64 + 1) << (4 * x);
    }

    /// Walls, floor and ceiling count as blocked.
    #[inline]
    pub fn is_blocked(&self, x: i8, y: i8) -> bool {
        !self.is_in_bounds(x, y) || self.masks[y as usize] >> x & 1 != 0
    }

    #[inline]
    pub fn can_place(&self, placed: PlacedPiece) -> bool {
        self.scan_free_rows(placed).next().is_some()
    }

    /// Yields the piece's bottom row index at `placed` and at each lower position, until it collides.
    #[inline]
    fn scan_free_rows(&self, placed: PlacedPiece) -> impl Iterator<Item = usize> {
        let shape_mask = placed.piece.shape.mask(placed.piece.rotation);
        let left = i32::from(placed.x) + i32::from(shape_mask.corner.0);
        let bottom = i32::from(placed.y) + i32::from(shape_mask.corner.1);
        let is_inside = (0..=i32::from(self.width) - i32::from(shape_mask.width)).contains(&left)
            && (0..=HEIGHT as i32 - i32::from(shape_mask.height)).contains(&bottom);
        (0..if is_inside { bottom as usize + 1 } else { 0 }).rev().take_while(move |&y| {
            let rows = self.masks[y..y + usize::from(shape_mask.height)].iter().zip(&shape_mask.rows);
            rows.fold(0, |overlap, (mask, row)| overlap | mask >> left & row) == 0
        })
    }

    /// Returns the number of rows that `placed` can fall, up to `rows_max`.
    #[inline]
    pub fn compute_drop_distance(&self, placed: PlacedPiece, rows_max: u32) -> u32 {
        self.scan_free_rows(placed.with_offset(0, -1)).take(rows_max as usize).count() as u32
    }

    /// Returns the position of `placed` after a hard drop.
    #[inline]
    pub fn find_landing(&self, placed: PlacedPiece) -> PlacedPiece {
        placed.with_offset(0, -(self.compute_drop_distance(placed, u32::MAX) as i8))
    }

    /// Writes `placed` to the field. A star adds no cell: it recolours the cell below if that is the top of its column.
    pub fn place_piece(&mut self, placed: PlacedPiece) {
        if placed.piece.shape != Shape::Star {
            placed.coloured_cells().for_each(|(x, y, colour)| self.set(x, y, Some(colour)));
            return;
        }
        let top = (0..HEIGHT as i8).rev().find(|&y| self.get(placed.x, y).is_some());
        if let Some(top) = top.filter(|top| top + 1 == placed.y) {
            self.set(placed.x, top, Some(placed.piece.colour(0)));
        }
    }

    pub fn find_full_rows(&self) -> RowSet {
        let full = self.full_mask();
        self.masks.iter().rev().fold(0, |rows, &mask| rows << 1 | RowSet::from(mask == full))
    }

    /// Removes rows; those above move down.
    pub fn collapse_rows(&mut self, rows: RowSet) {
        let mut retained_count = 0;
        for y in (0..HEIGHT).filter(|y| rows >> y & 1 == 0) {
            (self.masks[retained_count], self.colours[retained_count]) = (self.masks[y], self.colours[y]);
            retained_count += 1;
        }
        self.masks[retained_count..].fill(0);
        self.colours[retained_count..].fill(0);
    }

    /// Empties rows in place.
    pub(crate) fn erase_rows(&mut self, rows: RowSet) {
        for y in iterate_rows(rows) {
            (self.masks[y], self.colours[y]) = (0, 0);
        }
    }

    /// Inserts `rows` garbage rows at the bottom, with a hole in each column whose bit is set in `holes`.
    pub fn insert_garbage(&mut self, rows: u16, holes: u16) {
        let rows = usize::from(rows).min(HEIGHT);
        self.masks.copy_within(..HEIGHT - rows, rows);
        self.colours.copy_within(..HEIGHT - rows, rows);
        for y in 0..rows as i8 {
            for x in 0..self.width as i8 {
                self.set(x, y, (holes >> x & 1 == 0).then_some(Colour::Grey));
            }
        }
    }

    pub(crate) fn packed_rows(&self) -> &[u64] {
        &self.colours[..self.height()]
    }
}

pub(crate) fn iterate_rows(rows: RowSet) -> impl Iterator<Item = usize> {
    (0..HEIGHT).filter(move |y| rows >> y & 1 != 0)
}

/// The stored and wire form of a field.
#[derive(Serialize, Deserialize)]
struct SerializedField {
    width: u8,
    rows: ArrayVec<String, HEIGHT>,
}

impl From<Field> for SerializedField {
    fn from(field: Field) -> Self {
        Self { width: field.width, rows: field.to_rows().into_iter().collect() }
    }
}

impl TryFrom<SerializedField> for Field {
    type Error = FieldError;

    fn try_from(serialized: SerializedField) -> Result<Self, FieldError> {
        Self::from_rows(serialized.width, &serialized.rows)
    }
}
