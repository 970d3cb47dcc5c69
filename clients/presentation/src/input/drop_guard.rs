use downstack_core::TimestampMs;
use serde::{Deserialize, Serialize};

/// Below human reaction time to a new piece.
const AFTER_LOCK_MS: f64 = 100.0;
/// Three frames, because a gamepad may be polled only once per frame.
const BOUNCE_MS: f64 = 50.0;

/// Which hard drops to ignore as accidental.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DropGuard {
    /// Ignores a drop within `AFTER_LOCK_MS` of an automatic lock.
    pub after_lock: bool,
    /// Ignores a drop within `BOUNCE_MS` of the previous one, as caused by switch bounce.
    pub bounce: bool,
}

impl Default for DropGuard {
    fn default() -> Self {
        Self { after_lock: true, bounce: false }
    }
}

/// Drop guard state for one player.
#[derive(Clone, Copy, Default)]
pub(super) struct DropHistory {
    dropped_at: Option<TimestampMs>,
    /// True from a hard drop until its lock is observed.
    is_lock_pending: bool,
    auto_locked_at: Option<TimestampMs>,
}

impl DropHistory {
    pub fn record_lock(&mut self, now: TimestampMs, rows_dropped: u8) {
        if !std::mem::take(&mut self.is_lock_pending) && rows_dropped == 0 {
            self.auto_locked_at = Some(now);
        }
    }

    /// Records a hard drop at `now`. Returns false if `guard` rejects it.
    pub fn try_drop(&mut self, now: TimestampMs, guard: DropGuard) -> bool {
        let is_within =
            |window_ms, since: Option<TimestampMs>| since.is_some_and(|since| now - since < window_ms);
        let is_accidental = guard.after_lock && is_within(AFTER_LOCK_MS, self.auto_locked_at)
            || guard.bounce && is_within(BOUNCE_MS, self.dropped_at);
        if !is_accidental {
            (self.dropped_at, self.is_lock_pending) = (Some(now), true);
        }
        !is_accidental
    }
}
