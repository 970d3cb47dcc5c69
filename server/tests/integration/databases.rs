use std::path::Path;

use downstack_testkit::Postgres;
use sqlx::AssertSqlSafe;

use crate::harness::{Connection, DatabaseAddress};

/// Calls `check` with the URL of a new SQLite database, and then of a new PostgreSQL database.
pub async fn run_on_both_databases(check: impl AsyncFn(&str)) {
    let (directory, postgres) = (tempfile::tempdir().unwrap(), Postgres::start());
    check(&get_sqlite_url(&directory.path().join("store.sqlite"))).await;
    check(&postgres.url()).await;
}

pub fn get_sqlite_url(path: &Path) -> String {
    format!("sqlite:{}?mode=rwc", path.display())
}

pub async fn connect_to_database(url: &str) -> Connection {
    Connection::open(&DatabaseAddress::parse(url).unwrap()).await.unwrap()
}

pub async fn run_sql(url: &str, statements: &str) {
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connect_to_database(url).await).await.unwrap();
}

/// The one integer that `query` selects.
pub async fn query_count(url: &str, query: &str) -> i64 {
    sqlx::query_scalar(AssertSqlSafe(query)).fetch_one(&mut connect_to_database(url).await).await.unwrap()
}
