//! A game's complete state, for resuming a game whose input log has exceeded its limit.

use serde::{Deserialize, Serialize};

use super::{Game, SeatState};
use crate::{BoardStream, PieceGenerator, Seat, Targeting, Tick};

/// The state that a game has reached. Rules, seed and teams are not included.
#[derive(Clone, Serialize, Deserialize)]
pub struct GameSnapshot {
    seats: Vec<SeatSnapshot>,
    #[serde(rename = "rows_dropped")]
    discarded_row_count: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct SeatSnapshot {
    stream: BoardStream,
    attack_count: u32,
    retarget_count: u32,
    target: Option<Seat>,
    targeting: Targeting,
    last_hit: Option<(Seat, Tick)>,
}

impl Game {
    pub fn to_snapshot(&self) -> GameSnapshot {
        let seats = self.seats.iter().map(|state| SeatSnapshot {
            stream: state.stream.clone(),
            attack_count: state.attack_count,
            retarget_count: state.retarget_count,
            target: state.target,
            targeting: state.targeting,
            last_hit: state.last_hit,
        });
        GameSnapshot { seats: seats.collect(), discarded_row_count: self.discarded_row_count }
    }

    /// `snapshot` must come from a game with the same rules, seed and teams.
    pub fn restore_snapshot(&mut self, snapshot: GameSnapshot) {
        let seat_states = snapshot.seats.into_iter().map(|seat| {
            let mut generator = PieceGenerator::new(&self.rules, self.seed);
            (0..seat.stream.board.deal_count()).for_each(|_| _ = generator.generate_deal());
            SeatState {
                stream: seat.stream,
                generator,
                attack_count: seat.attack_count,
                retarget_count: seat.retarget_count,
                target: seat.target,
                targeting: seat.targeting,
                last_hit: seat.last_hit,
            }
        });
        self.seats = seat_states.collect();
        self.discarded_row_count = snapshot.discarded_row_count;
    }
}
