//! Limits on connections, addresses and players. `X-Forwarded-For` from a trusted proxy simulates other addresses.

use downstack_engine::Ruleset;
use downstack_testkit::{Server, Socket, expect_string, wait_until};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::harness::{Limits, build_marathon_request, start_server_with_limits};

const SHARED_ADDRESS: &str = "203.0.113.7";
const OTHER_ADDRESS: &str = "198.51.100.9";

async fn send_raw_request(server: Server, request: String) -> String {
    let (mut stream, mut response) = (TcpStream::connect(server.0).await.unwrap(), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    _ = stream.read_to_string(&mut response).await;
    response
}

/// Returns the whole response, including its head.
async fn request_from_address(
    server: Server,
    forwarded_for: &str,
    route: &str,
    token: &str,
    body: &str,
) -> String {
    let (method, length) = (if body.is_empty() { "GET" } else { "POST" }, body.len());
    send_raw_request(server, format!(
        "{method} /api/v1/{route} HTTP/1.1\r\nhost: x\r\nconnection: close\r\nx-forwarded-for: {forwarded_for}\r\n\
         authorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n{body}"
    ))
    .await
}

async fn open_socket_from_address(server: Server, forwarded_for: &str, query: &str) -> Socket {
    let mut request = format!("ws://{}/ws?{query}", server.0).into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", forwarded_for.parse().unwrap());
    let stream = TcpStream::connect(server.0).await.unwrap();
    Socket(tokio_tungstenite::client_async(request, stream).await.unwrap().0)
}

/// Returns the number of accepted requests, and the 429 response.
async fn request_until_rate_limited(
    server: Server,
    get_address: impl Fn(usize) -> String,
    route: &str,
    token: &str,
    body: &str,
) -> (usize, String) {
    for count in 0..1000 {
        let response = request_from_address(server, &get_address(count), route, token, body).await;
        if response.starts_with("HTTP/1.1 429") {
            return (count, response);
        }
    }
    (1000, String::new())
}

async fn send_join(mut socket: Socket, session: &str) -> Socket {
    socket.send(json!({"join": {"session": session}})).await;
    socket
}

#[tokio::test]
async fn default_limits_admit_sixty_clients_from_one_address() {
    let server = start_server_with_limits(Limits::default()).await;
    let code = server.create_room(json!({"seats": 100})).await;
    let connect_client = async |number| {
        let response = request_from_address(
            server,
            SHARED_ADDRESS,
            "sessions",
            "",
            &json!({"name": format!("Player {number}")}).to_string(),
        )
        .await;
        let token =
            expect_string(&serde_json::from_str::<Value>(response.lines().last().unwrap()).unwrap()["token"]);
        let mut sockets = Vec::new();
        for (query, first) in [(format!("room={code}"), "welcome"), ("calls".into(), "calls")] {
            let mut socket =
                send_join(open_socket_from_address(server, SHARED_ADDRESS, &query).await, &token).await;
            socket.receive_message(first).await;
            sockets.push(socket);
        }
        sockets
    };
    let _sockets = futures_util::future::join_all((0..60).map(connect_client)).await;
    assert_eq!(server.get_json(&format!("rooms/{code}")).await["players"].as_array().unwrap().len(), 60);
}

#[tokio::test]
async fn room_code_guessing_is_rate_limited_but_a_member_can_rejoin() {
    let server = start_server_with_limits(Limits::default()).await;
    let (code, member, unrelated_token) = (
        server.create_room(json!({})).await,
        server.create_session("Member").await,
        server.create_session("Stranger").await,
    );
    let _seat = server.join_room_as(&code, &member).await;

    // Entries that the client put before the proxy's entry are ignored.
    let (accepted_count, error) = request_until_rate_limited(
        server,
        |count| format!("10.0.0.{}, {SHARED_ADDRESS}", count % 250),
        "rooms/111111111",
        "",
        "",
    )
    .await;
    assert!(
        (300..330).contains(&accepted_count) && error.contains("300 wrong room codes"),
        "{accepted_count}: {error}"
    );

    let probe_room_code = async |code: &str| {
        // The rate limit refills during the test.
        request_until_rate_limited(server, |_| SHARED_ADDRESS.into(), "rooms/111111111", "", "").await;
        let http_response =
            request_from_address(server, SHARED_ADDRESS, &format!("rooms/{code}"), "", "").await;
        let mut watch_socket =
            open_socket_from_address(server, SHARED_ADDRESS, &format!("watch={code}")).await;
        let mut join_socket = send_join(
            open_socket_from_address(server, SHARED_ADDRESS, &format!("room={code}")).await,
            &unrelated_token,
        )
        .await;
        (
            http_response.lines().last().map(String::from),
            watch_socket.receive_frame().await,
            join_socket.receive_frame().await,
        )
    };
    let unknown_room_probe = probe_room_code("222222222").await;
    assert!(
        unknown_room_probe.2.to_string().contains("too_fast")
            || probe_room_code("222222222").await.2.to_string().contains("too_fast")
    );
    let mut existing_room_probe = probe_room_code(&code).await;
    if !existing_room_probe.2.to_string().contains("too_fast") {
        existing_room_probe = probe_room_code(&code).await;
    }
    assert!(
        format!("{existing_room_probe:?}").matches("300 wrong room codes").count() == 3,
        "{existing_room_probe:?}"
    );

    send_join(open_socket_from_address(server, SHARED_ADDRESS, &format!("room={code}")).await, &member)
        .await
        .receive_message("welcome")
        .await;
    open_socket_from_address(server, OTHER_ADDRESS, &format!("watch={code}"))
        .await
        .receive_message("welcome")
        .await;
}

#[tokio::test]
async fn forwarded_address_is_used_only_from_a_trusted_proxy() {
    let limits = Limits { trusted_proxy: vec!["10.0.0.0/8".parse().unwrap()], ..Limits::default() };
    let resolve_client = |peer: &str, lines: &[&str]| {
        let headers =
            lines.iter().map(|line| ("x-forwarded-for".parse().unwrap(), line.parse().unwrap())).collect();
        crate::harness::find_client_address(&limits, peer.parse().unwrap(), &headers).to_string()
    };
    assert_eq!(resolve_client(OTHER_ADDRESS, &[SHARED_ADDRESS]), OTHER_ADDRESS);
    assert_eq!(resolve_client("::ffff:10.0.0.1", &["1.1.1.1, 203.0.113.7:5000", "10.0.0.2"]), SHARED_ADDRESS);
    assert_eq!(resolve_client("10.0.0.1", &["1.1.1.1, unknown"]), "10.0.0.1");

    // A proxy on the same machine is trusted by default.
    let server = start_server_with_limits(Limits { connections_per_address: 1, ..Limits::default() }).await;
    let watch = format!("watch={}", server.create_room(json!({})).await);
    let mut first = open_socket_from_address(server, SHARED_ADDRESS, &watch).await;
    first.receive_message("welcome").await;
    assert!(request_from_address(server, SHARED_ADDRESS, "rooms", "", "").await.starts_with("HTTP/1.1 200"));
    let mut request = format!("ws://{}/ws?{watch}", server.0).into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", SHARED_ADDRESS.parse().unwrap());
    let error = tokio_tungstenite::connect_async(request).await.unwrap_err();
    assert!(error.to_string().contains("503"), "{error}");
}

#[tokio::test]
async fn guests_and_passwords_are_limited_by_address_and_a_whole_ipv6_network_is_one() {
    let server = start_server_with_limits(Limits::default()).await;
    // An invalid name consumes the rate limit without creating a player, which keeps the test fast.
    for (body, burst) in [(r#"{"name": ""}"#, 500), (r#"{"name": "", "password": "x"}"#, 200)] {
        let (accepted_count, error) =
            request_until_rate_limited(server, |count| format!("2001:db8::{count:x}"), "sessions", "", body)
                .await;
        assert!(
            accepted_count >= burst && error.contains(&format!(" {burst} ")),
            "{accepted_count}: {error}"
        );
        assert!(
            request_from_address(server, "2001:db8:1::1", "sessions", "", body)
                .await
                .starts_with("HTTP/1.1 400")
        );
    }
}

#[tokio::test]
async fn one_player_cannot_exhaust_the_room_limit_of_a_shared_address() {
    let server = start_server_with_limits(Limits::default()).await;
    let (rate_limited_token, other) =
        (server.create_session("Greedy").await, server.create_session("Other").await);
    let (accepted_count, error) = request_until_rate_limited(
        server,
        |_| SHARED_ADDRESS.into(),
        "rooms",
        &rate_limited_token,
        r#"{"seats": 0}"#,
    )
    .await;
    assert!(accepted_count >= 200 && error.contains("One player may open 200"), "{accepted_count}: {error}");
    assert!(request_from_address(server, SHARED_ADDRESS, "rooms", &other, "{}").await.contains("\"code\""));
}

#[tokio::test]
async fn one_address_cannot_take_every_bot() {
    let server = start_server_with_limits(Limits { bots: 4, ..Limits::default() }).await;
    let token = server.create_session("Greedy").await;
    let create_room = async |address, bots: &[u8]| {
        request_from_address(server, address, "rooms", &token, &json!({"seats": 8, "bots": bots}).to_string())
            .await
    };
    assert!(create_room(SHARED_ADDRESS, &[1; 4]).await.contains("3 bots for one address"));
    let opened: Value =
        serde_json::from_str(create_room(SHARED_ADDRESS, &[1; 3]).await.lines().last().unwrap()).unwrap();

    let room = format!("room={}", expect_string(&opened["code"]));
    let mut host = send_join(open_socket_from_address(server, SHARED_ADDRESS, &room).await, &token).await;
    host.send(json!({"add_bot": {"level": 1}})).await;
    assert!(
        expect_string(&host.receive_message("error").await["message"]).contains("3 bots for one address")
    );
    assert!(create_room(OTHER_ADDRESS, &[1]).await.contains("2 bots for one player"));
    let other = server.create_session("Other").await;
    assert!(
        request_from_address(server, OTHER_ADDRESS, "rooms", &other, r#"{"bots": [1]}"#)
            .await
            .contains("\"code\"")
    );
}

#[tokio::test]
async fn at_capacity_new_connections_get_the_reason_and_a_running_game_continues() {
    for (limits, expected_message) in [
        (Limits { connections: 30, ..Limits::default() }, "limit of 30 connections"),
        (Limits { connections_per_address: 30, ..Limits::default() }, "30 connections from one address"),
    ] {
        let server = start_server_with_limits(limits).await;
        let (player, new_token) =
            (server.create_session("Player").await, server.create_session("Newcomer").await);
        let (mut player_socket, code) =
            server.start_solo_game(&player, build_marathon_request(Ruleset::Modern)).await;
        let game = player_socket.drop_pieces(1).await;

        let mut spectators = Vec::new();
        let error = loop {
            let mut socket = open_socket_from_address(server, SHARED_ADDRESS, &format!("watch={code}")).await;
            match socket.receive_frame().await.to_string() {
                first if first.contains("welcome") => spectators.push(socket),
                first => break first,
            }
        };
        assert!(spectators.len() <= 27 && error.contains(expected_message), "{}: {error}", spectators.len());
        let mut rejected_socket = send_join(
            open_socket_from_address(server, SHARED_ADDRESS, &format!("room={code}")).await,
            &new_token,
        )
        .await;
        assert!(
            expect_string(&rejected_socket.receive_message("error").await["message"])
                .contains(expected_message)
        );
        assert_eq!(rejected_socket.receive_close_code().await, 1013);
        drop(rejected_socket);

        let mut rejoined_socket = send_join(
            open_socket_from_address(server, SHARED_ADDRESS, &format!("room={code}")).await,
            &player,
        )
        .await;
        assert_eq!(rejoined_socket.receive_message("game").await["id"], game);
    }
}

#[tokio::test]
async fn connections_above_the_limit_are_rejected_until_others_close() {
    let server = start_server_with_limits(Limits { connections: 5, ..Limits::default() }).await;
    let mut idle = Vec::new();
    for _ in 0..5 {
        idle.push(TcpStream::connect(server.0).await.unwrap());
    }
    let response = request_from_address(server, SHARED_ADDRESS, "server", "", "").await;
    assert!(
        response.starts_with("HTTP/1.1 503") && response.contains("limit of 5 connections"),
        "{response}"
    );
    drop(idle);
    let read_response = async || request_from_address(server, SHARED_ADDRESS, "server", "", "").await;
    wait_until("a free connection", read_response, |response| response.starts_with("HTTP/1.1 200")).await;

    let oversized_request = format!("GET / HTTP/1.1\r\nhost: x\r\ncookie: {}", "x".repeat(32 * 1024));
    assert!(
        send_raw_request(server, oversized_request[..32 * 1024].into()).await.starts_with("HTTP/1.1 431")
    );
}
