//! Resolves session tokens. The database is authoritative; during an outage, cached sessions still work.

use std::sync::Arc;

use downstack_protocol::ApiError;
use downstack_protocol::ErrorCode::{Banned, UnknownSession};
use downstack_protocol::http::{Account, PlayerId};
use quick_cache::sync::Cache;
use tokio::time::timeout;

use crate::error::{ServiceError, ServiceResult};
use crate::platform::tokens;
use crate::services::DATABASE_TIMEOUT;
use crate::services::disruptions::Disruptions;
use crate::store::WriteQueue;

const MAX_CACHED_SESSIONS: usize = 100_000;

pub struct Authenticator {
    write_queue: Arc<WriteQueue>,
    disruptions: Arc<Disruptions>,
    /// Keyed by token hash. It is read only when the database fails.
    pub(super) session_cache: Cache<String, Account>,
}

impl Authenticator {
    pub fn new(write_queue: Arc<WriteQueue>, disruptions: Arc<Disruptions>) -> Self {
        Self { write_queue, disruptions, session_cache: Cache::new(MAX_CACHED_SESSIONS) }
    }

    pub async fn authenticate(&self, token: &str) -> ServiceResult<Account> {
        let token_hash = tokens::hash_token(token);
        let account = match timeout(DATABASE_TIMEOUT, self.write_queue.find_session(&token_hash)).await {
            Ok(Ok(Some(account))) => {
                self.session_cache.insert(token_hash, account.clone());
                account
            }
            Ok(Ok(None)) => {
                let message = "That session is not known here. Open one with POST /api/v1/sessions.";
                return Err(UnknownSession.with_message(message).into());
            }
            _ => self.session_cache.get(&token_hash).ok_or_else(|| {
                self.disruptions.record_admission_failure();
                ServiceError::DatabaseTimeout { operation: "session lookup" }
            })?,
        };
        Ok(reject_if_banned(account)?)
    }

    /// Call after any change to an account, so that an outage cannot revive its old state.
    pub fn invalidate_player(&self, player: PlayerId) {
        self.session_cache.retain(|_, account| account.id != player);
    }
}

pub(super) fn reject_if_banned(account: Account) -> Result<Account, ApiError> {
    if account.is_banned { Err(make_banned_error()) } else { Ok(account) }
}

pub(super) fn make_banned_error() -> ApiError {
    Banned.with_message("An admin has banned this account.")
}
