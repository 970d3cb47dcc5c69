use std::time::Duration;

use downstack_protocol::codec::WireFormat;
use downstack_protocol::{RoomView, ServerMessage};
use downstack_testkit::Socket;
use serde_json::json;

use crate::harness::{Limits, start_server, start_server_with_limits};

/// Applies messages to `view` until `is_last_message` accepts one. Returns the number of bytes received.
async fn apply_messages_until(
    socket: &mut Socket,
    format: WireFormat,
    view: &mut RoomView,
    mut is_last_message: impl FnMut(&ServerMessage) -> bool,
) -> usize {
    let mut byte_count = 0;
    loop {
        let frame = socket.receive_frame().await;
        assert_eq!(frame.is_text(), format == WireFormat::Json);
        byte_count += frame.len();
        let messages = format.decode_from_server(&frame.into_data()).unwrap();
        messages.iter().for_each(|message| view.apply_message(message));
        if messages.iter().any(&mut is_last_message) {
            return byte_count;
        }
    }
}

fn is_verdict(message: &ServerMessage) -> bool {
    matches!(message, ServerMessage::Verdict(_))
}

#[tokio::test]
async fn both_subprotocols_and_a_late_snapshot_end_on_the_same_boards() {
    let server = start_server().await;
    let code =
        server.create_room(json!({"first_to": 1, "bots": [9, 10], "rules": {"time_limit_seconds": 6}})).await;
    let query = format!("watch={code}");
    let spectate_game = async |format: WireFormat, wait_seconds| {
        tokio::time::sleep(Duration::from_secs(wait_seconds)).await;
        let (mut socket, mut view) =
            (server.open_socket(&query, Some(format.subprotocol())).await, RoomView::default());
        apply_messages_until(&mut socket, format, &mut view, is_verdict).await;
        view.game.unwrap()
    };
    let (early, late) =
        tokio::join!(spectate_game(WireFormat::Bincode, 0), spectate_game(WireFormat::Json, 5));
    assert!(early.boards.iter().all(|board| board.stats.pieces > 5));
    assert_eq!(early, late);
    assert_eq!(server.open_socket(&query, None).await.receive_message("game").await, json!(early));
}

#[tokio::test]
async fn rejected_spectator_gets_the_reason_and_others_are_unaffected() {
    let server = start_server_with_limits(Limits { spectators_per_room: 1, ..Limits::default() }).await;
    let query = format!("watch={}", server.create_room(json!({"bots": [9, 9]})).await);
    let mut first = server.open_socket(&query, None).await;
    first.receive_message("delta").await;
    let error = server.open_socket(&query, None).await.receive_message("error").await;
    assert_eq!(
        (&error["code"], &error["message"]),
        (&json!("spectators_full"), &json!("This room is at its limit of 1 spectators."))
    );
    for _ in 0..20 {
        first.receive_message("delta").await;
    }

    first.0.close(None).await.unwrap();
    while !first.receive_frame().await.is_close() {}
    tokio::time::sleep(Duration::from_millis(200)).await;
    let room = server.open_socket(&query, None).await.receive_message("room").await;
    assert!(room["members"].as_array().unwrap().iter().all(|member| member["connected"] == true));
}

#[tokio::test]
async fn suspended_spectator_has_a_bounded_queue_and_resumes_from_a_snapshot() {
    let server = start_server().await;
    let rules = json!({"attack": "none", "time_limit_seconds": 22});
    let query = format!(
        "watch={}",
        server.create_room(json!({"first_to": 1, "bots": vec![10; 16], "rules": rules})).await
    );
    let mut suspended_socket = server.open_small_buffer_socket(&query).await;
    let (mut active_socket, mut views) =
        (server.open_socket(&query, None).await, [RoomView::default(), RoomView::default()]);
    let [active_view, suspended_view] = &mut views;

    let sent_bytes =
        apply_messages_until(&mut active_socket, WireFormat::Json, active_view, is_verdict).await;
    let is_final_snapshot =
        |message: &ServerMessage| matches!(message, ServerMessage::Game(game) if game.verdict.is_some());
    let queued_bytes =
        apply_messages_until(&mut suspended_socket, WireFormat::Json, suspended_view, is_final_snapshot)
            .await;
    assert!(
        sent_bytes > 400_000 && queued_bytes < 150_000,
        "{queued_bytes} of {sent_bytes} bytes were queued for the suspended spectator"
    );
    assert_eq!(suspended_view.game, active_view.game);
}
