//! One frame's output: draw commands in device pixels, ordered back to front, and sound cues.

use crate::appearance::{Appearance, ThemeColours};
use crate::audio::{MusicState, SoundCue};
use crate::input::InputState;
use crate::paint::Paint;

/// The drawing surface.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub width: f32,
    pub height: f32,
    /// True if the user or the system requests reduced motion.
    pub reduces_motion: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn from_centre((x, y): (f32, f32), width: f32, height: f32) -> Self {
        Self { x: x - width / 2.0, y: y - height / 2.0, width, height }
    }

    #[must_use]
    pub fn inflate(self, margin: f32) -> Self {
        Self {
            x: self.x - margin,
            y: self.y - margin,
            width: self.width + 2.0 * margin,
            height: self.height + 2.0 * margin,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        let extends_past = |a: Self, b: Self| a.x + a.width > b.x && a.y + a.height > b.y;
        extends_past(self, other) && extends_past(other, self)
    }

    pub fn centre(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    /// Rounds the edges to whole pixels, to avoid blurring.
    fn snap_to_pixels(self) -> Self {
        let (x, y) = (self.x.round(), self.y.round());
        Self { x, y, width: (self.x + self.width).round() - x, height: (self.y + self.height).round() - y }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

impl Align {
    /// The fraction of the text's width that lies left of its anchor.
    pub(crate) fn anchor_fraction(self) -> f32 {
        f32::from(self as u8) / 2.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextStyle {
    pub size: f32,
    pub is_bold: bool,
    pub align: Align,
    pub paint: Paint,
    /// Wider text is scaled down to at most [`TextStyle::MIN_SCALE`], and then truncated.
    pub width_max: f32,
}

impl TextStyle {
    pub const MIN_SCALE: f32 = 0.7;
}

#[derive(Clone, Debug, PartialEq)]
pub enum DrawCommand {
    /// Corner radii run clockwise from the top left.
    Box { area: Rect, radii: [f32; 4], paint: Paint },
    /// Convex and clockwise. `points` alternates x and y.
    Polygon { points: Vec<f32>, paint: Paint },
    /// `y` is the vertical centre of the text.
    Text { text: String, x: f32, y: f32, text_style: TextStyle },
}

impl DrawCommand {
    pub fn paint(&self) -> Paint {
        match *self {
            Self::Box { paint, .. } | Self::Polygon { paint, .. } => paint,
            Self::Text { text_style, .. } => text_style.paint,
        }
    }
}

#[derive(Default)]
pub struct Scene {
    /// Set by the client; the renderer fills the other fields.
    pub appearance: Appearance,
    pub commands: Vec<DrawCommand>,
    pub cues: Vec<SoundCue>,
    pub music_state: MusicState,
    pub input_state: InputState,
}

impl Scene {
    /// Clears the scene, reusing the command buffer.
    pub fn begin_frame(&mut self, appearance: Appearance) {
        self.commands.clear();
        *self = Self { appearance, commands: std::mem::take(&mut self.commands), ..Self::default() };
    }

    pub fn colours(&self) -> &'static ThemeColours {
        self.appearance.theme.colours()
    }

    pub fn fill_polygon(&mut self, points: impl IntoIterator<Item = (f32, f32)>, paint: Paint) {
        let points = points.into_iter().flat_map(|(x, y)| [x, y]).collect();
        self.commands.push(DrawCommand::Polygon { points, paint });
    }

    /// Strokes the inside of `area` with lines of `thickness`.
    pub fn stroke_rect(&mut self, area: Rect, thickness: f32, paint: Paint) {
        let area = area.snap_to_pixels();
        let vertical_edge =
            Rect { y: area.y + thickness, width: thickness, height: area.height - 2.0 * thickness, ..area };
        for edge in [
            Rect { height: thickness, ..area },
            Rect { y: area.y + area.height - thickness, height: thickness, ..area },
            vertical_edge,
            Rect { x: area.x + area.width - thickness, ..vertical_edge },
        ] {
            self.fill_rect(edge, 0.0, paint);
        }
    }

    pub fn fill_rect(&mut self, area: Rect, radius: f32, paint: Paint) {
        self.fill_rounded_rect(area, [radius; 4], paint);
    }

    pub fn fill_rounded_rect(&mut self, area: Rect, radii: [f32; 4], paint: Paint) {
        let area = area.snap_to_pixels();
        let radius_max = area.width.min(area.height) / 2.0;
        if radius_max > 0.0 && paint.alpha > 0.0 {
            self.commands.push(DrawCommand::Box {
                area,
                radii: radii.map(|radius| radius.clamp(0.0, radius_max)),
                paint,
            });
        }
    }

    pub fn draw_text(&mut self, text: impl Into<String>, x: f32, y: f32, text_style: TextStyle) {
        self.commands.push(DrawCommand::Text { text: text.into(), x: x.round(), y: y.round(), text_style });
    }
}
