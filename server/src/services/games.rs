//! Queries of finished games, leaderboards and profiles.

use std::ops::Range;
use std::sync::Arc;

use downstack_engine::{RuleError, Ruleset};
use downstack_protocol::ErrorCode;
use downstack_protocol::http::{
    GameResult, LeaderboardEntry, LeaderboardMode, LeaderboardPeriod, LeaderboardRanks, PersonalBest,
    PlayerId, Profile, RANKED_RULESETS,
};
use futures_util::future::try_join_all;

use super::accounts::get_player;
use super::cluster_handle::{ClusterHandle, NodeRequest};
use super::database::{DATABASE_TIMEOUT, flush_and_get_store};
use crate::error::ServiceResult;
use crate::platform::clock::get_unix_time_ms;
use crate::store::{LeaderboardKey, WriteQueue};

pub struct LeaderboardSelector {
    pub ruleset: Ruleset,
    pub mode: LeaderboardMode,
    pub period: LeaderboardPeriod,
}

impl LeaderboardSelector {
    fn to_key(&self) -> Result<LeaderboardKey, RuleError> {
        let Self { ruleset, mode, period } = *self;
        if !LeaderboardMode::for_ruleset(ruleset).any(|offered| offered == mode) {
            return Err(RuleError { field: "mode", reason: format!("has no board in {}", ruleset.name()) });
        }
        if mode == LeaderboardMode::Ranked && period == LeaderboardPeriod::Week {
            return Err(RuleError { field: "period", reason: "must be all_time for ratings".into() });
        }
        Ok(LeaderboardKey::for_mode(ruleset, mode, period, get_unix_time_ms()))
    }
}

pub struct GameService {
    write_queue: Arc<WriteQueue>,
    cluster: ClusterHandle,
}

impl GameService {
    pub fn new(write_queue: Arc<WriteQueue>, cluster: ClusterHandle) -> Self {
        Self { write_queue, cluster }
    }

    pub async fn get_game(&self, id: &str) -> ServiceResult<GameResult> {
        get_public_game(&self.write_queue, id).await
    }

    pub async fn get_replay(&self, id: &str) -> ServiceResult<Vec<u8>> {
        get_replay(&self.write_queue, &self.get_game(id).await?).await
    }

    /// Returns the number of batches that are still pending.
    pub async fn flush_local_writes(&self) -> u64 {
        self.write_queue.flush(DATABASE_TIMEOUT / 2).await
    }

    /// Players learn a game's id before its node has stored it, so a failed lookup is retried after this.
    pub async fn flush_other_nodes(&self) {
        self.cluster.request_other_nodes::<u64>(&NodeRequest::FlushWrites).await;
    }

    pub async fn get_game_ranks(&self, id: &str) -> ServiceResult<LeaderboardRanks> {
        self.get_game(id).await?;
        let store = flush_and_get_store(&self.write_queue).await?;
        let mut ranks = LeaderboardRanks { all_time: None, week: None, challenge: None };
        for (key, player) in store.leaderboards().list_by_game(id).await? {
            let rank = match key.period() {
                Some(LeaderboardPeriod::AllTime) => &mut ranks.all_time,
                Some(LeaderboardPeriod::Week) => &mut ranks.week,
                None => &mut ranks.challenge,
            };
            *rank = store.leaderboards().find_entry(&key, player).await?.map(|entry| entry.rank);
        }
        Ok(ranks)
    }

    pub async fn list_leaders(
        &self,
        selector: &LeaderboardSelector,
        rows: Range<i64>,
    ) -> ServiceResult<Vec<LeaderboardEntry>> {
        Ok(self
            .write_queue
            .store
            .leaderboards()
            .list_entries(&selector.to_key()?, rows.start, rows.end - rows.start)
            .await?)
    }

    pub async fn get_leaderboard_entry(
        &self,
        selector: &LeaderboardSelector,
        player: PlayerId,
    ) -> ServiceResult<LeaderboardEntry> {
        let entry = self.write_queue.store.leaderboards().find_entry(&selector.to_key()?, player).await?;
        Ok(entry.ok_or_else(|| ErrorCode::NotFound.with_message("That player is not on this board."))?)
    }

    /// Head-to-head records are included only for a signed-in `viewer`.
    pub async fn get_profile(&self, id: PlayerId, viewer: Option<PlayerId>) -> ServiceResult<Profile> {
        // Clients request a profile immediately after a set.
        self.write_queue.flush(DATABASE_TIMEOUT).await;
        let (store, now) = (&self.write_queue.store, get_unix_time_ms());
        let player = get_player(store, id).await?;
        let leaderboards = Ruleset::ALL
            .into_iter()
            .flat_map(|ruleset| LeaderboardMode::for_ruleset(ruleset).map(move |mode| (ruleset, mode)));
        let find_best = |(ruleset, mode)| async move {
            let row = store
                .leaderboards()
                .find_entry(&LeaderboardKey::for_mode(ruleset, mode, LeaderboardPeriod::AllTime, now), id)
                .await?;
            Ok(row.map(|row| PersonalBest { ruleset, mode, row }))
        };
        let bests = try_join_all(leaderboards.map(find_best).collect::<Vec<_>>());
        let ratings =
            try_join_all(RANKED_RULESETS.map(|ruleset| store.ratings().find_rating(id, ruleset, now)));
        let records = async {
            match viewer {
                Some(viewer) => store.head_to_head().list_records(id, (viewer != id).then_some(viewer)).await,
                None => Ok(Vec::new()),
            }
        };
        let (bests, ratings, head_to_head_records) = tokio::try_join!(bests, ratings, records)?;
        Ok(Profile {
            id,
            name: player.account.name,
            is_guest: player.account.is_guest,
            joined_at: player.joined_at,
            bests: bests.into_iter().flatten().collect(),
            ratings: ratings.into_iter().flatten().collect(),
            head_to_head_records,
        })
    }

    /// Private games are included only if `viewer` is the player.
    pub async fn list_player_games(
        &self,
        id: PlayerId,
        viewer: Option<PlayerId>,
        rows: Range<i64>,
    ) -> ServiceResult<Vec<GameResult>> {
        let store = &self.write_queue.store;
        get_player(store, id).await?;
        let public_at = (viewer != Some(id)).then(|| self.write_queue.clock.now());
        Ok(store.games().list_by_player(id, public_at, rows.start, rows.end - rows.start).await?)
    }
}

/// Fails for a game that a broadcast delay still hides.
pub(super) async fn get_public_game(write_queue: &WriteQueue, id: &str) -> ServiceResult<GameResult> {
    let game = write_queue.find_public_game(id).await?;
    Ok(game.ok_or_else(|| ErrorCode::NotFound.with_message("No finished game has that id."))?)
}

pub(super) async fn get_replay(write_queue: &WriteQueue, game: &GameResult) -> ServiceResult<Vec<u8>> {
    let file = write_queue.find_replay(game).await?;
    Ok(file.ok_or_else(|| ErrorCode::NotFound.with_message("That game's replay is no longer kept."))?)
}
