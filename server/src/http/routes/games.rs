//! Finished games and challenges. An id is unguessable, so knowing it grants read access.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use downstack_protocol::http::{Challenge, CreateChallengeRequest, GameResult, LeaderboardRanks};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::ErrorResponse;
use crate::http::extractors::{Body, CreationPermit, Path, Services};

pub fn create_game_routes() -> Routes {
    Routes::new()
        .routes(routes!(describe_game))
        .routes(routes!(download_replay))
        .routes(routes!(get_game_ranks))
}

pub fn create_challenge_creation_routes() -> Routes {
    Routes::new().routes(routes!(create_challenge))
}

pub fn create_challenge_routes() -> Routes {
    Routes::new().routes(routes!(describe_challenge))
}

/// A finished game's result
#[utoipa::path(get, path = "/games/{id}", params(("id" = String, Path)), responses((status = OK, body = GameResult)))]
async fn describe_game(State(state): Services, Path(id): Path<String>) -> ApiResult<GameResult> {
    Ok(Json(state.games.get_game(&id).await?))
}

/// A finished game's replay file
#[utoipa::path(get, path = "/games/{id}/replay", params(("id" = String, Path)), responses((status = OK, content_type = "application/octet-stream")))]
async fn download_replay(
    State(state): Services,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, ErrorResponse> {
    let file = state.games.get_replay(&id).await?;
    let disposition = format!("attachment; filename=\"{id}.downstack\"");
    Ok(([(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)], file))
}

/// A solo game's rank on each leaderboard on which it is its player's best
#[utoipa::path(get, path = "/games/{id}/honours", operation_id = "game_honours", params(("id" = String, Path)), responses((status = OK, body = LeaderboardRanks)))]
async fn get_game_ranks(State(state): Services, Path(id): Path<String>) -> ApiResult<LeaderboardRanks> {
    Ok(Json(state.games.get_game_ranks(&id).await?))
}

/// Make a challenge from a solo game
#[utoipa::path(post, path = "/challenges", operation_id = "make_challenge", security(("session" = [])), request_body = CreateChallengeRequest, responses((status = OK, body = Challenge)))]
async fn create_challenge(
    State(state): Services,
    CreationPermit(account, _): CreationPermit,
    Body(request): Body<CreateChallengeRequest>,
) -> ApiResult<Challenge> {
    Ok(Json(state.challenges.create_challenge(account.id, request).await?))
}

/// A challenge's rules and top scores
#[utoipa::path(get, path = "/challenges/{id}", params(("id" = String, Path)), responses((status = OK, body = Challenge)))]
async fn describe_challenge(State(state): Services, Path(id): Path<String>) -> ApiResult<Challenge> {
    Ok(Json(state.challenges.get_challenge(id).await?))
}
