//! The events that a room emits for its owner to store.

use downstack_protocol::http::PlayerId;
use downstack_protocol::{Replay, SetEnd, SoloInfo, UnrankedReason};

#[expect(clippy::large_enum_variant, reason = "events are rare, and most are the large variant")]
pub enum RoomEvent {
    /// The set of a scheduled match has started.
    SetStarted,
    /// A game has ended, a set has ended, or both. Store both in one transaction.
    Concluded { game: Option<FinishedGame>, outcome: Option<SetOutcome> },
}

pub struct FinishedGame {
    pub replay: Replay,
    /// By seat; `None` for a bot.
    pub players: Vec<Option<PlayerId>>,
    /// Whether the room was listed.
    pub is_public: bool,
    pub solo: Option<SoloInfo>,
}

impl FinishedGame {
    /// A solo game that was restarted before its first piece locked is not stored.
    pub fn should_store(&self) -> bool {
        self.solo.is_none() || self.replay.final_states[0].pieces > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetOutcome {
    /// An index into the set's players, in seat order.
    pub winner: Option<usize>,
    pub end: SetEnd,
    /// If set, the winner gains no rating.
    pub unranked: Option<UnrankedReason>,
}
