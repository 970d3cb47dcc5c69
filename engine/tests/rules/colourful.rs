use downstack_engine::*;
use serde_json::json;

use crate::{from_json, get_min_y, load_vectors, non_empty_array, run_scenario, run_scenario_with};

#[test]
fn colour_runs_match_the_reference() {
    for case in non_empty_array(&load_vectors("colourful_rows")["rows"]) {
        let (bonus, is_removed): (u32, bool) =
            (from_json(&case["bonus"]), from_json(&case["removed_in_nightmare"]));
        let scenario = json!({"pieces": "", "inputs": "", "board": [case["row"]]});
        let colourful = run_scenario(Ruleset::Colourful, scenario.clone());
        assert_eq!((colourful.score, colourful.lines), (40 + bonus, 1), "{case}");
        let nightmare = run_scenario(Ruleset::Nightmare, scenario);
        assert_eq!(
            (nightmare.score, nightmare.lines),
            if is_removed { (40 + bonus, 1) } else { (bonus, 0) },
            "{case}"
        );
        assert_eq!(nightmare.board.is_empty(), is_removed);
    }
}

#[test]
fn the_speed_slider_matches_the_reference_and_levels_add_to_it() {
    let run_case = |speed: u8, lines: u32, ticks: u32| {
        let scenario = json!({"pieces": "O", "lines": lines, "inputs": ticks.to_string()});
        get_min_y(&run_scenario_with(Ruleset::Colourful, scenario, |rules| rules.speed = speed))
    };
    for (speed, ticks) in
        (1..).zip(non_empty_array(&load_vectors("colourful_rows")["ticks_per_row_by_speed_from_1"]))
    {
        assert_eq!(
            (run_case(speed, 0, from_json::<u32>(ticks) - 1), run_case(speed, 0, from_json(ticks))),
            (18, 17)
        );
    }
    assert_eq!((run_case(5, 20, 47), run_case(5, 20, 48), run_case(5, 900, 12)), (18, 17, 17));
}

#[test]
fn colours_turn_with_their_cells() {
    let get_final_board =
        |inputs| run_scenario(Ruleset::Colourful, json!({"pieces": ["O:RGBY"], "inputs": inputs})).board;
    assert_eq!(get_final_board("1H"), [".....GY.....", ".....RB....."]);
    assert_eq!(get_final_board("1A 1H"), [".....RG.....", ".....BY....."]);
}

#[test]
fn a_star_recolours_the_top_of_its_column_and_adds_no_cell() {
    let get_final_board = |board| {
        run_scenario(Ruleset::Colourful, json!({"pieces": ["star:G"], "inputs": "1H", "board": board})).board
    };
    assert_eq!(get_final_board(vec![".....R......", ".....R......"]), [".....G......", ".....R......"]);
    assert_eq!(get_final_board(vec!["R..........."]), ["R..........."]);
}

#[test]
fn a_star_under_an_overhang_changes_nothing() {
    let board = [".....R......", "............", ".....B......"];
    let piece = json!({"orientation": "north", "x": 5, "y": 1});
    let result = run_scenario(
        Ruleset::Colourful,
        json!({"pieces": ["star:G"], "inputs": "1H", "board": board, "piece": piece}),
    );
    assert_eq!(result.board, board);
}

#[test]
fn a_mixed_row_scores_once_and_a_star_can_complete_it() {
    let compute_score = |pieces| {
        let result = run_scenario(
            Ruleset::Nightmare,
            json!({"pieces": pieces, "inputs": "1H", "board": ["RRRRRGRRRRRR"]}),
        );
        (result.score, result.lines)
    };
    assert_eq!(compute_score(["star:B"]), (400, 0));
    assert_eq!(compute_score(["O"]), (400, 0));
    assert_eq!(compute_score(["star:R"]), (400 + 40 + 800, 1));
}

#[test]
fn garbage_matches_any_colour_in_nightmare_and_makes_no_run() {
    let result =
        run_scenario(Ruleset::Nightmare, json!({"pieces": "", "inputs": "", "board": ["####R#######"]}));
    assert_eq!((result.score, result.lines), (40, 1));
}

#[test]
fn the_lock_delay_is_45_ticks_whatever_the_piece_does() {
    let piece = json!({"orientation": "north", "x": 5, "y": 0});
    let result = run_scenario(
        Ruleset::Colourful,
        json!({"pieces": "O", "inputs": "1L 1R ".repeat(40), "piece": piece}),
    );
    assert_eq!(result.locks[0].tick, 44);
}

#[test]
fn stars_start_at_the_third_piece_with_the_specified_probability_and_need_colours() {
    let count_stars = |rules: Rules, seed: u64, deals: usize| {
        let mut generator = PieceGenerator::new(&rules, seed.into());
        (0..deals).filter(|_| generator.generate_deal().piece(ShapeSet::Normal).shape == Shape::Star).count()
    };
    let (colourful, nightmare) = (Rules::versus(Ruleset::Colourful), Rules::versus(Ruleset::Nightmare));
    assert!((0..100).all(|seed| count_stars(nightmare, seed, 2) == 0));
    assert!((2850..3150).contains(&count_stars(colourful, 1, 10_000)));
    assert!((5850..6150).contains(&count_stars(nightmare, 1, 10_000)));
    assert_eq!(count_stars(Rules { colours: false, ..colourful }, 1, 1000), 0);
}
