//! Bounded pools for work that would block a runtime thread.

use std::num::NonZero;
use std::sync::LazyLock;

use tokio::sync::Semaphore;
use tokio::task::JoinError;

/// With two, one slow job does not delay every other on a single core.
const MIN_CPU_THREAD_COUNT: usize = 2;
/// One for each pooled database connection, and the writer's commit and spill, with a margin.
const STORAGE_THREAD_COUNT: usize = 8;

static CPU_PERMITS: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get).max(MIN_CPU_THREAD_COUNT))
});
static STORAGE_PERMITS: Semaphore = Semaphore::const_new(STORAGE_THREAD_COUNT);

/// False in simulation, where another thread would make the run nondeterministic.
pub fn can_spawn_threads() -> bool {
    cfg_select! {
        feature = "simulation" => super::simulation::with_environment(|_| ()).is_none(),
        _ => true,
    }
}

/// Runs CPU-bound `work` on at most one thread for each core. Further callers wait in FIFO order.
///
/// # Errors
/// If `work` panics.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    run_with_permit(&CPU_PERMITS, work).await
}

/// Like [`run_blocking`], in a separate pool, so that requests for CPU-bound work cannot delay a commit.
pub async fn run_storage_task<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    run_with_permit(&STORAGE_PERMITS, work).await
}

async fn run_with_permit<T: Send + 'static>(
    permits: &'static Semaphore,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    if !can_spawn_threads() {
        return Ok(work());
    }
    let permit = permits.acquire().await.expect("the semaphore is never closed");
    tokio::task::spawn_blocking(move || {
        // The thread owns the permit, because it continues if the caller is cancelled.
        let _permit = permit;
        work()
    })
    .await
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn cancelled_job_holds_its_permit_until_its_thread_finishes() {
        static PERMITS: Semaphore = Semaphore::const_new(1);
        let (sender, receiver) = mpsc::channel::<()>();
        assert!(run_with_permit(&PERMITS, move || receiver.recv()).now_or_never().is_none());
        assert_eq!(PERMITS.available_permits(), 0);
        drop(sender);
        assert_eq!(run_with_permit(&PERMITS, || 7).await.unwrap(), 7);
    }
}
