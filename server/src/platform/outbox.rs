//! The only writer of a socket. It writes encoded frames immediately if it can, buffers the rest, and never blocks.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use downstack_protocol::ServerMessage;
use downstack_protocol::codec::WireFormat;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, OpCode};

use super::framing::{encode_frames, prepend_frame_header};
use super::transport::{Writer, try_write};

/// A client with a larger backlog is disconnected. It reconnects and receives a snapshot.
const MAX_BACKLOG_BYTES: usize = 512 * 1024;

pub const CLOSE_NORMAL: u16 = 1000;
pub const CLOSE_GOING_AWAY: u16 = 1001;

pub struct Outbox {
    pub format: WireFormat,
    state: Mutex<State>,
}

struct State {
    /// `None` once the socket has failed or been released.
    writer: Option<Writer>,
    backlog: Vec<u8>,
    /// Whether the TLS layer has buffered bytes that did not fit in the socket.
    is_unflushed: bool,
    is_closing: bool,
    /// The connection's task, which drains the backlog.
    drain_waker: Option<Waker>,
}

impl State {
    fn write_frames(&mut self, frames: &[u8]) {
        let Some(writer) = self.writer.as_mut().filter(|_| !self.is_closing) else { return };
        let mut written_bytes = 0;
        if self.backlog.is_empty() && !self.is_unflushed {
            (written_bytes, self.is_unflushed) = try_write(writer, frames);
        }
        if written_bytes == frames.len() && !self.is_unflushed {
            return;
        }
        if self.backlog.len() > MAX_BACKLOG_BYTES {
            (self.writer, self.backlog) = (None, Vec::new());
        } else {
            self.backlog.extend_from_slice(&frames[written_bytes..]);
        }
        self.drain_waker.take().into_iter().for_each(Waker::wake);
    }
}

fn encode_control_frame(control: Control, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(payload.len() + 2);
    bytes.extend_from_slice(payload);
    prepend_frame_header(OpCode::Control(control), 0, &mut bytes);
    bytes
}

impl Outbox {
    pub fn new(format: WireFormat, writer: Writer) -> Self {
        Self {
            format,
            state: Mutex::new(State {
                writer: Some(writer),
                backlog: Vec::new(),
                is_unflushed: false,
                is_closing: false,
                drain_waker: None,
            }),
        }
    }

    pub fn send_frames(&self, frames: &[u8]) {
        self.state.lock().write_frames(frames);
    }

    pub fn send_message(&self, message: &ServerMessage) {
        self.send_frames(&encode_frames(self.format, std::slice::from_ref(message)));
    }

    pub fn send_control(&self, control: Control, payload: &[u8]) {
        self.send_frames(&encode_control_frame(control, payload));
    }

    /// Sends a close frame after the queued frames. Later frames are discarded.
    pub fn close(&self, code: u16) {
        // Under one lock, so that no other thread's frame can follow the close frame.
        let mut state = self.state.lock();
        state.write_frames(&encode_control_frame(Control::Close, &code.to_be_bytes()));
        state.is_closing = true;
        state.drain_waker.take().into_iter().for_each(Waker::wake);
    }

    pub fn is_closed(&self) -> bool {
        let state = self.state.lock();
        state.is_closing || state.writer.is_none()
    }

    /// Whether the kernel's buffer is full, so that further frames would only grow the backlog.
    pub fn is_congested(&self) -> bool {
        let state = self.state.lock();
        !state.backlog.is_empty() || state.is_unflushed
    }

    /// Writes the backlog as the socket allows. Ready once the outbox is closed and empty, or has failed.
    pub fn poll_drain(&self, context: &mut Context) -> Poll<io::Result<()>> {
        let state = &mut *self.state.lock();
        state.drain_waker.get_or_insert_with(|| Waker::noop().clone()).clone_from(context.waker());
        let writer = state.writer.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        while !state.backlog.is_empty() {
            let written_bytes = ready!(Pin::new(&mut *writer).poll_write(context, &state.backlog))?;
            state.backlog.drain(..written_bytes);
            state.is_unflushed = true;
        }
        if state.is_unflushed {
            ready!(Pin::new(writer).poll_flush(context))?;
            state.is_unflushed = false;
        }
        state.backlog.shrink_to_fit();
        if state.is_closing { Poll::Ready(Ok(())) } else { Poll::Pending }
    }

    /// Drops the socket, even if a room or a feed still references this outbox.
    pub fn release_socket(&self) {
        let mut state = self.state.lock();
        (state.writer, state.backlog) = (None, Vec::new());
    }
}
