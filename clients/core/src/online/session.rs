//! The client side of a room, as an I/O-free state machine.

use downstack_engine::{Board, Key, KeySet, Seat, Tick};
use downstack_protocol::{
    ApiError, BoardDelta, BoardState, BoardView, ClientMessage, Join, Member, MemberId, Millis, RoomView,
    SeatClock, ServerMessage, StateCause,
};

use super::prediction::Prediction;
use super::server_clock::ServerClock;
use crate::time::TimestampMs;

const PING_INTERVAL_MS: f64 = 2000.0;
/// With no response to a ping for this long, the connection is dead even if the socket is open.
const RESPONSE_TIMEOUT_MS: f64 = 4000.0;

/// A state change for the renderer or bot that uses the session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionUpdate {
    /// A snapshot arrived: reset every board from [`Session::view`].
    Game,
    /// A remote board changed, or the predicted local board did.
    Delta(BoardDelta),
    /// The server replaced the local board.
    Board(StateCause, Box<BoardView>),
    RequestRejected(ApiError),
}

pub struct Session {
    /// `None` for a spectator.
    join: Option<Join>,
    member: Option<MemberId>,
    view: RoomView,
    clock: ServerClock,
    connection: Option<ConnectionState>,
    prediction: Option<Prediction>,
    /// The physically held keys, whether or not the board accepted them.
    keys: KeySet,
    is_hidden: bool,
    fatal_error: Option<ApiError>,
    outbox: Vec<ClientMessage>,
    updates: Vec<SessionUpdate>,
}

struct ConnectionState {
    is_welcomed: bool,
    /// True once the server has sent the local board on this connection.
    has_board: bool,
    next_ping_at: TimestampMs,
    awaiting_response_since: Option<TimestampMs>,
}

impl Session {
    pub fn new(join: Option<Join>) -> Self {
        Self {
            join: join.map(|join| Join { accepts_delayed_acks: true, ..join }),
            member: None,
            view: RoomView::default(),
            clock: ServerClock::default(),
            connection: None,
            prediction: None,
            keys: KeySet::default(),
            is_hidden: false,
            fatal_error: None,
            outbox: Vec::new(),
            updates: Vec::new(),
        }
    }

    pub fn handle_connected(&mut self, now: TimestampMs) {
        self.connection = Some(ConnectionState {
            is_welcomed: false,
            has_board: false,
            next_ping_at: now,
            awaiting_response_since: Some(now),
        });
        self.outbox = self.join.clone().map(ClientMessage::Join).into_iter().collect();
    }

    pub fn handle_disconnected(&mut self) {
        self.connection = None;
        self.outbox.clear();
    }

    pub fn handle_message(&mut self, now: TimestampMs, message: ServerMessage) {
        // Simulate first, because a remote event is recorded at its tick of arrival.
        self.simulate_until(now);
        self.view.apply_message(&message);
        let Some(connection) = &mut self.connection else { return };
        connection.awaiting_response_since = None;
        match message {
            ServerMessage::Welcome { now_ms, membership } => {
                connection.is_welcomed = true;
                self.clock.observe_welcome(now, now_ms);
                if let Some((join, membership)) = self.join.as_mut().zip(membership) {
                    join.seat_token = Some(membership.seat_token);
                    self.member = Some(membership.member);
                }
            }
            ServerMessage::Pong { ping, now_ms } => {
                self.clock.observe_round_trip(now, now_ms, (now as u64 as u32).wrapping_sub(ping));
            }
            ServerMessage::Game(game) => {
                let is_playing = game.players.iter().any(|player| Some(player.member) == self.member);
                self.prediction.take_if(|prediction| prediction.game_id() != game.id || !is_playing);
                self.updates.push(SessionUpdate::Game);
            }
            ServerMessage::Delta(delta) => self.updates.push(SessionUpdate::Delta(delta)),
            ServerMessage::Board(state) => {
                connection.has_board = true;
                self.apply_board_state(now, *state);
            }
            ServerMessage::Ack(ack) => {
                let mismatch = self.prediction.as_mut().and_then(|prediction| prediction.handle_ack(&ack));
                self.outbox.extend(mismatch);
            }
            ServerMessage::RemoteEvent(notice) => {
                self.prediction.iter_mut().for_each(|local| local.receive_remote_event(now, notice))
            }
            ServerMessage::Clocks(_) => self.send_back_if_marked_absent(now),
            ServerMessage::Error(error) if error.code.is_final() => self.fatal_error = Some(error),
            ServerMessage::Error(error) => self.updates.push(SessionUpdate::RequestRejected(error)),
            ServerMessage::Room(_)
            | ServerMessage::Chat(_)
            | ServerMessage::Verdict(_)
            | ServerMessage::Queue(_)
            | ServerMessage::PendingMatches(_)
            | ServerMessage::Provisional(_)
            | ServerMessage::KnockOut { .. } => {}
        }
    }

    fn apply_board_state(&mut self, now: TimestampMs, state: BoardState) {
        let Some(game) = &self.view.game else { return };
        let cause = state.cause;
        let prediction = Prediction::new(now, game.id.clone(), state, self.prediction.take());
        self.updates.push(SessionUpdate::Board(cause, Box::new(BoardView::from_board(prediction.board()))));
        self.prediction = Some(prediction);
        if self.is_hidden && matches!(cause, StateCause::Start | StateCause::Takeover) {
            self.send_after_inputs(now, ClientMessage::Away);
        }
        self.send_back_if_marked_absent(now);
    }

    fn send_back_if_marked_absent(&mut self, now: TimestampMs) {
        if !self.is_hidden && self.get_local_clock().is_some_and(|clock| clock.absent_since_ms.is_some()) {
            self.send_after_inputs(now, ClientMessage::Back);
        }
    }

    fn send_after_inputs(&mut self, now: TimestampMs, message: ClientMessage) {
        if let Some(prediction) = &mut self.prediction
            && self.connection.as_ref().is_some_and(|connection| connection.has_board)
        {
            prediction.flush_inputs(now, &mut self.outbox);
            self.outbox.push(message);
        }
    }

    /// Simulates the local board up to `now` and queues any due messages. Call once per frame.
    pub fn advance_to(&mut self, now: TimestampMs) {
        self.simulate_until(now);
        let is_over = self.is_game_over();
        let Some(connection) = &mut self.connection else { return };
        if !connection.is_welcomed {
            // Pings start after `Welcome`, so start the timeout here in case the connection dies after an error.
            connection.awaiting_response_since.get_or_insert(now);
            return;
        }
        if let Some(prediction) = &mut self.prediction
            && connection.has_board
            && !is_over
            && prediction.is_batch_due(now)
        {
            prediction.flush_inputs(now, &mut self.outbox);
        }
        if now >= connection.next_ping_at && !self.is_hidden {
            connection.next_ping_at = now + PING_INTERVAL_MS;
            connection.awaiting_response_since.get_or_insert(now);
            self.outbox.push(ClientMessage::Ping(now as u64 as u32));
        }
    }

    fn simulate_until(&mut self, now: TimestampMs) {
        if let Some(tick) = self.get_playable_tick(now)
            && let Some(clock) = self.get_local_clock().map(|local| local.clock)
            && let Some(prediction) = &mut self.prediction
        {
            prediction.simulate_until(now, clock, tick, self.keys);
        }
    }

    /// The room's tick, or `None` while the local board must not advance.
    fn get_playable_tick(&self, now: TimestampMs) -> Option<Tick> {
        let server_now = self.clock.estimate_time(now)?;
        let clock = self.get_local_clock()?.clock;
        let has_started =
            server_now >= clock.time_at_tick(self.prediction.as_ref()?.get_resume_tick(clock))?;
        (has_started && !self.is_hidden && !self.is_game_over()).then(|| clock.tick_at(server_now))
    }

    /// Applies a key press or release at `now` to the predicted board.
    pub fn handle_key(&mut self, now: TimestampMs, key: Key, is_pressed: bool) {
        self.apply_key(now, key, is_pressed);
        self.advance_to(now);
    }

    /// Like [`Self::handle_key`], but sends `keys` immediately in one message instead of batching them.
    pub fn send_keys_now(&mut self, now: TimestampMs, keys: impl IntoIterator<Item = (Key, bool)>) {
        for (key, is_pressed) in keys {
            self.apply_key(now, key, is_pressed);
            self.prediction.iter_mut().for_each(|prediction| prediction.advance_send_deadline(now));
        }
        self.advance_to(now);
    }

    fn apply_key(&mut self, now: TimestampMs, key: Key, is_pressed: bool) {
        if self.keys.contains(key) == is_pressed {
            return;
        }
        self.simulate_until(now);
        self.keys.set(key, is_pressed);
        if self.get_playable_tick(now).is_some()
            && let Some(prediction) = &mut self.prediction
        {
            prediction.handle_key(now, key, is_pressed);
        }
    }

    /// Call on focus loss, after which no release events arrive.
    pub fn release_keys(&mut self, now: TimestampMs) {
        self.simulate_until(now);
        self.keys = KeySet::default();
        self.prediction.iter_mut().for_each(|prediction| prediction.release_all(now));
        self.advance_to(now);
    }

    pub fn set_hidden(&mut self, now: TimestampMs, is_hidden: bool) {
        if is_hidden && !self.is_hidden {
            self.release_keys(now);
            self.send_after_inputs(now, ClientMessage::Away);
        }
        let became_visible = std::mem::replace(&mut self.is_hidden, is_hidden) && !is_hidden;
        if became_visible {
            // A suspended client could not receive its last pong, so restart the timeout.
            self.connection.iter_mut().for_each(|connection| connection.awaiting_response_since = None);
            self.send_after_inputs(now, ClientMessage::Back);
        }
    }

    /// Queues `message`. Returns false, and drops it, if disconnected.
    pub fn send_message(&mut self, message: ClientMessage) -> bool {
        if let (ClientMessage::Handling(handling), Some(join)) = (&message, &mut self.join) {
            join.handling = *handling;
        }
        self.outbox.extend(self.connection.is_some().then_some(message));
        self.connection.is_some()
    }

    pub fn take_outgoing(&mut self) -> Vec<ClientMessage> {
        std::mem::take(&mut self.outbox)
    }

    pub fn take_updates(&mut self) -> Vec<SessionUpdate> {
        self.updates
            .extend(self.prediction.as_mut().and_then(Prediction::take_delta).map(SessionUpdate::Delta));
        std::mem::take(&mut self.updates)
    }

    /// True if the socket should be closed and reopened.
    pub fn is_connection_dead(&self, now: TimestampMs) -> bool {
        let awaiting_response_since =
            self.connection.as_ref().and_then(|connection| connection.awaiting_response_since);
        !self.is_hidden && awaiting_response_since.is_some_and(|since| now - since > RESPONSE_TIMEOUT_MS)
    }

    pub fn is_connected(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.is_welcomed)
    }

    /// The error, if any, that makes reconnecting useless.
    pub fn fatal_error(&self) -> Option<&ApiError> {
        self.fatal_error.as_ref()
    }

    /// The room state last received. The local board in it is stale: use [`Self::board`].
    pub fn view(&self) -> &RoomView {
        &self.view
    }

    pub fn member(&self) -> Option<&Member> {
        self.view.room.as_ref()?.find_member(self.member?)
    }

    pub fn seat(&self) -> Option<Seat> {
        self.prediction.as_ref().map(Prediction::seat)
    }

    /// The predicted local board.
    pub fn board(&self) -> Option<&Board> {
        self.prediction.as_ref().map(Prediction::board)
    }

    /// Whether a key pressed now would act on the board.
    pub fn can_accept_input(&self, now: TimestampMs) -> bool {
        self.get_playable_tick(now).is_some()
            && self.prediction.as_ref().is_some_and(|local| !local.is_frozen())
    }

    /// True while the local board is frozen until the server acknowledges input.
    pub fn is_stalled(&self, now: TimestampMs) -> bool {
        let is_live = self.board().is_some_and(|board| board.end().is_none());
        is_live && self.get_playable_tick(now).is_some() && !self.can_accept_input(now)
    }

    /// The remaining countdown until `seat` starts or resumes.
    pub fn countdown_ms(&self, now: TimestampMs, seat: Seat) -> Option<Millis> {
        let clock = self.view.game.as_ref()?.clocks.get(usize::from(seat))?.clock;
        let local = self.prediction.as_ref().filter(|local| local.seat() == seat);
        let starts_at = clock.time_at_tick(local.map_or(0, |local| local.get_resume_tick(clock)))?;
        starts_at.checked_sub(self.server_now(now)?).filter(|&remaining_ms| remaining_ms > 0)
    }

    pub fn server_now(&self, now: TimestampMs) -> Option<Millis> {
        self.clock.estimate_time(now)
    }

    pub fn round_trip_ms(&self) -> Option<u32> {
        self.clock.round_trip_ms()
    }

    pub fn seat_token(&self) -> Option<&str> {
        self.join.as_ref()?.seat_token.as_deref()
    }

    fn get_local_clock(&self) -> Option<&SeatClock> {
        self.view.game.as_ref()?.clocks.get(usize::from(self.seat()?))
    }

    fn is_game_over(&self) -> bool {
        self.view.game.as_ref().is_none_or(|game| game.verdict.is_some())
    }
}
