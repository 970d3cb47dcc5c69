//! The server executable, started on the recorded database.

use std::collections::BTreeMap;

use downstack_protocol::Replay;
use downstack_testkit::{Launcher, Server, ServerProcess, Socket, expect_string, wait_until};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{assert_superset, copy_database, read_json};
use crate::harness::EXECUTABLE;

/// Session tokens by player name.
type Sessions = BTreeMap<String, String>;

#[derive(Deserialize)]
struct RecordedRoom {
    code: String,
    /// The name of a player whom the host has removed.
    removed: Option<String>,
    /// The first `room` and `game` messages that the first member receives.
    room: Value,
    game: Option<Value>,
    members: Vec<RecordedMember>,
    /// The `kind` that the running game is stored with. `None` if the room has no game that resumes.
    stored_game_kind: Option<String>,
}

#[derive(Deserialize)]
struct RecordedMember {
    name: String,
    /// The `join` message, without its session.
    join: Value,
    member: u32,
    board: Option<Value>,
}

async fn start_on_recorded_database() -> ServerProcess {
    let launcher = Launcher::new(EXECUTABLE);
    std::fs::create_dir(launcher.data_directory()).unwrap();
    copy_database(&launcher.data_directory());
    launcher.start(&[]).await
}

#[tokio::test]
async fn recorded_http_responses_are_unchanged() {
    let (process, sessions) = (start_on_recorded_database().await, read_json::<Sessions>("sessions.json"));
    let responses: BTreeMap<String, BTreeMap<String, Value>> = read_json("responses.json");
    let mut requests = Vec::from_iter(
        responses.iter().flat_map(|(name, routes)| routes.iter().map(move |route| (name, route))),
    );
    // Recovered games resume without their players after ten seconds, so rooms are read first.
    requests.sort_by_key(|(_, (route, _))| !route.starts_with("rooms/"));
    for (name, (route, expected)) in requests {
        let (status, body) = process.server.fetch_bytes(route, &sessions[name]).await;
        let body = String::from_utf8(body).unwrap();
        assert_eq!(status, 200, "{route} as {name}: {body}");
        let actual = if route.ends_with(".csv") { body.into() } else { serde_json::from_str(&body).unwrap() };
        assert_superset(&format!("{route} as {name}: "), &actual, expected);
    }
    let session = process
        .server
        .expect_success("sessions", "", json!({"name": "Zoë", "password": "correct horse"}))
        .await;
    assert_eq!(session["player"], responses["Zoë"]["me"]["id"]);
}

#[tokio::test]
async fn every_recorded_room_resumes_with_its_members_and_boards() {
    let (process, sessions) = (start_on_recorded_database().await, read_json::<Sessions>("sessions.json"));
    let rooms: BTreeMap<String, RecordedRoom> = read_json("rooms.json");
    let rejoins = rooms.iter().map(|(label, room)| rejoin_room(process.server, &sessions, label, room));
    // Forfeits come last, because each may advance a tournament that another room belongs to.
    let sockets = join_all(rejoins).await;
    let forfeits = rooms.iter().zip(sockets).map(|((label, room), sockets)| async move {
        if let Some(kind) = &room.stored_game_kind {
            forfeit_game(process.server, label, room, sockets, kind).await;
        }
    });
    join_all(forfeits).await;
}

async fn rejoin_room(server: Server, sessions: &Sessions, label: &str, room: &RecordedRoom) -> Vec<Socket> {
    let query = format!("room={}", room.code);
    let mut sockets = Vec::new();
    for (index, member) in room.members.iter().enumerate() {
        let (mut socket, mut join) = (server.open_socket(&query, None).await, member.join.clone());
        join["session"] = sessions[&member.name].as_str().into();
        socket.send(json!({"join": join})).await;
        let membership = json!({"member": member.member, "seat_token": join["seat_token"]});
        let expected_messages = [
            ("welcome", Some(&json!({"membership": membership}))),
            ("room", (index == 0).then_some(&room.room)),
            ("game", room.game.as_ref().filter(|_| index == 0)),
            ("board", member.board.as_ref()),
        ];
        for (kind, expected) in expected_messages {
            if let Some(expected) = expected {
                let actual = receive_message(&mut socket, label, kind).await;
                assert_superset(&format!("{label}, {}: {kind}", member.name), &actual, expected);
            }
        }
        sockets.push(socket);
    }
    if let Some(name) = &room.removed {
        let mut socket = server.open_socket(&query, None).await;
        socket.send(json!({"join": {"session": sessions[name]}})).await;
        assert_eq!(socket.receive_message("error").await["code"], "removed", "{label}");
    }
    sockets
}

/// Returns the body of the next message of this `kind`, and fails on an `error` message.
async fn receive_message(socket: &mut Socket, label: &str, kind: &str) -> Value {
    loop {
        let message: Value = serde_json::from_slice(&socket.receive_frame().await.into_data()).unwrap();
        assert!(message.get("error").is_none(), "{label}: expected {kind}, received {message}");
        if let Some(body) = message.get(kind) {
            return body.clone();
        }
    }
}

/// Checks that the clocks restart, and that the game is stored as `kind` with a valid replay once it ends.
async fn forfeit_game(
    server: Server,
    label: &str,
    room: &RecordedRoom,
    mut sockets: Vec<Socket>,
    kind: &str,
) {
    while receive_message(&mut sockets[0], label, "clocks").await[0]["clock"].get("running").is_none() {}
    // A team game continues until a whole team is eliminated, and the members are all on one team.
    let leaver_count = if room.room["settings"]["teams"] == 0 { 1 } else { sockets.len() };
    for socket in &mut sockets[..leaver_count] {
        socket.send(json!("leave")).await;
    }
    let route = format!("games/{}", expect_string(&room.game.as_ref().unwrap()["id"]));
    let read_status = async || server.fetch_bytes(&route, "").await.0;
    wait_until(&format!("the game of {label} to be stored"), read_status, |&status| status == 200).await;
    assert_eq!(server.get_json(&route).await["kind"], kind, "{label}");
    let replay = Replay::from_file(&server.fetch_bytes(&format!("{route}/replay"), "").await.1).unwrap();
    assert_eq!(replay.verify_result(|_, _| {}), Ok(()), "{label}");
}
