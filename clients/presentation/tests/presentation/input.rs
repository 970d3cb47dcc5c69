use downstack_core::local::{LocalSetup, Occupant};
use downstack_engine::*;
use downstack_presentation::input::{DropGuard, InputController, InputSource, KeyEvent, PadButton};
use downstack_presentation::preferences::Preferences;
use downstack_presentation::render::{Scene, Viewport};
use downstack_presentation::{LocalGame, Playable};

const NO_GUARD: DropGuard = DropGuard { after_lock: false, bounce: false };
const UP: u16 = 1 << PadButton::Up as u16;

/// A game wired to an `InputController` as in the clients.
struct InputHarness {
    game: LocalGame,
    input_controller: InputController,
    preferences: Preferences,
    now: f64,
}

impl InputHarness {
    fn new(slots: &[Occupant], drop_guard: DropGuard) -> Self {
        let handling = Handling { soft_drop: None, ..Handling::default() };
        let setup = LocalSetup { rules: Rules::versus(Ruleset::Modern), handling, slots: slots.to_vec() };
        let (game, preferences) = (
            LocalGame::new(0.0, setup, 1.into()).unwrap(),
            Preferences { drop_guard, ..Preferences::default() },
        );
        let mut harness = Self { game, input_controller: InputController::default(), preferences, now: 0.0 };
        (0..31).for_each(|_| harness.draw_frame(100.0));
        harness
    }

    fn draw_frame(&mut self, elapsed_ms: f64) {
        let mut scene = Scene::default();
        self.now += elapsed_ms;
        self.game.draw_frame(
            &mut scene,
            self.now,
            Viewport { width: 800.0, height: 600.0, reduces_motion: false },
        );
        self.input_controller.apply_input_state(self.now, &scene.input_state);
    }

    fn poll_pad(&mut self, elapsed_ms: f64, pad: usize, buttons: u16, stick: (f32, f32)) {
        self.draw_frame(elapsed_ms);
        for change in self.input_controller.update_pad(pad, buttons, stick) {
            if let Some(KeyEvent { slot, key, is_pressed }) = self.input_controller.handle_pad_button(
                self.now,
                pad,
                change,
                &self.preferences.pad,
                self.preferences.drop_guard,
            ) {
                self.game.handle_key(self.now, slot, key, is_pressed);
            }
        }
    }

    fn tap_drop(&mut self, elapsed_ms: f64, pad: usize) {
        self.poll_pad(elapsed_ms, pad, UP, (0.0, 0.0));
        self.poll_pad(4.0, pad, 0, (0.0, 0.0));
    }

    fn count_pieces(&self, seat: Seat) -> u32 {
        self.game.game().board(seat).stats().pieces
    }
}

#[test]
fn a_bouncing_button_drops_one_piece_with_the_guard_and_two_without() {
    for (guard, pieces) in [(DropGuard { bounce: true, ..NO_GUARD }, 1), (NO_GUARD, 2)] {
        let mut harness = InputHarness::new(&[Occupant::Human], guard);
        harness.tap_drop(16.0, 0);
        harness.tap_drop(4.0, 0);
        assert_eq!(harness.count_pieces(0), pieces);
        harness.tap_drop(60.0, 0);
        assert_eq!(harness.count_pieces(0), pieces + 1, "a fast finger is no bounce");
    }
}

#[test]
fn a_drop_just_after_a_piece_locks_by_itself_is_ignored_with_the_guard() {
    for (guard, pieces) in [(DropGuard::default(), 1), (NO_GUARD, 2)] {
        let mut harness = InputHarness::new(&[Occupant::Human], guard);
        while harness.count_pieces(0) == 0 {
            harness.poll_pad(5.0, 0, 0, (0.0, 1.0));
        }
        harness.tap_drop(40.0, 0);
        assert_eq!(harness.count_pieces(0), pieces);
        harness.tap_drop(100.0, 0);
        assert_eq!(harness.count_pieces(0), pieces + 1);
    }
}

#[test]
fn dropping_a_piece_that_is_already_resting_does_not_arm_the_guard() {
    let mut harness = InputHarness::new(&[Occupant::Human], DropGuard::default());
    harness.poll_pad(16.0, 0, 0, (0.0, 1.0));
    harness.tap_drop(16.0, 0);
    harness.tap_drop(16.0, 0);
    assert_eq!(harness.count_pieces(0), 2);
}

#[test]
fn gamepads_are_assigned_to_human_slots_before_free_slots() {
    let mut harness = InputHarness::new(&[Occupant::Bot(1), Occupant::Free, Occupant::Human], NO_GUARD);
    harness.tap_drop(16.0, 0);
    assert_eq!((harness.count_pieces(1), harness.game.game().seats().len()), (1, 2));
    harness.tap_drop(16.0, 1);
    assert_eq!(harness.game.game().seats().len(), 3, "the second gamepad has joined");
    (0..2).for_each(|_| harness.tap_drop(16.0, 1));
    harness.tap_drop(16.0, 0);
    assert_eq!([harness.count_pieces(1), harness.count_pieces(2)], [2, 2], "and each has kept its own board");
}

#[test]
fn stick_jitter_near_the_threshold_presses_once() {
    let mut input_controller = InputController::default();
    let changes =
        [0.3, 0.56, 0.5, 0.6, 0.45, 0.1].map(|x| input_controller.update_pad(0, 0, (x, 0.0))).concat();
    assert_eq!(changes, [(PadButton::StickRight, true), (PadButton::StickRight, false)]);
}

#[test]
fn an_action_is_held_until_its_last_source_is_released() {
    let (mut input_controller, key) =
        (InputController::default(), |code: &str| InputSource::Named(code.into()));
    let key_event = |is_pressed| Some(KeyEvent { slot: 0, key: Key::Left, is_pressed });
    assert_eq!(input_controller.press_source(0.0, key("KeyA"), 0, Key::Left, NO_GUARD), key_event(true));
    assert_eq!(input_controller.press_source(0.0, key("ArrowLeft"), 0, Key::Left, NO_GUARD), None);
    assert_eq!(input_controller.release_source(&key("KeyA")), None);
    assert_eq!(input_controller.release_source(&key("ArrowLeft")), key_event(false));
}
