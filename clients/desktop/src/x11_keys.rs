//! Physical key codes under X11. miniquad reports keysyms there, and has none for `é` or `ж`, so a second X
//! connection listens to the same window.

use std::collections::{HashSet, VecDeque};
use std::error::Error;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt as _, ID, PerClientFlag};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, Keycode, Window,
};
use x11rb::rust_connection::RustConnection;

use crate::keyboard_event::KeyboardEvent;

/// Each entry is a first evdev keycode and the names of the consecutive keys from it.
const KEYCODE_RANGES: [(Keycode, &str); 10] = [
    (9, "Escape 1 2 3 4 5 6 7 8 9 0 Minus Equal Backspace"),
    (23, "Tab Q W E R T Y U I O P BracketLeft BracketRight Enter"),
    (37, "ControlLeft A S D F G H J K L Semicolon Quote Backquote"),
    (50, "ShiftLeft Backslash Z X C V B N M Comma Period Slash ShiftRight"),
    (63, "NumpadMultiply AltLeft Space CapsLock F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 NumLock ScrollLock"),
    (79, "Numpad7 Numpad8 Numpad9 NumpadSubtract Numpad4 Numpad5 Numpad6 NumpadAdd"),
    (87, "Numpad1 Numpad2 Numpad3 Numpad0 NumpadDecimal"),
    (94, "IntlBackslash F11 F12 IntlRo"),
    (104, "NumpadEnter ControlRight NumpadDivide PrintScreen AltRight"),
    (110, "Home ArrowUp PageUp ArrowLeft ArrowRight End ArrowDown PageDown Insert Delete"),
];
/// A keycode and keysym pair that identifies the evdev numbering.
const ARROW_UP: (Keycode, u32) = (111, 0xff52);

pub struct X11Keys {
    connection: RustConnection,
    held: HashSet<Keycode>,
}

impl X11Keys {
    pub fn open() -> Result<Self, Box<dyn Error>> {
        let (connection, screen) = RustConnection::connect(None)?;
        if connection.get_keyboard_mapping(ARROW_UP.0, 1)?.reply()?.keysyms.first() != Some(&ARROW_UP.1) {
            return Err("the X server numbers its keys in an unknown way".into());
        }
        // Otherwise auto-repeat is reported as releases and presses.
        let (flag, none) = (PerClientFlag::DETECTABLE_AUTO_REPEAT, BoolCtrl::default());
        connection.xkb_use_extension(1, 0)?.reply()?;
        connection.xkb_per_client_flags(ID::USE_CORE_KBD.into(), flag, flag, none, none, none)?.reply()?;

        let events = EventMask::KEY_PRESS | EventMask::KEY_RELEASE | EventMask::FOCUS_CHANGE;
        let attributes = ChangeWindowAttributesAux::new().event_mask(events);
        connection
            .change_window_attributes(find_process_window(&connection, screen)?, &attributes)?
            .check()?;
        Ok(Self { connection, held: HashSet::new() })
    }

    pub fn take_events(&mut self) -> Vec<KeyboardEvent> {
        let name = |event| match event {
            Event::KeyPress(key) if self.held.insert(key.detail) => {
                get_key_code(key.detail).map(KeyboardEvent::Down)
            }
            Event::KeyRelease(key) if self.held.remove(&key.detail) => {
                get_key_code(key.detail).map(KeyboardEvent::Up)
            }
            Event::FocusOut(_) => {
                self.held.clear();
                Some(KeyboardEvent::FocusLost)
            }
            _ => None,
        };
        std::iter::from_fn(|| self.connection.poll_for_event().ok()?).filter_map(name).collect()
    }
}

/// Finds this process's window: a window id has its X client's id as a prefix, and the X server reports each local
/// client's process id.
fn find_process_window(connection: &RustConnection, screen: usize) -> Result<Window, Box<dyn Error>> {
    let all_clients = ClientIdSpec { client: 0, mask: ClientIdMask::LOCAL_CLIENT_PID };
    let mut clients = connection.res_query_client_ids(&[all_clients])?.reply()?.ids;
    clients.retain(|client| client.value == [std::process::id()]);
    let setup = connection.setup();
    let mut windows = VecDeque::from([setup.roots[screen].root]);
    while let Some(window) = windows.pop_front() {
        if clients.iter().any(|client| client.spec.client == window & !setup.resource_id_mask) {
            let class = connection.get_property(false, window, AtomEnum::WM_CLASS, AtomEnum::STRING, 0, 1)?;
            if !class.reply()?.value.is_empty() {
                return Ok(window);
            }
        }
        // Another client's window may have been destroyed during the traversal.
        windows.extend(connection.query_tree(window)?.reply().map(|tree| tree.children).unwrap_or_default());
    }
    Err("the X server is not on this computer".into())
}

fn get_key_code(key: Keycode) -> Option<String> {
    let name = KEYCODE_RANGES
        .iter()
        .find_map(|(first, names)| names.split(' ').nth(key.checked_sub(*first)?.into()))?;
    Some(match name.as_bytes() {
        [b'0'..=b'9'] => format!("Digit{name}"),
        [_] => format!("Key{name}"),
        _ => name.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keycodes_have_the_names_that_browsers_give_them() {
        let names =
            [19, 36, 49, 61, 76, 86, 91, 95, 108, 116].map(|key| get_key_code(key).unwrap()).join(" ");
        assert_eq!(names, "Digit0 Enter Backquote Slash F10 NumpadAdd NumpadDecimal F11 AltRight ArrowDown");
        assert_eq!([8, 92, 255].map(get_key_code), [None, None, None]);
    }
}
