//! The console control scheme. Like the NES, it samples the keys once a tick, then shifts, turns and drops.

use serde::{Deserialize, Serialize};

use super::Board;
use crate::scoring::compute_console_drop_points;
use crate::{Event, Key, KeySet, Tick, Turn};

const CHARGE_FULL: u8 = 16;
const CHARGE_AFTER_REPEAT: u8 = 10;
const DOUBLE_SPEED_LEVEL: u16 = 39;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ConsoleState {
    /// The DAS counter. It is not reset by a release, and does not advance between pieces.
    pub charge: u8,
    /// 0 when not soft dropping, else the phase of the two-tick cycle.
    #[serde(rename = "soft")]
    pub soft_drop_phase: u8,
    #[serde(rename = "soft_rows")]
    pub soft_drop_rows: u8,
    /// Remaining ticks before gravity applies to the first piece.
    pub opening_ticks: u8,
}

impl Default for ConsoleState {
    fn default() -> Self {
        Self { charge: 0, soft_drop_phase: 0, soft_drop_rows: 0, opening_ticks: 96 }
    }
}

impl ConsoleState {
    pub fn reset_soft_drop(&mut self) {
        (self.soft_drop_phase, self.soft_drop_rows) = (0, 0);
    }
}

/// Returns the spawn tick of the next piece, after a lock on `tick` with the pivot in row `pivot_y`.
pub(super) fn compute_entry_tick(tick: Tick, pivot_y: i8, has_cleared: bool) -> Tick {
    let entry = tick + 10 + 2 * ((pivot_y.max(0) as Tick + 2) / 4).min(4);
    // The console's clearing animation advances only on every fourth tick.
    if has_cleared { (entry + 17 - 2).next_multiple_of(4) + 2 } else { entry }
}

impl Board {
    pub(super) fn handle_console_press(&mut self, key: Key, events: &mut Vec<Event>) {
        if key == Key::HardDrop && self.rules.hard_drop && self.piece().is_some() {
            // Keys pressed earlier in this tick come first.
            self.apply_console_keys();
            self.console.opening_ticks = 0;
            self.hard_drop(events);
        }
    }

    /// A key that was pressed and released within the current tick counts as held.
    fn sampled_keys(&self) -> KeySet {
        KeySet(self.held_keys.0 | self.pressed_keys.0)
    }

    fn apply_console_keys(&mut self) {
        let keys = self.sampled_keys();
        if !keys.contains(Key::SoftDrop) && (keys.contains(Key::Left) || keys.contains(Key::Right)) {
            let is_new_press =
                self.pressed_keys.contains(Key::Left) || self.pressed_keys.contains(Key::Right);
            self.console.charge += 1;
            if is_new_press || self.console.charge >= CHARGE_FULL {
                self.console.charge = if is_new_press { 0 } else { CHARGE_AFTER_REPEAT };
                if !self.try_shift(if keys.contains(Key::Right) { 1 } else { -1 }) {
                    self.console.charge = CHARGE_FULL;
                }
            }
        }
        if self.pressed_keys.contains(Key::Clockwise) {
            self.try_turn(Turn::Clockwise);
        } else if self.pressed_keys.contains(Key::CounterClockwise) {
            self.try_turn(Turn::CounterClockwise);
        }
    }

    pub(super) fn run_console_tick(&mut self, events: &mut Vec<Event>) {
        self.apply_console_keys();
        let Some(falling) = self.falling_mut() else { return };
        falling.fall_progress += 1;
        let elapsed_ticks = falling.fall_progress;
        if self.console.opening_ticks > 0 && !self.pressed_keys.contains(Key::SoftDrop) {
            self.console.opening_ticks -= 1;
            return;
        }
        self.console.opening_ticks = 0;
        if !self.advance_soft_drop() && elapsed_ticks < self.rules.compute_ticks_per_row(self.stats.level) {
            return;
        }
        if let Some(falling) = self.falling_mut() {
            falling.fall_progress = 0;
        }
        if !self.try_step_down() || self.stats.level >= DOUBLE_SPEED_LEVEL && !self.try_step_down() {
            if !self.rules.casual && self.can_move(0, 0) {
                self.stats
                    .add_points(compute_console_drop_points(self.console.soft_drop_rows.saturating_sub(1)));
            }
            self.lock_piece(0, events);
        }
    }

    fn advance_soft_drop(&mut self) -> bool {
        let keys = self.sampled_keys();
        let is_only_down =
            keys.contains(Key::SoftDrop) && !keys.contains(Key::Left) && !keys.contains(Key::Right);
        let console = &mut self.console;
        match console.soft_drop_phase {
            0 => {
                console.soft_drop_phase = u8::from(is_only_down && self.pressed_keys.contains(Key::SoftDrop))
            }
            _ if !is_only_down => console.reset_soft_drop(),
            1 => console.soft_drop_phase = 2,
            _ => {
                console.soft_drop_phase = 1;
                console.soft_drop_rows += 1;
                return true;
            }
        }
        false
    }
}
