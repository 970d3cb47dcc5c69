use std::time::Duration;

use downstack_testkit::{Server, Socket};
use futures_util::SinkExt;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::harness::{Config, start_server, start_server_with_config};

/// Returns the room code, and each player's socket and `board` message, during the first countdown.
async fn start_duel(server: Server) -> (String, [(Socket, Value); 2]) {
    let code = server.create_room(json!({"first_to": 1})).await;
    let mut players = [server.join_room(&code, "Maple").await, server.join_room(&code, "Birch").await];
    for (socket, _) in &mut players {
        socket.send(json!({"ready": true})).await;
    }
    for (socket, board) in &mut players {
        *board = socket.receive_message("board").await;
    }
    (code, players)
}

fn build_hard_drop_batch(board: &Value, count: usize) -> Value {
    let inputs: Vec<Value> = (0..count)
        .flat_map(|_| [json!([0, {"press": "hard_drop"}]), json!([0, {"release": "hard_drop"}])])
        .collect();
    json!({"inputs": {"epoch": board["epoch"], "first": 0, "inputs": inputs, "tick": 1}})
}

#[tokio::test]
async fn a_script_can_play_a_whole_game_in_json() {
    let server = start_server().await;
    let (code, [(mut maple, maple_board), (mut birch, birch_board)]) = start_duel(server).await;
    maple.send(build_hard_drop_batch(&maple_board, 1)).await;
    let ack = maple.receive_message("ack").await;
    assert_eq!(
        (&ack["inputs"], &ack["tick"], ack["deals"].as_array().unwrap().len()),
        (&json!(2), &json!(1), 1)
    );
    assert!(birch.receive_message("delta").await["changes"][0][1]["lock"].is_object());

    birch.send(build_hard_drop_batch(&birch_board, 16)).await;
    assert_eq!(maple.receive_message("verdict").await["winner"], 0);
    assert_eq!(server.get_json(&format!("rooms/{code}")).await["games"][0]["winner"], "Maple");
}

#[tokio::test]
async fn messages_sent_just_before_a_reset_are_handled() {
    let server = start_server().await;
    let (_, [(mut maple, _), (mut birch, _)]) = start_duel(server).await;
    // The server runs on this thread, so it reads these messages only after the reset, and its pong fails.
    maple.0.get_ref().set_nodelay(true).unwrap();
    maple.send(json!({"ping": 1})).await;
    maple.send(json!({"chat": "Goodbye"})).await;
    maple.send(json!("leave")).await;
    maple.reset();
    assert_eq!(birch.receive_message("chat").await["text"], "Goodbye");
    assert_eq!(birch.receive_message("verdict").await["winner"], 1);
}

#[tokio::test]
async fn client_with_an_unsupported_subprotocol_gets_update_needed() {
    let server = start_server().await;
    let query = format!("watch={}", server.create_room(json!({})).await);
    let mut outdated_client = server.open_socket(&query, Some("downstack.v0.bincode")).await;
    assert_eq!(outdated_client.receive_message("error").await["code"], "update_needed");
    assert_eq!(outdated_client.receive_close_code().await, 4426);
    let mut compatible_client =
        server.open_socket(&query, Some("downstack.v2.json, downstack.v1.json")).await;
    assert_eq!(compatible_client.receive_message("room").await["status"], "waiting");
}

#[tokio::test]
async fn an_unknown_room_or_session_is_named_and_the_socket_closed() {
    let server = start_server().await;
    let code = server.create_room(json!({})).await;
    for (query, error) in [("watch=1", "unknown_room"), ("room=1", "unknown_room"), ("", "malformed")] {
        let mut socket = server.open_socket(query, None).await;
        assert_eq!(
            (socket.receive_message("error").await["code"].as_str(), socket.receive_close_code().await),
            (Some(error), 1008)
        );
    }
    let mut socket = server.open_socket(&format!("room={code}"), None).await;
    socket.send(json!({"ready": true})).await;
    assert_eq!(socket.receive_message("error").await["code"], "not_joined");
    socket.send(json!({"join": {"session": "guess"}})).await;
    assert_eq!(
        (socket.receive_message("error").await["code"].as_str(), socket.receive_close_code().await),
        (Some("unknown_session"), 1008)
    );
}

#[tokio::test]
async fn malformed_message_is_rejected_and_its_sender_stays_connected() {
    let server = start_server().await;
    let (_, [(mut maple, board), (mut birch, _)]) = start_duel(server).await;
    for (text, cause) in [
        ("{", "EOF"),
        (r#"{"score": 9999}"#, "unknown variant `score`"),
        (&"[".repeat(5000), "expected value"),
    ] {
        maple.0.send(Message::text(text)).await.unwrap();
        let error = maple.receive_message("error").await;
        assert!(
            error["code"] == "malformed" && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
    }
    maple.send(build_hard_drop_batch(&board, 1)).await;
    assert_eq!(maple.receive_message("ack").await["inputs"], 2);
    while let Ok(frame) = tokio::time::timeout(Duration::from_millis(200), birch.receive_frame()).await {
        assert!(!frame.to_text().unwrap().starts_with(r#"{"error""#));
    }
}

#[tokio::test]
async fn an_oversized_message_or_a_flood_closes_only_its_own_socket() {
    let server = start_server().await;
    let (code, [(mut maple, board), _birch]) = start_duel(server).await;
    let (mut oversized_sender, _) = server.join_room(&code, "Heavy").await;
    oversized_sender.send(json!({"chat": "x".repeat(1 << 20)})).await;
    assert_eq!(
        (
            oversized_sender.receive_message("error").await["code"].as_str(),
            oversized_sender.receive_close_code().await
        ),
        (Some("too_large"), 1009)
    );

    let (mut flooding_sender, _) = server.join_room(&code, "Hasty").await;
    for _ in 0..5000 {
        flooding_sender.0.feed(Message::text(r#"{"handling": {}}"#)).await.unwrap();
    }
    flooding_sender.0.flush().await.unwrap();
    assert_eq!(
        (
            flooding_sender.receive_message("error").await["code"].as_str(),
            flooding_sender.receive_close_code().await
        ),
        (Some("too_fast"), 1008)
    );

    maple.send(build_hard_drop_batch(&board, 1)).await;
    assert_eq!(maple.receive_message("ack").await["inputs"], 2);
}

#[tokio::test]
async fn a_seat_token_takes_over_from_a_socket_that_is_still_open() {
    let server = start_server().await;
    let code = server.create_room(json!({"bots": [1]})).await;
    let (mut old, welcome) = server.join_room(&code, "Maple").await;
    old.send(json!({"ready": true})).await;
    let first = old.receive_message("board").await;

    let mut new = server.open_socket(&format!("room={code}"), None).await;
    new.send(json!({"join": {"session": server.create_session("Maple").await, "seat_token": welcome["membership"]["seat_token"]}})).await;
    let board = new.receive_message("board").await;
    assert_eq!((&board["cause"], &board["seat"]), (&json!("takeover"), &first["seat"]));
    assert_eq!(old.receive_message("error").await["code"], "replaced");
    drop(old);
    new.send(build_hard_drop_batch(&board, 1)).await;
    assert_eq!(new.receive_message("ack").await["inputs"], 2);
}

#[tokio::test]
async fn client_that_only_sends_pongs_stays_connected_and_a_dead_socket_is_dropped() {
    let server =
        start_server_with_config(Config { ping_interval: Duration::from_millis(300), ..Config::default() })
            .await;
    let code = server.create_room(json!({})).await;
    let (mut responsive_socket, _) = server.join_room(&code, "Hidden").await;
    let _never_read = server.join_room(&code, "Dead").await;
    // Reading replies to the server's pings, as a browser does automatically. Nothing else is sent.
    let connected = loop {
        let room = responsive_socket.receive_message("room").await;
        if room["members"][1]["connected"] == false {
            break room["members"][0]["connected"].clone();
        }
    };
    assert_eq!(connected, true);
}
