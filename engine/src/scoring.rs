//! Points and levels.

use crate::field::iterate_rows;
use crate::{Clear, Colour, Field, RowSet, Rules, Ruleset, Spin};

/// Points for 0 to 5 rows in every ruleset but modern.
const ROW_POINTS: [u32; 6] = [0, 40, 100, 300, 1200, 6600];

impl Rules {
    pub fn compute_level(&self, lines: u32) -> u16 {
        let start = u32::from(self.start_level);
        let level = match self.ruleset {
            Ruleset::Classic => {
                let first_level_up_lines =
                    (10 * start + 10).min((10 * start).saturating_sub(50).max(100)).min(200);
                start + lines.checked_sub(first_level_up_lines).map_or(0, |extra_lines| extra_lines / 10 + 1)
            }
            Ruleset::Cascade => (start + lines / 10).min(25),
            _ => start + lines / 10,
        };
        level.min(999) as u16
    }

    /// Returns the points for `clear` on a board with `lines` before it. `run_bonus` is from
    /// [`Field::compute_run_bonus`].
    pub(crate) fn compute_clear_points(&self, clear: &Clear, lines: u32, run_bonus: u32) -> u32 {
        let level_before = u32::from(self.compute_level(lines));
        let level_after = u32::from(self.compute_level(lines.saturating_add(clear.row_count().into())));
        let base = ROW_POINTS[usize::from(clear.row_count().min(4))];
        match self.ruleset {
            Ruleset::Modern => compute_modern_points(clear).saturating_mul(level_before),
            Ruleset::Classic if self.casual => base * (level_before + 1),
            Ruleset::Classic => base * (level_after + 1),
            Ruleset::Cascade => compute_cascade_points(clear) * (level_before + 1),
            Ruleset::Colourful | Ruleset::Nightmare => (base + run_bonus) * (level_after + 1),
            Ruleset::Arcade if level_before >= 3 => base * 2,
            Ruleset::Arcade => base,
        }
    }

    pub(crate) fn compute_hard_drop_points(&self, rows: u8) -> u32 {
        match self.ruleset {
            Ruleset::Modern | Ruleset::Cascade => 2 * u32::from(rows),
            Ruleset::Classic => compute_console_drop_points(rows),
            _ => 0,
        }
    }

    /// Points for one row of gravity or soft drop. Classic scores soft drop at the lock instead.
    pub(crate) fn compute_fall_points(&self, is_soft_dropping: bool) -> u32 {
        u32::from(self.ruleset == Ruleset::Cascade || self.ruleset == Ruleset::Modern && is_soft_dropping)
    }
}

/// The console adds `rows` as binary-coded decimal, which loses six points from 16 rows on.
pub(crate) fn compute_console_drop_points(rows: u8) -> u32 {
    u32::from(if rows <= 15 { rows } else { rows - 6 })
}

fn compute_modern_points(clear: &Clear) -> u32 {
    let rows = usize::from(clear.row_count().min(4));
    let base = match clear.spin {
        Spin::None => [0, 100, 300, 500, 800][rows],
        Spin::Mini => [100, 200, 400, 1600, 1600][rows],
        Spin::Full => [400, 800, 1200, 1600, 1600][rows],
    };
    let is_back_to_back = clear.back_to_back > 0;
    let perfect = match clear.perfect {
        false => 0,
        true if rows == 4 && is_back_to_back => 3200,
        true => [0, 800, 1200, 1800, 2000][rows],
    };
    (if is_back_to_back { base * 3 / 2 } else { base }) + 50 * u32::from(clear.combo) + perfect
}

fn compute_cascade_points(clear: &Clear) -> u32 {
    let streak_bonus = ROW_POINTS[usize::from(clear.combo.min(5))] / 2;
    ROW_POINTS[usize::from(clear.row_count().min(5))] + streak_bonus + if clear.perfect { 100 } else { 0 }
}

impl Field {
    /// Returns the bonus for same-colour runs in `rows`, before the level multiplier. Garbage cells form no run.
    pub fn compute_run_bonus(&self, rows: RowSet) -> u32 {
        let mut bonus = 0;
        for y in iterate_rows(rows) {
            let mut cells = self.row(y).peekable();
            while let Some(colour) = cells.next() {
                let length = 1 + std::iter::from_fn(|| cells.next_if_eq(&colour)).count();
                bonus += match (colour, length) {
                    (None | Some(Colour::Grey), _) | (_, ..3) => 0,
                    (_, 3..6) => 100,
                    (_, 6..10) => 300,
                    (_, 10..12) => 500,
                    (_, 12..) => 800,
                };
            }
        }
        bonus
    }
}
