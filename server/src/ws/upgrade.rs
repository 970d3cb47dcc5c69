//! The WebSocket handshake. axum's extractor is not used, because it would not expose the socket to the outbox.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::{Query, Request, State};
use axum::http::header::{
    ALLOW, CONNECTION, HOST, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL,
    SEC_WEBSOCKET_VERSION, UPGRADE,
};
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Version};
use axum::response::{AppendHeaders, IntoResponse, Response};
use downstack_engine::Ruleset;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, ErrorCode};
use hyper::upgrade::OnUpgrade;
use serde::Deserialize;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::SocketContext;
use super::connection::serve_socket;
use super::session::SocketRequest;
use crate::cluster::{RemoteNode, make_failover_error, proxy};
use crate::http::connection::extract_transport;
use crate::http::listener::Peer;
use crate::http::{ErrorResponse, Forwarder};
use crate::platform::transport::Transport;
use crate::services::rate_limits::ClientQuota;

const OWNER_TIMEOUT: Duration = Duration::from_secs(2);
const WEBSOCKET_VERSION: &str = "13";

#[derive(Default, Deserialize)]
struct SocketQuery {
    room: Option<String>,
    watch: Option<String>,
    queue: Option<Ruleset>,
    tournament: Option<String>,
    calls: Option<String>,
}

impl SocketQuery {
    fn into_socket_request(self) -> SocketRequest {
        let requests = [
            self.room.map(SocketRequest::Join),
            self.watch.map(SocketRequest::Watch),
            self.queue.map(SocketRequest::Queue),
            self.tournament.map(SocketRequest::Tournament),
            self.calls.map(|_| SocketRequest::PendingMatches),
        ];
        let mut requests = requests.into_iter().flatten();
        requests.next().filter(|_| requests.next().is_none()).unwrap_or_else(|| {
            SocketRequest::Reject(
                ErrorCode::Malformed
                    .with_message("Open /ws?room=CODE to play, or /ws with one of watch=CODE, queue=RULESET, tournament=ID and calls."),
            )
        })
    }
}

pub async fn handle_upgrade(
    State(context): State<Arc<SocketContext>>,
    Extension(peer): Extension<Peer>,
    Extension(client): Extension<ClientQuota>,
    mut request: Request,
) -> Result<Response, ErrorResponse> {
    let accept = match validate_handshake(&request) {
        Ok(key) => derive_accept_key(key),
        Err(error) => return Ok(error.into_response()),
    };

    let query: SocketQuery = Query::try_from_uri(request.uri()).map(|Query(query)| query).unwrap_or_default();
    let (subprotocol, format) = negotiate_subprotocol(request.headers());
    let socket_request = match format {
        None => SocketRequest::Reject(ErrorCode::UpdateNeeded.with_message(format!(
            "This server speaks {} and {}. Update your client, or reload the page.",
            WireFormat::Bincode.subprotocol(),
            WireFormat::Json.subprotocol()
        ))),
        Some(_) => query.into_socket_request(),
    };

    // Behind a proxy, the client's address was unknown when the connection was accepted.
    let is_forwarded = client.is_forwarded() || client.address != peer.address.to_canonical();
    let address_permit =
        if is_forwarded { context.forwarder.state.admission.acquire_address_permit(&client)? } else { None };
    let upgraded = hyper::upgrade::on(&mut request);
    let socket_request = match route_socket(&context.forwarder, &client, socket_request, request).await {
        Ok(Route::Local(socket_request)) => socket_request,
        Ok(Route::Remote(node, mut response)) => {
            let owner = hyper::upgrade::on(&mut response);
            tokio::spawn(async move {
                let _permits = (peer, address_permit);
                if let Some(stream) = wait_for_transport(upgraded).await {
                    let (_registration, shutdown) = context.open_sockets.register_proxied();
                    proxy::proxy_socket(stream, owner, node, shutdown).await;
                }
            });
            return Ok(response);
        }
        Err(error) => SocketRequest::Reject(error),
    };
    tokio::spawn(async move {
        let _permits = (peer, address_permit);
        if let Some(stream) = wait_for_transport(upgraded).await {
            serve_socket(&context, stream, format.unwrap_or(WireFormat::Json), socket_request, client).await;
        }
    });
    let upgrade_headers = [
        (CONNECTION, "upgrade".to_owned()),
        (UPGRADE, "websocket".to_owned()),
        (SEC_WEBSOCKET_ACCEPT, accept),
    ];
    let protocol_header = AppendHeaders(subprotocol.map(|name| (SEC_WEBSOCKET_PROTOCOL, name)));
    Ok((StatusCode::SWITCHING_PROTOCOLS, upgrade_headers, protocol_header).into_response())
}

#[derive(Debug, thiserror::Error)]
enum HandshakeError {
    #[error("A WebSocket handshake must use the GET method.")]
    Method,
    #[error(
        "This address takes a WebSocket: an HTTP/1.1 request with Host, Upgrade: websocket and Connection: upgrade."
    )]
    NotAnUpgrade,
    #[error("Sec-WebSocket-Version must be {WEBSOCKET_VERSION}.")]
    Version,
    #[error("Sec-WebSocket-Key must be 16 bytes in base64.")]
    Key,
}

impl IntoResponse for HandshakeError {
    fn into_response(self) -> Response {
        let body = ErrorResponse::from(ErrorCode::Malformed.with_message(self.to_string()));
        match self {
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET")], body).into_response(),
            Self::Version => {
                let headers = [
                    (SEC_WEBSOCKET_VERSION, WEBSOCKET_VERSION),
                    (UPGRADE, "websocket"),
                    (CONNECTION, "upgrade"),
                ];
                (StatusCode::UPGRADE_REQUIRED, headers, body).into_response()
            }
            Self::NotAnUpgrade | Self::Key => body.into_response(),
        }
    }
}

/// Checks `request` against RFC 6455, section 4.2.1, and returns its `Sec-WebSocket-Key`.
fn validate_handshake(request: &Request) -> Result<&[u8], HandshakeError> {
    let headers = request.headers();
    let has_token = |name, token| list_tokens(headers, name).any(|value| value.eq_ignore_ascii_case(token));
    // axum routes HEAD to a GET handler.
    if request.method() != Method::GET {
        return Err(HandshakeError::Method);
    }
    if request.version() != Version::HTTP_11
        || !headers.contains_key(HOST)
        || !has_token(UPGRADE, "websocket")
        || !has_token(CONNECTION, "upgrade")
    {
        return Err(HandshakeError::NotAnUpgrade);
    }
    if !list_tokens(headers, SEC_WEBSOCKET_VERSION).eq([WEBSOCKET_VERSION]) {
        return Err(HandshakeError::Version);
    }
    let mut keys = list_tokens(headers, SEC_WEBSOCKET_KEY);
    keys.next()
        .filter(|key| is_valid_key(key) && keys.next().is_none())
        .map(str::as_bytes)
        .ok_or(HandshakeError::Key)
}

/// In base64, 16 bytes are 22 digits and two padding characters.
fn is_valid_key(key: &str) -> bool {
    let is_base64_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    key.strip_suffix("==").is_some_and(|digits| digits.len() == 22 && digits.bytes().all(is_base64_digit))
}

/// The comma-separated values of every header called `name`.
fn list_tokens(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lists = headers.get_all(name).into_iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).map(str::trim).filter(|token| !token.is_empty())
}

async fn wait_for_transport(upgraded: OnUpgrade) -> Option<Transport> {
    extract_transport(upgraded.await.ok()?)
}

enum Route {
    Local(SocketRequest),
    /// With the owner's response to the handshake.
    Remote(Arc<RemoteNode>, Response),
}

async fn route_socket(
    forwarder: &Forwarder,
    client: &ClientQuota,
    socket_request: SocketRequest,
    request: Request,
) -> Result<Route, ApiError> {
    let state = &forwarder.state;
    let key = forwarder.cluster.as_ref().and_then(|_| socket_request.to_resource_key(state));
    let Some((node, cluster)) =
        forwarder.find_remote_owner(client, key).await?.zip(forwarder.cluster.as_ref())
    else {
        return Ok(Route::Local(socket_request));
    };
    if let SocketRequest::Watch(code) = &socket_request {
        client.check_code_attempts(state.clock.now())?;
        // Without a relay, the socket is proxied, and the owner serves or rejects it.
        let (code, access) = state.room_registry.resolve_code(code);
        if let Some(relay) =
            cluster.feed_relays.get_or_start_relay(&node, &code, &state.room_registry.context).await
        {
            return Ok(Route::Local(SocketRequest::WatchRelay(relay, access)));
        }
    }
    let response =
        timeout(OWNER_TIMEOUT, proxy::forward_request(state.clock.now(), &node, client, request)).await;
    Ok(Route::Remote(node, response.map_err(|_| make_failover_error())??))
}

/// Returns the selected subprotocol, and its format if it is supported. An unknown one is echoed anyway, or a
/// browser would fail the handshake and never receive `update_needed`.
fn negotiate_subprotocol(headers: &HeaderMap) -> (Option<String>, Option<WireFormat>) {
    let offered: Vec<&str> = list_tokens(headers, SEC_WEBSOCKET_PROTOCOL).collect();
    let supported_format = offered
        .iter()
        .find_map(|&name| WireFormat::ALL.into_iter().find(|format| format.subprotocol() == name));
    match (supported_format, offered.first()) {
        (Some(format), _) => (Some(format.subprotocol().into()), Some(format)),
        (None, Some(&unknown)) => (Some(unknown.into()), None),
        (None, None) => (None, Some(WireFormat::Json)),
    }
}
