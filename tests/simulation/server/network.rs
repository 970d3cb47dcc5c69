//! HTTP and WebSockets over a client's simulated network. Nothing blocks: each frame reads what has arrived.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ClientMessage, ServerMessage};
use downstack_tests::DelayQueue;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream, ReadBuf};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::client::Client;
use super::simulation::wait_for_next_frame;

const RESPONSE_TIMEOUT_MS: u64 = 12_000;

struct SimulatedStream<'a> {
    client: &'a Client<'a>,
    /// `None` once the server's end has closed.
    stream: Option<DuplexStream>,
    uplink: DelayQueue<Vec<u8>>,
    /// An empty chunk marks the end of the stream.
    downlink: DelayQueue<Vec<u8>>,
    received_bytes: VecDeque<u8>,
    is_closed: bool,
    initial_fault_counts: [u32; 2],
    run_number: u32,
}

impl<'a> SimulatedStream<'a> {
    fn open(client: &'a Client) -> Self {
        let stream =
            client.simulation.process.borrow().as_ref().map(|process| process.connect(client.address));
        let (uplink, downlink, received_bytes) =
            (DelayQueue::default(), DelayQueue::default(), VecDeque::new());
        Self {
            client,
            is_closed: stream.is_none(),
            stream,
            uplink,
            downlink,
            received_bytes,
            initial_fault_counts: client.get_fault_counts(),
            run_number: client.simulation.restart_count.get(),
        }
    }

    fn transfer_bytes(&mut self) {
        let (client, now, context) =
            (self.client, self.client.simulation.now(), &mut Context::from_waker(Waker::noop()));
        let [is_reset, is_cut] =
            [0, 1].map(|kind| client.get_fault_counts()[kind] > self.initial_fault_counts[kind]);
        if is_cut {
            // Neither end is notified.
            return client.simulation.orphaned_sockets.borrow_mut().extend(self.stream.take());
        }
        if is_reset {
            (self.stream, self.is_closed) = (None, true);
            return;
        }
        // Discards what tasks write while their runtime is dropped, which a killed process would not send.
        if self.stream.take_if(|_| client.simulation.restart_count.get() > self.run_number).is_some() {
            self.downlink.push(client.sample_arrival_time(client.link.down_ms), Vec::new());
        }
        while let Some((stream, bytes)) = self.stream.as_mut().zip(self.uplink.pop_arrived(now)) {
            _ = Pin::new(stream).poll_write(context, &bytes);
        }
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        while let Some(stream) = self.stream.as_mut().filter(|_| client.stalled_until.get() <= now) {
            let mut read = ReadBuf::uninit(&mut buffer);
            let Poll::Ready(_) = Pin::new(stream).poll_read(context, &mut read) else { break };
            self.downlink.push(client.sample_arrival_time(client.link.down_ms), read.filled().into());
            self.stream.take_if(|_| read.filled().is_empty());
        }
        while let Some(bytes) = self.downlink.pop_arrived(now) {
            self.is_closed |= bytes.is_empty();
            self.received_bytes.extend(bytes);
        }
    }

    /// Sends `request`, and returns the response head once it has arrived and `is_complete` holds.
    async fn send_and_read_head(
        &mut self,
        request: &str,
        is_complete: impl Fn(&Self) -> bool,
    ) -> Option<String> {
        self.write_all(request.as_bytes()).unwrap();
        let deadline = self.client.simulation.now() + RESPONSE_TIMEOUT_MS;
        loop {
            wait_for_next_frame().await;
            self.transfer_bytes();
            let end = self.received_bytes.make_contiguous().windows(4).position(|bytes| bytes == b"\r\n\r\n");
            if let Some(end) = end.filter(|_| is_complete(self)) {
                return String::from_utf8(self.received_bytes.drain(..end + 4).collect()).ok();
            }
            if self.is_closed || self.client.simulation.now() > deadline {
                return None;
            }
        }
    }
}

impl Read for SimulatedStream<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.received_bytes.is_empty() && !self.is_closed {
            Err(ErrorKind::WouldBlock.into())
        } else {
            self.received_bytes.read(bytes)
        }
    }
}

impl Write for SimulatedStream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.uplink.push(self.client.sample_arrival_time(self.client.link.up_ms), bytes.into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `route` starts with its method. Returns the status and the body, or `None` if the response is incomplete.
pub async fn send_json_request(
    client: &Client<'_>,
    route: &str,
    token: &str,
    body: &Value,
) -> Option<(u16, Value)> {
    let (method, path) = route.split_once(' ').unwrap();
    let (status, body) =
        send_request(client, &format!("{method} /api/v1/{path}"), token, &body.to_string()).await?;
    Some((status, serde_json::from_slice(&body).ok()?))
}

/// `target` is a method and a whole path.
pub async fn send_request(
    client: &Client<'_>,
    target: &str,
    token: &str,
    body: &str,
) -> Option<(u16, Vec<u8>)> {
    let request = format!(
        "{target} HTTP/1.1\r\nhost: club\r\nconnection: close\r\n{}content-length: {}\r\n\r\n{body}",
        if token.is_empty() { String::new() } else { format!("authorization: Bearer {token}\r\n") },
        body.len()
    );
    let mut stream_adapter = SimulatedStream::open(client);
    let head = stream_adapter.send_and_read_head(&request, |stream_adapter| stream_adapter.is_closed).await?;
    let body = stream_adapter.received_bytes.make_contiguous();
    client.simulation.record_transcript(body);
    Some((head[9..12].parse().unwrap(), body.to_vec()))
}

pub struct Socket<'a>(WebSocket<SimulatedStream<'a>>);

impl<'a> Socket<'a> {
    /// Retries until the handshake succeeds.
    pub async fn open(client: &'a Client<'a>, query: &str) -> Self {
        let request = format!(
            "GET /ws?{query} HTTP/1.1\r\nhost: club\r\nconnection: upgrade\r\nupgrade: websocket\r\n\
             sec-websocket-version: 13\r\n\
             sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\nsec-websocket-protocol: {}\r\n\r\n",
            WireFormat::Bincode.subprotocol()
        );
        loop {
            let mut stream_adapter = SimulatedStream::open(client);
            if stream_adapter
                .send_and_read_head(&request, |_| true)
                .await
                .is_some_and(|head| head.starts_with("HTTP/1.1 101"))
            {
                let config = WebSocketConfig::default().read_buffer_size(512).write_buffer_size(0);
                return Self(WebSocket::from_raw_socket(stream_adapter, Role::Client, Some(config)));
            }
            client.back_off().await;
        }
    }

    pub fn send(&mut self, message: &ClientMessage) {
        _ = self.0.send(Message::binary(WireFormat::Bincode.encode(message)));
    }

    /// The next frame's messages, or `None` once it has closed.
    pub async fn receive(&mut self) -> Option<Vec<ServerMessage>> {
        wait_for_next_frame().await;
        let (stream_adapter, mut messages) = (self.0.get_mut(), Vec::new());
        stream_adapter.transfer_bytes();
        if stream_adapter.received_bytes.is_empty() && !stream_adapter.is_closed {
            return Some(messages);
        }
        loop {
            match self.0.read() {
                Ok(Message::Binary(bytes)) => {
                    self.0.get_ref().client.simulation.record_transcript(&bytes);
                    messages.extend(WireFormat::Bincode.decode_from_server(&bytes).unwrap());
                }
                Ok(_) => {}
                Err(tungstenite::Error::Io(_)) => return Some(messages),
                Err(_) => return (!messages.is_empty()).then_some(messages),
            }
        }
    }
}
