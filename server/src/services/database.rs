//! The services' timeouts for the database.

use std::time::Duration;

use crate::store::{Store, StoreResult, WriteQueue};

/// How long a request waits for the database before it continues without it.
pub const DATABASE_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the store once it has committed every write queued so far.
pub async fn flush_and_get_store(write_queue: &WriteQueue) -> StoreResult<&Store> {
    write_queue.flush_and_get_store(3 * DATABASE_TIMEOUT).await
}
