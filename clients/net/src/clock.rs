use std::sync::LazyLock;
use std::time::Instant;

use downstack_core::TimestampMs;

/// The monotonic time since the first call. [`crate::SocketEvent`] timestamps use this clock.
pub fn read_clock() -> TimestampMs {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_secs_f64() * 1000.0
}
