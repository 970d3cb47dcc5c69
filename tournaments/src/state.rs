//! A hosted tournament as an I/O-free state machine: inputs in, effects out.

use std::collections::BTreeMap;

use downstack_engine::RuleError;
use downstack_protocol::http::Account;
use downstack_protocol::{ApiError, ErrorCode};

use crate::delay::DelayedTournament;
use crate::room_reconciler::RoomReconciler;
use crate::{
    Actor, Command, CommandEffects, CommandRequest, CommittedBatch, Decision, Effect, EntrantId, Event,
    Grant, Input, LogLine, MatchEvent, MatchResult, SetStatus, Status, Timestamp, Tournament, TournamentPage,
    qualifier,
};

/// Changes whenever either page may have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StateVersion {
    batch_count: i64,
    hidden_batch_count: usize,
    opened_room_count: u64,
}

pub struct TournamentState {
    live: Tournament,
    public: DelayedTournament,
    reconciler: RoomReconciler,
    is_match: bool,
    batch_count: i64,
    /// Releasing an entrant or revoking a role invalidates the links that granted it.
    release_counts: BTreeMap<EntrantId, u32>,
    revocation_count: u32,
    effects: Vec<Effect>,
}

impl TournamentState {
    fn from_created_event(event: &Event, is_match: bool) -> Option<Self> {
        Some(Self {
            live: Tournament::from_created_event(event)?,
            public: DelayedTournament::new(Tournament::from_created_event(event)?),
            reconciler: RoomReconciler::default(),
            is_match,
            batch_count: 0,
            release_counts: BTreeMap::new(),
            revocation_count: 0,
            effects: Vec::new(),
        })
    }

    /// Returns `None` unless `event` is [`Event::Created`].
    pub fn create(now: Timestamp, event: Event, is_match: bool) -> Option<(Self, Vec<Effect>)> {
        let mut state = Self::from_created_event(&event, is_match)?;
        state.commit_events(now, vec![event]);
        let effects = std::mem::take(&mut state.effects);
        Some((state, effects))
    }

    /// Replays stored batches, each with its publication time. Returns `None` unless they begin with the creation.
    pub fn restore(batches: Vec<(i64, Vec<Event>)>, is_match: bool) -> Option<Self> {
        let mut state = Self::from_created_event(batches.first()?.1.first()?, is_match)?;
        for (publish_at, events) in batches {
            state.apply_events(&events);
            state.public.push_batch(publish_at, events);
        }
        Some(state)
    }

    pub fn handle_input(&mut self, now: Timestamp, input: Input) -> Vec<Effect> {
        self.public.publish_due_batches(now.publication_ms);
        if let Err(error) = self.dispatch_input(now, input) {
            self.effects.push(Effect::Reject(error));
        }
        self.public.publish_due_batches(now.publication_ms);
        std::mem::take(&mut self.effects)
    }

    /// The current state, which is secret during a broadcast delay.
    pub fn live(&self) -> &Tournament {
        &self.live
    }

    pub fn is_running(&self) -> bool {
        self.live.status() == Status::Playing && !self.live.is_cancelled()
    }

    pub fn next_publication_time(&self) -> Option<i64> {
        self.public.next_publication_time()
    }

    pub fn version(&self) -> StateVersion {
        StateVersion {
            batch_count: self.batch_count,
            hidden_batch_count: self.public.hidden_batch_count(),
            opened_room_count: self.reconciler.opened_room_count,
        }
    }

    /// How many times the links for `grant` have been invalidated.
    pub fn get_link_generation(&self, grant: Grant) -> u32 {
        match grant {
            Grant::Entrant(entrant) => self.release_counts.get(&entrant).copied().unwrap_or(0),
            Grant::Staff(_) => self.revocation_count,
        }
    }

    /// Returns the staff's page, and the public's if that is behind. The caller sets `version` and `is_provisional`.
    pub fn build_pages(&self) -> (TournamentPage, Option<TournamentPage>) {
        let build_page = |tournament: &Tournament| {
            let view = tournament.build_view();
            let rooms = view.sets.iter().filter_map(|set| self.reconciler.find_room(set)).collect();
            TournamentPage {
                version: String::new(),
                view,
                rooms,
                is_match: self.is_match,
                is_provisional: false,
            }
        };
        (build_page(&self.live), self.next_publication_time().map(|_| build_page(&self.public.tournament)))
    }

    fn dispatch_input(&mut self, now: Timestamp, input: Input) -> Result<(), ApiError> {
        match input {
            Input::Command { account, request, is_dry_run, takes_over } => {
                if takes_over {
                    let command = resolve_command(&self.live, request.clone())?;
                    let decision = self.live.decide_command(&Actor::Server, command)?;
                    if is_dry_run {
                        self.effects.push(Effect::Respond(decision.into()));
                        return Ok(());
                    }
                    self.commit_events(now, self.live.decide_takeover(account.id, &account.name));
                }
                let response = self.run_command(now, &account, request, is_dry_run)?;
                self.effects.push(Effect::Respond(response));
            }
            Input::AddMatchPlayers(players) => {
                let command = Command::AddEntrants { entrants: players.into() };
                self.commit_events(now, self.live.decide_command(&Actor::Server, command)?.events);
                if self.live.last_entrant_id != 2 {
                    return Err(
                        RuleError { field: "players", reason: "must be two different names".into() }.into()
                    );
                }
            }
            Input::Redeem(account, grant) => {
                let events = match grant {
                    Grant::Entrant(entrant) => self.live.decide_claim(entrant, account.id),
                    Grant::Staff(role) => self.live.decide_join_staff(account.id, &account.name, role),
                };
                self.commit_events(now, events?);
                self.start_match_if_ready(now);
            }
            Input::TakeOver(account) => {
                self.commit_events(now, self.live.decide_takeover(account.id, &account.name))
            }
            Input::SeedByRating(account, ratings) => {
                // Only for its checks of the caller's role and the tournament's status.
                self.live.decide_command(&to_actor(&account), Command::Seed { order: Vec::new() })?;
                let summary = format!("Seeded by rating, which {} had", ratings.len());
                let mut events = self.live.decide_match_event(MatchEvent::Ratings(ratings));
                events.push(Event::Logged(LogLine { actor_name: account.name, summary }));
                self.commit_events(now, events);
            }
            Input::Match(event) => self.handle_match_event(now, event),
            Input::QualifierGame(game) => {
                if let Some(event) = qualifier::score_game(&self.live, game, now.unix_ms) {
                    self.handle_match_event(now, event);
                }
            }
            Input::RoomOpened { set_attempt, code, delay_ms } => {
                self.reconciler.add_room(set_attempt, code, delay_ms)
            }
            Input::RoomClosed(set_attempt) => self.reconciler.remove_room(set_attempt),
            Input::Tick => {
                if qualifier::has_expired(&self.live, now.unix_ms) {
                    self.handle_match_event(now, MatchEvent::QualifierClosed);
                }
                self.effects
                    .extend(self.reconciler.reconcile_rooms(&self.live).into_iter().map(Effect::Room));
            }
        }
        Ok(())
    }

    fn run_command(
        &mut self,
        now: Timestamp,
        account: &Account,
        request: CommandRequest,
        is_dry_run: bool,
    ) -> Result<CommandEffects, ApiError> {
        // A response to anyone but the staff comes from the public state, or it would reveal delayed results.
        let is_delayed = self.next_publication_time().is_some() && self.live.find_role(account.id).is_none();
        let visible = if is_delayed { &self.public.tournament } else { &self.live };
        let command = resolve_command(visible, request)?;
        let mut visible_decision = decide_for_account(visible, account, command.clone())?;
        if is_dry_run {
            return Ok(visible_decision.into());
        }
        let hide_cause =
            |_| ErrorCode::NotAllowed.with_message("That cannot be done just now. Ask a referee.");
        let mut live_decision = is_delayed
            .then(|| decide_for_account(&self.live, account, command).map_err(hide_cause))
            .transpose()?;
        let decision = live_decision.as_mut().unwrap_or(&mut visible_decision);
        for (game_ids, is_void) in [(&decision.voided_games, true), (&decision.restored_games, false)] {
            self.effects
                .extend(game_ids.iter().map(|id| Effect::SetGameVoid { game_id: id.clone(), is_void }));
        }
        self.commit_events(now, std::mem::take(&mut decision.events));
        self.start_match_if_ready(now);
        Ok(visible_decision.into())
    }

    fn start_match_if_ready(&mut self, now: Timestamp) {
        if self.is_match
            && self.live.status() == Status::Waiting
            && self.live.claims().count() == 2
            && let Ok(decision) = self.live.decide_command(&Actor::Server, Command::Start)
        {
            self.commit_events(now, decision.events);
        }
    }

    fn handle_match_event(&mut self, now: Timestamp, event: MatchEvent) {
        let game_id = if let MatchEvent::Game { game, .. } = &event { Some(game.clone()) } else { None };
        let events = self.live.decide_match_event(event);
        // A room can finish a game after a correction has superseded it, and before the room is closed.
        if let Some(game_id) = game_id.filter(|_| events.is_empty()) {
            self.effects.push(Effect::SetGameVoid { game_id, is_void: true });
        }
        self.commit_events(now, events);
    }

    fn apply_events(&mut self, events: &[Event]) {
        for event in events {
            self.live.apply_event(event);
            match *event {
                Event::Claimed { entrant, player: None } => {
                    *self.release_counts.entry(entrant).or_default() += 1
                }
                Event::StaffRevoked { .. } => self.revocation_count += 1,
                _ => {}
            }
        }
        self.batch_count += 1;
        self.reconciler.is_reconciled = false;
    }

    fn read_match_result(&self) -> Option<MatchResult> {
        self.is_match.then(|| MatchResult::from_tournament(&self.live))?
    }

    fn commit_events(&mut self, now: Timestamp, events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        let (number, previous_result) = (self.batch_count, self.read_match_result());
        self.apply_events(&events);
        let settings = self.live.settings();
        let is_delayed = self.live.status() != Status::Waiting && settings.delay_seconds > 0;
        let publish_at =
            if is_delayed { now.publication_ms + i64::from(settings.delay_seconds) * 1000 } else { 0 };
        self.public.push_batch(publish_at, events.clone());
        let was_finished = previous_result.as_ref().is_some_and(|result| result.is_finished);
        let match_result = self.read_match_result().filter(|result| {
            (result.is_finished || was_finished) && previous_result.as_ref() != Some(result)
        });
        self.effects.push(Effect::StoreBatch(Box::new(CommittedBatch {
            number,
            events,
            publish_at,
            name: settings.name.clone(),
            is_listed: settings.is_listed && !self.live.is_cancelled(),
            is_running: self.is_running(),
            match_result,
        })));
    }
}

fn to_actor(account: &Account) -> Actor {
    Actor::Player { id: account.id, name: account.name.clone() }
}

fn resolve_command(tournament: &Tournament, request: CommandRequest) -> Result<Command, ApiError> {
    match request {
        CommandRequest::Command(command) => Ok(command),
        CommandRequest::SetWinnerByName { set, winner_name } => {
            let winner = tournament.find_entrant_by_name(&winner_name).ok_or_else(|| ApiError {
                field: Some("winner".into()),
                ..ErrorCode::InvalidSetting.with_message("No entrant has the winner's name.")
            })?;
            Ok(Command::SetResult { set, winner, wins: None })
        }
    }
}

fn decide_for_account(
    tournament: &Tournament,
    account: &Account,
    command: Command,
) -> Result<Decision, ApiError> {
    // An admin with no role may cancel an abandoned or abusive tournament, and do nothing else.
    if account.is_admin
        && tournament.find_role(account.id).is_none()
        && matches!(command, Command::Cancel { .. })
    {
        return tournament.decide_command(&Actor::Server, command);
    }
    let delay_seconds = tournament.settings().delay_seconds;
    let changes_delay =
        matches!(&command, Command::ChangeSettings { settings } if settings.delay_seconds != delay_seconds);
    let decision = tournament.decide_command(&to_actor(account), command)?;
    // A running room retains its original delay, so the room or the bracket would reveal the other's result.
    if changes_delay && tournament.build_view().sets.iter().any(|set| set.status == SetStatus::Playing) {
        let reason = "cannot change while a set is being played".into();
        return Err(RuleError { field: "delay_seconds", reason }.into());
    }
    Ok(decision)
}
