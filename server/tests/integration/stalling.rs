//! Clients that stop reading or stop responding to pings.

use std::time::Duration;

use downstack_testkit::{Socket, TIMEOUT};
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::harness::{Config, start_server, start_server_with_config};
use crate::tournaments::Tournament;

/// Triggers `count` error responses of over 400 bytes each, within the socket's rate limit.
async fn trigger_error_responses(socket: &mut Socket, count: usize) {
    for sent in 0..count {
        _ = socket.0.send(json!("x".repeat(400)).to_string().into()).await;
        if sent >= 400 {
            sleep(Duration::from_millis(5)).await;
        }
    }
}

#[tokio::test]
async fn member_that_never_reads_is_disconnected_with_a_bounded_kernel_buffer() {
    let server = start_server().await;
    let code = server.create_room(json!({})).await;
    let (mut other, _) = server.join_room(&code, "Birch").await;
    let mut stalled_socket = server.open_small_buffer_socket(&format!("room={code}")).await;
    stalled_socket.send(json!({"join": {"session": server.create_session("Maple").await}})).await;
    stalled_socket.receive_message("welcome").await;
    // Under a megabyte in total. The client keeps sending, so only its backlog can cause the disconnect.
    let send_forever = async {
        trigger_error_responses(&mut stalled_socket, 1600).await;
        loop {
            sleep(Duration::from_secs(1)).await;
            _ = stalled_socket.0.send(json!({"handling": {}}).to_string().into()).await;
        }
    };
    let wait_for_disconnect =
        async { while other.receive_message("room").await["members"][1]["connected"] != false {} };
    tokio::select! {
        () = send_forever => {}
        outcome = timeout(TIMEOUT, wait_for_disconnect) => outcome.expect("the stalled member was not disconnected"),
    }
    let buffered_bytes = stalled_socket.read_to_end().await;
    assert!(buffered_bytes < 100_000, "the kernel held {buffered_bytes} bytes for the stalled socket");
}

#[tokio::test]
async fn revoked_session_cannot_keep_sending_by_ignoring_its_close_frame() {
    let server = start_server().await;
    let (code, token) = (server.create_room(json!({})).await, server.create_session("Maple").await);
    let (mut other, _) = server.join_room(&code, "Birch").await;
    let mut stalled_socket = server.open_small_buffer_socket(&format!("room={code}")).await;
    stalled_socket.send(json!({"join": {"session": token}})).await;
    trigger_error_responses(&mut stalled_socket, 400).await;
    stalled_socket.send(json!({"chat": "Before"})).await;
    other.receive_message("chat").await;

    server.expect_success("DELETE sessions", &token, json!(null)).await;
    _ = stalled_socket.0.send(json!({"chat": "After"}).to_string().into()).await;
    loop {
        let frame = other.receive_frame().await;
        let message: serde_json::Value = serde_json::from_str(frame.to_text().unwrap()).unwrap();
        assert_eq!(message.get("chat"), None);
        if message["room"]["members"][1]["connected"] == false {
            break;
        }
    }
}

#[tokio::test]
async fn a_dead_socket_of_any_kind_is_dropped() {
    let server =
        start_server_with_config(Config { ping_interval: Duration::from_millis(200), ..Config::default() })
            .await;
    let (code, tournament) = (
        server.create_room(json!({})).await,
        Tournament::create(server, json!({"format": "single"}), "Ash").await,
    );
    let queries = [
        format!("room={code}"),
        format!("watch={code}"),
        format!("tournament={}", tournament.id),
        "queue=modern".into(),
        "calls".into(),
    ];
    let check_disconnect = async |query: &String| {
        let token = server.create_session("Maple").await;
        let mut socket = server.open_socket(query, None).await;
        socket.send(json!({"join": {"session": token}})).await;
        while !socket.0.next().await.unwrap().unwrap().is_ping() {}
        socket.read_to_end().await;
    };
    futures_util::future::join_all(queries.iter().map(check_disconnect)).await;
}
