//! A dedicated PostgreSQL connection whose advisory lock marks the database as in use, until the process exits.

use std::time::Duration;

use sqlx::query;

use super::connection::{CONNECT_TIMEOUT, run_with_timeout};
use super::{Connection, DatabaseAddress, StoreError};
use crate::platform::tokens;

/// "Downstac" in ASCII.
const DATABASE_LOCK_KEY: i64 = 0x446f_776e_7374_6163;
const LOCK_NOT_AVAILABLE: &str = "55P03";
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockMode {
    /// For a single server.
    Exclusive,
    /// For the nodes of a cluster.
    Shared,
}

pub struct LockConnection {
    address: DatabaseAddress,
    mode: LockMode,
    application_name: String,
    connection: Option<Connection>,
}

impl LockConnection {
    pub async fn open(address: DatabaseAddress, mode: LockMode) -> Result<Self, StoreError> {
        let mut lock_connection = Self {
            address,
            mode,
            application_name: format!("downstack lock {}", tokens::generate_id()),
            connection: None,
        };
        lock_connection.run_with_lock(CONNECT_TIMEOUT, async |_| Ok(())).await?;
        Ok(lock_connection)
    }

    /// Runs `work` on the connection. After any error the connection is dropped, and the next call reconnects.
    pub async fn run_with_lock<T>(
        &mut self,
        timeout: Duration,
        work: impl AsyncFnOnce(&mut Connection) -> sqlx::Result<T>,
    ) -> Result<T, StoreError> {
        let attempt = async {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => self.connect_and_lock().await?,
            };
            let result = work(&mut connection).await?;
            self.connection = Some(connection);
            Ok(result)
        };
        run_with_timeout(timeout, async { Ok(attempt.await) }).await?
    }

    async fn connect_and_lock(&mut self) -> Result<Connection, StoreError> {
        let mut connection = Connection::open(&self.address).await?;
        connection.run_script("SET lock_timeout = '2s'").await?;
        terminate_connections(&mut connection, &self.application_name).await?;
        let lock = match self.mode {
            LockMode::Exclusive => {
                "SELECT 1 FROM set_config('application_name', $1, false), pg_advisory_lock($2)"
            }
            LockMode::Shared => {
                "SELECT 1 FROM set_config('application_name', $1, false), pg_advisory_lock_shared($2)"
            }
        };
        match query(lock).bind(&self.application_name).bind(DATABASE_LOCK_KEY).execute(&mut connection).await
        {
            Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(LOCK_NOT_AVAILABLE) => {
                Err(StoreError::InUse)
            }
            result => Ok(result.map(|_| connection)?),
        }
    }

    /// Reacquires the lock after each outage. Completes only if another server has acquired it first.
    pub async fn wait_until_lost(&mut self) {
        while !matches!(
            self.run_with_lock(2 * CONNECT_TIMEOUT, async |connection| connection
                .ping(CONNECT_TIMEOUT)
                .await)
                .await,
            Err(StoreError::InUse)
        ) {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }
}

/// Releases the locks of connections whose client is suspended or unreachable.
pub(super) async fn terminate_connections(
    connection: &mut Connection,
    application_name: &str,
) -> sqlx::Result<()> {
    let terminate =
        "SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = $1";
    query(terminate).bind(application_name).execute(connection).await.map(drop)
}
