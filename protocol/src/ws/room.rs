//! A room's settings, members and score, as sent to every client.

use std::ops::RangeInclusive;

use downstack_engine::{Handicap, RuleError, Rules, Ruleset};
use serde::{Deserialize, Serialize};

use crate::RoomKind;

pub type MemberId = u32;

pub const SEATS_MAX: u8 = 100;
pub const TEAMS_MAX: u8 = 4;
pub const BOT_LEVELS: RangeInclusive<u8> = 1..=10;
pub const NAME_CHARS_MAX: usize = 32;
pub const CHAT_CHARS_MAX: usize = 300;
const ROOM_NAME_CHARS_MAX: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct RoomSettings {
    pub name: String,
    /// Whether the room is listed. Anyone with the code can enter either way.
    pub public: bool,
    pub seats: u8,
    /// 0 for a free-for-all.
    #[serde(default)]
    pub teams: u8,
    pub first_to: u8,
    /// Each player's total pause budget for one set of a duel.
    #[serde(rename = "allowance_seconds")]
    pub pause_budget_seconds: u16,
    pub rules: Rules,
    /// The maximum number of hard drops a second for a bot; 0 for no limit.
    #[serde(default, rename = "bot_pace")]
    pub max_bot_pieces_per_second: u8,
}

impl RoomSettings {
    pub fn new(name: String, ruleset: Ruleset) -> Self {
        let first_to = if ruleset == Ruleset::Classic { 3 } else { 2 };
        Self {
            name,
            public: false,
            seats: 2,
            teams: 0,
            first_to,
            pause_budget_seconds: 30,
            rules: Rules::versus(ruleset),
            max_bot_pieces_per_second: 0,
        }
    }

    /// Normalizes `name` and checks the range of every field.
    pub fn validate_and_normalize(mut self) -> Result<Self, RuleError> {
        self.name = normalize_text("name", &self.name, ROOM_NAME_CHARS_MAX)?;
        RuleError::check_range("seats", self.seats, 2..=SEATS_MAX)?;
        if self.teams > 0 {
            RuleError::check_range("teams", self.teams, 2..=TEAMS_MAX)?;
        }
        RuleError::check_range("first_to", self.first_to, 1..=99)?;
        RuleError::check_range("allowance_seconds", self.pause_budget_seconds, 0..=600)?;
        RuleError::check_range("bot_pace", self.max_bot_pieces_per_second, 0..=20)?;
        self.rules.validate()?;
        Ok(self)
    }
}

/// Collapses whitespace in `text`, and removes control and bidirectional formatting characters. Returns an error for
/// `field` if the result is empty or longer than `chars_max`.
pub fn normalize_text(field: &'static str, text: &str, chars_max: usize) -> Result<String, RuleError> {
    let is_disallowed = |character: char| {
        character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    let words = text.split_whitespace().map(|word| word.replace(is_disallowed, ""));
    let normalized = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match normalized.chars().count() {
        0 => Err(RuleError { field, reason: "cannot be empty".into() }),
        count if count > chars_max => {
            Err(RuleError { field, reason: format!("can have at most {chars_max} characters") })
        }
        _ => Ok(normalized),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum RoomStatus {
    Waiting,
    Playing,
    /// A set has ended, and the next has not begun.
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Player,
    Spectator,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Member {
    pub id: MemberId,
    pub name: String,
    pub role: Role,
    pub ready: bool,
    pub connected: bool,
    pub bot: bool,
    pub handicap: Handicap,
    /// From 0, for a player in a room with teams.
    pub team: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SetScore {
    pub member: MemberId,
    pub name: String,
    pub wins: u8,
    pub team: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SetEnd {
    Won,
    /// Everyone but the winner left.
    Forfeit,
    /// Three consecutive draws: the players or a referee must decide the set.
    RefereeCall,
    /// One player, or neither, was ready in time.
    NoShow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SetResult {
    /// Between teams, one member of the winning team.
    pub winner: Option<MemberId>,
    pub end: SetEnd,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RoomInfo {
    pub code: String,
    pub settings: RoomSettings,
    pub status: RoomStatus,
    pub host: Option<MemberId>,
    pub members: Vec<Member>,
    /// The running set, or else the last one.
    pub score: Vec<SetScore>,
    pub result: Option<SetResult>,
    #[serde(rename = "occasion")]
    pub kind: RoomKind,
}

impl RoomInfo {
    pub fn find_member(&self, id: MemberId) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Player)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ChatLine {
    /// The line's sequence number within its room.
    pub number: u32,
    pub name: String,
    pub text: String,
}
