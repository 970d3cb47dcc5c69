//! The task that saves the changes of all rooms in one commit, off the rooms' path.

use std::convert::Infallible;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::time::Duration;

use downstack_rooms::driver::SNAPSHOT_INTERVAL_MS;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::journal::append_entry;
use super::{LiveRoom, RoomRegistry};
use crate::services::cluster_handle::ClusterHandle;
use crate::store::{JournalSegment, Record};

/// A checkpoint also purges closed rooms, and the names in them.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(300);
/// A segment is copied several times before it reaches the disk, and the allocator retains the peak.
const TARGET_SEGMENT_BYTES: usize = 32 * 1024;
const MIN_BYTES_BETWEEN_CHECKPOINTS: usize = 4 << 20;

pub struct JournalWriter {
    registry: Arc<RoomRegistry>,
    cluster: ClusterHandle,
    /// Collected but not queued. They are stored here because the loop can be cancelled between the two.
    pending_segments: Mutex<Vec<JournalSegment>>,
}

struct Round {
    byte_count: usize,
    /// Rooms that hold output until this revision is durable.
    waiting_rooms: Vec<(Arc<LiveRoom>, u64)>,
}

impl JournalWriter {
    pub fn new(registry: Arc<RoomRegistry>, cluster: ClusterHandle) -> Self {
        Self { registry, cluster, pending_segments: Mutex::default() }
    }

    pub async fn run_write_loop(&self) -> Infallible {
        let (journal, write_queue) = (&self.registry.context.journal, &self.registry.context.write_queue);
        let (mut checkpoint_at, mut checkpoint_bytes, mut bytes_since_checkpoint) = (None::<Instant>, 0, 0);
        loop {
            let is_checkpoint_due = checkpoint_at
                .is_none_or(|time| bytes_since_checkpoint > 0 && time.elapsed() > CHECKPOINT_INTERVAL)
                || bytes_since_checkpoint > MIN_BYTES_BETWEEN_CHECKPOINTS.max(2 * checkpoint_bytes);
            let round_number = journal.started_round_count.fetch_add(1, SeqCst) + 1;
            // During a takeover, a checkpoint would delete rooms that it does not contain.
            let takeover_block = self.cluster.try_block_takeovers();
            let is_checkpoint = is_checkpoint_due && takeover_block.is_some();
            let round = self.collect_snapshots(is_checkpoint);
            drop(takeover_block);
            self.queue_segments().await;
            bytes_since_checkpoint += round.byte_count;
            if is_checkpoint {
                (checkpoint_at, checkpoint_bytes, bytes_since_checkpoint) =
                    (Some(Instant::now()), round.byte_count, 0);
            }
            // While nothing can be made durable, changes accumulate in the rooms instead of in the queue.
            write_queue.wait_until_durable(write_queue.last_batch_number(), Duration::MAX).await;
            round
                .waiting_rooms
                .into_iter()
                .for_each(|(room, revision)| room.handle_durable_revision(revision));
            journal.durable_round.raise_to(round_number);
            _ = timeout(Duration::from_millis(SNAPSHOT_INTERVAL_MS), journal.is_flush_requested.notified())
                .await;
        }
    }

    /// Call at shutdown, after the loop and the rooms have stopped.
    pub async fn write_final_round(&self) {
        self.collect_snapshots(false);
        self.queue_segments().await;
    }

    async fn queue_segments(&self) {
        self.registry.context.journal.wait_for_results().await;
        let segments = std::mem::take(&mut *self.pending_segments.lock());
        let records = segments.into_iter().map(|segment| Record::Journal(Arc::new(segment)));
        self.registry.context.write_queue.add_batch(records.collect());
    }

    fn collect_snapshots(&self, is_checkpoint: bool) -> Round {
        let journal = &self.registry.context.journal;
        // Numbered first, so that everything that a checkpoint deletes is older than what it contains.
        let (mut segment, mut segments) =
            (JournalSegment { is_checkpoint, ..journal.create_segment([]) }, Vec::new());
        // Read before the registry, because a recovered room enters the registry before it leaves this map.
        if is_checkpoint {
            for (code, snapshot) in journal.unrecovered.lock().iter() {
                append_entry(code, Some(snapshot), &mut segment.body);
            }
        }
        let dirty_rooms = std::mem::take(&mut *journal.dirty_rooms.lock());
        let rooms = if is_checkpoint {
            self.registry.list_rooms()
        } else {
            dirty_rooms.iter().filter_map(Weak::upgrade).collect()
        };
        let mut waiting_rooms = Vec::new();
        for room in rooms {
            if segment.body.len() > TARGET_SEGMENT_BYTES {
                segments.push(std::mem::replace(&mut segment, journal.create_segment([])));
            }
            let revision = room.write_snapshot(is_checkpoint, |snapshot| {
                append_entry(&room.code, Some(snapshot), &mut segment.body)
            });
            waiting_rooms.extend(revision.map(|revision| (room, revision)));
        }
        segment.closed_room_codes = std::mem::take(&mut *journal.closed_room_codes.lock());
        segment.closed_room_codes.iter().for_each(|code| append_entry(code, None, &mut segment.body));
        segments.push(segment);
        let byte_count = segments.iter().map(|segment| segment.body.len()).sum();
        if byte_count > 0 || is_checkpoint {
            self.pending_segments.lock().extend(segments);
        }
        Round { byte_count, waiting_rooms }
    }
}
