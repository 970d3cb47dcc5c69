//! The commands other than `arena`, `perft` and `bot --tbp`, and the sources of configuration.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use downstack_testkit::{Launcher, Postgres, ServerProcess, expect_string};
use serde_json::{Value, json};

use crate::harness::{EXECUTABLE, start_process};

fn spawn_command(arguments: &[&str]) -> Child {
    spawn_command_with_variables(&[], arguments)
}

fn spawn_command_with_variables(variables: &[(&str, &str)], arguments: &[&str]) -> Child {
    let mut command = Command::new(EXECUTABLE);
    command
        .envs(variables.iter().copied())
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn run_sim(input: &[u8]) -> (Vec<Value>, Output) {
    let mut child = spawn_command(&["sim"]);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect(), output)
}

const SINGLE_CLEAR_SCENARIO: &str =
    r####"{"ruleset": "modern", "pieces": "IO", "inputs": "2 1H", "board": ["#.........", "###....###"]}"####;

#[test]
fn sim_responds_in_the_documented_format() {
    let (responses, output) = run_sim(SINGLE_CLEAR_SCENARIO.as_bytes());
    let expected = json!({
        "locks": [{"tick": 2, "cells": [[3, 0], [4, 0], [5, 0], [6, 0]], "rows": 1}],
        "board": ["#........."], "score": 138, "lines": 1, "level": 1, "attack": 0, "top_out_tick": null,
        "piece": {"cells": [[4, 19], [4, 20], [5, 19], [5, 20]]},
    });
    assert_eq!((responses, output.status.success()), (vec![expected], true));
}

#[test]
fn sim_plays_every_ruleset_and_keeps_ticking_when_the_pieces_are_exhausted() {
    let rows = [
        ("modern", "....##...."),
        ("classic", "....##...."),
        ("cascade", "....kk...."),
        ("colourful", ".....RR....."),
        ("nightmare", ".....RR....."),
        ("arcade", "....##...."),
    ];
    let scenarios =
        rows.map(|(ruleset, _)| json!({"ruleset": ruleset, "pieces": "O", "inputs": "600D"}).to_string());
    let (responses, _) = run_sim(scenarios.join("\n").as_bytes());
    let actual: Vec<_> =
        responses.iter().map(|response| (response["board"].clone(), response.get("piece"))).collect();
    assert_eq!(actual, rows.map(|(_, row)| (json!([row, row]), None)));
}

#[test]
fn sim_accepts_a_byte_order_mark_crlf_and_utf16() {
    let text = format!("\u{feff}{SINGLE_CLEAR_SCENARIO}\r\n\r\n{SINGLE_CLEAR_SCENARIO}\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected_responses =
        run_sim(format!("{SINGLE_CLEAR_SCENARIO}\n{SINGLE_CLEAR_SCENARIO}").as_bytes()).0;
    assert_eq!(
        (expected_responses.len(), run_sim(text.as_bytes()).0, run_sim(&utf16).0),
        (2, expected_responses.clone(), expected_responses)
    );
}

#[test]
fn sim_reports_an_invalid_line_with_its_cause_and_continues() {
    let invalid_cases = [
        (json!({"ruleset": "chess"}), "ruleset"),
        (json!({"pieces": "IQ"}), "\"Q\" is not a piece"),
        (json!({"inputs": "3L x"}), "\"x\" is not a tick count"),
        (json!({"inputs": "99999999999"}), "more than 10000000 ticks"),
        (json!({"board": ["###"]}), "should have 10 cells"),
        (json!({"level": 0}), "level must be from 1"),
        (json!({"piece": {"orientation": "north", "x": 127, "y": -128}}), "overlaps"),
        (json!({"rules": {"previews": 9}}), "previews must be from 0 to 5"),
    ];
    let lines = invalid_cases.iter().map(|(changes, _)| {
        let mut scenario: Value = serde_json::from_str(SINGLE_CLEAR_SCENARIO).unwrap();
        scenario.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        format!("{scenario}\n")
    });
    let (responses, output) = run_sim((lines.collect::<String>() + SINGLE_CLEAR_SCENARIO).as_bytes());
    for (line, (response, (_, cause))) in responses.iter().zip(&invalid_cases).enumerate() {
        assert!(
            response["error"]["message"].as_str().unwrap().contains(cause) && response["line"] == line + 1,
            "{response}"
        );
    }
    assert_eq!((&responses[invalid_cases.len()]["score"], output.status.code()), (&json!(138), Some(1)));
}

#[test]
fn sim_responds_to_each_line_before_the_next_is_sent() {
    let mut child = spawn_command(&["sim"]);
    writeln!(child.stdin.as_ref().unwrap(), "{SINGLE_CLEAR_SCENARIO}").unwrap();
    assert!(
        BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .contains("\"score\":138")
    );
    assert!(child.wait().unwrap().success());
}

/// Starts the server with only these `variables` and `arguments`.
async fn launch_server(variables: &[(&str, &str)], arguments: &[&str]) -> ServerProcess {
    Launcher::new(EXECUTABLE).without_default_flags().with_variables(variables).start(arguments).await
}

async fn run_serve_command(data_directory: &str) -> ServerProcess {
    launch_server(&[], &["serve", "--listen", "127.0.0.1:0", "--data", data_directory]).await
}

fn run_expecting_failure(arguments: &[&str]) -> String {
    let output = spawn_command(arguments).wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn two_bot_commands_play_their_sets_with_garbage_and_leave() {
    let process = start_process(&[]).await;
    let (server, origin) = (process.server, process.server.origin());
    let code = &server.create_room(json!({"first_to": 1, "rules": {"attack_percent": 400}})).await;
    let bots = ["10", "1"].map(|level| {
        spawn_command(&["bot", "--server", &origin, "--room", code, "--level", level, "--sets", "2"])
    });
    assert!(bots.into_iter().all(|bot| bot.wait_with_output().unwrap().status.success()));
    let room = server.expect_success(&format!("rooms/{code}"), "", Value::Null).await;
    assert_eq!((&room["status"], &room["games"][1]["winner"]), (&json!("finished"), &json!("Bot 10")));
}

#[tokio::test]
async fn unknown_room_busy_port_and_stopped_server_each_report_their_cause() {
    let process = start_process(&[]).await;
    let origin = process.server.origin();
    assert!(
        run_expecting_failure(&["bot", "--server", &origin, "--room", "123"])
            .contains("no room with that code")
    );
    assert!(
        run_expecting_failure(&["--listen", origin.trim_start_matches("http://")])
            .contains("Another program has that port")
    );
    drop(process);
    assert!(
        run_expecting_failure(&["bot", "--server", &origin, "--room", "123"]).contains("could not reach")
    );
}

#[tokio::test]
async fn game_survives_a_restart_an_online_backup_and_a_move_to_postgres() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name).to_str().unwrap().to_owned();
    let (data_directory, restored) = (get_path("my data? 100%"), get_path("restored"));
    let process = run_serve_command(&data_directory).await;
    let (server, token) = (process.server, process.server.create_session("Host").await);
    let settings = json!({"first_to": 1, "bots": [1, 10], "rules": {"time_limit_seconds": 2}});
    let code = expect_string(&server.expect_success("rooms", &token, settings).await["code"]);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    let route = format!(
        "games/{}/replay",
        expect_string(&server.get_json(&format!("rooms/{code}")).await["games"][0]["id"])
    );
    assert_eq!(server.fetch_bytes(&route, "").await.0, 404, "a running game's seed is secret");
    tokio::time::sleep(std::time::Duration::from_secs(7)).await;
    let (status, file) = server.fetch_bytes(&route, "").await;
    assert_eq!(status, 200);

    let backup = ["backup", "--data", &data_directory, &get_path("backup")];
    assert!(spawn_command(&backup).wait().unwrap().success());
    assert!(run_expecting_failure(&backup).contains("exists"), "a backup never replaces a file");
    assert!(
        run_expecting_failure(&["backup", "--data", &get_path("nowhere"), &get_path("empty")])
            .contains("cannot use the database in")
    );
    let restore = ["restore", &get_path("backup"), "--data", &restored];
    assert!(spawn_command(&restore).wait().unwrap().success());
    assert!(run_expecting_failure(&restore).contains("already holds"), "a restore never replaces data");

    let postgres = Postgres::start();
    let move_arguments = ["move-to-postgres", &data_directory, "--database", &postgres.url()];
    assert!(run_expecting_failure(&move_arguments).contains("another server is using"));
    drop(process);
    assert!(spawn_command(&move_arguments).wait().unwrap().success());
    for storage_flags in [["--data", &data_directory], ["--data", &restored], ["--database", &postgres.url()]]
    {
        let serve_arguments = [["--listen", "127.0.0.1:0"], storage_flags].concat();
        let process = launch_server(&[], &serve_arguments).await;
        assert_eq!(process.server.fetch_bytes(&route, "").await, (200, file.clone()));
        assert!(process.server.expect_success("rooms", &token, json!({})).await["code"].is_string());
        assert!(run_expecting_failure(&serve_arguments).contains("another server is using"));
    }

    let replay = get_path("game.downstack");
    std::fs::write(&replay, &file).unwrap();
    let verified = spawn_command(&["replay", "verify", &replay]).wait_with_output().unwrap();
    assert!(verified.status.success() && String::from_utf8(verified.stdout).unwrap().contains("1. Bot 10"));
    std::fs::write(&replay, &file[..file.len() - 1]).unwrap();
    assert!(run_expecting_failure(&["replay", "verify", &replay]).contains("cut short or damaged"));
    assert!(
        run_expecting_failure(&["--listen", "127.0.0.1:0", "--data", &replay])
            .contains("Let this user write there, or choose another directory with --data")
    );
}

#[test]
fn unreachable_database_is_reported_without_its_secrets() {
    let directory = tempfile::tempdir().unwrap();
    let url = format!(
        "postgres://club:hunter2@localhost/games?host={}&sslpassword=hunter2",
        directory.path().display()
    );
    let stderr = run_expecting_failure(&["--listen", "127.0.0.1:0", "--database", &url]);
    assert!(stderr.contains("cannot use the database") && !stderr.contains("hunter2"), "{stderr}");
}

#[test]
fn nats_password_or_token_is_not_logged_at_trace_level() {
    let closed_address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for secret in ["club:hunter2", "hunter2"] {
        let (nats, database) =
            (format!("nats://{secret}@{closed_address}"), format!("postgres://{closed_address}/games"));
        let arguments = ["--listen", "127.0.0.1:0", "--database", &database, "--nats", &nats];
        let output =
            spawn_command_with_variables(&[("RUST_LOG", "trace")], &arguments).wait_with_output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(log.contains(&closed_address.port().to_string()) && !log.contains("hunter2"), "{log}");
    }
}

#[tokio::test]
async fn precedence_is_flag_then_variable_then_file_with_a_byte_order_mark() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("downstack.toml");
    let text = "\u{feff}listen = '127.0.0.1:0'\r\ndata = 'kept'\r\ninvite_origin = 'http://file'\r\n\
                replay-cap = 5\r\nwebhook-origin = ['http://127.0.0.1:1', 'http://127.0.0.1:2']\r\n";
    std::fs::write(&file, text).unwrap();
    let file = file.to_str().unwrap();
    let cases: [(&str, &[&str], &str); 3] = [
        ("", &[], "http://file"),
        ("http://variable", &["serve"], "http://variable"),
        ("http://variable", &["--invite-origin", "http://flag"], "http://flag"),
    ];
    for (variable, arguments, expected) in cases {
        let variables = [("DOWNSTACK_CONFIG", file), ("DOWNSTACK_INVITE_ORIGIN", variable)];
        let process = launch_server(&variables, arguments).await;
        let server = process.server;
        assert_eq!(server.get_json("server").await["invite_origin"], expected);
        let token = &server.create_session("Host").await;
        let match_request = json!({"players": ["A", "B"], "webhook": "http://127.0.0.1:2/result"});
        assert!(server.expect_success("matches", token, match_request).await["id"].is_string());
    }
    assert!(directory.path().join("kept/downstack.sqlite").exists(), "a path is relative to the file");
    let backup = directory.path().join("backup");
    assert!(spawn_command(&["backup", "--config", file, backup.to_str().unwrap()]).wait().unwrap().success());
}

#[test]
fn invalid_setting_is_rejected_by_name_without_disclosing_secrets() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("downstack.toml");
    let variables = [("DOWNSTACK_DATABASE", "postgres://club:hunter2@localhost/games")];
    for (text, cause) in [
        ("lisen = '127.0.0.1:0'", "no option \"lisen\""),
        ("[server]\nlisten = '127.0.0.1:0'", "no option \"server\""),
        ("replay-cap = 'lots'", "--replay-cap was set by"),
        ("data = ['a', 'b']", "data takes text or a whole number"),
        ("\ndatabase = 'postgres://club:hunter2@localhost", "line 2"),
    ] {
        std::fs::write(&file, text).unwrap();
        let output = spawn_command_with_variables(&variables, &["--config", file.to_str().unwrap()])
            .wait_with_output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains(cause) && stderr.contains("downstack.toml"), "{stderr}");
        assert!(!stderr.contains("hunter2") && output.status.code() == Some(2), "{stderr}");
    }
    let help = String::from_utf8(
        spawn_command_with_variables(&variables, &["--help"]).wait_with_output().unwrap().stdout,
    )
    .unwrap();
    assert!(help.contains("--database") && !help.contains("hunter2"), "{help}");
}

#[tokio::test]
async fn old_backup_is_restored_unchanged_and_a_corrupt_one_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name).to_str().unwrap().to_owned();
    let fixture_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/v1");
    let old_database = std::fs::read(fixture_directory.join("downstack.sqlite")).unwrap();
    let restore = ["restore", &get_path("backup"), "--data", &get_path("data")];
    for corrupt_bytes in [&old_database[..0], &old_database[..old_database.len() / 2], b"name,score\n"] {
        std::fs::write(get_path("backup"), corrupt_bytes).unwrap();
        assert!(run_expecting_failure(&restore).contains("cannot read"));
    }
    std::fs::write(get_path("backup"), &old_database).unwrap();
    assert!(spawn_command(&restore).wait().unwrap().success());
    assert!(std::fs::read(get_path("backup")).unwrap() == old_database);
    let replay = downstack_protocol::Replay::from_file(
        &std::fs::read(fixture_directory.join("modern.downstack")).unwrap(),
    );
    let process = run_serve_command(&get_path("data")).await;
    let game = process.server.get_json(&format!("games/{}", replay.unwrap().id)).await;
    assert_eq!(game["ruleset"], "modern");
}

#[tokio::test]
async fn metrics_are_on_their_own_port_and_the_log_is_json() {
    let variables = [
        ("DOWNSTACK_METRICS_LISTEN", "127.0.0.1:0"),
        ("DOWNSTACK_LOG_FORMAT", "json"),
        ("RUST_LOG", "info,sqlx=warn"),
    ];
    let process = Launcher::new(EXECUTABLE).with_variables(&variables).start(&[]).await;
    let log = process.read_log();
    let mut entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let started = entries.find(|entry| entry["message"] == "started").unwrap();
    process.server.create_room(json!({"bots": [1]})).await;
    let scrape = ureq::get(format!("http://{}/metrics", started["metrics"].as_str().unwrap())).call();
    let page = scrape.unwrap().body_mut().read_to_string().unwrap();
    let read_metric = |name: &str| {
        let value = page.lines().find_map(|line| line.strip_prefix(&format!("downstack_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {page}")).parse::<f64>().unwrap()
    };
    assert_eq!(["rooms", "bots", "games", "store_failures_total"].map(read_metric), [1.0, 1.0, 0.0, 0.0]);
    assert!(
        ["tasks", "store_commits_total", "process_cpu_seconds_total"]
            .into_iter()
            .all(|name| read_metric(name) > 0.0)
    );
    assert!(matches!(
        ureq::get(format!("{}/metrics", process.server.origin())).call(),
        Err(ureq::Error::StatusCode(404))
    ));
}
