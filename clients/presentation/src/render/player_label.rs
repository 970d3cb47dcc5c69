//! A board's player name, team, wins and knock-outs.

use downstack_core::frame::PlayerDisplayInfo;

use super::layout::{DetailLevel, Panel, ROWS};
use super::scene::{Align, Rect, Scene, TextStyle};
use super::text::draw_themed_text;
use crate::appearance::Theme;

/// If `first_to` exceeds this, wins are drawn as a number instead of pips.
const PIPS_MAX: u8 = 5;
const LEGIBLE_PIXELS: f32 = 11.0;

pub fn draw_player_label(
    scene: &mut Scene,
    panel: &Panel,
    player: &PlayerDisplayInfo,
    is_targeted: bool,
    is_eliminated: bool,
) {
    let (colours, y) = (scene.colours(), ROWS + 0.1 + panel.detail_level.margins().below / 2.0);
    let size = match panel.detail_level {
        DetailLevel::Full | DetailLevel::Slim => 0.9,
        DetailLevel::Compact => 1.4,
        DetailLevel::Tiny => (LEGIBLE_PIXELS / panel.cell).clamp(2.2, 3.0),
    };
    if is_targeted {
        draw_target_marker(scene, panel);
    }
    if size * panel.cell < LEGIBLE_PIXELS * 0.7 {
        return;
    }
    let score_width = match player.first_to {
        1..=PIPS_MAX if panel.has_side_panels() => draw_pips(scene, panel, player, y),
        _ if player.wins == 0 && (player.first_to == 0 || panel.detail_level == DetailLevel::Tiny) => 0.0,
        _ => {
            let text_style = panel.create_text_style(size, 1.6 * size, Align::Right, colours.accent);
            draw_themed_text(scene, &player.wins.to_string(), panel.get_point(panel.columns, y), text_style);
            size * if player.wins > 9 { 1.7 } else { 1.0 }
        }
    };
    let mut left = if panel.has_side_panels() { 0.0 } else { -0.4 };
    if let Some(team) = player.team {
        let (badge, paint) =
            (panel.get_rect(left, y - 0.55 * size, size, 1.1 * size), scene.appearance.team_paint(team));
        scene.fill_rect(badge, get_corner_radius(scene, panel.cell * size * 0.2), paint);
        let (x, y) = badge.centre();
        scene.draw_text(
            char::from(b'A' + team % 26),
            x,
            y,
            panel.create_text_style(0.9 * size, size, Align::Centre, colours.well),
        );
        left += 1.2 * size;
    }
    let paint = match () {
        () if is_targeted => colours.danger,
        () if player.is_local => colours.accent,
        () if is_eliminated => colours.muted,
        () => colours.foreground,
    };
    let ((x, y), width) = (panel.get_point(left, y), panel.columns - left - score_width);
    let text_style = TextStyle {
        is_bold: panel.detail_level != DetailLevel::Tiny,
        ..panel.create_text_style(size, width, Align::Left, paint)
    };
    scene.draw_text(player.name.as_str(), x, y, text_style);
    if player.knockouts > 0 {
        draw_knockouts(scene, panel, player.knockouts, size);
    }
}

fn get_corner_radius(scene: &Scene, radius: f32) -> f32 {
    if scene.appearance.theme == Theme::Retro { 0.0 } else { radius }
}

/// Draws `count` beside the spawn area, or on a tiny board in the top corner of the well.
fn draw_knockouts(scene: &mut Scene, panel: &Panel, count: u8, size: f32) {
    let (position, align) = match panel.detail_level {
        DetailLevel::Full | DetailLevel::Slim => {
            ((panel.columns + panel.detail_level.margins().meter / 2.0, -0.7), Align::Left)
        }
        DetailLevel::Compact => ((panel.columns, -0.9), Align::Right),
        DetailLevel::Tiny => ((panel.columns - 0.3, 1.5), Align::Right),
    };
    let text_style = panel.create_text_style(0.9 * size, 3.4 * size, align, scene.colours().warning);
    draw_themed_text(scene, &format!("KO {count}"), panel.get_point(position.0, position.1), text_style);
}

/// Marks the local player's target, by shape as well as colour.
fn draw_target_marker(scene: &mut Scene, panel: &Panel) {
    let ((x, y), half_width) = (panel.get_point(1.4, 0.4), panel.cell);
    scene.fill_polygon(
        [(x - half_width, y), (x + half_width, y), (x, y + 1.5 * half_width)],
        scene.colours().danger,
    );
    scene.stroke_rect(
        panel.well().inflate(panel.get_line_width(0.2)),
        panel.get_line_width(0.2),
        scene.colours().danger,
    );
}

/// Draws a filled pip per win and a hollow one per remaining game. Returns the width in cells.
fn draw_pips(scene: &mut Scene, panel: &Panel, player: &PlayerDisplayInfo, y: f32) -> f32 {
    const STEP: f32 = 0.85;
    let (colours, width) = (scene.colours(), f32::from(player.first_to) * STEP);
    let radius = panel.cell * [0.15, 0.3, 0.0][scene.appearance.theme as usize];
    for pip in 0..player.first_to {
        let centre = panel.get_point(panel.columns - width + f32::from(pip) * STEP + 0.55, y);
        let area = Rect::from_centre(centre, panel.get_line_width(0.6), panel.get_line_width(0.6));
        scene.fill_rect(area, radius, if pip < player.wins { colours.accent } else { colours.line });
        if pip >= player.wins {
            scene.fill_rect(area.inflate(-panel.get_line_width(0.09)), radius * 0.7, colours.well);
        }
    }
    width + 0.3
}
