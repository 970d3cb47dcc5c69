//! The fixtures that release 0.1.0 recorded in `tests/fixtures/v3`. A later release may add to them, but must not
//! remove or change anything.

mod database;
mod messages;
mod saved_rooms;

use std::fs::File;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/v3").join(name)
}

fn read_json<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(get_fixture_path(name)).unwrap()).unwrap()
}

/// Decompresses the recorded database into `data_directory`.
fn copy_database(data_directory: &Path) {
    let mut recorded = GzDecoder::new(File::open(get_fixture_path("downstack.sqlite.gz")).unwrap());
    let mut copy = File::create(data_directory.join("downstack.sqlite")).unwrap();
    std::io::copy(&mut recorded, &mut copy).unwrap();
}

/// Lists each part of `expected` that `actual` lacks or has changed. `actual` may have additional object keys.
/// A missing key differs from a null one, so that a renamed `Option` field is detected.
fn find_differences(path: &str, actual: Option<&Value>, expected: &Value) -> Vec<String> {
    match (actual, expected) {
        (None, _) => vec![format!("{path} is missing")],
        (Some(Value::Object(actual)), Value::Object(expected)) => expected
            .iter()
            .flat_map(|(key, value)| find_differences(&format!("{path}/{key}"), actual.get(key), value))
            .collect(),
        (Some(Value::Array(actual)), Value::Array(expected)) if actual.len() == expected.len() => expected
            .iter()
            .enumerate()
            .flat_map(|(index, value)| find_differences(&format!("{path}/{index}"), actual.get(index), value))
            .collect(),
        (Some(actual), _) if actual == expected => Vec::new(),
        (Some(actual), _) => vec![format!("{path} is {actual}, expected {expected}")],
    }
}

#[track_caller]
fn assert_superset(path: &str, actual: &Value, expected: &Value) {
    let differences = find_differences(path, Some(actual), expected);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn comparison_allows_added_keys_and_reports_missing_or_changed_values() {
    let expected = json!({"host": null, "wins": [1, 0]});
    let compare = |actual: Value| find_differences("room", Some(&actual), &expected);
    assert_eq!(compare(json!({"host": null, "wins": [1, 0], "added": 1})), [""; 0]);
    assert_eq!(
        compare(json!({"owner": null, "wins": [1, 2]})),
        ["room/host is missing", "room/wins/1 is 2, expected 0"]
    );
    assert_eq!(compare(json!({"host": null, "wins": [1, 0, 0]})), ["room/wins is [1,0,0], expected [1,0]"]);
}
