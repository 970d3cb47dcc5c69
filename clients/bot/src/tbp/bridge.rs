//! Adapts an engine to a real-time player. Its I/O runs on a separate thread, so the board never blocks.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use downstack_ai::{Placement, SpeedLimit};
use downstack_engine::{Board, Key};

use super::{Engine, EngineError};
use crate::Player;
use crate::placement_executor::PlacementExecutor;

/// After this long without a request, the game has ended or paused, and the search is stopped to bound its memory.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);

type SearchResult = Result<Placement, EngineError>;

pub struct Bridge {
    /// Dropping it ends the thread and the engine.
    request_sender: Option<Sender<Board>>,
    response_receiver: Receiver<SearchResult>,
    thread: Option<JoinHandle<()>>,
    /// The board of the outstanding request, and whether its response is still applicable.
    pending_request: Option<(Board, bool)>,
    executor: PlacementExecutor,
    error: Option<EngineError>,
}

impl Bridge {
    /// `engine` must have completed its handshake.
    pub fn new(mut engine: Engine, think_time: Duration) -> Self {
        let ((request_sender, request_receiver), (response_sender, response_receiver)) =
            (mpsc::channel(), mpsc::channel());
        let thread = thread::spawn(move || {
            loop {
                match request_receiver.recv_timeout(IDLE_TIMEOUT) {
                    Ok(board) => {
                        _ = response_sender.send(engine.choose_placement(&board, think_time, thread::sleep))
                    }
                    Err(RecvTimeoutError::Timeout) => engine.stop_search(),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        let executor = PlacementExecutor::new(SpeedLimit::default());
        Self {
            request_sender: Some(request_sender),
            response_receiver,
            thread: Some(thread),
            pending_request: None,
            executor,
            error: None,
        }
    }

    fn next_key(&mut self, board: &Board) -> Option<Key> {
        if let Ok(response) = self.response_receiver.try_recv()
            && let Some((requested_board, is_current)) = self.pending_request.take()
        {
            match response {
                Ok(goal) if is_current => self.executor.set_goal(&requested_board, goal),
                // Engines suggest nothing when every move loses. That concedes the game, not the set.
                Err(EngineError::NoMove) if is_current => {
                    tracing::warn!("the engine {}, so the active piece is hard-dropped", EngineError::NoMove);
                    return Some(Key::HardDrop);
                }
                Ok(_) | Err(EngineError::NoMove) => {}
                Err(error) => self.error = Some(error),
            }
        }
        if self.error.is_none() && self.pending_request.is_none() && self.executor.needs_goal(board) {
            self.request_sender.as_ref()?.send(board.clone()).ok()?;
            self.pending_request = Some((board.clone(), true));
        }
        self.executor.next_key(board)
    }
}

impl Player for Bridge {
    fn poll_key_events(&mut self, board: &Board) -> impl IntoIterator<Item = (Key, bool)> + use<> {
        self.next_key(board).into_iter().flat_map(|key| [(key, true), (key, false)])
    }

    fn reset_plan(&mut self) {
        self.executor.clear_goal();
        self.pending_request.iter_mut().for_each(|(_, is_current)| *is_current = false);
    }

    fn set_speed_limit(&mut self, pieces_per_second: f32) {
        self.executor.set_limit(SpeedLimit::new(pieces_per_second));
    }

    fn error(&self) -> Option<&EngineError> {
        self.error.as_ref()
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.request_sender = None;
        self.thread.take().map(JoinHandle::join);
    }
}
