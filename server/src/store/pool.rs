//! A connection pool that reuses a connection only after its last call has completed.
//! sqlx's own pool pings a returned connection with no timeout, so an unresponsive one would never release its permit.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use parking_lot::Mutex;
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, Either, Execute, Executor, SqlStr};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::DatabaseAddress;
use super::connection::{CONNECT_TIMEOUT, Connection, ConnectionState, run_with_timeout};
use crate::platform::fault_injection::DatabaseAccess;

const MAX_CONNECTION_COUNT: u32 = 4;
const PING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Pool(Arc<PoolState>);

struct PoolState {
    address: DatabaseAddress,
    idle_connections: Mutex<Vec<Connection>>,
    permits: Arc<Semaphore>,
}

impl Pool {
    pub fn new(address: DatabaseAddress) -> Self {
        let permits = Arc::new(Semaphore::new(MAX_CONNECTION_COUNT as usize));
        Self(Arc::new(PoolState { address, idle_connections: Mutex::default(), permits }))
    }

    pub fn address(&self) -> &DatabaseAddress {
        &self.0.address
    }

    pub async fn acquire(&self) -> sqlx::Result<PooledConnection> {
        let acquire_permits = async {
            let permit =
                Arc::clone(&self.0.permits).acquire_owned().await.map_err(|_| sqlx::Error::PoolClosed)?;
            Ok((permit, DatabaseAccess::acquire().await))
        };
        let (permit, access) = run_with_timeout(CONNECT_TIMEOUT, acquire_permits).await?;
        let mut connection = match self.take_idle_connection().await {
            Some(connection) => connection,
            None => Connection::open(self.address()).await?,
        };
        if let Some(statements) = access.get_injected_statements() {
            connection.run_script(statements).await?;
        }
        let checkout = Checkout { connection, _access: access, _permit: permit };
        Ok(PooledConnection { checkout: Some(checkout), pool: self.clone(), is_in_transaction: false })
    }

    async fn take_idle_connection(&self) -> Option<Connection> {
        // It is out of the list during the ping, so cancelling the caller also discards it.
        let mut connection = self.0.idle_connections.lock().pop()?;
        if !connection.is_sqlite() && connection.ping(PING_TIMEOUT).await.is_err() {
            self.0.idle_connections.lock().clear();
            return None;
        }
        Some(connection)
    }

    fn release_connection(&self, checkout: Checkout) {
        match checkout.connection.state {
            ConnectionState::Idle => self.0.idle_connections.lock().push(checkout.connection),
            ConnectionState::Busy => {}
            // The idle connections have probably failed too, and detecting that would cost a timeout for each.
            ConnectionState::Broken => self.0.idle_connections.lock().clear(),
        }
    }

    /// Waits for the connections that are in use.
    pub async fn close(&self) {
        let _all_permits = self.0.permits.acquire_many(MAX_CONNECTION_COUNT).await;
        self.0.permits.close();
        let connections = std::mem::take(&mut *self.0.idle_connections.lock());
        for connection in connections {
            connection.close().await;
        }
    }
}

struct Checkout {
    connection: Connection,
    _access: DatabaseAccess,
    _permit: OwnedSemaphorePermit,
}

/// Dropping it rolls back any open transaction.
pub(super) struct PooledConnection {
    /// `None` only while it is dropped.
    checkout: Option<Checkout>,
    pool: Pool,
    is_in_transaction: bool,
}

impl PooledConnection {
    pub async fn begin_transaction(&mut self) -> sqlx::Result<()> {
        self.is_in_transaction = true;
        // SQLite would otherwise fail, without waiting, a transaction that reads and then writes after another has.
        let statement = if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" };
        self.run_script(statement).await
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.run_script("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }
}

impl Deref for PooledConnection {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.checkout.as_ref().expect("`checkout` is set until drop").connection
    }
}

impl DerefMut for PooledConnection {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.checkout.as_mut().expect("`checkout` is set until drop").connection
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let (Some(mut checkout), pool) = (self.checkout.take(), self.pool.clone()) else { return };
        if !self.is_in_transaction || checkout.connection.state != ConnectionState::Idle {
            return pool.release_connection(checkout);
        }
        // Closing it would also roll back, but SQLite cannot reopen its log on a full disk.
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(async move {
                // It fails harmlessly if SQLite has already rolled back.
                _ = checkout.connection.run_script("ROLLBACK").await;
                pool.release_connection(checkout);
            });
        }
    }
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Pool").finish_non_exhaustive()
    }
}

impl<'c> Executor<'c> for &'c Pool {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let items = async move { self.acquire().await?.fetch_many(query).try_collect::<Vec<_>>().await };
        items.map_ok(|items| stream::iter(items).map(Ok)).try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        async move { self.acquire().await?.fetch_optional(query).await }.boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        async move { self.acquire().await?.prepare_with(sql, parameters).await }.boxed()
    }
}
