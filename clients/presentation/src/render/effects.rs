//! Transient effects over a well. Each is translucent or small, fades once, and never flashes.

use downstack_core::TimestampMs;
use downstack_engine::{Clear, PlacedPiece, Rules};

use super::board_animation::{BoardAnimation, Effect};
use super::cells::quantize_progress;
use super::layout::{DetailLevel, Panel, ROWS};
use super::scene::{Rect, Scene};
use super::stack::{count_visible_rows, create_cell_transform};
use crate::appearance::Theme;
use crate::paint::Paint;

/// `panel`, offset by the shake of hard drops, rising garbage and a knock-out.
pub fn apply_shake(now: TimestampMs, panel: &Panel, animation: &BoardAnimation) -> Panel {
    let get_offset = |(progress, effect): (f32, Effect)| {
        let remaining = (1.0 - progress).powi(2);
        match effect {
            Effect::Lock { rows_dropped: 1.., .. } => (0.0, 0.14 * remaining),
            Effect::Rise { rows } => (0.0, -0.04 * f32::from(rows.min(6)) * remaining),
            Effect::KnockOut => (0.25 * remaining * (progress * 22.0).sin(), 0.0),
            _ => (0.0, 0.0),
        }
    };
    let (x, y) =
        animation.iter_effects(now).map(get_offset).fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x, sum.1 + y));
    Panel { x: panel.x + (x * panel.cell).round(), y: panel.y + (y * panel.cell).round(), ..*panel }
}

pub fn draw_effects(
    scene: &mut Scene,
    now: TimestampMs,
    panel: &Panel,
    rules: &Rules,
    animation: &BoardAnimation,
    reduces_motion: bool,
) {
    for (progress, effect) in animation.iter_effects(now) {
        let progress = quantize_progress(scene, progress);
        match effect {
            Effect::Lock { placed, rows_dropped } if panel.detail_level != DetailLevel::Tiny => {
                let transform = create_cell_transform(scene, panel, rules);
                let is_occupied = |&(x, y): &(i8, i8)| {
                    animation.view.field.get(x, y).is_some() && y < count_visible_rows(panel)
                };
                for (x, y) in placed.cells().filter(is_occupied) {
                    scene.fill_rect(
                        transform.get_rect(x, y),
                        0.0,
                        Paint::WHITE.with_opacity(0.4 * (1.0 - progress)),
                    );
                }
                if !reduces_motion {
                    draw_trails(scene, panel, placed, rows_dropped, 1.0 - progress);
                }
            }
            Effect::Clear(clear) => draw_clear(scene, panel, &clear, progress, reduces_motion),
            Effect::Rise { rows } => {
                let (rows, paint) = (f32::from(rows).min(ROWS), scene.colours().danger);
                scene.fill_rect(
                    panel.get_rect(0.0, ROWS - rows, panel.columns, rows),
                    0.0,
                    paint.with_opacity(0.3 * (1.0 - progress)),
                );
            }
            _ => {}
        }
    }
}

fn draw_trails(scene: &mut Scene, panel: &Panel, placed: PlacedPiece, rows_dropped: u8, remaining: f32) {
    let is_topmost = |&(x, y, _): &(i8, i8, _)| !placed.cells().any(|cell| cell == (x, y + 1));
    for (x, y, colour) in placed.coloured_cells().filter(is_topmost) {
        let top = ROWS - 1.0 - f32::from(y);
        let length = f32::from(rows_dropped).min(top) * remaining;
        let (width, paint) = match scene.appearance.theme {
            Theme::Classic => (1.0, Paint::WHITE.with_opacity(0.1 * remaining)),
            Theme::Neon => (0.14, scene.appearance.cell_paint(colour).with_opacity(0.7 * remaining)),
            Theme::Retro => (0.5, scene.appearance.cell_paint(colour).with_opacity(0.25)),
        };
        scene.fill_rect(
            panel.get_rect(f32::from(x) + 0.5 - width / 2.0, top - length, width, length),
            0.0,
            paint,
        );
    }
}

fn draw_clear(scene: &mut Scene, panel: &Panel, clear: &Clear, progress: f32, reduces_motion: bool) {
    let (colours, remaining) = (scene.colours(), 1.0 - progress);
    for y in (0..count_visible_rows(panel)).filter(|&y| clear.removed >> y & 1 != 0) {
        let row = panel.get_row_rect(y.into());
        let (width, height, paint) = match scene.appearance.theme {
            _ if reduces_motion => (1.0, 1.0, colours.foreground.with_opacity(0.3 * remaining)),
            Theme::Classic => {
                (1.0, remaining * remaining, colours.foreground.with_opacity(0.55 * remaining * remaining))
            }
            Theme::Neon => (
                1.0 + 0.25 * progress,
                0.4 * remaining * remaining,
                colours.accent.with_opacity(0.8 * remaining),
            ),
            Theme::Retro => (remaining, 0.5, colours.foreground.with_opacity(0.45)),
        };
        scene.fill_rect(Rect::from_centre(row.centre(), row.width * width, row.height * height), 0.0, paint);
        if !reduces_motion && panel.has_side_panels() {
            (0..panel.columns as u8).for_each(|x| draw_particle(scene, panel, (x, y as u8), progress));
        }
    }
}

/// Draws the line clear particle of cell `(x, y)`.
fn draw_particle(scene: &mut Scene, panel: &Panel, (x, y): (u8, u8), progress: f32) {
    let (colours, remaining) = (scene.colours(), 1.0 - progress);
    // Derived from the position, so that it is stable between frames.
    let jitter = ((u32::from(x) * 7 + u32::from(y) * 13) % 10) as f32 / 10.0;
    let outward = f32::from(x) + 0.5 - panel.columns / 2.0;
    let (right, up, width, height) = match scene.appearance.theme {
        Theme::Classic => {
            let lift = (1.0 + 3.0 * jitter - 3.0 * progress) * progress;
            (0.3 * outward * progress, lift, 0.28 * remaining, 0.28 * remaining)
        }
        Theme::Neon => ((0.2 + 0.5 * jitter) * outward * progress, 0.8 * jitter - 0.4, 0.9 * remaining, 0.07),
        Theme::Retro => (0.0, -(1.0 + 2.0 * jitter) * progress * progress, 0.2, 0.2),
    };
    let centre = panel.get_point(f32::from(x) + 0.5 + right, ROWS - 0.5 - f32::from(y) - up);
    let paint = if x % 2 == 0 { colours.accent } else { colours.foreground };
    scene.fill_rect(Rect::from_centre(centre, width * panel.cell, height * panel.cell), 0.0, paint);
}

/// Draws an attack travelling from `from` to the garbage meter of `to`. With `reduces_motion`, underlines `to`
/// instead.
pub fn draw_attack(
    scene: &mut Scene,
    from: &Panel,
    to: &Panel,
    rows: u16,
    progress: f32,
    reduces_motion: bool,
) {
    if reduces_motion {
        return scene.fill_rect(
            to.get_rect(0.0, ROWS, to.columns, 0.3),
            0.0,
            scene.colours().accent.with_opacity(1.0 - progress),
        );
    }
    let ((x0, y0), (x1, y1)) =
        (from.well().centre(), to.get_point(-0.6 * to.detail_level.margins().meter, ROWS - 1.0));
    let size = (from.cell + to.cell) / 2.0 * (0.5 + 0.08 * f32::from(rows.min(10)));
    // The trail's segment count, spacing and corner radius, by theme.
    let (segment_count, gap, roundness) =
        [(5, 0.035, 0.2), (14, 0.012, 0.5), (3, 0.07, 0.0)][scene.appearance.theme as usize];
    for segment_index in (0..segment_count).rev() {
        let (segment_progress, tail_fraction) =
            ((progress - gap * segment_index as f32).max(0.0), segment_index as f32 / segment_count as f32);
        let arc = 16.0 * from.cell * segment_progress * (1.0 - segment_progress);
        let (centre, size) = (
            (x0 + (x1 - x0) * segment_progress, y0 + (y1 - y0) * segment_progress - arc),
            size * (1.0 - 0.7 * tail_fraction),
        );
        scene.fill_rect(
            Rect::from_centre(centre, size, size),
            size * roundness,
            scene.colours().accent.with_opacity(1.0 - tail_fraction),
        );
    }
}
