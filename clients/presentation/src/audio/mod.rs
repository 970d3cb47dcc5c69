//! Synthesizes sound effects and music as mono samples, which a client plays.

mod effects;
mod music;
mod synth;

pub use self::effects::SoundCue;
pub use self::music::{MusicSequencer, MusicState};
pub use self::synth::SAMPLE_RATE;

/// The amplitude factor for a volume of `percent`. It is quadratic, to approximate perceived loudness.
pub fn compute_gain(percent: u8) -> f32 {
    (f32::from(percent) / 100.0).powi(2)
}
