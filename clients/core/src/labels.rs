//! Display strings shared by all clients. The web build exports the tables to `generated/constants.ts`.

use downstack_engine::{Key, Ruleset, SoloMode, Targeting};
use downstack_protocol::UnrankedReason;

pub const PROVISIONAL_LABEL: &str = "Provisional: not saved yet";

/// The label of each adjustable field of `Rules`.
pub const RULE_LABELS: [(&str, &str); 18] = [
    ("start_level", "Start level"),
    ("speed", "Speed"),
    ("gravity", "Speed rises with"),
    ("gravity_percent", "Gravity, %"),
    ("kicks", "Rotation"),
    ("previews", "Previews"),
    ("hold", "Hold"),
    ("ghost", "Ghost piece"),
    ("hard_drop", "Drop key"),
    ("lock_delay_ticks", "Lock delay, ticks"),
    ("attack", "Garbage"),
    ("attack_percent", "Attack, %"),
    ("garbage_delay_ticks", "Garbage delay, ticks"),
    ("garbage_cap", "Most rows rising at once"),
    ("casual", "Casual scoring"),
    ("colours", "Colours and stars"),
    ("line_goal", "Line goal (0 for none)"),
    ("time_limit_seconds", "Time limit, s (0 for none)"),
];

/// The label of each value of an enumerated rule.
pub const CHOICE_LABELS: [(&str, &str); 9] = [
    ("timed", "Time"),
    ("levels", "Level"),
    ("srs", "SRS"),
    ("srs_plus", "SRS+"),
    ("guideline", "Guideline"),
    ("multiplier", "Multiplier"),
    ("plain", "On"),
    ("grey_rows", "On"),
    ("none", "Off"),
];

/// In the order of their shortcuts, the keys 1 to 3.
pub const TARGETING_LABELS: [(Targeting, &str); 3] = [
    (Targeting::Random, "Random"),
    (Targeting::Attackers, "Attackers"),
    (Targeting::NearestToLosing, "Nearest to losing"),
];

pub const SOLO_MODE_LABELS: [(SoloMode, &str); 3] = [
    (SoloMode::Marathon, "Marathon"),
    (SoloMode::Sprint, "Sprint: 40 lines"),
    (SoloMode::Ultra, "Ultra: two minutes"),
];

pub const UNRANKED_LABELS: [(UnrankedReason, &str); 7] = [
    (UnrankedReason::ChangedRules, "Unranked: the rules were changed"),
    (UnrankedReason::KnownPieces, "Unranked: a friend has started your challenge"),
    (UnrankedReason::LongPause, "Unranked: paused for over 60 seconds"),
    (UnrankedReason::Bot, "Unranked: played by a bot"),
    (UnrankedReason::TooFast, "Unranked: pieces were placed faster than a person can"),
    (UnrankedReason::Removed, "Unranked: an admin removed the score"),
    (UnrankedReason::NoPlay, "No real play: the leaver loses rating, and the winner gains none"),
];

pub fn get_ruleset_title(ruleset: Ruleset) -> &'static str {
    match ruleset {
        Ruleset::Modern => "Modern",
        Ruleset::Classic => "Classic",
        Ruleset::Cascade => "Cascade",
        Ruleset::Colourful => "Colourful",
        Ruleset::Nightmare => "Nightmare",
        Ruleset::Arcade => "Arcade",
    }
}

pub fn get_ruleset_summary(ruleset: Ruleset) -> &'static str {
    match ruleset {
        Ruleset::Modern => "Hold, spins and combos",
        Ruleset::Classic => "The 1989 console rules",
        Ruleset::Cascade => "Groups fall and chain",
        Ruleset::Colourful => "Colour runs and stars",
        Ruleset::Nightmare => "One-colour rows only",
        Ruleset::Arcade => "Plain and quick",
    }
}

pub fn get_action_label(key: Key) -> &'static str {
    match key {
        Key::Left => "Move left",
        Key::Right => "Move right",
        Key::SoftDrop => "Soft drop",
        Key::HardDrop => "Hard drop",
        Key::Clockwise => "Turn clockwise",
        Key::CounterClockwise => "Turn counter-clockwise",
        Key::HalfTurn => "Half turn",
        Key::Hold => "Hold",
    }
}

/// The label of the rule field or choice `name`, or `name` itself if it has none.
pub fn get_rule_label(name: &str) -> &str {
    RULE_LABELS.iter().chain(&CHOICE_LABELS).find(|(key, _)| *key == name).map_or(name, |(_, label)| label)
}

pub fn format_team_name(team: u8) -> String {
    format!("Team {}", char::from(b'A' + team % 26))
}

/// The display name of `code`, which is a `KeyboardEvent.code` value.
pub fn format_key_name(code: &str) -> String {
    let name = match code {
        "ArrowLeft" => "←",
        "ArrowRight" => "→",
        "ArrowUp" => "↑",
        "ArrowDown" => "↓",
        "Slash" => "/",
        "Period" => ".",
        "Comma" => ",",
        "Semicolon" => ";",
        _ => code.strip_prefix("Key").or(code.strip_prefix("Digit")).unwrap_or(code),
    };
    let mut label = String::new();
    for character in name.chars() {
        let starts_word = character.is_ascii_uppercase() || character.is_ascii_digit();
        if starts_word && label.as_bytes().last().is_some_and(u8::is_ascii_lowercase) {
            label.push(' ');
        }
        label.push(character);
    }
    label
}

/// Splits `code` into groups of three digits.
pub fn format_room_code(code: &str) -> String {
    let mut label = String::new();
    for (index, digit) in code.chars().enumerate() {
        if index > 0 && index % 3 == 0 {
            label.push(' ');
        }
        label.push(digit);
    }
    label
}

#[cfg(test)]
mod tests {
    use downstack_engine::{AllowedValues, Rules};

    use super::*;

    #[test]
    fn every_adjustable_rule_and_choice_has_a_label() {
        for option in Ruleset::ALL.into_iter().flat_map(Rules::list_options) {
            let choices = if let AllowedValues::Choice(names) = option.allowed { names } else { &[] };
            for name in choices.iter().chain([&option.field]) {
                assert_ne!(get_rule_label(name), *name);
            }
        }
    }

    #[test]
    fn key_names_and_room_codes_are_split_into_groups() {
        let names = ["KeyA", "Digit7", "ShiftLeft", "Numpad4", "F11", "Comma"].map(format_key_name);
        assert_eq!(names, ["A", "7", "Shift Left", "Numpad 4", "F11", ","]);
        assert_eq!(format_room_code("123456789"), "123 456 789");
    }
}
