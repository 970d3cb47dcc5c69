//! The queries, in one module for each table or group of tables. Each has a handle that borrows the [`Store`], as in
//! `store.players().find_by_id(id)`. Functions that take a `Connection` run in their caller's transaction.

pub mod challenges;
pub mod games;
pub mod head_to_head;
pub mod instance;
pub mod journal;
pub mod leaderboards;
pub mod nodes;
pub mod one_time_tokens;
pub mod players;
pub mod policy;
pub mod ratings;
pub mod relabel_jobs;
pub mod replays;
pub mod sessions;
pub mod tournaments;
pub mod webhook_deliveries;

use super::Store;

const DELETED_PLAYER_NAME: &str = "Deleted player";

impl Store {
    pub fn challenges(&self) -> challenges::ChallengeTable<'_> {
        challenges::ChallengeTable(self)
    }

    pub fn games(&self) -> games::GameTable<'_> {
        games::GameTable(self)
    }

    pub fn head_to_head(&self) -> head_to_head::HeadToHeadTable<'_> {
        head_to_head::HeadToHeadTable(self)
    }

    pub(super) fn instance(&self) -> instance::InstanceTable<'_> {
        instance::InstanceTable(self)
    }

    pub fn journal_segments(&self) -> journal::JournalTable<'_> {
        journal::JournalTable(self)
    }

    pub fn leaderboards(&self) -> leaderboards::LeaderboardTable<'_> {
        leaderboards::LeaderboardTable(self)
    }

    pub fn nodes(&self) -> nodes::NodeTable<'_> {
        nodes::NodeTable(self)
    }

    pub fn one_time_tokens(&self) -> one_time_tokens::OneTimeTokenTable<'_> {
        one_time_tokens::OneTimeTokenTable(self)
    }

    pub fn players(&self) -> players::PlayerTable<'_> {
        players::PlayerTable(self)
    }

    pub fn server_policy(&self) -> policy::PolicyTable<'_> {
        policy::PolicyTable(self)
    }

    pub fn ratings(&self) -> ratings::RatingTable<'_> {
        ratings::RatingTable(self)
    }

    pub fn relabel_jobs(&self) -> relabel_jobs::RelabelJobTable<'_> {
        relabel_jobs::RelabelJobTable(self)
    }

    pub fn replays(&self) -> replays::ReplayTable<'_> {
        replays::ReplayTable(self)
    }

    pub fn sessions(&self) -> sessions::SessionTable<'_> {
        sessions::SessionTable(self)
    }

    pub fn tournament_logs(&self) -> tournaments::TournamentTable<'_> {
        tournaments::TournamentTable(self)
    }

    pub fn webhook_deliveries(&self) -> webhook_deliveries::WebhookDeliveryTable<'_> {
        webhook_deliveries::WebhookDeliveryTable(self)
    }
}

/// The JSON name of a unit variant.
fn serialize_variant_name(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().expect("`variant` is a unit variant").into()
}

fn parse_variant_name<T: serde::de::DeserializeOwned>(name: String) -> sqlx::Result<T> {
    serde_json::from_value(name.into()).map_err(make_decode_error)
}

fn make_decode_error(error: impl Into<sqlx::error::BoxDynError>) -> sqlx::Error {
    sqlx::Error::Decode(error.into())
}
