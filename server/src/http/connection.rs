//! One HTTP/1.1 connection and its timeouts.
//!
//! hyper has a single timeout for both an idle connection and an incomplete request head. [`HeadTimer`] separates
//! the two, by observing through [`ObservedTransport`] when the first byte of a head arrives.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::Response;
use futures_util::TryFutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep, timeout};

use crate::platform::transport::Transport;

/// Longer than the 60 s for which load balancers reuse an idle connection, so that they close it first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// From a head's first byte or, for a connection's first request, from the start of the connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_HEAD_BYTES: usize = 32 * 1024;
/// After this, the next response has `Connection: close`. Closing without one would race with a proxy's next request.
const KEEP_ALIVE_LIFETIME: Duration = Duration::from_secs(120);
/// The least time that a client has to read the last response.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);

/// Serves requests until the connection closes, times out or is upgraded.
pub async fn serve_http<F>(transport: Transport, handle_request: impl Fn(Request<Incoming>) -> F)
where
    F: Future<Output = Result<Response, Infallible>>,
{
    let keep_alive_deadline = Instant::now() + KEEP_ALIVE_LIFETIME;
    let service = service_fn(|request| {
        handle_request(request).map_ok(move |mut response| {
            if Instant::now() >= keep_alive_deadline && response.status() != StatusCode::SWITCHING_PROTOCOLS {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            response
        })
    });
    let has_input = Arc::new(AtomicBool::new(false));
    let connection = http1::Builder::new()
        .timer(HeadTimer { has_input: Arc::clone(&has_input), is_reused: AtomicBool::new(false) })
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(ObservedTransport { transport, has_input }), service)
        .with_upgrades();
    // Only a client that does not read its responses reaches this limit.
    _ = timeout(KEEP_ALIVE_LIFETIME + IDLE_TIMEOUT + HEAD_TIMEOUT + RESPONSE_TIMEOUT, connection).await;
}

/// Drops the other parts of `upgraded`. They hold hyper's read buffer, which is too large to keep for each socket.
pub fn extract_transport(upgraded: Upgraded) -> Option<Transport> {
    Some(upgraded.downcast::<TokioIo<ObservedTransport>>().ok()?.io.into_inner().transport)
}

/// hyper's HTTP/1 server starts one sleep each time it begins to wait for a request head, and no others.
struct HeadTimer {
    has_input: Arc<AtomicBool>,
    is_reused: AtomicBool,
}

impl hyper::rt::Timer for HeadTimer {
    fn sleep(&self, _: Duration) -> Pin<Box<dyn hyper::rt::Sleep>> {
        let is_idle = self.is_reused.swap(true, Relaxed);
        self.has_input.store(false, Relaxed);
        Box::pin(HeadSleep {
            sleep: Box::pin(sleep(if is_idle { IDLE_TIMEOUT } else { HEAD_TIMEOUT })),
            has_input: Arc::clone(&self.has_input),
            is_idle,
        })
    }

    fn sleep_until(&self, _: std::time::Instant) -> Pin<Box<dyn hyper::rt::Sleep>> {
        self.sleep(HEAD_TIMEOUT)
    }
}

struct HeadSleep {
    sleep: Pin<Box<Sleep>>,
    has_input: Arc<AtomicBool>,
    is_idle: bool,
}

impl hyper::rt::Sleep for HeadSleep {}

impl Future for HeadSleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        // hyper polls this after each read that leaves the head incomplete, so `has_input` needs no waker.
        if self.is_idle && self.has_input.load(Relaxed) {
            self.is_idle = false;
            self.sleep.as_mut().reset(Instant::now() + HEAD_TIMEOUT);
        }
        self.sleep.as_mut().poll(context)
    }
}

/// Sets `has_input` whenever a read completes.
struct ObservedTransport {
    transport: Transport,
    has_input: Arc<AtomicBool>,
}

impl AsyncRead for ObservedTransport {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport)
            .poll_read(context, buffer)
            .map_ok(|()| self.has_input.store(true, Relaxed))
    }
}

impl AsyncWrite for ObservedTransport {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.transport).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffers: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.transport).poll_write_vectored(context, buffers)
    }

    fn is_write_vectored(&self) -> bool {
        self.transport.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
    use tokio::task::JoinHandle;

    use super::*;

    const REQUEST: &[u8] = b"POST / HTTP/1.1\r\nhost: x\r\ncontent-length: 2\r\n\r\n{}";

    fn open_connection(response_bytes: usize) -> (DuplexStream, JoinHandle<()>) {
        let (client, server) = tokio::io::duplex(1024);
        let handle_request = move |request: Request<Incoming>| async move {
            axum::body::to_bytes(Body::new(request.into_body()), 2).await.unwrap();
            Ok(Response::new(vec![b'x'; response_bytes].into()))
        };
        (client, tokio::spawn(serve_http(Transport::Right(Box::new(server)), handle_request)))
    }

    async fn send_request(client: &mut DuplexStream) -> String {
        client.write_all(REQUEST).await.unwrap();
        let mut response = Vec::with_capacity(1024);
        client.read_buf(&mut response).await.unwrap();
        let response = String::from_utf8(response).unwrap();
        assert!(response.starts_with("HTTP/1.1 200"), "{response:?}");
        response
    }

    async fn measure_seconds_until_closed(client: &mut DuplexStream) -> u64 {
        let start_time = Instant::now();
        client.read_to_end(&mut Vec::new()).await.unwrap();
        start_time.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn idle_connection_stays_open_for_75_seconds() {
        let (mut client, _) = open_connection(0);
        send_request(&mut client).await;
        assert_eq!(measure_seconds_until_closed(&mut client).await, 75);
    }

    #[tokio::test(start_paused = true)]
    async fn first_head_has_20_seconds_from_the_start_of_the_connection() {
        let (mut client, _) = open_connection(0);
        sleep(Duration::from_secs(5)).await;
        client.write_all(b"GET").await.unwrap();
        assert_eq!(measure_seconds_until_closed(&mut client).await, 15);
    }

    #[tokio::test(start_paused = true)]
    async fn later_head_has_20_seconds_from_its_first_byte() {
        for idle_seconds in [1, 70] {
            let (mut client, _) = open_connection(0);
            send_request(&mut client).await;
            sleep(Duration::from_secs(idle_seconds)).await;
            for part in [b"GET", b" / "] {
                client.write_all(part).await.unwrap();
                sleep(Duration::from_secs(6)).await;
            }
            assert_eq!(measure_seconds_until_closed(&mut client).await, 8, "idle for {idle_seconds} s");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn old_connection_is_closed_only_after_a_response_that_announces_it() {
        let (mut client, _) = open_connection(0);
        for idle_seconds in [0, 59, 60] {
            sleep(Duration::from_secs(idle_seconds)).await;
            assert!(!send_request(&mut client).await.contains("connection: close"));
        }
        sleep(Duration::from_secs(74)).await;
        assert!(send_request(&mut client).await.contains("connection: close"));
        assert_eq!(measure_seconds_until_closed(&mut client).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn unread_response_does_not_keep_a_connection_open() {
        let ((mut client, server_task), start_time) = (open_connection(1 << 20), Instant::now());
        client.write_all(REQUEST).await.unwrap();
        server_task.await.unwrap();
        assert_eq!(start_time.elapsed().as_secs(), 335);
    }
}
