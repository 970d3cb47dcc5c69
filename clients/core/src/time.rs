/// Milliseconds on the client's monotonic clock.
pub type TimestampMs = f64;

pub const TICK_MS: f64 = 1000.0 / downstack_engine::TICKS_PER_SECOND as f64;
