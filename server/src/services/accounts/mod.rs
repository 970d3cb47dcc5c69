//! Sessions, and the changes that players make to their accounts.

mod authenticator;
mod moderation;
mod passwords;
mod player_events;
mod session_sockets;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use downstack_protocol::ApiError;
use downstack_protocol::ErrorCode::{NameTaken, NotAllowed, NotFound, Removed, WrongPassword};
use downstack_protocol::http::{
    Account, ChangePasswordRequest, DeleteAccountRequest, PlayerId, SessionResponse,
};
use serde_json::{Map, Value};
use tokio::time::timeout;

pub use self::authenticator::Authenticator;
use self::authenticator::reject_if_banned;
pub use self::moderation::ModerationService;
use self::passwords::Passwords;
pub use self::player_events::PlayerEvents;
pub use self::session_sockets::SessionFilter;
use super::database::{DATABASE_TIMEOUT, flush_and_get_store};
use crate::error::{ServiceError, ServiceResult};
use crate::platform::clock::MonotonicClock;
use crate::platform::clock::get_unix_time_ms;
use crate::platform::tokens;
use crate::store::PlayerName;
use crate::store::{NewGuest, Record, Store, StoreError, StoredPlayer, TokenPurpose, WriteQueue};

const RELABEL_TIMEOUT: Duration = Duration::from_secs(8);
const RELABEL_RETRY_INTERVAL: Duration = Duration::from_secs(30);

pub struct AccountService {
    write_queue: Arc<WriteQueue>,
    clock: MonotonicClock,
    authenticator: Arc<Authenticator>,
    events: Arc<PlayerEvents>,
    passwords: Passwords,
}

impl AccountService {
    pub fn new(
        write_queue: Arc<WriteQueue>,
        clock: MonotonicClock,
        authenticator: Arc<Authenticator>,
        events: Arc<PlayerEvents>,
    ) -> Self {
        Self { write_queue, clock, authenticator, events, passwords: Passwords::new() }
    }

    /// Works during a database outage, when the name is marked as a guest's because it cannot be checked.
    pub async fn create_guest(&self, name: &str) -> ServiceResult<SessionResponse> {
        let name = PlayerName::new(name)?;
        self.write_queue.check_capacity()?;
        let name =
            match timeout(DATABASE_TIMEOUT, self.write_queue.store.players().list_registered_by_name(&name))
                .await
            {
                Ok(Ok(similar_players)) if similar_players.is_empty() => name,
                Ok(Ok(_)) => return Err(make_name_taken_error().into()),
                _ => name.with_guest_suffix(),
            };
        let token = tokens::generate_token();
        let guest = NewGuest {
            id: tokens::generate_numeric_id(),
            name,
            token_hash: tokens::hash_token(&token),
            joined_at: get_unix_time_ms(),
        };
        let account = guest.to_account();
        self.authenticator.session_cache.insert(guest.token_hash.clone(), account.clone());
        self.write_queue.add_batch(vec![Record::Guest(Arc::new(guest))]);
        Ok(SessionResponse { token, name: account.name, player: account.id })
    }

    pub async fn sign_in(&self, name: &str, password: &str) -> ServiceResult<SessionResponse> {
        let player = self
            .write_queue
            .store
            .players()
            .list_registered_by_name(&PlayerName::new(name)?)
            .await?
            .into_iter()
            .next();
        let player =
            player.ok_or_else(|| WrongPassword.with_message("No account with a password has that name."))?;
        self.check_password(&player, Some(password)).await?;
        self.create_session(reject_if_banned(player.account)?).await
    }

    async fn create_session(&self, account: Account) -> ServiceResult<SessionResponse> {
        let token = tokens::generate_token();
        self.write_queue.store.sessions().insert_session(&tokens::hash_token(&token), account.id).await?;
        Ok(SessionResponse { token, name: account.name, player: account.id })
    }

    pub async fn sign_out(&self, player: PlayerId, token: &str) -> ServiceResult<()> {
        let (store, token_hash) = (flush_and_get_store(&self.write_queue).await?, tokens::hash_token(token));
        store.sessions().delete_session(&token_hash).await?;
        self.authenticator.session_cache.remove(&token_hash);
        self.events.end_sessions(player, SessionFilter::from_token(token));
        Ok(())
    }

    /// Always succeeds for a guest, who has no password.
    async fn check_password(&self, player: &StoredPlayer, password: Option<&str>) -> ServiceResult<()> {
        let Some(hash) = player.password_hash.clone() else { return Ok(()) };
        let password = password
            .ok_or_else(|| WrongPassword.with_message("This needs the account's current password."))?;
        self.passwords.verify_password(self.clock.now(), player.account.id, password, hash).await
    }

    pub async fn rename_own_account(&self, account: &Account, name: &str) -> ServiceResult<Account> {
        if account.is_muted {
            return Err(NotAllowed.with_message("You cannot change your name while you are muted.").into());
        }
        self.rename_player(account.id, name, false).await?;
        self.events.propagate_account_change(account.id).await
    }

    /// With `relabels_games`, the name is also replaced in the player's stored games.
    async fn rename_player(&self, player: PlayerId, name: &str, relabels_games: bool) -> ServiceResult<()> {
        let (name, store) = (PlayerName::new(name)?, flush_and_get_store(&self.write_queue).await?);
        if store
            .players()
            .list_registered_by_name(&name)
            .await?
            .iter()
            .any(|other| other.account.id != player)
        {
            return Err(make_name_taken_error().into());
        }
        store.players().set_name(player, &name, relabels_games).await.map_err(map_name_conflict)
    }

    pub async fn delete_account(
        &self,
        account: &Account,
        request: DeleteAccountRequest,
    ) -> ServiceResult<()> {
        let store = flush_and_get_store(&self.write_queue).await?;
        self.check_password(&get_player(store, account.id).await?, request.password.as_deref()).await?;
        if account.is_admin
            && !store.players().has_admin(Some(account.id)).await?
            && !request.confirm_last_admin
        {
            let error = NotAllowed.with_message(
                "You are this server's only admin. Without one, nobody can moderate it until its operator makes a new \
                 admin link.",
            );
            return Err(ApiError { field: Some("confirm_last_admin".into()), ..error }.into());
        }
        self.events.kick_player(account.id, Removed.with_message("This account has been deleted."));
        flush_and_get_store(&self.write_queue).await?;
        let result = store.players().delete_account(account.id).await;
        // After an error the commit may still have succeeded.
        self.authenticator.invalidate_player(account.id);
        self.events.end_sessions(account.id, SessionFilter::All);
        result?;
        self.wait_for_relabel(account.id).await;
        Ok(())
    }

    /// Starts the relabel job of `player`, and waits up to `RELABEL_TIMEOUT` for it. The job continues afterwards.
    async fn wait_for_relabel(&self, player: PlayerId) {
        let store = self.write_queue.store.clone();
        // After an error, `run_relabel_loop` retries it.
        _ = timeout(RELABEL_TIMEOUT, tokio::spawn(async move { store.relabel_jobs().run_job(player).await }))
            .await;
    }

    /// Completes the jobs that a restart or a database error has interrupted.
    pub async fn run_relabel_loop(&self) -> Infallible {
        let store = &self.write_queue.store;
        loop {
            for player in store.relabel_jobs().list_player_ids().await.unwrap_or_default() {
                if let Err(error) = store.relabel_jobs().run_job(player).await {
                    tracing::warn!(%error, player, "could not relabel a player's games; retrying later");
                }
            }
            tokio::time::sleep(RELABEL_RETRY_INTERVAL).await;
        }
    }

    /// Ends every session of the account but that of `token`.
    pub async fn change_password(
        &self,
        id: PlayerId,
        token: &str,
        request: ChangePasswordRequest,
    ) -> ServiceResult<Account> {
        let player = get_player(flush_and_get_store(&self.write_queue).await?, id).await?;
        self.check_password(&player, request.current.as_deref()).await?;
        self.store_password(id, &request.password, token).await?;
        self.events.end_sessions(id, SessionFilter::exclude_token(token));
        Ok(Account { is_guest: false, ..player.account })
    }

    async fn store_password(
        &self,
        player: PlayerId,
        password: &str,
        retained_token: &str,
    ) -> ServiceResult<()> {
        let hash = self.passwords.hash_password(password).await?;
        let store = flush_and_get_store(&self.write_queue).await?;
        store
            .players()
            .set_password(player, &hash, &tokens::hash_token(retained_token))
            .await
            .map_err(map_name_conflict)?;
        self.authenticator.invalidate_player(player);
        Ok(())
    }

    pub async fn reset_password(&self, reset_token: &str, password: &str) -> ServiceResult<SessionResponse> {
        let store = &self.write_queue.store;
        let Some(TokenPurpose::ResetPassword(player)) =
            store.one_time_tokens().find_purpose(reset_token).await?
        else {
            return Err(make_invalid_token_error().into());
        };
        let account = reject_if_banned(get_player(store, player).await?.account)?;
        self.store_password(player, password, "").await?;
        self.passwords.reset_login_attempts(player);
        let session = self.create_session(account).await?;
        self.events.end_sessions(player, SessionFilter::All);
        Ok(session)
    }

    pub async fn get_settings(&self, player: PlayerId) -> ServiceResult<Value> {
        let settings = get_player(&self.write_queue.store, player).await?.settings;
        serde_json::from_str(settings.as_deref().unwrap_or("{}"))
            .map_err(|error| ServiceError::CorruptData { subject: "settings", reason: error.to_string() })
    }

    pub async fn set_settings(&self, player: PlayerId, settings: Map<String, Value>) -> ServiceResult<()> {
        let store = flush_and_get_store(&self.write_queue).await?;
        Ok(store.players().set_settings(player, &Value::Object(settings).to_string()).await?)
    }
}

pub(super) async fn get_player(store: &Store, id: PlayerId) -> ServiceResult<StoredPlayer> {
    Ok(store
        .players()
        .find_by_id(id)
        .await?
        .ok_or_else(|| NotFound.with_message("There is no such player."))?)
}

pub(super) fn make_invalid_token_error() -> ApiError {
    NotFound.with_message("That link has been used, has been replaced, or has run out.")
}

fn make_name_taken_error() -> ApiError {
    let message = "That name, or one that looks like it, is registered. Sign in, or choose another.";
    ApiError { field: Some("name".into()), ..NameTaken.with_message(message) }
}

/// Only the database's unique index detects two confusable names that are registered concurrently.
fn map_name_conflict(error: StoreError) -> ServiceError {
    if error.is_unique_violation() { make_name_taken_error().into() } else { error.into() }
}
