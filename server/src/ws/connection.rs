//! One WebSocket, from the end of its handshake to its close.

use std::future::poll_fn;
use std::io::{self, Read, Write};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use downstack_protocol::codec::{CLIENT_MESSAGE_BYTES_MAX, CLOSE_UPDATE_NEEDED, WireFormat};
use downstack_protocol::{ApiError, ClientMessage, ErrorCode, Join, ServerMessage};
use downstack_rooms::rate_limit::RateLimit;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::SocketContext;
use super::session::{SocketRequest, SocketSession};
use crate::platform::outbox::{CLOSE_GOING_AWAY, Outbox};
use crate::platform::transport::{self, Reader, Transport};
use crate::services::rate_limits::ClientQuota;

/// The library zeroes its whole buffer before each read, and clients' messages are tiny.
const READ_BUFFER_BYTES: usize = 512;
const MAX_UNANSWERED_PINGS: u8 = 6;
const LINGER_TIMEOUT: Duration = Duration::from_secs(2);

/// Ends a socket with an `error` message and a close frame.
struct FatalError {
    error: ApiError,
    close_code: CloseCode,
}

impl From<ApiError> for FatalError {
    fn from(error: ApiError) -> Self {
        let close_code = match error.code {
            ErrorCode::UpdateNeeded => CLOSE_UPDATE_NEEDED.into(),
            ErrorCode::Unavailable | ErrorCode::ServerFull => CloseCode::Again,
            _ => CloseCode::Policy,
        };
        Self { error, close_code }
    }
}

struct Connection {
    session: SocketSession,
    unanswered_ping_count: u8,
    rate_limit: RateLimit<600, 5>,
}

pub async fn serve_socket(
    context: &SocketContext,
    transport: Transport,
    format: WireFormat,
    request: SocketRequest,
    client: ClientQuota,
) {
    let (reader, writer) = transport::split_for_websocket(transport);
    let outbox = Arc::new(Outbox::new(format, writer));
    let _registration = context.open_sockets.register_local(Arc::clone(&outbox));
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        .max_message_size(Some(CLIENT_MESSAGE_BYTES_MAX))
        .max_frame_size(Some(CLIENT_MESSAGE_BYTES_MAX));
    let adapter = SocketAdapter { reader, outbox: Arc::clone(&outbox), waker: Waker::noop().clone() };
    let mut socket = WebSocket::from_raw_socket(adapter, Role::Server, Some(config));

    let close_with_error = |FatalError { error, mut close_code }| {
        // A stopped room rejects input that arrives before the registry has closed this socket.
        if close_code == CloseCode::Again && context.open_sockets.is_shutting_down() {
            close_code = CloseCode::Away;
        }
        outbox.send_message(&ServerMessage::Error(error));
        outbox.close(close_code.into());
    };
    let state = Arc::clone(&context.forwarder.state);
    match Box::pin(SocketSession::open(state, Arc::clone(&outbox), request, client)).await {
        Ok(session) => {
            // The error is sent before the session is dropped, which can end a feed and close the socket with 1000.
            let mut connection =
                Connection { session, unanswered_ping_count: 0, rate_limit: RateLimit::default() };
            connection
                .run_read_loop(&mut socket, context.ping_interval)
                .await
                .unwrap_or_else(close_with_error);
        }
        Err(error) => close_with_error(error.into()),
    }
    if outbox.is_closed() {
        _ = timeout(LINGER_TIMEOUT, drain_before_close(&outbox, &mut socket.get_mut().reader)).await;
    }
    outbox.release_socket();
}

/// Closing with input unread would reset the socket, and could discard the last message at the client.
async fn drain_before_close(outbox: &Outbox, reader: &mut Reader) -> io::Result<()> {
    poll_fn(|context| outbox.poll_drain(context)).await?;
    outbox.release_socket();
    let mut discarded = vec![0; 16 * 1024];
    while reader.read(&mut discarded).await? > 0 {}
    Ok(())
}

impl Connection {
    /// Returns when the socket closes, or with an error that must close it.
    async fn run_read_loop(
        &mut self,
        socket: &mut WebSocket<SocketAdapter>,
        ping_interval: Duration,
    ) -> Result<(), FatalError> {
        let outbox = Arc::clone(&self.session.outbox);
        let mut next_ping = pin!(sleep(ping_interval));
        // A write error is ignored here, so that input sent before the disconnection is still read.
        let poll_closed = |context: &mut Context| {
            if outbox.poll_drain(context).is_ready() && outbox.is_closed() {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        };
        loop {
            tokio::select! {
                biased;
                () = poll_fn(poll_closed) => return Ok(()),
                () = &mut next_ping => {
                    if self.unanswered_ping_count >= MAX_UNANSWERED_PINGS {
                        return Ok(());
                    }
                    self.unanswered_ping_count += 1;
                    self.session.send_ping()?;
                    // A spectator's round trip is not needed, and pinging a large audience is costly.
                    let interval_factor = if self.session.is_spectator() { 4 } else { 1 };
                    next_ping.as_mut().reset(Instant::now() + ping_interval * interval_factor);
                }
                frame = poll_fn(|context| poll_message(socket, context)) => match frame {
                    // Otherwise a client could outlive its session by never reading the close frame.
                    Ok(_) if outbox.is_closed() => return Ok(()),
                    Ok(frame) => {
                        if let Some(join) = self.handle_frame(frame)? {
                            // Boxed, or every idle socket's future would include the size of a query's.
                            let result = Box::pin(self.session.handle_join(join)).await;
                            if self.session.is_rejoin_only() {
                                return Ok(result?);
                            }
                            self.report_recoverable_error(result)?;
                        }
                    }
                    // A node that proxies this socket half-closes it at shutdown, and relays this frame.
                    Err(tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => {
                        outbox.close(CLOSE_GOING_AWAY);
                        return Ok(());
                    }
                    Err(error) => return map_read_error(&error).map_or(Ok(()), Err),
                },
            }
        }
    }

    /// Returns a first `join` unhandled, because only that message needs a database query.
    fn handle_frame(&mut self, frame: Message) -> Result<Option<Box<Join>>, FatalError> {
        let now = self.session.state.clock.now();
        self.unanswered_ping_count = 0;
        crate::platform::wakeup_coalescing::count_message();
        if !self.rate_limit.try_acquire(now) {
            return Err(ErrorCode::TooFast
                .with_message("A socket may send 600 messages at once, then 200 a second.")
                .into());
        }
        let message = match (frame, self.session.outbox.format) {
            (Message::Binary(bytes), format) => format.decode_from_client(&bytes),
            (Message::Text(text), WireFormat::Json) => WireFormat::Json.decode_from_client(text.as_bytes()),
            (Message::Text(_), WireFormat::Bincode | WireFormat::BincodeV1) => {
                let error = ErrorCode::Malformed.with_message("This subprotocol takes binary frames only.");
                return Err(FatalError { error, close_code: CloseCode::Unsupported });
            }
            (Message::Pong(payload), _) => {
                self.session.handle_pong(now, &payload);
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let result = match message {
            Ok(ClientMessage::Join(join)) if self.session.accepts_join() => return Ok(Some(Box::new(join))),
            message => message.and_then(|message| self.session.handle_message(now, message)),
        };
        self.report_recoverable_error(result)?;
        Ok(None)
    }

    /// Sends a recoverable error to the client, and returns any other.
    fn report_recoverable_error(&self, result: Result<(), ApiError>) -> Result<(), ApiError> {
        match result {
            Err(error) if !error.code.is_final() && error.code != ErrorCode::Unavailable => {
                self.session.outbox.send_message(&ServerMessage::Error(error))
            }
            result => result?,
        }
        Ok(())
    }
}

/// Returns the error to send for an invalid frame, or `None` if the client has disconnected.
fn map_read_error(error: &tungstenite::Error) -> Option<FatalError> {
    use tungstenite::Error::*;
    let malformed = ErrorCode::Malformed.with_message(format!("The frame could not be read: {error}"));
    let (error, close_code) = match error {
        Capacity(_) => (
            ErrorCode::TooLarge
                .with_message(format!("A message may have at most {CLIENT_MESSAGE_BYTES_MAX} bytes.")),
            CloseCode::Size,
        ),
        Protocol(_) => (malformed, CloseCode::Protocol),
        Utf8(_) => (malformed, CloseCode::Invalid),
        _ => return None,
    };
    Some(FatalError { error, close_code })
}

/// The library's own async stream would add two shared wakers to every read, for a writer that never waits here.
fn poll_message(
    socket: &mut WebSocket<SocketAdapter>,
    context: &Context,
) -> Poll<tungstenite::Result<Message>> {
    socket.get_mut().waker.clone_from(context.waker());
    match socket.read() {
        Err(tungstenite::Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => Poll::Pending,
        result => Poll::Ready(result),
    }
}

/// The socket as the WebSocket library sees it. Its pongs and closes go through the outbox, between the server's frames.
struct SocketAdapter {
    reader: Reader,
    outbox: Arc<Outbox>,
    waker: Waker,
}

impl Read for SocketAdapter {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(bytes);
        match Pin::new(&mut self.reader).poll_read(&mut Context::from_waker(&self.waker), &mut buffer) {
            Poll::Ready(result) => result.map(|()| buffer.filled().len()),
            Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
        }
    }
}

impl Write for SocketAdapter {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        self.outbox.send_frames(frames);
        Ok(frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
