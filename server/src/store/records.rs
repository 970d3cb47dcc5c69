//! The records of the write queue. Writing a sequence of them is idempotent, so a retry is safe.
//! Their JSON is a stored format, since it is spilled to disk: add only variants and defaulted fields.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tables::head_to_head;
use super::{
    Connection, EventBatchRecord, GameRecord, JournalSegment, NewGuest, NodeId, RatedSet, StoredChallenge,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Guest(Arc<NewGuest>),
    Game(Arc<GameRecord>),
    RatedSet(RatedSet),
    Challenge(Arc<StoredChallenge>),
    #[serde(rename = "tournament_step")]
    TournamentEvents(Arc<EventBatchRecord>),
    #[serde(rename = "voiding")]
    VoidStatus {
        game_id: String,
        is_void: bool,
    },
    Journal(Arc<JournalSegment>),
}

/// Identifies a record, and finds one that the database does not have yet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum RecordKey {
    /// By token hash.
    Session(String),
    Game(String),
    RatedSet(String),
    Challenge(String),
    TournamentEvents(String, i64),
    VoidStatus(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{source}")]
pub struct SaveError {
    /// The index of the record whose statements failed, unless the transaction itself did.
    pub record_index: Option<usize>,
    pub source: sqlx::Error,
}

impl From<sqlx::Error> for SaveError {
    fn from(source: sqlx::Error) -> Self {
        Self { record_index: None, source }
    }
}

impl Record {
    /// `None` for a journal segment, which is valid only in sequence.
    pub(super) fn to_key(&self) -> Option<RecordKey> {
        Some(match self {
            Self::Guest(guest) => RecordKey::Session(guest.token_hash.clone()),
            Self::Game(game) => RecordKey::Game(game.stored.result.id.clone()),
            Self::RatedSet(set) => RecordKey::RatedSet(set.id.clone()),
            Self::Challenge(challenge) => RecordKey::Challenge(challenge.id.clone()),
            Self::TournamentEvents(batch) => {
                RecordKey::TournamentEvents(batch.metadata.id.clone(), batch.number)
            }
            Self::VoidStatus { game_id, .. } => RecordKey::VoidStatus(game_id.clone()),
            Self::Journal(_) => return None,
        })
    }

    /// Whether this record must be written after `earlier`.
    pub(super) fn depends_on(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Game(game), Self::Guest(guest)) => {
                game.stored.result.players.iter().any(|player| player.player == Some(guest.id))
            }
            (Self::RatedSet(set), Self::Guest(guest)) => set.players.contains(&guest.id),
            (Self::VoidStatus { game_id, .. }, Self::Game(game)) => *game_id == game.stored.result.id,
            (Self::Challenge(challenge), Self::Game(game)) => challenge.id == game.stored.result.id,
            _ => false,
        }
    }

    pub(super) async fn write_rows(
        &self,
        connection: &mut Connection,
        node: Option<NodeId>,
    ) -> sqlx::Result<()> {
        match self {
            Self::Guest(guest) => guest.write_rows(connection).await,
            Self::Game(game) => game.write_rows(connection).await,
            Self::RatedSet(set) => set.write_rows(connection).await,
            Self::Challenge(challenge) => challenge.write_rows(connection).await,
            Self::TournamentEvents(batch) => batch.write_rows(connection, node).await,
            Self::VoidStatus { game_id, is_void } => {
                head_to_head::set_game_void(connection, game_id, *is_void).await
            }
            Self::Journal(segment) => segment.write_rows(connection, node).await,
        }
    }
}
