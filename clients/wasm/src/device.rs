//! Global client state: preferences, input controller and music sequencer.

use std::cell::RefCell;

use downstack_core::TimestampMs;
use downstack_presentation::appearance::Theme;
use downstack_presentation::audio::{MusicSequencer, MusicState, SAMPLE_RATE, SoundCue, compute_gain};
use downstack_presentation::input::{InputController, InputSource, KeyEvent, PadButton};
use downstack_presentation::preferences::Preferences;
use downstack_presentation::render::Scene;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::convert::{from_js, to_js};

#[derive(Default)]
pub struct Device {
    pub preferences: Preferences,
    input_controller: InputController,
    sequencer: MusicSequencer,
    music_state: MusicState,
}

thread_local! {
    pub static DEVICE: RefCell<Device> = RefCell::default();
}

impl Device {
    pub fn apply_scene(&mut self, now: TimestampMs, scene: &Scene) {
        self.input_controller.apply_input_state(now, &scene.input_state);
        self.music_state = scene.music_state;
    }
}

#[wasm_bindgen(js_name = getDefaultPreferences, unchecked_return_type = "Preferences")]
pub fn get_default_preferences() -> Result<JsValue, JsError> {
    to_js(&Preferences::default())
}

/// Returns `preferences` with defaults for missing fields. Throws if a value is invalid.
#[wasm_bindgen(js_name = validatePreferences, unchecked_return_type = "Preferences")]
pub fn validate_preferences(
    #[wasm_bindgen(unchecked_param_type = "object")] preferences: JsValue,
) -> Result<JsValue, JsError> {
    let preferences: Preferences = from_js(preferences)?;
    preferences.validate()?;
    to_js(&preferences)
}

#[wasm_bindgen(js_name = applyPreferences)]
pub fn apply_preferences(
    #[wasm_bindgen(unchecked_param_type = "Preferences")] preferences: JsValue,
) -> Result<(), JsError> {
    let preferences = from_js(preferences)?;
    DEVICE.with_borrow_mut(|device| device.preferences = preferences);
    Ok(())
}

/// Returns each colour of `theme` as its CSS variable name and `0xRRGGBB`.
#[wasm_bindgen(js_name = getThemeColours, unchecked_return_type = "[string, number][]")]
pub fn get_theme_colours(
    #[wasm_bindgen(unchecked_param_type = "Preferences['look']['theme']")] theme: JsValue,
) -> Result<JsValue, JsError> {
    let colours = from_js::<Theme>(theme)?.colours();
    let named_colours = [
        ("ink", colours.foreground),
        ("muted", colours.muted),
        ("accent", colours.accent),
        ("good", colours.good),
        ("danger", colours.danger),
        ("ground", colours.background),
        ("well", colours.well),
        ("panel", colours.panel),
        ("raised", colours.raised),
        ("line", colours.line),
    ];
    to_js(&named_colours.map(|(name, paint)| (name, paint.rgb)))
}

/// `source` identifies a key or touch point. Returns true if the press should be sent to the board.
#[wasm_bindgen(js_name = pressSource)]
pub fn press_source(
    now: TimestampMs,
    source: String,
    slot: usize,
    #[wasm_bindgen(unchecked_param_type = "Key")] key: JsValue,
) -> Result<bool, JsError> {
    let key = from_js(key)?;
    Ok(DEVICE.with_borrow_mut(|Device { input_controller, preferences, .. }| {
        input_controller
            .press_source(now, InputSource::Named(source), slot, key, preferences.drop_guard)
            .is_some()
    }))
}

#[wasm_bindgen(js_name = releaseSource, unchecked_return_type = "{ slot: number; key: Key } | null")]
pub fn release_source(source: String) -> Result<JsValue, JsError> {
    to_js(
        &DEVICE.with_borrow_mut(|device| device.input_controller.release_source(&InputSource::Named(source))),
    )
}

#[wasm_bindgen(js_name = releaseSources)]
pub fn release_sources() {
    DEVICE.with_borrow_mut(|device| device.input_controller.release_all());
}

/// Returns the button changes since the previous call for `pad`.
#[wasm_bindgen(js_name = updatePad, unchecked_return_type = "[PadButton, boolean][]")]
pub fn update_pad(pad: usize, buttons: u16, x: f32, y: f32) -> Result<JsValue, JsError> {
    to_js(&DEVICE.with_borrow_mut(|device| device.input_controller.update_pad(pad, buttons, (x, y))))
}

#[wasm_bindgen(js_name = handlePadButton, unchecked_return_type = "{ slot: number; key: Key; is_pressed: boolean } | null")]
pub fn handle_pad_button(
    now: TimestampMs,
    pad: usize,
    #[wasm_bindgen(unchecked_param_type = "PadButton")] button: JsValue,
    is_pressed: bool,
) -> Result<JsValue, JsError> {
    let button: PadButton = from_js(button)?;
    let key_event: Option<KeyEvent> =
        DEVICE.with_borrow_mut(|Device { input_controller, preferences, .. }| {
            input_controller.handle_pad_button(
                now,
                pad,
                (button, is_pressed),
                &preferences.pad,
                preferences.drop_guard,
            )
        });
    to_js(&key_event)
}

#[wasm_bindgen(js_name = getPadButtonName)]
pub fn get_pad_button_name(
    #[wasm_bindgen(unchecked_param_type = "PadButton")] button: JsValue,
) -> Result<String, JsError> {
    Ok(from_js::<PadButton>(button)?.name().into())
}

#[derive(Serialize)]
struct AudioConfig {
    sample_rate: u32,
    effects: f32,
    music: f32,
}

/// The sample rate of all clips, and the gain of each volume setting.
#[wasm_bindgen(js_name = getAudioConfig, unchecked_return_type = "{ sample_rate: number; effects: number; music: number }")]
pub fn get_audio_config() -> Result<JsValue, JsError> {
    to_js(&DEVICE.with_borrow(|Device { preferences, .. }| AudioConfig {
        sample_rate: SAMPLE_RATE,
        effects: compute_gain(preferences.effects_percent),
        music: compute_gain(preferences.music_percent),
    }))
}

#[wasm_bindgen(js_name = renderCue)]
pub fn render_cue(
    #[wasm_bindgen(unchecked_param_type = "unknown")] cue: JsValue,
) -> Result<Vec<f32>, JsError> {
    Ok(from_js::<SoundCue>(cue)?.synthesize(DEVICE.with_borrow(|device| device.preferences.appearance.theme)))
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ play(samples: Float32Array, start: number): void }")]
    pub type AudioSink;

    #[wasm_bindgen(method)]
    fn play(this: &AudioSink, samples: &[f32], start: f64);
}

/// Passes the clips due shortly after `now` to `sink`. `now` is in seconds on the audio clock.
#[wasm_bindgen(js_name = playMusic)]
pub fn play_music(now: f64, sink: &AudioSink) {
    let take_next_clip = |Device { sequencer, preferences, music_state, .. }: &mut Device| {
        sequencer.next_clip(now, preferences.appearance.theme, *music_state)
    };
    while let Some((start, samples)) = DEVICE.with_borrow_mut(take_next_clip) {
        sink.play(&samples, start);
    }
}
