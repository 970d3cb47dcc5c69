//! No player or tournament can take all of the server's rooms, bots or storage.

use std::time::Instant;

use downstack_engine::Ruleset;
use downstack_testkit::{collect_column, expect_string, wait_until};
use serde_json::{Value, json};

use crate::harness::{Limits, build_marathon_request, start_server, start_server_with_limits};
use crate::tournaments::{Tournament, build_entrant_list};

fn count_rooms(page: &Value) -> usize {
    page["rooms"].as_array().unwrap().len()
}

#[tokio::test]
async fn one_organisers_tournaments_cannot_exhaust_the_room_limit() {
    let server = start_server_with_limits(Limits { rooms: 60, ..Limits::default() }).await;
    let (organiser, mut room_counts) = (server.create_session("Greedy").await, Vec::new());
    for _ in 0..10 {
        let id = expect_string(
            &server
                .expect_success("tournaments", &organiser, json!({"name": "Cup", "format": "single"}))
                .await["id"],
        );
        let tournament = Tournament { server, id, organiser: organiser.clone() };
        server
            .send_request(&tournament.format_route("/entrants"), &organiser, Some(build_entrant_list(64)))
            .await;
        tournament.run_command(json!("start")).await;
        room_counts.push(count_rooms(&tournament.fetch_page().await));
    }
    assert_eq!((room_counts[0], room_counts.iter().sum()), (20, 30));
    assert_eq!(server.expect_error_code("rooms", &organiser, json!({})).await, "server_full");

    let other = Tournament::create(server, json!({"format": "single"}), &build_entrant_list(8)).await;
    other.run_command(json!("start")).await;
    assert_eq!(count_rooms(&other.fetch_page().await), 4);
    server.create_room(json!({})).await;
}

#[tokio::test]
async fn a_set_past_the_quota_is_queued_with_no_deadline_and_opens_when_a_room_closes() {
    let server = start_server_with_limits(Limits { rooms: 3, ..Limits::default() }).await;
    let tournament = Tournament::create(server, json!({"format": "single"}), &build_entrant_list(4)).await;
    tournament.run_command(json!("start")).await;
    let page = tournament.fetch_page().await;
    assert_eq!(
        (count_rooms(&page), &page["rooms"][0]["set"], &page["sets"][1]["status"]),
        (1, &json!(1), &json!("ready"))
    );
    tournament.run_command(json!({"set_result": {"set": 1, "winner": 1}})).await;
    wait_until(
        "the queued set's room",
        async || collect_column(&tournament.fetch_page().await["rooms"], "set"),
        |sets| *sets == json!([2]),
    )
    .await;
}

#[tokio::test]
async fn bot_tournament_cannot_exhaust_the_bot_limit() {
    let server = start_server_with_limits(Limits { bots: 12, ..Limits::default() }).await;
    let tournament = Tournament::create(server, json!({"format": "single"}), "Maple").await;
    let bots: Value = (1..64).map(|number| json!({"name": format!("Bot {number}"), "bot": 1})).collect();
    tournament.run_command(json!({"add_entrants": {"entrants": bots}})).await;
    tournament.run_command(json!("start")).await;
    assert!((1..=3).contains(&count_rooms(&tournament.fetch_page().await)));
    server.create_room(json!({"bots": [1, 1, 1, 1], "seats": 5})).await;
}

#[tokio::test]
async fn a_player_cannot_store_more_than_a_game_a_second_across_all_their_rooms() {
    let (server, started) = (start_server().await, Instant::now());
    let (token, other_token) = (server.create_session("Greedy").await, server.create_session("Other").await);
    let mut game_count = 0;
    let error = 'rooms: loop {
        let (status, response) = server
            .send_request("solo", &token, Some(build_marathon_request(Ruleset::Modern).to_string()))
            .await;
        if status == 429 {
            break response["error"].clone();
        }
        let mut socket = server.join_room_as(&expect_string(&response["code"]), &token).await.0;
        for _ in 0..8 {
            socket.drop_pieces(1).await;
            socket.send(json!("restart")).await;
            if let Some(error) = socket.receive_any_of(&["verdict", "error"]).await.get("error") {
                break 'rooms error.clone();
            }
            game_count += 1;
            assert!(game_count <= 62 + started.elapsed().as_secs(), "{game_count} games were stored");
        }
    };
    assert!(
        game_count >= 60 && expect_string(&error["message"]).contains("60 games at once"),
        "{game_count}: {error}"
    );
    server.play_solo_game(&other_token, build_marathon_request(Ruleset::Modern), 1).await;
}
