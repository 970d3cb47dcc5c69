//! The production room, feed and client state machines, connected by a seeded network model, on simulated time.
//! An [`InvariantChecker`] checks the documented guarantees after every step of the room.

mod client;
mod invariants;
mod network;
mod output_buffer;
pub mod recorder;

use std::rc::Rc;

use downstack_core::online::Session;
use downstack_engine::{Board, Key, Random, Seat, Seed};
use downstack_protocol::{BoardView, ClientMessage, Millis, RoomSettings, RoomStatus, ServerMessage};
use downstack_rooms::driver::{DisruptionTotals, RoomDriver, SNAPSHOT_INTERVAL_MS};
use downstack_rooms::feed::Feed;
use downstack_rooms::room::{
    ConnectionId, FinishedGame, GameSession, Identity, RecoveryMode, Room, RoomEvent, SetOutcome,
};

pub use self::client::{Cheat, Client, ClientKind};
pub use self::invariants::InvariantChecker;
pub use self::network::{DelayQueue, NetworkProfile};
pub use self::output_buffer::OutputBuffer;

/// A message to a client. A delta is paired with the board that the client should have after applying it.
type InFlightMessage = (ServerMessage, Option<Rc<BoardView>>);

pub struct Simulation {
    pub now: Millis,
    pub clients: Vec<Client>,
    pub checker: InvariantChecker,
    pub random: Random,
    /// The games that the room has emitted for storage.
    pub games: Vec<FinishedGame>,
    pub outcomes: Vec<SetOutcome>,
    driver: RoomDriver,
    feed: Feed,
    next_snapshot_at: Millis,
    last_connection_id: ConnectionId,
}

impl Simulation {
    /// Simulates a casual room.
    pub fn new(seed: u64, settings: RoomSettings) -> Self {
        Self::with_room(seed, |now, code, seed| {
            Room::new(now, code, settings.validate_and_normalize().expect("`settings` must be valid"), seed)
        })
    }

    /// Simulates the room from `create_room`. Each client joins with its index as its player id.
    pub fn with_room(seed: u64, create_room: impl FnOnce(Millis, String, Seed) -> Room) -> Self {
        let mut random = Random::new(seed.into(), 0);
        let now = 1_000_000;
        let room = create_room(now, "123456789".into(), random.next_seed());
        Self {
            now,
            clients: Vec::new(),
            checker: InvariantChecker::new(seed),
            random,
            games: Vec::new(),
            outcomes: Vec::new(),
            driver: RoomDriver::new(now, room, DisruptionTotals::default()),
            feed: Feed::default(),
            next_snapshot_at: 0,
            last_connection_id: 0,
        }
    }

    /// Adds a client, which starts to connect. Returns its index in `clients`.
    pub fn add_client(&mut self, kind: ClientKind, network: NetworkProfile) -> usize {
        let index = self.clients.len();
        self.clients.push(Client::new(self.now, index, kind, network, &mut self.random));
        if kind == ClientKind::Spectator {
            self.run_room_step(|driver, _, now| driver.set_watched(now, true));
        }
        index
    }

    pub fn run_for(&mut self, duration_ms: Millis) {
        let end_time = self.now + duration_ms;
        while self.run_next_event(end_time) {}
    }

    /// # Panics
    /// If `is_done` does not hold within `timeout_ms`.
    pub fn run_until(&mut self, timeout_ms: Millis, mut is_done: impl FnMut(&Self) -> bool) {
        let end_time = self.now + timeout_ms;
        while !is_done(self) {
            assert!(
                self.run_next_event(end_time),
                "seed {}: timed out after {timeout_ms} ms",
                self.checker.seed
            );
        }
    }

    pub fn run_to_end_of_set(&mut self) {
        self.run_until(1_200_000, |simulation| simulation.room().status() == RoomStatus::Finished);
    }

    /// Advances to the next event time and runs everything that is due. Returns `false` if that is after `end_time`.
    fn run_next_event(&mut self, end_time: Millis) -> bool {
        let room_deadline = self.driver.next_deadline(self.now);
        let event_times = self.clients.iter().map(Client::next_event_time).chain(room_deadline);
        let event_time = event_times.min().unwrap_or(Millis::MAX);
        self.now = event_time.clamp(self.now, end_time);
        if event_time > end_time {
            return false;
        }
        if room_deadline.is_some_and(|deadline| deadline <= self.now) {
            self.run_room_step(|driver, outputs, now| driver.handle_timeout(now, outputs));
        }
        for index in 0..self.clients.len() {
            while let Some((connection, message)) = self.clients[index].pop_message_at_server(self.now) {
                self.handle_client_message(index, connection, message);
            }
            if self.clients[index].poll_needs_connection(self.now) {
                self.last_connection_id += 1;
                self.clients[index].open_connection(self.now, self.last_connection_id);
                self.update_spectators();
            }
            self.clients[index].run_due_events(self.now, &mut self.checker);
        }
        true
    }

    fn handle_client_message(&mut self, index: usize, connection: ConnectionId, message: ClientMessage) {
        let (now, client) = (self.now, &mut self.clients[index]);
        match message {
            ClientMessage::Ping(ping) if client.kind == ClientKind::Spectator => {
                client.send_downstream(now, (ServerMessage::Pong { ping, now_ms: now }, None));
            }
            ClientMessage::Join(join) => {
                let identity =
                    Identity { player: Some(index as i64), name: client.name.clone(), is_muted: false };
                if let Err(error) =
                    self.update_room(|room, now| room.handle_join(now, connection, identity, &join))
                {
                    self.clients[index].send_downstream(now, (ServerMessage::Error(error), None));
                }
            }
            message => {
                let round_trip_ms = client.network.round_trip_ms();
                self.update_room(|room, now| {
                    if let ClientMessage::Ping(_) = message {
                        room.set_round_trip(connection, round_trip_ms);
                    }
                    room.handle_message(now, connection, message);
                });
            }
        }
    }

    /// Delivers `message` to the room from client `index` immediately, bypassing its session and the network.
    pub fn inject_message(&mut self, index: usize, message: ClientMessage) {
        let connection = self.clients[index].connection.expect("the client must be connected");
        self.handle_client_message(index, connection, message);
    }

    /// Runs `action` on the room on behalf of the server.
    pub fn update_room<T>(&mut self, action: impl FnOnce(&mut Room, Millis) -> T) -> T {
        self.run_room_step(|driver, _, now| action(driver.room_mut(), now))
    }

    /// Discards everything since the last snapshot, and restores the room after `downtime_ms`.
    pub fn crash_and_restore(&mut self, downtime_ms: Millis) {
        self.now += downtime_ms;
        let seed = self.random.next_seed();
        let room = Room::restore(self.now, self.room().last_snapshot(), seed, RecoveryMode::Resume)
            .expect("a room can read its own snapshot");
        self.driver = RoomDriver::new(self.now, room, DisruptionTotals::default());
        self.feed = Feed::default();
        self.checker.reset_timing();
        for client in &mut self.clients {
            client.disconnect_until(self.now + Millis::from(self.random.next_below(2000)));
        }
        let is_watched = self.clients.iter().any(|client| client.kind == ClientKind::Spectator);
        self.run_room_step(|driver, _, now| driver.set_watched(now, is_watched));
    }

    /// Notifies the room that `connection` has closed.
    pub fn close_connection(&mut self, connection: ConnectionId) {
        self.update_room(|room, now| room.handle_disconnect(now, connection));
    }

    /// Runs `action` as one step of the driver. A snapshot becomes durable as soon as it is written.
    fn run_room_step<T>(
        &mut self,
        action: impl FnOnce(&mut RoomDriver, &mut OutputBuffer, Millis) -> T,
    ) -> T {
        let (now, totals, mut outputs) = (self.now, DisruptionTotals::default(), OutputBuffer::default());
        let result =
            self.driver.run_step(now, totals, &mut outputs, |driver, outputs| action(driver, outputs, now));
        self.checker.check_room(now, self.driver.room());
        if self.driver.take_save_request().is_urgent || now >= self.next_snapshot_at {
            self.next_snapshot_at = now + SNAPSHOT_INTERVAL_MS;
            if let Some(revision) = self.driver.write_snapshot(false, |_| {}) {
                self.driver.run_step(now, totals, &mut outputs, |driver, _| {
                    driver.handle_durable_revision(revision)
                });
            }
        }
        self.deliver_outputs(outputs);
        result
    }

    fn deliver_outputs(&mut self, outputs: OutputBuffer) {
        for event in outputs.events {
            if let RoomEvent::Concluded { game, outcome } = event {
                game.iter().for_each(|game| self.checker.check_replay(&game.replay));
                self.games.extend(game);
                self.outcomes.extend(outcome);
            }
        }
        for (connections, message) in outputs.messages {
            let in_flight = attach_expected_board(self.driver.room(), message);
            for client in &mut self.clients {
                if client.connection.is_some_and(|connection| connections.contains(&connection)) {
                    client.send_downstream(self.now, in_flight.clone());
                }
            }
        }
        for batch in outputs.feed_batches {
            self.feed.publish_batch(batch);
            self.update_spectators();
        }
        for level in outputs.requested_bot_levels {
            self.add_client(ClientKind::Bot(level), NetworkProfile::zero_latency());
        }
    }

    fn update_spectators(&mut self) {
        for client in &mut self.clients {
            if client.kind == ClientKind::Spectator
                && client.connection.is_some()
                && let Some(kind) = self.feed.advance_cursor(&mut client.feed_cursor)
            {
                for message in self.feed.build_messages(kind).iter() {
                    client.send_downstream(
                        self.now,
                        attach_expected_board(self.driver.room(), message.clone()),
                    );
                }
            }
        }
    }

    pub fn room(&self) -> &Room {
        self.driver.room()
    }

    pub fn game_session(&self) -> &GameSession {
        self.room().game_session().expect("a game must have started")
    }

    /// The server's copy of the board in `seat`.
    pub fn board(&self, seat: Seat) -> &Board {
        self.game_session().game().board(seat)
    }

    pub fn session(&mut self, index: usize) -> &mut Session {
        self.clients[index].session()
    }

    pub fn send_message(&mut self, index: usize, message: ClientMessage) {
        assert!(self.session(index).send_message(message), "client {index} is not connected");
    }

    pub fn set_key(&mut self, index: usize, key: Key, is_down: bool) {
        self.update_session(index, |session, now| session.handle_key(now, key, is_down));
    }

    pub fn tap_key(&mut self, index: usize, key: Key) {
        self.set_key(index, key, true);
        self.set_key(index, key, false);
    }

    /// Runs `action` on the session of client `index`, with that client's local time, and sends its output.
    pub fn update_session<T>(&mut self, index: usize, action: impl FnOnce(&mut Session, f64) -> T) -> T {
        let client = &mut self.clients[index];
        let local_now = client.to_local_time(self.now);
        let result = action(client.session(), local_now);
        client.flush_upstream(self.now);
        result
    }
}

fn attach_expected_board(room: &Room, message: ServerMessage) -> InFlightMessage {
    let expected_board = match (&message, room.game_session()) {
        (ServerMessage::Delta(delta), Some(session)) => {
            // The board can have advanced within the same step, in which case another delta follows.
            Some(session.game().board(delta.seat)).filter(|board| board.tick() == delta.tick)
        }
        _ => None,
    };
    (message, expected_board.map(|board| Rc::new(BoardView::from_board(board))))
}
