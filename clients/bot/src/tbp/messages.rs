//! The Tetris Bot Protocol's messages, with its randomizer extension.

use downstack_ai::movegen::Move;
use downstack_ai::tactics::compute_remaining_bag;
use downstack_engine::{Board, Colour, HEIGHT, Shape, Spin};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToEngine {
    Rules {
        randomizer: &'static str,
    },
    Start {
        hold: Option<Shape>,
        queue: Vec<Shape>,
        combo: u16,
        back_to_back: bool,
        board: Vec<Vec<Option<char>>>,
        randomizer: Randomizer,
    },
    Suggest,
    Play {
        r#move: WireMove,
    },
    NewPiece {
        piece: Shape,
    },
    Stop,
    Quit,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Randomizer {
    SevenBag { bag_state: Vec<Shape> },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromEngine {
    Info {
        #[serde(default)]
        name: String,
    },
    Ready,
    Error {
        #[serde(default)]
        reason: String,
    },
    Suggestion {
        moves: Vec<WireMove>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct WireMove {
    location: Location,
    #[serde(default)]
    spin: Spin,
}

/// Coordinates are `i64`, so that an out-of-range move is reported as illegal rather than as a parse error.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Location {
    r#type: Shape,
    orientation: Orientation,
    x: i64,
    y: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Orientation {
    North,
    East,
    South,
    West,
}

impl WireMove {
    pub fn to_move(self) -> Option<Move> {
        let Location { r#type: shape, orientation, x, y } = self.location;
        let (x, y) = (x.try_into().ok()?, y.try_into().ok()?);
        Shape::SRS.contains(&shape).then_some(Move {
            shape,
            rotation: orientation as u8,
            x,
            y,
            spin: self.spin,
        })
    }
}

/// Returns the shapes of the active piece and the previews.
pub fn list_queue(board: &Board) -> Vec<Shape> {
    board
        .piece()
        .map(|active| active.piece)
        .into_iter()
        .chain(board.previews())
        .map(|piece| piece.shape)
        .collect()
}

impl ToEngine {
    pub const RULES: Self = Self::Rules { randomizer: "seven_bag" };

    pub fn start_from_board(board: &Board) -> Self {
        let get_letter = |colour: Colour| {
            let mut lettered = Shape::SRS.into_iter().zip(Shape::LETTERS.chars());
            lettered.find(|(shape, _)| shape.colour() == colour).map_or('G', |(_, letter)| letter)
        };
        Self::Start {
            hold: board.hold().map(|piece| piece.shape),
            queue: list_queue(board),
            combo: board.streak().clear_count,
            back_to_back: board.streak().difficult_count > 0,
            board: (0..HEIGHT)
                .map(|y| board.field().row(y).map(|cell| cell.map(get_letter)).collect())
                .collect(),
            randomizer: Randomizer::SevenBag { bag_state: compute_remaining_bag(board).to_vec() },
        }
    }
}
