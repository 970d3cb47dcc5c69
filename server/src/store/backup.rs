//! Backup and restore, between either kind of database.

use std::path::Path;

use futures_util::TryStreamExt;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{AssertSqlSafe, Row, ValueRef, query, query_scalar};

use super::{Connection, DatabaseAddress, Store, StoreError, schema};

/// Every table with the schema version that added it, each after those that it refers to. `nodes` and `owners`
/// are excluded.
const TABLES: [(&str, i64); 19] = [
    ("games", 1),
    ("game_players", 1),
    ("replays", 1),
    ("players", 2),
    ("sessions", 2),
    ("tickets", 2),
    ("policy", 2),
    ("bests", 2),
    ("challenges", 2),
    ("ratings", 2),
    ("rivalries", 2),
    ("tournaments", 3),
    ("tournament_steps", 3),
    ("journal", 4),
    ("instance", 6),
    ("webhook_deliveries", 6),
    ("relabel_jobs", 6),
    ("game_rankings", 6),
    ("rated_wins", 6),
];
const MAX_ROWS_PER_INSERT: usize = 64;

impl Store {
    /// Writes a consistent snapshot to a new SQLite file of the same schema version. A server may be running.
    pub async fn write_backup(&self, path: &Path) -> Result<(), StoreError> {
        // The file is renamed only when complete, and never overwrites another.
        let directory =
            path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let temporary_path = tempfile::NamedTempFile::new_in(directory)?.into_temp_path();
        let mut source = Connection::open_for_maintenance(self.pool.address()).await?;
        if source.is_sqlite() {
            let encoded_path =
                percent_encode(temporary_path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
            query("VACUUM INTO $1").bind(format!("file:{encoded_path}?mode=rw")).execute(&mut source).await?;
            std::fs::File::options().write(true).open(&temporary_path)?.sync_all()?;
        } else {
            let version = schema::read_version(&mut source).await?;
            let mut target =
                Connection::open_for_maintenance(&DatabaseAddress::from_file(&temporary_path, false)).await?;
            schema::migrate_to_version(&mut target, version).await?;
            let copy_result = copy_tables(&mut source, &mut target, version).await;
            target.close().await;
            copy_result?;
        }
        source.close().await;
        Ok(temporary_path.persist_noclobber(path).map_err(|error| error.error)?)
    }

    /// Opens a SQLite file of any release without changing it, by migrating a copy in `temporary_directory`.
    pub async fn open_backup_copy(file: &Path, temporary_directory: &Path) -> Result<Self, StoreError> {
        let copy = Self::get_sqlite_path(temporary_directory);
        let copy_with_suffix = |suffix| {
            let [mut from, mut to] = [file, &copy].map(|path| path.as_os_str().to_owned());
            from.push(suffix);
            to.push(suffix);
            // Unlike `fs::copy`, this leaves the copy of a read-only file writable.
            std::io::copy(&mut std::fs::File::open(from)?, &mut std::fs::File::create(to)?)
        };
        copy_with_suffix("")?;
        // A server that was killed leaves its latest writes in the write-ahead log.
        match copy_with_suffix("-wal") {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        let open = async {
            Self::open_unchanged(DatabaseAddress::from_file(&copy, false)).await?;
            Self::open_file(&copy).await
        };
        open.await.map_err(|error| match error {
            StoreError::Uninitialized | StoreError::Corrupt(_) => StoreError::InvalidBackup,
            error => error,
        })
    }

    /// Copies `backup` in one transaction, or fails with `NotEmpty`. Returns the number of rows.
    pub async fn restore_backup(&self, backup: &Self) -> Result<u64, StoreError> {
        // A server that has only been started has no more than an admin's link and an empty journal.
        let select_any_data =
            "SELECT 1 FROM players UNION ALL SELECT 1 FROM games UNION ALL SELECT 1 FROM tournaments LIMIT 1";
        if query(select_any_data).fetch_optional(&self.pool).await?.is_some() {
            return Err(StoreError::NotEmpty);
        }
        // Spilled writes follow a later state than the backup's, and must not be applied on top of it.
        backup.instance().set_run_id(0).await?;
        let mut source = Connection::open_for_maintenance(backup.pool.address()).await?;
        let mut target = Connection::open_for_maintenance(self.pool.address()).await?;
        let copy_result = copy_tables(&mut source, &mut target, schema::get_latest_version()).await;
        tokio::join!(source.close(), target.close());
        Ok(copy_result?)
    }
}

/// Both must have the schema `version`. After an error, closing `target` rolls back.
async fn copy_tables(source: &mut Connection, target: &mut Connection, version: i64) -> sqlx::Result<u64> {
    let (is_from_sqlite, is_to_sqlite) = (source.is_sqlite(), target.is_sqlite());
    source
        .run_script(if is_from_sqlite { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" })
        .await?;
    target.run_script(if is_to_sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }).await?;
    let mut row_count = 0;
    for (table, _) in TABLES.into_iter().filter(|&(_, first_version)| first_version <= version) {
        // A migration may have put defaults there.
        query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut *target).await?;
        let count_rows = query_scalar::<_, i64>(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        let expected_row_count = row_count + count_rows.fetch_one(&mut *source).await? as u64;
        let rows = query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *source);
        let mut batches = rows.try_chunks(MAX_ROWS_PER_INSERT).map_err(|error| error.1);
        while let Some(rows) = batches.try_next().await? {
            row_count += insert_rows(target, is_to_sqlite, table, &rows).await?;
        }
        // If SQLite's thread dies, the stream ends early with no error.
        if row_count != expected_row_count {
            return Err(sqlx::Error::Protocol(format!(
                "copied {row_count} rows up to the end of {table}, expected {expected_row_count}"
            )));
        }
    }
    target.run_script("COMMIT").await?;
    // Otherwise some rows might still be in SQLite's write-ahead log, or PostgreSQL would plan for empty tables.
    target.run_script(if is_to_sqlite { "PRAGMA wal_checkpoint(TRUNCATE)" } else { "ANALYZE" }).await?;
    Ok(row_count)
}

async fn insert_rows(
    connection: &mut Connection,
    is_sqlite: bool,
    table: &str,
    rows: &[AnyRow],
) -> sqlx::Result<u64> {
    let (mut tuples, mut parameters) = (Vec::new(), Vec::new());
    for row in rows {
        let mut placeholders = Vec::new();
        for column in 0..row.len() {
            // A bound null would need its column's type, which SQLite does not give.
            if row.try_get_raw(column)?.is_null() {
                placeholders.push("NULL".into());
            } else {
                parameters.push((row, column));
                // SQLite resolves numbered placeholders in quadratic time.
                placeholders.push(if is_sqlite { "?".into() } else { format!("${}", parameters.len()) });
            }
        }
        tuples.push(format!("({})", placeholders.join(", ")));
    }
    let mut insert = query(AssertSqlSafe(format!("INSERT INTO {table} VALUES {}", tuples.join(", "))));
    for (row, column) in parameters {
        insert = match row.try_get_raw(column)?.type_info().kind() {
            AnyTypeInfoKind::Text => insert.bind(row.try_get::<String, _>(column)?),
            AnyTypeInfoKind::Blob => insert.bind(row.try_get::<Vec<u8>, _>(column)?),
            _ => insert.bind(row.try_get::<i64, _>(column)?),
        };
    }
    Ok(insert.execute(connection).await?.rows_affected())
}
