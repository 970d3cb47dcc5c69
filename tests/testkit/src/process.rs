//! Runs the server executable as a child process.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use tempfile::TempDir;

use crate::{Server, wait_for_some, wait_until};

const STDOUT_FILE: &str = "stdout";
const LOG_FILE: &str = "stderr";

/// By default the server listens on a free loopback port and has a new, temporary data directory.
pub struct Launcher {
    executable: PathBuf,
    variables: Vec<(String, String)>,
    has_default_flags: bool,
    /// Holds the captured output and the default data directory.
    directory: TempDir,
}

impl Launcher {
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { executable: executable.into(), variables: Vec::new(), has_default_flags: true, directory }
    }

    /// Sets environment variables. `RUST_LOG` is not inherited, and must allow the `started` log line.
    pub fn with_variables(mut self, variables: &[(&str, &str)]) -> Self {
        self.variables.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        self
    }

    /// Omits `--listen` and `--data`, so that the caller's arguments, variables or configuration file set them.
    pub fn without_default_flags(self) -> Self {
        Self { has_default_flags: false, ..self }
    }

    /// The default data directory. The server creates it if it does not exist.
    pub fn data_directory(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    /// Starts the server, and waits until it is listening.
    pub async fn start(self, arguments: &[&str]) -> ServerProcess {
        let mut process = ServerProcess {
            server: Server(([127, 0, 0, 1], 0).into()),
            admin_ticket: String::new(),
            child: self.spawn_child(arguments),
            launcher: self,
        };
        process.wait_for_banner().await;
        process
    }

    fn spawn_child(&self, arguments: &[&str]) -> Child {
        let create_file = |name| File::create(self.directory.path().join(name)).unwrap();
        let mut command = Command::new(&self.executable);
        if self.has_default_flags {
            command.args(["--listen", "127.0.0.1:0", "--data"]).arg(self.data_directory());
        }
        command.args(arguments).env_remove("RUST_LOG").envs(self.variables.iter().cloned());
        command.stdout(create_file(STDOUT_FILE)).stderr(create_file(LOG_FILE)).spawn().unwrap()
    }
}

/// A running server, which is killed on drop.
pub struct ServerProcess {
    pub server: Server,
    /// Empty if the database already has an admin.
    pub admin_ticket: String,
    child: Child,
    launcher: Launcher,
}

impl ServerProcess {
    /// Sends SIGKILL if the server is still running, then starts it on the same data directory and a new port.
    pub async fn restart(&mut self, arguments: &[&str]) {
        self.kill();
        self.child = self.launcher.spawn_child(arguments);
        self.wait_for_banner().await;
    }

    async fn wait_for_banner(&mut self) {
        // The server prints the banner before it logs `started`. A fatal error has the prefix `downstack: `.
        let is_finished = |log: &String| log.contains("started") || log.contains("downstack: ");
        let log = wait_until("the server to start", async || self.read_log(), is_finished).await;
        let banner = self.read_stdout();
        let find_suffix = |marker| banner.lines().find_map(|line| Some(line.split_once(marker)?.1));
        let address = find_suffix("http://").unwrap_or_else(|| panic!("the server did not start: {log}"));
        self.server = Server(address.parse().unwrap());
        self.admin_ticket = find_suffix("/admin#").unwrap_or_default().into();
    }

    pub fn read_stdout(&self) -> String {
        read_lossy(&self.launcher.directory.path().join(STDOUT_FILE))
    }

    /// Reads the server's standard error.
    pub fn read_log(&self) -> String {
        read_lossy(&self.launcher.directory.path().join(LOG_FILE))
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn data_directory(&self) -> PathBuf {
        self.launcher.data_directory()
    }

    /// The URL of the SQLite file in the default data directory.
    pub fn database_url(&self) -> String {
        format!("sqlite:{}?mode=rwc", self.data_directory().join("downstack.sqlite").display())
    }

    /// `name` has no `SIG` prefix, as in `STOP`.
    pub fn send_signal(&self, name: &str) {
        let status = Command::new("kill").args(["-s", name, &self.pid().to_string()]).status().unwrap();
        assert!(status.success(), "cannot send SIG{name} to process {}", self.pid());
    }

    pub async fn wait_for_exit_code(&mut self) -> Option<i32> {
        wait_for_some("the server to exit", async || self.child.try_wait().unwrap()).await.code()
    }

    /// Sends SIGTERM, and blocks until the server exits.
    pub fn terminate(&mut self) -> ExitStatus {
        self.send_signal("TERM");
        self.child.wait().unwrap()
    }

    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read_lossy(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into()
}
