//! Generates the sets of each format. Stored events refer to sets by id, so no layout may ever change.

use crate::bracket::set::{Section, Set, SetProgress, Slot, SlotRef};
use crate::{EntrantId, Format, SetId, Settings};

/// Builds sets in topological order: each comes after every set that feeds it.
pub(crate) struct Layout<'a> {
    settings: &'a Settings,
    first_id: SetId,
    sets: Vec<Set>,
}

const WINNER: usize = 0;
const LOSER: usize = 1;

impl<'a> Layout<'a> {
    /// Builds every set that exists at the start. `order` is the seed order.
    pub fn build_initial_sets(settings: &'a Settings, order: &[EntrantId]) -> Vec<Set> {
        let mut layout = Self { settings, first_id: 1, sets: Vec::new() };
        match settings.format {
            _ if order.len() < 2 => {}
            Format::Single => layout.add_single_elimination(order),
            Format::Double => layout.add_double_elimination(order),
            Format::RoundRobin => layout.add_round_robin(order),
            Format::Swiss => {}
        }
        layout.sets
    }

    pub fn build_swiss_round(
        settings: &'a Settings,
        last_set: Option<&Set>,
        round_count: u16,
        pairs: &[[EntrantId; 2]],
        bye: Option<EntrantId>,
    ) -> Vec<Set> {
        let (first_id, round) = last_set.map_or((1, 1), |set| (set.id + 1, set.round + 1));
        let mut layout = Self { settings, first_id, sets: Vec::new() };
        let bye = bye.map(|entrant| [Slot::Occupied(entrant), Slot::Empty]);
        let slots = pairs.iter().map(|pair| pair.map(Slot::Occupied)).chain(bye);
        layout.add_round(Section::Main, round, round_count.saturating_sub(round), slots);
        layout.sets
    }

    fn add_single_elimination(&mut self, order: &[EntrantId]) {
        let round_count = count_elimination_rounds(order.len());
        let mut previous_sets =
            self.add_round(Section::Main, 1, round_count - 1, make_first_round_pairs(order));
        for round in 2..=round_count {
            previous_sets =
                self.add_next_round(&previous_sets, WINNER, Section::Main, round, round_count - round);
        }
    }

    fn add_double_elimination(&mut self, order: &[EntrantId]) {
        let round_count = count_elimination_rounds(order.len());
        let count_losers_rounds_left = |round: u16| 2 * round_count - 1 - round;
        let mut winners = self.add_round(Section::Winners, 1, round_count, make_first_round_pairs(order));
        let (mut losers, mut exit) = (winners.clone(), LOSER);
        for round in 2..=round_count {
            winners = self.add_next_round(&winners, WINNER, Section::Winners, round, round_count + 1 - round);
            let (minor, major) = (2 * round - 3, 2 * round - 2);
            let survivors =
                self.add_next_round(&losers, exit, Section::Losers, minor, count_losers_rounds_left(minor));
            let set_count = winners.len();
            losers = self.add_round(
                Section::Losers,
                major,
                count_losers_rounds_left(major),
                make_open_pairs(set_count),
            );
            exit = WINNER;
            // Losers drop in reversed, half-reversed, half-swapped and then natural order, which delays rematches.
            let index_mask = [set_count - 1, (set_count / 2).saturating_sub(1), set_count / 2, 0]
                [usize::from(round - 2) % 4];
            for (position, &set) in losers.iter().enumerate() {
                self.link_exit(winners[position ^ index_mask], LOSER, set, 0);
                self.link_exit(survivors[position], WINNER, set, 1);
            }
        }
        let grand_final = self.add_round(Section::GrandFinal, 1, 0, make_open_pairs(1))[0];
        self.link_exit(winners[0], WINNER, grand_final, 0);
        self.link_exit(losers[0], exit, grand_final, 1);
        if self.settings.grand_final_reset {
            // Only side 1 can force a reset, so this keeps both players on their sides.
            let reset = self.add_round(Section::GrandFinal, 2, 0, make_open_pairs(1))[0];
            self.link_exit(grand_final, WINNER, reset, 1);
            self.link_exit(grand_final, LOSER, reset, 0);
        }
    }

    /// The circle method, which has the top two seeds meet last.
    fn add_round_robin(&mut self, order: &[EntrantId]) {
        let size = order.len().next_multiple_of(2);
        let mut circle: Vec<_> = (0..size).collect();
        let round_count = size as u16 - 1;
        for round in 1..=round_count {
            let get_pair = |index: usize| {
                [circle[index], circle[size - 1 - index]].map(|seed| get_seeded_slot(order, seed))
            };
            self.add_round(Section::Main, round, round_count - round, (0..size / 2).map(get_pair));
            circle[1..].rotate_right(1);
        }
    }

    /// Adds a round that pairs the players who leave adjacent sets of `from` by `exit`.
    fn add_next_round(
        &mut self,
        from: &[SetId],
        exit: usize,
        section: Section,
        round: u16,
        rounds_left: u16,
    ) -> Vec<SetId> {
        let sets = self.add_round(section, round, rounds_left, make_open_pairs(from.len() / 2));
        for (position, &set) in from.iter().enumerate() {
            self.link_exit(set, exit, sets[position / 2], position % 2);
        }
        sets
    }

    fn add_round(
        &mut self,
        section: Section,
        round: u16,
        rounds_left: u16,
        pairs: impl Iterator<Item = [Slot; 2]>,
    ) -> Vec<SetId> {
        let add_set = |(slots, position)| {
            let id = self.first_id + self.sets.len() as SetId;
            self.sets.push(Set {
                id,
                number: 0,
                section,
                round,
                rounds_left,
                position,
                slots,
                exits: [None; 2],
                first_to: self.settings.first_to_for_round(rounds_left),
                attempt: 1,
                progress: SetProgress::default(),
                is_live: false,
                is_held: false,
                is_paused: false,
                needs_referee: false,
            });
            id
        };
        pairs.zip(0..).map(add_set).collect()
    }

    fn link_exit(&mut self, from: SetId, exit: usize, set: SetId, side: usize) {
        self.sets[(from - self.first_id) as usize].exits[exit] = Some(SlotRef { set, side });
    }
}

/// Returns ⌈log₂ `entrant_count`⌉.
pub(crate) fn count_elimination_rounds(entrant_count: usize) -> u16 {
    entrant_count.next_power_of_two().ilog2() as u16
}

fn get_seeded_slot(order: &[EntrantId], seed: usize) -> Slot {
    order.get(seed).map_or(Slot::Empty, |&entrant| Slot::Occupied(entrant))
}

fn make_open_pairs(set_count: usize) -> impl Iterator<Item = [Slot; 2]> {
    std::iter::repeat_n([Slot::Open; 2], set_count)
}

/// Standard seeding: pairs the best seed with the worst, so that higher seeds meet in later rounds.
fn make_first_round_pairs(order: &[EntrantId]) -> impl Iterator<Item = [Slot; 2]> {
    let mut seeds = vec![0];
    while seeds.len() < order.len() {
        let last_seed = 2 * seeds.len() - 1;
        seeds = seeds.into_iter().flat_map(|seed| [seed, last_seed - seed]).collect();
    }
    (0..seeds.len() / 2).map(move |pair_index| {
        [seeds[2 * pair_index], seeds[2 * pair_index + 1]].map(|seed| get_seeded_slot(order, seed))
    })
}
