//! One-time tokens that grant the admin role or reset a password. The table is `tickets`.

use downstack_protocol::http::PlayerId;
use sqlx::{query, query_scalar};

use crate::platform::clock::get_unix_time_ms;
use crate::platform::tokens;
use crate::store::{Store, StoreResult};

const TOKEN_LIFETIME_MS: i64 = 7 * 86_400_000;
/// The `player_id` of a `GrantAdmin` token. No player has this id.
const GRANT_ADMIN_PLAYER_ID: PlayerId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenPurpose {
    GrantAdmin,
    ResetPassword(PlayerId),
}

#[derive(Clone, Copy)]
pub struct OneTimeTokenTable<'a>(pub(super) &'a Store);

impl OneTimeTokenTable<'_> {
    /// Returns a token that replaces any earlier one for the same purpose.
    pub async fn issue_token(self, purpose: TokenPurpose) -> StoreResult<String> {
        let player_id = if let TokenPurpose::ResetPassword(player_id) = purpose {
            player_id
        } else {
            GRANT_ADMIN_PLAYER_ID
        };
        let token = tokens::generate_token();
        let upsert = "INSERT INTO tickets VALUES ($1, $2, $3) ON CONFLICT (player_id) DO UPDATE SET ticket_hash = $2, expires_at = $3";
        let upsert = query(upsert)
            .bind(player_id)
            .bind(tokens::hash_token(&token))
            .bind(get_unix_time_ms() + TOKEN_LIFETIME_MS);
        upsert.execute(&self.0.pool).await?;
        Ok(token)
    }

    pub async fn find_purpose(self, token: &str) -> StoreResult<Option<TokenPurpose>> {
        let select = query_scalar("SELECT player_id FROM tickets WHERE ticket_hash = $1 AND expires_at > $2");
        let player_id = select
            .bind(tokens::hash_token(token))
            .bind(get_unix_time_ms())
            .fetch_optional(&self.0.pool)
            .await?;
        Ok(player_id.map(|player_id| {
            if player_id == GRANT_ADMIN_PLAYER_ID {
                TokenPurpose::GrantAdmin
            } else {
                TokenPurpose::ResetPassword(player_id)
            }
        }))
    }

    /// Returns whether this call consumed `token`.
    pub async fn consume_token(self, token: &str) -> StoreResult<bool> {
        let delete = query("DELETE FROM tickets WHERE ticket_hash = $1").bind(tokens::hash_token(token));
        Ok(delete.execute(&self.0.pool).await?.rows_affected() == 1)
    }
}
