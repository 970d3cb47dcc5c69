//! Secrets and private ids must not appear in any public route, any public stream or the log.

use std::collections::BTreeSet;

use downstack_engine::Ruleset;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{Replay, ServerMessage};
use downstack_testkit::{Launcher, PASSWORD, Server, Socket, expect_string};
use serde_json::{Value, json};

use super::TestRole::*;
use super::{RoleFixture, extract_ticket, fetch_response, list_routes};
use crate::harness::{EXECUTABLE, build_marathon_request};
use crate::tournaments::Tournament;

/// Whether `collected` contains `secret` verbatim, in hexadecimal, or as an array of numbers.
fn contains_secret(collected: &[u8], secret: &[u8]) -> bool {
    let (text, list) = (String::from_utf8_lossy(collected), format!("{secret:?}"));
    let list = list.trim_matches(['[', ']']);
    [hex::encode(secret), list.into(), list.replace(' ', "")].iter().any(|form| text.contains(form))
        || str::from_utf8(secret).map_or_else(
            |_| collected.windows(secret.len()).any(|part| part == secret),
            |secret| text.contains(secret),
        )
}

/// Adds to `ids` every value in `response` that could identify a game, a room, a player or a tournament.
fn collect_ids(response: &Value, ids: &mut BTreeSet<String>) {
    match response {
        Value::Array(items) => items.iter().for_each(|item| collect_ids(item, ids)),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| *key != "edition").for_each(|(_, item)| collect_ids(item, ids))
        }
        Value::String(string) if string.len() >= 9 && string.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            ids.insert(string.clone());
        }
        // A player's id. Times and scores are smaller.
        Value::Number(number) if number.as_i64() > Some(1 << 42) => _ = ids.insert(number.to_string()),
        _ => {}
    }
}

/// Returns all data readable with `token`, by trying each known or discovered id on every route and stream.
async fn crawl_public_routes(
    server: Server,
    token: &str,
    known_ids: impl IntoIterator<Item = String>,
) -> Vec<u8> {
    let routes = list_routes(server).await;
    let routes: Vec<&str> = routes.iter().filter_map(|route| route.strip_prefix("GET ")).collect();
    let (mut ids, mut visited_ids, mut collected) =
        (BTreeSet::from_iter(known_ids), BTreeSet::new(), Vec::new());
    ids.insert(String::new());
    while let Some(id) = ids.difference(&visited_ids).next().cloned() {
        for route in routes.iter().filter(|route| route.contains('{') != id.is_empty()) {
            let route = route.replace("{file}", "results.json");
            let segments: Vec<_> = route
                .split('/')
                .map(|segment| if segment.starts_with('{') { &id } else { segment })
                .collect();
            let path = format!("/api/v1/{}?ruleset=modern&origin=x", segments.join("/"));
            let response =
                fetch_response(server, "GET", &path, ("authorization", &format!("Bearer {token}")), "")
                    .await
                    .into_body();
            collect_ids(&serde_json::from_slice(&response).unwrap_or_default(), &mut ids);
            collected.extend(
                Replay::from_file(&response).map_or(response, |replay| WireFormat::Json.encode(&replay)),
            );
        }
        if server.send_request(&format!("rooms/{id}"), "", None).await.0 == 200 {
            let mut socket = server.open_socket(&format!("watch={id}"), None).await;
            let snapshot = json!([socket.receive_message("room").await, socket.drain_messages().await]);
            collect_ids(&snapshot, &mut ids);
            collected.extend(snapshot.to_string().bytes());
        }
        visited_ids.insert(id);
    }
    collected
}

/// Starts a game, which the first player then forfeits. Returns its id.
async fn play_forfeited_game(players: &mut [Socket; 2]) -> String {
    for socket in players.iter_mut() {
        socket.send(json!({"ready": true})).await;
    }
    let id = expect_string(&players[0].receive_message("game").await["id"]);
    players[0].send(json!("leave")).await;
    players[1].receive_message("verdict").await;
    id
}

#[tokio::test]
async fn no_private_id_is_reachable_from_public_routes() {
    let (fixture, _directory) = RoleFixture::start_in_process().await;
    let (server, players) = (fixture.server, [&fixture.tokens[&Entrant], &fixture.tokens[&Guest]]);
    let (mut public, mut private, mut sockets) = (Vec::new(), Vec::new(), Vec::new());
    private.extend([fixture.room.clone(), fixture.set_room.clone()]);
    private.extend(fixture.tournaments.iter().map(|tournament| tournament.id.clone()));

    // The same two players create both the public and the private resources, so the crawl reaches their profiles.
    for (is_public, ids) in [(true, &mut public), (false, &mut private)] {
        let code = expect_string(
            &server.expect_success("rooms", players[0], json!({"public": is_public})).await["code"],
        );
        let mut duel =
            [server.join_room_as(&code, players[0]).await.0, server.join_room_as(&code, players[1]).await.0];
        ids.extend([play_forfeited_game(&mut duel).await, code]);
        sockets.extend(duel);

        let tournament =
            Tournament::create(server, json!({"format": "single", "is_listed": is_public}), "Ash\nElm").await;
        for (token, claim) in players.iter().zip(tournament.fetch_links().await["claims"].as_array().unwrap())
        {
            server
                .expect_success(
                    &tournament.format_route("/me"),
                    token,
                    json!({"ticket": extract_ticket(&claim["link"])}),
                )
                .await;
        }
        tournament.run_command(json!("start")).await;
        let code = expect_string(&tournament.fetch_page().await["rooms"][0]["code"]);
        let mut set =
            [server.join_room_as(&code, players[0]).await.0, server.join_room_as(&code, players[1]).await.0];
        ids.extend([play_forfeited_game(&mut set).await, tournament.id]);
        ids.extend((!is_public).then_some(code));
    }
    let qualifier = expect_string(
        &server
            .expect_success(&fixture.tournaments[0].format_route("/qualifier"), players[0], json!({}))
            .await["code"],
    );
    let (solo, solo_code) = server.start_solo_game(players[1], build_marathon_request(Ruleset::Modern)).await;
    for mut socket in [server.join_room_as(&qualifier, players[0]).await.0, solo] {
        public.push(socket.drop_pieces(1).await);
        socket.send(json!("restart")).await;
        private.push(expect_string(&socket.receive_message("game").await["id"]));
        sockets.push(socket);
    }
    let challenge = expect_string(
        &server.expect_success("challenges", players[1], json!({"room": solo_code})).await["id"],
    );
    private.push(server.play_solo_game(players[0], json!({"challenge": challenge}), 1).await);
    private.extend([qualifier, solo_code]);

    for role in [Anonymous, Registered] {
        let collected = crawl_public_routes(server, &fixture.tokens[&role], None).await;
        public.iter().for_each(|id| {
            assert!(contains_secret(&collected, id.as_bytes()), "{role:?} missed {id} of {public:?}")
        });
        private.iter().for_each(|id| {
            assert!(!contains_secret(&collected, id.as_bytes()), "{role:?} found {id} of {private:?}")
        });
    }
}

/// Creates every kind of secret, and searches the log and all data readable with the watch links. Returns the log.
async fn check_no_secret_is_disclosed(log_filter: Option<&str>) -> String {
    let process = Launcher::new(EXECUTABLE)
        .with_variables(log_filter.map(|filter| ("RUST_LOG", filter)).as_slice())
        .start(&[])
        .await;
    let fixture = RoleFixture::populate(process.server, &process.admin_ticket).await;
    let (server, host) = (fixture.server, &fixture.tokens[&Host]);
    let mut secrets: Vec<String> =
        fixture.tokens.values().filter(|token| !token.is_empty()).cloned().collect();
    secrets.extend(fixture.seats.values().map(|(_, seat_token)| seat_token.clone()));
    let links = [&fixture.revoked_links, &fixture.tournaments[0].fetch_links().await];
    secrets.extend(
        links.iter().flat_map(|links| [extract_ticket(&links["referee"]), extract_ticket(&links["caster"])]),
    );
    secrets.push(extract_ticket(&fixture.revoked_links["claims"][0]["link"]));

    let route =
        format!("admin/players/{}/password-reset", server.get_player_id(&fixture.tokens[&Registered]).await);
    let ticket =
        expect_string(&server.expect_success(&route, &fixture.tokens[&Admin], json!({})).await["ticket"]);
    let reset = server
        .expect_success("password-resets", "", json!({"ticket": ticket, "password": "a fresh password"}))
        .await;
    let session = server.expect_success("sessions", "", json!({"name": "Admin", "password": PASSWORD})).await;
    server
        .expect_error_code("sessions", "", json!({"name": "Admin", "password": "a mistyped password"}))
        .await;
    server.expect_error_code("sessions", "", json!({"name": "Admin", "password": [PASSWORD]})).await;
    secrets.extend([ticket, expect_string(&reset["token"]), expect_string(&session["token"])]);
    secrets.extend([PASSWORD, "a fresh password", "a mistyped password"].map(String::from));

    let (mut player, code) = server.start_solo_game(host, build_marathon_request(Ruleset::Modern)).await;
    let mut spectators = Vec::new();
    for format in WireFormat::ALL {
        spectators
            .push((format, server.open_socket(&format!("watch={code}"), Some(format.subprotocol())).await));
    }
    let game = player.drop_pieces(2).await;
    player.send(json!({"join": {"session": [host]}})).await;
    player.send(json!("away")).await;
    server.expect_success("challenges", host, json!({"room": code})).await;
    let [qualifying, running] = fixture.tournaments.each_ref().map(|tournament| tournament.id.clone());
    let mut collected = crawl_public_routes(
        server,
        "",
        [code.clone(), fixture.room.clone(), game.clone(), qualifying, running],
    )
    .await;
    assert!(contains_secret(&collected, b"\"Spectator\""), "the crawl did not reach the room");

    // The player's socket may have timed out during the crawl.
    let (mut player, welcome) = server.join_room_as(&code, host).await;
    secrets.push(expect_string(&welcome["membership"]["seat_token"]));
    player.send(json!("leave")).await;
    for (format, mut socket) in spectators {
        loop {
            let frame = socket.receive_frame().await.into_data();
            collected.extend(&frame[..]);
            let messages = format.decode_from_server(&frame).unwrap();
            // Packed bits would hide a secret from a search of the bytes.
            collected.extend(WireFormat::Json.encode(&messages));
            if messages.iter().any(|message| matches!(message, ServerMessage::Verdict(_))) {
                break;
            }
        }
    }
    let file =
        fetch_response(server, "GET", &format!("/api/v1/games/{game}/replay"), ("accept", "*/*"), "").await;
    let seed = Replay::from_file(file.body()).unwrap().recording.seed.0;
    assert!(
        contains_secret(&crawl_public_routes(server, "", [game]).await, &seed),
        "once the game is over, its replay has the seed"
    );

    // The admin ticket may appear once, in the banner.
    let (banner, log) = (process.read_stdout(), process.read_log());
    let output = banner.replacen(&process.admin_ticket, "", 1) + &log;
    secrets.push(process.admin_ticket.clone());
    for secret in secrets.iter().map(String::as_bytes).chain([&seed[..]]) {
        let secret_text = String::from_utf8_lossy(secret);
        assert!(!contains_secret(&collected, secret), "{secret_text} is public");
        let find_line = || output.lines().find(|line| contains_secret(line.as_bytes(), secret));
        assert!(
            !contains_secret(output.as_bytes(), secret),
            "{secret_text} is in the log: {:?}",
            find_line()
        );
    }
    log
}

#[tokio::test]
async fn no_token_password_ticket_or_live_seed_is_disclosed_or_logged() {
    assert!(check_no_secret_is_disclosed(None).await.contains("an admin acted"));
}

#[tokio::test]
async fn no_secret_is_logged_at_trace_level() {
    assert!(check_no_secret_is_disclosed(Some("trace,tungstenite::protocol=trace")).await.contains("DEBUG"));
}
