//! Validates an engine's suggestion. Engines do not model gravity or kicks other than SRS, so a move that is
//! unreachable only because of those is not an error.

use downstack_ai::movegen::{Move, Movement, Stack};
use downstack_ai::{Placement, Reach, RouteLimits, list_placement_options};
use downstack_engine::{Board, Kicks, Spin};

/// The spawn rows that engines assume.
const START_ROWS: [i8; 2] = [19, 20];

fn to_canonical_without_spin(placement: Move) -> Move {
    Move { spin: Spin::None, ..placement.to_canonical() }
}

/// Whether the active or hold piece could reach `suggested` from a spawn position.
pub fn is_legal(board: &Board, suggested: Move) -> bool {
    let available_pieces =
        board.piece().map(|active| active.piece).into_iter().chain(board.hold().or(board.previews().next()));
    let (stack, mut is_found) = (Stack::from_field(board.field()), false);
    for (kicks, y) in
        [Kicks::Srs, board.rules().kicks].into_iter().flat_map(|kicks| START_ROWS.map(|y| (kicks, y)))
    {
        let movement = Movement { kicks, start: (4, y), stops_mid_fall: true, detects_spins: false };
        movement.for_each_move(&stack, suggested.shape, |found| {
            is_found |= found == to_canonical_without_spin(suggested)
        });
    }
    is_found && available_pieces.into_iter().any(|piece| piece.shape == suggested.shape)
}

/// Returns `suggested` if it is still reachable, preferably with its spin, or else the closest reachable placement.
pub fn find_nearest_reachable(board: &Board, suggested: Move) -> Placement {
    let target_cells: Vec<_> = Placement::from(suggested).placed.cells().collect();
    let compute_distance = |placement: &Placement| {
        let get_target_distance = |(x, y): (i8, i8)| {
            target_cells.iter().map(|cell| u32::from(cell.0.abs_diff(x) + cell.1.abs_diff(y))).min()
        };
        let total_distance: u32 = placement.placed.cells().filter_map(get_target_distance).sum();
        (placement.placed.piece.shape != suggested.shape, total_distance, placement.spin != suggested.spin)
    };
    let find_nearest =
        |reach| list_placement_options(board, RouteLimits::instant(reach), true).min_by_key(compute_distance);
    let exact =
        find_nearest(Reach::Tucks).filter(|placement| compute_distance(placement) == (false, 0, false));
    exact.or_else(|| find_nearest(Reach::Anywhere)).unwrap_or(suggested.into())
}
