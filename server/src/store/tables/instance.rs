//! The row that identifies a database, and the clock that is persisted in it.

use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};
use tokio::time::Instant;

use crate::platform::clock::get_unix_time_ms;
use crate::platform::tokens;
use crate::store::{Connection, Store, StoreResult};

pub(in crate::store) struct Instance {
    pub secret: Vec<u8>,
    /// The last single server to start, or 0.
    pub run_id: i64,
    pub clock: PublicationClock,
}

/// The clock of broadcast delays, in milliseconds close to Unix time. Unlike the wall clock it never steps,
/// and it continues from its stored reading after a restart.
#[derive(Clone, Copy)]
pub struct PublicationClock {
    started: Instant,
    started_at_ms: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ClockReading {
    clock_ms: i64,
    /// `clock_ms` minus the wall clock.
    offset_ms: i64,
}

impl PublicationClock {
    pub fn now(self) -> i64 {
        self.started_at_ms + self.started.elapsed().as_millis() as i64
    }

    /// The `publish_at` of an event that happens now. It is 0 with no delay.
    pub fn get_publish_at(self, delay_ms: u64) -> i64 {
        if delay_ms > 0 { self.now() + delay_ms as i64 } else { 0 }
    }

    pub fn take_reading(self) -> ClockReading {
        let clock_ms = self.now();
        ClockReading { clock_ms, offset_ms: clock_ms - get_unix_time_ms() }
    }
}

impl ClockReading {
    pub(in crate::store) async fn write_rows(self, connection: &mut Connection) -> sqlx::Result<()> {
        let update = query("UPDATE instance SET clock_ms = $1, clock_offset_ms = $2 WHERE clock_ms < $1");
        update.bind(self.clock_ms).bind(self.offset_ms).execute(connection).await.map(drop)
    }
}

#[derive(Clone, Copy)]
pub(in crate::store) struct InstanceTable<'a>(pub(super) &'a Store);

impl InstanceTable<'_> {
    pub(in crate::store) async fn load_or_create(self) -> StoreResult<Instance> {
        let insert = query("INSERT INTO instance VALUES (1, $1, 0, 0, 0) ON CONFLICT DO NOTHING");
        insert.bind(&tokens::generate_seed().0[..]).execute(&self.0.pool).await?;
        let select = query_as("SELECT secret, run_id, clock_ms, clock_offset_ms FROM instance");
        let (secret, run_id, clock_ms, offset_ms): (_, _, i64, i64) = select.fetch_one(&self.0.pool).await?;
        let clock = PublicationClock {
            started: Instant::now(),
            started_at_ms: clock_ms.max(get_unix_time_ms() + offset_ms),
        };
        Ok(Instance { secret, run_id, clock })
    }

    /// Invalidates the spilled writes of any earlier single server.
    pub(in crate::store) async fn set_run_id(self, run_id: i64) -> StoreResult<()> {
        query("UPDATE instance SET run_id = $1").bind(run_id).execute(&self.0.pool).await?;
        Ok(())
    }
}
