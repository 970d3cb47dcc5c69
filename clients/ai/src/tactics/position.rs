//! The search's model of a modern board.

use arrayvec::ArrayVec;
use downstack_engine::{AttackTable, Board, Kicks, Rules, Shape, Streak, VISIBLE_HEIGHT};

use crate::movegen::stack::{get_column_height, union_columns};
use crate::movegen::{Move, Movement, Stack};

/// The active piece and five previews.
const QUEUE_MAX: usize = 6;
const VISIBLE_ROWS: i8 = VISIBLE_HEIGHT as i8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub stack: Stack,
    pub hold: Option<Shape>,
    /// The number of pieces consumed from the search context's queue.
    pub consumed_count: u8,
    pub streak: Streak,
    pub pending_rows: u8,
    /// Garbage rows inserted during the search. Their holes are unknown, so they only raise the stack.
    pub unseen_rows: u8,
}

/// The inputs that are constant during a search.
pub struct SearchContext {
    pub queue: ArrayVec<Shape, QUEUE_MAX>,
    /// Indexed by `consumed_count`: the estimated number of pieces before the next T, and before the next I.
    pub piece_distances: [[u8; 2]; QUEUE_MAX + 1],
    uses_hold: bool,
    kicks: Kicks,
    attack: AttackTable,
    garbage_cap: u8,
}

/// Returns the shapes that remain in the bag after the previews, derived from visible piece counts.
pub fn compute_remaining_bag(board: &Board) -> ArrayVec<Shape, 7> {
    let mut counts = board.stats().by_letter;
    let visible =
        board.piece().map(|active| active.piece).into_iter().chain(board.hold()).chain(board.previews());
    visible.filter_map(|piece| piece.shape.letter_index()).for_each(|letter| counts[letter] += 1);
    let min_count = counts.iter().min();
    Shape::SRS
        .into_iter()
        .zip(&counts)
        .filter(|&(_, count)| Some(count) == min_count)
        .map(|(shape, _)| shape)
        .collect()
}

impl SearchContext {
    pub fn new(rules: &Rules, queue: impl Iterator<Item = Shape>, bag: &[Shape]) -> Self {
        let queue: ArrayVec<_, QUEUE_MAX> = queue.take(QUEUE_MAX).collect();
        let estimate_distance = |consumed_count: usize, target: Shape| {
            let upcoming = queue.get(consumed_count..).unwrap_or_default();
            let past_previews = if bag.contains(&target) { bag.len() / 2 } else { bag.len() + 3 };
            upcoming.iter().position(|&shape| shape == target).unwrap_or(upcoming.len() + past_previews) as u8
        };
        Self {
            piece_distances: std::array::from_fn(|consumed_count| {
                [estimate_distance(consumed_count, Shape::T), estimate_distance(consumed_count, Shape::I)]
            }),
            queue,
            uses_hold: rules.hold,
            kicks: rules.kicks,
            // Without attacks, the guideline table still ranks clears in the order of their points.
            attack: if rules.attack == AttackTable::None { AttackTable::Guideline } else { rules.attack },
            garbage_cap: rules.garbage_cap,
        }
    }

    pub fn from_board(board: &Board) -> Self {
        let queue = board.piece().map(|active| active.piece).into_iter().chain(board.previews());
        Self::new(board.rules(), queue.map(|piece| piece.shape), &compute_remaining_bag(board))
    }
}

impl Position {
    pub fn from_board(board: &Board) -> Self {
        Self {
            stack: Stack::from_field(board.field()),
            hold: board.hold().map(|piece| piece.shape),
            streak: board.streak(),
            pending_rows: board.garbage().pending_rows().min(40) as u8,
            ..Self::default()
        }
    }

    /// The height of the spawn columns.
    #[inline(always)]
    pub fn entry_height(&self) -> i8 {
        get_column_height(union_columns(&self.stack.0[3..7])) + self.unseen_rows as i8
    }

    /// Visits every move of the next piece, and of the one that hold would bring.
    pub fn for_each_move(&self, context: &SearchContext, mut visit: impl FnMut(Move)) {
        let mut upcoming = context.queue.iter().copied().skip(self.consumed_count.into());
        let next = upcoming.next();
        let hold_shape =
            self.hold.or(upcoming.next()).filter(|&shape| context.uses_hold && Some(shape) != next);
        let y = self.entry_height().max(VISIBLE_ROWS - 1) - self.unseen_rows as i8;
        let movement =
            Movement { kicks: context.kicks, start: (4, y), stops_mid_fall: false, detects_spins: true };
        for shape in next.into_iter().chain(hold_shape) {
            movement.for_each_move(&self.stack, shape, &mut visit);
        }
    }

    /// Applies `placement`, holding first if its shape is not next. Returns the rows sent, or `None` on a top-out.
    #[inline(always)]
    pub fn apply_move(&mut self, context: &SearchContext, placement: Move) -> Option<u16> {
        let next = context.queue.get(usize::from(self.consumed_count)).copied();
        self.consumed_count += u8::from(next.is_some());
        if next != Some(placement.shape) && std::mem::replace(&mut self.hold, next).is_none() {
            self.consumed_count += 1;
        }
        let rows = self.stack.place_piece(placement);
        if rows == 0 {
            let is_locked_out = placement.y + self.unseen_rows as i8 >= VISIBLE_ROWS;
            let rising = self.pending_rows.min(context.garbage_cap);
            self.streak.clear_count = 0;
            self.pending_rows -= rising;
            self.unseen_rows += rising;
            return (!is_locked_out && self.entry_height() <= VISIBLE_ROWS).then_some(0);
        }
        let is_perfect = self.unseen_rows == 0 && self.stack.height() == 0;
        let attack =
            self.streak.record_clear(context.attack, (1 << rows) - 1, placement.spin, is_perfect).attack;
        let cancelled = attack.min(self.pending_rows.into());
        self.pending_rows -= cancelled as u8;
        (self.entry_height() <= VISIBLE_ROWS).then_some(attack - cancelled)
    }
}
