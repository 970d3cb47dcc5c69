use downstack_engine::*;
use serde_json::json;

use crate::{from_json, get_min_x, get_min_y, load_vectors, non_empty_array, run_scenario};

#[test]
fn speeds_and_points_match_the_reference() {
    let tables = load_vectors("arcade_tables");
    for level in 0..8 {
        let ticks: u32 = from_json(&tables["ticks_per_row"][level.min(5)]);
        let run_case = |ticks: u32| {
            get_min_y(&run_scenario(
                Ruleset::Arcade,
                json!({"pieces": "O", "lines": level * 10, "inputs": ticks.to_string()}),
            ))
        };
        assert_eq!((run_case(ticks - 1), run_case(ticks)), (19, 18), "level {level}");
        for (rows, points) in non_empty_array(&tables["points_by_level"][level.min(3)]).iter().enumerate() {
            let scenario = json!({"pieces": "", "inputs": "", "lines": level * 10 + 9, "board": vec!["##########"; rows]});
            assert_eq!(
                run_scenario(Ruleset::Arcade, scenario).score,
                *points,
                "{rows} rows at level {level}"
            );
        }
    }
}

#[test]
fn nudge_kick_moves_one_cell_and_only_from_a_wall() {
    let turn_piece = |letter, x, board| {
        let piece = json!({"orientation": "east", "x": x, "y": 2});
        let make_scenario =
            |inputs| json!({"pieces": letter, "inputs": inputs, "piece": piece, "board": board});
        let (before, simulate) = (
            run_scenario(Ruleset::Arcade, make_scenario("1")),
            run_scenario(Ruleset::Arcade, make_scenario("1A")),
        );
        (before.piece != simulate.piece).then(|| get_min_x(&simulate))
    };
    assert_eq!(turn_piece("T", 0, vec![]), Some(0));
    assert_eq!(turn_piece("I", 0, vec![]), None, "it would need two cells");
    assert_eq!(turn_piece("T", 4, vec!["...#......"; 4]), None);
}

#[test]
fn locking_with_a_cell_above_the_top_loses() {
    let get_top_out_tick = |height| {
        run_scenario(
            Ruleset::Arcade,
            json!({"pieces": "O", "inputs": "1H", "board": vec!["....#....."; height]}),
        )
        .top_out_tick
    };
    assert_eq!((get_top_out_tick(18), get_top_out_tick(19)), (None, Some(0)));
}
