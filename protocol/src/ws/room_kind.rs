//! The kinds of room, and the information specific to each.

use macro_rules_attribute::apply;

use crate::Millis;

#[apply(api_type)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = Occasion))]
pub enum RoomKind {
    /// Controlled by its host.
    Casual,
    Solo(SoloInfo),
    /// One set between two given players, with no host.
    #[serde(rename = "fixture")]
    Scheduled(ScheduledInfo),
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = SoloTerms))]
pub struct SoloInfo {
    pub challenge: Option<String>,
    /// The id of the tournament, if the game is a qualifier.
    pub tournament: Option<String>,
    /// Why the game will be excluded from the global leaderboards, if it will.
    pub unranked: Option<UnrankedReason>,
}

#[apply(api_type)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = Unranked))]
pub enum UnrankedReason {
    ChangedRules,
    /// It is a challenge, or someone has started the challenge that was made from it.
    KnownPieces,
    /// This and the following reasons also exclude the game from a challenge's leaderboard.
    LongPause,
    Bot,
    /// Pieces were placed faster than a person can: over 10 a second, for 60 pieces.
    TooFast,
    /// An admin removed the score.
    Removed,
    /// The loser left a ranked set before any real play, so the winner gains no rating.
    NoPlay,
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = FixtureTerms))]
pub struct ScheduledInfo {
    pub purpose: ScheduledPurpose,
    /// The time at which players who are not ready forfeit. Null once the set has started, and while it is held.
    #[serde(rename = "ready_by_ms")]
    pub ready_deadline_ms: Option<Millis>,
    /// Prevented from starting by a caster.
    pub is_held: bool,
    /// Paused by a referee.
    pub is_paused: bool,
}

#[apply(api_type)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = FixturePurpose))]
pub enum ScheduledPurpose {
    Ranked,
    /// The tournament's id.
    Tournament(String),
}
