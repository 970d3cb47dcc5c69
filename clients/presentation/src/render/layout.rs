//! Board layout. The cell size is always a whole number of pixels.

use downstack_engine::VISIBLE_HEIGHT;

use super::scene::{Align, Rect, TextStyle, Viewport};
use crate::paint::Paint;

pub const ROWS: f32 = VISIBLE_HEIGHT as f32;
/// Below this many pixels a cell is a plain square.
pub const DETAIL_PIXELS_MIN: f32 = 9.0;
/// Below this cell size, the statistics are illegible.
const STATS_PIXELS_MIN: f32 = 17.0;

/// How much is drawn around a well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetailLevel {
    /// Hold, previews and statistics.
    Full,
    /// The same in narrower columns, for a phone.
    Slim,
    /// A meter and a name.
    Compact,
    /// Like `Compact`, for many boards, with a relatively larger name.
    Tiny,
}

/// In cells.
pub struct Margins {
    /// The width of the column either side of the well.
    pub side: f32,
    pub meter: f32,
    /// The spawn area.
    pub above: f32,
    /// The player label.
    pub below: f32,
    edge: f32,
}

impl DetailLevel {
    pub fn margins(self) -> Margins {
        match self {
            Self::Full => Margins { side: 4.8, meter: 1.2, above: 2.6, below: 2.4, edge: 0.4 },
            Self::Slim => Margins { side: 3.1, meter: 0.8, above: 2.1, below: 1.6, edge: 0.2 },
            Self::Compact => Margins { side: 0.0, meter: 1.2, above: 2.6, below: 2.6, edge: 0.1 },
            Self::Tiny => Margins { side: 0.0, meter: 1.0, above: 1.0, below: 3.2, edge: 0.0 },
        }
    }

    /// The left margin, total width and total height of a panel, in cells.
    fn compute_extent(self, columns: f32) -> (f32, f32, f32) {
        let Margins { side, meter, above, below, edge } = self.margins();
        let left = edge + side + meter;
        (left, left + columns + meter / 2.0 + side + edge, above + ROWS + below)
    }
}

/// One board's position and size.
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    /// The top left of the well.
    pub x: f32,
    pub y: f32,
    pub cell: f32,
    pub columns: f32,
    pub detail_level: DetailLevel,
    /// True if opponents' boards replace the statistics in the left column.
    pub contains_opponents: bool,
}

impl Panel {
    pub fn has_side_panels(&self) -> bool {
        matches!(self.detail_level, DetailLevel::Full | DetailLevel::Slim)
    }

    /// True if the panel is too small for themed cells.
    pub fn is_low_detail(&self) -> bool {
        self.detail_level == DetailLevel::Tiny || self.cell < DETAIL_PIXELS_MIN
    }

    /// An area measured in cells from the well's top left.
    pub fn get_rect(&self, x: f32, y: f32, width: f32, height: f32) -> Rect {
        Rect {
            x: self.x + x * self.cell,
            y: self.y + y * self.cell,
            width: width * self.cell,
            height: height * self.cell,
        }
    }

    pub fn get_point(&self, x: f32, y: f32) -> (f32, f32) {
        (self.x + x * self.cell, self.y + y * self.cell)
    }

    pub fn well(&self) -> Rect {
        self.get_rect(0.0, 0.0, self.columns, ROWS)
    }

    /// The board's row `y`, which counts from the bottom.
    pub fn get_row_rect(&self, y: f32) -> Rect {
        self.get_rect(0.0, ROWS - 1.0 - y, self.columns, 1.0)
    }

    /// Converts `cells` to a line width in whole pixels, at least one.
    pub fn get_line_width(&self, cells: f32) -> f32 {
        (cells * self.cell).round().max(1.0)
    }

    /// A bold style; `size` and `width_max` are in cells.
    pub fn create_text_style(&self, size: f32, width_max: f32, align: Align, paint: Paint) -> TextStyle {
        TextStyle {
            size: (size * self.cell).round(),
            is_bold: true,
            align,
            paint,
            width_max: width_max * self.cell,
        }
    }
}

#[derive(Clone, Copy)]
struct Grid {
    cell: f32,
    count: usize,
    panels_per_row: usize,
    columns: f32,
    detail_level: DetailLevel,
}

impl Grid {
    fn fit(area: Rect, count: usize, columns: f32, detail_level: DetailLevel) -> Self {
        let (_, width, height) = detail_level.compute_extent(columns);
        let cell = |panels_per_row: usize| {
            (area.width / (panels_per_row as f32 * width))
                .min(area.height / (count.div_ceil(panels_per_row) as f32 * height))
        };
        let panels_per_row = (1..=count).max_by(|&a, &b| cell(a).total_cmp(&cell(b))).unwrap_or(1);
        Self { cell: cell(panels_per_row).floor().max(1.0), count, panels_per_row, columns, detail_level }
    }

    fn fit_with_side_panels(area: Rect, count: usize, columns: f32) -> Self {
        let [full, slim] = [DetailLevel::Full, DetailLevel::Slim]
            .map(|detail_level| Self::fit(area, count, columns, detail_level));
        let is_wide = area.width > 1.05 * area.height;
        if is_wide && (full.cell >= 0.84 * slim.cell || count == 2) { full } else { slim }
    }

    fn fit_without_side_panels(area: Rect, count: usize, columns: f32) -> Self {
        let compact = Self::fit(area, count, columns, DetailLevel::Compact);
        let needs_tiny = count > 16 || compact.cell < DETAIL_PIXELS_MIN;
        if needs_tiny { Self::fit(area, count, columns, DetailLevel::Tiny) } else { compact }
    }

    fn with_max_cell(self, cell: f32) -> Self {
        Self { cell: self.cell.min(cell.floor().max(1.0)), ..self }
    }

    fn width(self) -> f32 {
        self.panels_per_row as f32 * self.detail_level.compute_extent(self.columns).1 * self.cell
    }

    fn height(self) -> f32 {
        self.count.div_ceil(self.panels_per_row) as f32
            * self.detail_level.compute_extent(self.columns).2
            * self.cell
    }

    fn place_panels(self, area: Rect) -> impl Iterator<Item = Panel> {
        let Self { cell, count, panels_per_row, columns, detail_level } = self;
        let (left, width, height) = detail_level.compute_extent(columns);
        // Unused width becomes spacing, up to 2.5 cells.
        let gap = ((area.width - self.width()) / (panels_per_row + 1) as f32).clamp(0.0, 2.5 * cell);
        let step = width * cell + gap;
        let top = area.y + (area.height - self.height()) / 2.0;
        (0..count).map(move |index| {
            let (row, column) = (index / panels_per_row, index % panels_per_row);
            let row_length = (count - row * panels_per_row).min(panels_per_row) as f32;
            let x =
                area.x + (area.width - row_length * step + gap) / 2.0 + column as f32 * step + left * cell;
            let y = top + (row as f32 * height + detail_level.margins().above) * cell;
            Panel { x: x.round(), y: y.round(), cell, columns, detail_level, contains_opponents: false }
        })
    }
}

/// Lays out `count` boards. With `emphasizes_first`, the first stays large regardless of `count`.
pub fn arrange_panels(viewport: Viewport, count: usize, columns: f32, emphasizes_first: bool) -> Vec<Panel> {
    let full_area = Rect { x: 0.0, y: 0.0, width: viewport.width, height: viewport.height };
    let equal_grid = Grid::fit_with_side_panels(full_area, count, columns);
    if !emphasizes_first || count < 2 {
        let minimal_grid = Grid::fit_without_side_panels(full_area, count, columns);
        let fits =
            count <= 3 || equal_grid.cell >= STATS_PIXELS_MIN.max(0.8 * minimal_grid.cell) && count <= 16;
        return if fits { equal_grid } else { minimal_grid }.place_panels(full_area).collect();
    }
    let single_grid = Grid::fit_with_side_panels(full_area, 1, columns);
    if equal_grid.cell >= 0.8 * single_grid.cell {
        return equal_grid.place_panels(full_area).collect();
    }
    let is_portrait = full_area.width < 1.05 * full_area.height;
    match count - 1 {
        opponent_count @ ..=2 if is_portrait => arrange_opponents_inside(full_area, opponent_count, columns),
        opponent_count if is_portrait => arrange_opponents_above(full_area, opponent_count, columns),
        opponent_count => arrange_opponents_beside(full_area, opponent_count, columns),
    }
}

fn arrange_opponents_inside(full_area: Rect, opponent_count: usize, columns: f32) -> Vec<Panel> {
    let primary = Grid::fit(full_area, 1, columns, DetailLevel::Slim).place_panels(full_area);
    let with_opponents = |primary: Panel| {
        let Margins { side, meter, .. } = primary.detail_level.margins();
        let height = 6.8 * opponent_count as f32;
        let area = primary.get_rect(-side - meter - 0.15, ROWS + 0.9 - height, side + 0.2, height);
        let opponent_grid = Grid::fit(area, opponent_count, columns, DetailLevel::Tiny).place_panels(area);
        std::iter::once(Panel { contains_opponents: true, ..primary }).chain(opponent_grid)
    };
    primary.flat_map(with_opponents).collect()
}

fn arrange_opponents_above(full_area: Rect, opponent_count: usize, columns: f32) -> Vec<Panel> {
    let primary =
        Grid::fit_with_side_panels(Rect { height: full_area.height * 0.76, ..full_area }, 1, columns);
    let strip = Rect { height: full_area.height - primary.height(), ..full_area };
    let opponent_grid =
        Grid::fit(strip, opponent_count, columns, DetailLevel::Tiny).with_max_cell(0.45 * primary.cell);
    primary
        .place_panels(Rect { y: strip.height, height: primary.height(), ..full_area })
        .chain(opponent_grid.place_panels(strip))
        .collect()
}

/// Up to eight opponents go on the right; more are split between both sides.
fn arrange_opponents_beside(full_area: Rect, opponent_count: usize, columns: f32) -> Vec<Panel> {
    let left_count = if opponent_count > 8 { opponent_count / 2 } else { 0 };
    let fraction = |fraction: f32| Rect { width: full_area.width * fraction, ..full_area };
    let (primary, side_count) = match left_count {
        0 => (Grid::fit_with_side_panels(fraction(0.72), 1, columns), 1.0),
        _ => (
            Grid::fit(fraction(if opponent_count > 40 { 0.35 } else { 0.48 }), 1, columns, DetailLevel::Slim),
            2.0,
        ),
    };
    let side_area = Rect { width: (full_area.width - primary.width()) / side_count, ..full_area };
    let right = Grid::fit_without_side_panels(side_area, opponent_count - left_count, columns)
        .with_max_cell(0.7 * primary.cell);
    let side_width = if left_count > 0 { side_area.width } else { right.width() };
    let x = (full_area.width - primary.width() - if left_count > 0 { 0.0 } else { side_width }) / 2.0;
    (primary.place_panels(Rect { x, width: primary.width(), ..full_area }))
        .chain(Grid { count: left_count, ..right }.place_panels(side_area))
        .chain(right.place_panels(Rect { x: x + primary.width(), width: side_width, ..full_area }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_bounds(panel: &Panel) -> Rect {
        let (left, width, height) = panel.detail_level.compute_extent(panel.columns);
        let inset =
            if panel.contains_opponents { left - panel.detail_level.margins().meter + 0.1 } else { 0.0 };
        panel.get_rect(inset - left, -panel.detail_level.margins().above, width - inset, height).inflate(-1.0)
    }

    #[test]
    fn panels_are_pixel_aligned_inside_the_viewport_and_disjoint() {
        for (width, height) in
            [(780.0, 900.0), (1170.0, 2100.0), (1280.0, 640.0), (1707.0, 913.0), (3840.0, 2000.0)]
        {
            for (count, columns, emphasizes_first) in
                (1..=100).flat_map(|count| [(count, 10.0, true), (count, 12.0, true), (count, 12.0, false)])
            {
                let panels = arrange_panels(
                    Viewport { width, height, reduces_motion: false },
                    count,
                    columns,
                    emphasizes_first,
                );
                let case = format!("{count} boards in {width} by {height}");
                assert_eq!(panels.len(), count);
                for (index, panel) in panels.iter().enumerate() {
                    let primary = get_bounds(panel);
                    assert!([panel.x, panel.y, panel.cell].iter().all(|pixels| pixels.fract() == 0.0));
                    assert!(primary.x >= 0.0 && primary.x + primary.width <= width, "{case}");
                    assert!(primary.y >= 0.0 && primary.y + primary.height <= height, "{case}");
                    assert!(
                        panels[..index].iter().map(get_bounds).all(|other| !primary.overlaps(other)),
                        "{case}"
                    );
                }
            }
        }
    }

    #[test]
    fn an_opponent_does_not_shrink_the_local_board_on_a_phone() {
        let phone = Viewport { width: 1170.0, height: 1700.0, reduces_motion: false };
        assert_eq!(
            arrange_panels(phone, 2, 10.0, true)[0].cell,
            arrange_panels(phone, 1, 10.0, true)[0].cell
        );
    }
}
