//! Webhook deliveries that have not succeeded yet. Times are on the [`PublicationClock`](crate::store::PublicationClock).

use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use crate::store::{Connection, Store, StoreResult};

#[derive(Serialize, Deserialize)]
pub struct NewDelivery {
    pub url: String,
    #[serde(with = "hex")]
    pub signing_key: Vec<u8>,
    pub body: String,
    /// It is not sent before this time.
    #[serde(rename = "shown_at")]
    pub publish_at: i64,
}

pub struct StoredDelivery {
    pub tournament_id: String,
    pub number: i64,
    pub delivery: NewDelivery,
    pub attempt_count: i64,
}

impl NewDelivery {
    pub(in crate::store) async fn write_rows(
        &self,
        connection: &mut Connection,
        tournament_id: &str,
        number: i64,
    ) -> sqlx::Result<()> {
        // An earlier delivery that is backing off would block this one.
        let reschedule = query(
            "UPDATE webhook_deliveries SET next_attempt_at = shown_at WHERE tournament_id = $1 AND next_attempt_at > $2",
        );
        reschedule
            .bind(tournament_id)
            .bind(self.publish_at + Self::CLAIM_DURATION_MS)
            .execute(&mut *connection)
            .await?;
        let insert = query(
            "INSERT INTO webhook_deliveries VALUES ($1, $2, $3, $4, $5, $6, 0, $6) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(tournament_id).bind(number).bind(&self.url).bind(&self.signing_key);
        insert.bind(&self.body).bind(self.publish_at).execute(connection).await.map(drop)
    }

    /// How long a claim excludes other nodes from attempting a delivery.
    pub const CLAIM_DURATION_MS: i64 = 30_000;
}

#[derive(Clone, Copy)]
pub struct WebhookDeliveryTable<'a>(pub(super) &'a Store);

impl WebhookDeliveryTable<'_> {
    /// Claims up to `limit` deliveries that are due at `now`. Each is the oldest of its tournament.
    pub async fn claim_due_deliveries(self, now: i64, limit: usize) -> StoreResult<Vec<StoredDelivery>> {
        let select = "SELECT tournament_id, number, url, signing_key, body, shown_at, attempt_count \
                      FROM webhook_deliveries AS due WHERE next_attempt_at <= $1 AND number = \
                      (SELECT MIN(number) FROM webhook_deliveries WHERE tournament_id = due.tournament_id) \
                      ORDER BY next_attempt_at LIMIT $2";
        let rows: Vec<(String, i64, _, _, _, _, i64)> =
            query_as(select).bind(now).bind(limit as i64).fetch_all(&self.0.pool).await?;
        let mut deliveries = Vec::new();
        for (tournament_id, number, url, signing_key, body, publish_at, attempt_count) in rows {
            let claim = "UPDATE webhook_deliveries SET next_attempt_at = $4, attempt_count = $3 + 1 \
                         WHERE tournament_id = $1 AND number = $2 AND attempt_count = $3";
            let claim = query(claim).bind(&tournament_id).bind(number).bind(attempt_count);
            if claim.bind(now + NewDelivery::CLAIM_DURATION_MS).execute(&self.0.pool).await?.rows_affected()
                == 1
            {
                let delivery = NewDelivery { url, signing_key, body, publish_at };
                deliveries.push(StoredDelivery {
                    tournament_id,
                    number,
                    delivery,
                    attempt_count: attempt_count + 1,
                });
            }
        }
        Ok(deliveries)
    }

    /// Schedules another attempt at `next_attempt_at`, or with none, deletes the delivery.
    pub async fn finish_attempt(
        self,
        stored: &StoredDelivery,
        next_attempt_at: Option<i64>,
    ) -> StoreResult<()> {
        let statement = match next_attempt_at {
            Some(_) => {
                "UPDATE webhook_deliveries SET next_attempt_at = $3 WHERE tournament_id = $1 AND number = $2"
            }
            None => "DELETE FROM webhook_deliveries WHERE tournament_id = $1 AND number = $2",
        };
        let statement = query(statement).bind(&stored.tournament_id).bind(stored.number);
        next_attempt_at
            .into_iter()
            .fold(statement, |statement, time| statement.bind(time))
            .execute(&self.0.pool)
            .await?;
        Ok(())
    }

    /// Cancels every back-off and claim.
    pub async fn reschedule_all(self) -> StoreResult<()> {
        query("UPDATE webhook_deliveries SET next_attempt_at = shown_at").execute(&self.0.pool).await?;
        Ok(())
    }
}
