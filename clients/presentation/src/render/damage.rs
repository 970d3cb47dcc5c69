//! Damage tracking. The viewport is divided into tiles, each with an order-sensitive hash of the commands that
//! overlap it. Only tiles whose hash has changed are repainted.

use super::scene::{DrawCommand, Rect, Scene, Viewport};

const TILE_PIXELS: f32 = 48.0;
/// Above this count, iterating over the commands for each rectangle costs more than a full repaint.
const MAX_DIRTY_RECTS: usize = 24;

impl DrawCommand {
    /// A conservative bounding box.
    pub fn compute_bounds(&self) -> Rect {
        match *self {
            Self::Box { area, .. } => area,
            Self::Polygon { ref points, .. } => {
                let span = |axis| {
                    let values = points.iter().skip(axis).step_by(2);
                    values.fold((f32::MAX, f32::MIN), |(min, max), &value| (min.min(value), max.max(value)))
                };
                let ((x, right), (y, bottom)) = (span(0), span(1));
                Rect { x, y, width: right - x, height: bottom - y }.inflate(1.0)
            }
            Self::Text { x, y, text_style, .. } => {
                let x = x - text_style.align.anchor_fraction() * text_style.width_max;
                Rect { x, y, width: text_style.width_max, height: 0.0 }.inflate(text_style.size)
            }
        }
    }

    fn compute_hash(&self) -> u32 {
        let hash_floats =
            |seed, floats: &[f32]| floats.iter().map(|float| float.to_bits()).fold(seed, mix_hash);
        let hash = hash_floats(self.paint().rgb, &[self.paint().alpha]);
        match self {
            Self::Box { area, radii, .. } => {
                hash_floats(hash_floats(hash, radii), &[area.x, area.y, area.width, area.height])
            }
            Self::Polygon { points, .. } => hash_floats(hash, points),
            Self::Text { text, x, y, text_style } => {
                let hash = hash_floats(
                    hash,
                    &[*x, *y, text_style.size, text_style.width_max, text_style.align.anchor_fraction()],
                );
                text.bytes().map(u32::from).fold(mix_hash(hash, text_style.is_bold.into()), mix_hash)
            }
        }
    }
}

fn mix_hash(hash: u32, value: u32) -> u32 {
    let product = u64::from(hash ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product >> 32) as u32 ^ product as u32
}

pub struct TileHashes {
    viewport: Viewport,
    column_count: usize,
    pub hashes: Vec<u32>,
}

impl TileHashes {
    pub fn from_scene(scene: &Scene, viewport: Viewport) -> Self {
        let [column_count, row_count] =
            [viewport.width, viewport.height].map(|pixels| (pixels / TILE_PIXELS) as usize + 1);
        let mut hashes = vec![0; column_count * row_count];
        let tile_range = |start: f32, length: f32, count: usize| {
            (start / TILE_PIXELS) as usize..(((start + length) / TILE_PIXELS).ceil() as usize).min(count)
        };
        for command in &scene.commands {
            let (area, hash) = (command.compute_bounds(), command.compute_hash());
            for row in tile_range(area.y, area.height, row_count) {
                for column in tile_range(area.x, area.width, column_count) {
                    hashes[row * column_count + column] = mix_hash(hashes[row * column_count + column], hash);
                }
            }
        }
        Self { viewport, column_count, hashes }
    }

    /// The disjoint rectangles that differ from the frame with `previous_hashes`.
    pub fn find_dirty_rects(&self, previous_hashes: &[u32]) -> Vec<Rect> {
        let full_viewport =
            vec![Rect { x: 0.0, y: 0.0, width: self.viewport.width, height: self.viewport.height }];
        if previous_hashes.len() != self.hashes.len() {
            return full_viewport;
        }
        let changed: Vec<bool> = self
            .hashes
            .iter()
            .zip(previous_hashes)
            .map(|(current, previous_hashes)| current != previous_hashes)
            .collect();
        let mut dirty_rects: Vec<Rect> = Vec::new();
        for (row, tiles) in changed.chunks(self.column_count).enumerate() {
            let (mut x, y) = (0.0, row as f32 * TILE_PIXELS);
            for run in tiles.chunk_by(|a, b| a == b) {
                let width = run.len() as f32 * TILE_PIXELS;
                let above = dirty_rects
                    .iter_mut()
                    .find(|rect| (rect.x, rect.width, rect.y + rect.height) == (x, width, y));
                match above {
                    _ if !run[0] => {}
                    Some(rect) => rect.height += TILE_PIXELS,
                    None => dirty_rects.push(Rect { x, y, width, height: TILE_PIXELS }),
                }
                x += width;
            }
        }
        if dirty_rects.len() > MAX_DIRTY_RECTS { full_viewport } else { dirty_rects }
    }
}
