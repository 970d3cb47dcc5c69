//! A simulated user of a real client session, which retries every operation until it succeeds.

use std::cell::{Cell, OnceCell};
use std::net::{IpAddr, Ipv4Addr};

use downstack_core::online::Session;
use downstack_engine::Key;
use downstack_protocol::{
    ClientMessage, ErrorCode, Join, Millis, Role, RoomInfo, RoomKind, RoomStatus, ServerMessage, StateCause,
};
use downstack_tests::NetworkProfile;
use serde_json::{Value, json};

use super::network::{Socket, send_json_request};
use super::simulation::Simulation;

/// A duel's. A solo game has more.
const MIN_PAUSE_BUDGET_MS: Millis = 30_000;
const KEYS: [Key; 6] = [Key::HardDrop, Key::HardDrop, Key::HardDrop, Key::Left, Key::Right, Key::Hold];

pub struct Client<'a> {
    pub simulation: &'a Simulation,
    pub name: String,
    pub address: IpAddr,
    pub link: NetworkProfile,
    pub stalled_until: Cell<Millis>,
    /// How many times its sockets have been reset, and silently dropped.
    pub reset_count: Cell<u32>,
    pub drop_count: Cell<u32>,
    clock_rate: f64,
    token: OnceCell<String>,
}

impl<'a> Client<'a> {
    pub fn new(simulation: &'a Simulation, number: u8) -> Self {
        let link = if simulation.sample_one_in(3) {
            NetworkProfile::generate_degraded(&mut simulation.random.borrow_mut())
        } else {
            NetworkProfile::with_round_trip(20)
        };
        Self {
            simulation,
            name: format!("Person {number}"),
            address: Ipv4Addr::new(192, 0, 2, number / 3).into(),
            link,
            stalled_until: Cell::new(0),
            reset_count: Cell::new(0),
            drop_count: Cell::new(0),
            clock_rate: 0.995 + simulation.sample_below(1000) as f64 / 100_000.0,
            token: OnceCell::new(),
        }
    }

    pub fn get_fault_counts(&self) -> [u32; 2] {
        [self.reset_count.get(), self.drop_count.get()]
    }

    pub fn sample_arrival_time(&self, delay_ms: Millis) -> Millis {
        let sent = self.simulation.now().max(self.stalled_until.get());
        self.link.compute_arrival_time(sent, delay_ms, &mut self.simulation.random.borrow_mut())
    }

    pub async fn back_off(&self) {
        self.simulation.sleep(200 + self.simulation.sample_below(800)).await;
    }

    pub fn token(&self) -> &str {
        self.token.get().map_or("", String::as_str)
    }

    pub fn create_join(&self) -> Join {
        Join { session: self.token().into(), ..Join::default() }
    }

    /// Returns the response if its status is 200, which guarantees that the write is stored.
    pub async fn try_write(&self, route: &str, body: &Value) -> Option<Value> {
        let (status, response) = send_json_request(self, route, self.token(), body).await?;
        assert_ne!(response["error"]["code"], "unknown_session", "an acknowledged write was lost: a session");
        self.simulation.increment_count(if status == 202 {
            "writes answered 202"
        } else {
            "other writes answered"
        });
        (status == 200).then_some(response)
    }

    /// Returns one field of the response.
    pub async fn write_until_stored(&self, route: &str, body: Value, field: &str) -> String {
        loop {
            match self.try_write(route, &body).await {
                Some(response) => return response[field].as_str().unwrap().into(),
                None => self.back_off().await,
            }
        }
    }

    /// `path` must name a resource whose creation was acknowledged.
    pub async fn read_json(&self, path: &str, token: &str) -> Value {
        loop {
            match send_json_request(self, &format!("GET {path}"), token, &Value::Null).await {
                Some((200, response)) => return response,
                Some((401 | 404, response)) => panic!("an acknowledged write was lost: {path}: {response}"),
                _ => self.back_off().await,
            }
        }
    }

    pub async fn create_session(&self) {
        let token = self.write_until_stored("POST sessions", json!({"name": self.name}), "token").await;
        self.simulation.invariants.expect_in_response("me", &token, &self.name);
        self.token.set(token).unwrap();
    }

    /// While only the server has failed, no player may lose pause budget or be fast-forwarded.
    fn check_is_not_penalized(&self, message: &ServerMessage) {
        let is_penalty = match message {
            ServerMessage::Board(state) => state.cause == StateCause::FastForwarded,
            ServerMessage::Clocks(clocks) => {
                clocks.iter().any(|clock| clock.pause_budget_ms < MIN_PAUSE_BUDGET_MS)
            }
            _ => false,
        };
        assert!(
            !is_penalty || self.simulation.has_link_fault.get(),
            "a failure of the server cost a player: {message:?}"
        );
    }

    /// Stays in a room, or on its feed without a `join`, until its set is over. Returns `None` if the room has closed.
    pub async fn play_in_room(&self, code: &str, join: Option<Join>) -> Option<RoomInfo> {
        let (simulation, query) =
            (self.simulation, format!("{}={code}", if join.is_some() { "room" } else { "watch" }));
        let (mut session, mut next_request_at) = (Session::new(join), 0);
        let local_now = || simulation.now() as f64 * self.clock_rate;
        loop {
            let mut socket = Socket::open(self, &query).await;
            let (run_number, mut has_snapshot) = (simulation.restart_count.get(), false);
            session.handle_connected(local_now());
            while let Some(messages) =
                socket.receive().await.filter(|_| !session.is_connection_dead(local_now()))
            {
                let now = local_now();
                for message in messages {
                    let is_about_result =
                        matches!(message, ServerMessage::Verdict(_) | ServerMessage::Provisional(_));
                    let is_snapshot = matches!(message, ServerMessage::Game(_));
                    self.check_is_not_penalized(&message);
                    session.handle_message(now, message);
                    let view = session.view();
                    match view.game.as_ref().map(|game| (&game.id, &game.verdict)) {
                        Some((id, None)) if is_snapshot => {
                            simulation.invariants.record_running_game(run_number, id)
                        }
                        Some((id, Some(verdict))) if is_snapshot || (is_about_result && has_snapshot) => {
                            simulation.invariants.record_verdict(
                                run_number,
                                id,
                                verdict,
                                view.is_provisional != Some(true),
                            );
                        }
                        _ => {}
                    }
                    has_snapshot |= is_snapshot;
                }
                if let Some(error) = session.fatal_error() {
                    assert_eq!(error.code, ErrorCode::UnknownRoom, "{error}");
                    return None;
                }
                let room = session.view().room.as_ref().filter(|_| session.is_connected());
                let is_final = simulation.is_final(run_number) && session.view().is_provisional != Some(true);
                match room.map(|room| (room.status, room)) {
                    // If a crash reverts a provisional result, a tournament schedules the set again.
                    Some((RoomStatus::Finished, room)) if is_final || is_tournament_room(room) => {
                        return Some(room.clone());
                    }
                    Some((RoomStatus::Waiting, _)) if simulation.now() >= next_request_at => {
                        next_request_at = simulation.now() + 1000;
                        let lobby_message =
                            session.member().filter(|member| !member.ready).map(|member| match member.role {
                                Role::Player => ClientMessage::Ready(true),
                                Role::Spectator => ClientMessage::Role(Role::Player),
                            });
                        lobby_message.map(|lobby_message| session.send_message(lobby_message));
                    }
                    _ if session.can_accept_input(now) && simulation.sample_one_in(2) => {
                        let key = simulation.random.borrow_mut().choose_item(&KEYS);
                        session.handle_key(now, key, true);
                        session.handle_key(now, key, false);
                    }
                    _ => {}
                }
                session.advance_to(now);
                session.take_updates();
                for message in session.take_outgoing() {
                    let is_duplicated =
                        matches!(message, ClientMessage::Inputs(_)) && simulation.sample_one_in(10);
                    (0..=u8::from(is_duplicated)).for_each(|_| socket.send(&message));
                }
            }
            session.handle_disconnected();
            simulation.increment_count("reconnections");
            self.back_off().await;
        }
    }
}

fn is_tournament_room(room: &RoomInfo) -> bool {
    matches!(&room.kind, RoomKind::Scheduled(terms) if terms.purpose != downstack_protocol::ScheduledPurpose::Ranked)
}
