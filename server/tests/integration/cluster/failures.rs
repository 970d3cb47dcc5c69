use std::time::{Duration, Instant};

use downstack_bot::{AiPlayer, remote};
use downstack_protocol::Replay;
use downstack_testkit::{Postgres, Server, Socket, expect_string, try_get, wait_for_some};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::fixture::{Cluster, has_taken_over};
use crate::harness::{JournalSegment, Lease, Record, ResourceKey, Store, start_process};
use crate::tournaments::{Tournament, build_entrant_list};

/// Joins each pending match, and reconnects as a real client does.
async fn run_entrant_client(server: Server, token: String, seed: u64) {
    loop {
        let calls = server.try_get_json("me/calls", &token).await.unwrap_or_default();
        if let Some(code) = calls[0]["code"].as_str() {
            let (server, room) = (server.0.to_string(), code.into());
            let options = remote::RemoteOptions {
                server,
                room,
                name: String::new(),
                sets: Some(1),
                pieces_per_second: None,
            };
            _ = remote::run_bot_with_session(
                token.clone(),
                AiPlayer::new(4, seed.into()),
                options,
                std::future::pending(),
            )
            .await;
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
}

/// Waits for a running game in `round`. Returns its room code and game id.
async fn wait_for_running_game(server: Server, tournament: &Tournament, round: u64) -> (String, Value) {
    let find_room_code = async || {
        let page = server.try_get_json(&tournament.format_route(""), "").await?;
        let set = page["sets"]
            .as_array()?
            .iter()
            .find(|set| set["round"] == round && set["status"] == "playing")?;
        Some(expect_string(&page["rooms"].as_array()?.iter().find(|room| room["set"] == set["id"])?["code"]))
    };
    let code = wait_for_some("a round to begin", find_room_code).await;
    let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
    let game = spectator.receive_message("game").await["id"].clone();
    wait_for_piece_lock(&mut spectator).await;
    (code, game)
}

async fn wait_for_piece_lock(socket: &mut Socket) {
    while !socket.receive_message("delta").await.to_string().contains("lock") {}
}

async fn fetch_verified_replay(server: Server, id: &Value) -> Replay {
    let file = try_get(server.0, &format!("api/v1/games/{}/replay", expect_string(id)), "").await.unwrap();
    let replay = Replay::from_file(&file).unwrap();
    assert_eq!(replay.verify_result(|_, _| {}), Ok(()));
    replay
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tournament_survives_a_killed_node_a_frozen_node_and_a_nats_restart() {
    let mut cluster = Cluster::start().await;
    let [first, second, third] = cluster.start_three_nodes().await;
    let settings = json!({"format": "single", "first_to": 1, "rules": {"time_limit_seconds": 8}});
    let tournament = Tournament {
        server: cluster.balancer,
        ..Tournament::create(first.server, settings, &build_entrant_list(8)).await
    };
    for (token, seed) in tournament.claim_entrants_and_start().await.into_iter().zip(0..) {
        tokio::spawn(run_entrant_client(cluster.balancer, token, seed));
    }

    let (code, killed_game_id) = wait_for_running_game(second.server, &tournament, 1).await;
    let query = format!("watch={code}");
    let connections =
        [&first, &second, &third].repeat(3).into_iter().map(|node| node.server.open_socket(&query, None));
    let mut spectators = join_all(connections).await;
    join_all(spectators.iter_mut().map(wait_for_piece_lock)).await;
    assert_eq!(cluster.nats.count_feed_subscriptions(&code).await, 2);

    first.send_signal("KILL");
    let killed_at = Instant::now();
    wait_for_some("a takeover", async || cluster.balancer.try_get_json(&format!("rooms/{code}"), "").await)
        .await;
    println!("the killed node's room was back in {:.1?}", killed_at.elapsed());
    join_all(spectators.iter_mut().map(Socket::read_to_end)).await;
    let (mut frozen, survivor) = if has_taken_over(&second) { (second, third) } else { (third, second) };
    assert!(has_taken_over(&frozen) && !has_taken_over(&survivor));

    let (code, frozen_game_id) = wait_for_running_game(survivor.server, &tournament, 2).await;
    frozen.send_signal("STOP");
    let frozen_at = Instant::now();
    wait_for_some("a takeover", async || survivor.server.try_get_json(&format!("rooms/{code}"), "").await)
        .await;
    println!("the frozen node's room was back in {:.1?}", frozen_at.elapsed());
    let new_node = cluster.start_node().await;

    // By now the stored results differ from those that the frozen node would compute.
    let (code, final_game_id) = wait_for_running_game(new_node.server, &tournament, 3).await;
    let mut spectator = new_node.server.open_socket(&format!("watch={code}"), None).await;
    let mut view = downstack_protocol::RoomView::default();
    frozen.send_signal("CONT");
    cluster.nats.kill();
    tokio::time::sleep(Duration::from_secs(1)).await;
    cluster.nats.resume().await;
    while view.game.as_ref().is_none_or(|game| game.verdict.is_none()) {
        view.apply_message(&serde_json::from_slice(&spectator.receive_frame().await.into_data()).unwrap());
    }
    let spectated_boards = view
        .game
        .unwrap()
        .boards
        .iter()
        .map(|board| (board.stats.score, board.field.clone()))
        .collect::<Vec<_>>();
    let replay = fetch_verified_replay(new_node.server, &final_game_id).await;
    assert_eq!(
        spectated_boards,
        replay.final_states.iter().map(|state| (state.score, state.field.clone())).collect::<Vec<_>>()
    );
    assert_eq!(frozen.wait_for_exit_code().await, Some(1));
    assert!(frozen.read_log().contains("another has taken over its rooms"));

    let fetch_finished_page = async || {
        new_node
            .server
            .try_get_json(&tournament.format_route(""), "")
            .await
            .filter(|page| page["status"] == "finished")
    };
    let page = wait_for_some("the tournament to finish", fetch_finished_page).await;
    assert_eq!(page["standings"].as_array().unwrap().iter().filter(|row| row["place"] == 1).count(), 1);
    let mut game_ids = Vec::new();
    for set in page["sets"].as_array().unwrap() {
        let games = set["games"].as_array().unwrap();
        assert_eq!(
            (&set["ending"], games.iter().filter(|game| !game["winner"].is_null()).count()),
            (&json!("played"), 1)
        );
        for game in games {
            assert_eq!(
                json!(fetch_verified_replay(new_node.server, &game["id"]).await.verdict.winner),
                game["winner"]
            );
            game_ids.push(game["id"].clone());
        }
    }
    assert!(game_ids.contains(&killed_game_id) && game_ids.contains(&frozen_game_id));
}

#[tokio::test]
async fn game_survives_moving_to_a_cluster_an_outage_a_rolling_upgrade_and_moving_back() {
    let cluster = Cluster::start().await;
    let start_single_node = async || start_process(&["--database", &cluster.postgres.url()]).await;
    let mut single_node = start_single_node().await;
    let code = single_node
        .server
        .create_room(json!({"bots": [2, 2], "first_to": 1, "rules": {"attack_percent": 0}}))
        .await;
    let route = format!("rooms/{code}");
    let spectate_game_id = async |server: Server| {
        wait_for_some("the room", async || server.try_get_json(&route, "").await).await;
        let mut spectator = server.open_socket(&format!("watch={code}"), None).await;
        let id = spectator.receive_message("game").await["id"].clone();
        wait_for_piece_lock(&mut spectator).await;
        id
    };
    let game = spectate_game_id(single_node.server).await;
    single_node.send_signal("TERM");
    assert_eq!(single_node.wait_for_exit_code().await, Some(0));

    let (mut old, mut other) = (cluster.start_node().await, cluster.start_node().await);
    cluster.postgres.set_running(false);
    let stopped_at = Instant::now();
    while stopped_at.elapsed() < Duration::from_secs(10) {
        assert_eq!(spectate_game_id(other.server).await, game);
    }
    cluster.postgres.set_running(true);
    let mut new = cluster.start_node().await;
    assert!(![&old, &other, &new].iter().any(|node| has_taken_over(node)));

    for node in [&mut old, &mut other] {
        node.send_signal("TERM");
        let stopped_at = Instant::now();
        assert_eq!(node.wait_for_exit_code().await, Some(0));
        wait_for_some("the room", async || new.server.try_get_json(&route, "").await).await;
        println!("a stopped node's room was back in {:.1?}", stopped_at.elapsed());
    }
    assert_eq!(spectate_game_id(new.server).await, game);
    new.send_signal("TERM");
    assert_eq!(new.wait_for_exit_code().await, Some(0));
    assert_eq!(spectate_game_id(start_single_node().await.server).await, game);
}

#[tokio::test]
async fn node_with_a_revoked_lease_cannot_write() {
    let postgres = Postgres::start();
    let build_lease = |node| Lease {
        node,
        address: String::new(),
        auth_token: String::new(),
        heartbeat_count: 0,
        room_count: 0,
    };
    let open_leased_store = async |node| {
        Store::open(&postgres.url()).await.unwrap().nodes().acquire_lease(&build_lease(node)).await.unwrap()
    };
    let (frozen, successor, queue) =
        (open_leased_store(1).await, open_leased_store(2).await, ResourceKey::Queue(Default::default()));
    let build_page = |number| JournalSegment { number, body: vec![number as u8], ..Default::default() };
    frozen.save_records(&[Record::Journal(build_page(1).into())]).await.unwrap();
    assert_eq!(
        (
            frozen.nodes().claim_resource(&queue).await.unwrap(),
            successor.nodes().claim_resource(&queue).await.unwrap()
        ),
        (1, 1)
    );
    assert!(
        successor
            .nodes()
            .begin_takeover(2, Some(&Lease { heartbeat_count: 5, ..build_lease(1) }))
            .await
            .unwrap()
            .is_none()
    );

    let mut stale_transaction = frozen.nodes().begin_takeover(1, None).await.unwrap().unwrap();
    let mut takeover = successor.nodes().begin_takeover(2, Some(&build_lease(1))).await.unwrap().unwrap();
    assert_eq!(takeover.segments, [[1]]);
    takeover.assign_rooms(build_page(2), &[]).await.unwrap();
    takeover.commit().await.unwrap();

    assert!(stale_transaction.assign_rooms(build_page(3), &[]).await.is_err());
    let error = frozen.save_records(&[Record::Journal(build_page(4).into())]).await.unwrap_err();
    assert!(error.to_string().contains("lease has been taken"), "{error}");
    assert_eq!(successor.nodes().find_owner(&queue).await.unwrap(), Some(2));
    assert_eq!(
        Store::open(&postgres.url()).await.unwrap().journal_segments().load_segments().await.unwrap().0,
        [[2]]
    );
}
