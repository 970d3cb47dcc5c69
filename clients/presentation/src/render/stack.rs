//! Draws the stack, the active piece and its ghost.

use downstack_core::TimestampMs;
use downstack_engine::{Colour, Field, Rules};

use super::board_animation::{BoardAnimation, Effect};
use super::cells::{CellStyle, CellTransform, get_cell_paint, quantize_progress, should_draw_symbols};
use super::collapse::{Collapse, CollapsePhase};
use super::layout::{DetailLevel, Panel, ROWS};
use super::scene::{Rect, Scene};

/// The fraction of the rise effect during which garbage moves; the duration is below human reaction time.
const RISE_DURATION_FRACTION: f32 = 0.3;

pub fn create_cell_transform(scene: &Scene, panel: &Panel, rules: &Rules) -> CellTransform {
    let has_symbols = should_draw_symbols(scene, rules);
    CellTransform {
        left: panel.x,
        bottom: panel.y + ROWS * panel.cell,
        cell: panel.cell,
        is_low_detail: panel.is_low_detail(),
        has_symbols,
    }
}

pub fn count_visible_rows(panel: &Panel) -> i8 {
    (ROWS + panel.detail_level.margins().above) as i8
}

pub struct StackRenderer<'a> {
    pub now: TimestampMs,
    pub panel: &'a Panel,
    pub rules: &'a Rules,
    pub animation: &'a BoardAnimation,
    pub has_lost: bool,
    pub reduces_motion: bool,
}

impl StackRenderer<'_> {
    pub fn draw_stack(&self, scene: &mut Scene) {
        let (view, transform) = (&self.animation.view, create_cell_transform(scene, self.panel, self.rules));
        let collapse = self
            .animation
            .collapse
            .as_ref()
            .and_then(|collapse| Some((collapse, collapse.get_phase(self.now)?)));
        let rise_offset = self.compute_rise_offset();
        match collapse {
            _ if transform.is_low_detail => self.draw_low_detail(scene, &transform),
            Some((collapse, CollapsePhase::Vanishing(progress))) => {
                self.draw_vanishing(scene, &transform, collapse, progress)
            }
            Some((collapse, CollapsePhase::Falling(progress))) if !self.reduces_motion => {
                self.draw_falling(scene, &transform, collapse, quantize_progress(scene, progress))
            }
            _ => self.draw_cells(scene, &transform, &view.field, |x, y| {
                view.field.get(x, y + rise_offset).filter(|_| y >= 0)
            }),
        }
        let is_in_view =
            |y: i8| self.panel.detail_level != DetailLevel::Tiny || y < count_visible_rows(self.panel);
        if let Some(placed) = view.piece.filter(|placed| placed.cells().all(|(_, y)| is_in_view(y))) {
            if self.rules.ghost && self.panel.has_side_panels() {
                transform.draw_piece(scene, view.field.find_landing(placed), CellStyle::Ghost);
            }
            transform.draw_piece(scene, placed, CellStyle::Active);
        }
    }

    fn compute_rise_offset(&self) -> i8 {
        let remaining_rows = |(progress, effect): (f32, Effect)| match effect {
            Effect::Rise { rows } if !self.reduces_motion => {
                f32::from(rows).min(ROWS) * (1.0 - progress / RISE_DURATION_FRACTION)
            }
            _ => 0.0,
        };
        self.animation.iter_effects(self.now).map(remaining_rows).fold(0.0, f32::max).ceil() as i8
    }

    /// An eliminated board is dimmed from the top down.
    fn find_lowest_dimmed_row(&self) -> i8 {
        let knock_out =
            self.animation.iter_effects(self.now).find(|(_, effect)| matches!(effect, Effect::KnockOut));
        match knock_out {
            _ if !self.has_lost => i8::MAX,
            Some((progress, _)) if !self.reduces_motion => ((1.0 - progress) * ROWS) as i8,
            _ => 0,
        }
    }

    fn iter_cell_positions(&self, field: &Field) -> impl Iterator<Item = (i8, i8)> + use<> {
        let width = field.width() as i8;
        (0..(field.height() as i8).min(count_visible_rows(self.panel)))
            .flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    fn draw_cells(
        &self,
        scene: &mut Scene,
        transform: &CellTransform,
        field: &Field,
        colour_at: impl Fn(i8, i8) -> Option<Colour>,
    ) {
        let lowest_dimmed_row = self.find_lowest_dimmed_row();
        for (x, y) in self.iter_cell_positions(field) {
            transform.draw_cell(
                scene,
                (x, y),
                &colour_at,
                if y >= lowest_dimmed_row { CellStyle::Dimmed } else { CellStyle::Solid },
            );
        }
    }

    /// Cleared rows disappear from the centre outward.
    fn draw_vanishing(
        &self,
        scene: &mut Scene,
        transform: &CellTransform,
        collapse: &Collapse,
        progress: f32,
    ) {
        let half = self.panel.columns / 2.0;
        let removed_radius = if self.reduces_motion { 0.0 } else { progress * (half + 1.0) };
        let is_removed = |x: i8, y: i8| {
            collapse.removed >> y.max(0) & 1 != 0 && (f32::from(x) + 0.5 - half).abs() < removed_radius
        };
        self.draw_cells(scene, transform, &collapse.field_before, |x, y| {
            collapse.field_before.get(x, y).filter(|_| !is_removed(x, y))
        });
    }

    /// All falling cells accelerate together, and each group stops at its landing row.
    fn draw_falling(&self, scene: &mut Scene, transform: &CellTransform, collapse: &Collapse, progress: f32) {
        let field = &self.animation.view.field;
        let distances = collapse.compute_fall_distances(field);
        let get_distance = |x: i8, y: i8| distances[x as usize][y as usize];
        let fallen = f32::from(distances.iter().flatten().copied().max().unwrap_or(0)) * progress * progress;
        let get_remaining_distance = |x, y| (f32::from(get_distance(x, y)) - fallen).max(0.0);
        for (x, y) in self.iter_cell_positions(field) {
            let height = get_remaining_distance(x, y);
            let offset_transform =
                CellTransform { bottom: transform.bottom - (height * transform.cell).round(), ..*transform };
            let colour_at = |x, y| field.get(x, y).filter(|_| get_remaining_distance(x, y) == height);
            offset_transform.draw_cell(scene, (x, y), colour_at, CellStyle::Solid);
        }
    }

    /// Emits one command per horizontal run, sorted by colour, so that 100 boards stay cheap to paint.
    fn draw_low_detail(&self, scene: &mut Scene, transform: &CellTransform) {
        let (field, lowest_dimmed_row) = (&self.animation.view.field, self.find_lowest_dimmed_row());
        let mut runs: Vec<(Option<Colour>, Rect)> = Vec::new();
        let mut previous = None;
        for (x, y) in self.iter_cell_positions(field) {
            let kind = field.get(x, y).map(|colour| (y < lowest_dimmed_row).then_some(colour));
            match (kind, runs.last_mut()) {
                (Some(_), Some((_, run))) if x > 0 && kind == previous => run.width += transform.cell,
                (Some(colour), _) => runs.push((colour, transform.get_rect(x, y))),
                (None, _) => {}
            }
            previous = kind;
        }
        runs.sort_unstable_by_key(|(colour, _)| colour.map(|colour| colour as u8));
        for (colour, area) in runs {
            let paint = colour
                .map_or(scene.colours().raised, |colour| get_cell_paint(scene, colour, CellStyle::Solid));
            scene.fill_rect(area, 0.0, paint);
        }
    }
}
