//! Adding entrants and staff to a tournament: imports, links and seeding.

use axum::Json;
use axum::extract::{Request, State};
use downstack_protocol::http::{CreateRoomResponse, OneTimeToken};
use downstack_tournaments::{
    IMPORT_BYTES_MAX, ImportOptions, ImportPreview, TournamentLinks, TournamentMembership,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::tournaments::DryRunQuery;
use super::{ApiResult, Routes};
use crate::http::ErrorResponse;
use crate::http::extractors::{Body, Caller, CreationPermit, Path, Query, Services, read_body};
use crate::http::pagination::Pagination;
use crate::services::rooms::CreatedRoom;

pub fn create_routes() -> Routes {
    Routes::new()
        .routes(routes!(import_entrants))
        .routes(routes!(get_membership, redeem_token))
        .routes(routes!(take_over_tournament))
        .routes(routes!(list_links))
        .routes(routes!(seed_by_rating))
        .routes(routes!(create_qualifier_room))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImportQuery {
    /// The 0-based column of names. By default it is detected.
    column: Option<usize>,
    has_header: Option<bool>,
}

/// Add the names in a list of up to 2 MB. Those who are already entered are skipped.
#[utoipa::path(post, path = "/tournaments/{id}/entrants", security(("session" = [])), params(("id" = String, Path), ImportQuery, DryRunQuery), request_body(content = String, content_type = "text/csv"), responses((status = OK, body = ImportPreview)))]
async fn import_entrants(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
    Query(ImportQuery { column, has_header }): Query<ImportQuery>,
    Query(DryRunQuery { is_dry_run }): Query<DryRunQuery>,
    request: Request,
) -> ApiResult<ImportPreview> {
    let (file, options) = (read_body(request, IMPORT_BYTES_MAX).await?, ImportOptions { column, has_header });
    Ok(Json(state.tournaments.import_entrants(&id, &caller.account, file, options, is_dry_run).await?))
}

/// The caller's role and entrant in a tournament
#[utoipa::path(get, path = "/tournaments/{id}/me", operation_id = "involvement", security(("session" = [])), params(("id" = String, Path)), responses((status = OK, body = TournamentMembership)))]
async fn get_membership(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
) -> ApiResult<TournamentMembership> {
    Ok(Json(state.tournaments.get_membership(&id, &caller.account).await?))
}

/// Claim the entrant or role that a link grants. In a single match, the ticket is just the entrant's id.
#[utoipa::path(post, path = "/tournaments/{id}/me", operation_id = "redeem", security(("session" = [])), params(("id" = String, Path)), request_body = OneTimeToken, responses((status = OK, body = TournamentMembership)))]
async fn redeem_token(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
    Body(OneTimeToken { token }): Body<OneTimeToken>,
) -> ApiResult<TournamentMembership> {
    Ok(Json(state.tournaments.redeem_token(&id, &caller.account, token).await?))
}

/// For an admin: become the organiser of a tournament whose organiser's account has been deleted
#[utoipa::path(post, path = "/tournaments/{id}/takeover", security(("session" = [])), params(("id" = String, Path)), responses((status = OK, body = TournamentMembership)))]
async fn take_over_tournament(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
) -> ApiResult<TournamentMembership> {
    Ok(Json(state.tournaments.take_over_tournament(&id, &caller.account).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OriginQuery {
    /// The prefix of each link, such as `http://192.168.1.20:7878`.
    origin: String,
}

/// The links that make a referee, a caster, and each unclaimed entrant
#[utoipa::path(get, path = "/tournaments/{id}/links", operation_id = "links", security(("session" = [])), params(("id" = String, Path), OriginQuery, Pagination), responses((status = OK, body = TournamentLinks)))]
async fn list_links(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
    Query(OriginQuery { origin }): Query<OriginQuery>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<TournamentLinks> {
    Ok(Json(state.tournaments.list_links(&id, caller.account.id, &origin, pagination.to_row_range()?).await?))
}

/// Seed by rating in the tournament's ruleset. The unrated and unclaimed follow, in their present order.
#[utoipa::path(post, path = "/tournaments/{id}/seed-by-rating", security(("session" = [])), params(("id" = String, Path)), responses((status = OK)))]
async fn seed_by_rating(State(state): Services, caller: Caller, Path(id): Path<String>) -> ApiResult<()> {
    Ok(Json(state.tournaments.seed_by_rating(&id, caller.account).await?))
}

/// Open a solo room whose games count for the caller's seed
#[utoipa::path(post, path = "/tournaments/{id}/qualifier", operation_id = "qualify", security(("session" = [])), params(("id" = String, Path)), responses((status = OK, body = CreateRoomResponse)))]
async fn create_qualifier_room(
    State(state): Services,
    CreationPermit(account, owner): CreationPermit,
    Path(id): Path<String>,
) -> Result<CreatedRoom, ErrorResponse> {
    Ok(state.tournaments.create_qualifier_room(&id, &account, &owner).await?)
}
