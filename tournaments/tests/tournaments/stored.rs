//! Golden tests of stored data. If one fails, change the code and not the fixture.

use std::fmt::Write;

use downstack_tournaments::*;
use serde_json::Value;

use crate::harness::*;

/// A view may gain fields, but not lose or change one.
fn assert_json_subset(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (_, Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(key, value)| assert_json_subset(&actual[key], value, &format!("{path}.{key}")));
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_json_subset(actual, expected, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

#[test]
fn stored_logs_still_give_the_same_views() {
    for (log, view) in [
        (include_str!("../data/double.log.jsonl"), include_str!("../data/double.view.json")),
        (include_str!("../data/swiss.log.jsonl"), include_str!("../data/swiss.view.json")),
    ] {
        let events: Vec<Event> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let actual = serde_json::to_value(replay_events(&events).build_view()).unwrap();
        assert_json_subset(&actual, &serde_json::from_str(view).unwrap(), "view");
    }
}

/// Formats one line for each round, with each set's id and its seeds when the better seed always wins.
fn format_layouts() -> String {
    let mut text = String::new();
    let (single, double, round_robin) = (Format::Single, Format::Double, Format::RoundRobin);
    for (format, size) in
        [(single, 13), (double, 2), (double, 7), (double, 128), (round_robin, 5), (round_robin, 8)]
    {
        let mut harness = Harness::start_new(format, size);
        harness.play_to_end(pick_better_seed);
        writeln!(text, "# {format:?} of {size}").unwrap();
        for round in harness.build_view().sets.chunk_by(|a, b| (a.section, a.round) == (b.section, b.round)) {
            let sets: Vec<_> =
                round.iter().map(|set| format!("{}:{}", set.id, set.players.join("-"))).collect();
            writeln!(text, "{:?} {} {}", round[0].section, round[0].round, sets.join(" ").replace('P', ""))
                .unwrap();
        }
    }
    text
}

#[test]
fn layouts_never_change() {
    assert_eq!(format_layouts(), include_str!("../data/layouts.txt"));
}
