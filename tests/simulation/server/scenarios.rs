//! The clients' scenarios. Each ends only when its result is final.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use downstack_engine::{Rules, Ruleset, SoloMode};
use downstack_protocol::{ClientMessage, QueueStatus, RoomInfo, ServerMessage};
use futures_util::future::{join, join_all, select};
use serde_json::{Value, json};

use super::client::Client;
use super::network::Socket;

/// An idle socket is reopened after this time.
const IDLE_TIMEOUT_MS: u64 = 8000;

/// Runs `background` until `main` completes.
async fn run_with_background<T>(main: impl Future<Output = T>, background: impl Future) -> T {
    let background = async {
        background.await;
        std::future::pending().await
    };
    select(std::pin::pin!(main), std::pin::pin!(background)).await.factor_first().0
}

/// Each win in a finished room's score must be one stored game.
async fn check_room_score(client: &Client<'_>, room: Option<RoomInfo>) {
    let room = room.expect("an acknowledged write was lost: a room");
    let description = client.read_json(&format!("rooms/{}", room.code), "").await;
    for player in room.score.iter().filter(|_| room.score.len() > 1) {
        let won =
            description["games"].as_array().unwrap().iter().filter(|game| game["winner"] == player.name);
        let ids: Vec<String> = won.map(|game| game["id"].as_str().unwrap().into()).collect();
        assert_eq!(ids.len(), usize::from(player.wins), "one result a game: {description}");
        ids.into_iter().for_each(|id| client.simulation.invariants.record_win(id, &player.name));
    }
}

pub async fn play_solo_game(client: &Client<'_>) {
    let rules = Rules::solo(Ruleset::Modern, SoloMode::Marathon);
    let code = client.write_until_stored("POST solo", json!({"rules": rules}), "code").await;
    check_room_score(client, client.play_in_room(&code, Some(client.create_join())).await).await;
    client.simulation.increment_count("solo games");
}

/// Players in a casual room, sometimes with a bot, and a spectator.
pub async fn play_casual_set(clients: &[Client<'_>]) {
    let ([spectator, players @ ..], simulation) = (clients, clients[0].simulation) else { return };
    let bots = if players.len() == 1 { vec![1] } else { Vec::new() };
    let room = json!({"seats": players.len() + bots.len(), "first_to": 1 + simulation.sample_below(2), "bots": bots});
    let code = players[0].write_until_stored("POST rooms", room, "code").await;
    let playing =
        join_all(players.iter().map(|player| player.play_in_room(&code, Some(player.create_join()))));
    let (rooms, watched) = join(playing, spectator.play_in_room(&code, None)).await;
    for room in rooms {
        assert_eq!(
            room.map(|room| room.score),
            watched.clone().map(|room| room.score),
            "everyone sees one score"
        );
    }
    check_room_score(spectator, watched).await;
    simulation.increment_count(if bots.is_empty() { "casual sets" } else { "sets against a bot" });
}

/// Waits on a socket for a message for which `select_message` returns a value.
async fn wait_for_message<T>(
    client: &Client<'_>,
    query: &str,
    select_message: impl Fn(&mut Socket, ServerMessage) -> Option<T>,
) -> T {
    loop {
        let mut socket = Socket::open(client, query).await;
        socket.send(&ClientMessage::Join(client.create_join()));
        let mut last_received_at = client.simulation.now();
        while let Some(messages) =
            socket.receive().await.filter(|_| client.simulation.now() < last_received_at + IDLE_TIMEOUT_MS)
        {
            for message in messages {
                last_received_at = client.simulation.now();
                if let Some(selected) = select_message(&mut socket, message) {
                    return selected;
                }
            }
        }
        client.back_off().await;
    }
}

pub async fn play_ranked_set(pair: &[Client<'_>]) {
    let codes = RefCell::new(BTreeSet::new());
    let play_until_finished = async |client: &Client| loop {
        let code = wait_for_message(client, "queue=modern", |socket, message| match message {
            ServerMessage::Queue(QueueStatus::Offer { .. }) => {
                (socket.send(&ClientMessage::Ready(true)), None).1
            }
            ServerMessage::Queue(QueueStatus::Matched { code }) => Some(code),
            _ => None,
        });
        let code = code.await;
        codes.borrow_mut().insert(code.clone());
        if let Some(room) = client.play_in_room(&code, Some(client.create_join())).await {
            break room;
        }
    };
    let [one, other] = [&pair[0], &pair[1]].map(|client| Box::pin(play_until_finished(client)));
    let room = select(one, other).await.factor_first().0;
    let is_rated = room.result.is_some_and(|result| result.winner.is_some());
    pair[0].simulation.invariants.rated_sets.set((is_rated.into(), codes.borrow().len()));
    check_room_score(&pair[0], Some(room)).await;
    pair[0].simulation.increment_count("ranked sets");
}

pub async fn play_tournament(clients: &[Client<'_>]) {
    let ([organiser, entrants @ ..], simulation) = (clients, clients[0].simulation) else { return };
    let format = simulation.random.borrow_mut().choose_item(&["single", "double", "round_robin", "swiss"]);
    let settings = json!({
        "name": "Club night", "format": format, "sign_up": true, "ready_seconds": 15,
        "first_to": if simulation.sample_one_in(5) { 2 } else { 1 }, "last_rounds_first_to": [],
    });
    let path =
        format!("tournaments/{}", organiser.write_until_stored("POST tournaments", settings, "id").await);
    let entering =
        join_all(entrants.iter().map(|entrant| join(sign_up(entrant, &path), play_pending_matches(entrant))));
    let page = run_with_background(run_organiser(organiser, &path, entrants.len()), entering).await;

    assert_eq!(page["standings"].as_array().unwrap().len(), entrants.len(), "complete standings: {page}");
    for set in page["sets"].as_array().unwrap() {
        assert_eq!(set["status"], "finished", "{page}");
        for game in set["games"].as_array().unwrap() {
            if let Some(side) = game["winner"].as_u64() {
                let winner = set["slots"][side as usize]["name"].as_str().unwrap();
                simulation.invariants.record_win(game["id"].as_str().unwrap().into(), winner);
            }
        }
    }
    simulation.increment_count("tournaments");
}

async fn sign_up(entrant: &Client<'_>, path: &str) {
    let is_entered = |page: Value| page["entrants"].to_string().contains(&entrant.name);
    loop {
        let run_number = entrant.simulation.restart_count.get();
        if is_entered(entrant.read_json(path, "").await) {
            // The write was not acknowledged, so a crash may still revert it.
            entrant.simulation.wait_until(|| entrant.simulation.restart_count.get() > run_number).await;
        } else if entrant.try_write(&format!("POST {path}/commands"), &json!("sign_up")).await.is_some() {
            return entrant.simulation.invariants.expect_in_response(path, "", &entrant.name);
        }
        entrant.back_off().await;
    }
}

async fn play_pending_matches(entrant: &Client<'_>) {
    if entrant.simulation.sample_one_in(20) {
        return entrant.simulation.increment_count("absent entrants");
    }
    loop {
        let select_match = |_: &mut Socket, message| match message {
            ServerMessage::PendingMatches(mut calls) => calls.pop(),
            _ => None,
        };
        entrant
            .play_in_room(
                &wait_for_message(entrant, "calls", select_match).await.code,
                Some(entrant.create_join()),
            )
            .await;
    }
}

/// Starts the tournament, decides the sets that need a referee, corrects up to two results, and returns the final page.
async fn run_organiser(organiser: &Client<'_>, path: &str, entrants: usize) -> Value {
    let (simulation, corrections) =
        (organiser.simulation, Cell::new(organiser.simulation.sample_below(4).saturating_sub(1)));
    let send_command = async |route: String, body: Value| {
        // Setting the existing winner is a no-op, and is not logged.
        let response = organiser.try_write(&route, &body).await;
        if let Some(effects) =
            response.filter(|response| route.ends_with("start") || response["effects"] != json!([]))
        {
            simulation.invariants.expect_in_response(path, "", effects["summary"].as_str().unwrap());
        }
    };
    loop {
        let run_number = simulation.restart_count.get();
        let page = organiser.read_json(path, "").await;
        let sets = page["sets"].as_array().unwrap().iter().filter(|set| set["players"][1].is_string());
        let is_overruled = |_: &Value| {
            simulation.sample_one_in(6) && corrections.replace(corrections.get().saturating_sub(1)) > 0
        };
        if page["status"] == "finished" && page["is_provisional"] == false && simulation.is_final(run_number)
        {
            return page;
        } else if page["status"] == "waiting" && page["entrants"].as_array().unwrap().len() == entrants {
            send_command(format!("POST {path}/start"), json!({})).await;
        } else if let Some(set) =
            sets.into_iter().find(|set| set["needs_referee"] == true || is_overruled(set))
        {
            let winner = &set["players"][simulation.sample_below(2) as usize];
            send_command(format!("PUT {path}/sets/{}/result", set["id"]), json!({"winner": winner})).await;
            simulation.increment_count("referees' results");
        }
        simulation.sleep(1500).await;
    }
}
