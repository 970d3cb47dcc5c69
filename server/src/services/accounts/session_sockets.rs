//! The sockets of each session, so that ending a session closes them.

use std::sync::Arc;

use dashmap::DashMap;
use downstack_protocol::http::PlayerId;

use crate::platform::outbox::{CLOSE_NORMAL, Outbox};

type TokenHash = [u8; 32];

fn hash_token(token: &str) -> TokenHash {
    blake3::hash(token.as_bytes()).into()
}

/// Selects some of one player's sessions.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum SessionFilter {
    All,
    Only(TokenHash),
    AllBut(TokenHash),
}

impl SessionFilter {
    pub fn from_token(token: &str) -> Self {
        Self::Only(hash_token(token))
    }

    pub fn exclude_token(token: &str) -> Self {
        Self::AllBut(hash_token(token))
    }

    fn matches(&self, token_hash: &TokenHash) -> bool {
        match self {
            Self::All => true,
            Self::Only(selected) => token_hash == selected,
            Self::AllBut(excluded) => token_hash != excluded,
        }
    }
}

#[derive(Default)]
pub struct SessionSockets(DashMap<PlayerId, Vec<(TokenHash, Arc<Outbox>)>>);

impl SessionSockets {
    pub fn add_socket(&self, player: PlayerId, token: &str, outbox: &Arc<Outbox>) {
        self.0
            .entry(player)
            .or_insert_with(|| Vec::with_capacity(1))
            .push((hash_token(token), Arc::clone(outbox)));
    }

    pub fn remove_socket(&self, player: PlayerId, outbox: &Arc<Outbox>) {
        self.0.remove_if_mut(&player, |_, sockets| {
            sockets.retain(|(_, other)| !Arc::ptr_eq(other, outbox));
            sockets.is_empty()
        });
    }

    pub fn close_sockets(&self, player: PlayerId, filter: &SessionFilter) {
        let sockets = self.0.get(&player).map(|sockets| sockets.clone()).unwrap_or_default();
        for (_, outbox) in sockets.iter().filter(|(token_hash, _)| filter.matches(token_hash)) {
            outbox.close(CLOSE_NORMAL);
        }
    }
}
