use downstack_engine::scenario::ScenarioResult;
use downstack_engine::*;
use serde_json::{Value, json};

use crate::{get_min_x, get_min_y, run_scenario, run_scenario_with};

fn run_modern_scenario(scenario: Value) -> ScenarioResult {
    run_scenario(Ruleset::Modern, scenario)
}

fn run_from_floor(inputs: &str) -> ScenarioResult {
    run_modern_scenario(
        json!({"pieces": "T", "inputs": inputs, "piece": {"orientation": "north", "x": 4, "y": 0}}),
    )
}

#[test]
fn a_piece_spawns_facing_north_and_steps_down_once() {
    let result = run_modern_scenario(json!({"pieces": "T", "inputs": ""}));
    assert_eq!(result.piece.unwrap().cells, [(3, 19), (4, 19), (4, 20), (5, 19)]);
}

#[test]
fn every_seven_deals_hold_each_shape_once() {
    for seed in [0, 1, u64::MAX] {
        let mut generator = PieceGenerator::new(&Rules::versus(Ruleset::Modern), seed.into());
        for _ in 0..200 {
            let bag: Vec<Shape> =
                (0..7).map(|_| generator.generate_deal().piece(ShapeSet::Normal).shape).collect();
            assert!(Shape::SRS.iter().all(|shape| bag.contains(shape)), "seed {seed}: {bag:?}");
        }
    }
}

#[test]
fn a_piece_locks_on_its_thirtieth_resting_tick() {
    assert!(run_from_floor("29").locks.is_empty());
    assert_eq!(run_from_floor("30").locks[0].tick, 29);
}

#[test]
fn a_shift_restarts_the_lock_delay_fifteen_times() {
    assert_eq!(run_from_floor("20 1L 60").locks[0].tick, 49);
    assert_eq!(
        run_from_floor(&"1L 9 1R 9 ".repeat(10)).locks[0].tick,
        140,
        "the fifteenth shift locks on contact"
    );
}

#[test]
fn a_new_lowest_row_restores_the_resets() {
    let inputs = format!("{} 1 1R 1 1R 8D {} 5", "1L 1R ".repeat(6), "1R 1L ".repeat(6));
    let piece = json!({"orientation": "north", "x": 2, "y": 1});
    let result = run_modern_scenario(
        json!({"pieces": "T", "inputs": inputs, "board": ["###......."], "piece": piece}),
    );
    assert_eq!((result.locks.len(), get_min_y(&result)), (0, 0));
}

#[test]
fn turns_fail_after_thirty_on_one_row() {
    let run_case = |turns: usize| {
        run_modern_scenario(json!({"pieces": "T", "inputs": "0A 0 ".repeat(turns)})).piece.unwrap()
    };
    assert_ne!(run_case(29), run_case(30));
    assert_eq!(run_case(30), run_case(31));
}

#[test]
fn hold_works_once_for_each_piece() {
    let get_piece_cells =
        |inputs| run_modern_scenario(json!({"pieces": "TIOS", "inputs": inputs})).piece.unwrap().cells;
    let get_spawn_cells =
        |letter| run_modern_scenario(json!({"pieces": letter, "inputs": ""})).piece.unwrap().cells;
    assert_eq!(get_piece_cells("1A 1C 1 1C"), get_spawn_cells("I"));
    assert_eq!(get_piece_cells("1A 1C 1H 1C"), get_spawn_cells("T"), "a held piece comes back facing north");
}

#[test]
fn plain_srs_has_no_half_turn() {
    let run_case =
        |kicks, inputs| run_modern_scenario(json!({"pieces": "T", "inputs": inputs, "kicks": kicks})).piece;
    assert_eq!(run_case("srs", "1F"), run_case("srs", "1"));
    assert_ne!(run_case("srs_plus", "1F"), run_case("srs_plus", "1"));
}

fn run_in_t_slot(inputs: &str, level: u8) -> ScenarioResult {
    let board = ["####......", "###...####", "####.#####"];
    let piece = json!({"orientation": "east", "x": 4, "y": 1});
    run_modern_scenario(
        json!({"pieces": "T", "inputs": inputs, "board": board, "piece": piece, "level": level}),
    )
}

#[test]
fn a_t_spin_double_scores_by_the_level_and_sends_four_rows() {
    let result = run_in_t_slot("1A 1H", 3);
    assert_eq!((result.lines, result.score, result.attack), (2, 3600, 4));
}

#[test]
fn a_t_that_did_not_turn_last_is_no_spin() {
    let result = run_in_t_slot("1H", 1);
    assert_eq!((result.lines, result.score, result.attack), (1, 100, 0));
}

#[test]
fn back_to_back_combo_and_perfect_clear_add_up() {
    let board = vec!["#####.####"; 8];
    let result = run_modern_scenario(json!({"pieces": "II", "inputs": "1A 1H 1A 1H", "board": board}));
    let drops = 2 * 17 * 2;
    assert_eq!((result.score, result.attack), (drops + 800 + 1200 + 50 + 3200, 4 + 10));
    assert!(result.board.is_empty());
}

#[test]
fn the_level_before_a_clear_counts() {
    let result = run_modern_scenario(
        json!({"pieces": "I", "inputs": "1H", "board": ["#.........", "###....###"], "lines": 9}),
    );
    assert_eq!((result.score, result.level), (38 + 100, 2));
}

#[test]
fn soft_drop_falls_six_twentieths_of_a_row_a_tick_and_scores_one_point_a_row() {
    let result = run_modern_scenario(json!({"pieces": "O", "inputs": "20D"}));
    assert_eq!((get_min_y(&result), result.score), (13, 6));
}

#[test]
fn a_blocked_spawn_and_a_lock_above_the_top_both_end_the_game() {
    let blocked = run_modern_scenario(json!({"pieces": "O", "inputs": "1", "board": vec!["....#....."; 21]}));
    assert_eq!(blocked.top_out_tick, Some(0));
    let above =
        run_modern_scenario(json!({"pieces": "O", "inputs": "3 1H", "board": vec!["....#....."; 20]}));
    assert_eq!(above.top_out_tick, Some(3));
}

#[test]
fn a_lock_above_the_top_that_clears_is_no_lock_out() {
    let mut board = vec!["....#....."; 21];
    board[0] = "###....###";
    let result = run_modern_scenario(json!({"pieces": "I", "inputs": "1H", "board": board}));
    assert_eq!((result.lines, result.top_out_tick), (1, None));
}

#[test]
fn versus_gravity_is_constant_for_a_minute_and_then_increases() {
    let rules = Rules::versus(Ruleset::Modern);
    assert_eq!([0, 3659, 3660, 7200].map(|tick| rules.compute_gravity(1, tick)), [1311, 1311, 1475, 11142]);
    assert_eq!(Rules { start_level: 5, ..rules }.compute_gravity(9, 0), 3076, "a start level still counts");
}

#[test]
fn a_hard_drop_then_left_in_one_tick_moves_only_the_next_piece() {
    let result = run_modern_scenario(json!({"pieces": "OO", "inputs": "1HL"}));
    assert_eq!((result.locks[0].cells[0].0, get_min_x(&result)), (4, 3));
}

#[test]
fn fifty_percent_attack_sends_one_row_for_two_doubles() {
    let board = ["#.........", "####..####", "####..####", "####..####", "####..####"];
    let compute_attack = |inputs| {
        let scenario = json!({"pieces": "OO", "inputs": inputs, "board": board});
        run_scenario_with(Ruleset::Modern, scenario, |rules| rules.attack_percent = 50).attack
    };
    assert_eq!((compute_attack("1H"), compute_attack("1H 1 1H")), (0, 1));
}
