//! The server's only source of entropy.

pub(super) fn generate_random_bytes() -> [u8; 32] {
    #[cfg(feature = "simulation")]
    if let Some(seed) = super::simulation::with_environment(|environment| environment.random.next_seed()) {
        return seed.0;
    }
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    bytes
}
