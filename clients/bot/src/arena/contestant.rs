//! One side of the arena: the built-in search or an external engine, with the same time budget for each move.

use std::time::Duration;

use cpu_time::ThreadTime;
use downstack_ai::tactics::{SearchProgress, find_best_placement};
use downstack_ai::{Placement, Reach, RouteLimits, list_placement_options};
use downstack_engine::Board;

use super::cpu_clock::{read_cpu_usage, wait_for_cpu_time};
use crate::tbp::{Engine, EngineError, StartError};

const BUILT_IN: &str = "builtin";

pub struct Contestant {
    command: String,
    /// `None` for the built-in search, and after an error until the next game.
    engine: Option<Engine>,
    think_time: Duration,
    /// CPU time used beyond the budget, which is deducted from later moves.
    overrun: Duration,
    pub name: String,
    pub move_count: u32,
    pub cpu_time_used: Duration,
}

impl Contestant {
    pub fn new(command: &str, think_time: Duration) -> Self {
        let (overrun, cpu_time_used) = Default::default();
        Self {
            command: command.into(),
            engine: None,
            think_time,
            overrun,
            name: command.into(),
            move_count: 0,
            cpu_time_used,
        }
    }

    /// Spawns the engine unless it is running. The inner error is a failed handshake, which forfeits the game.
    pub fn prepare_engine(&mut self) -> Result<Result<(), EngineError>, StartError> {
        if self.command == BUILT_IN || self.engine.is_some() {
            self.engine.iter_mut().for_each(Engine::stop_search);
            return Ok(Ok(()));
        }
        let mut engine = Engine::spawn(&self.command)?;
        Ok(engine.perform_handshake().map(|()| {
            engine.set_suspended(true);
            if !engine.name().is_empty() {
                self.name = engine.name().into();
            }
            self.engine = Some(engine);
        }))
    }

    pub fn choose_placement(&mut self, board: &Board) -> Result<Placement, EngineError> {
        let budget = self.think_time - self.overrun.min(self.think_time / 2);
        let (choice, elapsed) = match &mut self.engine {
            Some(engine) => query_engine(engine, board, budget),
            None => run_built_in_search(board, budget),
        };
        self.engine.take_if(|_| choice.as_ref().is_err_and(|error| *error != EngineError::NoMove));
        self.overrun = (self.overrun + elapsed).saturating_sub(self.think_time);
        self.cpu_time_used += elapsed;
        self.move_count += 1;
        choice
    }
}

fn query_engine(
    engine: &mut Engine,
    board: &Board,
    time: Duration,
) -> (Result<Placement, EngineError>, Duration) {
    let pid = engine.process_id();
    let read_cpu_time = || read_cpu_usage(pid).unwrap_or_default().time;
    let before = read_cpu_time();
    engine.set_suspended(false);
    let choice = engine.choose_placement(board, time, |time| wait_for_cpu_time(pid, time));
    engine.set_suspended(true);
    (choice, read_cpu_time().saturating_sub(before))
}

fn run_built_in_search(board: &Board, time: Duration) -> (Result<Placement, EngineError>, Duration) {
    let started = ThreadTime::now();
    // Each layer gets an equal share of `time`. The clock is read every fourth node, because that costs a system call.
    let mut should_continue = |SearchProgress { layer, layer_count, expanded_count }| {
        expanded_count % 4 != 0 || started.elapsed() < time * layer as u32 / (layer_count - 1) as u32
    };
    let list_options = || list_placement_options(board, RouteLimits::instant(Reach::Tucks), true);
    let best = find_best_placement(
        board,
        list_options().map(|placement| (placement, 0)),
        usize::MAX,
        &mut should_continue,
    );
    (best.or_else(|| list_options().next()).ok_or(EngineError::NoMove), started.elapsed())
}
