//! The graph of sets. Results propagate to later sets, and a set is scheduled once both of its players are free.

pub(crate) mod layout;
pub(crate) mod set;

use std::collections::BTreeSet;
use std::ops::Index;

use self::set::{Section, Set, SetProgress, Slot, SlotRef};
use crate::copy_on_write::{CowMap, CowVec};
use crate::{EntrantId, SetId, Settings};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bracket<'a> {
    /// Indexed by id − 1.
    sets: CowVec<'a, Set>,
    schedules: CowMap<'a, EntrantId, Schedule>,
    /// The number of sets that have no outcome and are not byes.
    unresolved_count: usize,
    /// A re-paired round reuses its set ids, so its attempt numbers start after this one.
    attempt_offset: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Schedule {
    set_ids: Vec<SetId>,
    /// Stored rather than derived, so that a set that becomes playable never preempts one that has a room.
    scheduled_set: Option<SetId>,
}

/// Sets whose results must be propagated, and entrants who may need a set scheduled.
#[derive(Default)]
struct PropagationQueue {
    sets: BTreeSet<SetId>,
    entrants: BTreeSet<EntrantId>,
}

impl Index<SetId> for Bracket<'_> {
    type Output = Set;

    fn index(&self, id: SetId) -> &Set {
        self.get(id).unwrap_or_else(|| panic!("set {id} is not in the bracket"))
    }
}

impl Bracket<'_> {
    pub fn fork(&self) -> Bracket<'_> {
        Bracket {
            sets: self.sets.fork(),
            schedules: self.schedules.fork(),
            unresolved_count: self.unresolved_count,
            attempt_offset: self.attempt_offset,
        }
    }

    pub fn sets(&self) -> impl DoubleEndedIterator<Item = &Set> {
        self.sets.iter()
    }

    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    pub fn unresolved_count(&self) -> usize {
        self.unresolved_count
    }

    pub fn get(&self, id: SetId) -> Option<&Set> {
        self.sets.get((id as usize).checked_sub(1)?)
    }

    pub fn last_set(&self) -> Option<&Set> {
        self.get(self.set_count() as SetId)
    }

    pub fn entrant_sets(&self, entrant: EntrantId) -> impl Iterator<Item = &Set> {
        self.schedules.get(entrant).into_iter().flat_map(|schedule| &schedule.set_ids).map(|&id| &self[id])
    }

    /// On a fork, yields `(before, after)` for each pre-existing set that differs from the base, in id order.
    pub fn changed_sets(&self) -> impl Iterator<Item = (&Set, &Set)> {
        self.sets.modified_items().filter(|(before, after)| before != after)
    }

    /// On a fork, finds the lowest id above `previous_id` of a set that has been written to or added.
    pub fn find_next_written_id(&self, previous_id: SetId) -> Option<SetId> {
        self.sets.find_next_written(previous_id as usize).map(|set| set.id)
    }

    pub fn is_scheduled(&self, set: &Set) -> bool {
        set.entrants().next().and_then(|entrant| self.scheduled_set_id(entrant)) == Some(set.id)
    }

    fn scheduled_set_id(&self, entrant: EntrantId) -> Option<SetId> {
        self.schedules.get(entrant)?.scheduled_set
    }

    /// In id order. Panics on a fork.
    pub fn scheduled_sets(&self) -> impl Iterator<Item = &Set> {
        let schedules = self.schedules.as_map().values();
        let ids: BTreeSet<_> = schedules.filter_map(|schedule| schedule.scheduled_set).collect();
        ids.into_iter().map(|id| &self[id])
    }

    /// The number of the latest Swiss round, or 0 if none has been paired.
    pub fn latest_round(&self) -> u16 {
        self.last_set().map_or(0, |set| set.round)
    }

    /// The sets of the latest Swiss round, in id order.
    pub fn latest_round_sets(&self) -> impl Iterator<Item = &Set> {
        self.last_set().into_iter().flat_map(|last| last.id - last.position..=last.id).map(|id| &self[id])
    }

    /// Follows `exit` of `set`, through any byes, to the next set that will be played.
    pub fn find_destination(&self, set: &Set, exit: usize) -> Option<&Set> {
        let mut next = &self[set.exits[exit]?.set];
        while next.is_bye() {
            next = &self[next.exits[0]?.set];
        }
        Some(next)
    }

    pub fn append_sets(&mut self, sets: Vec<Set>) {
        let mut queue = PropagationQueue::default();
        for mut set in sets {
            set.attempt += self.attempt_offset;
            for entrant in set.entrants() {
                self.schedules.get_or_insert_default(entrant).set_ids.push(set.id);
            }
            queue.sets.insert(set.id);
            self.unresolved_count += usize::from(!set.is_resolved());
            self.sets.push(set);
        }
        self.propagate_changes(queue);
        self.renumber_sets();
    }

    pub fn remove_latest_round(&mut self) {
        let mut queue = PropagationQueue::default();
        let ids: Vec<_> = self.latest_round_sets().map(|set| set.id).collect();
        for &set in &ids {
            self.attempt_offset = self.attempt_offset.max(self[set].attempt);
            for side in 0..2 {
                self.assign_slot(SlotRef { set, side }, Slot::Empty, &mut queue);
            }
        }
        self.propagate_changes(queue);
        // These sets are now byes, so `unresolved_count` already excludes them.
        self.sets.truncate(self.set_count() - ids.len());
    }

    /// Applies `update`, which must not change the set's slots, and propagates any new outcome. Ignores an unknown `id`.
    pub fn update_set(&mut self, id: SetId, update: impl FnOnce(&mut Set)) {
        let Some(old_outcome) = self.get(id).map(|set| set.progress.outcome) else { return };
        self.write_set(id, update);
        if self[id].progress.outcome != old_outcome {
            self.write_set(id, |set| {
                (set.is_live, set.is_paused, set.is_held, set.needs_referee) = (false, false, false, false);
            });
            self.propagate_changes(PropagationQueue { sets: [id].into(), ..PropagationQueue::default() });
        }
    }

    /// The only mutable access to a set, so that `unresolved_count` stays correct.
    fn write_set(&mut self, id: SetId, write: impl FnOnce(&mut Set)) {
        let set =
            self.sets.get_mut(id as usize - 1).unwrap_or_else(|| panic!("set {id} is not in the bracket"));
        self.unresolved_count -= usize::from(!set.is_resolved());
        write(set);
        self.unresolved_count += usize::from(!set.is_resolved());
    }

    /// Recomputes `first_to` from `settings` for every set that has not started.
    pub fn update_set_lengths(&mut self, settings: &Settings) {
        for id in 1..=self.set_count() as SetId {
            let first_to = settings.first_to_for_round(self[id].rounds_left);
            if !self[id].has_started() && self[id].first_to != first_to {
                self.write_set(id, |set| {
                    set.first_to = first_to;
                    set.start_new_attempt();
                });
            }
        }
    }

    pub fn fill_byes(&mut self, entrant: EntrantId, byes: &[SetId]) {
        let mut queue = PropagationQueue::default();
        for &set in byes {
            let side = self.get(set).and_then(|set| set.slots.iter().position(|&slot| slot == Slot::Empty));
            if let Some(side) = side {
                self.assign_slot(SlotRef { set, side }, Slot::Occupied(entrant), &mut queue);
            }
        }
        self.propagate_changes(queue);
        self.renumber_sets();
    }

    pub fn swap_entrants(&mut self, first: EntrantId, second: EntrantId, is_elimination: bool) {
        let is_directly_assigned = |set: &&Set| {
            !is_elimination || set.round == 1 && matches!(set.section, Section::Main | Section::Winners)
        };
        let mut assignments = Vec::new();
        for (from, to) in [(first, second), (second, first)] {
            for set in self.entrant_sets(from).filter(is_directly_assigned) {
                let slot_ref = set.find_side(from).map(|side| SlotRef { set: set.id, side });
                assignments.extend(slot_ref.map(|slot_ref| (slot_ref, Slot::Occupied(to))));
            }
        }
        let mut queue = PropagationQueue::default();
        for (slot_ref, slot) in assignments {
            self.assign_slot(slot_ref, slot, &mut queue);
        }
        self.propagate_changes(queue);
    }

    /// Writes `slot` to `target`. If that changes the slot, the set's progress is discarded.
    fn assign_slot(&mut self, target: SlotRef, slot: Slot, queue: &mut PropagationQueue) {
        let old_slot = self[target.set].slots[target.side];
        if old_slot == slot {
            return;
        }
        self.unschedule_set(target.set, queue);
        self.write_set(target.set, |set| {
            if set.players().is_some() {
                set.progress = SetProgress::default();
                set.is_paused = false;
                set.start_new_attempt();
            }
            set.slots[target.side] = slot;
        });
        if let Slot::Occupied(old_entrant) = old_slot {
            let set_ids = &mut self.schedules.get_or_insert_default(old_entrant).set_ids;
            if let Some(index) = set_ids.iter().position(|&id| id == target.set) {
                set_ids.remove(index);
            }
        }
        if let Slot::Occupied(entrant) = slot {
            self.schedules.get_or_insert_default(entrant).set_ids.push(target.set);
        }
        queue.sets.insert(target.set);
    }

    fn unschedule_set(&mut self, id: SetId, queue: &mut PropagationQueue) {
        for entrant in self[id].entrants() {
            self.schedules.get_or_insert_default(entrant).scheduled_set.take_if(|scheduled| *scheduled == id);
            queue.entrants.insert(entrant);
        }
    }

    fn propagate_changes(&mut self, mut queue: PropagationQueue) {
        // Ids are in topological order, so each set is visited once.
        while let Some(id) = queue.sets.pop_first() {
            let set = &self[id];
            let (exits, exit_slots) = (set.exits, set.compute_exit_slots());
            queue.entrants.extend(set.entrants());
            if !set.is_playable() {
                self.unschedule_set(id, &mut queue);
            }
            for (exit, slot) in exits.into_iter().zip(exit_slots) {
                if let Some(target) = exit {
                    self.assign_slot(target, slot, &mut queue);
                }
            }
        }
        self.schedule_sets(&queue.entrants);
    }

    /// Schedules, in id order, each playable set of `entrants` whose players are both free.
    fn schedule_sets(&mut self, entrants: &BTreeSet<EntrantId>) {
        let sets = entrants.iter().flat_map(|&entrant| self.entrant_sets(entrant));
        let mut playable: Vec<_> =
            sets.filter(|set| set.is_playable()).filter_map(|set| Some((set.id, set.players()?))).collect();
        playable.sort();
        for (id, players) in playable {
            if players.iter().all(|&player| self.scheduled_set_id(player).is_none()) {
                for player in players {
                    self.schedules.get_or_insert_default(player).scheduled_set = Some(id);
                }
            }
        }
    }

    /// Skips only the byes that follow from the layout, so that a double forfeit changes no number.
    fn renumber_sets(&mut self) {
        let mut empty_slots: Vec<_> =
            self.sets().map(|set| set.slots.map(|slot| slot == Slot::Empty)).collect();
        let mut numbered_count = 0;
        for id in 1..=self.set_count() as SetId {
            let [first, second] = empty_slots[id as usize - 1];
            numbered_count += u32::from(!first && !second);
            let number = if first || second { 0 } else { numbered_count };
            if self[id].number != number {
                self.write_set(id, |set| set.number = number);
            }
            for (exit, is_empty) in self[id].exits.into_iter().zip([first && second, first || second]) {
                if let Some(target) = exit {
                    empty_slots[target.set as usize - 1][target.side] = is_empty;
                }
            }
        }
    }
}
