//! Extractors whose rejections have the API's error format.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, VARY};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderName, StatusCode};
use axum::response::AppendHeaders;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::{Account, PlayerId};
use downstack_protocol::{ApiError, ErrorCode, deserialize_with_path};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ErrorResponse;
use super::error_response::make_not_found_error;
use crate::services::AppState;
use crate::services::quotas::Owner;
use crate::services::rate_limits::{ClientQuota, RateLimitKind};

pub const MAX_BODY_BYTES: usize = 16 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

pub type Services = State<Arc<AppState>>;

pub async fn read_body(mut request: Request, max_bytes: usize) -> Result<Bytes, ApiError> {
    axum::extract::DefaultBodyLimit::max(max_bytes).apply(&mut request);
    let body = tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await.map_err(|_| {
        ErrorCode::Malformed
            .with_message(format!("The body did not arrive within {} seconds.", BODY_TIMEOUT.as_secs()))
    })?;
    body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => {
            ErrorCode::TooLarge.with_message(format!("This body may have at most {max_bytes} bytes."))
        }
        _ => ErrorCode::Malformed.with_message(rejection.body_text()),
    })
}

/// A JSON body. The content type is ignored, because `curl -d` sends that of a form. An empty body means `{}`.
pub struct Body<T, const MAX_BYTES: usize = MAX_BODY_BYTES>(pub T);

impl<T: DeserializeOwned, const MAX_BYTES: usize> FromRequest<Arc<AppState>> for Body<T, MAX_BYTES> {
    type Rejection = ErrorResponse;

    async fn from_request(request: Request, _: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        let bytes = read_body(request, MAX_BYTES).await?;
        let value: Value = WireFormat::Json.decode(if bytes.is_empty() { b"{}" } else { &bytes })?;
        if value.is_array() {
            return Err(ErrorCode::Malformed
                .with_message("The body must be a JSON object, not a list.")
                .into());
        }
        Ok(Self(deserialize_with_path(value)?))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Arc<AppState>> for Query<T> {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| ErrorCode::InvalidSetting.with_message(rejection.body_text()))?.0))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<AppState>> for Path<T> {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        let path = <axum::extract::Path<T> as FromRequestParts<_>>::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|_| make_not_found_error())?.0))
    }
}

/// The account that the request's bearer token authenticates.
pub struct Caller {
    pub account: Account,
    pub token: String,
}

fn parse_bearer_token(parts: &Parts) -> Option<&str> {
    let (scheme, token) = parts.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl Caller {
    async fn authenticate(parts: &Parts, state: &AppState) -> Result<Self, ErrorResponse> {
        let token = parse_bearer_token(parts).unwrap_or_default().to_owned();
        Ok(Self { account: state.authenticator.authenticate(&token).await?, token })
    }
}

impl FromRequestParts<Arc<AppState>> for Caller {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        Self::authenticate(parts, state).await
    }
}

/// The caller of a public route. An invalid token counts as none.
pub struct Viewer(pub Option<PlayerId>);

impl FromRequestParts<Arc<AppState>> for Viewer {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, Infallible> {
        let Some(token) = parse_bearer_token(parts) else { return Ok(Self(None)) };
        Ok(Self(state.authenticator.authenticate(token).await.ok().map(|account| account.id)))
    }
}

#[derive(Clone, Copy)]
pub struct AcceptsGzip(pub bool);

impl AcceptsGzip {
    /// The headers of a response that is gzipped if, and only if, the client accepts that.
    pub fn to_response_headers(self) -> AppendHeaders<impl Iterator<Item = (HeaderName, &'static str)>> {
        AppendHeaders(
            self.0.then_some((CONTENT_ENCODING, "gzip")).into_iter().chain([(VARY, "accept-encoding")]),
        )
    }
}

impl<S: Sync> FromRequestParts<S> for AcceptsGzip {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let is_gzip = |coding: &str| {
            let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
            let is_excluded =
                weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
            name.trim().eq_ignore_ascii_case("gzip") && !is_excluded
        };
        let mut lists =
            parts.headers.get_all(ACCEPT_ENCODING).into_iter().filter_map(|list| list.to_str().ok());
        Ok(Self(lists.any(|list| list.split(',').any(is_gzip))))
    }
}

pub struct Admin(pub Account);

impl FromRequestParts<Arc<AppState>> for Admin {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        let admin =
            Some(Caller::authenticate(parts, state).await?.account).filter(|account| account.is_admin);
        Ok(Self(admin.ok_or_else(|| ErrorCode::NotAllowed.with_message("Only an admin can do that."))?))
    }
}

pub fn get_client_quota(extensions: &Extensions) -> &ClientQuota {
    extensions.get().expect("the middleware adds a ClientQuota to every request")
}

/// A caller within the limits for creating a room, tournament or challenge.
pub struct CreationPermit(pub Account, pub Owner);

impl FromRequestParts<Arc<AppState>> for CreationPermit {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        let account = Caller::authenticate(parts, state).await?.account;
        state.admission.check_new_connection_capacity(get_client_quota(&parts.extensions))?;
        state.admission.check_creation_rate(
            state.clock.now(),
            account.id,
            get_client_quota(&parts.extensions),
        )?;
        let owner = get_client_quota(&parts.extensions).to_owner(account.id);
        Ok(Self(account, owner))
    }
}

/// Consumes one token of the client's password rate limit.
pub struct PasswordHashPermit;

impl FromRequestParts<Arc<AppState>> for PasswordHashPermit {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self, ErrorResponse> {
        get_client_quota(&parts.extensions).check_rate_limit(state.clock.now(), RateLimitKind::Passwords)?;
        Ok(Self)
    }
}
