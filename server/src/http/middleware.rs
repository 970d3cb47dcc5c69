//! What applies to every request.

use std::net::{IpAddr, SocketAddr};

use axum::Extension;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use super::listener::{ListenerKind, Peer};
use super::{ErrorResponse, Forwarder};
use crate::error::ServiceError;
use crate::platform::wakeup_coalescing::CoalescingPauseGuard;
use crate::services::limits::Limits;
use crate::services::rate_limits::RateLimitKind;

/// Identifies and rate-limits the client, and waits for a write to commit.
/// There is no overall timeout, because everything that a handler awaits has its own.
pub async fn apply_request_policy(
    State(forwarder): State<Forwarder>,
    Extension(peer): Extension<Peer>,
    mut request: Request,
    next: Next,
) -> Result<Response, ErrorResponse> {
    let state = &forwarder.state;
    let client = match peer.listener_kind {
        ListenerKind::Public => state.admission.get_client_quota(find_client_address(
            &state.admission.limits,
            peer.address,
            request.headers(),
        )),
        ListenerKind::Nodes => forwarder.identify_forwarded_client(request.headers())?,
    };
    client.check_rate_limit(state.clock.now(), RateLimitKind::Requests)?;
    request.extensions_mut().insert(client);
    let _coalescing_pause = CoalescingPauseGuard::acquire();
    // The route's pattern is logged instead of the path, which can contain a secret.
    let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
    let span = tracing::info_span!("request", method = %request.method(), route);
    if request.method().is_safe() {
        return Ok(next.run(request).instrument(span).await);
    }
    // Spawned, so that a client's disconnection cannot cancel a write halfway.
    let mut response = tokio::spawn(next.run(request).instrument(span)).await.map_err(ServiceError::from)?;
    if response.status() == StatusCode::OK {
        *response.status_mut() = get_write_status(state.load.wait_for_commit().await);
    }
    Ok(response)
}

/// Writes take effect without the database, but 200 guarantees that one survives a crash.
pub fn get_write_status(is_durable: bool) -> StatusCode {
    if is_durable { StatusCode::OK } else { StatusCode::ACCEPTED }
}

/// Each proxy appends its peer to `X-Forwarded-For`, so only entries appended by trusted proxies are reliable.
pub fn find_client_address(limits: &Limits, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let values = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = values.flat_map(|value| value.to_str().unwrap_or_default().rsplit(','));
    let mut client = peer.to_canonical();
    while limits.is_trusted_proxy(client)
        && let Some(hop) = hops.next().and_then(|hop| parse_hop(hop.trim()))
    {
        client = hop.to_canonical();
    }
    client
}

/// Some proxies include the port.
fn parse_hop(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| text.parse::<SocketAddr>().ok().map(|address| address.ip()))
}
