//! The part of a tournament's state that determines who plays whom: settings, entrants, seeds and the bracket.

use std::borrow::Cow;
use std::collections::BTreeMap;

use downstack_protocol::{ApiError, ErrorCode};
use macro_rules_attribute::apply;

use crate::bracket::Bracket;
use crate::bracket::layout::Layout;
use crate::bracket::set::{Set, SetOutcome};
use crate::copy_on_write::CowMap;
use crate::entrant::Entrant;
use crate::{Ending, EntrantId, EntrantState, Event, Format, SetId, Settings, published};

#[apply(published!)]
#[derive(Copy)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentStatus"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentStatus))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Waiting,
    Playing,
    Finished,
}

/// A tournament owns a `Competition<'static>`. Any shorter lifetime is a [fork](Self::fork) of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Competition<'a> {
    pub settings: Cow<'a, Settings>,
    pub entrants: CowMap<'a, EntrantId, Entrant>,
    /// Best seed first: every entrant before the start, and those in the bracket after it.
    pub seed_order: Cow<'a, [EntrantId]>,
    pub bracket: Bracket<'a>,
    pub has_started: bool,
    pub swiss_round_count: u16,
    has_pairing_ended: bool,
}

impl Competition<'_> {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings: Cow::Owned(settings),
            entrants: CowMap::default(),
            seed_order: Cow::default(),
            bracket: Bracket::default(),
            has_started: false,
            swiss_round_count: 0,
            has_pairing_ended: false,
        }
    }

    /// Returns, in constant time, a copy-on-write view to which events can be applied speculatively.
    pub fn fork(&self) -> Competition<'_> {
        Competition {
            settings: Cow::Borrowed(&self.settings),
            entrants: self.entrants.fork(),
            seed_order: Cow::Borrowed(&self.seed_order),
            bracket: self.bracket.fork(),
            has_started: self.has_started,
            swiss_round_count: self.swiss_round_count,
            has_pairing_ended: self.has_pairing_ended,
        }
    }

    pub fn status(&self) -> Status {
        if !self.has_started {
            Status::Waiting
        } else if self.has_rounds_to_pair() || self.bracket.unresolved_count() > 0 {
            Status::Playing
        } else {
            Status::Finished
        }
    }

    pub fn has_rounds_to_pair(&self) -> bool {
        self.settings.format == Format::Swiss
            && !self.has_pairing_ended
            && self.bracket.latest_round() < self.swiss_round_count
    }

    pub fn is_active(&self, id: EntrantId) -> bool {
        self.entrants.get(id).is_some_and(|entrant| entrant.state == EntrantState::Entered)
    }

    /// Empty for an unknown `id`.
    pub fn entrant_name(&self, id: EntrantId) -> &str {
        self.entrants.get(id).map_or("", |entrant| &entrant.name)
    }

    pub fn require_entrant(&self, id: EntrantId) -> Result<&Entrant, ApiError> {
        self.entrants.get(id).ok_or_else(|| ErrorCode::NotFound.with_message("There is no such entrant."))
    }

    /// A bye is reported as not found.
    pub fn require_set(&self, id: SetId) -> Result<&Set, ApiError> {
        let set = self.bracket.get(id).filter(|set| !set.is_bye());
        set.ok_or_else(|| ErrorCode::NotFound.with_message("There is no such set."))
    }

    /// Maps each seeded entrant to its 1-based seed.
    pub fn collect_seeds(&self) -> BTreeMap<EntrantId, u32> {
        self.seed_order.iter().copied().zip(1..).collect()
    }

    /// For example, "set 12 (Maple v Birch)".
    pub fn format_set_title(&self, set: &Set) -> String {
        match set.players().map(|players| players.map(|id| self.entrant_name(id))) {
            Some([first, second]) => format!("set {} ({first} v {second})", set.number),
            None => format!("set {}", set.number),
        }
    }

    /// Whether giving the undecided `set` a winner would only advance its players, with no walkover or pairing.
    pub fn is_result_self_contained(&self, set: &Set) -> bool {
        let mut destinations = (0..2).filter_map(|exit| self.bracket.find_destination(set, exit));
        destinations.all(|next| next.entrants().all(|entrant| self.is_active(entrant)))
            && (!self.has_rounds_to_pair() || self.bracket.unresolved_count() > 1)
            && (self.settings.format != Format::Swiss || set.round == self.bracket.latest_round())
    }

    pub fn apply_event(&mut self, event: &Event) {
        match *event {
            Event::SettingsChanged { ref settings } => {
                self.settings = Cow::Owned(settings.clone());
                self.bracket.update_set_lengths(settings);
            }
            Event::Cancelled { .. } => {
                for set in self.bracket.scheduled_sets().map(|set| set.id).collect::<Vec<_>>() {
                    self.bracket.update_set(set, Set::start_new_attempt);
                }
            }

            Event::Entered { entrant, ref name, bot } => {
                self.entrants.insert(entrant, Entrant::new(name, bot));
                if !self.has_started {
                    self.seed_order.to_mut().push(entrant);
                }
            }
            Event::Renamed { entrant, ref name } => {
                self.update_entrant(entrant, |entrant| entrant.name = name.clone())
            }
            Event::Removed { entrant } => {
                self.entrants.remove(entrant);
                self.seed_order.to_mut().retain(|&id| id != entrant);
            }
            Event::Claimed { entrant, player } => {
                self.update_entrant(entrant, |entrant| entrant.player = player)
            }
            Event::StateChanged { entrant, state } => {
                self.update_entrant(entrant, |entrant| entrant.state = state);
                if state == EntrantState::Entered {
                    self.update_entrant(entrant, |entrant| entrant.walkovers.clear());
                    self.has_pairing_ended = false;
                }
            }
            Event::CheckedIn { entrant, is_checked_in } => {
                self.update_entrant(entrant, |entrant| entrant.is_checked_in = is_checked_in);
            }
            Event::Qualified { entrant, ref result } => {
                self.update_entrant(entrant, |entrant| entrant.qualifier = Some(result.clone()));
            }
            Event::Seeded { ref order } => self.seed_order = Cow::Owned(order.clone()),
            Event::Swapped { first, second } => {
                for id in self.seed_order.to_mut().iter_mut().filter(|id| [first, second].contains(id)) {
                    *id = if *id == first { second } else { first };
                }
                self.bracket.swap_entrants(first, second, self.settings.format.is_elimination());
            }

            Event::Started { ref order, swiss_rounds } => {
                (self.has_started, self.swiss_round_count) = (true, swiss_rounds);
                self.seed_order = Cow::Owned(order.clone());
                self.bracket = Bracket::default();
                self.bracket.append_sets(Layout::build_initial_sets(&self.settings, order));
            }
            Event::JoinedLate { entrant, ref byes } => {
                self.seed_order.to_mut().push(entrant);
                self.bracket.fill_byes(entrant, byes);
            }
            Event::RoundPaired { ref pairs, bye } => {
                let last_set = self.bracket.last_set();
                let sets =
                    Layout::build_swiss_round(&self.settings, last_set, self.swiss_round_count, pairs, bye);
                self.bracket.append_sets(sets);
            }
            Event::RoundUnpaired => {
                self.bracket.remove_latest_round();
                self.has_pairing_ended = false;
            }
            Event::PairingEnded => self.has_pairing_ended = true,

            Event::SetStarted { set } => self.bracket.update_set(set, |set| set.is_live = true),
            Event::SetInterrupted { set } => self.bracket.update_set(set, Set::start_new_attempt),
            Event::GamePlayed { set, ref game, is_deciding } => self.bracket.update_set(set, |set| {
                set.is_live = true;
                set.progress.games.push(game.clone());
                if let Some(wins) = game.winner.and_then(|side| set.progress.wins.get_mut(usize::from(side)))
                {
                    *wins = wins.saturating_add(1);
                    set.needs_referee = false;
                }
                if is_deciding {
                    set.progress.outcome = Some(SetOutcome { winner: game.winner, ending: Ending::Played });
                }
            }),
            Event::RefereeCalled { set } => self.bracket.update_set(set, |set| set.needs_referee = true),
            Event::SetDecided { set, outcome } => {
                self.bracket.update_set(set, |set| set.progress.outcome = Some(outcome));
                self.record_walkover(set);
            }
            Event::SetRewritten { set, ref progress } => {
                self.bracket.update_set(set, |set| {
                    set.progress = progress.clone();
                    set.start_new_attempt();
                });
                self.record_walkover(set);
            }
            Event::Paused { set, is_paused } => self.bracket.update_set(set, |set| set.is_paused = is_paused),
            Event::Held { set, is_held } => self.bracket.update_set(set, |set| set.is_held = is_held),

            Event::Created { .. }
            | Event::StaffJoined(_)
            | Event::StaffRevoked { .. }
            | Event::Logged(_)
            | Event::CheckInOpened
            | Event::QualifierOpened { .. }
            | Event::QualifierClosed
            | Event::Featured { .. }
            | Event::Corrected(_)
            | Event::Undone => {}
        }
    }

    fn update_entrant(&mut self, id: EntrantId, update: impl FnOnce(&mut Entrant)) {
        self.entrants.get_mut(id).map(update);
    }

    /// If set `id` is a walkover, adds it to `walkovers` of each of its inactive players.
    fn record_walkover(&mut self, id: SetId) {
        let players = self.bracket.get(id).filter(|set| set.is_walkover()).and_then(Set::players);
        for entrant in players.into_iter().flatten() {
            if !self.is_active(entrant) {
                self.update_entrant(entrant, |entrant| entrant.walkovers.push(id));
            }
        }
    }
}
