//! The interface between the frame loop and a screen.

use downstack_presentation::Playable;
use downstack_presentation::input::{Bindings, PadButton};
use downstack_presentation::preferences::Preferences;
use egui_macroquad::egui::Context;

use crate::context::AppContext;

pub trait Screen {
    fn show(&mut self, app: &mut AppContext, context: &Context);

    /// Called on every frame. `is_active` is false while another screen covers this one.
    fn update(&mut self, _app: &mut AppContext, _is_active: bool) {}

    /// Returns true once after an event that should bring this screen to the top.
    fn take_focus_request(&mut self) -> bool {
        false
    }

    fn playable(&mut self) -> Option<&mut dyn Playable> {
        None
    }

    /// The key bindings of each slot. Empty while no board is in play.
    fn bindings<'a>(&self, _preferences: &'a Preferences) -> &'a [Bindings<String>] {
        &[]
    }

    /// True if widgets lose keyboard focus while a board is in play.
    fn captures_keyboard(&self) -> bool {
        true
    }

    /// Handles a key `code` that is not bound to a game action.
    fn handle_shortcut(&mut self, _app: &mut AppContext, _code: &str) {}

    /// Returns true if the screen consumed the key `code`.
    fn capture_key(&mut self, _app: &mut AppContext, _code: &str) -> bool {
        false
    }

    /// Returns true if the screen consumed `button`.
    fn capture_button(&mut self, _app: &mut AppContext, _button: PadButton) -> bool {
        false
    }

    /// Called when the screen is removed from the stack.
    fn close(&mut self) {}

    /// The code of the room that this screen has joined as a member.
    fn room_code(&self) -> Option<&str> {
        None
    }
}
