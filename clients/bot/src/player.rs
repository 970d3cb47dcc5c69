use downstack_ai::AiPlayer;
use downstack_engine::{Board, Key};

use crate::tbp::EngineError;

/// The source of a bot's key events.
pub trait Player {
    /// Returns the keys to press (`true`) and release on the board's current tick.
    fn poll_key_events(&mut self, board: &Board) -> impl IntoIterator<Item = (Key, bool)> + use<Self>;

    /// Discards the current plan. Called for a new game, or after the board has been replaced.
    fn reset_plan(&mut self);

    /// A `pieces_per_second` of 0 removes the limit.
    fn set_speed_limit(&mut self, pieces_per_second: f32);

    /// The error that has stopped this player, if any.
    fn error(&self) -> Option<&EngineError> {
        None
    }
}

impl Player for AiPlayer {
    fn poll_key_events(&mut self, board: &Board) -> impl IntoIterator<Item = (Key, bool)> + use<> {
        AiPlayer::poll_key_events(self, board)
    }

    fn reset_plan(&mut self) {
        AiPlayer::reset_plan(self);
    }

    fn set_speed_limit(&mut self, pieces_per_second: f32) {
        AiPlayer::set_speed_limit(self, pieces_per_second);
    }
}
