//! The HTTP layer: the listener, the API's routes and the web client's files.

pub(crate) mod connection;
mod error_response;
mod extractors;
mod forwarding;
pub(crate) mod listener;
mod middleware;
mod openapi;
mod pagination;
mod routes;
mod static_files;
pub(crate) mod tls;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::get;

pub(crate) use self::error_response::ErrorResponse;
pub(crate) use self::forwarding::Forwarder;
pub use self::middleware::find_client_address;
pub use self::static_files::PAGES;

pub(crate) fn create_router(forwarder: &Forwarder, socket_routes: Router) -> Router {
    openapi::add_openapi_document(routes::create_api_routes(forwarder))
        .route("/healthz", get(routes::health::check_liveness))
        .route("/readyz", get(routes::health::check_readiness))
        .with_state(Arc::clone(&forwarder.state))
        .merge(static_files::create_routes())
        .merge(socket_routes)
        .fallback(async || error_response::make_not_found_error())
        .layer(from_fn_with_state(forwarder.clone(), middleware::apply_request_policy))
}
