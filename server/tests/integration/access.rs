//! Authorization and information disclosure, on a server with one user in each role.

mod messages;
mod routes;
mod secrets;

use std::collections::HashMap;
use std::time::Duration;

use downstack_testkit::{Server, Socket, create_agent, expect_string};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::TestRole::*;
use crate::harness::{Config, Store, TokenPurpose, start_server_with_queue, start_write_queue};
use crate::tournaments::Tournament;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum TestRole {
    Anonymous,
    Banned,
    Registered,
    Muted,
    Spectator,
    Caster,
    Referee,
    RevokedReferee,
    Organiser,
    Admin,
    Entrant,
    Guest,
    Member,
    Host,
}

/// Roles whose `leave` message changes a room for the other roles come last.
const ALL_ROLES: &[TestRole] = &[
    Anonymous,
    Banned,
    Registered,
    Muted,
    Spectator,
    Caster,
    Referee,
    RevokedReferee,
    Organiser,
    Admin,
    Entrant,
    Guest,
    Member,
    Host,
];
const SIGNED_IN: &[TestRole] = ALL_ROLES.split_at(2).1;
const STAFF: &[TestRole] = &[Caster, Referee, Organiser];

struct RoleFixture {
    server: Server,
    tokens: HashMap<TestRole, String>,
    /// A private room for two teams of one. The host and the member have seats, and the spectator has none.
    room: String,
    seats: HashMap<TestRole, (Socket, String)>,
    /// Two unlisted tournaments with the same staff, and `Entrant` as entrant 1. The first has an open qualifier. The
    /// second has scheduled its only set, and has a long broadcast delay.
    tournaments: [Tournament; 2],
    /// The entrant's opponent in that set, and its room.
    opponent_token: String,
    set_room: String,
    /// The invitation links that were issued before the referee's role was revoked.
    revoked_links: Value,
}

impl RoleFixture {
    /// Also returns the data directory.
    async fn start_in_process() -> (Self, TempDir) {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open_file(&Store::get_sqlite_path(directory.path())).await.unwrap();
        let ticket = store.one_time_tokens().issue_token(TokenPurpose::GrantAdmin).await.unwrap();
        // Most of the fixture's sockets are never read, and so send no pongs.
        let config = Config { ping_interval: Duration::from_secs(600), ..Config::default() };
        (
            Self::populate(start_server_with_queue(config, start_write_queue(store).await).await, &ticket)
                .await,
            directory,
        )
    }

    async fn populate(server: Server, admin_ticket: &str) -> Self {
        let mut tokens = HashMap::from([(Anonymous, String::new())]);
        for &role in &ALL_ROLES[1..] {
            let name = format!("{role:?}");
            let has_password = matches!(role, Registered | Admin);
            tokens.insert(
                role,
                if has_password {
                    server.register_player(&name).await
                } else {
                    server.create_session(&name).await
                },
            );
        }
        server.expect_success("admin/claim", &tokens[&Admin], json!({"ticket": admin_ticket})).await;
        for (role, action) in [(Banned, json!({"ban": true})), (Muted, json!({"mute": true}))] {
            let route = format!("admin/players/{}", server.get_player_id(&tokens[&role]).await);
            server.expect_success(&route, &tokens[&Admin], action).await;
        }

        let room =
            expect_string(&server.expect_success("rooms", &tokens[&Host], json!({"teams": 2})).await["code"]);
        let mut seats = HashMap::new();
        for role in [Host, Member, Spectator] {
            let (socket, welcome) = server.join_room_as(&room, &tokens[&role]).await;
            seats.insert(role, (socket, expect_string(&welcome["membership"]["seat_token"])));
        }

        let opponent_token = server.create_session("Rival").await;
        let (qualifying, revoked_links) = create_staffed_tournament(server, &tokens, &opponent_token).await;
        qualifying.run_command(json!({"open_qualifier": {"closes_at": i64::from(u32::MAX) * 1000}})).await;
        let (running, _) = create_staffed_tournament(server, &tokens, &opponent_token).await;
        running.run_command(json!("start")).await;
        let set_room = expect_string(&running.fetch_page().await["rooms"][0]["code"]);
        Self {
            server,
            tokens,
            room,
            seats,
            tournaments: [qualifying, running],
            opponent_token,
            set_room,
            revoked_links,
        }
    }
}

async fn create_staffed_tournament(
    server: Server,
    tokens: &HashMap<TestRole, String>,
    opponent_token: &str,
) -> (Tournament, Value) {
    let organiser = tokens[&Organiser].clone();
    let settings = json!({"name": "Cup", "format": "single", "sign_up": true, "delay_seconds": 600, "ready_seconds": 3600});
    let tournament = Tournament {
        id: expect_string(&server.expect_success("tournaments", &organiser, settings).await["id"]),
        server,
        organiser,
    };
    tournament.run_command(json!({"add_entrants": {"entrants": [{"name": "Ash"}, {"name": "Elm"}]}})).await;
    let links = tournament.fetch_links().await;
    for (token, link) in [
        (&tokens[&Caster][..], &links["caster"]),
        (&tokens[&Referee], &links["referee"]),
        (&tokens[&RevokedReferee], &links["referee"]),
        (&tokens[&Entrant], &links["claims"][0]["link"]),
        (opponent_token, &links["claims"][1]["link"]),
    ] {
        server
            .expect_success(&tournament.format_route("/me"), token, json!({"ticket": extract_ticket(link)}))
            .await;
    }
    tournament
        .run_command(json!({"revoke_role": {"player": server.get_player_id(&tokens[&RevokedReferee]).await}}))
        .await;
    (tournament, links)
}

fn extract_ticket(link: &Value) -> String {
    expect_string(link).split_once('#').unwrap().1.into()
}

/// Parses the variant names of `T` from serde's error for an unknown variant.
fn list_variant_names<T: serde::de::DeserializeOwned + std::fmt::Debug>() -> Vec<String> {
    let error_message = serde_json::from_value::<T>(json!("?")).unwrap_err().to_string();
    error_message.split('`').skip(3).step_by(2).map(String::from).collect()
}

fn get_variant_name(message: &Value) -> String {
    message.as_object().map_or_else(|| expect_string(message), |fields| fields.keys().next().unwrap().clone())
}

/// Sends a request and returns the whole response. Asserts that it sets no cookie.
async fn fetch_response(
    server: Server,
    method: &str,
    path: &str,
    header: (&str, &str),
    body: &str,
) -> ureq::http::Response<Vec<u8>> {
    let request = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", server.0));
    let request = request.header(header.0, header.1).body(body.to_owned()).unwrap();
    let fetch = || create_agent().run(request).unwrap().map(|mut body| body.read_to_vec().unwrap());
    let response = tokio::task::spawn_blocking(fetch).await.unwrap();
    assert!(!response.headers().contains_key("set-cookie"), "{method} {path} set a cookie");
    response
}

/// Lists every route in the OpenAPI document, such as `GET games/{id}`.
async fn list_routes(server: Server) -> Vec<String> {
    let document = server.get_json("openapi.json").await;
    let list_path_routes = |(path, methods): (&String, &Value)| {
        let path = path.strip_prefix("/api/v1/").unwrap();
        Vec::from_iter(
            methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())),
        )
    };
    document["paths"].as_object().unwrap().iter().flat_map(list_path_routes).collect()
}
