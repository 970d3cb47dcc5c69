//! The I/O-free owner of a [`Room`], shared by the server, the simulator and the fuzzer.
//!
//! The runtime wraps each action in [`RoomDriver::run_step`], and after it polls
//! [`RoomDriver::take_save_request`], [`RoomDriver::take_summary_change`] and [`RoomDriver::next_deadline`].

use std::panic::{AssertUnwindSafe, catch_unwind};

use downstack_engine::{Seat, Seed};
use downstack_protocol::{BoardDelta, Millis, ServerMessage};

use crate::room::{ConnectionId, Output, RecoveryMode, Room, RoomEvent, RoomSnapshot, room_closed_error};

/// The interval between snapshots of a dirty room, unless a [`SaveRequest`] is urgent.
pub const SNAPSHOT_INTERVAL_MS: Millis = 250;
/// How long output is held for a result to become durable. After that the result is sent as provisional.
pub const DURABILITY_TIMEOUT_MS: Millis = 1000;
/// How long output is held for a new game to become durable. After that the game starts regardless.
const NEW_GAME_TIMEOUT_MS: Millis = 500;
const FEED_RETRY_INTERVAL_MS: Millis = 100;
/// The room closes when it has panicked this many times.
const MAX_PANIC_COUNT: usize = 4;

/// The effects that a runtime performs for a room. No method may block or call back into the driver.
pub trait RoomSink {
    fn send_message(&mut self, connection: ConnectionId, message: &ServerMessage);

    /// Override to encode `message` only once.
    fn multicast_message(&mut self, connections: Vec<ConnectionId>, message: &ServerMessage) {
        connections.into_iter().for_each(|connection| self.send_message(connection, message));
    }

    /// `deltas` is sorted by seat. Each of `recipients` gets all of them except those of its excluded seats.
    fn send_deltas(&mut self, deltas: Vec<BoardDelta>, recipients: Vec<(ConnectionId, [Option<Seat>; 2])>) {
        for delta in deltas {
            let included = recipients.iter().filter(|(_, excluded)| !excluded.contains(&Some(delta.seat)));
            let connections = included.map(|&(connection, _)| connection).collect();
            self.multicast_message(connections, &ServerMessage::Delta(delta));
        }
    }

    /// Closes `connection` after the messages that were sent to it.
    fn close_connection(&mut self, connection: ConnectionId);

    /// Called after the last message of a step, so that buffered messages can share a write.
    fn flush_connections(&mut self) {}

    /// Publishes `batch` to the spectator feed. Returns `false` if the feed's queue is full; the driver then drops
    /// batches until [`Self::has_feed_capacity`], and resumes with a snapshot.
    fn publish_batch(&mut self, batch: Vec<ServerMessage>) -> bool;

    fn has_feed_capacity(&self) -> bool {
        true
    }

    /// The host has requested a hosted bot of this `level`.
    fn request_bot(&mut self, level: u8);

    /// Stores `event` in one transaction with [`Room::last_snapshot`], so that no crash gives a game two results.
    /// That snapshot is complete, and the next incremental one is relative to it.
    fn store_event(&mut self, now: Millis, event: RoomEvent, room: &Room);
}

/// Cumulative measures of the server's own failures. The driver compensates for each increase.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct DisruptionTotals {
    /// The total duration of all stalls.
    pub stalled_ms: Millis,
    /// The end of the latest period in which a session could not be authenticated, or 0.
    pub admission_failed_until: Millis,
}

/// What the journal has to do after a step.
#[derive(Clone, Copy)]
pub struct SaveRequest {
    /// Set once between two calls of [`RoomDriver::write_snapshot`]: add the room to the next commit.
    pub is_newly_dirty: bool,
    /// Output is held for the next commit, so start it now, after adding the room.
    pub is_urgent: bool,
}

/// A step panicked, and the room was rolled back to its last snapshot or closed. The runtime must close every member
/// connection, discarding unsent messages, and reset its timer. Clients reconnect and receive the restored state.
#[derive(Debug)]
pub struct RoomPanicked;

/// Output is buffered until `revision` is durable, or at the latest until `deadline`.
#[derive(Clone, Copy)]
struct OutputHold {
    revision: u64,
    deadline: Millis,
}

pub struct RoomDriver {
    room: Room,
    applied_totals: DisruptionTotals,
    output_hold: Option<OutputHold>,
    /// The revision that contains the latest result, until it is durable.
    provisional_revision: Option<u64>,
    /// Whether a [`SaveRequest`] has reported the room dirty since the last [`Self::write_snapshot`].
    is_dirty: bool,
    is_save_urgent: bool,
    is_watched: bool,
    /// Set from the time the feed misses a batch until it is sent a snapshot.
    is_feed_stale: bool,
    /// For each panic, the id of the room's game at that time, or an empty string.
    panicked_game_ids: Vec<String>,
}

impl RoomDriver {
    /// `totals` is the current value; earlier disruptions do not affect `room`. A room with a spectator delay starts
    /// [watched](Self::is_watched), because its feed must fill before the first spectator connects.
    pub fn new(now: Millis, room: Room, totals: DisruptionTotals) -> Self {
        let mut driver = Self {
            room,
            applied_totals: totals,
            output_hold: None,
            provisional_revision: None,
            is_dirty: false,
            is_save_urgent: false,
            is_watched: false,
            is_feed_stale: false,
            panicked_game_ids: Vec::new(),
        };
        if driver.room.spectator_delay_ms() > 0 {
            driver.set_watched(now, true);
        }
        driver
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    /// For use within a step, which delivers the resulting output.
    pub fn room_mut(&mut self) -> &mut Room {
        &mut self.room
    }

    /// Compensates for any increase in `totals`, runs `action`, and delivers the room's output to `sink`.
    pub fn run_step<Sink: RoomSink, T>(
        &mut self,
        now: Millis,
        totals: DisruptionTotals,
        sink: &mut Sink,
        action: impl FnOnce(&mut Self, &mut Sink) -> T,
    ) -> T {
        self.apply_disruptions(now, totals);
        let result = action(self, sink);
        self.flush_outputs(now, sink);
        result
    }

    /// [`Self::run_step`] with recovery from a panic. A second panic in one game voids that game, and the fourth
    /// panic overall closes the room. `generate_seed` seeds the restored room.
    pub fn try_run_step<Sink: RoomSink, T>(
        &mut self,
        now: Millis,
        totals: DisruptionTotals,
        sink: &mut Sink,
        generate_seed: impl FnMut() -> Seed,
        action: impl FnOnce(&mut Self, &mut Sink) -> T,
    ) -> Result<T, RoomPanicked> {
        catch_unwind(AssertUnwindSafe(|| self.run_step(now, totals, sink, action))).map_err(|_| {
            self.recover_from_panic(now, generate_seed);
            RoomPanicked
        })
    }

    fn apply_disruptions(&mut self, now: Millis, totals: DisruptionTotals) {
        let previous = std::mem::replace(&mut self.applied_totals, totals);
        if totals.stalled_ms > previous.stalled_ms {
            let duration_ms = totals.stalled_ms - previous.stalled_ms;
            self.room.recover_from_stall(now, duration_ms);
            if let Some(hold) = &mut self.output_hold {
                hold.deadline += duration_ms;
            }
        }
        // On every step, because a ready deadline can be set after the failure that postpones it.
        if totals.admission_failed_until > 0 {
            self.room.postpone_no_show(totals.admission_failed_until);
        }
    }

    #[cold]
    fn recover_from_panic(&mut self, now: Millis, generate_seed: impl FnMut() -> Seed) {
        let game_id = self.room.game_session().map(|session| session.id().to_owned()).unwrap_or_default();
        let is_repeat = self.panicked_game_ids.contains(&game_id);
        let recovery = if is_repeat { RecoveryMode::Void } else { RecoveryMode::Resume };
        self.panicked_game_ids.push(game_id);
        let panic_count = self.panicked_game_ids.len();
        tracing::error!(panics = panic_count, "a room panicked");
        match restore_room(now, self.room.last_snapshot(), recovery, generate_seed) {
            Some(room) if panic_count < MAX_PANIC_COUNT => self.room = room,
            _ => self.room.close(room_closed_error()),
        }
        if self.provisional_revision.is_some() {
            self.room.mark_results_provisional();
        }
        self.is_feed_stale = self.is_watched;
    }

    /// Stores the room's events, and routes its other output unless that is held. Every step ends with this.
    pub fn flush_outputs(&mut self, now: Millis, sink: &mut impl RoomSink) {
        self.store_events(now, sink);
        if self.room.take_new_game_flag() {
            let revision = self.room.last_snapshot().revision + u64::from(self.room.has_unsaved_game());
            self.hold_output(revision, now + NEW_GAME_TIMEOUT_MS);
        }
        if self.output_hold.is_some_and(|hold| now < hold.deadline) && !self.room.is_closed() {
            return;
        }
        self.output_hold = None;
        for output in self.room.take_outputs() {
            match output {
                Output::Send(connection, message) => sink.send_message(connection, &message),
                Output::Multicast(connections, message) => sink.multicast_message(connections, &message),
                Output::Deltas(deltas, recipients) => sink.send_deltas(deltas, recipients),
                Output::Publish(_) if self.is_feed_stale => {}
                Output::Publish(batch) => self.is_feed_stale = !sink.publish_batch(batch),
                Output::Close(connection) => sink.close_connection(connection),
                Output::RequestBot(level) => sink.request_bot(level),
            }
        }
        sink.flush_connections();
    }

    fn store_events(&mut self, now: Millis, sink: &mut impl RoomSink) {
        for event in self.room.take_events() {
            self.room.take_snapshot();
            if let RoomEvent::Concluded { .. } = event {
                let revision = self.room.last_snapshot().revision;
                self.provisional_revision = Some(revision);
                self.hold_output(revision, now + DURABILITY_TIMEOUT_MS);
            }
            sink.store_event(now, event, &self.room);
        }
    }

    fn hold_output(&mut self, revision: u64, deadline: Millis) {
        // An existing deadline is retained, so that consecutive new games cannot hold output indefinitely.
        let deadline = self.output_hold.map_or(deadline, |hold| hold.deadline);
        self.output_hold = Some(OutputHold { revision, deadline });
        self.is_save_urgent = true;
    }

    /// When a step must next call [`Self::handle_timeout`]. This scans every board and member.
    pub fn next_deadline(&self, now: Millis) -> Option<Millis> {
        let feed_retry_at = self.is_feed_stale.then_some(now + FEED_RETRY_INTERVAL_MS);
        let hold_deadline = self.output_hold.map(|hold| hold.deadline);
        [self.room.next_deadline(), feed_retry_at, hold_deadline].into_iter().flatten().min()
    }

    /// Handles every deadline up to `now`, and resynchronizes a stale feed. Call within a step.
    pub fn handle_timeout(&mut self, now: Millis, sink: &mut impl RoomSink) {
        self.room.handle_timeout(now);
        if self.is_feed_stale && sink.has_feed_capacity() {
            // Discards the batches that precede the snapshot.
            self.flush_outputs(now, sink);
            self.is_feed_stale = false;
            self.room.set_watched(now, self.is_watched);
        }
    }

    /// Starts or stops the spectator feed. Every call with `true` publishes a snapshot. Call within a step.
    pub fn set_watched(&mut self, now: Millis, is_watched: bool) {
        self.is_watched = is_watched;
        self.room.set_watched(now, is_watched);
    }

    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    /// Call once after each step.
    pub fn take_save_request(&mut self) -> SaveRequest {
        SaveRequest {
            is_newly_dirty: !std::mem::replace(&mut self.is_dirty, true),
            is_urgent: std::mem::take(&mut self.is_save_urgent),
        }
    }

    /// Passes `write` the changes since the previous snapshot, if any, or the complete room if `is_checkpoint`.
    /// A closed room writes nothing. Returns the revision to pass to [`Self::handle_durable_revision`] after the
    /// commit, if output or a result is waiting for it.
    pub fn write_snapshot(&mut self, is_checkpoint: bool, write: impl FnOnce(&RoomSnapshot)) -> Option<u64> {
        self.is_dirty = false;
        if self.room.is_closed() {
            return None;
        }
        let update = self.room.take_snapshot();
        let complete = self.room.last_snapshot();
        if let Some(snapshot) = if is_checkpoint { Some(complete) } else { update.as_ref() } {
            write(snapshot);
        }
        (self.output_hold.is_some() || self.provisional_revision.is_some()).then_some(complete.revision)
    }

    /// Releases the new game or the result that was waiting for `durable_revision`. Call within a step.
    pub fn handle_durable_revision(&mut self, durable_revision: u64) {
        self.output_hold.take_if(|hold| hold.revision <= durable_revision);
        if self.provisional_revision.take_if(|revision| *revision <= durable_revision).is_some() {
            self.room.confirm_results();
        }
    }

    /// Whether the room's settings, members, connections, status or score may have changed since the last call, or
    /// the room has closed. It is `true` at first and after a rollback. Input, chat and pings do not set it.
    pub fn take_summary_change(&mut self) -> bool {
        self.room.take_summary_change()
    }
}

/// Like [`Room::restore`], but logs the error and returns `None` if `snapshot` is unreadable. A game whose input log
/// panics on replay is voided, so that one bug cannot fail every restart.
pub fn restore_room(
    now: Millis,
    snapshot: &RoomSnapshot,
    recovery: RecoveryMode,
    mut generate_seed: impl FnMut() -> Seed,
) -> Option<Room> {
    let seed = generate_seed();
    match catch_unwind(|| Room::restore(now, snapshot, seed, recovery)) {
        Ok(Ok(room)) => Some(room),
        Ok(Err(error)) => {
            tracing::error!(kind = ?error.classify(), "a room cannot be read; it stays in the journal");
            None
        }
        Err(_) if recovery == RecoveryMode::Resume => {
            restore_room(now, snapshot, RecoveryMode::Void, generate_seed)
        }
        Err(_) => None,
    }
}
