//! Applies account changes to rooms, queues and sockets, on this node and on all the others.

use std::sync::Arc;

use downstack_protocol::ApiError;
use downstack_protocol::http::{Account, PlayerId};
use downstack_rooms::room::Identity;

use super::session_sockets::{SessionFilter, SessionSockets};
use super::{Authenticator, get_player};
use crate::error::ServiceResult;
use crate::services::cluster_handle::{ClusterEvent, ClusterHandle};
use crate::services::matchmaking::Matchmaker;
use crate::services::rooms::RoomRegistry;

pub struct PlayerEvents {
    pub sockets: SessionSockets,
    authenticator: Arc<Authenticator>,
    registry: Arc<RoomRegistry>,
    matchmaker: Arc<Matchmaker>,
    cluster: ClusterHandle,
}

impl PlayerEvents {
    pub fn new(
        authenticator: Arc<Authenticator>,
        registry: Arc<RoomRegistry>,
        matchmaker: Arc<Matchmaker>,
        cluster: ClusterHandle,
    ) -> Self {
        Self { sockets: SessionSockets::default(), authenticator, registry, matchmaker, cluster }
    }

    /// Returns the updated account.
    pub async fn propagate_account_change(&self, player: PlayerId) -> ServiceResult<Account> {
        self.cluster.broadcast_event(ClusterEvent::AccountChanged(player));
        self.reload_account_locally(player).await
    }

    pub async fn reload_account_locally(&self, player: PlayerId) -> ServiceResult<Account> {
        self.authenticator.invalidate_player(player);
        let account = get_player(&self.registry.context.write_queue.store, player).await?.account;
        let identity = Identity::from(&account);
        for room in self.registry.list_player_rooms(player) {
            room.update_room(|room, now| room.update_identity(now, &identity));
        }
        Ok(account)
    }

    /// Removes `player` from every room and queue.
    pub fn kick_player(&self, player: PlayerId, reason: ApiError) {
        self.kick_player_locally(player, &reason);
        self.cluster.broadcast_event(ClusterEvent::PlayerKicked(player, reason));
    }

    pub fn kick_player_locally(&self, player: PlayerId, reason: &ApiError) {
        self.matchmaker.remove_player(player);
        for room in self.registry.list_player_rooms(player) {
            room.update_room(|room, now| room.remove_player(now, player, reason));
        }
    }

    /// Closes the sockets of sessions that have been deleted from the database.
    pub fn end_sessions(&self, player: PlayerId, filter: SessionFilter) {
        self.sockets.close_sockets(player, &filter);
        self.cluster.broadcast_event(ClusterEvent::SessionsEnded(player, filter));
    }
}
