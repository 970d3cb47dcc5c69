//! A room's members, their connections, and the election of its host.

use downstack_engine::{Handicap, Handling};
use downstack_protocol::http::{Account, PlayerId};
use downstack_protocol::{Join, Member, MemberId, Millis, Role};

use super::ConnectionId;
use crate::rate_limit::RateLimit;

/// Long enough to reload the page, or to switch apps on a phone and send an invitation.
const DISCONNECTED_MEMBER_TTL_MS: Millis = 60_000;
const HOST_RECONNECT_TIMEOUT_MS: Millis = 10_000;

/// The identity of a connection, as authenticated by the runtime.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// `None` for a hosted bot, and for an unclaimed tournament entrant.
    pub player: Option<PlayerId>,
    pub name: String,
    pub is_muted: bool,
}

impl From<&Account> for Identity {
    fn from(account: &Account) -> Self {
        Self { player: Some(account.id), name: account.name.clone(), is_muted: account.is_muted }
    }
}

pub struct MemberState {
    pub public: Member,
    pub identity: Identity,
    pub seat_token: String,
    /// Whether the member was seated before connecting. A reserved seat never expires.
    pub is_reserved: bool,
    pub handling: Handling,
    /// Set for a hosted bot.
    pub bot_level: Option<u8>,
    pub presence: Presence,
    pub last_active_at: Millis,
    pub round_trip_ms: Millis,
    pub accepts_delayed_acks: bool,
    pub chat_rate_limit: RateLimit<5, 1000>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Connected(ConnectionId),
    DisconnectedSince(Millis),
}

impl MemberState {
    pub fn new(now: Millis, public: Member, identity: Identity, seat_token: String) -> Self {
        Self {
            public,
            identity,
            seat_token,
            is_reserved: false,
            handling: Handling::default(),
            bot_level: None,
            presence: Presence::DisconnectedSince(now),
            last_active_at: now,
            round_trip_ms: 0,
            accepts_delayed_acks: false,
            chat_rate_limit: RateLimit::default(),
        }
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        match self.presence {
            Presence::Connected(connection) => Some(connection),
            Presence::DisconnectedSince(_) => None,
        }
    }

    /// Whether this is a bot that the server runs. Such a member does not keep a room open.
    pub fn is_hosted_bot(&self) -> bool {
        self.public.bot && self.identity.player.is_none()
    }

    fn can_host(&self) -> bool {
        !self.public.bot && self.connection().is_some()
    }

    /// A player does not expire while `is_playing`.
    fn expires_at(&self, is_playing: bool) -> Option<Millis> {
        let Presence::DisconnectedSince(since) = self.presence else { return None };
        (!self.is_reserved && (!is_playing || self.public.role == Role::Spectator))
            .then_some(since + DISCONNECTED_MEMBER_TTL_MS)
    }
}

#[derive(Default)]
pub struct Members {
    /// Sorted by id.
    pub entries: Vec<MemberState>,
    pub host: Option<MemberId>,
    pub last_id: MemberId,
    /// Whether a member with an account has ever joined as a player.
    pub has_seated_account: bool,
    /// The accounts that the host has removed.
    pub banned_players: Vec<PlayerId>,
}

impl Members {
    pub fn add_member(
        &mut self,
        now: Millis,
        identity: Identity,
        seat_token: String,
        role: Role,
        is_bot: bool,
    ) -> MemberId {
        self.last_id += 1;
        self.has_seated_account |= identity.player.is_some() && role == Role::Player;
        let public = Member {
            id: self.last_id,
            name: self.choose_unique_name(&identity.name, self.last_id),
            role,
            ready: false,
            connected: false,
            bot: is_bot,
            handicap: Handicap::default(),
            team: None,
        };
        self.entries.push(MemberState::new(now, public, identity, seat_token));
        self.last_id
    }

    pub fn set_identity(&mut self, id: MemberId, identity: Identity) {
        if self.get_mut(id).identity.name != identity.name {
            self.get_mut(id).public.name = self.choose_unique_name(&identity.name, id);
        }
        self.get_mut(id).identity = identity;
    }

    fn choose_unique_name(&self, requested_name: &str, member_id: MemberId) -> String {
        let numbered = (2..).map(|number| format!("{requested_name} ({number})"));
        let is_free = |name: &String| {
            self.entries.iter().all(|member| member.public.id == member_id || member.public.name != *name)
        };
        std::iter::once(requested_name.to_owned())
            .chain(numbered)
            .find(is_free)
            .expect("the sequence of suffixes is unbounded")
    }

    pub fn set_presence(&mut self, id: MemberId, presence: Presence) {
        let member = self.get_mut(id);
        member.presence = presence;
        member.public.connected = member.connection().is_some();
        // In a scheduled match the ready flag prevents a forfeit, so a reconnect must not clear it.
        member.public.ready &= member.public.connected || member.is_reserved;
        if self.host.is_none() {
            self.elect_host();
        }
    }

    pub fn mark_all_disconnected(&mut self, now: Millis) {
        (0..self.entries.len()).for_each(|index| {
            self.set_presence(self.entries[index].public.id, Presence::DisconnectedSince(now))
        });
    }

    /// Moves each disconnection `duration_ms` later, up to `now`.
    pub fn postpone_expiry(&mut self, now: Millis, duration_ms: Millis) {
        for member in &mut self.entries {
            if let Presence::DisconnectedSince(since) = &mut member.presence {
                *since = now.min(*since + duration_ms);
            }
        }
    }

    pub fn remove_member(&mut self, id: MemberId) {
        self.entries.retain(|member| member.public.id != id);
        if self.host == Some(id) {
            self.elect_host();
        }
    }

    /// Prefers players to spectators, and then the most recently active member.
    fn elect_host(&mut self) {
        let candidates = self.entries.iter().filter(|member| member.can_host());
        let best =
            candidates.max_by_key(|member| (member.public.role == Role::Player, member.last_active_at));
        self.host = best.map(|member| member.public.id);
    }

    fn host_expires_at(&self) -> Option<Millis> {
        let Presence::DisconnectedSince(since) = self.find_by_id(self.host?)?.presence else { return None };
        self.entries.iter().any(MemberState::can_host).then_some(since + HOST_RECONNECT_TIMEOUT_MS)
    }

    pub fn next_deadline(&self, is_playing: bool) -> Option<Millis> {
        self.entries
            .iter()
            .filter_map(|member| member.expires_at(is_playing))
            .chain(self.host_expires_at())
            .min()
    }

    /// Removes expired members and replaces an expired host. Returns whether anything changed.
    pub fn remove_expired(&mut self, now: Millis, is_playing: bool) -> bool {
        if self.next_deadline(is_playing).is_none_or(|deadline| deadline > now) {
            return false;
        }
        let has_host_expired = self.host_expires_at().is_some_and(|time| time <= now);
        self.entries.retain(|member| member.expires_at(is_playing).is_none_or(|time| time > now));
        if has_host_expired || self.host.is_some_and(|host| self.find_by_id(host).is_none()) {
            self.elect_host();
        }
        true
    }

    /// If every player is a bot, all `seat_count` seats must be taken, because a human may still join.
    pub fn are_players_ready(&self, seat_count: u8) -> bool {
        let player_count = self.players().count();
        let is_complete =
            player_count == usize::from(seat_count) || self.players().any(|player| !player.public.bot);
        let first_team = self.players().next().and_then(|player| player.public.team);
        let has_two_sides = player_count >= 2
            && (first_team.is_none() || self.players().any(|player| player.public.team != first_team));
        has_two_sides && is_complete && self.players().all(|player| player.public.ready)
    }

    /// Assigns each player without a valid team to the smallest of the `team_count` teams.
    pub fn assign_teams(&mut self, team_count: u8) {
        let mut team_sizes = vec![0; team_count.into()];
        for member in self.entries.iter_mut().map(|member| &mut member.public) {
            member.team.take_if(|team| *team >= team_count || member.role == Role::Spectator);
            member.team.into_iter().for_each(|team| team_sizes[usize::from(team)] += 1);
        }
        for member in self.entries.iter_mut().map(|member| &mut member.public) {
            if member.role == Role::Player && member.team.is_none() {
                member.team = (0..team_count).min_by_key(|&team| team_sizes[usize::from(team)]);
                member.team.into_iter().for_each(|team| team_sizes[usize::from(team)] += 1);
            }
        }
    }

    pub fn clear_teams(&mut self) {
        self.entries.iter_mut().for_each(|member| member.public.team = None);
    }

    pub fn clear_ready_flags(&mut self) {
        self.entries.iter_mut().for_each(|member| member.public.ready = false);
    }

    pub fn clear_handicaps(&mut self) {
        self.entries.iter_mut().for_each(|member| member.public.handicap = Handicap::default());
    }

    pub fn iter(&self) -> impl Iterator<Item = &MemberState> {
        self.entries.iter()
    }

    /// An account has one member for each client that has joined.
    pub fn filter_by_player(&self, player: PlayerId) -> impl Iterator<Item = &MemberState> {
        self.iter().filter(move |member| member.identity.player == Some(player))
    }

    pub fn find_by_connection(&self, connection: ConnectionId) -> Option<MemberId> {
        self.entries
            .iter()
            .find(|member| member.presence == Presence::Connected(connection))
            .map(|member| member.public.id)
    }

    pub fn find_by_seat_token(&self, seat_token: &str) -> Option<MemberId> {
        // Hashes compare in constant time, which prevents a timing attack on the token.
        let token_hash = blake3::hash(seat_token.as_bytes());
        let holder =
            self.entries.iter().find(|member| blake3::hash(member.seat_token.as_bytes()) == token_hash);
        holder.map(|member| member.public.id)
    }

    /// A hosted bot has no account, so it matches the seat that is reserved under its name.
    pub fn find_reserved_member(&self, identity: &Identity) -> Option<MemberId> {
        let is_match = |member: &&MemberState| match identity.player {
            Some(_) => member.identity.player == identity.player,
            None => member.is_hosted_bot() && member.identity.name == identity.name,
        };
        self.iter().filter(|member| member.is_reserved).find(is_match).map(|member| member.public.id)
    }

    /// Matches a `join` without a seat token to a disconnected member with the same `identity`. A client has no token
    /// if its tab was closed or its `Welcome` was lost, and a hosted bot has none after a restart.
    pub fn find_disconnected_member(&self, identity: &Identity, join: &Join) -> Option<MemberId> {
        let is_match = |member: &&MemberState| match identity.player {
            Some(_) => {
                member.identity.player == identity.player
                    && member.public.bot == join.bot
                    && join.seat_token.is_none()
            }
            None => member.is_hosted_bot() && member.identity == *identity,
        };
        self.iter()
            .filter(|member| member.connection().is_none())
            .find(is_match)
            .map(|member| member.public.id)
    }

    pub fn find_by_id(&self, id: MemberId) -> Option<&MemberState> {
        self.find_index(id).map(|index| &self.entries[index])
    }

    fn find_index(&self, id: MemberId) -> Option<usize> {
        self.entries.binary_search_by_key(&id, |member| member.public.id).ok()
    }

    pub fn get_mut(&mut self, id: MemberId) -> &mut MemberState {
        let index = self.find_index(id).expect("`id` must identify a current member");
        &mut self.entries[index]
    }

    pub fn players(&self) -> impl Iterator<Item = &MemberState> {
        self.entries.iter().filter(|member| member.public.role == Role::Player)
    }

    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.entries.iter().filter_map(MemberState::connection)
    }

    pub fn has_disconnected_player(&self) -> bool {
        self.players().any(|player| !player.public.connected)
    }

    /// Whether any member other than a hosted bot is connected.
    pub fn has_external_connection(&self) -> bool {
        self.entries.iter().any(|member| member.connection().is_some() && !member.is_hosted_bot())
    }

    /// Whether a player with an account was seated, and only hosted bots remain.
    pub fn has_only_abandoned_bots(&self) -> bool {
        self.has_seated_account
            && !self.entries.is_empty()
            && self.entries.iter().all(MemberState::is_hosted_bot)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn to_public_members(&self) -> Vec<Member> {
        self.entries.iter().map(|member| member.public.clone()).collect()
    }
}
