//! Connects the game logic of `downstack-core` to the renderer.

use downstack_core::TimestampMs;

use crate::audio::MusicState;
use crate::input::{InputState, KeyEvent};
use crate::render::{GameRenderer, Scene, Viewport};

pub type LocalGame = downstack_core::local::LocalGame<GameRenderer>;
pub type RoomClient = downstack_core::room_client::RoomClient<GameRenderer>;
pub type ReplayViewer = downstack_core::replay::ReplayViewer<GameRenderer>;

/// A source of boards that may also accept key events.
pub trait Playable {
    /// Advances to `now`, and appends the frame to `scene`.
    fn draw_frame(&mut self, scene: &mut Scene, now: TimestampMs, viewport: Viewport);

    fn handle_key_event(&mut self, _now: TimestampMs, _event: KeyEvent) {}

    /// Called when the window or the screen loses focus.
    fn release_input(&mut self, _now: TimestampMs) {}
}

impl Playable for LocalGame {
    fn draw_frame(&mut self, scene: &mut Scene, now: TimestampMs, viewport: Viewport) {
        let (renderer, frame) = self.prepare_frame(now);
        renderer.draw_boards(scene, now, viewport, &frame);
        // The renderer reports indices into `frame.players`, which omits free slots.
        for (index, _) in &mut scene.input_state.locks {
            *index = frame.players.get(*index).map_or(0, |player| self.get_slot(player.seat));
        }
        self.gamepad_slots().clone_into(&mut scene.input_state.slots);
    }

    fn handle_key_event(&mut self, now: TimestampMs, KeyEvent { slot, key, is_pressed }: KeyEvent) {
        self.handle_key(now, slot, key, is_pressed);
    }

    fn release_input(&mut self, now: TimestampMs) {
        self.release_keys(now);
        self.set_paused(now, true);
    }
}

impl Playable for RoomClient {
    fn draw_frame(&mut self, scene: &mut Scene, now: TimestampMs, viewport: Viewport) {
        if let Some((renderer, frame)) = self.prepare_frame(now) {
            renderer.draw_boards(scene, now, viewport, &frame);
        }
    }

    fn handle_key_event(&mut self, now: TimestampMs, KeyEvent { key, is_pressed, .. }: KeyEvent) {
        self.session.handle_key(now, key, is_pressed);
    }

    fn release_input(&mut self, now: TimestampMs) {
        self.session.release_keys(now);
    }
}

impl Playable for ReplayViewer {
    fn draw_frame(&mut self, scene: &mut Scene, now: TimestampMs, viewport: Viewport) {
        let (renderer, frame) = self.prepare_frame(now);
        renderer.draw_boards(scene, now, viewport, &frame);
        scene.input_state = InputState::default();
        if !self.position().is_playing {
            scene.music_state = MusicState::Silent;
        }
    }
}
