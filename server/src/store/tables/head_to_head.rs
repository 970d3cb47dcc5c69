//! Head-to-head records, updated as games are stored. The table is `rivalries`.

use downstack_protocol::http::{HeadToHeadRecord, PlayerId};
use sqlx::{query, query_as};

use crate::store::{Connection, Store, StoreResult};

const MAX_LISTED_OPPONENTS: i64 = 10;

/// Adds `delta`, 1 or -1, for a game with these ids and finishing places. Only a game between two accounts counts.
pub(super) async fn update_counts(
    connection: &mut Connection,
    players: &[(Option<PlayerId>, i64)],
    delta: i64,
) -> sqlx::Result<()> {
    let &[first, second] = players else { return Ok(()) };
    if first.0.zip(second.0).is_none_or(|(first, second)| first == second) {
        return Ok(());
    }
    for ((player, player_place), (opponent, opponent_place)) in [(first, second), (second, first)] {
        let upsert = "INSERT INTO rivalries VALUES ($1, $2, $3, $4, $5) ON CONFLICT (player_id, opponent_id) \
                      DO UPDATE SET wins = rivalries.wins + $3, losses = rivalries.losses + $4, draws = rivalries.draws + $5";
        let outcomes =
            [player_place < opponent_place, player_place > opponent_place, player_place == opponent_place];
        let upsert = query(upsert).bind(player).bind(opponent);
        outcomes
            .into_iter()
            .fold(upsert, |upsert, is_outcome| upsert.bind(delta * i64::from(is_outcome)))
            .execute(&mut *connection)
            .await?;
    }
    Ok(())
}

pub(in crate::store) async fn set_game_void(
    connection: &mut Connection,
    game_id: &str,
    is_void: bool,
) -> sqlx::Result<()> {
    let update = query("UPDATE games SET is_void = $2 WHERE id = $1 AND is_void <> $2")
        .bind(game_id)
        .bind(i64::from(is_void));
    if update.execute(&mut *connection).await?.rows_affected() == 0 {
        return Ok(());
    }
    let select = query_as("SELECT player_id, place FROM game_players WHERE game_id = $1").bind(game_id);
    let players = select.fetch_all(&mut *connection).await?;
    update_counts(connection, &players, if is_void { -1 } else { 1 }).await
}

#[derive(Clone, Copy)]
pub struct HeadToHeadTable<'a>(pub(super) &'a Store);

impl HeadToHeadTable<'_> {
    /// The record of `player` against `opponent`, or with `None`, against their most frequent opponents.
    pub async fn list_records(
        self,
        player: PlayerId,
        opponent: Option<PlayerId>,
    ) -> StoreResult<Vec<HeadToHeadRecord>> {
        let select = "SELECT opponent_id, name, wins, losses, draws FROM \
                      (SELECT opponent_id, wins, losses, draws FROM rivalries WHERE player_id = $1 AND ($2 = 0 OR opponent_id = $2) \
                       ORDER BY wins + losses + draws DESC, opponent_id LIMIT $3) AS most \
                      JOIN players ON id = opponent_id ORDER BY wins + losses + draws DESC, opponent_id";
        let select = query_as(select).bind(player).bind(opponent.unwrap_or(0)).bind(MAX_LISTED_OPPONENTS);
        let parse_row =
            |(opponent, name, wins, losses, draws)| HeadToHeadRecord { opponent, name, wins, losses, draws };
        Ok(select.fetch_all(&self.0.pool).await?.into_iter().map(parse_row).collect())
    }
}
