//! Guests and registered players.

use downstack_protocol::http::{Account, PlayerId};
use sqlx::any::AnyRow;
use sqlx::{Row, query, query_as};

use super::{DELETED_PLAYER_NAME, make_decode_error, relabel_jobs, sessions};
use crate::store::{Connection, PlayerName, Store, StoreResult};

const MAX_SEARCH_RESULTS: i64 = 100;

/// Columns are named, because a cached `SELECT *` fails once a newer node's migration adds one.
macro_rules! select_players {
    ($clauses:literal) => {
        concat!(
            "SELECT id, name, password_hash, joined_at, is_admin, is_muted, is_banned, settings FROM players ",
            $clauses
        )
    };
}
pub(super) use select_players;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct NewGuest {
    pub id: PlayerId,
    pub name: PlayerName,
    pub token_hash: String,
    pub joined_at: i64,
}

#[derive(Clone, Copy)]
pub enum PlayerFlag {
    Admin,
    Muted,
    Banned,
}

pub struct StoredPlayer {
    pub account: Account,
    pub password_hash: Option<String>,
    pub joined_at: i64,
    /// JSON that only clients read.
    pub settings: Option<String>,
}

impl NewGuest {
    pub fn to_account(&self) -> Account {
        let name = self.name.display_name.clone();
        Account { id: self.id, name, is_guest: true, is_admin: false, is_muted: false, is_banned: false }
    }

    pub(in crate::store) async fn write_rows(&self, connection: &mut Connection) -> sqlx::Result<()> {
        let insert = "INSERT INTO players (id, name, name_key, name_shape, joined_at) \
                      VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let insert = query(insert)
            .bind(self.id)
            .bind(&self.name.display_name)
            .bind(&self.name.case_folded_skeleton)
            .bind(&self.name.skeleton);
        insert.bind(self.joined_at).execute(&mut *connection).await?;
        sessions::insert_row(connection, &self.token_hash, self.id).await
    }
}

pub(super) fn read_player(row: AnyRow) -> sqlx::Result<StoredPlayer> {
    let read_flag = |column| row.try_get::<i64, _>(column).map(|flag| flag != 0);
    let password_hash: Option<String> = row.try_get("password_hash")?;
    let account = Account {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        is_guest: password_hash.is_none(),
        is_admin: read_flag("is_admin")?,
        is_muted: read_flag("is_muted")?,
        is_banned: read_flag("is_banned")?,
    };
    Ok(StoredPlayer {
        account,
        password_hash,
        joined_at: row.try_get("joined_at")?,
        settings: row.try_get("settings")?,
    })
}

async fn update_name_columns(
    connection: &mut Connection,
    player: PlayerId,
    name: &PlayerName,
) -> sqlx::Result<()> {
    let update =
        query("UPDATE players SET name = $2, name_key = $3, name_shape = $4 WHERE id = $1").bind(player);
    update
        .bind(&name.display_name)
        .bind(&name.case_folded_skeleton)
        .bind(&name.skeleton)
        .execute(connection)
        .await
        .map(drop)
}

/// If `player` is registered, adds the guest suffix to guests whose names are confusable with theirs.
async fn reserve_name(connection: &mut Connection, player: PlayerId) -> sqlx::Result<()> {
    let select = "SELECT other.id, other.name FROM players AS own JOIN players AS other \
                  ON other.name_key = own.name_key OR other.name_shape = own.name_shape \
                  WHERE own.id = $1 AND own.password_hash IS NOT NULL AND other.password_hash IS NULL";
    let guests: Vec<(PlayerId, String)> = query_as(select).bind(player).fetch_all(&mut *connection).await?;
    for (guest_id, name) in guests {
        update_name_columns(
            connection,
            guest_id,
            &PlayerName::new(&name).map_err(make_decode_error)?.with_guest_suffix(),
        )
        .await?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub struct PlayerTable<'a>(pub(super) &'a Store);

impl PlayerTable<'_> {
    pub async fn find_by_id(self, id: PlayerId) -> StoreResult<Option<StoredPlayer>> {
        Ok(query(select_players!("WHERE id = $1"))
            .bind(id)
            .try_map(read_player)
            .fetch_optional(&self.0.pool)
            .await?)
    }

    /// The registered players whose names are confusable with `name`, case-insensitive matches first.
    pub async fn list_registered_by_name(self, name: &PlayerName) -> StoreResult<Vec<StoredPlayer>> {
        let select = concat!(
            select_players!("WHERE password_hash IS NOT NULL AND name_key = $1 UNION ALL "),
            select_players!("WHERE password_hash IS NOT NULL AND name_shape = $2 AND name_key <> $1"),
        );
        Ok(query(select)
            .bind(&name.case_folded_skeleton)
            .bind(&name.skeleton)
            .try_map(read_player)
            .fetch_all(&self.0.pool)
            .await?)
    }

    /// With `relabels_games`, it also queues the job that puts the name in their stored games.
    pub async fn set_name(
        self,
        player: PlayerId,
        name: &PlayerName,
        relabels_games: bool,
    ) -> StoreResult<()> {
        let mut transaction = self.0.begin_transaction().await?;
        if relabels_games {
            relabel_jobs::insert_job(&mut transaction, player, &name.display_name, false).await?;
        }
        update_name_columns(&mut transaction, player, name).await?;
        reserve_name(&mut transaction, player).await?;
        Ok(transaction.commit().await?)
    }

    /// Also deletes any reset token of `player`, and every session except `retained_token_hash`.
    pub async fn set_password(
        self,
        player: PlayerId,
        password_hash: &str,
        retained_token_hash: &str,
    ) -> StoreResult<()> {
        let mut transaction = self.0.begin_transaction().await?;
        let statements = [
            query("UPDATE players SET password_hash = $2 WHERE id = $1").bind(player).bind(password_hash),
            query("DELETE FROM sessions WHERE player_id = $1 AND token_hash <> $2")
                .bind(player)
                .bind(retained_token_hash),
            query("DELETE FROM tickets WHERE player_id = $1").bind(player),
        ];
        for statement in statements {
            statement.execute(&mut *transaction).await?;
        }
        reserve_name(&mut transaction, player).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn set_settings(self, player: PlayerId, settings: &str) -> StoreResult<()> {
        query("UPDATE players SET settings = $2 WHERE id = $1")
            .bind(player)
            .bind(settings)
            .execute(&self.0.pool)
            .await?;
        Ok(())
    }

    /// Deletes the account in one transaction, which also queues the job that anonymizes its stored games.
    pub async fn delete_account(self, player: PlayerId) -> StoreResult<()> {
        let mut transaction = self.0.begin_transaction().await?;
        relabel_jobs::insert_job(&mut transaction, player, DELETED_PLAYER_NAME, true).await?;
        for statement in [
            "DELETE FROM rivalries WHERE opponent_id = $1 AND player_id IN (SELECT opponent_id FROM rivalries WHERE player_id = $1)",
            "DELETE FROM rivalries WHERE player_id = $1",
            "DELETE FROM ratings WHERE player_id = $1",
            "DELETE FROM rated_wins WHERE winner_id = $1",
            "DELETE FROM bests WHERE player_id = $1",
            "DELETE FROM sessions WHERE player_id = $1",
            "DELETE FROM tickets WHERE player_id = $1",
            "DELETE FROM players WHERE id = $1",
        ] {
            query(statement).bind(player).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Whether there is an admin who is not banned, other than `excluded_id`.
    pub async fn has_admin(self, excluded_id: Option<PlayerId>) -> StoreResult<bool> {
        let select = "SELECT id FROM players WHERE is_admin = 1 AND is_banned = 0 AND id <> $1 LIMIT 1";
        Ok(query(select).bind(excluded_id.unwrap_or(0)).fetch_optional(&self.0.pool).await?.is_some())
    }

    pub async fn set_flag(self, player: PlayerId, flag: PlayerFlag, is_set: bool) -> StoreResult<()> {
        let statements: &[&'static str] = match flag {
            PlayerFlag::Admin => &["UPDATE players SET is_admin = $2 WHERE id = $1"],
            PlayerFlag::Muted => &["UPDATE players SET is_muted = $2 WHERE id = $1"],
            PlayerFlag::Banned => &[
                "UPDATE players SET is_banned = $2 WHERE id = $1",
                "UPDATE bests SET is_hidden = $2 WHERE player_id = $1",
            ],
        };
        let mut transaction = self.0.begin_transaction().await?;
        for &statement in statements {
            query(statement).bind(player).bind(i64::from(is_set)).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The accounts whose name skeletons contain that of `substring`, newest first.
    pub async fn search_by_name(self, substring: &PlayerName) -> StoreResult<Vec<Account>> {
        let select =
            select_players!("WHERE REPLACE(name_key, $1, '') <> name_key ORDER BY joined_at DESC LIMIT $2");
        let select =
            query(select).bind(&substring.case_folded_skeleton).bind(MAX_SEARCH_RESULTS).try_map(read_player);
        Ok(select.fetch_all(&self.0.pool).await?.into_iter().map(|player| player.account).collect())
    }
}
