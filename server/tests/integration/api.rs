use downstack_testkit::TIMEOUT;
use serde_json::json;

use crate::harness::{Limits, start_server, start_server_with_limits};

#[tokio::test]
async fn bot_only_room_starts_automatically_and_reports_its_games() {
    let server = start_server().await;
    let code = server
        .create_room(
            json!({"ruleset": "modern", "first_to": 1, "bots": [1, 10], "rules": {"attack_percent": 400}}),
        )
        .await;
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let game = spectator.receive_message("game").await;
    let room = server.get_json(&format!("rooms/{code}")).await;
    assert_eq!((&room["status"], &room["players"]), (&json!("playing"), &json!(["Bot 1", "Bot 10"])));
    assert_eq!(room["games"], json!([{"id": game["id"], "winner": null}]));

    assert_eq!(spectator.receive_message("verdict").await, json!({"winner": 1, "places": [2, 1]}));
    tokio::time::sleep(std::time::Duration::from_millis(600)).await;
    let room = server.get_json(&format!("rooms/{code}")).await;
    assert_eq!(
        (&room["status"], &room["games"]),
        (&json!("finished"), &json!([{"id": game["id"], "winner": "Bot 10"}]))
    );
}

#[tokio::test]
async fn only_occupied_public_rooms_are_listed() {
    let server = start_server().await;
    let [private, public, _empty] = [
        server.create_room(json!({})).await,
        server.create_room(json!({"public": true, "name": "Open"})).await,
        server.create_room(json!({"public": true})).await,
    ];
    let _members = [server.join_room(&private, "Maple").await, server.join_room(&public, "Birch").await];
    let watch_code = &server.get_json(&format!("rooms/{public}")).await["watch_code"];
    let listed = json!({"code": public, "watch_code": watch_code, "name": "Open", "ruleset": "modern", "status": "waiting", "first_to": 2, "seats": 2, "players": ["Birch"]});
    assert_eq!(server.get_json("rooms").await, json!([listed]));
    assert_eq!(server.get_json(&format!("rooms/{private}")).await["players"], json!(["Maple"]));
}

#[tokio::test]
async fn a_bad_request_gets_a_typed_error_that_names_its_cause() {
    let server = start_server().await;
    let token = server.create_session("Maple").await;
    let forged = format!("{}21", token);
    let oversized_body = json!({"name": "x".repeat(20_000)}).to_string();
    for (route, token, body, expected_status, code, cause) in [
        ("sessions", "", "{", 400, "malformed", "EOF"),
        ("sessions", "", "{}", 400, "malformed", "name"),
        ("sessions", "", r#"{"name": " "}"#, 400, "invalid_setting", "name cannot be empty"),
        ("sessions", "", &oversized_body, 413, "too_large", "16384 bytes"),
        ("rooms", "", "{}", 401, "unknown_session", "session"),
        ("rooms", &forged, "{}", 401, "unknown_session", "session"),
        ("rooms", &token, r#"{"ruleset": "chess"}"#, 400, "invalid_setting", "ruleset: unknown variant"),
        ("rooms", &token, r#"{"first_to": 0}"#, 400, "invalid_setting", "first_to must be from 1"),
        ("rooms", &token, r#"{"first_to": -1}"#, 400, "invalid_setting", "first_to: invalid value"),
        ("rooms", &token, r#"{"frist_to": 3}"#, 400, "invalid_setting", "frist_to"),
        ("rooms", &token, r#"{"bots": [11]}"#, 400, "invalid_setting", "bots must be from 1 to 10"),
        (
            "rooms",
            &token,
            r#"{"bots": [1, 1, 1], "seats": 2}"#,
            400,
            "invalid_setting",
            "bots cannot outnumber",
        ),
        (
            "rooms",
            &token,
            r#"{"ruleset": "classic", "rules": {"hold": true}}"#,
            400,
            "invalid_setting",
            "hold cannot be changed",
        ),
        ("rooms", &token, r#"{"rules": {"gravty": 1}}"#, 400, "invalid_setting", "gravty"),
        ("scores", &token, "{}", 404, "not_found", "nothing at this address"),
    ] {
        let (actual_status, response) = server.send_request(route, token, Some(body.into())).await;
        assert_eq!(
            (actual_status, response["error"]["code"].as_str()),
            (expected_status, Some(code)),
            "{response}"
        );
        assert!(response["error"]["message"].as_str().unwrap().contains(cause), "{response}");
    }
    assert_eq!(server.get_json("rooms/123").await["error"]["code"], "unknown_room");
}

#[tokio::test]
async fn server_full_error_names_the_limit() {
    let server = start_server_with_limits(Limits { rooms: 2, bots: 1, ..Limits::default() }).await;
    let mut responses = Vec::new();
    for body in [r#"{"bots": [1, 1]}"#, r#"{"bots": [1]}"#, "{}", "{}"] {
        let (expected_status, response) =
            server.send_request("rooms", &server.create_session("Maple").await, Some(body.into())).await;
        responses.push((expected_status, response["error"]["message"].clone()));
    }
    let build_limit_error = |limit| (503, json!(format!("This server is at its limit of {limit}.")));
    assert_eq!(
        responses,
        [build_limit_error("1 bots"), (200, json!(null)), (200, json!(null)), build_limit_error("2 rooms")]
    );
}

#[tokio::test]
async fn sixty_clients_from_one_address_all_join() {
    let server = start_server().await;
    let code = server.create_room(json!({"seats": 16})).await;
    let joins = (0..60).map(async |number| server.join_room(&code, &format!("Pupil {number}")).await);
    let _members = futures_util::future::join_all(joins).await;
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let mut members = Vec::new();
    while members.len() < 60 {
        members.clone_from(spectator.receive_message("room").await["members"].as_array().unwrap());
    }
    assert!(members.iter().all(|member| member["connected"] == true));
}

#[tokio::test]
async fn incomplete_request_body_times_out() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let mut stream = tokio::net::TcpStream::connect(start_server().await.0).await.unwrap();
    stream
        .write_all(b"POST /api/v1/sessions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        .await
        .unwrap();
    let mut response = String::new();
    tokio::time::timeout(TIMEOUT, stream.read_to_string(&mut response)).await.unwrap().unwrap();
    assert!(response.contains("did not arrive within 10 seconds"), "{response}");
}

#[tokio::test]
async fn every_operation_in_the_openapi_document_is_served_and_none_takes_a_score() {
    let server = start_server().await;
    let document = server.get_json("openapi.json").await;
    let json = document.to_string();
    for name in json.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document["components"]["schemas"][name].is_object(), "{name} is not described");
    }
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/v1/leaders"));
    for (path, methods) in paths {
        let parts = path.strip_prefix("/api/v1/").unwrap().split('/');
        let route =
            parts.map(|part| if part.starts_with('{') { "1" } else { part }).collect::<Vec<_>>().join("/");
        for (method, operation) in methods.as_object().unwrap() {
            let (expected_status, response) =
                server.send_request(&format!("{} {route}", method.to_uppercase()), "", None).await;
            assert_ne!(response["error"]["message"], "There is nothing at this address.", "{method} {path}");
            assert_eq!(
                expected_status == 401,
                operation["security"] == json!([{"session": []}]),
                "{method} {path}: {response}"
            );
            let body = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str();
            let schema = body.and_then(|reference| document.pointer(&reference[1..]));
            assert!(schema.is_none_or(|schema| schema["properties"]["score"].is_null()), "{method} {path}");
        }
    }
}
