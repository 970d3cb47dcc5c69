//! Computes a game's result from ticks and scores only, so the order in which boards are stepped has no effect.

use serde::{Deserialize, Serialize};

use crate::{Board, BoardEnd, EndCause, Seat, Tick, WinCondition};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Verdict {
    /// Null for a draw. Between teams, it is the winning team's first seat.
    pub winner: Option<Seat>,
    /// Each seat's place, from 1. Teammates, and equal results, share one.
    pub places: Vec<u8>,
}

impl Verdict {
    pub fn is_won_by(&self, seat: Seat) -> bool {
        self.winner.is_some() && self.places.get(usize::from(seat)) == Some(&1)
    }
}

/// Ordered from worst to best, first by variant and then by value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BoardRank {
    Forfeited(Tick),
    Scored(u32),
    SurvivedUntil(Tick),
    TimeUpWithScore(u32),
    Active,
    ReachedGoal(std::cmp::Reverse<Tick>),
}

fn rank_board(board: &Board, win_condition: WinCondition) -> BoardRank {
    let score = board.stats().score;
    match (board.end(), win_condition) {
        (Some(BoardEnd { cause: EndCause::Forfeit, tick }), _) => BoardRank::Forfeited(tick),
        (_, WinCondition::Score) => BoardRank::Scored(score),
        (Some(BoardEnd { cause: EndCause::Goal, tick }), _) => {
            BoardRank::ReachedGoal(std::cmp::Reverse(tick))
        }
        (Some(BoardEnd { cause: EndCause::ToppedOut, tick }), _) => BoardRank::SurvivedUntil(tick),
        (Some(BoardEnd { cause: EndCause::TimeUp, .. }), _) => BoardRank::TimeUpWithScore(score),
        (None, _) => BoardRank::Active,
    }
}

/// Adds teammates' scores. For other ranks, a team has the rank of its best board.
fn combine_ranks(first_rank: BoardRank, second_rank: BoardRank) -> BoardRank {
    use BoardRank::*;
    match (first_rank, second_rank) {
        (Scored(a), Scored(b)) => Scored(a.saturating_add(b)),
        (TimeUpWithScore(a), TimeUpWithScore(b)) => TimeUpWithScore(a.saturating_add(b)),
        _ => first_rank.max(second_rank),
    }
}

/// Returns the result once no further input can change it. `boards` pairs each board with its team, or else its seat.
pub(crate) fn compute_verdict<'a>(
    boards: impl Iterator<Item = (u8, &'a Board)> + Clone,
    win_condition: WinCondition,
) -> Option<Verdict> {
    let active = boards.clone().filter(|(_, board)| board.end().is_none());
    let ends = boards.clone().filter_map(|(_, board)| board.end());
    ends.clone().next()?;
    let mut ends = ends.filter(|end| end.cause != EndCause::Forfeit);

    // The only side with active boards. There is no verdict unless it already leads.
    let mut required_leader = None;
    if let Some(min_active_tick) = active.clone().map(|(_, board)| board.tick()).min()
        && !ends.clone().any(|end| end.cause == EndCause::Goal && end.tick < min_active_tick)
    {
        let mut sides = active.map(|(side, _)| side);
        required_leader = sides.next().filter(|&first| sides.all(|side| side == first));
        required_leader.filter(|_| ends.all(|end| end.tick < min_active_tick))?;
    }

    let mut ranks = [None; 1 << u8::BITS];
    for (side, board) in boards.clone() {
        let (team_rank, board_rank) = (&mut ranks[usize::from(side)], rank_board(board, win_condition));
        *team_rank = Some(team_rank.map_or(board_rank, |team_rank| combine_ranks(team_rank, board_rank)));
    }
    let compute_place =
        |side: u8| 1 + ranks.iter().filter(|&&other| other > ranks[usize::from(side)]).count() as u8;
    let places: Vec<u8> = boards.clone().map(|(side, _)| compute_place(side)).collect();
    let mut first_placed = (0..)
        .zip(boards)
        .filter(|&(seat, _)| places[usize::from(seat)] == 1)
        .map(|(seat, (side, _))| (seat, side));
    let winner = first_placed.next().filter(|&(_, first)| first_placed.all(|(_, side)| side == first));
    let is_decided = required_leader.is_none() || required_leader == winner.map(|(_, side)| side);
    is_decided.then(|| Verdict { winner: winner.map(|(seat, _)| seat), places })
}
