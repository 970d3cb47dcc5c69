//! Seeding by solo games, which count only while the qualifier is open.

use downstack_engine::{Rules, Ruleset, SoloMode};
use downstack_protocol::{ApiError, ErrorCode};

use crate::{GameId, MatchEvent, PlayerId, Tournament};

/// A finished solo game that is eligible for ranking.
pub struct QualifierGame {
    pub id: GameId,
    pub player: PlayerId,
    pub ruleset: Ruleset,
    /// A score, or a negated time in milliseconds.
    pub rank_score: i64,
}

fn is_accepting_games(tournament: &Tournament, unix_ms: i64) -> bool {
    tournament.qualifier().is_some_and(|qualifier| qualifier.is_open && unix_ms < qualifier.closes_at)
}

/// Whether the qualifier is past its closing time but still marked open.
pub(crate) fn has_expired(tournament: &Tournament, unix_ms: i64) -> bool {
    tournament.qualifier().is_some_and(|qualifier| qualifier.is_open && qualifier.closes_at <= unix_ms)
}

/// Returns the rules of a qualifying game, or an error if `player` may not start one at `unix_ms`.
pub fn get_qualifier_rules(
    tournament: &Tournament,
    player: PlayerId,
    unix_ms: i64,
) -> Result<Rules, ApiError> {
    if tournament.find_entrant_by_player(player).is_none() || !is_accepting_games(tournament, unix_ms) {
        let message = "Only an entrant can qualify, while the qualifier is open.";
        return Err(ErrorCode::NotAllowed.with_message(message));
    }
    let ruleset = tournament.settings().rules.ruleset;
    Ok(Rules::solo(ruleset, if ruleset == Ruleset::Modern { SoloMode::Sprint } else { SoloMode::Ultra }))
}

/// Returns `None` if `game` does not count.
pub(crate) fn score_game(tournament: &Tournament, game: QualifierGame, unix_ms: i64) -> Option<MatchEvent> {
    let QualifierGame { id, player, ruleset, rank_score } = game;
    let entrant = tournament.find_entrant_by_player(player)?;
    (is_accepting_games(tournament, unix_ms) && tournament.settings().rules.ruleset == ruleset)
        .then(|| MatchEvent::Qualified { entrant, rank_score, text: format_score(rank_score), game: id })
}

fn format_score(rank_score: i64) -> String {
    match -rank_score {
        ms @ 1.. => format!("{}:{:02}.{:02}", ms / 60_000, ms / 1000 % 60, ms / 10 % 100),
        _ => format!("{rank_score} points"),
    }
}
