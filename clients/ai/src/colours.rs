//! Scores the colours of a placement.

use downstack_engine::{ClearMode, Colour, Field, PlacedPiece};

/// `after` has the piece locked, and no rows removed yet.
pub fn score_placement_colours(
    before: &Field,
    after: &Field,
    placed: PlacedPiece,
    clear_mode: ClearMode,
) -> i32 {
    let new_pair_count = count_matching_pairs(after, placed) - count_matching_pairs(before, placed);
    if clear_mode != ClearMode::OneColourRows {
        return 25 * new_pair_count;
    }
    let removed = after.find_removable_rows(clear_mode);
    let run_bonus =
        after.compute_run_bonus(after.find_full_rows() & !before.find_full_rows() & !removed) as i32;
    120 * new_pair_count + 3 * run_bonus / 2 + 3000 * removed.count_ones() as i32 + score_row_potential(after)
        - score_row_potential(before)
}

/// Counts horizontally adjacent cells of equal colour in the rows that `placed` can affect.
fn count_matching_pairs(field: &Field, placed: PlacedPiece) -> i32 {
    let rows = (placed.y - 3).max(0)..=placed.y + 2;
    let cells = rows.flat_map(|y| (1..field.width() as i8).map(move |x| (x, y)));
    cells.filter(|&(x, y)| field.get(x, y).is_some() && field.get(x, y) == field.get(x - 1, y)).count() as i32
}

/// Scores how close the rows are to a single colour. A star recolours only the top of a column, so a row with a covered
/// gap, or covered cells of two colours, scores 0.
fn score_row_potential(field: &Field) -> i32 {
    let (mut covered, mut total_score, mut best_row_score) = (0, 0, 0);
    for (y, &filled) in field.masks()[..field.height()].iter().enumerate().rev() {
        if covered & !filled == 0 {
            let mut cells = [0_u16; Colour::ALL.len()];
            for (x, colour) in field.row(y).enumerate() {
                colour.into_iter().for_each(|colour| cells[colour as usize] |= 1 << x);
            }
            let matching = cells.map(|cells_of_colour| cells_of_colour | cells[Colour::Grey as usize]);
            let achievable = matching.into_iter().filter(|matching| covered & !matching == 0);
            if let Some(count) = achievable.map(|matching| matching.count_ones() as i32).max() {
                let mismatch_count = filled.count_ones() as i32 - count;
                total_score +=
                    if count > 2 { 14 * count * count + 30 * count - 25 * mismatch_count } else { 0 };
                // The bonus favours one nearly complete row over several partial ones.
                best_row_score = best_row_score.max(15 * count * count - 80 * count);
            }
        }
        covered |= filled;
        if covered == field.full_mask() {
            break;
        }
    }
    total_score + best_row_score
}
