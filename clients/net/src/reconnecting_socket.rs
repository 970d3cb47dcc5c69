//! A WebSocket for a frame loop. It runs on a background thread, is polled without blocking, and reconnects.

use downstack_core::TimestampMs;
use downstack_core::reconnect::get_reconnect_delay_ms;
use downstack_protocol::{ClientMessage, ServerMessage};
use tokio::sync::mpsc::{Receiver, Sender, UnboundedReceiver, UnboundedSender, channel, unbounded_channel};

use crate::clock::read_clock;
use crate::server_url::ServerUrl;
use crate::websocket::{WebSocket, WebSocketError};

/// With this many events unpolled, the thread stops reading, which applies backpressure to the server.
const MAX_PENDING_EVENTS: usize = 4096;

pub enum SocketEvent {
    Opened,
    /// A message and its arrival time.
    Message(TimestampMs, ServerMessage),
    /// The cause of the disconnection.
    Closed(String),
}

/// The channels to the thread of one connection attempt.
struct ConnectionHandle {
    outgoing: UnboundedSender<ClientMessage>,
    events: Receiver<SocketEvent>,
}

/// Dropping it flushes the queued messages and closes the connection.
pub struct ReconnectingSocket {
    server: ServerUrl,
    query: String,
    connection: Option<ConnectionHandle>,
    next_attempt_at: TimestampMs,
    failure_count: u32,
}

impl ReconnectingSocket {
    pub fn new(server: ServerUrl, query: String) -> Self {
        Self { server, query, connection: None, next_attempt_at: 0.0, failure_count: 0 }
    }

    /// Returns the next event, if any. Starts a connection attempt if one is due at `now`.
    pub fn poll_event(&mut self, now: TimestampMs) -> Option<SocketEvent> {
        if self.connection.is_none() && now >= self.next_attempt_at {
            self.connection = Some(spawn_connection(self.server.clone(), self.query.clone()));
        }
        let event = self.connection.as_mut()?.events.try_recv().ok()?;
        match event {
            SocketEvent::Closed(_) => self.reconnect(now),
            SocketEvent::Message(_, ServerMessage::Welcome { .. } | ServerMessage::Queue(_)) => {
                self.failure_count = 0
            }
            _ => {}
        }
        Some(event)
    }

    /// Drops the connection, and schedules the next attempt with backoff from `now`.
    pub fn reconnect(&mut self, now: TimestampMs) {
        self.connection = None;
        self.next_attempt_at = now + f64::from(get_reconnect_delay_ms(self.failure_count));
        self.failure_count = self.failure_count.saturating_add(1);
    }

    /// Drops `message` if disconnected; a `Closed` event reports the disconnection.
    pub fn send_message(&self, message: ClientMessage) {
        if let Some(connection) = &self.connection {
            connection.outgoing.send(message).ok();
        }
    }
}

fn spawn_connection(server: ServerUrl, query: String) -> ConnectionHandle {
    let (outgoing, outgoing_receiver) = unbounded_channel();
    let (event_sender, events) = channel(MAX_PENDING_EVENTS);
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let connection = run_connection(&server, &query, outgoing_receiver, &event_sender);
        if let Err(error) = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(connection)) {
            event_sender.blocking_send(SocketEvent::Closed(error.to_string())).ok();
        }
    });
    ConnectionHandle { outgoing, events }
}

/// Returns `Ok` once the handle has been dropped and the connection closed.
async fn run_connection(
    server: &ServerUrl,
    query: &str,
    mut outgoing: UnboundedReceiver<ClientMessage>,
    events: &Sender<SocketEvent>,
) -> Result<(), WebSocketError> {
    let mut socket = WebSocket::connect(server, query).await?;
    // Errors from `events` are ignored, so that `outgoing` is still drained after the handle is dropped.
    events.send(SocketEvent::Opened).await.ok();
    loop {
        tokio::select! {
            biased;
            message = outgoing.recv() => match message {
                Some(message) => socket.send_messages([message]).await?,
                None => return socket.close().await,
            },
            messages = socket.receive_messages() => {
                for message in messages? {
                    events.send(SocketEvent::Message(read_clock(), message)).await.ok();
                }
            }
        }
    }
}
