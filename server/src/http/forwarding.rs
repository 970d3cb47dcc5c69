//! Route layers that forward a request to the node that owns its resource. On a single node they do nothing.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{RawPathParams, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::{CreateChallengeRequest, CreateSoloRequest};
use downstack_protocol::{ApiError, ErrorCode};
use downstack_rooms::room_code::normalize_room_code;

use super::ErrorResponse;
use super::extractors::{MAX_BODY_BYTES, get_client_quota, read_body};
use crate::cluster::{Cluster, RemoteNode, make_failover_error, proxy};
use crate::platform::tokens;
use crate::services::AppState;
use crate::services::cluster_handle::ResourceKey;
use crate::services::rate_limits::ClientQuota;

type LayerResult = Result<Response, ErrorResponse>;

#[derive(Clone)]
pub struct Forwarder {
    pub state: Arc<AppState>,
    pub cluster: Option<Arc<Cluster>>,
}

impl Forwarder {
    pub fn new(state: Arc<AppState>, cluster: Option<Arc<Cluster>>) -> Self {
        Self { state, cluster }
    }

    /// Authenticates a request on the nodes' port, and returns its original client.
    pub(super) fn identify_forwarded_client(&self, headers: &HeaderMap) -> Result<ClientQuota, ApiError> {
        let client = self.cluster.as_ref().and_then(|cluster| proxy::read_forwarded_client(cluster, headers));
        let (address, is_code_limit_exhausted) = client
            .ok_or_else(|| ErrorCode::NotAllowed.with_message("This port is for the server's own nodes."))?;
        Ok(self.state.admission.get_client_quota(address).into_forwarded(is_code_limit_exhausted))
    }

    /// Returns the node that must handle a request for `key`, unless it is this one. A request is forwarded at most once.
    pub async fn find_remote_owner(
        &self,
        client: &ClientQuota,
        key: Option<ResourceKey>,
    ) -> Result<Option<Arc<RemoteNode>>, ApiError> {
        let Some((cluster, key)) = self.cluster.as_ref().zip(key) else { return Ok(None) };
        match cluster.find_remote_owner(&self.state, key).await? {
            Some(_) if client.is_forwarded() => Err(make_failover_error()),
            owner => Ok(owner),
        }
    }

    async fn route_request(&self, key: Option<ResourceKey>, request: Request, next: Next) -> LayerResult {
        let client = get_client_quota(request.extensions()).clone();
        match self.find_remote_owner(&client, key).await? {
            Some(node) => Ok(proxy::forward_request(self.state.clock.now(), &node, &client, request).await?),
            None => Ok(next.run(request).await),
        }
    }
}

fn get_first_parameter<E>(parameters: &Result<RawPathParams, E>) -> Option<&str> {
    Some(parameters.as_ref().ok()?.iter().next()?.1)
}

type PathParameters = Result<RawPathParams, axum::extract::rejection::RawPathParamsRejection>;

pub async fn forward_by_room_code(
    State(forwarder): State<Forwarder>,
    parameters: PathParameters,
    request: Request,
    next: Next,
) -> LayerResult {
    let code =
        get_first_parameter(&parameters).map(|code| forwarder.state.room_registry.resolve_code(code).0);
    forwarder.route_request(code.map(ResourceKey::Room), request, next).await
}

pub async fn forward_by_tournament_id(
    State(forwarder): State<Forwarder>,
    parameters: PathParameters,
    request: Request,
    next: Next,
) -> LayerResult {
    let id = get_first_parameter(&parameters).and_then(tokens::parse_id);
    forwarder.route_request(id.map(|id| ResourceKey::Tournament(id.into())), request, next).await
}

/// Decodes the body, if it is a valid `T`, and returns an equivalent request.
async fn peek_body<T: serde::de::DeserializeOwned>(
    request: Request,
) -> Result<(Option<T>, Request), ApiError> {
    let (parts, body) = request.into_parts();
    let bytes = read_body(Request::new(body), MAX_BODY_BYTES).await?;
    Ok((WireFormat::Json.decode(&bytes).ok(), Request::from_parts(parts, bytes.into())))
}

/// A challenge from a running game is created on that game's node.
pub async fn forward_challenge_creation(
    State(forwarder): State<Forwarder>,
    request: Request,
    next: Next,
) -> LayerResult {
    if forwarder.cluster.is_none() {
        return Ok(next.run(request).await);
    }
    let (body, request) = peek_body(request).await?;
    let code = if let Some(CreateChallengeRequest::Room(code)) = body {
        Some(normalize_room_code(&code))
    } else {
        None
    };
    forwarder.route_request(code.map(ResourceKey::Room), request, next).await
}

/// Accepting a challenge must unrank the running game that it was created from, so it runs on that game's node.
pub async fn forward_solo_creation(
    State(forwarder): State<Forwarder>,
    request: Request,
    next: Next,
) -> LayerResult {
    if forwarder.cluster.is_none() {
        return Ok(next.run(request).await);
    }
    let (body, request) = peek_body(request).await?;
    let code = match body {
        Some(CreateSoloRequest::Challenge(id)) => forwarder.state.challenges.find_source_room(&id).await?,
        _ => None,
    };
    forwarder.route_request(code.map(ResourceKey::Room), request, next).await
}

/// Retries a GET that found no game, after the other nodes have flushed their writes.
pub async fn retry_after_remote_flush(
    State(forwarder): State<Forwarder>,
    request: Request,
    next: Next,
) -> Response {
    if forwarder.cluster.is_none() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let response = next.clone().run(Request::from_parts(parts.clone(), Body::empty())).await;
    if response.status() != StatusCode::NOT_FOUND {
        return response;
    }
    forwarder.state.games.flush_other_nodes().await;
    next.run(Request::from_parts(parts, body)).await
}
