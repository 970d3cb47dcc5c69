//! Remote changes arrive in bursts. This buffer delays them slightly and releases them at their original rate.

use std::collections::VecDeque;

use downstack_core::TICK_MS;
use downstack_engine::Tick;
use downstack_protocol::{BoardDelta, Change};

/// Covers the interval between two batches.
const TARGET_BACKLOG_TICKS: f64 = 10.0;
/// Above this backlog the playhead skips ahead, which bounds latency and memory after a suspension.
const BACKLOG_TICKS_MAX: f64 = 90.0;
const MAX_PENDING_CHANGES: usize = 1024;

pub struct JitterBuffer {
    pending: VecDeque<(Tick, Change)>,
    newest_tick: Tick,
    playhead: f64,
}

impl JitterBuffer {
    pub fn new(tick: Tick) -> Self {
        Self { pending: VecDeque::new(), newest_tick: tick, playhead: tick.into() }
    }

    pub fn push_delta(&mut self, delta: BoardDelta) {
        self.pending.extend(delta.changes);
        self.newest_tick = delta.tick;
        if f64::from(self.newest_tick) - self.playhead > BACKLOG_TICKS_MAX
            || self.pending.len() > MAX_PENDING_CHANGES
        {
            self.skip_to_newest();
        }
    }

    pub fn skip_to_newest(&mut self) {
        self.playhead = self.newest_tick.into();
    }

    pub fn advance_by(&mut self, elapsed_ms: f64) {
        let backlog = f64::from(self.newest_tick) - self.playhead;
        let speed = (1.0 + (backlog - TARGET_BACKLOG_TICKS) / 40.0).clamp(0.75, 3.0);
        self.playhead = (self.playhead + speed * elapsed_ms / TICK_MS).min(self.newest_tick.into());
    }

    pub fn tick(&self) -> Tick {
        self.playhead as Tick
    }

    pub fn pop_due_change(&mut self) -> Option<Change> {
        let is_due = self.pending.front()?.0 <= self.tick() || self.tick() == self.newest_tick;
        is_due.then(|| self.pending.pop_front()).flatten().map(|(_, change)| change)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_delta(from: Tick, to: Tick) -> BoardDelta {
        BoardDelta {
            seat: 0,
            tick: to,
            changes: (from..to).map(|tick| (tick, Change::Points(tick))).collect(),
        }
    }

    #[test]
    fn bursts_are_smoothed_at_any_refresh_rate() {
        for frames_per_burst in [6, 14, 24] {
            let mut buffer = JitterBuffer::new(0);
            for burst in 0..100 {
                buffer.push_delta(create_delta(6 * burst, 6 * burst + 6));
                for _ in 0..frames_per_burst {
                    buffer.advance_by(100.0 / f64::from(frames_per_burst));
                    let change_count = std::iter::from_fn(|| buffer.pop_due_change()).count();
                    assert!(change_count <= 2, "{change_count} ticks in one frame");
                }
            }
            assert!((3..15).contains(&(600 - buffer.tick())));
        }
    }

    #[test]
    fn pending_changes_stay_bounded_when_no_frame_is_drawn() {
        let mut buffer = JitterBuffer::new(0);
        for burst in 0..3000 {
            buffer.push_delta(create_delta(6 * burst, 6 * burst + 6));
            while buffer.pop_due_change().is_some() {}
            assert!(buffer.pending.len() <= 96);
        }
        assert!(buffer.tick() >= 18_000 - 90);
    }
}
