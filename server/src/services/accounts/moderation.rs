//! The actions of admins on players and scores.

use std::sync::Arc;

use downstack_protocol::ErrorCode::{NotAllowed, NotFound, Removed};
use downstack_protocol::UnrankedReason;
use downstack_protocol::http::{Account, ModerationAction, PlayerId};

use super::authenticator::make_banned_error;
use super::{AccountService, PlayerEvents, SessionFilter, get_player, make_invalid_token_error};
use crate::error::ServiceResult;
use crate::services::database::flush_and_get_store;
use crate::services::games::get_public_game;
use crate::services::rooms::RoomService;
use crate::store::PlayerName;
use crate::store::{PlayerFlag, TokenPurpose, WriteQueue};

pub struct ModerationService {
    write_queue: Arc<WriteQueue>,
    accounts: Arc<AccountService>,
    events: Arc<PlayerEvents>,
    rooms: Arc<RoomService>,
}

impl ModerationService {
    pub fn new(
        write_queue: Arc<WriteQueue>,
        accounts: Arc<AccountService>,
        events: Arc<PlayerEvents>,
        rooms: Arc<RoomService>,
    ) -> Self {
        Self { write_queue, accounts, events, rooms }
    }

    pub async fn claim_admin_role(&self, account: &Account, token: &str) -> ServiceResult<Account> {
        if account.is_guest {
            return Err(NotAllowed.with_message("An admin needs a password. Add one first.").into());
        }
        let store = &self.write_queue.store;
        if store.one_time_tokens().find_purpose(token).await? != Some(TokenPurpose::GrantAdmin)
            || !store.one_time_tokens().consume_token(token).await?
        {
            return Err(make_invalid_token_error().into());
        }
        store.players().set_flag(account.id, PlayerFlag::Admin, true).await?;
        self.events.propagate_account_change(account.id).await
    }

    /// With no `name_part`, returns the players who are in a room.
    pub async fn find_players(&self, name_part: Option<&str>) -> ServiceResult<Vec<Account>> {
        let store = flush_and_get_store(&self.write_queue).await?;
        if let Some(name_part) = name_part.filter(|part| !part.trim().is_empty()) {
            return Ok(store.players().search_by_name(&PlayerName::new(name_part)?).await?);
        }
        let mut accounts = Vec::new();
        for id in self.rooms.list_online_players().await {
            accounts.extend(store.players().find_by_id(id).await?.map(|player| player.account));
        }
        accounts.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(accounts)
    }

    pub async fn moderate_player(
        &self,
        admin_id: PlayerId,
        id: PlayerId,
        action: ModerationAction,
    ) -> ServiceResult<Account> {
        let store = flush_and_get_store(&self.write_queue).await?;
        get_player(store, id).await?;
        match &action {
            ModerationAction::Ban(true) if id == admin_id => {
                return Err(NotAllowed.with_message("You cannot ban yourself.").into());
            }
            ModerationAction::Rename(name) => self.accounts.rename_player(id, name, true).await?,
            &ModerationAction::Mute(is_set) => {
                store.players().set_flag(id, PlayerFlag::Muted, is_set).await?
            }
            &ModerationAction::Ban(is_set) => {
                store.players().set_flag(id, PlayerFlag::Banned, is_set).await?
            }
            ModerationAction::Kick => {
                self.events.kick_player(id, Removed.with_message("An admin has removed you from this room."))
            }
        }
        tracing::info!(admin = admin_id, player = id, ?action, "an admin acted");
        let account = self.events.propagate_account_change(id).await?;
        match action {
            ModerationAction::Ban(true) => {
                self.events.kick_player(id, make_banned_error());
                self.events.end_sessions(id, SessionFilter::All);
            }
            ModerationAction::Rename(_) => self.accounts.wait_for_relabel(id).await,
            _ => {}
        }
        Ok(account)
    }

    pub async fn remove_score(&self, admin_id: PlayerId, game_id: &str) -> ServiceResult<()> {
        let game = get_public_game(&self.write_queue, game_id).await?;
        let store = flush_and_get_store(&self.write_queue).await?;
        if !store.leaderboards().remove_score(game_id).await?
            && game.unranked != Some(UnrankedReason::Removed)
        {
            return Err(NotFound
                .with_message("That game has no score that a leaderboard could show.")
                .into());
        }
        tracing::info!(admin = admin_id, game = game_id, "an admin removed a score");
        Ok(())
    }

    pub async fn issue_reset_token(&self, admin_id: PlayerId, id: PlayerId) -> ServiceResult<String> {
        let store = &self.write_queue.store;
        get_player(store, id).await?;
        tracing::info!(admin = admin_id, player = id, "an admin made a password reset link");
        Ok(store.one_time_tokens().issue_token(TokenPurpose::ResetPassword(id)).await?)
    }
}
