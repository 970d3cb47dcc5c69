//! One arena game. Its tick does not advance while either side searches.

use std::sync::atomic::{AtomicBool, Ordering};

use downstack_ai::{AiPlayer, SpeedLimit};
use downstack_engine::{Entrant, Game, Input, Kicks, Rules, Ruleset, Seat, Seed, Verdict};
use downstack_protocol::{Recording, ReplayStep};

use super::contestant::Contestant;
use crate::placement_executor::PlacementExecutor;
use crate::tbp::EngineError;

/// Gravity reaches its maximum well before this limit, at which the higher score wins.
const SECONDS_MAX: u16 = 600;

pub struct ArenaGame {
    pub game: Game,
    pub recording: Recording,
    pub errors: Vec<(Seat, EngineError)>,
}

impl ArenaGame {
    pub fn new(seed: Seed) -> Self {
        let rules =
            Rules { kicks: Kicks::Srs, time_limit_seconds: SECONDS_MAX, ..Rules::versus(Ruleset::Modern) };
        let entrant = Entrant { handling: AiPlayer::HANDLING, ..Entrant::default() };
        let recording = Recording::new(rules, seed, vec![entrant; 2]);
        Self { game: recording.create_game(), recording, errors: Vec::new() }
    }

    /// Returns `None` if `stop_flag` is set before the game ends.
    pub fn run_to_end(
        &mut self,
        mut contestants: [&mut Contestant; 2],
        limit: SpeedLimit,
        stop_flag: &AtomicBool,
    ) -> Option<Verdict> {
        let mut executors = [PlacementExecutor::new(limit), PlacementExecutor::new(limit)];
        while !stop_flag.load(Ordering::Relaxed) {
            if let Some(verdict) = self.game.compute_verdict() {
                return Some(verdict);
            }
            for (seat, (contestant, executor)) in (0..).zip(contestants.iter_mut().zip(&mut executors)) {
                match self.press_keys(seat, contestant, executor) {
                    Ok(()) => self.apply_step(seat, ReplayStep::FinishTick),
                    Err(error) => self.record_forfeit(seat, error),
                }
            }
        }
        None
    }

    pub fn record_forfeit(&mut self, seat: Seat, error: EngineError) {
        self.errors.push((seat, error));
        self.apply_step(seat, ReplayStep::Forfeit);
    }

    fn press_keys(
        &mut self,
        seat: Seat,
        contestant: &mut Contestant,
        executor: &mut PlacementExecutor,
    ) -> Result<(), EngineError> {
        while self.game.stream(seat).can_apply_remote_event() {
            self.apply_step(seat, ReplayStep::Input(Input::ApplyRemoteEvent));
        }
        loop {
            let board = self.game.board(seat);
            if executor.needs_goal(board) {
                executor.set_goal(board, contestant.choose_placement(board)?);
            }
            let Some(key) = executor.next_key(board) else { return Ok(()) };
            self.apply_step(seat, ReplayStep::Input(Input::Press(key)));
            self.apply_step(seat, ReplayStep::Input(Input::Release(key)));
        }
    }

    fn apply_step(&mut self, seat: Seat, step: ReplayStep) {
        step.apply_to_game(&mut self.game, seat).expect("a remote event is applied only when one is ready");
        self.recording.input_log.push(seat, step);
    }
}
