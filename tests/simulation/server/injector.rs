//! Schedules the server's database calls, and injects faults into them and into its tasks.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use downstack::platform::simulation::{DatabasePermit, FaultInjector};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::{Notify, oneshot};

/// SQLite runs on threads of its own. One connection is in use at a time, and only while nothing else can run, so
/// those threads' timing decides nothing.
#[derive(Default)]
pub struct Injector {
    state: Mutex<State>,
    panic_requested: Notify,
}

#[derive(Default)]
struct State {
    waiters: VecDeque<oneshot::Sender<Permit>>,
    has_permit: bool,
    /// Whether the call that holds the permit is waiting for a response that will never come.
    is_silent: bool,
    responses_until_silence: Option<u64>,
    /// `None` until the disk has first been full.
    is_disk_full: Option<bool>,
    task_to_panic: Option<&'static str>,
}

struct Permit(Arc<Injector>);

impl Injector {
    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Whether a SQLite thread may still wake a task.
    pub fn is_database_running(&self) -> bool {
        let state = self.lock_state();
        state.has_permit && !state.is_silent
    }

    pub fn is_connection_in_use(&self) -> bool {
        self.lock_state().has_permit
    }

    /// Returns `false` if no call can begin.
    pub fn grant_permit(self: &Arc<Self>) -> bool {
        let waiter = {
            let mut state = self.lock_state();
            state.waiters.retain(|waiter| !waiter.is_closed());
            let waiter = if state.has_permit { None } else { state.waiters.pop_front() };
            state.has_permit |= waiter.is_some();
            waiter
        };
        waiter.is_some_and(|waiter| waiter.send(Permit(Arc::clone(self))).is_ok())
    }

    pub fn set_disk_full(&self, is_full: bool) {
        let mut state = self.lock_state();
        state.is_disk_full = (is_full || state.is_disk_full.is_some()).then_some(is_full);
    }

    /// The connection goes silent after `response_count` more responses.
    pub fn schedule_silence(&self, response_count: u64) {
        self.lock_state().responses_until_silence = Some(response_count);
    }

    pub fn request_panic(&self, task_name: &'static str) {
        self.lock_state().task_to_panic = Some(task_name);
        self.panic_requested.notify_waiters();
    }
}

impl FaultInjector for Injector {
    fn acquire_database_permit(self: Arc<Self>) -> BoxFuture<'static, Box<dyn DatabasePermit>> {
        let (sender, permit) = oneshot::channel();
        self.lock_state().waiters.push_back(sender);
        permit.map(|permit| Box::new(permit.unwrap()) as Box<dyn DatabasePermit>).boxed()
    }

    fn deliver_response(self: Arc<Self>) -> BoxFuture<'static, ()> {
        let state = &mut *self.lock_state();
        state.is_silent |= state.responses_until_silence == Some(0);
        state.responses_until_silence = state.responses_until_silence.and_then(|count| count.checked_sub(1));
        if state.is_silent { std::future::pending().boxed() } else { std::future::ready(()).boxed() }
    }

    fn wait_for_panic(self: Arc<Self>, task_name: &'static str) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            while self.lock_state().task_to_panic.take_if(|name| *name == task_name).is_none() {
                self.panic_requested.notified().await;
            }
        })
    }
}

impl DatabasePermit for Permit {
    fn get_injected_statements(&self) -> Option<&'static str> {
        let is_disk_full = self.0.lock_state().is_disk_full?;
        Some(if is_disk_full { "PRAGMA query_only = 1" } else { "PRAGMA query_only = 0" })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.0.lock_state();
        (state.has_permit, state.is_silent) = (false, false);
    }
}
