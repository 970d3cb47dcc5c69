//! Label formatting and link parsing.

use downstack_core::links::parse_link;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = formatKeyName)]
pub fn format_key_name(code: &str) -> String {
    downstack_core::labels::format_key_name(code)
}

#[wasm_bindgen(js_name = formatRoomCode)]
pub fn format_room_code(code: &str) -> String {
    downstack_core::labels::format_room_code(code)
}

#[wasm_bindgen(js_name = formatTeamName)]
pub fn format_team_name(team: u8) -> String {
    downstack_core::labels::format_team_name(team)
}

/// The page path for `text`, which is a room code or link. Undefined if `text` has no digits.
#[wasm_bindgen(js_name = parseRoomPath)]
pub fn parse_room_path(text: &str) -> Option<String> {
    let link = parse_link(text);
    let code: String = link.id.chars().filter(char::is_ascii_digit).collect();
    (!code.is_empty()).then(|| format!("/{}/{code}", if link.is_watch_only { "watch" } else { "r" }))
}
