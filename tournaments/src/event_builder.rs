//! Accumulates the events of one command or match event, and derives the events that follow from them.

use std::collections::BTreeSet;

use crate::bracket::set::{Set, SetOutcome};
use crate::competition::Competition;
use crate::event::{Correction, PreviousSetState};
use crate::pairing::pair_swiss_round;
use crate::{Decision, Ending, Event, Format, GameId, Tournament};

const EFFECTS_MAX: usize = 200;

pub(crate) struct EventBuilder<'a> {
    pub tournament: &'a Tournament,
    /// The tournament's competition, without the new events.
    pub before: &'a Competition<'a>,
    /// A fork of `before` with the first `applied_count` events applied.
    after: Competition<'a>,
    applied_count: usize,
    events: Vec<Event>,
    effects: Vec<String>,
    /// `Some` if the events can be undone.
    pub correction: Option<Correction>,
    /// True if the events may cause a walkover or a Swiss pairing, or change other sets.
    pub has_consequences: bool,
}

impl<'a> EventBuilder<'a> {
    pub fn new(tournament: &'a Tournament) -> Self {
        Self {
            tournament,
            before: &tournament.competition,
            after: tournament.competition.fork(),
            applied_count: 0,
            events: Vec::new(),
            effects: Vec::new(),
            correction: None,
            has_consequences: false,
        }
    }

    pub fn add_event(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn add_effect(&mut self, effect: String) {
        self.effects.push(effect);
    }

    /// Applies the events added so far to the fork, and returns it.
    pub fn preview_state(&mut self) -> &Competition<'a> {
        for event in &self.events[self.applied_count..] {
            self.after.apply_event(event);
        }
        self.applied_count = self.events.len();
        &self.after
    }

    pub fn into_events(mut self) -> Vec<Event> {
        if self.has_consequences {
            self.add_consequences();
        }
        self.events
    }

    pub fn into_decision(mut self, summary: String) -> Decision {
        let mut decision = Decision { summary, ..Decision::default() };
        if self.has_consequences {
            self.add_consequences();
            self.record_set_changes(&mut decision);
        }
        if let Some(correction) = self.correction {
            self.events
                .push(Event::Corrected(Correction { summary: decision.summary.clone(), ..correction }));
        }
        decision.effects.append(&mut self.effects);
        if decision.effects.len() > EFFECTS_MAX {
            let omitted_count = decision.effects.split_off(EFFECTS_MAX - 1).len();
            decision.effects.push(format!("There are {omitted_count} more effects."));
        }
        Decision { events: self.events, ..decision }
    }

    fn add_consequences(&mut self) {
        self.add_walkovers();
        if self.is_pairing_outdated() {
            self.add_event(Event::RoundUnpaired);
            let round = self.before.bracket.latest_round();
            self.add_effect(format!("Round {round} has not begun, so it is paired again."));
        }
        let after = self.preview_state();
        if after.has_rounds_to_pair() && after.bracket.unresolved_count() == 0 {
            let round = after.bracket.latest_round() + 1;
            let (event, effect) = match pair_swiss_round(after) {
                Some(event) => (event, format!("Round {round} is paired.")),
                None => {
                    (Event::PairingEnded, format!("Round {round} cannot be paired fairly, so play ends."))
                }
            };
            self.add_event(event);
            self.add_effect(effect);
        }
    }

    /// Decides every playable set that has an inactive player.
    ///
    /// No such set exists between steps, so only modified sets and the sets of modified entrants are checked.
    /// A walkover modifies only sets with higher ids, so one ascending pass is enough.
    fn add_walkovers(&mut self) {
        let after = self.preview_state();
        let entrant_sets =
            after.entrants.written_keys().flat_map(|entrant| after.bracket.entrant_sets(entrant));
        let entrant_set_ids: BTreeSet<_> = entrant_sets.map(|set| set.id).collect();
        let mut previous_id = 0;
        loop {
            let after = self.preview_state();
            let next_entrant_set_id = entrant_set_ids.range(previous_id + 1..).next().copied();
            let next_written_id = after.bracket.find_next_written_id(previous_id);
            let Some(id) = next_entrant_set_id.into_iter().chain(next_written_id).min() else { return };
            previous_id = id;
            let set = &after.bracket[id];
            let Some(players) = set.players().filter(|_| set.is_playable()) else { continue };
            let is_active = players.map(|player| after.is_active(player));
            if is_active != [true; 2] {
                let winner = (0..2).find(|&side| is_active[usize::from(side)]);
                let outcome = SetOutcome { winner, ending: Ending::Walkover };
                self.add_event(Event::SetDecided { set: id, outcome });
            }
        }
    }

    /// Whether the winner of an earlier Swiss set has changed while no set of the latest round has started.
    fn is_pairing_outdated(&mut self) -> bool {
        let before = &self.before.bracket;
        let after = self.preview_state();
        let get_winner = |set: &Set| set.progress.outcome.map(|outcome| outcome.winner);
        let is_unplayed =
            |set: &Set| !set.has_started() || set.is_walkover() && set.progress.games.is_empty();
        let mut earlier_changes =
            after.bracket.changed_sets().filter(|(old, _)| old.round < before.latest_round());
        after.settings.format == Format::Swiss
            && earlier_changes.any(|(old, new)| get_winner(old) != get_winner(new))
            && before.latest_round_sets().chain(after.bracket.latest_round_sets()).all(is_unplayed)
    }

    /// Derives the effects and the undo data from the resulting state, so that a preview always matches it.
    fn record_set_changes(&mut self, decision: &mut Decision) {
        let after = self.preview_state();
        let mut previous_sets = Vec::new();
        let (mut old_games, mut new_games) = (BTreeSet::<&GameId>::new(), BTreeSet::new());
        for (old, new) in after.bracket.changed_sets() {
            old_games.extend(old.progress.games.iter().map(|game| &game.id));
            new_games.extend(new.progress.games.iter().map(|game| &game.id));
            describe_set_change(after, old, new, &mut decision.effects);
            if let Some(players) =
                old.players().filter(|_| old.progress != new.progress || old.slots != new.slots)
            {
                previous_sets.push(PreviousSetState { set: old.id, players, progress: old.progress.clone() });
            }
        }
        decision.voided_games = old_games.difference(&new_games).map(|&id| id.clone()).collect();
        decision.restored_games = new_games.difference(&old_games).map(|&id| id.clone()).collect();
        if let Some(correction) = &mut self.correction {
            correction.sets = previous_sets;
        }
    }
}

fn describe_set_change(after: &Competition, old: &Set, new: &Set, effects: &mut Vec<String>) {
    let have_slots_changed = old.slots != new.slots;
    if have_slots_changed && old.has_started() {
        let subject =
            if old.progress.outcome.is_some() { "Its result is" } else { "It is stopped, and its games are" };
        let title = capitalise_title(&after.format_set_title(old));
        effects.push(format!("{title} depends on this. {subject} voided."));
    }
    if new.is_bye() {
        if !old.is_bye() && new.exits[0].is_some() {
            effects.push(format!("Set {} becomes a bye.", old.number));
        }
        return;
    }
    for (old_slot, new_slot) in old.slots.iter().zip(new.slots).filter(|(old, new)| *old != new) {
        let [from, to] = [*old_slot, new_slot].map(|slot| slot.entrant().map(|id| after.entrant_name(id)));
        let number = new.number;
        effects.extend(match (from, to) {
            (Some(from), Some(to)) => Some(format!("{to} replaces {from} in set {number}.")),
            (None, Some(to)) => Some(format!("{to} goes to set {number}.")),
            (Some(from), None) => Some(format!("{from} leaves set {number}.")),
            (None, None) => None,
        });
    }
    let title = after.format_set_title(new);
    let [first, second] = new.progress.wins;
    if new.progress.outcome.is_some() && (have_slots_changed || old.progress != new.progress) {
        let suffix = if new.is_walkover() { " by walkover" } else { "" };
        effects.push(match new.winner() {
            Some(winner) => format!("{} wins {title}{suffix}.", after.entrant_name(winner)),
            None => format!("Both players lose {title}."),
        });
    } else if !have_slots_changed && (old.progress != new.progress || old.is_live && !new.is_live) {
        effects
            .push(format!("{} is played from {first}–{second} in a fresh room.", capitalise_title(&title)));
    }
}

fn capitalise_title(title: &str) -> String {
    title.replacen("set", "Set", 1)
}
