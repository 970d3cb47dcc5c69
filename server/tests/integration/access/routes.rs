//! Every route and every tournament command, by every role.

use std::collections::{BTreeMap, BTreeSet};

use downstack_engine::Ruleset;
use downstack_testkit::PASSWORD;
use downstack_tournaments::Command;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use tempfile::TempDir;

use super::TestRole::{self, *};
use super::{
    ALL_ROLES, RoleFixture, SIGNED_IN, STAFF, extract_ticket, fetch_response, get_variant_name, list_routes,
    list_variant_names,
};
use crate::harness::{PAGES, Store, build_marathon_request, start_server};

const UNMUTED: &[TestRole] =
    &[Registered, Spectator, Caster, Referee, RevokedReferee, Organiser, Admin, Entrant, Guest, Member, Host];
const REFEREES: &[TestRole] = &[Referee, Organiser];

struct AccessRule {
    /// The route template, as in the OpenAPI document. `path` has its parameters substituted.
    route: &'static str,
    path: String,
    body: Value,
    allowed: &'static [TestRole],
    /// The expected status for an allowed role.
    status: u16,
}

/// Each `{…}` in `route` takes the next of `values`. A remaining value is the query string.
fn build_rule(route: &'static str, values: &[&str], body: Value, allowed: &'static [TestRole]) -> AccessRule {
    let mut values = values.iter().copied();
    let segments = route.split_once(' ').unwrap().1.split('/');
    let segments: Vec<_> = segments
        .map(|segment| if segment.starts_with('{') { values.next().unwrap() } else { segment })
        .collect();
    let path = format!("/api/v1/{}?{}", segments.join("/"), values.next().unwrap_or_default());
    AccessRule { route, path, body, allowed, status: 200 }
}

impl AccessRule {
    /// For a request that passes authorization and then fails validation, so that it can be repeated.
    fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    async fn send_request(&self, fixture: &RoleFixture, header: (&str, &str)) -> (u16, String) {
        let body = if self.body.is_null() { String::new() } else { self.body.to_string() };
        let response =
            fetch_response(fixture.server, self.route.split(' ').next().unwrap(), &self.path, header, &body)
                .await;
        (response.status().as_u16(), String::from_utf8_lossy(response.body()).into())
    }

    async fn send_request_as(&self, fixture: &RoleFixture, role: TestRole) -> (u16, String) {
        self.send_request(fixture, ("authorization", &format!("Bearer {}", fixture.tokens[&role]))).await
    }

    async fn check_rejected_roles(&self, fixture: &RoleFixture) {
        for &role in ALL_ROLES.iter().filter(|role| !self.allowed.contains(role)) {
            let (status, response) = self.send_request_as(fixture, role).await;
            let (expected, code) = match role {
                Anonymous => (401, "unknown_session"),
                Banned => (403, "banned"),
                _ => (403, "not_allowed"),
            };
            assert!(
                status == expected && response.contains(code),
                "{role:?}: {} {}: {response}",
                self.route,
                self.body
            );
        }
        // A cross-site request can set cookies and the query string, but not a header.
        if !self.allowed.contains(&Anonymous) {
            let token = &fixture.tokens[&self.allowed[0]];
            let names =
                ["token", "session", "access_token", "authorization"].map(|name| format!("{name}={token}"));
            let with_query_token =
                Self { path: format!("{}&{}", self.path, names.join("&")), body: self.body.clone(), ..*self };
            assert_eq!(
                with_query_token.send_request(fixture, ("cookie", &names.join("; "))).await.0,
                401,
                "{}",
                self.route
            );
        }
    }

    async fn check_allowed_roles(&self, fixture: &RoleFixture) {
        for &role in self.allowed {
            let (status, response) = self.send_request_as(fixture, role).await;
            assert_eq!(status, self.status, "{role:?}: {} {}: {response}", self.route, self.body);
        }
    }
}

async fn build_route_rules(fixture: &RoleFixture) -> Vec<AccessRule> {
    let (server, guest) = (fixture.server, &fixture.tokens[&Guest]);
    let game = &server.play_solo_game(guest, build_marathon_request(Ruleset::Modern), 1).await[..];
    server.expect_success("challenges", guest, json!({"game": game})).await;
    let player = &server.get_player_id(guest).await.to_string()[..];
    let solo_room = server.start_solo_game(guest, build_marathon_request(Ruleset::Arcade)).await.1;
    let ([qualifying, running], no_body) =
        (fixture.tournaments.each_ref().map(|tournament| &tournament.id[..]), || Value::Null);
    let revoked_link = json!({"ticket": extract_ticket(&fixture.revoked_links["referee"])});
    vec![
        build_rule("GET server", &[], no_body(), ALL_ROLES),
        build_rule("POST sessions", &[], json!({"name": "Newcomer"}), ALL_ROLES),
        build_rule("POST password-resets", &[], json!({"ticket": "", "password": PASSWORD}), ALL_ROLES)
            .with_status(404),
        build_rule("GET me", &[], no_body(), SIGNED_IN),
        build_rule("GET me/calls", &[], no_body(), SIGNED_IN),
        build_rule("GET me/settings", &[], no_body(), SIGNED_IN),
        build_rule("PUT me/settings", &[], json!({"theme": "dark"}), SIGNED_IN),
        build_rule("PUT me/password", &[], json!({"password": "short", "current": PASSWORD}), SIGNED_IN)
            .with_status(400),
        build_rule("PATCH me", &[], json!({"name": ""}), UNMUTED).with_status(400),
        build_rule("POST admin/claim", &[], json!({"ticket": ""}), &[Registered, Admin]).with_status(404),
        build_rule("PUT admin/policy", &[], json!({"chat": false, "public_rooms": true}), &[Admin]),
        build_rule("GET admin/load", &[], no_body(), &[Admin]),
        build_rule("GET admin/players", &[], no_body(), &[Admin]),
        build_rule("POST admin/players/{id}", &[player], json!({"rename": "Renamed"}), &[Admin]),
        build_rule("POST admin/players/{id}/password-reset", &[player], no_body(), &[Admin]),
        build_rule("DELETE admin/scores/{id}", &["abc"], no_body(), &[Admin]).with_status(404),
        build_rule("POST tournaments/{id}/takeover", &[qualifying], no_body(), &[Organiser]),
        build_rule("GET rooms", &[], no_body(), ALL_ROLES),
        build_rule("GET rooms/{code}", &[&fixture.room], no_body(), ALL_ROLES),
        build_rule("GET rooms/{code}", &[&fixture.set_room], no_body(), ALL_ROLES).with_status(403),
        build_rule("POST rooms", &[], json!({}), SIGNED_IN),
        build_rule("POST solo", &[], build_marathon_request(Ruleset::Modern), SIGNED_IN),
        build_rule("GET games/{id}", &[game], no_body(), ALL_ROLES),
        build_rule("GET games/{id}/replay", &[game], no_body(), ALL_ROLES),
        build_rule("GET games/{id}/honours", &[game], no_body(), ALL_ROLES),
        build_rule("GET challenges/{id}", &[game], no_body(), ALL_ROLES),
        build_rule("POST challenges", &[], json!({"game": game}), SIGNED_IN),
        build_rule("POST challenges", &[], json!({"room": solo_room}), &[Guest]),
        build_rule("GET leaders", &[], no_body(), ALL_ROLES),
        build_rule("GET leaders/{player}", &[player, "ruleset=modern"], no_body(), ALL_ROLES),
        build_rule("GET players/{id}", &[player], no_body(), ALL_ROLES),
        build_rule("GET players/{id}/games", &[player], no_body(), ALL_ROLES),
        build_rule("GET tournaments", &[], no_body(), ALL_ROLES),
        build_rule("POST tournaments", &[], json!({"name": "Open", "format": "swiss"}), SIGNED_IN),
        build_rule("POST matches", &[], json!({"players": ["Ash", "Elm"]}), SIGNED_IN),
        build_rule("GET tournaments/{id}", &[qualifying], no_body(), ALL_ROLES),
        build_rule("GET tournaments/{id}/exports/{file}", &[qualifying, "sets.csv"], no_body(), ALL_ROLES),
        build_rule("GET tournaments/{id}/me", &[qualifying], no_body(), SIGNED_IN),
        build_rule("POST tournaments/{id}/me", &[qualifying], revoked_link, SIGNED_IN).with_status(404),
        // Only in a single match is an entrant's id enough.
        build_rule("POST tournaments/{id}/me", &[qualifying], json!({"ticket": "1"}), SIGNED_IN)
            .with_status(404),
        build_rule("GET tournaments/{id}/links", &[qualifying, "origin=x"], no_body(), &[Organiser]),
        build_rule("POST tournaments/{id}/qualifier", &[qualifying], no_body(), &[Entrant]),
        build_rule("POST tournaments/{id}/entrants", &[qualifying], json!("Oak"), &[Organiser]),
        build_rule("POST tournaments/{id}/seed-by-rating", &[qualifying], no_body(), &[Organiser]),
        build_rule(
            "POST tournaments/{id}/commands",
            &[qualifying],
            json!({"rename": {"entrant": 2, "name": "Yew"}}),
            &[Organiser],
        ),
        build_rule("POST tournaments/{id}/start", &[qualifying], no_body(), &[Organiser]),
        build_rule(
            "PUT tournaments/{id}/sets/{set}/result",
            &[running, "1"],
            json!({"winner": "Ash"}),
            REFEREES,
        ),
    ]
}

/// Reads every row of every table except the journal, which is written asynchronously.
async fn dump_tables(directory: &TempDir) -> BTreeMap<String, Vec<String>> {
    let url = format!("sqlite:{}", Store::get_sqlite_path(directory.path()).display());
    let mut database = SqliteConnection::connect(&url).await.unwrap();
    let columns = "SELECT entry.name, group_concat('quote(\"' || field.name || '\")', ' || ') \
        FROM sqlite_master entry, pragma_table_info(entry.name) field \
        WHERE entry.type = 'table' AND entry.name NOT LIKE 'journal%' GROUP BY entry.name";
    let mut tables = BTreeMap::new();
    for (table, columns) in
        sqlx::query_as::<_, (String, String)>(columns).fetch_all(&mut database).await.unwrap()
    {
        let rows = sqlx::query_scalar(AssertSqlSafe(format!("SELECT {columns} FROM {table}")));
        tables.insert(table, rows.fetch_all(&mut database).await.unwrap());
    }
    tables
}

async fn read_state(
    fixture: &RoleFixture,
    directory: &TempDir,
) -> (BTreeMap<String, Vec<String>>, [Value; 4]) {
    let ([qualifying, running], server) = (&fixture.tournaments, fixture.server);
    // This route waits for pending writes to commit.
    server.expect_success("admin/players", &fixture.tokens[&Admin], Value::Null).await;
    let room = server.get_json(&format!("rooms/{}", fixture.room)).await;
    (
        dump_tables(directory).await,
        [server.get_json("server").await, room, qualifying.fetch_page().await, running.fetch_page().await],
    )
}

#[tokio::test]
async fn every_route_allows_only_its_roles_and_a_rejection_changes_no_state() {
    let (fixture, directory) = RoleFixture::start_in_process().await;
    let rules = build_route_rules(&fixture).await;
    let sign_out_rules = [
        build_rule("DELETE sessions", &[], Value::Null, SIGNED_IN),
        build_rule("DELETE me", &[], json!({"password": PASSWORD, "confirm_last_admin": true}), SIGNED_IN),
    ];
    let covered: BTreeSet<_> =
        rules.iter().chain(&sign_out_rules).map(|rule| rule.route.to_owned()).collect();
    assert_eq!(covered, BTreeSet::from_iter(list_routes(fixture.server).await), "every route needs a rule");

    let before = read_state(&fixture, &directory).await;
    for rule in rules.iter().chain(&sign_out_rules) {
        rule.check_rejected_roles(&fixture).await;
    }
    assert_eq!(read_state(&fixture, &directory).await, before);
    for rule in &rules {
        rule.check_allowed_roles(&fixture).await;
    }
    assert_ne!(dump_tables(&directory).await, before.0);

    let (second_fixture, _directory) = RoleFixture::start_in_process().await;
    for (sign_out_rule, fixture) in sign_out_rules.iter().zip([fixture, second_fixture]) {
        sign_out_rule.check_allowed_roles(&fixture).await;
        for token in SIGNED_IN.iter().map(|role| &fixture.tokens[role]) {
            assert_eq!(fixture.server.expect_error_code("me", token, Value::Null).await, "unknown_session");
        }
    }
}

#[tokio::test]
async fn every_tournament_command_allows_only_its_roles_and_a_rejection_changes_no_state() {
    let (fixture, directory) = RoleFixture::start_in_process().await;
    let [qualifying, running] = &fixture.tournaments;
    let (entrant_and_referees, organiser): (&[TestRole], &[TestRole]) =
        (&[Entrant, Referee, Organiser], &[Organiser]);
    let caster = fixture.server.get_player_id(&fixture.tokens[&Caster]).await;
    let commands = [
        (
            qualifying,
            json!({"change_settings": {"settings": qualifying.fetch_page().await["settings"]}}),
            organiser,
        ),
        (qualifying, json!({"add_entrants": {"entrants": [{"name": "Oak"}]}}), organiser),
        (qualifying, json!("sign_up"), SIGNED_IN),
        (qualifying, json!({"rename": {"entrant": 1, "name": "Yew"}}), organiser),
        (qualifying, json!({"remove": {"entrant": 1}}), organiser),
        (qualifying, json!({"unclaim": {"entrant": 1}}), organiser),
        (qualifying, json!("open_check_in"), organiser),
        (qualifying, json!({"check_in": {"entrant": 1, "is_checked_in": true}}), entrant_and_referees),
        (qualifying, json!({"check_in": {"entrant": 2, "is_checked_in": true}}), REFEREES),
        (qualifying, json!({"seed": {"order": [2, 1]}}), organiser),
        (qualifying, json!({"swap": {"first": 1, "second": 2}}), organiser),
        (qualifying, json!({"open_qualifier": {"closes_at": 0}}), organiser),
        (qualifying, json!("start"), organiser),
        (qualifying, json!({"revoke_role": {"player": caster}}), organiser),
        (running, json!({"withdraw": {"entrant": 1}}), entrant_and_referees),
        (running, json!({"withdraw": {"entrant": 2}}), REFEREES),
        (running, json!({"rejoin": {"entrant": 1}}), entrant_and_referees),
        (running, json!({"rejoin": {"entrant": 2}}), REFEREES),
        (running, json!({"swap": {"first": 1, "second": 2}}), REFEREES),
        (running, json!({"set_result": {"set": 1, "winner": 1}}), REFEREES),
        (running, json!({"double_forfeit": {"set": 1}}), REFEREES),
        (running, json!({"set_score": {"set": 1, "wins": [1, 0]}}), REFEREES),
        (running, json!({"replay_game": {"set": 1}}), REFEREES),
        (running, json!({"pause": {"set": 1, "is_paused": true}}), REFEREES),
        (running, json!({"disqualify": {"entrant": 2}}), REFEREES),
        (running, json!({"reinstate": {"entrant": 1}}), REFEREES),
        (running, json!("undo"), REFEREES),
        (running, json!({"feature": {"sets": [1]}}), STAFF),
        (running, json!({"hold": {"set": 1, "is_held": true}}), STAFF),
        (running, json!({"cancel": {"is_cancelled": true}}), &[Organiser, Admin]),
    ];
    let covered: BTreeSet<_> = commands.iter().map(|(_, command, _)| get_variant_name(command)).collect();
    assert_eq!(covered, BTreeSet::from_iter(list_variant_names::<Command>()), "every command needs a rule");

    let before = read_state(&fixture, &directory).await;
    for (tournament, command, allowed) in commands {
        let build_command_rule = |query| {
            build_rule("POST tournaments/{id}/commands", &[&tournament.id, query], command.clone(), allowed)
        };
        build_command_rule("preview=false").check_rejected_roles(&fixture).await;
        // A preview runs the same checks as the command, and leaves the tournament unchanged.
        for &role in allowed {
            let (status, response) = build_command_rule("preview=true").send_request_as(&fixture, role).await;
            assert!(status == 200 || response.contains("invalid_setting"), "{role:?}: {command}: {response}");
        }
    }
    assert_eq!(read_state(&fixture, &directory).await, before);
}

#[tokio::test]
async fn only_staff_bypass_the_broadcast_delay() {
    let (fixture, _directory) = RoleFixture::start_in_process().await;
    let (server, [_, running]) = (fixture.server, &fixture.tournaments);
    let mut subscribers = Vec::new();
    for &role in SIGNED_IN {
        let mut socket = server.open_socket(&format!("tournament={}", running.id), None).await;
        socket.send(json!({"join": {"session": fixture.tokens[&role]}})).await;
        socket.drain_messages().await;
        subscribers.push((role, socket));
    }
    // Fetching the page flushes pending updates to its subscribers.
    running.fetch_page().await;
    running.run_command(json!({"rename": {"entrant": 2, "name": "Hidden Yew"}})).await;
    running.fetch_page().await;
    for (role, mut socket) in subscribers {
        let has_received = json!(socket.drain_messages().await).to_string().contains("Hidden Yew");
        assert_eq!(has_received, STAFF.contains(&role), "{role:?}");
    }
    for role in ALL_ROLES {
        for view in ["", "/exports/results.json", "/exports/sets.csv", "/exports/standings.csv"] {
            let (path, token) = (
                format!("/api/v1/{}", running.format_route(view)),
                format!("Bearer {}", fixture.tokens[role]),
            );
            let response =
                fetch_response(server, "GET", &path, ("authorization", &token), "").await.into_body();
            assert_eq!(
                String::from_utf8(response).unwrap().contains("Hidden Yew"),
                STAFF.contains(role),
                "{role:?}: {view}"
            );
        }
    }
}

#[tokio::test]
async fn every_page_and_script_has_a_content_security_policy() {
    let server = start_server().await;
    let fetch_path = async |path: &str| fetch_response(server, "GET", path, ("accept", "*/*"), "").await;
    let index = String::from_utf8(fetch_path("/").await.into_body()).unwrap();
    let assets: Vec<String> =
        index.split('"').filter(|part| part.starts_with("./assets/")).map(|part| part[1..].into()).collect();
    assert!(!assets.is_empty(), "{index}");
    let pages = PAGES.map(|page| page.replace(['{', '}'], ""));
    for path in pages.into_iter().chain(assets).chain(["/worker.js".into()]) {
        let response = fetch_path(&path).await;
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(
            policy.contains("default-src 'self'") && policy.contains("base-uri 'self'"),
            "{path}: {policy}"
        );
        assert!(!policy.contains("'unsafe-") && !policy.contains('*'), "{path}: {policy}");
        assert_eq!(response.headers()["referrer-policy"], "no-referrer");
    }
}
