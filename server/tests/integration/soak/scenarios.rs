//! The client scenarios of one soak round. Each uses new guests and disconnects in a different way.

use std::time::Duration;

use downstack_engine::Ruleset;
use downstack_testkit::{Server, Socket, expect_string};
use futures_util::SinkExt;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::harness::build_marathon_request;
use crate::ranked::start_ranked_set;
use crate::tournaments::Tournament;

/// The minimum number of games that one round finishes.
pub const GAMES_PER_ROUND: usize = 6;
const DEAD_SOCKET_TIMEOUT: Duration = Duration::from_secs(180);

pub fn spawn_scenarios(scenarios: &mut JoinSet<()>, server: Server, deadline: Instant) {
    scenarios.spawn(run_duel(server, deadline));
    scenarios.spawn(run_bot_duel(server));
    scenarios.spawn(run_spectators(server, deadline));
    scenarios.spawn(run_solo_game(server));
    scenarios.spawn(run_ranked_set(server));
    scenarios.spawn(run_tournament(server, deadline));
    scenarios.spawn(send_partial_request(server, deadline));
}

/// Stops using `socket`, and checks that the server closes it, unless `deadline` comes first.
async fn abandon_socket(mut socket: Socket, deadline: Instant) {
    let timeout_deadline = Instant::now() + DEAD_SOCKET_TIMEOUT;
    sleep_until(timeout_deadline.min(deadline)).await;
    if timeout_deadline < deadline {
        socket.read_to_end().await;
    }
}

async fn run_duel(server: Server, deadline: Instant) {
    let code = server.create_room(json!({"public": true})).await;
    let ((mut maple, _), (mut birch, _)) =
        (server.join_room(&code, "Maple").await, server.join_room(&code, "Birch").await);
    maple.send(json!({"chat": "Good luck"})).await;
    maple.send(json!({"ready": true})).await;
    birch.send(json!({"ready": true})).await;
    maple.drop_pieces(1).await;
    let game = birch.drop_pieces(16).await;
    maple.receive_message("verdict").await;
    server.expect_success(&format!("games/{game}"), "", json!(null)).await;
    // The set is unfinished, so the server pauses, fast-forwards both boards and ends it without clients.
    birch.reset();
    abandon_socket(maple, deadline).await;
}

async fn run_bot_duel(server: Server) {
    let (mut maple, _) =
        server.join_room(&server.create_room(json!({"bots": [3], "first_to": 1})).await, "Maple").await;
    maple.send(json!({"ready": true})).await;
    maple.drop_pieces(16).await;
    maple.receive_message("verdict").await;
    maple.send(json!("leave")).await;
}

async fn run_spectators(server: Server, deadline: Instant) {
    let code =
        server.create_room(json!({"bots": [3, 4], "first_to": 1, "rules": {"time_limit_seconds": 3}})).await;
    let query = format!("watch={code}");
    let (mut stalled, dead) =
        (server.open_small_buffer_socket(&query).await, server.open_socket(&query, None).await);
    // The error responses are never read, and so fill every send buffer.
    for _ in 0..300 {
        stalled.0.feed(json!("x".repeat(400)).to_string().into()).await.unwrap();
    }
    stalled.0.flush().await.unwrap();
    for _ in 0..3 {
        let mut transient_socket = server.open_socket(&query, Some("downstack.v1.bincode")).await;
        transient_socket.receive_frame().await;
        transient_socket.reset();
    }
    let mut reading_socket = server.open_socket(&query, None).await;
    while reading_socket.receive_message("room").await["status"] != "finished" {}
    reading_socket.0.close(None).await.unwrap();
    tokio::join!(abandon_socket(stalled, deadline), abandon_socket(dead, deadline));
}

async fn run_solo_game(server: Server) {
    let (mut socket, _) = server
        .start_solo_game(&server.create_session("Maple").await, build_marathon_request(Ruleset::Modern))
        .await;
    socket.drop_pieces(3).await;
    socket.send(json!("restart")).await;
    socket.drop_pieces(1).await;
    server.expect_success("leaders?ruleset=modern", "", json!(null)).await;
    socket.reset();
}

async fn run_ranked_set(server: Server) {
    // The lock stops players of different rounds from being matched.
    static QUEUE: Mutex<()> = Mutex::const_new(());
    let tokens = [server.create_session("Maple").await, server.create_session("Birch").await];
    let queue_guard = QUEUE.lock().await;
    let (players, _) = start_ranked_set(server, [&tokens[0], &tokens[1]]).await;
    drop(queue_guard);
    forfeit_game(players).await;

    let mut abandoned_socket = server.open_socket("queue=classic", None).await;
    abandoned_socket.send(json!({"join": {"session": server.create_session("Elm").await}})).await;
    abandoned_socket.receive_message("queue").await;
    abandoned_socket.reset();
}

async fn forfeit_game([mut leaver, mut winner]: [Socket; 2]) {
    leaver.receive_message("board").await;
    leaver.send(json!("leave")).await;
    winner.receive_message("verdict").await;
}

async fn run_tournament(server: Server, deadline: Instant) {
    let tournament =
        Tournament::create(server, json!({"format": "single", "first_to": 1}), "Ash\nElm\nOak").await;
    let subscriber = server.open_socket(&format!("tournament={}", tournament.id), None).await;
    let tokens = tournament.claim_entrants_and_start().await;
    let mut notification_socket = server.open_socket("calls", None).await;
    notification_socket.send(json!({"join": {"session": tokens[0]}})).await;
    forfeit_game([
        tournament.join_pending_set(&tokens[2]).await,
        tournament.join_pending_set(&tokens[1]).await,
    ])
    .await;
    let code = loop {
        if let Some(call) = notification_socket.receive_message("calls").await.get(0) {
            break expect_string(&call["code"]);
        }
    };
    let _watcher = server.open_socket(&format!("watch={code}"), None).await;
    tournament.run_command(json!({"disqualify": {"entrant": 2}})).await;
    assert_eq!(tournament.fetch_page().await["status"], "finished");
    tokio::join!(abandon_socket(subscriber, deadline), abandon_socket(notification_socket, deadline));
}

async fn send_partial_request(server: Server, deadline: Instant) {
    let mut stream = TcpStream::connect(server.0).await.unwrap();
    stream
        .write_all(b"POST /api/v1/sessions HTTP/1.1\r\nhost: club\r\ncontent-length: 9\r\n\r\n{")
        .await
        .unwrap();
    sleep_until(deadline.min(Instant::now() + DEAD_SOCKET_TIMEOUT)).await;
}
