use crate::{HEIGHT, Ruleset};

/// The fixed parameters of a ruleset: its dimensions, and its strategy for each step of the board loop.
pub struct RulesetSpec {
    pub width: u8,
    pub spawn: (i8, i8),
    /// Whether a new piece steps down once if it can.
    pub steps_down: bool,
    /// The number of deals that a client buffers beyond its previews, to cover acknowledgement latency.
    pub reserve_count: u8,
    pub control: ControlScheme,
    /// Shifts and turns that may restart the lock delay; `None` if they never do.
    pub lock_resets: Option<u8>,
    pub has_spins: bool,
    pub clear_mode: ClearMode,
    /// Garbage that lifts the stack past this height ends the game.
    pub stack_limit: usize,
    pub win_condition: WinCondition,
    pub(crate) randomizer: Randomizer,
    pub(crate) lock_out: LockOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlScheme {
    /// Keys apply immediately, and repeat according to the player's `Handling`.
    Responsive,
    /// Keys are sampled once a tick, with the NES's repeat timing and entry delays.
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClearMode {
    FullRows,
    OneColourRows,
    /// Full rows are emptied in place, and unsupported groups fall.
    Cascade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WinCondition {
    Survival,
    Score,
}

#[derive(Clone, Copy)]
pub(crate) enum Randomizer {
    Bag,
    Console,
    Uniform,
    Coloured { stars_in_ten: u32 },
    EachSet,
}

/// Which locks end the game.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LockOut {
    Never,
    /// Entirely above the visible rows, with no clear.
    FullyAbove,
    PartlyAbove,
    /// Overlapping the stack. A piece may spawn overlapping and move out before it locks.
    Overlapping,
}

const ARCADE: RulesetSpec = RulesetSpec {
    width: 10,
    spawn: (4, 19),
    steps_down: false,
    reserve_count: 3,
    control: ControlScheme::Responsive,
    lock_resets: None,
    has_spins: false,
    clear_mode: ClearMode::FullRows,
    stack_limit: HEIGHT,
    win_condition: WinCondition::Survival,
    randomizer: Randomizer::Uniform,
    lock_out: LockOut::PartlyAbove,
};
const MODERN: RulesetSpec = RulesetSpec {
    spawn: (4, 20),
    steps_down: true,
    reserve_count: 8,
    lock_resets: Some(15),
    has_spins: true,
    randomizer: Randomizer::Bag,
    lock_out: LockOut::FullyAbove,
    ..ARCADE
};
const CLASSIC: RulesetSpec = RulesetSpec {
    spawn: (5, 19),
    control: ControlScheme::Console,
    win_condition: WinCondition::Score,
    randomizer: Randomizer::Console,
    lock_out: LockOut::Overlapping,
    ..ARCADE
};
const CASCADE: RulesetSpec = RulesetSpec {
    clear_mode: ClearMode::Cascade,
    stack_limit: 22,
    randomizer: Randomizer::EachSet,
    lock_out: LockOut::Never,
    ..ARCADE
};
const COLOURFUL: RulesetSpec = RulesetSpec {
    width: 12,
    spawn: (5, 18),
    win_condition: WinCondition::Score,
    randomizer: Randomizer::Coloured { stars_in_ten: 3 },
    lock_out: LockOut::Never,
    ..ARCADE
};
const NIGHTMARE: RulesetSpec = RulesetSpec {
    clear_mode: ClearMode::OneColourRows,
    randomizer: Randomizer::Coloured { stars_in_ten: 6 },
    ..COLOURFUL
};

impl Ruleset {
    pub fn spec(self) -> &'static RulesetSpec {
        match self {
            Self::Modern => &MODERN,
            Self::Classic => &CLASSIC,
            Self::Cascade => &CASCADE,
            Self::Colourful => &COLOURFUL,
            Self::Nightmare => &NIGHTMARE,
            Self::Arcade => &ARCADE,
        }
    }
}
