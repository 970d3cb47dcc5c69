//! One connection to either database. Every call on it has a timeout, which sqlx does not provide.

use std::io;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{
    Any, AssertSqlSafe, ConnectOptions, Either, Execute, Executor, PgConnection, SqlStr, SqliteConnection,
    raw_sql,
};
use sqlx_core::any::AnyConnectionBackend;

use super::DatabaseAddress;
use super::error::{FailureKind, classify_failure};
use crate::platform::fault_injection::receive_from_database;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For each statement, or each row of its result.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);
/// For migrations, integrity checks and backups, whose statements take time in proportion to the data.
const MAINTENANCE_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Debug)]
enum Driver {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Driver {
    fn as_backend(&mut self) -> &mut dyn AnyConnectionBackend {
        match self {
            Self::Sqlite(connection) => connection,
            Self::Postgres(connection) => connection,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ConnectionState {
    Idle,
    /// A call is running, or was cancelled.
    Busy,
    /// A call timed out, or lost the connection.
    Broken,
}

#[derive(Debug)]
pub struct Connection {
    driver: Driver,
    timeout: Duration,
    pub(super) state: ConnectionState,
}

pub(super) async fn run_with_timeout<T>(
    timeout: Duration,
    call: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    tokio::time::timeout(timeout, call).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no response within {timeout:?}")).into())
    })
}

fn get_state_after<T>(result: &sqlx::Result<T>) -> ConnectionState {
    match result.as_ref().map_err(classify_failure) {
        Err(FailureKind::Unreachable) => ConnectionState::Broken,
        _ => ConnectionState::Idle,
    }
}

impl Connection {
    pub async fn open(address: &DatabaseAddress) -> sqlx::Result<Self> {
        let connect = async {
            Ok(match address {
                DatabaseAddress::Sqlite(options) => Driver::Sqlite(options.connect().await?),
                DatabaseAddress::Postgres(options) => Driver::Postgres(options.connect().await?),
            })
        };
        let driver = run_with_timeout(CONNECT_TIMEOUT, connect).await?;
        let mut connection = Self { driver, timeout: STATEMENT_TIMEOUT, state: ConnectionState::Idle };
        connection.set_timeout(STATEMENT_TIMEOUT).await?;
        Ok(connection)
    }

    pub(super) async fn open_for_maintenance(address: &DatabaseAddress) -> sqlx::Result<Self> {
        let mut connection = Self::open(address).await?;
        connection.set_timeout(MAINTENANCE_TIMEOUT).await?;
        Ok(connection)
    }

    /// PostgreSQL is given the same limit, so that an abandoned connection releases its locks.
    /// Its keep-alive probes release them within 30 seconds if this host becomes unreachable.
    async fn set_timeout(&mut self, timeout: Duration) -> sqlx::Result<()> {
        if !self.is_sqlite() {
            let timeout_ms = timeout.as_millis();
            let settings = format!(
                "SET statement_timeout = {timeout_ms}; SET idle_in_transaction_session_timeout = {timeout_ms}; \
                 SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
            );
            self.execute(raw_sql(AssertSqlSafe(settings))).await?;
        }
        self.timeout = timeout;
        Ok(())
    }

    pub(super) fn is_sqlite(&self) -> bool {
        matches!(self.driver, Driver::Sqlite(_))
    }

    /// Runs statements that have no parameters and return no rows.
    pub async fn run_script(&mut self, statements: &'static str) -> sqlx::Result<()> {
        self.execute(raw_sql(statements)).await.map(drop)
    }

    pub(super) async fn ping(&mut self, timeout: Duration) -> sqlx::Result<()> {
        run_with_timeout(timeout, self.driver.as_backend().ping()).await
    }

    pub(super) async fn run_migrations(
        &mut self,
        migrator: &Migrator,
        version: i64,
    ) -> Result<(), MigrateError> {
        let migrate = async {
            Ok(match &mut self.driver {
                Driver::Sqlite(connection) => migrator.run_direct(Some(version), connection, false).await,
                Driver::Postgres(connection) => migrator.run_direct(Some(version), connection, false).await,
            })
        };
        run_with_timeout(self.timeout, migrate).await?
    }

    pub(super) async fn close(self) {
        let close = match self.driver {
            Driver::Sqlite(connection) => Box::new(connection).close(),
            Driver::Postgres(connection) => Box::new(connection).close(),
        };
        // The socket or file is released either way.
        _ = run_with_timeout(self.timeout, close).await;
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        mut query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let (arguments, is_persistent) = match query.take_arguments() {
            Ok(arguments) => (arguments, query.persistent()),
            Err(error) => return stream::iter([Err(sqlx::Error::Encode(error))]).boxed(),
        };
        let (timeout, state) = (self.timeout, &mut self.state);
        *state = ConnectionState::Busy;
        let items = self.driver.as_backend().fetch_many(query.sql(), is_persistent, arguments);
        let read_item = move |(mut items, state): (BoxStream<'e, _>, &'e mut ConnectionState)| async move {
            let item = run_with_timeout(timeout, receive_from_database(items.try_next())).await;
            if !matches!(item, Ok(Some(_))) {
                *state = get_state_after(&item);
            }
            Ok(item?.map(|item| (item, (items, state))))
        };
        stream::try_unfold((items, state), read_item).boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        self.fetch_all(query).map(|rows| Ok(rows?.into_iter().next())).boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        run_with_timeout(self.timeout, self.driver.as_backend().prepare_with(sql, parameters)).boxed()
    }
}
