use serde::{Deserialize, Serialize};

use crate::{Clear, Shape, Spin};

/// A board's cumulative statistics. Viewers derive the same values from the same locks and clears.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BoardStats {
    pub score: u32,
    pub level: u16,
    pub lines: u32,
    pub pieces: u32,
    /// Attack rows, before cancelling.
    pub attack: u32,
    /// Clears of four rows or more.
    pub fours: u32,
    pub spins: u32,
    pub perfect_clears: u32,
    pub best_combo: u16,
    pub back_to_back: u16,
    /// Rows cleared since the last four.
    pub burn: u32,
    /// Pieces since the last I.
    pub drought: u32,
    /// Pieces locked, in the order I J L O S T Z.
    pub by_letter: [u32; 7],
}

/// Saturates, because a viewer's counters start from untrusted values.
fn add_saturating(count: &mut u32, amount: impl Into<u32>) {
    *count = count.saturating_add(amount.into());
}

impl BoardStats {
    pub fn record_lock(&mut self, shape: Shape) {
        add_saturating(&mut self.pieces, 1_u32);
        if let Some(letter) = shape.letter_index() {
            add_saturating(&mut self.by_letter[letter], 1_u32);
            self.drought = if letter == 0 { 0 } else { self.drought.saturating_add(1) };
        }
    }

    pub fn record_clear(&mut self, clear: &Clear) {
        let rows = u32::from(clear.row_count());
        self.add_points(clear.points);
        add_saturating(&mut self.attack, clear.attack);
        if rows == 0 {
            return;
        }
        add_saturating(&mut self.lines, rows);
        add_saturating(&mut self.fours, rows >= 4);
        self.burn = if rows >= 4 { 0 } else { self.burn.saturating_add(rows) };
        add_saturating(&mut self.spins, clear.spin != Spin::None);
        add_saturating(&mut self.perfect_clears, clear.perfect);
        self.best_combo = self.best_combo.max(clear.combo);
        self.back_to_back = clear.back_to_back;
    }

    pub(crate) fn add_points(&mut self, points: u32) {
        add_saturating(&mut self.score, points);
    }
}
