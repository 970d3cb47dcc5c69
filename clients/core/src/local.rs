//! Solo and one-keyboard games, simulated locally with no server.

use downstack_ai::AiPlayer;
use downstack_engine::{
    Entrant, Game, Handling, Input, Key, KeySet, Random, RuleError, Rules, Ruleset, Seat, Seed, SoloMode,
    Tick, Verdict,
};
use downstack_protocol::{BOT_LEVELS, BoardDelta, BoardView, ReplayStep};
use serde::{Deserialize, Serialize};

use crate::frame::{BoardOverlay, BoardSink, FrameViewModel, Phase, PlayerDisplayInfo};
use crate::held_keys::reconcile_held_keys;
use crate::stats_format::{PlayerSummary, format_game_headline};
use crate::time::{TICK_MS, TimestampMs};

/// Humans can occupy only this many leading slots; bots can occupy up to `SEATS_MAX`.
const MAX_HUMAN_PLAYERS: usize = 3;
const SEATS_MAX: usize = downstack_protocol::SEATS_MAX as usize;
const SOLO_COUNTDOWN_MS: f64 = 1000.0;
const GROUP_COUNTDOWN_MS: f64 = 3000.0;
/// After a longer gap between frames, the missed ticks are skipped instead of simulated.
const CATCH_UP_TICKS_MAX: Tick = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Occupant {
    /// Pressing this slot's hard drop key occupies it, even during a game.
    Free,
    #[serde(rename = "person")]
    Human,
    Bot(u8),
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LocalSetup {
    pub rules: Rules,
    pub handling: Handling,
    /// From left to right. A single human slot is a solo game.
    #[serde(rename = "chairs")]
    pub slots: Vec<Occupant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LocalViewModel {
    pub phase: Phase,
    #[serde(rename = "chairs")]
    pub slots: Vec<Occupant>,
    /// Empty until the game is over, as is `summaries`.
    pub headline: String,
    pub summaries: Vec<PlayerSummary>,
}

#[derive(Clone, Copy)]
enum LocalClock {
    /// The clock equals `tick` at `starts_at`, the end of a countdown.
    Running {
        tick: Tick,
        starts_at: TimestampMs,
    },
    Paused,
}

/// The occupant of one seat.
struct Player {
    slot: usize,
    pilot: Option<AiPlayer>,
    view: BoardView,
}

pub struct LocalGame<Sink> {
    setup: LocalSetup,
    /// The start position of every game, when practising from a replay.
    start_position: Option<Game>,
    is_preview: bool,
    /// The slot of each gamepad. Fixed at creation, so that a joining player does not reassign gamepads.
    gamepad_slots: Vec<usize>,
    random: Random,
    game: Game,
    players: Vec<Player>,
    sink: Sink,
    tick: Tick,
    clock: LocalClock,
    verdict: Option<Verdict>,
    keys: [KeySet; SEATS_MAX],
    wins: [u8; SEATS_MAX],
    last_view_key: Option<(Phase, usize)>,
}

impl<Sink: BoardSink> LocalGame<Sink> {
    pub fn new(now: TimestampMs, setup: LocalSetup, seed: Seed) -> Result<Self, RuleError> {
        setup.rules.validate()?;
        setup.handling.validate()?;
        RuleError::check_range("chairs", setup.slots.len(), 1..=SEATS_MAX)?;
        RuleError::check_range(
            "players",
            setup.slots.iter().filter(|&&slot| slot != Occupant::Free).count(),
            1..=SEATS_MAX,
        )?;
        for (slot, &occupant) in setup.slots.iter().enumerate() {
            match occupant {
                Occupant::Bot(level) => RuleError::check_range("level", level, BOT_LEVELS)?,
                Occupant::Free | Occupant::Human => {
                    RuleError::check_range("chairs", slot + 1, 1..=MAX_HUMAN_PLAYERS)?
                }
            }
        }
        Ok(Self::from_valid_setup(now, setup, seed, None))
    }

    /// A solo game that starts and restarts from the one-board `start_position`.
    pub fn from_position(now: TimestampMs, start_position: Game) -> Self {
        let setup = LocalSetup {
            rules: *start_position.rules(),
            handling: *start_position.board(0).handling(),
            slots: vec![Occupant::Human],
        };
        Self::from_valid_setup(now, setup, 0.into(), Some(start_position))
    }

    /// A game for previewing `handling`. It has no countdown, and restarts after a top out.
    pub fn create_preview(now: TimestampMs, handling: Handling, seed: Seed) -> Result<Self, RuleError> {
        let rules = Rules { previews: 3, ..Rules::solo(Ruleset::Modern, SoloMode::Marathon) };
        let mut preview = Self::new(now, LocalSetup { rules, handling, slots: vec![Occupant::Human] }, seed)?;
        preview.is_preview = true;
        preview.start_countdown(now);
        Ok(preview)
    }

    fn from_valid_setup(
        now: TimestampMs,
        setup: LocalSetup,
        seed: Seed,
        start_position: Option<Game>,
    ) -> Self {
        let slots = &setup.slots;
        let slots_with = |occupant| (0..slots.len()).filter(move |&slot| slots[slot] == occupant);
        let mut local = Self {
            gamepad_slots: slots_with(Occupant::Human).chain(slots_with(Occupant::Free)).collect(),
            start_position,
            is_preview: false,
            random: Random::new(seed, 0),
            game: Game::new(setup.rules, seed, &[]),
            players: Vec::new(),
            sink: Sink::new(setup.rules, Vec::new()),
            setup,
            tick: 0,
            clock: LocalClock::Paused,
            verdict: None,
            keys: [KeySet::default(); SEATS_MAX],
            wins: [0; SEATS_MAX],
            last_view_key: None,
        };
        local.restart(now);
        local
    }

    /// Starts a new game with the same players and new pieces.
    pub fn restart(&mut self, now: TimestampMs) {
        let slots: Vec<usize> =
            (0..self.setup.slots.len()).filter(|&slot| self.setup.slots[slot] != Occupant::Free).collect();
        let entrants: Vec<Entrant> = slots.iter().map(|&slot| self.create_entrant(slot)).collect();
        self.game = match self.start_position.clone() {
            Some(start_position) => start_position.into_solo(0, entrants[0].handling),
            None => Game::new(self.setup.rules, self.random.next_seed(), &entrants),
        };
        (self.players, self.sink) = (Vec::new(), Sink::new(self.setup.rules, Vec::new()));
        self.game.seats().zip(slots).for_each(|(seat, slot)| self.add_player(seat, slot));
        (self.tick, self.verdict, self.last_view_key) = (self.game.board(0).tick(), None, None);
        self.start_countdown(now);
    }

    fn create_entrant(&self, slot: usize) -> Entrant {
        let handling =
            if self.setup.slots[slot] == Occupant::Human { self.setup.handling } else { AiPlayer::HANDLING };
        Entrant { handling, ..Entrant::default() }
    }

    fn add_player(&mut self, seat: Seat, slot: usize) {
        let pilot = if let Occupant::Bot(level) = self.setup.slots[slot] {
            Some(AiPlayer::new(level, self.random.next_seed()))
        } else {
            None
        };
        let view = BoardView::from_board(self.game.board(seat));
        self.sink.set_board(seat, view.clone());
        self.players.push(Player { slot, pilot, view });
    }

    fn start_countdown(&mut self, now: TimestampMs) {
        let countdown_ms = match self.setup.slots.len() {
            _ if self.is_preview => 0.0,
            1 => SOLO_COUNTDOWN_MS,
            _ => GROUP_COUNTDOWN_MS,
        };
        self.clock = LocalClock::Running { tick: self.tick, starts_at: now + countdown_ms };
    }

    /// Applies from the next game.
    pub fn set_handling(&mut self, handling: Handling) -> Result<(), RuleError> {
        handling.validate().map(|()| self.setup.handling = handling)
    }

    /// Transfers the solo board to a bot of `level`, or back to the human if `level` is `None`.
    pub fn set_demo_bot(&mut self, now: TimestampMs, level: Option<u8>) -> Result<(), RuleError> {
        RuleError::check_range("chairs", self.setup.slots.len(), 1..=1)?;
        level.map_or(Ok(()), |level| RuleError::check_range("level", level, BOT_LEVELS))?;
        self.advance_to(now);
        self.setup.slots[0] = level.map_or(Occupant::Human, Occupant::Bot);
        self.game = self.game.clone().into_solo(0, self.create_entrant(0).handling);
        self.players[0].pilot = level.map(|level| AiPlayer::new(level, self.random.next_seed()));
        self.last_view_key = None;
        Ok(())
    }

    pub fn set_paused(&mut self, now: TimestampMs, is_paused: bool) {
        self.advance_to(now);
        match self.clock {
            LocalClock::Running { .. } if is_paused => self.clock = LocalClock::Paused,
            LocalClock::Paused if !is_paused => self.start_countdown(now),
            _ => {}
        }
    }

    pub fn handle_key(&mut self, now: TimestampMs, slot: usize, key: Key, is_pressed: bool) {
        let Some(&occupant) = self.setup.slots.get(slot) else { return };
        if self.keys[slot].contains(key) == is_pressed {
            return;
        }
        self.advance_to(now);
        self.keys[slot].set(key, is_pressed);
        match (occupant, self.players.iter().position(|player| player.slot == slot)) {
            (Occupant::Free, _) if is_pressed && key == Key::HardDrop && self.verdict.is_none() => {
                self.setup.slots[slot] = Occupant::Human;
                let seat = self.game.add_entrant(self.create_entrant(slot), self.tick);
                self.add_player(seat, slot);
            }
            (Occupant::Human, Some(seat)) if self.get_phase(now) == Phase::Playing => {
                self.apply_step(now, seat as Seat, ReplayStep::Input(Input::from_key(key, is_pressed)));
            }
            _ => {}
        }
    }

    /// Call on focus loss, after which no release events arrive.
    pub fn release_keys(&mut self, now: TimestampMs) {
        self.advance_to(now);
        self.keys.fill(KeySet::default());
    }

    fn advance_to(&mut self, now: TimestampMs) {
        let LocalClock::Running { tick, starts_at } = self.clock else { return };
        if now < starts_at || self.verdict.is_some() {
            return;
        }
        let mut target_tick = tick + ((now - starts_at) / TICK_MS) as Tick;
        if target_tick > self.tick + CATCH_UP_TICKS_MAX {
            target_tick = self.tick + 1;
            self.clock = LocalClock::Running { tick: target_tick, starts_at: now };
        }
        for seat in self.game.seats() {
            let player = &self.players[usize::from(seat)];
            let keys = player
                .pilot
                .is_none()
                .then(|| reconcile_held_keys(self.game.board(seat), self.keys[player.slot]));
            keys.into_iter().flatten().for_each(|(key, is_pressed)| {
                self.apply_step(now, seat, ReplayStep::Input(Input::from_key(key, is_pressed)))
            });
        }
        while self.tick < target_tick && self.verdict.is_none() {
            self.simulate_tick(now);
        }
    }

    fn simulate_tick(&mut self, now: TimestampMs) {
        for seat in self.game.seats() {
            let pilot = self.players[usize::from(seat)].pilot.as_mut();
            for (key, is_pressed) in
                pilot.map(|pilot| pilot.poll_key_events(self.game.board(seat))).unwrap_or_default()
            {
                self.apply_step(now, seat, ReplayStep::Input(Input::from_key(key, is_pressed)));
            }
            self.apply_step(now, seat, ReplayStep::FinishTick);
        }
        self.tick += 1;
        for seat in self.game.seats() {
            while self.game.stream(seat).can_apply_remote_event() {
                self.apply_step(now, seat, ReplayStep::Input(Input::ApplyRemoteEvent));
            }
        }
        self.verdict = self.game.compute_verdict();
        if let Some(winner) =
            self.verdict.as_ref().and_then(|verdict| verdict.winner).filter(|_| self.players.len() > 1)
        {
            let wins = &mut self.wins[self.players[usize::from(winner)].slot];
            *wins = wins.saturating_add(1);
        }
    }

    fn apply_step(&mut self, now: TimestampMs, seat: Seat, step: ReplayStep) {
        step.apply_to_game(&mut self.game, seat).expect("notices are taken only when they can be");
        let (board, mut changes) = (self.game.board(seat), Vec::new());
        self.players[usize::from(seat)].view.record_changes(board, self.game.events(), &mut changes);
        self.sink.push_delta(now, BoardDelta { seat, tick: board.tick(), changes }, true);
    }

    fn get_overlay(&self, now: TimestampMs) -> Option<BoardOverlay> {
        match self.clock {
            LocalClock::Paused => Some(BoardOverlay::Paused { reason: String::new() }),
            LocalClock::Running { tick, starts_at } => (now < starts_at).then_some(BoardOverlay::Countdown {
                remaining_ms: (starts_at - now).ceil() as u32,
                is_resuming: tick
                    > self.start_position.as_ref().map_or(0, |start_position| start_position.board(0).tick()),
            }),
        }
    }

    fn get_phase(&self, now: TimestampMs) -> Phase {
        Phase::from_overlay(self.get_overlay(now).as_ref(), self.verdict.is_some())
    }

    fn format_player_name(&self, slot: usize) -> String {
        match self.setup.slots[slot] {
            Occupant::Bot(level) => format!("Bot {level}"),
            _ if self.setup.slots.len() == 1 => String::new(),
            _ => format!("Player {}", slot + 1),
        }
    }

    /// Simulates up to `now`, and returns the sink with the frame to render.
    pub fn prepare_frame(&mut self, now: TimestampMs) -> (&mut Sink, FrameViewModel) {
        self.advance_to(now);
        if self.is_preview && self.verdict.is_some() {
            self.restart(now);
        }
        let to_display_info = |(seat, player): (Seat, &Player)| PlayerDisplayInfo {
            seat,
            team: None,
            knockouts: 0,
            name: self.format_player_name(player.slot),
            wins: self.wins[player.slot],
            first_to: 0,
            is_local: player.pilot.is_none(),
            overlay: self.get_overlay(now),
        };
        let mut players: Vec<PlayerDisplayInfo> =
            self.game.seats().zip(&self.players).map(to_display_info).collect();
        players.sort_by_key(|player| self.players[usize::from(player.seat)].slot);
        (&mut self.sink, FrameViewModel { players, emphasizes_first: false, verdict: self.verdict.clone() })
    }

    /// The slot that occupies `seat`.
    pub fn get_slot(&self, seat: Seat) -> usize {
        self.players[usize::from(seat)].slot
    }

    pub fn gamepad_slots(&self) -> &[usize] {
        &self.gamepad_slots
    }

    /// The view model, if it has changed since the previous call.
    pub fn take_view_model(&mut self, now: TimestampMs) -> Option<LocalViewModel> {
        let view_key = (self.get_phase(now), self.players.len());
        if self.last_view_key.replace(view_key) == Some(view_key) {
            return None;
        }
        let places = self.verdict.iter().flat_map(|verdict| &verdict.places);
        let summary = |(player, &place): (&Player, &u8)| {
            PlayerSummary::new(self.format_player_name(player.slot), place, &self.setup.rules, &player.view)
        };
        let summaries: Vec<PlayerSummary> = self.players.iter().zip(places).map(summary).collect();
        let headline = format_game_headline(&summaries);
        Some(LocalViewModel { phase: view_key.0, slots: self.setup.slots.clone(), headline, summaries })
    }

    pub fn game(&self) -> &Game {
        &self.game
    }
}
