use serde::{Deserialize, Serialize};

/// The thresholds differ (hysteresis), so that a stick near one does not chatter.
const STICK_PRESS_THRESHOLD: f32 = 0.55;
const STICK_RELEASE_THRESHOLD: f32 = 0.4;

/// A gamepad's buttons by position, in the order of the W3C's standard layout, and then its left stick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PadButton {
    South,
    East,
    West,
    North,
    LeftBumper,
    RightBumper,
    LeftTrigger,
    RightTrigger,
    Select,
    Start,
    LeftStickPress,
    RightStickPress,
    Up,
    Down,
    Left,
    Right,
    StickUp,
    StickDown,
    StickLeft,
    StickRight,
}

impl PadButton {
    #[rustfmt::skip]
    pub const ALL: [Self; 20] = {
        use PadButton::*;
        [
            South, East, West, North, LeftBumper, RightBumper, LeftTrigger, RightTrigger, Select, Start,
            LeftStickPress, RightStickPress, Up, Down, Left, Right, StickUp, StickDown, StickLeft, StickRight,
        ]
    };

    /// The label on an Xbox gamepad.
    #[rustfmt::skip]
    pub fn name(self) -> &'static str {
        [
            "A", "B", "X", "Y", "LB", "RB", "LT", "RT", "Select", "Start",
            "L3", "R3", "Pad ↑", "Pad ↓", "Pad ←", "Pad →", "Stick ↑", "Stick ↓", "Stick ←", "Stick →",
        ][self as usize]
    }

    /// Start and Select control the menus, and cannot be bound.
    pub fn is_reserved(self) -> bool {
        matches!(self, Self::Start | Self::Select)
    }
}

/// Converts polled states of one gamepad to presses and releases.
#[derive(Clone, Copy, Default)]
pub(super) struct PadState {
    pressed_mask: u32,
}

impl PadState {
    pub fn update_state(&mut self, buttons: u16, (x, y): (f32, f32)) -> Vec<(PadButton, bool)> {
        let was_down = |button: PadButton| self.pressed_mask >> button as u32 & 1 != 0;
        let deflections = [
            (PadButton::StickUp, -y),
            (PadButton::StickDown, y),
            (PadButton::StickLeft, -x),
            (PadButton::StickRight, x),
        ];
        let is_deflected = |&(direction, deflection): &(PadButton, f32)| {
            deflection > if was_down(direction) { STICK_RELEASE_THRESHOLD } else { STICK_PRESS_THRESHOLD }
        };
        let pressed_mask = deflections
            .into_iter()
            .filter(is_deflected)
            .fold(buttons.into(), |pressed_mask: u32, (direction, _)| pressed_mask | 1 << direction as u32);
        let changed = std::mem::replace(&mut self.pressed_mask, pressed_mask) ^ pressed_mask;
        let changes = PadButton::ALL.into_iter().filter(|&button| changed >> button as u32 & 1 != 0);
        changes.map(|button| (button, pressed_mask >> button as u32 & 1 != 0)).collect()
    }
}
