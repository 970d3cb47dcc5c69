use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use downstack_engine::scenario::{Scenario, ScenarioResult};
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, ErrorCode, apply_rule_overrides, deserialize_with_path};
use encoding_rs_io::DecodeReaderBytes;
use serde_json::{Map, Value, json};

use anyhow::{Result, anyhow};

const MAX_LINE_BYTES: u64 = 16 << 20;

/// An invalid line produces an error line, so that output lines correspond to input lines.
pub fn run() -> Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(io::stdin().lock()));
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let (mut line, mut failure_count) = (Vec::new(), 0);
    for line_number in 1.. {
        // The caller may wait for each result before it sends the next scenario.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        let result = match (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => break,
            MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Err(ErrorCode::TooLarge
                    .with_message(format!("A line may have at most {MAX_LINE_BYTES} bytes.")))
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => run_scenario(&line),
        };
        match result {
            Ok(result) => serde_json::to_writer(&mut output, &result)?,
            Err(error) => {
                failure_count += 1;
                eprintln!("line {line_number}: {error}");
                serde_json::to_writer(&mut output, &json!({ "error": error, "line": line_number }))?;
            }
        }
        writeln!(output)?;
    }
    output.flush()?;
    if failure_count == 0 {
        Ok(())
    } else {
        Err(anyhow!("{failure_count} of the scenarios could not be played"))
    }
}

fn run_scenario(line: &[u8]) -> Result<ScenarioResult, ApiError> {
    let mut fields: Map<String, Value> = WireFormat::Json.decode(line)?;
    let overrides = fields.remove("rules").map_or(Ok(Map::new()), deserialize_with_path)?;
    let scenario: Scenario = deserialize_with_path(Value::Object(fields))?;
    let rules = if overrides.is_empty() {
        scenario.default_rules()
    } else {
        apply_rule_overrides(scenario.default_rules(), overrides)?
    };
    scenario.run_simulation(rules).map_err(|error| ErrorCode::InvalidSetting.with_message(error.to_string()))
}
