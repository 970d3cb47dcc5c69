//! The rules, checked against recorded references (`tests/load_vectors`) and as named behaviours.

mod arcade;
mod cascade;
mod classic;
mod colourful;
mod game;
mod handling;
mod modern;
mod modern_vectors;
mod options;
mod teams;

use downstack_engine::scenario::{Scenario, ScenarioResult};
use downstack_engine::{Rules, Ruleset};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn load_vectors(name: &str) -> Value {
    let path = format!("{}/tests/vectors/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn from_json<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

/// Panics if `list` is empty, so that no loop over test vectors passes vacuously.
fn non_empty_array(list: &Value) -> &[Value] {
    list.as_array().filter(|list| !list.is_empty()).unwrap()
}

fn run_scenario_with(
    ruleset: Ruleset,
    mut scenario: Value,
    adjust: impl FnOnce(&mut Rules),
) -> ScenarioResult {
    scenario["ruleset"] = json!(ruleset);
    let scenario: Scenario = from_json(&scenario);
    let mut rules = scenario.default_rules();
    adjust(&mut rules);
    scenario.run_simulation(rules).unwrap()
}

fn run_scenario(ruleset: Ruleset, scenario: Value) -> ScenarioResult {
    run_scenario_with(ruleset, scenario, |_| {})
}

fn sort_cells(cells: impl IntoIterator<Item = (i8, i8)>) -> Vec<(i8, i8)> {
    let mut cells: Vec<_> = cells.into_iter().collect();
    cells.sort_unstable();
    cells
}

fn get_min_x(result: &ScenarioResult) -> i8 {
    result.piece.as_ref().unwrap().cells[0].0
}

fn get_min_y(result: &ScenarioResult) -> i8 {
    result.piece.as_ref().unwrap().cells.iter().map(|cell| cell.1).min().unwrap()
}
