//! Jobs that put a new name in a player's stored games and replays. They take many transactions, so they are stored
//! and survive a restart.

use downstack_protocol::http::PlayerId;
use sqlx::{query, query_as, query_scalar};

use super::replays;
use crate::store::{Connection, Store, StoreResult};

/// Small enough not to starve other writers.
const GAMES_PER_TRANSACTION: i64 = 50;
/// SQLite's write lock is not fair, so a waiting writer needs a gap.
const TRANSACTION_INTERVAL: std::time::Duration = std::time::Duration::from_millis(20);

/// With `is_deleted`, the games also lose the player's id. They remain in the opponents' histories.
pub(super) async fn insert_job(
    connection: &mut Connection,
    player: PlayerId,
    name: &str,
    is_deleted: bool,
) -> sqlx::Result<()> {
    let upsert = "INSERT INTO relabel_jobs VALUES ($1, $2, $3) \
                  ON CONFLICT (player_id) DO UPDATE SET name = $2, is_deleted = $3 WHERE relabel_jobs.is_deleted = 0";
    query(upsert).bind(player).bind(name).bind(i64::from(is_deleted)).execute(connection).await.map(drop)
}

#[derive(Clone, Copy)]
pub struct RelabelJobTable<'a>(pub(super) &'a Store);

impl RelabelJobTable<'_> {
    pub async fn list_player_ids(self) -> StoreResult<Vec<PlayerId>> {
        Ok(query_scalar("SELECT player_id FROM relabel_jobs").fetch_all(&self.0.pool).await?)
    }

    /// Completes the job for `player`, if there is one. Several tasks or nodes may work on it at once.
    pub async fn run_job(self, player: PlayerId) -> StoreResult<()> {
        let (mut last_job, mut min_finished_at) = (None, 0_i64);
        loop {
            let mut transaction = self.0.begin_transaction().await?;
            // The update locks the row, so that the job cannot be replaced during this transaction.
            let lock = query_as(
                "UPDATE relabel_jobs SET name = name WHERE player_id = $1 RETURNING name, is_deleted",
            );
            let job: Option<(String, i64)> = lock.bind(player).fetch_optional(&mut *transaction).await?;
            let Some((name, is_deleted)) = job.clone() else { return Ok(()) };
            if std::mem::replace(&mut last_job, job) != last_job {
                min_finished_at = 0;
            }
            let select = "SELECT game_id, seat, finished_at FROM game_players \
                          WHERE player_id = $1 AND finished_at >= $2 AND (name <> $3 OR $4 = 1) \
                          ORDER BY finished_at LIMIT $5";
            let select = query_as(select).bind(player).bind(min_finished_at).bind(&name).bind(is_deleted);
            let seats: Vec<(String, i64, i64)> =
                select.bind(GAMES_PER_TRANSACTION).fetch_all(&mut *transaction).await?;
            if seats.is_empty() {
                query("DELETE FROM relabel_jobs WHERE player_id = $1")
                    .bind(player)
                    .execute(&mut *transaction)
                    .await?;
                return Ok(transaction.commit().await?);
            }
            for (game_id, seat, finished_at) in seats {
                replays::rename_seat(&mut transaction, &game_id, seat, &name).await?;
                let update = "UPDATE game_players SET name = $3, player_id = CASE WHEN $4 = 0 THEN player_id END \
                              WHERE game_id = $1 AND seat = $2";
                query(update)
                    .bind(game_id)
                    .bind(seat)
                    .bind(&name)
                    .bind(is_deleted)
                    .execute(&mut *transaction)
                    .await?;
                min_finished_at = finished_at;
            }
            transaction.commit().await?;
            tokio::time::sleep(TRANSACTION_INTERVAL).await;
        }
    }
}
