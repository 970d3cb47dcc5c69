use std::collections::BTreeSet;

use downstack_engine::{Colour, Piece, Rules, Ruleset, Shape};
use downstack_presentation::appearance::{Appearance, Palette, Patterns, Theme};
use downstack_presentation::paint::Paint;
use downstack_presentation::render::DrawCommand;
use downstack_protocol::Change;

use crate::harness::RenderHarness;

type Matrix = [[f32; 3]; 3];

/// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const PROTAN: Matrix = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]];
const DEUTAN: Matrix = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]];
const TRITAN: Matrix = [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]];
const TO_CONES: Matrix = [[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]];
const TO_OKLAB: Matrix = [[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]];

fn multiply(matrix: Matrix, vector: [f32; 3]) -> [f32; 3] {
    matrix.map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
}

/// The minimum Oklab distance between any two `colours` under `deficiency`; 0.02 is just noticeable.
fn compute_min_distance(appearance: Appearance, deficiency: Matrix, colours: &[Colour]) -> f32 {
    let simulate = |Paint { rgb, .. }| {
        let linear = [16, 8, 0].map(|shift| ((rgb >> shift & 0xff) as f32 / 255.0).powf(2.2));
        multiply(
            TO_OKLAB,
            multiply(TO_CONES, multiply(deficiency, linear).map(|value| value.clamp(0.0, 1.0)))
                .map(f32::cbrt),
        )
    };
    let points: Vec<_> = colours.iter().map(|&colour| simulate(appearance.cell_paint(colour))).collect();
    let distance =
        |a: [f32; 3], b: &[f32; 3]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
    (0..points.len())
        .flat_map(|index| points[..index].iter().map(move |b| (index, b)))
        .map(|(a, b)| distance(points[a], b))
        .fold(1.0, f32::min)
}

#[test]
fn accessible_palettes_stay_distinct_under_colour_vision_deficiency() {
    let scoring = [Colour::Red, Colour::Green, Colour::Blue, Colour::Yellow, Colour::Grey];
    for (palette, deficiency) in
        [(Palette::RedGreen, PROTAN), (Palette::RedGreen, DEUTAN), (Palette::BlueYellow, TRITAN)]
    {
        let appearance = Appearance { palette, ..Appearance::default() };
        assert!(compute_min_distance(appearance, deficiency, &scoring) > 0.17, "{palette:?}");
        assert!(compute_min_distance(appearance, deficiency, &Colour::ALL) > 0.08, "{palette:?}");
        assert!(
            compute_min_distance(Appearance::default(), deficiency, &Colour::ALL) < 0.08,
            "the usual colours would not do"
        );
    }
}

/// The geometry, without paint, of a board with one cell of `colour`.
fn describe_geometry(ruleset: Ruleset, appearance: Appearance, colour: Colour, as_star: bool) -> String {
    let row = format!("{:.<1$}", if as_star { '.' } else { colour.letter() }, ruleset.spec().width.into());
    let mut harness = RenderHarness::new(Rules::versus(ruleset), 1, &[&row]);
    harness.appearance = appearance;
    let star = Piece { colours: Some([colour; 4]), ..Piece::new(Shape::Star) };
    harness.push_changes(0, as_star.then_some(Change::Piece(Some(star.place_at(4, 10)))));
    let shape = |command: &DrawCommand| match command {
        DrawCommand::Box { area, .. } => format!("{area:?}"),
        DrawCommand::Polygon { points, .. } => format!("{points:?}"),
        DrawCommand::Text { .. } => String::new(),
    };
    harness.draw_frame(16.0).commands.iter().map(shape).collect()
}

#[test]
fn colourful_and_nightmare_can_be_played_without_colour() {
    for theme in Theme::ALL {
        for (ruleset, as_star) in
            [(Ruleset::Colourful, false), (Ruleset::Colourful, true), (Ruleset::Nightmare, false)]
        {
            let count_variants = |patterns| {
                let appearance = Appearance { theme, patterns, ..Appearance::default() };
                let scoring = [Colour::Red, Colour::Green, Colour::Blue, Colour::Yellow];
                scoring
                    .map(|colour| describe_geometry(ruleset, appearance, colour, as_star))
                    .into_iter()
                    .collect::<BTreeSet<_>>()
                    .len()
            };
            assert_eq!(
                [count_variants(Patterns::default()), count_variants(Patterns::Never)],
                [4, 1],
                "{theme:?} {ruleset:?}"
            );
        }
        let appearance = Appearance { theme, patterns: Patterns::Always, ..Appearance::default() };
        let all: BTreeSet<_> =
            Colour::ALL.map(|colour| describe_geometry(Ruleset::Cascade, appearance, colour, false)).into();
        assert_eq!(all.len(), Colour::ALL.len());
    }
}
