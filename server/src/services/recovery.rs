//! Reopens the rooms that the journal holds after a restart or a takeover.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use downstack_protocol::http::GameKind;
use downstack_protocol::{ErrorCode, RoomKind, ScheduledPurpose};
use downstack_rooms::driver::restore_room;
use downstack_rooms::room::{RecoveryMode, Room, RoomSnapshot};

use super::matchmaking::create_ranked_result_handler;
use super::quotas::Owner;
use super::rooms::{ResultHandler, RoomRegistry};
use super::tournaments::TournamentRegistry;
use crate::error::ServiceResult;
use crate::platform::tokens;

const RETRY_INTERVAL: Duration = Duration::from_secs(2);

pub struct RoomRecovery {
    registry: Arc<RoomRegistry>,
    tournaments: Arc<TournamentRegistry>,
}

impl RoomRecovery {
    pub fn new(registry: Arc<RoomRegistry>, tournaments: Arc<TournamentRegistry>) -> Arc<Self> {
        Arc::new(Self { registry, tournaments })
    }

    /// A room that fails because of the database is retried in the background, and stays in the journal meanwhile.
    pub async fn recover_rooms(self: &Arc<Self>, snapshots: BTreeMap<String, RoomSnapshot>) {
        let mut codes: Vec<String> = snapshots.keys().cloned().collect();
        self.registry.context.journal.unrecovered.lock().extend(snapshots);
        if !codes.is_empty() {
            tracing::info!(rooms = codes.len(), "recovered");
        }
        if !self.try_recover_rooms(&mut codes).await {
            let recovery = Arc::clone(self);
            tokio::spawn(async move {
                tokio::time::sleep(RETRY_INTERVAL).await;
                let write_queue = &recovery.registry.context.write_queue;
                while !write_queue.is_closed() && !recovery.try_recover_rooms(&mut codes).await {
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
            });
        }
    }

    /// Returns `false` if another attempt is needed, with the rooms that are left in `codes`.
    async fn try_recover_rooms(&self, codes: &mut Vec<String>) -> bool {
        let (context, pending_codes) = (Arc::clone(&self.registry.context), std::mem::take(codes));
        let restore_rooms = move || {
            let restore_by_code = |code| {
                let snapshot = context.journal.unrecovered.lock().get(&code).cloned()?;
                restore_room(context.clock.now(), &snapshot, RecoveryMode::Resume, tokens::generate_seed)
            };
            Vec::from_iter(pending_codes.into_iter().filter_map(restore_by_code))
        };
        let rooms = crate::platform::blocking::run_blocking(restore_rooms)
            .await
            .expect("`restore_room` catches panics");
        codes.extend(rooms.iter().map(|room| room.code().to_owned()));
        let (mut tournament_rooms, mut other_rooms) = (BTreeMap::<String, Vec<Room>>::new(), Vec::new());
        for room in rooms {
            match room.scheduled_match().map(|scheduled_match| &scheduled_match.purpose) {
                Some(ScheduledPurpose::Tournament(id)) => {
                    tournament_rooms.entry(id.clone()).or_default().push(room)
                }
                _ => other_rooms.push(room),
            }
        }
        let tournament_ids = self.tournaments.stash_recovered_rooms(tournament_rooms);
        let mut is_complete = true;
        // Before the tournaments, whose new sets would otherwise use up the bot and room quotas of running games.
        for room in other_rooms {
            match self.create_result_handler(&room).await {
                Ok(handler) => {
                    let owner = Owner { player: room.seated_players().next(), ..Owner::default() };
                    self.registry.reopen_room(room, handler, &owner);
                }
                Err(error) => {
                    tracing::error!(%error, "could not reopen a room; retrying");
                    is_complete = false;
                }
            }
        }
        self.tournaments.resume_tournaments(tournament_ids).await && is_complete
    }

    async fn create_result_handler(&self, room: &Room) -> ServiceResult<ResultHandler> {
        let (info, players) = (room.info(), Vec::from_iter(room.seated_players()));
        let game_kind = match (info.kind, &players[..]) {
            (RoomKind::Scheduled(_), &[first, second]) => {
                let last_game = room.games().iter().rfind(|game| game.winner.is_some());
                let last_game_id = last_game.map(|game| game.id.clone()).unwrap_or_default();
                return Ok(create_ranked_result_handler(
                    info.settings.rules.ruleset,
                    [first, second],
                    last_game_id,
                ));
            }
            (RoomKind::Solo(solo), &[player]) => match (solo.tournament, solo.challenge) {
                (Some(id), _) => match self.tournaments.load_tournament(&id).await {
                    Err(error) if error.has_code(ErrorCode::NotFound) => GameKind::Solo,
                    tournament => return Ok(tournament?.create_qualifier_handler(player)),
                },
                (_, Some(_)) => GameKind::Challenge,
                _ => GameKind::Solo,
            },
            _ => GameKind::Room,
        };
        Ok(RoomRegistry::create_result_handler(game_kind))
    }
}
