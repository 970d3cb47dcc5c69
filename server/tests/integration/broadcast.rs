//! The broadcast delay.

use downstack_testkit::{expect_string, wait_until};
use serde_json::{Value, json};

use crate::harness::{get_unix_time_ms, start_server};
use crate::tournaments::Tournament;

const DELAY_MS: i64 = 5000;

#[tokio::test]
async fn public_routes_publish_a_result_after_the_delay_and_staff_see_it_immediately() {
    let settings =
        json!({"format": "single", "first_to": 1, "delay_seconds": DELAY_MS / 1000, "is_listed": true});
    let tournament = Tournament::create(start_server().await, settings, "Maple\nBirch").await;
    let server = tournament.server;
    let caster = tournament.redeem_link(&tournament.fetch_links().await["caster"]).await;
    let tokens = tournament.claim_entrants_and_start().await;
    let [mut winner, mut leaver] =
        [tournament.join_pending_set(&tokens[0]).await, tournament.join_pending_set(&tokens[1]).await];
    let game = expect_string(&leaver.receive_message("game").await["id"]);
    let code = expect_string(&tournament.fetch_page().await["rooms"][0]["code"]);

    let mut non_entrant = server.open_socket(&format!("room={code}"), None).await;
    non_entrant.send(json!({"join": {"session": server.create_session("Outsider").await}})).await;
    assert_eq!(non_entrant.receive_message("error").await["code"], "watch_only");
    assert_eq!(server.expect_error_code(&format!("rooms/{code}"), "", Value::Null).await, "watch_only");
    let mut settings = tournament.fetch_page().await["settings"].clone();
    settings["delay_seconds"] = json!(0);
    assert_eq!(
        server
            .expect_error_code(
                &tournament.format_route("/commands"),
                &tournament.organiser,
                json!({"change_settings": {"settings": settings}})
            )
            .await,
        "invalid_setting"
    );
    let (mut caster_socket, _) = server.join_room_as(&code, &caster).await;
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let mut subscriber = server.open_socket(&format!("tournament={}", tournament.id), None).await;
    let history = format!("players/{}/games", server.get_player_id(&tokens[0]).await);

    let earliest_end_ms = get_unix_time_ms();
    leaver.send(json!("leave")).await;
    winner.receive_message("verdict").await;
    caster_socket.receive_message("verdict").await;
    assert_eq!(tournament.fetch_page().await["status"], "finished");

    // Polling can only overestimate the time of publication, so a slow machine cannot fail the assertion.
    let wait_for_publication = async |route: String, marker: &str| {
        let read_body = async || match server.fetch_bytes(&route, "").await {
            (200, body) => String::from_utf8_lossy(&body).into_owned(),
            _ => String::new(),
        };
        wait_until(&format!("{marker} in {route}"), read_body, |body| body.contains(marker)).await;
        let time = get_unix_time_ms();
        assert!(
            time < earliest_end_ms + 60_000,
            "{route} published the result after {} ms",
            time - earliest_end_ms
        );
        (route, time)
    };
    let routes = futures_util::future::join_all([
        wait_for_publication(tournament.format_route(""), &game),
        wait_for_publication(tournament.format_route("/exports/results.json"), &game),
        wait_for_publication(tournament.format_route("/exports/sets.csv"), &game),
        wait_for_publication(tournament.format_route("/exports/standings.csv"), "2,Birch"),
        wait_for_publication(format!("games/{game}"), "Maple"),
        wait_for_publication(format!("games/{game}/honours"), "all_time"),
        wait_for_publication(format!("games/{game}/replay"), "DSRP"),
        wait_for_publication(history, &game),
    ]);
    let spectator_time = async {
        spectator.receive_message("verdict").await;
        ("watch".to_owned(), get_unix_time_ms())
    };
    let subscriber_time = async {
        while subscriber.receive_message("tournament").await["rest"]["status"] != "finished" {}
        ("follow".to_owned(), get_unix_time_ms())
    };
    let (routes, spectator_time, subscriber_time) = tokio::join!(routes, spectator_time, subscriber_time);
    for (route, time) in routes.into_iter().chain([spectator_time, subscriber_time]) {
        assert!(
            time >= earliest_end_ms + DELAY_MS,
            "{route} published the result after {} ms",
            time - earliest_end_ms
        );
    }
}

#[tokio::test]
async fn withdrawal_response_does_not_disclose_delayed_results() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "single"}), "Maple\nBirch\nCedar\nRowan")
            .await;
    let maple = tournament.claim_entrants_and_start().await.remove(0);
    let mut settings = tournament.fetch_page().await["settings"].clone();
    settings["delay_seconds"] = json!(600);
    tournament.run_command(json!({"change_settings": {"settings": settings}})).await;
    tournament.run_command(json!({"set_result": {"set": 1, "winner": 1}})).await;
    tournament.run_command(json!({"set_result": {"set": 2, "winner": 3}})).await;
    for route in ["/commands?preview=true", "/commands"] {
        let response = tournament
            .server
            .expect_success(&tournament.format_route(route), &maple, json!({"withdraw": {"entrant": 1}}))
            .await;
        assert!(!response.to_string().contains("Cedar"), "{response}");
    }
    assert_eq!(tournament.fetch_page().await["standings"][0]["name"], "Cedar");
}
