//! Themed text for game labels. Player names always use plain text.

use super::scene::{Rect, Scene, TextStyle};
use crate::appearance::Theme;

const GLYPH_ROWS: f32 = 5.0;
/// Below this dot size, the pixel font is less legible than plain text.
const DOT_PIXELS_MIN: f32 = 2.0;

/// The bitmap of `character` as space-separated rows from the top: five, or six for a comma.
#[rustfmt::skip]
fn find_glyph(character: char) -> Option<&'static str> {
    Some(match character.to_ascii_uppercase() {
        'A' => ".##. #..# #### #..# #..#", 'B' => "###. #..# ###. #..# ###.", 'C' => ".## #.. #.. #.. .##",
        'D' => "###. #..# #..# #..# ###.", 'E' => "### #.. ##. #.. ###", 'F' => "### #.. ##. #.. #..",
        'G' => ".### #... #.## #..# .###", 'H' => "#..# #..# #### #..# #..#", 'I' => "### .#. .#. .#. ###",
        'K' => "#..# #.#. ##.. #.#. #..#", 'L' => "#.. #.. #.. #.. ###", 'M' => "#...# ##.## #.#.# #...# #...#",
        'N' => "#..# ##.# #.## #..# #..#", 'O' => ".##. #..# #..# #..# .##.", 'P' => "###. #..# ###. #... #...",
        'R' => "###. #..# ###. #.#. #..#", 'S' => ".### #... .##. ...# ###.", 'T' => "### .#. .#. .#. .#.",
        'U' => "#..# #..# #..# #..# .##.", 'V' => "#.# #.# #.# #.# .#.", 'W' => "#...# #...# #.#.# #.#.# .#.#.",
        'X' => "#.# #.# .#. #.# #.#", 'Y' => "#.# #.# .#. .#. .#.",
        '0' => ".##. #..# #..# #..# .##.", '1' => "..#. .##. ..#. ..#. .###", '2' => "###. ...# .##. #... ####",
        '3' => "###. ...# .##. ...# ###.", '4' => "#..# #..# #### ...# ...#", '5' => "#### #... ###. ...# ###.",
        '6' => ".##. #... ###. #..# .##.", '7' => "#### ...# ..#. .#.. .#..", '8' => ".##. #..# .##. #..# .##.",
        '9' => ".##. #..# .### ...# .##.",
        ' ' => ". . . . .", '.' => ". . . . #", ',' => ". . . . # #", ':' => ". # . # .", '!' => "# # # . #",
        '-' | '−' => "... ... ### ... ...", '+' => "... .#. ### .#. ...", '×' => "... #.# .#. #.# ...",
        '/' => "..# ..# .#. #.. #..", '%' => "#.# ..# .#. #.. #.#",
        _ => return None,
    })
}

fn get_glyph_width(glyph: &str) -> f32 {
    glyph.find(' ').unwrap_or(0) as f32
}

pub fn draw_themed_text(scene: &mut Scene, text: &str, (x, y): (f32, f32), text_style: TextStyle) {
    match scene.appearance.theme {
        Theme::Classic => scene.draw_text(text, x, y, text_style),
        Theme::Neon => scene.draw_text(
            text.to_uppercase(),
            x,
            y,
            TextStyle { size: (text_style.size * 0.9).round(), ..text_style },
        ),
        Theme::Retro => {
            if draw_pixel_text(scene, text, (x, y), text_style).is_none() {
                scene.draw_text(text, x, y, text_style);
            }
        }
    }
}

/// `None` if the pixel font lacks a character, or would be too small.
fn draw_pixel_text(scene: &mut Scene, text: &str, (x, y): (f32, f32), text_style: TextStyle) -> Option<()> {
    let glyphs: Vec<&str> = text.chars().map(find_glyph).collect::<Option<_>>()?;
    let width_in_dots = glyphs.iter().map(|glyph| get_glyph_width(glyph) + 1.0).sum::<f32>() - 1.0;
    let dot =
        (0.72 * text_style.size / GLYPH_ROWS).round().min((text_style.width_max / width_in_dots).floor());
    if dot < DOT_PIXELS_MIN {
        return None;
    }
    let (mut left, top) = (
        (x - text_style.align.anchor_fraction() * width_in_dots * dot).round(),
        (y - GLYPH_ROWS * dot / 2.0).round(),
    );
    for glyph in glyphs {
        let rows: Vec<&str> = glyph.split(' ').collect();
        let mut y = top;
        // Merging equal rows and adjacent dots cuts the command count to a third.
        for row_group in rows.chunk_by(|a, b| a == b) {
            let (mut x, height) = (left, row_group.len() as f32 * dot);
            for run in row_group[0].as_bytes().chunk_by(|a, b| a == b) {
                let width = run.len() as f32 * dot;
                if run[0] == b'#' {
                    scene.fill_rect(Rect { x, y, width, height }, 0.0, text_style.paint);
                }
                x += width;
            }
            y += height;
        }
        left += (get_glyph_width(glyph) + 1.0) * dot;
    }
    Some(())
}
