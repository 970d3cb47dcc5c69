use serde_json::Value;

#[track_caller]
pub fn expect_string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected a string, found {value}")).into()
}

/// Collects `field` from every element of the array `rows`.
#[track_caller]
pub fn collect_column(rows: &Value, field: &str) -> Value {
    let rows = rows.as_array().unwrap_or_else(|| panic!("expected an array, found {rows}"));
    rows.iter().map(|row| row[field].clone()).collect()
}
