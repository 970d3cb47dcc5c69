//! Detects the periods in which the server itself fails its players, so that rooms can compensate for them.

use parking_lot::Mutex;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use downstack_protocol::Millis;
use downstack_rooms::driver::DisruptionTotals;

use crate::platform::clock::{MonotonicClock, get_unix_time_ms};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(100);
/// A board counts as silent once it is 1 s behind, and batching and latency can account for the other half.
const STALL_THRESHOLD_MS: Millis = 500;
/// The monotonic clock stops while the machine sleeps, so that shows only as a jump of the wall clock.
const SUSPEND_THRESHOLD_MS: i64 = 2000;
/// Failures are rounded up to this, so that an outage does not move deadlines continuously.
const ADMISSION_FAILURE_RESOLUTION_MS: Millis = 5000;

pub struct Disruptions {
    clock: MonotonicClock,
    heartbeat_at: AtomicU64,
    /// The total duration of all stalls.
    stalled_ms: AtomicU64,
    /// Held while a stall is recorded, so that it counts once.
    recording: Mutex<()>,
    admission_failed_until: AtomicU64,
}

impl Disruptions {
    pub fn new(clock: MonotonicClock) -> Self {
        Self {
            clock,
            heartbeat_at: clock.now().into(),
            stalled_ms: 0.into(),
            recording: Mutex::new(()),
            admission_failed_until: 0.into(),
        }
    }

    /// Any caller may be the first to run after a stall, so each one checks the heartbeat.
    pub fn measure_totals(&self, now: Millis) -> DisruptionTotals {
        let measure_gap = || now.saturating_sub(self.heartbeat_at.load(SeqCst));
        if measure_gap() > STALL_THRESHOLD_MS {
            let _recording = self.recording.lock();
            let duration_ms = measure_gap();
            if duration_ms > STALL_THRESHOLD_MS {
                self.stalled_ms.fetch_add(duration_ms, SeqCst);
                self.heartbeat_at.fetch_max(now, SeqCst);
            }
        }
        DisruptionTotals {
            stalled_ms: self.stalled_ms.load(SeqCst),
            admission_failed_until: self.admission_failed_until.load(SeqCst),
        }
    }

    /// Calls `handle_stall` after each stall. While `is_database_unreachable`, admission counts as failing.
    pub async fn run_heartbeat_loop(
        &self,
        is_database_unreachable: impl Fn() -> bool,
        handle_stall: impl Fn(),
    ) -> Infallible {
        let read_wall_offset = || get_unix_time_ms() - self.clock.now() as i64;
        let (mut wall_offset_ms, mut handled_stalled_ms) = (read_wall_offset(), 0);
        loop {
            let new_wall_offset_ms = read_wall_offset();
            if new_wall_offset_ms - std::mem::replace(&mut wall_offset_ms, new_wall_offset_ms)
                > SUSPEND_THRESHOLD_MS
            {
                // No game time has passed, but every client has to reconnect.
                self.stalled_ms.fetch_add(1, SeqCst);
            }
            let now = self.clock.now();
            let stalled_ms = self.measure_totals(now).stalled_ms;
            self.heartbeat_at.fetch_max(now, SeqCst);
            if is_database_unreachable() {
                self.record_admission_failure();
            }
            let duration_ms = stalled_ms - std::mem::replace(&mut handled_stalled_ms, stalled_ms);
            if duration_ms > 0 {
                tracing::warn!(duration_ms, "the server stalled; running games pause and deadlines move");
                handle_stall();
            }
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        }
    }

    pub fn record_admission_failure(&self) {
        let now = self.clock.now();
        if self.admission_failed_until.load(SeqCst) < now {
            self.admission_failed_until.store(now + ADMISSION_FAILURE_RESOLUTION_MS, SeqCst);
        }
    }
}
