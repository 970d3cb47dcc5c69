//! Proxies a request, or a whole socket, to the node that owns its resource.

use std::io;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use downstack_protocol::{ApiError, Millis};
use hyper::upgrade::OnUpgrade;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Cluster, RemoteNode, make_failover_error};
use crate::platform::transport::{self, Transport};
use crate::services::rate_limits::ClientQuota;

const AUTH_TOKEN_HEADER: &str = "downstack-pass";
const CLIENT_ADDRESS_HEADER: &str = "downstack-client";
/// Without it, the owner would admit a client that has exhausted its code attempts on the forwarding node.
const CODE_LIMIT_HEADER: &str = "downstack-out-of-guesses";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// For an owner that is frozen while the database is down, and so is not taken over.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);
/// Well past the time between two pings of a spectator.
const IDLE_TIMEOUT: Duration = Duration::from_secs(150);
const LINGER_TIMEOUT: Duration = Duration::from_secs(2);

static NODE_CLIENT: LazyLock<Client<HttpConnector, Body>> = LazyLock::new(|| {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    connector.set_send_buffer_size(Some(transport::SEND_BUFFER_BYTES));
    connector.set_recv_buffer_size(Some(4 * transport::SEND_BUFFER_BYTES));
    // Shorter than the time for which the other end keeps an idle connection.
    let pool_idle_timeout = Duration::from_secs(10);
    Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(pool_idle_timeout)
        .build(connector)
});

/// Returns the original client's address and whether its code attempts are exhausted, or `None` unless a node sent `headers`.
pub fn read_forwarded_client(cluster: &Cluster, headers: &HeaderMap) -> Option<(IpAddr, bool)> {
    let read_header = |name| headers.get(name)?.to_str().ok();
    // Hashes compare in constant time.
    let is_node = blake3::hash(read_header(AUTH_TOKEN_HEADER)?.as_bytes())
        == blake3::hash(cluster.lease.auth_token.as_bytes());
    is_node.then_some((
        read_header(CLIENT_ADDRESS_HEADER)?.parse().ok()?,
        headers.contains_key(CODE_LIMIT_HEADER),
    ))
}

pub async fn forward_request(
    now: Millis,
    node: &RemoteNode,
    client: &ClientQuota,
    mut request: Request,
) -> Result<Response, ApiError> {
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() =
        format!("http://{}{path}", node.address).parse().map_err(|_| make_failover_error())?;
    let headers = request.headers_mut();
    for (name, value) in
        [(AUTH_TOKEN_HEADER, node.auth_token.clone()), (CLIENT_ADDRESS_HEADER, client.address.to_string())]
    {
        headers.insert(name, value.try_into().map_err(|_| make_failover_error())?);
    }
    if client.check_code_attempts(now).is_err() {
        headers.insert(CODE_LIMIT_HEADER, HeaderValue::from_static("1"));
    }
    let response = timeout(RESPONSE_TIMEOUT, NODE_CLIENT.request(request));
    let result = node
        .has_left
        .run_until_cancelled(response)
        .await
        .and_then(Result::ok)
        .ok_or_else(make_failover_error)?;
    result.map(|response| response.map(Body::new)).map_err(|error| {
        tracing::debug!(?error, node = node.address, "could not forward a request");
        make_failover_error()
    })
}

/// Copies in both directions until either connection closes, or the owner leaves the cluster.
pub async fn proxy_socket(
    client: Transport,
    owner: OnUpgrade,
    node: Arc<RemoteNode>,
    shutdown: oneshot::Receiver<()>,
) {
    let Ok(owner) = owner.await else { return };
    let ((mut from_client, to_client), (from_owner, mut to_owner)) =
        (transport::split_for_websocket(client), tokio::io::split(TokioIo::new(owner)));
    let upstream = async {
        tokio::select! {
            result = copy_stream(&mut from_client, &mut to_owner) => return result,
            _ = shutdown => {}
        }
        // Only the owner knows the frame boundaries. It responds to a half-close with close code 1001.
        to_owner.shutdown().await?;
        tokio::io::copy(&mut from_client, &mut tokio::io::sink()).await.map(drop)
    };
    let (mut upstream, mut downstream) = (pin!(upstream), pin!(copy_stream(from_owner, to_client)));
    tokio::select! {
        _ = &mut upstream => drop(timeout(LINGER_TIMEOUT, downstream).await),
        _ = &mut downstream => drop(timeout(LINGER_TIMEOUT, upstream).await),
        () = node.has_left.cancelled() => {}
    }
}

async fn copy_stream(
    mut reader: impl AsyncRead + Unpin,
    mut writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut buffer = vec![0; 2048];
    loop {
        let byte_count = timeout(IDLE_TIMEOUT, reader.read(&mut buffer)).await??;
        if byte_count == 0 {
            return writer.shutdown().await;
        }
        crate::platform::wakeup_coalescing::count_message();
        writer.write_all(&buffer[..byte_count]).await?;
        writer.flush().await?;
    }
}
