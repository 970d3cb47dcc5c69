//! Points at which the simulator injects faults. Outside simulation they have no effect.

#[cfg(feature = "simulation")]
use super::simulation;

/// Held while a database connection is in use. The simulator decides when each use may begin.
pub struct DatabaseAccess {
    #[cfg(feature = "simulation")]
    permit: Option<Box<dyn simulation::DatabasePermit>>,
}

impl DatabaseAccess {
    pub async fn acquire() -> Self {
        Self {
            #[cfg(feature = "simulation")]
            permit: futures_util::future::OptionFuture::from(
                simulation::get_injector().map(|injector| injector.acquire_database_permit()),
            )
            .await,
        }
    }

    /// Statements to run on the connection first, which simulate a fault.
    pub fn get_injected_statements(&self) -> Option<&'static str> {
        #[cfg(feature = "simulation")]
        if let Some(permit) = &self.permit {
            return permit.get_injected_statements();
        }
        None
    }
}

/// In simulation the response can be lost after the statement has taken effect.
pub async fn receive_from_database<T>(response: impl Future<Output = T>) -> T {
    let response = response.await;
    #[cfg(feature = "simulation")]
    if let Some(injector) = simulation::get_injector() {
        injector.deliver_response().await;
    }
    response
}

/// Panics when the simulator injects a panic into `task_name`, and otherwise never completes.
pub async fn wait_for_injected_panic<T>(task_name: &'static str) -> T {
    #[cfg(feature = "simulation")]
    if let Some(injector) = simulation::get_injector() {
        injector.wait_for_panic(task_name).await;
        std::panic::resume_unwind(Box::new("an injected panic"));
    }
    _ = task_name;
    std::future::pending().await
}
