//! A fixed [`RulesetSpec`] for each ruleset, and the [`Rules`] that a host can configure.
//!
//! `Rules` also has `impl` blocks in `options`, `scoring` and `speed`, so that each formula is next to its tables.

mod options;
mod ruleset_spec;

use serde::{Deserialize, Serialize};

pub use options::{AllowedValues, RuleError, RuleOption};
pub use ruleset_spec::{ClearMode, ControlScheme, RulesetSpec, WinCondition};
pub(crate) use ruleset_spec::{LockOut, Randomizer};

use crate::Kicks;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ruleset {
    #[default]
    Modern,
    Classic,
    Cascade,
    Colourful,
    Nightmare,
    Arcade,
}

impl Ruleset {
    pub const ALL: [Self; 6] =
        [Self::Modern, Self::Classic, Self::Cascade, Self::Colourful, Self::Nightmare, Self::Arcade];

    pub fn name(self) -> &'static str {
        ["modern", "classic", "cascade", "colourful", "nightmare", "arcade"][self as usize]
    }

    pub fn solo_modes(self) -> &'static [SoloMode] {
        match self {
            Self::Modern => &[SoloMode::Marathon, SoloMode::Sprint, SoloMode::Ultra],
            _ => &[SoloMode::Marathon],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum GravityCurve {
    /// Faster with each level.
    Levels,
    /// Slow for a minute, then faster each second, but never slower than the start level.
    Timed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum AttackTable {
    None,
    /// Combos add rows.
    Guideline,
    /// Combos multiply rows.
    Multiplier,
    /// One, two or four rows for two, three or four.
    Plain,
    /// As many rows as were cleared, from two up, and never cancelled.
    GreyRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum SoloMode {
    Marathon,
    /// Forty lines against the clock.
    Sprint,
    /// Two minutes for points.
    Ultra,
}

/// [`Rules::list_options`] gives the configurable fields of each ruleset, and their ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub ruleset: Ruleset,
    pub start_level: u8,
    /// The speed slider of colourful and nightmare.
    pub speed: u8,
    pub gravity: GravityCurve,
    pub gravity_percent: u16,
    pub kicks: Kicks,
    pub previews: u8,
    pub hold: bool,
    pub ghost: bool,
    pub hard_drop: bool,
    /// Ticks at rest before a lock. At 0 a piece locks when a fall is blocked.
    pub lock_delay_ticks: u8,
    pub attack: AttackTable,
    pub attack_percent: u16,
    pub garbage_delay_ticks: u8,
    /// The maximum number of garbage rows inserted after one lock.
    pub garbage_cap: u8,
    /// Classic: only a hard drop scores drop points, and a clear is scored at the level before it.
    pub casual: bool,
    /// Whether cells are coloured singly, with runs and stars.
    pub colours: bool,
    /// The first board to clear this many lines wins; 0 for no goal.
    pub line_goal: u16,
    /// 0 for no limit.
    pub time_limit_seconds: u16,
}

impl Rules {
    /// The default rules of `ruleset` for versus games.
    pub fn versus(ruleset: Ruleset) -> Self {
        let base = Self {
            ruleset,
            start_level: 0,
            speed: 5,
            gravity: GravityCurve::Levels,
            gravity_percent: 100,
            kicks: Kicks::None,
            previews: 1,
            hold: false,
            ghost: true,
            hard_drop: true,
            lock_delay_ticks: 0,
            attack: AttackTable::None,
            attack_percent: 100,
            garbage_delay_ticks: 20,
            garbage_cap: 8,
            casual: false,
            colours: false,
            line_goal: 0,
            time_limit_seconds: 0,
        };
        match ruleset {
            Ruleset::Modern => Self {
                start_level: 1,
                gravity: GravityCurve::Timed,
                kicks: Kicks::SrsPlus,
                previews: 5,
                hold: true,
                lock_delay_ticks: 30,
                attack: AttackTable::Guideline,
                ..base
            },
            Ruleset::Classic => Self { start_level: 18, ghost: false, hard_drop: false, ..base },
            Ruleset::Cascade => {
                Self { attack: AttackTable::GreyRows, garbage_delay_ticks: 0, garbage_cap: 40, ..base }
            }
            Ruleset::Colourful | Ruleset::Nightmare => {
                Self { lock_delay_ticks: 45, colours: true, time_limit_seconds: 180, ..base }
            }
            Ruleset::Arcade => Self { kicks: Kicks::Nudge, attack: AttackTable::Plain, ..base },
        }
    }

    /// The default rules of `ruleset` for the solo `mode`.
    pub fn solo(ruleset: Ruleset, mode: SoloMode) -> Self {
        let marathon = Self { gravity: GravityCurve::Levels, time_limit_seconds: 0, ..Self::versus(ruleset) };
        let marathon = match ruleset {
            Ruleset::Classic => Self { start_level: 0, hard_drop: true, casual: true, ..marathon },
            _ => marathon,
        };
        match mode {
            SoloMode::Marathon => marathon,
            SoloMode::Sprint => Self { line_goal: 40, ..marathon },
            SoloMode::Ultra => Self { time_limit_seconds: 120, ..marathon },
        }
    }

    /// Finds the solo mode whose rules equal these, ignoring `start_level` and `speed`.
    pub fn find_solo_mode(&self) -> Option<SoloMode> {
        let Self { ruleset, start_level, speed, .. } = *self;
        let matches_rules =
            |&mode: &SoloMode| Self { start_level, speed, ..Self::solo(ruleset, mode) } == *self;
        ruleset.solo_modes().iter().copied().find(matches_rules)
    }

    pub fn spec(&self) -> &'static RulesetSpec {
        self.ruleset.spec()
    }

    /// Returns these rules with `handicap` applied.
    #[must_use]
    pub fn with_handicap(self, handicap: Handicap) -> Self {
        let scale_percent =
            |percent: u16, factor_percent: u16| (u32::from(percent) * u32::from(factor_percent) / 100) as u16;
        Self {
            attack_percent: scale_percent(self.attack_percent, handicap.attack_percent),
            gravity_percent: scale_percent(self.gravity_percent, handicap.gravity_percent),
            start_level: handicap.start_level.unwrap_or(self.start_level),
            ..self
        }
    }
}

/// One player's overrides of the room's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Handicap {
    pub attack_percent: u16,
    pub gravity_percent: u16,
    pub start_level: Option<u8>,
}

impl Default for Handicap {
    fn default() -> Self {
        Self { attack_percent: 100, gravity_percent: 100, start_level: None }
    }
}
