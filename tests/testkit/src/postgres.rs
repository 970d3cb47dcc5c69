//! A private PostgreSQL server in a temporary directory.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// PostgreSQL cannot run as root, so a test that runs as root starts it as this user.
const NOBODY: u32 = 65534;

pub struct Postgres(TempDir);

impl Postgres {
    pub fn start() -> Self {
        let postgres = Self(tempfile::tempdir().unwrap());
        if postgres.0.path().metadata().unwrap().uid() == 0 {
            chown(postgres.0.path(), Some(NOBODY), None).unwrap();
        }
        postgres.run_program(
            "initdb",
            &["--username=downstack", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"],
        );
        postgres.set_running(true);
        postgres
    }

    fn run_program(&self, program: &str, arguments: &[&str]) {
        let candidate_paths = std::fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .map(|version| version.unwrap().path().join("bin").join(program));
        let mut command = Command::new(
            candidate_paths.filter(|path| path.exists()).max().unwrap_or(PathBuf::from(program)),
        );
        command.uid(self.0.path().metadata().unwrap().uid()).current_dir(self.0.path()).env("PGDATA", "data");
        let output = command.args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Starts or stops the server. It listens only on a Unix socket in its temporary directory.
    pub fn set_running(&self, is_running: bool) {
        if is_running {
            self.start_with_options("-c listen_addresses=");
        } else {
            self.run_program("pg_ctl", &["stop", "--mode=fast", "--wait"]);
        }
    }

    pub fn start_with_options(&self, options: &str) {
        self.run_program(
            "pg_ctl",
            &["start", "--log=log", &format!("--options={options} -k {}", self.socket_directory().display())],
        );
    }

    pub fn socket_directory(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://downstack@localhost/postgres?host={}", self.0.path().display())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.0.path().join("data/postmaster.pid").exists() {
            self.set_running(false);
        }
    }
}
