//! Sessions, and the caller's own account.

use axum::extract::State;
use axum::{Extension, Json};
use downstack_protocol::http::{
    Account, ChangePasswordRequest, CreateSessionRequest, DeleteAccountRequest, PendingMatch, RenameRequest,
    ResetPasswordRequest, SessionResponse,
};
use serde_json::{Map, Value};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::extractors::{Body, Caller, PasswordHashPermit, Services};
use crate::services::rate_limits::{ClientQuota, RateLimitKind};

pub fn create_routes() -> Routes {
    Routes::new()
        .routes(routes!(create_session, sign_out))
        .routes(routes!(get_account, rename_account, delete_account))
        .routes(routes!(set_password))
        .routes(routes!(reset_password))
        .routes(routes!(get_settings, set_settings))
        .routes(routes!(list_pending_matches))
}

/// Become a guest, or sign in
#[utoipa::path(post, path = "/sessions", operation_id = "open_session", request_body = CreateSessionRequest, responses((status = OK, body = SessionResponse)))]
async fn create_session(
    State(state): Services,
    Extension(client): Extension<ClientQuota>,
    Body(request): Body<CreateSessionRequest>,
) -> ApiResult<SessionResponse> {
    let kind = if request.password.is_some() { RateLimitKind::Passwords } else { RateLimitKind::Guests };
    client.check_rate_limit(state.clock.now(), kind)?;
    Ok(Json(match request.password {
        Some(password) => state.accounts.sign_in(&request.name, &password).await?,
        None => state.accounts.create_guest(&request.name).await?,
    }))
}

/// Sign out
#[utoipa::path(delete, path = "/sessions", security(("session" = [])), responses((status = OK)))]
async fn sign_out(State(state): Services, caller: Caller) -> ApiResult<()> {
    Ok(Json(state.accounts.sign_out(caller.account.id, &caller.token).await?))
}

/// The caller's account
#[utoipa::path(get, path = "/me", operation_id = "own_account", security(("session" = [])), responses((status = OK, body = Account)))]
async fn get_account(caller: Caller) -> Json<Account> {
    Json(caller.account)
}

/// Change name
#[utoipa::path(patch, path = "/me", operation_id = "rename_self", security(("session" = [])), request_body = RenameRequest, responses((status = OK, body = Account)))]
async fn rename_account(
    State(state): Services,
    caller: Caller,
    Body(request): Body<RenameRequest>,
) -> ApiResult<Account> {
    Ok(Json(state.accounts.rename_own_account(&caller.account, &request.name).await?))
}

/// Delete the account, and remove its name from all game records
#[utoipa::path(delete, path = "/me", security(("session" = [])), request_body = DeleteAccountRequest, responses((status = OK)))]
async fn delete_account(
    State(state): Services,
    caller: Caller,
    _: PasswordHashPermit,
    Body(request): Body<DeleteAccountRequest>,
) -> ApiResult<()> {
    Ok(Json(state.accounts.delete_account(&caller.account, request).await?))
}

/// Add or change the password, and sign out everywhere else
#[utoipa::path(put, path = "/me/password", security(("session" = [])), request_body = ChangePasswordRequest, responses((status = OK, body = Account)))]
async fn set_password(
    State(state): Services,
    caller: Caller,
    _: PasswordHashPermit,
    Body(request): Body<ChangePasswordRequest>,
) -> ApiResult<Account> {
    Ok(Json(state.accounts.change_password(caller.account.id, &caller.token, request).await?))
}

/// Choose a password with a link from an admin, and sign in
#[utoipa::path(post, path = "/password-resets", request_body = ResetPasswordRequest, responses((status = OK, body = SessionResponse)))]
async fn reset_password(
    State(state): Services,
    _: PasswordHashPermit,
    Body(request): Body<ResetPasswordRequest>,
) -> ApiResult<SessionResponse> {
    Ok(Json(state.accounts.reset_password(&request.token, &request.password).await?))
}

/// The settings that a client last saved
#[utoipa::path(get, path = "/me/settings", operation_id = "own_settings", security(("session" = [])), responses((status = OK, body = Object)))]
async fn get_settings(State(state): Services, caller: Caller) -> ApiResult<Value> {
    Ok(Json(state.accounts.get_settings(caller.account.id).await?))
}

/// Save settings, which the server does not read
#[utoipa::path(put, path = "/me/settings", security(("session" = [])), request_body = Object, responses((status = OK)))]
async fn set_settings(
    State(state): Services,
    caller: Caller,
    Body(settings): Body<Map<String, Value>>,
) -> ApiResult<()> {
    Ok(Json(state.accounts.set_settings(caller.account.id, settings).await?))
}

/// The ranked and tournament sets that await the caller
#[utoipa::path(get, path = "/me/calls", operation_id = "own_calls", security(("session" = [])), responses((status = OK, body = Vec<PendingMatch>)))]
async fn list_pending_matches(State(state): Services, caller: Caller) -> Json<Vec<PendingMatch>> {
    Json(state.notifier.list_pending_matches(caller.account.id).await)
}
