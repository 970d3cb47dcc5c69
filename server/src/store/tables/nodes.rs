//! Nodes' leases, and what each node owns. PostgreSQL only.
//! A live node never loses a resource: its owner changes only in the transaction that deletes the owner's lease.

use downstack_engine::Ruleset;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as, query_scalar};

use super::serialize_variant_name;
use crate::store::advisory_lock::terminate_connections;
use crate::store::{Connection, JournalSegment, PooledConnection, Store, StoreResult};

pub type NodeId = i64;

const RELEASED_HEARTBEAT_COUNT: i64 = -1;
/// "Adoption" in ASCII.
const TAKEOVER_LOCK_KEY: i64 = 0x4164_6f70_7469_6f6e;

#[derive(Clone, Debug)]
pub struct Lease {
    pub node: NodeId,
    pub address: String,
    pub auth_token: String,
    pub heartbeat_count: i64,
    pub room_count: i64,
}

impl Lease {
    pub fn is_released(&self) -> bool {
        self.heartbeat_count == RELEASED_HEARTBEAT_COUNT
    }

    /// Increments the heartbeat of `node`. Returns every lease, or `None` if that of `node` has been revoked.
    pub async fn renew(
        connection: &mut Connection,
        node: NodeId,
        room_count: usize,
    ) -> sqlx::Result<Option<Vec<Self>>> {
        let renew = query("UPDATE nodes SET beat = beat + 1, rooms = $2 WHERE id = $1");
        if renew.bind(node).bind(room_count as i64).execute(&mut *connection).await?.rows_affected() == 0 {
            return Ok(None);
        }
        let rows = query_as("SELECT id, address, pass, beat, rooms FROM nodes").fetch_all(connection).await?;
        let parse_row = |(node, address, auth_token, heartbeat_count, room_count)| Self {
            node,
            address,
            auth_token,
            heartbeat_count,
            room_count,
        };
        Ok(Some(rows.into_iter().map(parse_row).collect()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ResourceKey {
    Room(String),
    Tournament(String),
    Queue(Ruleset),
}

impl ResourceKey {
    fn to_key(&self) -> (&'static str, String) {
        match self {
            Self::Room(code) => ("room", code.clone()),
            Self::Tournament(id) => ("tournament", id.clone()),
            Self::Queue(ruleset) => ("queue", serialize_variant_name(ruleset)),
        }
    }
}

fn format_application_name(node: NodeId) -> String {
    format!("downstack node {node}")
}

/// Fails if the node's lease has been revoked, and blocks its revocation until the transaction ends.
pub(in crate::store) async fn check_lease(transaction: &mut Connection, node: NodeId) -> sqlx::Result<()> {
    let check =
        query("SELECT set_config('application_name', $2, true) FROM nodes WHERE id = $1 FOR KEY SHARE");
    let lease = check.bind(node).bind(format_application_name(node)).fetch_optional(transaction).await?;
    lease.map(drop).ok_or_else(|| sqlx::Error::Protocol(format!("node {node}'s lease has been taken over")))
}

pub(super) async fn release_room_codes(
    connection: &mut Connection,
    node: NodeId,
    room_codes: &[String],
) -> sqlx::Result<()> {
    let delete = query(
        "DELETE FROM owners WHERE kind = 'room' AND name = ANY (string_to_array($2, ',')) AND node = $1",
    );
    delete.bind(node).bind(room_codes.join(",")).execute(connection).await.map(drop)
}

/// The journal segments of departed nodes, in an open transaction. Dropping it rolls back.
pub struct Takeover {
    pub segments: Vec<Vec<u8>>,
    successor_id: NodeId,
    transaction: PooledConnection,
}

impl Takeover {
    /// Stores `segment`, which has the snapshots of `room_codes`, and makes the successor their owner.
    pub async fn assign_rooms(&mut self, segment: JournalSegment, room_codes: &[&str]) -> StoreResult<()> {
        segment.write_rows(&mut self.transaction, Some(self.successor_id)).await?;
        let assign_owner = "INSERT INTO owners SELECT 'room', unnest(string_to_array($2, ',')), $1 \
                            ON CONFLICT (kind, name) DO UPDATE SET node = $1";
        query(assign_owner)
            .bind(self.successor_id)
            .bind(room_codes.join(","))
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    pub async fn commit(self) -> StoreResult<()> {
        Ok(self.transaction.commit().await?)
    }
}

#[derive(Clone, Copy)]
pub struct NodeTable<'a>(pub(super) &'a Store);

impl NodeTable<'_> {
    /// Returns a store that checks `lease` in every transaction.
    pub async fn acquire_lease(self, lease: &Lease) -> StoreResult<Store> {
        let insert = query("INSERT INTO nodes VALUES ($1, $2, $3, 0, 0)");
        insert.bind(lease.node).bind(&lease.address).bind(&lease.auth_token).execute(&self.0.pool).await?;
        Ok(Store { node: Some(lease.node), ..self.0.clone() })
    }

    pub(in crate::store) async fn has_lease(self, node: NodeId) -> StoreResult<bool> {
        Ok(query("SELECT 1 FROM nodes WHERE id = $1")
            .bind(node)
            .fetch_optional(&self.0.pool)
            .await?
            .is_some())
    }

    pub async fn release_lease(self) -> StoreResult<()> {
        let update = query("UPDATE nodes SET beat = $2 WHERE id = $1")
            .bind(self.0.node)
            .bind(RELEASED_HEARTBEAT_COUNT);
        update.execute(&self.0.pool).await?;
        Ok(())
    }

    /// For a single server, which recovers every node's rooms.
    pub async fn delete_all_nodes(self) -> StoreResult<()> {
        Ok(self.0.pool.acquire().await?.run_script("DELETE FROM nodes; DELETE FROM owners").await?)
    }

    pub async fn find_owner(self, resource: &ResourceKey) -> StoreResult<Option<NodeId>> {
        let (kind, name) = resource.to_key();
        let select = query_scalar("SELECT node FROM owners WHERE kind = $1 AND name = $2");
        Ok(select.bind(kind).bind(name).fetch_optional(&self.0.pool).await?)
    }

    /// Assigns `resource` to this node unless another owns it. Returns the owner.
    pub async fn claim_resource(self, resource: &ResourceKey) -> StoreResult<NodeId> {
        let ((kind, name), mut transaction) = (resource.to_key(), self.0.begin_transaction().await?);
        let claim = query_scalar(
            "INSERT INTO owners VALUES ($1, $2, $3) \
             ON CONFLICT (kind, name) DO UPDATE SET node = owners.node RETURNING node",
        );
        let owner = claim.bind(kind).bind(name).bind(self.0.node).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(owner)
    }

    /// Returns the `room_codes` that had no owner, and now belong to this node.
    pub async fn claim_room_codes(self, room_codes: &[String]) -> StoreResult<Vec<String>> {
        let mut transaction = self.0.begin_transaction().await?;
        let claim = query_scalar(
            "INSERT INTO owners SELECT 'room', unnest(string_to_array($2, ',')), $1 \
             ON CONFLICT DO NOTHING RETURNING name",
        );
        let claimed_codes =
            claim.bind(self.0.node).bind(room_codes.join(",")).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(claimed_codes)
    }

    /// Revokes `expired_lease`, and assigns every ownerless resource to `successor_id`.
    /// Returns `None` if the lease has been renewed since it was read.
    pub async fn begin_takeover(
        self,
        successor_id: NodeId,
        expired_lease: Option<&Lease>,
    ) -> StoreResult<Option<Takeover>> {
        let mut transaction = self.0.begin_transaction().await?;
        transaction.run_script("SET LOCAL lock_timeout = '2s'").await?;
        if let Some(lease) = expired_lease {
            terminate_connections(&mut transaction, &format_application_name(lease.node)).await?;
            let delete_lease = query("DELETE FROM nodes WHERE id = $1 AND beat = $2")
                .bind(lease.node)
                .bind(lease.heartbeat_count);
            if delete_lease.execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(None);
            }
        }
        query("SELECT 1 FROM pg_advisory_xact_lock($1)")
            .bind(TAKEOVER_LOCK_KEY)
            .execute(&mut *transaction)
            .await?;
        let delete_segments =
            query_scalar("DELETE FROM journal WHERE node NOT IN (SELECT id FROM nodes) RETURNING body");
        let segments = delete_segments.fetch_all(&mut *transaction).await?;
        let delete_room_owners =
            query("DELETE FROM owners WHERE kind = 'room' AND node NOT IN (SELECT id FROM nodes)");
        delete_room_owners.execute(&mut *transaction).await?;
        for assign_owner in [
            "UPDATE owners SET node = $1 WHERE node NOT IN (SELECT id FROM nodes)",
            "INSERT INTO owners SELECT 'tournament', id, $1 FROM tournaments WHERE is_running = 1 ON CONFLICT DO NOTHING",
        ] {
            query(assign_owner).bind(successor_id).execute(&mut *transaction).await?;
        }
        Ok(Some(Takeover { segments, successor_id, transaction }))
    }
}
