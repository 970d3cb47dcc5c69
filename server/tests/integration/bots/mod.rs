//! The `perft`, `arena` and `bot --tbp` commands, and the manual's Python bot.

mod arena;
mod online;

use std::path::Path;
use std::process::{Command, Output};

use crate::harness::EXECUTABLE;

fn build_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(EXECUTABLE);
    command.args(arguments);
    command
}

/// The command line of the mock engine. `mode` selects its failure, and it appends its process ids to `pid_file`.
fn format_engine_command(mode: &str, pid_file: &Path) -> String {
    format!(
        "python3 '{}/tests/integration/bots/engine.py' {mode} '{}'",
        env!("CARGO_MANIFEST_DIR"),
        pid_file.display()
    )
}

fn assert_processes_exited(pid_file: &Path) {
    let pids = std::fs::read_to_string(pid_file).unwrap().split_whitespace().collect::<Vec<_>>().join(",");
    let listing = Command::new("ps")
        .args(["-o", "stat=", "-p", &format!("{pids},{}", std::process::id())])
        .output()
        .unwrap();
    let running_count =
        decode_utf8(&listing.stdout).split_whitespace().filter(|state| !state.starts_with('Z')).count();
    assert_eq!(running_count, 1, "some of the processes {pids} are still running");
}

fn decode_utf8(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn expect_failure(output: &Output) -> &str {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    decode_utf8(&output.stderr)
}

#[test]
fn perft_prints_the_count_first_and_names_an_invalid_piece() {
    let run_perft = |queue| build_command(&["perft", queue]).output().unwrap();
    assert!(decode_utf8(&run_perft("IOLJS").stdout).starts_with("3497187 "));
    assert!(expect_failure(&run_perft("IOX")).contains("'X' is not a piece"));
    assert!(expect_failure(&run_perft("")).contains("1 to 9 pieces"));
}
