//! Clients' operations on rooms: creating, listing and describing them, and sending them messages.

mod bots;
mod fan_out;
mod journal;
mod journal_writer;
mod live_room;
mod member_connections;
mod registry;
mod sink;

use std::collections::BTreeSet;
use std::sync::Arc;

use dashmap::DashMap;
use downstack_engine::RuleError;
use downstack_protocol::http::{GameKind, PlayerId, RoomDescription, RoomListing};
use downstack_protocol::{ApiError, BOT_LEVELS, ClientMessage, ErrorCode, Millis, RoomSettings, RoomStatus};
use downstack_rooms::room::{ConnectionId, Room};

pub use self::fan_out::{FanOut, SpectatorAccess, make_spectators_full_error};
pub use self::journal::{Journal, ResultBatch, merge_segments};
pub use self::journal_writer::JournalWriter;
pub use self::live_room::LiveRoom;
pub use self::member_connections::MemberConnection;
pub use self::registry::{CreatedRoom, RoomRegistry};
pub use self::sink::ResultHandler;
use super::cluster_handle::{ClusterHandle, NodeRequest};
use super::disruptions::Disruptions;
use super::policy::PolicyService;
use super::quotas::Owner;
use super::rate_limits::{AdmissionControl, ClientQuota};
use crate::platform::clock::MonotonicClock;
use crate::store::WriteQueue;

const MAX_LIST_LENGTH: usize = 100;

/// What all rooms share.
pub struct RoomContext {
    pub clock: MonotonicClock,
    pub write_queue: Arc<WriteQueue>,
    pub journal: Arc<Journal>,
    pub disruptions: Arc<Disruptions>,
    pub admission: Arc<AdmissionControl>,
    /// By code. Each room updates its own entry, so that lists lock no room.
    pub summaries: DashMap<String, RoomSummary>,
}

pub struct RoomSummary {
    pub listing: RoomListing,
    pub is_public: bool,
    pub is_listed: bool,
    pub online_players: Vec<PlayerId>,
    pub spectator_count: usize,
}

pub struct RoomService {
    registry: Arc<RoomRegistry>,
    policy: Arc<PolicyService>,
    cluster: ClusterHandle,
}

impl RoomService {
    pub fn new(registry: Arc<RoomRegistry>, policy: Arc<PolicyService>, cluster: ClusterHandle) -> Self {
        Self { registry, policy, cluster }
    }

    pub async fn create_room(
        &self,
        settings: RoomSettings,
        bot_levels: &[u8],
        owner: &Owner,
    ) -> Result<CreatedRoom, ApiError> {
        let settings = settings.validate_and_normalize()?;
        self.policy.check_room_settings(&settings)?;
        bot_levels.iter().try_for_each(|&level| RuleError::check_range("bots", level, BOT_LEVELS))?;
        if bot_levels.len() > settings.seats.into() {
            let reason = format!("cannot outnumber the {} seats", settings.seats);
            return Err(RuleError { field: "bots", reason }.into());
        }
        let permits = self.registry.bots.quota.try_acquire_many(owner, bot_levels.len())?;
        let handler = RoomRegistry::create_result_handler(GameKind::Room);
        let room = self
            .registry
            .register_room(handler, owner, |now, code, seed| Room::new(now, code, settings, seed))?;
        for (&level, permit) in bot_levels.iter().zip(permits) {
            self.registry.seat_bot(&room, level, format_bot_name(level), permit)?;
        }
        Ok(self.registry.wait_until_journalled(&room).await)
    }

    /// Applies the server's policy and limits to a member's `message`, and passes it to `room`.
    pub fn deliver_message(
        &self,
        now: Millis,
        room: &Arc<LiveRoom>,
        sender: &MessageSender,
        message: ClientMessage,
    ) -> Result<(), ApiError> {
        match &message {
            ClientMessage::Chat(_) => self.policy.check_chat_is_enabled()?,
            // Rejecting it in a ranked or tournament set would forfeit that set.
            ClientMessage::Restart | ClientMessage::Ready(true)
                if room.read(|room| room.scheduled_match().is_none())? =>
            {
                self.registry.context.admission.check_may_start_game(now, sender.player, sender.client)?;
            }
            ClientMessage::Settings(settings) => self.policy.check_room_settings(settings)?,
            _ => {}
        }
        for level in room.handle_message(sender.connection, message)? {
            let permit = self.registry.bots.quota.try_acquire(&sender.client.to_owner(sender.player))?;
            self.registry.seat_bot(room, level, format_bot_name(level), permit)?;
        }
        Ok(())
    }

    pub async fn describe_room(&self, client: &ClientQuota, code: &str) -> Result<RoomDescription, ApiError> {
        let room = self.registry.get_room_rate_limited(client, code)?;
        if room.delay_ms > 0 {
            return Err(ErrorCode::WatchOnly
                .with_message("This set is shown with a delay. Its tournament has the score."));
        }
        if room.read(Room::has_provisional_result)? {
            self.registry.context.journal.wait_for_flush().await;
        }
        let mut description = room.read(|state| RoomDescription {
            listing: room.build_listing(state),
            score: state.info().score,
            games: state.games().to_vec(),
            is_provisional: state.has_provisional_result(),
        })?;
        if self.registry.resolve_code(code).1 == SpectatorAccess::WatchCode {
            description.listing.code.clone_from(&room.watch_code);
        }
        Ok(description)
    }

    pub async fn list_public_rooms(&self) -> Vec<RoomListing> {
        if !self.policy.current().public_rooms {
            return Vec::new();
        }
        let remote_lists = self.cluster.request_other_nodes::<Vec<_>>(&NodeRequest::PublicRooms).await;
        select_listed_rooms(remote_lists.into_iter().flatten().chain(self.list_local_public_rooms()))
    }

    pub fn list_local_public_rooms(&self) -> Vec<RoomListing> {
        let summaries = self.registry.context.summaries.iter();
        select_listed_rooms(
            summaries.filter(|summary| summary.is_listed).map(|summary| summary.listing.clone()),
        )
    }

    /// Returns up to `MAX_LIST_LENGTH` of the players who are connected to a room.
    pub async fn list_online_players(&self) -> Vec<PlayerId> {
        let remote_lists = self.cluster.request_other_nodes::<Vec<_>>(&NodeRequest::OnlinePlayers).await;
        let players =
            BTreeSet::from_iter(remote_lists.into_iter().flatten().chain(self.list_local_online_players()));
        players.into_iter().take(MAX_LIST_LENGTH).collect()
    }

    pub fn list_local_online_players(&self) -> Vec<PlayerId> {
        let mut players = BTreeSet::new();
        self.registry.context.summaries.iter().for_each(|summary| players.extend(&summary.online_players));
        players.into_iter().take(MAX_LIST_LENGTH).collect()
    }
}

pub struct MessageSender<'a> {
    pub connection: ConnectionId,
    pub player: PlayerId,
    pub client: &'a ClientQuota,
}

fn format_bot_name(level: u8) -> String {
    format!("Bot {level}")
}

/// Sorts joinable rooms first, and truncates the list.
fn select_listed_rooms(rooms: impl Iterator<Item = RoomListing>) -> Vec<RoomListing> {
    let is_full_or_playing =
        |room: &RoomListing| room.status == RoomStatus::Playing || room.players.len() >= room.seats.into();
    let mut rooms = Vec::from_iter(rooms);
    rooms.sort_by(|left, right| {
        (is_full_or_playing(left), &left.code).cmp(&(is_full_or_playing(right), &right.code))
    });
    rooms.truncate(MAX_LIST_LENGTH);
    rooms
}
