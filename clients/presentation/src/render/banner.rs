//! Text banners over a stopped board.

use super::layout::{DetailLevel, Panel, ROWS};
use super::scene::{Align, Scene, TextStyle};
use super::text::draw_themed_text;
use crate::paint::Paint;

pub fn draw_countdown(scene: &mut Scene, panel: &Panel, remaining_ms: u32) {
    let second_progress = (remaining_ms.next_multiple_of(1000) - remaining_ms) as f32 / 1000.0;
    let paint = scene.colours().accent.with_opacity(1.0 - 0.7 * second_progress * second_progress);
    let text_style = panel.create_text_style(5.0, panel.columns, Align::Centre, paint);
    draw_themed_text(
        scene,
        &remaining_ms.div_ceil(1000).to_string(),
        panel.get_point(panel.columns / 2.0, ROWS * 0.42),
        text_style,
    );
}

pub fn draw_banner(scene: &mut Scene, panel: &Panel, title: &str, detail: &str, paint: Paint) {
    let has_detail = !detail.is_empty() && panel.detail_level != DetailLevel::Tiny;
    let (size, width) = if panel.detail_level == DetailLevel::Tiny {
        (2.6, panel.columns)
    } else {
        (1.5, panel.columns - 1.0)
    };
    let (colours, top) = (scene.colours(), ROWS * 0.34);
    let height = 1.5 + size + if has_detail { 1.2 } else { 0.0 };
    scene.fill_rect(panel.get_rect(0.0, top, panel.columns, height), 0.0, colours.well.with_opacity(0.88));
    let (x, y) = panel.get_point(panel.columns / 2.0, top + 0.75 + size / 2.0);
    draw_themed_text(scene, title, (x, y), panel.create_text_style(size, width, Align::Centre, paint));
    if has_detail {
        let text_style =
            TextStyle { is_bold: false, ..panel.create_text_style(0.7, width, Align::Centre, colours.muted) };
        scene.draw_text(detail, x, y + 1.6 * panel.cell, text_style);
    }
}
