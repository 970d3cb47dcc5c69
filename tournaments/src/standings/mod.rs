//! Computes finishing positions. Tied entrants share a place, and disqualified entrants come last.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::bracket::set::{Section, Set, Slot};
use crate::competition::Competition;
use crate::{EntrantId, EntrantState, Format, published};

#[apply(published!)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
pub enum TieBreak {
    /// The sum of all opponents' points.
    Buchholz,
    /// The sum of beaten opponents' points.
    SonnebornBerger,
    /// Sets won against entrants on the same points.
    HeadToHead,
    /// Games won minus games lost.
    GameDifference,
}

impl TieBreak {
    /// In order of precedence. Elimination has none: entrants eliminated in the same round share a place.
    pub(crate) fn for_format(format: Format) -> &'static [Self] {
        match format {
            Format::Single | Format::Double => &[],
            Format::RoundRobin => &[Self::HeadToHead, Self::GameDifference],
            Format::Swiss => &[Self::Buchholz, Self::SonnebornBerger, Self::GameDifference],
        }
    }

    pub(crate) fn name(self) -> &'static str {
        ["buchholz", "sonneborn_berger", "head_to_head", "game_difference"][self as usize]
    }
}

#[apply(published!)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentStanding"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentStanding))]
pub struct Standing {
    /// Provisional until the end. All who are still in an elimination bracket share first place.
    pub place: u32,
    pub entrant: EntrantId,
    pub name: String,
    pub wins: u32,
    pub losses: u32,
    /// One for each set won, and one for a Swiss bye.
    pub points: u32,
    /// The value of each of the view's `tie_breaks`.
    pub tie_breaks: Vec<i32>,
}

pub(crate) fn count_points(competition: &Competition, id: EntrantId) -> u32 {
    let do_byes_count = competition.settings.format == Format::Swiss;
    competition
        .bracket
        .entrant_sets(id)
        .filter(|set| set.winner() == Some(id) || do_byes_count && set.is_bye())
        .count() as u32
}

/// Returns every entrant in the bracket, sorted by place and then by seed.
pub(crate) fn compute_standings(competition: &Competition) -> Vec<Standing> {
    if !competition.has_started {
        return Vec::new();
    }
    let points: BTreeMap<_, _> =
        competition.seed_order.iter().map(|&id| (id, count_points(competition, id))).collect();
    let build_row = |&id: &EntrantId| {
        let decided_sets: Vec<_> =
            competition.bracket.entrant_sets(id).filter(|set| set.progress.outcome.is_some()).collect();
        let wins = decided_sets.iter().filter(|set| set.winner() == Some(id)).count() as u32;
        let sum_tie_break = |&kind| {
            decided_sets.iter().filter_map(|set| compute_tie_break_term(kind, set, id, &points)).sum()
        };
        let standing = Standing {
            place: 0,
            entrant: id,
            name: competition.entrant_name(id).into(),
            wins,
            losses: decided_sets.len() as u32 - wins,
            points: points[&id],
            tie_breaks: TieBreak::for_format(competition.settings.format).iter().map(sum_tie_break).collect(),
        };
        let rank_score = if competition.settings.format.is_elimination() {
            compute_elimination_depth(competition, id)
        } else {
            standing.points
        };
        let is_ranked =
            competition.entrants.get(id).is_some_and(|entrant| entrant.state != EntrantState::Disqualified);
        (Reverse(is_ranked.then(|| (rank_score, standing.tie_breaks.clone()))), standing)
    };
    let mut rows: Vec<_> = competition.seed_order.iter().map(build_row).collect();
    rows.sort_by(|(first, _), (second, _)| first.cmp(second));
    let mut standings = Vec::with_capacity(rows.len());
    for tied in rows.chunk_by(|(first, _), (second, _)| first == second) {
        let place = standings.len() as u32 + 1;
        standings.extend(tied.iter().map(|(_, standing)| Standing { place, ..standing.clone() }));
    }
    standings
}

/// Returns a value that increases with the round in which `id` was eliminated; `u32::MAX` if not eliminated.
fn compute_elimination_depth(competition: &Competition, id: EntrantId) -> u32 {
    let Some(last) = competition.bracket.entrant_sets(id).max_by_key(|set| set.id) else { return 0 };
    if !last.is_resolved() || last.compute_exit_slots()[0] == Slot::Occupied(id) {
        return u32::MAX;
    }
    // After a double forfeit in the winners' section, both are eliminated at the set to which the loser would have
    // dropped.
    let elimination_set = match (last.section, last.exits[1]) {
        (Section::Winners, Some(target)) => &competition.bracket[target.set],
        _ => last,
    };
    u32::from(u16::MAX - elimination_set.rounds_left)
}

/// Returns the contribution of the decided `set` to tie-break `kind` of entrant `id`.
fn compute_tie_break_term(
    kind: TieBreak,
    set: &Set,
    id: EntrantId,
    points: &BTreeMap<EntrantId, u32>,
) -> Option<i32> {
    let opponent_points = *points.get(&set.find_opponent(id)?)?;
    let has_won = set.winner() == Some(id);
    match kind {
        TieBreak::Buchholz => Some(opponent_points as i32),
        TieBreak::SonnebornBerger => has_won.then_some(opponent_points as i32),
        TieBreak::HeadToHead => (has_won && opponent_points == points[&id]).then_some(1),
        TieBreak::GameDifference => {
            let side = set.find_side(id)?;
            Some(i32::from(set.progress.wins[side]) - i32::from(set.progress.wins[1 - side]))
        }
    }
}
