//! The API's handlers. Each parses its request, calls one service and serializes the result.
//! An `operation_id` is part of the public OpenAPI document, so it does not follow a handler's name.

mod accounts;
mod admin;
mod entrants;
mod games;
pub mod health;
mod leaderboards;
mod players;
mod rooms;
mod tournaments;

use std::sync::Arc;

use axum::Json;
use axum::middleware::from_fn_with_state;
use utoipa_axum::router::OpenApiRouter;

use super::forwarding::{
    forward_by_room_code, forward_by_tournament_id, forward_challenge_creation, forward_solo_creation,
    retry_after_remote_flush,
};
use super::{ErrorResponse, Forwarder};
use crate::services::AppState;

pub type Routes = OpenApiRouter<Arc<AppState>>;
type ApiResult<T> = Result<Json<T>, ErrorResponse>;

pub fn create_api_routes(forwarder: &Forwarder) -> Routes {
    // Layers are added outside the prefix, so that a forwarded request retains its whole path.
    let add_prefix = |routes| Routes::new().nest("/api/v1", routes);
    let local_routes = accounts::create_routes()
        .merge(admin::create_routes())
        .merge(rooms::create_collection_routes())
        .merge(games::create_challenge_routes())
        .merge(leaderboards::create_routes())
        .merge(players::create_routes())
        .merge(tournaments::create_collection_routes());
    let tournament_routes = tournaments::create_item_routes().merge(entrants::create_routes());
    [
        add_prefix(rooms::create_item_routes())
            .route_layer(from_fn_with_state(forwarder.clone(), forward_by_room_code)),
        add_prefix(rooms::create_solo_routes())
            .route_layer(from_fn_with_state(forwarder.clone(), forward_solo_creation)),
        add_prefix(games::create_game_routes())
            .route_layer(from_fn_with_state(forwarder.clone(), retry_after_remote_flush)),
        add_prefix(games::create_challenge_creation_routes())
            .route_layer(from_fn_with_state(forwarder.clone(), forward_challenge_creation)),
        add_prefix(tournament_routes)
            .route_layer(from_fn_with_state(forwarder.clone(), forward_by_tournament_id)),
    ]
    .into_iter()
    .fold(add_prefix(local_routes), Routes::merge)
}
