//! Detects expired leases. No two clocks are compared: a node measures the time since each other node's last heartbeat
//! on its own clock, and only while its own reads of the database are uninterrupted.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::store::{Lease, NodeId};

pub const LEASE_DURATION: Duration = Duration::from_secs(8);
/// A longer gap between two reads means that the database or this node stalled, and the other nodes may have too.
const MAX_READ_GAP: Duration = Duration::from_millis(2500);
/// The node with the fewest rooms takes over first, and each other successor waits this much longer than the last.
const SUCCESSOR_DELAY: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct FailureDetector {
    /// Each node's heartbeat count, and when that count was first read.
    heartbeats: HashMap<NodeId, (i64, Instant)>,
    last_read_at: Option<Instant>,
}

impl FailureDetector {
    /// Records a read of all `leases`, and returns those that the node `local_id` should take over now.
    pub fn find_expired_leases(&mut self, now: Instant, local_id: NodeId, leases: &[Lease]) -> Vec<Lease> {
        if self.last_read_at.replace(now).is_some_and(|previous| now - previous > MAX_READ_GAP) {
            self.heartbeats.clear();
        }
        let get_first_read_time = |lease: &Lease| {
            self.heartbeats
                .get(&lease.node)
                .filter(|(count, _)| *count == lease.heartbeat_count)
                .map_or(now, |&(_, time)| time)
        };
        self.heartbeats = leases
            .iter()
            .map(|lease| (lease.node, (lease.heartbeat_count, get_first_read_time(lease))))
            .collect();

        let measure_age = |lease: &Lease| now - self.heartbeats[&lease.node].1;
        let mut successors: Vec<_> =
            leases.iter().filter(|lease| !lease.is_released() && measure_age(lease) < MAX_READ_GAP).collect();
        successors.sort_by_key(|lease| (lease.room_count, lease.node));
        let delay =
            SUCCESSOR_DELAY * successors.iter().take_while(|lease| lease.node != local_id).count() as u32;
        let has_expired = |lease: &&Lease| {
            measure_age(lease) >= if lease.is_released() { delay } else { LEASE_DURATION + delay }
        };
        leases.iter().filter(|lease| lease.node != local_id).filter(has_expired).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first of `seconds` at which `local_id` takes over node 3, whose `heartbeat_count` is constant.
    /// Node 1 has the fewest rooms.
    fn find_takeover_second(
        local_id: NodeId,
        heartbeat_count: i64,
        seconds: impl IntoIterator<Item = u64>,
    ) -> Option<u64> {
        let (start_time, mut detector) = (Instant::now(), FailureDetector::default());
        let create_lease = |node, heartbeat_count| Lease {
            node,
            address: String::new(),
            auth_token: String::new(),
            heartbeat_count,
            room_count: node,
        };
        seconds.into_iter().find(|&second| {
            let leases = [
                create_lease(1, second as i64),
                create_lease(2, second as i64),
                create_lease(3, heartbeat_count),
            ];
            let expired =
                detector.find_expired_leases(start_time + Duration::from_secs(second), local_id, &leases);
            assert!(expired.iter().all(|lease| lease.node == 3));
            !expired.is_empty()
        })
    }

    #[test]
    fn least_loaded_node_takes_over_at_expiry_and_the_next_after_a_delay() {
        assert_eq!([1, 2].map(|local_id| find_takeover_second(local_id, 7, 0..30)), [Some(8), Some(10)]);
    }

    #[test]
    fn released_lease_is_taken_over_immediately() {
        assert_eq!(find_takeover_second(1, -1, 0..30), Some(0));
    }

    #[test]
    fn lease_duration_restarts_after_an_outage() {
        assert_eq!(find_takeover_second(1, 7, (0..7).chain(60..90)), Some(68));
    }
}
