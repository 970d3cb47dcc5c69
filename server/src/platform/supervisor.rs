//! Restarts long-running tasks that panic.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::fault_injection::wait_for_injected_panic;

const RESTART_DELAY: Duration = Duration::from_millis(250);
/// A task that panics twice within this time is failing, until it has run this long without a panic.
const STABLE_DURATION: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Supervisor {
    restart_count: AtomicU64,
    /// When a critical task last panicked again soon after a restart.
    failed_at: Mutex<Option<Instant>>,
}

impl Supervisor {
    pub fn restart_count(&self) -> u64 {
        self.restart_count.load(Relaxed)
    }

    /// Whether there is a critical task that restarting has not fixed.
    pub fn has_failing_task(&self) -> bool {
        let failed_at = *self.failed_at.lock();
        failed_at.is_some_and(|time| time.elapsed() < STABLE_DURATION)
    }

    /// Runs the task that `create_task` returns until it completes. Repeated panics fail the readiness check.
    pub async fn run_critical<F: Future>(
        &self,
        name: &'static str,
        create_task: impl FnMut() -> F,
    ) -> F::Output {
        self.run_task(name, true, create_task).await
    }

    /// Like `run_critical`, for a task whose failure must not fail the readiness check.
    pub async fn run_isolated<F: Future>(
        &self,
        name: &'static str,
        create_task: impl FnMut() -> F,
    ) -> F::Output {
        self.run_task(name, false, create_task).await
    }

    async fn run_task<F: Future>(
        &self,
        name: &'static str,
        is_critical: bool,
        mut create_task: impl FnMut() -> F,
    ) -> F::Output {
        let mut last_panic_at = None::<Instant>;
        loop {
            let task = create_task();
            let task = async {
                tokio::select! {
                    biased;
                    output = task => output,
                    output = wait_for_injected_panic(name) => output,
                }
            };
            if let Ok(output) = AssertUnwindSafe(task).catch_unwind().await {
                return output;
            }
            tracing::error!(task = name, "a task panicked; restarting it");
            self.restart_count.fetch_add(1, Relaxed);
            let is_repeated =
                last_panic_at.replace(Instant::now()).is_some_and(|time| time.elapsed() < STABLE_DURATION);
            if is_repeated && is_critical {
                *self.failed_at.lock() = Some(Instant::now());
            }
            sleep(if is_repeated { 8 * RESTART_DELAY } else { RESTART_DELAY }).await;
        }
    }
}
