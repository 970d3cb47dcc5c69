//! The SQLite file: its lock, its permissions, its integrity and its backups.

use std::io::{Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::databases::{get_sqlite_url, query_count, run_on_both_databases, run_sql};
use crate::harness::{EXECUTABLE, run_failing_command, start_process};

fn read_mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn sqlite_file_is_locked_under_every_path_that_refers_to_it() {
    let directory = tempfile::tempdir().unwrap();
    let [file, link] = ["club.sqlite", "link.sqlite"].map(|name| directory.path().join(name));
    let (by_directory, _by_url) =
        (start_process(&[]).await, start_process(&["--database", &get_sqlite_url(&file)]).await);
    std::os::unix::fs::symlink(&file, &link).unwrap();
    for url in [by_directory.database_url(), get_sqlite_url(&file), get_sqlite_url(&link)] {
        let error = run_failing_command(&["--database", &url]);
        assert!(error.contains("another server is using"), "{error}");
    }
    assert_eq!(read_mode(&file), 0o600);
}

#[tokio::test]
async fn the_database_is_private_to_its_user() {
    let mut process = start_process(&[]).await;
    process.server.create_session("Maple").await;
    let directory = process.data_directory();
    let files = ["", "-wal", "-shm"].map(|suffix| directory.join(format!("downstack.sqlite{suffix}")));
    assert_eq!((read_mode(&directory), files.each_ref().map(|file| read_mode(file))), (0o700, [0o600; 3]));

    // As release 0.1 left them.
    process.kill();
    files.iter().for_each(|file| std::fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap());
    process.restart(&[]).await;
    process.server.create_session("Birch").await;
    assert_eq!(files.each_ref().map(|file| read_mode(file)), [0o640; 3]);
}

#[tokio::test]
async fn corrupt_page_is_reported_at_startup_with_a_suggested_fix() {
    let mut process = start_process(&[]).await;
    process.server.expect_success("sessions", "", json!({"name": "Maple"})).await;
    process.terminate();
    let select =
        "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'replays'";
    let offset = query_count(&process.database_url(), select).await;
    let mut file =
        std::fs::File::options().write(true).open(process.data_directory().join("downstack.sqlite")).unwrap();
    file.seek(SeekFrom::Start(offset as u64)).and_then(|_| file.write_all(&[0xff; 512])).unwrap();

    let error = run_failing_command(&["--data", process.data_directory().to_str().unwrap()]);
    assert!(error.contains("damaged") && error.contains("downstack restore"), "{error}");
}

#[tokio::test]
async fn a_database_with_an_older_schema_can_be_backed_up_and_is_not_migrated() {
    run_on_both_databases(async |url| {
        let mut process = start_process(&["--database", url]).await;
        process.server.create_session("Maple").await;
        process.terminate();
        let downgrade = "DROP TABLE instance; DROP TABLE webhook_deliveries; DROP TABLE relabel_jobs; \
                         DROP TABLE game_rankings; DROP TABLE rated_wins; DELETE FROM _sqlx_migrations WHERE version > 5";
        run_sql(url, downgrade).await;

        let directory = tempfile::tempdir().unwrap();
        let run_command = |arguments: &[&str]| {
            let output = Command::new(EXECUTABLE).args(arguments).current_dir(&directory).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        run_command(&["backup", "backup.sqlite", "--database", url]);
        run_command(&["restore", "backup.sqlite"]);
        let [backup, restored] = ["backup.sqlite", "data/downstack.sqlite"].map(|name| get_sqlite_url(&directory.path().join(name)));
        for unchanged in [url, &backup] {
            assert_eq!(query_count(unchanged, "SELECT MAX(version) FROM _sqlx_migrations").await, 5);
        }
        assert_eq!(query_count(&restored, "SELECT COUNT(*) FROM players").await, 1);
    })
    .await;
}
