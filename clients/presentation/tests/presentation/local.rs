use downstack_core::frame::Phase;
use downstack_core::local::{LocalSetup, LocalViewModel, Occupant};
use downstack_engine::*;
use downstack_presentation::render::{DrawCommand, Scene, Viewport};
use downstack_presentation::{LocalGame, Playable};

struct Harness {
    game: LocalGame,
    now: f64,
    scene: Scene,
    view_model: Option<LocalViewModel>,
}

impl Harness {
    /// Creates a game and runs it to the end of the countdown.
    fn new(rules: Rules, slots: &[Occupant]) -> Self {
        let setup = LocalSetup { rules, handling: Handling::default(), slots: slots.to_vec() };
        let mut harness = Self {
            game: LocalGame::new(0.0, setup, 1.into()).unwrap(),
            now: 0.0,
            scene: Scene::default(),
            view_model: None,
        };
        harness.run_until(Phase::Playing);
        harness
    }

    fn draw_frame(&mut self, elapsed_ms: f64) {
        self.now += elapsed_ms;
        self.scene.commands.clear();
        self.game.draw_frame(
            &mut self.scene,
            self.now,
            Viewport { width: 1600.0, height: 900.0, reduces_motion: false },
        );
        self.view_model = self.game.take_view_model(self.now).or(self.view_model.take());
    }

    fn run_until(&mut self, phase: Phase) -> LocalViewModel {
        for _ in 0..20_000 {
            self.draw_frame(100.0);
            if let Some(view_model) = self.view_model.as_ref().filter(|view_model| view_model.phase == phase)
            {
                return view_model.clone();
            }
        }
        panic!("never {phase:?}");
    }

    fn tap_key(&mut self, slot: usize, key: Key) {
        [true, false]
            .into_iter()
            .for_each(|is_pressed| self.game.handle_key(self.now, slot, key, is_pressed));
    }

    fn board(&self, seat: Seat) -> &Board {
        self.game.game().board(seat)
    }

    fn collect_texts(&self) -> Vec<&str> {
        self.scene
            .commands
            .iter()
            .filter_map(
                |command| {
                    if let DrawCommand::Text { text, .. } = command { Some(text.as_str()) } else { None }
                },
            )
            .collect()
    }
}

fn start_marathon() -> Harness {
    Harness::new(Rules::solo(Ruleset::Modern, SoloMode::Marathon), &[Occupant::Human])
}

#[test]
fn the_game_runs_at_sixty_ticks_a_second_at_any_refresh_rate() {
    for refresh_rate in [30, 60, 75, 144, 240] {
        let mut harness = start_marathon();
        let start = harness.board(0).tick();
        (0..10 * refresh_rate).for_each(|_| harness.draw_frame(1000.0 / f64::from(refresh_rate)));
        assert!((599..=600).contains(&(harness.board(0).tick() - start)), "{refresh_rate} Hz");
    }
}

#[test]
fn a_pause_stops_and_hides_the_board_and_ignores_keys() {
    let mut harness = start_marathon();
    (0..3).for_each(|_| harness.tap_key(0, Key::HardDrop));
    harness.draw_frame(100.0);
    let (before, commands) = (harness.board(0).clone(), harness.scene.commands.len());
    harness.game.set_paused(harness.now, true);
    harness.tap_key(0, Key::HardDrop);
    harness.draw_frame(60_000.0);
    assert!(harness.collect_texts().contains(&"Paused") && harness.scene.commands.len() < commands / 2);
    harness.game.set_paused(harness.now, false);
    harness.draw_frame(900.0);
    assert_eq!(*harness.board(0), before);
    harness.draw_frame(200.0);
    assert_eq!(harness.board(0).tick(), before.tick() + 6);
}

#[test]
fn a_long_frame_gap_skips_the_missed_ticks() {
    let mut harness = start_marathon();
    let before = harness.board(0).tick();
    harness.draw_frame(30_000.0);
    assert_eq!(harness.board(0).tick(), before + 1);
}

#[test]
fn a_restart_deals_new_pieces_on_an_empty_board() {
    let mut harness = start_marathon();
    let deals = harness.board(0).deals().to_vec();
    harness.tap_key(0, Key::HardDrop);
    harness.game.restart(harness.now);
    assert!(harness.board(0).field().height() == 0 && harness.board(0).deals() != deals);
}

#[test]
fn a_sprint_ends_at_forty_lines_and_an_ultra_at_two_minutes() {
    let mut sprint = Harness::new(Rules::solo(Ruleset::Modern, SoloMode::Sprint), &[Occupant::Bot(8)]);
    assert_eq!(sprint.run_until(Phase::Over).summaries[0].end.unwrap().cause, EndCause::Goal);
    assert!((40..44).contains(&sprint.board(0).stats().lines));

    let summary = Harness::new(Rules::solo(Ruleset::Modern, SoloMode::Ultra), &[Occupant::Bot(4)])
        .run_until(Phase::Over)
        .summaries
        .remove(0);
    assert_eq!(summary.end, Some(BoardEnd { tick: 7199, cause: EndCause::TimeUp }));
    assert!(summary.stats.iter().any(|stat| (stat.label, stat.value.as_str()) == ("Time", "2:00.00")));
}

#[test]
fn three_seats_play_every_ruleset_to_a_verdict_with_garbage_where_it_has_any() {
    for ruleset in Ruleset::ALL {
        let mut harness =
            Harness::new(Rules::versus(ruleset), &[Occupant::Human, Occupant::Bot(9), Occupant::Bot(2)]);
        let places: Vec<u8> =
            harness.run_until(Phase::Over).summaries.iter().map(|summary| summary.place).collect();
        assert_eq!(places[1], 1, "{ruleset:?}: {places:?}");
        let risen: u32 = (0..3).map(|seat| harness.board(seat).garbage().totals().risen).sum();
        assert_eq!(risen > 0, Rules::versus(ruleset).attack != AttackTable::None, "{ruleset:?}");
    }
}

#[test]
fn a_player_joins_a_free_slot_and_receives_garbage() {
    let mut harness =
        Harness::new(Rules::versus(Ruleset::Modern), &[Occupant::Free, Occupant::Bot(9), Occupant::Free]);
    (0..50).for_each(|_| harness.draw_frame(100.0));
    harness.tap_key(0, Key::Left);
    assert_eq!(harness.game.game().seats().len(), 1, "only the drop key joins");
    harness.tap_key(0, Key::HardDrop);
    assert_eq!((harness.board(1).tick(), harness.board(1).stats().pieces), (harness.board(0).tick(), 0));
    harness.tap_key(0, Key::HardDrop);
    assert_eq!(harness.board(1).stats().pieces, 1);
    assert_eq!(harness.run_until(Phase::Over).slots, [Occupant::Human, Occupant::Bot(9), Occupant::Free]);
    assert!(harness.board(1).garbage().totals().risen > 0);
}

#[test]
fn a_cascade_swap_gives_the_clearing_player_small_shapes_and_opponents_large_ones() {
    let mut harness = Harness::new(
        Rules::versus(Ruleset::Cascade),
        &[Occupant::Bot(10), Occupant::Bot(6), Occupant::Bot(5)],
    );
    let get_shape_sets = |harness: &Harness| {
        (0..3).filter_map(|seat| Some(harness.board(seat).shape_swap()?.set)).collect::<Vec<_>>()
    };
    for _ in 0..100_000 {
        harness.draw_frame(50.0);
        if get_shape_sets(&harness).len() == 3 {
            assert_eq!(get_shape_sets(&harness).iter().filter(|&&set| set == ShapeSet::Small).count(), 1);
            return assert!(
                harness.collect_texts().contains(&"Small shapes")
                    && harness.collect_texts().contains(&"Large shapes")
            );
        }
        if harness.game.game().active_seats().count() < 3 {
            harness.game.restart(harness.now);
        }
    }
    panic!("nobody cleared three rows");
}

#[test]
fn each_ruleset_labels_its_stats() {
    let modern = ["Hold", "Next", "Score", "Level", "Lines", "Pieces / sec", "Attack / min", "Time"];
    let classic = ["Next", "Score", "Score gap", "Level", "Lines", "Four-row rate", "Burn", "Drought"];
    for (ruleset, labels) in [(Ruleset::Modern, modern), (Ruleset::Classic, classic)] {
        let harness = Harness::new(Rules::versus(ruleset), &[Occupant::Human, Occupant::Human]);
        assert!(
            labels.iter().all(|label| harness.collect_texts().contains(label)),
            "{:?}",
            harness.collect_texts()
        );
    }
}
