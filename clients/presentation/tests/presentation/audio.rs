use downstack_presentation::appearance::Theme;
use downstack_presentation::audio::{MusicSequencer, MusicState, SAMPLE_RATE, SoundCue};

fn find_peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |find_peak, sample| sample.abs().max(find_peak))
}

/// Mixes `seconds` of music, polling the sequencer at 60 Hz.
fn render_music(theme: Theme, music_state: MusicState, seconds: u32) -> Vec<f32> {
    let (mut sequencer, mut output) =
        (MusicSequencer::default(), vec![0.0; ((seconds + 4) * SAMPLE_RATE) as usize]);
    for now in (0..seconds * 60).map(|frame| f64::from(frame) / 60.0) {
        while let Some((start, clip)) = sequencer.next_clip(now, theme, music_state) {
            assert!(start >= now, "a note was late");
            let from = (start * f64::from(SAMPLE_RATE)) as usize;
            output[from..].iter_mut().zip(clip).for_each(|(sum, sample)| *sum += sample);
        }
    }
    output
}

#[test]
fn every_effect_is_distinct_and_neither_clips_nor_clicks() {
    use SoundCue::*;
    let cues = [
        Move, Turn, Hold, Lock, Drop, Spin, AllClear, Attack, Warning, Rise, LevelUp, Countdown, Go,
        KnockOut, Win, MatchReady,
    ];
    let clears = [SoundCue::from_clear(1, 0), SoundCue::from_clear(4, 0), SoundCue::from_clear(4, 999)];
    for theme in Theme::ALL {
        let clips: Vec<Vec<f32>> = cues.iter().chain(&clears).map(|cue| cue.synthesize(theme)).collect();
        for (index, clip) in clips.iter().enumerate() {
            assert!((0.04..1.0).contains(&find_peak(clip)), "{theme:?} {index} peaks at {}", find_peak(clip));
            assert!(find_peak(&[clip[0], clip[clip.len() - 1]]) < 0.001);
            assert!(!clips[..index].contains(clip));
        }
    }
}

#[test]
fn the_countdown_cue_is_440_hz() {
    let clip = SoundCue::Countdown.synthesize(Theme::Classic);
    let tenth = &clip[2250..][..4410];
    assert_eq!(tenth.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count(), 44);
}

#[test]
fn each_tune_loops_twice_with_no_gap_and_leaves_headroom() {
    for theme in Theme::ALL {
        let output = render_music(theme, MusicState::Playing, 76);
        let mut seconds = output.chunks(SAMPLE_RATE as usize).take(76).map(find_peak);
        assert!(seconds.all(|find_peak| (0.1..0.9).contains(&find_peak)), "{theme:?}");
        assert!(render_music(theme, MusicState::Tense, 2) != render_music(theme, MusicState::Playing, 2));
        assert_eq!(find_peak(&render_music(theme, MusicState::Silent, 2)), 0.0);
    }
}
