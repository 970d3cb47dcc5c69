//! Renews this node's lease, and takes over the rooms of nodes whose leases expire.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::failure_detector::{FailureDetector, LEASE_DURATION};
use super::{Cluster, HEARTBEAT_INTERVAL, NodeError};
use crate::services::AppState;
use crate::services::cluster_handle::{ClusterNode, NodeRequest};
use crate::services::rooms::{RoomRegistry, merge_segments};
use crate::store::{Lease, LockConnection, StoreError, StoreResult};

/// Uses a dedicated `connection`, so that a busy node is not mistaken for a dead one.
pub async fn run_renewal_loop(
    cluster: Arc<Cluster>,
    registry: Arc<RoomRegistry>,
    mut connection: LockConnection,
    expired_leases: watch::Sender<Vec<Lease>>,
) -> NodeError {
    let (local_id, mut detector, mut renewed_at) =
        (cluster.lease.node, FailureDetector::default(), Instant::now());
    loop {
        let room_count = registry.room_count();
        let renewal = connection.run_with_lock(LEASE_DURATION / 2, async move |database| {
            Lease::renew(database, local_id, room_count).await
        });
        match renewal.await {
            Ok(Some(leases)) => {
                renewed_at = Instant::now();
                cluster.synchronize_remote_nodes(&leases);
                expired_leases.send_replace(detector.find_expired_leases(renewed_at, local_id, &leases));
            }
            Ok(None) | Err(StoreError::InUse) => return NodeError::Replaced,
            Err(error) => {
                tracing::warn!(%error, "could not renew this node's lease");
                detector = FailureDetector::default();
            }
        }
        cluster.is_lease_overdue.store(renewed_at.elapsed() > LEASE_DURATION, Relaxed);
        _ = timeout(HEARTBEAT_INTERVAL, cluster.lease_refresh_signal.notified()).await;
    }
}

pub async fn run_takeover_loop(
    cluster: Arc<Cluster>,
    state: Arc<AppState>,
    mut expired_leases: watch::Receiver<Vec<Lease>>,
) -> NodeError {
    while expired_leases.changed().await.is_ok() {
        let leases = expired_leases.borrow_and_update().clone();
        for lease in &leases {
            match take_over_rooms(&cluster, &state, Some(lease)).await {
                Ok(None) => {}
                Ok(Some(error)) => return error,
                Err(error) => tracing::warn!(%error, from = lease.address, "could not take over yet"),
            }
        }
    }
    NodeError::Replaced
}

/// Takes over the resources of the `expired` lease, and any that have no owner. After `Err` nothing has changed, but
/// after a [`NodeError`] this node may own rooms that it has not opened.
pub async fn take_over_rooms(
    cluster: &Arc<Cluster>,
    state: &AppState,
    expired: Option<&Lease>,
) -> StoreResult<Option<NodeError>> {
    let Some(mut takeover) = cluster.store.nodes().begin_takeover(cluster.lease.node, expired).await? else {
        return Ok(None);
    };
    let snapshots = merge_segments(&takeover.segments);
    let _guard = cluster.takeover_lock.write().await;
    let codes: Vec<&str> = snapshots.keys().map(String::as_str).collect();
    let segment =
        state.room_registry.context.journal.create_segment(codes.iter().copied().zip(snapshots.values()));
    takeover.assign_rooms(segment, &codes).await?;
    if let Err(error) = takeover.commit().await {
        return Ok(Some(NodeError::TakeoverInDoubt(error)));
    }
    if let Some(lease) = expired {
        tracing::info!(from = lease.address, rooms = snapshots.len(), "took over");
        // That node may still be running, disconnected only from the database.
        cluster.bus.send_notification(lease.node, &NodeRequest::Eviction).await;
        cluster.lease_refresh_signal.notify_one();
        Arc::clone(cluster).broadcast_with_retry(NodeRequest::LeasesChanged);
    }
    state.recovery.recover_rooms(snapshots).await;
    Ok(None)
}
