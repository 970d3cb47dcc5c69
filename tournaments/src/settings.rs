//! Tournament settings and their validation.

use downstack_engine::{RuleError, Rules, Ruleset};
use downstack_protocol::{ApiError, ErrorCode, RoomSettings, normalize_text};
use macro_rules_attribute::apply;

use crate::published;

pub const ENTRANTS_MAX: usize = 4096;
/// The set count is quadratic in the entrant count: this many entrants play 11,175 sets.
pub const ROUND_ROBIN_ENTRANTS_MAX: usize = 150;
pub const SWISS_ROUNDS_MAX: u8 = 20;
const TITLE_CHARS_MAX: usize = 64;
const LAST_ROUNDS_MAX: usize = 24;

#[apply(published!)]
#[derive(Copy)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentFormat"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentFormat))]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Single,
    Double,
    RoundRobin,
    Swiss,
}

impl Format {
    pub(crate) fn is_elimination(self) -> bool {
        matches!(self, Self::Single | Self::Double)
    }

    pub(crate) fn validate_entrant_count(self, entrant_count: usize) -> Result<(), ApiError> {
        let (subject, max_count) = match self {
            Self::RoundRobin => ("A round robin", ROUND_ROBIN_ENTRANTS_MAX),
            _ => ("A tournament", ENTRANTS_MAX),
        };
        if entrant_count > max_count {
            let message =
                format!("{subject} takes at most {max_count} entrants, and this would make {entrant_count}.");
            return Err(ErrorCode::TooLarge.with_message(message));
        }
        Ok(())
    }
}

#[apply(published!)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentSettings"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentSettings))]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub name: String,
    pub format: Format,
    pub rules: Rules,
    pub first_to: u8,
    /// `first_to` for each round, counted back from the last. In double elimination, index 0 is the grand final, index
    /// 1 is the winners' and losers' finals, and so on.
    pub last_rounds_first_to: Vec<u8>,
    /// Whether a grand final won from the losers' side is followed by a second.
    pub grand_final_reset: bool,
    /// The default is the number of rounds that leaves one entrant unbeaten.
    pub swiss_rounds: Option<u8>,
    /// The timeout for the players of a scheduled set to become ready.
    pub ready_seconds: u16,
    /// The broadcast delay of the public view.
    pub delay_seconds: u16,
    /// Whether players may enter themselves.
    pub sign_up: bool,
    pub is_listed: bool,
}

impl Settings {
    pub fn new(name: impl Into<String>, format: Format, ruleset: Ruleset) -> Self {
        let RoomSettings { name, rules, first_to, .. } = RoomSettings::new(name.into(), ruleset);
        Self {
            name,
            format,
            rules,
            first_to,
            last_rounds_first_to: Vec::new(),
            grand_final_reset: true,
            swiss_rounds: None,
            ready_seconds: 180,
            delay_seconds: 0,
            sign_up: false,
            is_listed: false,
        }
    }

    /// Normalizes `name` and checks the range of every field.
    pub fn validate_and_normalize(mut self) -> Result<Self, RuleError> {
        self.name = normalize_text("name", &self.name, TITLE_CHARS_MAX)?;
        RuleError::check_range("first_to", self.first_to, 1..=99)?;
        if self.last_rounds_first_to.len() > LAST_ROUNDS_MAX {
            let reason = format!("can list at most {LAST_ROUNDS_MAX} rounds");
            return Err(RuleError { field: "last_rounds_first_to", reason });
        }
        for &first_to in &self.last_rounds_first_to {
            RuleError::check_range("last_rounds_first_to", first_to, 1..=99)?;
        }
        if let Some(rounds) = self.swiss_rounds {
            RuleError::check_range("swiss_rounds", rounds, 1..=SWISS_ROUNDS_MAX)?;
        }
        RuleError::check_range("ready_seconds", self.ready_seconds, 1..=3600)?;
        RuleError::check_range("delay_seconds", self.delay_seconds, 0..=600)?;
        self.rules.validate()?;
        Ok(self)
    }

    /// Rejects `new` if it changes a field from which the bracket was generated.
    pub(crate) fn validate_change_after_start(&self, new: &Self) -> Result<(), RuleError> {
        let fields = [
            ("format", self.format == new.format),
            ("rules", self.rules == new.rules),
            ("grand_final_reset", self.grand_final_reset == new.grand_final_reset),
            ("swiss_rounds", self.swiss_rounds == new.swiss_rounds),
        ];
        match fields.into_iter().find(|(_, is_same)| !is_same) {
            Some((field, _)) => Err(RuleError { field, reason: "cannot change after the start".into() }),
            None => Ok(()),
        }
    }

    pub(crate) fn first_to_for_round(&self, rounds_left: u16) -> u8 {
        self.last_rounds_first_to.get(usize::from(rounds_left)).copied().unwrap_or(self.first_to)
    }
}
