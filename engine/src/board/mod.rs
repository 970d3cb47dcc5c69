//! One player's board: the simulation loop that all rulesets share.
//!
//! `Board` has `impl` blocks in six files, for the stages of a tick and the checksum, because all of them use the
//! same private state.
//!
//! Keys and remote events apply, in order, to the current tick. [`Board::finish_tick`] advances to the next one.

mod checksum;
mod console;
mod falling;
mod locking;
mod responsive;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use self::console::ConsoleState;
use self::falling::Falling;
use self::responsive::AutoShift;
use crate::{
    AttackTable, BoardStats, ControlScheme, Deal, Event, Field, Garbage, Handling, Key, KeySet,
    PendingGarbage, Piece, PlacedPiece, RemoteEventKind, Rules, Seat, ShapeSet, Streak, TICKS_PER_SECOND,
    Tick,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Board {
    rules: Rules,
    handling: Handling,
    tick: Tick,
    field: Field,
    phase: Phase,
    /// The previews, followed by the reserve deals.
    queue: ArrayVec<Deal, 16>,
    #[serde(rename = "dealt")]
    deal_count: u32,
    hold: Option<Piece>,
    hold_used: bool,
    #[serde(rename = "held")]
    held_keys: KeySet,
    /// Keys pressed during the current tick, even if already released.
    #[serde(rename = "pressed")]
    pressed_keys: KeySet,
    auto_shift: AutoShift,
    console: ConsoleState,
    streak: Streak,
    garbage: Garbage,
    target: Option<Seat>,
    swap: Option<ShapeSwap>,
    #[serde(rename = "tally")]
    stats: BoardStats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Falling(Falling),
    /// The next piece spawns at the end of this tick.
    Entry(Tick),
    /// A cascade checks for more full rows at the end of this tick.
    Chain(Tick),
    Ended(BoardEnd),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BoardEnd {
    pub tick: Tick,
    pub cause: EndCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum EndCause {
    ToppedOut,
    Goal,
    TimeUp,
    Forfeit,
}

/// A temporary change of a cascade board's shape set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShapeSwap {
    pub set: ShapeSet,
    #[serde(rename = "triggered")]
    pub trigger_tick: Tick,
    #[serde(rename = "until")]
    pub end_tick: Tick,
}

impl Board {
    /// Creates an empty board for a game of `seat_count` boards. Fill its queue, then call [`Self::spawn_first_piece`].
    pub fn new(rules: Rules, handling: Handling, seat_count: usize, target: Option<Seat>) -> Self {
        Self {
            rules,
            handling,
            tick: 0,
            field: Field::new(rules.spec().width),
            phase: Phase::Entry(0),
            queue: ArrayVec::new(),
            deal_count: 0,
            hold: None,
            hold_used: false,
            held_keys: KeySet::default(),
            pressed_keys: KeySet::default(),
            auto_shift: AutoShift::default(),
            console: ConsoleState::default(),
            streak: Streak::default(),
            garbage: Garbage::new(seat_count),
            target,
            swap: None,
            stats: BoardStats { level: rules.compute_level(0), ..BoardStats::default() },
        }
    }

    /// Sets the current tick to `tick` and spawns the first piece.
    pub fn spawn_first_piece(&mut self, tick: Tick, events: &mut Vec<Event>) {
        self.tick = tick;
        if self.end().is_none() {
            self.spawn_next_piece(events);
        }
    }

    pub fn press_key(&mut self, key: Key, events: &mut Vec<Event>) {
        // A second press without a release is the operating system's key repeat.
        if self.held_keys.contains(key) {
            return;
        }
        self.held_keys.set(key, true);
        self.pressed_keys.set(key, true);
        match self.rules.spec().control {
            ControlScheme::Responsive => self.handle_responsive_press(key, events),
            ControlScheme::Console => self.handle_console_press(key, events),
        }
    }

    pub fn release_key(&mut self, key: Key) {
        self.held_keys.set(key, false);
        self.release_direction(key);
    }

    /// Applies `remote_event`, which another board caused on `sent_tick`.
    pub(crate) fn apply_remote_event(
        &mut self,
        sent_tick: Tick,
        remote_event: RemoteEventKind,
        events: &mut Vec<Event>,
    ) {
        match remote_event {
            RemoteEventKind::Attack { from, rows, holes, received_rows } => {
                let ready_tick = self.tick + Tick::from(self.rules.garbage_delay_ticks);
                let received_rows = (self.rules.attack != AttackTable::GreyRows).then_some(received_rows);
                self.garbage.receive_attack(from, received_rows, PendingGarbage { rows, holes, ready_tick });
            }
            RemoteEventKind::Target(seat) => self.target = Some(seat),
            // The later trigger wins, so on a tie the board that triggered a swap keeps its small shapes.
            RemoteEventKind::Swap { ticks } if self.swap.is_none_or(|swap| swap.trigger_tick < sent_tick) => {
                self.swap = Some(ShapeSwap {
                    set: ShapeSet::Large,
                    trigger_tick: sent_tick,
                    end_tick: self.tick + ticks,
                });
            }
            RemoteEventKind::Swap { .. } => {}
        }
        events.push(Event::RemoteStateChanged);
    }

    /// Completes the current tick: auto-repeat, gravity, locking and delays.
    pub fn finish_tick(&mut self, events: &mut Vec<Event>) {
        let control = self.rules.spec().control;
        if control == ControlScheme::Responsive {
            self.repeat_shift();
        }
        match (self.phase, control) {
            (Phase::Falling(_), ControlScheme::Responsive) => self.apply_responsive_gravity(events),
            (Phase::Falling(_), ControlScheme::Console) => self.run_console_tick(events),
            (Phase::Entry(due_tick), _) if due_tick <= self.tick => self.spawn_next_piece(events),
            (Phase::Chain(due_tick), _) if due_tick <= self.tick => self.continue_chain(events),
            _ => {}
        }
        self.pressed_keys = KeySet::default();
        if self.tick + 1 == Tick::from(self.rules.time_limit_seconds) * TICKS_PER_SECOND {
            self.end_game(EndCause::TimeUp, events);
        }
        self.tick += 1;
        if self.swap.is_some_and(|swap| swap.end_tick == self.tick) {
            events.push(Event::RemoteStateChanged);
        }
    }

    pub(crate) fn reset_for_solo(&mut self, handling: Handling) {
        self.held_keys.iter().for_each(|key| self.release_key(key));
        (self.handling, self.target) = (handling, None);
    }

    pub(crate) fn end_game(&mut self, cause: EndCause, events: &mut Vec<Event>) {
        if self.end().is_none() {
            self.phase = Phase::Ended(BoardEnd { tick: self.tick, cause });
            events.push(Event::Ended);
        }
    }

    /// The queue's capacity is the preview count plus the ruleset's `reserve_count`.
    pub fn has_queue_capacity(&self) -> bool {
        self.queue.len() < self.visible_deal_count() + usize::from(self.rules.spec().reserve_count)
    }

    /// Whether the reserve is exhausted, so that the next step may need a deal that has not arrived.
    pub fn is_piece_buffer_empty(&self) -> bool {
        self.queue.len() <= self.visible_deal_count()
    }

    fn visible_deal_count(&self) -> usize {
        usize::from(self.rules.previews.clamp(1, 5))
    }

    /// Appends `deal` to the queue. Ignored unless [`Self::has_queue_capacity`].
    pub fn push_deal(&mut self, deal: Deal) {
        if self.has_queue_capacity() {
            self.queue.push(deal);
            self.deal_count += 1;
        }
    }

    /// The total number of deals that have been pushed.
    pub fn deal_count(&self) -> u32 {
        self.deal_count
    }

    pub fn deals(&self) -> &[Deal] {
        &self.queue
    }

    pub fn previews(&self) -> impl Iterator<Item = Piece> {
        self.queue.iter().take(self.rules.previews.into()).map(|deal| deal.piece(self.shape_set()))
    }

    /// The active shape swap, if any.
    pub fn shape_swap(&self) -> Option<ShapeSwap> {
        self.swap.filter(|swap| self.tick < swap.end_tick)
    }

    fn shape_set(&self) -> ShapeSet {
        self.shape_swap().map_or(ShapeSet::Normal, |swap| swap.set)
    }

    pub fn piece(&self) -> Option<PlacedPiece> {
        match self.phase {
            Phase::Falling(falling) => Some(falling.placed),
            _ => None,
        }
    }

    pub fn end(&self) -> Option<BoardEnd> {
        match self.phase {
            Phase::Ended(end) => Some(end),
            _ => None,
        }
    }

    /// The current tick. Every earlier tick has been simulated.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn handling(&self) -> &Handling {
        &self.handling
    }

    pub fn field(&self) -> &Field {
        &self.field
    }

    pub fn hold(&self) -> Option<Piece> {
        self.hold
    }

    pub fn can_hold(&self) -> bool {
        self.rules.hold && !self.hold_used
    }

    pub fn held_keys(&self) -> KeySet {
        self.held_keys
    }

    pub fn streak(&self) -> Streak {
        self.streak
    }

    pub fn garbage(&self) -> &Garbage {
        &self.garbage
    }

    pub(crate) fn garbage_mut(&mut self) -> &mut Garbage {
        &mut self.garbage
    }

    pub fn target(&self) -> Option<Seat> {
        self.target
    }

    pub fn stats(&self) -> &BoardStats {
        &self.stats
    }

    /// Replaces the field and the counters, then clears any full rows as a lock would.
    pub(crate) fn set_position(
        &mut self,
        field: Field,
        lines: u32,
        clear_count: u16,
        events: &mut Vec<Event>,
    ) {
        self.field = field;
        self.streak.clear_count = clear_count;
        self.stats.lines = lines;
        self.stats.level = self.rules.compute_level(lines);
        let mut filled_rows = self.field.find_full_rows();
        while filled_rows != 0 && self.clear_rows(filled_rows, crate::Spin::None, events) {
            filled_rows = if self.rules.spec().clear_mode == crate::ClearMode::Cascade {
                self.field.find_full_rows()
            } else {
                0
            };
        }
    }

    pub(crate) fn set_piece(&mut self, placed: PlacedPiece) {
        self.phase = Phase::Falling(Falling::new(placed));
    }
}
