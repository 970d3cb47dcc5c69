use std::process::{Command, Output, Stdio};

use downstack_testkit::wait_until;
use serde_json::{Value, json};

use super::{assert_processes_exited, build_command, decode_utf8, expect_failure, format_engine_command};

fn build_arena_command(game_count: &str, arguments: &[&str]) -> Command {
    build_command(&[&["arena", "--games", game_count, "--think-ms", "1"], arguments].concat())
}

fn parse_report(output: &Output) -> Value {
    serde_json::from_str(decode_utf8(&output.stdout).lines().last().unwrap()).unwrap()
}

#[test]
fn engine_tracks_the_board_through_garbage_in_both_seats_and_the_replays_verify() {
    let directory = tempfile::tempdir().unwrap();
    let (pid_file, replay_directory) = (directory.path().join("ids"), directory.path().join("games"));
    let output = build_arena_command(
        "2",
        &[
            "--replays",
            replay_directory.to_str().unwrap(),
            &format_engine_command("correct", &pid_file),
            "builtin",
        ],
    )
    .output()
    .unwrap();
    let (report, log) = (parse_report(&output), decode_utf8(&output.stderr));
    assert_eq!((&report["wins"], &report["names"]), (&json!([0, 2]), &json!(["Mock", "builtin"])), "{log}");
    // The mock resigns when its stack is high, which is the only expected failure.
    assert!(
        log.lines().all(|line| line.starts_with("start") || line.ends_with("suggested no move")),
        "{log}"
    );
    assert_eq!(
        log.lines().filter(|&line| line == "start").count(),
        2,
        "only garbage restarts the engine: {log}"
    );
    assert!(log.contains("start, with garbage"));
    let [engine_pieces, builtin_pieces] = [0, 1].map(|side| report["pieces"][side].as_u64().unwrap());
    assert!(engine_pieces > 20 && engine_pieces.abs_diff(builtin_pieces) <= 2, "{report}");
    for (game, seat) in [(1, 1), (2, 0)] {
        let file = std::fs::read(replay_directory.join(format!("arena-{game}.downstack"))).unwrap();
        let replay = downstack_protocol::Replay::from_file(&file).unwrap();
        assert_eq!((replay.verify_result(|_, _| {}), replay.verdict.winner), (Ok(()), Some(seat)));
    }
    assert_processes_exited(&pid_file);
}

#[test]
fn a_faulty_engine_forfeits_with_the_cause_and_leaves_no_process() {
    for (mode, game_count, cause) in [
        ("crash", 2, "crashed (exit status: 3)"),
        ("hang", 1, "hung: no `suggestion` message came within 5 s"),
        ("junk", 1, "printed junk: \"Segmentation fault (not really)\""),
        ("illegal", 1, "suggested an illegal move: {\"location\""),
        ("refuse", 1, "refused to play: \"unsupported_rules\""),
        ("resign", 1, "suggested no move"),
    ] {
        let pid_file = tempfile::NamedTempFile::new().unwrap();
        let output = build_arena_command(
            &game_count.to_string(),
            &["builtin", &format_engine_command(mode, pid_file.path())],
        )
        .output()
        .unwrap();
        assert_eq!(
            decode_utf8(&output.stderr).matches(&format!("Mock forfeits: it {cause}")).count(),
            game_count,
            "{output:?}"
        );
        assert_eq!(
            (&parse_report(&output)["wins"], &parse_report(&output)["forfeits"]),
            (&json!([game_count, 0]), &json!([0, game_count]))
        );
        assert_processes_exited(pid_file.path());
    }
}

#[test]
fn non_engine_program_forfeits_and_a_missing_one_is_an_error() {
    for (command, cause) in [("true", "crashed"), ("yes", "printed junk"), ("cat /dev/zero", "printed junk")]
    {
        let output = build_arena_command("1", &[command, "builtin"]).output().unwrap();
        assert!(
            decode_utf8(&output.stderr).contains(cause) && parse_report(&output)["wins"] == json!([0, 1]),
            "{output:?}"
        );
    }
    assert!(
        expect_failure(&build_arena_command("1", &["builtin", "./nothing"]).output().unwrap())
            .contains("could not start \"./nothing\"")
    );
}

#[tokio::test]
async fn interrupted_arena_reports_partial_results_and_stops_its_engines() {
    let pid_file = tempfile::NamedTempFile::new().unwrap();
    let mut arena =
        build_arena_command("1000", &["builtin", &format_engine_command("correct", pid_file.path())]);
    let child = arena.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the engine to start", async || std::fs::read(&pid_file).unwrap(), |pids| !pids.is_empty())
        .await;
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && parse_report(&output)["wins"].is_array());
    assert_processes_exited(pid_file.path());
}
