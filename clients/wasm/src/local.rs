use downstack_core::TimestampMs;
use downstack_engine::Seed;
use downstack_presentation::LocalGame;
use downstack_presentation::render::Scene;
use wasm_bindgen::prelude::*;

use crate::convert::{from_js, to_js};
use crate::painter::Painter;

#[wasm_bindgen]
pub struct LocalPlay {
    game: LocalGame,
    scene: Scene,
}

impl From<LocalGame> for LocalPlay {
    fn from(game: LocalGame) -> Self {
        Self { game, scene: Scene::default() }
    }
}

#[wasm_bindgen]
impl LocalPlay {
    /// `seed` is 32 random bytes.
    #[wasm_bindgen(constructor)]
    pub fn new(
        now: TimestampMs,
        #[wasm_bindgen(unchecked_param_type = "LocalSetup")] setup: JsValue,
        seed: &[u8],
    ) -> Result<Self, JsError> {
        Ok(LocalGame::new(now, from_js(setup)?, Seed(seed.try_into()?))?.into())
    }

    /// A game for previewing `handling`.
    #[wasm_bindgen(js_name = createPreview)]
    pub fn create_preview(
        now: TimestampMs,
        #[wasm_bindgen(unchecked_param_type = "Handling")] handling: JsValue,
        seed: &[u8],
    ) -> Result<Self, JsError> {
        Ok(LocalGame::create_preview(now, from_js(handling)?, Seed(seed.try_into()?))?.into())
    }

    pub fn restart(&mut self, now: TimestampMs) {
        self.game.restart(now);
    }

    /// The seed of the current game's piece sequence.
    pub fn seed(&self) -> Vec<u8> {
        self.game.game().seed().0.into()
    }

    #[wasm_bindgen(js_name = setHandling)]
    pub fn set_handling(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Handling")] handling: JsValue,
    ) -> Result<(), JsError> {
        Ok(self.game.set_handling(from_js(handling)?)?)
    }

    #[wasm_bindgen(js_name = setDemoBot)]
    pub fn set_demo_bot(&mut self, now: TimestampMs, level: Option<u8>) -> Result<(), JsError> {
        Ok(self.game.set_demo_bot(now, level)?)
    }

    #[wasm_bindgen(js_name = setPaused)]
    pub fn set_paused(&mut self, now: TimestampMs, is_paused: bool) {
        self.game.set_paused(now, is_paused);
    }

    #[wasm_bindgen(js_name = handleKey)]
    pub fn handle_key(
        &mut self,
        now: TimestampMs,
        slot: usize,
        #[wasm_bindgen(unchecked_param_type = "Key")] key: JsValue,
        is_pressed: bool,
    ) -> Result<(), JsError> {
        self.game.handle_key(now, slot, from_js(key)?, is_pressed);
        Ok(())
    }

    #[wasm_bindgen(js_name = releaseKeys)]
    pub fn release_keys(&mut self, now: TimestampMs) {
        self.game.release_keys(now);
    }

    pub fn draw(&mut self, now: TimestampMs, painter: &Painter) {
        painter.render_frame(&mut self.scene, now, &mut self.game);
    }

    #[wasm_bindgen(js_name = takeViewModel, unchecked_return_type = "LocalViewModel | null")]
    pub fn take_view_model(&mut self, now: TimestampMs) -> Result<JsValue, JsError> {
        to_js(&self.game.take_view_model(now))
    }
}
