//! Handles unresponsive players: a duel or a solo game pauses, and any other game fast-forwards the board.

use downstack_engine::{Input, Seat, WinCondition};
use downstack_protocol::{Clock, Millis, ServerMessage, StateCause};

use super::{GameSession, countdown_ms};
use crate::room::broadcast::Broadcast;

impl GameSession {
    pub(in crate::room) fn next_deadline(&self) -> Option<Millis> {
        let deadlines = self.game.active_seats().flat_map(|seat| {
            let state = self.seat(seat);
            [
                state.deferred_batch_deadline(),
                state.pause_budget_deadline(),
                state.lag_deadline(self.game.board(seat)),
            ]
        });
        deadlines.flatten().min()
    }

    pub(in crate::room) fn handle_timeout(&mut self, now: Millis, broadcast: &mut Broadcast) {
        let has_passed = |time: Option<Millis>| time.is_some_and(|time| time <= now);
        for seat in self.game.seats() {
            if self.verdict.is_none() && has_passed(self.seat(seat).deferred_batch_deadline()) {
                self.process_batches(now, seat, None, broadcast);
            }
            if self.verdict.is_some() {
                break;
            }
            if has_passed(self.seat(seat).pause_budget_deadline()) && self.is_solo() {
                // No opponent is waiting, so the pause continues and the game becomes unranked.
                self.seat_mut(seat).timing.pause_budget_ms = 0;
                broadcast.broadcast_message(ServerMessage::Clocks(self.collect_clocks()));
            } else if has_passed(self.seat(seat).pause_budget_deadline()) {
                self.end_pause_for_player(now, seat, broadcast);
            } else if has_passed(self.seat(seat).lag_deadline(self.game.board(seat))) {
                self.handle_unresponsive_player(now, seat, broadcast);
            }
        }
    }

    pub(super) fn handle_unresponsive_player(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        if !self.pause_for_player(now, seat, broadcast)
            && self.active_tick(seat).is_some()
            && self.seat(seat).can_fast_forward()
        {
            self.fast_forward_board(now, seat, broadcast);
        }
    }

    /// Pauses the game, charged to the pause budget of `seat`. Returns whether the game is now waiting.
    pub(in crate::room) fn pause_for_player(
        &mut self,
        now: Millis,
        seat: Seat,
        broadcast: &mut Broadcast,
    ) -> bool {
        let timing = self.seat(seat).timing;
        if self.is_halted {
            return true;
        }
        if self.seats.len() > 2
            || (timing.pause_budget_ms == 0 && !self.is_solo())
            || self.active_tick(seat).is_none()
            || self.verdict.is_some()
        {
            return false;
        }
        if timing.absent_since_ms.is_none() {
            self.seat_mut(seat).timing.absent_since_ms = Some(now);
            for other in self.seats_sharing_clock(seat) {
                self.seats[usize::from(other)].stop_clock(now, self.game.board(other));
            }
            broadcast.broadcast_message(ServerMessage::Clocks(self.collect_clocks()));
        }
        true
    }

    pub(super) fn end_pause_for_player(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        let min_cost_ms = self.min_pause_cost_ms();
        if self.seat_mut(seat).end_absence(now, min_cost_ms) {
            self.restart_clock(now, seat);
            broadcast.broadcast_message(ServerMessage::Clocks(self.collect_clocks()));
        }
    }

    fn restart_clock(&mut self, now: Millis, seat: Seat) {
        let shared_seats = self.seats_sharing_clock(seat);
        if shared_seats.clone().all(|other| self.seat(other).timing.absent_since_ms.is_none()) {
            // The clock rewinds to the slower board, which would otherwise resume with a lag.
            let tick = shared_seats.clone().filter_map(|other| self.active_tick(other)).min().unwrap_or(0);
            let clock = Clock::Running { tick, from_ms: now + countdown_ms(self.seats.len()) };
            shared_seats.for_each(|other| self.seat_mut(other).timing.clock = clock);
        }
    }

    /// Stops or restarts every clock, without charging any pause budget.
    pub(in crate::room) fn set_halted(&mut self, now: Millis, is_halted: bool, broadcast: &mut Broadcast) {
        if self.verdict.is_some() || std::mem::replace(&mut self.is_halted, is_halted) == is_halted {
            return;
        }
        for seat in self.game.seats() {
            if is_halted {
                let state = &mut self.seats[usize::from(seat)];
                state.end_absence(now, 0);
                state.stop_clock(now, self.game.board(seat));
            } else {
                self.restart_clock(now, seat);
            }
        }
        broadcast.broadcast_message(ServerMessage::Clocks(self.collect_clocks()));
    }

    fn is_solo(&self) -> bool {
        self.seats.len() == 1
    }

    /// The board is visible during the countdown after a pause, so even the shortest pause has a cost.
    pub(super) fn min_pause_cost_ms(&self) -> Millis {
        if self.is_solo() { 1000 } else { 5000 }
    }

    /// In a score duel each board has its own clock, so only the unresponsive one pauses.
    fn seats_sharing_clock(&self, seat: Seat) -> std::ops::Range<Seat> {
        match self.game.rules().spec().win_condition {
            WinCondition::Survival => self.game.seats(),
            WinCondition::Score => seat..seat + 1,
        }
    }

    /// Advances the board in `seat` to the room's clock, with every key released.
    fn fast_forward_board(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        for key in self.game.board(seat).held_keys().iter() {
            self.apply_input(seat, Input::Release(key));
        }
        let tick = self.seat(seat).timing.clock.tick_at(now);
        while self.active_tick(seat).is_some_and(|current_tick| current_tick < tick) {
            self.apply_all_remote_events(seat);
            self.finish_tick(seat);
        }
        self.send_board_state(now, seat, StateCause::FastForwarded, broadcast);
        self.publish_changes(now, seat, broadcast);
    }
}
