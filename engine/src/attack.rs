use serde::{Deserialize, Serialize};

use crate::{AttackTable, Clear, RowSet, Spin};

/// The combo and back-to-back state that affects a board's next attack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Streak {
    /// Clears since the last lock that cleared nothing.
    #[serde(rename = "clears")]
    pub clear_count: u16,
    /// Consecutive difficult clears (four rows, or a spin).
    #[serde(rename = "difficult")]
    pub difficult_count: u16,
    /// The fraction, in hundredths of a row, that `scale_attack` carries forward.
    #[serde(rename = "hundredths")]
    pub attack_remainder: u8,
}

impl Streak {
    /// Updates the streak for one lock or cascade step, and computes its attack. `points` in the result is 0.
    pub fn record_clear(&mut self, table: AttackTable, removed: RowSet, spin: Spin, perfect: bool) -> Clear {
        let mut clear = Clear { removed, spin, ..Clear::default() };
        if removed == 0 {
            self.clear_count = 0;
            return clear;
        }
        let is_difficult =
            clear.row_count() >= 4 || spin != Spin::None || perfect && table == AttackTable::Multiplier;
        let broken_streak_length = if is_difficult { 0 } else { self.difficult_count.saturating_sub(1) };
        clear.perfect = perfect;
        clear.combo = self.clear_count;
        clear.back_to_back = if is_difficult { self.difficult_count } else { 0 };
        clear.attack = compute_attack(table, &clear, broken_streak_length);
        self.clear_count = self.clear_count.saturating_add(1);
        self.difficult_count = if is_difficult { self.difficult_count.saturating_add(1) } else { 0 };
        clear
    }

    /// Scales `rows` by `percent`. The fraction is carried forward, so that small attacks accumulate.
    pub fn scale_attack(&mut self, rows: u16, percent: u16) -> u16 {
        let hundredths = u32::from(rows) * u32::from(percent) + u32::from(self.attack_remainder);
        self.attack_remainder = (hundredths % 100) as u8;
        u16::try_from(hundredths / 100).unwrap_or(u16::MAX)
    }
}

fn compute_attack(table: AttackTable, clear: &Clear, broken_streak_length: u16) -> u16 {
    const GUIDELINE_COMBO: [u16; 12] = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5];
    const MULTIPLIER_FLOOR_COMBOS: [u16; 4] = [2, 6, 16, 43];
    let rows = u16::from(clear.row_count());
    let base = match (clear.spin, rows) {
        (Spin::Full, _) => 2 * rows,
        (_, 4..) => 4,
        _ => rows - 1,
    };
    let with_back_to_back = base + u16::from(clear.back_to_back > 0);
    match table {
        AttackTable::None => 0,
        AttackTable::Plain => base,
        AttackTable::GreyRows if rows < 2 => 0,
        AttackTable::GreyRows => rows,
        AttackTable::Guideline if clear.perfect => 10,
        AttackTable::Guideline => with_back_to_back + GUIDELINE_COMBO[usize::from(clear.combo.min(11))],
        AttackTable::Multiplier => {
            let scaled = with_back_to_back * (4 + clear.combo.min(1000)) / 4;
            let min_attack =
                MULTIPLIER_FLOOR_COMBOS.iter().filter(|&&combo| clear.combo >= combo).count() as u16;
            let surge = if broken_streak_length >= 4 { broken_streak_length } else { 0 };
            (scaled.max(min_attack) + if clear.perfect { 5 } else { 0 }).saturating_add(surge)
        }
    }
}
