//! The modern AI: a beam search of the previews, evaluated by a trained network.

mod beam;
mod features;
mod network;
mod position;

use downstack_engine::Board;

use crate::Placement;
use crate::movegen::Move;
pub use beam::{Search, SearchPath, SearchProgress, TOP_OUT_SCORE};
pub use features::FEATURE_COUNT;
pub use network::{Network, SCORE_PER_ROW, TRAINED_NETWORK, UNIT_COUNT};
pub use position::{Position, SearchContext, compute_remaining_bag};

/// Returns the best of `options`, each of which has a score bias, or `None` if they all top out.
pub fn find_best_placement(
    board: &Board,
    options: impl Iterator<Item = (Placement, i32)>,
    depth: usize,
    should_continue: &mut dyn FnMut(SearchProgress) -> bool,
) -> Option<Placement> {
    let (mut placements, mut first_moves) = (Vec::with_capacity(96), Vec::with_capacity(96));
    for (placement, bias) in options {
        let canonical = Move::from(placement).to_canonical();
        if first_moves.iter().all(|&(other, _)| other != canonical) {
            placements.push(placement);
            first_moves.push((canonical, bias));
        }
    }
    let search = Search { network: &TRAINED_NETWORK, context: &SearchContext::from_board(board), depth };
    search
        .find_best_path(Position::from_board(board), &first_moves, should_continue)
        .map(|path| placements[path.first_move_index])
}
