//! State that is restored after a restart.

use downstack_testkit::{collect_column, expect_string, wait_until};
use serde_json::{Value, json};

use super::start_final;
use crate::databases::{connect_to_database, run_sql};
use crate::harness::{start_process, start_server_with_database};
use crate::tournaments::Tournament;

/// Replaces `from` with `to`, which has the same length, throughout the journal.
async fn replace_in_journal(url: &str, from: &str, to: &str) {
    let [from, to] = [from, to].map(hex::encode_upper);
    run_sql(url, &format!("UPDATE journal SET body = unhex(replace(hex(body), '{from}', '{to}'))")).await;
}

#[tokio::test]
async fn undecodable_room_stays_in_the_journal_for_a_later_release() {
    let mut process = start_process(&[]).await;
    let (route, url) = (
        format!("rooms/{}", process.server.create_room(json!({"name": "Kept"})).await),
        process.database_url(),
    );
    process.terminate();
    replace_in_journal(&url, r#""settings""#, r#""unknown!""#).await;
    process.restart(&[]).await;
    assert_eq!(process.server.expect_error_code(&route, "", Value::Null).await, "unknown_room");
    // By its response, the first checkpoint has replaced the earlier pages.
    process.server.create_room(json!({})).await;
    process.terminate();

    replace_in_journal(&url, r#""unknown!""#, r#""settings""#).await;
    process.restart(&[]).await;
    assert_eq!(process.server.get_json(&route).await["name"], "Kept");
}

#[tokio::test]
async fn running_games_restore_their_rooms_and_bots_even_above_the_limits() {
    let mut process = start_process(&[]).await;
    let casual_code = process.server.create_room(json!({"bots": [1, 1], "first_to": 99})).await;
    let mut tournament =
        Tournament::create(process.server, json!({"format": "single", "first_to": 99}), "Maple").await;
    tournament.run_command(json!({"remove": {"entrant": 1}})).await;
    tournament
        .run_command(
            json!({"add_entrants": {"entrants": [{"name": "A", "bot": 1}, {"name": "B", "bot": 1}]}}),
        )
        .await;
    tournament.run_command(json!("start")).await;
    let rooms = tournament.wait_for_page(|page| page["sets"][0]["status"] == "playing").await["rooms"].take();

    process.restart(&["--bots", "1", "--rooms", "1"]).await;
    tournament.server = process.server;
    assert_eq!(tournament.fetch_page().await["rooms"], rooms);
    for code in [casual_code, expect_string(&rooms[0]["code"])] {
        let room =
            process.server.open_socket(&format!("watch={code}"), None).await.receive_message("room").await;
        assert_eq!(collect_column(&room["members"], "connected"), json!([true, true]));
    }
}

#[tokio::test]
async fn a_game_that_ends_in_a_superseded_room_does_not_count_head_to_head() {
    let directory = tempfile::tempdir().unwrap();
    let url = crate::databases::get_sqlite_url(&directory.path().join("store.sqlite"));
    let (tournament, [mut winner, mut loser], game_id) =
        start_final(start_server_with_database(&url).await).await;
    tournament.fetch_page().await;
    // While the first command is not durable, the tournament's task waits, and so cannot close the room.
    let mut blocker = connect_to_database(&url).await;
    blocker.run_script("BEGIN IMMEDIATE").await.unwrap();
    let race = async {
        tokio::time::sleep(std::time::Duration::from_millis(150)).await;
        let finish_game = async {
            tokio::time::sleep(std::time::Duration::from_millis(150)).await;
            loser.send(json!("leave")).await;
        };
        tokio::join!(tournament.run_command(json!({"set_result": {"set": 1, "winner": 2}})), finish_game);
    };
    tokio::join!(tournament.run_command(json!({"feature": {"sets": [1]}})), race);
    blocker.run_script("ROLLBACK").await.unwrap();
    assert_eq!(winner.receive_message("verdict").await["winner"], 0);

    let count_rows = async |query| crate::databases::query_count(&url, query).await;
    wait_until(
        "the game to be stored",
        async || count_rows("SELECT COUNT(*) FROM games").await,
        |&count| count == 1,
    )
    .await;
    assert_eq!(tournament.fetch_page().await["sets"][0]["winner"], "Birch");
    assert_eq!(
        count_rows("SELECT CAST(SUM(wins + losses) AS BIGINT) FROM rivalries").await,
        0,
        "game {game_id}"
    );
}
