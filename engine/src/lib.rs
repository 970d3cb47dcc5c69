//! The simulation of every Downstack ruleset.
//!
//! A [`Board`] is a pure function of its [`Rules`] and an ordered stream of keys, deals and remote events. A [`Game`]
//! runs several boards, routes their attacks and computes the verdict. This crate reads no clock, does no I/O, uses no
//! floats and does not depend on hash order, so it is deterministic on every target.

mod attack;
mod board;
mod clearing;
mod colour;
mod event;
mod field;
mod game;
mod garbage;
mod handling;
mod keys;
mod piece;
mod piece_generator;
mod random;
mod rotation;
mod rules;
pub mod scenario;
mod scoring;
mod shape;
mod speed;
mod stats;
mod stream;
mod verdict;

pub use attack::Streak;
pub use board::{Board, BoardEnd, EndCause, ShapeSwap};
pub use colour::Colour;
pub use event::{Clear, Event};
pub use field::{Field, FieldError, HEIGHT, RowSet, VISIBLE_HEIGHT};
pub use game::{Entrant, Game, GameSnapshot, Targeting};
pub use garbage::{Garbage, GarbageTotals, PeerGarbageTotals, PendingGarbage};
pub use handling::Handling;
pub use keys::{Key, KeySet};
pub use piece::{Piece, PlacedPiece};
pub use piece_generator::{Deal, PieceGenerator};
pub use random::{Random, Seed};
pub use rotation::{Kicks, Spin, Turn, TurnResult};
pub use rules::{
    AllowedValues, AttackTable, ClearMode, ControlScheme, GravityCurve, Handicap, RuleError, RuleOption,
    Rules, Ruleset, RulesetSpec, SoloMode, WinCondition,
};
pub use shape::{Shape, ShapeSet};
pub use speed::SUBROWS_PER_ROW;
pub use stats::BoardStats;
pub use stream::{BoardStream, Input, NoRemoteEventError, RemoteEvent, RemoteEventKind};
pub use verdict::Verdict;

/// A simulation step of 1/60 s, counted per board.
pub type Tick = u32;

/// A board's 0-based index in its game.
pub type Seat = u8;

/// Incremented by any change that could alter a recorded game's simulation. Older versions must remain replayable.
pub const RULES_VERSION: u16 = 1;

pub const TICKS_PER_SECOND: Tick = 60;
