use downstack_core::TimestampMs;
use downstack_presentation::Playable;
use downstack_presentation::input::InputState;
use downstack_presentation::render::{DrawCommand, Scene, TextStyle, TileHashes, Viewport};
use wasm_bindgen::prelude::*;

use crate::convert::to_js;
use crate::device::DEVICE;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Painter")]
    pub type Painter;

    #[wasm_bindgen(method, getter)]
    fn width(this: &Painter) -> f32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &Painter) -> f32;
    #[wasm_bindgen(method, getter)]
    fn now(this: &Painter) -> f64;
    #[wasm_bindgen(js_name = reducesMotion, method, getter)]
    fn reduces_motion(this: &Painter) -> bool;
    #[wasm_bindgen(js_name = isPrimary, method, getter)]
    fn is_primary(this: &Painter) -> bool;

    #[wasm_bindgen(js_name = playCue, method)]
    fn play_cue(this: &Painter, cue: JsValue);
    #[wasm_bindgen(js_name = setInputState, method)]
    fn set_input_state(this: &Painter, keys: u8, slot: usize, cell: f32);

    #[wasm_bindgen(js_name = swapTiles, method)]
    fn swap_tiles(this: &Painter, hashes: &[u32]) -> Vec<u32>;
    #[wasm_bindgen(js_name = beginRepaint, method)]
    fn begin_repaint(this: &Painter, x: f32, y: f32, width: f32, height: f32);
    #[wasm_bindgen(js_name = endRepaint, method)]
    fn end_repaint(this: &Painter);
    #[wasm_bindgen(js_name = setPaint, method)]
    fn set_paint(this: &Painter, rgb: u32, alpha: f32);
    #[wasm_bindgen(js_name = fillRect, method)]
    fn fill_rect(this: &Painter, x: f32, y: f32, width: f32, height: f32);
    #[wasm_bindgen(js_name = fillRoundedRect, method)]
    fn fill_rounded_rect(
        this: &Painter,
        x: f32,
        y: f32,
        width: f32,
        height: f32,
        a: f32,
        b: f32,
        c: f32,
        d: f32,
    );
    #[wasm_bindgen(js_name = fillPolygon, method)]
    fn fill_polygon(this: &Painter, points: &[f32]);
    #[wasm_bindgen(js_name = drawText, method)]
    fn draw_text(
        this: &Painter,
        text: &str,
        x: f32,
        y: f32,
        size: f32,
        is_bold: bool,
        align: u8,
        width_max: f32,
        min_scale: f32,
    );
}

impl Painter {
    /// Resets `scene`, draws `playable` into it, and repaints the changed regions of the canvas.
    pub fn render_frame(&self, scene: &mut Scene, now: TimestampMs, playable: &mut dyn Playable) {
        let (appearance, reduces_motion) =
            DEVICE.with_borrow(|device| (device.preferences.appearance, device.preferences.reduces_motion));
        scene.begin_frame(appearance);
        let viewport = Viewport {
            width: self.width(),
            height: self.height(),
            reduces_motion: reduces_motion || self.reduces_motion(),
        };
        playable.draw_frame(scene, now, viewport);
        if self.is_primary() {
            DEVICE.with_borrow_mut(|device| device.apply_scene(self.now(), scene));
            scene.cues.iter().filter_map(|cue| to_js(cue).ok()).for_each(|cue| self.play_cue(cue));
            let InputState { keys, slots, cell, .. } = &scene.input_state;
            self.set_input_state(
                keys.iter().fold(0, |bits, key| bits | 1 << key as u8),
                slots.first().map_or(0, |&slot| slot),
                *cell,
            );
        }
        let tiles = TileHashes::from_scene(scene, viewport);
        for rect in tiles.find_dirty_rects(&self.swap_tiles(&tiles.hashes)) {
            self.begin_repaint(rect.x, rect.y, rect.width, rect.height);
            self.paint_commands(
                scene.commands.iter().filter(|command| command.compute_bounds().overlaps(rect)),
            );
            self.end_repaint();
        }
    }

    fn paint_commands<'a>(&self, commands: impl Iterator<Item = &'a DrawCommand>) {
        let mut current = None;
        for command in commands {
            let paint = command.paint();
            if current.replace(paint) != Some(paint) {
                self.set_paint(paint.rgb, paint.alpha);
            }
            match *command {
                DrawCommand::Box { area, radii: [0.0, 0.0, 0.0, 0.0], .. } => {
                    self.fill_rect(area.x, area.y, area.width, area.height)
                }
                DrawCommand::Box { area, radii: [a, b, c, d], .. } => {
                    self.fill_rounded_rect(area.x, area.y, area.width, area.height, a, b, c, d)
                }
                DrawCommand::Polygon { ref points, .. } => self.fill_polygon(points),
                DrawCommand::Text { ref text, x, y, text_style } => {
                    self.draw_text(
                        text,
                        x,
                        y,
                        text_style.size,
                        text_style.is_bold,
                        text_style.align as u8,
                        text_style.width_max,
                        TextStyle::MIN_SCALE,
                    );
                }
            }
        }
    }
}
