//! The documented guarantees, checked from outside the room. The limits are duplicated here on purpose.

use std::collections::VecDeque;

use downstack_engine::{AttackTable, Game, RemoteEvent, RemoteEventKind, Seat, Tick};
use downstack_protocol::{BoardView, Clock, Millis, Replay};
use downstack_rooms::room::{GameSession, Room};

const MAX_LEAD_TICKS: Tick = 12;
const MAX_LAG_TICKS: Tick = 60;
/// A round trip of 400 ms, then a 2 s budget that refills by a tenth while it drains.
const MAX_REMOTE_EVENT_DELAY_TICKS: Tick = 24 + 134;

#[derive(Default)]
pub struct InvariantChecker {
    pub seed: u64,
    pub checked_view_count: u64,
    pub checked_pair_count: u64,
    /// In the latest game: garbage rows that cancelled in flight, that rose, and that were discarded.
    pub crossed_row_count: u32,
    pub risen_row_count: u32,
    pub discarded_row_count: u32,
    /// The longest that any board took to apply a remote event.
    pub max_remote_event_delay_ticks: Tick,
    /// The replay file of each finished game.
    pub replays: Vec<Vec<u8>>,
    game_count: usize,
    seats: Vec<SeatTiming>,
}

#[derive(Clone, Default)]
struct SeatTiming {
    /// The highest tick that the seat's clock has reached; a pause can rewind it.
    max_clock_tick: Tick,
    /// The highest tick that the client can have reached before it received the latest pause.
    max_tick_before_pause: Tick,
    /// The seat's inbox. Each event has the tick from which its delay is measured.
    remote_events: VecDeque<(RemoteEvent, Tick)>,
}

impl InvariantChecker {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Call after a crash, which rewinds the clocks.
    pub(crate) fn reset_timing(&mut self) {
        self.game_count = 0;
    }

    pub(crate) fn check_view(&mut self, view: &BoardView, expected: &BoardView) {
        assert_eq!(
            view, expected,
            "seed {}: a client's board view differs from the server's board",
            self.seed
        );
        self.checked_view_count += 1;
    }

    pub(crate) fn check_replay(&mut self, replay: &Replay) {
        let file = replay.to_file();
        assert_eq!(
            Replay::from_file(&file).and_then(|parsed| parsed.verify_result(|_, _| {})),
            Ok(()),
            "seed {}",
            self.seed
        );
        self.replays.push(file);
    }

    pub(crate) fn check_room(&mut self, now: Millis, room: &Room) {
        let Some(session) = room.game_session() else { return };
        if std::mem::replace(&mut self.game_count, room.games().len()) != room.games().len() {
            self.seats = vec![SeatTiming::default(); session.game().seats().len()];
        }
        if session.verdict().is_none() {
            session.game().active_seats().for_each(|seat| self.check_timing(now, session, seat));
        }
        self.check_garbage_conservation(session.game());
    }

    fn check_timing(&mut self, now: Millis, session: &GameSession, seat: Seat) {
        let (seed, seat_state) = (self.seed, &mut self.seats[usize::from(seat)]);
        let (clock, stream) = (session.seat_clock(seat).clock, session.game().stream(seat));
        let (room_tick, tick) = (clock.tick_at(now), stream.board.tick());
        seat_state.max_clock_tick = seat_state.max_clock_tick.max(room_tick);
        if let Clock::Stopped { .. } = clock {
            seat_state.max_tick_before_pause = seat_state.max_clock_tick + MAX_LEAD_TICKS + MAX_LAG_TICKS;
        }
        assert!(
            tick <= seat_state.max_clock_tick + MAX_LEAD_TICKS,
            "seed {seed}: board {seat} is on tick {tick} at room tick {room_tick}"
        );
        assert!(
            tick + MAX_LAG_TICKS >= room_tick,
            "seed {seed}: board {seat} is on tick {tick} at room tick {room_tick}"
        );

        while !seat_state
            .remote_events
            .iter()
            .map(|(remote_event, _)| remote_event)
            .eq(stream.inbox.iter().take(seat_state.remote_events.len()))
        {
            seat_state.remote_events.pop_front();
        }
        for &remote_event in stream.inbox.iter().skip(seat_state.remote_events.len()) {
            let previous_due_tick = seat_state.remote_events.back().map_or(0, |previous| previous.1);
            seat_state.remote_events.push_back((
                remote_event,
                seat_state
                    .max_clock_tick
                    .max(seat_state.max_tick_before_pause)
                    .max(tick)
                    .max(remote_event.sent_tick + 1)
                    .max(previous_due_tick),
            ));
        }
        let delay_ticks = seat_state.remote_events.front().map_or(0, |oldest| tick.saturating_sub(oldest.1));
        assert!(
            delay_ticks <= MAX_REMOTE_EVENT_DELAY_TICKS + MAX_LEAD_TICKS,
            "seed {seed}: board {seat} has delayed a remote event by {delay_ticks} ticks"
        );
        self.max_remote_event_delay_ticks = self.max_remote_event_delay_ticks.max(delay_ticks);
    }

    /// Generated rows = cancelled + in flight + queued + risen + discarded, and both boards of a pair agree on
    /// crossed rows.
    fn check_garbage_conservation(&mut self, game: &Game) {
        let seed = self.seed;
        let (mut sent, mut delivered) = (0, 0);
        (self.crossed_row_count, self.risen_row_count, self.discarded_row_count) =
            (0, 0, game.discarded_row_count());
        for seat in game.seats() {
            let (board, garbage) = (game.board(seat), game.board(seat).garbage());
            let sum_peers = |count: fn(&downstack_engine::PeerGarbageTotals) -> u32| {
                garbage.peers().iter().map(count).sum::<u32>()
            };
            let (totals, crossed, received) =
                (garbage.totals(), sum_peers(|peer| peer.crossed), sum_peers(|peer| peer.received));
            let attacks_both_opponents =
                game.rules().attack == AttackTable::GreyRows && game.seats().len() == 3;
            let generated_rows = board.stats().attack * if attacks_both_opponents { 2 } else { 1 };
            assert_eq!(
                generated_rows,
                totals.cancelled + sum_peers(|peer| peer.sent),
                "seed {seed}: rows generated by seat {seat}"
            );
            assert_eq!(
                received,
                crossed + totals.cancelled + totals.risen + garbage.pending_rows(),
                "seed {seed}: rows received by seat {seat}"
            );
            let count_rows = |remote_event: &RemoteEvent| {
                if let RemoteEventKind::Attack { rows, .. } = remote_event.kind { rows.into() } else { 0 }
            };
            sent += sum_peers(|peer| peer.sent);
            delivered += received + game.stream(seat).inbox.iter().map(count_rows).sum::<u32>();
            self.crossed_row_count += crossed;
            self.risen_row_count += totals.risen;

            for other in 0..seat {
                let (local, remote) = (
                    garbage.peers()[usize::from(other)],
                    game.board(other).garbage().peers()[usize::from(seat)],
                );
                if local.sent == remote.received && remote.sent == local.received {
                    assert_eq!(
                        local.crossed, remote.crossed,
                        "seed {seed}: rows crossed between {seat} and {other}"
                    );
                    self.checked_pair_count += u64::from(local.crossed > 0);
                }
            }
        }
        assert_eq!(
            sent,
            delivered + game.discarded_row_count(),
            "seed {seed}: total rows sent and delivered"
        );
    }
}
