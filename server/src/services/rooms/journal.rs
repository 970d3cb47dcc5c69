//! The room journal: the format of its segments, and the state that rooms share with its writer.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use downstack_protocol::codec::{from_bincode, to_bincode};
use downstack_rooms::room::RoomSnapshot;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::LiveRoom;
use crate::platform::async_counter::AsyncCounter;
use crate::services::DATABASE_TIMEOUT;
use crate::store::{BatchNumber, JournalSegment, Record, StoreResult, WriteQueue};

/// A room's code and its snapshot, or `None` if it has closed.
type Entry = (String, Option<RoomSnapshot>);

pub struct Journal {
    write_queue: Arc<WriteQueue>,
    /// Rooms that may have unsaved changes.
    pub(super) dirty_rooms: Mutex<Vec<Weak<LiveRoom>>>,
    pub(super) closed_room_codes: Mutex<Vec<String>>,
    /// Snapshots of rooms that are not open yet, or cannot be decoded. Checkpoints retain them.
    pub unrecovered: Mutex<BTreeMap<String, RoomSnapshot>>,
    next_segment_number: AtomicI64,
    /// The segment numbers of the [`ResultBatch`]es that are not in the write queue yet.
    unqueued_results: Mutex<BTreeSet<i64>>,
    has_queued_result: Notify,
    pub(super) is_flush_requested: Notify,
    pub(super) started_round_count: AtomicU64,
    /// The writer's latest round that is durable.
    pub(super) durable_round: AsyncCounter,
}

/// A room's snapshot at an event, and the records that must be committed with it.
///
/// The journal's writer queues no later snapshot while this exists, so a crash cannot leave a room ahead of its
/// results. Dropping it queues it.
pub struct ResultBatch {
    journal: Arc<Journal>,
    segment_number: i64,
    records: Vec<Record>,
}

impl ResultBatch {
    pub fn push(&mut self, record: Record) {
        self.records.push(record);
    }

    pub fn queue(mut self) -> BatchNumber {
        self.journal.write_queue.add_batch(std::mem::take(&mut self.records))
    }
}

impl Drop for ResultBatch {
    fn drop(&mut self) {
        if !self.records.is_empty() {
            self.journal.write_queue.add_batch(std::mem::take(&mut self.records));
        }
        self.journal.unqueued_results.lock().remove(&self.segment_number);
        self.journal.has_queued_result.notify_waiters();
    }
}

impl Journal {
    /// Also returns the complete snapshot of every room that was open.
    pub async fn open(
        write_queue: Arc<WriteQueue>,
    ) -> StoreResult<(Arc<Self>, BTreeMap<String, RoomSnapshot>)> {
        let (segments, next_number) = write_queue.store.journal_segments().load_segments().await?;
        let journal = Self {
            write_queue,
            dirty_rooms: Mutex::default(),
            closed_room_codes: Mutex::default(),
            unrecovered: Mutex::default(),
            next_segment_number: AtomicI64::new(next_number),
            unqueued_results: Mutex::default(),
            has_queued_result: Notify::new(),
            is_flush_requested: Notify::new(),
            started_round_count: AtomicU64::new(0),
            durable_round: AsyncCounter::default(),
        };
        Ok((Arc::new(journal), merge_segments(&segments)))
    }

    pub(super) fn mark_dirty(&self, room: Weak<LiveRoom>) {
        self.dirty_rooms.lock().push(room);
    }

    pub fn mark_closed(&self, code: String) {
        self.unrecovered.lock().remove(&code);
        self.closed_room_codes.lock().push(code);
        self.request_flush();
    }

    pub(super) fn request_flush(&self) {
        self.is_flush_requested.notify_one();
    }

    /// Returns whether the current state of every room became durable within `DATABASE_TIMEOUT`.
    pub(super) async fn wait_for_flush(&self) -> bool {
        let next_round = self.started_round_count.load(SeqCst) + 1;
        self.request_flush();
        timeout(DATABASE_TIMEOUT, self.durable_round.wait_for_count(next_round)).await.is_ok()
    }

    /// `rooms` are codes with complete snapshots.
    pub fn create_segment<'a>(
        &self,
        rooms: impl IntoIterator<Item = (&'a str, &'a RoomSnapshot)>,
    ) -> JournalSegment {
        let mut body = Vec::new();
        rooms.into_iter().for_each(|(code, snapshot)| append_entry(code, Some(snapshot), &mut body));
        JournalSegment {
            number: self.next_segment_number.fetch_add(1, SeqCst),
            body,
            ..JournalSegment::default()
        }
    }

    /// Call with the room locked.
    pub(super) fn begin_result(self: &Arc<Self>, code: &str, snapshot: &RoomSnapshot) -> ResultBatch {
        let segment = self.create_segment([(code, snapshot)]);
        let segment_number = segment.number;
        self.unqueued_results.lock().insert(segment_number);
        ResultBatch {
            journal: Arc::clone(self),
            segment_number,
            records: vec![Record::Journal(Arc::new(segment))],
        }
    }

    /// Waits until every [`ResultBatch`] begun before this call is in the write queue.
    pub(super) async fn wait_for_results(&self) {
        let end_number = self.next_segment_number.load(SeqCst);
        loop {
            let notified = self.has_queued_result.notified();
            if self.unqueued_results.lock().first().is_none_or(|&number| number >= end_number) {
                return;
            }
            notified.await;
        }
    }
}

/// Entries are length-prefixed, so that a segment of any size can be decoded within the codec's limit.
pub(super) fn append_entry(code: &str, snapshot: Option<&RoomSnapshot>, body: &mut Vec<u8>) {
    let start = body.len();
    body.extend([0; 4]);
    to_bincode(&(code, snapshot), body);
    let length = (body.len() - start - 4) as u32;
    body[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

fn decode_entries(mut body: &[u8]) -> impl Iterator<Item = Entry> {
    std::iter::from_fn(move || {
        let (length, rest) = body.split_first_chunk()?;
        let entry;
        (entry, body) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(
            from_bincode(entry)
                .inspect_err(|error| tracing::error!(%error, "a journal entry cannot be decoded")),
        )
    })
    .flatten()
}

/// Returns the complete snapshot of each room that `segments`, in any order, leave open.
pub fn merge_segments(segments: &[Vec<u8>]) -> BTreeMap<String, RoomSnapshot> {
    let (mut rooms, mut closed_codes) = (BTreeMap::<String, Vec<RoomSnapshot>>::new(), HashSet::new());
    for (code, update) in segments.iter().flat_map(|body| decode_entries(body)) {
        match update {
            Some(update) => rooms.entry(code).or_default().push(update),
            None => _ = closed_codes.insert(code),
        }
    }
    let merge_updates = |(code, mut updates): (String, Vec<RoomSnapshot>)| {
        updates.sort_by_key(|update| update.revision);
        let mut snapshot = RoomSnapshot::default();
        updates.iter().for_each(|update| snapshot.apply_update(update));
        (code, snapshot)
    };
    rooms.into_iter().filter(|(code, _)| !closed_codes.contains(code)).map(merge_updates).collect()
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::store::Store;

    #[tokio::test]
    async fn writer_waits_only_for_earlier_results_and_a_dropped_result_is_queued() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open_file(&Store::get_sqlite_path(directory.path())).await.unwrap();
        let write_queue = WriteQueue::start(store, Default::default()).await.unwrap();
        let (journal, _) = Journal::open(Arc::clone(&write_queue)).await.unwrap();
        let earlier_result = journal.begin_result("1", &RoomSnapshot::default());
        let mut waiting = std::pin::pin!(journal.wait_for_results());
        assert!(waiting.as_mut().now_or_never().is_none());

        let _later_result = journal.begin_result("2", &RoomSnapshot::default());
        drop(earlier_result);
        assert!(waiting.now_or_never().is_some());
        assert_eq!(write_queue.last_batch_number(), 1);
    }
}
