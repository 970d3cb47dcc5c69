use downstack_engine::Ruleset;
use downstack_protocol::Replay;
use downstack_testkit::{PASSWORD, collect_column, expect_string};
use serde_json::{Value, json};

use crate::databases::run_on_both_databases;
use crate::harness::{Store, build_marathon_request, start_server, start_server_with_database};

#[tokio::test]
async fn registering_keeps_history_and_settings_for_a_second_session() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let guest = server.create_session("Zoë").await;
        let game = server.play_solo_game(&guest, build_marathon_request(Ruleset::Modern), 2).await;
        assert_eq!(
            server.expect_error_code("PUT me/password", &guest, json!({"password": "short"})).await,
            "invalid_setting"
        );
        server.expect_success("PUT me/password", &guest, json!({"password": PASSWORD})).await;
        let settings = json!({"keys": {"left": ["KeyJ"]}, "odd": "\u{0}'; --"});
        server.expect_success("PUT me/settings", &guest, settings.clone()).await;

        let restarted = start_server_with_database(url).await;
        let unnormalized_credentials = json!({"name": " zoe\u{308}", "password": "cafe\u{301} au lait"});
        let session = restarted.expect_success("sessions", "", unnormalized_credentials).await;
        let second_token = expect_string(&session["token"]);
        assert_eq!(
            (&session["name"], restarted.get_player_id(&guest).await),
            (&json!("Zoë"), restarted.get_player_id(&second_token).await)
        );
        assert_eq!(
            collect_column(&restarted.get_json(&format!("players/{}/games", session["player"])).await, "id"),
            json!([game])
        );
        assert_eq!(restarted.expect_success("me/settings", &second_token, Value::Null).await, settings);

        restarted.expect_success("DELETE sessions", &second_token, Value::Null).await;
        assert_eq!(restarted.expect_error_code("me", &second_token, Value::Null).await, "unknown_session");
        assert_eq!(restarted.expect_success("me", &guest, Value::Null).await["is_guest"], false);
    })
    .await;
}

#[tokio::test]
async fn password_change_requires_the_current_password_and_revokes_other_sessions() {
    let server = start_server().await;
    let first_token = server.register_player("Maple").await;
    let second_token = expect_string(
        &server.expect_success("sessions", "", json!({"name": "Maple", "password": PASSWORD})).await["token"],
    );
    let (mut second_socket, _) =
        server.join_room_as(&server.create_room(json!({})).await, &second_token).await;
    for current in [json!(null), json!("a wrong one")] {
        let change = json!({"password": "another one", "current": current});
        assert_eq!(server.expect_error_code("PUT me/password", &first_token, change).await, "wrong_password");
    }
    server
        .expect_success(
            "PUT me/password",
            &first_token,
            json!({"password": "another one", "current": PASSWORD}),
        )
        .await;
    assert_eq!(server.expect_error_code("me", &second_token, Value::Null).await, "unknown_session");
    while !second_socket.receive_frame().await.is_close() {}

    let mut codes = Vec::new();
    for _ in 0..11 {
        codes.push(
            server.expect_error_code("sessions", "", json!({"name": "Maple", "password": PASSWORD})).await,
        );
    }
    assert_eq!(codes[9..], ["wrong_password", "too_fast"]);
}

#[tokio::test]
async fn valid_names_in_any_script_are_accepted_unchanged() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let names = [
            "Zoë",
            "Zoe",
            "ゆき",
            "ユキ",
            "Мария",
            "محمد",
            "🧱🧱",
            "👩‍🚀",
            "ABC | Maple",
            "Scunthorpe",
            "007",
            "<b>'\"%_\\",
        ];
        for name in names {
            let token = server.register_player(name).await;
            assert_eq!(
                server.get_json(&format!("players/{}", server.get_player_id(&token).await)).await["name"],
                name
            );
        }
    })
    .await;
}

#[tokio::test]
async fn confusable_of_a_registered_name_is_rejected_and_an_existing_guest_gets_a_suffix() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let existing_guest = server.create_session("MAPLE").await;
        let (maple, _) = (server.register_player("Maple").await, server.register_player("Ivy").await);
        assert_eq!(server.expect_success("me", &existing_guest, Value::Null).await["name"], "MAPLE (guest)");
        for name in [
            "maple",
            "Mаple",
            "МАPLE",
            "MapIe",
            "Map1e",
            "Ｍａｐｌｅ",
            "Ma\u{200b}ple",
            "Ma ple",
            "𝐌𝐚𝐩𝐥𝐞",
            "lvy",
            "Iνy",
        ] {
            assert_eq!(
                server.expect_error_code("sessions", "", json!({"name": name})).await,
                "name_taken",
                "{name}"
            );
            assert_eq!(
                server.expect_error_code("PATCH me", &existing_guest, json!({"name": name})).await,
                "name_taken",
                "{name}"
            );
        }
        assert_eq!(
            server.expect_error_code("sessions", "", json!({"name": "\u{3164}\u{2800}"})).await,
            "invalid_setting"
        );
        assert_eq!(
            server.expect_success("PATCH me", &maple, json!({"name": "maple"})).await["name"],
            "maple"
        );
    })
    .await;
}

#[tokio::test]
async fn account_deletion_anonymizes_stored_and_running_games() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let (maple, birch) = (server.register_player("Maple").await, server.create_session("Birch").await);
        let (id, opponent) = (server.get_player_id(&maple).await, server.get_player_id(&birch).await);
        let solo = server.play_solo_game(&maple, build_marathon_request(Ruleset::Modern), 2).await;
        let ([_deleted_socket, mut opponent_socket], _) =
            crate::ranked::start_ranked_set(server, [&maple, &birch]).await;
        let duel = expect_string(&opponent_socket.receive_message("game").await["id"]);

        assert_eq!(server.expect_error_code("DELETE me", &maple, Value::Null).await, "wrong_password");
        server.expect_success("DELETE me", &maple, json!({"password": PASSWORD})).await;
        assert_eq!(server.expect_error_code("me", &maple, Value::Null).await, "unknown_session");
        assert_eq!(server.expect_error_code(&format!("players/{id}"), "", Value::Null).await, "not_found");
        assert_eq!(server.get_json("leaders?ruleset=modern").await, json!([]));
        let profile = server.expect_success(&format!("players/{opponent}"), &birch, Value::Null).await;
        assert_eq!((&profile["rivalries"], &profile["ratings"][0]["sets"]), (&json!([]), &json!(1)));
        let store = Store::open(url).await.unwrap();
        for game in [solo, duel] {
            let replay =
                Replay::from_file(&store.replays().find_file(&game).await.unwrap().unwrap()).unwrap();
            let public_text =
                format!("{} {:?}", server.get_json(&format!("games/{game}")).await, replay.names);
            assert!(
                public_text.contains("Deleted player")
                    && !public_text.contains("Maple")
                    && !public_text.contains(&id.to_string()),
                "{public_text}"
            );
            assert_eq!(replay.verify_result(|_, _| {}), Ok(()));
        }
        server.register_player("Maple").await;
    })
    .await;
}

#[tokio::test]
async fn corrupt_settings_are_an_internal_error_rather_than_an_outage() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let token = server.create_session("Maple").await;
        crate::databases::run_sql(url, "UPDATE players SET settings = '{'").await;
        let (status, response) = server.send_request("me/settings", &token, None).await;
        assert_eq!((status, &response["error"]["code"]), (500, &json!("internal")));
    })
    .await;
}
