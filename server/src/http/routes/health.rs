//! The probes of supervisors and load balancers.

use axum::extract::State;
use axum::http::StatusCode;

use crate::http::extractors::Services;
use crate::services::load::Readiness;

pub async fn check_liveness() -> &'static str {
    "ok\n"
}

/// Games continue without the database, so an outage alone must not take the server out of a load balancer.
pub async fn check_readiness(State(state): Services) -> (StatusCode, &'static str) {
    match state.load.check_readiness() {
        Readiness::Stopping => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
        Readiness::Isolated => (StatusCode::SERVICE_UNAVAILABLE, "cut off from both the database and NATS\n"),
        Readiness::TaskFailing => (StatusCode::SERVICE_UNAVAILABLE, "a background task keeps failing\n"),
        Readiness::BacklogFull => {
            (StatusCode::SERVICE_UNAVAILABLE, "too many writes are waiting for the database\n")
        }
        Readiness::DatabaseFailing => (StatusCode::OK, "playing on without the database\n"),
        Readiness::RecordsQuarantined => {
            (StatusCode::OK, "some records are set aside, because the database rejects them\n")
        }
        Readiness::Ready => (StatusCode::OK, "ok\n"),
    }
}
