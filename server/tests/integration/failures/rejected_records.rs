//! Records that the database always rejects.

use downstack_testkit::{Postgres, fetch_text, wait_until};
use serde_json::{Value, json};

use super::start_final;
use crate::databases::{query_count, run_sql};
use crate::harness::start_process;

#[tokio::test]
async fn rejected_record_is_quarantined_stays_readable_and_is_stored_once_the_database_accepts_it() {
    let postgres = Postgres::start();
    let postgres_url = postgres.url();
    for options in [&[][..], &["--database", &postgres_url]] {
        let mut process = start_process(options).await;
        let (url, add_faults, remove_faults) = match options {
            [] => (
                process.database_url(),
                "CREATE TRIGGER one BEFORE INSERT ON replays BEGIN SELECT RAISE(FAIL, 'injected'); END; \
                 CREATE TRIGGER two BEFORE INSERT ON tournament_steps WHEN NEW.events LIKE '%game_played%' \
                 BEGIN SELECT RAISE(FAIL, 'injected'); END",
                "DROP TRIGGER one; DROP TRIGGER two",
            ),
            _ => (
                postgres.url(),
                "ALTER TABLE replays ADD CONSTRAINT one CHECK (size < 0); \
                 ALTER TABLE tournament_steps ADD CONSTRAINT two CHECK (events NOT LIKE '%game_played%')",
                "ALTER TABLE replays DROP CONSTRAINT one; ALTER TABLE tournament_steps DROP CONSTRAINT two",
            ),
        };
        let (mut tournament, [mut winner, mut loser], game_id) = start_final(process.server).await;
        run_sql(&url, add_faults).await;
        loser.send(json!("leave")).await;
        winner.receive_message("verdict").await;
        process.server.create_session("Later").await;
        wait_until(
            "the later write to commit",
            async || query_count(&url, "SELECT COUNT(*) FROM players WHERE name = 'Later'").await,
            |&count| count == 1,
        )
        .await;
        assert!(fetch_text(format!("http://{}/readyz", process.server.0)).await.contains("set aside"));
        assert!(process.read_log().contains(&format!("game-{game_id}.json")));

        for is_repaired in [false, true] {
            process.kill();
            if is_repaired {
                run_sql(&url, remove_faults).await;
            }
            process.restart(options).await;
            tournament.server = process.server;
            assert_eq!(tournament.fetch_page().await["sets"][0]["winner"], "Maple");
            assert_eq!(
                process.server.expect_success(&format!("games/{game_id}"), "", Value::Null).await["id"],
                game_id
            );
        }
        wait_until(
            "/readyz to report ok",
            async || fetch_text(format!("http://{}/readyz", process.server.0)).await,
            |body| body == "ok\n",
        )
        .await;
        assert_eq!(query_count(&url, "SELECT COUNT(*) FROM replays").await, 1);
        assert_eq!(query_count(&url, "SELECT COUNT(*) FROM tournaments WHERE is_running = 0").await, 1);
    }
}
