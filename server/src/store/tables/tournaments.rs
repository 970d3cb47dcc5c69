//! Tournaments, each stored as a log of event batches in `tournament_steps`.

use std::collections::BTreeMap;
use std::sync::Arc;

use downstack_engine::Seed;
use downstack_protocol::http::PlayerId;
use downstack_tournaments::{Event, TournamentListing};
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as, query_scalar};

use super::instance::ClockReading;
use super::make_decode_error;
use crate::store::{Connection, NewDelivery, NodeId, Store, StoreResult};

const MAX_LISTED_TOURNAMENTS: i64 = 50;

/// A tournament's immutable properties.
#[derive(Serialize, Deserialize)]
pub struct TournamentMetadata {
    pub id: String,
    pub secret: Seed,
    pub organiser: PlayerId,
    pub created_at: i64,
    pub is_match: bool,
    pub webhook: Option<String>,
}

/// The events of one atomic change.
#[derive(Serialize, Deserialize)]
pub struct EventBatch {
    /// The end of its broadcast delay, on the publication clock.
    #[serde(rename = "shown_at")]
    pub publish_at: i64,
    pub events: Vec<Event>,
}

/// An event batch in the write queue, with the tournament's listing after it.
#[derive(Serialize, Deserialize)]
pub struct EventBatchRecord {
    #[serde(rename = "charter")]
    pub metadata: Arc<TournamentMetadata>,
    pub number: i64,
    #[serde(rename = "step")]
    pub batch: Arc<EventBatch>,
    pub name: String,
    pub is_listed: bool,
    pub is_running: bool,
    /// Set if the batch is delayed.
    pub clock: Option<ClockReading>,
    /// Set if the batch changes a result that a webhook reports.
    pub delivery: Option<NewDelivery>,
}

impl EventBatchRecord {
    pub(in crate::store) async fn write_rows(
        &self,
        connection: &mut Connection,
        node: Option<NodeId>,
    ) -> sqlx::Result<()> {
        let metadata = &self.metadata;
        // A quarantined batch is written after later ones, and must not overwrite their listing.
        let upsert = "INSERT INTO tournaments VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) \
                      ON CONFLICT (id) DO UPDATE SET name = $7, is_listed = $8, is_running = $9 \
                      WHERE NOT EXISTS (SELECT 1 FROM tournament_steps WHERE tournament_id = $1 AND number > $10)";
        let upsert = query(upsert).bind(&metadata.id).bind(&metadata.secret.0[..]).bind(metadata.organiser);
        let upsert =
            upsert.bind(metadata.created_at).bind(i64::from(metadata.is_match)).bind(&metadata.webhook);
        upsert
            .bind(&self.name)
            .bind(i64::from(self.is_listed))
            .bind(i64::from(self.is_running))
            .bind(self.number)
            .execute(&mut *connection)
            .await?;

        let events = serde_json::to_string(&self.batch.events).expect("events serialize to JSON");
        let insert = query("INSERT INTO tournament_steps VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING");
        let insert = insert.bind(&metadata.id).bind(self.number).bind(self.batch.publish_at).bind(events);
        if insert.execute(&mut *connection).await?.rows_affected() == 0 {
            return Ok(());
        }
        if let Some(delivery) = &self.delivery {
            delivery.write_rows(connection, &metadata.id, self.number).await?;
        }
        // One node's offset would be wrong for the others' wall clocks.
        match self.clock.filter(|_| node.is_none()) {
            Some(reading) => reading.write_rows(connection).await,
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct TournamentTable<'a>(pub(super) &'a Store);

impl TournamentTable<'_> {
    /// The batches are keyed by number.
    pub(in crate::store) async fn load_tournament(
        self,
        id: &str,
    ) -> StoreResult<(Option<Arc<TournamentMetadata>>, BTreeMap<i64, Arc<EventBatch>>)> {
        let select = query_as(
            "SELECT secret, organiser_id, created_at, is_match, webhook FROM tournaments WHERE id = $1",
        );
        let row: Option<(Vec<u8>, _, _, i64, _)> = select.bind(id).fetch_optional(&self.0.pool).await?;
        let Some((secret, organiser, created_at, is_match, webhook)) = row else {
            return Ok(Default::default());
        };
        let secret = Seed(secret[..].try_into().map_err(make_decode_error)?);
        let metadata = TournamentMetadata {
            id: id.into(),
            secret,
            organiser,
            created_at,
            is_match: is_match != 0,
            webhook,
        };

        let select =
            query_as("SELECT number, shown_at, events FROM tournament_steps WHERE tournament_id = $1");
        let parse_row = |(number, publish_at, events): (i64, i64, String)| {
            Ok((
                number,
                Arc::new(EventBatch {
                    publish_at,
                    events: serde_json::from_str(&events).map_err(make_decode_error)?,
                }),
            ))
        };
        let batches = select.bind(id).fetch_all(&self.0.pool).await?.into_iter().map(parse_row);
        Ok((Some(Arc::new(metadata)), batches.collect::<sqlx::Result<_>>()?))
    }

    pub async fn has_tournament(self, id: &str) -> StoreResult<bool> {
        Ok(query("SELECT 1 FROM tournaments WHERE id = $1")
            .bind(id)
            .fetch_optional(&self.0.pool)
            .await?
            .is_some())
    }

    /// The running tournaments that this server owns.
    pub(in crate::store) async fn list_running_ids(self) -> StoreResult<Vec<String>> {
        let select = query_scalar(
            "SELECT id FROM tournaments WHERE is_running = 1 \
             AND ($1 = 0 OR id IN (SELECT name FROM owners WHERE kind = 'tournament' AND node = $1))",
        );
        Ok(select.bind(self.0.node.unwrap_or(0)).fetch_all(&self.0.pool).await?)
    }

    /// The newest tournaments of `organiser`, or with `None`, the newest listed ones.
    pub async fn list_newest(self, organiser: Option<PlayerId>) -> StoreResult<Vec<TournamentListing>> {
        let select = match organiser {
            Some(_) => {
                "SELECT id, name, created_at FROM tournaments WHERE organiser_id = $1 ORDER BY created_at DESC LIMIT $2"
            }
            None => {
                "SELECT id, name, created_at FROM tournaments WHERE is_listed = $1 ORDER BY created_at DESC LIMIT $2"
            }
        };
        let rows = query_as(select)
            .bind(organiser.unwrap_or(1))
            .bind(MAX_LISTED_TOURNAMENTS)
            .fetch_all(&self.0.pool)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(id, name, created_at)| TournamentListing { id, name, created_at })
            .collect())
    }
}
