//! Glicko-2 ratings, with one row for each player and rated set.

use downstack_engine::Ruleset;
use downstack_protocol::UnrankedReason;
use downstack_protocol::http::{LeaderboardMode, LeaderboardPeriod, PlayerId, Rating, RatingPoint};
use downstack_rooms::rating::{
    RecentWins, Skill, decay_rating, is_provisional, rate_walkover_loss, rate_win, update_rating,
};
use sqlx::{Any, Executor, query, query_as};

use super::leaderboards;
use crate::store::{Connection, LeaderboardKey, Store, StoreResult};

const FIXED_POINT_SCALE: f64 = 1e6;
const MAX_HISTORY_POINTS: i64 = 200;
/// How long a win reduces the weight of similar wins.
const RECENT_WIN_WINDOW_MS: i64 = 30 * 86_400_000;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct RatedSet {
    pub id: String,
    pub ruleset: Ruleset,
    pub players: [PlayerId; 2],
    /// `None` for a draw.
    pub winner: Option<usize>,
    /// Empty if no game was played.
    pub last_game_id: String,
    pub finished_at: i64,
    /// Why the winner gains nothing.
    pub unranked: Option<UnrankedReason>,
}

/// The skill of `player`, decayed to `now`, and their number of rated sets.
async fn query_skill(
    connection: impl Executor<'_, Database = Any>,
    player: PlayerId,
    ruleset: Ruleset,
    now: i64,
) -> sqlx::Result<(Skill, i64)> {
    let select = "SELECT number, rated_at, rating, deviation, volatility FROM ratings \
                  WHERE player_id = $1 AND ruleset = $2 ORDER BY number DESC LIMIT 1";
    let latest = query_as(select).bind(player).bind(ruleset.name()).fetch_optional(connection).await?;
    Ok(latest.map_or(
        (Skill::new(), 0),
        |(set_count, rated_at, rating, deviation, volatility): (_, i64, i64, _, _)| {
            let [rating, deviation, volatility] =
                [rating, deviation, volatility].map(|value| value as f64 / FIXED_POINT_SCALE);
            (decay_rating(Skill { rating, deviation, volatility }, now - rated_at), set_count)
        },
    ))
}

impl RatedSet {
    pub(in crate::store) async fn write_rows(&self, connection: &mut Connection) -> sqlx::Result<()> {
        if query("SELECT 1 FROM ratings WHERE set_id = $1")
            .bind(&self.id)
            .fetch_optional(&mut *connection)
            .await?
            .is_some()
        {
            return Ok(());
        }
        if self.unranked.is_some() && !self.last_game_id.is_empty() {
            leaderboards::set_ranking(connection, &self.last_game_id, None, self.unranked).await?;
        }
        if self.unranked == Some(UnrankedReason::TooFast) {
            return Ok(());
        }
        let mut previous_skills = [(Skill::new(), 0); 2];
        for (state, player) in previous_skills.iter_mut().zip(self.players) {
            *state = query_skill(&mut *connection, player, self.ruleset, self.finished_at).await?;
        }
        let skills = self.rate_players(connection, previous_skills.map(|(skill, _)| skill)).await?;
        for ((player, new_skill), (_, set_count)) in self.players.into_iter().zip(skills).zip(previous_skills)
        {
            let insert =
                query("INSERT INTO ratings SELECT id, $2, $3, $4, $5, $6, $7, $8 FROM players WHERE id = $1");
            let insert = insert
                .bind(player)
                .bind(self.ruleset.name())
                .bind(set_count + 1)
                .bind(&self.id)
                .bind(self.finished_at);
            let values = [new_skill.rating, new_skill.deviation, new_skill.volatility]
                .map(|value| (value * FIXED_POINT_SCALE).round() as i64);
            values
                .into_iter()
                .fold(insert, |insert, value| insert.bind(value))
                .execute(&mut *connection)
                .await?;

            let leaderboard = LeaderboardKey::for_mode(
                self.ruleset,
                LeaderboardMode::Ranked,
                LeaderboardPeriod::AllTime,
                0,
            );
            if is_provisional(new_skill) {
                leaderboard.remove_player(connection, player).await?;
            } else {
                let displayed_rating = (new_skill.rating.round() as i64).max(0);
                leaderboard
                    .set_score(connection, player, displayed_rating, self.finished_at, &self.last_game_id)
                    .await?;
            }
        }
        Ok(())
    }

    /// Each side's skill after the set. A ranked win is also recorded, to weight later wins.
    async fn rate_players(
        &self,
        connection: &mut Connection,
        mut skills: [Skill; 2],
    ) -> sqlx::Result<[Skill; 2]> {
        let Some((winner, loser)) = self.winner.map(|winner| (winner, 1 - winner)) else {
            return Ok([0, 1].map(|side| update_rating(skills[side], &[(skills[1 - side], None)])));
        };
        if self.unranked.is_some() {
            skills[loser] = rate_walkover_loss(skills[loser], skills[winner]);
            return Ok(skills);
        }
        let select = "SELECT COUNT(CASE WHEN winner_id = $1 AND loser_id = $2 THEN 1 END) \
                      - COUNT(CASE WHEN winner_id = $2 AND loser_id = $1 THEN 1 END), \
                      COUNT(CASE WHEN winner_id = $1 AND was_loser_provisional = 1 THEN 1 END) \
                      FROM rated_wins WHERE winner_id IN ($1, $2) AND ruleset = $3 AND rated_at > $4";
        let select =
            query_as(select).bind(self.players[winner]).bind(self.players[loser]).bind(self.ruleset.name());
        let (lead_over_opponent, provisional_opponent_count) =
            select.bind(self.finished_at - RECENT_WIN_WINDOW_MS).fetch_one(&mut *connection).await?;
        let insert = query("INSERT INTO rated_wins VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING");
        let insert = insert
            .bind(&self.id)
            .bind(self.ruleset.name())
            .bind(self.players[winner])
            .bind(self.players[loser]);
        insert
            .bind(i64::from(is_provisional(skills[loser])))
            .bind(self.finished_at)
            .execute(connection)
            .await?;
        let recent_wins = RecentWins { lead_over_opponent, provisional_opponent_count };
        [skills[winner], skills[loser]] = rate_win(skills[winner], skills[loser], recent_wins);
        Ok(skills)
    }
}

#[derive(Clone, Copy)]
pub struct RatingTable<'a>(pub(super) &'a Store);

impl RatingTable<'_> {
    /// Also returns the number of rated sets.
    pub async fn load_skill(self, player: PlayerId, ruleset: Ruleset, now: i64) -> StoreResult<(Skill, i64)> {
        Ok(query_skill(&self.0.pool, player, ruleset, now).await?)
    }

    /// `None` before a player's first rated set.
    pub async fn find_rating(
        self,
        player: PlayerId,
        ruleset: Ruleset,
        now: i64,
    ) -> StoreResult<Option<Rating>> {
        let (skill, set_count) = query_skill(&self.0.pool, player, ruleset, now).await?;
        if set_count == 0 {
            return Ok(None);
        }
        let select = "SELECT rated_at, rating FROM ratings WHERE player_id = $1 AND ruleset = $2 AND number > $3 ORDER BY number";
        let select = query_as(select).bind(player).bind(ruleset.name()).bind(set_count - MAX_HISTORY_POINTS);
        let parse_point = |(at, rating): (i64, i64)| RatingPoint {
            at,
            rating: (rating as f64 / FIXED_POINT_SCALE).round() as i64,
        };
        let history = select.fetch_all(&self.0.pool).await?.into_iter().map(parse_point).collect();
        let [rating, deviation] = [skill.rating, skill.deviation].map(|value| value.round() as i64);
        Ok(Some(Rating {
            ruleset,
            rating,
            deviation,
            sets: set_count,
            is_provisional: is_provisional(skill),
            history,
        }))
    }
}
