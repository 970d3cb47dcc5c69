//! Gravity and soft drop speeds.

use crate::{GravityCurve, Handling, Rules, Ruleset, TICKS_PER_SECOND, Tick};

/// The fixed-point scale of fall distances and speeds.
pub const SUBROWS_PER_ROW: u32 = 1 << 16;
const GRAVITY_MAX: u32 = 20 * SUBROWS_PER_ROW;

/// From level 1: a row takes (0.8 − 0.007(L − 1))^(L − 1) seconds.
const MODERN_BY_LEVEL: [u32; 19] = [
    1093,
    1378,
    1769,
    2311,
    3076,
    4169,
    5759,
    8107,
    11635,
    17027,
    25416,
    38709,
    60169,
    95484,
    154743,
    256187,
    433425,
    749597,
    GRAVITY_MAX,
];

impl Rules {
    /// Returns the gravity, in subrows per tick, at `level` and `tick`.
    pub fn compute_gravity(&self, level: u16, tick: Tick) -> u32 {
        if self.ruleset != Ruleset::Modern {
            return SUBROWS_PER_ROW.div_ceil(self.compute_ticks_per_row(level));
        }
        let get_level_gravity = |level: u16| MODERN_BY_LEVEL[usize::from(level.clamp(1, 19)) - 1];
        let gravity = match self.gravity {
            GravityCurve::Levels => get_level_gravity(level),
            GravityCurve::Timed => {
                // 0.02 rows a tick, and 0.0025 more each second after the first minute.
                let seconds_after_first_minute = (tick / TICKS_PER_SECOND).saturating_sub(60).min(10_000);
                ((8 + seconds_after_first_minute) * SUBROWS_PER_ROW)
                    .div_ceil(400)
                    .max(get_level_gravity(self.start_level.into()))
            }
        };
        (gravity * u32::from(self.gravity_percent) / 100).min(GRAVITY_MAX)
    }

    pub(crate) fn compute_soft_drop_speed(&self, gravity: u32, handling: &Handling) -> u32 {
        match (self.ruleset, handling.soft_drop) {
            (Ruleset::Cascade, _) => gravity.max(SUBROWS_PER_ROW.div_ceil(3)),
            (_, Some(factor)) => u32::from(factor) * gravity.max(SUBROWS_PER_ROW.div_ceil(20)),
            (_, None) => crate::HEIGHT as u32 * SUBROWS_PER_ROW,
        }
    }

    /// Returns the fall interval at `level`. Not defined for modern, whose gravity is fractional.
    pub(crate) fn compute_ticks_per_row(&self, level: u16) -> u32 {
        let level = u32::from(level);
        let ticks = match self.ruleset {
            Ruleset::Classic => match level {
                0..=8 => 48 - 5 * level,
                9 => 6,
                10..=12 => 5,
                13..=15 => 4,
                16..=18 => 3,
                19..=28 => 2,
                29.. => 1,
            },
            Ruleset::Cascade => ((1100 - 42 * level.min(25)) * TICKS_PER_SECOND + 500) / 1000,
            Ruleset::Colourful | Ruleset::Nightmare => 12 * (11 - (u32::from(self.speed) + level).min(10)),
            Ruleset::Arcade => [36, 30, 24, 18, 9, 6][level.min(5) as usize],
            Ruleset::Modern => unreachable!("modern gravity is a fraction of a row"),
        };
        (ticks * 100).div_ceil(self.gravity_percent.into())
    }
}
