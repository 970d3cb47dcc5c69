use downstack_engine::{Board, TICKS_PER_SECOND, Tick};

/// The minimum time between a piece's spawn and its drop. Gravity may still lock it sooner.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpeedLimit {
    piece_ticks: Tick,
}

impl SpeedLimit {
    /// A `pieces_per_second` that is not positive means no limit.
    pub fn new(pieces_per_second: f32) -> Self {
        let ticks = (TICKS_PER_SECOND as f32 / pieces_per_second).ceil();
        Self { piece_ticks: if pieces_per_second > 0.0 { (ticks as u16).into() } else { 0 } }
    }

    /// The number of ticks from a spawn to the earliest permitted drop.
    pub fn piece_ticks(self) -> Tick {
        self.piece_ticks
    }

    /// The delay before the first key, so that the lock delay of a tucked piece does not expire before the limit.
    pub fn idle_ticks(self, board: &Board) -> Tick {
        self.piece_ticks.saturating_sub(board.rules().lock_delay_ticks.saturating_sub(1).into())
    }
}
