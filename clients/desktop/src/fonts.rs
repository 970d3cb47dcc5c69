//! System fonts. Fallback fonts are loaded on demand for other scripts.

use std::collections::HashSet;
use std::sync::Arc;

use egui_macroquad::egui::{Context, FontData, FontDefinitions, FontFamily, FontId, LayerId, Shape};
use fontdb::{Database, Family, ID, Query, Weight};

const SANS: [&str; 5] = ["Avenir Next", "Segoe UI", "Noto Sans", "Liberation Sans", "DejaVu Sans"];
const MONO: [&str; 4] = ["Menlo", "Consolas", "Liberation Mono", "DejaVu Sans Mono"];
/// Each fallback font is loaded fully into memory.
const FALLBACKS_MAX: usize = 24;

pub fn get_font_family(is_mono: bool, is_bold: bool) -> FontFamily {
    match (is_mono, is_bold) {
        (false, false) => FontFamily::Proportional,
        (true, false) => FontFamily::Monospace,
        (false, true) => FontFamily::Name("bold".into()),
        (true, true) => FontFamily::Name("bold mono".into()),
    }
}

pub struct Fonts {
    system: Database,
    definitions: FontDefinitions,
    seen_characters: HashSet<char>,
    fallback_count: usize,
}

impl Fonts {
    /// Uses egui's built-in fonts if the system has none of `SANS` or `MONO`.
    pub fn new(context: &Context) -> Self {
        let mut fonts = Self {
            system: Database::new(),
            definitions: FontDefinitions::default(),
            seen_characters: HashSet::new(),
            fallback_count: 0,
        };
        fonts.system.load_system_fonts();
        for (is_mono, is_bold) in [(false, true), (true, true), (false, false), (true, false)] {
            let names: Vec<Family> =
                if is_mono { &MONO[..] } else { &SANS }.iter().map(|name| Family::Name(name)).collect();
            let weight = if is_bold { Weight::BOLD } else { Weight::NORMAL };
            let face_id = fonts.system.query(&Query { families: &names, weight, ..Query::default() });
            let mut list: Vec<String> = face_id.and_then(|id| fonts.load_face(id)).into_iter().collect();
            list.extend(fonts.definitions.families[&get_font_family(is_mono, false)].iter().cloned());
            // Of egui's fonts, only the monospaced one has arrows.
            list.extend(FontDefinitions::default().families[&FontFamily::Monospace].first().cloned());
            fonts.definitions.families.insert(get_font_family(is_mono, is_bold), list);
        }
        context.set_fonts(fonts.definitions.clone());
        fonts
    }

    fn load_face(&mut self, id: ID) -> Option<String> {
        let read = |bytes: &[u8], index| FontData { index, ..FontData::from_owned(bytes.to_vec()) };
        let data = self.system.with_face_data(id, read)?;
        self.definitions.font_data.insert(id.to_string(), Arc::new(data));
        Some(id.to_string())
    }

    /// Loads fonts for this frame's missing glyphs. They apply from the next frame.
    pub fn load_fallbacks(&mut self, context: &Context) {
        let layers: Vec<LayerId> =
            context.memory(|memory| memory.layer_ids().chain([LayerId::background()]).collect());
        let mut new_characters = Vec::new();
        context.graphics(|graphics| {
            for clipped in
                layers.iter().filter_map(|&layer| graphics.get(layer)).flat_map(|list| list.all_entries())
            {
                if let Shape::Text(text) = &clipped.shape {
                    new_characters.extend(text.galley.text().chars().filter(|&character| {
                        !character.is_ascii() && self.seen_characters.insert(character)
                    }));
                }
            }
        });
        let mut added: Vec<ID> = Vec::new();
        for character in new_characters {
            let is_covered = context.fonts(|fonts| fonts.has_glyph(&FontId::default(), character))
                || added.iter().any(|&id| self.has_outline_glyph(id, character));
            if !is_covered && self.fallback_count + added.len() < FALLBACKS_MAX {
                added.extend(self.find_regular_face(character));
            }
        }
        for name in added.into_iter().filter_map(|id| self.load_face(id)).collect::<Vec<_>>() {
            self.fallback_count += 1;
            self.definitions.families.values_mut().for_each(|list| list.push(name.clone()));
            context.set_fonts(self.definitions.clone());
        }
    }

    fn find_regular_face(&self, character: char) -> Option<ID> {
        let mut faces: Vec<_> = self.system.faces().collect();
        faces.sort_by_key(|face| {
            (
                face.style != fontdb::Style::Normal,
                face.weight != Weight::NORMAL,
                !face.post_script_name.contains("Sans"),
            )
        });
        faces.into_iter().map(|face| face.id).find(|&id| self.has_outline_glyph(id, character))
    }

    /// Requires an outline, because egui cannot draw bitmap glyphs.
    fn has_outline_glyph(&self, id: ID, character: char) -> bool {
        let has_outline = |bytes: &[u8], index| {
            let face = ttf_parser::Face::parse(bytes, index).ok()?;
            face.glyph_bounding_box(face.glyph_index(character)?)
        };
        self.system.with_face_data(id, has_outline).flatten().is_some()
    }
}
