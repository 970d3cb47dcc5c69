//! An additive synthesizer that mixes notes into a clip.

use crate::appearance::Theme;

pub const SAMPLE_RATE: u32 = 44_100;
const SAMPLE_SECONDS: f32 = 1.0 / SAMPLE_RATE as f32;
/// A shorter attack would click.
const ATTACK_SECONDS: f32 = 0.003;

#[derive(Clone, Copy)]
pub enum Voice {
    Sine,
    Triangle,
    /// A sine with a fast-decaying overtone.
    Mallet,
    /// Two detuned sawtooth waves through a closing low-pass filter.
    Saws,
    /// A pulse wave with this duty cycle.
    Pulse(f32),
    /// Sample-and-hold noise; the pitch sets the hold rate.
    Noise,
}

impl Voice {
    pub fn lead_for_theme(theme: Theme) -> Self {
        match theme {
            Theme::Classic => Self::Mallet,
            Theme::Neon => Self::Saws,
            Theme::Retro => Self::Pulse(0.25),
        }
    }
}

/// Pitches are MIDI numbers, and times are seconds.
#[derive(Clone, Copy)]
pub struct Note {
    pub voice: Voice,
    pub pitch: f32,
    pub length: f32,
    pub level: f32,
    pub start: f32,
    /// Semitones to slide over its length.
    pub bend: f32,
}

impl Note {
    pub const fn new(voice: Voice, pitch: f32, length: f32, level: f32) -> Self {
        Self { voice, pitch, length, level, start: 0.0, bend: 0.0 }
    }

    pub const fn with_start(self, start: f32) -> Self {
        Self { start, ..self }
    }

    pub const fn with_bend(self, bend: f32) -> Self {
        Self { bend, ..self }
    }

    fn mix_into(self, clip: &mut Vec<f32>) {
        let (start_index, sample_count) =
            ((self.start / SAMPLE_SECONDS) as usize, (self.length / SAMPLE_SECONDS) as usize);
        clip.resize(clip.len().max(start_index + sample_count), 0.0);
        let mut phase_increment = 440.0 * ((self.pitch - 69.0) / 12.0).exp2() * SAMPLE_SECONDS;
        let glide = (self.bend / 12.0 / sample_count as f32).exp2();
        let (mut phase, mut detuned_phase, mut filter_output, mut noise) =
            (0.0_f32, 0.3_f32, 0.0, 0x2545_f491_u32);
        for (index, sample) in clip[start_index..start_index + sample_count].iter_mut().enumerate() {
            let remaining_fraction = 1.0 - index as f32 / sample_count as f32;
            let wave = match self.voice {
                Voice::Sine => sample_sine(phase),
                Voice::Triangle => 4.0 * (phase - 0.5).abs() - 1.0,
                Voice::Mallet => {
                    0.8 * sample_sine(phase)
                        + 0.3 * remaining_fraction.powi(8) * sample_sine((4.0 * phase).fract())
                }
                Voice::Saws => {
                    detuned_phase = (detuned_phase + phase_increment * 1.007).fract();
                    let cutoff =
                        (phase_increment * (8.0 + 30.0 * remaining_fraction * remaining_fraction)).min(0.8);
                    filter_output += cutoff
                        * (0.6
                            * (sample_saw(phase, phase_increment)
                                + sample_saw(detuned_phase, phase_increment))
                            - filter_output);
                    filter_output
                }
                Voice::Pulse(duty_cycle) => {
                    0.45 * (sample_saw(phase, phase_increment)
                        - sample_saw((phase + duty_cycle).fract(), phase_increment))
                }
                Voice::Noise => noise as i32 as f32 / i32::MAX as f32,
            };
            *sample += wave
                * self.level
                * remaining_fraction
                * remaining_fraction
                * (index as f32 * SAMPLE_SECONDS / ATTACK_SECONDS).min(1.0);
            phase_increment *= glide;
            phase += phase_increment;
            if phase >= 1.0 {
                phase = phase.fract();
                noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            }
        }
    }
}

/// A parabolic approximation with error below 0.001, which is much faster than `sin` in WebAssembly.
fn sample_sine(phase: f32) -> f32 {
    let x = 1.0 - 2.0 * phase;
    let parabola = 4.0 * x * (1.0 - x.abs());
    parabola * (0.775 + 0.225 * parabola.abs())
}

/// A sawtooth with PolyBLEP correction, to reduce aliasing.
fn sample_saw(phase: f32, phase_increment: f32) -> f32 {
    let correction = match phase {
        _ if phase < phase_increment => -(1.0 - phase / phase_increment).powi(2),
        _ if phase > 1.0 - phase_increment => (1.0 + (phase - 1.0) / phase_increment).powi(2),
        _ => 0.0,
    };
    2.0 * phase - 1.0 - correction
}

pub fn render_notes(notes: impl IntoIterator<Item = Note>) -> Vec<f32> {
    let mut clip = Vec::new();
    notes.into_iter().for_each(|note| note.mix_into(&mut clip));
    clip
}
