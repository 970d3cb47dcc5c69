use std::fmt::Debug;
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Long enough that only a hung test reaches it.
pub const TIMEOUT: Duration = Duration::from_secs(90);

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Polls `read_value` until `is_expected` accepts its result, and returns that result.
///
/// # Panics
/// After [`TIMEOUT`], with `description` and the last value.
pub async fn wait_until<T: Debug>(
    description: &str,
    mut read_value: impl AsyncFnMut() -> T,
    is_expected: impl Fn(&T) -> bool,
) -> T {
    let start_time = Instant::now();
    loop {
        let value = read_value().await;
        if is_expected(&value) {
            return value;
        }
        assert!(
            start_time.elapsed() < TIMEOUT,
            "timed out after {TIMEOUT:?} waiting for {description}; last value: {value:?}"
        );
        sleep(POLL_INTERVAL).await;
    }
}

/// [`wait_until`] `read_value` returns `Some`.
pub async fn wait_for_some<T: Debug>(description: &str, read_value: impl AsyncFnMut() -> Option<T>) -> T {
    wait_until(description, read_value, Option::is_some).await.unwrap()
}
