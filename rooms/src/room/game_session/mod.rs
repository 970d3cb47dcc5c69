//! One networked game. The engine applies the rules; the session validates and schedules input against the room's
//! clock.

mod input;
mod log;
mod pauses;
mod seat;
mod speed_check;

use downstack_engine::{Board, Event, Game, Input, Seat, Targeting, Tick, Verdict};
use downstack_protocol::{
    BoardDelta, BoardState, BoardView, Change, ClientMessage, Clock, FinalBoardState, GameView, InputLog,
    MemberId, Millis, Recording, Replay, ReplayStep, SeatClock, ServerMessage, SetScore, StateCause,
};

use self::log::GameLog;
use self::seat::SeatState;
use self::speed_check::SpeedCheck;
use super::ConnectionId;
use super::broadcast::Broadcast;
use super::snapshot::v1;

/// Added to the epoch by a restore. Corrections increment the epoch without a snapshot, but never this often in a game.
const RESTORE_EPOCH_INCREMENT: u32 = 1 << 20;

fn countdown_ms(board_count: usize) -> Millis {
    if board_count == 1 { 1000 } else { 3000 }
}

/// Records the pieces that the latest step of `seat` locked.
fn record_locks(speed_check: &mut SpeedCheck, game: &Game, seat: Seat) {
    for _ in game.events().iter().filter(|event| matches!(event, Event::Locked { .. })) {
        speed_check.record_lock(game.board(seat).tick());
    }
}

pub struct SeatSetup {
    pub score: SetScore,
    pub connection: Option<ConnectionId>,
    pub pause_budget_ms: Millis,
    pub round_trip_ms: Millis,
}

pub struct GameSession {
    id: String,
    /// By seat, with their wins before this game.
    players: Vec<SetScore>,
    log: GameLog,
    game: Game,
    seats: Vec<SeatState>,
    /// Continues from the room's previous game, so that late input for that game has a stale epoch.
    next_epoch: u32,
    /// Whether a step has created remote events that have not been sent to their receivers.
    has_unsent_remote_events: bool,
    /// Whether a referee's pause or a reconnect window has stopped every clock.
    is_halted: bool,
    /// Computing a verdict scans every board, so it is skipped while this is `true`.
    is_contested: bool,
    verdict: Option<Verdict>,
    /// Set from the verdict until [`Self::take_replay`].
    replay: Option<Box<Replay>>,
}

impl GameSession {
    pub(super) fn start(
        now: Millis,
        id: String,
        recording: Recording,
        setups: Vec<SeatSetup>,
        next_epoch: u32,
        broadcast: &mut Broadcast,
    ) -> Self {
        let clock = Clock::Running { tick: 0, from_ms: now + countdown_ms(setups.len()) };
        let mut session =
            Self::new(id, recording.create_game(), GameLog::new(recording), &setups, next_epoch, |_| clock);
        session.broadcast_game_view(broadcast);
        for (seat, setup) in session.game.seats().zip(&setups) {
            setup.connection.into_iter().for_each(|connection| broadcast.set_seat(connection, seat));
            session.send_board_state(now, seat, StateCause::Start, broadcast);
        }
        for (seat, _) in session.game.seats().zip(&setups).filter(|(_, setup)| setup.connection.is_none()) {
            session.pause_for_player(now, seat, broadcast);
        }
        session
    }

    /// Replays `input_log`. The session starts halted, in an epoch that makes clients discard any input after the log.
    pub(super) fn restore(
        now: Millis,
        stored: v1::GameSession,
        input_log: InputLog,
        pause_budgets_ms: &[Millis],
        broadcast: &mut Broadcast,
    ) -> Self {
        let log = GameLog::restore(stored.initial_recording, stored.checkpoint, input_log);
        let mut game = log.create_game();
        let mut speed_checks = vec![SpeedCheck::default(); game.seats().len()];
        for (seat, step) in log.input_log().steps() {
            step.apply_to_game(&mut game, seat).expect("an input log contains only steps that were applied");
            record_locks(&mut speed_checks[usize::from(seat)], &game, seat);
        }
        let to_setup = |(score, &pause_budget_ms)| SeatSetup {
            score,
            connection: None,
            pause_budget_ms,
            round_trip_ms: 0,
        };
        let setups: Vec<SeatSetup> = stored.players.into_iter().zip(pause_budgets_ms).map(to_setup).collect();
        let epoch = stored.next_epoch.saturating_add(RESTORE_EPOCH_INCREMENT);
        let mut session = Self::new(stored.id, game, log, &setups, epoch + 1, |board| Clock::Stopped {
            tick: board.tick(),
        });
        for (state, speed_check) in session.seats.iter_mut().zip(speed_checks) {
            (state.epoch, state.min_replay_epoch, state.last_sent_tick) = (epoch, epoch, state.view.tick);
            state.speed_check = speed_check;
        }
        (session.is_halted, session.has_unsent_remote_events) = (true, true);
        session.broadcast_game_view(broadcast);
        session.flush_remote_events(now, broadcast);
        session
    }

    pub(super) fn to_stored(&self) -> v1::GameSession {
        v1::GameSession {
            id: self.id.clone(),
            players: self.players.clone(),
            initial_recording: self.log.to_initial_recording(),
            next_epoch: self.next_epoch,
            checkpoint: self.log.checkpoint_snapshot().cloned(),
        }
    }

    fn new(
        id: String,
        game: Game,
        log: GameLog,
        setups: &[SeatSetup],
        next_epoch: u32,
        initial_clock: impl Fn(&Board) -> Clock,
    ) -> Self {
        let seats = game.seats().zip(setups).map(|(seat, setup)| {
            let timing = SeatClock {
                clock: initial_clock(game.board(seat)),
                pause_budget_ms: setup.pause_budget_ms,
                absent_since_ms: None,
            };
            SeatState::new(game.board(seat), timing, setup.round_trip_ms)
        });
        Self {
            id,
            players: setups.iter().map(|setup| setup.score.clone()).collect(),
            log,
            seats: seats.collect(),
            is_contested: game.is_contested(),
            verdict: game.compute_verdict(),
            game,
            next_epoch,
            has_unsent_remote_events: false,
            is_halted: false,
            replay: None,
        }
    }

    fn broadcast_game_view(&self, broadcast: &mut Broadcast) {
        let mut knockouts = vec![0; self.seats.len()];
        self.game
            .seats()
            .filter_map(|seat| self.game.find_knockout_attacker(seat))
            .for_each(|attacker| knockouts[usize::from(attacker)] += 1);
        broadcast.broadcast_message(ServerMessage::Game(Box::new(GameView {
            id: self.id.clone(),
            rules: *self.game.rules(),
            players: self.players.clone(),
            boards: self.board_views().cloned().collect(),
            clocks: self.collect_clocks(),
            knockouts,
            verdict: self.verdict.clone(),
        })));
    }

    pub(super) fn handle_message(
        &mut self,
        now: Millis,
        seat: Seat,
        message: ClientMessage,
        broadcast: &mut Broadcast,
    ) {
        match message {
            _ if self.verdict.is_some() => {}
            ClientMessage::Inputs(batch) => self.process_batches(now, seat, Some(batch), broadcast),
            ClientMessage::Targeting(targeting) if targeting != self.game.targeting(seat) => {
                self.apply_step(seat, ReplayStep::Target(targeting));
                self.flush_remote_events(now, broadcast);
            }
            ClientMessage::Away => self.handle_unresponsive_player(now, seat, broadcast),
            ClientMessage::Back => self.end_pause_for_player(now, seat, broadcast),
            ClientMessage::Mismatch { epoch } if epoch == self.seat(seat).epoch => {
                tracing::debug!(
                    seat,
                    tick = self.game.board(seat).tick(),
                    "client reported a board checksum mismatch"
                );
                self.send_board_state(now, seat, StateCause::Mismatch, broadcast);
            }
            _ => {}
        }
    }

    fn apply_all_remote_events(&mut self, seat: Seat) {
        while self.apply_input(seat, Input::ApplyRemoteEvent) {}
    }

    /// Returns whether the board accepted `input`.
    fn apply_input(&mut self, seat: Seat, input: Input) -> bool {
        let is_applied = self.apply_step(seat, ReplayStep::Input(input));
        if is_applied && input == Input::ApplyRemoteEvent {
            self.seat_mut(seat).remote_event_deadlines.pop_front();
        }
        is_applied
    }

    fn finish_tick(&mut self, seat: Seat) {
        self.apply_step(seat, ReplayStep::FinishTick);
        self.seat_mut(seat).key_count_in_tick = 0;
    }

    /// Every change to the game goes through this, so that the input log and the board views are complete.
    fn apply_step(&mut self, seat: Seat, step: ReplayStep) -> bool {
        if step.apply_to_game(&mut self.game, seat).is_err() {
            return false;
        }
        self.log.append_step(seat, step, &self.game);
        let (state, events) = (&mut self.seats[usize::from(seat)], self.game.events());
        record_locks(&mut state.speed_check, &self.game, seat);
        state.view.record_changes(self.game.board(seat), events, &mut state.changes);
        let may_create_remote_event = |event: &Event| match event {
            Event::Locked { .. } => self.game.targeting(seat) != Targeting::Random,
            event => matches!(event, Event::Attacked { .. } | Event::SwapTriggered { .. } | Event::Ended),
        };
        self.has_unsent_remote_events |=
            matches!(step, ReplayStep::Target(_)) || events.iter().any(may_create_remote_event);
        true
    }

    /// Sends the changes from the latest steps of `seat`, and broadcasts the verdict if the game has ended.
    fn publish_changes(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        self.flush_remote_events(now, broadcast);
        let state = self.seat_mut(seat);
        let tick = state.view.tick;
        let has_ended = state.changes.iter().any(|(_, change)| matches!(change, Change::End(_)));
        if std::mem::replace(&mut state.last_sent_tick, tick) != tick || !state.changes.is_empty() {
            broadcast.send_delta(now, BoardDelta { seat, tick, changes: std::mem::take(&mut state.changes) });
            if broadcast.is_unbatched() {
                self.game
                    .seats()
                    .filter(|&other| other != seat)
                    .for_each(|other| self.send_ack_if_due(now, other, true, broadcast));
            }
        }
        if let Some(by) = self.game.find_knockout_attacker(seat).filter(|_| has_ended) {
            broadcast.broadcast_message(ServerMessage::KnockOut { seat, by });
        }
        if has_ended {
            self.is_contested = self.game.is_contested();
        }
        if !self.is_contested {
            self.verdict = self.game.compute_verdict();
        }
        if let Some(verdict) = &self.verdict {
            let min_cost_ms = self.min_pause_cost_ms();
            self.seats.iter_mut().for_each(|state| _ = state.end_absence(now, min_cost_ms));
            self.replay = Some(Box::new(Replay {
                id: self.id.clone(),
                names: self.players.iter().map(|player| player.name.clone()).collect(),
                verdict: verdict.clone(),
                final_states: self
                    .game
                    .seats()
                    .map(|seat| FinalBoardState::from_board(self.game.board(seat)))
                    .collect(),
                recording: self.log.recording().clone(),
            }));
            broadcast.mark_provisional();
            broadcast.broadcast_message(ServerMessage::Verdict(verdict.clone()));
        } else if self.active_tick(seat).is_none() {
            self.end_pause_for_player(now, seat, broadcast);
        }
    }

    fn flush_remote_events(&mut self, now: Millis, broadcast: &mut Broadcast) {
        if std::mem::take(&mut self.has_unsent_remote_events) {
            for (receiver, state) in self.game.seats().zip(&mut self.seats) {
                let stream = self.game.stream(receiver);
                for &remote_event in stream.inbox.iter().skip(state.remote_event_deadlines.len()) {
                    state.record_remote_event_sent(now, &stream.board, remote_event.sent_tick);
                    broadcast.send_to_seat(receiver, ServerMessage::RemoteEvent(remote_event));
                }
            }
        }
    }

    fn send_board_state(&mut self, now: Millis, seat: Seat, cause: StateCause, broadcast: &mut Broadcast) {
        // The board state includes its inbox, so a remote event sent after it would be applied twice.
        self.flush_remote_events(now, broadcast);
        let (state, stream) = (&mut self.seats[usize::from(seat)], self.game.stream(seat));
        state.begin_epoch(self.next_epoch, &stream.board);
        self.next_epoch += 1;
        if cause != StateCause::Takeover {
            state.min_replay_epoch = state.epoch;
        }
        let state = BoardState {
            seat,
            epoch: state.epoch,
            min_replay_epoch: state.min_replay_epoch,
            cause,
            input_count: state.applied_input_count,
            stream: stream.clone(),
        };
        broadcast.send_to_seat(seat, ServerMessage::Board(Box::new(state)));
    }

    pub(super) fn take_over_seat(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        self.send_board_state(now, seat, StateCause::Takeover, broadcast);
    }

    pub(super) fn forfeit_seat(&mut self, now: Millis, seat: Seat, broadcast: &mut Broadcast) {
        if self.verdict.is_none() {
            self.apply_step(seat, ReplayStep::Forfeit);
            self.publish_changes(now, seat, broadcast);
        }
    }

    /// The current tick of the board in `seat`, or `None` if that board has ended.
    fn active_tick(&self, seat: Seat) -> Option<Tick> {
        let board = self.game.board(seat);
        board.end().is_none().then(|| board.tick())
    }

    pub(super) fn board_views(&self) -> impl Iterator<Item = &BoardView> {
        self.seats.iter().map(|seat| &seat.view)
    }

    fn collect_clocks(&self) -> Vec<SeatClock> {
        self.seats.iter().map(|seat| seat.timing).collect()
    }

    fn seat(&self, seat: Seat) -> &SeatState {
        &self.seats[usize::from(seat)]
    }

    fn seat_mut(&mut self, seat: Seat) -> &mut SeatState {
        &mut self.seats[usize::from(seat)]
    }

    pub(super) fn find_seat(&self, member: MemberId) -> Option<Seat> {
        self.players.iter().position(|player| player.member == member).map(|seat| seat as Seat)
    }

    /// A `max_drops_per_second` of 0 disables the limit.
    pub(super) fn set_drop_rate_limit(&mut self, seat: Seat, max_drops_per_second: u8) {
        self.seat_mut(seat).max_drops_per_second = max_drops_per_second;
    }

    pub(super) fn set_delayed_acks(&mut self, seat: Seat, accepts_delayed_acks: bool) {
        self.seat_mut(seat).accepts_delayed_acks = accepts_delayed_acks;
    }

    pub(super) fn set_round_trip(&mut self, seat: Seat, round_trip_ms: Millis) {
        self.seat_mut(seat).round_trip_ms = round_trip_ms;
    }

    pub(super) fn take_replay(&mut self) -> Option<Replay> {
        self.replay.take().map(|replay| *replay)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn next_epoch(&self) -> u32 {
        self.next_epoch
    }

    pub(super) fn input_log(&self) -> &InputLog {
        self.log.input_log()
    }

    /// Changes whenever [`Self::input_log`] starts from a different state.
    pub(super) fn input_log_key(&self) -> (&str, u32) {
        (&self.id, self.log.checkpoint_count())
    }

    pub(super) fn collect_pause_budgets_ms(&self) -> Vec<Millis> {
        self.seats.iter().map(|state| state.timing.pause_budget_ms).collect()
    }

    pub fn seat_clock(&self, seat: Seat) -> SeatClock {
        self.seat(seat).timing
    }

    /// Whether the board in `seat` has failed the [`SpeedCheck`].
    pub(super) fn is_too_fast(&self, seat: Seat) -> bool {
        self.seat(seat).speed_check.is_exceeded()
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    pub fn game(&self) -> &Game {
        &self.game
    }
}
