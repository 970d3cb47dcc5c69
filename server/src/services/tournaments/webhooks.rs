//! Reports a match's result to an organiser's own bracket site. It calls only origins that the operator has allowed.
//! Requests are signed as the Standard Webhooks specification describes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use downstack_engine::RuleError;
use downstack_tournaments::MatchResult;
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;
use tokio::task::JoinSet;
use ureq::tls::{RootCerts, TlsConfig};

use crate::platform::clock::get_unix_time_ms;
use crate::store::{NewDelivery, StoredDelivery, TournamentMetadata, WriteQueue};

const MAX_URL_BYTES: usize = 2000;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const MAX_CONCURRENT_REQUESTS: usize = 32;
/// After each failed attempt. The last repeats.
const RETRY_DELAYS_SECONDS: [i64; 6] = [2, 10, 30, 120, 600, 3600];
/// About three days.
const MAX_ATTEMPT_COUNT: i64 = 80;

pub fn check_webhook_url(allowed_origins: &[String], url: &str) -> Result<(), RuleError> {
    // Only a path may follow, so that `https://allowed@other` and `https://allowed.other` do not match.
    let is_under_origin = |origin: &String| {
        url.strip_prefix(origin.trim_end_matches('/'))
            .is_some_and(|path| path.is_empty() || path.starts_with('/'))
    };
    let reason = if !allowed_origins.iter().any(is_under_origin) {
        "must be under an origin that the server was started with, by --webhook-origin"
    } else if url.len() > MAX_URL_BYTES || url.parse::<ureq::http::Uri>().is_err() {
        "is not a usable address"
    } else {
        return Ok(());
    };
    Err(RuleError { field: "webhook", reason: reason.into() })
}

fn derive_signing_key(metadata: &TournamentMetadata) -> [u8; 32] {
    blake3::derive_key("downstack webhook signatures", &metadata.secret.0)
}

/// The secret with which the receiver verifies signatures, or `None` if there is no webhook.
pub fn format_webhook_secret(metadata: &TournamentMetadata) -> Option<String> {
    metadata
        .webhook
        .as_ref()
        .map(|_| format!("whsec_{}", BASE64_STANDARD.encode(derive_signing_key(metadata))))
}

#[derive(Serialize)]
struct Payload<'a> {
    id: &'a str,
    /// Rises with each change to the match.
    sequence: i64,
    status: &'static str,
    #[serde(flatten)]
    result: MatchResult,
}

/// Returns `None` if the match has no webhook.
pub fn create_delivery(
    result: MatchResult,
    metadata: &TournamentMetadata,
    sequence: i64,
    publish_at: i64,
) -> Option<NewDelivery> {
    let url = metadata.webhook.clone()?;
    let status = if result.is_finished { "finished" } else { "retracted" };
    let body = serde_json::to_string(&Payload { id: &metadata.id, sequence, status, result })
        .expect("it is plain data");
    Some(NewDelivery { url, signing_key: derive_signing_key(metadata).into(), body, publish_at })
}

/// Delivers the stored webhook requests. The retry schedule is stored too, so that it survives a restart.
pub struct WebhookSender {
    write_queue: Arc<WriteQueue>,
    allowed_origins: Vec<String>,
}

impl WebhookSender {
    pub fn new(write_queue: Arc<WriteQueue>, allowed_origins: Vec<String>) -> Self {
        Self { write_queue, allowed_origins }
    }

    pub async fn run_delivery_loop(self: Arc<Self>) -> Infallible {
        if self.allowed_origins.is_empty() {
            std::future::pending::<()>().await;
        }
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = ureq::Agent::config_builder().max_redirects(0).proxy(None).tls_config(tls);
        let agent = ureq::Agent::from(config.timeout_global(Some(REQUEST_TIMEOUT)).build());
        let (store, clock, mut requests) = (&self.write_queue.store, self.write_queue.clock, JoinSet::new());
        while store.webhook_deliveries().reschedule_all().await.is_err() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        loop {
            while requests.try_join_next().is_some() {}
            // The write queue already logs an outage.
            let deliveries = store
                .webhook_deliveries()
                .claim_due_deliveries(clock.now(), MAX_CONCURRENT_REQUESTS - requests.len())
                .await;
            for stored in deliveries.unwrap_or_default() {
                requests.spawn(Arc::clone(&self).attempt_delivery(agent.clone(), stored));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn attempt_delivery(self: Arc<Self>, agent: ureq::Agent, stored: StoredDelivery) {
        let is_delivered = check_webhook_url(&self.allowed_origins, &stored.delivery.url).is_ok()
            && send_request(agent, &stored).await;
        let will_retry = !is_delivered && stored.attempt_count < MAX_ATTEMPT_COUNT;
        if !is_delivered {
            // The URL is omitted, because it may contain a secret.
            tracing::warn!(
                attempt_count = stored.attempt_count,
                will_retry,
                "a match's webhook could not be delivered"
            );
        }
        let delay_seconds =
            RETRY_DELAYS_SECONDS[(stored.attempt_count as usize).min(RETRY_DELAYS_SECONDS.len()) - 1];
        let next_attempt_at = will_retry.then(|| self.write_queue.clock.now() + delay_seconds * 1000);
        if let Err(error) =
            self.write_queue.store.webhook_deliveries().finish_attempt(&stored, next_attempt_at).await
        {
            tracing::warn!(%error, "could not record a webhook attempt; it will be repeated");
        }
    }
}

/// Returns whether the receiver responded with a 2xx status.
async fn send_request(agent: ureq::Agent, stored: &StoredDelivery) -> bool {
    let NewDelivery { url, signing_key, body, .. } = &stored.delivery;
    let (message_id, timestamp) =
        (format!("{}-{}", stored.tournament_id, stored.number), get_unix_time_ms() / 1000);
    let mac = Hmac::<Sha256>::new_from_slice(signing_key).expect("HMAC takes a key of any length");
    let signature = mac.chain_update(format!("{message_id}.{timestamp}.{body}")).finalize().into_bytes();
    let request = agent
        .post(url)
        .content_type("application/json")
        .header("webhook-id", message_id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)));
    let body = body.clone();
    let response = tokio::task::spawn_blocking(move || request.send(body)).await;
    matches!(response, Ok(Ok(response)) if response.status().is_success())
}
