//! Menu styles and backgrounds for each theme.

use downstack_presentation::appearance::Theme;
use downstack_presentation::paint::Paint;
use egui_macroquad::egui::{
    Color32, Context, CornerRadius, FontId, LayerId, Mesh, Rect, Shadow, Shape, Stroke, Style, TextStyle,
    Visuals, pos2, vec2,
};
use macroquad::miniquad::conf::Icon;

use crate::fonts::get_font_family;
use crate::painter::to_color32;

pub fn create_style(theme: Theme) -> Style {
    let colours = theme.colours();
    let [foreground, accent, well, panel, raised, line] =
        [colours.foreground, colours.accent, colours.well, colours.panel, colours.raised, colours.line]
            .map(to_color32);
    let (radius, button, edge, shadow) = match theme {
        Theme::Classic => (8, line, Stroke::NONE, Shadow { offset: [0, 4], blur: 0, spread: 0, color: well }),
        Theme::Neon => {
            let glow = Shadow { offset: [0, 0], blur: 22, spread: 0, color: line.gamma_multiply(0.4) };
            (12, raised, Stroke::new(1.0_f32, to_color32(colours.line.mix_with(colours.muted, 30))), glow)
        }
        Theme::Retro => (
            0,
            line,
            Stroke::new(2.0_f32, to_color32(colours.line.mix_with(colours.muted, 55))),
            Shadow { offset: [6, 6], blur: 0, spread: 0, color: well },
        ),
    };
    let mut visuals = Visuals {
        panel_fill: Color32::TRANSPARENT,
        window_fill: panel,
        window_stroke: edge,
        window_shadow: shadow,
        popup_shadow: shadow,
        window_corner_radius: CornerRadius::same(radius * 3 / 2),
        menu_corner_radius: CornerRadius::same(radius),
        extreme_bg_color: well,
        faint_bg_color: raised,
        hyperlink_color: accent,
        warn_fg_color: to_color32(colours.muted),
        error_fg_color: to_color32(colours.danger),
        slider_trailing_fill: true,
        ..Visuals::dark()
    };
    visuals.selection.bg_fill = to_color32(colours.accent.mix_with(colours.well, 55));
    visuals.selection.stroke = Stroke::new(1.5_f32, foreground);
    let widgets = &mut visuals.widgets;
    let highlight = to_color32(colours.line.mix_with(Paint::WHITE, 14));
    for (widget, fill, edge) in [
        (&mut widgets.noninteractive, panel, Stroke::new(1.0_f32, raised)),
        (&mut widgets.inactive, button, edge),
        (&mut widgets.hovered, highlight, edge),
        (&mut widgets.open, highlight, edge),
        // The active style is also the keyboard focus indicator.
        (&mut widgets.active, highlight, Stroke::new(2.0_f32, foreground)),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, edge);
        (widget.fg_stroke, widget.corner_radius, widget.expansion) =
            (Stroke::new(1.5_f32, foreground), radius.into(), 0.0);
    }

    let is_mono = theme == Theme::Retro;
    let font = |size: f32, is_bold| {
        FontId::new(if is_mono { size - 1.0 } else { size }, get_font_family(is_mono, is_bold))
    };
    let mut style = Style { visuals, ..Style::default() };
    style.text_styles = [
        (TextStyle::Small, font(13.0, false)),
        (TextStyle::Body, font(15.0, false)),
        (TextStyle::Button, font(15.0, true)),
        (TextStyle::Heading, font(18.0, true)),
        (TextStyle::Monospace, font(15.0, false)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding, spacing.interact_size) =
        (vec2(8.0, 7.0), vec2(12.0, 4.0), vec2(52.0, 28.0));
    (spacing.icon_width, spacing.icon_width_inner, spacing.combo_width) = (20.0, 11.0, 130.0);
    style
}

/// Paints the background of `theme`.
pub fn paint_background(context: &Context, theme: Theme) {
    let (screen, colours) = (context.screen_rect(), theme.colours());
    let (width, height, mut mesh) = (screen.width(), screen.height(), Mesh::default());
    let mut add_gradient = |[left, right]: [f32; 2], top: Paint, bottom: Paint| {
        let first = mesh.vertices.len() as u32;
        for (x, y, paint) in [(0.0, left, top), (width, right, top), (width, 1.0, bottom), (0.0, 1.0, bottom)]
        {
            mesh.colored_vertex(pos2(x, y * height), to_color32(paint));
        }
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    };
    let iter_offsets =
        |step: f32, length: f32| (0..=(length / step) as u16).map(move |index| f32::from(index) * step);
    match theme {
        Theme::Classic => {
            for (layer, top) in (0..).zip([0.0, 0.28, 0.53, 0.77]) {
                let layer_paint = colours.panel.mix_with(colours.well, 25 + 15 * layer);
                add_gradient([top, top - 0.16], layer_paint, layer_paint);
            }
        }
        Theme::Neon => {
            add_gradient([0.0; 2], colours.background, colours.background);
            add_gradient(
                [0.55; 2],
                colours.background,
                colours.background.mix_with(Paint::solid(0xc22fd0), 16),
            );
            let vertical_lines =
                iter_offsets(72.0, width).map(|x| Rect::from_min_size(pos2(x, 0.0), vec2(1.0, height)));
            let horizontal_lines =
                iter_offsets(72.0, height).map(|y| Rect::from_min_size(pos2(0.0, y), vec2(width, 1.0)));
            vertical_lines
                .chain(horizontal_lines)
                .for_each(|line| mesh.add_colored_rect(line, to_color32(colours.line.with_opacity(0.14))));
        }
        Theme::Retro => {
            let gap_paint = colours.background.mix_with(colours.well, 45);
            add_gradient([0.0; 2], gap_paint, gap_paint);
            for (row_index, y) in iter_offsets(32.0, height).enumerate() {
                for x in iter_offsets(64.0, width + 32.0) {
                    let corner = pos2(x - 32.0 * (row_index % 2) as f32, y);
                    mesh.add_colored_rect(
                        Rect::from_min_size(corner, vec2(62.0, 30.0)),
                        to_color32(colours.background),
                    );
                }
            }
        }
    }
    context.layer_painter(LayerId::background()).add(Shape::mesh(mesh));
}

/// The logo's three bars, in a square of side 1.
pub fn get_logo_bars() -> [(Rect, Color32); 3] {
    [(0.47, 0.09, 0xffc24b), (0.3, 0.39, 0xee9558), (0.125, 0.69, 0xea6678)].map(|(half_width, top, rgb)| {
        (
            Rect::from_x_y_ranges(0.5 - half_width..=0.5 + half_width, top..=top + 0.23),
            to_color32(Paint::solid(rgb)),
        )
    })
}

pub fn create_icon() -> Icon {
    fn rasterize<const BYTES: usize>() -> [u8; BYTES] {
        let side = (BYTES / 4).isqrt();
        std::array::from_fn(|byte| {
            let position = pos2((byte / 4 % side) as f32 + 0.5, (byte / 4 / side) as f32 + 0.5) / side as f32;
            get_logo_bars()
                .into_iter()
                .find(|(bar, _)| bar.contains(position))
                .map_or(0, |(_, colour)| colour[byte % 4])
        })
    }
    Icon { small: rasterize(), medium: rasterize(), big: rasterize() }
}
