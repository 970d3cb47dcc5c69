//! A room on the real clock. The task that has a message for it locks it, runs it and writes its output directly to
//! the sockets, so an input crosses the server without a task switch.

use std::sync::{Arc, Weak};
use std::time::Duration;

use downstack_protocol::http::RoomListing;
use downstack_protocol::{ApiError, ClientMessage, ErrorCode, Join, Millis, ServerMessage};
use downstack_rooms::driver::{RoomDriver, RoomPanicked};
use downstack_rooms::room::{ConnectionId, Identity, Room, RoomSnapshot, room_closed_error};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tracing::Span;

use super::fan_out::{FanOut, FeedSender, SpectatorAccess, make_spectators_full_error};
use super::member_connections::{MemberConnection, MemberConnections};
use super::sink::{ResultHandler, ServerSink};
use super::{RoomContext, RoomSummary};
use crate::platform::clock::MonotonicClock;
use crate::platform::outbox::Outbox;
use crate::platform::tokens;

/// The timer's sleep when the room has no deadline.
const IDLE_SLEEP_MS: Millis = 3_600_000;
/// Computing the next deadline scans every board, so it is skipped if the timer expires within this time.
const NEAR_TIMER_MS: Millis = 100;

pub struct LiveRoom {
    pub code: String,
    pub watch_code: String,
    pub delay_ms: Millis,
    pub clock: MonotonicClock,
    span: Span,
    state: Mutex<State>,
    has_earlier_deadline: Notify,
    weak_self: Weak<Self>,
}

struct State {
    driver: RoomDriver,
    sink: ServerSink,
    timer_deadline: Millis,
    spectator_count: usize,
    /// Feeds to other nodes.
    feed_sender_count: usize,
}

impl LiveRoom {
    /// `serial_number` identifies the room in logs, which must not contain its code.
    pub(super) fn new(
        room: Room,
        serial_number: u64,
        context: Arc<RoomContext>,
        handle_result: ResultHandler,
    ) -> Arc<Self> {
        let (code, delay_ms, clock) = (room.code().into(), room.spectator_delay_ms(), context.clock);
        let (watch_code, now) = (context.write_queue.watch_codes.encode(room.code()), clock.now());
        let driver = RoomDriver::new(now, room, context.disruptions.measure_totals(now));
        let fan_out =
            driver.is_watched().then(|| FanOut::spawn(Duration::from_millis(delay_ms), watch_code.clone()));
        let connections = MemberConnections::default();
        let sink =
            ServerSink { context, handle_result, connections, fan_out, requested_bot_levels: Vec::new() };
        let room = Arc::new_cyclic(|weak_self| Self {
            code,
            watch_code,
            delay_ms,
            clock,
            span: tracing::debug_span!(parent: None, "room", serial_number),
            state: Mutex::new(State {
                driver,
                sink,
                timer_deadline: 0,
                spectator_count: 0,
                feed_sender_count: 0,
            }),
            has_earlier_deadline: Notify::new(),
            weak_self: weak_self.clone(),
        });
        room.update_room(|_, _| {});
        room
    }

    fn lock_if_open(&self) -> Result<MutexGuard<'_, State>, ApiError> {
        let state = self.state.lock();
        if state.driver.room().is_closed() {
            Err(room_closed_error())
        } else if state.sink.context.write_queue.is_closed() {
            Err(make_shutdown_error())
        } else {
            Ok(state)
        }
    }

    fn run_step<T>(
        &self,
        action: impl FnOnce(&mut RoomDriver, &mut ServerSink, Millis) -> T,
    ) -> Result<T, ApiError> {
        self.run_locked_step(&mut *self.lock_if_open()?, action)
    }

    fn run_locked_step<T>(
        &self,
        state: &mut State,
        action: impl FnOnce(&mut RoomDriver, &mut ServerSink, Millis) -> T,
    ) -> Result<T, ApiError> {
        let State { driver, sink, timer_deadline, spectator_count, .. } = state;
        let (_span, now) = (self.span.enter(), self.clock.now());
        let totals = sink.context.disruptions.measure_totals(now);
        let result = driver
            .try_run_step(now, totals, sink, tokens::generate_seed, |driver, sink| action(driver, sink, now));
        if result.is_err() {
            sink.connections.close_all();
            *timer_deadline = Millis::MAX;
        }
        let save_request = driver.take_save_request();
        if save_request.is_newly_dirty {
            sink.context.journal.mark_dirty(self.weak_self.clone());
        }
        if save_request.is_urgent {
            sink.context.journal.request_flush();
        }
        let is_closed = driver.room().is_closed();
        if is_closed {
            sink.fan_out = None;
            sink.context.summaries.remove(&self.code);
        } else if driver.take_summary_change() {
            sink.context
                .summaries
                .insert(self.code.clone(), self.build_summary(driver.room(), *spectator_count));
        }
        let is_timer_near = *timer_deadline <= now + NEAR_TIMER_MS;
        if is_closed || !is_timer_near && compute_timer_deadline(driver, now) < *timer_deadline {
            self.has_earlier_deadline.notify_one();
        }
        result.map_err(|RoomPanicked| {
            ErrorCode::Unavailable.with_message("The room had a fault, and has gone back a moment.")
        })
    }

    pub(super) fn build_listing(&self, room: &Room) -> RoomListing {
        let info = room.info();
        RoomListing {
            players: info.players().map(|player| player.name.clone()).collect(),
            code: info.code,
            watch_code: self.watch_code.clone(),
            name: info.settings.name,
            ruleset: info.settings.rules.ruleset,
            status: info.status,
            first_to: info.settings.first_to,
            seats: info.settings.seats,
        }
    }

    fn build_summary(&self, room: &Room, spectator_count: usize) -> RoomSummary {
        RoomSummary {
            listing: self.build_listing(room),
            is_public: room.info().settings.public,
            is_listed: room.is_listed(),
            online_players: room.connected_players().collect(),
            spectator_count,
        }
    }

    /// See [`RoomDriver::write_snapshot`].
    pub(super) fn write_snapshot(
        &self,
        is_checkpoint: bool,
        write: impl FnOnce(&RoomSnapshot),
    ) -> Option<u64> {
        self.state.lock().driver.write_snapshot(is_checkpoint, write)
    }

    pub(super) fn handle_durable_revision(&self, durable_revision: u64) {
        _ = self.run_step(|driver, _, _| driver.handle_durable_revision(durable_revision));
    }

    pub fn read<T>(&self, read: impl FnOnce(&Room) -> T) -> Result<T, ApiError> {
        self.lock_if_open().map(|state| read(state.driver.room()))
    }

    /// Runs `action` on behalf of the server. Does nothing if the room has closed.
    pub fn update_room(&self, action: impl FnOnce(&mut Room, Millis)) {
        _ = self.run_step(|driver, _, now| action(driver.room_mut(), now));
    }

    pub fn handle_join(
        &self,
        id: ConnectionId,
        connection: MemberConnection,
        identity: Identity,
        join: &Join,
    ) -> Result<(), ApiError> {
        self.run_step(|driver, sink, now| {
            driver.room_mut().handle_join(now, id, identity, join)?;
            // In the same step, or a snapshot could contain a bot's seat without the level to restart it at.
            if let MemberConnection::Bot { level, .. } = connection {
                driver.room_mut().set_bot_level(id, level);
            }
            sink.connections.insert(id, connection);
            Ok(())
        })?
    }

    /// Returns the levels of any bots that `message` requested.
    pub(super) fn handle_message(
        &self,
        id: ConnectionId,
        message: ClientMessage,
    ) -> Result<Vec<u8>, ApiError> {
        let state = &mut *self.lock_if_open()?;
        self.run_locked_step(state, |driver, _, now| driver.room_mut().handle_message(now, id, message))?;
        Ok(std::mem::take(&mut state.sink.requested_bot_levels))
    }

    pub fn handle_disconnect(&self, id: ConnectionId) {
        _ = self.run_step(|driver, sink, now| {
            sink.connections.remove(id);
            driver.room_mut().handle_disconnect(now, id);
        });
    }

    pub fn add_spectator(
        &self,
        outbox: &Arc<Outbox>,
        access: SpectatorAccess,
        limit: usize,
    ) -> Result<(), ApiError> {
        let state = &mut *self.lock_if_open()?;
        if state.spectator_count >= limit {
            return Err(make_spectators_full_error(limit));
        }
        self.run_locked_step(state, |driver, sink, now| {
            outbox.send_message(&ServerMessage::Welcome { now_ms: now - self.delay_ms, membership: None });
            self.ensure_feed(driver, sink, now).add_spectator(Arc::clone(outbox), access);
        })?;
        self.set_spectator_count(state, state.spectator_count + 1);
        Ok(())
    }

    pub fn remove_spectator(&self) {
        if let Ok(state) = self.lock_if_open().as_deref_mut() {
            self.set_spectator_count(state, state.spectator_count - 1);
            self.stop_feed_if_unused(state);
        }
    }

    fn set_spectator_count(&self, state: &mut State, spectator_count: usize) {
        state.spectator_count = spectator_count;
        if let Some(mut summary) = state.sink.context.summaries.get_mut(&self.code) {
            summary.spectator_count = spectator_count;
        }
    }

    pub fn add_feed_sender(&self, sender: FeedSender) -> Result<(), ApiError> {
        let state = &mut *self.lock_if_open()?;
        self.run_locked_step(state, |driver, sink, now| {
            self.ensure_feed(driver, sink, now).add_sender(sender)
        })?;
        state.feed_sender_count += 1;
        Ok(())
    }

    pub fn remove_feed_sender(&self) {
        if let Ok(state) = self.lock_if_open().as_deref_mut() {
            state.feed_sender_count -= 1;
            self.stop_feed_if_unused(state);
        }
    }

    fn ensure_feed<'a>(&self, driver: &mut RoomDriver, sink: &'a mut ServerSink, now: Millis) -> &'a FanOut {
        sink.fan_out.get_or_insert_with(|| {
            driver.set_watched(now, true);
            FanOut::spawn(Duration::ZERO, self.watch_code.clone())
        })
    }

    fn stop_feed_if_unused(&self, state: &mut State) {
        if state.spectator_count + state.feed_sender_count == 0 && self.delay_ms == 0 {
            _ = self.run_locked_step(state, |driver, sink, now| {
                sink.fan_out = None;
                driver.set_watched(now, false);
            });
        }
    }

    /// Handles the room's deadlines until it closes.
    pub(super) async fn run_timer_loop(&self) {
        loop {
            let deadline = {
                let Ok(mut state) = self.lock_if_open() else { return };
                // Marks the timer as near, so that this step does not notify it.
                state.timer_deadline = 0;
                let result = self.run_locked_step(&mut state, |driver, sink, now| {
                    driver.handle_timeout(now, sink);
                    // Flushing can start or end an output hold, or make the feed stale; each changes the deadline.
                    driver.flush_outputs(now, sink);
                    if driver.room().is_closed() { now } else { compute_timer_deadline(driver, now) }
                });
                let Ok(deadline) = result else { continue };
                state.timer_deadline = deadline;
                deadline
            };
            _ = tokio::time::timeout_at(
                self.clock.to_instant(deadline),
                self.has_earlier_deadline.notified(),
            )
            .await;
        }
    }
}

fn compute_timer_deadline(driver: &RoomDriver, now: Millis) -> Millis {
    driver.next_deadline(now).unwrap_or(now + IDLE_SLEEP_MS)
}

/// The room will be recovered, so the code must be one that clients retry.
pub(super) fn make_shutdown_error() -> ApiError {
    ErrorCode::Unavailable.with_message("The server is restarting.")
}

#[cfg(test)]
mod tests {
    use downstack_engine::{Input, Key, Rules, Ruleset};
    use downstack_protocol::InputBatch;
    use downstack_rooms::room::SoloKind;

    use super::*;
    use crate::services::disruptions::Disruptions;
    use crate::services::rate_limits::AdmissionControl;
    use crate::services::rooms::Journal;
    use crate::store::{Store, WriteQueue};

    #[tokio::test]
    async fn first_panic_restores_the_snapshot_second_voids_the_game_and_fourth_closes_the_room() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open_file(&Store::get_sqlite_path(directory.path())).await.unwrap();
        let (write_queue, clock) =
            (WriteQueue::start(store, Default::default()).await.unwrap(), MonotonicClock::start());
        let identity = Identity { player: Some(1), ..Identity::default() };
        let rules = Rules::versus(Ruleset::Modern);
        let room = Room::new_solo(clock.now(), "1".into(), rules, 1.into(), identity.clone(), SoloKind::Free);
        let context = RoomContext {
            clock,
            journal: Journal::open(Arc::clone(&write_queue)).await.unwrap().0,
            write_queue,
            disruptions: Disruptions::new(clock).into(),
            admission: AdmissionControl::new(Default::default()).into(),
            summaries: Default::default(),
        };
        let room = LiveRoom::new(room, 0, context.into(), Box::new(|_, _| {}));
        let (sender, receiver) = tokio::sync::mpsc::channel(64);
        room.handle_join(0, MemberConnection::Bot { sender, level: 1 }, identity, &Join::default()).unwrap();
        let drop_piece = |first_index| {
            let inputs = vec![(0, Input::Press(Key::HardDrop)), (0, Input::Release(Key::HardDrop))];
            room.handle_message(
                0,
                ClientMessage::Inputs(InputBatch { epoch: 0, first_index, inputs, tick: 0 }),
            )
            .unwrap();
        };
        let read_game = || {
            room.read(|room| {
                room.game_session()
                    .map(|session| (session.id().to_owned(), session.game().board(0).stats().pieces))
            })
        };
        let inject_panic = || room.update_room(|_, _| panic!("injected panic"));

        drop_piece(0);
        room.write_snapshot(false, |_| {});
        let saved_game = read_game().unwrap().unwrap();
        drop_piece(2);
        assert_eq!((saved_game.1, read_game().unwrap().unwrap().1), (1, 2));
        inject_panic();
        assert_eq!((read_game(), receiver.is_closed()), (Ok(Some(saved_game.clone())), true));
        inject_panic();
        let (id, piece_count) = read_game().unwrap().unwrap();
        assert!(id != saved_game.0 && piece_count == 0);
        inject_panic();
        inject_panic();
        assert_eq!(read_game(), Err(room_closed_error()));
    }
}
