use downstack_core::frame::BoardSink;
use downstack_core::local::{LocalSetup, Occupant};
use downstack_engine::*;
use downstack_presentation::appearance::{Appearance, Theme};
use downstack_presentation::audio::SoundCue;
use downstack_presentation::render::{DrawCommand, Scene, Viewport};
use downstack_presentation::{LocalGame, Playable};
use downstack_protocol::Change;

use crate::harness::{RenderHarness, collect_texts, find_boxes};

fn iter_display_modes() -> impl Iterator<Item = (Theme, bool)> {
    Theme::ALL.into_iter().flat_map(|theme| [(theme, false), (theme, true)])
}

#[test]
fn the_meter_shows_garbage_from_arrival_until_it_rises_in_every_display_mode() {
    for ((theme, reduces_motion), boards) in iter_display_modes().flat_map(|mode| [(mode, 2), (mode, 100)]) {
        let mut harness = RenderHarness::new(Rules::versus(Ruleset::Modern), boards, &[]);
        (harness.appearance.theme, harness.reduces_motion) = (theme, reduces_motion);
        let colours = theme.colours();
        let measure_meter_rows = |scene: Scene| {
            let bars = [find_boxes(&scene, colours.warning), find_boxes(&scene, colours.danger)];
            bars.map(|bars| (bars.iter().map(|bar| bar.height).sum::<f32>() / scene.input_state.cell).round())
        };
        assert_eq!(measure_meter_rows(harness.draw_frame(16.0)), [0.0, 0.0]);
        let ripe_at = harness.renderer.board(0).unwrap().tick + 21;
        harness.push_changes(
            0,
            [Change::Garbage(vec![PendingGarbage { rows: 12, holes: 1, ready_tick: ripe_at }])],
        );
        for tick in 0..200 {
            let expected = if tick < 20 { [12.0, 0.0] } else { [0.0, 12.0] };
            assert_eq!(
                measure_meter_rows(harness.draw_frame(16.0)),
                expected,
                "{theme:?}, calm {reduces_motion}, tick {tick}"
            );
            harness.push_changes(0, []);
        }
        harness.push_changes(0, [Change::Rise { rows: 12, holes: 1 }, Change::Garbage(Vec::new())]);
        assert_eq!(measure_meter_rows(harness.draw_frame(16.0)), [0.0, 0.0]);
    }
}

/// The distinct y positions of a single red cell on the frames after the row below it is cleared.
fn trace_cascade_fall(reduces_motion: bool) -> Vec<f32> {
    let mut harness = RenderHarness::new(
        Rules::versus(Ruleset::Cascade),
        1,
        &["r.........", "gggggggggg", ".b........", ".b........", ".b........"],
    );
    harness.reduces_motion = reduces_motion;
    let rows =
        [(0, "rb........"), (3, "..........")].map(|(y, cells)| Change::Row { y, cells: cells.into() });
    harness.push_changes(
        0,
        [Change::Clear(Clear { removed: 0b1000, ..Clear::default() })].into_iter().chain(rows),
    );
    let red = harness.appearance.cell_paint(Colour::Red);
    // The previews are smaller than a cell, and may be red too.
    let height = |scene: Scene| find_boxes(&scene, red).last().unwrap().y / scene.input_state.cell;
    let mut path: Vec<f32> = (0..40).map(|_| height(harness.draw_frame(16.0))).collect();
    path.dedup();
    path
}

#[test]
fn a_cascade_fall_is_animated_unless_motion_is_reduced() {
    let path = trace_cascade_fall(false);
    assert!(path.len() > 10 && path.is_sorted(), "{path:?}");
    assert!((path[path.len() - 1] - path[0] - 4.0).abs() < 0.01, "{path:?}");
    assert_eq!(trace_cascade_fall(true), [path[0], path[path.len() - 1]]);
}

fn create_effect_changes() -> Vec<Change> {
    vec![
        Change::Piece(Some(Piece::new(Shape::I).place_at(4, 19))),
        Change::Lock { x: 4, y: 2, rotation: 0, rows_dropped: 17 },
        Change::Clear(Clear { removed: 0b11, ..Clear::default() }),
        Change::Attack { target: 1, rows: 4 },
        Change::Rise { rows: 3, holes: 1 },
        Change::End(BoardEnd { tick: 0, cause: EndCause::ToppedOut }),
    ]
}

#[test]
fn reduced_motion_only_fades() {
    for (theme, reduces_motion) in iter_display_modes() {
        let mut harness =
            RenderHarness::new(Rules::versus(Ruleset::Modern), 2, &["gggggggggg", "gggggggggg"]);
        (harness.appearance.theme, harness.reduces_motion) = (theme, reduces_motion);
        harness.push_changes(0, create_effect_changes());
        let mut areas = || {
            let area = |command| if let DrawCommand::Box { area, .. } = command { Some(area) } else { None };
            harness.draw_frame(30.0).commands.into_iter().filter_map(area).collect::<Vec<_>>()
        };
        let first = areas();
        let has_moved = (0..25).any(|_| areas().iter().any(|area| !first.contains(area)));
        assert_eq!(has_moved, !reduces_motion, "{theme:?}");
    }
}

#[test]
fn every_board_cue_has_a_visual_change() {
    let piece = Piece::new(Shape::T);
    let clear = Clear { removed: 1, ..Clear::default() };
    let cases = [
        (SoundCue::Move, Change::Move { x: 5, y: 10, rotation: 0 }),
        (SoundCue::Turn, Change::Move { x: 4, y: 10, rotation: 1 }),
        (SoundCue::Hold, Change::Hold { piece: Some(piece), can_hold: false }),
        (SoundCue::Lock, Change::Lock { x: 4, y: 10, rotation: 0, rows_dropped: 0 }),
        (SoundCue::Drop, Change::Lock { x: 4, y: 1, rotation: 0, rows_dropped: 9 }),
        (SoundCue::from_clear(1, 0), Change::Clear(clear)),
        (SoundCue::Spin, Change::Clear(Clear { spin: Spin::Full, ..Clear::default() })),
        (SoundCue::AllClear, Change::Clear(Clear { perfect: true, ..clear })),
        (SoundCue::Warning, Change::Garbage(vec![PendingGarbage { rows: 1, holes: 1, ready_tick: 99 }])),
        (SoundCue::Attack, Change::Attack { target: 1, rows: 2 }),
        (SoundCue::Rise, Change::Rise { rows: 1, holes: 1 }),
        (SoundCue::LevelUp, Change::Level(2)),
        (SoundCue::KnockOut, Change::End(BoardEnd { tick: 0, cause: EndCause::ToppedOut })),
    ];
    for ((theme, reduces_motion), (cue, change)) in
        iter_display_modes().flat_map(|mode| cases.clone().map(|case| (mode, case)))
    {
        let mut harness = RenderHarness::new(Rules::versus(Ruleset::Modern), 2, &["gggggggggg"]);
        (harness.appearance.theme, harness.reduces_motion) = (theme, reduces_motion);
        harness.push_changes(0, [Change::Piece(Some(piece.place_at(4, 10)))]);
        let before = harness.draw_frame(16.0);
        harness.push_changes(0, [change]);
        let after = harness.draw_frame(16.0);
        assert!(before.cues.is_empty() && after.cues.contains(&cue), "{cue:?} in {:?}", after.cues);
        assert!(before.commands != after.commands, "{cue:?} is not seen in {theme:?}, calm {reduces_motion}");
        assert_eq!(harness.draw_frame(16.0).cues, [], "it is heard once");
    }
}

#[test]
fn only_an_opponents_knock_out_is_audible_and_stale_cues_are_dropped() {
    let mut harness = RenderHarness::new(Rules::versus(Ruleset::Modern), 2, &["gggggggggg", "gggggggggg"]);
    harness.draw_frame(16.0);
    harness.push_changes(1, create_effect_changes());
    assert_eq!(harness.draw_frame(16.0).cues, [SoundCue::KnockOut]);
    harness.push_changes(0, create_effect_changes());
    assert_eq!(harness.draw_frame(60_000.0).cues, []);
}

#[test]
fn a_hundred_boards_each_show_their_name_team_and_knock_outs() {
    let mut harness = RenderHarness::new(Rules::versus(Ruleset::Modern), 100, &["gggggggg.g"]);
    harness
        .players
        .iter_mut()
        .for_each(|player| (player.team, player.knockouts) = (Some(player.seat % 2), player.seat % 4));
    let scene = harness.draw_frame(16.0);
    let count =
        |expected: &str| collect_texts(&scene).iter().filter(|text| text.starts_with(expected)).count();
    assert_eq!([count("Player "), count("B"), count("KO 3")], [100, 50, 25]);
    let is_legible = |command: &DrawCommand| !matches!(command, DrawCommand::Text { text_style, .. } if text_style.size < 10.0);
    assert!(scene.commands.iter().all(is_legible));
}

#[test]
fn names_stay_as_typed_in_every_theme() {
    for theme in Theme::ALL {
        let mut harness = RenderHarness::new(Rules::versus(Ruleset::Modern), 2, &[]);
        (harness.appearance.theme, harness.players[1].name) = (theme, "ßeta 積み".into());
        assert!(
            collect_texts(&harness.draw_frame(16.0)).contains(&"ßeta 積み")
                && collect_texts(&harness.draw_frame(16.0)).contains(&"Player 0")
        );
    }
}

#[test]
fn no_command_covers_the_viewport_in_any_ruleset_or_theme() {
    for (ruleset, theme) in
        Ruleset::ALL.into_iter().flat_map(|ruleset| Theme::ALL.map(|theme| (ruleset, theme)))
    {
        let setup = LocalSetup {
            rules: Rules::versus(ruleset),
            handling: Handling::default(),
            slots: vec![Occupant::Bot(9); 2],
        };
        let (mut game, mut scene, mut cues) =
            (LocalGame::new(0.0, setup, 3.into()).unwrap(), Scene::default(), Vec::new());
        for frame in 0..500 {
            scene.begin_frame(Appearance { theme, ..scene.appearance });
            game.draw_frame(
                &mut scene,
                f64::from(frame) * 47.0,
                Viewport { width: 1280.0, height: 720.0, reduces_motion: false },
            );
            cues.append(&mut scene.cues);
            // A stream overlay needs a transparent background, and a large fill could flash.
            assert!(
                scene
                    .commands
                    .iter()
                    .all(|command| !matches!(command, DrawCommand::Box { area, .. } if area.width > 420.0))
            );
        }
        assert_eq!(cues[..4], [SoundCue::Countdown, SoundCue::Countdown, SoundCue::Countdown, SoundCue::Go]);
        assert!(cues.contains(&SoundCue::Drop) || cues.contains(&SoundCue::Lock), "{ruleset:?}");
    }
}
