//! The server's state for one seat: input sequence numbers, acks, the clock and the lateness budget.

use std::collections::VecDeque;

use downstack_engine::{Board, Input, TICKS_PER_SECOND, Tick};
use downstack_protocol::ErrorCode::{ImpossibleTick, OutOfOrder, TooLarge};
use downstack_protocol::{
    Ack, ApiError, BATCH_INPUTS_MAX, BoardView, Change, Clock, InputBatch, LAG_TICKS_MAX, LEAD_TICKS_MAX,
    Millis, SeatClock,
};

use super::speed_check::SpeedCheck;

const MAX_ROUND_TRIP_MS: Millis = 400;
const MAX_DEFERRED_BATCH_COUNT: usize = 64;
/// The most ticks that a client with delayed acks may have unacknowledged, including its round trip. The client
/// freezes at 60 ticks and its batches are up to 15 apart, so it tolerates a stall as well as a client with a 300 ms
/// round trip.
const MAX_UNACKNOWLEDGED_TICKS: Tick = 18;

/// The lateness budget is in tenths of a tick: each tick refills 1, and each late tick costs 10.
const LATE_TICK_COST: u32 = 10;
const MAX_LATENESS_BUDGET: u32 = 2 * TICKS_PER_SECOND * LATE_TICK_COST;

pub struct SeatState {
    pub epoch: u32,
    pub min_replay_epoch: u32,
    pub applied_input_count: u32,
    pub key_count_in_tick: u32,
    pub timing: SeatClock,
    pub round_trip_ms: Millis,
    /// For each remote event that has been sent and not yet applied, the tick from which it is late.
    pub remote_event_deadlines: VecDeque<Tick>,
    /// The hard drop rate limit, or 0 for none.
    pub max_drops_per_second: u8,
    next_drop_tick: Tick,
    lateness_budget: u32,
    /// The highest tick that the client can have reached before it received the latest pause.
    max_tick_before_pause: Tick,
    deferred_batches: VecDeque<InputBatch>,
    sent_deal_count: u32,
    pub accepts_delayed_acks: bool,
    pub is_ack_pending: bool,
    last_acked_tick: Tick,
    pub view: BoardView,
    /// The changes since `last_sent_tick`, which have not been broadcast.
    pub changes: Vec<(Tick, Change)>,
    pub last_sent_tick: Tick,
    pub speed_check: SpeedCheck,
}

impl SeatState {
    pub fn new(board: &Board, timing: SeatClock, round_trip_ms: Millis) -> Self {
        Self {
            epoch: 0,
            min_replay_epoch: 0,
            applied_input_count: 0,
            key_count_in_tick: 0,
            timing,
            round_trip_ms,
            remote_event_deadlines: VecDeque::new(),
            max_drops_per_second: 0,
            next_drop_tick: 0,
            lateness_budget: MAX_LATENESS_BUDGET,
            max_tick_before_pause: 0,
            deferred_batches: VecDeque::new(),
            sent_deal_count: board.deal_count(),
            accepts_delayed_acks: false,
            is_ack_pending: false,
            last_acked_tick: board.tick(),
            view: BoardView::from_board(board),
            changes: Vec::new(),
            last_sent_tick: 0,
            speed_check: SpeedCheck::default(),
        }
    }

    /// A pause can rewind the clock behind `board`, whose current tick remains valid.
    fn max_allowed_tick(&self, now: Millis, board: &Board) -> Tick {
        (self.timing.clock.tick_at(now) + LEAD_TICKS_MAX).max(board.tick())
    }

    /// Defers a `batch` that the client sent before it received a pause, until the clock reaches it. Returns any
    /// other batch.
    pub fn defer_if_early(&mut self, now: Millis, board: &Board, batch: InputBatch) -> Option<InputBatch> {
        let is_early = !self.deferred_batches.is_empty() || batch.tick > self.max_allowed_tick(now, board);
        let can_defer = batch.epoch == self.epoch
            && batch.tick <= self.max_tick_before_pause
            && self.deferred_batches.len() < MAX_DEFERRED_BATCH_COUNT;
        if !(is_early && can_defer) {
            return Some(batch);
        }
        self.deferred_batches.push_back(batch);
        None
    }

    pub fn pop_due_batch(&mut self, now: Millis, board: &Board) -> Option<InputBatch> {
        (self.deferred_batches.front()?.tick <= self.max_allowed_tick(now, board))
            .then(|| self.deferred_batches.pop_front())?
    }

    /// A stopped clock has no ticks to simulate, and deferred input must be applied first.
    pub fn can_fast_forward(&self) -> bool {
        self.deferred_batches.is_empty() && matches!(self.timing.clock, Clock::Running { .. })
    }

    pub fn deferred_batch_deadline(&self) -> Option<Millis> {
        self.timing.clock.time_at_tick(self.deferred_batches.front()?.tick.saturating_sub(LEAD_TICKS_MAX))
    }

    /// Returns the inputs of `batch` that have not been applied, or `None` if it is stale or a duplicate.
    pub fn validate_batch<'a>(
        &self,
        now: Millis,
        board: &Board,
        batch: &'a InputBatch,
    ) -> Result<Option<&'a [(Tick, Input)]>, ApiError> {
        if batch.epoch < self.epoch {
            return Ok(None);
        }
        if batch.epoch > self.epoch {
            return Err(OutOfOrder.with_message(format!(
                "Epoch {} has not begun; this is epoch {}.",
                batch.epoch, self.epoch
            )));
        }
        if batch.inputs.len() > BATCH_INPUTS_MAX {
            return Err(TooLarge.with_message(format!("A batch holds at most {BATCH_INPUTS_MAX} inputs.")));
        }
        let Some(duplicate_count) = self.applied_input_count.checked_sub(batch.first_index) else {
            return Err(OutOfOrder.with_message(format!(
                "Input {} came, but {} is next.",
                batch.first_index, self.applied_input_count
            )));
        };
        let Some(new_inputs) = batch
            .inputs
            .get(duplicate_count as usize..)
            .filter(|new_inputs| !new_inputs.is_empty() || batch.tick > board.tick())
        else {
            return Ok(None);
        };
        let ticks =
            [board.tick()].into_iter().chain(new_inputs.iter().map(|&(tick, _)| tick)).chain([batch.tick]);
        if !ticks.is_sorted() {
            return Err(ImpossibleTick
                .with_message(format!("Ticks must run in order from {} to the batch's own.", board.tick())));
        }
        let max_tick = self.max_allowed_tick(now, board);
        if batch.tick > max_tick {
            return Err(ImpossibleTick.with_message(format!(
                "Tick {} is ahead of the room's clock, which allows {max_tick}.",
                batch.tick
            )));
        }
        Ok(Some(new_inputs))
    }

    /// Sets the deadline of a remote event that was created on `sent_tick` and is being sent at `now`.
    pub fn record_remote_event_sent(&mut self, now: Millis, board: &Board, sent_tick: Tick) {
        let departure_tick = self.timing.clock.tick_at(now).max(self.max_tick_before_pause).max(board.tick());
        let due_tick = (departure_tick + self.round_trip_ticks()).max(sent_tick + 1);
        // Remote events are applied in order, so their deadlines must not decrease.
        self.remote_event_deadlines
            .push_back(due_tick.max(self.remote_event_deadlines.back().copied().unwrap_or(0)));
    }

    /// Charges the lateness budget if a remote event is overdue on `tick`. Returns `false` if the budget is
    /// insufficient.
    pub fn try_charge_lateness(&mut self, tick: Tick) -> bool {
        let cost = if self.remote_event_deadlines.front().is_some_and(|&due_tick| due_tick <= tick) {
            LATE_TICK_COST
        } else {
            0
        };
        let Some(remaining_budget) = self.lateness_budget.checked_sub(cost) else { return false };
        self.lateness_budget = (remaining_budget + 1).min(MAX_LATENESS_BUDGET);
        true
    }

    /// Records a hard drop on `tick`. Returns `false` if it exceeds the rate limit by more than one piece.
    pub fn try_record_drop(&mut self, tick: Tick) -> bool {
        let interval_ticks = TICKS_PER_SECOND.checked_div(self.max_drops_per_second.into()).unwrap_or(0);
        let is_allowed = self.next_drop_tick <= tick + interval_ticks;
        if is_allowed {
            self.next_drop_tick = self.next_drop_tick.max(tick) + interval_ticks;
        }
        is_allowed
    }

    fn round_trip_ticks(&self) -> Tick {
        (self.round_trip_ms.min(MAX_ROUND_TRIP_MS) as Tick * TICKS_PER_SECOND).div_ceil(1000)
    }

    pub fn is_ack_due(&self, board: &Board, can_piggyback: bool) -> bool {
        let max_unacked_ticks = MAX_UNACKNOWLEDGED_TICKS.saturating_sub(self.round_trip_ticks());
        // The rest of the piece reserve covers network latency.
        let max_unsent_deals = u32::from(board.rules().spec().reserve_count / 4);
        let urgency_factor = if can_piggyback { 3 } else { 1 };
        self.is_ack_pending
            && (!self.accepts_delayed_acks
                || (board.tick() - self.last_acked_tick) * urgency_factor >= max_unacked_ticks
                || (board.deal_count() - self.sent_deal_count) * urgency_factor > max_unsent_deals)
    }

    pub fn build_ack(&mut self, board: &Board) -> Ack {
        (self.is_ack_pending, self.last_acked_tick) = (false, board.tick());
        let unsent_count =
            (board.deal_count() - std::mem::replace(&mut self.sent_deal_count, board.deal_count())) as usize;
        Ack {
            input_count: self.applied_input_count,
            tick: board.tick(),
            checksum: board.compute_checksum() as u16,
            deal_count: board.deal_count(),
            deals: board.deals()[board.deals().len().saturating_sub(unsent_count)..].to_vec(),
        }
    }

    /// Starts `epoch`, at the start of which the client has the complete `board`.
    pub fn begin_epoch(&mut self, epoch: u32, board: &Board) {
        self.epoch = epoch;
        self.deferred_batches.clear();
        (self.sent_deal_count, self.is_ack_pending, self.last_acked_tick) =
            (board.deal_count(), false, board.tick());
    }

    /// When `board` will be `LAG_TICKS_MAX` ticks behind its clock.
    pub fn lag_deadline(&self, board: &Board) -> Option<Millis> {
        self.timing.clock.time_at_tick(board.tick() + LAG_TICKS_MAX).filter(|_| board.end().is_none())
    }

    pub fn pause_budget_deadline(&self) -> Option<Millis> {
        let SeatClock { absent_since_ms, pause_budget_ms, .. } = self.timing;
        absent_since_ms.filter(|_| pause_budget_ms > 0).map(|since| since + pause_budget_ms)
    }

    pub fn stop_clock(&mut self, now: Millis, board: &Board) {
        if let Clock::Running { .. } = self.timing.clock {
            self.max_tick_before_pause = board.tick() + LAG_TICKS_MAX;
            self.timing.clock = Clock::Stopped { tick: self.timing.clock.tick_at(now) };
        }
    }

    /// Ends the player's absence and charges at least `min_cost_ms` to the pause budget. Returns `false` if not
    /// absent.
    pub fn end_absence(&mut self, now: Millis, min_cost_ms: Millis) -> bool {
        let Some(since) = self.timing.absent_since_ms.take() else { return false };
        self.timing.pause_budget_ms =
            self.timing.pause_budget_ms.saturating_sub(now.saturating_sub(since).max(min_cost_ms));
        true
    }
}
