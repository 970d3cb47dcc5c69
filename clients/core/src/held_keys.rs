use downstack_engine::{Board, Key, KeySet};

/// The presses and releases that synchronize `board` with the physically held `keys` after a countdown or pause.
/// One-shot keys are not pressed late, because that would drop or rotate a piece unintentionally.
pub fn reconcile_held_keys(board: &Board, keys: KeySet) -> impl Iterator<Item = (Key, bool)> + use<> {
    let (held, handling) = (board.held_keys(), *board.handling());
    let acts_while_held = move |key| match key {
        Key::Left | Key::Right | Key::SoftDrop => true,
        Key::HardDrop => false,
        Key::Hold => handling.initial_hold,
        Key::Clockwise | Key::CounterClockwise | Key::HalfTurn => handling.initial_turn,
    };
    let changed_keys = Key::ALL.into_iter().filter(move |&key| held.contains(key) != keys.contains(key));
    changed_keys
        .map(move |key| (key, keys.contains(key)))
        .filter(move |&(key, is_pressed)| !is_pressed || acts_while_held(key))
}
