use serde::{Deserialize, Serialize};

use crate::RuleError;

/// One player's key repeat settings. Classic ignores them and uses the console's timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Handling {
    /// Ticks from a sideways press to its first repeat: 1 to 20.
    pub das: u8,
    /// Ticks between repeats: 0 (straight to the wall) to 5.
    pub arr: u8,
    /// Soft drop as a multiple of gravity: 5 to 40, or null for instant.
    pub soft_drop: Option<u8>,
    /// Ticks of charge lost when a piece held against a wall turns or is replaced: 0 to 20.
    pub dcd: u8,
    /// Whether a held direction keeps its charge while the other is tapped.
    pub keep_charge: bool,
    /// Whether a turn key that is held when a piece appears applies at once.
    pub initial_turn: bool,
    /// The same for the hold key.
    pub initial_hold: bool,
}

impl Default for Handling {
    fn default() -> Self {
        Self {
            das: 10,
            arr: 2,
            soft_drop: Some(6),
            dcd: 0,
            keep_charge: true,
            initial_turn: false,
            initial_hold: false,
        }
    }
}

impl Handling {
    pub fn validate(&self) -> Result<(), RuleError> {
        RuleError::check_range("das", self.das, 1..=20)?;
        RuleError::check_range("arr", self.arr, 0..=5)?;
        RuleError::check_range("dcd", self.dcd, 0..=20)?;
        self.soft_drop.map_or(Ok(()), |factor| RuleError::check_range("soft_drop", factor, 5..=40))
    }
}
