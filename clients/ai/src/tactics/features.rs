//! The network's one-hot input features: each is one value of one property of a position.

use std::array::from_fn;

use super::position::{Position, SearchContext};
use crate::movegen::Stack;
use crate::movegen::stack::{WIDTH, get_column_height, get_row_bit, union_columns};

/// Assigns each feature group a contiguous index range, with one index for each value.
macro_rules! feature_groups {
    ($first:expr;) => { pub const FEATURE_COUNT: usize = $first; };
    ($first:expr; $(#[$doc:meta])* $name:ident $value_count:expr, $($rest:tt)*) => {
        $(#[$doc])*
        const $name: FeatureGroup = FeatureGroup { first: $first, value_count: $value_count };
        feature_groups!($name.first + $name.value_count; $($rest)*);
    };
}

feature_groups! { 0;
    /// The height difference of each pair of adjacent columns.
    STEP 9 * 9,
    /// The pair of height differences on the two sides of a column, independent of its index.
    PROFILE 28,
    HEIGHT 23,
    ENTRY_HEIGHT_WITH_PENDING 25,
    PENDING_ROWS 11,
    UNSEEN_ROWS 11,
    WELL_COLUMN 5,
    WELL_FLOOR 15,
    /// Rows that lack only the well's cell.
    WELL_ROWS 9,
    ROW_TRANSITIONS 22,
    ROWS_WITH_HOLES 14,
    /// Vertical runs of holes.
    ROOFS 11,
    /// Holes that a piece could slide into.
    OVERHUNG 6,
    /// Filled cells above holes, divided by 2.
    COVER 16,
    TOP_HOLE_COLUMN 5,
    TOP_HOLE_DEPTH 6,
    TOP_HOLE_COVER 9,
    /// The empty cells in the rows that cover the top hole, divided by 2.
    TOP_HOLE_WORK 16,
    NEXT_HOLE_COVER 8,
    /// A slot for a downward T, by whether it has an overhang and by the missing cells in each of its rows.
    NOTCH 2 * 4 * 5,
    /// A slot for an upright T, by the cells that its three rows lack.
    UPRIGHT_SLOT 8,
    BACK_TO_BACK 2,
    COMBO 8,
    HOLD 8,
    DISTANCE_TO_T 10,
    DISTANCE_TO_I 10,
}

#[derive(Clone, Copy)]
struct FeatureGroup {
    first: usize,
    value_count: usize,
}

impl FeatureGroup {
    /// Larger values share the last feature.
    #[inline(always)]
    fn feature_index(self, value: impl Into<i64>) -> usize {
        self.first + (value.into() as usize).min(self.value_count - 1)
    }
}

type Heights = [i8; WIDTH];

impl Position {
    #[inline(always)]
    pub fn for_each_feature(&self, context: &SearchContext, mut emit: impl FnMut(usize)) {
        let heights = self.stack.0.map(get_column_height);
        emit_surface_features(&self.stack, &heights, &mut emit);
        emit_hole_features(&self.stack, &heights, &mut emit);
        let [distance_to_t, distance_to_i] = context.piece_distances[usize::from(self.consumed_count)];
        emit(HEIGHT.feature_index(self.stack.height() + self.unseen_rows as i8));
        emit(ENTRY_HEIGHT_WITH_PENDING.feature_index(self.entry_height() + self.pending_rows as i8));
        emit(PENDING_ROWS.feature_index(self.pending_rows));
        emit(UNSEEN_ROWS.feature_index(self.unseen_rows));
        emit(BACK_TO_BACK.feature_index(self.streak.difficult_count));
        emit(COMBO.feature_index(self.streak.clear_count));
        emit(HOLD.feature_index(self.hold.map_or(7, |shape| shape as u8)));
        emit(DISTANCE_TO_T.feature_index(distance_to_t));
        emit(DISTANCE_TO_I.feature_index(distance_to_i));
    }
}

#[inline(always)]
fn get_wall_distance(x: usize) -> u8 {
    x.min(WIDTH - 1 - x) as u8
}

#[inline(always)]
fn count_empty_cells(stack: &Stack, rows: u32) -> u32 {
    stack.0.iter().map(|column| (!column & rows).count_ones()).sum()
}

#[inline(always)]
fn count_empty_in_row(stack: &Stack, y: i8) -> u32 {
    stack.0.iter().map(|column| u32::from(column & get_row_bit(y) == 0)).sum()
}

/// Rows `y` and up.
#[inline(always)]
fn mask_rows_from(y: i8) -> u32 {
    u32::MAX.unbounded_shr(y as u32)
}

#[inline(always)]
fn emit_surface_features(stack: &Stack, heights: &Heights, emit: &mut impl FnMut(usize)) {
    const WALL_STEP: i16 = 3;
    // Arrays of 16, so that each of these lines compiles to a few vector instructions.
    let mut walled = [0; 18];
    walled[1..=WIDTH].copy_from_slice(&heights.map(i16::from));
    (walled[0], walled[WIDTH + 1]) = (walled[1] + WALL_STEP, walled[WIDTH] + WALL_STEP);
    let left: [i16; 16] = from_fn(|x| (walled[x] - walled[x + 1]).clamp(-WALL_STEP, WALL_STEP) + WALL_STEP);
    let right: [i16; 16] = from_fn(|x| walled[x + 2] - walled[x + 1]);
    let steps: [i16; 16] = from_fn(|x| 9 * x as i16 + right[x].clamp(-4, 4) + 4);
    let right = right.map(|step| step.clamp(-WALL_STEP, WALL_STEP) + WALL_STEP);
    let (min_step, max_step): ([i16; 16], [i16; 16]) =
        (from_fn(|x| left[x].min(right[x])), from_fn(|x| left[x].max(right[x])));
    let profiles: [i16; 16] = from_fn(|x| ((max_step[x] * (max_step[x] + 1)) >> 1) + min_step[x]);
    steps[..WIDTH - 1].iter().for_each(|&step| emit(STEP.first + step as usize));
    profiles[..WIDTH].iter().for_each(|&profile| emit(PROFILE.first + profile as usize));
    let mut dips = (1..WIDTH - 1).fold(0_u32, |dips, x| dips | u32::from(min_step[x] > WALL_STEP) << x);
    let lowest = (0..WIDTH).fold(u32::MAX, |lowest, x| lowest.min((heights[x] as u32) << 4 | x as u32));

    let (well, floor) = (lowest as usize % 16, (lowest >> 4) as i8);
    let full_beside = (0..WIDTH).fold(u32::MAX, |all, x| all & if x == well { u32::MAX } else { stack.0[x] });
    emit(WELL_COLUMN.feature_index(get_wall_distance(well)));
    emit(WELL_FLOOR.feature_index(floor));
    emit(WELL_ROWS.feature_index(full_beside.unbounded_shl(floor as u32).leading_ones()));
    let transitions: u32 =
        stack.0.windows(2).map(|pair| ((pair[0] ^ pair[1]) & mask_rows_from(floor)).count_ones()).sum();
    emit(ROW_TRANSITIONS.feature_index(transitions / 2));

    while dips != 0 {
        let x = dips.trailing_zeros() as usize;
        dips &= dips - 1;
        let (y, sides) = (heights[x - 1].min(heights[x + 1]), [stack.0[x - 1], stack.0[x + 1]]);
        let (either, both) = (sides[0] | sides[1], sides[0] & sides[1]);
        if either & get_row_bit(y) == 0 && both & get_row_bit(y - 1) != 0 {
            let has_roof = either & get_row_bit(y + 1) != 0;
            let missing_counts =
                [(count_empty_in_row(stack, y - 1) - 1).min(3), (count_empty_in_row(stack, y) - 3).min(4)];
            emit(NOTCH.feature_index(20 * u32::from(has_roof) + 5 * missing_counts[0] + missing_counts[1]));
        }
    }
}

#[inline(always)]
fn emit_hole_features(stack: &Stack, heights: &Heights, emit: &mut impl FnMut(usize)) {
    let holes = stack.0.map(|column| !column & column.wrapping_neg());
    let rows = union_columns(&holes);
    emit(ROWS_WITH_HOLES.feature_index(rows.count_ones()));
    if rows == 0 {
        return;
    }
    let (mut roofs, mut cover) = (0, 0);
    for (column, holes) in stack.0.iter().zip(holes) {
        roofs += (holes & column << 1).count_ones();
        // Only the four cells directly above each hole count.
        cover += (column & (holes >> 1 | holes >> 2 | holes >> 3 | holes >> 4)).count_ones();
    }
    emit(ROOFS.feature_index(roofs));
    emit(COVER.feature_index(cover / 2));

    let find_top_hole = |holes: &[u32; WIDTH], rows: u32| {
        let top = rows.isolate_lowest_one();
        (holes.iter().position(|holes| holes & top != 0).unwrap_or(0), get_column_height(rows))
    };
    let (x, roof) = find_top_hole(&holes, rows);
    let run = !stack.0[x].unbounded_shr((32 - roof) as u32);
    let depth = run.trailing_ones().min(roof as u32);
    emit(TOP_HOLE_COLUMN.feature_index(get_wall_distance(x)));
    emit(TOP_HOLE_DEPTH.feature_index(depth - 1));
    emit(TOP_HOLE_COVER.feature_index(heights[x] - roof - 1));
    emit(TOP_HOLE_WORK.feature_index(count_empty_cells(stack, stack.0[x] & mask_rows_from(roof)) / 2));
    let deeper = rows & !mask_rows_from(roof - depth as i8);
    if deeper != 0 {
        let (x, _) = find_top_hole(&holes, deeper);
        emit(NEXT_HOLE_COVER.feature_index((heights[x] - roof).max(0)));
    }

    // Most holes lie below the whole surface, where nothing can slide or spin into them.
    let floor = heights.iter().fold(i8::MAX, |lowest, &height| lowest.min(height));
    if roof + 1 >= floor {
        emit_opening_features(stack, heights, &holes, emit);
    }
}

#[inline(always)]
fn emit_opening_features(
    stack: &Stack,
    heights: &Heights,
    holes: &[u32; WIDTH],
    emit: &mut impl FnMut(usize),
) {
    let mut overhung = 0;
    for x in (0..WIDTH).filter(|&x| holes[x] != 0) {
        let mut open_rows = 0;
        for (near, far) in [(x + 1, x + 2), (x.wrapping_sub(1), x.wrapping_sub(2))] {
            let Some(&far_height) = heights.get(far) else { continue };
            let ledge = heights[near];
            open_rows |= mask_rows_from(ledge.max(far_height));
            let shaft = mask_rows_from(ledge - 3) & !mask_rows_from(ledge + 1);
            if ledge >= 3
                && far_height <= ledge
                && stack.0[x] & (shaft | get_row_bit(ledge + 1)) == get_row_bit(ledge + 1)
                && holes[near] & get_row_bit(ledge - 2) != 0
            {
                emit(UPRIGHT_SLOT.feature_index(count_empty_cells(stack, shaft & !get_row_bit(ledge)) - 4));
            }
        }
        overhung += (holes[x] & open_rows).count_ones();
    }
    if overhung > 0 {
        emit(OVERHUNG.feature_index(overhung - 1));
    }
}
