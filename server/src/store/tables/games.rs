//! Results, and each player's history of them.

use std::sync::OnceLock;

use downstack_protocol::http::{GameKind, GameResult, LeaderboardPeriod, PlayerId, PlayerResult};
use downstack_protocol::{Replay, UnrankedReason};
use downstack_rooms::room::FinishedGame;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sqlx::any::AnyRow;
use sqlx::{Row, query};

use super::leaderboards::{self, LeaderboardKey};
use super::{DELETED_PLAYER_NAME, head_to_head, parse_variant_name, replays, serialize_variant_name};
use crate::store::{Connection, Store, StoreResult};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredGame {
    pub result: GameResult,
    /// The end of its broadcast delay, on the publication clock.
    #[serde(rename = "shown_at")]
    pub publish_at: i64,
}

/// A finished game in the write queue.
#[derive(Serialize, Deserialize)]
pub struct GameRecord {
    pub stored: StoredGame,
    /// Whether it is in its players' public histories.
    is_listed: bool,
    /// Set for a solo game that is eligible for a leaderboard.
    #[serde(rename = "merit")]
    rank_score: Option<i64>,
    #[serde(rename = "boards")]
    leaderboard_keys: Vec<LeaderboardKey>,
    replay: ReplayFile,
}

/// A replay that is compressed lazily, outside the room's lock. In JSON it is the file in hexadecimal.
#[derive(Default)]
struct ReplayFile {
    source: Option<Replay>,
    bytes: OnceLock<Option<Vec<u8>>>,
}

impl ReplayFile {
    fn bytes(&self) -> Option<&[u8]> {
        self.bytes.get_or_init(|| self.source.as_ref().map(Replay::to_file)).as_deref()
    }
}

impl Serialize for ReplayFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.bytes().map(hex::encode).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ReplayFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Option::<String>::deserialize(deserializer)?.map(hex::decode).transpose();
        Ok(Self { source: None, bytes: bytes.map_err(serde::de::Error::custom)?.into() })
    }
}

/// Columns are named, because a cached `SELECT *` fails once a newer node's migration adds one.
macro_rules! select_games {
    ($clauses:literal) => {
        concat!(
            "SELECT id, ruleset, kind, shown_at, games.finished_at AS ended_at, unranked, \
             seat, name, player_id, place, score, lines, pieces, attack, ticks \
             FROM games JOIN game_players ON game_players.game_id = id \
             LEFT JOIN game_rankings ON game_rankings.game_id = id ",
            $clauses
        )
    };
}

impl GameRecord {
    pub fn new(game: FinishedGame, kind: GameKind, finished_at: i64, publish_at: i64) -> Self {
        let FinishedGame { replay, players, is_public, solo } = game;
        let rules = replay.recording.rules;
        let seats = replay.names.iter().zip(players).zip(&replay.verdict.places).zip(&replay.final_states);
        let players = seats.map(|(((name, player), &place), final_state)| PlayerResult {
            name: name.clone(),
            player,
            place: place.into(),
            score: final_state.score.into(),
            lines: final_state.lines.into(),
            pieces: final_state.pieces.into(),
            attack: final_state.attack.into(),
            ticks: final_state.tick.into(),
        });
        let result = GameResult {
            id: replay.id.clone(),
            ruleset: rules.ruleset,
            kind,
            finished_at,
            players: players.collect(),
            unranked: solo.as_ref().and_then(|solo_info| solo_info.unranked),
            is_provisional: false,
        };

        // A result with no replay cannot be verified.
        let has_overflowed = replay.recording.input_log.has_overflowed();
        let solo = solo.filter(|_| !has_overflowed);
        let eligible_solo = solo.filter(|solo_info| {
            matches!(
                solo_info.unranked,
                None | Some(UnrankedReason::ChangedRules | UnrankedReason::KnownPieces)
            )
        });
        let leaderboard_keys = match (&eligible_solo, rules.find_solo_mode()) {
            (Some(solo_info), Some(mode)) if solo_info.unranked.is_none() => {
                [LeaderboardPeriod::AllTime, LeaderboardPeriod::Week]
                    .map(|period| LeaderboardKey::for_mode(rules.ruleset, mode.into(), period, finished_at))
                    .into()
            }
            _ => eligible_solo
                .iter()
                .filter_map(|solo_info| solo_info.challenge.as_deref())
                .map(LeaderboardKey::for_challenge)
                .collect(),
        };
        if has_overflowed {
            tracing::warn!(game = replay.id, "the replay is too long; only the result is kept");
        }
        Self {
            stored: StoredGame { result, publish_at },
            is_listed: is_public || matches!(kind, GameKind::Ranked | GameKind::Solo),
            rank_score: eligible_solo
                .and_then(|_| leaderboards::compute_rank_score(&rules, &replay.final_states[0])),
            leaderboard_keys,
            replay: ReplayFile { source: (!has_overflowed).then_some(replay), bytes: OnceLock::new() },
        }
    }

    #[must_use]
    pub fn without_replay(&self) -> Self {
        Self {
            stored: self.stored.clone(),
            leaderboard_keys: self.leaderboard_keys.clone(),
            replay: ReplayFile::default(),
            ..*self
        }
    }

    pub fn replay_file(&self) -> Option<&[u8]> {
        self.replay.bytes()
    }

    pub(in crate::store) async fn write_rows(&self, connection: &mut Connection) -> sqlx::Result<()> {
        let StoredGame { result: game, publish_at } = &self.stored;
        let insert = query("INSERT INTO games VALUES ($1, $2, $3, $4, $5, 0) ON CONFLICT DO NOTHING");
        let insert = insert.bind(&game.id).bind(game.ruleset.name()).bind(game.finished_at);
        if insert
            .bind(serialize_variant_name(game.kind))
            .bind(publish_at)
            .execute(&mut *connection)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(());
        }
        if let Some(file) = self.replay_file() {
            replays::insert_row(connection, &game.id, game.finished_at, file).await?;
        }
        let mut players = game.players.clone();
        for (seat, player) in (0_i64..).zip(&mut players) {
            if let Some(id) = player.player {
                let select_player = query("SELECT 1 FROM players WHERE id = $1").bind(id);
                if select_player.fetch_optional(&mut *connection).await?.is_none() {
                    (player.player, player.name) = (None, DELETED_PLAYER_NAME.into());
                    replays::rename_seat(connection, &game.id, seat, DELETED_PLAYER_NAME).await?;
                }
            }
            query("INSERT INTO game_players VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)")
                .bind(&game.id)
                .bind(seat)
                .bind(&player.name)
                .bind(player.place)
                .bind(player.score)
                .bind(player.lines)
                .bind(player.pieces)
                .bind(player.attack)
                .bind(player.ticks)
                .bind(player.player)
                .bind(game.finished_at)
                .bind(self.is_listed.then_some(*publish_at))
                .bind(self.rank_score)
                .execute(&mut *connection)
                .await?;
        }
        head_to_head::update_counts(
            connection,
            &players.iter().map(|player| (player.player, player.place)).collect::<Vec<_>>(),
            1,
        )
        .await?;
        if game.unranked.is_some() || !self.leaderboard_keys.is_empty() {
            leaderboards::set_ranking(connection, &game.id, self.leaderboard_keys.first(), game.unranked)
                .await?;
        }
        if self.rank_score.is_some() {
            let select_challenge = query("SELECT 1 FROM challenges WHERE id = $1").bind(&game.id);
            let challenge_key = select_challenge
                .fetch_optional(&mut *connection)
                .await?
                .map(|_| LeaderboardKey::for_challenge(&game.id));
            for key in self.leaderboard_keys.iter().chain(&challenge_key) {
                key.submit_score(connection, &game.id).await?;
            }
            LeaderboardKey::delete_past_weeks(connection, game.finished_at).await?;
        }
        Ok(())
    }
}

/// Each game's rows must be contiguous, and ordered by seat.
fn read_games(rows: Vec<AnyRow>) -> sqlx::Result<Vec<StoredGame>> {
    rows.chunk_by(|_, next| next.try_get("seat").is_ok_and(|seat: i64| seat > 0)).map(read_game).collect()
}

fn read_game(rows: &[AnyRow]) -> sqlx::Result<StoredGame> {
    let players = rows.iter().map(|row| {
        Ok(PlayerResult {
            name: row.try_get("name")?,
            player: row.try_get("player_id")?,
            place: row.try_get("place")?,
            score: row.try_get("score")?,
            lines: row.try_get("lines")?,
            pieces: row.try_get("pieces")?,
            attack: row.try_get("attack")?,
            ticks: row.try_get("ticks")?,
        })
    });
    let result = GameResult {
        id: rows[0].try_get("id")?,
        ruleset: parse_variant_name(rows[0].try_get("ruleset")?)?,
        kind: parse_variant_name(rows[0].try_get("kind")?)?,
        finished_at: rows[0].try_get("ended_at")?,
        players: players.collect::<sqlx::Result<_>>()?,
        unranked: rows[0].try_get::<Option<String>, _>("unranked")?.map(parse_variant_name).transpose()?,
        is_provisional: false,
    };
    Ok(StoredGame { result, publish_at: rows[0].try_get("shown_at")? })
}

#[derive(Clone, Copy)]
pub struct GameTable<'a>(pub(super) &'a Store);

impl GameTable<'_> {
    pub async fn find_by_id(self, id: &str) -> StoreResult<Option<StoredGame>> {
        let select = select_games!("WHERE id = $1 ORDER BY seat");
        Ok(read_games(query(select).bind(id).fetch_all(&self.0.pool).await?)?.pop())
    }

    /// A page of the games of `player`, newest first. With `public_at`, only those that are public at that time.
    pub async fn list_by_player(
        self,
        player: PlayerId,
        public_at: Option<i64>,
        offset: i64,
        limit: i64,
    ) -> StoreResult<Vec<GameResult>> {
        let select = select_games!(
            "WHERE id IN (SELECT game_id FROM game_players WHERE player_id = $1 AND ($2 = 0 OR listed_at <= $2) \
             ORDER BY finished_at DESC LIMIT $3 OFFSET $4) ORDER BY ended_at DESC, id, seat"
        );
        let select = query(select).bind(player).bind(public_at.unwrap_or(0)).bind(limit).bind(offset);
        Ok(read_games(select.fetch_all(&self.0.pool).await?)?.into_iter().map(|game| game.result).collect())
    }
}
