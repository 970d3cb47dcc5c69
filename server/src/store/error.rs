//! Database errors, and which of them a retry can fix.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use sqlx::migrate::MigrateError;

pub type StoreResult<T> = Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error("the database query timed out after {timeout:?}")]
    Timeout { timeout: Duration },
    #[error("the write queue is full: {pending_count} batches in memory, limit {limit}")]
    BacklogFull { pending_count: usize, limit: usize },
    #[error("{pending_count} batches are still uncommitted after {timeout:?}")]
    FlushTimeout { pending_count: u64, timeout: Duration },
    #[error("the record may be among spilled writes that are not indexed or committed yet")]
    SpillNotIndexed,
    #[error("the database URL is invalid: {0}")]
    InvalidUrl(String),
    #[error(
        "the schema version is {found}, from a newer Downstack; this one supports up to {latest}, so update it"
    )]
    SchemaTooNew { found: i64, latest: i64 },
    #[error("the database has no schema: no Downstack server has used it")]
    Uninitialized,
    #[error("the file is not a complete Downstack backup")]
    InvalidBackup,
    #[error("the database already holds players or games. Choose an empty one")]
    NotEmpty,
    #[error("another server is using the database. To run several, give every one of them --nats")]
    InUse,
    #[error(
        "the file is damaged ({0}). Move it away and run `downstack restore` with a backup, or rebuild it with \
         `sqlite3 DAMAGED .recover | sqlite3 NEW`"
    )]
    Corrupt(String),
    #[error(
        "the database's encoding is {0}, which cannot represent every name. Create a database with ENCODING \
         'UTF8' TEMPLATE template0, and move any data to it with `downstack backup` and `downstack restore`"
    )]
    UnsupportedEncoding(String),
    #[error("the pending writes in {path} could not be applied: {source}")]
    Spill { path: PathBuf, source: sqlx::Error },
    #[error(transparent)]
    Migration(MigrateError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FailureKind {
    /// The database gave no response, so reads fail too.
    Unreachable,
    /// It responded, and would accept the same statement later: after a full disk or a lock, for example.
    Transient,
    /// It rejected the statement or its data.
    Rejected,
}

const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;
/// BUSY, LOCKED, NOMEM, READONLY, INTERRUPT, IOERR, FULL, CANTOPEN and PROTOCOL.
const SQLITE_TRANSIENT_CODES: [i32; 9] = [5, 6, 7, 8, 9, 10, 13, 14, 15];
/// SQLSTATE classes: connection, authorization, unknown database and operator intervention.
const POSTGRES_UNREACHABLE_CLASSES: [&str; 4] = ["08", "28", "3D", "57"];
/// Stale plan, transaction state, unknown statement, rollback, resources, locks and system errors.
const POSTGRES_TRANSIENT_CLASSES: [&str; 7] = ["0A", "25", "26", "40", "53", "55", "58"];

fn get_sqlite_primary_code(error: &sqlx::Error) -> Option<i32> {
    let error = error.as_database_error()?;
    error.try_downcast_ref::<sqlx::sqlite::SqliteError>()?;
    error.code()?.parse::<i32>().ok().map(|extended_code| extended_code & 0xff)
}

pub(super) fn classify_failure(error: &sqlx::Error) -> FailureKind {
    use sqlx::Error::{ColumnDecode, Database, Decode, Encode, InvalidArgument};
    match (error, get_sqlite_primary_code(error)) {
        (_, Some(code)) if SQLITE_TRANSIENT_CODES.contains(&code) => FailureKind::Transient,
        (_, Some(_)) | (ColumnDecode { .. } | Decode(_) | Encode(_) | InvalidArgument(_), _) => {
            FailureKind::Rejected
        }
        (Database(error), None) => match error.code().unwrap_or_default().get(..2).unwrap_or_default() {
            class if POSTGRES_UNREACHABLE_CLASSES.contains(&class) => FailureKind::Unreachable,
            class if POSTGRES_TRANSIENT_CLASSES.contains(&class) => FailureKind::Transient,
            _ => FailureKind::Rejected,
        },
        _ => FailureKind::Unreachable,
    }
}

impl StoreError {
    /// True for an outage, a timeout or a full queue, after which a retry may succeed. False for corrupt data,
    /// a misconfiguration or a bug.
    pub fn is_unavailable(&self) -> bool {
        use sqlx::Error::{ColumnIndexOutOfBounds, ColumnNotFound, RowNotFound, TypeNotFound};
        match self {
            Self::Database(
                RowNotFound | ColumnNotFound(_) | ColumnIndexOutOfBounds { .. } | TypeNotFound { .. },
            ) => false,
            Self::Database(source) | Self::Spill { source, .. } => {
                classify_failure(source) != FailureKind::Rejected
            }
            Self::File(_)
            | Self::Timeout { .. }
            | Self::BacklogFull { .. }
            | Self::FlushTimeout { .. }
            | Self::SpillNotIndexed
            | Self::InUse => true,
            Self::InvalidUrl(_)
            | Self::SchemaTooNew { .. }
            | Self::Uninitialized
            | Self::InvalidBackup
            | Self::NotEmpty
            | Self::Corrupt(_)
            | Self::UnsupportedEncoding(_)
            | Self::Migration(_) => false,
        }
    }

    /// Whether a write violated a unique index, as when two players register the same name concurrently.
    pub fn is_unique_violation(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.is_unique_violation())
    }

    /// Converts SQLite's corruption errors to `Corrupt`, whose message explains recovery.
    pub(super) fn classify_corruption(self) -> Self {
        match &self {
            Self::Database(error)
                if matches!(get_sqlite_primary_code(error), Some(SQLITE_CORRUPT | SQLITE_NOTADB)) =>
            {
                Self::Corrupt(error.to_string())
            }
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outages_are_unavailable_but_corrupt_data_and_bugs_are_not() {
        let is_unavailable = |error: sqlx::Error| StoreError::from(error).is_unavailable();
        assert!(is_unavailable(io::Error::from(io::ErrorKind::TimedOut).into()));
        assert!(is_unavailable(sqlx::Error::PoolClosed));
        assert!(StoreError::BacklogFull { pending_count: 1, limit: 1 }.is_unavailable());
        assert!(!is_unavailable(sqlx::Error::Decode("invalid JSON".into())));
        assert!(!is_unavailable(sqlx::Error::ColumnNotFound("name".into())));
    }
}
