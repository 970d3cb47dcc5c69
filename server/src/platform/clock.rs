//! The wall clock and the monotonic clock.

use std::time::{Duration, SystemTime};

use downstack_protocol::Millis;
use tokio::time::Instant;

/// Milliseconds since the Unix epoch.
pub fn get_unix_time_ms() -> i64 {
    #[cfg(feature = "simulation")]
    if let Some(unix_ms) = super::simulation::with_environment(|environment| environment.unix_ms) {
        return unix_ms;
    }
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

/// The time that rooms run on, in milliseconds.
#[derive(Clone, Copy)]
pub struct MonotonicClock {
    started_at: Instant,
}

impl MonotonicClock {
    /// The first reading. Subtracting any broadcast delay from it cannot underflow.
    pub const START_MS: Millis = 3_600_000;

    pub fn start() -> Self {
        Self { started_at: Instant::now() }
    }

    pub fn now(self) -> Millis {
        Self::START_MS + self.started_at.elapsed().as_millis() as Millis
    }

    pub fn to_instant(self, time_ms: Millis) -> Instant {
        self.started_at + Duration::from_millis(time_ms.saturating_sub(Self::START_MS))
    }
}
