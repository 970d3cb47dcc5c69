//! The leaderboards. No route accepts a score: every entry is a game that the server ran.

use axum::Json;
use axum::extract::State;
use downstack_engine::Ruleset;
use downstack_protocol::http::{LeaderboardEntry, LeaderboardMode, LeaderboardPeriod, PlayerId};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::extractors::{Path, Query, Services};
use crate::http::pagination::Pagination;
use crate::services::games::LeaderboardSelector;

pub fn create_routes() -> Routes {
    Routes::new().routes(routes!(list_leaders)).routes(routes!(get_leaderboard_entry))
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct LeaderboardQuery {
    /// `arcade` by default.
    #[param(inline)]
    ruleset: Option<Ruleset>,
    /// `marathon` by default.
    #[param(inline)]
    mode: Option<LeaderboardMode>,
    /// `all_time` by default.
    #[param(inline)]
    period: Option<LeaderboardPeriod>,
}

impl From<LeaderboardQuery> for LeaderboardSelector {
    fn from(query: LeaderboardQuery) -> Self {
        Self {
            ruleset: query.ruleset.unwrap_or(Ruleset::Arcade),
            mode: query.mode.unwrap_or(LeaderboardMode::Marathon),
            period: query.period.unwrap_or(LeaderboardPeriod::AllTime),
        }
    }
}

/// A page of a leaderboard, best first
#[utoipa::path(get, path = "/leaders", params(LeaderboardQuery, Pagination), responses((status = OK, body = Vec<LeaderboardEntry>)))]
async fn list_leaders(
    State(state): Services,
    Query(query): Query<LeaderboardQuery>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Vec<LeaderboardEntry>> {
    Ok(Json(state.games.list_leaders(&query.into(), pagination.to_row_range()?).await?))
}

/// One player's row on a leaderboard
#[utoipa::path(get, path = "/leaders/{player}", operation_id = "one_leader", params(("player" = i64, Path), LeaderboardQuery), responses((status = OK, body = LeaderboardEntry)))]
async fn get_leaderboard_entry(
    State(state): Services,
    Path(player): Path<PlayerId>,
    Query(query): Query<LeaderboardQuery>,
) -> ApiResult<LeaderboardEntry> {
    Ok(Json(state.games.get_leaderboard_entry(&query.into(), player).await?))
}
