//! The active piece: spawning, shifting, turning, falling and hold.

use serde::{Deserialize, Serialize};

use super::{Board, EndCause, Phase};
use crate::rules::LockOut;
use crate::{Event, Key, Piece, PlacedPiece, Spin, Turn};

/// Without this limit, kicks could delay a lock indefinitely.
const TURNS_MAX: u8 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Falling {
    pub placed: PlacedPiece,
    /// Progress towards the next row: in subrows, or in ticks under the console control scheme.
    #[serde(rename = "fall")]
    pub fall_progress: u32,
    pub resting_ticks: u8,
    /// Shifts and turns since the piece last reached a new lowest row.
    #[serde(rename = "moves")]
    pub move_count: u8,
    #[serde(rename = "turns")]
    pub turn_count: u8,
    #[serde(rename = "lowest")]
    pub lowest_y: i8,
    pub spin: Spin,
}

impl Falling {
    pub fn new(placed: PlacedPiece) -> Self {
        Self {
            placed,
            fall_progress: 0,
            resting_ticks: 0,
            move_count: 0,
            turn_count: 0,
            lowest_y: placed.y,
            spin: Spin::None,
        }
    }

    fn move_to(&mut self, placed: PlacedPiece, spin: Spin) {
        self.placed = placed;
        self.spin = spin;
        if placed.y < self.lowest_y {
            *self = Self { fall_progress: self.fall_progress, spin, ..Self::new(placed) };
        }
    }

    fn consume_lock_reset(&mut self, max_resets: Option<u8>) {
        if max_resets.is_some() {
            self.resting_ticks = 0;
            self.move_count = self.move_count.saturating_add(1);
        }
    }
}

impl Board {
    pub(super) fn falling_mut(&mut self) -> Option<&mut Falling> {
        match &mut self.phase {
            Phase::Falling(falling) => Some(falling),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn can_move(&self, right: i8, up: i8) -> bool {
        self.piece().is_some_and(|placed| self.field.can_place(placed.with_offset(right, up)))
    }

    pub(super) fn try_shift(&mut self, delta_x: i8) -> bool {
        let (can_shift, max_resets) = (self.can_move(delta_x, 0), self.rules.spec().lock_resets);
        if can_shift && let Some(falling) = self.falling_mut() {
            falling.consume_lock_reset(max_resets);
            falling.move_to(falling.placed.with_offset(delta_x, 0), Spin::None);
        }
        can_shift
    }

    pub(super) fn try_step_down(&mut self) -> bool {
        self.fall_rows(1) == 1
    }

    /// Moves the active piece down by up to `rows_max` rows, and returns the distance.
    pub(super) fn fall_rows(&mut self, rows_max: u32) -> u32 {
        let Phase::Falling(falling) = &mut self.phase else { return 0 };
        let rows = self.field.compute_drop_distance(falling.placed, rows_max);
        if rows > 0 {
            falling.move_to(falling.placed.with_offset(0, -(rows as i8)), Spin::None);
        }
        rows
    }

    pub(super) fn try_turn(&mut self, turn: Turn) -> bool {
        let spec = self.rules.spec();
        let Phase::Falling(falling) = &mut self.phase else { return false };
        if falling.turn_count >= TURNS_MAX {
            return false;
        }
        let Some(result) = self.rules.kicks.try_turn(&self.field, falling.placed, turn) else { return false };
        falling.turn_count += u8::from(spec.lock_resets.is_some());
        falling.consume_lock_reset(spec.lock_resets);
        falling.move_to(result.placed, if spec.has_spins { result.spin } else { Spin::None });
        true
    }

    pub(super) fn hard_drop(&mut self, events: &mut Vec<Event>) {
        if !self.rules.hard_drop || self.piece().is_none() {
            return;
        }
        let rows = self.fall_rows(u32::MAX) as u8;
        self.stats.add_points(self.rules.compute_hard_drop_points(rows));
        self.lock_piece(rows, events);
    }

    pub(super) fn swap_with_hold(&mut self, events: &mut Vec<Event>) {
        let Some(placed) = self.piece().filter(|_| self.can_hold()) else { return };
        self.apply_dcd_if_blocked();
        let next = self.replace_hold_piece(placed.piece);
        self.spawn_piece(next, events);
    }

    /// Stores `piece` in the hold slot. Returns the previously held piece, or else the next one in the queue.
    fn replace_hold_piece(&mut self, piece: Piece) -> Option<Piece> {
        self.hold_used = true;
        self.hold.replace(Piece { rotation: 0, ..piece }).or_else(|| self.pop_next_piece())
    }

    fn pop_next_piece(&mut self) -> Option<Piece> {
        let set = self.shape_set();
        self.queue.pop_at(0).map(|deal| deal.piece(set))
    }

    pub(super) fn spawn_next_piece(&mut self, events: &mut Vec<Event>) {
        let mut next = self.pop_next_piece();
        if let Some(piece) = next {
            self.hold_used = false;
            if self.handling.initial_hold && self.held_keys.contains(Key::Hold) && self.can_hold() {
                next = self.replace_hold_piece(piece);
            }
        }
        self.spawn_piece(next, events);
    }

    fn spawn_piece(&mut self, piece: Option<Piece>, events: &mut Vec<Event>) {
        let Some(piece) = piece else {
            self.phase = Phase::Entry(self.tick);
            return;
        };
        let spec = self.rules.spec();
        self.set_piece(piece.place_at(spec.spawn.0, spec.spawn.1));
        self.console.reset_soft_drop();
        events.push(Event::Spawned);
        if spec.lock_out == LockOut::Overlapping {
            return;
        }
        if self.handling.initial_turn
            && let Some(turn) = self.held_keys.iter().find_map(Key::to_turn)
        {
            self.try_turn(turn);
        }
        if !self.can_move(0, 0) {
            self.end_game(EndCause::ToppedOut, events);
        } else if spec.steps_down {
            self.try_step_down();
        }
    }
}
