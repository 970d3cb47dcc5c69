use downstack_engine::{Rules, Ruleset, SoloMode};
use macro_rules_attribute::apply;

use super::PlayerId;
use crate::UnrankedReason;

#[apply(api_type)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
pub enum GameKind {
    Room,
    Ranked,
    Tournament,
    Solo,
    Challenge,
}

#[apply(api_type)]
pub struct GameResult {
    pub id: String,
    pub ruleset: Ruleset,
    pub kind: GameKind,
    pub finished_at: i64,
    /// By seat.
    pub players: Vec<PlayerResult>,
    /// Why a solo game is excluded from the leaderboards, or why the ranked set that this game ended gave its winner no
    /// rating.
    pub unranked: Option<UnrankedReason>,
    /// True while the result is not yet durable, so that a crash could undo it.
    #[serde(default)]
    pub is_provisional: bool,
}

#[apply(api_type)]
pub struct PlayerResult {
    pub name: String,
    /// Null for a bot or a deleted account.
    pub player: Option<PlayerId>,
    pub place: i64,
    pub score: i64,
    pub lines: i64,
    pub pieces: i64,
    pub attack: i64,
    pub ticks: i64,
}

/// The subject of a leaderboard: a solo mode, or ranked ratings.
#[apply(api_type)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = BoardMode))]
pub enum LeaderboardMode {
    Marathon,
    Sprint,
    Ultra,
    Ranked,
}

impl From<SoloMode> for LeaderboardMode {
    fn from(mode: SoloMode) -> Self {
        match mode {
            SoloMode::Marathon => Self::Marathon,
            SoloMode::Sprint => Self::Sprint,
            SoloMode::Ultra => Self::Ultra,
        }
    }
}

pub const RANKED_RULESETS: [Ruleset; 2] = [Ruleset::Modern, Ruleset::Classic];

impl LeaderboardMode {
    pub fn for_ruleset(ruleset: Ruleset) -> impl Iterator<Item = Self> {
        let solo = ruleset.solo_modes().iter().map(|&mode| mode.into());
        solo.chain(RANKED_RULESETS.contains(&ruleset).then_some(Self::Ranked))
    }
}

#[apply(api_type)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = Period))]
pub enum LeaderboardPeriod {
    AllTime,
    /// Since Monday 00:00 UTC.
    Week,
}

/// A player's best result on one leaderboard.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = Leader))]
pub struct LeaderboardEntry {
    /// The id of the game and of its replay.
    pub id: String,
    pub username: String,
    /// Points; or milliseconds where there is a line goal; or a rating.
    pub score: i64,
    pub rank: i64,
    pub player: PlayerId,
    pub is_guest: bool,
    pub achieved_at: i64,
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = Best))]
pub struct PersonalBest {
    pub ruleset: Ruleset,
    pub mode: LeaderboardMode,
    pub row: LeaderboardEntry,
}

/// A game's rank on each leaderboard on which it is its player's best result.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = Honours))]
pub struct LeaderboardRanks {
    pub all_time: Option<i64>,
    pub week: Option<i64>,
    pub challenge: Option<i64>,
}

#[apply(api_type)]
pub struct RatingPoint {
    pub at: i64,
    pub rating: i64,
}

#[apply(api_type)]
pub struct Rating {
    pub ruleset: Ruleset,
    pub rating: i64,
    pub deviation: i64,
    pub sets: i64,
    /// A provisional rating is excluded from the leaderboard.
    pub is_provisional: bool,
    /// After each of the latest sets, oldest first.
    pub history: Vec<RatingPoint>,
}

/// One player's results against `opponent`.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = Rivalry))]
pub struct HeadToHeadRecord {
    pub opponent: PlayerId,
    pub name: String,
    pub wins: i64,
    pub losses: i64,
    pub draws: i64,
}

#[apply(api_type)]
pub struct Profile {
    pub id: PlayerId,
    pub name: String,
    pub is_guest: bool,
    pub joined_at: i64,
    pub bests: Vec<PersonalBest>,
    pub ratings: Vec<Rating>,
    /// For the profile's owner, their most frequent opponents; for another viewer, only the record against that viewer.
    #[serde(rename = "rivalries")]
    pub head_to_head_records: Vec<HeadToHeadRecord>,
}

#[apply(api_type)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = NewChallenge))]
pub enum CreateChallengeRequest {
    /// A finished solo game's id.
    Game(String),
    /// The code of the room in which the caller is playing solo.
    Room(String),
    /// A game that was played with no server. The seed is 64 hexadecimal digits.
    Pieces { rules: Rules, seed: String },
}

#[apply(api_type)]
pub struct Challenge {
    pub id: String,
    pub rules: Rules,
    /// Null if the creator's account has been deleted.
    #[serde(rename = "maker")]
    pub creator_name: Option<String>,
    pub leaders: Vec<LeaderboardEntry>,
}
