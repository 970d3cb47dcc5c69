//! A frozen process, and a database that is stopped, locked or unresponsive.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use downstack_protocol::ServerMessage;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::GameKind;
use downstack_rooms::room::FinishedGame;
use downstack_testkit::{Postgres, TIMEOUT, expect_string, wait_until};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UnixStream};
use tokio::time::sleep;

use super::start_final;
use crate::databases::{connect_to_database, get_sqlite_url, query_count};
use crate::harness::{
    Config, GameRecord, Record, Store, WriteQueue, WriteQueueOptions, build_marathon_request, start_process,
    start_server_with_database, start_server_with_queue, start_write_queue,
};
use crate::store::build_replay;
use crate::tournaments::Tournament;

#[tokio::test]
async fn frozen_server_pauses_a_game_instead_of_fast_forwarding_it() {
    let process = start_process(&[]).await;
    let code = process.server.create_room(json!({"allowance_seconds": 0})).await;
    let mut sockets =
        [process.server.join_room(&code, "Maple").await.0, process.server.join_room(&code, "Birch").await.0];
    for socket in &mut sockets {
        socket.send(json!({"ready": true})).await;
    }
    sockets[0].receive_message("board").await;
    process.send_signal("STOP");
    sleep(Duration::from_secs(6)).await;
    process.send_signal("CONT");

    let clocks = sockets[0].receive_any_of(&["clocks", "board"]).await;
    assert_eq!(clocks["clocks"][0]["clock"], json!({"stopped": {"tick": 0}}), "{clocks}");
    let clocks = sockets[0].receive_any_of(&["clocks", "board"]).await;
    assert_eq!(clocks["clocks"][0]["clock"]["running"]["tick"], 0, "{clocks}");
}

#[tokio::test]
async fn a_final_that_ends_while_postgres_is_stopped_survives_a_stop_or_a_kill() {
    for is_killed in [false, true] {
        let postgres = Postgres::start();
        let options = ["--database", &postgres.url()];
        let mut process = start_process(&options).await;
        let (mut tournament, [mut winner, mut loser], game_id) = start_final(process.server).await;
        postgres.set_running(false);
        loser.send(json!("leave")).await;
        // On a busy machine the spill can take long enough for the result to be provisional at first.
        if winner.receive_any_of(&["provisional", "verdict"]).await["provisional"] == true {
            assert_eq!(winner.receive_message("provisional").await, false);
        }
        if is_killed {
            process.kill();
        } else {
            assert!(process.terminate().success(), "{}", process.read_log());
        }

        postgres.set_running(true);
        process.restart(&options).await;
        tournament.server = process.server;
        let page = tournament.fetch_page().await;
        assert_eq!((&page["status"], &page["sets"][0]["winner"]), (&json!("finished"), &json!("Maple")));
        assert_eq!(process.server.get_json(&format!("games/{game_id}")).await["players"][0]["place"], 1);
        assert_eq!(std::fs::read_dir(process.data_directory().join("pending")).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_verdict_waits_for_storage_and_is_marked_provisional_if_that_is_slow() {
    let directory = tempfile::tempdir().unwrap();
    let url = get_sqlite_url(&directory.path().join("store.sqlite"));
    // It has no data directory, so nothing can be spilled.
    let server = start_server_with_database(&url).await;
    let (tournament, [mut winner, mut loser], game_id) = start_final(server).await;
    let code = expect_string(&tournament.fetch_page().await["rooms"][0]["code"]);
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let mut old_client = server.open_socket(&format!("watch={code}"), Some("downstack.v1.bincode")).await;
    spectator.receive_message("game").await;
    let read_flags = async || {
        let paths = [format!("games/{game_id}"), format!("rooms/{code}"), tournament.format_route("")];
        let responses = futures_util::future::join_all(paths.iter().map(|path| server.get_json(path))).await;
        responses.iter().map(|response| response["is_provisional"].clone()).collect::<Value>()
    };

    let mut blocker = connect_to_database(&url).await;
    blocker.run_script("BEGIN IMMEDIATE").await.unwrap();
    loser.send(json!("leave")).await;
    for socket in [&mut winner, &mut spectator] {
        assert_eq!(socket.receive_any_of(&["provisional", "verdict"]).await, json!({"provisional": true}));
        assert_eq!(socket.receive_message("verdict").await["winner"], 0);
    }
    assert_eq!(read_flags().await, json!([true, true, true]));
    assert_eq!(
        server.expect_error_code(&tournament.format_route("/exports/results.json"), "", Value::Null).await,
        "unavailable"
    );
    let mut old_messages = Vec::new();
    while !old_messages.iter().any(|message| matches!(message, ServerMessage::Verdict(_))) {
        old_messages.extend(
            WireFormat::BincodeV1.decode_from_server(&old_client.receive_frame().await.into_data()).unwrap(),
        );
    }
    assert!(!old_messages.contains(&ServerMessage::Provisional(true)));

    blocker.run_script("ROLLBACK").await.unwrap();
    for socket in [&mut winner, &mut spectator] {
        assert_eq!(socket.receive_message("provisional").await, false);
    }
    assert_eq!(query_count(&url, "SELECT COUNT(*) FROM games").await, 1);
    assert_eq!(read_flags().await, json!([false, false, false]));
}

#[tokio::test]
async fn a_ready_deadline_waits_while_a_player_cannot_be_authenticated() {
    let postgres = Postgres::start();
    let options = ["--database", &postgres.url()];
    let mut process = start_process(&options).await;
    let mut tournament =
        Tournament::create(process.server, json!({"format": "single", "ready_seconds": 3}), "Maple\nBirch")
            .await;
    let tokens = tournament.claim_entrants_and_start().await;
    tournament.run_command(json!({"hold": {"set": 1, "is_held": true}})).await;
    // The restart empties the session cache.
    process.restart(&options).await;
    tournament.server = process.server;
    let mut present_socket = tournament.join_pending_set(&tokens[0]).await;
    let code = expect_string(&tournament.fetch_page().await["rooms"][0]["code"]);

    postgres.set_running(false);
    tournament.run_command(json!({"hold": {"set": 1, "is_held": false}})).await;
    let mut rejected_socket = process.server.open_socket(&format!("room={code}"), None).await;
    rejected_socket.send(json!({"join": {"session": tokens[1]}})).await;
    assert_eq!(rejected_socket.receive_message("error").await["code"], "unavailable");
    sleep(Duration::from_secs(10)).await;
    assert_eq!(tournament.fetch_page().await["sets"][0]["status"], "ready");

    postgres.set_running(true);
    let _late = tournament.join_pending_set(&tokens[1]).await;
    present_socket.receive_message("board").await;
}

/// Proxies TCP to PostgreSQL. Once `is_armed` is set, every open connection stops forwarding after the next COMMIT.
async fn start_silencing_proxy(socket_directory: &Path, is_armed: Arc<AtomicBool>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, socket_path) = (listener.local_addr().unwrap(), socket_directory.join(".s.PGSQL.5432"));
    let generation = Arc::new(AtomicU64::new(0));
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut database = UnixStream::connect(&socket_path).await.unwrap();
            let (generation, is_armed) = (Arc::clone(&generation), Arc::clone(&is_armed));
            tokio::spawn(async move {
                let (connection_generation, mut request, mut response) =
                    (generation.load(SeqCst), vec![0; 8192], vec![0; 8192]);
                loop {
                    let (is_request, read) = tokio::select! {
                        read = client.read(&mut request) => (true, read),
                        read = database.read(&mut response) => (false, read),
                    };
                    if generation.load(SeqCst) != connection_generation {
                        return std::future::pending().await;
                    }
                    let Ok(length @ 1..) = read else { return };
                    if is_request && request[..length].ends_with(b"COMMIT\0") && is_armed.swap(false, SeqCst)
                    {
                        generation.fetch_add(1, SeqCst);
                    }
                    _ = match is_request {
                        true => database.write_all(&request[..length]).await,
                        false => client.write_all(&response[..length]).await,
                    };
                }
            });
        }
    });
    address
}

#[tokio::test]
async fn connections_that_hang_after_a_commit_are_replaced() {
    let (postgres, is_armed) = (Postgres::start(), Arc::new(AtomicBool::new(false)));
    let proxy = start_silencing_proxy(postgres.socket_directory(), Arc::clone(&is_armed)).await;
    let store = Store::open(&format!("postgres://downstack@{proxy}/postgres")).await.unwrap();
    let write_queue = start_write_queue(store).await;
    let server = start_server_with_queue(Config::default(), Arc::clone(&write_queue)).await;
    // Fills the pool.
    futures_util::future::join_all((0..16).map(|_| server.get_json("leaders"))).await;

    is_armed.store(true, SeqCst);
    server.create_session("Maple").await;
    server.create_session("Birch").await;
    assert_eq!(write_queue.flush(Duration::from_secs(30)).await, 0);
    assert_eq!(query_count(&postgres.url(), "SELECT COUNT(*) FROM players").await, 2);
    assert!(write_queue.get_health().failure_count > 0);
}

#[tokio::test]
async fn spilled_writes_leave_memory_and_are_committed_in_order_when_the_database_returns() {
    let (postgres, directory) = (Postgres::start(), tempfile::tempdir().unwrap());
    let options = WriteQueueOptions { data_directory: Some(directory.path().into()), ..Default::default() };
    let write_queue = WriteQueue::start(Store::open(&postgres.url()).await.unwrap(), options).await.unwrap();
    postgres.set_running(false);
    let create_game = |number| {
        let played = FinishedGame {
            players: vec![None; 2],
            replay: build_replay(number),
            is_public: false,
            solo: None,
        };
        Record::Game(GameRecord::new(played, GameKind::Room, 1, 0).into())
    };
    // More than one segment.
    for number in 0..600 {
        write_queue.add_batch(vec![create_game(number)]);
    }
    write_queue.add_batch(vec![Record::VoidStatus { game_id: build_replay(599).id, is_void: true }]);
    assert!(write_queue.wait_until_durable(write_queue.last_batch_number(), TIMEOUT).await);
    let health = write_queue.get_health();
    assert_eq!((health.pending_count, health.unsaved_count), (601, 0));
    let game = write_queue.find_public_game(&build_replay(7).id).await.unwrap().unwrap();
    assert_eq!(write_queue.find_replay(&game).await.unwrap(), Some(build_replay(7).to_file()));

    postgres.set_running(true);
    assert_eq!(write_queue.flush(TIMEOUT).await, 0);
    assert_eq!(query_count(&postgres.url(), "SELECT COUNT(*) FROM games WHERE is_void = 0").await, 599);
    assert_eq!(
        write_queue.store.replays().find_file(&build_replay(7).id).await.unwrap(),
        Some(build_replay(7).to_file())
    );
    assert_eq!(std::fs::read_dir(directory.path().join("pending")).unwrap().count(), 0);
}

#[tokio::test]
async fn spilled_writes_are_not_applied_after_another_server_has_used_the_database() {
    let postgres = Postgres::start();
    let options = ["--database", &postgres.url()];
    let mut first = start_process(&options).await;
    postgres.set_running(false);
    first.server.create_session("Maple").await;
    assert!(first.terminate().success());
    postgres.set_running(true);
    assert!(start_process(&options).await.terminate().success());

    first.restart(&options).await;
    assert_eq!(query_count(&postgres.url(), "SELECT COUNT(*) FROM players").await, 0);
    assert!(first.read_log().contains("ignoring pending writes"));
}

#[tokio::test]
async fn a_slow_handler_reports_its_real_outcome_and_a_deletion_finishes_after_a_restart() {
    let postgres = Postgres::start();
    let (url, options) = (postgres.url(), ["--database", &postgres.url()]);
    let mut process = start_process(&options).await;
    let (server, token) = (process.server, process.server.create_session("Maple").await);
    let game_id = server.play_solo_game(&token, build_marathon_request(Default::default()), 1).await;
    // Deleting takes over 10 s in all, and relabeling the game never ends.
    let delay_triggers = "CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS \
                     $$ BEGIN PERFORM pg_sleep(TG_ARGV[0]::float); RETURN NULL; END $$; \
                     CREATE TRIGGER slow BEFORE DELETE ON players EXECUTE FUNCTION delay(3); \
                     CREATE TRIGGER stuck BEFORE UPDATE ON game_players EXECUTE FUNCTION delay(60)";
    crate::databases::run_sql(&url, delay_triggers).await;
    server.expect_success("DELETE me", &token, json!({})).await;
    assert_eq!(server.expect_error_code("me", &token, Value::Null).await, "unknown_session");

    process.kill();
    crate::databases::run_sql(&url, "DROP TRIGGER stuck ON game_players").await;
    process.restart(&options).await;
    let read_player =
        async || process.server.get_json(&format!("games/{game_id}")).await["players"][0].take();
    let player =
        wait_until("the player to be relabeled", read_player, |player| player["name"] == "Deleted player")
            .await;
    assert_eq!(player["player"], Value::Null);
}
