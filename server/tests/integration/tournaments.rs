//! Tournaments through their routes and sockets. The formats themselves are tested in their own crate.

use downstack_testkit::{Server, Socket, collect_column, create_agent, expect_string};
use serde_json::{Value, json};

use crate::databases::run_on_both_databases;
use crate::harness::{get_unix_time_ms, start_server, start_server_with_database};

pub struct Tournament {
    pub server: Server,
    pub id: String,
    pub organiser: String,
}

impl Tournament {
    pub async fn create(server: Server, mut settings: Value, entrant_list: &str) -> Self {
        settings["name"] = json!("Winter Cup");
        let organiser = server.create_session("Hazel").await;
        let tournament = Self {
            id: expect_string(&server.expect_success("tournaments", &organiser, settings).await["id"]),
            server,
            organiser,
        };
        assert_eq!(tournament.import_entrants("", entrant_list).await.0, 200);
        tournament
    }

    pub fn format_route(&self, suffix: &str) -> String {
        format!("tournaments/{}{suffix}", self.id)
    }

    async fn import_entrants(&self, query: &str, entrant_list: &str) -> (u16, Value) {
        self.server
            .send_request(
                &self.format_route(&format!("/entrants{query}")),
                &self.organiser,
                Some(entrant_list.into()),
            )
            .await
    }

    pub async fn run_command(&self, command: Value) -> Value {
        self.server.expect_success(&self.format_route("/commands"), &self.organiser, command).await
    }

    /// Fetches the tournament as its organiser, without the broadcast delay.
    pub async fn fetch_page(&self) -> Value {
        self.server.expect_success(&self.format_route(""), &self.organiser, Value::Null).await
    }

    pub async fn fetch_links(&self) -> Value {
        self.server
            .expect_success(
                &self.format_route("/links?origin=http://club.test"),
                &self.organiser,
                Value::Null,
            )
            .await
    }

    /// Creates a guest who redeems the ticket in `link`. Returns the guest's session token.
    pub async fn redeem_link(&self, link: &Value) -> String {
        let token = self.server.create_session("Guest").await;
        self.server.expect_success(&self.format_route("/me"), &token, build_ticket_request(link)).await;
        token
    }

    /// Returns the entrants' session tokens in seed order.
    pub async fn claim_entrants_and_start(&self) -> Vec<String> {
        let mut tokens = Vec::new();
        for claim in self.fetch_links().await["claims"].as_array().unwrap() {
            tokens.push(self.redeem_link(&claim["link"]).await);
        }
        self.run_command(json!("start")).await;
        tokens
    }

    /// Joins the room of the player's first pending match, and sends `ready`.
    pub async fn join_pending_set(&self, token: &str) -> Socket {
        self.fetch_page().await;
        let code =
            expect_string(&self.server.expect_success("me/calls", token, Value::Null).await[0]["code"]);
        let (mut socket, _) = self.server.join_room_as(&code, token).await;
        socket.send(json!({"ready": true})).await;
        socket
    }

    async fn set_winner(&self, set: &Value, slot_index: usize) -> Value {
        let route = format!("PUT {}", self.format_route(&format!("/sets/{}/result", set["id"])));
        self.server
            .expect_success(&route, &self.organiser, json!({"winner": set["players"][slot_index]}))
            .await
    }

    pub async fn wait_for_page(&self, is_expected: impl Fn(&Value) -> bool) -> Value {
        let mut subscriber = self.server.open_socket(&format!("tournament={}", self.id), None).await;
        loop {
            subscriber.receive_message("tournament").await;
            let page = self.server.get_json(&self.format_route("")).await;
            if is_expected(&page) {
                return page;
            }
        }
    }
}

fn build_ticket_request(link: &Value) -> Value {
    json!({"ticket": expect_string(link).split_once('#').unwrap().1})
}

pub fn build_entrant_list(count: usize) -> String {
    (1..=count).map(|number| format!("Player {number}\n")).collect()
}

#[tokio::test]
async fn double_elimination_of_37_takes_72_sets_and_survives_a_restart() {
    run_on_both_databases(async |url| {
        let mut tournament = Tournament::create(
            start_server_with_database(url).await,
            json!({"format": "double"}),
            &build_entrant_list(37),
        )
        .await;
        tournament
            .server
            .expect_success(
                &format!("POST {}", tournament.format_route("/start")),
                &tournament.organiser,
                Value::Null,
            )
            .await;
        for decided_count in 0..72 {
            let page = tournament.fetch_page().await;
            if decided_count == 40 {
                tournament.server = start_server_with_database(url).await;
                assert_eq!(tournament.fetch_page().await["sets"], page["sets"]);
            }
            tournament
                .set_winner(
                    page["sets"].as_array().unwrap().iter().find(|set| set["status"] == "ready").unwrap(),
                    0,
                )
                .await;
        }
        let page = tournament.fetch_page().await;
        assert_eq!((&page["status"], page["sets"].as_array().unwrap().len()), (&json!("finished"), 72));
        assert_eq!(
            collect_column(&page["standings"], "place").as_array().unwrap()[..8],
            [1, 2, 3, 4, 5, 5, 7, 7]
        );
    })
    .await;
}

#[tokio::test]
async fn entrant_list_is_previewed_imported_once_and_rejected_atomically_above_a_limit() {
    let tournament = Tournament::create(start_server().await, json!({"format": "swiss"}), "Maple").await;
    let entrant_list = "\u{feff}Club;NAME\r\nNorth;=Cedar\r\nEast;maple\r\n";
    assert_eq!(
        collect_column(
            &tournament.import_entrants("?preview=true&column=0", entrant_list).await.1["entrants"],
            "name"
        ),
        json!(["North", "East"])
    );
    for _ in 0..2 {
        assert_eq!(tournament.import_entrants("", entrant_list).await.1["problems"], json!([]));
    }
    for (entrant_list, cause) in
        [(build_entrant_list(4095), "4096 entrants"), ("x".repeat(2 * 1024 * 1024 + 1), "2097152 bytes")]
    {
        let (status, response) = tournament.import_entrants("", &entrant_list).await;
        assert!(status == 413 && expect_string(&response["error"]["message"]).contains(cause), "{response}");
    }
    assert_eq!(
        collect_column(&tournament.fetch_page().await["entrants"], "name"),
        json!(["Maple", "=Cedar"])
    );
}

#[tokio::test]
async fn only_staff_can_act_and_revoking_a_role_invalidates_its_link() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "single"}), &build_entrant_list(4)).await;
    let (server, links) = (tournament.server, tournament.fetch_links().await);
    let (referee, caster) =
        (tournament.redeem_link(&links["referee"]).await, tournament.redeem_link(&links["caster"]).await);
    let player = tournament.claim_entrants_and_start().await.remove(0);
    let unrelated_token = server.create_session("Stranger").await;
    assert_eq!(
        server
            .expect_error_code(
                &tournament.format_route("/me"),
                &unrelated_token,
                build_ticket_request(&links["claims"][0]["link"])
            )
            .await,
        "not_allowed"
    );
    for forged in ["1", "referee", "referee.00", "organiser.00"] {
        assert_eq!(
            server
                .expect_error_code(
                    &tournament.format_route("/me"),
                    &unrelated_token,
                    json!({"ticket": forged})
                )
                .await,
            "not_found"
        );
    }
    let (result, winner) =
        (format!("PUT {}", tournament.format_route("/sets/1/result")), json!({"winner": "player 1"}));
    for token in [&caster, &player, &unrelated_token] {
        assert_eq!(server.expect_error_code(&result, token, winner.clone()).await, "not_allowed");
    }
    for token in [&referee, &caster, &player] {
        for route in ["GET /links?origin=x", "POST /entrants", "POST /seed-by-rating", "POST /start"] {
            assert_eq!(
                server
                    .expect_error_code(
                        &route.replace(' ', &format!(" {}", tournament.format_route(""))),
                        token,
                        Value::Null
                    )
                    .await,
                "not_allowed"
            );
        }
    }
    server
        .expect_success(&tournament.format_route("/commands"), &caster, json!({"feature": {"sets": [1]}}))
        .await;
    server.expect_success(&result, &referee, winner.clone()).await;

    tournament.run_command(json!({"revoke_role": {"player": server.get_player_id(&referee).await}})).await;
    assert_eq!(server.expect_error_code(&result, &referee, winner).await, "not_allowed");
    assert_eq!(
        server
            .expect_error_code(
                &tournament.format_route("/me"),
                &referee,
                build_ticket_request(&links["referee"])
            )
            .await,
        "not_found"
    );
}

#[tokio::test]
async fn changing_a_winner_is_previewed_closes_the_dependent_set_and_notifies_the_new_player() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "single"}), &build_entrant_list(4)).await;
    let tokens = tournament.claim_entrants_and_start().await;
    let sets = tournament.fetch_page().await["sets"].clone();
    tournament.set_winner(&sets[0], 0).await;
    tournament.set_winner(&sets[1], 0).await;
    let mut finalists =
        [tournament.join_pending_set(&tokens[0]).await, tournament.join_pending_set(&tokens[1]).await];
    finalists[0].receive_message("board").await;
    let mut reinstated_socket = tournament.server.open_socket("calls", None).await;
    reinstated_socket.send(json!({"join": {"session": tokens[3]}})).await;
    assert_eq!(reinstated_socket.receive_message("calls").await, json!([]));

    let (before, correction) =
        (tournament.fetch_page().await, json!({"set_result": {"set": 1, "winner": 4}}));
    let preview = tournament
        .server
        .expect_success(
            &tournament.format_route("/commands?preview=true"),
            &tournament.organiser,
            correction.clone(),
        )
        .await;
    assert!(
        preview["effects"].to_string().contains("Player 4") && tournament.fetch_page().await == before,
        "{preview}"
    );
    assert_eq!(tournament.run_command(correction).await, preview);
    assert_eq!(finalists[1].receive_message("error").await["message"], "A referee has changed this set.");
    assert_eq!(reinstated_socket.receive_message("calls").await[0]["name"], "Winter Cup · Final");
    let page = tournament.fetch_page().await;
    assert_eq!(
        (&page["sets"][1], &page["sets"][2]["players"]),
        (&before["sets"][1], &json!(["Player 4", "Player 2"]))
    );
    assert_eq!(
        page["log"].as_array().unwrap().last().unwrap(),
        &json!({"who": "Hazel", "summary": preview["summary"]})
    );
}

#[tokio::test]
async fn no_shows_forfeit_automatically_and_a_double_no_show_gives_a_bye() {
    let tournament = Tournament::create(
        start_server().await,
        json!({"format": "single", "ready_seconds": 4}),
        &build_entrant_list(4),
    )
    .await;
    let tokens = tournament.claim_entrants_and_start().await;
    let _ready = tournament.join_pending_set(&tokens[3]).await;
    let page = tournament.wait_for_page(|page| page["status"] == "finished").await;
    assert_eq!(
        (collect_column(&page["sets"], "winner"), &page["standings"][0]["name"]),
        (json!(["Player 4", null]), &json!("Player 4"))
    );
}

#[tokio::test]
async fn subscriber_receives_only_changes() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "round_robin"}), &build_entrant_list(8))
            .await;
    tournament.run_command(json!("start")).await;
    let before = tournament.fetch_page().await;
    let mut subscriber = tournament.server.open_socket(&format!("tournament={}", tournament.id), None).await;
    assert_eq!(subscriber.receive_message("tournament").await, Value::Null);
    tournament.set_winner(&before["sets"][0], 1).await;
    let (changes, after) = (subscriber.receive_message("tournament").await, tournament.fetch_page().await);
    assert_eq!((&changes["from"], &changes["rest"]["edition"]), (&before["edition"], &after["edition"]));
    assert_eq!(changes["sets"], json!({"length": 28, "items": [[0, after["sets"][0]]]}));
}

#[tokio::test]
async fn a_qualifier_seeds_by_each_entrants_best_game_when_it_closes() {
    let settings = json!({"format": "single", "ruleset": "classic", "sign_up": true});
    let tournament = Tournament::create(start_server().await, settings, "Absent").await;
    let (server, token) = (tournament.server, tournament.server.create_session("Maple").await);
    let qualifier_route = format!("POST {}", tournament.format_route("/qualifier"));
    server.expect_success(&tournament.format_route("/commands"), &token, json!("sign_up")).await;
    assert_eq!(server.expect_error_code(&qualifier_route, &token, Value::Null).await, "not_allowed");
    tournament.run_command(json!({"open_qualifier": {"closes_at": get_unix_time_ms() + 8000}})).await;

    let code = expect_string(&server.expect_success(&qualifier_route, &token, Value::Null).await["code"]);
    let (mut socket, _) = server.join_room_as(&code, &token).await;
    socket.drop_pieces(1).await;
    socket.send(json!("leave")).await;
    let page = tournament.wait_for_page(|page| page["qualifier"]["is_open"] == false).await;
    assert_eq!(collect_column(&page["entrants"], "name"), json!(["Maple", "Absent"]));
    assert!(expect_string(&page["entrants"][0]["qualifier"]["text"]).ends_with(" points"));
}

#[tokio::test]
async fn seeding_by_rating_puts_the_rated_first() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "single"}), &build_entrant_list(3)).await;
    let claims = tournament.fetch_links().await["claims"].clone();
    let (second, third) =
        (tournament.redeem_link(&claims[1]["link"]).await, tournament.redeem_link(&claims[2]["link"]).await);
    crate::ranked::play_ranked_walkover(tournament.server, [&third, &second]).await;
    tournament
        .server
        .expect_success(
            &format!("POST {}", tournament.format_route("/seed-by-rating")),
            &tournament.organiser,
            Value::Null,
        )
        .await;
    assert_eq!(
        collect_column(&tournament.fetch_page().await["entrants"], "name"),
        json!(["Player 3", "Player 2", "Player 1"])
    );
}

#[tokio::test]
async fn a_voided_game_leaves_the_head_to_head_record_until_the_correction_is_undone() {
    run_on_both_databases(async |url| {
        let tournament =
            Tournament::create(start_server_with_database(url).await, json!({"format": "single", "first_to": 1}), &build_entrant_list(2))
                .await;
        let tokens = tournament.claim_entrants_and_start().await;
        let [mut winner, mut leaver] = [tournament.join_pending_set(&tokens[0]).await, tournament.join_pending_set(&tokens[1]).await];
        let game = leaver.receive_message("game").await["id"].clone();
        leaver.send(json!("leave")).await;
        winner.receive_message("verdict").await;
        let profile = format!("players/{}", tournament.server.get_player_id(&tokens[0]).await);
        for (command, wins) in [(json!({"replay_game": {"set": 1, "game": game}}), 0), (json!("undo"), 1)] {
            tournament.run_command(command).await;
            assert_eq!(
                tournament.server.expect_success(&profile, &tokens[0], Value::Null).await["rivalries"][0]["wins"],
                wins
            );
        }
    })
    .await;
}

#[tokio::test]
async fn cancelling_closes_the_rooms_and_unlists_the_tournament() {
    let tournament = Tournament::create(
        start_server().await,
        json!({"format": "single", "is_listed": true}),
        &build_entrant_list(2),
    )
    .await;
    let (server, tokens) = (tournament.server, tournament.claim_entrants_and_start().await);
    let mut player = tournament.join_pending_set(&tokens[0]).await;
    assert_eq!(collect_column(&server.get_json("tournaments").await["listed"], "id"), json!([tournament.id]));
    tournament.run_command(json!({"cancel": {"is_cancelled": true}})).await;
    assert_eq!(player.receive_message("error").await["code"], "unknown_room");
    assert_eq!(
        (
            server.get_json("tournaments").await["listed"].clone(),
            tournament.fetch_page().await["rooms"].clone()
        ),
        (json!([]), json!([]))
    );
}

#[tokio::test]
async fn export_is_gzipped_only_for_a_client_that_accepts_it() {
    let tournament =
        Tournament::create(start_server().await, json!({"format": "single"}), "Maple\nBirch").await;
    let url =
        format!("{}/api/v1/{}", tournament.server.origin(), tournament.format_route("/exports/results.json"));
    let download = async |accept_encoding| {
        let request = create_agent().get(&url).header("accept-encoding", accept_encoding);
        tokio::task::spawn_blocking(|| request.call().unwrap().into_body().read_to_vec().unwrap())
            .await
            .unwrap()
    };
    let plain = download("identity").await;
    assert_eq!(serde_json::from_slice::<Value>(&plain).unwrap()["entrants"][1]["name"], "Birch");
    assert_eq!(download("br, gzip;q=0").await, plain);
    let (gzipped, mut decompressed) = (download("br, gzip;q=0.5").await, Vec::new());
    std::io::copy(&mut flate2::read::GzDecoder::new(&gzipped[..]), &mut decompressed).unwrap();
    assert_eq!(decompressed, plain);
}
