//! A tune for each theme. All are in A minor, so that the effects are in key.

use super::synth::{Note, Voice, render_notes};
use crate::appearance::Theme;

const STEPS_PER_BAR: usize = 16;
/// How far ahead clips are scheduled; long enough to cover a slow frame.
const LOOK_AHEAD_SECONDS: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MusicState {
    #[default]
    Silent,
    Playing,
    /// The stack is near the top.
    Tense,
}

/// Each pattern has one character per sixteenth note: `.` is a rest and `-` sustains.
struct Tune {
    beats_per_minute: f64,
    /// Each bar's root, as a letter.
    roots: &'static str,
    /// `A` to `G` are the natural notes from A3 upward, and `a` to `g` the octave above.
    melody: [&'static str; 16],
    /// Digits count up the bar's chord: 0 is the root, 1 the third, 2 the fifth and 3 the octave.
    bass: &'static str,
    arpeggio: &'static str,
    /// Kick, snare and hat.
    drums: &'static str,
    bass_voice: Voice,
    arpeggio_voice: Voice,
}

#[rustfmt::skip]
static TUNES: [Tune; 3] = [
    Tune {
        beats_per_minute: 104.0,
        roots: "AFCGAFDEFGEADFGG",
        melody: [
            "e--c--a-..b-c-e-", "f--c--a-....a-c-", "e--g--e-..d-c-e-", "d-----b-........",
            "e--c--a-..b-c-e-", "a--c--f-..e-f-g-", "f--e--d-..a-d-f-", "e-------........",
            "..a-c-f-e---c---", "..b-d-g-f---d---", "..G-b-e-d---b-d-", "c---b-c-a-------",
            "..F-a-d-f--e--d-", "c--a--c-f---e---", "d--b--G-..a-b-c-", "d-------........",
        ],
        bass: "0-----0-..2---0-", arpeggio: "..2...3...1...2.", drums: "k...h..kk.h.s..h",
        bass_voice: Voice::Triangle, arpeggio_voice: Voice::Sine,
    },
    Tune {
        beats_per_minute: 122.0,
        roots: "AAFFDDEGFGAAFGEE",
        melody: [
            "a-----e-----d-c-", "e-------....a-b-", "c-----f-----e-c-", "a-------........",
            "d-----f-----e-d-", "a-----d-----f-g-", "e-----b-----G-b-", "d-------b-------",
            "f-.f-.e-c---a-c-", "g-.g-.f-d---b-d-", "e-----c-e-----g-", "e-----------....",
            "f-.f-.e-c---a-c-", "d-.d-.c-b---G-a-", "b-----e-----d---", "b-----------....",
        ],
        bass: "0.030.030.030.03", arpeggio: "0123212301232123", drums: "k.h.s.h.k.h.s.hh",
        bass_voice: Voice::Saws, arpeggio_voice: Voice::Triangle,
    },
    Tune {
        beats_per_minute: 138.0,
        roots: "CGAFCGFGAEFCDAFG",
        melody: [
            "c.c.G.c.e--d--c.", "d.d.G.b.d---....", "e.e.a.c.e--f--e.", "c---a---F-G-a-b-",
            "c.c.G.c.e--f--g.", "g--d--b.d.e.f.d.", "f.e.c.a.f.e.c.a.", "b--c--d-G-......",
            "a-.ac-.ce-.ed.c.", "b-.bG-.Ge---....", "a-.ac-.cf-.fe.d.", "e---g---e-c-....",
            "f.f.e.d.a--d--f.", "e.e.d.c.a--c--e.", "f-e-f-c-a-c-f-e-", "d-.b-.G-a.b.d...",
        ],
        bass: "0-..2-..3-..2-0-", arpeggio: "..12..12..12..13", drums: "k.h.s.h.k.k.s.h.",
        bass_voice: Voice::Triangle, arpeggio_voice: Voice::Pulse(0.5),
    },
];

/// The MIDI pitch of natural note `index`, counted from A3.
fn get_natural_pitch(index: u8) -> f32 {
    57.0 + [0.0, 2.0, 3.0, 5.0, 7.0, 8.0, 10.0][usize::from(index % 7)] + 12.0 * f32::from(index / 7)
}

/// The symbol that starts at `step` in `pattern`, if any, and its length in steps.
fn find_note_start(pattern: &str, step: usize) -> Option<(u8, f32)> {
    let (&symbol, rest) = pattern.as_bytes()[step..].split_first()?;
    let held_step_count = rest.iter().take_while(|&&next| next == b'-').count();
    symbol.is_ascii_alphanumeric().then_some((symbol, held_step_count as f32 + 1.0))
}

fn create_drum_notes(symbol: u8) -> Vec<Note> {
    let kick = Note::new(Voice::Sine, 50.0, 0.16, 0.34).with_bend(-22.0);
    match symbol {
        b'k' => vec![kick],
        b's' => vec![Note { level: 0.18, ..kick }, Note::new(Voice::Noise, 116.0, 0.13, 0.11)],
        _ => vec![Note::new(Voice::Noise, 132.0, 0.035, 0.05)],
    }
}

impl Tune {
    fn get_step_seconds(&self, music_state: MusicState) -> f64 {
        15.0 / self.beats_per_minute * if music_state == MusicState::Tense { 0.87 } else { 1.0 }
    }

    fn create_step_notes(&self, theme: Theme, music_state: MusicState, step_index: usize) -> Vec<Note> {
        let (bars, step) = (step_index / STEPS_PER_BAR, step_index % STEPS_PER_BAR);
        let (loop_index, bar) = (bars / self.melody.len(), bars % self.melody.len());
        let seconds = self.get_step_seconds(music_state) as f32;
        let root = self.roots.as_bytes()[bar] - b'A';
        let chord = |digit: u8| get_natural_pitch(root + [0, 2, 4, 7][usize::from(digit - b'0')]);
        let mut notes = Vec::new();
        if let Some((digit, steps)) = find_note_start(self.bass, step) {
            notes.push(Note::new(self.bass_voice, chord(digit) - 24.0, (steps + 0.8) * seconds, 0.24));
        }
        if let Some((digit, _)) = find_note_start(self.arpeggio, step) {
            notes.push(Note::new(self.arpeggio_voice, chord(digit), 1.8 * seconds, 0.08));
        }
        // For variety, odd loops omit the first half of the melody.
        if let Some((letter, steps)) =
            find_note_start(self.melody[bar], step).filter(|_| loop_index % 2 == 0 || bar >= 8)
        {
            let index = if letter.is_ascii_lowercase() { letter - b'a' + 7 } else { letter - b'A' };
            let note = Note::new(
                Voice::lead_for_theme(theme),
                get_natural_pitch(index),
                (steps + 1.5) * seconds,
                0.2,
            );
            notes.extend([note, Note { level: 0.05, ..note.with_start(3.0 * seconds) }]);
        }
        let extra_hat = (music_state == MusicState::Tense).then_some(b'h');
        notes.extend(
            find_note_start(self.drums, step)
                .map(|(symbol, _)| symbol)
                .or(extra_hat)
                .into_iter()
                .flat_map(create_drum_notes),
        );
        notes
    }
}

/// Sequences a theme's tune. Times are seconds on the audio device's clock.
#[derive(Default)]
pub struct MusicSequencer {
    step: usize,
    next_step_at: f64,
}

impl MusicSequencer {
    /// The next clip and its start time, or `None` once scheduled `LOOK_AHEAD_SECONDS` past `now`. Clips overlap.
    pub fn next_clip(&mut self, now: f64, theme: Theme, music_state: MusicState) -> Option<(f64, Vec<f32>)> {
        if music_state == MusicState::Silent {
            self.step = self.step.next_multiple_of(4 * STEPS_PER_BAR);
            return None;
        }
        if self.next_step_at < now {
            self.next_step_at = now + LOOK_AHEAD_SECONDS / 4.0;
        }
        let tune = &TUNES[theme as usize];
        while self.next_step_at < now + LOOK_AHEAD_SECONDS {
            let (start, notes) = (self.next_step_at, tune.create_step_notes(theme, music_state, self.step));
            (self.step, self.next_step_at) = (self.step + 1, start + tune.get_step_seconds(music_state));
            if !notes.is_empty() {
                return Some((start, render_notes(notes)));
            }
        }
        None
    }
}
