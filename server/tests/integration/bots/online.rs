use std::path::Path;
use std::process::{Command, Output};

use downstack_engine::{Board, EndCause};
use downstack_protocol::Replay;
use downstack_testkit::{ServerProcess, try_get, wait_for_some};
use serde_json::{Value, json};

use super::{assert_processes_exited, build_command, decode_utf8, expect_failure, format_engine_command};
use crate::harness::start_process;

/// A server process with one room, in which a hosted bot waits for an opponent.
struct BotRoom {
    process: ServerProcess,
    code: String,
}

impl BotRoom {
    async fn create(settings: Value) -> Self {
        let process = start_process(&[]).await;
        Self { code: process.server.create_room(settings).await, process }
    }

    /// Plays one set with the mock engine in `mode`.
    fn run_engine(&self, mode: &str) -> Output {
        let (directory, origin) = (tempfile::tempdir().unwrap(), self.process.server.origin());
        let pid_file = directory.path().join("ids");
        let arguments = ["bot", "--server", &origin, "--room", &self.code, "--sets", "1", "--think-ms", "20"];
        let output = build_command(&arguments)
            .args(["--tbp", &format_engine_command(mode, &pid_file)])
            .output()
            .unwrap();
        assert_processes_exited(&pid_file);
        output
    }

    /// Waits until the first game is stored, and returns the final board of the player called `name`.
    async fn fetch_final_board(&self, name: &str) -> Board {
        let server = self.process.server;
        let fetch_replay = async || {
            let room = server.try_get_json(&format!("rooms/{}", self.code), "").await?;
            try_get(server.0, &format!("api/v1/games/{}/replay", room["games"][0]["id"].as_str()?), "").await
        };
        let replay =
            Replay::from_file(&wait_for_some("the first game's replay", fetch_replay).await).unwrap();
        let seat = replay.names.iter().position(|player| player == name).unwrap();
        replay.recording.simulate_game(|_, _| {}).unwrap().board(seat as u8).clone()
    }
}

#[tokio::test]
async fn an_engine_plays_an_online_set_through_garbage_to_its_end() {
    let play_set = async || {
        let bot_room =
            BotRoom::create(json!({"first_to": 1, "bots": [10], "rules": {"attack_percent": 400}})).await;
        let output = bot_room.run_engine("correct");
        assert!(output.status.success() && decode_utf8(&output.stderr).contains("set over"), "{output:?}");
        bot_room.fetch_final_board("Mock").await
    };
    // The server chooses the pieces, and with a few of them the engine wins.
    let mut board = play_set().await;
    for _ in 0..3 {
        if board.end().is_none() {
            board = play_set().await;
        }
    }
    assert!(board.stats().pieces > 5 && board.garbage().totals().risen > 0, "{:?}", board.stats());
    assert_eq!(board.end().unwrap().cause, EndCause::ToppedOut);
}

#[tokio::test]
async fn failing_engine_forfeits_online_and_reports_the_cause() {
    let bot_room = BotRoom::create(json!({"bots": [1]})).await;
    assert!(
        expect_failure(&bot_room.run_engine("illegal"))
            .contains("the engine forfeits: it suggested an illegal move")
    );
    assert_eq!(bot_room.fetch_final_board("Mock").await.end().unwrap().cause, EndCause::Forfeit);
}

#[tokio::test]
async fn the_manuals_python_bot_plays_a_set_and_clears_rows() {
    let package_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python");
    if !package_directory.join("websockets").exists() {
        let install = ["-m", "pip", "install", "--quiet", "websockets", "--target"];
        assert!(Command::new("python3").args(install).arg(&package_directory).status().unwrap().success());
    }
    let (_, from_script) = include_str!("../../../../docs/api/bots.md").split_once("```python\n").unwrap();
    let script = from_script.split_once("```").unwrap().0;
    let bot_room = BotRoom::create(json!({"first_to": 1, "bots": [1], "rules": {"line_goal": 2}})).await;
    let mut python = Command::new("python3");
    let output = python
        .args(["-c", script, &bot_room.process.server.origin(), &bot_room.code])
        .env("PYTHONPATH", package_directory)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert_eq!(bot_room.fetch_final_board("Python").await.end().unwrap().cause, EndCause::Goal);
}
