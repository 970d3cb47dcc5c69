//! The rooms that are open on this node, by code.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dashmap::{DashMap, Entry};
use downstack_engine::{Random, Seed};
use downstack_protocol::http::{CreateRoomResponse, GameKind, PlayerId};
use downstack_protocol::{ApiError, ErrorCode, Millis};
use downstack_rooms::room::{ConnectionId, Room, RoomEvent};
use downstack_rooms::room_code::normalize_room_code;

use super::bots::BotPool;
use super::live_room::make_shutdown_error;
use super::{LiveRoom, ResultHandler, RoomContext, SpectatorAccess};
use crate::platform::clock::get_unix_time_ms;
use crate::platform::tokens;
use crate::services::cluster_handle::ClusterHandle;
use crate::services::match_notifications::MatchNotifier;
use crate::services::quotas::{Owner, Permit, Quota};
use crate::services::rate_limits::{ClientQuota, RateLimitKind};
use crate::store::{GameRecord, Record};

pub struct CreatedRoom {
    pub response: CreateRoomResponse,
    /// Whether the room would survive a crash.
    pub is_durable: bool,
}

pub struct RoomRegistry {
    pub context: Arc<RoomContext>,
    pub bots: BotPool,
    pub notifier: Arc<MatchNotifier>,
    rooms: Arc<DashMap<String, Arc<LiveRoom>>>,
    quota: Arc<Quota>,
    cluster: ClusterHandle,
    next_connection_id: AtomicU64,
    next_serial_number: AtomicU64,
}

impl RoomRegistry {
    pub fn new(
        context: RoomContext,
        notifier: Arc<MatchNotifier>,
        cluster: ClusterHandle,
    ) -> io::Result<Self> {
        Ok(Self {
            bots: BotPool::start(context.admission.limits.bots)?,
            quota: Quota::new("rooms", context.admission.limits.rooms),
            context: Arc::new(context),
            notifier,
            rooms: Arc::default(),
            cluster,
            next_connection_id: 0.into(),
            next_serial_number: 0.into(),
        })
    }

    /// Allocates a code, and hosts the room that `create_room` returns until it closes.
    pub fn register_room(
        &self,
        handler: ResultHandler,
        owner: &Owner,
        create_room: impl FnOnce(Millis, String, Seed) -> Room,
    ) -> Result<Arc<LiveRoom>, ApiError> {
        if self.context.write_queue.is_closed() {
            return Err(make_shutdown_error());
        }
        let permit = self.quota.try_acquire(owner)?;
        let mut random = Random::new(tokens::generate_seed(), 0);
        loop {
            let code = self.cluster.take_room_code(&mut random)?;
            let is_reserved = self.context.journal.unrecovered.lock().contains_key(&code);
            if !is_reserved && let Entry::Vacant(entry) = self.rooms.entry(code) {
                let room = create_room(self.context.clock.now(), entry.key().clone(), random.next_seed());
                return Ok(Arc::clone(&entry.insert(self.spawn_room_task(room, handler, permit))));
            }
        }
    }

    /// Hosts a recovered room under its existing code, and restarts its bots. No quota applies to either.
    pub fn reopen_room(&self, room: Room, handler: ResultHandler, owner: &Owner) -> Arc<LiveRoom> {
        let (bots, scheduled_match) = (room.list_missing_bots(), room.scheduled_match().cloned());
        let (entry, permit) = (self.rooms.entry(room.code().into()), self.quota.force_acquire(owner));
        let room = Arc::clone(&entry.insert(self.spawn_room_task(room, handler, permit)));
        self.context.journal.unrecovered.lock().remove(&room.code);
        self.notifier.update_room_players(&room, None, scheduled_match.as_ref());
        for (level, name) in bots {
            if let Err(error) = self.seat_bot(&room, level, name, self.bots.quota.force_acquire(owner)) {
                tracing::warn!(%error, "a bot could not rejoin its recovered room");
            }
        }
        room
    }

    fn spawn_room_task(&self, room: Room, handler: ResultHandler, permit: Permit) -> Arc<LiveRoom> {
        let (scheduled_match, serial_number) =
            (room.scheduled_match().cloned(), self.next_serial_number.fetch_add(1, Relaxed));
        let room = LiveRoom::new(room, serial_number, Arc::clone(&self.context), handler);
        let (context, notifier, rooms) =
            (Arc::clone(&self.context), Arc::clone(&self.notifier), Arc::clone(&self.rooms));
        let task_room = Arc::clone(&room);
        tokio::spawn(async move {
            task_room.run_timer_loop().await;
            drop(permit);
            // A room that stopped because of a shutdown must stay in the journal.
            if !context.write_queue.is_closed() {
                notifier.update_room_players(&task_room, scheduled_match.as_ref(), None);
                rooms.remove(&task_room.code);
                context.journal.mark_closed(task_room.code.clone());
            }
        });
        room
    }

    /// Returns a handler that only stores the room's games.
    pub fn create_result_handler(kind: GameKind) -> ResultHandler {
        Box::new(move |event, mut batch| {
            if let RoomEvent::Concluded { game: Some(game), .. } = event
                && game.should_store()
            {
                batch.push(Record::Game(Arc::new(GameRecord::new(game, kind, get_unix_time_ms(), 0))));
            }
            batch.queue();
        })
    }

    pub async fn wait_until_journalled(&self, room: &LiveRoom) -> CreatedRoom {
        let response = CreateRoomResponse { code: room.code.clone(), watch_code: room.watch_code.clone() };
        CreatedRoom { response, is_durable: self.context.journal.wait_for_flush().await }
    }

    pub fn allocate_connection_id(&self) -> ConnectionId {
        self.next_connection_id.fetch_add(1, Relaxed)
    }

    pub fn seat_bot(
        &self,
        room: &Arc<LiveRoom>,
        level: u8,
        name: String,
        permit: Permit,
    ) -> Result<(), ApiError> {
        self.bots.spawn_bot(room, self.allocate_connection_id(), level, name, permit)
    }

    /// Accepts only a join code.
    pub fn get_room(&self, code: &str) -> Result<Arc<LiveRoom>, ApiError> {
        let room = self.rooms.get(&normalize_room_code(code)).map(|room| Arc::clone(&room));
        room.ok_or_else(|| {
            ErrorCode::UnknownRoom.with_message("There is no room with that code. It may have closed.")
        })
    }

    /// Accepts a join code or a watch code from `client`, which may be guessing.
    pub fn get_room_rate_limited(&self, client: &ClientQuota, code: &str) -> Result<Arc<LiveRoom>, ApiError> {
        let now = self.context.clock.now();
        client.check_code_attempts(now)?;
        self.get_room(&self.resolve_code(code).0)
            .inspect_err(|_| _ = client.check_rate_limit(now, RateLimitKind::WrongCodes))
    }

    /// Returns the join code of the room that `code` names, and which kind of code `code` is.
    pub fn resolve_code(&self, code: &str) -> (String, SpectatorAccess) {
        let code = normalize_room_code(code);
        match self.context.write_queue.watch_codes.decode(&code) {
            Some(join_code) => (join_code, SpectatorAccess::WatchCode),
            None => (code, SpectatorAccess::JoinCode),
        }
    }

    pub fn room_count(&self) -> usize {
        self.rooms.len()
    }

    /// Sorted by code, because the map's order would make the simulation nondeterministic.
    pub fn list_rooms(&self) -> Vec<Arc<LiveRoom>> {
        let mut rooms: Vec<_> = self.rooms.iter().map(|room| Arc::clone(&room)).collect();
        rooms.sort_unstable_by(|left, right| left.code.cmp(&right.code));
        rooms
    }

    pub fn list_player_rooms(&self, player: PlayerId) -> Vec<Arc<LiveRoom>> {
        let mut rooms = self.list_rooms();
        rooms.retain(|room| room.read(|room| room.has_member(player)).unwrap_or(false));
        rooms
    }

    /// Steps every room after a stall, so that idle rooms compensate for it too.
    pub async fn run_heartbeat_loop(&self) -> Infallible {
        let step_all_rooms = || {
            let rooms = self.list_rooms();
            tokio::spawn(async move {
                for room in rooms {
                    room.update_room(|_, _| {});
                    tokio::task::coop::consume_budget().await;
                }
            });
        };
        let is_database_unreachable = || self.context.write_queue.get_health().is_unreachable;
        self.context.disruptions.run_heartbeat_loop(is_database_unreachable, step_all_rooms).await
    }
}
