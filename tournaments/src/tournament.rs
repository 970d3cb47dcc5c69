//! The event-sourced state of a tournament, and the public operations on it.

use std::collections::{BTreeMap, BTreeSet};

use downstack_protocol::{ApiError, NAME_CHARS_MAX, normalize_text};
use macro_rules_attribute::apply;

use crate::competition::Competition;
use crate::entrant::to_name_key;
use crate::event::Correction;
use crate::{
    Actor, Command, Decision, EntrantId, Event, LogLine, MatchEvent, PlayerId, Role, ScheduledSet, SetId,
    Settings, StaffMember, Status, View, commands, match_event, published, view,
};

#[apply(published!)]
#[derive(Copy)]
pub struct Qualifier {
    /// On the server's clock. The server reports the expiry as a match event.
    pub closes_at: i64,
    pub is_open: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tournament {
    pub(crate) competition: Competition<'static>,
    pub(crate) staff: BTreeMap<PlayerId, StaffMember>,
    /// An index of the entrants' `player` fields.
    claim_index: BTreeSet<(PlayerId, EntrantId)>,
    pub(crate) last_entrant_id: EntrantId,
    pub(crate) is_check_in_open: bool,
    pub(crate) qualifier: Option<Qualifier>,
    pub(crate) is_cancelled: bool,
    pub(crate) featured: Vec<SetId>,
    /// The undo stack.
    pub(crate) corrections: Vec<Correction>,
    pub(crate) log: Vec<LogLine>,
}

impl Tournament {
    /// Validates `settings` and `organiser_name`, and returns the first event of a new tournament.
    pub fn decide_creation(
        settings: Settings,
        organiser: PlayerId,
        organiser_name: &str,
    ) -> Result<Event, ApiError> {
        let organiser_name = normalize_text("organiser_name", organiser_name, NAME_CHARS_MAX)?;
        Ok(Event::Created { settings: settings.validate_and_normalize()?, organiser, organiser_name })
    }

    /// Returns `None` unless `event` is [`Event::Created`].
    pub fn from_created_event(event: &Event) -> Option<Self> {
        let Event::Created { settings, organiser, organiser_name } = event else { return None };
        let member = StaffMember { player: *organiser, name: organiser_name.clone(), role: Role::Organiser };
        Some(Self {
            competition: Competition::new(settings.clone()),
            staff: [(*organiser, member)].into(),
            claim_index: BTreeSet::new(),
            last_entrant_id: 0,
            is_check_in_open: false,
            qualifier: None,
            is_cancelled: false,
            featured: Vec::new(),
            corrections: Vec::new(),
            log: Vec::new(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.competition.settings
    }

    pub fn status(&self) -> Status {
        self.competition.status()
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    pub fn qualifier(&self) -> Option<Qualifier> {
        self.qualifier
    }

    /// The result contains account ids, so it must not be published.
    pub fn list_staff(&self) -> Vec<StaffMember> {
        self.staff.values().cloned().collect()
    }

    pub fn find_role(&self, player: PlayerId) -> Option<Role> {
        self.staff.get(&player).map(|member| member.role)
    }

    /// Each claimed entrant with its player, in entrant order.
    pub fn claims(&self) -> impl Iterator<Item = (EntrantId, PlayerId)> {
        self.competition.entrants.as_map().iter().filter_map(|(&id, entrant)| Some((id, entrant.player?)))
    }

    pub fn find_entrant_by_player(&self, player: PlayerId) -> Option<EntrantId> {
        self.claim_index.range((player, 0)..=(player, EntrantId::MAX)).next().map(|&(_, entrant)| entrant)
    }

    /// Ignores case and whitespace differences.
    pub fn find_entrant_by_name(&self, name: &str) -> Option<EntrantId> {
        let key = to_name_key(name);
        let mut entrants = self.competition.entrants.as_map().iter();
        entrants.find(|(_, entrant)| to_name_key(&entrant.name) == key).map(|(&id, _)| id)
    }

    /// Returns the sets whose players are both known and free, in id order. No entrant is in two of them.
    pub fn list_scheduled_sets(&self) -> Vec<ScheduledSet> {
        if self.is_cancelled { Vec::new() } else { match_event::list_scheduled_sets(&self.competition) }
    }

    pub fn build_view(&self) -> View {
        view::build_view(self)
    }

    /// Authorises and validates `command`, and returns its events and effects without applying them.
    pub fn decide_command(&self, actor: &Actor, command: Command) -> Result<Decision, ApiError> {
        commands::decide_command(self, actor, command)
    }

    /// Returns the events that `match_event` causes: none if it is stale or a duplicate.
    pub fn decide_match_event(&self, match_event: MatchEvent) -> Vec<Event> {
        match_event::decide_match_event(self, match_event).unwrap_or_default()
    }

    /// Assigns `entrant` to `player`, who has used its claim link. Idempotent.
    pub fn decide_claim(&self, entrant: EntrantId, player: PlayerId) -> Result<Vec<Event>, ApiError> {
        commands::decide_claim(self, entrant, player)
    }

    /// Grants `role` to `player`, who has used a staff link. A higher role is never downgraded.
    pub fn decide_join_staff(
        &self,
        player: PlayerId,
        name: &str,
        role: Role,
    ) -> Result<Vec<Event>, ApiError> {
        commands::decide_join_staff(self, player, name, role)
    }

    /// Makes the admin `player` the organiser, after the previous organiser's account has been deleted.
    pub fn decide_takeover(&self, player: PlayerId, name: &str) -> Vec<Event> {
        commands::decide_takeover(self, player, name)
    }

    /// Events must come from this tournament's `decide_*` methods, and be applied in order.
    pub fn apply_event(&mut self, event: &Event) {
        match *event {
            Event::StaffJoined(ref member) => _ = self.staff.insert(member.player, member.clone()),
            Event::StaffRevoked { player } => _ = self.staff.remove(&player),
            Event::Logged(ref line) => self.log.push(line.clone()),
            Event::Cancelled { is_cancelled } => self.is_cancelled = is_cancelled,
            Event::Entered { entrant, .. } => self.last_entrant_id = entrant,
            Event::Removed { entrant } => self.update_claim_index(entrant, None),
            Event::Claimed { entrant, player } => self.update_claim_index(entrant, player),
            Event::CheckInOpened => self.is_check_in_open = true,
            Event::QualifierOpened { closes_at } => {
                self.qualifier = Some(Qualifier { closes_at, is_open: true })
            }
            Event::QualifierClosed => {
                self.qualifier.iter_mut().for_each(|qualifier| qualifier.is_open = false)
            }
            Event::Started { .. } => self.is_check_in_open = false,
            Event::Featured { ref sets } => self.featured.clone_from(sets),
            Event::Corrected(ref correction) => self.corrections.push(correction.clone()),
            Event::Undone => _ = self.corrections.pop(),
            _ => {}
        }
        self.competition.apply_event(event);
        if matches!(event, Event::RoundUnpaired) {
            self.featured.retain(|&set| self.competition.bracket.get(set).is_some());
        }
    }

    /// Must run before the entrant's `player` field changes.
    fn update_claim_index(&mut self, id: EntrantId, new_player: Option<PlayerId>) {
        let Some(entrant) = self.competition.entrants.get(id) else { return };
        if let Some(old_player) = entrant.player {
            self.claim_index.remove(&(old_player, id));
        }
        self.claim_index.extend(new_player.map(|player| (player, id)));
    }
}
