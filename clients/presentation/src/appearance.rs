//! Themes and palettes. Theme-specific shapes and animation are in the `render` module.

use downstack_engine::Colour;
use serde::{Deserialize, Serialize};

use crate::paint::Paint;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Appearance {
    pub theme: Theme,
    pub palette: Palette,
    pub patterns: Patterns,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    /// Flat, merged cells on a dark background.
    #[default]
    Classic,
    /// Glowing outlines.
    Neon,
    /// Bevelled tiles, a pixel font and stepped motion on a green screen.
    Retro,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Palette {
    /// The theme's own colours.
    #[default]
    Standard,
    /// For protanopia and deuteranopia.
    RedGreen,
    /// For tritanopia.
    BlueYellow,
}

/// When cells also show a symbol for their colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Patterns {
    Never,
    #[default]
    WhereColourScores,
    Always,
}

/// A theme's colours for everything but cells. Menus use them too.
#[derive(Clone, Copy, Debug)]
pub struct ThemeColours {
    pub foreground: Paint,
    pub muted: Paint,
    pub accent: Paint,
    pub good: Paint,
    pub danger: Paint,
    pub warning: Paint,
    pub background: Paint,
    pub well: Paint,
    pub panel: Paint,
    pub raised: Paint,
    pub line: Paint,
}

const fn create_colours(rgb: [u32; 11]) -> ThemeColours {
    ThemeColours {
        foreground: Paint::solid(rgb[0]),
        muted: Paint::solid(rgb[1]),
        accent: Paint::solid(rgb[2]),
        good: Paint::solid(rgb[3]),
        danger: Paint::solid(rgb[4]),
        warning: Paint::solid(rgb[5]),
        background: Paint::solid(rgb[6]),
        well: Paint::solid(rgb[7]),
        panel: Paint::solid(rgb[8]),
        raised: Paint::solid(rgb[9]),
        line: Paint::solid(rgb[10]),
    }
}

#[rustfmt::skip]
static THEME_COLOURS: [ThemeColours; 3] = [
    //              foreground, muted, accent, good, danger, warning, background, well, panel, raised, line
    create_colours([0xf4efe6, 0x9aa3b5, 0xffc24b, 0x6fe0b5, 0xff6b6b, 0xffa24b, 0x111521, 0x0b0e16, 0x1b2132, 0x283044, 0x39435c]),
    create_colours([0xf5f0ff, 0xb3a3dd, 0x3df2ff, 0x66ffa8, 0xff5c8f, 0xffc94d, 0x0a0418, 0x04010c, 0x150a2e, 0x251450, 0x4d2c99]),
    create_colours([0xecf6d0, 0xa9bf88, 0xcdf04f, 0x7fe3c4, 0xff7a66, 0xffb83d, 0x131d0e, 0x070b05, 0x1e2d16, 0x2c4020, 0x44612e]),
];

#[rustfmt::skip]
static CELL_COLOURS: [[u32; 11]; 5] = [
    // cyan    blue      orange    yellow    green     purple    red       pink      slate     white     grey
    [0x62d2c3, 0x5a9cf0, 0xee8850, 0xf5cf5f, 0x7cc98a, 0xb18af0, 0xe85a62, 0xf283ae, 0x8ea6c4, 0xe9e2d2, 0x666d7e],
    [0x2ef5e0, 0x4d8dff, 0xff9138, 0xfff04d, 0x5cff6e, 0xb866ff, 0xff4060, 0xff66d4, 0x9db8ff, 0xf2ecff, 0x7d7599],
    [0x3cc8b4, 0x3c78f0, 0xf08228, 0xf8d030, 0x58b838, 0x9858e0, 0xe03c3c, 0xf878b0, 0x8098b0, 0xe8e8d0, 0x707868],
    [0x84cffd, 0x2f7bff, 0xe9901c, 0xfff047, 0xa3e3d5, 0xa59cff, 0xd66a19, 0xb04f8c, 0x52a39a, 0xfffbf1, 0x55555a],
    [0x3bd8dc, 0x2376de, 0xff8a70, 0xffcfc2, 0x7fffc4, 0x9a78b8, 0xce0014, 0xeb4188, 0x7fa6b0, 0xf4ffff, 0x55555a],
];

impl Theme {
    pub const ALL: [Self; 3] = [Self::Classic, Self::Neon, Self::Retro];

    pub fn colours(self) -> &'static ThemeColours {
        &THEME_COLOURS[self as usize]
    }
}

impl Appearance {
    pub fn cell_paint(self, colour: Colour) -> Paint {
        let row = match self.palette {
            Palette::Standard => self.theme as usize,
            Palette::RedGreen => 3,
            Palette::BlueYellow => 4,
        };
        Paint::solid(CELL_COLOURS[row][colour as usize])
    }

    /// Colours may repeat, because teams are also labelled with a letter.
    pub(crate) fn team_paint(self, team: u8) -> Paint {
        use Colour::*;
        const ORDER: [Colour; 8] = [Blue, Orange, Green, Pink, Yellow, Purple, Cyan, White];
        self.cell_paint(ORDER[usize::from(team) % ORDER.len()])
    }
}
