//! The server-wide settings that admins change.

use downstack_protocol::http::ServerPolicy;
use sqlx::{query, query_as};

use crate::store::{Store, StoreResult};

#[derive(Clone, Copy)]
pub struct PolicyTable<'a>(pub(super) &'a Store);

impl PolicyTable<'_> {
    pub async fn load_policy(self) -> StoreResult<ServerPolicy> {
        let (chat, public_rooms): (i64, i64) =
            query_as("SELECT chat, public_rooms FROM policy").fetch_one(&self.0.pool).await?;
        Ok(ServerPolicy { chat: chat != 0, public_rooms: public_rooms != 0 })
    }

    pub async fn save_policy(self, policy: ServerPolicy) -> StoreResult<()> {
        let update = query("UPDATE policy SET chat = $1, public_rooms = $2").bind(i64::from(policy.chat));
        update.bind(i64::from(policy.public_rooms)).execute(&self.0.pool).await?;
        Ok(())
    }
}
