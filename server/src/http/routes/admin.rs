//! The server's policy and load, and moderation.

use axum::Json;
use axum::extract::State;
use downstack_protocol::http::{
    Account, ModerationAction, OneTimeToken, PlayerId, ServerInfo, ServerLoad, ServerPolicy,
};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::extractors::{Admin, Body, Caller, Path, Query, Services};

pub fn create_routes() -> Routes {
    Routes::new()
        .routes(routes!(describe_server))
        .routes(routes!(claim_admin_role))
        .routes(routes!(set_policy))
        .routes(routes!(describe_load))
        .routes(routes!(find_players))
        .routes(routes!(moderate_player))
        .routes(routes!(remove_score))
        .routes(routes!(issue_reset_token))
}

/// The server's version, and what it allows
#[utoipa::path(get, path = "/server", responses((status = OK, body = ServerInfo)))]
async fn describe_server(State(state): Services) -> Json<ServerInfo> {
    let invite_origin = state.invite_origin.clone();
    Json(ServerInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        invite_origin,
        policy: state.policy.current(),
    })
}

/// Become an admin, with the link that the server printed
#[utoipa::path(post, path = "/admin/claim", operation_id = "become_admin", security(("session" = [])), request_body = OneTimeToken, responses((status = OK, body = Account)))]
async fn claim_admin_role(
    State(state): Services,
    caller: Caller,
    Body(OneTimeToken { token }): Body<OneTimeToken>,
) -> ApiResult<Account> {
    Ok(Json(state.moderation.claim_admin_role(&caller.account, &token).await?))
}

/// Turn chat and public rooms on or off
#[utoipa::path(put, path = "/admin/policy", security(("session" = [])), request_body = ServerPolicy, responses((status = OK, body = ServerPolicy)))]
async fn set_policy(
    State(state): Services,
    _: Admin,
    Body(policy): Body<ServerPolicy>,
) -> ApiResult<ServerPolicy> {
    state.policy.set_policy(policy).await?;
    Ok(Json(policy))
}

/// How busy each node is, and the busiest rooms
#[utoipa::path(get, path = "/admin/load", security(("session" = [])), responses((status = OK, body = ServerLoad)))]
async fn describe_load(State(state): Services, _: Admin) -> Json<ServerLoad> {
    Json(state.load.measure_cluster_load().await)
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct PlayerSearchQuery {
    /// Part of a name. Without it, the players who are in a room are listed.
    name: Option<String>,
}

/// Find up to 100 players
#[utoipa::path(get, path = "/admin/players", security(("session" = [])), params(PlayerSearchQuery), responses((status = OK, body = Vec<Account>)))]
async fn find_players(
    State(state): Services,
    _: Admin,
    Query(query): Query<PlayerSearchQuery>,
) -> ApiResult<Vec<Account>> {
    Ok(Json(state.moderation.find_players(query.name.as_deref()).await?))
}

/// Rename, mute, kick or ban a player
#[utoipa::path(post, path = "/admin/players/{id}", operation_id = "moderate", security(("session" = [])), params(("id" = i64, Path)), request_body = ModerationAction, responses((status = OK, body = Account)))]
async fn moderate_player(
    State(state): Services,
    Admin(admin): Admin,
    Path(id): Path<PlayerId>,
    Body(action): Body<ModerationAction>,
) -> ApiResult<Account> {
    Ok(Json(state.moderation.moderate_player(admin.id, id, action).await?))
}

/// Take a solo game off every leaderboard, where its player's next best replaces it
#[utoipa::path(delete, path = "/admin/scores/{id}", security(("session" = [])), params(("id" = String, Path)), responses((status = OK)))]
async fn remove_score(State(state): Services, Admin(admin): Admin, Path(id): Path<String>) -> ApiResult<()> {
    Ok(Json(state.moderation.remove_score(admin.id, &id).await?))
}

/// Make a one-time ticket with which a player can choose a new password
#[utoipa::path(post, path = "/admin/players/{id}/password-reset", operation_id = "issue_reset", security(("session" = [])), params(("id" = i64, Path)), responses((status = OK, body = OneTimeToken)))]
async fn issue_reset_token(
    State(state): Services,
    Admin(admin): Admin,
    Path(id): Path<PlayerId>,
) -> ApiResult<OneTimeToken> {
    Ok(Json(OneTimeToken { token: state.moderation.issue_reset_token(admin.id, id).await? }))
}
