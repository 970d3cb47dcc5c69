//! Detection of scripted scores and of rating manipulation.

use std::time::Duration;

use downstack_engine::{BoardStream, Input, Key, Rules, Ruleset, SoloMode};
use downstack_protocol::http::{LeaderboardMode, LeaderboardPeriod};
use downstack_protocol::{Ack, UnrankedReason};
use downstack_testkit::{PASSWORD, Socket, collect_column, expect_string};
use serde_json::{Value, json};

use crate::admin::start_server_with_admin;
use crate::databases::run_on_both_databases;
use crate::harness::{
    LeaderboardKey, NewGuest, PlayerName, RatedSet, Record, Store, build_marathon_request, get_unix_time_ms,
    open_temporary_store, start_server,
};
use crate::ranked::start_ranked_set;
use crate::tournaments::Tournament;

/// Lower is better: the height, the holes and the roughness of the stack.
fn evaluate_stack(stream: &BoardStream) -> usize {
    let rows: Vec<String> = serde_json::from_value(json!(stream.board.field())["rows"].take()).unwrap();
    let columns =
        (0..10).map(|x| rows.iter().map(|row| row.as_bytes()[x]).skip_while(|&cell| cell == b'.').collect());
    let columns: Vec<Vec<u8>> = columns.collect();
    let hole_count = columns.concat().iter().filter(|&&cell| cell == b'.').count();
    let roughness: usize = columns.windows(2).map(|pair| pair[0].len().abs_diff(pair[1].len())).sum();
    5 * columns.concat().len() + 8 * hole_count + 2 * roughness
}

/// Places two pieces a tick, once the countdown is over, until `piece_count` or the board's end.
async fn play_with_script(socket: &mut Socket, countdown_seconds: u64, piece_count: u32) {
    let board = socket.receive_message("board").await;
    let (mut stream, mut input_count): (BoardStream, usize) =
        (serde_json::from_value(board["stream"].clone()).unwrap(), 0);
    tokio::time::sleep(Duration::from_secs(countdown_seconds + 1)).await;
    let turns = [&[][..], &[Key::Clockwise], &[Key::HalfTurn], &[Key::CounterClockwise]];
    while stream.board.stats().pieces < piece_count && stream.board.end().is_none() {
        let placements = turns.iter().flat_map(|turn| (-5_i32..=5).map(move |shift| (turn, shift))).map(
            |(turn, shift)| {
                let shifts =
                    vec![if shift < 0 { Key::Left } else { Key::Right }; shift.unsigned_abs() as usize];
                let keys = [turn, &shifts[..], &[Key::HardDrop]].concat();
                let inputs: Vec<Input> =
                    keys.into_iter().flat_map(|key| [Input::Press(key), Input::Release(key)]).collect();
                let mut result = stream.clone();
                inputs.iter().for_each(|&input| result.apply_input(input, &mut Vec::new()).unwrap());
                (inputs, result)
            },
        );
        let (inputs, result) =
            placements.min_by_key(|(inputs, result)| (evaluate_stack(result), inputs.len())).unwrap();
        let stamped: Vec<_> = inputs.iter().map(|input| (stream.board.tick(), input)).collect();
        stream = result;
        if stream.board.stats().pieces.is_multiple_of(2) {
            stream.board.finish_tick(&mut Vec::new());
        }
        let batch = json!({"epoch": board["epoch"], "first": input_count, "inputs": stamped, "tick": stream.board.tick()});
        socket.send(json!({"inputs": batch})).await;
        input_count += inputs.len();
        let ack: Ack =
            serde_json::from_value(socket.receive_any_of(&["ack", "error"]).await["ack"].take()).unwrap();
        ack.deals.into_iter().for_each(|deal| stream.board.push_deal(deal));
    }
}

#[tokio::test]
async fn a_scripted_sprint_is_unranked_with_its_reason_and_does_not_qualify() {
    let server = start_server().await;
    let tournament = Tournament::create(server, json!({"format": "single"}), "Maple\nBirch").await;
    let token = tournament.redeem_link(&tournament.fetch_links().await["claims"][0]["link"]).await;
    tournament.run_command(json!({"open_qualifier": {"closes_at": get_unix_time_ms() + 600_000}})).await;
    let sprint = json!({"rules": Rules::solo(Ruleset::Modern, SoloMode::Sprint)});
    for (route, body) in [("solo".into(), sprint), (tournament.format_route("/qualifier"), json!({}))] {
        let mut socket = server
            .join_room_as(&expect_string(&server.expect_success(&route, &token, body).await["code"]), &token)
            .await
            .0;
        let game_id = expect_string(&socket.receive_message("game").await["id"]);
        play_with_script(&mut socket, 1, u32::MAX).await;
        socket.receive_message("verdict").await;
        assert_eq!(socket.receive_message("room").await["occasion"]["solo"]["unranked"], "too_fast");
        assert_eq!(server.get_json(&format!("games/{game_id}/honours")).await["all_time"], Value::Null);
        let game = server.get_json(&format!("games/{game_id}")).await;
        assert!(game["unranked"] == "too_fast" && game["players"][0]["lines"].as_u64() >= Some(40), "{game}");
    }
    assert_eq!(server.get_json("leaders?ruleset=modern&mode=sprint").await, json!([]));
    assert_eq!(collect_column(&tournament.fetch_page().await["entrants"], "qualifier"), json!([null, null]));
}

#[tokio::test]
async fn a_ranked_set_is_unrated_if_a_script_wins_it_but_not_if_one_loses_it() {
    for script_wins in [true, false] {
        let server = start_server().await;
        let tokens = [server.create_session("Script").await, server.create_session("Person").await];
        let (mut sockets, _) = start_ranked_set(server, [&tokens[0], &tokens[1]]).await;
        let game_id = expect_string(&sockets[0].receive_message("game").await["id"]);
        play_with_script(&mut sockets[0], 3, 60).await;
        sockets[usize::from(script_wins)].send(json!("leave")).await;
        sockets[usize::from(!script_wins)].receive_message("verdict").await;

        let profile = server.get_json(&format!("players/{}", server.get_player_id(&tokens[1]).await)).await;
        let unranked = server.get_json(&format!("games/{game_id}")).await["unranked"].take();
        let expected =
            if script_wins { (json!([]), json!("too_fast")) } else { (json!([1662]), Value::Null) };
        assert_eq!((collect_column(&profile["ratings"], "rating"), unranked), expected);
    }
}

#[tokio::test]
async fn an_admin_removes_a_score_and_the_players_next_best_replaces_it() {
    run_on_both_databases(async |url| {
        let (server, admin) = start_server_with_admin(url).await;
        let token = server.create_session("Maple").await;
        let mut game_ids = Vec::new();
        for drop_count in [1, 8, 3] {
            game_ids.push(
                server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), drop_count).await,
            );
        }
        let route = format!("DELETE admin/scores/{}", game_ids[1]);
        for _ in 0..2 {
            server.expect_success(&route, &admin, Value::Null).await;
        }
        for period in ["all_time", "week"] {
            let leaders = server.get_json(&format!("leaders?ruleset=modern&period={period}")).await;
            assert_eq!(collect_column(&leaders, "id"), json!([game_ids[2]]), "{period}");
        }
        assert_eq!(server.get_json(&format!("games/{}", game_ids[1])).await["unranked"], "removed");
        let challenge = server.expect_success("challenges", &token, json!({"game": game_ids[1]})).await;
        assert_eq!(challenge["leaders"], json!([]));
    })
    .await;
}

/// Player 1 beats each of `losers` in turn. Returns the rating of player 1, and the leaderboard's row count.
async fn rate_wins(losers: impl IntoIterator<Item = i64>, unranked: Option<UnrankedReason>) -> (i64, usize) {
    let store = open_temporary_store().await;
    for id in 1..=31 {
        let name = PlayerName::new(&format!("Player {id}")).unwrap();
        store
            .save_records(&[Record::Guest(
                NewGuest { id, name, token_hash: id.to_string(), joined_at: 0 }.into(),
            )])
            .await
            .unwrap();
    }
    for (number, loser) in losers.into_iter().enumerate() {
        save_win(&store, number, [1, loser], unranked).await;
    }
    (
        store.ratings().find_rating(1, Ruleset::Modern, 1).await.unwrap().unwrap().rating,
        count_leaderboard_rows(&store).await,
    )
}

async fn save_win(store: &Store, number: usize, players: [i64; 2], unranked: Option<UnrankedReason>) {
    let (id, ruleset) = (number.to_string(), Ruleset::Modern);
    let set = RatedSet {
        id,
        ruleset,
        players,
        winner: Some(0),
        last_game_id: String::new(),
        finished_at: 1,
        unranked,
    };
    store.save_records(&[Record::RatedSet(set)]).await.unwrap();
}

async fn count_leaderboard_rows(store: &Store) -> usize {
    let leaderboard =
        LeaderboardKey::for_mode(Ruleset::Modern, LeaderboardMode::Ranked, LeaderboardPeriod::AllTime, 0);
    store.leaderboards().list_entries(&leaderboard, 0, 100).await.unwrap().len()
}

#[tokio::test]
async fn wins_over_new_accounts_or_one_opponent_gain_little_rating_and_stay_off_the_leaderboard() {
    assert_eq!(rate_wins(2..=31, Some(UnrankedReason::NoPlay)).await, (1500, 0));
    for losers in [Vec::from_iter(2..=31), vec![2; 30]] {
        let (rating, leaderboard_row_count) = rate_wins(losers, None).await;
        assert!(
            (1662..1700).contains(&rating) && leaderboard_row_count == 0,
            "{rating}, {leaderboard_row_count}"
        );
    }
}

#[tokio::test]
async fn new_players_who_alternate_wins_reach_the_leaderboard() {
    run_on_both_databases(async |url| {
        let store = crate::records::open_store_with_players(url).await;
        for number in 0..10 {
            save_win(&store, number, if number % 2 == 0 { [1, 2] } else { [2, 1] }, None).await;
        }
        assert_eq!(count_leaderboard_rows(&store).await, 2);
    })
    .await;
}

#[tokio::test]
async fn a_player_leaves_the_ranked_queue_when_their_tournament_set_is_called() {
    let server = start_server().await;
    let tournament = Tournament::create(server, json!({"format": "single"}), "Maple\nBirch").await;
    let token = tournament.redeem_link(&tournament.fetch_links().await["claims"][0]["link"]).await;
    let mut queued = server.open_socket("queue=modern", None).await;
    queued.send(json!({"join": {"session": token}})).await;
    queued.receive_message("queue").await;
    tournament.run_command(json!("start")).await;
    assert_eq!(queued.receive_message("error").await["code"], "set_in_progress");
    assert_eq!(queued.receive_message("queue").await, "dropped");
}

#[tokio::test]
async fn an_admin_takes_a_tournament_over_only_once_its_organiser_is_deleted() {
    let directory = tempfile::tempdir().unwrap();
    let (server, admin) =
        start_server_with_admin(&crate::databases::get_sqlite_url(&Store::get_sqlite_path(directory.path())))
            .await;
    let tournament = Tournament::create(server, json!({"format": "single"}), "Maple\nBirch").await;
    tournament.run_command(json!("start")).await;
    let (route, result) =
        (format!("PUT {}", tournament.format_route("/sets/1/result")), json!({"winner": "Birch"}));
    assert_eq!(server.expect_error_code(&route, &admin, result.clone()).await, "not_allowed");

    server.expect_success("DELETE me", &tournament.organiser, json!({})).await;
    assert_eq!(
        server.expect_error_code(&route, &server.create_session("Stranger").await, result.clone()).await,
        "not_allowed"
    );
    server.expect_success(&format!("{route}?preview=true"), &admin, result.clone()).await;
    let membership = server.expect_success(&tournament.format_route("/me"), &admin, Value::Null).await;
    assert_eq!((&membership["can_take_over"], &membership["role"]), (&json!(true), &Value::Null));
    server.expect_success(&route, &admin, result).await;
    assert_eq!(server.get_json(&tournament.format_route("")).await["sets"][0]["winner"], "Birch");
    assert_eq!(
        server.expect_success(&tournament.format_route("/me"), &admin, Value::Null).await["role"],
        "organiser"
    );

    let (status, response) =
        server.send_request("DELETE me", &admin, Some(json!({"password": PASSWORD}).to_string())).await;
    assert_eq!((status, &response["error"]["field"]), (403, &json!("confirm_last_admin")));
    server
        .expect_success("DELETE me", &admin, json!({"password": PASSWORD, "confirm_last_admin": true}))
        .await;
}
