//! The thread-local replacements for the wall clock, entropy and faults.

use std::cell::RefCell;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub struct Environment {
    pub unix_ms: i64,
    pub random: downstack_engine::Random,
    pub injector: Option<Arc<dyn FaultInjector>>,
}

pub trait FaultInjector: Send + Sync {
    /// Dropping the permit ends the use of the database.
    fn acquire_database_permit(self: Arc<Self>) -> BoxFuture<'static, Box<dyn DatabasePermit>>;
    /// Never completes on an unresponsive connection.
    fn deliver_response(self: Arc<Self>) -> BoxFuture<'static, ()>;
    fn wait_for_panic(self: Arc<Self>, task_name: &'static str) -> BoxFuture<'static, ()>;
}

pub trait DatabasePermit: Send + Sync {
    fn get_injected_statements(&self) -> Option<&'static str>;
}

thread_local!(static ENVIRONMENT: RefCell<Option<Environment>> = const { RefCell::new(None) });

pub fn install_environment(environment: Environment) {
    ENVIRONMENT.set(Some(environment));
}

/// Returns `None` if this thread has no environment installed.
pub fn with_environment<T>(callback: impl FnOnce(&mut Environment) -> T) -> Option<T> {
    ENVIRONMENT.with_borrow_mut(|environment| environment.as_mut().map(callback))
}

pub(super) fn get_injector() -> Option<Arc<dyn FaultInjector>> {
    with_environment(|environment| environment.injector.clone())?
}
