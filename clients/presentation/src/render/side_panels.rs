//! The panels beside a well: hold, previews, statistics and line clear labels.

use downstack_core::TimestampMs;
use downstack_core::stats_format::{StatLabel, format_live_stats, format_time_stat};
use downstack_engine::{Clear, Piece, Rules, Ruleset, Shape, ShapeSet, Spin, TICKS_PER_SECOND};

use super::board_animation::{BoardAnimation, Effect};
use super::cells::{CellStyle, draw_centred_piece};
use super::layout::{DetailLevel, Panel, ROWS};
use super::scene::{Align, Scene, TextStyle};
use super::text::draw_themed_text;
use crate::appearance::{Theme, ThemeColours};
use crate::paint::Paint;

const CLEAR_LABEL_MS: f64 = 1700.0;

/// Lengths are in cells.
pub struct SidePanels<'a> {
    panel: &'a Panel,
    rules: &'a Rules,
    animation: &'a BoardAnimation,
    left: f32,
    right: f32,
    width: f32,
    /// The scale of pieces and large text, reduced in slim panels.
    scale: f32,
}

impl<'a> SidePanels<'a> {
    pub fn new(panel: &'a Panel, rules: &'a Rules, animation: &'a BoardAnimation) -> Self {
        let margins = panel.detail_level.margins();
        Self {
            panel,
            rules,
            animation,
            left: -margins.side - margins.meter,
            right: panel.columns + margins.meter / 2.0,
            width: margins.side,
            scale: if panel.detail_level == DetailLevel::Slim { 0.76 } else { 1.0 },
        }
    }

    fn stat_height(&self) -> f32 {
        1.0 + 1.1 * self.scale
    }

    fn preview_box_height(&self, slots: usize, slot_height: f32) -> f32 {
        1.3 + slots as f32 * slot_height * self.scale
    }

    pub fn draw_panels(
        &self,
        scene: &mut Scene,
        now: TimestampMs,
        opponent_score: Option<u32>,
        is_hidden: bool,
    ) {
        const SLOT_HEIGHT: f32 = 2.6;
        let (rules, view) = (self.rules, &self.animation.view);
        let (mut below_hold, mut below_previews) = (0.2, 0.0);
        if rules.hold {
            let style = if view.can_hold { CellStyle::Solid } else { CellStyle::Dimmed };
            self.draw_preview_box(
                scene,
                "Hold",
                self.left,
                &[view.hold.filter(|_| !is_hidden)],
                SLOT_HEIGHT,
                style,
            );
            below_hold += self.preview_box_height(1, SLOT_HEIGHT) + 0.2;
        }
        if rules.previews > 0 {
            let slots: Vec<_> = (0..rules.previews.into())
                .map(|slot| view.previews.get(slot).copied().filter(|_| !is_hidden))
                .collect();
            let slot_height =
                if rules.ruleset == Ruleset::Cascade && rules.previews <= 3 { 4.0 } else { SLOT_HEIGHT };
            self.draw_preview_box(scene, "Next", self.right, &slots, slot_height, CellStyle::Solid);
            below_previews = self.preview_box_height(slots.len(), slot_height) + 0.5;
        }

        let swap = view.swap.map(|swap| StatLabel {
            label: if swap.set == ShapeSet::Small { "Small shapes" } else { "Large shapes" },
            value: format!("{} s", swap.end_tick.saturating_sub(view.tick).div_ceil(TICKS_PER_SECOND)),
        });
        let mut right_stats: Vec<StatLabel> =
            swap.into_iter().chain([format_time_stat(rules, view)]).collect();
        let stats = format_live_stats(rules, view, opponent_score);
        if self.panel.contains_opponents {
            let capacity = ((ROWS - below_previews) / self.stat_height()) as usize;
            right_stats.splice(..0, stats.into_iter().take(capacity.saturating_sub(right_stats.len())));
        } else {
            self.draw_stats(scene, &stats, self.left + self.width, Align::Right);
            if rules.ruleset == Ruleset::Classic {
                self.draw_piece_counts(scene, below_previews);
            }
        }
        self.draw_stats(scene, &right_stats, self.right, Align::Left);
        self.draw_clear_labels(scene, now, below_hold);
    }

    fn draw_label(&self, scene: &mut Scene, text: &str, (x, y): (f32, f32), align: Align) {
        let text_style = self.panel.create_text_style(0.58, self.width, align, scene.colours().muted);
        draw_themed_text(scene, text, self.panel.get_point(x, y), TextStyle { is_bold: false, ..text_style });
    }

    /// Draws `stats` aligned with the bottom of the well.
    fn draw_stats(&self, scene: &mut Scene, stats: &[StatLabel], x: f32, align: Align) {
        let top = |index: usize| ROWS - (stats.len() - index) as f32 * self.stat_height();
        for (index, stat) in stats.iter().enumerate() {
            self.draw_label(scene, stat.label, (x, top(index) + 0.5), align);
        }
        // Values are drawn after all labels, because font changes are expensive.
        let text_style = self.panel.create_text_style(
            0.3 + 0.7 * self.scale,
            self.width,
            align,
            scene.colours().foreground,
        );
        for (index, stat) in stats.iter().enumerate() {
            draw_themed_text(
                scene,
                &stat.value,
                self.panel.get_point(x, top(index) + 0.9 + 0.5 * self.scale),
                text_style,
            );
        }
    }

    fn draw_preview_box(
        &self,
        scene: &mut Scene,
        label: &str,
        x: f32,
        slots: &[Option<Piece>],
        slot_height: f32,
        style: CellStyle,
    ) {
        let (panel, colours) = (self.panel, scene.colours());
        let (preview_box, line) = (
            panel.get_rect(x, 0.0, self.width, self.preview_box_height(slots.len(), slot_height)),
            panel.get_line_width(0.06),
        );
        match scene.appearance.theme {
            Theme::Classic => scene.fill_rect(preview_box, panel.cell * 0.35, colours.panel),
            Theme::Neon => {
                scene.fill_rect(preview_box, panel.cell * 0.5, colours.line);
                scene.fill_rect(preview_box.inflate(-line), panel.cell * 0.5 - line, colours.well);
            }
            Theme::Retro => {
                scene.fill_rect(preview_box, 0.0, colours.well);
                scene.stroke_rect(preview_box, line, colours.muted);
            }
        }
        self.draw_label(scene, label, (x + 0.4, 0.7), Align::Left);
        let slot_height = slot_height * self.scale;
        for (slot, piece) in
            slots.iter().enumerate().filter_map(|(slot, piece)| Some((slot as f32, (*piece)?)))
        {
            let area =
                panel.get_rect(x + 0.25, 1.2 + slot * slot_height, self.width - 0.5, slot_height - 0.3);
            draw_centred_piece(scene, self.rules, piece, area, panel.cell * 0.86 * self.scale, style);
        }
    }

    fn draw_piece_counts(&self, scene: &mut Scene, top: f32) {
        let (panel, half) = (self.panel, self.width * 0.46);
        let step = ((ROWS - self.stat_height() - 0.3 - top) / 7.0).min(1.6);
        let text_style = panel.create_text_style(
            step.min(0.8 * self.scale),
            half,
            Align::Left,
            scene.colours().foreground,
        );
        for (index, (shape, count)) in
            Shape::CLASSIC.into_iter().zip(self.animation.view.stats.by_letter).enumerate()
        {
            let y = top + index as f32 * step;
            let area = panel.get_rect(self.right, y, half, step * 0.9);
            draw_centred_piece(
                scene,
                self.rules,
                Piece::new(shape),
                area,
                panel.cell * 0.5 * self.scale.powi(2),
                CellStyle::Solid,
            );
            draw_themed_text(
                scene,
                &count.to_string(),
                panel.get_point(self.right + self.width - half, y + step * 0.45),
                text_style,
            );
        }
    }

    /// Labels the latest clear and level change beside the well.
    fn draw_clear_labels(&self, scene: &mut Scene, now: TimestampMs, mut top: f32) {
        let (colours, mut lines) = (scene.colours(), Vec::new());
        let apply_fade = |(text, size, paint): (String, f32, Paint), age: f32| {
            (text, size, paint.with_opacity(4.0 * (1.0 - age)))
        };
        if let Some((cleared_at, clear)) =
            self.animation.last_clear.filter(|&(cleared_at, _)| now - cleared_at < CLEAR_LABEL_MS)
        {
            let age = ((now - cleared_at) / CLEAR_LABEL_MS) as f32;
            lines.extend(
                format_clear_labels(colours, self.rules, &clear)
                    .into_iter()
                    .map(|line| apply_fade(line, age)),
            );
        }
        let level_up = self.animation.iter_effects(now).find(|(_, effect)| matches!(effect, Effect::LevelUp));
        lines.extend(level_up.map(|(age, _)| apply_fade(("Level up".into(), 0.8, colours.accent), age)));
        for (text, size, paint) in lines {
            let size = size * self.scale;
            let position = self.panel.get_point(self.left + self.width, top + size * 0.6);
            draw_themed_text(
                scene,
                &text,
                position,
                self.panel.create_text_style(size, self.width, Align::Right, paint),
            );
            top += size * 1.2;
        }
    }
}

fn format_clear_labels(colours: &ThemeColours, rules: &Rules, clear: &Clear) -> Vec<(String, f32, Paint)> {
    let ThemeColours { accent, foreground, good, .. } = *colours;
    let mut lines = Vec::new();
    match clear.spin {
        Spin::None => {}
        Spin::Mini => lines.push(("Mini T-spin".into(), 0.75, accent)),
        Spin::Full => lines.push(("T-spin".into(), 0.9, accent)),
    }
    match clear.row_count() {
        0 if clear.spin == Spin::None => lines.push(("Colour run".into(), 0.8, foreground)),
        0 => {}
        rows @ 1..=3 => {
            lines.push((["Single", "Double", "Triple"][usize::from(rows) - 1].into(), 0.9, foreground))
        }
        4 => lines.push(("Four!".into(), 1.3, accent)),
        rows => lines.push((format!("{rows} rows!"), 1.2, accent)),
    }
    match rules.ruleset {
        Ruleset::Modern => {
            lines.extend(
                (clear.back_to_back > 0).then(|| (format!("B2B ×{}", clear.back_to_back), 0.7, good)),
            );
            lines.extend((clear.combo > 0).then(|| (format!("Combo ×{}", clear.combo), 0.7, good)));
        }
        Ruleset::Cascade if clear.combo > 0 => {
            lines.push((format!("Streak ×{}", clear.combo + 1), 0.7, good))
        }
        _ => lines.push((format!("+{}", clear.points), 0.7, good)),
    }
    lines.extend(clear.perfect.then(|| ("All clear".into(), 0.9, good)));
    lines
}
