//! Mixes clips for the audio device, if there is one.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use downstack_presentation::audio::{MusicSequencer, MusicState, SAMPLE_RATE, SoundCue, compute_gain};
use downstack_presentation::preferences::Preferences;
use tinyaudio::{OutputDevice, OutputDeviceParameters};

/// About 12 ms. The device buffers two blocks.
const BLOCK_SAMPLES: usize = 512;

/// Mixed samples that have not been played yet.
#[derive(Default)]
struct MixBuffer {
    pending: VecDeque<f32>,
    played_sample_count: u64,
}

impl MixBuffer {
    fn elapsed_seconds(&self) -> f64 {
        self.played_sample_count as f64 / f64::from(SAMPLE_RATE)
    }

    /// A `start` in the past plays immediately.
    fn mix_clip(&mut self, start: f64, clip: &[f32], gain: f32) {
        let offset = ((start - self.elapsed_seconds()) * f64::from(SAMPLE_RATE)).round() as usize;
        self.pending.resize(self.pending.len().max(offset + clip.len()), 0.0);
        self.pending.range_mut(offset..).zip(clip).for_each(|(sum, sample)| *sum += sample * gain);
    }

    fn fill_block(&mut self, stereo: &mut [f32]) {
        for frame in stereo.chunks_mut(2) {
            frame.fill(self.pending.pop_front().unwrap_or(0.0).clamp(-1.0, 1.0));
            self.played_sample_count += 1;
        }
    }
}

pub struct AudioOutput {
    device: Option<OutputDevice>,
    buffer: Arc<Mutex<MixBuffer>>,
    sequencer: MusicSequencer,
}

impl AudioOutput {
    pub fn new() -> Self {
        let buffer = Arc::new(Mutex::new(MixBuffer::default()));
        let parameters = OutputDeviceParameters {
            sample_rate: SAMPLE_RATE as usize,
            channels_count: 2,
            channel_sample_count: BLOCK_SAMPLES,
        };
        let shared = Arc::clone(&buffer);
        let device =
            tinyaudio::run_output_device(parameters, move |block| lock_buffer(&shared).fill_block(block));
        let device = device.inspect_err(|error| eprintln!("Playing without sound: {error}")).ok();
        Self { device, buffer, sequencer: MusicSequencer::default() }
    }

    pub fn has_device(&self) -> bool {
        self.device.is_some()
    }

    pub fn play_cue(&self, cue: SoundCue, preferences: &Preferences) {
        if self.has_device() && preferences.effects_percent > 0 {
            let clip = cue.synthesize(preferences.appearance.theme);
            lock_buffer(&self.buffer).mix_clip(0.0, &clip, compute_gain(preferences.effects_percent));
        }
    }

    /// Call once per frame.
    pub fn schedule_music(&mut self, music_state: MusicState, preferences: &Preferences) {
        let music_state =
            if self.has_device() && preferences.music_percent > 0 { music_state } else { MusicState::Silent };
        let now = lock_buffer(&self.buffer).elapsed_seconds();
        while let Some((start, clip)) =
            self.sequencer.next_clip(now, preferences.appearance.theme, music_state)
        {
            lock_buffer(&self.buffer).mix_clip(start, &clip, compute_gain(preferences.music_percent));
        }
    }
}

fn lock_buffer(buffer: &Mutex<MixBuffer>) -> std::sync::MutexGuard<'_, MixBuffer> {
    buffer.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clips_start_on_time_are_summed_and_are_clamped() {
        let (mut buffer, mut block) = (MixBuffer::default(), [9.0; 8]);
        buffer.fill_block(&mut block);
        buffer.mix_clip(0.0, &[0.5, 0.5, 0.5], 0.5);
        buffer.mix_clip(5.0 / f64::from(SAMPLE_RATE), &[0.25, 1.0], 1.0);
        buffer.fill_block(&mut block);
        assert_eq!(block, [0.25, 0.25, 0.5, 0.5, 1.0, 1.0, 0.0, 0.0]);
    }
}
