//! A watch code allows spectating a room, but not joining it.

use downstack_testkit::expect_string;
use serde_json::{Value, json};

use crate::harness::start_process;

#[tokio::test]
async fn a_watch_code_only_watches_and_never_reveals_the_join_code_and_survives_a_restart() {
    let mut process = start_process(&[]).await;
    let (server, host) = (process.server, process.server.create_session("Maple").await);
    let opened = server.expect_success("rooms", &host, json!({"first_to": 1})).await;
    let [code, watch_code] = ["code", "watch_code"].map(|field| expect_string(&opened[field]));
    assert_eq!(server.get_json(&format!("rooms/{code}")).await["watch_code"], watch_code);

    let mut join_attempt = server.open_socket(&format!("room={watch_code}"), None).await;
    assert_eq!(join_attempt.receive_message("error").await["code"], "watch_only");
    assert_eq!(
        server.expect_error_code("challenges", &host, json!({"room": watch_code})).await,
        "not_allowed"
    );
    let forged = format!("{}{}", &watch_code[..17], (watch_code.as_bytes()[17] - b'0' + 1) % 10);
    assert_eq!(server.expect_error_code(&format!("rooms/{forged}"), "", Value::Null).await, "unknown_room");

    let mut spectator = server.open_socket(&format!("watch={watch_code}"), None).await;
    assert_eq!(spectator.receive_message("room").await["code"], watch_code);
    assert_eq!(
        server.open_socket(&format!("watch={code}"), None).await.receive_message("room").await["code"],
        code
    );
    let mut players = [server.join_room_as(&code, &host).await.0, server.join_room(&code, "Birch").await.0];
    for player in &mut players {
        player.send(json!({"ready": true})).await;
    }
    let game_id = expect_string(&players[1].receive_message("game").await["id"]);
    players[1].send(json!("leave")).await;
    let mut received = String::new();
    while !received.contains(r#""status":"finished""#) {
        received += spectator.receive_frame().await.to_text().unwrap();
    }
    for path in [format!("rooms/{watch_code}"), format!("games/{game_id}"), "rooms".into()] {
        received += &server.expect_success(&path, "", Value::Null).await.to_string();
    }
    assert!(!received.contains(&code), "{received}");

    process.restart(&[]).await;
    assert_eq!(process.server.get_json(&format!("rooms/{watch_code}")).await["code"], watch_code);
}
