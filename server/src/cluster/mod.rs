//! Several nodes as one server. PostgreSQL records ownership, and NATS carries requests and spectator feeds.

mod bus;
mod failure_detector;
mod feed_publisher;
mod feed_relay;
mod lease;
pub mod proxy;
mod room_code_pool;
mod rpc;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::body::Bytes;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, ErrorCode};
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::{Notify, RwLock, RwLockReadGuard, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub use self::bus::Bus;
use self::feed_publisher::FeedPublishers;
pub use self::feed_relay::FeedRelay;
use self::feed_relay::FeedRelays;
use self::room_code_pool::RoomCodePool;
use crate::error::{ServiceError, ServiceResult};
use crate::platform::tokens;
use crate::services::cluster_handle::{ClusterNode, NodeRequest};
use crate::services::{AppState, DATABASE_TIMEOUT};
use crate::store::{Lease, LockConnection, NodeId, ResourceKey, Store, StoreError, StoreResult};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const BROADCAST_TIMEOUT: Duration = Duration::from_secs(600);

/// Why a node has to stop. Other nodes recover its rooms from the journal.
#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error("this node's lease expired, and another has taken over its rooms. Start it again")]
    Replaced,
    #[error("the database failed while this node was taking over rooms: {0}. Start it again")]
    TakeoverInDoubt(StoreError),
}

pub struct RemoteNode {
    pub id: NodeId,
    pub address: String,
    pub auth_token: String,
    /// Cancelled when its lease is gone.
    pub has_left: CancellationToken,
}

/// What a node's tasks take ownership of when the server starts.
pub struct NodeResources {
    pub lock_connection: LockConnection,
    /// Accepts the requests that other nodes forward.
    pub listener: TcpListener,
}

pub struct Cluster {
    pub lease: Lease,
    store: Store,
    bus: Arc<Bus>,
    remote_nodes: Mutex<HashMap<NodeId, Arc<RemoteNode>>>,
    room_codes: RoomCodePool,
    feed_publishers: FeedPublishers,
    pub feed_relays: FeedRelays,
    /// Write-locked while the database assigns rooms to this node that are not open here yet.
    takeover_lock: RwLock<()>,
    lease_refresh_signal: Notify,
    eviction_signal: Notify,
    is_lease_overdue: AtomicBool,
}

pub fn make_failover_error() -> ApiError {
    ErrorCode::Unavailable
        .with_message("This is moving to another machine, and will be back in a few seconds.")
}

impl Cluster {
    /// Other nodes reach this one at `address`. Also returns a store whose writes are fenced by the new lease.
    pub async fn join(store: Store, bus: Bus, address: String) -> StoreResult<(Arc<Self>, Store)> {
        let (node, auth_token) = (tokens::generate_numeric_id(), tokens::generate_token());
        let lease = Lease { node, address, auth_token, heartbeat_count: 0, room_count: 0 };
        let (store, bus) = (store.nodes().acquire_lease(&lease).await?, Arc::new(bus));
        let cluster = Self {
            lease,
            store: store.clone(),
            remote_nodes: Mutex::default(),
            room_codes: RoomCodePool::default(),
            feed_publishers: FeedPublishers::new(Arc::clone(&bus), node),
            feed_relays: FeedRelays::new(Arc::clone(&bus)),
            bus,
            takeover_lock: RwLock::new(()),
            lease_refresh_signal: Notify::new(),
            eviction_signal: Notify::new(),
            is_lease_overdue: false.into(),
        };
        Ok((Arc::new(cluster), store))
    }

    /// Recovers any unowned rooms, and returns the node's tasks.
    pub(crate) async fn start(
        self: &Arc<Self>,
        state: &Arc<AppState>,
        lock_connection: LockConnection,
    ) -> StoreResult<JoinSet<NodeError>> {
        let (mut tasks, (expiry_sender, expiry_receiver)) = (JoinSet::new(), watch::channel(Vec::new()));
        tasks.spawn(lease::run_renewal_loop(
            Arc::clone(self),
            Arc::clone(&state.room_registry),
            lock_connection,
            expiry_sender,
        ));
        self.room_codes.refill(&self.store).await?;
        if let Some(NodeError::TakeoverInDoubt(error)) = lease::take_over_rooms(self, state, None).await? {
            return Err(error);
        }
        tasks.spawn(lease::run_takeover_loop(Arc::clone(self), Arc::clone(state), expiry_receiver));
        let (cluster, state) = (Arc::clone(self), Arc::clone(state));
        tasks.spawn(async move {
            tokio::select! {
                () = cluster.eviction_signal.notified() => NodeError::Replaced,
                never = rpc::run_request_loop(&cluster, &state) => match never {},
                never = cluster.room_codes.run_refill_loop(&cluster.store) => match never {},
                never = state.notifier.run_notification_loop() => match never {},
            }
        });
        Ok(tasks)
    }

    /// Waits until every other node has reread the leases.
    pub(crate) async fn wait_until_discovered() {
        sleep(HEARTBEAT_INTERVAL.mul_f32(1.2)).await;
    }

    /// Causes an immediate takeover. Call only after every write has been committed.
    pub async fn leave(&self) {
        if self.store.nodes().release_lease().await.is_ok() {
            self.request_all_nodes(&NodeRequest::LeasesChanged).await;
        }
    }

    fn list_remote_nodes(&self) -> Vec<Arc<RemoteNode>> {
        self.remote_nodes.lock().values().cloned().collect()
    }

    fn synchronize_remote_nodes(&self, leases: &[Lease]) {
        let mut nodes = self.remote_nodes.lock();
        for (_, node) in nodes.extract_if(|&id, _| leases.iter().all(|lease| lease.node != id)) {
            node.has_left.cancel();
        }
        for Lease { node: id, address, auth_token, .. } in
            leases.iter().filter(|lease| lease.node != self.lease.node).cloned()
        {
            nodes.entry(id).or_insert_with(|| {
                Arc::new(RemoteNode { id, address, auth_token, has_left: CancellationToken::new() })
            });
        }
    }

    /// The first node that receives a request for a queue or a stored tournament claims it.
    async fn query_owner(&self, key: &ResourceKey) -> StoreResult<Option<NodeId>> {
        match (self.store.nodes().find_owner(key).await?, key) {
            (owner @ Some(_), _) | (owner, ResourceKey::Room(_)) => Ok(owner),
            (None, ResourceKey::Tournament(id))
                if !self.store.tournament_logs().has_tournament(id).await? =>
            {
                Ok(None)
            }
            (None, _) => self.store.nodes().claim_resource(key).await.map(Some),
        }
    }

    /// Returns the node to forward a request for `key` to, or `None` if this node should handle it.
    pub(crate) async fn find_remote_owner(
        &self,
        state: &AppState,
        key: ResourceKey,
    ) -> ServiceResult<Option<Arc<RemoteNode>>> {
        if is_loaded_locally(state, &key) {
            return Ok(None);
        }
        let owner = match timeout(DATABASE_TIMEOUT, self.query_owner(&key)).await {
            Ok(Ok(owner)) => owner.filter(|&owner| owner != self.lease.node),
            _ => {
                let responses = self.request_all_nodes(&NodeRequest::IsOwner(key)).await;
                let owner = responses
                    .iter()
                    .find_map(|response| WireFormat::Json.decode::<Option<NodeId>>(response).ok()?);
                Some(owner.ok_or(ServiceError::DatabaseTimeout { operation: "owner lookup" })?)
            }
        };
        let Some(id) = owner else {
            // The room may be in a takeover that has not finished.
            drop(self.takeover_lock.read().await);
            return Ok(None);
        };
        Ok(Some(self.remote_nodes.lock().get(&id).cloned().ok_or_else(make_failover_error)?))
    }
}

fn is_loaded_locally(state: &AppState, key: &ResourceKey) -> bool {
    match key {
        ResourceKey::Room(code) => state.room_registry.get_room(code).is_ok(),
        ResourceKey::Tournament(id) => state.tournaments.registry.find_loaded(id).is_some(),
        // Every node has queues, and only the database records whose are in use.
        ResourceKey::Queue(_) => false,
    }
}

impl ClusterNode for Cluster {
    fn address(&self) -> &str {
        &self.lease.address
    }

    fn count_other_nodes(&self) -> usize {
        self.remote_nodes.lock().len()
    }

    fn count_relayed_spectators(&self) -> usize {
        self.feed_relays.count_spectators()
    }

    fn is_isolated(&self) -> bool {
        self.is_lease_overdue.load(Relaxed) && !self.bus.is_connected()
    }

    fn take_room_code(&self) -> Result<String, ApiError> {
        self.room_codes.take_code()
    }

    fn try_block_takeovers(&self) -> Option<RwLockReadGuard<'_, ()>> {
        self.takeover_lock.try_read().ok()
    }

    fn request_all_nodes<'a>(&'a self, request: &'a NodeRequest) -> BoxFuture<'a, Vec<Bytes>> {
        let responses = join_all(
            self.list_remote_nodes().into_iter().map(|node| self.bus.send_request(node.id, request)),
        );
        Box::pin(async { responses.await.into_iter().flatten().collect() })
    }

    fn broadcast_with_retry(self: Arc<Self>, request: NodeRequest) {
        tokio::spawn(timeout(BROADCAST_TIMEOUT, async move {
            let (bus, request) = (&self.bus, &request);
            let send_until_acknowledged = |node: Arc<RemoteNode>| async move {
                while !node.has_left.is_cancelled() && bus.send_request(node.id, request).await.is_none() {
                    sleep(HEARTBEAT_INTERVAL).await;
                }
            };
            join_all(self.list_remote_nodes().into_iter().map(send_until_acknowledged)).await;
        }));
    }
}
