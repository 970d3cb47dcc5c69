//! Challenges: shared solo games, with the rules and seed to repeat them.

use downstack_engine::{Rules, Seed};
use downstack_protocol::http::PlayerId;
use sqlx::{query, query_as};

use super::make_decode_error;
use crate::store::{Connection, LeaderboardKey, Store, StoreResult};

#[derive(serde::Serialize, serde::Deserialize)]
pub struct StoredChallenge {
    pub id: String,
    pub rules: Rules,
    pub seed: Seed,
    #[serde(rename = "maker")]
    pub creator_id: PlayerId,
    /// The room in which the original game may still be running.
    #[serde(rename = "room")]
    pub room_code: Option<String>,
}

impl StoredChallenge {
    pub(in crate::store) async fn write_rows(&self, connection: &mut Connection) -> sqlx::Result<()> {
        let insert = query("INSERT INTO challenges VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
        let insert =
            insert.bind(&self.id).bind(serde_json::json!(self.rules).to_string()).bind(&self.seed.0[..]);
        insert.bind(self.creator_id).bind(&self.room_code).execute(&mut *connection).await?;
        // If the original game is still running, its score is submitted when it is stored.
        LeaderboardKey::for_challenge(&self.id).submit_score(connection, &self.id).await
    }
}

#[derive(Clone, Copy)]
pub struct ChallengeTable<'a>(pub(super) &'a Store);

impl ChallengeTable<'_> {
    pub async fn find_by_id(self, id: &str) -> StoreResult<Option<StoredChallenge>> {
        let select = query_as("SELECT rules, seed, maker_id, room FROM challenges WHERE id = $1").bind(id);
        let parse_row = |(rules, seed, creator_id, room_code): (String, Vec<u8>, _, _)| -> sqlx::Result<_> {
            let rules = serde_json::from_str(&rules).map_err(make_decode_error)?;
            Ok(StoredChallenge {
                id: id.into(),
                rules,
                seed: Seed(seed[..].try_into().map_err(make_decode_error)?),
                creator_id,
                room_code,
            })
        };
        Ok(select.fetch_optional(&self.0.pool).await?.map(parse_row).transpose()?)
    }
}
