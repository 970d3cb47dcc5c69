use super::{Board, Phase};
use crate::Piece;

/// A custom hash, because `std::hash` is not stable across targets or compiler versions.
struct ChecksumHasher(u64);

impl ChecksumHasher {
    fn add_word(&mut self, word: impl Into<u64>) {
        self.0 = (self.0.rotate_left(23) ^ word.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn add_bytes(&mut self, bytes: [u8; 8]) {
        self.add_word(u64::from_le_bytes(bytes));
    }

    fn add_piece(&mut self, piece: Piece) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|cell| piece.colour(cell) as u8);
        self.add_bytes([piece.shape as u8, piece.rotation, a, b, c, d, 0, 0]);
    }
}

impl Board {
    /// Hashes the state that determines the board's future. Excludes the reserve, because a client's lags the server's.
    pub fn compute_checksum(&self) -> u32 {
        let mut hasher = ChecksumHasher(self.tick.into());
        self.field.packed_rows().iter().for_each(|&row| hasher.add_word(row));
        match self.phase {
            Phase::Falling(falling) => {
                let (x, y, lowest_y) =
                    (falling.placed.x as u8, falling.placed.y as u8, falling.lowest_y as u8);
                let (move_count, turn_count, spin) =
                    (falling.move_count, falling.turn_count, falling.spin as u8);
                hasher.add_piece(falling.placed.piece);
                hasher.add_bytes([x, y, lowest_y, falling.resting_ticks, move_count, turn_count, spin, 0]);
                hasher.add_word(falling.fall_progress);
            }
            Phase::Entry(tick) | Phase::Chain(tick) => hasher.add_word(tick),
            Phase::Ended(end) => hasher.add_word(u64::from(end.tick) << 8 | end.cause as u64),
        }
        self.hold.into_iter().for_each(|piece| hasher.add_piece(piece));
        let (shift, console, streak) = (self.auto_shift, self.console, self.streak);
        let (direction, [left, right]) = (shift.direction as u8, shift.charges);
        let (target, hold_used) = (self.target.unwrap_or(u8::MAX), self.hold_used.into());
        hasher.add_bytes([
            self.held_keys.0,
            self.pressed_keys.0,
            direction,
            left,
            right,
            shift.ticks_until_repeat,
            target,
            hold_used,
        ]);
        hasher.add_bytes([
            console.charge,
            console.soft_drop_phase,
            console.soft_drop_rows,
            console.opening_ticks,
            0,
            0,
            0,
            0,
        ]);
        hasher.add_word(
            u64::from(streak.clear_count) << 24
                | u64::from(streak.difficult_count) << 8
                | u64::from(streak.attack_remainder),
        );
        for pending in self.garbage.pending() {
            hasher.add_word(
                u64::from(pending.ready_tick) << 32
                    | u64::from(pending.rows) << 16
                    | u64::from(pending.holes),
            );
        }
        self.swap
            .into_iter()
            .for_each(|swap| hasher.add_word(u64::from(swap.end_tick) << 8 | swap.set as u64));
        for count in
            [self.deal_count - self.queue.len() as u32, self.stats.score, self.stats.lines, self.stats.attack]
        {
            hasher.add_word(count);
        }
        (hasher.0 >> 32) as u32
    }
}
