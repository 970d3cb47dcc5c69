//! Cryptographically random seeds, tokens and ids.

use downstack_engine::Seed;

use super::random::generate_random_bytes;

pub fn generate_seed() -> Seed {
    Seed(generate_random_bytes())
}

pub fn generate_token() -> String {
    hex::encode(&generate_random_bytes()[..16])
}

/// 64 bits in hexadecimal: short enough for a URL, and knowing it grants read access.
pub fn generate_id() -> String {
    hex::encode(&generate_random_bytes()[..8])
}

/// Validates `text` as an id before it is used in a query or a header.
pub fn parse_id(text: &str) -> Option<&str> {
    Some(text).filter(|id| id.len() <= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A positive id of at most 53 bits, which JavaScript represents exactly.
pub fn generate_numeric_id() -> i64 {
    let bytes = *generate_random_bytes().first_chunk().expect("32 bytes contain a chunk of 8");
    (u64::from_le_bytes(bytes) >> 11).max(1) as i64
}

/// The hash that is stored instead of `token`.
pub fn hash_token(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}
