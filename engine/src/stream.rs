use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{Board, Event, Key, Seat, Tick};

/// A player-timed input to a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Press(Key),
    Release(Key),
    /// Applies the oldest [`RemoteEvent`] in the inbox. The receiver chooses the tick, so garbage needs no rollback.
    #[serde(rename = "take")]
    ApplyRemoteEvent,
}

impl Input {
    pub fn from_key(key: Key, is_down: bool) -> Self {
        if is_down { Self::Press(key) } else { Self::Release(key) }
    }
}

/// An event that another board or the room sends to this board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteEvent {
    /// The tick on which it was caused. It can be applied from the next tick.
    #[serde(rename = "sent")]
    pub sent_tick: Tick,
    pub kind: RemoteEventKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemoteEventKind {
    /// `received_rows` is the total that the sender had received from this board.
    Attack {
        from: Seat,
        rows: u16,
        holes: u16,
        #[serde(rename = "seen")]
        received_rows: u32,
    },
    Target(Seat),
    /// Large shapes, for this many ticks.
    Swap {
        ticks: Tick,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no remote event is ready on tick {0}")]
pub struct NoRemoteEventError(pub Tick);

/// A board and its inbox of remote events. The player's client and the server each run one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardStream {
    pub board: Board,
    pub inbox: VecDeque<RemoteEvent>,
}

impl BoardStream {
    pub fn can_apply_remote_event(&self) -> bool {
        self.board.end().is_none()
            && self.inbox.front().is_some_and(|remote_event| remote_event.sent_tick < self.board.tick())
    }

    pub fn apply_input(&mut self, input: Input, events: &mut Vec<Event>) -> Result<(), NoRemoteEventError> {
        match input {
            Input::Press(key) => self.board.press_key(key, events),
            Input::Release(key) => self.board.release_key(key),
            Input::ApplyRemoteEvent => {
                let popped = self.can_apply_remote_event().then(|| self.inbox.pop_front()).flatten();
                let remote_event = popped.ok_or(NoRemoteEventError(self.board.tick()))?;
                self.board.apply_remote_event(remote_event.sent_tick, remote_event.kind, events);
            }
        }
        Ok(())
    }
}
