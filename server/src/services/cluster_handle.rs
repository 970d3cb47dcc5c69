//! The services' view of the cluster. On a single node each operation has a trivial result.

use std::sync::Arc;

use axum::body::Bytes;
use downstack_engine::Random;
use downstack_protocol::ApiError;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::PlayerId;
use downstack_rooms::room_code;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::RwLockReadGuard;

use super::accounts::SessionFilter;
use crate::error::ServiceResult;
pub use crate::store::ResourceKey;
use crate::store::Store;

/// A node-to-node request. It is JSON with stable names, so that two releases can interoperate during an upgrade.
#[derive(Serialize, Deserialize)]
pub enum NodeRequest {
    #[serde(rename = "Notice")]
    Event(ClusterEvent),
    LeasesChanged,
    /// The receiver's rooms have been taken over.
    #[serde(rename = "Dismissal")]
    Eviction,
    /// Replaces the owner lookup during a database outage.
    #[serde(rename = "Holds")]
    IsOwner(ResourceKey),
    /// The response follows once the receiver's write queue is flushed.
    #[serde(rename = "Settle")]
    FlushWrites,
    PublicRooms,
    #[serde(rename = "PlayersPresent")]
    OnlinePlayers,
    Load,
    #[serde(rename = "Calls")]
    PendingMatches(Vec<PlayerId>),
    /// Starts or renews the publication of a room's feed.
    Feed {
        code: String,
        #[serde(rename = "have")]
        last_position: Option<FeedPosition>,
    },
}

/// A change that every node applies. Applying one is idempotent.
#[derive(Serialize, Deserialize)]
pub enum ClusterEvent {
    AccountChanged(PlayerId),
    #[serde(rename = "Expelled")]
    PlayerKicked(PlayerId, ApiError),
    SessionsEnded(PlayerId, SessionFilter),
    PolicyChanged,
    #[serde(rename = "CallsChanged")]
    PendingMatchesChanged(Vec<PlayerId>),
    #[serde(rename = "CalledToTournament")]
    TournamentSetScheduled(Vec<PlayerId>),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeedPosition {
    /// Random for each publication of a feed.
    #[serde(rename = "run")]
    pub stream_id: i64,
    #[serde(rename = "batches")]
    pub batch_count: u64,
}

/// Implemented by the cluster layer.
pub trait ClusterNode: Send + Sync {
    fn address(&self) -> &str;
    fn count_other_nodes(&self) -> usize;
    fn count_relayed_spectators(&self) -> usize;
    /// Whether both the database and NATS are unreachable, so that a takeover would go unnoticed.
    fn is_isolated(&self) -> bool;
    fn take_room_code(&self) -> Result<String, ApiError>;
    /// Returns `None` during a takeover.
    fn try_block_takeovers(&self) -> Option<RwLockReadGuard<'_, ()>>;
    /// Returns the responses that arrive before the timeout.
    fn request_all_nodes<'a>(&'a self, request: &'a NodeRequest) -> BoxFuture<'a, Vec<Bytes>>;
    /// Repeats `request` to each other node until it responds or leaves.
    fn broadcast_with_retry(self: Arc<Self>, request: NodeRequest);
}

#[derive(Clone)]
pub enum ClusterHandle {
    SingleNode,
    Node(Arc<dyn ClusterNode>),
}

/// While it is held, every room that the journal assigns to this node is open here.
pub struct TakeoverBlock<'a> {
    _guard: Option<RwLockReadGuard<'a, ()>>,
}

impl ClusterHandle {
    fn node(&self) -> Option<&Arc<dyn ClusterNode>> {
        match self {
            Self::SingleNode => None,
            Self::Node(node) => Some(node),
        }
    }

    pub fn address(&self) -> Option<String> {
        self.node().map(|node| node.address().into())
    }

    pub fn count_other_nodes(&self) -> usize {
        self.node().map_or(0, |node| node.count_other_nodes())
    }

    pub fn count_relayed_spectators(&self) -> usize {
        self.node().map_or(0, |node| node.count_relayed_spectators())
    }

    pub fn is_isolated(&self) -> bool {
        self.node().is_some_and(|node| node.is_isolated())
    }

    /// Returns a code that no other node will use.
    pub fn take_room_code(&self, random: &mut Random) -> Result<String, ApiError> {
        self.node().map_or_else(|| Ok(room_code::generate_room_code(random)), |node| node.take_room_code())
    }

    /// Returns `None` during a takeover.
    pub fn try_block_takeovers(&self) -> Option<TakeoverBlock<'_>> {
        match self {
            Self::SingleNode => Some(TakeoverBlock { _guard: None }),
            Self::Node(node) => Some(TakeoverBlock { _guard: Some(node.try_block_takeovers()?) }),
        }
    }

    pub async fn claim_resource(&self, store: &Store, key: &ResourceKey) -> ServiceResult<()> {
        if self.node().is_some() {
            store.nodes().claim_resource(key).await?;
        }
        Ok(())
    }

    /// Returns the responses that arrive before the timeout.
    pub async fn request_other_nodes<T: DeserializeOwned>(&self, request: &NodeRequest) -> Vec<T> {
        let Some(node) = self.node() else { return Vec::new() };
        let responses = node.request_all_nodes(request).await;
        responses.iter().filter_map(|response| WireFormat::Json.decode(response).ok()).collect()
    }

    pub fn broadcast_event(&self, event: ClusterEvent) {
        if let Some(node) = self.node() {
            Arc::clone(node).broadcast_with_retry(NodeRequest::Event(event));
        }
    }
}
