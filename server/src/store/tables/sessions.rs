//! Sessions. Only a hash of each token is stored, so a copy of the database cannot be used to authenticate.

use downstack_protocol::http::{Account, PlayerId};
use sqlx::query;

use super::players::{read_player, select_players};
use crate::store::{Connection, Store, StoreResult};

pub(super) async fn insert_row(
    connection: &mut Connection,
    token_hash: &str,
    player: PlayerId,
) -> sqlx::Result<()> {
    let insert = query("INSERT INTO sessions VALUES ($1, $2) ON CONFLICT DO NOTHING");
    insert.bind(token_hash).bind(player).execute(connection).await.map(drop)
}

#[derive(Clone, Copy)]
pub struct SessionTable<'a>(pub(super) &'a Store);

impl SessionTable<'_> {
    pub async fn find_account(self, token_hash: &str) -> StoreResult<Option<Account>> {
        let select = query(select_players!("JOIN sessions ON id = player_id WHERE token_hash = $1"));
        Ok(select
            .bind(token_hash)
            .try_map(read_player)
            .fetch_optional(&self.0.pool)
            .await?
            .map(|player| player.account))
    }

    pub async fn insert_session(self, token_hash: &str, player: PlayerId) -> StoreResult<()> {
        Ok(insert_row(&mut *self.0.pool.acquire().await?, token_hash, player).await?)
    }

    pub async fn delete_session(self, token_hash: &str) -> StoreResult<()> {
        query("DELETE FROM sessions WHERE token_hash = $1").bind(token_hash).execute(&self.0.pool).await?;
        Ok(())
    }
}
