//! Migrations, and the checks that a server makes before it uses a database.

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::query_scalar;

use super::{Connection, StoreError};

/// Never edit a released migration, even its comments: databases store its checksum.
static MIGRATOR: Migrator = sqlx_macros::migrate!("./migrations");

pub(super) fn get_latest_version() -> i64 {
    MIGRATOR.iter().last().map_or(0, |migration| migration.version)
}

pub(super) async fn read_version(connection: &mut Connection) -> Result<i64, StoreError> {
    let find_table = match connection.is_sqlite() {
        true => "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'",
        false => "SELECT COUNT(to_regclass('_sqlx_migrations'))",
    };
    if query_scalar::<_, i64>(find_table).fetch_one(&mut *connection).await? == 0 {
        return Err(StoreError::Uninitialized);
    }
    match query_scalar("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations").fetch_one(connection).await?
    {
        0 => Err(StoreError::Uninitialized),
        version if version <= get_latest_version() => Ok(version),
        found => Err(StoreError::SchemaTooNew { found, latest: get_latest_version() }),
    }
}

pub(super) async fn migrate_to_version(connection: &mut Connection, version: i64) -> Result<(), StoreError> {
    if connection.is_sqlite() {
        // Readers, such as a backup, then never block the writer. The mode persists in the file.
        connection.run_script("PRAGMA journal_mode = WAL").await?;
    }
    connection.run_migrations(&MIGRATOR, version).await.map_err(|error| match error {
        MigrateError::VersionMissing(found) => {
            StoreError::SchemaTooNew { found, latest: get_latest_version() }
        }
        error => StoreError::Migration(error),
    })
}

/// Fails if the database would permanently reject some valid records.
pub(super) async fn check_is_usable(connection: &mut Connection) -> Result<(), StoreError> {
    if connection.is_sqlite() {
        let report: String = query_scalar("PRAGMA quick_check(1)").fetch_one(connection).await?;
        return if report == "ok" { Ok(()) } else { Err(StoreError::Corrupt(report.replace('\n', " "))) };
    }
    let encoding: String =
        query_scalar("SELECT current_setting('server_encoding')").fetch_one(connection).await?;
    // SQL_ASCII stores any bytes unchanged.
    if matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        Ok(())
    } else {
        Err(StoreError::UnsupportedEncoding(encoding))
    }
}
