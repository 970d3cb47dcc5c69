use std::process::Command;

fn run_and_read_stderr(arguments: &[&str]) -> String {
    let program = env!("CARGO_BIN_EXE_downstack-desktop");
    let output = Command::new(program).args(arguments).env_remove("DISPLAY").output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn invalid_options_are_reported_before_a_window_opens() {
    assert!(run_and_read_stderr(&["--queue", "chess"]).contains("`modern`"));
    assert!(run_and_read_stderr(&["--join", "1", "--watch", "2"]).contains("cannot be used with"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_display_is_reported() {
    assert!(run_and_read_stderr(&[]).contains("DISPLAY is not set"));
}
