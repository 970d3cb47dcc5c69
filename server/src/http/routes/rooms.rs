//! Creating, listing and describing rooms.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use downstack_protocol::http::{
    CreateRoomRequest, CreateRoomResponse, CreateSoloRequest, RoomDescription, RoomListing,
};
use utoipa_axum::routes;

use super::{ApiResult, Routes};
use crate::http::ErrorResponse;
use crate::http::extractors::{Body, CreationPermit, Path, Services};
use crate::http::middleware::get_write_status;
use crate::services::rate_limits::ClientQuota;
use crate::services::rooms::CreatedRoom;

pub fn create_collection_routes() -> Routes {
    Routes::new().routes(routes!(create_room, list_rooms))
}

pub fn create_item_routes() -> Routes {
    Routes::new().routes(routes!(describe_room))
}

pub fn create_solo_routes() -> Routes {
    Routes::new().routes(routes!(create_solo_room))
}

impl IntoResponse for CreatedRoom {
    fn into_response(self) -> Response {
        (get_write_status(self.is_durable), Json(self.response)).into_response()
    }
}

/// Open a room
#[utoipa::path(post, path = "/rooms", operation_id = "open_room", security(("session" = [])), request_body = CreateRoomRequest, responses((status = OK, body = CreateRoomResponse)))]
async fn create_room(
    State(state): Services,
    CreationPermit(account, owner): CreationPermit,
    Body(request): Body<CreateRoomRequest>,
) -> Result<CreatedRoom, ErrorResponse> {
    Ok(state.rooms.create_room(request.to_settings(&account.name)?, &request.bot_levels, &owner).await?)
}

/// Open a room for solo games, which start when the caller joins it
#[utoipa::path(post, path = "/solo", operation_id = "open_solo", security(("session" = [])), request_body = CreateSoloRequest, responses((status = OK, body = CreateRoomResponse)))]
async fn create_solo_room(
    State(state): Services,
    CreationPermit(account, owner): CreationPermit,
    Extension(client): Extension<ClientQuota>,
    Body(request): Body<CreateSoloRequest>,
) -> Result<CreatedRoom, ErrorResponse> {
    state.admission.check_may_start_game(state.clock.now(), account.id, &client)?;
    Ok(state.challenges.create_solo_room(&account, &owner, request).await?)
}

/// Up to 100 public rooms, the open ones first
#[utoipa::path(get, path = "/rooms", responses((status = OK, body = Vec<RoomListing>)))]
async fn list_rooms(State(state): Services) -> Json<Vec<RoomListing>> {
    Json(state.rooms.list_public_rooms().await)
}

/// A room, by its join code or its watch code, with its score and its games
#[utoipa::path(get, path = "/rooms/{code}", params(("code" = String, Path)), responses((status = OK, body = RoomDescription)))]
async fn describe_room(
    State(state): Services,
    Extension(client): Extension<ClientQuota>,
    Path(code): Path<String>,
) -> ApiResult<RoomDescription> {
    Ok(Json(state.rooms.describe_room(&client, &code).await?))
}
