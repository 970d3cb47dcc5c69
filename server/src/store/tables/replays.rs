//! Replay files, and their eviction above a size limit.

use downstack_protocol::Replay;
use sqlx::{query, query_as, query_scalar};

use crate::platform::blocking::run_storage_task;
use crate::platform::clock::get_unix_time_ms;
use crate::store::{Connection, Store, StoreResult};

pub(super) async fn insert_row(
    connection: &mut Connection,
    game_id: &str,
    finished_at: i64,
    file: &[u8],
) -> sqlx::Result<()> {
    let insert = query("INSERT INTO replays VALUES ($1, $2, $3, $4)").bind(game_id).bind(finished_at);
    insert.bind(file.len() as i64).bind(file).execute(connection).await.map(drop)
}

pub(super) async fn rename_seat(
    connection: &mut Connection,
    game_id: &str,
    seat: i64,
    name: &str,
) -> sqlx::Result<()> {
    let select = query_scalar("SELECT file FROM replays WHERE game_id = $1").bind(game_id);
    let Some(file): Option<Vec<u8>> = select.fetch_optional(&mut *connection).await? else { return Ok(()) };
    let name = name.to_owned();
    let rename = move || {
        let mut replay = Replay::from_file(&file).ok()?;
        *replay.names.get_mut(seat as usize)? = name;
        Some(replay.to_file())
    };
    let Some(file) = run_storage_task(rename).await.map_err(std::io::Error::from)? else {
        return Ok(());
    };
    let update = query("UPDATE replays SET size = $2, file = $3 WHERE game_id = $1").bind(game_id);
    update.bind(file.len() as i64).bind(file).execute(connection).await.map(drop)
}

#[derive(Clone, Copy)]
pub struct ReplayTable<'a>(pub(super) &'a Store);

impl ReplayTable<'_> {
    pub async fn find_file(self, game_id: &str) -> StoreResult<Option<Vec<u8>>> {
        Ok(query_scalar("SELECT file FROM replays WHERE game_id = $1")
            .bind(game_id)
            .fetch_optional(&self.0.pool)
            .await?)
    }

    pub async fn sum_file_sizes(self) -> StoreResult<i64> {
        Ok(query_scalar("SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM replays")
            .fetch_one(&self.0.pool)
            .await?)
    }

    /// Deletes the oldest replays, but not their results, until `target_bytes` or more are freed. Returns the bytes freed.
    /// A replay on a leaderboard moves to the end of the eviction order instead, unless no others remain.
    pub async fn evict_oldest(self, target_bytes: i64) -> StoreResult<i64> {
        let (mut freed_bytes, now) = (0, get_unix_time_ms());
        while freed_bytes < target_bytes {
            let select = "SELECT game_id, size, finished_at, \
                          (SELECT COUNT(*) FROM bests WHERE bests.game_id = replays.game_id) \
                          FROM replays ORDER BY finished_at LIMIT 256";
            let mut oldest: Vec<(String, i64, i64, i64)> = query_as(select).fetch_all(&self.0.pool).await?;
            if oldest.is_empty() {
                break;
            }
            if oldest[0].2 <= now {
                oldest.retain(|&(_, _, queued_at, _)| queued_at <= now);
            }
            let mut transaction = self.0.begin_transaction().await?;
            for (game_id, size, queued_at, leaderboard_count) in oldest {
                if freed_bytes >= target_bytes {
                    break;
                }
                let statement = if leaderboard_count > 0 && queued_at <= now {
                    query("UPDATE replays SET finished_at = $1 WHERE game_id = $2").bind(now + 1)
                } else {
                    freed_bytes += size;
                    query("DELETE FROM replays WHERE game_id = $1")
                };
                statement.bind(game_id).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
        }
        Ok(freed_bytes)
    }
}
