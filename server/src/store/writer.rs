//! The task that commits a [`WriteQueue`]'s batches in order, and spills them while the database is slow or down.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use super::error::{FailureKind, classify_failure};
use super::quarantine::Quarantine;
use super::records::SaveError;
use super::spill::{SpillLog, read_segment};
use super::{Record, Store, StoreError, StoreResult, WriteQueue, WriteQueueOptions};
use crate::platform::blocking::run_storage_task;
use crate::platform::wakeup_coalescing::CoalescingPauseGuard;

const MAX_BATCHES_PER_WRITE: usize = 256;
/// How long a commit may take before the pending batches are spilled.
const SPILL_DELAY: Duration = Duration::from_millis(250);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// A record that is rejected this many times consecutively is quarantined.
const MAX_ATTEMPT_COUNT: u32 = 3;
const QUARANTINE_RETRY_INTERVAL: Duration = Duration::from_secs(15);
/// Records that are spilled beyond this size cannot be read until the database has them.
const MAX_INDEXED_SPILL_BYTES: usize = 32 << 20;
/// Other nodes add replays too.
const REPLAY_RECOUNT_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Writer {
    queue: Arc<WriteQueue>,
    max_replay_bytes: Option<i64>,
    spill: Option<Arc<Mutex<Spill>>>,
}

struct Spill {
    log: SpillLog,
    /// Since the log was last empty.
    byte_count: usize,
    is_failing: bool,
}

/// The total size of the stored replays, as of a count and the writes since.
#[derive(Clone, Copy)]
struct ReplayUsage {
    byte_count: i64,
    counted_at: Instant,
}

/// Commits `records` in one transaction, without any that the database repeatedly rejects.
async fn commit_records(store: &Store, quarantine: &Quarantine, records: &[Record]) -> sqlx::Result<()> {
    let (mut records, mut rejected_index, mut attempt_count) = (records.to_vec(), None, 0);
    loop {
        while let Some(index) = records.iter().position(|record| quarantine.has_dependency_of(record)) {
            quarantine.add_record(&records.remove(index)).await?;
        }
        let Err(SaveError { record_index, source }) = store.save_records(&records).await else { break };
        let Some(index) = record_index.filter(|_| classify_failure(&source) == FailureKind::Rejected) else {
            return Err(source);
        };
        attempt_count = if rejected_index.replace(index) == Some(index) { attempt_count + 1 } else { 1 };
        if attempt_count == MAX_ATTEMPT_COUNT {
            match quarantine.add_record(&records[index]).await {
                Ok(path) => {
                    tracing::error!(error = %source, ?path, "the database rejects a record; it is quarantined")
                }
                Err(error) => {
                    tracing::error!(%error, "a rejected record could not be quarantined");
                    return Err(source);
                }
            }
            records.remove(index);
            rejected_index = None;
        }
    }
    records.iter().for_each(|record| quarantine.remove_record(record));
    Ok(())
}

/// Applies the writes that earlier runs left in `data_directory`, unless another server has written since.
pub(super) async fn apply_abandoned_spills(
    store: &Store,
    quarantine: &Quarantine,
    data_directory: &Path,
    last_run_id: i64,
) -> Result<(), StoreError> {
    for (run_id, mut log) in SpillLog::find_abandoned(data_directory)? {
        // A node's writes are fenced by its own lease, so they cannot cross a takeover.
        let node = (run_id != last_run_id).then_some(run_id);
        let store = Store { node, ..store.clone() };
        while let Some(segment) = log.seal_oldest() {
            if node.is_some() && !store.nodes().has_lease(run_id).await? {
                let directory = log.directory();
                tracing::warn!(
                    ?directory,
                    "ignoring pending writes of another database, or that a later server superseded"
                );
                break;
            }
            let apply = async { commit_records(&store, quarantine, &read_segment(&segment.path)?).await };
            apply.await.map_err(|source| StoreError::Spill { path: segment.path.clone(), source })?;
            log.remove_oldest()?;
            tracing::info!(path = ?segment.path, "applied pending writes");
        }
        if log.is_empty() {
            log.remove_oldest()?;
        }
    }
    Ok(())
}

impl Writer {
    pub fn new(queue: Arc<WriteQueue>, options: WriteQueueOptions, run_id: i64) -> Self {
        let spill = options.data_directory.map(|directory| {
            Arc::new(Mutex::new(Spill {
                log: SpillLog::new(&directory, run_id),
                byte_count: 0,
                is_failing: false,
            }))
        });
        Self { queue, max_replay_bytes: options.max_replay_bytes, spill }
    }

    pub async fn run_write_loop(&self) -> std::convert::Infallible {
        let (queue, mut replay_usage, mut next_retry) = (&self.queue, None, Instant::now());
        loop {
            let is_retry_due = next_retry <= Instant::now();
            if is_retry_due {
                next_retry = Instant::now() + QUARANTINE_RETRY_INTERVAL;
            }
            let write = async {
                let added_replay_bytes = self.commit_oldest_batches().await?;
                if is_retry_due {
                    self.retry_quarantined_records().await?;
                }
                self.enforce_replay_limit(replay_usage.take(), added_replay_bytes).await
            };
            match self.run_while_spilling(write).await {
                Ok(usage) => {
                    replay_usage = usage;
                    let health = &mut queue.lock_state().health;
                    (health.is_failing, health.is_unreachable) = (false, false);
                }
                Err(error) => {
                    // The failed transaction may or may not have been committed.
                    replay_usage = None;
                    self.record_failure(&error);
                    self.run_while_spilling(sleep(RETRY_INTERVAL)).await;
                    continue;
                }
            }
            while queue.get_health().pending_count == 0 && Instant::now() < next_retry {
                _ = timeout_at(next_retry, queue.has_work.notified()).await;
            }
        }
    }

    fn record_failure(&self, error: &StoreError) {
        let pending_count = self.queue.get_health().pending_count;
        tracing::error!(%error, pending_count, "could not write to the database; retrying");
        let health = &mut self.queue.lock_state().health;
        (health.is_failing, health.failure_count) = (true, health.failure_count + 1);
        health.is_unreachable = matches!(error, StoreError::Database(error) if classify_failure(error) == FailureKind::Unreachable);
    }

    /// Runs `work`. Once it has taken `SPILL_DELAY`, or immediately in an outage, batches are spilled as they arrive.
    async fn run_while_spilling<T>(&self, work: impl Future<Output = T>) -> T {
        let Some(spill) = &self.spill else { return work.await };
        let (has_finished, is_failing) =
            (CancellationToken::new(), self.queue.lock_state().health.is_failing);
        let work = async { (work.await, has_finished.cancel()).0 };
        let spill_batches = async {
            if !is_failing {
                has_finished.run_until_cancelled(sleep(SPILL_DELAY)).await?;
            }
            loop {
                while self.spill_oldest_batches(spill).await {}
                has_finished.run_until_cancelled(self.queue.has_work.notified()).await?;
            }
        };
        let (output, _): (T, Option<()>) = tokio::join!(biased; work, spill_batches);
        output
    }

    /// Moves the oldest batches from memory to the log. Returns whether it moved any.
    async fn spill_oldest_batches(&self, spill: &Arc<Mutex<Spill>>) -> bool {
        let (queue, spill) = (Arc::clone(&self.queue), Arc::clone(spill));
        let append = move || {
            // The lock spans the whole move, so a batch is always found in exactly one of the two.
            let spill = &mut *spill.lock();
            let batches: Vec<_> =
                queue.lock_state().batches.iter().take(MAX_BATCHES_PER_WRITE).cloned().collect();
            if batches.is_empty() {
                return false;
            }
            let append_result = spill.log.append(&batches);
            let was_failing = std::mem::replace(&mut spill.is_failing, append_result.is_err());
            match append_result {
                Ok(byte_count) => spill.byte_count += byte_count,
                Err(_) if was_failing => return false,
                Err(error) => {
                    let directory = spill.log.directory();
                    tracing::error!(%error, ?directory, "could not spill pending writes; they stay in memory");
                    return false;
                }
            }
            let mut state = queue.lock_state();
            state.batches.drain(..batches.len());
            if spill.byte_count > MAX_INDEXED_SPILL_BYTES {
                batches
                    .iter()
                    .flatten()
                    .filter_map(Record::to_key)
                    .for_each(|key| _ = state.index.remove(&key));
                state.is_index_incomplete = true;
            }
            // In a cluster the log is not durable: a successor takes over without reading it.
            if queue.store.node.is_none() {
                queue.durable.raise_to(state.added_count - state.batches.len() as u64);
            }
            true
        };
        run_storage_task(append).await.expect("spilling does not panic")
    }

    /// Commits the oldest segment, or else the oldest batches in memory. Returns the size of their replays.
    async fn commit_oldest_batches(&self) -> sqlx::Result<i64> {
        let queue = &self.queue;
        let (segment, batches) = self
            .run_with_spill_locked(|queue, spill| match spill.and_then(|spill| spill.log.seal_oldest()) {
                Some(segment) => (Some(segment), Vec::new()),
                None => {
                    (None, queue.lock_state().batches.iter().take(MAX_BATCHES_PER_WRITE).cloned().collect())
                }
            })
            .await;
        if segment.is_none() && batches.is_empty() {
            return Ok(0);
        }
        // A single batch is usually a journal segment, whose latency does not matter.
        let _pause_guard = (batches.len() != 1).then(CoalescingPauseGuard::acquire);
        let is_from_segment = segment.is_some();
        let batch_count = segment.as_ref().map_or(batches.len() as u64, |segment| segment.batch_count);
        let needs_thread =
            is_from_segment || batches.iter().flatten().any(|record| matches!(record, Record::Game(_)));
        let load_records = move || {
            let records =
                segment.map_or_else(|| Ok(batches.concat()), |segment| read_segment(&segment.path))?;
            let games = records
                .iter()
                .filter_map(|record| if let Record::Game(game) = record { Some(game) } else { None });
            let replay_sizes: Vec<usize> =
                games.map(|game| game.replay_file().map_or(0, <[u8]>::len)).collect();
            io::Result::Ok((records, replay_sizes))
        };
        let (records, replay_sizes) = if needs_thread {
            run_storage_task(load_records).await.map_err(io::Error::from)?
        } else {
            load_records()
        }?;

        let started_at = Instant::now();
        commit_records(&queue.store, &queue.quarantine, &records).await?;
        let (duration, game_count) = (started_at.elapsed(), replay_sizes.len() as u64);
        self.run_with_spill_locked(move |queue, spill| {
            if !is_from_segment && spill.as_ref().is_some_and(|spill| !spill.log.is_empty()) {
                // They were spilled meanwhile. They count as committed once their segment is deleted, or a restart would repeat them.
                return Ok(());
            }
            if let Some(spill) = spill.filter(|_| is_from_segment) {
                spill.log.remove_oldest()?;
                if spill.log.is_empty() {
                    spill.byte_count = 0;
                    queue.lock_state().is_index_incomplete = false;
                }
            }
            let mut state = queue.lock_state();
            if !is_from_segment {
                state.batches.drain(..batch_count as usize);
            }
            records.iter().filter_map(Record::to_key).for_each(|key| _ = state.index.remove(&key));
            state.health.commit_count += 1;
            state.health.commit_duration += duration;
            state.health.stored_game_count += game_count;
            queue.committed.add(batch_count);
            queue.durable.raise_to(queue.committed.count());
            io::Result::Ok(())
        })
        .await?;
        Ok(replay_sizes.iter().sum::<usize>() as i64)
    }

    /// Runs `update` between two appends to the log, and on a blocking thread if it may have to wait or do I/O.
    async fn run_with_spill_locked<T: Send + 'static>(
        &self,
        update: impl FnOnce(&WriteQueue, Option<&mut Spill>) -> T + Send + 'static,
    ) -> T {
        let Some(spill) = &self.spill else { return update(&self.queue, None) };
        if let Some(mut spill) = spill.try_lock()
            && spill.log.is_empty()
        {
            return update(&self.queue, Some(&mut spill));
        }
        let (queue, spill) = (Arc::clone(&self.queue), Arc::clone(spill));
        run_storage_task(move || update(&queue, Some(&mut spill.lock())))
            .await
            .expect("the update does not panic")
    }

    async fn retry_quarantined_records(&self) -> sqlx::Result<()> {
        for record in self
            .queue
            .quarantine
            .list_records()
            .into_iter()
            .filter(|record| !self.queue.quarantine.has_dependency_of(record))
        {
            match self.queue.store.save_records(std::slice::from_ref(&record)).await {
                Ok(()) => self.queue.quarantine.remove_record(&record),
                Err(error) if classify_failure(&error.source) == FailureKind::Rejected => {}
                Err(error) => return Err(error.source),
            }
        }
        Ok(())
    }

    async fn enforce_replay_limit(
        &self,
        usage: Option<ReplayUsage>,
        added_bytes: i64,
    ) -> StoreResult<Option<ReplayUsage>> {
        let (Some(max_bytes), store) = (self.max_replay_bytes, &self.queue.store) else { return Ok(None) };
        let is_current = |usage: &ReplayUsage| {
            store.node.is_none() || usage.counted_at.elapsed() < REPLAY_RECOUNT_INTERVAL
        };
        let mut usage = match usage.filter(is_current) {
            Some(usage) => ReplayUsage { byte_count: usage.byte_count + added_bytes, ..usage },
            None => ReplayUsage {
                byte_count: store.replays().sum_file_sizes().await?,
                counted_at: Instant::now(),
            },
        };
        usage.byte_count -= store.replays().evict_oldest(usage.byte_count - max_bytes).await?;
        Ok(Some(usage))
    }
}
