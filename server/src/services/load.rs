//! Load and health. Everything is sampled on request, so that games pay nothing for it.

use std::cmp::Reverse;
use std::sync::Arc;

use downstack_protocol::http::{NodeLoad, RoomLoad, ServerLoad};
use downstack_protocol::{Millis, RoomStatus};

use super::DATABASE_TIMEOUT;
use super::cluster_handle::{ClusterHandle, NodeRequest};
use super::rooms::{RoomContext, RoomRegistry};
use super::tournaments::TournamentRegistry;
use crate::platform::clock::MonotonicClock;
use crate::store::WriteQueueHealth;

const MAX_LISTED_ROOMS: usize = 100;

pub enum Readiness {
    Ready,
    DatabaseFailing,
    RecordsQuarantined,
    Stopping,
    Isolated,
    TaskFailing,
    BacklogFull,
}

pub struct LoadMonitor {
    context: Arc<RoomContext>,
    registry: Arc<RoomRegistry>,
    tournaments: Arc<TournamentRegistry>,
    cluster: ClusterHandle,
}

impl LoadMonitor {
    pub fn new(
        registry: Arc<RoomRegistry>,
        tournaments: Arc<TournamentRegistry>,
        cluster: ClusterHandle,
    ) -> Self {
        Self { context: Arc::clone(&registry.context), registry, tournaments, cluster }
    }

    pub fn get_write_health(&self) -> WriteQueueHealth {
        self.context.write_queue.get_health()
    }

    pub fn count_task_restarts(&self) -> u64 {
        self.context.write_queue.supervisor.restart_count()
    }

    pub fn measure_stalled_ms(&self) -> Millis {
        self.context.disruptions.measure_totals(self.context.clock.now()).stalled_ms
    }

    /// Returns whether every write queued so far was committed within `DATABASE_TIMEOUT`.
    pub async fn wait_for_commit(&self) -> bool {
        self.context.write_queue.flush(DATABASE_TIMEOUT).await == 0
    }

    pub fn check_readiness(&self) -> Readiness {
        let (write_queue, health) = (&self.context.write_queue, self.get_write_health());
        if write_queue.is_closed() {
            Readiness::Stopping
        } else if self.cluster.is_isolated() {
            Readiness::Isolated
        } else if write_queue.supervisor.has_failing_task() {
            Readiness::TaskFailing
        } else if write_queue.is_backlog_full() {
            Readiness::BacklogFull
        } else if health.is_failing {
            Readiness::DatabaseFailing
        } else if health.quarantined_count > 0 {
            Readiness::RecordsQuarantined
        } else {
            Readiness::Ready
        }
    }

    pub fn measure_node_load(&self) -> NodeLoad {
        let health = self.get_write_health();
        let mut load = NodeLoad {
            address: self.cluster.address(),
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_ms: self.context.clock.now() - MonotonicClock::START_MS,
            rooms: self.registry.room_count() as u64,
            games: 0,
            players: 0,
            spectators: self.cluster.count_relayed_spectators() as u64,
            bots: self.registry.bots.quota.used_count() as u64,
            tournaments: self.tournaments.loaded_count() as u64,
            connections: self.context.admission.connection_count() as u64,
            pending_write_count: health.pending_count,
            quarantined_record_count: health.quarantined_count,
            is_database_failing: health.is_failing,
            cpu_ms: cpu_time::ProcessTime::try_now().map_or(0, |time| time.as_duration().as_millis() as u64),
            memory_bytes: read_resident_bytes(),
        };
        for summary in &self.context.summaries {
            load.spectators += summary.spectator_count as u64;
            load.games += u64::from(summary.listing.status == RoomStatus::Playing);
            load.players += summary.online_players.len() as u64;
        }
        load
    }

    pub async fn measure_cluster_load(&self) -> ServerLoad {
        let mut load = self.measure_local_load();
        for other in self.cluster.request_other_nodes::<ServerLoad>(&NodeRequest::Load).await {
            load.nodes.extend(other.nodes);
            load.rooms.extend(other.rooms);
        }
        load.nodes.sort_by(|left, right| left.address.cmp(&right.address));
        retain_busiest_rooms(&mut load.rooms);
        load
    }

    pub fn measure_local_load(&self) -> ServerLoad {
        let node = self.measure_node_load();
        let rooms = self.context.summaries.iter().map(|summary| RoomLoad {
            listing: summary.listing.clone(),
            is_public: summary.is_public,
            spectators: summary.spectator_count as u64,
            node: node.address.clone(),
        });
        let mut rooms = rooms.collect();
        retain_busiest_rooms(&mut rooms);
        ServerLoad { nodes: vec![node], rooms }
    }
}

fn retain_busiest_rooms(rooms: &mut Vec<RoomLoad>) {
    rooms.sort_by_cached_key(|room| {
        (Reverse(room.spectators + room.listing.players.len() as u64), room.listing.code.clone())
    });
    rooms.truncate(MAX_LISTED_ROOMS);
}

fn read_resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}
