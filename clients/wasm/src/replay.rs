use downstack_core::TimestampMs;
use downstack_presentation::render::Scene;
use downstack_presentation::{LocalGame, ReplayViewer};
use wasm_bindgen::prelude::*;

use crate::convert::{from_js, to_js};
use crate::local::LocalPlay;
use crate::painter::Painter;

#[wasm_bindgen]
pub struct OpenReplay {
    viewer: ReplayViewer,
    scene: Scene,
}

#[wasm_bindgen]
impl OpenReplay {
    /// Throws if `file` is invalid or does not reproduce its recorded result.
    #[wasm_bindgen(constructor)]
    pub fn new(file: &[u8]) -> Result<Self, JsError> {
        Ok(Self { viewer: ReplayViewer::open(file)?, scene: Scene::default() })
    }

    #[wasm_bindgen(unchecked_return_type = "ReplayInfo")]
    pub fn info(&self) -> Result<JsValue, JsError> {
        to_js(&self.viewer.info())
    }

    #[wasm_bindgen(unchecked_return_type = "ReplayPosition")]
    pub fn position(&self) -> Result<JsValue, JsError> {
        to_js(&self.viewer.position())
    }

    pub fn command(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "ReplayCommand")] command: JsValue,
    ) -> Result<(), JsError> {
        self.viewer.apply_command(from_js(command)?);
        Ok(())
    }

    pub fn draw(&mut self, now: TimestampMs, painter: &Painter) {
        painter.render_frame(&mut self.scene, now, &mut self.viewer);
    }

    pub fn fumen(&self) -> Result<String, JsError> {
        self.viewer.export_fumen().map_err(JsError::new)
    }

    #[wasm_bindgen(js_name = createPracticeGame)]
    pub fn create_practice_game(
        &self,
        now: TimestampMs,
        #[wasm_bindgen(unchecked_param_type = "Handling")] handling: JsValue,
    ) -> Result<LocalPlay, JsError> {
        let position = self
            .viewer
            .create_practice_game(from_js(handling)?)
            .ok_or(JsError::new("That board has ended here. Go back a little."))?;
        Ok(LocalGame::from_position(now, position).into())
    }
}
