//! Paints a scene's draw commands with egui.

use downstack_presentation::appearance::Theme;
use downstack_presentation::paint::Paint;
use downstack_presentation::render::{Align, DrawCommand, Scene, TextStyle, Viewport};
use egui_macroquad::egui::emath::GuiRounding;
use egui_macroquad::egui::text::{LayoutJob, TextWrapping};
use egui_macroquad::egui::{
    Align2, Color32, CornerRadius, FontId, Mesh, Painter, Pos2, Rect, Shape, Stroke, vec2,
};

use crate::fonts::get_font_family;

pub fn to_color32(paint: Paint) -> Color32 {
    let [_, red, green, blue] = paint.rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue).gamma_multiply(paint.alpha)
}

pub fn get_viewport(painter: &Painter, area: Rect, reduces_motion: bool) -> Viewport {
    let size = (area.size() * painter.pixels_per_point()).floor();
    Viewport { width: size.x.max(1.0), height: size.y.max(1.0), reduces_motion }
}

pub fn paint_scene(painter: &Painter, area: Rect, scene: &Scene) {
    let scale = painter.pixels_per_point();
    let origin = area.min.round_to_pixels(scale);
    let to_point = |x: f32, y: f32| origin + vec2(x, y) / scale;
    // Unrounded boxes are pixel-aligned and need no anti-aliasing, so consecutive ones share a mesh.
    let (mut shapes, mut rect_mesh) = (Vec::new(), Mesh::default());
    for command in &scene.commands {
        let shape = match command {
            &DrawCommand::Box { area, radii, paint } => {
                let rect = Rect::from_min_max(
                    to_point(area.x, area.y),
                    to_point(area.x + area.width, area.y + area.height),
                );
                if radii == [0.0; 4] {
                    rect_mesh.add_colored_rect(rect, to_color32(paint));
                    continue;
                }
                let [nw, ne, se, sw] = radii.map(|radius| (radius / scale).round() as u8);
                Shape::rect_filled(rect, CornerRadius { nw, ne, sw, se }, to_color32(paint))
            }
            DrawCommand::Polygon { points, paint } => {
                let points = points.as_chunks().0.iter().map(|&[x, y]| to_point(x, y)).collect();
                Shape::convex_polygon(points, to_color32(*paint), Stroke::NONE)
            }
            DrawCommand::Text { text, x, y, text_style } => {
                create_text_shape(painter, text, to_point(*x, *y), text_style, scene.appearance.theme)
            }
        };
        shapes.extend((!rect_mesh.is_empty()).then(|| Shape::mesh(std::mem::take(&mut rect_mesh))));
        shapes.push(shape);
    }
    shapes.push(Shape::mesh(rect_mesh));
    painter.extend(shapes);
}

fn create_text_shape(
    painter: &Painter,
    text: &str,
    position: Pos2,
    text_style: &TextStyle,
    theme: Theme,
) -> Shape {
    let (scale, colour) = (painter.pixels_per_point(), to_color32(text_style.paint));
    let layout_text = |pixels: f32, width_max: f32| {
        let font = FontId::new(
            pixels.floor().max(1.0) / scale,
            get_font_family(theme == Theme::Retro, text_style.is_bold),
        );
        let job = LayoutJob::simple_singleline(text.into(), font, Color32::PLACEHOLDER);
        painter.layout_job(LayoutJob { wrap: TextWrapping::truncate_at_width(width_max), ..job })
    };
    let (mut galley, width_max) = (layout_text(text_style.size, f32::INFINITY), text_style.width_max / scale);
    if galley.size().x > width_max {
        let fit_scale = width_max / galley.size().x;
        let limit = if fit_scale < TextStyle::MIN_SCALE { width_max } else { f32::INFINITY };
        galley = layout_text(text_style.size * fit_scale.max(TextStyle::MIN_SCALE), limit);
    }
    let anchor = match text_style.align {
        Align::Left => Align2::LEFT_CENTER,
        Align::Centre => Align2::CENTER_CENTER,
        Align::Right => Align2::RIGHT_CENTER,
    };
    Shape::galley(anchor.anchor_size(position, galley.size()).min, galley, colour)
}
