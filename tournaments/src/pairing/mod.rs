//! Pairs Swiss rounds. Pairings are stored as events, so changing this algorithm affects no past tournament.

use std::cmp::Reverse;

use petgraph::algo::maximum_matching;
use petgraph::graph::{NodeIndex, UnGraph};

use crate::competition::Competition;
use crate::standings::count_points;
use crate::{EntrantId, Event};

struct Candidate {
    id: EntrantId,
    points: u32,
    bye_count: usize,
    opponents: Vec<EntrantId>,
}

impl Candidate {
    fn can_meet(&self, other: &Self) -> bool {
        !self.opponents.contains(&other.id)
    }
}

/// Returns the next round's pairing, or `None` if it would need a rematch or an unevenly distributed bye.
pub(crate) fn pair_swiss_round(competition: &Competition) -> Option<Event> {
    let build_candidate = |&id: &EntrantId| Candidate {
        id,
        points: count_points(competition, id),
        bye_count: competition.bracket.entrant_sets(id).filter(|set| set.is_bye()).count(),
        opponents: competition.bracket.entrant_sets(id).filter_map(|set| set.find_opponent(id)).collect(),
    };
    let candidates: Vec<_> =
        competition.seed_order.iter().filter(|&&id| competition.is_active(id)).map(build_candidate).collect();
    let mut unpaired: Vec<_> = candidates.iter().collect();
    unpaired.sort_by_key(|candidate| Reverse(candidate.points));
    let round_count = usize::from(competition.bracket.latest_round());

    let mut bye = None;
    if unpaired.len() % 2 == 1 {
        let min_bye_count = unpaired.iter().map(|candidate| candidate.bye_count).min()?;
        let mut lowest_first =
            (0..unpaired.len()).rev().filter(|&index| unpaired[index].bye_count == min_bye_count);
        let index = lowest_first.find(|&index| can_pair_without(&unpaired, index, round_count))?;
        bye = Some(unpaired.remove(index).id);
    }

    let mut pairs = Vec::new();
    while !unpaired.is_empty() {
        let top = unpaired.remove(0);
        // Prefer the lowest seed with equal points, then the best entrant with fewer.
        let tied_count = unpaired.partition_point(|other| other.points == top.points);
        let index = (0..tied_count).rev().chain(tied_count..unpaired.len()).find(|&index| {
            top.can_meet(unpaired[index]) && can_pair_without(&unpaired, index, round_count)
        })?;
        pairs.push([top.id, unpaired.remove(index).id]);
    }
    (!pairs.is_empty()).then_some(Event::RoundPaired { pairs, bye })
}

/// Whether `unpaired` without `excluded_index` has a perfect matching with no rematch. Each candidate has at most
/// `round_count` past opponents.
fn can_pair_without(unpaired: &[&Candidate], excluded_index: usize, round_count: usize) -> bool {
    // By Dirac's theorem, a matching exists if each can still meet half of the others, so only small inputs need a
    // search.
    if unpaired.len() > 2 * (round_count + 1) {
        return true;
    }
    let mut remaining = unpaired.to_vec();
    remaining.remove(excluded_index);
    let mut graph = UnGraph::<(), ()>::default();
    for (index, candidate) in remaining.iter().enumerate() {
        let node = graph.add_node(());
        for earlier in (0..index).filter(|&earlier| candidate.can_meet(remaining[earlier])) {
            graph.add_edge(NodeIndex::new(earlier), node, ());
        }
    }
    maximum_matching(&graph).is_perfect()
}
