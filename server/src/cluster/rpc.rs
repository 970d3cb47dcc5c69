//! Handles the requests of other nodes.

use std::convert::Infallible;
use std::sync::Arc;

use downstack_protocol::codec::WireFormat;
use futures_util::StreamExt;
use serde::Serialize;
use tokio::time::sleep;

use super::bus::format_node_subject;
use super::{Cluster, HEARTBEAT_INTERVAL, is_loaded_locally};
use crate::error::ServiceResult;
use crate::services::AppState;
use crate::services::cluster_handle::{ClusterEvent, NodeRequest};

pub async fn run_request_loop(cluster: &Arc<Cluster>, state: &Arc<AppState>) -> Infallible {
    loop {
        let Some(mut messages) = cluster.bus.subscribe(format_node_subject(cluster.lease.node)).await else {
            sleep(HEARTBEAT_INTERVAL).await;
            continue;
        };
        while let Some(message) = messages.next().await {
            let Ok(request) = WireFormat::Json.decode(&message.payload) else { continue };
            let (cluster, state) = (Arc::clone(cluster), Arc::clone(state));
            tokio::spawn(async move {
                if let Some((response, subject)) =
                    handle_request(&cluster, &state, request).await.zip(message.reply)
                {
                    cluster.bus.publish(subject, response).await;
                }
            });
        }
    }
}

/// Returns `None` to send no response, in which case a broadcast is retried.
async fn handle_request(cluster: &Cluster, state: &AppState, request: NodeRequest) -> Option<Vec<u8>> {
    fn encode_json(response: impl Serialize) -> Option<Vec<u8>> {
        Some(WireFormat::Json.encode(&response))
    }
    match request {
        NodeRequest::Event(event) => {
            let result = apply_cluster_event(state, event).await;
            result
                .inspect_err(|error| tracing::warn!(%error, "could not apply a cluster event"))
                .ok()
                .and_then(encode_json)
        }
        NodeRequest::LeasesChanged => {
            cluster.lease_refresh_signal.notify_one();
            encode_json(())
        }
        NodeRequest::Eviction => {
            cluster.eviction_signal.notify_one();
            None
        }
        NodeRequest::IsOwner(key) => {
            encode_json(is_loaded_locally(state, &key).then_some(cluster.lease.node))
        }
        NodeRequest::FlushWrites => encode_json(state.games.flush_local_writes().await),
        NodeRequest::PublicRooms => encode_json(state.rooms.list_local_public_rooms()),
        NodeRequest::OnlinePlayers => encode_json(state.rooms.list_local_online_players()),
        NodeRequest::Load => encode_json(state.load.measure_local_load()),
        NodeRequest::PendingMatches(players) => encode_json(Vec::from_iter(
            players.into_iter().map(|player| state.notifier.list_local_matches(player)),
        )),
        NodeRequest::Feed { code, last_position } => {
            let update = match state.room_registry.get_room(&code) {
                Ok(room) => cluster.feed_publishers.renew_publication(room, last_position).await,
                Err(_) => None,
            };
            Some(WireFormat::Bincode.encode(&update))
        }
    }
}

async fn apply_cluster_event(state: &AppState, event: ClusterEvent) -> ServiceResult<()> {
    match event {
        ClusterEvent::AccountChanged(player) => {
            _ = state.player_events.reload_account_locally(player).await?
        }
        ClusterEvent::PlayerKicked(player, reason) => {
            state.player_events.kick_player_locally(player, &reason)
        }
        ClusterEvent::SessionsEnded(player, filter) => {
            state.authenticator.invalidate_player(player);
            state.player_events.sockets.close_sockets(player, &filter);
        }
        ClusterEvent::PolicyChanged => state.policy.reload_policy().await?,
        ClusterEvent::TournamentSetScheduled(players) => {
            state.matchmaker.dequeue_scheduled_players_locally(&players)
        }
        ClusterEvent::PendingMatchesChanged(players) => {
            players.into_iter().for_each(|player| state.notifier.mark_dirty(player, false))
        }
    }
    Ok(())
}
