//! The configurable fields of each ruleset. Validation and the settings screens both use this table.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{AttackTable, GravityCurve, Handicap, Kicks, Rules, Ruleset};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {reason}")]
pub struct RuleError {
    pub field: &'static str,
    pub reason: String,
}

impl RuleError {
    pub fn check_range<T: PartialOrd + Display>(
        field: &'static str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self { field, reason: format!("must be from {} to {}, not {value}", range.start(), range.end()) })
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AllowedValues {
    Toggle,
    Range(u16, u16),
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RuleOption {
    #[cfg_attr(feature = "ts", ts(type = "Exclude<keyof Rules, 'ruleset'>"))]
    pub field: &'static str,
    pub allowed: AllowedValues,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Flag(bool),
    Number(u16),
    Name(&'static str),
}

const ATTACK_PERCENT_MAX: u16 = 400;
const GRAVITY_PERCENT: RangeInclusive<u16> = 25..=400;

impl Ruleset {
    pub fn start_levels(self) -> RangeInclusive<u8> {
        match self {
            Self::Modern => 1..=20,
            Self::Classic => 0..=39,
            Self::Cascade => 0..=25,
            Self::Colourful | Self::Nightmare => 0..=9,
            Self::Arcade => 0..=5,
        }
    }

    fn find_allowed_values(self, field: &str) -> Option<AllowedValues> {
        use AllowedValues::*;
        use Ruleset::*;
        Some(match (field, self) {
            ("start_level", _) => {
                Range((*self.start_levels().start()).into(), (*self.start_levels().end()).into())
            }
            ("speed", Colourful | Nightmare) => Range(1, 10),
            ("gravity", Modern) => Choice(&["timed", "levels"]),
            ("gravity_percent", _) => Range(*GRAVITY_PERCENT.start(), *GRAVITY_PERCENT.end()),
            ("kicks", Modern) => Choice(&["srs_plus", "srs"]),
            ("previews", _) => Range(0, 5),
            ("hold", Modern) | ("ghost", _) | ("hard_drop" | "casual", Classic) | ("colours", Colourful) => {
                Toggle
            }
            ("lock_delay_ticks", Modern) => Range(1, 120),
            ("attack", Modern) => Choice(&["guideline", "multiplier", "none"]),
            ("attack", Cascade) => Choice(&["grey_rows", "none"]),
            ("attack", Colourful | Nightmare | Arcade) => Choice(&["plain", "none"]),
            ("attack_percent", Modern | Cascade | Colourful | Nightmare | Arcade) => {
                Range(0, ATTACK_PERCENT_MAX)
            }
            ("garbage_delay_ticks", Modern | Colourful | Nightmare | Arcade) => Range(0, 240),
            ("garbage_cap", Modern | Colourful | Nightmare | Arcade) => Range(1, 20),
            ("line_goal", Modern | Cascade | Arcade) => Range(0, 1000),
            ("time_limit_seconds", _) => Range(0, 3600),
            _ => return None,
        })
    }
}

impl Rules {
    fn list_field_values(&self) -> [(&'static str, Value); 18] {
        use Value::*;
        let gravity = match self.gravity {
            GravityCurve::Levels => "levels",
            GravityCurve::Timed => "timed",
        };
        let kicks = match self.kicks {
            Kicks::None => "none",
            Kicks::Nudge => "nudge",
            Kicks::Srs => "srs",
            Kicks::SrsPlus => "srs_plus",
        };
        let attack = match self.attack {
            AttackTable::None => "none",
            AttackTable::Guideline => "guideline",
            AttackTable::Multiplier => "multiplier",
            AttackTable::Plain => "plain",
            AttackTable::GreyRows => "grey_rows",
        };
        [
            ("start_level", Number(self.start_level.into())),
            ("speed", Number(self.speed.into())),
            ("gravity", Name(gravity)),
            ("gravity_percent", Number(self.gravity_percent)),
            ("kicks", Name(kicks)),
            ("previews", Number(self.previews.into())),
            ("lock_delay_ticks", Number(self.lock_delay_ticks.into())),
            ("attack", Name(attack)),
            ("attack_percent", Number(self.attack_percent)),
            ("garbage_delay_ticks", Number(self.garbage_delay_ticks.into())),
            ("garbage_cap", Number(self.garbage_cap.into())),
            ("line_goal", Number(self.line_goal)),
            ("time_limit_seconds", Number(self.time_limit_seconds)),
            ("hold", Flag(self.hold)),
            ("ghost", Flag(self.ghost)),
            ("hard_drop", Flag(self.hard_drop)),
            ("casual", Flag(self.casual)),
            ("colours", Flag(self.colours)),
        ]
    }

    pub fn list_options(ruleset: Ruleset) -> impl Iterator<Item = RuleOption> {
        let fields = Self::versus(ruleset).list_field_values().into_iter();
        fields.filter_map(move |(field, _)| {
            Some(RuleOption { field, allowed: ruleset.find_allowed_values(field)? })
        })
    }

    pub fn validate(&self) -> Result<(), RuleError> {
        let name = self.ruleset.name();
        for ((field, value), (_, default_value)) in
            self.list_field_values().into_iter().zip(Self::versus(self.ruleset).list_field_values())
        {
            match (self.ruleset.find_allowed_values(field), value) {
                (None, _) if value != default_value => {
                    return Err(RuleError { field, reason: format!("cannot be changed in {name}") });
                }
                (Some(AllowedValues::Range(min, max)), Value::Number(number)) => {
                    RuleError::check_range(field, number, min..=max)?;
                }
                (Some(AllowedValues::Choice(choices)), Value::Name(choice)) if !choices.contains(&choice) => {
                    return Err(RuleError {
                        field,
                        reason: format!("must be {} in {name}", choices.join(" or ")),
                    });
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Handicap {
    pub fn validate(&self, ruleset: Ruleset) -> Result<(), RuleError> {
        RuleError::check_range("attack_percent", self.attack_percent, 0..=ATTACK_PERCENT_MAX)?;
        RuleError::check_range("gravity_percent", self.gravity_percent, GRAVITY_PERCENT)?;
        self.start_level
            .map_or(Ok(()), |level| RuleError::check_range("start_level", level, ruleset.start_levels()))
    }
}
