//! Runs blocking work off the frame loop.

use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

/// A task on its own thread. Dropping it discards the result.
pub struct Job<T>(Receiver<T>);

impl<T: Send + 'static> Job<T> {
    pub fn spawn(task: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(1);
        std::thread::spawn(move || sender.send(task()));
        Self(receiver)
    }

    /// If the job in `slot` has finished, empties `slot` and returns the result.
    pub fn take_result(slot: &mut Option<Self>) -> Option<T> {
        let result = slot.as_ref()?.0.try_recv();
        slot.take_if(|_| !matches!(result, Err(TryRecvError::Empty)));
        result.ok()
    }
}
