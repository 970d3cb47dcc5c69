//! Argon2id hashing on blocking threads, and the limit on failed logins.

use std::convert::Infallible;
use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use downstack_engine::RuleError;
use downstack_protocol::http::{PASSWORD_CHARS, PlayerId};
use downstack_protocol::{ErrorCode, Millis};
use downstack_rooms::rate_limit::RateLimit;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use crate::error::ServiceResult;

/// One hash at a time: each takes 19 MiB and occupies a core that running games may need.
static HASH_PERMITS: Semaphore = Semaphore::const_new(1);
const MAX_TRACKED_PLAYERS: usize = 100_000;

pub struct Passwords {
    login_attempts: Cache<PlayerId, Arc<Mutex<RateLimit<10, 30_000>>>>,
}

async fn run_hash_job<T: Send + 'static>(
    password: &str,
    job: impl FnOnce(&[u8]) -> T + Send + 'static,
) -> ServiceResult<T> {
    // Keyboards encode an accented letter in different ways.
    let password: String = password.nfkc().collect();
    let permit = HASH_PERMITS.acquire().await;
    Ok(tokio::task::spawn_blocking(move || (job(password.as_bytes()), drop(permit)).0).await?)
}

impl Passwords {
    pub fn new() -> Self {
        Self { login_attempts: Cache::new(MAX_TRACKED_PLAYERS) }
    }

    pub async fn hash_password(&self, password: &str) -> ServiceResult<String> {
        if !PASSWORD_CHARS.contains(&password.chars().count()) {
            let reason =
                format!("must have from {} to {} characters", PASSWORD_CHARS.start(), PASSWORD_CHARS.end());
            return Err(RuleError { field: "password", reason }.into());
        }
        run_hash_job(password, |password| {
            Argon2::default().hash_password(password).expect("the default parameters are valid").to_string()
        })
        .await
    }

    pub async fn verify_password(
        &self,
        now: Millis,
        player: PlayerId,
        password: &str,
        hash: String,
    ) -> ServiceResult<()> {
        let Ok(attempts) =
            self.login_attempts.get_or_insert_with(&player, || Ok::<_, Infallible>(Arc::default()));
        if !attempts.lock().try_acquire(now) {
            let message = "An account allows ten wrong passwords at once, then two a minute.";
            return Err(ErrorCode::TooFast.with_message(message).into());
        }
        let verify =
            move |password: &[u8]| Argon2::default().verify_password(password, hash.as_str()).is_ok();
        if !run_hash_job(password, verify).await? {
            return Err(ErrorCode::WrongPassword.with_message("That is not the account's password.").into());
        }
        self.reset_login_attempts(player);
        Ok(())
    }

    pub fn reset_login_attempts(&self, player: PlayerId) {
        self.login_attempts.remove(&player);
    }
}
