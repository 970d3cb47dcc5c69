//! The well's frame and its garbage meter.

use downstack_engine::VISIBLE_HEIGHT;
use downstack_protocol::BoardView;

use super::board_animation::count_garbage_rows;
use super::layout::{Panel, ROWS};
use super::scene::{Align, Rect, Scene};
use super::text::draw_themed_text;
use crate::appearance::Theme;
use crate::paint::Paint;

/// `tint` replaces the theme's own colour for the walls.
pub fn draw_well(scene: &mut Scene, panel: &Panel, tint: Option<Paint>) {
    let (colours, well) = (scene.colours(), panel.well());
    let is_detailed = !panel.is_low_detail();
    // No top wall is drawn, because pieces spawn above the well.
    let draw_walls = |scene: &mut Scene, thickness: f32, radius: f32, paint| {
        let walls = Rect { y: well.y, height: well.height + thickness, ..well.inflate(thickness) };
        scene.fill_rounded_rect(walls, [0.0, 0.0, radius, radius], paint);
    };
    match scene.appearance.theme {
        _ if !is_detailed => draw_walls(scene, panel.get_line_width(0.2), 0.0, tint.unwrap_or(colours.line)),
        Theme::Classic => draw_walls(
            scene,
            panel.get_line_width(0.14),
            panel.get_line_width(0.28),
            tint.unwrap_or(colours.line),
        ),
        Theme::Neon => {
            let (wall_paint, line) =
                (tint.unwrap_or(colours.line.mix_with(colours.muted, 45)), panel.get_line_width(0.07));
            draw_walls(scene, 3.0 * line, 4.0 * line, wall_paint.mix_with(colours.background, 80));
            draw_walls(scene, line, 2.0 * line, wall_paint);
        }
        Theme::Retro => {
            let (line, paint) = (panel.get_line_width(0.07), tint.unwrap_or(colours.muted));
            for (lines, paint) in [(3.0, paint), (2.0, colours.well), (1.0, paint)] {
                draw_walls(scene, lines * line, 0.0, paint);
            }
        }
    }
    scene.fill_rect(well, 0.0, colours.well);
    if is_detailed {
        draw_grid(scene, panel);
    }
}

fn draw_grid(scene: &mut Scene, panel: &Panel) {
    let (colours, well, line) = (scene.colours(), panel.well(), panel.get_line_width(1.0 / 32.0));
    let (theme, grid_paint) = (scene.appearance.theme, colours.raised.mix_with(colours.well, 45));
    for x in 1..panel.columns as u8 {
        let left = well.x + f32::from(x) * panel.cell;
        match theme {
            Theme::Retro if x % 2 == 0 => {}
            Theme::Retro => scene.fill_rect(
                Rect { x: left, width: panel.cell, ..well },
                0.0,
                grid_paint.mix_with(colours.well, 60),
            ),
            Theme::Classic | Theme::Neon => {
                scene.fill_rect(Rect { x: left - line, width: line, ..well }, 0.0, grid_paint)
            }
        }
    }
    // Neon has a line for every fourth row only, and retro has stripes instead.
    let row_interval = [1, 4, VISIBLE_HEIGHT][theme as usize];
    for y in (row_interval - 1..VISIBLE_HEIGHT).step_by(row_interval) {
        scene.fill_rect(Rect { height: line, ..panel.get_row_rect(y as f32) }, 0.0, grid_paint);
    }
}

/// Delayed garbage is a thin amber bar, and garbage that rises at the next lock a thick red one. It affects play, so
/// no setting hides it.
pub fn draw_garbage_meter(scene: &mut Scene, panel: &Panel, view: &BoardView) {
    let (colours, meter) = (scene.colours(), panel.detail_level.margins().meter);
    let (x, width) =
        if panel.has_side_panels() { (-0.8 * meter, 0.47 * meter) } else { (-meter, 0.7 * meter) };
    let radius = if scene.appearance.theme == Theme::Retro || !panel.has_side_panels() {
        0.0
    } else {
        panel.cell * 0.2
    };
    if panel.has_side_panels() {
        scene.fill_rect(panel.get_rect(x, 0.0, width, ROWS), radius, colours.panel);
    }
    let mut filled = 0.0;
    for pending in &view.garbage {
        let rows = f32::from(pending.rows).min(ROWS - filled);
        filled += rows;
        let (paint, inset) = if pending.ready_tick <= view.tick {
            (colours.danger, 0.0)
        } else {
            (colours.warning, 0.17 * width)
        };
        scene.fill_rect(
            panel.get_rect(x + inset, ROWS - filled + 0.1, width - 2.0 * inset, rows - 0.1),
            radius,
            paint,
        );
    }
    if filled > 0.0 && panel.has_side_panels() {
        let text_style = panel.create_text_style(0.75, 1.1, Align::Centre, colours.foreground);
        draw_themed_text(
            scene,
            &count_garbage_rows(&view.garbage).to_string(),
            panel.get_point(x + width / 2.0, ROWS - filled - 0.5),
            text_style,
        );
    }
}
