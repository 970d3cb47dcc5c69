//! The row removal and fall animation, for rulesets with a line clear delay.

use downstack_core::TimestampMs;
use downstack_engine::{Field, HEIGHT, RowSet};

const VANISH_MS: f64 = 200.0;
/// `VANISH_MS + FALL_MS` is below the shortest line clear delay.
const FALL_MS: f64 = 220.0;

pub struct Collapse {
    pub started_at: TimestampMs,
    pub field_before: Field,
    pub removed: RowSet,
}

pub enum CollapsePhase {
    /// Progress from 0 to 1.
    Vanishing(f32),
    Falling(f32),
}

impl Collapse {
    pub fn get_phase(&self, now: TimestampMs) -> Option<CollapsePhase> {
        match (now - self.started_at).max(0.0) {
            age @ ..VANISH_MS => Some(CollapsePhase::Vanishing((age / VANISH_MS) as f32)),
            age => (age < VANISH_MS + FALL_MS)
                .then(|| CollapsePhase::Falling(((age - VANISH_MS) / FALL_MS) as f32)),
        }
    }

    /// The fall distance of each cell of `after`, indexed by column and row. Cells keep their order within a column,
    /// so they are matched by index, independently of the ruleset.
    pub fn compute_fall_distances(&self, after: &Field) -> Vec<[u8; HEIGHT]> {
        let column = |x: i8| {
            let rows = || 0..HEIGHT as i8;
            let remaining_rows =
                rows().filter(|&y| self.removed >> y & 1 == 0 && self.field_before.get(x, y).is_some());
            let mut distances = [0; HEIGHT];
            for (from, to) in remaining_rows.zip(rows().filter(|&y| after.get(x, y).is_some())) {
                distances[to as usize] = (from - to).max(0) as u8;
            }
            distances
        };
        (0..after.width() as i8).map(column).collect()
    }
}

#[cfg(test)]
mod tests {
    use downstack_engine::ClearMode;

    use super::*;

    #[test]
    fn fall_distances_match_the_engine() {
        let field_before = Field::from_rows(4, &["r..b", "gggg", "y...", "y.p."]).unwrap();
        let (removed, mut after) = (0b100, field_before.clone());
        after.remove_rows(removed, ClearMode::Cascade);
        let distances = Collapse { started_at: 0.0, field_before, removed }.compute_fall_distances(&after);
        assert_eq!([distances[0][0], distances[0][2], distances[2][0], distances[3][0]], [0, 1, 0, 3]);
    }
}
