//! Networking for native clients: the desktop client, the bot and tests.

mod clock;
mod error;
mod http;
mod reconnecting_socket;
mod server_url;
mod tls;
mod websocket;

pub use self::clock::read_clock;
pub use self::error::ApiClientError;
pub use self::http::{ApiClient, Credentials};
pub use self::reconnecting_socket::{ReconnectingSocket, SocketEvent};
pub use self::server_url::ServerUrl;
pub use self::tls::{create_https_config, create_websocket_connector};
pub use self::websocket::{WebSocket, WebSocketError};
