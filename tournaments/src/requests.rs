//! Request bodies of the server's tournament routes, and the responses that only those routes use.

use downstack_engine::Ruleset;
use downstack_protocol::{ApiError, apply_rule_overrides};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Format, Settings, TournamentListing};

const MATCH_READY_SECONDS: u16 = 3600;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = NewTournament))]
pub struct CreateTournamentRequest {
    name: String,
    format: Format,
    #[serde(default)]
    ruleset: Ruleset,
    /// Any of the ruleset's adjustable rules.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    rules: Map<String, Value>,
    first_to: Option<u8>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<u16>>))]
    last_rounds_first_to: Option<Vec<u8>>,
    grand_final_reset: Option<bool>,
    swiss_rounds: Option<u8>,
    ready_seconds: Option<u16>,
    delay_seconds: Option<u16>,
    sign_up: Option<bool>,
    is_listed: Option<bool>,
}

impl CreateTournamentRequest {
    pub fn into_settings(self) -> Result<Settings, ApiError> {
        let defaults = Settings::new(self.name, self.format, self.ruleset);
        Ok(Settings {
            rules: apply_rule_overrides(defaults.rules, self.rules)?,
            first_to: self.first_to.unwrap_or(defaults.first_to),
            last_rounds_first_to: self.last_rounds_first_to.unwrap_or_default(),
            grand_final_reset: self.grand_final_reset.unwrap_or(defaults.grand_final_reset),
            swiss_rounds: self.swiss_rounds,
            ready_seconds: self.ready_seconds.unwrap_or(defaults.ready_seconds),
            delay_seconds: self.delay_seconds.unwrap_or(defaults.delay_seconds),
            sign_up: self.sign_up.unwrap_or(defaults.sign_up),
            is_listed: self.is_listed.unwrap_or(defaults.is_listed),
            ..defaults
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = NewMatch))]
pub struct CreateMatchRequest {
    pub players: [String; 2],
    name: Option<String>,
    #[serde(default)]
    ruleset: Ruleset,
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    rules: Map<String, Value>,
    first_to: Option<u8>,
    /// Receives `{id, sequence, status, players, wins, winner, games}` at the end and after each correction.
    pub webhook: Option<String>,
}

impl CreateMatchRequest {
    pub fn to_settings(&self) -> Result<Settings, ApiError> {
        let defaults =
            Settings::new(self.name.clone().unwrap_or("Match".into()), Format::Single, self.ruleset);
        Ok(Settings {
            rules: apply_rule_overrides(defaults.rules, self.rules.clone())?,
            first_to: self.first_to.unwrap_or(defaults.first_to),
            ready_seconds: MATCH_READY_SECONDS,
            ..defaults
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Winner))]
pub struct SetWinnerRequest {
    /// An entrant's name.
    pub winner: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Created))]
pub struct CreateTournamentResponse {
    /// Its page is `/t/ID`.
    pub id: String,
    /// For a match with a webhook: the secret that its requests are signed with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_secret: Option<String>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TournamentLists {
    pub listed: Vec<TournamentListing>,
    /// Those that the caller organises.
    #[serde(rename = "own")]
    pub organised: Vec<TournamentListing>,
}
