//! Exports a position in fumen, the community's board notation.

use downstack_engine::{Colour, Shape};
use downstack_protocol::BoardView;
use fumen::{CellColor, Fumen};

const COLUMNS: u8 = 10;
const ROWS: usize = 23;

/// Encodes the field. Hold, active piece and previews become a quiz comment if all are standard tetrominoes.
pub fn encode_fumen(board: &BoardView) -> Result<String, &'static str> {
    if board.field.width() != COLUMNS || board.field.height() > ROWS {
        return Err("A fumen holds only a board that is 10 wide and up to 23 high.");
    }
    let mut fumen = Fumen::default();
    let page = fumen.add_page();
    for (y, row) in page.field.iter_mut().enumerate() {
        row.iter_mut()
            .zip(board.field.row(y))
            .for_each(|(cell, colour)| *cell = colour.map_or(CellColor::Empty, to_cell_colour));
    }
    page.comment = format_quiz(board);
    Ok(fumen.encode())
}

/// Fumen identifies a cell by its tetromino. Other colours map to grey.
fn to_cell_colour(colour: Colour) -> CellColor {
    use CellColor::*;
    let mut shape_colours = Shape::SRS.into_iter().zip([I, J, L, O, S, T, Z]);
    shape_colours.find(|(shape, _)| shape.colour() == colour).map_or(Grey, |(_, cell)| cell)
}

fn format_quiz(board: &BoardView) -> Option<String> {
    let format_letters = |pieces: &[downstack_engine::Piece]| {
        pieces
            .iter()
            .map(|piece| Shape::LETTERS.chars().nth(piece.shape.letter_index()?))
            .collect::<Option<String>>()
    };
    Some(format!(
        "#Q=[{}]({}){}",
        format_letters(board.hold.as_slice())?,
        format_letters(&[board.piece?.piece])?,
        format_letters(&board.previews)?
    ))
}
