//! Runs external engines, using the Tetris Bot Protocol over their standard streams.

mod bridge;
mod legality;
mod messages;
mod process;

use std::io;
use std::time::{Duration, Instant};

use downstack_ai::Placement;
use downstack_ai::movegen::Move;
use downstack_ai::tactics::{Position, SearchContext};
use downstack_engine::{Board, Rules, Ruleset, Shape};

pub use self::bridge::Bridge;
use self::messages::{FromEngine, ToEngine, WireMove, list_queue};
use self::process::Process;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);
/// Extra search time for each retry, because an engine may return no move until it has searched for long enough.
const RETRY_THINK_TIMES: [Duration; 3] =
    [Duration::from_millis(5), Duration::from_millis(25), Duration::from_millis(125)];

/// The reason for an engine's forfeit. Each message is printed after the engine's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    #[error("crashed ({0})")]
    Crashed(String),
    #[error("hung: no `{expected_message}` message came within {} s", timeout.as_secs())]
    Timeout { expected_message: &'static str, timeout: Duration },
    #[error("printed junk: {line:?} ({reason})")]
    InvalidOutput { line: String, reason: String },
    #[error("suggested an illegal move: {0}")]
    IllegalMove(String),
    #[error("suggested no move")]
    NoMove,
    #[error("refused to play: {0:?}")]
    Rejected(String),
    #[error("cannot play these rules: the protocol needs modern, with hold, hard drop and a preview")]
    UnsupportedRules,
}

#[derive(Debug, thiserror::Error)]
#[error("could not start {command:?}: {cause}")]
pub struct StartError {
    command: String,
    cause: io::Error,
}

pub struct Engine {
    process: Process,
    name: String,
    /// The state that the engine was last sent, while it is searching.
    state: Option<EngineState>,
}

struct EngineState {
    position: Position,
    queue: Vec<Shape>,
}

impl Engine {
    pub fn spawn(command: &str) -> Result<Self, StartError> {
        let process =
            Process::spawn(command).map_err(|cause| StartError { command: command.into(), cause })?;
        Ok(Self { process, name: String::new(), state: None })
    }

    /// Exchanges `info`, `rules` and `ready`. Must precede any other request.
    pub fn perform_handshake(&mut self) -> Result<(), EngineError> {
        self.name = self.wait_for_message("info", HANDSHAKE_TIMEOUT, |message| match message {
            FromEngine::Info { name } => Some(name.chars().filter(|letter| !letter.is_control()).collect()),
            _ => None,
        })?;
        self.process.send_message(&ToEngine::RULES);
        self.wait_for_message("ready", HANDSHAKE_TIMEOUT, |message| {
            matches!(message, FromEngine::Ready).then_some(())
        })
    }

    /// The name from the engine's `info` message.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn set_suspended(&self, is_suspended: bool) {
        self.process.set_suspended(is_suspended);
    }

    /// Stops the engine's search until the next request.
    pub fn stop_search(&mut self) {
        if self.state.take().is_some() {
            self.process.send_message(&ToEngine::Stop);
        }
    }

    /// Requests a placement for the active or hold piece. `wait` must block while the engine searches for the given
    /// time.
    pub fn choose_placement(
        &mut self,
        board: &Board,
        think_time: Duration,
        mut wait: impl FnMut(Duration),
    ) -> Result<Placement, EngineError> {
        if !can_play(board.rules()) {
            return Err(EngineError::UnsupportedRules);
        }
        self.synchronize_state(board);
        for time in [think_time].into_iter().chain(RETRY_THINK_TIMES) {
            wait(time);
            self.process.send_message(&ToEngine::Suggest);
            let moves = self.wait_for_message("suggestion", RESPONSE_TIMEOUT, |message| match message {
                FromEngine::Suggestion { moves } => Some(moves),
                _ => None,
            })?;
            if let Some(first) = moves.first() {
                let parse_if_legal = |&wire: &WireMove| {
                    wire.to_move().filter(|&suggested| legality::is_legal(board, suggested)).zip(Some(wire))
                };
                let make_illegal_error = || {
                    EngineError::IllegalMove(
                        serde_json::to_string(first).expect("serializing a move to memory cannot fail"),
                    )
                };
                let (suggested, wire) =
                    moves.iter().find_map(parse_if_legal).ok_or_else(make_illegal_error)?;
                self.send_move(board, suggested, wire);
                return Ok(legality::find_nearest_reachable(board, suggested));
            }
        }
        Err(EngineError::NoMove)
    }

    /// Sends new pieces, or restarts the engine if `board` differs from its state. The protocol has no garbage message.
    fn synchronize_state(&mut self, board: &Board) {
        let (actual, queue) = (Position::from_board(board), list_queue(board));
        let get_compared_fields = |position: &Position| {
            (position.stack, position.hold, position.streak.clear_count, position.streak.difficult_count > 0)
        };
        let state = self
            .state
            .as_ref()
            .filter(|state| get_compared_fields(&state.position) == get_compared_fields(&actual));
        match state.and_then(|state| queue.strip_prefix(&state.queue[..])) {
            Some(new) => {
                new.iter().for_each(|&piece| self.process.send_message(&ToEngine::NewPiece { piece }))
            }
            None => {
                self.stop_search();
                self.process.send_message(&ToEngine::start_from_board(board));
            }
        }
        self.state = Some(EngineState { position: actual, queue });
    }

    fn send_move(&mut self, board: &Board, suggested: Move, wire: WireMove) {
        self.process.send_message(&ToEngine::Play { r#move: wire });
        if let Some(EngineState { position, queue }) = &mut self.state {
            position.apply_move(&SearchContext::from_board(board), suggested);
            queue.drain(..usize::from(position.consumed_count));
        }
    }

    /// Waits up to `timeout` for a message that `extract` accepts. Ignores other messages, as the protocol requires.
    fn wait_for_message<T>(
        &mut self,
        expected_message: &'static str,
        timeout: Duration,
        extract: impl Fn(FromEngine) -> Option<T>,
    ) -> Result<T, EngineError> {
        let deadline = Instant::now() + timeout;
        loop {
            match self
                .process
                .receive_message(deadline)?
                .ok_or(EngineError::Timeout { expected_message, timeout })?
            {
                FromEngine::Error { reason } => return Err(EngineError::Rejected(reason)),
                message => {
                    if let Some(value) = extract(message) {
                        return Ok(value);
                    }
                }
            }
        }
    }
}

fn can_play(rules: &Rules) -> bool {
    rules.ruleset == Ruleset::Modern && rules.hold && rules.hard_drop && rules.previews > 0
}
