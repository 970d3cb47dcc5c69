//! The ranked queue and rating updates.

use downstack_testkit::{Server, Socket, collect_column, expect_string};
use serde_json::{Value, json};

use crate::databases::run_on_both_databases;
use crate::harness::{start_server, start_server_with_database};

/// Receives the next queue status other than `waiting`.
async fn receive_queue_status(socket: &mut Socket) -> Value {
    loop {
        let status = socket.receive_message("queue").await;
        if status.get("waiting").is_none() {
            return status;
        }
    }
}

async fn join_queue(server: Server, token: &str) -> Socket {
    let mut socket = server.open_socket("queue=modern", None).await;
    socket.send(json!({"join": {"session": token}})).await;
    socket
}

async fn wait_for_offers(servers: [Server; 2], tokens: [&str; 2]) -> [Socket; 2] {
    let mut sockets = [join_queue(servers[0], tokens[0]).await, join_queue(servers[1], tokens[1]).await];
    for socket in &mut sockets {
        assert_eq!(receive_queue_status(socket).await, json!({"offer": {"seconds": 15}}));
    }
    sockets
}

/// Returns both players' room sockets and the room code.
pub async fn start_ranked_set(server: Server, tokens: [&str; 2]) -> ([Socket; 2], String) {
    start_ranked_set_on_servers([server; 2], tokens).await
}

pub async fn start_ranked_set_on_servers(servers: [Server; 2], tokens: [&str; 2]) -> ([Socket; 2], String) {
    let [mut first, mut second] = wait_for_offers(servers, tokens).await;
    first.send(json!({"ready": true})).await;
    assert_eq!(receive_queue_status(&mut first).await, "confirmed");
    second.send(json!({"ready": true})).await;
    let status = receive_queue_status(&mut first).await;
    assert_eq!(receive_queue_status(&mut second).await, status);
    let code = expect_string(&status["matched"]["code"]);
    (
        [
            servers[0].join_room_as(&code, tokens[0]).await.0,
            servers[1].join_room_as(&code, tokens[1]).await.0,
        ],
        code,
    )
}

/// A ranked set that the second player leaves. Returns the winner's profile.
pub async fn play_ranked_walkover(server: Server, tokens: [&str; 2]) -> Value {
    let ([mut winner, mut leaver], _) = start_ranked_set(server, tokens).await;
    leaver.receive_message("board").await;
    leaver.send(json!("leave")).await;
    winner.receive_message("verdict").await;
    server
        .expect_success(&format!("players/{}", server.get_player_id(tokens[0]).await), tokens[0], Value::Null)
        .await
}

#[tokio::test]
async fn a_ranked_set_rates_both_players_once_and_shows_on_their_profiles() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
        let profile = play_ranked_walkover(server, [&maple, &birch]).await;
        // The leaver goes from 1500 to 1338. With no real play the winner gains nothing, and neither is on the leaderboard.
        let rating = &profile["ratings"][0];
        assert_eq!([&rating["rating"], &rating["deviation"], &rating["sets"]], [1500, 350, 1]);
        assert_eq!(collect_column(&rating["history"], "rating"), json!([1500]));
        assert_eq!(server.get_json("leaders?ruleset=modern&mode=ranked").await, json!([]));
        let loser = server.get_player_id(&birch).await;
        assert_eq!(
            collect_column(&server.get_json(&format!("players/{loser}/games")).await, "unranked"),
            json!(["no_play"])
        );
        assert_eq!(
            profile["rivalries"],
            json!([{"opponent": loser, "name": "Birch", "wins": 1, "losses": 0, "draws": 0}])
        );
        assert_eq!(
            collect_column(&server.get_json(&format!("players/{loser}/games")).await, "kind"),
            json!(["ranked"])
        );
        assert_eq!(
            join_queue(server, &birch).await.receive_message("queue").await,
            json!({"waiting": {"rating": 1338, "window": 100, "others": 0}})
        );
    })
    .await;
}

#[tokio::test]
async fn nothing_is_rated_or_disclosed_when_a_player_disconnects_before_confirming() {
    let server = start_server().await;
    let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
    let [mut first, second] = wait_for_offers([server; 2], [&maple, &birch]).await;
    first.send(json!({"ready": true})).await;
    assert_eq!(receive_queue_status(&mut first).await, "confirmed");
    drop(second);
    assert_eq!(first.receive_message("queue").await["waiting"]["others"], 0);
    for token in [&maple, &birch] {
        assert_eq!(server.expect_success("me/calls", token, Value::Null).await, json!([]));
        assert_eq!(
            server.get_json(&format!("players/{}", server.get_player_id(token).await)).await["ratings"],
            json!([])
        );
    }
}

#[tokio::test]
async fn queueing_during_a_ranked_set_returns_that_set() {
    let server = start_server().await;
    let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
    let (_sockets, code) = start_ranked_set(server, [&maple, &birch]).await;
    assert_eq!(
        receive_queue_status(&mut join_queue(server, &maple).await).await,
        json!({"matched": {"code": code}})
    );
    assert_eq!(
        server.expect_success("me/calls", &maple, Value::Null).await,
        json!([{"code": code, "name": "Ranked", "tournament": null}])
    );
    assert_eq!(
        server.open_socket("queue=arcade", None).await.receive_message("error").await["code"],
        "not_found"
    );
}
