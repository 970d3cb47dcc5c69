//! Exports the labels, ranges and timeouts of `downstack-core` as TypeScript constants.

use std::ops::RangeInclusive;

use downstack_core::labels::{
    CHOICE_LABELS, PROVISIONAL_LABEL, RULE_LABELS, SOLO_MODE_LABELS, TARGETING_LABELS, UNRANKED_LABELS,
    get_action_label, get_ruleset_summary, get_ruleset_title,
};
use downstack_core::links::WATCH_CODE_LENGTH;
use downstack_core::reconnect::{CONNECT_TIMEOUT_MS, IDLE_TIMEOUT_MS};
use downstack_core::setting_ranges::{
    ARR_RANGE, BOT_PACE_RANGE, DAS_RANGE, DCD_RANGE, FIRST_TO_RANGE, INSTANT_SOFT_DROP,
    PAUSE_BUDGET_SECONDS_RANGE, SEAT_COUNT_RANGE, SOFT_DROP_RANGE, TEAM_COUNT_RANGE, VOLUME_RANGE,
};
use downstack_engine::{Key, Ruleset};
use serde_json::{Value, json};

fn format_range<T: Copy + Into<u16>>(range: RangeInclusive<T>) -> String {
    format!("{{ min: {}, max: {} }}", (*range.start()).into(), (*range.end()).into())
}

/// Formats `pairs`, a JSON array of `[key, value]`, as an object literal with its keys in the same order.
fn format_object(pairs: Value) -> String {
    let entries = pairs.as_array().into_iter().flatten().map(|pair| format!("  {}: {},\n", pair[0], pair[1]));
    format!("{{\n{}}}", entries.collect::<String>())
}

pub fn generate_constants() -> String {
    let rulesets = Ruleset::ALL.map(|ruleset| {
        (ruleset, json!({ "title": get_ruleset_title(ruleset), "summary": get_ruleset_summary(ruleset) }))
    });
    let constants = [
        ("RULESETS", format_object(json!(rulesets))),
        ("ACTION_LABELS", format_object(json!(Key::ALL.map(|key| (key, get_action_label(key)))))),
        ("RULE_LABELS", format_object(json!(RULE_LABELS))),
        ("CHOICE_LABELS: Record<string, string>", format_object(json!(CHOICE_LABELS))),
        ("UNRANKED_LABELS", format_object(json!(UNRANKED_LABELS))),
        ("SOLO_MODE_LABELS: [SoloMode, string][]", json!(SOLO_MODE_LABELS).to_string()),
        ("TARGETING_LABELS: [Targeting, string][]", json!(TARGETING_LABELS).to_string()),
        ("PROVISIONAL_LABEL", json!(PROVISIONAL_LABEL).to_string()),
        ("DAS_RANGE", format_range(DAS_RANGE)),
        ("ARR_RANGE", format_range(ARR_RANGE)),
        ("DCD_RANGE", format_range(DCD_RANGE)),
        ("SOFT_DROP_RANGE", format_range(SOFT_DROP_RANGE)),
        ("VOLUME_RANGE", format_range(VOLUME_RANGE)),
        ("FIRST_TO_RANGE", format_range(FIRST_TO_RANGE)),
        ("SEAT_COUNT_RANGE", format_range(SEAT_COUNT_RANGE)),
        ("TEAM_COUNT_RANGE", format_range(TEAM_COUNT_RANGE)),
        ("PAUSE_BUDGET_SECONDS_RANGE", format_range(PAUSE_BUDGET_SECONDS_RANGE)),
        ("BOT_PACE_RANGE", format_range(BOT_PACE_RANGE)),
        ("INSTANT_SOFT_DROP", INSTANT_SOFT_DROP.to_string()),
        ("WATCH_CODE_LENGTH", WATCH_CODE_LENGTH.to_string()),
        ("CONNECT_TIMEOUT_MS", CONNECT_TIMEOUT_MS.to_string()),
        ("IDLE_TIMEOUT_MS", IDLE_TIMEOUT_MS.to_string()),
    ];
    let declarations: String =
        constants.iter().map(|(name, value)| format!("export const {name} = {value};\n")).collect();
    format!("import type {{ SoloMode, Targeting }} from \"./types\";\n{declarations}")
}
