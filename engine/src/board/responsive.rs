//! The control scheme of every ruleset except classic: keys apply immediately and repeat according to `Handling`.

use serde::{Deserialize, Serialize};

use super::Board;
use crate::{Event, Key, Ruleset, SUBROWS_PER_ROW};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct AutoShift {
    /// The newest direction held: -1, 1, or 0 for none.
    pub direction: i8,
    /// Ticks that left and right have been held, up to DAS.
    pub charges: [u8; 2],
    /// Ticks until the next repeat, once charged.
    #[serde(rename = "repeat_in")]
    pub ticks_until_repeat: u8,
}

impl AutoShift {
    fn charge_mut(&mut self) -> &mut u8 {
        &mut self.charges[usize::from(self.direction > 0)]
    }

    fn set_direction(&mut self, direction: i8, keep_charge: bool) {
        self.direction = direction;
        self.ticks_until_repeat = 0;
        if !keep_charge {
            *self.charge_mut() = 0;
        }
    }
}

/// Returns the x direction of a left or right `key`, and the opposite key.
fn get_direction(key: Key) -> Option<(i8, Key)> {
    match key {
        Key::Left => Some((-1, Key::Right)),
        Key::Right => Some((1, Key::Left)),
        _ => None,
    }
}

impl Board {
    pub(super) fn handle_responsive_press(&mut self, key: Key, events: &mut Vec<Event>) {
        if let Some((direction, _)) = get_direction(key) {
            self.auto_shift.set_direction(direction, false);
            self.try_shift(direction);
        } else if let Some(turn) = key.to_turn() {
            let was_blocked = self.is_held_against_wall();
            if self.try_turn(turn) && was_blocked {
                self.apply_dcd();
            }
        } else if key == Key::HardDrop {
            self.hard_drop(events);
        } else if key == Key::Hold {
            self.swap_with_hold(events);
        } else if self.handling.soft_drop.is_none() && self.rules.lock_delay_ticks > 0 {
            // An instant drop must come before a turn that is pressed later in the same tick.
            let row_count = self.fall_rows(u32::MAX);
            self.stats.add_points(row_count * self.rules.compute_fall_points(true));
        }
    }

    pub(super) fn release_direction(&mut self, key: Key) {
        if let Some((direction, opposite)) = get_direction(key)
            && direction == self.auto_shift.direction
        {
            let next_direction = if self.held_keys.contains(opposite) { -direction } else { 0 };
            self.auto_shift.set_direction(next_direction, self.handling.keep_charge);
        }
    }

    fn is_held_against_wall(&self) -> bool {
        self.auto_shift.direction != 0 && !self.can_move(self.auto_shift.direction, 0)
    }

    pub(super) fn apply_dcd_if_blocked(&mut self) {
        if self.is_held_against_wall() {
            self.apply_dcd();
        }
    }

    fn apply_dcd(&mut self) {
        if self.handling.dcd > 0 {
            let max_charge = self.handling.das.saturating_sub(self.handling.dcd);
            self.auto_shift.ticks_until_repeat = 0;
            let charge = self.auto_shift.charge_mut();
            *charge = max_charge.min(*charge);
        }
    }

    pub(super) fn repeat_shift(&mut self) {
        let direction = self.auto_shift.direction;
        if direction == 0 {
            return;
        }
        if *self.auto_shift.charge_mut() < self.handling.das {
            *self.auto_shift.charge_mut() += 1;
        } else if self.handling.arr == 0 {
            while self.try_shift(direction) {}
        } else if self.auto_shift.ticks_until_repeat == 0 {
            self.auto_shift.ticks_until_repeat = self.handling.arr - 1;
            self.try_shift(direction);
        } else {
            self.auto_shift.ticks_until_repeat -= 1;
        }
    }

    pub(super) fn apply_responsive_gravity(&mut self, events: &mut Vec<Event>) {
        let is_soft_dropping =
            self.held_keys.contains(Key::SoftDrop) || self.pressed_keys.contains(Key::SoftDrop);
        let gravity = self.rules.compute_gravity(self.stats.level, self.tick);
        let speed = if is_soft_dropping {
            self.rules.compute_soft_drop_speed(gravity, &self.handling)
        } else {
            gravity
        };
        let (lock_delay, max_resets) = (self.rules.lock_delay_ticks, self.rules.spec().lock_resets);
        let keeps_fraction = self.rules.ruleset == Ruleset::Modern;

        let Some(falling) = self.falling_mut() else { return };
        falling.fall_progress += speed;
        let (rows_due, mut rows_fallen) = (falling.fall_progress / SUBROWS_PER_ROW, 0);
        if rows_due > 0 {
            falling.fall_progress = if keeps_fraction { falling.fall_progress % SUBROWS_PER_ROW } else { 0 };
            rows_fallen = self.fall_rows(rows_due);
            self.stats.add_points(rows_fallen * self.rules.compute_fall_points(is_soft_dropping));
        }

        let is_resting = rows_fallen < rows_due || !self.can_move(0, -1);
        let Some(falling) = self.falling_mut().filter(|_| is_resting) else { return };
        let should_lock = if lock_delay == 0 {
            rows_due > 0 && rows_fallen == 0
        } else {
            falling.resting_ticks += 1;
            falling.resting_ticks >= lock_delay
                || max_resets.is_some_and(|max_resets| falling.move_count >= max_resets)
        };
        if should_lock {
            self.lock_piece(0, events);
        }
    }
}
