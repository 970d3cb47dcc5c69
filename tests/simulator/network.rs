use std::collections::VecDeque;

use downstack_engine::Random;
use downstack_protocol::Millis;

/// The latency model of one connection. Like TCP, it delays messages but neither drops nor reorders them.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkProfile {
    pub up_ms: Millis,
    pub down_ms: Millis,
    /// The maximum random delay that is added in either direction.
    pub jitter_ms: Millis,
    /// Traffic stalls for `stall_ms` in every `stall_interval_ms`.
    pub stall_ms: Millis,
    pub stall_interval_ms: Millis,
    pub stall_phase_ms: Millis,
}

impl NetworkProfile {
    pub fn zero_latency() -> Self {
        Self::default()
    }

    pub fn with_round_trip(round_trip_ms: Millis) -> Self {
        Self { up_ms: round_trip_ms / 2, down_ms: round_trip_ms / 2, ..Self::default() }
    }

    /// A round trip of 0 to 400 ms, split unequally, with jitter and a 300 ms stall every 10 s.
    pub fn generate_degraded(random: &mut Random) -> Self {
        // One profile in four gets the maximum supported round trip.
        let round_trip_ms = random.next_below(533).min(400);
        let up_ms = random.next_below(round_trip_ms + 1);
        Self {
            up_ms: up_ms.into(),
            down_ms: (round_trip_ms - up_ms).into(),
            jitter_ms: random.next_below(41).into(),
            stall_ms: 300,
            stall_interval_ms: 10_000,
            stall_phase_ms: random.next_below(10_000).into(),
        }
    }

    pub fn round_trip_ms(&self) -> Millis {
        self.up_ms + self.down_ms
    }

    pub fn compute_arrival_time(&self, sent_at: Millis, delay_ms: Millis, random: &mut Random) -> Millis {
        let stall_offset_ms = (sent_at + self.stall_phase_ms).checked_rem(self.stall_interval_ms);
        let stall_delay_ms = stall_offset_ms.map_or(0, |elapsed| self.stall_ms.saturating_sub(elapsed));
        sent_at + stall_delay_ms + delay_ms + Millis::from(random.next_below(self.jitter_ms as u32 + 1))
    }
}

/// One direction of a connection: a FIFO queue of items with arrival times.
pub struct DelayQueue<T>(VecDeque<(Millis, T)>);

impl<T> Default for DelayQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> DelayQueue<T> {
    pub fn push(&mut self, arrival: Millis, item: T) {
        self.0.push_back((arrival.max(self.0.back().map_or(0, |last| last.0)), item));
    }

    pub fn next_arrival(&self) -> Millis {
        self.0.front().map_or(Millis::MAX, |first| first.0)
    }

    pub fn pop_arrived(&mut self, now: Millis) -> Option<T> {
        (self.next_arrival() <= now).then(|| self.0.pop_front()).flatten().map(|(_, item)| item)
    }
}
