//! Dispatches one socket's messages, according to what it was opened for.

use std::sync::Arc;

use downstack_engine::Ruleset;
use downstack_protocol::ErrorCode::{NotAllowed, NotJoined, WatchOnly};
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::{PlayerId, RANKED_RULESETS};
use downstack_protocol::{ApiError, ClientMessage, Join, Millis, ServerMessage};
use downstack_rooms::room::{ConnectionId, Identity};
use tokio_tungstenite::tungstenite::protocol::frame::coding::Control;

use crate::cluster::FeedRelay;
use crate::platform::outbox::Outbox;
use crate::platform::tokens;
use crate::services::AppState;
use crate::services::cluster_handle::ResourceKey;
use crate::services::matchmaking::QueueId;
use crate::services::rate_limits::ClientQuota;
use crate::services::rooms::{LiveRoom, MemberConnection, MessageSender, SpectatorAccess};
use crate::services::tournaments::LiveTournament;

const MAX_PINGS_BEFORE_JOIN: u8 = 2;

pub enum SocketRequest {
    Join(String),
    Watch(String),
    /// Another node's room.
    WatchRelay(Arc<FeedRelay>, SpectatorAccess),
    Queue(Ruleset),
    Tournament(String),
    PendingMatches,
    /// The socket is sent this error and closed. A browser can read that, but not a failed handshake.
    Reject(ApiError),
}

impl SocketRequest {
    /// The resource that it needs, if a single node owns that.
    pub fn to_resource_key(&self, state: &AppState) -> Option<ResourceKey> {
        match self {
            Self::Join(code) | Self::Watch(code) => {
                Some(ResourceKey::Room(state.room_registry.resolve_code(code).0))
            }
            &Self::Queue(ruleset) => {
                RANKED_RULESETS.contains(&ruleset).then_some(ResourceKey::Queue(ruleset))
            }
            Self::Tournament(id) => tokens::parse_id(id).map(|id| ResourceKey::Tournament(id.into())),
            Self::WatchRelay(..) | Self::PendingMatches | Self::Reject(_) => None,
        }
    }
}

enum SocketTarget {
    Room(Arc<LiveRoom>),
    /// Only an existing member may join. Anyone else gets the error, which does not reveal whether the room exists.
    RejoinOnly(Box<(Option<Arc<LiveRoom>>, ApiError)>),
    Feed(Arc<LiveRoom>),
    Relay(Arc<FeedRelay>),
    Queue(QueueId),
    Tournament(Arc<LiveTournament>),
    PendingMatches,
}

pub struct SocketSession {
    pub state: Arc<AppState>,
    pub outbox: Arc<Outbox>,
    id: ConnectionId,
    client: ClientQuota,
    target: SocketTarget,
    /// Set by a successful `join`.
    player: Option<PlayerId>,
    /// `Some` while a `join` is required and has not arrived.
    pings_before_join: Option<u8>,
}

impl SocketSession {
    pub async fn open(
        state: Arc<AppState>,
        outbox: Arc<Outbox>,
        request: SocketRequest,
        client: ClientQuota,
    ) -> Result<Self, ApiError> {
        let (registry, spectator_limit) = (&state.room_registry, state.admission.limits.spectators_per_room);
        let capacity = state.admission.check_new_connection_capacity(&client);
        // Near the limit, members can still rejoin, and a tournament's players are still notified of their sets.
        if !matches!(request, SocketRequest::Join(_) | SocketRequest::PendingMatches) {
            capacity.clone()?;
        }
        let target = match request {
            SocketRequest::Reject(error) => return Err(error),
            SocketRequest::Join(code) if registry.resolve_code(&code).1 == SpectatorAccess::WatchCode => {
                registry.get_room_rate_limited(&client, &code)?;
                return Err(
                    WatchOnly.with_message("That code is for watching. Ask the host for the link to play.")
                );
            }
            SocketRequest::Join(code) => {
                match capacity.and_then(|()| registry.get_room_rate_limited(&client, &code)) {
                    Ok(room) => SocketTarget::Room(room),
                    Err(error) if error.code.is_final() => return Err(error),
                    Err(error) => SocketTarget::RejoinOnly(Box::new((registry.get_room(&code).ok(), error))),
                }
            }
            SocketRequest::Queue(ruleset) => SocketTarget::Queue(QueueId::from_ruleset(ruleset)?),
            SocketRequest::PendingMatches => SocketTarget::PendingMatches,
            SocketRequest::Tournament(_) if outbox.format != WireFormat::Json => {
                return Err(NotAllowed.with_message("A tournament is followed on the JSON subprotocol."));
            }
            SocketRequest::Tournament(id) => {
                let tournament = state.tournaments.registry.load_tournament(&id).await?;
                tournament.subscribe(Arc::clone(&outbox), None).await;
                SocketTarget::Tournament(tournament)
            }
            SocketRequest::Watch(code) => {
                let room = registry.get_room_rate_limited(&client, &code)?;
                room.add_spectator(&outbox, registry.resolve_code(&code).1, spectator_limit)?;
                SocketTarget::Feed(room)
            }
            SocketRequest::WatchRelay(relay, access) => {
                relay.add_spectator(&outbox, access, spectator_limit)?;
                SocketTarget::Relay(relay)
            }
        };
        let needs_join =
            !matches!(target, SocketTarget::Feed(_) | SocketTarget::Relay(_) | SocketTarget::Tournament(_));
        let id = registry.allocate_connection_id();
        Ok(Self {
            state,
            outbox,
            id,
            client,
            target,
            player: None,
            pings_before_join: needs_join.then_some(0),
        })
    }

    /// A tournament's subscriber need not join, but its staff do, to bypass the delay.
    pub fn accepts_join(&self) -> bool {
        self.player.is_none() && !matches!(self.target, SocketTarget::Feed(_) | SocketTarget::Relay(_))
    }

    pub fn is_rejoin_only(&self) -> bool {
        matches!(self.target, SocketTarget::RejoinOnly(_))
    }

    fn is_unauthenticated(&self) -> bool {
        self.pings_before_join.is_some()
    }

    pub fn is_spectator(&self) -> bool {
        !self.is_unauthenticated()
            && !matches!(
                self.target,
                SocketTarget::Room(_) | SocketTarget::RejoinOnly(_) | SocketTarget::Queue(_)
            )
    }

    /// Browsers respond to ping frames without running a script, so a hidden tab stays connected.
    pub fn send_ping(&mut self) -> Result<(), ApiError> {
        if let Some(ping_count) = &mut self.pings_before_join {
            *ping_count += 1;
            if *ping_count >= MAX_PINGS_BEFORE_JOIN {
                return Err(NotJoined.with_message("No join message came in time."));
            }
        }
        self.outbox.send_control(Control::Ping, &self.state.clock.now().to_le_bytes());
        Ok(())
    }

    pub fn handle_pong(&self, now: Millis, payload: &[u8]) {
        if let (SocketTarget::Room(room), Ok(sent_at)) = (&self.target, payload.try_into()) {
            room.update_room(|room, _| {
                room.set_round_trip(self.id, now.saturating_sub(Millis::from_le_bytes(sent_at)))
            });
        }
    }

    pub async fn handle_join(&mut self, join: Box<Join>) -> Result<(), ApiError> {
        let account = self.state.authenticator.authenticate(&join.session).await.inspect_err(|error| {
            if let SocketTarget::Room(room) = &self.target
                && error.is_unavailable()
            {
                room.update_room(|room, now| room.handle_admission_failure(now, join.seat_token.as_deref()));
            }
        })?;
        let (outbox, player) = (Arc::clone(&self.outbox), account.id);
        if let SocketTarget::RejoinOnly(rejoin) = &self.target
            && let Some(room) = &rejoin.0
            && room.read(|room| room.has_member(player)) == Ok(true)
        {
            self.target = SocketTarget::Room(Arc::clone(room));
        }
        match &self.target {
            SocketTarget::RejoinOnly(rejoin) => return Err(rejoin.1.clone()),
            SocketTarget::Room(room) => {
                room.handle_join(self.id, MemberConnection::Socket(outbox), Identity::from(&account), &join)?
            }
            SocketTarget::Queue(_) if join.bot => {
                return Err(NotAllowed.with_message("The ranked queue is for people."));
            }
            &SocketTarget::Queue(queue) => {
                self.state.matchmaker.enqueue_player(queue, self.id, outbox, account).await?
            }
            SocketTarget::Tournament(tournament) => tournament.subscribe(outbox, Some(player)).await,
            SocketTarget::PendingMatches => self.state.notifier.subscribe(player, &outbox),
            SocketTarget::Feed(_) | SocketTarget::Relay(_) => {
                unreachable!("`accepts_join` is false for a feed")
            }
        }
        self.state.player_events.sockets.add_socket(player, &join.session, &self.outbox);
        (self.player, self.pings_before_join) = (Some(player), None);
        self.send_ping()
    }

    pub fn handle_message(&self, now: Millis, message: ClientMessage) -> Result<(), ApiError> {
        match (&self.target, message) {
            (SocketTarget::Room(room), message) if let Some(player) = self.player => {
                let sender = MessageSender { connection: self.id, player, client: &self.client };
                self.state.rooms.deliver_message(now, room, &sender, message)
            }
            (target, ClientMessage::Ping(ping)) => {
                let now_ms = match target {
                    SocketTarget::Feed(room) => now - room.delay_ms,
                    SocketTarget::Relay(relay) => relay.read_room_clock(),
                    _ => now,
                };
                self.outbox.send_message(&ServerMessage::Pong { ping, now_ms });
                Ok(())
            }
            _ if self.is_unauthenticated() => {
                Err(NotJoined.with_message("The first message must be a join."))
            }
            (&SocketTarget::Queue(queue), ClientMessage::Ready(is_ready)) => {
                self.state.matchmaker.respond_to_offer(queue, self.id, is_ready);
                Ok(())
            }
            (SocketTarget::Queue(_), _) => {
                Err(NotAllowed.with_message("In the queue, the only message is ready."))
            }
            _ => Err(NotAllowed.with_message("This socket only watches. To take part, open /ws?room=CODE.")),
        }
    }
}

impl Drop for SocketSession {
    fn drop(&mut self) {
        if let Some(player) = self.player {
            self.state.player_events.sockets.remove_socket(player, &self.outbox);
        }
        match (&self.target, self.player) {
            (SocketTarget::Room(room), _) => room.handle_disconnect(self.id),
            (SocketTarget::Feed(room), _) => room.remove_spectator(),
            (&SocketTarget::Queue(queue), _) => self.state.matchmaker.respond_to_offer(queue, self.id, false),
            (SocketTarget::PendingMatches, Some(player)) => {
                self.state.notifier.unsubscribe(player, &self.outbox)
            }
            _ => {}
        }
    }
}
