use downstack_engine::{TICKS_PER_SECOND, Tick};
use serde::{Deserialize, Serialize};

/// Milliseconds on the server's monotonic clock.
pub type Millis = u64;

/// A board may be 200 ms ahead of its room's clock.
pub const LEAD_TICKS_MAX: Tick = 12;
/// A board may be 1 s behind, and a client simulates at most 1 s past its last acknowledgement.
pub const LAG_TICKS_MAX: Tick = 60;

/// Maps server time to a board's expected tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// Stays at `tick` until `from_ms`, the end of a countdown, and advances from then on.
    Running {
        tick: Tick,
        from_ms: Millis,
    },
    Stopped {
        tick: Tick,
    },
}

impl Clock {
    pub fn tick_at(self, now: Millis) -> Tick {
        match self {
            Self::Running { tick, from_ms } => {
                let elapsed = now.saturating_sub(from_ms) * Millis::from(TICKS_PER_SECOND) / 1000;
                tick.saturating_add(elapsed as Tick)
            }
            Self::Stopped { tick } => tick,
        }
    }

    /// Returns the first time at which the clock reaches `target`, or `None` if it is stopped.
    pub fn time_at_tick(self, target: Tick) -> Option<Millis> {
        let Self::Running { tick, from_ms } = self else { return None };
        Some(from_ms + (Millis::from(target.saturating_sub(tick)) * 1000).div_ceil(TICKS_PER_SECOND.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatClock {
    pub clock: Clock,
    /// The remaining pause budget for this set, excluding a pause in progress.
    #[serde(rename = "allowance_ms")]
    pub pause_budget_ms: Millis,
    /// The start of the current pause for this player, if there is one.
    pub absent_since_ms: Option<Millis>,
}
