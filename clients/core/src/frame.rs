//! The interface between game logic and a renderer.

use downstack_engine::{Rules, Seat, Verdict};
use downstack_protocol::{BoardDelta, BoardView};
use serde::Serialize;

use crate::time::TimestampMs;

/// Receives the boards of one game, and holds their displayed state.
pub trait BoardSink {
    fn new(rules: Rules, boards: Vec<BoardView>) -> Self;

    /// Replaces the board of `seat`, or appends it if `seat` is new.
    fn set_board(&mut self, seat: Seat, view: BoardView);

    /// `is_local` is true if the board is simulated on this device, and so has no network jitter.
    fn push_delta(&mut self, now: TimestampMs, delta: BoardDelta, is_local: bool);

    /// The board of `seat` as currently displayed.
    fn board(&self, seat: Seat) -> Option<&BoardView>;
}

/// What a renderer needs for one frame, besides the boards.
#[derive(Default)]
pub struct FrameViewModel {
    /// In display order.
    pub players: Vec<PlayerDisplayInfo>,
    /// True if the first board stays large regardless of the number of boards.
    pub emphasizes_first: bool,
    pub verdict: Option<Verdict>,
}

#[derive(Clone)]
pub struct PlayerDisplayInfo {
    pub seat: Seat,
    pub name: String,
    pub wins: u8,
    /// 0 outside a set.
    pub first_to: u8,
    /// True if a human plays this board on this device.
    pub is_local: bool,
    pub overlay: Option<BoardOverlay>,
    /// The zero-based team, in a team game.
    pub team: Option<u8>,
    /// The number of boards that this player has knocked out.
    pub knockouts: u8,
}

/// The reason that a board is not advancing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BoardOverlay {
    Countdown { remaining_ms: u32, is_resuming: bool },
    Paused { reason: String },
    Stalled,
}

impl BoardOverlay {
    /// The board is hidden during a pause, so that pausing gives no time to plan.
    pub fn hides_board(&self) -> bool {
        matches!(self, Self::Paused { .. } | Self::Countdown { is_resuming: true, .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Countdown,
    Playing,
    Paused,
    Over,
}

impl Phase {
    pub(crate) fn from_overlay(overlay: Option<&BoardOverlay>, is_over: bool) -> Self {
        match overlay {
            _ if is_over => Self::Over,
            Some(BoardOverlay::Countdown { .. }) => Self::Countdown,
            Some(BoardOverlay::Paused { .. }) => Self::Paused,
            Some(BoardOverlay::Stalled) | None => Self::Playing,
        }
    }
}
