//! An RGB colour with opacity.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    /// `0xRRGGBB`.
    pub rgb: u32,
    pub alpha: f32,
}

impl Paint {
    pub const WHITE: Self = Self::solid(0xffffff);

    pub const fn solid(rgb: u32) -> Self {
        Self { rgb, alpha: 1.0 }
    }

    #[must_use]
    pub fn with_opacity(self, opacity: f32) -> Self {
        Self { alpha: self.alpha * opacity.clamp(0.0, 1.0), ..self }
    }

    /// Interpolates `percent` of the way from this paint to `other`.
    #[must_use]
    pub fn mix_with(self, other: Self, percent: u32) -> Self {
        let channel = |shift: u32| {
            (((self.rgb >> shift & 0xff) * (100 - percent) + (other.rgb >> shift & 0xff) * percent) / 100)
                << shift
        };
        Self { rgb: channel(16) | channel(8) | channel(0), ..self }
    }
}
