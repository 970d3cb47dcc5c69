//! Watch codes. Each is its room's join code under deterministic authenticated encryption, so every node can
//! resolve one without a lookup, and a spectator cannot derive the join code from it.

/// A watch code is a tag followed by the masked join code, each of this many digits.
const PART_LENGTH: usize = 9;
const PART_MODULUS: u64 = 10_u64.pow(PART_LENGTH as u32);

#[derive(Clone, Copy)]
pub struct WatchCodeCipher {
    key: [u8; 32],
}

impl WatchCodeCipher {
    pub fn new(server_secret: &[u8]) -> Self {
        Self { key: blake3::derive_key("downstack watch codes", server_secret) }
    }

    fn hash_number(&self, domain: &[u8], number: u64) -> u64 {
        let hash = blake3::keyed_hash(&self.key, &[domain, &number.to_le_bytes()].concat());
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes")) % PART_MODULUS
    }

    pub fn encode(&self, join_code: &str) -> String {
        let number: u64 = join_code.parse().expect("a join code has nine digits");
        let tag = self.hash_number(b"tag", number);
        let masked = (number + self.hash_number(b"mask", tag)) % PART_MODULUS;
        format!("{tag:0PART_LENGTH$}{masked:0PART_LENGTH$}")
    }

    /// The join code, if `watch_code` is authentic.
    pub fn decode(&self, watch_code: &str) -> Option<String> {
        let (tag, masked) =
            watch_code.split_at_checked(PART_LENGTH).filter(|parts| parts.1.len() == PART_LENGTH)?;
        let (tag, masked): (u64, u64) = (tag.parse().ok()?, masked.parse().ok()?);
        let number = (masked + PART_MODULUS - self.hash_number(b"mask", tag)) % PART_MODULUS;
        (self.hash_number(b"tag", number) == tag).then(|| format!("{number:0PART_LENGTH$}"))
    }
}
