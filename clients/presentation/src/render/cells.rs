//! Draws cells in each theme's style.

use downstack_engine::{Colour, Piece, PlacedPiece, Rules, Shape};

use super::layout::DETAIL_PIXELS_MIN;
use super::scene::{Rect, Scene};
use super::symbols::draw_symbol;
use crate::appearance::{Patterns, Theme};
use crate::paint::Paint;

#[derive(Clone, Copy, PartialEq)]
pub enum CellStyle {
    Solid,
    /// The active piece, slightly brighter than the stack.
    Active,
    Ghost,
    /// An eliminated board, or a hold that has been used.
    Dimmed,
}

/// Maps cells to pixels. Row numbers grow upward.
#[derive(Clone, Copy)]
pub struct CellTransform {
    pub left: f32,
    pub bottom: f32,
    pub cell: f32,
    /// True to draw cells as plain squares.
    pub is_low_detail: bool,
    pub has_symbols: bool,
}

pub fn should_draw_symbols(scene: &Scene, rules: &Rules) -> bool {
    match scene.appearance.patterns {
        Patterns::Never => false,
        Patterns::WhereColourScores => rules.colours,
        Patterns::Always => true,
    }
}

pub fn get_cell_paint(scene: &Scene, colour: Colour, style: CellStyle) -> Paint {
    let (paint, colours) = (scene.appearance.cell_paint(colour), scene.colours());
    match style {
        CellStyle::Solid => paint,
        CellStyle::Active => paint.mix_with(Paint::WHITE, 14),
        CellStyle::Ghost => paint.mix_with(colours.well, [62, 22, 35][scene.appearance.theme as usize]),
        CellStyle::Dimmed => paint.mix_with(colours.line, 82),
    }
}

/// One cell that is about to be drawn.
struct Cell {
    area: Rect,
    paint: Paint,
    style: CellStyle,
    is_garbage: bool,
    /// Whether the top, right, bottom and left neighbours have a different colour.
    exposed_sides: [bool; 4],
}

impl Cell {
    fn to_pixels(&self, fraction: f32) -> f32 {
        (self.area.width * fraction).round().max(1.0)
    }

    /// Fills the cell with its exposed sides moved in by `inset`, and its exposed corners rounded by `radius`.
    fn fill_inset(&self, scene: &mut Scene, inset: f32, radius: f32, paint: Paint) {
        let [top, right, bottom, left] =
            self.exposed_sides.map(|is_exposed| if is_exposed { inset } else { 0.0 });
        let Rect { x, y, width, height } = self.area;
        let area =
            Rect { x: x + left, y: y + top, width: width - left - right, height: height - top - bottom };
        scene.fill_rounded_rect(area, self.get_corner_radii(radius), paint);
    }

    fn get_corner_radii(&self, radius: f32) -> [f32; 4] {
        let [top, right, bottom, left] = self.exposed_sides;
        [top && left, top && right, bottom && right, bottom && left]
            .map(|is_corner| if is_corner { radius } else { 0.0 })
    }

    /// The dot keeps merged cells countable.
    fn draw_centre_dot(&self, scene: &mut Scene, size: f32, paint: Paint) {
        let (width, height) = if self.is_garbage { (0.5, 0.1) } else { (size, size) };
        scene.fill_rect(
            Rect::from_centre(self.area.centre(), self.to_pixels(width), self.to_pixels(height)),
            0.0,
            paint,
        );
    }

    fn draw_classic(&self, scene: &mut Scene) {
        let [top, right, bottom, _] = self.exposed_sides;
        let gap = |is_exposed: bool| if is_exposed { self.to_pixels(1.0 / 24.0) } else { 0.0 };
        let Rect { x, y, width, height } = self.area;
        let body = Rect { x, y: y + gap(top), width: width - gap(right), height: height - gap(top) };
        let radii = self.get_corner_radii(width * 0.2);
        let shadow_height = if bottom && self.style != CellStyle::Ghost { self.to_pixels(0.14) } else { 0.0 };
        if shadow_height > 0.0 {
            scene.fill_rounded_rect(body, radii, self.paint.mix_with(scene.colours().well, 38));
        }
        scene.fill_rounded_rect(Rect { height: body.height - shadow_height, ..body }, radii, self.paint);
    }

    /// `concave_corners` marks the inner corners of the cell's group, clockwise from the top left.
    fn draw_neon(&self, scene: &mut Scene, concave_corners: [bool; 4]) {
        let (well, radius) = (scene.colours().well, self.area.width * 0.24);
        let (gap, line) =
            (self.to_pixels(0.04), self.to_pixels(if self.style == CellStyle::Ghost { 0.06 } else { 0.08 }));
        let fill_mix_percent = match self.style {
            CellStyle::Active => 45,
            CellStyle::Ghost => 92,
            CellStyle::Solid | CellStyle::Dimmed => 68,
        };
        if self.style == CellStyle::Active {
            self.fill_inset(scene, -2.0 * line, radius + 2.0 * line, self.paint.with_opacity(0.2));
        }
        self.fill_inset(scene, gap, radius, self.paint);
        self.fill_inset(scene, gap + line, radius - line, self.paint.mix_with(well, fill_mix_percent));
        let Rect { x, y, width, height } = self.area;
        let size = gap + line;
        let (right, bottom) = (x + width - size, y + height - size);
        let corners = [(x, y), (right, y), (right, bottom), (x, bottom)];
        for ((x, y), _) in corners.into_iter().zip(concave_corners).filter(|&(_, is_concave)| is_concave) {
            scene.fill_rect(Rect { x, y, width: size, height: size }, 0.0, self.paint);
        }
    }

    fn draw_retro(&self, scene: &mut Scene) {
        let (gap, bevel) = (self.to_pixels(0.04), self.to_pixels(0.12));
        let tile = Rect { width: self.area.width - gap, height: self.area.height - gap, ..self.area };
        if self.style == CellStyle::Ghost {
            return scene.stroke_rect(tile.inflate(-gap), self.to_pixels(0.08), self.paint);
        }
        let highlight = Rect { width: tile.width - bevel, height: tile.height - bevel, ..tile };
        scene.fill_rect(tile, 0.0, self.paint.mix_with(scene.colours().well, 45));
        scene.fill_rect(
            highlight,
            0.0,
            self.paint.mix_with(Paint::WHITE, if self.is_garbage { 15 } else { 45 }),
        );
        scene.fill_rect(tile.inflate(-bevel), 0.0, self.paint);
    }
}

impl CellTransform {
    pub fn get_rect(&self, x: i8, y: i8) -> Rect {
        let (x, y) = (self.left + f32::from(x) * self.cell, self.bottom - f32::from(y + 1) * self.cell);
        Rect { x, y, width: self.cell, height: self.cell }
    }

    /// Draws the cell at `(x, y)`, unless `colour_at` returns `None` for it.
    pub fn draw_cell(
        &self,
        scene: &mut Scene,
        (x, y): (i8, i8),
        colour_at: impl Fn(i8, i8) -> Option<Colour>,
        style: CellStyle,
    ) {
        let Some(colour) = colour_at(x, y) else { return };
        let (area, paint) = (self.get_rect(x, y), get_cell_paint(scene, colour, style));
        if self.is_low_detail {
            return scene.fill_rect(area, 0.0, paint);
        }
        let is_exposed = |(dx, dy): (i8, i8)| colour_at(x + dx, y + dy) != Some(colour);
        let exposed_sides = [(0, 1), (1, 0), (0, -1), (-1, 0)].map(is_exposed);
        let cell = Cell { area, paint, style, is_garbage: colour == Colour::Grey, exposed_sides };
        let (theme, well) = (scene.appearance.theme, scene.colours().well);
        match theme {
            Theme::Classic => cell.draw_classic(scene),
            Theme::Neon => {
                let is_concave =
                    |(dx, dy)| is_exposed((dx, dy)) && !is_exposed((dx, 0)) && !is_exposed((0, dy));
                cell.draw_neon(scene, [(-1, 1), (1, 1), (1, -1), (-1, -1)].map(is_concave));
            }
            Theme::Retro => cell.draw_retro(scene),
        }
        let is_filled = theme == Theme::Classic || theme == Theme::Retro && style != CellStyle::Ghost;
        match theme {
            _ if self.has_symbols && !cell.is_garbage => {
                let foreground =
                    if is_filled { paint.mix_with(well, 82) } else { paint.mix_with(Paint::WHITE, 35) };
                let (x, y) = area.centre();
                let offset = if theme == Theme::Neon { 0.0 } else { 0.03 * self.cell };
                draw_symbol(scene, colour, (x - offset, y - offset), self.cell * 0.25, foreground);
            }
            _ if style == CellStyle::Ghost => {}
            Theme::Classic => cell.draw_centre_dot(scene, 0.2, paint.mix_with(well, 20)),
            Theme::Neon => cell.draw_centre_dot(scene, 0.12, paint.mix_with(well, 30)),
            Theme::Retro if cell.is_garbage => cell.draw_centre_dot(scene, 0.0, paint.mix_with(well, 45)),
            Theme::Retro => {}
        }
    }

    pub fn draw_piece(&self, scene: &mut Scene, placed: PlacedPiece, style: CellStyle) {
        if placed.piece.shape == Shape::Star {
            return self.draw_star(scene, placed, style);
        }
        let colour_at =
            |x, y| placed.coloured_cells().find(|cell| (cell.0, cell.1) == (x, y)).map(|cell| cell.2);
        placed.cells().for_each(|cell| self.draw_cell(scene, cell, colour_at, style));
    }

    fn draw_star(&self, scene: &mut Scene, placed: PlacedPiece, style: CellStyle) {
        let (colour, (x, y)) = (placed.piece.colour(0), self.get_rect(placed.x, placed.y).centre());
        let paint = get_cell_paint(scene, colour, style);
        let core = Rect::from_centre((x, y), 0.72 * self.cell, 0.72 * self.cell);
        let radius = 0.6 * self.cell;
        scene.fill_polygon([(x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)], paint);
        scene.fill_rect(core.inflate(0.05 * self.cell), 0.0, paint);
        if self.has_symbols && !self.is_low_detail {
            draw_symbol(scene, colour, (x, y), self.cell * 0.25, paint.mix_with(scene.colours().well, 82));
        }
    }
}

/// Draws `piece` centred in `area`, with the largest cells that fit, up to `cell_max` pixels.
pub fn draw_centred_piece(
    scene: &mut Scene,
    rules: &Rules,
    piece: Piece,
    area: Rect,
    cell_max: f32,
    style: CellStyle,
) {
    let placed = piece.place_at(0, 0);
    let span = |get_coordinate: fn((i8, i8)) -> i8| {
        let (min, max) = placed
            .cells()
            .map(get_coordinate)
            .fold((i8::MAX, i8::MIN), |(min, max), coordinate| (min.min(coordinate), max.max(coordinate)));
        (f32::from(min), f32::from(max - min + 1))
    };
    let ((left, width), (low, height)) = (span(|cell| cell.0), span(|cell| cell.1));
    let cell = cell_max.min(area.width / width).min(area.height / height).floor().max(1.0);
    let (x, y) = area.centre();
    let transform = CellTransform {
        left: (x - (left + width / 2.0) * cell).round(),
        bottom: (y + (low + height / 2.0) * cell).round(),
        cell,
        is_low_detail: cell < DETAIL_PIXELS_MIN,
        has_symbols: should_draw_symbols(scene, rules),
    };
    transform.draw_piece(scene, placed, style);
}

/// The retro theme animates in discrete steps.
pub fn quantize_progress(scene: &Scene, progress: f32) -> f32 {
    if scene.appearance.theme == Theme::Retro { (progress * 7.0).floor() / 7.0 } else { progress }
}
