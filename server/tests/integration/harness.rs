//! Starts the server under test, in this process or as a child process. Only this file imports from the
//! `downstack` library.

use std::process::Command;
use std::sync::Arc;

use downstack::app::serve;
pub use downstack::config::Config;
pub use downstack::config::Limits;
pub use downstack::http::{PAGES, find_client_address};
pub use downstack::platform::clock::get_unix_time_ms;
pub use downstack::store::PlayerName;
pub use downstack::store::{
    Connection, DatabaseAddress, GameRecord, JournalSegment, LeaderboardKey, Lease, NewGuest, RatedSet,
    Record, ResourceKey, Store, StoreError, TokenPurpose, WriteQueue, WriteQueueOptions,
};
use downstack_engine::{Rules, Ruleset, SoloMode};
use downstack_testkit::{Launcher, Server, ServerProcess};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub const EXECUTABLE: &str = env!("CARGO_BIN_EXE_downstack");

/// Starts an in-process server with the default configuration and a temporary database.
pub async fn start_server() -> Server {
    start_server_with_config(Config::default()).await
}

pub async fn start_server_with_limits(limits: Limits) -> Server {
    start_server_with_config(Config { limits, ..Config::default() }).await
}

pub async fn start_server_with_config(config: Config) -> Server {
    start_server_with_queue(config, start_write_queue(open_temporary_store().await).await).await
}

pub async fn start_server_with_database(url: &str) -> Server {
    start_server_with_queue(Config::default(), start_write_queue(Store::open(url).await.unwrap()).await).await
}

/// The server runs until the test's runtime shuts down.
pub async fn start_server_with_queue(config: Config, write_queue: Arc<WriteQueue>) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, config, write_queue, std::future::pending()));
    Server(address)
}

pub async fn start_write_queue(store: Store) -> Arc<WriteQueue> {
    WriteQueue::start(store, Default::default()).await.unwrap()
}

pub async fn open_temporary_store() -> Store {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open_file(&Store::get_sqlite_path(directory.path())).await.unwrap();
    // The task owns the directory, so it is deleted when the test's runtime shuts down.
    tokio::spawn(async move {
        std::future::pending::<()>().await;
        drop(directory)
    });
    store
}

/// Starts the executable on a free port, with a temporary data directory.
pub async fn start_process(arguments: &[&str]) -> ServerProcess {
    Launcher::new(EXECUTABLE).start(arguments).await
}

/// Runs a command that must exit with status 1, and returns its standard error.
pub fn run_failing_command(arguments: &[&str]) -> String {
    let directory = tempfile::tempdir().unwrap();
    // The timeout ends a server that starts unexpectedly.
    let mut command = Command::new("timeout");
    command.args(["60", EXECUTABLE]).args(arguments).current_dir(&directory);
    let output = command.env("DOWNSTACK_LISTEN", "127.0.0.1:0").output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The body of `POST /solo` for a marathon in `ruleset`.
pub fn build_marathon_request(ruleset: Ruleset) -> Value {
    json!({"rules": Rules::solo(ruleset, SoloMode::Marathon)})
}
