//! The tournaments in memory. Running ones always are; the rest are loaded on request and evicted when idle.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use dashmap::DashMap;
use downstack_protocol::ErrorCode;
use downstack_protocol::http::Account;
use downstack_rooms::room::Room;
use downstack_tournaments::{Input, MatchEvent, NewEntrant, Settings, Tournament, TournamentState};
use parking_lot::Mutex;
use tracing::Instrument;

use super::LiveTournament;
use super::runner::{SortedEffects, TournamentRunner, read_timestamp};
use crate::error::{ServiceError, ServiceResult};
use crate::platform::blocking::run_blocking;
use crate::platform::clock::get_unix_time_ms;
use crate::platform::tokens;
use crate::services::cluster_handle::ClusterHandle;
use crate::services::matchmaking::Matchmaker;
use crate::services::quotas::{Owner, Permit, Quota};
use crate::services::rooms::RoomRegistry;
use crate::store::{ResourceKey, TournamentMetadata, WriteQueue};

const MAX_OPEN_TOURNAMENTS: usize = 5000;

pub struct TournamentRegistry {
    tournaments: Arc<DashMap<String, Arc<LiveTournament>>>,
    /// Held during a load, so that no tournament is loaded twice.
    load_lock: tokio::sync::Mutex<()>,
    /// By tournament id, until that tournament is loaded.
    recovered_rooms: Mutex<BTreeMap<String, Vec<Room>>>,
    quota: Arc<Quota>,
    write_queue: Arc<WriteQueue>,
    rooms: Arc<RoomRegistry>,
    matchmaker: Arc<Matchmaker>,
    cluster: ClusterHandle,
}

impl TournamentRegistry {
    pub fn new(rooms: Arc<RoomRegistry>, matchmaker: Arc<Matchmaker>, cluster: ClusterHandle) -> Self {
        Self {
            tournaments: Arc::default(),
            load_lock: Default::default(),
            recovered_rooms: Mutex::default(),
            quota: Quota::new("open tournaments", MAX_OPEN_TOURNAMENTS),
            write_queue: Arc::clone(&rooms.context.write_queue),
            rooms,
            matchmaker,
            cluster,
        }
    }

    pub fn loaded_count(&self) -> usize {
        self.tournaments.len()
    }

    pub fn find_loaded(&self, id: &str) -> Option<Arc<LiveTournament>> {
        self.tournaments.get(id).map(|tournament| Arc::clone(&tournament))
    }

    /// With `match_players` it is a single match between them.
    pub(super) async fn create_tournament(
        &self,
        organiser: &Account,
        owner: Owner,
        settings: Settings,
        match_players: Option<[String; 2]>,
        webhook: Option<String>,
    ) -> ServiceResult<Arc<TournamentMetadata>> {
        self.write_queue.check_capacity()?;
        let permit = self.quota.try_acquire(&owner)?;
        let event = Tournament::decide_creation(settings, organiser.id, &organiser.name)?;
        let now = read_timestamp(&self.write_queue);
        let metadata = Arc::new(TournamentMetadata {
            id: tokens::generate_id(),
            secret: tokens::generate_seed(),
            organiser: organiser.id,
            created_at: get_unix_time_ms(),
            is_match: match_players.is_some(),
            webhook,
        });
        let (mut state, mut effects) =
            TournamentState::create(now, event, metadata.is_match).expect("`event` is a creation");
        if let Some(names) = match_players {
            let players = names.map(|name| NewEntrant { name, seed: None, bot: None });
            effects.extend(state.handle_input(now, Input::AddMatchPlayers(players)));
        }
        let mut sorted = SortedEffects::default();
        sorted.add_effects(effects, &metadata, &self.write_queue);
        if let Some(error) = sorted.error {
            return Err(error.into());
        }
        self.cluster
            .claim_resource(&self.write_queue.store, &ResourceKey::Tournament(metadata.id.clone()))
            .await?;
        let batch_number = self.write_queue.add_batch(sorted.records);
        let runner = self.create_runner(state, Arc::clone(&metadata), owner);
        self.spawn_task(
            LiveTournament::new(runner, |runner| runner.last_batch_number = batch_number),
            permit,
        );
        Ok(metadata)
    }

    /// Loads the tournament if it is not in memory, and reopens any rooms that were recovered for it.
    pub async fn load_tournament(&self, id: &str) -> ServiceResult<Arc<LiveTournament>> {
        let make_error = || {
            ErrorCode::NotFound
                .with_message("There is no tournament at this link. Check that it was copied whole.")
        };
        let id = tokens::parse_id(id).ok_or_else(make_error)?;
        if let Some(tournament) = self.find_loaded(id) {
            return Ok(tournament);
        }
        let _guard = self.load_lock.lock().await;
        if let Some(tournament) = self.find_loaded(id) {
            return Ok(tournament);
        }
        let (metadata, batches) = self.write_queue.load_tournament(id).await?.ok_or_else(make_error)?;
        let is_match = metadata.is_match;
        let restore_state = move || {
            TournamentState::restore(
                batches.iter().map(|batch| (batch.publish_at, batch.events.clone())).collect(),
                is_match,
            )
        };
        let state = run_blocking(restore_state).await?.ok_or_else(|| ServiceError::CorruptData {
            subject: "tournament",
            reason: "its first event is not a creation".into(),
        })?;
        let owner = Owner { player: Some(metadata.organiser), ..Owner::default() };
        let (permit, recovered_rooms) =
            (self.quota.force_acquire(&owner), self.recovered_rooms.lock().remove(id));
        let tournament =
            LiveTournament::new(self.create_runner(state, metadata, owner), |runner| match recovered_rooms {
                Some(rooms) => runner.reopen_rooms(rooms),
                None => _ = runner.handle_input(Input::Match(MatchEvent::Restarted)),
            });
        self.spawn_task(Arc::clone(&tournament), permit);
        Ok(tournament)
    }

    fn create_runner(
        &self,
        state: TournamentState,
        metadata: Arc<TournamentMetadata>,
        owner: Owner,
    ) -> TournamentRunner {
        TournamentRunner {
            state,
            owner: Owner { tournament_id: Some(metadata.id.clone()), ..owner },
            metadata,
            last_batch_number: 0,
            tournament: Weak::new(),
            registry: Arc::clone(&self.rooms),
            matchmaker: Arc::clone(&self.matchmaker),
            rooms: BTreeMap::new(),
        }
    }

    fn spawn_task(&self, tournament: Arc<LiveTournament>, permit: Permit) {
        self.tournaments.insert(tournament.id.clone(), Arc::clone(&tournament));
        let (tournaments, write_queue) = (Arc::clone(&self.tournaments), Arc::clone(&self.write_queue));
        // The id grants access, so logs get only its prefix.
        let span = tracing::info_span!(parent: None, "tournament", id_prefix = &tournament.id[..4]);
        let task = async move {
            let refresh_until_evicted = || async {
                loop {
                    let version = tournament.refresh_until_idle().await;
                    // The two references are the map's and this task's.
                    let is_unused = |_: &String, entry: &Arc<LiveTournament>| {
                        Arc::strong_count(entry) == 2 && entry.is_unchanged(version)
                    };
                    if write_queue.flush(Duration::ZERO).await == 0
                        && tournaments.remove_if(&tournament.id, is_unused).is_some()
                    {
                        return;
                    }
                }
            };
            // Jobs are not delayed by a restart of the refresh loop, because the journal's writer waits for them.
            tokio::select! {
                biased;
                never = tournament.run_job_loop() => match never {},
                () = write_queue.supervisor.run_isolated("tournament", refresh_until_evicted) => drop(permit),
            }
        };
        tokio::spawn(task.instrument(span));
    }

    /// Stores `rooms` until their tournaments are loaded, and returns those tournaments' ids.
    pub fn stash_recovered_rooms(&self, rooms: BTreeMap<String, Vec<Room>>) -> BTreeSet<String> {
        let ids = rooms.keys().cloned().collect();
        self.recovered_rooms.lock().extend(rooms);
        ids
    }

    /// Loads the tournaments in `ids` and every other running one. Returns `false` if any must be retried.
    pub async fn resume_tournaments(&self, mut ids: BTreeSet<String>) -> bool {
        let running_ids = self.write_queue.list_running_tournaments().await;
        let running_ids = running_ids
            .inspect_err(|error| tracing::error!(%error, "could not list the running tournaments"));
        let mut is_complete = running_ids.is_ok();
        ids.extend(running_ids.unwrap_or_default());
        let mut tournaments = Vec::new();
        for id in ids {
            match self.load_tournament(&id).await {
                Err(error) if !error.has_code(ErrorCode::NotFound) => {
                    tracing::error!(%error, "could not resume a tournament; retrying");
                    is_complete = false;
                    continue;
                }
                result => tournaments.extend(result),
            }
            // Any remaining rooms have no tournament, or are stale copies of rooms that a request has reopened.
            let unused_rooms = self.recovered_rooms.lock().remove(&id).unwrap_or_default();
            for room in unused_rooms.iter().filter(|room| self.rooms.get_room(room.code()).is_err()) {
                self.rooms.context.journal.mark_closed(room.code().into());
            }
        }
        // Opens the rooms of scheduled sets before any client is served.
        for tournament in tournaments {
            is_complete &= tournament.run_job(TournamentRunner::handle_tick).await.is_ok();
        }
        is_complete
    }
}
