//! Constants, rules and engine checks.

use downstack_engine::{Handling, Rules, Ruleset};
use downstack_protocol::codec::{CLOSE_UPDATE_NEEDED, WireFormat, from_bincode};
use downstack_protocol::http::LeaderboardMode;
use downstack_protocol::{
    BOT_LEVELS, CHAT_CHARS_MAX, NAME_CHARS_MAX, REPLAY_BYTES_MAX, Recording, SEATS_MAX,
};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::convert::{from_js, to_js};

#[derive(Serialize)]
struct Constants {
    subprotocol: &'static str,
    close_update_needed: u16,
    name_chars_max: usize,
    chat_chars_max: usize,
    replay_bytes_max: usize,
    seats_max: u8,
    bot_level_max: u8,
    rulesets: [Ruleset; 6],
    handling: Handling,
}

/// Constants and defaults, so that the web client does not duplicate them.
#[wasm_bindgen(js_name = facts, unchecked_return_type = "{ subprotocol: string; close_update_needed: number; name_chars_max: number; \
    chat_chars_max: number; replay_bytes_max: number; seats_max: number; bot_level_max: number; rulesets: Ruleset[]; handling: Handling }")]
pub fn get_constants() -> Result<JsValue, JsError> {
    to_js(&Constants {
        subprotocol: WireFormat::Bincode.subprotocol(),
        close_update_needed: CLOSE_UPDATE_NEEDED,
        name_chars_max: NAME_CHARS_MAX,
        chat_chars_max: CHAT_CHARS_MAX,
        replay_bytes_max: REPLAY_BYTES_MAX,
        seats_max: SEATS_MAX,
        bot_level_max: *BOT_LEVELS.end(),
        rulesets: Ruleset::ALL,
        handling: Handling::default(),
    })
}

/// The default rules of `ruleset` for solo `mode`, or for versus play if `mode` is null.
#[wasm_bindgen(js_name = standardRules, unchecked_return_type = "Rules")]
pub fn get_standard_rules(
    #[wasm_bindgen(unchecked_param_type = "Ruleset")] ruleset: JsValue,
    #[wasm_bindgen(unchecked_param_type = "SoloMode | null")] mode: JsValue,
) -> Result<JsValue, JsError> {
    let (ruleset, mode): (_, Option<_>) = (from_js(ruleset)?, from_js(mode)?);
    to_js(&mode.map_or(Rules::versus(ruleset), |mode| Rules::solo(ruleset, mode)))
}

#[wasm_bindgen(js_name = getRuleOptions, unchecked_return_type = "RuleOption[]")]
pub fn get_rule_options(
    #[wasm_bindgen(unchecked_param_type = "Ruleset")] ruleset: JsValue,
) -> Result<JsValue, JsError> {
    to_js(&Rules::list_options(from_js(ruleset)?).collect::<Vec<_>>())
}

/// Throws an error that names the field if `rules` is invalid.
#[wasm_bindgen(js_name = validateRules)]
pub fn validate_rules(#[wasm_bindgen(unchecked_param_type = "Rules")] rules: JsValue) -> Result<(), JsError> {
    Ok(from_js::<Rules>(rules)?.validate()?)
}

/// Simulates `recording` and returns its checksums, for comparison with a native build.
#[wasm_bindgen(js_name = checksums)]
pub fn compute_checksums(recording: &[u8]) -> Result<Vec<u32>, JsError> {
    Ok(from_bincode::<Recording>(recording)?.compute_checksums()?)
}

/// The leaderboard modes of `ruleset`.
#[wasm_bindgen(js_name = getLeaderboardModes, unchecked_return_type = "import('./types').LeaderboardMode[]")]
pub fn get_leaderboard_modes(
    #[wasm_bindgen(unchecked_param_type = "Ruleset")] ruleset: JsValue,
) -> Result<JsValue, JsError> {
    to_js(&LeaderboardMode::for_ruleset(from_js(ruleset)?).collect::<Vec<_>>())
}

/// The solo mode whose leaderboard accepts `rules`, if any.
#[wasm_bindgen(js_name = findSoloMode, unchecked_return_type = "SoloMode | null")]
pub fn find_solo_mode(
    #[wasm_bindgen(unchecked_param_type = "Rules")] rules: JsValue,
) -> Result<JsValue, JsError> {
    to_js(&from_js::<Rules>(rules)?.find_solo_mode())
}
