//! Simulates one board from a position and a key sequence in text form, for `downstack sim`.

use serde::{Deserialize, Serialize};

use crate::{
    Board, Colour, Deal, EndCause, Event, Field, FieldError, Handling, Key, Kicks, Piece, PlacedPiece,
    RuleError, Rules, Ruleset, Shape, ShapeSet, SoloMode, Tick,
};

/// About 46 hours of play.
const TICKS_MAX: Tick = 10_000_000;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Scenario {
    pub ruleset: Ruleset,
    pub pieces: PieceSequence,
    /// Runs such as `3L 10 1RA`: a number of ticks, then the keys held for them.
    pub inputs: String,
    /// The level at the start; in classic, the start level.
    pub level: Option<u8>,
    #[serde(default)]
    pub lines: u32,
    /// The number of consecutive clears before the scenario.
    #[serde(default)]
    pub streak: u16,
    pub kicks: Option<Kicks>,
    #[serde(default)]
    pub board: Vec<String>,
    pub piece: Option<Location>,
    #[serde(default)]
    pub handling: Handling,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "pieces as letters, or as a list of names such as \"T\", \"T:RGBY\", \"star:R\" or \"P1\""
)]
pub enum PieceSequence {
    Letters(String),
    /// `SHAPE`, `SHAPE:COLOURS` or, in cascade, `SHAPE:TURNS` counter-clockwise.
    List(Vec<String>),
}

impl Default for PieceSequence {
    fn default() -> Self {
        Self::Letters(String::new())
    }
}

/// A position as the Tetris Bot Protocol writes it: by the piece's centre cell.
#[derive(Clone, Debug, Deserialize)]
pub struct Location {
    #[serde(rename = "type")]
    pub letter: Option<String>,
    pub orientation: Orientation,
    pub x: i8,
    pub y: i8,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Orientation {
    North,
    East,
    South,
    West,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ScenarioResult {
    pub locks: Vec<LockRecord>,
    pub board: Vec<String>,
    pub score: u32,
    pub lines: u32,
    pub level: u16,
    /// Attack rows, before cancelling.
    pub attack: u32,
    pub top_out_tick: Option<Tick>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub piece: Option<ActivePiece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LockRecord {
    pub tick: Tick,
    pub cells: Vec<(i8, i8)>,
    /// Rows removed, including those of any cascade that the lock caused.
    pub rows: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ActivePiece {
    pub cells: Vec<(i8, i8)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScenarioError {
    #[error(transparent)]
    Rule(#[from] RuleError),
    #[error("board: {0}")]
    Board(#[from] FieldError),
    #[error("pieces: {0:?} is not a piece of this ruleset")]
    Piece(String),
    #[error("inputs: {0:?} is not a tick count followed by keys from L R D A B F H C")]
    InputRun(String),
    #[error("inputs: more than {TICKS_MAX} ticks")]
    TooLong,
    #[error("piece: {0}")]
    Location(&'static str),
}

impl Scenario {
    /// The marathon rules of `ruleset`, or for classic the versus rules from level 0.
    pub fn default_rules(&self) -> Rules {
        let mut rules = Rules::solo(self.ruleset, SoloMode::Marathon);
        if self.ruleset == Ruleset::Classic {
            rules = Rules { start_level: 0, ..Rules::versus(self.ruleset) };
        }
        rules.kicks = self.kicks.unwrap_or(rules.kicks);
        rules
    }

    pub fn run_simulation(&self, mut rules: Rules) -> Result<ScenarioResult, ScenarioError> {
        rules.validate()?;
        self.handling.validate()?;
        if let Some(level) = self.level {
            let min_level = *self.ruleset.start_levels().start();
            let gained_levels = if self.ruleset == Ruleset::Classic { 0 } else { self.lines / 10 };
            RuleError::check_range("level", level, min_level..=u8::MAX)?;
            rules.start_level = u32::from(level).saturating_sub(gained_levels).max(min_level.into()) as u8;
        }
        let runs = self.parse_input_runs()?;
        let mut simulation = self.create_simulation(rules)?;
        for (ticks, keys) in runs {
            simulation.set_held_keys(&keys);
            (0..ticks).for_each(|_| simulation.run_step(Board::finish_tick));
        }
        Ok(simulation.into_result())
    }

    fn create_simulation(&self, rules: Rules) -> Result<Simulation, ScenarioError> {
        let mut pieces = match &self.pieces {
            PieceSequence::Letters(letters) => {
                let letters = letters.chars().filter(|letter| !letter.is_whitespace());
                letters.map(|letter| self.parse_piece(&letter.to_string())).collect::<Result<Vec<_>, _>>()?
            }
            PieceSequence::List(names) => {
                names.iter().map(|name| self.parse_piece(name)).collect::<Result<_, _>>()?
            }
        };
        if let Some(letter) = self.piece.as_ref().and_then(|location| location.letter.as_ref()) {
            let named_piece = self.parse_piece(letter)?;
            match pieces.first() {
                None => pieces.push(named_piece),
                Some(first) if first.shape == named_piece.shape => {}
                Some(_) => return Err(ScenarioError::Location("its type is not the first of pieces")),
            }
        }
        let mut board = Board::new(rules, self.handling, 1, None);
        board.set_position(
            Field::from_rows(rules.spec().width, &self.board)?,
            self.lines,
            self.streak,
            &mut Vec::new(),
        );
        let mut simulation =
            Simulation { board, pieces: pieces.into_iter(), events: Vec::new(), locks: Vec::new() };
        match &self.piece {
            Some(location) => {
                let piece =
                    simulation.pieces.next().ok_or(ScenarioError::Location("there is no piece to place"))?;
                let placed = location.to_placed_piece(piece);
                if !simulation.board.field().can_place(placed) {
                    return Err(ScenarioError::Location("it overlaps the stack or a wall"));
                }
                simulation.board.set_piece(placed);
            }
            None => simulation.run_step(|board, events| board.spawn_first_piece(0, events)),
        }
        Ok(simulation)
    }

    fn parse_piece(&self, text: &str) -> Result<Piece, ScenarioError> {
        let make_error = || ScenarioError::Piece(text.chars().take(20).collect());
        let (name, suffix) = text.split_once(':').unwrap_or((text, ""));
        let is_coloured = matches!(self.ruleset, Ruleset::Colourful | Ruleset::Nightmare);
        let (letter_shapes, named_shapes): (_, &[&[Shape]]) = match self.ruleset {
            Ruleset::Classic => (Shape::CLASSIC, &[]),
            Ruleset::Cascade => (Shape::CASCADE, &[ShapeSet::Small.shapes(), ShapeSet::Large.shapes()]),
            _ if is_coloured => (Shape::SRS, &[&[Shape::Star]]),
            _ => (Shape::SRS, &[]),
        };
        let letter_shapes = Shape::LETTERS.chars().map(String::from).zip(letter_shapes);
        let named_shapes = named_shapes.iter().copied().flatten().map(|&shape| (format!("{shape:?}"), shape));
        let (_, shape) = letter_shapes
            .chain(named_shapes)
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .ok_or_else(make_error)?;

        let mut piece = Piece::new(shape);
        if is_coloured {
            let letters = if suffix.is_empty() { "R" } else { suffix };
            let colours: Vec<Colour> =
                letters.chars().map(Colour::from_letter).collect::<Option<_>>().ok_or_else(make_error)?;
            if ![1, shape.offsets(0).len()].contains(&colours.len()) {
                return Err(make_error());
            }
            // Colours are written for the cells from left to right, then bottom to top.
            let offsets = shape.offsets(0);
            let get_colour_index = |cell: usize| {
                offsets.iter().filter(|&offset| offset < &offsets[cell % offsets.len()]).count()
            };
            piece.colours = Some(std::array::from_fn(|cell| colours[get_colour_index(cell) % colours.len()]));
        } else if !suffix.is_empty() {
            let turns =
                suffix.parse::<u8>().ok().filter(|&turns| turns < 4 && self.ruleset == Ruleset::Cascade);
            piece.rotation = (4 - turns.ok_or_else(make_error)?) % shape.state_count();
        }
        Ok(piece)
    }

    fn parse_input_runs(&self) -> Result<Vec<(Tick, Vec<Key>)>, ScenarioError> {
        const LETTERS: &str = "LRDHABFC";
        let mut total_ticks: u64 = 0;
        let parse_run = |run: &str| {
            let make_error = || ScenarioError::InputRun(run.chars().take(20).collect());
            let letters = run.trim_start_matches(|character: char| character.is_ascii_digit());
            let ticks: u64 = run[..run.len() - letters.len()].parse().map_err(|_| make_error())?;
            total_ticks = total_ticks.saturating_add(ticks);
            if total_ticks > TICKS_MAX.into() {
                return Err(ScenarioError::TooLong);
            }
            let parse_key =
                |letter: char| LETTERS.find(letter.to_ascii_uppercase()).map(|index| Key::ALL[index]);
            Ok((ticks as Tick, letters.chars().map(parse_key).collect::<Option<_>>().ok_or_else(make_error)?))
        };
        self.inputs.split_whitespace().map(parse_run).collect()
    }
}

impl Location {
    fn to_placed_piece(&self, piece: Piece) -> PlacedPiece {
        let rotation = self.orientation as u8 % piece.shape.state_count();
        let is_srs = Shape::SRS.contains(&piece.shape);
        let (right, up) = if is_srs { piece.shape.offsets(rotation)[0] } else { (0, 0) };
        Piece { rotation, ..piece }.place_at(self.x, self.y).with_offset(-right, -up)
    }
}

struct Simulation {
    board: Board,
    pieces: std::vec::IntoIter<Piece>,
    events: Vec<Event>,
    locks: Vec<LockRecord>,
}

impl Simulation {
    fn set_held_keys(&mut self, keys: &[Key]) {
        let released = self.board.held_keys().iter().filter(|key| !keys.contains(key));
        released.for_each(|key| self.board.release_key(key));
        keys.iter().for_each(|&key| self.run_step(|board, events| board.press_key(key, events)));
    }

    fn run_step(&mut self, operation: impl FnOnce(&mut Board, &mut Vec<Event>)) {
        while self.board.has_queue_capacity()
            && let Some(piece) = self.pieces.next()
        {
            self.board.push_deal(Deal::One(piece));
        }
        let tick = self.board.tick();
        operation(&mut self.board, &mut self.events);
        for event in self.events.drain(..) {
            match (event, self.locks.last_mut()) {
                (Event::Locked { placed, .. }, _) => {
                    self.locks.push(LockRecord { tick, cells: collect_sorted_cells(placed), rows: 0 })
                }
                (Event::Cleared(clear), Some(lock)) => lock.rows += clear.row_count(),
                _ => {}
            }
        }
    }

    fn into_result(self) -> ScenarioResult {
        let (rules, stats) = (self.board.rules(), self.board.stats());
        let format_row = |row: String| match rules.ruleset {
            Ruleset::Cascade => row,
            Ruleset::Colourful | Ruleset::Nightmare => row.to_ascii_uppercase(),
            _ => row.replace(|cell| cell != '.', "#"),
        };
        ScenarioResult {
            locks: self.locks,
            board: self.board.field().to_rows().into_iter().map(format_row).collect(),
            score: stats.score,
            lines: stats.lines,
            level: stats.level,
            attack: stats.attack,
            top_out_tick: self.board.end().filter(|end| end.cause == EndCause::ToppedOut).map(|end| end.tick),
            piece: self.board.piece().map(|placed| ActivePiece { cells: collect_sorted_cells(placed) }),
        }
    }
}

fn collect_sorted_cells(placed: PlacedPiece) -> Vec<(i8, i8)> {
    let mut cells: Vec<_> = placed.cells().collect();
    cells.sort_unstable();
    cells
}
