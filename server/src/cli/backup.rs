//! Backing up, restoring, and moving to PostgreSQL.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::storage::StorageArguments;
use crate::store::{Store, has_spilled_writes};
use anyhow::{Result, anyhow, bail};

#[derive(clap::Args)]
pub struct BackupArguments {
    /// The SQLite file to write, which must not exist yet, or - for standard output
    file: PathBuf,
    #[command(flatten)]
    storage: StorageArguments,
}

#[derive(clap::Args)]
pub struct RestoreArguments {
    /// A backup, from this release or an older one
    file: PathBuf,
    #[command(flatten)]
    storage: StorageArguments,
}

#[derive(clap::Args)]
pub struct MoveArguments {
    /// The data directory to copy from, which is left as it is
    #[arg(value_name = "FOLDER")]
    data_directory: PathBuf,
    #[command(flatten)]
    storage: StorageArguments,
}

pub async fn write_backup(BackupArguments { file, storage }: BackupArguments) -> Result<()> {
    let store = storage.open_unchanged().await?;
    if file == Path::new("-") {
        let result = write_backup_to_stdout(&store).await;
        return result.map_err(|error| anyhow!("cannot write the backup to standard output: {error}"));
    }
    store.write_backup(&file).await.map_err(|error| anyhow!("cannot write {}: {error}", file.display()))?;
    println!("Wrote {}", file.display());
    Ok(())
}

/// For a container image with no shell to copy a file out with. SQLite needs a seekable file, so it writes one first.
async fn write_backup_to_stdout(store: &Store) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let (path, mut stdout) = (directory.path().join("backup.sqlite"), std::io::stdout());
    store.write_backup(&path).await?;
    std::io::copy(&mut std::fs::File::open(path)?, &mut stdout)?;
    Ok(stdout.flush()?)
}

pub async fn restore_backup(RestoreArguments { file, storage }: RestoreArguments) -> Result<()> {
    copy_database(&file, &storage).await
}

pub async fn move_to_postgres(MoveArguments { data_directory, storage }: MoveArguments) -> Result<()> {
    if !storage.is_postgres() {
        bail!("say where to with --database postgres://USER:PASSWORD@HOST/DATABASE");
    }
    let file = Store::get_sqlite_path(&data_directory);
    if !file.exists() {
        bail!("{} is not a data directory: there is no {}", data_directory.display(), file.display());
    }
    // A running server's later writes would be missing from the copy.
    let _lock = StorageArguments::from_data_directory(data_directory.clone()).acquire_lock().await?;
    if has_spilled_writes(&data_directory)? {
        let data_directory = data_directory.display();
        bail!(
            "{data_directory} has pending writes. Start a server on it and stop it, so that they are applied"
        );
    }
    copy_database(&file, &storage).await
}

async fn copy_database(file: &Path, storage: &StorageArguments) -> Result<()> {
    let temporary_directory = tempfile::tempdir()?;
    let backup = Store::open_backup_copy(file, temporary_directory.path()).await;
    let backup = backup.map_err(|error| anyhow!("cannot read {}: {error}", file.display()))?;
    let _lock = storage.acquire_lock().await?;
    let (store, description) = (storage.open().await?, storage.describe());
    let result = store.restore_backup(&backup).await;
    tokio::join!(store.close(), backup.close());
    let row_count = result.map_err(|error| anyhow!("nothing was copied into {description}: {error}"))?;
    println!("Copied {row_count} rows into {description}");
    Ok(())
}
