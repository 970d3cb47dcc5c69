use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::platform::private_files;
use crate::store::{DatabaseAddress, LockConnection, LockMode, Store, TokenPurpose};
use anyhow::{Result, anyhow};

/// Where accounts, results and replays are kept.
#[derive(clap::Args)]
pub struct StorageArguments {
    /// A TOML file of options, each under its flag's name
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The data directory, which holds the SQLite database, and writes that any database has yet to accept
    #[arg(long, value_name = "DIR", default_value = "./data")]
    data: PathBuf,
    /// Use PostgreSQL instead, as in postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

/// Excludes other servers from the database, where they would recover this one's rooms.
pub enum DatabaseLock {
    File {
        _lock: File,
    },
    Postgres(LockConnection),
    /// A node's lease guards it instead.
    Lease,
}

impl DatabaseLock {
    /// Completes if another server has acquired the lock, which is possible only while this one is disconnected.
    pub async fn wait_until_lost(&mut self) {
        match self {
            Self::Postgres(connection) => connection.wait_until_lost().await,
            _ => std::future::pending().await,
        }
    }
}

impl StorageArguments {
    pub fn from_data_directory(data: PathBuf) -> Self {
        Self { config: None, data, database: None }
    }

    pub fn data_directory(&self) -> &Path {
        &self.data
    }

    pub fn is_postgres(&self) -> bool {
        self.database.as_deref().is_some_and(|url| !url.starts_with("sqlite:"))
    }

    pub fn parse_address(&self) -> Result<DatabaseAddress> {
        match &self.database {
            Some(url) => DatabaseAddress::parse(url).map_err(|error| self.format_error(error)),
            None => Ok(DatabaseAddress::from_file(&Store::get_sqlite_path(&self.data), false)),
        }
    }

    /// The URL is omitted, because it may contain a password.
    pub fn describe(&self) -> String {
        match self.database {
            Some(_) => "the database given by --database".into(),
            None => std::path::absolute(&self.data).as_ref().unwrap_or(&self.data).display().to_string(),
        }
    }

    pub fn format_error(&self, error: impl std::fmt::Display) -> anyhow::Error {
        let description = self.describe();
        match self.database {
            Some(_) => anyhow!("cannot use {description}: {error}"),
            None => {
                anyhow!("cannot use the database in {description}: {error}")
            }
        }
    }

    pub async fn acquire_lock(&self) -> Result<DatabaseLock> {
        let address = self.parse_address()?;
        let Some(file) = address.sqlite_path() else {
            return LockConnection::open(address, LockMode::Exclusive)
                .await
                .map(DatabaseLock::Postgres)
                .map_err(|error| self.format_error(error));
        };
        let open_lock = || {
            if self.database.is_none() {
                private_files::create_directory(&self.data)?;
            }
            private_files::open_for_writing(&get_lock_path(file))
        };
        let lock = open_lock().map_err(|error| {
            let directory = std::path::absolute(file).unwrap_or(file.into()).with_file_name("");
            anyhow!(
                "cannot write in {}: {error}. Let this user write there, or choose another directory with --data.",
                directory.display()
            )
        })?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(anyhow!(
                "another server is using {}. Stop it first, or choose another directory with --data.",
                self.describe()
            )),
            // Some network file systems have no locks.
            _ => Ok(DatabaseLock::File { _lock: lock }),
        }
    }

    pub async fn open(&self) -> Result<Store> {
        let address = self.parse_address()?;
        if let Some(file) = address.sqlite_path() {
            // SQLite would create it readable by everyone. Its log files take the same permissions.
            if self.database.as_ref().is_none_or(|url| url.contains("mode=rwc")) {
                private_files::open_for_writing(file).map_err(|error| self.format_error(error))?;
            }
            for path in ["", "-wal", "-shm"].map(|suffix| append_to_path(file, suffix)) {
                if let Err(error) = private_files::revoke_public_access(&path) {
                    tracing::warn!(%error, ?path, "could not make the database private");
                }
            }
        }
        Store::open_address(address).await.map_err(|error| self.format_error(error))
    }

    /// Initializing the wrong database would silently produce an empty backup or an invalid link.
    pub async fn open_unchanged(&self) -> Result<Store> {
        Store::open_unchanged(self.parse_address()?).await.map_err(|error| self.format_error(error))
    }

    /// With PostgreSQL nothing is written in the data directory before an outage, which is too late to find out.
    pub fn warn_if_unwritable(&self) {
        let directory = std::path::absolute(&self.data).unwrap_or(self.data.clone());
        if let Some(Err(error)) = directory.ancestors().find(|path| path.exists()).map(tempfile::tempfile_in)
        {
            tracing::warn!(%error, ?directory, "--data is not writable, so results will be provisional during a database outage");
        }
    }
}

fn append_to_path(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The same lock guards a SQLite file whether it is named by `--data`, by `--database` or through a symbolic link.
fn get_lock_path(file: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or(file.into());
    if file == Store::get_sqlite_path(&file.with_file_name("")) {
        file.with_file_name("lock")
    } else {
        append_to_path(&file, ".lock")
    }
}

pub async fn print_admin_link(storage: StorageArguments) -> Result<()> {
    let token =
        storage.open_unchanged().await?.one_time_tokens().issue_token(TokenPurpose::GrantAdmin).await?;
    println!("To become an admin, add this to the server's address. It works once.\n  /admin#{token}");
    Ok(())
}
