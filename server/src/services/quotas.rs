//! Fair shares of a limited resource: rooms, bots or open tournaments.
//!
//! Each holder may use a fraction of what the others have left, so several of them cannot exhaust it either.

use parking_lot::{Mutex, MutexGuard};
use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use downstack_protocol::http::PlayerId;
use downstack_protocol::{ApiError, ErrorCode};

/// The parties whose shares a resource counts against. The default is none, as for a ranked room.
#[derive(Clone, Default)]
pub struct Owner {
    pub player: Option<PlayerId>,
    pub address: Option<IpAddr>,
    pub tournament_id: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Address(IpAddr),
    Player(PlayerId),
    Tournament(String),
    AllTournaments,
}

impl Owner {
    fn list_holders(&self) -> Vec<Holder> {
        let tournament =
            self.tournament_id.iter().flat_map(|id| [Holder::Tournament(id.clone()), Holder::AllTournaments]);
        self.address
            .map(Holder::Address)
            .into_iter()
            .chain(self.player.map(Holder::Player))
            .chain(tournament)
            .collect()
    }
}

impl Holder {
    /// The maximum that this holder may use, of the `available` units that other holders do not use.
    fn compute_share(&self, available: usize) -> usize {
        match self {
            Self::Address(_) | Self::AllTournaments => (3 * available).div_ceil(4),
            Self::Player(_) => available.div_ceil(2),
            Self::Tournament(_) => available.div_ceil(3),
        }
    }

    fn describe_holder(&self) -> &'static str {
        match self {
            Self::Address(_) => "one address",
            Self::Player(_) => "one player",
            Self::Tournament(_) => "one tournament",
            Self::AllTournaments => "all tournaments",
        }
    }
}

pub struct Quota {
    /// A plural noun, for error messages.
    resource_name: &'static str,
    limit: usize,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    total: usize,
    by_holder: HashMap<Holder, usize>,
}

/// Counts one unit against a quota until it is dropped.
pub struct Permit {
    quota: Arc<Quota>,
    holders: Vec<Holder>,
}

impl Quota {
    pub fn new(resource_name: &'static str, limit: usize) -> Arc<Self> {
        Arc::new(Self { resource_name, limit, usage: Mutex::default() })
    }

    fn lock_usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock()
    }

    pub fn used_count(&self) -> usize {
        self.lock_usage().total
    }

    pub fn try_acquire(self: &Arc<Self>, owner: &Owner) -> Result<Permit, ApiError> {
        Ok(self.try_acquire_many(owner, 1)?.remove(0))
    }

    /// Acquires all `count` permits or none.
    pub fn try_acquire_many(self: &Arc<Self>, owner: &Owner, count: usize) -> Result<Vec<Permit>, ApiError> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let (Self { resource_name, limit, .. }, holders) = (&**self, owner.list_holders());
        let mut usage = self.lock_usage();
        if usage.total + count > *limit {
            return Err(ErrorCode::ServerFull
                .with_message(format!("This server is at its limit of {limit} {resource_name}.")));
        }
        for holder in &holders {
            let held_count = usage.by_holder.get(holder).copied().unwrap_or(0);
            let share = holder.compute_share(limit - (usage.total - held_count));
            // Under a small limit, one room's bots can exceed any share.
            let is_first_request = held_count == 0 && !matches!(holder, Holder::Address(_));
            if held_count + count > share && !is_first_request {
                let message = format!(
                    "This server allows {share} {resource_name} for {} at present.",
                    holder.describe_holder()
                );
                return Err(ErrorCode::ServerFull.with_message(message));
            }
        }
        Ok((0..count).map(|_| self.issue_permit(&mut usage, holders.clone())).collect())
    }

    /// Ignores every limit, because recovered resources take priority over new ones.
    pub fn force_acquire(self: &Arc<Self>, owner: &Owner) -> Permit {
        self.issue_permit(&mut self.lock_usage(), owner.list_holders())
    }

    fn issue_permit(self: &Arc<Self>, usage: &mut Usage, holders: Vec<Holder>) -> Permit {
        usage.total += 1;
        holders.iter().for_each(|holder| *usage.by_holder.entry(holder.clone()).or_default() += 1);
        Permit { quota: Arc::clone(self), holders }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut usage = self.quota.lock_usage();
        usage.total -= 1;
        for holder in self.holders.drain(..) {
            if let Some(held_count) = usage.by_holder.remove(&holder).filter(|&count| count > 1) {
                usage.by_holder.insert(holder, held_count - 1);
            }
        }
    }
}
