//! The sets that the server must host, and the results that it reports.

use std::collections::BTreeMap;

use crate::bracket::set::{Set, SetOutcome};
use crate::competition::Competition;
use crate::entrant::Entrant;
use crate::event_builder::EventBuilder;
use crate::seeding::{close_qualifier, seed_by_score};
use crate::{Ending, EntrantId, Event, GameId, PlayerId, QualifierResult, SetGame, SetId, Tournament};

/// A set that should have a room now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduledSet {
    pub set: SetId,
    /// Incremented whenever the set needs a new room.
    pub attempt: u32,
    pub label: String,
    pub first_to: u8,
    pub sides: [ScheduledSide; 2],
    pub is_held: bool,
    pub is_paused: bool,
    pub needs_referee: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduledSide {
    pub entrant: EntrantId,
    pub name: String,
    pub player: Option<PlayerId>,
    pub bot: Option<u8>,
    pub wins: u8,
}

/// A side is 0 or 1, as in [`ScheduledSet::sides`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatchEvent {
    /// Seeds by rating, before the start. Unrated entrants come last.
    Ratings(Vec<(EntrantId, i64)>),
    Qualified {
        entrant: EntrantId,
        rank_score: i64,
        text: String,
        game: GameId,
    },
    QualifierClosed,
    Started {
        set: SetId,
        attempt: u32,
    },
    /// `winner` is `None` for a draw. The game that reaches `first_to` also decides the set.
    Game {
        set: SetId,
        attempt: u32,
        game: GameId,
        winner: Option<u8>,
    },
    Finished {
        set: SetId,
        attempt: u32,
        outcome: MatchOutcome,
    },
    /// The server has lost its rooms. Live sets return to the ready state and keep their finished games.
    Restarted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchOutcome {
    Won(u8),
    /// The winning side, whose opponent forfeited.
    Forfeit(u8),
    DoubleForfeit,
    /// The set stays scheduled until a referee or a later game decides it.
    RefereeCall,
}

pub(crate) fn list_scheduled_sets(competition: &Competition) -> Vec<ScheduledSet> {
    competition.bracket.scheduled_sets().filter_map(|set| build_scheduled_set(competition, set)).collect()
}

fn build_scheduled_set(competition: &Competition, set: &Set) -> Option<ScheduledSet> {
    let build_side = |side: usize| {
        let id = set.slots[side].entrant()?;
        let &Entrant { ref name, player, bot, .. } = competition.entrants.get(id)?;
        Some(ScheduledSide { entrant: id, name: name.clone(), player, bot, wins: set.progress.wins[side] })
    };
    Some(ScheduledSet {
        set: set.id,
        attempt: set.attempt,
        label: set.format_round_label(competition.settings.format.is_elimination()),
        first_to: set.first_to,
        sides: [build_side(0)?, build_side(1)?],
        is_held: set.is_held,
        is_paused: set.is_paused,
        needs_referee: set.needs_referee,
    })
}

/// Returns `None` if `match_event` is stale, a duplicate or invalid.
pub(crate) fn decide_match_event(tournament: &Tournament, match_event: MatchEvent) -> Option<Vec<Event>> {
    let competition = &tournament.competition;
    let find_current_set = |id, attempt| {
        competition
            .bracket
            .get(id)
            .filter(|set| set.attempt == attempt && competition.bracket.is_scheduled(set))
    };
    let mut builder = EventBuilder::new(tournament);
    match match_event {
        MatchEvent::Ratings(_) if competition.has_started => return None,
        MatchEvent::Ratings(ratings) => {
            let ratings = BTreeMap::from_iter(ratings);
            builder.add_event(seed_by_score(&competition.seed_order, |id| ratings.get(&id).copied()));
        }
        MatchEvent::Qualified { entrant, rank_score, text, game } => {
            let best = &competition.entrants.get(entrant)?.qualifier;
            if tournament.qualifier?.is_open && best.as_ref().is_none_or(|best| rank_score > best.rank_score)
            {
                builder.add_event(Event::Qualified {
                    entrant,
                    result: QualifierResult { rank_score, text, game },
                });
            }
        }
        MatchEvent::QualifierClosed => return Some(close_qualifier(tournament)),
        MatchEvent::Started { set, attempt } => {
            find_current_set(set, attempt).filter(|set| !set.is_live)?;
            builder.add_event(Event::SetStarted { set });
        }
        MatchEvent::Game { set, attempt, game, winner } => {
            let set = find_current_set(set, attempt)
                .filter(|set| set.progress.games.iter().all(|recorded| recorded.id != game))?;
            let is_deciding = match winner {
                Some(side) => set.progress.wins.get(usize::from(side))? + 1 >= set.first_to,
                None => false,
            };
            builder.add_event(Event::GamePlayed {
                set: set.id,
                game: SetGame { id: game, winner },
                is_deciding,
            });
            builder.has_consequences = is_deciding && !competition.is_result_self_contained(set);
        }
        MatchEvent::Finished { set, attempt, outcome } => {
            let set = find_current_set(set, attempt)?;
            let (winner, ending) = match outcome {
                MatchOutcome::Won(2..) | MatchOutcome::Forfeit(2..) => return None,
                MatchOutcome::Won(side) => (Some(side), Ending::Played),
                MatchOutcome::Forfeit(side) => (Some(side), Ending::Forfeit),
                MatchOutcome::DoubleForfeit => (None, Ending::Forfeit),
                MatchOutcome::RefereeCall => {
                    return (!set.needs_referee).then(|| vec![Event::RefereeCalled { set: set.id }]);
                }
            };
            builder.add_event(Event::SetDecided { set: set.id, outcome: SetOutcome { winner, ending } });
            let creates_bye = winner.is_none() && competition.settings.format.is_elimination();
            builder.has_consequences = creates_bye || !competition.is_result_self_contained(set);
        }
        MatchEvent::Restarted => {
            for set in competition.bracket.scheduled_sets().filter(|set| set.is_live) {
                builder.add_event(Event::SetInterrupted { set: set.id });
            }
        }
    }
    Some(builder.into_events())
}
