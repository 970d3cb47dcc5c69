use downstack_engine::*;
use serde_json::json;

use crate::{from_json, get_min_y, load_vectors, non_empty_array, run_scenario, sort_cells};

#[test]
fn chains_and_their_points_match_the_reference() {
    for case in non_empty_array(&load_vectors("cascade_cases")["cases"]) {
        let scenario = json!({
            "pieces": "", "inputs": "", "board": case["board"],
            "lines": case["lines_before"], "streak": case["streak_before"],
        });
        let result = run_scenario(Ruleset::Cascade, scenario);
        let rows: u32 = from_json::<Vec<u32>>(&case["rows_per_step"]).iter().sum();
        assert_eq!(result.board, from_json::<Vec<String>>(&case["result"]), "{case}");
        assert_eq!(result.lines, from_json::<u32>(&case["lines_before"]) + rows, "{case}");
        assert_eq!(
            result.score,
            from_json::<u32>(&case["clear_points"]) + from_json::<u32>(&case["fall_points"]),
            "{case}"
        );
    }
}

#[test]
fn shapes_and_speeds_match_the_reference() {
    let tables = load_vectors("cascade_tables");
    for set in ShapeSet::ALL {
        assert_eq!(
            non_empty_array(&tables["shapes"]).iter().filter(|shape| shape["set"] == json!(set)).count(),
            set.shapes().len()
        );
    }
    let (x, y): (i8, i8) = from_json(&tables["spawn_pivot"]);
    for shape in non_empty_array(&tables["shapes"]) {
        for (turns, state) in non_empty_array(&shape["states"]).iter().enumerate() {
            let expected = sort_cells(
                from_json::<Vec<(i8, i8)>>(state).into_iter().map(|(right, up)| (right + x, up + y)),
            );
            let turned = json!({"pieces": [shape["name"]], "inputs": "1B 1 ".repeat(turns)});
            assert_eq!(run_scenario(Ruleset::Cascade, turned).piece.unwrap().cells, expected, "{shape}");
            let dealt =
                json!({"pieces": [format!("{}:{turns}", shape["name"].as_str().unwrap())], "inputs": ""});
            assert_eq!(run_scenario(Ruleset::Cascade, dealt).piece.unwrap().cells, expected, "{shape}");
        }
        let board = run_scenario(Ruleset::Cascade, json!({"pieces": [shape["name"]], "inputs": "1H"})).board;
        assert!(board[0].contains(shape["colour"].as_str().unwrap()), "{shape}");
    }
    for (level, ticks) in (0..).zip(non_empty_array(&tables["ticks_per_row_by_level"])) {
        let run_case = |ticks: u32| {
            get_min_y(&run_scenario(
                Ruleset::Cascade,
                json!({"pieces": "O", "level": level, "inputs": ticks.to_string()}),
            ))
        };
        assert_eq!(
            (run_case(from_json::<u32>(ticks) - 1), run_case(from_json(ticks))),
            (19, 18),
            "level {level}"
        );
    }
}

#[test]
fn each_step_of_a_chain_pauses_play_for_42_ticks() {
    let board = ["r.........", "bbbb..bbbb", ".ggggggggg"];
    let run_case = |ticks: u32| {
        run_scenario(
            Ruleset::Cascade,
            json!({"pieces": "OT", "board": board, "inputs": format!("1H {ticks}")}),
        )
    };
    assert_eq!([41, 42].map(|ticks| run_case(ticks).lines), [1, 2]);
    assert_eq!([83, 84].map(|ticks| run_case(ticks).piece.is_some()), [false, true]);
    assert_eq!(run_case(84).locks[0].rows, 2);
}

#[test]
fn soft_drop_takes_three_ticks_a_row_and_a_blocked_step_locks() {
    let result = run_scenario(Ruleset::Cascade, json!({"pieces": "O", "inputs": "60D"}));
    assert_eq!((result.locks[0].tick, result.score), (59, 19));
}

fn make_swap_event(sent_tick: Tick) -> RemoteEvent {
    RemoteEvent { sent_tick, kind: RemoteEventKind::Swap { ticks: 900 } }
}

/// Returns a board that has cleared three rows on tick 0.
fn create_board_with_small_swap() -> BoardStream {
    let mut stream = BoardStream {
        board: Board::new(Rules::versus(Ruleset::Cascade), Handling::default(), 2, Some(1)),
        inbox: [].into(),
    };
    let mut events = Vec::new();
    let columns = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5_i8];
    stream.board.push_deal(Deal::One(Piece::new(Shape::I3)));
    stream.board.spawn_first_piece(0, &mut events);
    for shift in columns {
        stream.board.push_deal(Deal::EachSet([Shape::Mono, Shape::I3, Shape::X].map(Piece::new)));
        let sideways =
            std::iter::repeat_n(if shift < 0 { Key::Left } else { Key::Right }, shift.unsigned_abs().into());
        for key in sideways.chain([Key::HardDrop]) {
            stream.board.press_key(key, &mut events);
            stream.board.release_key(key);
        }
    }
    assert!(events.contains(&Event::SwapTriggered { ticks: 900 }));
    assert!(events.contains(&Event::Attacked { target: 1, rows: 3, received_rows: 0 }));
    stream
}

#[test]
fn triple_clear_gives_small_shapes_for_fifteen_seconds() {
    let mut board = create_board_with_small_swap().board;
    assert_eq!(board.previews().next(), Some(Piece::new(Shape::Mono)));
    (0..899).for_each(|_| board.finish_tick(&mut Vec::new()));
    assert!(board.shape_swap().is_some());
    board.finish_tick(&mut Vec::new());
    assert!(board.shape_swap().is_none());
}

#[test]
fn later_swap_wins_and_a_tie_keeps_small_shapes() {
    for (sent_tick, preview) in [(0, Shape::Mono), (1, Shape::X)] {
        let mut stream = create_board_with_small_swap();
        (0..5).for_each(|_| stream.board.finish_tick(&mut Vec::new()));
        stream.inbox.push_back(make_swap_event(sent_tick));
        stream.apply_input(Input::ApplyRemoteEvent, &mut Vec::new()).unwrap();
        assert_eq!(stream.board.previews().next(), Some(Piece::new(preview)));
    }
}

#[test]
fn grey_rows_are_never_cancelled_and_rise_before_the_next_piece() {
    let mut stream = create_board_with_small_swap();
    stream.board.finish_tick(&mut Vec::new());
    stream.inbox.push_back(RemoteEvent {
        sent_tick: 0,
        kind: RemoteEventKind::Attack { from: 1, rows: 1, holes: 0b101, received_rows: 0 },
    });
    stream.apply_input(Input::ApplyRemoteEvent, &mut Vec::new()).unwrap();
    (0..42).for_each(|_| stream.board.finish_tick(&mut Vec::new()));
    assert_eq!(stream.board.field().to_rows(), [".#.#######"]);
}
