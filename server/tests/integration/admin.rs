use downstack_engine::Ruleset;
use downstack_testkit::{PASSWORD, Server, collect_column, expect_string};
use serde_json::{Value, json};

use crate::databases::run_on_both_databases;
use crate::harness::{Store, TokenPurpose, build_marathon_request, start_server_with_database};

/// Returns the server and its admin's session token.
pub async fn start_server_with_admin(url: &str) -> (Server, String) {
    let server = start_server_with_database(url).await;
    let ticket = json!({"ticket": Store::open(url).await.unwrap().one_time_tokens().issue_token(TokenPurpose::GrantAdmin).await.unwrap()});
    let (admin, other) = (server.register_player("Admin").await, server.register_player("Other").await);
    assert_eq!(
        server.expect_error_code("admin/claim", &server.create_session("Guest").await, ticket.clone()).await,
        "not_allowed"
    );
    assert_eq!(server.expect_error_code("admin/claim", &other, json!({"ticket": ""})).await, "not_found");
    assert_eq!(server.expect_success("admin/claim", &admin, ticket.clone()).await["is_admin"], true);
    assert_eq!(server.expect_error_code("admin/claim", &other, ticket).await, "not_found");
    for route in [
        "GET admin/load",
        "GET admin/players",
        "POST admin/players/1",
        "POST admin/players/1/password-reset",
        "PUT admin/policy",
    ] {
        assert_eq!(server.expect_error_code(route, &other, Value::Null).await, "not_allowed");
    }
    (server, admin)
}

#[tokio::test]
async fn admin_rename_mute_kick_and_ban_take_effect_immediately() {
    run_on_both_databases(async |url| {
        let (server, admin) = start_server_with_admin(url).await;
        let token = server.register_player("Rude 100%").await;
        let game = server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 1).await;
        let code = server.create_room(json!({})).await;
        let (mut socket, _) = server.join_room_as(&code, &token).await;
        for search in ["", "?name=DE%201", "?name=%25"] {
            let search_results =
                server.expect_success(&format!("admin/players{search}"), &admin, Value::Null).await;
            assert_eq!(collect_column(&search_results, "name"), json!(["Rude 100%"]), "{search}");
        }
        let route = format!("admin/players/{}", server.get_player_id(&token).await);

        server.expect_success(&route, &admin, json!({"rename": "Polite"})).await;
        assert_eq!(server.get_json(&format!("rooms/{code}")).await["players"], json!(["Polite"]));
        assert_eq!(server.get_json(&format!("games/{game}")).await["players"][0]["name"], "Polite");

        server.expect_success(&route, &admin, json!({"mute": true})).await;
        socket.send(json!({"chat": "Hello"})).await;
        assert_eq!(socket.receive_message("error").await["message"], "An admin has muted you.");
        assert_eq!(
            server.expect_error_code("PATCH me", &token, json!({"name": "Rude"})).await,
            "not_allowed"
        );
        server.expect_success(&route, &admin, json!({"mute": false})).await;
        socket.send(json!({"chat": "Sorry"})).await;
        assert_eq!(socket.receive_message("chat").await["text"], "Sorry");

        server.expect_success(&route, &admin, json!("kick")).await;
        assert_eq!(socket.receive_message("error").await["code"], "removed");
        let (mut socket, _) = server.join_room_as(&code, &token).await;
        server.expect_success(&route, &admin, json!({"ban": true})).await;
        assert_eq!(socket.receive_message("error").await["code"], "banned");
        assert_eq!(server.expect_error_code("rooms", &token, json!({})).await, "banned");
        assert_eq!(
            server.expect_error_code("sessions", "", json!({"name": "Polite", "password": PASSWORD})).await,
            "banned"
        );
        assert_eq!(server.get_json("leaders?ruleset=modern").await, json!([]));
        server.expect_success(&route, &admin, json!({"ban": false})).await;
        assert_eq!(
            collect_column(&server.get_json("leaders?ruleset=modern").await, "username"),
            json!(["Polite"])
        );
    })
    .await;
}

#[tokio::test]
async fn password_reset_ticket_is_single_use_and_the_policy_survives_a_restart() {
    run_on_both_databases(async |url| {
        let (server, admin) = start_server_with_admin(url).await;
        let token = server.register_player("Maple").await;
        let route = format!("POST admin/players/{}/password-reset", server.get_player_id(&token).await);
        let ticket = server.expect_success(&route, &admin, Value::Null).await;
        assert_eq!(server.expect_error_code("admin/claim", &token, ticket.clone()).await, "not_found");
        let reset = json!({"ticket": ticket["ticket"], "password": "a new one"});
        let new_token =
            expect_string(&server.expect_success("password-resets", "", reset.clone()).await["token"]);
        assert_eq!(server.expect_error_code("password-resets", "", reset).await, "not_found");
        assert_eq!(server.expect_error_code("me", &token, Value::Null).await, "unknown_session");

        let code = server.create_room(json!({"public": true})).await;
        let (mut socket, _) = server.join_room_as(&code, &new_token).await;
        let policy = json!({"chat": false, "public_rooms": false});
        server.expect_success("PUT admin/policy", &admin, policy.clone()).await;
        socket.send(json!({"chat": "Hello"})).await;
        assert_eq!(socket.receive_message("error").await["message"], "Chat is turned off on this server.");
        assert_eq!(server.get_json("rooms").await, json!([]));
        let restarted = start_server_with_database(url).await;
        assert_eq!(restarted.get_json("server").await["policy"], policy);
        assert_eq!(
            restarted.expect_error_code("rooms", &new_token, json!({"public": true})).await,
            "not_allowed"
        );
    })
    .await;
}

#[tokio::test]
async fn admin_load_report_includes_private_rooms_and_sorts_by_load() {
    let directory = tempfile::tempdir().unwrap();
    let (server, admin) =
        start_server_with_admin(&crate::databases::get_sqlite_url(&Store::get_sqlite_path(directory.path())))
            .await;
    let empty_code = server.create_room(json!({"public": true})).await;
    let occupied_code = server.create_room(json!({"bots": [1]})).await;
    let _player = server.join_room(&occupied_code, "Maple").await;
    let mut spectator = server.open_socket(&format!("watch={occupied_code}"), None).await;
    spectator.receive_message("room").await;
    let load = server.expect_success("admin/load", &admin, Value::Null).await;
    let counts =
        ["rooms", "games", "players", "bots", "spectators"].map(|name| load["nodes"][0][name].clone());
    assert_eq!(json!(counts), json!([2, 0, 1, 1, 1]));
    assert_eq!(
        ["code", "is_public", "spectators"].map(|field| collect_column(&load["rooms"], field)),
        [json!([occupied_code, empty_code]), json!([false, true]), json!([1, 0])]
    );
}
