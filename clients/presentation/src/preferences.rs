//! Player preferences shared by every client.

use downstack_core::setting_ranges::VOLUME_RANGE;
use downstack_engine::{Handling, RuleError};
use serde::{Deserialize, Serialize};

use crate::appearance::Appearance;
use crate::input::{Bindings, DropGuard, PadButton};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Preferences {
    pub handling: Handling,
    /// Keys are named by their physical position, as in the web's `KeyboardEvent.code`.
    pub keys: Bindings<String>,
    /// For three players on one keyboard, from left to right.
    pub shared_keys: [Bindings<String>; 3],
    pub pad: Bindings<PadButton>,
    pub drop_guard: DropGuard,
    #[serde(rename = "look")]
    pub appearance: Appearance,
    /// Reduces motion regardless of the system setting.
    #[serde(rename = "isCalm")]
    pub reduces_motion: bool,
    pub effects_percent: u8,
    pub music_percent: u8,
}

/// Each entry of `codes` lists one action's key codes, in the order of [`downstack_engine::Key::ALL`].
fn create_key_bindings(codes: [&str; 8]) -> Bindings<String> {
    Bindings::new(codes.map(|codes| codes.split_whitespace().map(String::from).collect()))
}

impl Default for Preferences {
    fn default() -> Self {
        use PadButton::*;
        Self {
            handling: Handling::default(),
            keys: create_key_bindings([
                "ArrowLeft KeyA",
                "ArrowRight KeyD",
                "ArrowDown KeyS",
                "Space",
                "ArrowUp KeyW KeyX",
                "KeyZ",
                "KeyV",
                "KeyC",
            ]),
            shared_keys: [
                create_key_bindings(["KeyA", "KeyD", "KeyS", "KeyV", "KeyW", "KeyQ", "", "KeyE"]),
                create_key_bindings(["KeyJ", "KeyL", "KeyK", "Space", "KeyI", "KeyU", "", "KeyH"]),
                create_key_bindings([
                    "ArrowLeft",
                    "ArrowRight",
                    "ArrowDown",
                    "Enter",
                    "ArrowUp",
                    "Slash",
                    "",
                    "Period",
                ]),
            ],
            // The stick is not bound to hard drop, because a sideways movement often deflects it upward.
            pad: Bindings::new([
                vec![Left, StickLeft],
                vec![Right, StickRight],
                vec![Down, StickDown],
                vec![Up],
                vec![East],
                vec![South],
                vec![North],
                vec![LeftBumper, RightBumper, West],
            ]),
            drop_guard: DropGuard::default(),
            appearance: Appearance::default(),
            reduces_motion: false,
            effects_percent: 70,
            music_percent: 40,
        }
    }
}

impl Preferences {
    pub fn validate(&self) -> Result<(), RuleError> {
        self.handling.validate()?;
        RuleError::check_range("effectsPercent", self.effects_percent, VOLUME_RANGE)?;
        RuleError::check_range("musicPercent", self.music_percent, VOLUME_RANGE)
    }
}
