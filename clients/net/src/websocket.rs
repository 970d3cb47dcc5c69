//! One asynchronous WebSocket connection that uses the binary protocol.

use std::time::Duration;

use downstack_core::reconnect::CONNECT_TIMEOUT_MS;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, ClientMessage, ServerMessage};
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::http::uri::InvalidUri;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::server_url::ServerUrl;
use crate::tls::create_websocket_connector;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Each message completes the sentence "Cannot reach SERVER: …", which is shown to players.
#[derive(Debug, thiserror::Error)]
pub enum WebSocketError {
    #[error("it did not answer in time")]
    Timeout,
    #[error("the server closed the connection")]
    Closed,
    #[error(transparent)]
    InvalidUrl(#[from] InvalidUri),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error(transparent)]
    Transport(#[from] tungstenite::Error),
    #[error(transparent)]
    Decode(#[from] ApiError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub struct WebSocket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl WebSocket {
    /// Connects to `/ws?{query}` on `server`, within `CONNECT_TIMEOUT_MS`.
    pub async fn connect(server: &ServerUrl, query: &str) -> Result<Self, WebSocketError> {
        let url = server.to_websocket_url(query);
        let request =
            ClientRequestBuilder::new(url.parse()?).with_sub_protocol(WireFormat::Bincode.subprotocol());
        let connector = create_websocket_connector(&url)?;
        let handshake =
            tokio_tungstenite::connect_async_tls_with_config(request, None, true, Some(connector));
        let result = timeout(Duration::from_millis(CONNECT_TIMEOUT_MS.into()), handshake).await;
        Ok(Self(result.map_err(|_| WebSocketError::Timeout)??.0))
    }

    /// Sends each of `messages` in a frame, and then flushes once.
    pub async fn send_messages(
        &mut self,
        messages: impl IntoIterator<Item = ClientMessage>,
    ) -> Result<(), WebSocketError> {
        for message in messages {
            self.0.feed(Message::binary(WireFormat::Bincode.encode(&message))).await?;
        }
        Ok(self.0.flush().await?)
    }

    /// The messages of the next data frame. This method is cancel safe.
    pub async fn receive_messages(&mut self) -> Result<Vec<ServerMessage>, WebSocketError> {
        loop {
            match self.0.next().await.ok_or(WebSocketError::Closed)?? {
                Message::Binary(bytes) => return Ok(WireFormat::Bincode.decode_from_server(&bytes)?),
                // A server with an incompatible protocol version reports that in JSON.
                Message::Text(text) => return Ok(WireFormat::Json.decode_from_server(text.as_bytes())?),
                _ => {}
            }
        }
    }

    /// Sends a close frame, and discards incoming frames for up to `CLOSE_TIMEOUT`.
    pub async fn close(mut self) -> Result<(), WebSocketError> {
        self.0.close(None).await?;
        // Closing with unread data resets the connection, and the server might then lose the last messages.
        timeout(CLOSE_TIMEOUT, self.0.count()).await.ok();
        Ok(())
    }
}
