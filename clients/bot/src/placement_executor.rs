use downstack_ai::{Placement, Reach, RouteFollower, RouteLimits, RouteStep, SpeedLimit};
use downstack_engine::{Board, Key, Tick};

/// Generates the key taps for externally chosen placements, as fast as the speed limit permits.
pub struct PlacementExecutor {
    limit: SpeedLimit,
    piece: Option<CurrentPiece>,
}

struct CurrentPiece {
    /// The number of pieces that locked before this one.
    index: u32,
    spawn_tick: Tick,
    next_key_tick: Tick,
    route_follower: RouteFollower,
}

impl PlacementExecutor {
    pub fn new(limit: SpeedLimit) -> Self {
        Self { limit, piece: None }
    }

    pub fn set_limit(&mut self, limit: SpeedLimit) {
        self.limit = limit;
    }

    pub fn clear_goal(&mut self) {
        self.piece = None;
    }

    /// Whether `board` has an active piece for which no goal has been set.
    pub fn needs_goal(&self, board: &Board) -> bool {
        board.piece().is_some() && self.piece.as_ref().is_none_or(|piece| piece.index != board.stats().pieces)
    }

    /// Sets the `goal` of the active piece. `board` is the state in which that piece was first observed.
    pub fn set_goal(&mut self, board: &Board, goal: Placement) {
        let (index, spawn_tick) = (board.stats().pieces, board.tick());
        let next_key_tick = spawn_tick + self.limit.idle_ticks(board);
        self.piece =
            Some(CurrentPiece { index, spawn_tick, next_key_tick, route_follower: RouteFollower::new(goal) });
    }

    /// Returns the next key to tap. Call it repeatedly within a tick for the rest of the route.
    pub fn next_key(&mut self, board: &Board) -> Option<Key> {
        let is_due = |piece: &&mut CurrentPiece| {
            piece.index == board.stats().pieces && piece.next_key_tick <= board.tick()
        };
        let piece = self.piece.as_mut().filter(is_due).filter(|_| board.piece().is_some())?;
        // If the goal has become unreachable, hard-drop the piece.
        match piece
            .route_follower
            .find_next_step(board, RouteLimits::instant(Reach::Anywhere))
            .unwrap_or(RouteStep::Tap(Key::HardDrop))
        {
            RouteStep::Wait => None,
            RouteStep::Tap(Key::HardDrop) if board.tick() < piece.spawn_tick + self.limit.piece_ticks() => {
                None
            }
            RouteStep::Tap(Key::SoftDrop) => {
                // A tap counts as held until the end of its tick, so it would also drop a piece that spawned in that
                // tick.
                piece.next_key_tick = board.tick() + 1;
                Some(Key::SoftDrop)
            }
            RouteStep::Tap(key) => Some(key),
        }
    }
}
