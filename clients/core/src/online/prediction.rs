//! Client-side prediction of the local board, with a log of unacknowledged input.

use std::collections::VecDeque;

use downstack_engine::{Board, BoardStream, Event, Input, Key, KeySet, RemoteEvent, Seat, Tick};
use downstack_protocol::{
    Ack, BATCH_INPUTS_MAX, BoardDelta, BoardState, BoardView, Change, ClientMessage, Clock, InputBatch,
    KEYS_PER_TICK_MAX, LAG_TICKS_MAX,
};

use crate::held_keys::reconcile_held_keys;
use crate::time::TimestampMs;

// Both are one frame below the protocol's 100 and 250 ms, because they are checked once per frame.
const MAX_INPUT_DELAY_MS: f64 = 80.0;
const IDLE_SEND_INTERVAL_MS: f64 = 230.0;

pub struct Prediction {
    game_id: String,
    seat: Seat,
    epoch: u32,
    stream: BoardStream,
    /// Unacknowledged inputs; the first has index `acknowledged.inputs`.
    log: VecDeque<(Tick, Input)>,
    acknowledged: Checkpoint,
    /// The end of each unacknowledged batch.
    in_flight: VecDeque<Checkpoint>,
    send_deadline: TimestampMs,
    keys_this_tick: u32,
    /// The clock of the most recent simulation step.
    clock: Option<Clock>,
    view: BoardView,
    events: Vec<Event>,
    changes: Vec<(Tick, Change)>,
    last_reported_tick: Tick,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Checkpoint {
    inputs: u32,
    tick: Tick,
    checksum: u16,
}

impl Prediction {
    /// Starts from the server's `state`, and reapplies the inputs of `previous` that are still valid.
    pub fn new(now: TimestampMs, game_id: String, state: BoardState, previous: Option<Self>) -> Self {
        let board = &state.stream.board;
        let mut prediction = Self {
            game_id,
            seat: state.seat,
            epoch: state.epoch,
            log: VecDeque::new(),
            acknowledged: Checkpoint {
                inputs: state.input_count,
                tick: board.tick(),
                checksum: board.compute_checksum() as u16,
            },
            in_flight: VecDeque::new(),
            send_deadline: now,
            keys_this_tick: 0,
            clock: None,
            view: BoardView::from_board(board),
            events: Vec::new(),
            changes: Vec::new(),
            last_reported_tick: board.tick(),
            stream: state.stream,
        };
        if let Some(previous) = previous.filter(|previous| previous.epoch >= state.min_replay_epoch) {
            let applied_count = state.input_count.saturating_sub(previous.acknowledged.inputs) as usize;
            for &(tick, input) in previous.log.iter().skip(applied_count) {
                prediction.replay_until(now, tick);
                if !prediction.is_frozen() || !matches!(input, Input::Press(_)) {
                    prediction.apply_input(now, input);
                }
            }
            prediction.replay_until(now, previous.board().tick());
            prediction.changes.clear();
        }
        prediction
    }

    fn replay_until(&mut self, now: TimestampMs, tick: Tick) {
        while self.board().tick() < tick && !self.is_frozen() {
            self.finish_tick(now);
        }
    }

    /// The tick at which simulation resumes. After a pause, a board that is ahead waits for `clock` to reach its
    /// tick.
    pub fn get_resume_tick(&self, clock: Clock) -> Tick {
        if self.clock == Some(clock) { 0 } else { self.board().tick() }
    }

    pub fn simulate_until(&mut self, now: TimestampMs, clock: Clock, tick: Tick, keys: KeySet) {
        self.clock = Some(clock);
        loop {
            self.apply_remote_events(now);
            if self.board().tick() >= tick || self.is_frozen() {
                break;
            }
            self.finish_tick(now);
        }
        for (key, is_pressed) in reconcile_held_keys(self.board(), keys) {
            self.handle_key(now, key, is_pressed);
        }
    }

    pub fn receive_remote_event(&mut self, now: TimestampMs, notice: RemoteEvent) {
        self.stream.inbox.push_back(notice);
        self.apply_remote_events(now);
    }

    fn apply_remote_events(&mut self, now: TimestampMs) {
        while self.stream.can_apply_remote_event() {
            self.apply_input(now, Input::ApplyRemoteEvent);
        }
    }

    pub fn handle_key(&mut self, now: TimestampMs, key: Key, is_pressed: bool) {
        // Reserve enough of the per-tick input limit to release every key.
        let can_press =
            !self.is_frozen() && self.keys_this_tick + (Key::ALL.len() as u32) < KEYS_PER_TICK_MAX;
        if self.board().held_keys().contains(key) != is_pressed && (can_press || !is_pressed) {
            self.apply_input(now, Input::from_key(key, is_pressed));
        }
    }

    pub fn release_all(&mut self, now: TimestampMs) {
        self.board().held_keys().iter().for_each(|key| self.handle_key(now, key, false));
        self.advance_send_deadline(now);
    }

    pub fn advance_send_deadline(&mut self, deadline: TimestampMs) {
        self.send_deadline = self.send_deadline.min(deadline);
    }

    fn apply_input(&mut self, now: TimestampMs, input: Input) {
        let tick = self.board().tick();
        if self.board().end().is_none() && self.stream.apply_input(input, &mut self.events).is_ok() {
            self.log.push_back((tick, input));
            self.keys_this_tick += u32::from(input != Input::ApplyRemoteEvent);
            self.advance_send_deadline(now + MAX_INPUT_DELAY_MS);
            self.record_step(now);
        }
    }

    fn finish_tick(&mut self, now: TimestampMs) {
        self.stream.board.finish_tick(&mut self.events);
        self.keys_this_tick = 0;
        self.record_step(now);
    }

    fn record_step(&mut self, now: TimestampMs) {
        if self
            .events
            .iter()
            .any(|event| matches!(event, Event::Locked { .. } | Event::Cleared(_) | Event::Ended))
        {
            self.send_deadline = now;
        }
        self.view.record_changes(&self.stream.board, &self.events, &mut self.changes);
        self.events.clear();
    }

    pub fn is_frozen(&self) -> bool {
        let board = self.board();
        board.end().is_some()
            || board.is_piece_buffer_empty()
            || board.tick() >= self.acknowledged.tick + LAG_TICKS_MAX
    }

    pub fn is_batch_due(&self, now: TimestampMs) -> bool {
        now >= self.send_deadline
    }

    /// Appends any unsent inputs and ticks to `outbox`.
    pub fn flush_inputs(&mut self, now: TimestampMs, outbox: &mut Vec<ClientMessage>) {
        let sent = *self.in_flight.back().unwrap_or(&self.acknowledged);
        let (inputs, tick) = (self.acknowledged.inputs + self.log.len() as u32, self.board().tick());
        if (sent.inputs, sent.tick) == (inputs, tick) {
            return;
        }
        let mut unsent = &self.log.make_contiguous()[(sent.inputs - self.acknowledged.inputs) as usize..];
        let mut first = sent.inputs;
        loop {
            let (chunk, rest) = unsent.split_at(unsent.len().min(BATCH_INPUTS_MAX));
            let tick = rest.first().map_or(tick, |&(next, _)| next);
            outbox.push(ClientMessage::Inputs(InputBatch {
                epoch: self.epoch,
                first_index: first,
                inputs: chunk.to_vec(),
                tick,
            }));
            (first, unsent) = (first + chunk.len() as u32, rest);
            if unsent.is_empty() {
                break;
            }
        }
        self.in_flight.push_back(Checkpoint {
            inputs,
            tick,
            checksum: self.board().compute_checksum() as u16,
        });
        self.send_deadline = now + IDLE_SEND_INTERVAL_MS;
    }

    /// Returns a `Mismatch` message if `ack` disagrees with the prediction.
    pub fn handle_ack(&mut self, ack: &Ack) -> Option<ClientMessage> {
        let mismatch = Some(ClientMessage::Mismatch { epoch: self.epoch });
        if self.board().deal_count() + ack.deals.len() as u32 != ack.deal_count {
            return mismatch;
        }
        ack.deals.iter().for_each(|&deal| self.stream.board.push_deal(deal));
        let is_reached =
            |checkpoint: &&Checkpoint| checkpoint.inputs <= ack.input_count && checkpoint.tick <= ack.tick;
        let count = self.in_flight.iter().take_while(is_reached).count();
        // An acknowledgement of part of a split batch reaches no checkpoint.
        let checkpoint = self.in_flight.drain(..count).next_back()?;
        if (checkpoint.inputs, checkpoint.tick) == (ack.input_count, ack.tick)
            && checkpoint.checksum != ack.checksum
        {
            return mismatch;
        }
        self.log.drain(..(checkpoint.inputs - self.acknowledged.inputs) as usize);
        self.acknowledged = checkpoint;
        None
    }

    /// The board's changes since the previous call.
    pub fn take_delta(&mut self) -> Option<BoardDelta> {
        let tick = self.board().tick();
        let has_changed =
            std::mem::replace(&mut self.last_reported_tick, tick) != tick || !self.changes.is_empty();
        has_changed.then(|| BoardDelta { seat: self.seat, tick, changes: std::mem::take(&mut self.changes) })
    }

    pub fn board(&self) -> &Board {
        &self.stream.board
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    pub fn game_id(&self) -> &str {
        &self.game_id
    }
}
