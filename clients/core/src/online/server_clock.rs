use std::collections::VecDeque;

use downstack_protocol::Millis;

use crate::time::TimestampMs;

const MAX_SAMPLE_COUNT: usize = 8;
/// Keeps the estimate within the 200 ms that a board may lead the server, whatever the measured round trip.
const ONE_WAY_MS_MAX: f64 = 180.0;
const MAX_BACKWARD_STEP_MS: Millis = 200;

/// Estimates the server's clock. Stalls only add latency, so it uses the recent sample with the lowest latency.
#[derive(Default)]
pub struct ServerClock {
    /// Each message's server time minus its local arrival time.
    offsets: VecDeque<f64>,
    round_trips_ms: VecDeque<u32>,
    offset: Option<f64>,
}

impl ServerClock {
    pub fn record_offset(&mut self, now: TimestampMs, server_ms: Millis) {
        push_sample(&mut self.offsets, server_ms as f64 - now);
        let one_way_ms = self.round_trips_ms.iter().min().map_or(0.0, |&best| f64::from(best) / 2.0);
        self.offset =
            self.offsets.iter().copied().reduce(f64::max).map(|best| best + one_way_ms.min(ONE_WAY_MS_MAX));
    }

    /// Discards earlier samples if `server_ms` has stepped backward, which indicates a server restart.
    pub fn observe_welcome(&mut self, now: TimestampMs, server_ms: Millis) {
        if self.estimate_time(now).is_some_and(|expected| expected > server_ms + MAX_BACKWARD_STEP_MS) {
            self.offsets.clear();
        }
        self.record_offset(now, server_ms);
    }

    pub fn observe_round_trip(&mut self, now: TimestampMs, server_ms: Millis, round_trip_ms: u32) {
        push_sample(&mut self.round_trips_ms, round_trip_ms);
        self.record_offset(now, server_ms);
    }

    pub fn estimate_time(&self, now: TimestampMs) -> Option<Millis> {
        self.offset.map(|offset| (now + offset) as Millis)
    }

    /// The latest round trip.
    pub fn round_trip_ms(&self) -> Option<u32> {
        self.round_trips_ms.back().copied()
    }
}

fn push_sample<T>(samples: &mut VecDeque<T>, sample: T) {
    if samples.len() == MAX_SAMPLE_COUNT {
        samples.pop_front();
    }
    samples.push_back(sample);
}
