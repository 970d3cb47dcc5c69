//! The settings of a running server.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_rustls::rustls::ServerConfig;

pub use crate::services::limits::Limits;
use crate::ws::OpenSockets;

#[derive(Clone)]
pub struct Config {
    /// The origin for invitations that are created on localhost.
    pub invite_origin: Option<String>,
    pub limits: Limits,
    pub tls: Option<Arc<ServerConfig>>,
    pub metrics: Option<Arc<TcpListener>>,
    /// The caller of [`serve`](crate::app::serve) closes these after it has returned.
    pub open_sockets: Arc<OpenSockets>,
    /// A socket is dropped after six pings with no incoming frame.
    pub ping_interval: Duration,
    /// The only origins that a match's result may be sent to.
    pub webhook_origins: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            invite_origin: None,
            limits: Limits::default(),
            tls: None,
            metrics: None,
            open_sockets: Arc::default(),
            ping_interval: Duration::from_secs(5),
            webhook_origins: Vec::new(),
        }
    }
}
