use downstack_engine::*;
use serde_json::{Value, json};

use crate::{from_json, load_vectors, non_empty_array, run_scenario, sort_cells};

/// The vectors place a piece by the top-left corner of its box.
fn get_anchor_offset(shape: Shape) -> (i8, i8) {
    if shape == Shape::O { (0, -1) } else { (1, -1) }
}

fn find_turn(from: u8, to: u8) -> Turn {
    [Turn::Clockwise, Turn::Half, Turn::CounterClockwise][usize::from((to + 4 - from) % 4 - 1)]
}

#[test]
fn shapes_spawn_positions_and_bot_protocol_centres_match_the_reference() {
    let reference = load_vectors("modern_kicks");
    for (letter, shape) in Shape::LETTERS.chars().map(String::from).zip(Shape::SRS) {
        let (right, up) = get_anchor_offset(shape);
        for rotation in 0..4 {
            let placed = Piece { rotation, ..Piece::new(shape) }.place_at(right, up);
            let state = usize::from(rotation);
            assert_eq!(sort_cells(placed.cells()), from_json::<Vec<_>>(&reference["cells"][&letter][state]));
            assert_eq!(placed.cells().next(), Some(from_json(&reference["tbp_centre"][&letter][state])));
        }
        let (x, y): (i8, i8) = from_json(&reference["spawn_box"][&letter]);
        assert_eq!(Ruleset::Modern.spec().spawn, (x + right, y + up));
    }
}

#[test]
fn kick_tables_match_the_reference() {
    let mut checked_count = 0;
    for (system, groups) in load_vectors("modern_kicks")["kicks"].as_object().unwrap() {
        let kicks: Kicks = from_json(&json!(system));
        for (letters, turns) in groups.as_object().unwrap() {
            for (turn, tests) in turns.as_object().unwrap() {
                let (from, to) = (turn.as_bytes()[0] - b'0', turn.as_bytes()[2] - b'0');
                for letter in letters.chars() {
                    let actual = kicks.kick_offsets(from_json(&json!(letter)), from, find_turn(from, to));
                    assert_eq!(actual, &from_json::<Vec<(i8, i8)>>(tests)[1..], "{system} {letter} {turn}");
                    checked_count += 1;
                }
            }
        }
    }
    assert_eq!(checked_count, 6 * (8 + 12));
}

#[test]
fn turns_and_spins_match_the_reference() {
    for case in non_empty_array(&load_vectors("modern_rotations")["cases"]) {
        let field = Field::from_rows(10, &from_json::<Vec<String>>(&case["board"])).unwrap();
        let shape = from_json(&case["piece"]);
        let parse_position = |position: &Value| {
            let piece = Piece { rotation: from_json(&position["state"]), ..Piece::new(shape) };
            piece
                .place_at(from_json(&position["x"]), from_json(&position["y"]))
                .with_offset(get_anchor_offset(shape).0, get_anchor_offset(shape).1)
        };
        let turn = match case["turn"].as_str().unwrap() {
            "cw" => Turn::Clockwise,
            "ccw" => Turn::CounterClockwise,
            _ => Turn::Half,
        };
        let turned = from_json::<Kicks>(&case["system"]).try_turn(&field, parse_position(case), turn);
        let expected = &case["result"];
        assert_eq!(turned.is_none(), expected.is_null(), "{case}");
        let Some(turned) = turned else { continue };
        assert_eq!(
            (turned.placed, turned.kick_index),
            (parse_position(expected), from_json(&expected["test"])),
            "{case}"
        );
        assert_eq!(sort_cells(turned.placed.cells()), from_json::<Vec<_>>(&expected["cells"]), "{case}");
        let is_resting = field.find_landing(turned.placed) == turned.placed;
        assert_eq!(is_resting.then_some(turned.spin), from_json(&expected["spin"]), "{case}");
    }
}

#[test]
fn a_whole_board_turns_as_the_reference_does() {
    for case in non_empty_array(&load_vectors("modern_rotations")["cases"])
        .iter()
        .filter(|case| !case["result"].is_null())
    {
        let (letter, state) = (case["piece"].as_str().unwrap(), from_json::<usize>(&case["state"]));
        let (right, up): (i8, i8) = from_json(&load_vectors("modern_kicks")["tbp_centre"][letter][state]);
        let key = json!({"cw": "1A", "ccw": "1B", "180": "1F"})[case["turn"].as_str().unwrap()].clone();
        let orientation = ["north", "east", "south", "west"][state];
        let (x, y) = (from_json::<i8>(&case["x"]) + right, from_json::<i8>(&case["y"]) + up);
        let scenario = json!({
            "pieces": letter, "inputs": key, "kicks": case["system"], "board": case["board"],
            "piece": {"type": letter, "orientation": orientation, "x": x, "y": y},
        });
        let cells = run_scenario(Ruleset::Modern, scenario).piece.unwrap().cells;
        assert_eq!(cells, from_json::<Vec<_>>(&case["result"]["cells"]), "{case}");
    }
}

fn record_clear_step(streak: &mut Streak, table: AttackTable, step: &[Value]) -> u16 {
    streak
        .record_clear(table, (1 << from_json::<u8>(&step[0])) - 1, from_json(&step[1]), from_json(&step[2]))
        .attack
}

#[test]
fn guideline_attack_matches_the_reference() {
    for sequence in non_empty_array(&load_vectors("modern_attack_sequences")["guideline"]) {
        let mut streak = Streak::default();
        for step in non_empty_array(sequence) {
            assert_eq!(
                record_clear_step(&mut streak, AttackTable::Guideline, non_empty_array(step)),
                step[3],
                "{step} of {sequence}"
            );
        }
    }
}

#[test]
fn multiplier_attack_cancelling_and_rising_match_the_reference() {
    let rules = Rules::versus(Ruleset::Modern);
    for sequence in non_empty_array(&load_vectors("modern_attack_sequences")["multiplier"]) {
        let (mut streak, mut garbage) = (Streak::default(), Garbage::new(2));
        for event in non_empty_array(sequence) {
            let tick: Tick = from_json(&event[1]);
            if event[0] == "in" {
                let ready_tick = tick + Tick::from(rules.garbage_delay_ticks);
                garbage.receive_attack(
                    1,
                    Some(0),
                    PendingGarbage { rows: from_json(&event[2]), holes: 1, ready_tick },
                );
                continue;
            }
            let attack =
                record_clear_step(&mut streak, AttackTable::Multiplier, &non_empty_array(event)[2..]);
            let sent = garbage.cancel_rows(attack);
            let cap = if event[2] == 0 { rules.garbage_cap.into() } else { 0 };
            let risen: u16 = garbage.take_ready_rows(tick, cap).map(|rising| rising.rows).sum();
            let actual = json!([attack, sent, risen, garbage.pending_rows()]);
            assert_eq!(non_empty_array(&actual), &non_empty_array(event)[5..], "{event} of {sequence}");
        }
    }
}

#[test]
fn combo_and_gravity_tables_match_the_reference() {
    let tables = load_vectors("modern_tables");
    for (clears, bonus) in (0..).zip(non_empty_array(&tables["guideline_combo"])) {
        let mut streak = Streak { clear_count: clears, ..Streak::default() };
        assert_eq!(streak.record_clear(AttackTable::Guideline, 1, Spin::None, false).attack, *bonus);
    }
    for row in non_empty_array(&tables["multiplier_grid"]) {
        for (clears, attack) in (0..).zip(non_empty_array(&row["by_combo"])) {
            let mut streak = Streak {
                clear_count: clears,
                difficult_count: from_json::<bool>(&row["b2b"]).into(),
                attack_remainder: 0,
            };
            let step = [row["rows"].clone(), row["spin"].clone(), json!(false)];
            assert_eq!(record_clear_step(&mut streak, AttackTable::Multiplier, &step), *attack, "{row}");
        }
    }
    let rules = Rules::solo(Ruleset::Modern, SoloMode::Marathon);
    for (level, gravity) in (1..).zip(non_empty_array(&tables["gravity_rows_per_tick_times_65536"])) {
        assert_eq!(rules.compute_gravity(level, 0), *gravity);
    }
}
