//! Ordered key events with `KeyboardEvent.code` names, so that bindings match the web client's.

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyCode, KeyMods};

use crate::keyboard_event::KeyboardEvent;

pub struct Keyboard {
    subscriber: usize,
    events: Vec<KeyboardEvent>,
    #[cfg(target_os = "linux")]
    x11_keys: Option<crate::x11_keys::X11Keys>,
}

impl Keyboard {
    pub fn new() -> Self {
        Self {
            subscriber: register_input_subscriber(),
            events: Vec::new(),
            #[cfg(target_os = "linux")]
            x11_keys: crate::x11_keys::X11Keys::open()
                .inspect_err(|cause| eprintln!("Keys go by their letters, not their positions: {cause}."))
                .ok(),
        }
    }

    /// Uses events, because polling would lose key order and repeated presses within a frame.
    pub fn take_events(&mut self) -> Vec<KeyboardEvent> {
        let subscriber = self.subscriber;
        repeat_all_miniquad_input(self, subscriber);
        #[cfg(target_os = "linux")]
        if let Some(keys) = &mut self.x11_keys {
            self.events = keys.take_events();
        }
        std::mem::take(&mut self.events)
    }
}

impl EventHandler for Keyboard {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, is_repeat: bool) {
        self.events.extend(get_key_code(key).filter(|_| !is_repeat).map(KeyboardEvent::Down));
    }

    fn key_up_event(&mut self, key: KeyCode, _: KeyMods) {
        self.events.extend(get_key_code(key).map(KeyboardEvent::Up));
    }

    fn window_minimized_event(&mut self) {
        self.events.push(KeyboardEvent::FocusLost);
    }
}

fn get_key_code(key: KeyCode) -> Option<String> {
    let name = format!("{key:?}");
    let side = ["Left", "Right"].into_iter().find_map(|side| Some((side, name.strip_prefix(side)?)));
    Some(match (key, side) {
        (KeyCode::Unknown, _) => return None,
        (KeyCode::Left | KeyCode::Right | KeyCode::Up | KeyCode::Down, _) => format!("Arrow{name}"),
        (KeyCode::Apostrophe, _) => "Quote".into(),
        (KeyCode::GraveAccent, _) => "Backquote".into(),
        (_, Some((side, "Super"))) => format!("Meta{side}"),
        (_, Some((side, rest))) => format!("{rest}{side}"),
        _ if name.len() == 1 => format!("Key{name}"),
        _ => name.replace("Key", "Digit").replace("Kp", "Numpad"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_the_names_that_browsers_give_them() {
        use KeyCode::*;
        let codes =
            [A, Key7, Kp4, Left, LeftShift, RightBracket, Space, Slash].map(|key| get_key_code(key).unwrap());
        assert_eq!(
            codes,
            ["KeyA", "Digit7", "Numpad4", "ArrowLeft", "ShiftLeft", "BracketRight", "Space", "Slash"]
        );
    }
}
