//! A symbol for each colour, for players who cannot distinguish the colours.

use downstack_engine::Colour;

use super::scene::Scene;
use crate::paint::Paint;

type Polygon = &'static [(i8, i8)];

const HORIZONTAL_BAR: Polygon = &[(-10, -3), (10, -3), (10, 3), (-10, 3)];
const VERTICAL_BAR: Polygon = &[(-3, -10), (3, -10), (3, 10), (-3, 10)];

/// Convex polygons, in tenths of the symbol's radius. The four scoring colours have the most distinct symbols.
#[rustfmt::skip]
fn get_symbol_polygons(colour: Colour) -> &'static [Polygon] {
    match colour {
        Colour::Red => &[&[(0, -10), (11, 9), (-11, 9)]],
        Colour::Green => &[&[(-10, -8), (10, -8), (10, -2), (-10, -2)], &[(-10, 2), (10, 2), (10, 8), (-10, 8)]],
        Colour::Blue => &[&[(-3, -8), (3, -8), (8, -3), (8, 3), (3, 8), (-3, 8), (-8, 3), (-8, -3)]],
        Colour::Yellow => &[HORIZONTAL_BAR, VERTICAL_BAR],
        Colour::Cyan => &[&[(-8, -10), (-2, -10), (-2, 10), (-8, 10)], &[(2, -10), (8, -10), (8, 10), (2, 10)]],
        Colour::Orange => &[&[(0, -11), (8, 0), (0, 11), (-8, 0)]],
        Colour::Purple => &[&[(-10, -6), (-6, -10), (10, 6), (6, 10)], &[(6, -10), (10, -6), (-6, 10), (-10, 6)]],
        Colour::Pink => &[&[(-11, -9), (11, -9), (0, 10)]],
        Colour::Slate => &[VERTICAL_BAR],
        Colour::White => &[&[(6, -10), (10, -6), (-6, 10), (-10, 6)]],
        Colour::Grey => &[HORIZONTAL_BAR],
    }
}

pub fn draw_symbol(scene: &mut Scene, colour: Colour, (x, y): (f32, f32), radius: f32, paint: Paint) {
    for polygon in get_symbol_polygons(colour) {
        let to_pixels = |&(right, down): &(i8, i8)| {
            (x + f32::from(right) * radius / 10.0, y + f32::from(down) * radius / 10.0)
        };
        scene.fill_polygon(polygon.iter().map(to_pixels), paint);
    }
}
