//! Detects a piece rate above what a human can sustain.

use std::collections::VecDeque;

use downstack_engine::{TICKS_PER_SECOND, Tick};

const WINDOW_PIECE_COUNT: u32 = 60;
/// The fastest human sprints average under 8.
const MAX_PIECES_PER_SECOND: u32 = 10;

#[derive(Clone)]
pub struct SpeedCheck {
    /// The tick on which each of the latest pieces began, oldest first.
    piece_start_ticks: VecDeque<Tick>,
    is_exceeded: bool,
}

impl Default for SpeedCheck {
    fn default() -> Self {
        Self { piece_start_ticks: [0].into(), is_exceeded: false }
    }
}

impl SpeedCheck {
    pub fn record_lock(&mut self, tick: Tick) {
        if self.piece_start_ticks.len() == WINDOW_PIECE_COUNT as usize
            && let Some(window_start) = self.piece_start_ticks.pop_front()
        {
            let min_tick_count = WINDOW_PIECE_COUNT * TICKS_PER_SECOND / MAX_PIECES_PER_SECOND;
            self.is_exceeded |= tick - window_start < min_tick_count;
        }
        self.piece_start_ticks.push_back(tick);
    }

    /// Whether any window of pieces so far was over the limit.
    pub fn is_exceeded(&self) -> bool {
        self.is_exceeded
    }
}
