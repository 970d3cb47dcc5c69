//! Connection and rate limits for each address and each player. Every limit is well above what a club of sixty
//! behind one address needs.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use downstack_protocol::ErrorCode::{ServerFull, TooFast};
use downstack_protocol::http::PlayerId;
use downstack_protocol::{ApiError, Millis};
use downstack_rooms::rate_limit::RateLimit;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use super::limits::Limits;
use super::quotas::Owner;

const MAX_TRACKED_CLIENTS: usize = 100_000;

#[derive(Clone, Copy)]
pub enum RateLimitKind {
    Requests,
    Guests,
    Passwords,
    /// Rooms, tournaments and challenges.
    ResourceCreation,
    WrongCodes,
}

impl RateLimitKind {
    fn make_error(self) -> ApiError {
        TooFast.with_message(match self {
            Self::Requests => "One address may make 3,000 requests at once, then 100 a second.",
            Self::Guests => "One address may bring 500 new guests at once, then one a second.",
            Self::Passwords => "One address may send 200 passwords at once, then one a second.",
            Self::ResourceCreation => {
                "One address may open 1,000 rooms, tournaments and challenges at once, then two a second."
            }
            Self::WrongCodes => "One address may try 300 wrong room codes at once, then 12 a minute.",
        })
    }
}

#[derive(Default)]
struct AddressRateLimits {
    requests: RateLimit<3000, 10>,
    guests: RateLimit<500, 1000>,
    passwords: RateLimit<200, 1000>,
    resource_creation: RateLimit<1000, 500>,
    wrong_codes: RateLimit<300, 5000>,
    stored_games: RateLimit<1000, 50>,
}

#[derive(Default)]
struct PlayerUsage {
    resource_creation: RateLimit<200, 2000>,
    stored_games: RateLimit<60, 1000>,
    /// The counters of the address from which the player last started a game.
    address_usage: Option<Arc<UsageCounters>>,
}

#[derive(Default)]
struct UsageCounters {
    connection_count: AtomicUsize,
    rate_limits: Mutex<AddressRateLimits>,
}

/// A client's address and its counters. Localhost and trusted proxies have no counters.
#[derive(Clone)]
pub struct ClientQuota {
    pub address: IpAddr,
    usage: Option<Arc<UsageCounters>>,
    /// For a forwarded request: whether the client had exhausted its code attempts on the forwarding node.
    forwarded_code_limit: Option<bool>,
}

impl ClientQuota {
    #[must_use]
    pub fn into_forwarded(self, is_code_limit_exhausted: bool) -> Self {
        Self { forwarded_code_limit: Some(is_code_limit_exhausted), ..self }
    }

    pub fn is_forwarded(&self) -> bool {
        self.forwarded_code_limit.is_some()
    }

    /// Consumes one token of `kind`.
    pub fn check_rate_limit(&self, now: Millis, kind: RateLimitKind) -> Result<(), ApiError> {
        let Some(usage) = &self.usage else { return Ok(()) };
        let limits = &mut *usage.rate_limits.lock();
        let is_allowed = match kind {
            RateLimitKind::Requests => limits.requests.try_acquire(now),
            RateLimitKind::Guests => limits.guests.try_acquire(now),
            RateLimitKind::Passwords => limits.passwords.try_acquire(now),
            RateLimitKind::ResourceCreation => limits.resource_creation.try_acquire(now),
            RateLimitKind::WrongCodes => limits.wrong_codes.try_acquire(now),
        };
        if is_allowed { Ok(()) } else { Err(kind.make_error()) }
    }

    /// The owner of the resources that `player` requests from this address.
    pub fn to_owner(&self, player: PlayerId) -> Owner {
        let address = self.usage.as_ref().map(|_| get_subscriber_address(self.address));
        Owner { player: Some(player), address, tournament_id: None }
    }

    /// After too many wrong codes, a correct code must be rejected too, or guessing could continue.
    pub fn check_code_attempts(&self, now: Millis) -> Result<(), ApiError> {
        let allowed_at =
            self.usage.as_ref().map_or(0, |usage| usage.rate_limits.lock().wrong_codes.next_available_at());
        if self.forwarded_code_limit == Some(true) || allowed_at > now {
            return Err(RateLimitKind::WrongCodes.make_error());
        }
        Ok(())
    }
}

/// One subscriber has a whole IPv6 /64.
fn get_subscriber_address(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// Counts one connection until it is dropped.
pub struct ConnectionPermit(Arc<UsageCounters>);

impl ConnectionPermit {
    fn try_acquire(usage: &Arc<UsageCounters>, limit: usize) -> Option<Self> {
        let permit = Self(Arc::clone(usage));
        (usage.connection_count.fetch_add(1, Relaxed) < limit).then_some(permit)
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.0.connection_count.fetch_sub(1, Relaxed);
    }
}

pub struct AdmissionControl {
    pub limits: Limits,
    total_usage: Arc<UsageCounters>,
    addresses: Cache<IpAddr, Arc<UsageCounters>>,
    players: Cache<PlayerId, Arc<Mutex<PlayerUsage>>>,
}

impl AdmissionControl {
    pub fn new(limits: Limits) -> Self {
        let (addresses, players) = (Cache::new(MAX_TRACKED_CLIENTS), Cache::new(MAX_TRACKED_CLIENTS));
        Self { limits, total_usage: Arc::default(), addresses, players }
    }

    pub fn connection_count(&self) -> usize {
        self.total_usage.connection_count.load(Relaxed)
    }

    pub fn get_client_quota(&self, address: IpAddr) -> ClientQuota {
        let address = address.to_canonical();
        let usage = (!self.limits.is_trusted_proxy(address)).then(|| {
            let key = get_subscriber_address(address);
            let Ok(usage) = self.addresses.get_or_insert_with(&key, || Ok::<_, Infallible>(Arc::default()));
            usage
        });
        ClientQuota { address, usage, forwarded_code_limit: None }
    }

    fn make_server_full_error(&self) -> ApiError {
        ServerFull
            .with_message(format!("This server is at its limit of {} connections.", self.limits.connections))
    }

    fn make_address_full_error(&self) -> ApiError {
        let limit = self.limits.connections_per_address;
        ServerFull.with_message(format!("This server allows {limit} connections from one address."))
    }

    pub fn acquire_connection_permit(&self) -> Result<ConnectionPermit, ApiError> {
        ConnectionPermit::try_acquire(&self.total_usage, self.limits.connections)
            .ok_or_else(|| self.make_server_full_error())
    }

    /// Returns `None` for a client that has no counters.
    pub fn acquire_address_permit(&self, client: &ClientQuota) -> Result<Option<ConnectionPermit>, ApiError> {
        let Some(usage) = &client.usage else { return Ok(None) };
        let permit = ConnectionPermit::try_acquire(usage, self.limits.connections_per_address);
        permit.map(Some).ok_or_else(|| self.make_address_full_error())
    }

    /// Fails above 90% of a connection limit, so that a disconnected player can still reconnect.
    pub fn check_new_connection_capacity(&self, client: &ClientQuota) -> Result<(), ApiError> {
        let is_near_limit =
            |usage: &UsageCounters, limit: usize| usage.connection_count.load(Relaxed) > limit - limit / 10;
        if is_near_limit(&self.total_usage, self.limits.connections) {
            Err(self.make_server_full_error())
        } else if client
            .usage
            .as_ref()
            .is_some_and(|usage| is_near_limit(usage, self.limits.connections_per_address))
        {
            Err(self.make_address_full_error())
        } else {
            Ok(())
        }
    }

    /// A player's limit is far lower than that of the address, which other players may share.
    pub fn check_creation_rate(
        &self,
        now: Millis,
        player: PlayerId,
        client: &ClientQuota,
    ) -> Result<(), ApiError> {
        if !self.update_player_usage(player, |usage| usage.resource_creation.try_acquire(now)) {
            let message =
                "One player may open 200 rooms, tournaments and challenges at once, then 30 a minute.";
            return Err(TooFast.with_message(message));
        }
        client.check_rate_limit(now, RateLimitKind::ResourceCreation)
    }

    fn update_player_usage<T>(&self, player: PlayerId, update: impl FnOnce(&mut PlayerUsage) -> T) -> T {
        let Ok(usage) = self.players.get_or_insert_with(&player, || Ok::<_, Infallible>(Arc::default()));
        update(&mut usage.lock())
    }

    /// Counts a finished game. No result is ever dropped: instead, the player's next game is rejected.
    pub fn record_stored_game(&self, now: Millis, player: PlayerId) {
        let address_usage = self.update_player_usage(player, |usage| {
            usage.stored_games.record_use(now);
            usage.address_usage.clone()
        });
        if let Some(usage) = address_usage {
            usage.rate_limits.lock().stored_games.record_use(now);
        }
    }

    pub fn check_may_start_game(
        &self,
        now: Millis,
        player: PlayerId,
        client: &ClientQuota,
    ) -> Result<(), ApiError> {
        let player_allowed_at = self.update_player_usage(player, |usage| {
            usage.address_usage.clone_from(&client.usage);
            usage.stored_games.next_available_at()
        });
        let address_allowed_at = client
            .usage
            .as_ref()
            .map_or(0, |usage| usage.rate_limits.lock().stored_games.next_available_at());
        if player_allowed_at > now {
            Err(TooFast.with_message("One player may finish 60 games at once, then one a second."))
        } else if address_allowed_at > now {
            Err(TooFast.with_message("One address may finish 1,000 games at once, then 20 a second."))
        } else {
            Ok(())
        }
    }
}
