//! Single matches, for organisers who keep their own bracket.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use downstack_testkit::{Server, TIMEOUT, expect_string};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::harness::{Config, start_process, start_server, start_server_with_config};
use crate::tournaments::Tournament;

struct WebhookReceiver {
    listener: TcpListener,
    origin: String,
}

impl WebhookReceiver {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { origin: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    /// Accepts one request, responds with `status`, verifies its signature against `secret`, and returns its body.
    async fn receive_request(&self, status: u16, secret: &Value) -> Value {
        let (mut stream, _) = tokio::time::timeout(TIMEOUT, self.listener.accept()).await.unwrap().unwrap();
        let mut request = Vec::new();
        while !request.ends_with(b"}") {
            assert_ne!(stream.read_buf(&mut request).await.unwrap(), 0);
        }
        let response = format!("HTTP/1.1 {status} Answer\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        stream.write_all(response.as_bytes()).await.unwrap();

        let (head, body) = str::from_utf8(&request).unwrap().split_once("\r\n\r\n").unwrap();
        let headers: HashMap<&str, &str> = head.lines().filter_map(|line| line.split_once(": ")).collect();
        let key = BASE64_STANDARD.decode(expect_string(secret).strip_prefix("whsec_").unwrap()).unwrap();
        let signature =
            BASE64_STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
        let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
        Hmac::<sha2::Sha256>::new_from_slice(&key)
            .unwrap()
            .chain_update(signed)
            .verify_slice(&signature)
            .unwrap();
        serde_json::from_str(body).unwrap()
    }
}

fn create_request(webhook: &str) -> Value {
    json!({"players": ["Maple", "Birch"], "first_to": 1, "webhook": webhook})
}

/// Plays a match that Maple leaves. Returns it, its webhook's secret and its game's id.
async fn play_match(server: Server, webhook: &str) -> (Tournament, Value, Value) {
    let organiser = server.create_session("Hazel").await;
    let mut created = server.expect_success("matches", &organiser, create_request(webhook)).await;
    let tournament = Tournament { server, id: expect_string(&created["id"]), organiser };
    let tokens = [tournament.redeem_link(&json!("#1")).await, tournament.redeem_link(&json!("#2")).await];
    let [mut leaver, mut winner] =
        [tournament.join_pending_set(&tokens[0]).await, tournament.join_pending_set(&tokens[1]).await];
    let game_id = leaver.receive_message("game").await["id"].take();
    leaver.send(json!("leave")).await;
    winner.receive_message("verdict").await;
    (tournament, created["webhook_secret"].take(), game_id)
}

#[tokio::test]
async fn one_link_seats_both_players_and_the_webhook_is_retried_until_it_succeeds() {
    let receiver = WebhookReceiver::start().await;
    let (origin, server_without_webhooks) = (&receiver.origin, start_server().await);
    assert_eq!(
        server_without_webhooks
            .expect_error_code(
                "matches",
                &server_without_webhooks.create_session("Hazel").await,
                create_request(origin)
            )
            .await,
        "invalid_setting"
    );

    let server =
        start_server_with_config(Config { webhook_origins: vec![origin.clone()], ..Config::default() }).await;
    let organiser = server.create_session("Hazel").await;
    for invalid_url in [format!("{origin}@{}/", server.0), format!("{origin}/a b")] {
        assert_eq!(
            server.expect_error_code("matches", &organiser, create_request(&invalid_url)).await,
            "invalid_setting"
        );
    }
    assert_eq!(
        server.expect_error_code("matches", &organiser, json!({"players": ["Maple", "maple"]})).await,
        "invalid_setting"
    );
    let (tournament, secret, game_id) = play_match(server, &format!("{origin}/results?set=7")).await;

    let bodies = [receiver.receive_request(503, &secret).await, receiver.receive_request(200, &secret).await];
    let result = json!({
        "id": tournament.id, "sequence": bodies[0]["sequence"].as_i64().unwrap(), "status": "finished",
        "players": ["Maple", "Birch"], "wins": [0, 1], "winner": "Birch", "games": [game_id],
    });
    assert_eq!(bodies, [result.clone(), result]);
    tournament.run_command(json!({"set_result": {"set": 1, "winner": 1}})).await;
    assert_eq!(receiver.receive_request(200, &secret).await["winner"], "Maple");
}

#[tokio::test]
async fn deliveries_survive_a_restart_and_every_correction_is_sent_in_order() {
    let receiver = WebhookReceiver::start().await;
    let options = ["--webhook-origin", &receiver.origin];
    let mut process = start_process(&options).await;
    let (tournament, secret, _) = play_match(process.server, &receiver.origin).await;
    // A redirect is not followed, so it is not a delivery.
    receiver.receive_request(302, &secret).await;
    tournament.run_command(json!({"set_score": {"set": 1, "wins": [0, 0]}})).await;
    tournament.run_command(json!({"set_result": {"set": 1, "winner": 1}})).await;
    process.kill();
    // Discards any retry that came before the kill.
    while tokio::time::timeout(std::time::Duration::from_millis(50), receiver.listener.accept()).await.is_ok()
    {
    }

    process.restart(&options).await;
    let mut sequence = 0;
    for (status, winner) in
        [("finished", json!("Birch")), ("retracted", Value::Null), ("finished", json!("Maple"))]
    {
        let body = receiver.receive_request(200, &secret).await;
        assert_eq!((&body["status"], &body["winner"]), (&json!(status), &winner));
        assert!(std::mem::replace(&mut sequence, body["sequence"].as_i64().unwrap()) < sequence);
    }
}
