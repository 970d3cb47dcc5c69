//! Keyboard, gamepad and touch input.

mod bindings;
mod controller;
mod drop_guard;
mod gamepad;

pub use self::bindings::Bindings;
pub use self::controller::{InputController, InputSource, InputState, KeyEvent, get_usable_keys};
pub use self::drop_guard::DropGuard;
pub use self::gamepad::PadButton;
