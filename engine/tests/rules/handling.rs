use downstack_engine::*;
use serde_json::{Value, json};

use crate::{get_min_x, get_min_y, run_scenario};

/// Returns the left column of an O piece, which spawns in column 4, after `inputs`.
fn get_final_column(inputs: &str, handling: Value) -> i8 {
    get_min_x(&run_scenario(
        Ruleset::Modern,
        json!({"pieces": "OOO", "inputs": inputs, "handling": handling}),
    ))
}

#[test]
fn a_held_key_moves_once_then_repeats_after_das_every_arr() {
    let columns = ["1L", "10L", "11L", "12L", "13L", "15L"].map(|inputs| get_final_column(inputs, json!({})));
    assert_eq!(columns, [3, 3, 2, 2, 1, 0]);
}

#[test]
fn only_time_actually_held_counts_as_charge() {
    let columns = ["1L", "20L", "21L"].map(|inputs| get_final_column(inputs, json!({"das": 20, "arr": 0})));
    assert_eq!(columns, [3, 3, 0], "a press on the very first tick moves one cell");
}

#[test]
fn a_tap_shorter_than_a_tick_counts() {
    assert_eq!(get_final_column("0L 0 0L 1", json!({})), 2);
}

#[test]
fn the_newest_direction_wins() {
    assert_eq!(get_final_column("30R 30RL", json!({})), 0);
}

#[test]
fn tapping_the_other_direction_keeps_or_drops_the_charge_as_the_player_chooses() {
    let inputs = "30R 1RL 1R";
    assert_eq!(get_final_column(inputs, json!({"keep_charge": true})), 8);
    assert_eq!(get_final_column(inputs, json!({"keep_charge": false})), 7);
    assert_eq!(get_final_column("30R 1RL 11R", json!({"keep_charge": false})), 8);
}

#[test]
fn dcd_delays_auto_shift_after_a_piece_was_against_the_wall() {
    assert_eq!(get_final_column("30L 1LH", json!({"arr": 0})), 0);
    assert_eq!(get_final_column("30L 4LH", json!({"arr": 0, "dcd": 4})), 4);
    assert_eq!(get_final_column("30L 5LH", json!({"arr": 0, "dcd": 4})), 0);
}

#[test]
fn instant_soft_drop_reaches_the_floor_without_locking() {
    let result = run_scenario(
        Ruleset::Modern,
        json!({"pieces": "O", "inputs": "1D", "handling": {"soft_drop": null}}),
    );
    assert_eq!((get_min_y(&result), result.locks.len()), (0, 0));
}

#[test]
fn initial_hold_comes_before_initial_turn_and_both_are_off_by_default() {
    let get_piece_cells = |handling| {
        let scenario = json!({"pieces": "OOTI", "inputs": "1CA 1CAH", "handling": handling});
        run_scenario(Ruleset::Modern, scenario).piece.unwrap().cells
    };
    assert_eq!(get_piece_cells(json!({})), [(3, 19), (4, 19), (4, 20), (5, 19)]);
    assert_eq!(get_piece_cells(json!({"initial_turn": true})), [(4, 18), (4, 19), (4, 20), (5, 19)]);
    assert_eq!(
        get_piece_cells(json!({"initial_turn": true, "initial_hold": true})),
        [(4, 19), (4, 20), (5, 19), (5, 20)]
    );
}

#[test]
fn a_repeated_press_with_no_release_drops_nothing() {
    let mut game = Game::new(Rules::versus(Ruleset::Modern), 1.into(), &[Entrant::default()]);
    (0..3).for_each(|_| game.apply_input(0, Input::Press(Key::HardDrop)).unwrap());
    assert_eq!(game.board(0).stats().pieces, 1);
}
