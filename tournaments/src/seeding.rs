//! Computes seed orders from ratings, qualifier results and requested seeds.

use std::cmp::Reverse;

use crate::{EntrantId, Event, Tournament};

/// Sorts `seed_order` by descending score. The sort is stable, and entrants with no score come last.
pub(crate) fn seed_by_score(seed_order: &[EntrantId], get_score: impl Fn(EntrantId) -> Option<i64>) -> Event {
    let mut order = seed_order.to_vec();
    order.sort_by_cached_key(|&id| Reverse(get_score(id)));
    Event::Seeded { order }
}

/// Returns the events that close the qualifier and seed by its results; none if it is not open.
pub(crate) fn close_qualifier(tournament: &Tournament) -> Vec<Event> {
    if !tournament.qualifier.is_some_and(|qualifier| qualifier.is_open) {
        return Vec::new();
    }
    let competition = &tournament.competition;
    let get_score = |id| Some(competition.entrants.get(id)?.qualifier.as_ref()?.rank_score);
    vec![Event::QualifierClosed, seed_by_score(&competition.seed_order, get_score)]
}

/// Inserts each of `new_entrants` into `order` at the free index nearest its 1-based seed, or last if it has none.
pub(crate) fn insert_at_seeds(
    order: &[EntrantId],
    mut new_entrants: Vec<(Option<u32>, EntrantId)>,
) -> Vec<EntrantId> {
    new_entrants.sort_by_key(|&(seed, _)| (seed.is_none(), seed));
    let mut order = order.to_vec();
    let mut min_index = 0;
    for (seed, entrant) in new_entrants {
        let index = seed.map_or(usize::MAX, |seed| seed as usize - 1).clamp(min_index, order.len());
        order.insert(index, entrant);
        min_index = index + 1;
    }
    order
}
