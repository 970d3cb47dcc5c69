//! The steps between a lock and the next spawn: clearing, scoring, attacking and inserting garbage.

use super::console::compute_entry_tick;
use super::{Board, EndCause, Phase, ShapeSwap};
use crate::rules::LockOut;
use crate::{
    AttackTable, ClearMode, ControlScheme, Event, RowSet, Shape, ShapeSet, Spin, TICKS_PER_SECOND, Tick,
    VISIBLE_HEIGHT,
};

const CASCADE_STEP_TICKS: Tick = 42;
const HIDDEN_ROWS: RowSet = RowSet::MAX << VISIBLE_HEIGHT;

impl Board {
    pub(super) fn lock_piece(&mut self, rows_dropped: u8, events: &mut Vec<Event>) {
        let Phase::Falling(falling) = self.phase else { return };
        let (placed, spec) = (falling.placed, self.rules.spec());
        if !self.field.can_place(placed) {
            return self.end_game(EndCause::ToppedOut, events);
        }
        self.apply_dcd_if_blocked();
        self.field.place_piece(placed);
        if spec.control == ControlScheme::Console {
            self.field.erase_rows(HIDDEN_ROWS);
        }
        self.stats.record_lock(placed.piece.shape);
        events.push(Event::Locked { placed, rows_dropped });

        let piece_rows = placed.cells().fold(0, |rows: RowSet, (_, y)| rows | 1 << y);
        let filled_rows =
            if placed.piece.shape == Shape::Star { 0 } else { piece_rows & self.field.find_full_rows() };
        let has_cleared = self.clear_rows(filled_rows, falling.spin, events);
        let is_locked_out = match spec.lock_out {
            LockOut::FullyAbove => !has_cleared && piece_rows & !HIDDEN_ROWS == 0,
            LockOut::PartlyAbove => piece_rows & HIDDEN_ROWS != 0,
            LockOut::Never | LockOut::Overlapping => false,
        };
        if is_locked_out {
            self.end_game(EndCause::ToppedOut, events);
        }
        if self.end().is_some() {
            return;
        }
        match (spec.control, spec.clear_mode, has_cleared) {
            (ControlScheme::Console, ..) => {
                self.phase = Phase::Entry(compute_entry_tick(self.tick, placed.y, has_cleared))
            }
            (_, ClearMode::Cascade, true) => self.phase = Phase::Chain(self.tick + CASCADE_STEP_TICKS),
            (_, _, true) => self.spawn_next_piece(events),
            (_, _, false) => self.insert_garbage_and_spawn(events),
        }
    }

    pub(super) fn continue_chain(&mut self, events: &mut Vec<Event>) {
        match self.field.find_full_rows() {
            0 => self.insert_garbage_and_spawn(events),
            filled_rows => {
                self.phase = Phase::Chain(self.tick + CASCADE_STEP_TICKS);
                self.clear_rows(filled_rows, Spin::None, events);
            }
        }
    }

    /// Runs one clear step. `filled_rows` are the rows that have just become full. Returns whether any row was removed.
    pub(super) fn clear_rows(&mut self, filled_rows: RowSet, spin: Spin, events: &mut Vec<Event>) -> bool {
        let clear_mode = self.rules.spec().clear_mode;
        let removed = self.field.find_removable_rows(clear_mode);
        let run_bonus =
            if self.rules.colours { self.field.compute_run_bonus(filled_rows | removed) } else { 0 };
        if removed != 0 {
            self.stats.add_points(2 * self.field.remove_rows(removed, clear_mode));
        }

        let mut clear = self.streak.record_clear(self.rules.attack, removed, spin, self.field.height() == 0);
        if removed == 0 && spin == Spin::None && run_bonus == 0 {
            return false;
        }
        clear.attack = self.streak.scale_attack(clear.attack, self.rules.attack_percent);
        clear.points = self.rules.compute_clear_points(&clear, self.stats.lines, run_bonus);
        self.stats.record_clear(&clear);
        self.stats.level = self.rules.compute_level(self.stats.lines);
        events.push(Event::Cleared(clear));

        self.send_attack(clear.attack, events);
        if clear_mode == ClearMode::Cascade && clear.row_count() >= 3 {
            let ticks = TICKS_PER_SECOND * if clear.row_count() == 3 { 15 } else { 20 };
            self.swap = Some(ShapeSwap {
                set: ShapeSet::Small,
                trigger_tick: self.tick,
                end_tick: self.tick + ticks,
            });
            events.push(Event::SwapTriggered { ticks });
        }
        if self.rules.line_goal > 0 && self.stats.lines >= self.rules.line_goal.into() {
            self.end_game(EndCause::Goal, events);
        }
        removed != 0
    }

    fn send_attack(&mut self, rows: u16, events: &mut Vec<Event>) {
        let rows =
            if self.rules.attack == AttackTable::GreyRows { rows } else { self.garbage.cancel_rows(rows) };
        if rows > 0
            && let Some(target) = self.target
        {
            events.push(Event::Attacked {
                target,
                rows,
                received_rows: self.garbage.record_sent_rows(target, rows),
            });
        }
    }

    fn insert_garbage_and_spawn(&mut self, events: &mut Vec<Event>) {
        let mut has_overflowed = false;
        for garbage in self.garbage.take_ready_rows(self.tick, self.rules.garbage_cap.into()) {
            let height = self.field.height() + usize::from(garbage.rows);
            has_overflowed |= height > self.rules.spec().stack_limit;
            self.field.insert_garbage(garbage.rows, garbage.holes);
            events.push(Event::GarbageRose { rows: garbage.rows, holes: garbage.holes });
        }
        if has_overflowed {
            self.end_game(EndCause::ToppedOut, events)
        } else {
            self.spawn_next_piece(events)
        }
    }
}
