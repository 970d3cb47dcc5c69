//! The WebSocket handshake and close codes of RFC 6455, against the server executable.

use std::time::{Duration, Instant};

use downstack_testkit::{Postgres, Server};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::harness::start_process;

/// The example in section 1.3.
const HANDSHAKE: &str = "GET /ws?calls HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
                         Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";

async fn fetch_response_head(server: Server, request: &str) -> String {
    let (mut stream, mut head) = (BufReader::new(TcpStream::connect(server.0).await.unwrap()), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
    head
}

#[tokio::test]
async fn handshake_is_accepted_only_if_it_is_valid() {
    let process = start_process(&[]).await;
    let accept_header = "sec-websocket-accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n";
    let key = "dGhlIHNhbXBsZSBub25jZQ==";
    for (original, replacement, expected_status, expected_header) in [
        ("", "", "101", accept_header),
        ("Connection: Upgrade", "Connection: keep-alive, upgrade", "101", accept_header),
        ("Upgrade: websocket", "Upgrade: WebSocket", "101", accept_header),
        ("GET", "HEAD", "405", "allow: GET"),
        ("GET", "POST", "405", "allow: GET"),
        ("HTTP/1.1", "HTTP/1.0", "400", ""),
        ("Host: localhost\r\n", "", "400", ""),
        ("Upgrade: websocket", "Upgrade: h2c", "400", ""),
        ("Connection: Upgrade\r\n", "", "400", ""),
        ("Connection: Upgrade", "Connection: keep-alive", "400", ""),
        ("Version: 13", "Version: 8", "426", "sec-websocket-version: 13\r\n"),
        ("Sec-WebSocket-Version: 13\r\n", "", "426", "sec-websocket-version: 13\r\n"),
        ("Sec-WebSocket-Key", "Other", "400", ""),
        (key, "c2hvcnQ=", "400", ""),
        (key, "dGhlIHNhbXBsZSBub25jZSE=", "400", ""),
        (key, "dGhlIHNhbXBsZSBub25j!Q==", "400", ""),
    ] {
        let head = fetch_response_head(process.server, &HANDSHAKE.replacen(original, replacement, 1)).await;
        assert!(
            head.split(' ').nth(1) == Some(expected_status) && head.contains(expected_header),
            "{replacement:?} for {original:?}: {head}"
        );
    }
}

#[tokio::test]
async fn each_protocol_error_closes_with_its_own_code() {
    let process = start_process(&[]).await;
    let query = format!("watch={}", process.server.create_room(json!({})).await);
    // Flags and opcode; mask bit and length; a zero mask; the payload.
    let cases: [(&str, &str, &[u8], u16); 7] = [
        ("unmasked frame", "json", &[0x81, 0x01, b'1'], 1002),
        ("reserved bit", "json", &[0xc1, 0x80, 0, 0, 0, 0], 1002),
        ("reserved opcode", "json", &[0x83, 0x80, 0, 0, 0, 0], 1002),
        ("continuation of nothing", "json", &[0x80, 0x80, 0, 0, 0, 0], 1002),
        ("text on the binary subprotocol", "bincode", &[0x81, 0x81, 0, 0, 0, 0, b'1'], 1003),
        ("invalid UTF-8", "json", &[0x81, 0x81, 0, 0, 0, 0, 0xff], 1007),
        ("oversized frame", "json", &[0x81, 0xfe, 0xff, 0xff, 0, 0, 0, 0], 1009),
    ];
    for (label, encoding, frame, expected_code) in cases {
        let mut socket = process.server.open_socket(&query, Some(&format!("downstack.v1.{encoding}"))).await;
        socket.0.get_mut().write_all(frame).await.unwrap();
        assert_eq!(socket.skip_to_close_code().await, expected_code, "{label}");
    }
}

#[tokio::test]
async fn unavailable_database_closes_with_try_again_later() {
    let postgres = Postgres::start();
    let process = start_process(&["--database", &postgres.url()]).await;
    postgres.set_running(false);
    let mut socket = process.server.open_socket("calls", None).await;
    socket.send(json!({"join": {"session": "0".repeat(32)}})).await;
    assert_eq!(socket.receive_message("error").await["code"], "unavailable");
    assert_eq!(socket.receive_close_code().await, 1013);
}

#[tokio::test]
async fn sigterm_and_sigint_send_going_away_to_every_socket() {
    for signal in ["TERM", "INT"] {
        let mut process = start_process(&[]).await;
        let server = process.server;
        let (code, token) = (server.create_room(json!({})).await, server.create_session("Maple").await);
        let mut sockets = vec![server.join_room(&code, "Birch").await.0];
        for (query, first_kind) in [("calls", "calls"), ("queue=modern", "queue")] {
            let mut socket = server.open_socket(query, None).await;
            socket.send(json!({"join": {"session": token}})).await;
            socket.receive_message(first_kind).await;
            sockets.push(socket);
        }
        sockets.push(server.open_socket(&format!("room={code}"), None).await);
        sockets.push(server.open_socket(&format!("watch={code}"), Some("downstack.v1.bincode")).await);
        sockets.last_mut().unwrap().receive_frame().await;

        // No client reads or disconnects until the process has exited, so none can delay the exit.
        let signal_time = Instant::now();
        process.send_signal(signal);
        assert_eq!(process.wait_for_exit_code().await, Some(0));
        assert!(signal_time.elapsed() < Duration::from_secs(5), "{signal}: {:?}", signal_time.elapsed());
        for (index, socket) in sockets.iter_mut().enumerate() {
            assert_eq!(socket.skip_to_close_code().await, 1001, "{signal}: socket {index}");
        }
    }
}
