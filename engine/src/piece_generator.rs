use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::rules::Randomizer;
use crate::{Colour, Piece, Random, Rules, Seed, Shape, ShapeSet};

/// One entry of the piece sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deal {
    One(Piece),
    /// A small, a normal and a large piece, so that a shape swap needs no new deal.
    EachSet([Piece; 3]),
}

impl Deal {
    pub fn piece(self, set: ShapeSet) -> Piece {
        match self {
            Self::One(piece) => piece,
            Self::EachSet(pieces) => pieces[set as usize],
        }
    }
}

/// Generates a game's piece sequence. Each board has its own generator with the same seed.
#[derive(Clone)]
pub struct PieceGenerator {
    random: Random,
    randomizer: Randomizer,
    bag: ArrayVec<Shape, 7>,
    /// The last classic piece, as an index into [`CONSOLE_ORDER`].
    previous: Option<usize>,
    deal_count: u32,
}

const CONSOLE_ORDER: [Shape; 7] = {
    use Shape::*;
    [ClassicT, ClassicJ, ClassicZ, ClassicO, ClassicS, ClassicL, ClassicI]
};
/// The console adds the last piece's orientation number to its second draw.
const CONSOLE_REROLL_OFFSETS: [usize; 7] = [2, 7, 8, 10, 11, 14, 18];
const CELL_COLOURS: [Colour; 4] = [Colour::Red, Colour::Green, Colour::Blue, Colour::Yellow];

impl PieceGenerator {
    pub fn new(rules: &Rules, seed: Seed) -> Self {
        let randomizer = match rules.spec().randomizer {
            Randomizer::Coloured { .. } if !rules.colours => Randomizer::Uniform,
            randomizer => randomizer,
        };
        Self { random: Random::new(seed, 0), randomizer, bag: ArrayVec::new(), previous: None, deal_count: 0 }
    }

    pub fn generate_deal(&mut self) -> Deal {
        self.deal_count += 1;
        Deal::One(match self.randomizer {
            Randomizer::Bag => Piece::new(self.draw_from_bag()),
            Randomizer::Console => Piece::new(self.draw_console_shape()),
            Randomizer::Uniform => Piece::new(self.random.choose_item(&Shape::SRS)),
            Randomizer::Coloured { stars_in_ten } => self.draw_coloured_piece(stars_in_ten),
            Randomizer::EachSet => return Deal::EachSet(ShapeSet::ALL.map(|set| self.draw_from_set(set))),
        })
    }

    fn draw_from_bag(&mut self) -> Shape {
        if self.bag.is_empty() {
            self.bag = Shape::SRS.into();
        }
        let index = self.random.next_below(self.bag.len() as u32);
        self.bag.remove(index as usize)
    }

    fn draw_console_shape(&mut self) -> Shape {
        let mut index = self.random.next_below(8) as usize;
        if index == 7 || Some(index) == self.previous {
            let offset = self.previous.map_or(0, |previous| CONSOLE_REROLL_OFFSETS[previous]);
            index = (self.random.next_below(8) as usize + offset) % 7;
        }
        self.previous = Some(index);
        CONSOLE_ORDER[index]
    }

    fn draw_coloured_piece(&mut self, stars_in_ten: u32) -> Piece {
        let is_star = self.deal_count > 2 && self.random.next_below(10) < stars_in_ten;
        let shape = if is_star { Shape::Star } else { self.random.choose_item(&Shape::SRS) };
        Piece {
            colours: Some(std::array::from_fn(|_| self.random.choose_item(&CELL_COLOURS))),
            ..Piece::new(shape)
        }
    }

    fn draw_from_set(&mut self, set: ShapeSet) -> Piece {
        let shape = self.random.choose_item(set.shapes());
        Piece { rotation: self.random.next_below(shape.state_count().into()) as u8, ..Piece::new(shape) }
    }
}
