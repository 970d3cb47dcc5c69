//! The WebSocket layer: the handshake, the read loop and each socket's session.

mod connection;
mod open_sockets;
mod session;
mod upgrade;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;

pub use self::open_sockets::OpenSockets;
use crate::http::Forwarder;

struct SocketContext {
    forwarder: Forwarder,
    open_sockets: Arc<OpenSockets>,
    ping_interval: Duration,
}

pub fn create_routes(
    forwarder: Forwarder,
    open_sockets: Arc<OpenSockets>,
    ping_interval: Duration,
) -> Router {
    let context = Arc::new(SocketContext { forwarder, open_sockets, ping_interval });
    Router::new().route("/ws", get(upgrade::handle_upgrade)).with_state(context)
}
