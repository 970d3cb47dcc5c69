//! Every message, on every kind of socket, from every role.

use std::collections::BTreeSet;

use downstack_engine::Ruleset;
use downstack_protocol::{ClientMessage, RoomSettings, RoomView};
use downstack_testkit::{Socket, expect_string};
use serde_json::{Value, json};

use super::TestRole::{self, *};
use super::{ALL_ROLES, RoleFixture, STAFF, get_variant_name, list_variant_names};
use crate::harness::build_marathon_request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SocketKind {
    Room,
    /// The guest's solo room, with a running game.
    Solo,
    TournamentSet,
    Feed,
    Queue,
    Bracket,
    Calls,
}

const OK: &str = "ok";
const NOT_ALLOWED: &str = "not_allowed";

fn get_expected_join_outcome(kind: SocketKind, role: TestRole) -> &'static str {
    match (kind, role) {
        (SocketKind::Feed, _) => NOT_ALLOWED,
        (_, Anonymous) => "unknown_session",
        (_, Banned) => "banned",
        (SocketKind::TournamentSet, _) if role != Entrant && !STAFF.contains(&role) => "watch_only",
        (SocketKind::Queue, Entrant) => "set_in_progress",
        _ => OK,
    }
}

fn get_expected_unjoined_outcome(kind: SocketKind, message: &str) -> &'static str {
    match (kind, message) {
        (_, "ping") => OK,
        (SocketKind::Feed | SocketKind::Bracket, _) => NOT_ALLOWED,
        _ => "not_joined",
    }
}

fn get_expected_joined_outcome(kind: SocketKind, role: TestRole, message: &str) -> &'static str {
    use SocketKind::*;
    let is_seated = matches!((kind, role), (Room, Host | Member) | (Solo, Guest) | (TournamentSet, Entrant));
    let is_host = (kind, role) == (Room, Host);
    match (kind, message) {
        (_, "ping") | (Queue, "ready") => OK,
        (Feed | Queue | Bracket | Calls, _) => NOT_ALLOWED,
        (_, "handling" | "leave") => OK,
        (_, "chat") if role != Muted => OK,
        (_, "ready" | "role") if is_seated => OK,
        (Room, "role") => "seats_full",
        (Solo, "inputs" | "away" | "back" | "mismatch" | "targeting" | "restart") if is_seated => OK,
        (Room, "team") if is_seated => OK,
        (Room, "settings" | "handicap" | "remove") if is_host => OK,
        (Room, "add_bot") if is_host => "seats_full",
        _ => NOT_ALLOWED,
    }
}

/// One message of each variant. A `member` field refers to another member than the host. The last two messages may
/// close the socket.
fn list_client_messages(kind: SocketKind) -> Vec<Value> {
    let settings = RoomSettings { teams: 2, ..RoomSettings::new("Renamed".into(), Ruleset::Modern) };
    vec![
        json!({"ping": 1}),
        json!({"join": {"session": ""}}),
        json!({"inputs": {"epoch": 0, "first": 0, "inputs": [], "tick": 0}}),
        json!("away"),
        json!("back"),
        json!({"mismatch": {"epoch": 0}}),
        json!({"targeting": "attackers"}),
        json!("restart"),
        json!({"role": "player"}),
        json!({"chat": "Hello"}),
        json!({"handling": {}}),
        json!({"settings": settings}),
        json!({"handicap": {"member": 2, "handicap": {"attack_percent": 50}}}),
        json!({"add_bot": {"level": 1}}),
        json!({"team": {"member": 2, "team": 0}}),
        json!({"remove": {"member": 3}}),
        json!({"ready": kind != SocketKind::Queue}),
        json!("leave"),
    ]
}

async fn send_and_get_outcome(socket: &mut Socket, message: &Value) -> String {
    socket.send(message.clone()).await;
    let responses = socket.drain_messages().await;
    responses
        .iter()
        .find_map(|response| response.get("error"))
        .map_or(OK.into(), |error| expect_string(&error["code"]))
}

/// A member who rejoins on each `fetch_view`, and so receives a current snapshot of the room.
struct RoomObserver {
    query: String,
    join: Value,
    socket: Option<Socket>,
}

impl RoomObserver {
    async fn fetch_view(&mut self, fixture: &RoleFixture) -> RoomView {
        let (mut socket, mut view) =
            (fixture.server.open_socket(&self.query, None).await, RoomView::default());
        socket.send(json!({"join": self.join})).await;
        self.join["seat_token"] = socket.receive_message("welcome").await["membership"]["seat_token"].take();
        for message in socket.drain_messages().await {
            view.apply_message(&serde_json::from_value(message).unwrap());
        }
        self.socket = Some(socket);
        view
    }
}

/// Keeps the sockets in `open_sockets`, because a disconnect would change the room asynchronously.
async fn check_socket_kind(fixture: &RoleFixture, kind: SocketKind, open_sockets: &mut Vec<Socket>) {
    let code = match kind {
        SocketKind::TournamentSet => fixture.set_room.clone(),
        SocketKind::Solo => {
            let (mut socket, code) = fixture
                .server
                .start_solo_game(&fixture.tokens[&Guest], build_marathon_request(Ruleset::Modern))
                .await;
            assert_eq!(send_and_get_outcome(&mut socket, &json!("away")).await, OK);
            open_sockets.push(socket);
            code
        }
        _ => fixture.room.clone(),
    };
    let query = match kind {
        SocketKind::Room | SocketKind::Solo | SocketKind::TournamentSet => format!("room={code}"),
        SocketKind::Feed => format!("watch={code}"),
        SocketKind::Queue => "queue=modern".into(),
        SocketKind::Bracket => format!("tournament={}", fixture.tournaments[1].id),
        SocketKind::Calls => "calls".into(),
    };
    let mut observer = RoomObserver {
        query: format!("room={code}"),
        join: json!({"session": fixture.opponent_token}),
        socket: None,
    };
    let messages = list_client_messages(kind);

    let (before, mut unjoined) =
        (observer.fetch_view(fixture).await, fixture.server.open_socket(&query, None).await);
    for message in messages.iter().filter(|message| get_variant_name(message) != "join") {
        assert_eq!(
            send_and_get_outcome(&mut unjoined, message).await,
            get_expected_unjoined_outcome(kind, &get_variant_name(message)),
            "{message}"
        );
    }
    assert_eq!(observer.fetch_view(fixture).await, before);

    for &role in ALL_ROLES {
        let (before, mut socket) =
            (observer.fetch_view(fixture).await, fixture.server.open_socket(&query, None).await);
        let seat_token = fixture.seats.get(&role).map(|(_, token)| token);
        let join = json!({"join": {"session": fixture.tokens[&role], "seat_token": seat_token}});
        assert_eq!(
            send_and_get_outcome(&mut socket, &join).await,
            get_expected_join_outcome(kind, role),
            "{role:?}"
        );
        if get_expected_join_outcome(kind, role) != OK && kind != SocketKind::Feed {
            assert_eq!(observer.fetch_view(fixture).await, before, "{role:?}");
            continue;
        }
        let expected = |message: &Value| get_expected_joined_outcome(kind, role, &get_variant_name(message));
        let (allowed, rejected): (Vec<_>, Vec<_>) =
            messages.iter().partition(|message| expected(message) == OK);
        let before = observer.fetch_view(fixture).await;
        for message in rejected {
            assert_eq!(
                send_and_get_outcome(&mut socket, message).await,
                expected(message),
                "{role:?}: {message}"
            );
        }
        assert_eq!(observer.fetch_view(fixture).await, before, "{role:?}");
        // The host's messages refer to the spectator and the member, so those must not leave.
        let must_remain = kind == SocketKind::Room && matches!(role, Spectator | Member);
        for message in allowed.into_iter().filter(|&message| !(must_remain && message == "leave")) {
            assert_eq!(send_and_get_outcome(&mut socket, message).await, OK, "{role:?}: {message}");
        }
        open_sockets.push(socket);
    }
    open_sockets.extend(observer.socket);
}

#[test]
fn every_client_message_variant_is_covered() {
    let covered_variants: BTreeSet<_> =
        list_client_messages(SocketKind::Room).iter().map(get_variant_name).collect();
    assert_eq!(covered_variants, BTreeSet::from_iter(list_variant_names::<ClientMessage>()));
}

#[tokio::test]
async fn every_socket_accepts_a_message_only_from_its_roles_and_a_rejection_changes_no_state() {
    use SocketKind::*;
    let ((fixture, _directory), mut open_sockets) = (RoleFixture::start_in_process().await, Vec::new());
    for kind in [Room, Solo, TournamentSet, Feed, Queue, Bracket, Calls] {
        println!("{kind:?}");
        check_socket_kind(&fixture, kind, &mut open_sockets).await;
    }
}

#[tokio::test]
async fn revoked_referee_is_removed_from_the_set_room() {
    let (fixture, _directory) = RoleFixture::start_in_process().await;
    let (mut socket, welcome) =
        fixture.server.join_room_as(&fixture.set_room, &fixture.tokens[&Referee]).await;
    fixture.tournaments[1]
        .run_command(
            json!({"revoke_role": {"player": fixture.server.get_player_id(&fixture.tokens[&Referee]).await}}),
        )
        .await;
    assert_eq!(socket.receive_message("error").await["code"], "watch_only");
    let join = json!({"join": {"session": fixture.tokens[&Referee], "seat_token": welcome["membership"]["seat_token"]}});
    let mut second_socket = fixture.server.open_socket(&format!("room={}", fixture.set_room), None).await;
    assert_eq!(send_and_get_outcome(&mut second_socket, &join).await, "watch_only");
}
