//! Heuristic position scores. The shape terms are Dellacherie's, with El-Tetris's weights times ten.

use downstack_engine::{Field, Rules, Spin, VISIBLE_HEIGHT};

use crate::colours;
use crate::routes::Placement;

/// The bot's current objective for its stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Reduce the height and the holes with any clear.
    Dig,
    /// Keep the last column open and clear four rows at once.
    Build,
}

impl Strategy {
    pub fn for_field(field: &Field, incoming_rows: u32, safe_height: usize) -> Self {
        let is_safe = field.height() + incoming_rows as usize <= safe_height;
        if is_safe && count_holes(&field.masks()[..field.height()]) == 0 { Self::Build } else { Self::Dig }
    }
}

/// Returns the field after the placement, and the placement's immediate reward.
pub fn simulate_placement(
    rules: &Rules,
    field: &Field,
    Placement { placed, spin }: Placement,
    strategy: Strategy,
) -> (Field, i32) {
    let mut after = field.clone();
    after.place_piece(placed);
    let clear_mode = rules.spec().clear_mode;
    let colour_score =
        if rules.colours { colours::score_placement_colours(field, &after, placed, clear_mode) } else { 0 };

    let mut rows = 0;
    while let removable @ 1.. = after.find_removable_rows(clear_mode) {
        rows += removable.count_ones() as i32;
        after.remove_rows(removable, clear_mode);
    }
    let clear_score = match (strategy, spin, rows) {
        (_, Spin::Full, 1..) => 300 * rows,
        (_, _, 4..) => 700,
        (Strategy::Build, _, 1..) => -260,
        _ => 34 * rows,
    };
    let (low, high) = placed.cells().fold((i8::MAX, 0), |(low, high), (_, y)| (low.min(y), high.max(y)));
    (after, clear_score + colour_score - 45 * i32::from(low + high) / 2)
}

pub fn score_field_shape(field: &Field, strategy: Strategy) -> i32 {
    let height = field.height();
    let rows = &field.masks()[..height];
    let full = u32::from(field.full_mask());
    let well = 1 << (field.width() - 1);
    // While building, the open column counts as a wall.
    let (columns, wall) =
        if strategy == Strategy::Build { (full & !well, !full | well) } else { (full, !full) };

    let (mut row_transitions, mut column_transitions, mut wells, mut blocking) = (0, 0, 0, 0);
    let mut above = 0;
    let mut depths = [0; 12];
    for &mask in rows.iter().rev() {
        let filled = u32::from(mask) & columns;
        let walled = (filled | wall) << 1 | 1;
        row_transitions += ((walled ^ walled >> 1) & (full << 1 | 1)).count_ones() as i32 - 2;
        column_transitions += (filled ^ above).count_ones() as i32;
        blocking += i32::from(u32::from(mask) & !columns != 0);
        let in_well = !filled & walled & walled >> 2 & columns;
        for (x, depth) in depths.iter_mut().enumerate() {
            *depth = if in_well >> x & 1 != 0 { *depth + 1 } else { 0 };
            wells += *depth;
        }
        above = filled;
    }
    column_transitions += (columns ^ above).count_ones() as i32;
    let excess_height = (height as i32 - (VISIBLE_HEIGHT as i32 - 5)).max(0);
    -32 * row_transitions
        - 93 * column_transitions
        - 79 * count_holes(rows)
        - 34 * wells
        - 150 * blocking
        - 60 * excess_height * excess_height
}

fn count_holes(rows: &[u16]) -> i32 {
    let mut covered = 0;
    let count_covered_gaps = |&mask: &u16| {
        covered |= mask;
        (covered & !mask).count_ones() as i32
    };
    rows.iter().rev().map(count_covered_gaps).sum()
}
