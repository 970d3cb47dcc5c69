//! Target selection and knockout attribution.

use serde::{Deserialize, Serialize};

use super::Game;
use crate::{EndCause, Random, RemoteEventKind, Seat, TICKS_PER_SECOND, Tick};

const KNOCKOUT_WINDOW_TICKS: Tick = 15 * TICKS_PER_SECOND;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Targeting {
    /// A new random target after each attack.
    #[default]
    Random,
    /// An opponent whose target is this board.
    Attackers,
    /// The opponent with the highest stack, including pending garbage.
    NearestToLosing,
}

impl Targeting {
    pub const ALL: [Self; 3] = [Self::Random, Self::Attackers, Self::NearestToLosing];
}

impl Game {
    pub fn set_targeting(&mut self, seat: Seat, targeting: Targeting) {
        self.events.clear();
        self.seats[usize::from(seat)].targeting = targeting;
        self.select_target(seat, self.board(seat).tick());
    }

    pub fn targeting(&self, seat: Seat) -> Targeting {
        self.seats[usize::from(seat)].targeting
    }

    /// Returns the seats on other sides than `seat`, including ended boards.
    pub(super) fn list_opponents(&self, seat: Seat) -> impl Iterator<Item = Seat> + Clone + use<> {
        let others = self.seats().filter(|&other| self.side(other) != self.side(seat));
        let others = others.fold(0_u128, |set, other| set | 1 << other);
        self.seats().filter(move |other| others >> other & 1 == 1)
    }

    pub(super) fn select_target(&mut self, seat: Seat, tick: Tick) {
        let state = &mut self.seats[usize::from(seat)];
        state.retarget_count += 1;
        let (targeting, current) = (state.targeting, state.target);
        let mut random =
            Random::new(self.seed, 2 << 48 | u64::from(seat) << 32 | u64::from(state.retarget_count));
        let score_target = |other: Seat| match targeting {
            Targeting::Random => 0,
            Targeting::Attackers => u32::from(self.seats[usize::from(other)].target == Some(seat)),
            Targeting::NearestToLosing => {
                self.board(other).field().height() as u32 + self.board(other).garbage().pending_rows()
            }
        };
        let active = self.list_opponents(seat).filter(|&other| self.board(other).end().is_none());
        let best_score = active.clone().map(score_target).max();
        let mut candidates = active.filter(|&other| Some(score_target(other)) == best_score);
        if targeting != Targeting::Random && candidates.clone().any(|other| Some(other) == current) {
            return;
        }
        let chosen = candidates.nth(random.next_below(candidates.clone().count() as u32) as usize);
        if let Some(target) = chosen.filter(|_| chosen != current) {
            self.seats[usize::from(seat)].target = chosen;
            self.post_remote_event(seat, tick, RemoteEventKind::Target(target));
        }
    }

    /// If `seat` topped out within `KNOCKOUT_WINDOW_TICKS` of applying an attack, returns that attack's sender.
    pub fn find_knockout_attacker(&self, seat: Seat) -> Option<Seat> {
        let end = self.board(seat).end().filter(|end| end.cause == EndCause::ToppedOut)?;
        let (attacker, tick) = self.seats[usize::from(seat)].last_hit?;
        (end.tick <= tick + KNOCKOUT_WINDOW_TICKS).then_some(attacker)
    }
}
