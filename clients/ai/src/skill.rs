use downstack_engine::Tick;

use crate::routes::Reach;

/// The parameters of one difficulty level.
#[derive(Clone, Copy)]
pub struct Skill {
    /// The base delay before the first key of each piece.
    pub think_ticks: Tick,
    pub key_ticks: Tick,
    /// The key interval under high gravity.
    pub min_key_ticks: Tick,
    /// The maximum random error added to a placement's score; a hole costs about 260. Never 0, or two bots with the
    /// same pieces would play identically.
    pub noise: u32,
    /// The probability that a piece lands one column from its intended position.
    pub misdrop_percent: u32,
    pub uses_hold: bool,
    pub reach: Reach,
    /// Whether it keeps a column open to clear four rows at once.
    pub builds_well: bool,
    /// The search depth in modern. At 0 it uses only the field shape heuristic, and does not aim for spins.
    pub depth: usize,
    /// The beam width: the number of positions expanded at each depth.
    pub breadth: usize,
}

impl Skill {
    /// Levels run from 1 to 10.
    pub fn for_level(level: u8) -> Self {
        let level = level.clamp(1, 10);
        let index = usize::from(level - 1);
        Self {
            think_ticks: [70, 54, 42, 32, 24, 18, 13, 9, 6, 4][index],
            key_ticks: [14, 12, 10, 8, 6, 6, 5, 4, 4, 3][index],
            min_key_ticks: [10, 9, 8, 7, 5, 5, 4, 4, 3, 3][index],
            noise: [400, 240, 140, 80, 40, 25, 18, 14, 12, 10][index],
            misdrop_percent: [18, 7, 3, 1, 0, 0, 0, 0, 0, 0][index],
            uses_hold: level >= 4,
            reach: if level >= 5 { Reach::Tucks } else { Reach::Drops },
            builds_well: level >= 4,
            depth: [0, 0, 0, 0, 0, 1, 2, 3, 4, 6][index],
            breadth: [0, 0, 0, 0, 0, 3, 4, 4, 5, 8][index],
        }
    }

    /// Returns these parameters with the search reduced to `percent` of its width.
    pub fn with_effort(self, percent: u8) -> Self {
        let breadth = self.breadth * usize::from(percent) / 100;
        Self { breadth, depth: self.depth.min(1 + 2 * breadth), ..self }
    }
}
