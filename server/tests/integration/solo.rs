//! Solo games and challenges.

use downstack_engine::Ruleset;
use downstack_testkit::{collect_column, expect_string};
use serde_json::{Value, json};

use crate::databases::run_on_both_databases;
use crate::harness::{build_marathon_request, start_server, start_server_with_database};

#[tokio::test]
async fn solo_game_enters_the_leaderboards_and_only_a_better_score_is_a_new_high_score() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
        let mut games = Vec::new();
        for (token, drop_count, rank) in
            [(&maple, 2, json!(1)), (&birch, 1, json!(2)), (&maple, 1, json!(null)), (&birch, 4, json!(1))]
        {
            let game =
                server.play_solo_game(token, build_marathon_request(Ruleset::Modern), drop_count).await;
            assert_eq!(
                server.get_json(&format!("games/{game}/honours")).await,
                json!({"all_time": rank, "week": rank, "challenge": null})
            );
            games.push(game);
        }
        let leaders = server.get_json("leaders?ruleset=modern").await;
        assert_eq!(
            (collect_column(&leaders, "username"), collect_column(&leaders, "id")),
            (json!(["Birch", "Maple"]), json!([games[3], games[0]]))
        );
        assert_eq!(
            leaders[0]["score"],
            server.get_json(&format!("games/{}", games[3])).await["players"][0]["score"]
        );
        assert_eq!(server.get_json("leaders?ruleset=modern&mode=marathon&period=week").await, leaders);
        assert_eq!(server.get_json("leaders?ruleset=modern&per_page=1&page=2").await, json!([leaders[1]]));
        assert_eq!(
            server.get_json(&format!("leaders/{}?ruleset=modern", leaders[1]["player"])).await,
            leaders[1]
        );
        assert_eq!(server.get_json("leaders?ruleset=modern&mode=ultra").await, json!([]));
    })
    .await;
}

#[tokio::test]
async fn invalid_leaderboard_query_names_its_parameter() {
    let server = start_server().await;
    for (query, cause) in [
        ("ruleset=chess", "ruleset"),
        ("mode=sprint", "mode has no board in arcade"),
        ("page=0", "page"),
        ("page=-1", "page"),
        ("per_page=101", "per_page"),
    ] {
        let (status, response) = server.send_request(&format!("leaders?{query}"), "", None).await;
        assert!(status == 400 && expect_string(&response["error"]["message"]).contains(cause), "{response}");
    }
    assert_eq!(server.get_json("leaders?page=4294967295&per_page=100").await, json!([]));
}

#[tokio::test]
async fn challenge_from_a_finished_game_deals_the_same_pieces_and_has_its_own_leaderboard() {
    run_on_both_databases(async |url| {
        let server = start_server_with_database(url).await;
        let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
        let mut request = build_marathon_request(Ruleset::Modern);
        request["rules"]["start_level"] = json!(4);
        let (mut socket, _) = server.start_solo_game(&maple, request.clone()).await;
        let original = socket.receive_message("game").await;
        socket.send(json!({"inputs": {"epoch": 0, "first": 0, "inputs": [[0, {"press": "hard_drop"}]], "tick": 1}})).await;
        socket.send(json!("restart")).await;
        socket.receive_message("verdict").await;

        let challenge = server.expect_success("challenges", &maple, json!({"game": original["id"]})).await;
        assert_eq!((&challenge["rules"], &challenge["maker"]), (&request["rules"], &json!("Maple")));
        let challenge_request = json!({"challenge": challenge["id"]});
        assert_eq!(server.start_solo_game(&birch, challenge_request.clone()).await.0.receive_message("game").await["boards"], original["boards"]);
        let game = server.play_solo_game(&birch, challenge_request, 3).await;
        assert_eq!(server.get_json(&format!("games/{game}/honours")).await, json!({"all_time": null, "week": null, "challenge": 1}));
        let stored_challenge = server.get_json(&format!("challenges/{}", expect_string(&challenge["id"]))).await;
        assert_eq!(collect_column(&stored_challenge["leaders"], "username"), json!(["Birch", "Maple"]));
        assert_eq!(collect_column(&server.get_json("leaders?ruleset=modern").await, "username"), json!(["Maple"]));
    })
    .await;
}

#[tokio::test]
async fn a_game_shared_during_play_stays_ranked_unless_its_pieces_are_seen_before_it_ends() {
    let server = start_server().await;
    let (maple, birch) = (server.create_session("Maple").await, server.create_session("Birch").await);
    for (is_started_early, rank) in [(true, json!(null)), (false, json!(1))] {
        let (mut socket, code) =
            server.start_solo_game(&maple, build_marathon_request(Ruleset::Modern)).await;
        let game = socket.drop_pieces(2).await;
        assert_eq!(
            server.expect_error_code("challenges", &birch, json!({"room": code})).await,
            "not_allowed"
        );
        assert_eq!(server.expect_error_code("solo", &birch, json!({"challenge": game})).await, "not_found");
        let challenge = server.expect_success("challenges", &maple, json!({"room": code})).await;
        assert!(!challenge.to_string().contains("seed"));
        if is_started_early {
            server.start_solo_game(&birch, json!({"challenge": challenge["id"]})).await;
            assert_eq!(socket.receive_message("room").await["occasion"]["solo"]["unranked"], "known_pieces");
        }
        socket.send(json!("restart")).await;
        socket.receive_message("verdict").await;
        assert_eq!(
            server.get_json(&format!("games/{game}/honours")).await,
            json!({"all_time": rank, "week": rank, "challenge": 1})
        );
    }
}

#[tokio::test]
async fn any_seed_or_link_either_plays_or_is_rejected_with_a_reason() {
    let server = start_server().await;
    let token = server.create_session("Maple").await;
    let build_seed_request = |seed: Value| json!({"pieces": {"rules": build_marathon_request(Ruleset::Modern)["rules"], "seed": seed}});
    for digit in ["0", "F"] {
        let id = server
            .expect_success("challenges", &token, build_seed_request(json!(digit.repeat(64))))
            .await["id"]
            .clone();
        let game = server.play_solo_game(&token, json!({"challenge": id}), 8).await;
        assert_eq!(server.get_json(&format!("games/{game}")).await["players"][0]["pieces"], 8);
    }
    for seed in ["0", "-1", "18446744073709551615", "hello", "%00"] {
        let (status, response) = server
            .send_request("challenges", &token, Some(build_seed_request(json!(seed)).to_string()))
            .await;
        assert_eq!(
            (status, &response["error"]["message"]),
            (400, &json!("seed must be 64 hexadecimal digits"))
        );
        assert!(
            expect_string(&server.get_json(&format!("challenges/{seed}")).await["error"]["message"])
                .contains("no challenge at this link")
        );
    }
    assert_eq!(server.get_json("leaders?ruleset=modern").await, json!([]));
}
