//! Storing games, on both databases.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use downstack_engine::Ruleset;
use downstack_protocol::Replay;
use downstack_protocol::http::GameKind;
use downstack_rooms::room::FinishedGame;
use downstack_testkit::{Postgres, TIMEOUT, expect_string, wait_until};
use serde_json::{Map, Value, json};

use crate::databases::{connect_to_database, get_sqlite_url, run_on_both_databases, run_sql};
use crate::harness::{
    Config, DatabaseAddress, GameRecord, Record, Store, StoreError, TokenPurpose, WriteQueue,
    WriteQueueOptions, build_marathon_request, get_unix_time_ms, start_server_with_database,
    start_server_with_queue, start_write_queue,
};

fn get_v1_fixture_directory() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", "tests", "fixtures", "v1"].iter().collect()
}

pub fn build_replay(number: u32) -> Replay {
    let replay =
        Replay::from_file(&std::fs::read(get_v1_fixture_directory().join("modern.downstack")).unwrap())
            .unwrap();
    Replay {
        id: format!("{number:016x}"),
        names: vec!["Zoë'); DROP TABLE games;--".into(), "007".into()],
        ..replay
    }
}

fn build_game_entry(replay: Replay, finished_at: i64) -> Arc<GameRecord> {
    let played =
        FinishedGame { players: vec![None; replay.names.len()], replay, is_public: false, solo: None };
    Arc::new(GameRecord::new(played, GameKind::Room, finished_at, 0))
}

#[tokio::test]
async fn game_is_stored_once_and_read_back_intact_after_reopening() {
    run_on_both_databases(async |url| {
        let (game, file) = (build_game_entry(build_replay(1), 1_800_000_000_000), build_replay(1).to_file());
        let id = build_replay(1).id;
        let store = Store::open(url).await.unwrap();
        for _ in 0..2 {
            store.save_records(&[Record::Game(game.clone())]).await.unwrap();
        }
        store.close().await;
        let store = Store::open(url).await.unwrap();
        assert_eq!(
            (store.games().find_by_id(&id).await.unwrap(), store.replays().sum_file_sizes().await.unwrap()),
            (Some(game.stored.clone()), file.len() as i64)
        );
        assert_eq!(
            (store.replays().find_file(&id).await.unwrap(), store.games().find_by_id("ff").await.unwrap()),
            (Some(file), None)
        );
    })
    .await;
}

#[tokio::test]
async fn above_the_cap_the_oldest_replays_are_deleted_and_their_results_retained() {
    run_on_both_databases(async |url| {
        let (store, size) = (Store::open(url).await.unwrap(), build_replay(0).to_file().len() as i64);
        let options = WriteQueueOptions { max_replay_bytes: Some(size * 7 / 2), ..Default::default() };
        let write_queue = WriteQueue::start(store.clone(), options).await.unwrap();
        for number in 0..6 {
            write_queue
                .add_batch(vec![Record::Game(build_game_entry(build_replay(number), get_unix_time_ms()))]);
            assert_eq!(write_queue.flush(TIMEOUT).await, 0);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let read_size = async || store.replays().sum_file_sizes().await.unwrap();
        wait_until("old replays to be deleted", read_size, |&total_size| total_size <= size * 7 / 2).await;
        for number in 0..6 {
            let id = build_replay(number).id;
            assert_eq!(
                (
                    store.games().find_by_id(&id).await.unwrap().is_some(),
                    store.replays().find_file(&id).await.unwrap().is_some()
                ),
                (true, number >= 3)
            );
        }
        let response = start_server_with_queue(Config::default(), write_queue)
            .await
            .get_json(&format!("games/{}/replay", build_replay(0).id))
            .await;
        assert_eq!(response["error"]["message"], "That game's replay is no longer kept.");
    })
    .await;
}

#[tokio::test]
async fn backup_during_writes_contains_only_complete_games() {
    run_on_both_databases(async |url| {
        let (store, directory) = (Store::open(url).await.unwrap(), tempfile::tempdir().unwrap());
        let (write_queue, template) = (start_write_queue(store.clone()).await, build_replay(0));
        let add_game = |number: u32| {
            write_queue.add_batch(vec![Record::Game(build_game_entry(
                Replay { id: format!("{number:016x}"), ..template.clone() },
                0,
            ))]);
        };
        (0..50).for_each(add_game);
        write_queue.flush(TIMEOUT).await;
        let write_games = async {
            for number in 50..150 {
                add_game(number);
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        let path = directory.path().join("backup.sqlite");
        tokio::join!(store.write_backup(&path), write_games).0.unwrap();
        assert_eq!(
            (write_queue.flush(TIMEOUT).await, std::fs::read_dir(directory.path()).unwrap().count()),
            (0, 1)
        );

        let backup = Store::open_file(&path).await.unwrap();
        for (number, id) in (0..150).map(|number| (number, format!("{number:016x}"))) {
            let copied = (
                backup.games().find_by_id(&id).await.unwrap(),
                backup.replays().find_file(&id).await.unwrap(),
            );
            let original =
                (store.games().find_by_id(&id).await.unwrap(), store.replays().find_file(&id).await.unwrap());
            assert!(
                original.1.is_some() && (copied == original || number >= 50 && copied == (None, None)),
                "game {number}"
            );
        }
    })
    .await;
}

#[tokio::test]
async fn backup_rejects_an_uninitialized_database_and_open_rejects_a_newer_schema() {
    run_on_both_databases(async |url| {
        let address = DatabaseAddress::parse(url).unwrap();
        assert!(matches!(Store::open_unchanged(address.clone()).await, Err(StoreError::Uninitialized)));
        Store::open(url).await.unwrap().close().await;
        Store::open_unchanged(address).await.unwrap();
        let insert_newer_migration = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) \
                               SELECT 999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
        run_sql(url, insert_newer_migration).await;
        assert!(matches!(Store::open(url).await, Err(StoreError::SchemaTooNew { .. })));
    })
    .await;
}

#[tokio::test]
async fn v1_database_opens_with_every_game() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::copy(
        Store::get_sqlite_path(&get_v1_fixture_directory()),
        Store::get_sqlite_path(directory.path()),
    )
    .unwrap();
    let store = Store::open_file(&Store::get_sqlite_path(directory.path())).await.unwrap();
    for ruleset in downstack_engine::Ruleset::ALL {
        let file =
            std::fs::read(get_v1_fixture_directory().join(format!("{}.downstack", ruleset.name()))).unwrap();
        let replay = Replay::from_file(&file).unwrap();
        let game = store.games().find_by_id(&replay.id).await.unwrap().unwrap();
        assert_eq!(
            (&game, store.replays().find_file(&replay.id).await.unwrap()),
            (&build_game_entry(replay.clone(), game.result.finished_at).stored, Some(file))
        );
    }
}

#[tokio::test]
async fn play_continues_during_a_database_outage_and_the_result_is_stored_afterwards() {
    let postgres = Postgres::start();
    let store = Store::open(&postgres.url()).await.unwrap();
    let write_queue = start_write_queue(store.clone()).await;
    let server = start_server_with_queue(Config::default(), write_queue.clone()).await;
    let cached_token = server.create_session("Maple").await;
    postgres.set_running(false);
    assert_eq!(server.expect_success("me", &cached_token, json!(null)).await["name"], "Maple");
    let new_session = server.expect_success("sessions", "", json!({"name": "Birch"})).await;
    assert_eq!(new_session["name"], "Birch (guest)");

    let code =
        server.create_room(json!({"first_to": 1, "bots": [1, 10], "rules": {"time_limit_seconds": 2}})).await;
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let id = spectator.receive_message("game").await["id"].as_str().unwrap().to_owned();
    spectator.receive_message("verdict").await;
    assert_eq!(server.get_json(&format!("games/{id}")).await["players"][1]["place"], 1);
    assert_eq!(server.send_request("games/abc", "", None).await.0, 503);
    assert_ne!(write_queue.flush(Duration::from_millis(500)).await, 0);
    let fetch_readiness =
        move || ureq::get(format!("http://{}/readyz", server.0)).call()?.body_mut().read_to_string();
    assert_eq!(
        tokio::task::spawn_blocking(fetch_readiness).await.unwrap().unwrap(),
        "playing on without the database\n"
    );

    postgres.set_running(true);
    assert_eq!(write_queue.flush(TIMEOUT).await, 0);
    assert_eq!(
        Replay::from_file(&store.replays().find_file(&id).await.unwrap().unwrap())
            .unwrap()
            .verify_result(|_, _| {}),
        Ok(())
    );
    assert_eq!(
        store
            .players()
            .find_by_id(new_session["player"].as_i64().unwrap())
            .await
            .unwrap()
            .unwrap()
            .account
            .name,
        "Birch (guest)"
    );
}

#[tokio::test]
async fn leaderboard_replay_is_evicted_after_newer_ones() {
    run_on_both_databases(async |url| {
        let (server, store) = (start_server_with_database(url).await, Store::open(url).await.unwrap());
        let token = server.create_session("Maple").await;
        let best = server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 5).await;
        let worse = server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 1).await;
        let check_retained = async || {
            [
                store.replays().find_file(&best).await.unwrap().is_some(),
                store.replays().find_file(&worse).await.unwrap().is_some(),
            ]
        };
        store.replays().evict_oldest(1).await.unwrap();
        assert_eq!(check_retained().await, [true, false]);
        store.replays().evict_oldest(1).await.unwrap();
        assert_eq!(check_retained().await, [false, false]);
    })
    .await;
}

#[tokio::test]
async fn every_row_survives_a_backup_a_restore_and_postgres() {
    let directory = tempfile::tempdir().unwrap();
    let [original, backup, copy] = ["original", "backup", "copy"].map(|name| directory.path().join(name));
    let store = Store::open_file(&original).await.unwrap();
    let write_queue = start_write_queue(store.clone()).await;
    let server = start_server_with_queue(Config::default(), write_queue.clone()).await;
    let token = server.register_player("Maple").await;
    let game = server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 2).await;
    server.expect_success("challenges", &token, json!({"game": game})).await;
    server.expect_success("tournaments", &token, json!({"name": "Cup", "format": "swiss"})).await;
    crate::ranked::play_ranked_walkover(server, [&token, &server.create_session("Birch").await]).await;
    write_queue.close();
    tokio::time::sleep(Duration::from_secs(1)).await;
    write_queue.flush(TIMEOUT).await;
    store.one_time_tokens().issue_token(TokenPurpose::GrantAdmin).await.unwrap();
    // A restore resets the run id.
    let extra_rows = "UPDATE instance SET run_id = 0; INSERT INTO relabel_jobs VALUES (1, 'Oak', 0); \
                      INSERT INTO rated_wins VALUES ('set', 'modern', 1, 2, 0, 3); \
                      INSERT INTO webhook_deliveries VALUES ('id', 1, 'url', x'01', '{}', 2, 3, 4)";
    run_sql(&get_sqlite_url(&original), extra_rows).await;
    // More rows than one insert takes.
    for number in 0..70 {
        store.save_records(&[Record::Game(build_game_entry(build_replay(number), 1))]).await.unwrap();
    }
    store.write_backup(&backup).await.unwrap();
    let (postgres, scratch_directory) = (Postgres::start(), tempfile::tempdir().unwrap());
    let (restored, backup) = (
        Store::open(&postgres.url()).await.unwrap(),
        Store::open_backup_copy(&backup, scratch_directory.path()).await.unwrap(),
    );
    restored.restore_backup(&backup).await.unwrap();
    assert!(matches!(restored.restore_backup(&backup).await, Err(StoreError::NotEmpty)));
    restored.write_backup(&copy).await.unwrap();

    let mut database = Box::new(connect_to_database(&get_sqlite_url(&original)).await);
    sqlx::query("ATTACH $1 AS copy").bind(copy.to_str()).execute(&mut *database).await.unwrap();
    // Leases are not backed up, because they expire with their nodes.
    let tables = "SELECT name FROM main.sqlite_master \
        WHERE type = 'table' AND name NOT IN ('_sqlx_migrations', 'nodes', 'owners')";
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut *database).await.unwrap() {
        let counts = format!(
            "SELECT (SELECT COUNT(*) FROM main.{table}), (SELECT COUNT(*) FROM copy.{table}), \
             (SELECT COUNT(*) FROM (SELECT * FROM main.{table} INTERSECT SELECT * FROM copy.{table}))"
        );
        let (rows, copied, identical_count): (i64, i64, i64) =
            sqlx::query_as(sqlx::AssertSqlSafe(counts)).fetch_one(&mut *database).await.unwrap();
        assert!(
            rows > 0 && [copied, identical_count] == [rows; 2],
            "{table}: {rows} {copied} {identical_count}"
        );
    }
}

/// Whether `actual` contains `expected`. A response may gain fields, but not lose or change one.
fn contains_json_subset(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, value)| contains_json_subset(&actual[name], value))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| contains_json_subset(actual, expected))
        }
        _ => actual == expected,
    }
}

#[tokio::test]
async fn v2_database_gives_the_recorded_responses_and_resumes_its_running_game() {
    let (fixture_directory, directory) =
        (get_v1_fixture_directory().with_file_name("v2"), tempfile::tempdir().unwrap());
    std::fs::copy(Store::get_sqlite_path(&fixture_directory), Store::get_sqlite_path(directory.path()))
        .unwrap();
    let server = start_server_with_database(&get_sqlite_url(&Store::get_sqlite_path(directory.path()))).await;
    let responses: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(fixture_directory.join("answers.json")).unwrap()).unwrap();
    for (route, expected) in &responses {
        let response = server.get_json(route).await;
        assert!(contains_json_subset(&response, expected), "{route}: {response}");
    }
    let token = expect_string(
        &server.expect_success("sessions", "", json!({"name": "Zoë", "password": "correct horse"})).await["token"],
    );
    assert_eq!(server.expect_success("me/settings", &token, Value::Null).await, json!({"botLevel": 7}));
    let code = responses.keys().find_map(|route| route.strip_prefix("rooms/")).unwrap();
    assert_eq!(
        server.join_room_as(code, &token).await.0.receive_message("game").await["boards"][0]["tally"]["pieces"],
        3
    );

    let replay =
        Replay::from_file(&std::fs::read(fixture_directory.join("teams.downstack")).unwrap()).unwrap();
    assert_eq!((replay.verify_result(|_, _| {}), &replay.recording.teams[..]), (Ok(()), &[0, 1, 0, 1][..]));
}
