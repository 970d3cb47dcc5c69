use downstack_bot::Bot;
use downstack_core::online::{Session, SessionUpdate};
use downstack_engine::Random;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::packed::{pack_message, unpack_frame};
use downstack_protocol::{ApiError, ClientMessage, Join, Millis, ServerMessage, StateCause};
use downstack_rooms::feed::FeedCursor;
use downstack_rooms::room::ConnectionId;

use crate::network::DelayQueue;
use crate::{InFlightMessage, InvariantChecker, NetworkProfile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientKind {
    /// A member that acts only when the test calls its session.
    Scripted,
    Bot(u8),
    Spectator,
}

/// Misbehaviours of a modified client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cheat {
    FastClock,
    /// Delays every input batch by this duration.
    WithholdInput(Millis),
    IgnoreGarbage,
}

enum ClientDriver {
    Session(Box<Session>),
    Bot(Box<Bot>),
}

pub struct Client {
    pub kind: ClientKind,
    pub name: String,
    pub network: NetworkProfile,
    pub cheat: Option<Cheat>,
    pub frame_ms: Millis,
    /// The network delays all traffic until this time.
    pub stalled_until: Millis,
    pub connection: Option<ConnectionId>,
    /// The cause of each board state received, other than `Start` and `Takeover`.
    pub corrections: Vec<StateCause>,
    pub errors: Vec<ApiError>,
    /// Each message received, with its time, while `is_recording`.
    pub received: Vec<(Millis, ServerMessage)>,
    pub is_recording: bool,
    pub(crate) feed_cursor: FeedCursor,
    driver: ClientDriver,
    random: Random,
    /// The network drops all traffic until this time, without notifying either end.
    dropping_until: Option<Millis>,
    upstream: DelayQueue<(ConnectionId, Vec<u8>)>,
    downstream: DelayQueue<InFlightMessage>,
    clock_origin: Millis,
    next_frame_at: Millis,
}

impl Client {
    pub(crate) fn new(
        now: Millis,
        index: usize,
        kind: ClientKind,
        network: NetworkProfile,
        random: &mut Random,
    ) -> Self {
        let driver = match kind {
            ClientKind::Scripted => ClientDriver::Session(Box::new(Session::new(Some(Join::default())))),
            ClientKind::Spectator => ClientDriver::Session(Box::new(Session::new(None))),
            ClientKind::Bot(level) => {
                ClientDriver::Bot(Box::new(Bot::new(level, random.next_seed(), String::new())))
            }
        };
        Self {
            kind,
            name: format!("Client {index}"),
            network,
            cheat: None,
            frame_ms: 16,
            stalled_until: 0,
            connection: None,
            corrections: Vec::new(),
            errors: Vec::new(),
            received: Vec::new(),
            is_recording: false,
            feed_cursor: FeedCursor::default(),
            driver,
            random: Random::new(random.next_seed(), 0),
            dropping_until: None,
            upstream: DelayQueue::default(),
            downstream: DelayQueue::default(),
            clock_origin: now - Millis::from(random.next_below(100_000)),
            next_frame_at: now,
        }
    }

    pub fn session(&mut self) -> &mut Session {
        match &mut self.driver {
            ClientDriver::Session(session) => session,
            ClientDriver::Bot(bot) => bot.session_mut(),
        }
    }

    /// Drops the messages in flight, and all that are sent until `time`.
    pub fn drop_traffic_until(&mut self, time: Millis) {
        self.dropping_until = Some(time);
        (self.upstream, self.downstream) = (DelayQueue::default(), DelayQueue::default());
    }

    /// Closes the connection, and prevents a new one until `time`.
    pub(crate) fn disconnect_until(&mut self, time: Millis) {
        self.drop_traffic_until(time);
        self.session().handle_disconnected();
        self.connection = None;
    }

    /// Replaces the session with one that has only its seat token. The old connection is not closed.
    pub fn reload_page(&mut self) {
        let join = Join { seat_token: self.session().seat_token().map(String::from), ..Join::default() };
        self.driver = ClientDriver::Session(Box::new(Session::new(Some(join))));
        self.connection = None;
    }

    pub(crate) fn to_local_time(&self, now: Millis) -> f64 {
        (now - self.clock_origin) as f64 * if self.cheat == Some(Cheat::FastClock) { 1.2 } else { 1.0 }
    }

    pub(crate) fn next_event_time(&self) -> Millis {
        self.next_frame_at.min(self.upstream.next_arrival()).min(self.downstream.next_arrival())
    }

    pub(crate) fn poll_needs_connection(&mut self, now: Millis) -> bool {
        let local_now = self.to_local_time(now);
        if self.session().is_connection_dead(local_now) {
            self.session().handle_disconnected();
            self.connection = None;
        }
        self.connection.is_none()
            && self.dropping_until.is_none_or(|time| time <= now)
            && self.session().fatal_error().is_none()
    }

    pub(crate) fn open_connection(&mut self, now: Millis, connection: ConnectionId) {
        (self.connection, self.dropping_until, self.feed_cursor, self.downstream) =
            (Some(connection), None, FeedCursor::default(), DelayQueue::default());
        let local_now = self.to_local_time(now);
        self.session().handle_connected(local_now);
        if self.kind == ClientKind::Spectator {
            self.send_downstream(now, (ServerMessage::Welcome { now_ms: now, membership: None }, None));
        }
        self.flush_upstream(now);
    }

    pub(crate) fn flush_upstream(&mut self, now: Millis) {
        let outgoing = self.session().take_outgoing();
        let Some(connection) = self.connection.filter(|_| self.dropping_until.is_none()) else { return };
        for message in outgoing {
            let withheld_ms = match (self.cheat, &message) {
                (Some(Cheat::WithholdInput(duration)), ClientMessage::Inputs(_)) => duration,
                _ => 0,
            };
            let arrival = self.network.compute_arrival_time(
                self.stalled_until.max(now + withheld_ms),
                self.network.up_ms,
                &mut self.random,
            );
            self.upstream.push(arrival, (connection, WireFormat::Bincode.encode(&message)));
        }
    }

    pub(crate) fn pop_message_at_server(&mut self, now: Millis) -> Option<(ConnectionId, ClientMessage)> {
        let (connection, bytes) = self.upstream.pop_arrived(now)?;
        Some((
            connection,
            WireFormat::Bincode.decode_from_client(&bytes).expect("a session sends only valid messages"),
        ))
    }

    pub(crate) fn send_downstream(&mut self, now: Millis, in_flight: InFlightMessage) {
        if self.dropping_until.is_none() {
            self.downstream.push(
                self.network.compute_arrival_time(
                    self.stalled_until.max(now),
                    self.network.down_ms,
                    &mut self.random,
                ),
                in_flight,
            );
        }
    }

    pub(crate) fn run_due_events(&mut self, now: Millis, checker: &mut InvariantChecker) {
        let local_now = self.to_local_time(now);
        while let Some(in_flight) = self.downstream.pop_arrived(now) {
            self.receive_message(now, in_flight, checker);
        }
        if self.next_frame_at <= now {
            self.next_frame_at = now + self.frame_ms;
            let updates = match &mut self.driver {
                ClientDriver::Bot(bot) => bot.advance_to(local_now),
                ClientDriver::Session(session) => {
                    session.advance_to(local_now);
                    session.take_updates()
                }
            };
            for update in updates {
                match update {
                    SessionUpdate::Board(StateCause::Start | StateCause::Takeover, _)
                    | SessionUpdate::Game
                    | SessionUpdate::Delta(_) => {}
                    SessionUpdate::Board(cause, _) => self.corrections.push(cause),
                    SessionUpdate::RequestRejected(error) => self.errors.push(error),
                }
            }
        }
        self.flush_upstream(now);
    }

    fn receive_message(
        &mut self,
        now: Millis,
        (mut message, expected): InFlightMessage,
        checker: &mut InvariantChecker,
    ) {
        let mut frame = Vec::new();
        pack_message(&message, &mut frame);
        assert!(
            unpack_frame(&frame).is_ok_and(|decoded| decoded == std::slice::from_ref(&message)),
            "{message:?} did not survive an encoding round trip"
        );
        let seat = match (&mut message, self.cheat) {
            (ServerMessage::RemoteEvent(_), Some(Cheat::IgnoreGarbage)) => return,
            (ServerMessage::Board(state), Some(Cheat::IgnoreGarbage)) => {
                state.stream.inbox.clear();
                None
            }
            (ServerMessage::Delta(delta), _) => Some(usize::from(delta.seat)),
            _ => None,
        };
        self.received.extend(self.is_recording.then(|| (now, message.clone())));
        let local_now = self.to_local_time(now);
        match &mut self.driver {
            ClientDriver::Session(session) => session.handle_message(local_now, message),
            ClientDriver::Bot(bot) => bot.handle_message(local_now, message),
        }
        if let Some((seat, expected)) = seat.zip(expected) {
            checker.check_view(
                &self.session().view().game.as_ref().expect("a snapshot precedes any delta").boards[seat],
                &expected,
            );
        }
    }
}
