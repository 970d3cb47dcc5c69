use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// Determines a game's pieces and garbage holes. It does not implement `Debug`, so that it cannot be logged.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(pub [u8; 32]);

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&number.to_le_bytes());
        Self(bytes)
    }
}

/// ChaCha8 with custom sampling, so that a library update cannot change a recorded game.
#[derive(Clone)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// Each `stream_id` selects an independent sequence.
    pub fn new(seed: Seed, stream_id: u64) -> Self {
        let mut generator = ChaCha8Rng::from_seed(seed.0);
        generator.set_stream(stream_id);
        Self(generator)
    }

    pub fn next_below(&mut self, bound: u32) -> u32 {
        ((u64::from(self.0.next_u32()) * u64::from(bound)) >> 32) as u32
    }

    pub fn choose_item<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next_below(choices.len() as u32) as usize]
    }

    pub fn next_seed(&mut self) -> Seed {
        Seed(std::array::from_fn(|_| self.next_below(256) as u8))
    }
}
