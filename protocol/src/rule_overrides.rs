//! Merges the partial rules of a request or a scenario into a ruleset's defaults.

use downstack_engine::Rules;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{ApiError, ErrorCode};

/// Returns `rules` with the fields in `overrides` replaced.
pub fn apply_rule_overrides(rules: Rules, overrides: Map<String, Value>) -> Result<Rules, ApiError> {
    let mut fields = serde_json::json!(rules);
    overrides.into_iter().for_each(|(field, value)| fields[field] = value);
    let merged: Rules = deserialize_with_path(fields)?;
    if merged.ruleset != rules.ruleset {
        return Err(make_field_error("ruleset".into(), "it is chosen beside the rules, not in them"));
    }
    Ok(merged)
}

/// Deserializes `value`. An error names the invalid field.
pub fn deserialize_with_path<T: DeserializeOwned>(value: Value) -> Result<T, ApiError> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().next() {
        Some(_) => make_field_error(error.path().to_string(), error.inner()),
        None => ErrorCode::Malformed.with_message(error.inner().to_string()),
    })
}

fn make_field_error(field: String, reason: impl std::fmt::Display) -> ApiError {
    ApiError { message: format!("{field}: {reason}"), code: ErrorCode::InvalidSetting, field: Some(field) }
}
