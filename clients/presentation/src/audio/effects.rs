use serde::{Deserialize, Serialize};

use super::synth::{Note, Voice, render_notes};
use crate::appearance::Theme;

/// A minor pentatonic, which is consonant with every chord of the music.
const SCALE: [f32; 5] = [69.0, 72.0, 74.0, 76.0, 79.0];

/// A sound effect. Each has a visual counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SoundCue {
    Move,
    Turn,
    Hold,
    Lock,
    Drop,
    /// A note for each row, starting higher as a combo grows.
    Clear {
        rows: u8,
        combo: u8,
    },
    Spin,
    AllClear,
    Attack,
    /// Incoming garbage.
    Warning,
    Rise,
    LevelUp,
    Countdown,
    Go,
    KnockOut,
    Win,
    /// A game is ready for a player who is on another screen.
    MatchReady,
}

fn get_scale_pitch(step: u8) -> f32 {
    SCALE[usize::from(step) % SCALE.len()] + 12.0 * f32::from(step / SCALE.len() as u8)
}

impl SoundCue {
    pub fn from_clear(rows: u8, combo: u16) -> Self {
        Self::Clear { rows: rows.clamp(1, 4), combo: combo.min(7) as u8 }
    }

    pub fn synthesize(self, theme: Theme) -> Vec<f32> {
        let create_tone =
            |pitch, length, level| Note::new(Voice::lead_for_theme(theme), pitch, length, level);
        let create_percussion =
            |pitch, length, level| Note::new(Voice::Triangle, pitch, length, level).with_bend(-14.0);
        let create_noise = |pitch, length, level| Note::new(Voice::Noise, pitch, length, level);
        let create_arpeggio = |steps: &[u8], interval_seconds: f32, length: f32| -> Vec<Note> {
            let create_note = |(index, &step)| {
                create_tone(get_scale_pitch(step), length, 0.26).with_start(index as f32 * interval_seconds)
            };
            steps.iter().enumerate().map(create_note).collect()
        };
        render_notes(match self {
            Self::Move => vec![create_tone(81.0, 0.03, 0.1)],
            Self::Turn => vec![create_tone(74.0, 0.06, 0.16).with_bend(5.0)],
            Self::Hold => vec![create_tone(76.0, 0.07, 0.18), create_tone(69.0, 0.1, 0.18).with_start(0.05)],
            Self::Lock => vec![create_percussion(55.0, 0.08, 0.3), create_noise(105.0, 0.02, 0.08)],
            Self::Drop => {
                vec![create_percussion(52.0, 0.15, 0.5), create_noise(110.0, 0.07, 0.16).with_bend(-18.0)]
            }
            Self::Clear { rows, combo } => {
                let steps: Vec<u8> = (0..=rows).map(|step| combo + step).collect();
                let mut notes = create_arpeggio(&steps, 0.045, 0.3);
                notes.extend((rows == 4).then(|| create_tone(45.0, 0.55, 0.3)));
                notes
            }
            Self::Spin => vec![
                create_tone(69.0, 0.22, 0.2).with_bend(19.0),
                create_tone(88.0, 0.3, 0.16).with_start(0.14),
            ],
            Self::AllClear => create_arpeggio(&[0, 3, 5, 6, 8, 10, 8, 10], 0.07, 0.4),
            Self::Attack => vec![create_noise(100.0, 0.28, 0.13).with_bend(26.0)],
            Self::Warning => {
                vec![create_tone(58.0, 0.12, 0.34), create_tone(58.0, 0.18, 0.34).with_start(0.13)]
            }
            Self::Rise => {
                vec![create_noise(72.0, 0.3, 0.3), create_percussion(43.0, 0.25, 0.4).with_bend(7.0)]
            }
            Self::LevelUp => create_arpeggio(&[3, 5, 3, 8], 0.08, 0.25),
            Self::Countdown => vec![create_tone(69.0, 0.2, 0.34)],
            Self::Go => vec![create_tone(81.0, 0.5, 0.3), create_tone(76.0, 0.5, 0.2)],
            Self::KnockOut => {
                vec![
                    create_tone(64.0, 0.8, 0.3).with_bend(-24.0),
                    create_noise(90.0, 0.7, 0.25).with_bend(-30.0),
                ]
            }
            Self::Win => create_arpeggio(&[1, 3, 4, 6, 4, 6], 0.12, 0.55),
            Self::MatchReady => create_arpeggio(&[3, 5, 8, 3, 5, 8], 0.14, 0.4),
        })
    }
}
