//! Leaderboards. Each has one row for each player, so a read does not depend on the number of games.
//! The table is `bests`, with the key in `board` and the rank score in `merit`.

use downstack_engine::{EndCause, Rules, Ruleset, TICKS_PER_SECOND};
use downstack_protocol::http::{LeaderboardEntry, LeaderboardMode, LeaderboardPeriod, PlayerId};
use downstack_protocol::{FinalBoardState, UnrankedReason};
use sqlx::any::AnyRow;
use sqlx::{Row, query};

use super::{make_decode_error, serialize_variant_name};
use crate::store::{Connection, Store, StoreResult};

const DAY_MS: i64 = 86_400_000;
/// The Unix epoch is a Thursday.
const EPOCH_DAYS_SINCE_MONDAY: i64 = 3;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LeaderboardKey(String);

fn format_week_prefix(unix_ms: i64) -> String {
    format!("week{:05}", (unix_ms / DAY_MS + EPOCH_DAYS_SINCE_MONDAY) / 7)
}

/// A solo game's sort key, where higher is better: its score, or its negated time in milliseconds.
/// `None` for an unfinished race or a score of zero.
pub fn compute_rank_score(rules: &Rules, final_state: &FinalBoardState) -> Option<i64> {
    if rules.line_goal == 0 {
        return (final_state.score > 0).then_some(final_state.score.into());
    }
    let end = final_state.end.filter(|end| end.cause == EndCause::Goal)?;
    Some(-(i64::from(end.tick) + 1) * 1000 / i64::from(TICKS_PER_SECOND))
}

impl LeaderboardKey {
    pub fn for_mode(ruleset: Ruleset, mode: LeaderboardMode, period: LeaderboardPeriod, now: i64) -> Self {
        let prefix = if period == LeaderboardPeriod::Week { format_week_prefix(now) } else { "all".into() };
        Self(format!("{prefix} {} {}", ruleset.name(), serialize_variant_name(mode)))
    }

    pub fn for_challenge(id: &str) -> Self {
        Self(format!("challenge {id}"))
    }

    /// `None` for a challenge's.
    pub fn period(&self) -> Option<LeaderboardPeriod> {
        let periods = [("all", LeaderboardPeriod::AllTime), ("week", LeaderboardPeriod::Week)];
        periods.into_iter().find_map(|(prefix, period)| self.0.starts_with(prefix).then_some(period))
    }

    /// Submits a stored solo game, if it beats its player's best. The earlier game wins a tie.
    pub(super) async fn submit_score(&self, connection: &mut Connection, game_id: &str) -> sqlx::Result<()> {
        let upsert = "INSERT INTO bests SELECT $1, player_id, merit, finished_at, game_id, is_banned \
                      FROM game_players JOIN players ON id = player_id WHERE game_id = $2 AND merit IS NOT NULL \
                      ON CONFLICT (player_id, board) DO UPDATE \
                      SET merit = excluded.merit, achieved_at = excluded.achieved_at, game_id = excluded.game_id \
                      WHERE excluded.merit > bests.merit";
        query(upsert).bind(&self.0).bind(game_id).execute(connection).await.map(drop)
    }

    /// Sets a player's row unconditionally, for a rating.
    pub(super) async fn set_score(
        &self,
        connection: &mut Connection,
        player: PlayerId,
        rank_score: i64,
        achieved_at: i64,
        game_id: &str,
    ) -> sqlx::Result<()> {
        let upsert = "INSERT INTO bests SELECT $1, id, $3, $4, $5, is_banned FROM players WHERE id = $2 \
                      ON CONFLICT (player_id, board) DO UPDATE SET merit = $3, achieved_at = $4, \
                      game_id = CASE WHEN $5 = '' THEN bests.game_id ELSE $5 END";
        query(upsert)
            .bind(&self.0)
            .bind(player)
            .bind(rank_score)
            .bind(achieved_at)
            .bind(game_id)
            .execute(connection)
            .await
            .map(drop)
    }

    /// For a player whose rating has become provisional.
    pub(super) async fn remove_player(
        &self,
        connection: &mut Connection,
        player: PlayerId,
    ) -> sqlx::Result<()> {
        let delete = query("DELETE FROM bests WHERE board = $1 AND player_id = $2");
        delete.bind(&self.0).bind(player).execute(connection).await.map(drop)
    }

    /// Submits the best game of `player` that still counts for this leaderboard.
    async fn submit_best_game(&self, connection: &mut Connection, player: PlayerId) -> sqlx::Result<()> {
        let (ranking_key, time_range) =
            match self.0.strip_prefix("week").and_then(|rest| rest.split_once(' ')) {
                Some((week, mode)) => {
                    let start = (week.parse::<i64>().map_err(make_decode_error)? * 7
                        - EPOCH_DAYS_SINCE_MONDAY)
                        * DAY_MS;
                    (format!("all {mode}"), start..start + 7 * DAY_MS)
                }
                None => (self.0.clone(), 0..i64::MAX),
            };
        let select = "SELECT game_players.game_id FROM game_players \
                      JOIN game_rankings ON game_rankings.game_id = game_players.game_id \
                      WHERE player_id = $1 AND $2 IN (board, 'challenge ' || game_players.game_id) \
                      AND finished_at >= $3 AND finished_at < $4 \
                      AND merit IS NOT NULL ORDER BY merit DESC, finished_at LIMIT 1";
        let select = sqlx::query_scalar(select)
            .bind(player)
            .bind(ranking_key)
            .bind(time_range.start)
            .bind(time_range.end);
        let best_game_id: Option<String> = select.fetch_optional(&mut *connection).await?;
        match best_game_id {
            Some(game_id) => self.submit_score(connection, &game_id).await,
            None => Ok(()),
        }
    }

    pub(super) async fn delete_past_weeks(connection: &mut Connection, now: i64) -> sqlx::Result<()> {
        let delete =
            query("DELETE FROM bests WHERE board > 'week' AND board < $1").bind(format_week_prefix(now));
        delete.execute(connection).await.map(drop)
    }
}

/// Records the leaderboard that a game counts for, and why it is unranked.
pub(super) async fn set_ranking(
    connection: &mut Connection,
    game_id: &str,
    key: Option<&LeaderboardKey>,
    unranked: Option<UnrankedReason>,
) -> sqlx::Result<()> {
    let upsert = "INSERT INTO game_rankings VALUES ($1, $2, $3) ON CONFLICT (game_id) DO UPDATE SET board = $2, unranked = $3";
    let upsert = query(upsert)
        .bind(game_id)
        .bind(key.map(|key| key.0.clone()))
        .bind(unranked.map(serialize_variant_name));
    upsert.execute(connection).await.map(drop)
}

fn read_entry(row: &AnyRow, rank: i64) -> sqlx::Result<LeaderboardEntry> {
    Ok(LeaderboardEntry {
        id: row.try_get("game_id")?,
        username: row.try_get("name")?,
        score: row.try_get::<i64, _>("merit")?.abs(),
        rank,
        player: row.try_get("player_id")?,
        is_guest: row.try_get::<i64, _>("is_guest")? != 0,
        achieved_at: row.try_get("achieved_at")?,
    })
}

#[derive(Clone, Copy)]
pub struct LeaderboardTable<'a>(pub(super) &'a Store);

impl LeaderboardTable<'_> {
    /// Up to `limit` entries from `offset`, best first.
    pub async fn list_entries(
        self,
        key: &LeaderboardKey,
        offset: i64,
        limit: i64,
    ) -> StoreResult<Vec<LeaderboardEntry>> {
        // The inner query skips within the index, without visiting the rows that it passes.
        let select = "SELECT game_id, name, bests.merit, bests.player_id, bests.achieved_at, \
                      CAST(CASE WHEN password_hash IS NULL THEN 1 ELSE 0 END AS BIGINT) AS is_guest FROM \
                      (SELECT player_id FROM bests WHERE board = $1 AND is_hidden = 0 \
                       ORDER BY merit DESC, achieved_at, player_id LIMIT $2 OFFSET $3) AS page \
                      CROSS JOIN bests CROSS JOIN players \
                      WHERE bests.player_id = page.player_id AND board = $1 AND id = page.player_id \
                      ORDER BY bests.merit DESC, bests.achieved_at, bests.player_id";
        let rows = query(select).bind(&key.0).bind(limit).bind(offset).fetch_all(&self.0.pool).await?;
        Ok((offset + 1..).zip(&rows).map(|(rank, row)| read_entry(row, rank)).collect::<sqlx::Result<_>>()?)
    }

    pub async fn find_entry(
        self,
        key: &LeaderboardKey,
        player: PlayerId,
    ) -> StoreResult<Option<LeaderboardEntry>> {
        let select = "SELECT game_id, name, merit, player_id, achieved_at, \
                      CAST(CASE WHEN password_hash IS NULL THEN 1 ELSE 0 END AS BIGINT) AS is_guest, \
                      (SELECT COUNT(*) FROM bests WHERE board = $1 AND is_hidden = 0 AND merit > own.merit) + \
                      (SELECT COUNT(*) FROM bests WHERE board = $1 AND is_hidden = 0 AND merit = own.merit \
                       AND (achieved_at, player_id) <= (own.achieved_at, own.player_id)) AS rank \
                      FROM bests AS own JOIN players ON id = player_id \
                      WHERE player_id = $2 AND board = $1 AND is_hidden = 0";
        let row = query(select).bind(&key.0).bind(player).fetch_optional(&self.0.pool).await?;
        Ok(row.map(|row| read_entry(&row, row.try_get("rank")?)).transpose()?)
    }

    /// Removes a solo game from every leaderboard, where its player's next best replaces it.
    /// Returns `false` if `game_id` has no score.
    pub async fn remove_score(self, game_id: &str) -> StoreResult<bool> {
        let mut transaction = self.0.begin_transaction().await?;
        let update = query("UPDATE game_players SET merit = NULL WHERE game_id = $1 AND merit IS NOT NULL");
        if update.bind(game_id).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        set_ranking(&mut transaction, game_id, None, Some(UnrankedReason::Removed)).await?;
        let delete =
            sqlx::query_as("DELETE FROM bests WHERE game_id = $1 RETURNING board, player_id").bind(game_id);
        let rows: Vec<(String, PlayerId)> = delete.fetch_all(&mut *transaction).await?;
        for (key, player) in rows {
            LeaderboardKey(key).submit_best_game(&mut transaction, player).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// The leaderboards on which `game_id` is its player's best.
    pub async fn list_by_game(self, game_id: &str) -> StoreResult<Vec<(LeaderboardKey, PlayerId)>> {
        let select = sqlx::query_as("SELECT board, player_id FROM bests WHERE game_id = $1").bind(game_id);
        Ok(select
            .fetch_all(&self.0.pool)
            .await?
            .into_iter()
            .map(|(key, player)| (LeaderboardKey(key), player))
            .collect())
    }
}
