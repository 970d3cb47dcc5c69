//! Room codes are nine digits, so they cannot spell a word and can be typed on any keypad.

use downstack_engine::Random;

const CODE_LENGTH: usize = 9;
/// Digit sequences with an offensive or distracting meaning.
const BLOCKED_SEQUENCES: [&str; 7] = ["69", "88", "420", "666", "911", "800", "1312"];

pub fn generate_room_code(random: &mut Random) -> String {
    loop {
        let code = format!("{:0CODE_LENGTH$}", 100_000_000 + random.next_below(900_000_000));
        if !BLOCKED_SEQUENCES.iter().any(|sequence| code.contains(sequence)) {
            return code;
        }
    }
}

/// Strips the spaces or dashes that a code is displayed with from `input`.
pub fn normalize_room_code(input: &str) -> String {
    input.chars().filter(|character| character.is_alphanumeric()).take(2 * CODE_LENGTH).collect()
}
