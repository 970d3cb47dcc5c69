//! The byte stream under a connection. Plain TCP is a separate variant, so that it avoids dynamic dispatch.

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use tokio::io::{AsyncRead, AsyncWrite, ReadHalf, WriteHalf};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::either::Either;

/// Bounds the kernel memory of a stalled WebSocket client, and the age of the data that it reads on resuming.
pub const SEND_BUFFER_BYTES: usize = 32 * 1024;
/// Large enough to send the web client in a few round trips.
const HTTP_SEND_BUFFER_BYTES: usize = 128 * 1024;

pub trait ByteStream: AsyncRead + AsyncWrite + Send + Unpin {
    fn tcp_stream(&self) -> Option<&TcpStream>;
}

impl ByteStream for tokio_rustls::server::TlsStream<Transport> {
    fn tcp_stream(&self) -> Option<&TcpStream> {
        find_tcp_stream(self.get_ref().0)
    }
}

impl ByteStream for tokio::io::DuplexStream {
    fn tcp_stream(&self) -> Option<&TcpStream> {
        None
    }
}

pub type Transport = Either<TcpStream, Box<dyn ByteStream>>;
pub type Reader = Either<OwnedReadHalf, ReadHalf<Box<dyn ByteStream>>>;
pub type Writer = Either<OwnedWriteHalf, WriteHalf<Box<dyn ByteStream>>>;

pub trait Listener: Send {
    fn accept_connection(&mut self) -> impl Future<Output = io::Result<(Transport, IpAddr)>> + Send;
}

impl Listener for TcpListener {
    async fn accept_connection(&mut self) -> io::Result<(Transport, IpAddr)> {
        let (stream, peer) = TcpListener::accept(self).await?;
        // These fail only on a connection that is already closed.
        _ = stream.set_nodelay(true);
        _ = socket2::SockRef::from(&stream).set_send_buffer_size(HTTP_SEND_BUFFER_BYTES);
        Ok((Either::Left(stream), peer.ip()))
    }
}

fn find_tcp_stream(transport: &Transport) -> Option<&TcpStream> {
    match transport {
        Either::Left(stream) => Some(stream),
        Either::Right(stream) => stream.tcp_stream(),
    }
}

/// Shrinks the send buffer to `SEND_BUFFER_BYTES`, and splits `transport` into its halves.
pub fn split_for_websocket(transport: Transport) -> (Reader, Writer) {
    if let Some(socket) = find_tcp_stream(&transport) {
        _ = socket2::SockRef::from(socket).set_send_buffer_size(SEND_BUFFER_BYTES);
    }
    match transport {
        Either::Left(stream) => {
            let (reader, writer) = stream.into_split();
            (Either::Left(reader), Either::Left(writer))
        }
        Either::Right(stream) => {
            let (reader, writer) = tokio::io::split(stream);
            (Either::Right(reader), Either::Right(writer))
        }
    }
}

/// Writes without blocking. Returns the number of bytes written_bytes, and whether the stream needs a flush.
/// An error is reported as a full buffer, and recurs in the task that writes the remainder.
pub fn try_write(writer: &mut Writer, bytes: &[u8]) -> (usize, bool) {
    let stream = match writer {
        Either::Left(socket) => return (socket.try_write(bytes).unwrap_or(0), false),
        Either::Right(stream) => stream,
    };
    let context = &mut Context::from_waker(Waker::noop());
    match Pin::new(&mut *stream).poll_write(context, bytes) {
        Poll::Ready(Ok(written_bytes)) => {
            (written_bytes, !matches!(Pin::new(stream).poll_flush(context), Poll::Ready(Ok(()))))
        }
        _ => (0, true),
    }
}
