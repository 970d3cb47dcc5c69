//! Validates, applies and acknowledges a client's input batches.

use downstack_engine::{Input, Key, Seat, Tick};
use downstack_protocol::ErrorCode::{OutOfOrder, TooFast};
use downstack_protocol::{ApiError, InputBatch, KEYS_PER_TICK_MAX, Millis, ServerMessage, StateCause};

use super::GameSession;
use crate::room::broadcast::Broadcast;

/// Why a batch was not applied completely.
enum BatchError {
    Rejected(ApiError),
    Late,
}

impl GameSession {
    /// Processes the deferred batches that are due, and then `new_batch`.
    pub(super) fn process_batches(
        &mut self,
        now: Millis,
        seat: Seat,
        new_batch: Option<InputBatch>,
        broadcast: &mut Broadcast,
    ) {
        while let Some(batch) = self.seats[usize::from(seat)].pop_due_batch(now, self.game.board(seat)) {
            self.process_batch(now, seat, &batch, broadcast);
        }
        let state = &mut self.seats[usize::from(seat)];
        if let Some(batch) =
            new_batch.and_then(|batch| state.defer_if_early(now, self.game.board(seat), batch))
        {
            self.process_batch(now, seat, &batch, broadcast);
        }
        self.publish_changes(now, seat, broadcast);
    }

    fn process_batch(&mut self, now: Millis, seat: Seat, batch: &InputBatch, broadcast: &mut Broadcast) {
        if self.active_tick(seat).is_none() {
            return;
        }
        let result = match self.seat(seat).validate_batch(now, self.game.board(seat), batch) {
            Ok(None) => return,
            Ok(Some(inputs)) => self.apply_batch(seat, inputs, batch.tick),
            Err(error) => Err(BatchError::Rejected(error)),
        };
        match result {
            Ok(()) => {
                self.seat_mut(seat).is_ack_pending = true;
                self.send_ack_if_due(now, seat, !broadcast.is_unbatched(), broadcast);
            }
            Err(BatchError::Late) => {
                self.apply_all_remote_events(seat);
                self.send_board_state(now, seat, StateCause::Late, broadcast);
            }
            Err(BatchError::Rejected(error)) => {
                broadcast.send_to_seat(seat, ServerMessage::Error(error));
                self.send_board_state(now, seat, StateCause::InputRejected, broadcast);
            }
        }
    }

    /// `can_piggyback` means that another message is being sent to `seat`, so the ack costs no extra write.
    pub(super) fn send_ack_if_due(
        &mut self,
        now: Millis,
        seat: Seat,
        can_piggyback: bool,
        broadcast: &mut Broadcast,
    ) {
        let (state, board) = (&mut self.seats[usize::from(seat)], self.game.board(seat));
        if state.is_ack_due(board, can_piggyback) {
            broadcast.send_ack(now, seat, state.build_ack(board));
        }
    }

    fn apply_batch(
        &mut self,
        seat: Seat,
        inputs: &[(Tick, Input)],
        end_tick: Tick,
    ) -> Result<(), BatchError> {
        for &(tick, input) in inputs {
            self.advance_to_tick(seat, tick)?;
            if self.game.board(seat).end().is_some() {
                break;
            }
            let state = self.seat_mut(seat);
            state.key_count_in_tick += u32::from(input != Input::ApplyRemoteEvent);
            if input != Input::ApplyRemoteEvent && state.key_count_in_tick > KEYS_PER_TICK_MAX {
                let message = format!("A tick holds at most {KEYS_PER_TICK_MAX} presses and releases.");
                return Err(BatchError::Rejected(TooFast.with_message(message)));
            }
            if input == Input::Press(Key::HardDrop) && !state.try_record_drop(tick) {
                let message = format!(
                    "In this room a bot may drop at most {} pieces a second.",
                    state.max_drops_per_second
                );
                return Err(BatchError::Rejected(TooFast.with_message(message)));
            }
            if !self.apply_input(seat, input) {
                return Err(BatchError::Rejected(
                    OutOfOrder.with_message(format!("No notice can be taken on tick {tick}.")),
                ));
            }
            self.seat_mut(seat).applied_input_count += 1;
        }
        self.advance_to_tick(seat, end_tick)
    }

    fn advance_to_tick(&mut self, seat: Seat, tick: Tick) -> Result<(), BatchError> {
        while let Some(current_tick) = self.active_tick(seat).filter(|&current_tick| current_tick < tick) {
            if !self.seat_mut(seat).try_charge_lateness(current_tick) {
                return Err(BatchError::Late);
            }
            self.finish_tick(seat);
        }
        Ok(())
    }
}
