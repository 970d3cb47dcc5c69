use serde::{Deserialize, Serialize};

/// A cell's logical colour. Rules compare colours; a theme defines how each is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Cyan,
    Blue,
    Orange,
    Yellow,
    Green,
    Purple,
    Red,
    Pink,
    Slate,
    White,
    /// Garbage.
    Grey,
}

impl Colour {
    pub const ALL: [Self; 11] = {
        use Colour::*;
        [Cyan, Blue, Orange, Yellow, Green, Purple, Red, Pink, Slate, White, Grey]
    };
    const LETTERS: &'static [u8; 11] = b"cboygprkuw#";

    pub fn letter(self) -> char {
        char::from(Self::LETTERS[self as usize])
    }

    /// Case-insensitive.
    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|colour| colour.letter() == letter.to_ascii_lowercase())
    }
}
