use downstack_engine::Key;
use serde::{Deserialize, Serialize};

/// The keys, or the buttons, for each action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bindings<Input> {
    left: Vec<Input>,
    right: Vec<Input>,
    soft_drop: Vec<Input>,
    hard_drop: Vec<Input>,
    clockwise: Vec<Input>,
    counter_clockwise: Vec<Input>,
    half_turn: Vec<Input>,
    hold: Vec<Input>,
}

impl<Input: PartialEq> Bindings<Input> {
    /// `inputs` is in the order of [`Key::ALL`].
    pub fn new(inputs: [Vec<Input>; 8]) -> Self {
        let [left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold] = inputs;
        Self { left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold }
    }

    pub fn inputs(&self, key: Key) -> &[Input] {
        let Self { left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold } = self;
        [left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold][key as usize]
    }

    pub fn find_action(&self, input: &Input) -> Option<Key> {
        Key::ALL.into_iter().find(|&key| self.inputs(key).contains(input))
    }

    /// Binds `input` to `action`, or unbinds it if `action` is `None`. Any previous binding of `input` is removed.
    pub fn assign_input(&mut self, input: Input, action: Option<Key>) {
        let Self { left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold } = self;
        let mut lists = [left, right, soft_drop, hard_drop, clockwise, counter_clockwise, half_turn, hold];
        lists.iter_mut().for_each(|inputs| inputs.retain(|other| *other != input));
        if let Some(key) = action {
            lists[key as usize].push(input);
        }
    }
}
