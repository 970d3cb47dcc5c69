//! Prevents a server failure from costing a player a game or any of their pause budget.

use downstack_protocol::Millis;

use super::members::Members;

/// How long a game waits for all of its players to reconnect before it resumes without some.
pub const RECONNECT_TIMEOUT_MS: Millis = 10_000;
/// A socket that its client closed during a stall appears open until the server has read it.
pub const MIN_WAIT_AFTER_STALL_MS: Millis = 1000;

/// The period after a failure in which a game halts, at no cost, while any player is disconnected.
/// A room in its lobby gets one too, because a message that was queued during the failure can start a set.
#[derive(Clone, Copy)]
pub struct ReconnectWindow {
    /// `None` once it has passed.
    earliest_end: Option<Millis>,
    latest_end: Millis,
    is_waiting: bool,
}

impl ReconnectWindow {
    pub fn new(now: Millis, min_wait_ms: Millis) -> Self {
        Self {
            earliest_end: Some(now + min_wait_ms),
            latest_end: now + RECONNECT_TIMEOUT_MS,
            is_waiting: true,
        }
    }

    /// Returns `None` if the window has expired by `now`.
    pub fn advance_to(mut self, now: Millis, members: &Members) -> Option<Self> {
        self.earliest_end.take_if(|time| *time <= now);
        self.is_waiting = self.earliest_end.is_some() || members.has_disconnected_player();
        (now < self.latest_end).then_some(self)
    }

    pub fn is_waiting(self) -> bool {
        self.is_waiting
    }

    pub fn next_deadline(self) -> Millis {
        self.earliest_end.unwrap_or(self.latest_end)
    }
}
