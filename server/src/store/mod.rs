//! Persistence: SQLite in the data directory, or PostgreSQL, under one set of queries.

mod address;
mod advisory_lock;
mod backup;
mod connection;
mod error;
mod player_name;
mod pool;
mod quarantine;
mod records;
mod schema;
mod spill;
pub mod tables;
mod write_queue;
mod writer;

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;

pub use self::address::DatabaseAddress;
pub use self::advisory_lock::{LockConnection, LockMode};
pub use self::connection::Connection;
pub use self::error::{StoreError, StoreResult};
pub use self::player_name::PlayerName;
use self::pool::{Pool, PooledConnection};
pub use self::records::{Record, SaveError};
pub use self::spill::has_spilled_writes;
pub use self::tables::challenges::StoredChallenge;
pub use self::tables::games::{GameRecord, StoredGame};
pub use self::tables::instance::PublicationClock;
pub use self::tables::journal::JournalSegment;
pub use self::tables::leaderboards::{LeaderboardKey, compute_rank_score};
pub use self::tables::nodes::{Lease, NodeId, ResourceKey, Takeover};
pub use self::tables::one_time_tokens::TokenPurpose;
pub use self::tables::players::{NewGuest, PlayerFlag, StoredPlayer};
pub use self::tables::ratings::RatedSet;
pub use self::tables::tournaments::{EventBatch, EventBatchRecord, TournamentMetadata};
pub use self::tables::webhook_deliveries::{NewDelivery, StoredDelivery};
pub use self::write_queue::{
    BatchNumber, DURABILITY_TIMEOUT, WriteQueue, WriteQueueHealth, WriteQueueOptions,
};
use crate::platform::fault_injection::DatabaseAccess;

const SQLITE_FILE: &str = "downstack.sqlite";

#[derive(Clone)]
pub struct Store {
    pool: Pool,
    /// The lease that every transaction checks, when there are several nodes.
    node: Option<NodeId>,
}

impl Store {
    pub fn get_sqlite_path(data_directory: &Path) -> PathBuf {
        data_directory.join(SQLITE_FILE)
    }

    pub async fn open_file(path: &Path) -> Result<Self, StoreError> {
        Self::open_address(DatabaseAddress::from_file(path, true)).await
    }

    /// Opens the database at a `postgres:` or `sqlite:` URL, and migrates it to the latest schema.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        Self::open_address(DatabaseAddress::parse(url)?).await
    }

    pub async fn open_address(address: DatabaseAddress) -> Result<Self, StoreError> {
        Self::open_and_prepare(address, async |connection| {
            schema::check_is_usable(connection).await?;
            schema::migrate_to_version(connection, schema::get_latest_version()).await
        })
        .await
    }

    /// Opens a database that a server of this release or an older one has initialized, without migrating it.
    pub async fn open_unchanged(address: DatabaseAddress) -> Result<Self, StoreError> {
        Self::open_and_prepare(address, async |connection| schema::read_version(connection).await.map(drop))
            .await
    }

    async fn open_and_prepare(
        address: DatabaseAddress,
        prepare: impl AsyncFnOnce(&mut Connection) -> Result<(), StoreError>,
    ) -> Result<Self, StoreError> {
        let _access = DatabaseAccess::acquire().await;
        let mut connection = Connection::open_for_maintenance(&address).await?;
        let result = prepare(&mut connection).await;
        connection.close().await;
        result.map_err(StoreError::classify_corruption)?;
        Ok(Self { pool: Pool::new(address), node: None })
    }

    async fn begin_transaction(&self) -> sqlx::Result<PooledConnection> {
        let mut transaction = self.pool.acquire().await?;
        transaction.begin_transaction().await?;
        if let Some(node) = self.node {
            tables::nodes::check_lease(&mut transaction, node).await?;
        }
        Ok(transaction)
    }

    /// Stores `records` in order, in one transaction.
    pub async fn save_records(&self, records: &[Record]) -> Result<(), SaveError> {
        let mut transaction = self.begin_transaction().await?;
        for (index, record) in records.iter().enumerate() {
            let result =
                AssertUnwindSafe(record.write_rows(&mut transaction, self.node)).catch_unwind().await;
            let result =
                result.unwrap_or_else(|_| Err(sqlx::Error::Encode("writing the record panicked".into())));
            result.map_err(|source| SaveError { record_index: Some(index), source })?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
