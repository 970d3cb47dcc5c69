//! A room as a state machine. It takes messages and the time; a [`RoomDriver`](crate::driver::RoomDriver) delivers
//! its output.

mod broadcast;
mod event;
mod game_session;
mod lobby;
mod members;
mod mode;
mod reconnect_window;
mod set;
mod snapshot;
mod state;

use downstack_engine::{Rules, Seed};
use downstack_protocol::http::{GameRecord, PlayerId};
use downstack_protocol::{
    ApiError, ClientMessage, ErrorCode, MemberId, Millis, Role, RoomInfo, RoomSettings, RoomStatus,
    ServerMessage,
};

pub(crate) use self::broadcast::Output;
pub use self::event::{FinishedGame, RoomEvent, SetOutcome};
pub use self::game_session::GameSession;
pub use self::members::Identity;
pub use self::mode::scheduled::{MatchSide, ScheduledMatch, SetAttempt};
pub use self::mode::solo::SoloKind;
use self::mode::{RoomMode, scheduled::ScheduledMode, solo::SoloMode};
use self::reconnect_window::{MIN_WAIT_AFTER_STALL_MS, RECONNECT_TIMEOUT_MS, ReconnectWindow};
use self::set::Set;
use self::snapshot::SnapshotTracker;
pub use self::snapshot::{RecoveryMode, RoomSnapshot};
use self::state::RoomState;
use crate::rate_limit::RateLimit;

/// Identifies a socket or a hosted bot's channel. Ids increase in the order that connections open.
pub type ConnectionId = u64;

/// The error for any request to a room that has closed.
pub fn room_closed_error() -> ApiError {
    ErrorCode::UnknownRoom.with_message("This room has closed.")
}

pub struct Room {
    state: RoomState,
    mode: RoomMode,
    /// Each broadcast sends the whole [`RoomInfo`] to everyone, so one member must not be able to flood the rest.
    info_rate_limit: RateLimit<10, 250>,
    empty_since: Option<Millis>,
    reconnect_window: Option<ReconnectWindow>,
    snapshots: SnapshotTracker,
    is_closed: bool,
}

impl Room {
    /// Creates a casual room. `settings` must have been [validated](RoomSettings::validate_and_normalize).
    pub fn new(now: Millis, code: String, settings: RoomSettings, seed: Seed) -> Self {
        Self::from_parts(now, RoomState::new(code, settings, seed), RoomMode::Casual)
    }

    /// `rules` must be valid. The first game starts when `identity` joins.
    pub fn new_solo(
        now: Millis,
        code: String,
        rules: Rules,
        seed: Seed,
        identity: Identity,
        kind: SoloKind,
    ) -> Self {
        let mut state = RoomState::new(code, kind.build_room_settings(rules), seed);
        let mode = SoloMode::new(state.reserve_seat(now, identity, false), kind);
        Self::from_parts(now, state, RoomMode::Solo(Box::new(mode)))
    }

    pub fn new_scheduled(
        now: Millis,
        code: String,
        settings: RoomSettings,
        seed: Seed,
        scheduled_match: ScheduledMatch,
    ) -> Self {
        let mut state = RoomState::new(code, settings, seed);
        let mode = ScheduledMode::new(now, scheduled_match, &mut state);
        let mut room = Self::from_parts(now, state, RoomMode::Scheduled(Box::new(mode)));
        room.run_transitions(now);
        room
    }

    fn from_parts(now: Millis, state: RoomState, mode: RoomMode) -> Self {
        Self {
            state,
            mode,
            info_rate_limit: RateLimit::default(),
            empty_since: Some(now),
            reconnect_window: None,
            snapshots: SnapshotTracker::default(),
            is_closed: false,
        }
    }

    pub fn handle_message(&mut self, now: Millis, connection: ConnectionId, message: ClientMessage) {
        // A replaced connection may still have messages in flight.
        let Some(member_id) = self.state.members.find_by_connection(connection) else { return };
        let result = match message {
            ClientMessage::Ping(ping) => {
                let pong = ServerMessage::Pong { ping, now_ms: now };
                return self.state.broadcast.send_to_connection(connection, pong);
            }
            ClientMessage::Inputs(_)
            | ClientMessage::Away
            | ClientMessage::Back
            | ClientMessage::Targeting(_)
            | ClientMessage::Mismatch { .. } => self.state.handle_game_message(now, member_id, message),
            _ => self.handle_lobby_message(now, member_id, message),
        };
        if let Err(error) = result {
            self.state.broadcast.send_to_connection(connection, ServerMessage::Error(error));
        }
        self.run_transitions(now);
    }

    /// The runtime measures round trips itself, because a browser suspends the timers of a hidden tab.
    pub fn set_round_trip(&mut self, connection: ConnectionId, round_trip_ms: Millis) {
        let Some(member_id) = self.state.members.find_by_connection(connection) else { return };
        self.state.members.get_mut(member_id).round_trip_ms = round_trip_ms;
        if let Some((session, seat, _)) = self.state.find_game_seat(member_id) {
            session.set_round_trip(seat, round_trip_ms);
        }
    }

    /// Sets whether the feed has a subscriber. Every call with `true` publishes a snapshot.
    pub(crate) fn set_watched(&mut self, now: Millis, is_watched: bool) {
        self.run_transitions(now);
        self.state.refresh_broadcast_boards();
        self.state.broadcast.set_watched(is_watched);
        self.run_transitions(now);
    }

    /// When [`Self::handle_timeout`] must next be called.
    pub(crate) fn next_deadline(&self) -> Option<Millis> {
        let state = &self.state;
        let deadlines = [
            state.set.as_ref().filter(|_| !self.is_halted()).and_then(Set::next_deadline),
            state.is_info_dirty.then(|| self.info_rate_limit.next_available_at()),
            state.members.next_deadline(state.is_playing()),
            self.mode.next_deadline(),
            self.reconnect_window.map(ReconnectWindow::next_deadline),
            state.broadcast.next_deadline(),
            self.close_deadline(),
        ];
        deadlines.into_iter().flatten().min()
    }

    pub(crate) fn handle_timeout(&mut self, now: Millis) {
        let state = &mut self.state;
        if let Some(set) = &mut state.set {
            set.session.handle_timeout(now, &mut state.broadcast);
        }
        if state.members.remove_expired(now, state.is_playing()) {
            state.mark_changed();
        }
        self.run_transitions(now);
        self.state.broadcast.handle_timeout(now);
        if self.close_deadline().is_some_and(|deadline| deadline <= now) {
            self.mode.handle_room_expiry(now, &mut self.state);
            self.close(room_closed_error());
        }
    }

    /// Closes the room immediately. A running game gets no result.
    pub fn close(&mut self, reason: ApiError) {
        let state = &mut self.state;
        (self.is_closed, state.is_summary_dirty) = (true, true);
        state.broadcast.broadcast_message(ServerMessage::Error(reason));
        state.members.connections().for_each(|connection| state.broadcast.close_connection(connection));
    }

    fn close_deadline(&self) -> Option<Millis> {
        Some(self.empty_since? + self.mode.empty_room_ttl_ms(&self.state) + self.spectator_delay_ms())
    }

    /// Runs the transitions that the latest change has enabled, and broadcasts the resulting [`RoomInfo`].
    fn run_transitions(&mut self, now: Millis) {
        self.mode.conclude_game(now, &mut self.state);
        if self.state.is_info_dirty {
            self.state.members.assign_teams(self.state.settings.teams);
        }
        self.mode.run_transitions(now, &mut self.state);
        self.update_halt(now);
        if !self.is_halted() {
            self.state.start_next_game_if_due(now, self.mode.fixed_seed());
        }
        self.snapshots.is_state_dirty |= self.state.is_info_dirty;
        if self.state.is_info_dirty && self.info_rate_limit.try_acquire(now) {
            self.state.is_info_dirty = false;
            self.state.broadcast.broadcast_message(ServerMessage::Room(Box::new(self.info())));
        }
        // A delayed feed runs even without subscribers, so it does not keep the room open.
        let has_spectators = self.state.broadcast.is_watched() && self.spectator_delay_ms() == 0;
        let is_empty = !has_spectators
            && self.pending_match().is_none()
            && !self.state.members.has_external_connection();
        self.empty_since = is_empty.then(|| self.empty_since.unwrap_or(now));
    }

    /// Call before anything else if the process did not run for the `duration_ms` up to `now`.
    pub(crate) fn recover_from_stall(&mut self, now: Millis, duration_ms: Millis) {
        self.reconnect_window = Some(ReconnectWindow::new(now, MIN_WAIT_AFTER_STALL_MS));
        self.update_halt(now.saturating_sub(duration_ms));
        self.state.members.postpone_expiry(now, duration_ms);
        self.empty_since = self.empty_since.map(|since| now.min(since + duration_ms));
        self.mode.postpone_ready_deadline(&mut self.state, |deadline, _| {
            (deadline + duration_ms).max(now + RECONNECT_TIMEOUT_MS)
        });
        self.run_transitions(now);
    }

    /// Call if the server could not authenticate players at `failed_at`. While a player is disconnected, the ready
    /// timeout restarts from that time.
    pub(crate) fn postpone_no_show(&mut self, failed_at: Millis) {
        if self.state.members.has_disconnected_player() {
            self.mode.postpone_ready_deadline(&mut self.state, |deadline, timeout_ms| {
                deadline.max(failed_at + timeout_ms)
            });
        }
    }

    /// Call when the server cannot authenticate a join. A running game halts if the join may be from its player.
    pub fn handle_admission_failure(&mut self, now: Millis, seat_token: Option<&str>) {
        let token_holder = seat_token.and_then(|token| self.state.members.find_by_seat_token(token));
        let may_be_from_player = self.state.members.iter().any(|member| {
            let may_be_sender = member.is_reserved || Some(member.public.id) == token_holder;
            may_be_sender && member.public.role == Role::Player && !member.public.connected
        });
        if may_be_from_player {
            self.reconnect_window = Some(ReconnectWindow::new(now, 0));
            self.run_transitions(now);
        }
    }

    /// Stops the clocks for a referee's pause or a reconnect window, and restarts them after it.
    fn update_halt(&mut self, now: Millis) {
        self.reconnect_window =
            self.reconnect_window.and_then(|window| window.advance_to(now, &self.state.members));
        let is_halted = self.is_halted();
        if let Some(set) = &mut self.state.set {
            set.session.set_halted(now, is_halted, &mut self.state.broadcast);
        }
    }

    fn is_halted(&self) -> bool {
        self.reconnect_window.is_some_and(ReconnectWindow::is_waiting) || self.mode.is_paused()
    }

    /// Applies the organisers' changes: a claimed or renamed entrant, a hold, a pause, or different staff.
    pub fn update_scheduled_match(&mut self, now: Millis, scheduled_match: ScheduledMatch) {
        if let Some(mode) = self.mode.as_scheduled_mut() {
            mode.update_match(now, scheduled_match, &mut self.state);
            self.run_transitions(now);
        }
    }

    /// Call before another player is dealt the piece sequence of the solo game `game_id`, which they could disclose.
    pub fn mark_pieces_exposed(&mut self, now: Millis, game_id: &str) {
        if self.state.is_playing()
            && self.game_session().map(GameSession::id) == Some(game_id)
            && let Some(mode) = self.mode.as_solo_mut()
        {
            mode.mark_pieces_exposed(&mut self.state);
            self.run_transitions(now);
        }
    }

    /// The id, rules and seed for a challenge based on `player`'s solo game. The seed must not leave the server.
    pub fn find_challenge_setup(&self, player: PlayerId) -> Option<(String, Rules, Seed)> {
        self.mode.as_solo()?.find_challenge_setup(player, &self.state)
    }

    pub(crate) fn take_outputs(&mut self) -> impl Iterator<Item = Output> {
        self.state.broadcast.take_outputs()
    }

    pub(crate) fn take_events(&mut self) -> Vec<RoomEvent> {
        std::mem::take(&mut self.state.events)
    }

    /// Whether a game has started since the last call. Its pieces should not be sent until it is durable.
    pub(crate) fn take_new_game_flag(&mut self) -> bool {
        std::mem::take(&mut self.state.has_new_game)
    }

    pub(crate) fn take_summary_change(&mut self) -> bool {
        std::mem::take(&mut self.state.is_summary_dirty)
    }

    /// Call once every result is durable. Until then, clients see results as provisional.
    pub(crate) fn confirm_results(&mut self) {
        self.state.broadcast.clear_provisional();
    }

    /// For a room restored from a revision whose results are not yet durable.
    pub(crate) fn mark_results_provisional(&mut self) {
        self.state.broadcast.mark_provisional();
    }

    pub fn has_provisional_result(&self) -> bool {
        self.state.broadcast.is_provisional()
    }

    pub fn code(&self) -> &str {
        &self.state.code
    }

    pub fn info(&self) -> RoomInfo {
        let state = &self.state;
        RoomInfo {
            code: state.code.clone(),
            settings: state.settings.clone(),
            status: self.status(),
            host: self.host(),
            members: state.members.to_public_members(),
            score: state.set.as_ref().map(Set::collect_scores).unwrap_or_default(),
            result: state.set.as_ref().and_then(Set::result).or(self.mode.walkover()),
            kind: self.mode.to_room_kind(),
        }
    }

    fn host(&self) -> Option<MemberId> {
        self.state.members.host.filter(|_| self.mode.has_host())
    }

    pub fn status(&self) -> RoomStatus {
        self.state.compute_status(self.mode.walkover())
    }

    /// Whether the room belongs in the public room list.
    pub fn is_listed(&self) -> bool {
        self.state.settings.public
            && (self.state.members.has_external_connection() || self.state.is_playing())
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn games(&self) -> &[GameRecord] {
        &self.state.games
    }

    /// The running game, or else the most recent one.
    pub fn game_session(&self) -> Option<&GameSession> {
        self.state.game_session()
    }

    pub fn scheduled_match(&self) -> Option<&ScheduledMatch> {
        self.mode.scheduled_match()
    }

    fn pending_match(&self) -> Option<&ScheduledMatch> {
        self.scheduled_match().filter(|_| self.status() != RoomStatus::Finished)
    }

    /// Whether `player` is a side of this room's scheduled match, and that match has not finished.
    pub fn has_pending_match(&self, player: PlayerId) -> bool {
        self.pending_match()
            .is_some_and(|pending| pending.sides.iter().any(|side| side.player == Some(player)))
    }

    pub fn spectator_delay_ms(&self) -> Millis {
        self.scheduled_match().map_or(0, |scheduled_match| scheduled_match.spectator_delay_ms)
    }
}
