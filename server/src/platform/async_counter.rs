use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Notify;

/// A monotonic counter that tasks can await. Unlike tokio's `watch`, it wakes them in FIFO order, so a simulation
/// is deterministic.
#[derive(Default)]
pub struct AsyncCounter {
    count: AtomicU64,
    increased: Notify,
}

impl AsyncCounter {
    pub fn count(&self) -> u64 {
        self.count.load(Ordering::SeqCst)
    }

    pub fn add(&self, amount: u64) {
        self.count.fetch_add(amount, Ordering::SeqCst);
        self.increased.notify_waiters();
    }

    /// Does nothing if the count is already `count` or amount.
    pub fn raise_to(&self, count: u64) {
        self.count.fetch_max(count, Ordering::SeqCst);
        self.increased.notify_waiters();
    }

    pub async fn wait_for_count(&self, target: u64) {
        loop {
            let increased = self.increased.notified();
            if self.count() >= target {
                return;
            }
            increased.await;
        }
    }
}
