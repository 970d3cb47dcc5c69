//! The journal of open rooms, from which they are recovered.

use sqlx::{query, query_as};

use super::nodes::{NodeId, release_room_codes};
use crate::store::{Connection, Store, StoreResult};

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct JournalSegment {
    pub number: i64,
    #[serde(with = "hex")]
    pub body: Vec<u8>,
    /// Whether its batch has a full snapshot of every open room, so that lower-numbered segments can be deleted.
    pub is_checkpoint: bool,
    #[serde(rename = "closed")]
    pub closed_room_codes: Vec<String>,
}

impl JournalSegment {
    pub(in crate::store) async fn write_rows(
        &self,
        connection: &mut Connection,
        node: Option<NodeId>,
    ) -> sqlx::Result<()> {
        let node_id = node.unwrap_or(0);
        if self.is_checkpoint {
            let delete = query("DELETE FROM journal WHERE number < $1 AND $2 IN (0, node)");
            delete.bind(self.number).bind(node_id).execute(&mut *connection).await?;
        }
        if let Some(node) = node.filter(|_| !self.closed_room_codes.is_empty()) {
            release_room_codes(connection, node, &self.closed_room_codes).await?;
        }
        let insert = query("INSERT INTO journal VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        insert.bind(self.number).bind(&self.body).bind(node_id).execute(connection).await.map(drop)
    }
}

#[derive(Clone, Copy)]
pub struct JournalTable<'a>(pub(super) &'a Store);

impl JournalTable<'_> {
    /// The bodies of the segments that this server must recover, and the next segment number.
    pub async fn load_segments(self) -> StoreResult<(Vec<Vec<u8>>, i64)> {
        // A node's id is random, so its segment numbers do not collide with another node's.
        if let Some(node) = self.0.node {
            return Ok((Vec::new(), node));
        }
        let rows: Vec<(i64, _)> =
            query_as("SELECT number, body FROM journal").fetch_all(&self.0.pool).await?;
        let next_number = rows.iter().map(|(number, _)| number + 1).max().unwrap_or(0);
        Ok((rows.into_iter().map(|(_, body)| body).collect(), next_number))
    }
}
