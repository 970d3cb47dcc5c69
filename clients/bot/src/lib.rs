//! Bots as ordinary clients: a bot joins, readies and sends keys, with the same permissions as a human.

pub mod arena;
mod placement_executor;
mod player;
pub mod remote;
mod search_throttle;
pub mod tbp;

pub use downstack_ai::AiPlayer;
pub use downstack_ai::movegen::perft;
use downstack_core::TimestampMs;
use downstack_core::online::{Session, SessionUpdate};
use downstack_engine::{Seed, Tick};
use downstack_protocol::{ClientMessage, Join, Role, RoomStatus, ServerMessage};

pub use self::player::Player;
pub use self::search_throttle::SearchThrottle;

const FRAME_MS: u64 = 16;
const LOBBY_FRAME_MS: u64 = 250;

pub struct Bot<P = AiPlayer> {
    session: Session,
    player: P,
    last_input_tick: Option<Tick>,
    /// Whether the bot readies without waiting for another player.
    auto_ready: bool,
    /// True from a seat or ready request until the next room update.
    is_request_pending: bool,
    /// The room's limit also applies, if it is lower.
    pub max_pieces_per_second: Option<f32>,
}

impl Bot {
    pub fn new(level: u8, seed: Seed, session_token: String) -> Self {
        Self::with_player(AiPlayer::new(level, seed), session_token)
    }
}

impl<P: Player> Bot<P> {
    pub fn with_player(player: P, session_token: String) -> Self {
        let join =
            Join { session: session_token, handling: AiPlayer::HANDLING, bot: true, ..Join::default() };
        Self {
            session: Session::new(Some(join)),
            player,
            last_input_tick: None,
            auto_ready: true,
            is_request_pending: false,
            max_pieces_per_second: None,
        }
    }

    pub fn player_mut(&mut self) -> &mut P {
        &mut self.player
    }

    pub fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    pub fn request_rematch(&mut self) {
        self.auto_ready = true;
    }

    pub fn handle_message(&mut self, now: TimestampMs, message: ServerMessage) {
        if let ServerMessage::Room(room) = &message {
            self.is_request_pending = false;
            let limits = self
                .max_pieces_per_second
                .into_iter()
                .chain([room.settings.max_bot_pieces_per_second.into()]);
            self.player.set_speed_limit(limits.filter(|&limit| limit > 0.0).reduce(f32::min).unwrap_or(0.0));
        }
        self.session.handle_message(now, message);
    }

    /// Advances the session to `now` and returns its updates. Call it again within [`Self::frame_ms`].
    pub fn advance_to(&mut self, now: TimestampMs) -> Vec<SessionUpdate> {
        self.session.advance_to(now);
        let updates = self.session.take_updates();
        if updates.iter().any(|update| matches!(update, SessionUpdate::Board(..))) {
            self.player.reset_plan();
            (self.last_input_tick, self.auto_ready) = (None, false);
        }
        if let Some(board) = self.session.board().filter(|_| self.session.can_accept_input(now))
            && self.last_input_tick.replace(board.tick()) != Some(board.tick())
        {
            self.player
                .poll_key_events(board)
                .into_iter()
                .for_each(|(key, is_down)| self.session.handle_key(now, key, is_down));
        }
        if !self.is_request_pending
            && let Some(request) = self.choose_lobby_request()
        {
            self.is_request_pending = self.session.send_message(request);
        }
        updates
    }

    /// A bot readies immediately for its first set, and for later sets only if a human is seated or another bot is
    /// ready.
    fn choose_lobby_request(&self) -> Option<ClientMessage> {
        let (room, local_member) = (self.session.view().room.as_ref()?, self.session.member()?);
        let is_set_requested = self.auto_ready || room.players().any(|player| !player.bot || player.ready);
        match local_member.role {
            _ if room.status == RoomStatus::Playing => None,
            Role::Player => (is_set_requested && !local_member.ready).then_some(ClientMessage::Ready(true)),
            Role::Spectator => (room.players().count() < room.settings.seats.into())
                .then_some(ClientMessage::Role(Role::Player)),
        }
    }

    pub fn frame_ms(&self) -> u64 {
        let is_playing =
            self.session.view().room.as_ref().is_some_and(|room| room.status == RoomStatus::Playing);
        if is_playing { FRAME_MS } else { LOBBY_FRAME_MS }
    }
}
