use downstack_presentation::input::{InputController, PadButton};
use gilrs::{Axis, Button, EventType, GamepadId, Gilrs};

/// In the order of [`PadButton::ALL`].
#[rustfmt::skip]
const BUTTONS: [Button; 16] = {
    use Button::*;
    [
        South, East, West, North, LeftTrigger, RightTrigger, LeftTrigger2, RightTrigger2, Select, Start,
        LeftThumb, RightThumb, DPadUp, DPadDown, DPadLeft, DPadRight,
    ]
};

pub struct Gamepads {
    /// `None` if the platform has no gamepad support.
    system: Option<Gilrs>,
    /// The gamepad in each slot. Disconnecting one does not shift the others.
    slots: Vec<Option<GamepadId>>,
}

impl Gamepads {
    pub fn new() -> Self {
        let system = Gilrs::new().inspect_err(|error| eprintln!("No gamepads: {error}")).ok();
        let slots = system.iter().flat_map(Gilrs::gamepads).map(|(id, _)| Some(id)).collect();
        Self { system, slots }
    }

    pub fn list_names(&self) -> Vec<String> {
        self.system.iter().flat_map(Gilrs::gamepads).map(|(_, pad)| pad.name().into()).collect()
    }

    /// Polls after each event, so that a press and release within one frame are both reported.
    pub fn take_changes(
        &mut self,
        input_controller: &mut InputController,
    ) -> Vec<(usize, (PadButton, bool))> {
        let mut changes = Vec::new();
        let Some(system) = &mut self.system else { return changes };
        while let Some(event) = system.next_event() {
            let find = |target| self.slots.iter().position(|&slot| slot == target);
            let slot = find(Some(event.id)).or(find(None)).unwrap_or(self.slots.len());
            self.slots.resize(self.slots.len().max(slot + 1), None);
            self.slots[slot] = (event.event != EventType::Disconnected).then_some(event.id);
            let (buttons, stick) = self.slots[slot].map_or((0, (0.0, 0.0)), |id| {
                let pad = system.gamepad(id);
                let buttons =
                    BUTTONS.iter().rfold(0, |bits, &button| bits << 1 | u16::from(pad.is_pressed(button)));
                (buttons, (pad.value(Axis::LeftStickX), -pad.value(Axis::LeftStickY)))
            });
            changes.extend(
                input_controller.update_pad(slot, buttons, stick).into_iter().map(|change| (slot, change)),
            );
        }
        changes
    }
}
