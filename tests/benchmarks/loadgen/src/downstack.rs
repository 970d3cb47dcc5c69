//! Downstack clients: real sessions driven by a bot. Each input is sent in its own message, unless `batches_keys` is
//! set.

use std::cmp::Ordering;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use downstack_ai::AiPlayer;
use downstack_core::online::{Session, SessionUpdate};
use downstack_engine::{BoardStats, Key, PlacedPiece, Tick};
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ClientMessage, Join, RoomStatus, RoomView, ServerMessage};
use serde_json::{Value, json};

use crate::Result;
use crate::protocol::{ClientSpec, Protocol};
use crate::socket::{BINARY, Socket, TEXT};

/// Every player validates the boards that it receives, and so does one spectator in this many.
const SPECTATORS_PER_VALIDATOR: usize = 50;

#[derive(Clone, Copy)]
pub struct ClientOptions {
    pub level: u8,
    pub batches_keys: bool,
    pub uses_json: bool,
}

impl ClientOptions {
    /// Level 5 is the highest with a one-piece search, so one core can run two thousand such bots.
    pub const DEFAULT: Self = Self { level: 5, batches_keys: false, uses_json: false };

    fn format(self) -> WireFormat {
        if self.uses_json { WireFormat::Json } else { WireFormat::Bincode }
    }
}

pub struct Downstack {
    http: Socket,
    started: Instant,
    players_per_room: usize,
    client_options: ClientOptions,
    rooms: Vec<Room>,
    clients: Vec<Client>,
    /// The number of received boards that matched the player's board, and the number that did not.
    validation_counts: [usize; 2],
}

struct Room {
    code: String,
    /// By seat.
    inputs: Vec<Vec<Input>>,
}

struct Input {
    game: u32,
    tick: Tick,
    number: usize,
    /// The player's own board just after it.
    outcome: (Option<PlacedPiece>, BoardStats),
    /// A batch was already sent in this tick, so a viewer's board can reach the tick without this input.
    follows_batch: bool,
}

struct Client {
    room: usize,
    role: Role,
    games_seen: u32,
    /// For each seat, how many of its inputs this client has seen.
    inputs_seen: Vec<usize>,
}

enum Role {
    Player(Box<Player>),
    Spectator(Option<Box<RoomView>>),
}

struct Player {
    session: Session,
    pilot: AiPlayer,
    held_key: Option<Key>,
    tick_sent: Option<Tick>,
}

impl Player {
    fn send_queued(&mut self, client_options: ClientOptions, socket: &mut Socket) -> io::Result<()> {
        for message in self.session.take_outgoing() {
            if let ClientMessage::Inputs(batch) = &message {
                self.tick_sent = Some(batch.tick);
            }
            socket.send(
                if client_options.uses_json { TEXT } else { BINARY },
                &client_options.format().encode(&message),
            )?;
        }
        Ok(())
    }
}

impl Downstack {
    pub fn new(address: SocketAddr, players_per_room: usize, client_options: ClientOptions) -> Result<Self> {
        let (http, started) = (Socket::connect(address, false)?, Instant::now());
        let (rooms, clients, players_per_room) = (Vec::new(), Vec::new(), players_per_room.max(2));
        Ok(Self { http, started, players_per_room, client_options, rooms, clients, validation_counts: [0; 2] })
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64() * 1000.0
    }

    fn post_json(&mut self, route: &str, token: &str, body: Value, field: &str) -> Result<String> {
        let header = format!("Authorization: Bearer {token}\r\n");
        let reply = self.http.post_json(&format!("/api/v1/{route}"), &header, &body.to_string())?;
        let response: Value = serde_json::from_str(reply.rsplit("\r\n").next().unwrap_or_default())?;
        Ok(response[field].as_str().ok_or(reply.as_str())?.into())
    }

    fn handle_message(&mut self, id: usize, now: f64, message: ServerMessage, report_input: &mut dyn FnMut(usize)) {
        let client = &mut self.clients[id];
        let delta_position = match &message {
            ServerMessage::Error(error) => panic!("the server sent an error: {error}"),
            ServerMessage::Game(_) => (client.games_seen += 1, None).1,
            ServerMessage::Delta(delta) => Some((usize::from(delta.seat), delta.tick)),
            _ => None,
        };
        let view = match &mut client.role {
            Role::Player(player) => {
                player.session.handle_message(now, message);
                Some(player.session.view())
            }
            Role::Spectator(view) => view.as_deref_mut().map(|view| (view.apply_message(&message), &*view).1),
        };
        let Some((seat, tick)) = delta_position else { return };
        let viewed_board = view.and_then(|view| view.game.as_ref()).map(|game| &game.boards[seat]);
        let matches_view = |input: &Input| viewed_board.map(|board| (board.piece, board.stats) == input.outcome);
        let has_arrived = |input: &&Input| match (input.game, input.tick).cmp(&(client.games_seen, tick)) {
            Ordering::Equal if input.follows_batch => matches_view(input) == Some(true),
            order => order.is_le(),
        };
        let mut latest = None;
        for input in self.rooms[client.room].inputs[seat][client.inputs_seen[seat]..].iter().take_while(has_arrived) {
            client.inputs_seen[seat] += 1;
            // An input that crossed the end of its game was never shown.
            if input.game == client.games_seen {
                report_input(input.number);
                latest = Some(input);
            }
        }
        if let Some(is_match) = latest.filter(|input| input.tick == tick && !input.follows_batch).and_then(matches_view)
        {
            self.validation_counts[usize::from(!is_match)] += 1;
        }
    }
}

impl Protocol for Downstack {
    fn join(&mut self, socket: &mut Socket, spec: ClientSpec) -> Result<()> {
        let is_first = spec.room == self.rooms.len();
        let mut token = String::new();
        if is_first || spec.player {
            token =
                self.post_json("sessions", "", json!({"name": format!("Player {}", self.clients.len())}), "token")?;
        }
        if is_first {
            let code =
                self.post_json("rooms", &token, json!({"first_to": 99, "seats": self.players_per_room}), "code")?;
            self.rooms.push(Room { code, inputs: (0..self.players_per_room).map(|_| Vec::new()).collect() });
        }
        let path = format!("/ws?{}={}", if spec.player { "room" } else { "watch" }, self.rooms[spec.room].code);
        socket.upgrade_with(
            &path,
            &format!("Sec-WebSocket-Protocol: {}\r\n", self.client_options.format().subprotocol()),
        )?;
        let role = if spec.player {
            let mut session =
                Session::new(Some(Join { session: token, handling: AiPlayer::HANDLING, ..Join::default() }));
            session.handle_connected(self.now());
            let pilot = AiPlayer::new(self.client_options.level, (self.clients.len() as u64).into());
            let mut player = Player { session, pilot, held_key: None, tick_sent: None };
            player.send_queued(self.client_options, socket)?;
            Role::Player(Box::new(player))
        } else {
            Role::Spectator(self.clients.len().is_multiple_of(SPECTATORS_PER_VALIDATOR).then(Box::default))
        };
        self.clients.push(Client { room: spec.room, role, games_seen: 0, inputs_seen: vec![0; self.players_per_room] });
        Ok(())
    }

    fn send_input(&mut self, id: usize, socket: &mut Socket, _action: u8, number: usize) -> io::Result<bool> {
        let now = self.now();
        let client = &mut self.clients[id];
        let Role::Player(player) = &mut client.role else { return Ok(false) };
        let Player { session, pilot, .. } = &mut **player;
        let is_between_sets = session.view().room.as_ref().is_some_and(|room| room.status != RoomStatus::Playing);
        if is_between_sets && session.member().is_some_and(|member| !member.ready) {
            session.send_message(ClientMessage::Ready(true));
        }
        let key = session.board().filter(|_| session.can_accept_input(now)).and_then(|board| pilot.next_key(board));
        // A key is released with the next press, so that one message carries each input.
        let release = std::mem::replace(&mut player.held_key, key).map(|key| (key, false));
        if self.client_options.batches_keys {
            release.into_iter().for_each(|(key, is_pressed)| player.session.handle_key(now, key, is_pressed));
            player.send_queued(self.client_options, socket)?;
            key.into_iter().for_each(|key| player.session.handle_key(now, key, true));
            socket.written_at = Instant::now();
        } else {
            player.session.send_keys_now(now, release.into_iter().chain(key.map(|key| (key, true))));
        }
        if let Some((seat, board)) = player.session.seat().zip(player.session.board()).filter(|_| key.is_some()) {
            let (game, tick, outcome) = (client.games_seen, board.tick(), (board.piece(), *board.stats()));
            let input = Input { game, tick, number, outcome, follows_batch: player.tick_sent == Some(tick) };
            self.rooms[client.room].inputs[usize::from(seat)].push(input);
        }
        player.send_queued(self.client_options, socket).map(|()| key.is_some())
    }

    fn advance_frame(&mut self, id: usize, socket: &mut Socket) -> io::Result<()> {
        let now = self.now();
        let Role::Player(player) = &mut self.clients[id].role else { return Ok(()) };
        player.session.advance_to(now);
        player.send_queued(self.client_options, socket)
    }

    fn read_inputs(&mut self, id: usize, frame: &[u8], report_input: &mut dyn FnMut(usize)) {
        let now = self.now();
        for message in
            self.client_options.format().decode_from_server(frame).expect("the server sent an undecodable frame")
        {
            self.handle_message(id, now, message, report_input);
        }
        if let Role::Player(player) = &mut self.clients[id].role
            && player.session.take_updates().iter().any(|update| matches!(update, SessionUpdate::Board(..)))
        {
            player.pilot.reset_plan();
        }
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        let games = self.clients.iter().map(|client| f64::from(client.games_seen)).sum::<f64>();
        let [right, wrong] = self.validation_counts.map(|count| count as f64);
        vec![("boards_right", right), ("boards_wrong", wrong), ("games_per_client", games / self.clients.len() as f64)]
    }
}
