mod snapshot;
mod targeting;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

pub use self::snapshot::GameSnapshot;
pub use self::targeting::Targeting;
use crate::verdict::compute_verdict;
use crate::{
    AttackTable, Board, BoardStream, EndCause, Event, Handicap, Handling, Input, NoRemoteEventError,
    PieceGenerator, Random, RemoteEvent, RemoteEventKind, Rules, Seat, Seed, Tick, Verdict,
};

/// One player's settings for a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entrant {
    pub handling: Handling,
    pub handicap: Handicap,
}

/// A game of one or more boards. It fills their queues, routes their remote events and computes the verdict. Each board
/// has its own tick counter; the caller decides when to step each.
#[derive(Clone)]
pub struct Game {
    rules: Rules,
    seed: Seed,
    seats: Vec<SeatState>,
    /// Each seat's team, or empty for a free-for-all.
    teams: Vec<u8>,
    events: Vec<Event>,
    discarded_row_count: u32,
}

#[derive(Clone)]
struct SeatState {
    stream: BoardStream,
    generator: PieceGenerator,
    /// The number of random draws made for this board's garbage holes and target changes.
    attack_count: u32,
    retarget_count: u32,
    /// The latest target posted to the inbox, which the board may not have applied yet.
    target: Option<Seat>,
    targeting: Targeting,
    /// The sender of the last attack that the board applied, and the tick on which it did.
    last_hit: Option<(Seat, Tick)>,
}

/// Up to this many boards, grey rows go to every opponent rather than to the target.
const GREY_ROWS_BROADCAST_SEATS_MAX: usize = 3;

impl Game {
    pub fn new(rules: Rules, seed: Seed, entrants: &[Entrant]) -> Self {
        Self::with_teams(rules, seed, entrants, Vec::new())
    }

    /// `teams` has each entrant's team, or is empty.
    pub fn with_teams(rules: Rules, seed: Seed, entrants: &[Entrant], teams: Vec<u8>) -> Self {
        let mut game = Self {
            rules,
            seed,
            seats: Vec::new(),
            teams,
            events: Vec::with_capacity(16),
            discarded_row_count: 0,
        };
        for (seat, &entrant) in (0..).zip(entrants) {
            let mut others = (seat..entrants.len() as Seat).chain(0..seat);
            let target = others.find(|&other| game.side(other) != game.side(seat));
            game.add_seat(entrant, entrants.len(), target, 0);
        }
        game
    }

    /// Adds a board to a running game, starting on `tick`.
    pub fn add_entrant(&mut self, entrant: Entrant, tick: Tick) -> Seat {
        let (new_seat, target) = (self.seats.len() as Seat, self.active_seats().next());
        self.seats.iter_mut().for_each(|state| state.stream.board.garbage_mut().add_peer());
        self.add_seat(entrant, self.seats.len() + 1, target, tick);
        (0..new_seat).for_each(|seat| self.select_target(seat, tick));
        new_seat
    }

    fn add_seat(&mut self, entrant: Entrant, seat_count: usize, target: Option<Seat>, tick: Tick) {
        let board =
            Board::new(self.rules.with_handicap(entrant.handicap), entrant.handling, seat_count, target);
        let stream = BoardStream { board, inbox: VecDeque::new() };
        let mut state = SeatState {
            stream,
            generator: PieceGenerator::new(&self.rules, self.seed),
            attack_count: 0,
            retarget_count: 0,
            target,
            targeting: Targeting::default(),
            last_hit: None,
        };
        state.refill_queue();
        state.stream.board.spawn_first_piece(tick, &mut self.events);
        state.refill_queue();
        self.seats.push(state);
        self.events.clear();
    }

    /// Reduces the game to the board at `seat`, with new `handling`. Keeps its pending garbage and discards its inbox.
    pub fn into_solo(mut self, seat: Seat, handling: Handling) -> Self {
        let mut state = self.seats.swap_remove(seat.into());
        state.stream.inbox.clear();
        state.stream.board.reset_for_solo(handling);
        Self { seats: vec![SeatState { target: None, ..state }], teams: Vec::new(), ..self }
    }

    /// Creates a solo game that continues `board` offline. Deals after those in its queue are generated from `seed`.
    pub fn from_board(board: Board, seed: Seed) -> Self {
        let (rules, handling) = (*board.rules(), *board.handling());
        let mut game = Self::new(rules, seed, &[Entrant::default()]);
        game.seats[0].stream.board = board;
        game.seats[0].refill_queue();
        game.into_solo(0, handling)
    }

    pub fn apply_input(&mut self, seat: Seat, input: Input) -> Result<(), NoRemoteEventError> {
        let state = &mut self.seats[usize::from(seat)];
        if input == Input::ApplyRemoteEvent
            && state.stream.can_apply_remote_event()
            && let RemoteEventKind::Attack { from, .. } = state.stream.inbox[0].kind
        {
            state.last_hit = Some((from, state.stream.board.tick()));
        }
        self.run_step(seat, |stream, events| stream.apply_input(input, events))
    }

    pub fn finish_tick(&mut self, seat: Seat) {
        self.run_step(seat, |stream, events| stream.board.finish_tick(events));
    }

    pub fn forfeit_seat(&mut self, seat: Seat) {
        self.run_step(seat, |stream, events| stream.board.end_game(EndCause::Forfeit, events));
    }

    fn run_step<T>(
        &mut self,
        seat: Seat,
        operation: impl FnOnce(&mut BoardStream, &mut Vec<Event>) -> T,
    ) -> T {
        self.events.clear();
        let state = &mut self.seats[usize::from(seat)];
        let tick = state.stream.board.tick();
        let result = operation(&mut state.stream, &mut self.events);
        if !self.events.is_empty() {
            state.refill_queue();
            (0..self.events.len()).for_each(|index| self.route_event(seat, tick, self.events[index]));
        }
        result
    }

    fn route_event(&mut self, from: Seat, tick: Tick, event: Event) {
        match event {
            Event::Attacked { target, rows, received_rows } if self.rules.attack != AttackTable::GreyRows => {
                let holes = self.draw_holes(from, 1);
                self.post_remote_event(
                    target,
                    tick,
                    RemoteEventKind::Attack { from, rows, holes, received_rows },
                );
                self.select_target(from, tick);
            }
            Event::Attacked { target, rows, received_rows } => {
                let is_broadcast = self.seats.len() <= GREY_ROWS_BROADCAST_SEATS_MAX;
                let receivers = self.list_opponents(from).filter(|&seat| is_broadcast || seat == target);
                for other in receivers.clone().filter(|&seat| seat != target) {
                    self.seats[usize::from(from)].stream.board.garbage_mut().record_sent_rows(other, rows);
                }
                for _ in 0..rows {
                    let row = RemoteEventKind::Attack {
                        from,
                        rows: 1,
                        holes: self.draw_holes(from, 3),
                        received_rows,
                    };
                    receivers.clone().for_each(|seat| self.post_remote_event(seat, tick, row));
                }
                if !is_broadcast {
                    self.select_target(from, tick);
                }
            }
            Event::Locked { .. } if self.targeting(from) != Targeting::Random => {
                self.select_target(from, tick)
            }
            Event::SwapTriggered { ticks } => self
                .list_opponents(from)
                .for_each(|seat| self.post_remote_event(seat, tick, RemoteEventKind::Swap { ticks })),
            Event::Ended => {
                // Posting to an ended board adds the rows to `discarded_row_count`.
                let unapplied = std::mem::take(&mut self.seats[usize::from(from)].stream.inbox);
                unapplied.into_iter().for_each(|remote_event| {
                    self.post_remote_event(from, remote_event.sent_tick, remote_event.kind)
                });
                for seat in self.list_opponents(from) {
                    if self.seats[usize::from(seat)].target == Some(from) {
                        self.select_target(seat, tick);
                    }
                }
            }
            _ => {}
        }
    }

    fn post_remote_event(&mut self, to: Seat, sent_tick: Tick, kind: RemoteEventKind) {
        let stream = &mut self.seats[usize::from(to)].stream;
        if stream.board.end().is_none() {
            stream.inbox.push_back(RemoteEvent { sent_tick, kind });
        } else if let RemoteEventKind::Attack { rows, .. } = kind {
            self.discarded_row_count += u32::from(rows);
        }
    }

    /// Returns a hole mask that depends only on the seed, the sender `from` and its attack count.
    fn draw_holes(&mut self, from: Seat, draw_count: u8) -> u16 {
        let attack_count = &mut self.seats[usize::from(from)].attack_count;
        *attack_count += 1;
        let mut random = Random::new(self.seed, 1 << 48 | u64::from(from) << 32 | u64::from(*attack_count));
        (0..draw_count).fold(0, |holes, _| holes | 1 << random.next_below(self.rules.spec().width.into()))
    }

    /// The team of `seat`, or `seat` itself in a free-for-all.
    fn side(&self, seat: Seat) -> u8 {
        self.team(seat).unwrap_or(seat)
    }

    pub fn team(&self, seat: Seat) -> Option<u8> {
        self.teams.get(usize::from(seat)).copied()
    }

    pub fn seats(&self) -> std::ops::Range<Seat> {
        0..self.seats.len() as Seat
    }

    pub fn active_seats(&self) -> impl Iterator<Item = Seat> {
        self.seats().filter(|&seat| self.board(seat).end().is_none())
    }

    pub fn stream(&self, seat: Seat) -> &BoardStream {
        &self.seats[usize::from(seat)].stream
    }

    pub fn board(&self, seat: Seat) -> &Board {
        &self.stream(seat).board
    }

    /// The events of the latest step.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// The number of garbage rows discarded because their target board had ended.
    pub fn discarded_row_count(&self) -> u32 {
        self.discarded_row_count
    }

    /// Whether another board must end before there can be a verdict.
    pub fn is_contested(&self) -> bool {
        let mut sides = self.active_seats().map(|seat| self.side(seat));
        sides.next().is_some_and(|first| sides.any(|side| side != first))
            && self.seats().all(|seat| self.board(seat).end().is_none_or(|end| end.cause != EndCause::Goal))
    }

    pub fn compute_verdict(&self) -> Option<Verdict> {
        compute_verdict(
            self.seats().map(|seat| (self.side(seat), self.board(seat))),
            self.rules.spec().win_condition,
        )
    }
}

impl SeatState {
    fn refill_queue(&mut self) {
        while self.stream.board.has_queue_capacity() {
            self.stream.board.push_deal(self.generator.generate_deal());
        }
    }
}
