//! Profiles. Anyone sees a player's ranked, solo and public games; only that player sees the private ones.

use axum::Json;
use axum::extract::State;
use downstack_protocol::http::{GameResult, PlayerId, Profile};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::extractors::{Path, Query, Services, Viewer};
use crate::http::pagination::Pagination;

pub fn create_routes() -> Routes {
    Routes::new().routes(routes!(get_profile)).routes(routes!(list_player_games))
}

/// A player's bests, ratings and head-to-head record
#[utoipa::path(get, path = "/players/{id}", operation_id = "profile", security((), ("session" = [])), params(("id" = i64, Path)), responses((status = OK, body = Profile)))]
async fn get_profile(
    State(state): Services,
    Viewer(viewer): Viewer,
    Path(id): Path<PlayerId>,
) -> ApiResult<Profile> {
    Ok(Json(state.games.get_profile(id, viewer).await?))
}

/// A page of a player's games, newest first
#[utoipa::path(get, path = "/players/{id}/games", operation_id = "history", security((), ("session" = [])), params(("id" = i64, Path), Pagination), responses((status = OK, body = Vec<GameResult>)))]
async fn list_player_games(
    State(state): Services,
    Viewer(viewer): Viewer,
    Path(id): Path<PlayerId>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Vec<GameResult>> {
    Ok(Json(state.games.list_player_games(id, viewer, pagination.to_row_range()?).await?))
}
