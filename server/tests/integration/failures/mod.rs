//! A failure of the server or its database must not lose or change a result.

mod outages;
mod postgres_settings;
mod recovery;
mod rejected_records;
mod storage_files;

use downstack_testkit::{Server, Socket, expect_string};
use serde_json::json;

use crate::tournaments::Tournament;

/// A one-game final whose players are both in their room. Returns their sockets and the game's id.
async fn start_final(server: Server) -> (Tournament, [Socket; 2], String) {
    let tournament =
        Tournament::create(server, json!({"format": "single", "first_to": 1}), "Maple\nBirch").await;
    let tokens = tournament.claim_entrants_and_start().await;
    let mut sockets =
        [tournament.join_pending_set(&tokens[0]).await, tournament.join_pending_set(&tokens[1]).await];
    let game_id = expect_string(&sockets[0].receive_message("game").await["id"]);
    (tournament, sockets, game_id)
}
