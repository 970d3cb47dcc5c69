//! A write-behind queue. Rooms add batches of records without waiting, and reads see records that are still pending.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use downstack_protocol::http::{Account, GameResult};
use downstack_rooms::watch_code::WatchCodeCipher;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::quarantine::Quarantine;
use super::records::RecordKey;
use super::writer::{Writer, apply_abandoned_spills};
use super::{
    EventBatch, GameRecord, PublicationClock, Record, Store, StoreError, StoreResult, StoredChallenge,
    TournamentMetadata,
};
use crate::platform::async_counter::AsyncCounter;
use crate::platform::supervisor::Supervisor;
use crate::platform::tokens;

/// With this many batches neither committed nor spilled, new games keep their results but not their replays.
const MAX_BATCHES_IN_MEMORY: usize = 20_000;
/// How long a response waits for its data to become durable, before it is marked provisional.
pub const DURABILITY_TIMEOUT: Duration =
    Duration::from_millis(downstack_rooms::driver::DURABILITY_TIMEOUT_MS);

/// Batches are numbered from 1, in the order that they are added.
pub type BatchNumber = u64;

#[derive(Default)]
pub struct WriteQueueOptions {
    /// Past this size, the oldest replays are evicted.
    pub max_replay_bytes: Option<i64>,
    /// Where pending writes spill, and where rejected records are quarantined.
    pub data_directory: Option<PathBuf>,
}

pub struct WriteQueue {
    pub store: Store,
    pub clock: PublicationClock,
    pub watch_codes: WatchCodeCipher,
    pub supervisor: Arc<Supervisor>,
    pub(super) quarantine: Quarantine,
    state: Mutex<QueueState>,
    /// Batches that are in the database.
    pub(super) committed: AsyncCounter,
    /// Batches that would survive a crash: those committed, and those that a single server has spilled.
    pub(super) durable: AsyncCounter,
    pub(super) has_work: Notify,
    is_closed: AtomicBool,
}

#[derive(Default)]
pub(super) struct QueueState {
    /// The newest batches. Any older ones that are not yet committed have been spilled.
    pub batches: VecDeque<Vec<Record>>,
    pub added_count: u64,
    /// Pending records, for reads.
    pub index: HashMap<RecordKey, (BatchNumber, Record)>,
    /// True while some spilled records are missing from `index`, so that a miss is inconclusive.
    pub is_index_incomplete: bool,
    pub health: WriteQueueHealth,
}

/// Gauges and counters of the write queue, for health checks and metrics.
#[derive(Clone, Copy, Default)]
pub struct WriteQueueHealth {
    /// Batches that the database does not have yet.
    pub pending_count: u64,
    /// Pending batches that are only in memory.
    pub unsaved_count: u64,
    pub quarantined_count: u64,
    pub is_failing: bool,
    pub failure_count: u64,
    /// Whether the last write failed in a way that reads would too.
    pub is_unreachable: bool,
    pub commit_count: u64,
    pub commit_duration: Duration,
    pub stored_game_count: u64,
}

impl WriteQueue {
    /// Applies what an earlier run has spilled or quarantined, and starts the writer.
    pub async fn start(store: Store, options: WriteQueueOptions) -> Result<Arc<Self>, StoreError> {
        let (instance, data_directory) =
            (store.instance().load_or_create().await?, options.data_directory.as_deref());
        let quarantine = Quarantine::load(data_directory, &instance.secret)?;
        if let Some(directory) = data_directory {
            apply_abandoned_spills(&store, &quarantine, directory, instance.run_id).await?;
        }
        let run_id = store.node.unwrap_or_else(tokens::generate_numeric_id);
        store.instance().set_run_id(if store.node.is_some() { 0 } else { run_id }).await?;
        let queue = Arc::new(Self {
            // The spilled writes may hold a later reading.
            clock: store.instance().load_or_create().await?.clock,
            store,
            watch_codes: WatchCodeCipher::new(&instance.secret),
            supervisor: Arc::default(),
            quarantine,
            state: Mutex::default(),
            committed: AsyncCounter::default(),
            durable: AsyncCounter::default(),
            has_work: Notify::new(),
            is_closed: AtomicBool::new(false),
        });
        let writer = Writer::new(Arc::clone(&queue), options, run_id);
        let supervisor = Arc::clone(&queue.supervisor);
        tokio::spawn(async move { supervisor.run_critical("writer", || writer.run_write_loop()).await });
        Ok(queue)
    }

    pub(super) fn lock_state(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock()
    }

    /// Queues records that will be stored together. An empty `batch` has the number 0, which is always durable.
    pub fn add_batch(&self, mut batch: Vec<Record>) -> BatchNumber {
        if batch.is_empty() {
            return 0;
        }
        let mut state = self.lock_state();
        let batch_number = state.added_count + 1;
        for record in &mut batch {
            if let Record::Game(game) = record
                && state.batches.len() >= MAX_BATCHES_IN_MEMORY
            {
                tracing::warn!(
                    game = game.stored.result.id,
                    "the write queue is full; only the result is kept"
                );
                *game = Arc::new(game.without_replay());
            }
            if let Some(key @ (RecordKey::Session(_) | RecordKey::Game(_) | RecordKey::Challenge(_))) =
                record.to_key()
            {
                state.index.entry(key).or_insert_with(|| (batch_number, record.clone()));
            }
        }
        state.batches.push_back(batch);
        state.added_count = batch_number;
        self.has_work.notify_one();
        batch_number
    }

    pub fn get_health(&self) -> WriteQueueHealth {
        let (quarantined_count, state) = (self.quarantine.record_count() as u64, self.lock_state());
        let pending_count = state.added_count - self.committed.count();
        WriteQueueHealth {
            pending_count,
            unsaved_count: state.batches.len() as u64,
            quarantined_count,
            ..state.health
        }
    }

    pub fn is_backlog_full(&self) -> bool {
        self.check_capacity().is_err()
    }

    /// Fails with `BacklogFull` if optional writes, such as a new guest, must be rejected.
    pub fn check_capacity(&self) -> StoreResult<()> {
        match self.lock_state().batches.len() {
            ..MAX_BATCHES_IN_MEMORY => Ok(()),
            pending_count => Err(StoreError::BacklogFull { pending_count, limit: MAX_BATCHES_IN_MEMORY }),
        }
    }

    /// Rooms stop when the queue closes, so that no client receives a result that will not be stored.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::SeqCst)
    }

    pub fn last_batch_number(&self) -> BatchNumber {
        self.lock_state().added_count
    }

    /// Waits up to `timeout` for every batch queued before this call to commit. Returns the number still pending.
    pub async fn flush(&self, timeout: Duration) -> u64 {
        let batch_number = self.last_batch_number();
        _ = tokio::time::timeout(timeout, self.committed.wait_for_count(batch_number)).await;
        batch_number.saturating_sub(self.committed.count())
    }

    /// Returns the store once it has every batch queued before this call, or `FlushTimeout` after `timeout`.
    pub async fn flush_and_get_store(&self, timeout: Duration) -> StoreResult<&Store> {
        match self.flush(timeout).await {
            0 => Ok(&self.store),
            pending_count => Err(StoreError::FlushTimeout { pending_count, timeout }),
        }
    }

    /// Waits up to `timeout` for the batches up to `batch_number` to be durable. Returns whether they are.
    pub async fn wait_until_durable(&self, batch_number: BatchNumber, timeout: Duration) -> bool {
        tokio::time::timeout(timeout, self.durable.wait_for_count(batch_number)).await.is_ok()
    }

    /// Looks `key` up in the pending and quarantined records, and on a miss runs `query`.
    async fn read_through<T>(
        &self,
        key: RecordKey,
        read_record: impl FnOnce(Record) -> Option<T>,
        query: impl Future<Output = StoreResult<Option<T>>>,
    ) -> StoreResult<Option<T>> {
        let (pending, is_index_incomplete) = {
            let state = self.lock_state();
            (state.index.get(&key).map(|(_, record)| record.clone()), state.is_index_incomplete)
        };
        match pending.or_else(|| self.quarantine.find_record(&key)) {
            Some(record) => Ok(read_record(record)),
            None => match query.await? {
                None if is_index_incomplete => Err(StoreError::SpillNotIndexed),
                found => Ok(found),
            },
        }
    }

    /// A finished game, unless a broadcast delay still hides it.
    pub async fn find_public_game(&self, id: &str) -> StoreResult<Option<GameResult>> {
        let Some(id) = tokens::parse_id(id) else { return Ok(None) };
        let key = RecordKey::Game(id.into());
        let batch_number = self.lock_state().index.get(&key).map_or(0, |&(number, _)| number);
        let read_record = |record| into_game(record).map(|game| game.stored.clone());
        let stored = self.read_through(key, read_record, self.store.games().find_by_id(id)).await?;
        let Some(game) = stored.filter(|game| game.publish_at <= self.clock.now()) else { return Ok(None) };
        let is_provisional = !self.wait_until_durable(batch_number, DURABILITY_TIMEOUT).await;
        Ok(Some(GameResult { is_provisional, ..game.result }))
    }

    /// The replay file of a `game` from [`Self::find_public_game`], unless it was evicted or never stored.
    pub async fn find_replay(&self, game: &GameResult) -> StoreResult<Option<Vec<u8>>> {
        let read_record = |record| into_game(record)?.replay_file().map(<[u8]>::to_vec);
        let query = self.store.replays().find_file(&game.id);
        self.read_through(RecordKey::Game(game.id.clone()), read_record, query).await
    }

    pub async fn find_challenge(&self, id: &str) -> StoreResult<Option<Arc<StoredChallenge>>> {
        let read_record =
            |record| if let Record::Challenge(challenge) = record { Some(challenge) } else { None };
        let query = async { Ok(self.store.challenges().find_by_id(id).await?.map(Arc::new)) };
        self.read_through(RecordKey::Challenge(id.into()), read_record, query).await
    }

    pub async fn find_session(&self, token_hash: &str) -> StoreResult<Option<Account>> {
        let read_record =
            |record| if let Record::Guest(guest) = record { Some(guest.to_account()) } else { None };
        self.read_through(
            RecordKey::Session(token_hash.into()),
            read_record,
            self.store.sessions().find_account(token_hash),
        )
        .await
    }

    /// A tournament's event batches in order, including quarantined ones.
    pub async fn load_tournament(
        &self,
        id: &str,
    ) -> StoreResult<Option<(Arc<TournamentMetadata>, Vec<Arc<EventBatch>>)>> {
        // They are listed first, since a retry may move one into the database.
        let quarantined_records = self.quarantine.list_records();
        let (mut metadata, mut batches) = self.store.tournament_logs().load_tournament(id).await?;
        for record in quarantined_records {
            if let Record::TournamentEvents(entry) = record
                && entry.metadata.id == id
            {
                metadata.get_or_insert_with(|| Arc::clone(&entry.metadata));
                batches.insert(entry.number, Arc::clone(&entry.batch));
            }
        }
        Ok(metadata.map(|metadata| (metadata, batches.into_values().collect())))
    }

    /// The ids of the tournaments that this server has to resume.
    pub async fn list_running_tournaments(&self) -> StoreResult<Vec<String>> {
        let mut ids = self.store.tournament_logs().list_running_ids().await?;
        ids.extend(self.quarantine.list_records().iter().filter_map(|record| match record {
            Record::TournamentEvents(entry) if self.store.node.is_none() => Some(entry.metadata.id.clone()),
            _ => None,
        }));
        Ok(ids)
    }
}

fn into_game(record: Record) -> Option<Arc<GameRecord>> {
    if let Record::Game(game) = record { Some(game) } else { None }
}
