//! Drives a room in place of the server, and checks its invariants after every step.

use downstack_engine::Seat;
use downstack_protocol::{BoardView, ClientMessage, Join, Millis, RoomView};
use downstack_rooms::driver::{DisruptionTotals, RoomDriver};
use downstack_rooms::room::{Identity, RecoveryMode, Room, ScheduledMatch};

use super::sink::{CheckingSink, Connection};

const MAX_CONNECTION_COUNT: usize = 64;
/// The longest that an empty room may stay open.
const MAX_EMPTY_ROOM_TTL_MS: Millis = 2 * 3_600_000;

pub struct Harness {
    pub now: Millis,
    pub sink: CheckingSink,
    driver: RoomDriver,
    /// The board checksums at the time of the last snapshot.
    saved_checksums: Vec<u32>,
    crash_count: u64,
}

impl Harness {
    pub fn new(room: Room) -> Self {
        let driver = RoomDriver::new(0, room, DisruptionTotals::default());
        let mut harness = Self {
            now: 0,
            sink: CheckingSink::default(),
            driver,
            saved_checksums: Vec::new(),
            crash_count: 0,
        };
        harness.commit_snapshot();
        harness
    }

    pub fn room(&self) -> &Room {
        self.driver.room()
    }

    pub fn list_open_connections(&self) -> Vec<usize> {
        (0..self.sink.connections.len()).filter(|&index| self.sink.connections[index].is_open).collect()
    }

    pub fn list_seat_tokens(&self) -> Vec<String> {
        self.sink
            .connections
            .iter()
            .filter_map(|connection| Some(connection.membership.clone()?.seat_token))
            .collect()
    }

    /// The seat of connection `index` in the running game.
    pub fn find_seat(&self, index: usize) -> Option<Seat> {
        let Connection { membership, view, .. } = &self.sink.connections[index];
        let (member_id, game) = (membership.as_ref()?.member, view.game.as_ref()?);
        let session = self
            .room()
            .game_session()
            .filter(|session| session.id() == game.id && session.verdict().is_none())?;
        session.game().seats().find(|&seat| game.players[usize::from(seat)].member == member_id)
    }

    pub fn join_room(&mut self, identity: Identity, join: &Join) {
        let index = self.sink.connections.len();
        if index < MAX_CONNECTION_COUNT {
            self.run_step(|driver, sink, now| {
                let info_before = driver.room().info();
                let is_open =
                    driver.room_mut().handle_join(now, index as u64, identity.clone(), join).is_ok();
                assert!(is_open || driver.room().info() == info_before, "a rejected join changed the room");
                sink.connections.push(Connection { identity, is_open, ..Connection::default() });
            });
        }
    }

    pub fn reconnect_clients(&mut self) {
        for index in 0..self.sink.connections.len() {
            if std::mem::take(&mut self.sink.connections[index].needs_reconnect) {
                let Connection { identity, membership, .. } = &self.sink.connections[index];
                let seat_token = membership.clone().map(|membership| membership.seat_token);
                let join = Join { seat_token, bot: identity.player.is_none(), ..Join::default() };
                self.join_room(identity.clone(), &join);
            }
        }
    }

    pub fn send_message(&mut self, index: usize, message: ClientMessage) {
        let state_before = (self.room().info(), self.compute_checksums());
        let Connection { is_open: was_open, error_count, .. } = self.sink.connections[index];
        // A rejected batch is still applied up to its invalid input.
        let is_batch = matches!(message, ClientMessage::Inputs(_));
        self.sink
            .transcript
            .iter_mut()
            .for_each(|(client_messages, _)| client_messages.push(message.clone()));
        self.update_room(|room, now| room.handle_message(now, index as u64, message));
        if !was_open || (!is_batch && self.sink.connections[index].error_count > error_count) {
            assert_eq!(
                (self.room().info(), self.compute_checksums()),
                state_before,
                "a rejected message changed the room"
            );
        }
    }

    pub fn disconnect_client(&mut self, index: usize) {
        self.sink.connections[index].mark_disconnected();
        self.update_room(|room, now| room.handle_disconnect(now, index as u64));
    }

    pub fn set_watched(&mut self, is_watched: bool) {
        self.sink.feed_view = is_watched.then(RoomView::default);
        self.run_step(|driver, _, now| driver.set_watched(now, is_watched));
    }

    pub fn advance_time(&mut self, duration_ms: Millis) {
        let (end_time, mut immediate_timeout_count) = (self.now + duration_ms, 0);
        while let Some(deadline) =
            self.driver.next_deadline(self.now).filter(|&time| time <= end_time && !self.room().is_closed())
        {
            immediate_timeout_count = if deadline > self.now { 0 } else { immediate_timeout_count + 1 };
            assert!(immediate_timeout_count < 10, "the room's deadline does not advance past {deadline}");
            self.now = self.now.max(deadline);
            self.run_step(|driver, sink, now| driver.handle_timeout(now, sink));
        }
        self.now = end_time;
    }

    pub fn update_room(&mut self, action: impl FnOnce(&mut Room, Millis)) {
        self.run_step(|driver, _, now| action(driver.room_mut(), now));
    }

    fn run_step(&mut self, action: impl FnOnce(&mut RoomDriver, &mut CheckingSink, Millis)) {
        let read_summary = |room: &Room| {
            (room.info(), room.is_listed(), room.is_closed(), Vec::from_iter(room.connected_players()))
        };
        let (now, summary_before) = (self.now, read_summary(self.room()));
        self.driver.run_step(now, DisruptionTotals::default(), &mut self.sink, |driver, sink| {
            action(driver, sink, now)
        });
        if !self.driver.take_summary_change() {
            assert_eq!(read_summary(self.room()), summary_before, "a change to the summary was not reported");
        }
        if self.driver.take_save_request().is_urgent {
            self.commit_snapshot();
        }
    }

    /// Writes a snapshot and makes it durable.
    pub fn commit_snapshot(&mut self) {
        let awaited_revision =
            self.driver.write_snapshot(false, |update| self.sink.journal.apply_update(update));
        self.saved_checksums = self.compute_checksums();
        if let Some(revision) = awaited_revision {
            self.run_step(|driver, _, _| driver.handle_durable_revision(revision));
        }
    }

    pub fn crash_and_restore(&mut self, recovery: RecoveryMode) {
        self.crash_count += 1;
        let room =
            Room::restore(self.now, &self.sink.journal, (self.crash_count << 8).into(), recovery).unwrap();
        self.driver = RoomDriver::new(self.now, room, DisruptionTotals::default());
        if recovery == RecoveryMode::Resume {
            assert_eq!(
                self.compute_checksums(),
                self.saved_checksums,
                "the restored boards differ from the snapshot"
            );
        }
        self.sink.connections.iter_mut().for_each(Connection::mark_disconnected);
        self.sink.feed_view = None;
        self.run_step(|_, _, _| {});
    }

    /// Checks that the room, from any state, finishes and closes once every client has disconnected.
    pub fn check_shutdown(&mut self) {
        if self.room().is_closed() {
            return;
        }
        self.set_watched(self.sink.feed_view.is_some());
        self.check_client_views();
        if let Some(scheduled_match) = self.room().scheduled_match().cloned() {
            let released = ScheduledMatch { is_held: false, is_paused: false, ..scheduled_match };
            self.update_room(|room, now| room.update_scheduled_match(now, released));
        }
        self.set_watched(false);
        (0..self.sink.connections.len()).for_each(|index| self.disconnect_client(index));
        self.advance_time(MAX_EMPTY_ROOM_TTL_MS);
        assert!(self.room().is_closed(), "an empty room stayed open: {:?}", self.room().info());
    }

    fn compute_checksums(&self) -> Vec<u32> {
        let game = self.room().game_session().map(|session| session.game());
        game.iter().flat_map(|game| game.seats().map(|seat| game.board(seat).compute_checksum())).collect()
    }

    /// Checks that every connected client's view matches the server's boards, regardless of when it joined.
    fn check_client_views(&self) {
        let Some(session) = self.room().game_session() else { return };
        let connections = self.sink.connections.iter().filter(|connection| connection.is_open);
        let member_views = connections.map(|connection| {
            (&connection.view, connection.membership.as_ref().map(|membership| membership.member))
        });
        for (view, member_id) in member_views.chain(self.sink.feed_view.iter().map(|view| (view, None))) {
            let game = view.game.as_ref().expect("a client never received the game");
            assert_eq!((&game.id[..], game.verdict.as_ref()), (session.id(), session.verdict()));
            for seat in session
                .game()
                .seats()
                .filter(|&seat| Some(game.players[usize::from(seat)].member) != member_id)
            {
                assert_eq!(game.boards[usize::from(seat)], BoardView::from_board(session.game().board(seat)));
            }
        }
    }
}
