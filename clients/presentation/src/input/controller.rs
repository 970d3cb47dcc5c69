//! Converts keyboard, gamepad and touch input to key events.

use downstack_core::TimestampMs;
use downstack_engine::{Key, KeySet, Kicks, Rules};
use serde::Serialize;

use super::bindings::Bindings;
use super::drop_guard::{DropGuard, DropHistory};
use super::gamepad::{PadButton, PadState};

/// A physical input that can be held down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputSource {
    /// A key code, or a client-defined name for a touch point or button.
    Named(String),
    Pad(usize, PadButton),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct KeyEvent {
    pub slot: usize,
    pub key: Key,
    pub is_pressed: bool,
}

/// The state of the locally controlled boards, reported by each rendered frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputState {
    /// The keys that have an effect. Empty unless a local board is in play.
    pub keys: KeySet,
    /// The local slots, in gamepad assignment order.
    pub slots: Vec<usize>,
    /// Each slot whose piece locked since the previous frame, with the drop distance in rows.
    pub locks: Vec<(usize, u8)>,
    /// The cell size of the local board, in pixels.
    pub cell: f32,
}

/// Tracks held inputs. An action bound to several sources stays down until the last one is released.
#[derive(Default)]
pub struct InputController {
    held: Vec<(InputSource, usize, Key)>,
    drop_histories: [DropHistory; 3],
    pads: Vec<PadState>,
    slots: Vec<usize>,
}

/// The keys that have an effect under `rules`.
pub fn get_usable_keys(rules: &Rules) -> KeySet {
    let mut keys = KeySet::default();
    for key in Key::ALL {
        let is_usable = match key {
            Key::HardDrop => rules.hard_drop,
            Key::Hold => rules.hold,
            Key::HalfTurn => rules.kicks == Kicks::SrsPlus,
            _ => true,
        };
        keys.set(key, is_usable);
    }
    keys
}

impl InputController {
    /// Call once per frame, and also just before a hard drop so that the drop guard sees the latest lock.
    pub fn apply_input_state(&mut self, now: TimestampMs, input_state: &InputState) {
        self.slots.clone_from(&input_state.slots);
        for &(slot, rows_dropped) in &input_state.locks {
            self.drop_histories
                .get_mut(slot)
                .into_iter()
                .for_each(|drop_histories| drop_histories.record_lock(now, rows_dropped));
        }
    }

    fn is_held(&self, slot: usize, key: Key) -> bool {
        self.held.iter().any(|held| (held.1, held.2) == (slot, key))
    }

    pub fn press_source(
        &mut self,
        now: TimestampMs,
        source: InputSource,
        slot: usize,
        key: Key,
        guard: DropGuard,
    ) -> Option<KeyEvent> {
        if self.held.iter().any(|held| held.0 == source) {
            return None;
        }
        let was_held = self.is_held(slot, key);
        if key == Key::HardDrop && !was_held && !self.drop_histories.get_mut(slot)?.try_drop(now, guard) {
            return None;
        }
        self.held.push((source, slot, key));
        (!was_held).then_some(KeyEvent { slot, key, is_pressed: true })
    }

    pub fn release_source(&mut self, source: &InputSource) -> Option<KeyEvent> {
        let (_, slot, key) = self.held.remove(self.held.iter().position(|held| held.0 == *source)?);
        (!self.is_held(slot, key)).then_some(KeyEvent { slot, key, is_pressed: false })
    }

    /// Call on focus loss, after which no release events arrive.
    pub fn release_all(&mut self) {
        self.held.clear();
    }

    /// Returns the button changes of gamepad `gamepad_index`. Bit `n` of `buttons` is entry `n` of [`PadButton::ALL`]; the
    /// `stick` axes increase rightward and downward.
    pub fn update_pad(
        &mut self,
        gamepad_index: usize,
        buttons: u16,
        stick: (f32, f32),
    ) -> Vec<(PadButton, bool)> {
        self.pads.resize(self.pads.len().max(gamepad_index + 1), PadState::default());
        self.pads[gamepad_index].update_state(buttons, stick)
    }

    /// With one slot, every gamepad controls it. Otherwise gamepad `gamepad_index` controls the slot at that index.
    pub fn handle_pad_button(
        &mut self,
        now: TimestampMs,
        gamepad_index: usize,
        (button, is_pressed): (PadButton, bool),
        bindings: &Bindings<PadButton>,
        guard: DropGuard,
    ) -> Option<KeyEvent> {
        if !is_pressed {
            return self.release_source(&InputSource::Pad(gamepad_index, button));
        }
        let slot = *self.slots.get(if self.slots.len() == 1 { 0 } else { gamepad_index })?;
        self.press_source(
            now,
            InputSource::Pad(gamepad_index, button),
            slot,
            bindings.find_action(&button)?,
            guard,
        )
    }
}
