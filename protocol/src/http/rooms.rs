use downstack_engine::{Rules, Ruleset};
use macro_rules_attribute::apply;

use serde_json::{Map, Value};

use crate::{ApiError, RoomSettings, RoomStatus, SEATS_MAX, SetScore, apply_rule_overrides};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = NewRoom))]
pub struct CreateRoomRequest {
    ruleset: Ruleset,
    name: Option<String>,
    public: bool,
    seats: Option<u8>,
    /// 2 to 4, or 0 for a free-for-all.
    teams: u8,
    first_to: Option<u8>,
    #[serde(rename = "allowance_seconds")]
    pause_budget_seconds: Option<u16>,
    /// Any of the ruleset's adjustable rules.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    rules: Map<String, Value>,
    /// Levels, from 1 to 10.
    #[serde(rename = "bots")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<u16>))]
    pub bot_levels: Vec<u8>,
    /// The most pieces that a bot may drop in a second; 0 for no limit.
    #[serde(rename = "bot_pace")]
    max_bot_pieces_per_second: u8,
}

impl CreateRoomRequest {
    /// Fills in the defaults. The result is not validated yet.
    pub fn to_settings(&self, creator_name: &str) -> Result<RoomSettings, ApiError> {
        let name = self.name.clone().unwrap_or_else(|| format!("{creator_name}’s room"));
        let defaults = RoomSettings::new(name, self.ruleset);
        let default_seat_count = self.bot_levels.len().clamp(defaults.seats.into(), SEATS_MAX.into()) as u8;
        Ok(RoomSettings {
            public: self.public,
            teams: self.teams,
            max_bot_pieces_per_second: self.max_bot_pieces_per_second,
            seats: self.seats.unwrap_or(default_seat_count),
            first_to: self.first_to.unwrap_or(defaults.first_to),
            pause_budget_seconds: self.pause_budget_seconds.unwrap_or(defaults.pause_budget_seconds),
            rules: apply_rule_overrides(defaults.rules, self.rules.clone())?,
            ..defaults
        })
    }
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = OpenedRoom))]
pub struct CreateRoomResponse {
    pub code: String,
    /// Lets its holder watch the room, but not join it.
    pub watch_code: String,
}

#[apply(api_type)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = NewSolo))]
pub enum CreateSoloRequest {
    Rules(Rules),
    /// A challenge's id.
    Challenge(String),
}

/// One entry of the public room list.
#[apply(api_type)]
pub struct RoomListing {
    /// The watch code, if the room was requested by that.
    pub code: String,
    /// Lets its holder watch the room, but not join it.
    #[serde(default)]
    pub watch_code: String,
    pub name: String,
    pub ruleset: Ruleset,
    pub status: RoomStatus,
    pub first_to: u8,
    pub seats: u8,
    pub players: Vec<String>,
}

#[apply(api_type)]
pub struct GameRecord {
    pub id: String,
    /// Null for a draw or an unfinished game.
    pub winner: Option<String>,
}

#[apply(api_type)]
pub struct RoomDescription {
    #[serde(flatten)]
    pub listing: RoomListing,
    pub score: Vec<SetScore>,
    pub games: Vec<GameRecord>,
    /// True while the latest result is not yet durable, so that a crash could undo it.
    pub is_provisional: bool,
}

/// A ranked or tournament set that the player must join or has joined.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = RoomCall))]
pub struct PendingMatch {
    pub code: String,
    pub name: String,
    /// Its tournament's id, or null for a ranked set.
    pub tournament: Option<String>,
}
