//! Feeds inputs to a [`TournamentState`], and executes its effects on the database and the rooms.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use downstack_protocol::http::{GameKind, PlayerId};
use downstack_protocol::{
    ApiError, ErrorCode, RoomSettings, RoomStatus, ScheduledPurpose, SetEnd, UnrankedReason,
};
use downstack_rooms::room::{FinishedGame, MatchSide, Room, RoomEvent, ScheduledMatch};
use downstack_tournaments::{
    CommandEffects, CommittedBatch, Effect, Input, MatchEvent, MatchOutcome, QualifierGame, RoomAction,
    RoomPlan, SetAttempt, Timestamp, TournamentState,
};

use super::LiveTournament;
use super::webhooks::create_delivery;
use crate::platform::clock::get_unix_time_ms;
use crate::services::matchmaking::Matchmaker;
use crate::services::quotas::Owner;
use crate::services::rooms::{LiveRoom, ResultBatch, ResultHandler, RoomRegistry};
use crate::store::{
    BatchNumber, EventBatch, EventBatchRecord, GameRecord, Record, TournamentMetadata, WriteQueue,
    compute_rank_score,
};

/// Owned by the tournament's task. No room or request locks it.
pub(super) struct TournamentRunner {
    pub state: TournamentState,
    pub metadata: Arc<TournamentMetadata>,
    /// The write queue's batch that holds the latest events.
    pub last_batch_number: BatchNumber,
    pub tournament: Weak<LiveTournament>,
    /// Its rooms and bots count against this.
    pub owner: Owner,
    pub registry: Arc<RoomRegistry>,
    pub matchmaker: Arc<Matchmaker>,
    pub rooms: BTreeMap<SetAttempt, (Arc<LiveRoom>, ScheduledMatch)>,
}

pub(super) fn read_timestamp(write_queue: &WriteQueue) -> Timestamp {
    Timestamp { unix_ms: get_unix_time_ms(), publication_ms: write_queue.clock.now() }
}

/// The effects of some inputs, sorted by what executes them.
#[derive(Default)]
pub(super) struct SortedEffects {
    pub records: Vec<Record>,
    room_actions: Vec<RoomAction>,
    response: Option<CommandEffects>,
    pub error: Option<ApiError>,
}

impl SortedEffects {
    pub fn add_effects(
        &mut self,
        effects: Vec<Effect>,
        metadata: &Arc<TournamentMetadata>,
        write_queue: &WriteQueue,
    ) {
        for effect in effects {
            match effect {
                Effect::StoreBatch(batch) => self.records.push(create_record(*batch, metadata, write_queue)),
                Effect::SetGameVoid { game_id, is_void } => {
                    self.records.push(Record::VoidStatus { game_id, is_void })
                }
                Effect::Room(action) => self.room_actions.push(action),
                Effect::Respond(response) => self.response = Some(response),
                Effect::Reject(error) => self.error = Some(error),
            }
        }
    }
}

impl TournamentRunner {
    fn write_queue(&self) -> &WriteQueue {
        &self.registry.context.write_queue
    }

    fn collect_effects(&mut self, inputs: impl IntoIterator<Item = Input>) -> SortedEffects {
        let (now, mut sorted) = (read_timestamp(self.write_queue()), SortedEffects::default());
        for input in inputs {
            sorted.add_effects(self.state.handle_input(now, input), &self.metadata, self.write_queue());
        }
        sorted
    }

    /// Returns the response if `input` is a command.
    pub fn handle_input(&mut self, input: Input) -> Result<Option<CommandEffects>, ApiError> {
        let effects = self.collect_effects([input]);
        if !effects.records.is_empty() {
            self.last_batch_number = self.write_queue().add_batch(effects.records);
        }
        let mut scheduled_players = Vec::new();
        for action in effects.room_actions {
            self.execute_room_action(action, &mut scheduled_players);
        }
        self.matchmaker.dequeue_scheduled_players(scheduled_players);
        effects.error.map_or(Ok(effects.response), Err)
    }

    /// Commits the consequences of `inputs` in the same transaction as the room's `batch`.
    fn handle_result(&mut self, inputs: impl IntoIterator<Item = Input>, mut batch: ResultBatch) {
        self.collect_effects(inputs).records.into_iter().for_each(|record| batch.push(record));
        self.last_batch_number = batch.queue();
    }

    /// Brings the rooms and the delayed state up to date.
    pub fn handle_tick(&mut self) {
        let closed_rooms: Vec<_> =
            self.rooms.extract_if(.., |_, (room, _)| room.read(|_| ()).is_err()).collect();
        self.collect_effects(closed_rooms.into_iter().map(|(set_attempt, _)| Input::RoomClosed(set_attempt)));
        _ = self.handle_input(Input::Tick);
    }

    fn handle_set_event(
        &mut self,
        (set, attempt): SetAttempt,
        delay_ms: u64,
        event: RoomEvent,
        mut batch: ResultBatch,
    ) {
        let RoomEvent::Concluded { game, outcome } = event else {
            return self.handle_result([Input::Match(MatchEvent::Started { set, attempt })], batch);
        };
        let mut events = Vec::new();
        if let Some(mut game) = game {
            events.push(MatchEvent::Game {
                set,
                attempt,
                game: game.replay.id.clone(),
                winner: game.replay.verdict.winner,
            });
            game.is_public = self.state.live().settings().is_listed;
            let publish_at = self.write_queue().clock.get_publish_at(delay_ms);
            batch.push(Record::Game(Arc::new(GameRecord::new(
                game,
                GameKind::Tournament,
                get_unix_time_ms(),
                publish_at,
            ))));
        }
        events.extend(outcome.map(|outcome| {
            let outcome = match (outcome.winner.map(|side| side as u8), outcome.end) {
                (_, SetEnd::RefereeCall) => MatchOutcome::RefereeCall,
                (None, _) => MatchOutcome::DoubleForfeit,
                (Some(side), SetEnd::Won) => MatchOutcome::Won(side),
                (Some(side), SetEnd::Forfeit | SetEnd::NoShow) => MatchOutcome::Forfeit(side),
            };
            MatchEvent::Finished { set, attempt, outcome }
        }));
        self.handle_result(events.into_iter().map(Input::Match), batch);
    }

    pub fn handle_qualifier_event(&mut self, player: PlayerId, event: RoomEvent, mut batch: ResultBatch) {
        let mut input = None;
        if let RoomEvent::Concluded { game: Some(game), .. } = event {
            input = to_qualifier_game(player, &game).map(Input::QualifierGame);
            if game.should_store() {
                batch.push(Record::Game(Arc::new(GameRecord::new(
                    game,
                    GameKind::Solo,
                    get_unix_time_ms(),
                    0,
                ))));
            }
        }
        self.handle_result(input, batch);
    }

    /// Reopens the recovered `rooms` whose sets are still scheduled, and discards the rest.
    pub fn reopen_rooms(&mut self, rooms: Vec<Room>) {
        let scheduled_sets = self.state.live().list_scheduled_sets();
        let mut missing: BTreeSet<SetAttempt> =
            scheduled_sets.iter().map(|set| (set.set, set.attempt)).collect();
        for room in rooms {
            match room
                .scheduled_match()
                .filter(|scheduled| missing.remove(&get_set_attempt(scheduled)))
                .cloned()
            {
                Some(scheduled_match) => {
                    let room = self.registry.reopen_room(
                        room,
                        self.create_result_handler(&scheduled_match),
                        &self.owner,
                    );
                    self.track_room(room, scheduled_match);
                }
                None => self.registry.context.journal.mark_closed(room.code().into()),
            }
        }
    }

    fn track_room(&mut self, room: Arc<LiveRoom>, scheduled_match: ScheduledMatch) {
        let set_attempt = get_set_attempt(&scheduled_match);
        self.collect_effects([Input::RoomOpened {
            set_attempt,
            code: room.code.clone(),
            delay_ms: room.delay_ms,
        }]);
        self.rooms.insert(set_attempt, (room, scheduled_match));
    }

    fn execute_room_action(&mut self, action: RoomAction, scheduled_players: &mut Vec<PlayerId>) {
        let notifier = &self.registry.notifier;
        match action {
            RoomAction::Open(plan) => {
                let scheduled_match = build_scheduled_match(&self.metadata.id, &plan);
                // If a quota is exhausted, the set waits for a later tick and has no deadline yet.
                if let Ok(room) = self.open_room(&plan, scheduled_match.clone()) {
                    scheduled_players.extend(scheduled_match.sides.iter().filter_map(|side| side.player));
                    notifier.update_room_players(&room, None, Some(&scheduled_match));
                    self.track_room(room, scheduled_match);
                }
            }
            RoomAction::Update(plan) => {
                let desired = build_scheduled_match(&self.metadata.id, &plan);
                if let Some((room, current)) = self.rooms.get_mut(&plan.set_attempt())
                    && *current != desired
                {
                    room.update_room(|room, now| room.update_scheduled_match(now, desired.clone()));
                    notifier.update_room_players(room, Some(current), Some(&desired));
                    scheduled_players.extend(desired.sides.iter().filter_map(|side| side.player));
                    *current = desired;
                }
            }
            RoomAction::Close(set_attempt) => {
                let Some((room, current)) = self.rooms.remove(&set_attempt) else { return };
                room.update_room(|room, _| {
                    // A finished room stays open, so that its members can read the result.
                    if room.status() != RoomStatus::Finished {
                        room.close(ErrorCode::UnknownRoom.with_message("A referee has changed this set."))
                    }
                });
                notifier.update_room_players(&room, Some(&current), None);
            }
        }
    }

    fn open_room(&self, plan: &RoomPlan, scheduled_match: ScheduledMatch) -> Result<Arc<LiveRoom>, ApiError> {
        let bots = plan.set.sides.iter().filter_map(|side| Some((side.bot?, side.name.clone())));
        let permits = self.registry.bots.quota.try_acquire_many(&self.owner, bots.clone().count())?;
        let settings = self.state.live().settings();
        let defaults =
            RoomSettings::new(format!("{} · {}", settings.name, plan.set.label), settings.rules.ruleset);
        let room_settings = RoomSettings { first_to: plan.set.first_to, rules: settings.rules, ..defaults };
        let handler = self.create_result_handler(&scheduled_match);
        let create_room =
            |now, code, seed| Room::new_scheduled(now, code, room_settings, seed, scheduled_match);
        let room = self.registry.register_room(handler, &self.owner, create_room)?;
        for ((level, name), permit) in bots.zip(permits) {
            // An untracked room would forfeit the set at its deadline.
            let close_room = |error: &ApiError| room.update_room(|room, _| room.close(error.clone()));
            self.registry.seat_bot(&room, level, name, permit).inspect_err(close_room)?;
        }
        Ok(room)
    }

    fn create_result_handler(&self, scheduled_match: &ScheduledMatch) -> ResultHandler {
        let tournament = self.tournament.upgrade().expect("the tournament owns its runner");
        let (set_attempt, delay_ms) = (get_set_attempt(scheduled_match), scheduled_match.spectator_delay_ms);
        Box::new(move |event, batch| {
            tournament.submit_job(move |runner| runner.handle_set_event(set_attempt, delay_ms, event, batch));
        })
    }
}

fn get_set_attempt(scheduled_match: &ScheduledMatch) -> SetAttempt {
    (scheduled_match.set_attempt.set_id, scheduled_match.set_attempt.attempt)
}

fn build_scheduled_match(tournament_id: &str, plan: &RoomPlan) -> ScheduledMatch {
    ScheduledMatch {
        purpose: ScheduledPurpose::Tournament(tournament_id.into()),
        set_attempt: downstack_rooms::room::SetAttempt { set_id: plan.set.set, attempt: plan.set.attempt },
        sides: plan.set.sides.clone().map(|side| MatchSide {
            name: side.name,
            player: side.player,
            is_bot: side.bot.is_some(),
            wins: side.wins,
        }),
        ready_timeout_ms: plan.ready_ms,
        is_held: plan.set.is_held,
        is_paused: plan.set.is_paused,
        spectator_delay_ms: plan.delay_ms,
        staff_player_ids: plan.staff_player_ids.clone(),
    }
}

fn to_qualifier_game(player: PlayerId, game: &FinishedGame) -> Option<QualifierGame> {
    game.solo.as_ref().filter(|solo| matches!(solo.unranked, None | Some(UnrankedReason::ChangedRules)))?;
    let rules = &game.replay.recording.rules;
    let rank_score = compute_rank_score(rules, &game.replay.final_states[0])?;
    Some(QualifierGame { id: game.replay.id.clone(), player, ruleset: rules.ruleset, rank_score })
}

fn create_record(
    batch: CommittedBatch,
    metadata: &Arc<TournamentMetadata>,
    write_queue: &WriteQueue,
) -> Record {
    let CommittedBatch { number, events, publish_at, name, is_listed, is_running, match_result } = batch;
    Record::TournamentEvents(Arc::new(EventBatchRecord {
        metadata: Arc::clone(metadata),
        number,
        batch: Arc::new(EventBatch { publish_at, events }),
        name,
        is_listed,
        is_running,
        clock: (publish_at > 0).then(|| write_queue.clock.take_reading()),
        delivery: match_result.and_then(|result| create_delivery(result, metadata, number, publish_at)),
    }))
}
