use downstack_engine::*;
use serde_json::json;

use crate::{
    from_json, get_min_x, get_min_y, load_vectors, non_empty_array, run_scenario, run_scenario_with,
    sort_cells,
};

fn get_classic_shape(letter: char) -> Shape {
    Shape::CLASSIC[Shape::LETTERS.find(letter).unwrap()]
}

#[test]
fn whole_games_match_the_console_tick_for_tick() {
    let drop_points = &load_vectors("classic_tables")["drop_points_by_n"];
    for game in non_empty_array(&load_vectors("classic_traces")["games"]) {
        let scenario = json!({
            "level": game["start_level"], "board": game["board"], "pieces": game["pieces"], "inputs": game["inputs"],
        });
        let result = run_scenario(Ruleset::Classic, scenario);
        let locks = non_empty_array(&game["locks"]);
        let mut score = 0;
        for ((actual, expected_lock), letter) in
            result.locks.iter().zip(locks).zip(game["pieces"].as_str().unwrap().chars())
        {
            let piece =
                Piece { rotation: from_json(&expected_lock[1]), ..Piece::new(get_classic_shape(letter)) };
            let cells = sort_cells(
                piece.place_at(from_json(&expected_lock[2]), from_json(&expected_lock[3])).cells(),
            );
            assert_eq!(
                (actual.tick, &actual.cells, actual.rows),
                (from_json(&expected_lock[0]), &cells, from_json(&expected_lock[4]))
            );
            score += from_json::<u32>(&expected_lock[6])
                + from_json::<u32>(&drop_points[from_json::<usize>(&expected_lock[7])]);
        }
        assert_eq!(result.locks.len(), locks.len());
        assert_eq!((result.score, result.level), (score, from_json(&locks[locks.len() - 1][5])));
        assert_eq!(result.top_out_tick, from_json(&game["top_out_tick"]));
        assert_eq!(result.board, from_json::<Vec<String>>(&game["final_board"]));
    }
}

#[test]
fn pieces_spawn_in_the_consoles_column_and_orientation() {
    let tables = load_vectors("classic_tables");
    let (x, y): (i8, i8) = from_json(&tables["spawn_pivot"]);
    for letter in Shape::LETTERS.chars() {
        let states = non_empty_array(&tables["orientations"][letter.to_string()]);
        assert_eq!(usize::from(get_classic_shape(letter).state_count()), states.len());
        for (turns, state) in states.iter().enumerate() {
            let result =
                run_scenario(Ruleset::Classic, json!({"pieces": letter, "inputs": "1A 1 ".repeat(turns)}));
            let expected =
                from_json::<Vec<(i8, i8)>>(state).into_iter().map(|(right, up)| (right + x, up + y));
            assert_eq!(result.piece.unwrap().cells, sort_cells(expected), "{letter} after {turns} turns");
        }
    }
}

#[test]
fn speeds_levels_delays_and_points_match_the_console() {
    let tables = load_vectors("classic_tables");
    for (level, ticks) in (0..).zip(non_empty_array(&tables["ticks_per_row_by_level"])) {
        let run_case = |ticks: u32| {
            get_min_y(&run_scenario(
                Ruleset::Classic,
                json!({"pieces": "I", "level": level, "inputs": format!("97 {ticks}")}),
            ))
        };
        assert_eq!(
            (run_case(from_json::<u32>(ticks) - 1), run_case(from_json(ticks))),
            (18, 17),
            "level {level}"
        );
    }
    for (start_level, lines) in (0..).zip(non_empty_array(&tables["first_level_up_lines_by_start_level"])) {
        let (rules, lines) =
            (Rules { start_level, ..Rules::versus(Ruleset::Classic) }, from_json::<u32>(lines));
        let levels_gained =
            [lines - 1, lines, lines + 10].map(|lines| rules.compute_level(lines) - u16::from(start_level));
        assert_eq!(levels_gained, [0, 1, 2]);
    }
    for (y, delay) in non_empty_array(&tables["entry_delay_by_pivot_y"]).iter().enumerate() {
        let run_hard_drop = |ticks: u32| {
            let scenario =
                json!({"pieces": "IO", "board": vec!["...#......"; y], "inputs": format!("1H {ticks}")});
            run_scenario_with(Ruleset::Classic, scenario, |rules| rules.hard_drop = true)
        };
        assert!(
            run_hard_drop(from_json::<u32>(delay) - 1).piece.is_none()
                && run_hard_drop(from_json(delay)).piece.is_some(),
            "row {y}"
        );
        assert_eq!(run_hard_drop(0).score, tables["drop_points_by_n"][19 - y]);
    }
    for (rows, points) in non_empty_array(&tables["line_points"]).iter().enumerate() {
        let result = run_scenario(
            Ruleset::Classic,
            json!({"pieces": "", "inputs": "", "board": vec!["##########"; rows]}),
        );
        assert_eq!(result.score, *points);
    }
}

#[test]
fn piece_transition_probabilities_match_the_console() {
    let tables = load_vectors("classic_tables");
    let order: Vec<Shape> =
        tables["randomizer_order"].as_str().unwrap().chars().map(get_classic_shape).collect();
    let mut generator = PieceGenerator::new(&Rules::versus(Ruleset::Classic), 7.into());
    let mut draw_shape_index = || {
        let dealt = generator.generate_deal().piece(ShapeSet::Normal).shape;
        order.iter().position(|&shape| shape == dealt).unwrap()
    };
    let (mut counts, mut previous) = ([[0.0_f64; 7]; 7], draw_shape_index());
    for _ in 0..1_000_000 {
        let next = draw_shape_index();
        counts[std::mem::replace(&mut previous, next)][next] += 1.0;
    }
    for (row, expected) in counts.iter().zip(non_empty_array(&tables["randomizer_next_in_64"])) {
        let in_64 = row.map(|count| (64.0 * count / row.iter().sum::<f64>()).round() as u8);
        assert_eq!(in_64, from_json::<[u8; 7]>(expected));
    }
}

#[test]
fn thirty_taps_a_second_all_count_even_when_shorter_than_a_tick() {
    assert_eq!(
        get_min_x(&run_scenario(Ruleset::Classic, json!({"pieces": "O", "inputs": "1L 1 ".repeat(4)}))),
        0
    );
    assert_eq!(
        get_min_x(&run_scenario(Ruleset::Classic, json!({"pieces": "O", "inputs": "0L 2 ".repeat(4)}))),
        0
    );
}

#[test]
fn from_level_39_pieces_fall_two_rows_a_tick() {
    let run_case = |level| {
        get_min_y(&run_scenario(Ruleset::Classic, json!({"pieces": "I", "level": level, "inputs": "100"})))
    };
    assert_eq!((run_case(38), run_case(39)), (15, 11));
}

#[test]
fn hard_drop_is_disabled_in_versus_and_keeps_its_order_within_a_tick() {
    assert!(run_scenario(Ruleset::Classic, json!({"pieces": "O", "inputs": "1H"})).locks.is_empty());
    let get_lock_column = |inputs| {
        let scenario = json!({"pieces": "O", "inputs": inputs});
        run_scenario_with(Ruleset::Classic, scenario, |rules| rules.hard_drop = true).locks[0].cells[0].0
    };
    assert_eq!((get_lock_column("1LH"), get_lock_column("1HL")), (3, 4));
}

#[test]
fn casual_rules_score_only_hard_drops_and_use_the_level_before_the_clear() {
    let compute_score = |inputs, casual| {
        let scenario = json!({"pieces": "I", "inputs": inputs, "board": ["###....###"], "lines": 9});
        run_scenario_with(Ruleset::Classic, scenario, |rules| {
            (rules.hard_drop, rules.casual) = (true, casual)
        })
        .score
    };
    assert_eq!(
        [compute_score("60D", false), compute_score("60D", true), compute_score("1H", true)],
        [13 + 80, 40, 13 + 40]
    );
}

#[test]
fn a_piece_may_spawn_overlapping_and_move_out() {
    let make_scenario = |inputs| json!({"pieces": "O", "inputs": inputs, "board": vec!["....#....."; 20]});
    assert_eq!(run_scenario(Ruleset::Classic, make_scenario("1R 200")).top_out_tick, None);
    assert_eq!(run_scenario(Ruleset::Classic, make_scenario("200")).top_out_tick, Some(96));
}
