use arrayvec::ArrayVec;
use downstack_engine::{Board, Game, Handling, Input, Key, Random, SUBROWS_PER_ROW, Seat, Seed, Tick};

use crate::choice::choose_placement;
use crate::routes::{RouteLimits, RouteStep};
use crate::skill::Skill;
use crate::{RouteFollower, SpeedLimit};

/// After this many keys on one piece, the player hard-drops it.
const KEYS_PER_PIECE_MAX: u8 = 20;

/// Generates the key events for one board.
#[derive(Clone)]
pub struct AiPlayer {
    skill: Skill,
    effort_percent: u8,
    limit: SpeedLimit,
    random: Random,
    /// The number of locked pieces when the active piece was first observed.
    piece_index: Option<u32>,
    route_follower: Option<RouteFollower>,
    key_count: u8,
    next_key_tick: Tick,
    /// The first tick on which the speed limit permits dropping the active piece.
    earliest_drop_tick: Tick,
    /// True while the piece is aligned and descending by soft drop.
    is_dropping: bool,
}

impl AiPlayer {
    pub const HANDLING: Handling = Handling {
        das: 20,
        arr: 2,
        soft_drop: None,
        dcd: 0,
        keep_charge: false,
        initial_turn: false,
        initial_hold: false,
    };

    /// `level` runs from 1 to 10.
    pub fn new(level: u8, seed: Seed) -> Self {
        Self {
            skill: Skill::for_level(level),
            random: Random::new(seed, 0),
            piece_index: None,
            route_follower: None,
            effort_percent: 100,
            limit: SpeedLimit::default(),
            earliest_drop_tick: 0,
            key_count: 0,
            next_key_tick: 0,
            is_dropping: false,
        }
    }

    /// Limits drops to `pieces_per_second`, starting with the next piece. 0 removes the limit.
    pub fn set_speed_limit(&mut self, pieces_per_second: f32) {
        self.limit = SpeedLimit::new(pieces_per_second);
    }

    /// A `percent` below 100 narrows the search, which saves CPU time without changing the key rate.
    pub fn set_effort(&mut self, percent: u8) {
        self.effort_percent = percent;
    }

    /// Discards the current plan. Call it for a new game, or after the board has been replaced.
    pub fn reset_plan(&mut self) {
        self.piece_index = None;
    }

    /// Returns the keys to press (`true`) and release on the board's current tick.
    pub fn poll_key_events(&mut self, board: &Board) -> ArrayVec<(Key, bool), 3> {
        let mut keys = ArrayVec::new();
        if !self.track_active_piece(board) || self.is_dropping {
            return keys;
        }
        if board.held_keys().contains(Key::SoftDrop) {
            keys.push((Key::SoftDrop, false));
        }
        if board.tick() < self.next_key_tick {
            return keys;
        }
        self.next_key_tick = board.tick() + self.compute_key_ticks(board);
        match self.next_key(board) {
            Some(Key::HardDrop) if board.tick() < self.earliest_drop_tick => {
                self.key_count -= 1;
                self.next_key_tick = self.earliest_drop_tick;
            }
            Some(Key::HardDrop) if !board.rules().hard_drop => {
                self.is_dropping = true;
                keys.push((Key::SoftDrop, true));
            }
            key => keys.extend(key.into_iter().flat_map(|key| [(key, true), (key, false)])),
        }
        keys
    }

    /// Returns the next key to tap, for a caller that controls the timing.
    pub fn next_key(&mut self, board: &Board) -> Option<Key> {
        self.track_active_piece(board).then(|| self.decide_key(board))
    }

    /// Resets the per-piece state if the active piece is new. Returns whether there is an active piece.
    fn track_active_piece(&mut self, board: &Board) -> bool {
        let locked_count = board.stats().pieces;
        if board.piece().is_some() && self.piece_index.replace(locked_count) != Some(locked_count) {
            (self.route_follower, self.key_count, self.is_dropping) = (None, 0, false);
            // High gravity and a short lock delay limit the thinking time.
            let spare_ticks = ((SUBROWS_PER_ROW / get_gravity(board)).pow(2) / 6)
                .max(Tick::from(board.rules().lock_delay_ticks) * 2 / 3);
            let think_ticks = self.sample_think_ticks().max(self.limit.idle_ticks(board));
            self.next_key_tick = board.tick() + think_ticks.min(spare_ticks);
            self.earliest_drop_tick = board.tick() + self.limit.piece_ticks();
        }
        board.piece().is_some()
    }

    /// Models a human: the delay is usually short, and long for one piece in eight.
    fn sample_think_ticks(&mut self) -> Tick {
        let percent = if self.random.next_below(8) == 0 { 240 } else { 50 + self.random.next_below(61) };
        (self.skill.think_ticks * percent).div_ceil(100)
    }

    /// The key interval shrinks towards `min_key_ticks` as gravity increases.
    fn compute_key_ticks(&self, board: &Board) -> Tick {
        (SUBROWS_PER_ROW / get_gravity(board)).clamp(self.skill.min_key_ticks, self.skill.key_ticks)
    }

    fn decide_key(&mut self, board: &Board) -> Key {
        self.key_count = self.key_count.saturating_add(1);
        if self.key_count > KEYS_PER_PIECE_MAX {
            return Key::HardDrop;
        }
        let limits = RouteLimits {
            fall_per_key: get_gravity(board) * self.compute_key_ticks(board),
            reach: self.skill.reach,
        };
        let step = self
            .route_follower
            .as_mut()
            .and_then(|route_follower| route_follower.find_next_step(board, limits))
            .or_else(|| {
                let goal = choose_placement(
                    board,
                    &self.skill.with_effort(self.effort_percent),
                    limits,
                    &mut self.random,
                );
                self.route_follower = goal.map(RouteFollower::new);
                self.route_follower.as_mut()?.find_next_step(board, limits)
            });
        match step {
            Some(RouteStep::Tap(key)) => key,
            Some(RouteStep::Wait) | None => Key::HardDrop,
        }
    }
}

fn get_gravity(board: &Board) -> u32 {
    board.rules().compute_gravity(board.stats().level, board.tick())
}

/// Runs one tick of `game` for each of `players`, with no latency between boards. `on_step` is called after each step
/// with its input, or `None` for the end of a board's tick.
pub fn run_ai_tick(
    game: &mut Game,
    players: &mut [AiPlayer],
    mut on_step: impl FnMut(&Game, Seat, Option<Input>),
) {
    for (seat, player) in game.seats().zip(players) {
        if game.board(seat).end().is_some() {
            continue;
        }
        while game.apply_input(seat, Input::ApplyRemoteEvent).is_ok() {
            on_step(game, seat, Some(Input::ApplyRemoteEvent));
        }
        for (key, is_down) in player.poll_key_events(game.board(seat)) {
            game.apply_input(seat, Input::from_key(key, is_down)).expect("a key input cannot fail");
            on_step(game, seat, Some(Input::from_key(key, is_down)));
        }
        game.finish_tick(seat);
        on_step(game, seat, None);
    }
}
