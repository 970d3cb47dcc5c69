//! Creating, reading and refereeing tournaments. An id is unguessable, so knowing it grants read access.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use downstack_protocol::ErrorCode;
use downstack_tournaments::{
    Command, CommandEffects, CommandRequest, CreateMatchRequest, CreateTournamentRequest,
    CreateTournamentResponse, SetId, SetWinnerRequest, TournamentLists, TournamentPage,
};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::ErrorResponse;
use crate::http::extractors::{AcceptsGzip, Body, Caller, CreationPermit, Path, Query, Services, Viewer};
use crate::services::tournaments::Document;

/// Enough to name every entrant.
const MAX_COMMAND_BYTES: usize = 1 << 20;

pub fn create_collection_routes() -> Routes {
    Routes::new().routes(routes!(create_tournament, list_tournaments)).routes(routes!(create_match))
}

pub fn create_item_routes() -> Routes {
    Routes::new()
        .routes(routes!(describe_tournament))
        .routes(routes!(download_export))
        .routes(routes!(run_command))
        .routes(routes!(start_tournament))
        .routes(routes!(set_result))
}

/// Make a tournament, with the caller as its organiser
#[utoipa::path(post, path = "/tournaments", security(("session" = [])), request_body = CreateTournamentRequest, responses((status = OK, body = CreateTournamentResponse)))]
async fn create_tournament(
    State(state): Services,
    CreationPermit(account, owner): CreationPermit,
    Body(request): Body<CreateTournamentRequest>,
) -> ApiResult<CreateTournamentResponse> {
    Ok(Json(state.tournaments.create_tournament(&account, owner, request.into_settings()?).await?))
}

/// Make a single match, with one link for both players
#[utoipa::path(post, path = "/matches", security(("session" = [])), request_body = CreateMatchRequest, responses((status = OK, body = CreateTournamentResponse)))]
async fn create_match(
    State(state): Services,
    CreationPermit(account, owner): CreationPermit,
    Body(request): Body<CreateMatchRequest>,
) -> ApiResult<CreateTournamentResponse> {
    Ok(Json(state.tournaments.create_match(&account, owner, request).await?))
}

/// The newest 50 listed tournaments, and of the caller's own
#[utoipa::path(get, path = "/tournaments", security((), ("session" = [])), responses((status = OK, body = TournamentLists)))]
async fn list_tournaments(State(state): Services, Viewer(viewer): Viewer) -> ApiResult<TournamentLists> {
    Ok(Json(state.tournaments.list_tournaments(viewer).await?))
}

/// Its entrants, sets and standings: live for its staff, and after any delay for everyone else
#[utoipa::path(get, path = "/tournaments/{id}", security((), ("session" = [])), params(("id" = String, Path)), responses((status = OK, body = TournamentPage)))]
async fn describe_tournament(
    State(state): Services,
    Viewer(viewer): Viewer,
    Path(id): Path<String>,
    gzip: AcceptsGzip,
) -> Result<impl IntoResponse, ErrorResponse> {
    let body = state.tournaments.get_document(&id, viewer, Document::Page, gzip.0).await?;
    Ok(([(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")], gzip.to_response_headers(), body))
}

/// Download `standings.csv`, `sets.csv` or `results.json`
#[utoipa::path(get, path = "/tournaments/{id}/exports/{file}", operation_id = "export", security((), ("session" = [])), params(("id" = String, Path), ("file" = String, Path)), responses((status = OK, content_type = "text/csv")))]
async fn download_export(
    State(state): Services,
    Viewer(viewer): Viewer,
    Path((id, file)): Path<(String, String)>,
    gzip: AcceptsGzip,
) -> Result<impl IntoResponse, ErrorResponse> {
    let (document, content_type) = match file.as_str() {
        "standings.csv" => (Document::StandingsCsv, "text/csv; charset=utf-8"),
        "sets.csv" => (Document::SetsCsv, "text/csv; charset=utf-8"),
        "results.json" => (Document::Results, "application/json"),
        _ => {
            let message = "The exports are standings.csv, sets.csv and results.json.";
            return Err(ErrorCode::NotFound.with_message(message).into());
        }
    };
    let body = state.tournaments.get_document(&id, viewer, document, gzip.0).await?;
    let disposition = format!("attachment; filename=\"{id}-{file}\"");
    Ok((
        [(CONTENT_TYPE, content_type.to_owned()), (CONTENT_DISPOSITION, disposition)],
        gzip.to_response_headers(),
        body,
    ))
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DryRunQuery {
    /// Return the effects without applying them.
    #[serde(default, rename = "preview")]
    pub is_dry_run: bool,
}

/// Do anything that an organiser, a referee, a caster or an entrant may
#[utoipa::path(post, path = "/tournaments/{id}/commands", operation_id = "command", security(("session" = [])), params(("id" = String, Path), DryRunQuery), request_body = Command, responses((status = OK, body = CommandEffects)))]
async fn run_command(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
    Query(DryRunQuery { is_dry_run }): Query<DryRunQuery>,
    Body(command): Body<Command, MAX_COMMAND_BYTES>,
) -> ApiResult<CommandEffects> {
    Ok(Json(
        state
            .tournaments
            .run_command(&id, &caller.account, CommandRequest::Command(command), is_dry_run)
            .await?,
    ))
}

/// Build the bracket and schedule the first sets
#[utoipa::path(post, path = "/tournaments/{id}/start", operation_id = "start", security(("session" = [])), params(("id" = String, Path)), responses((status = OK, body = CommandEffects)))]
async fn start_tournament(
    State(state): Services,
    caller: Caller,
    Path(id): Path<String>,
) -> ApiResult<CommandEffects> {
    Ok(Json(
        state
            .tournaments
            .run_command(&id, &caller.account, CommandRequest::Command(Command::Start), false)
            .await?,
    ))
}

/// Decide a set, or change its winner
#[utoipa::path(put, path = "/tournaments/{id}/sets/{set}/result", security(("session" = [])), params(("id" = String, Path), ("set" = u32, Path), DryRunQuery), request_body = SetWinnerRequest, responses((status = OK, body = CommandEffects)))]
async fn set_result(
    State(state): Services,
    caller: Caller,
    Path((id, set)): Path<(String, SetId)>,
    Query(DryRunQuery { is_dry_run }): Query<DryRunQuery>,
    Body(request): Body<SetWinnerRequest>,
) -> ApiResult<CommandEffects> {
    let request = CommandRequest::SetWinnerByName { set, winner_name: request.winner };
    Ok(Json(state.tournaments.run_command(&id, &caller.account, request, is_dry_run).await?))
}
