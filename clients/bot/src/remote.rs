//! Runs a bot against a server over the network.

use std::time::Duration;

use downstack_core::TimestampMs;
use downstack_core::links::parse_link;
use downstack_core::reconnect::get_reconnect_delay_ms;
use downstack_net::{ApiClient, ApiClientError, ServerUrl, WebSocket, WebSocketError};
use downstack_protocol::{ApiError, CHAT_CHARS_MAX, ClientMessage, RoomStatus, ServerMessage};
use tokio::time::{Instant, sleep, timeout};

use crate::tbp::EngineError;
use crate::{Bot, Player};

const RECONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct RemoteOptions {
    /// An `http`, `https`, `ws` or `wss` address; a bare host means `http`.
    pub server: String,
    pub room: String,
    pub name: String,
    /// Leave after this many sets.
    pub sets: Option<u32>,
    pub pieces_per_second: Option<f32>,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("could not reach {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error(transparent)]
    Rejected(#[from] ApiError),
    #[error("the engine forfeits: it {0}")]
    Forfeit(#[from] EngineError),
}

impl RemoteOptions {
    fn parse_server_url(&self) -> Result<ServerUrl, RemoteError> {
        ServerUrl::parse(&self.server).map_err(|error| self.map_client_error(error))
    }

    fn map_client_error(&self, error: ApiClientError) -> RemoteError {
        match error {
            ApiClientError::Rejected(error) => error.into(),
            ApiClientError::Unreachable { cause, .. } => self.make_unreachable_error(cause),
            error @ ApiClientError::InvalidResponse(_) => self.make_unreachable_error(error),
        }
    }

    fn make_unreachable_error(&self, cause: impl ToString) -> RemoteError {
        RemoteError::Unreachable { server: self.server.clone(), cause: cause.to_string() }
    }
}

/// Runs the bot until its sets are finished, `stop` completes, `player` fails or the server rejects it.
pub async fn run_bot(
    player: impl Player,
    options: RemoteOptions,
    stop: impl Future<Output = ()>,
) -> Result<(), RemoteError> {
    let (client, name) = (ApiClient::new(&options.parse_server_url()?), options.name.clone());
    let credentials = tokio::task::spawn_blocking(move || client.sign_in(name, None))
        .await
        .expect("the session request does not panic")
        .map_err(|error| options.map_client_error(error))?;
    run_bot_with_session(credentials.token, player, options, stop).await
}

/// Like [`run_bot`], with an existing session `token`.
pub async fn run_bot_with_session(
    token: String,
    player: impl Player,
    options: RemoteOptions,
    stop: impl Future<Output = ()>,
) -> Result<(), RemoteError> {
    let (server, query) = (options.parse_server_url()?, format!("room={}", parse_link(&options.room).id));
    let mut bot = Bot::with_player(player, token);
    bot.max_pieces_per_second = options.pieces_per_second;
    let mut runner =
        Runner { bot, started: Instant::now(), remaining_sets: options.sets, was_playing: false };
    let mut stop = std::pin::pin!(stop);
    let (mut last_connected, mut failure_count) = (Instant::now(), 0);
    loop {
        let failure = match WebSocket::connect(&server, &query).await {
            Ok(mut socket) => {
                let result = tokio::select! {
                    result = runner.run_connection(&mut socket) => result,
                    () = &mut stop => Ok(()),
                };
                if let Some(api_error) = runner.bot.session_mut().fatal_error() {
                    return Err(api_error.clone().into());
                }
                (last_connected, failure_count) = (Instant::now(), 0);
                match result {
                    Ok(()) => {
                        let forfeit = runner.bot.player_mut().error().cloned().map(RemoteError::from);
                        let leave_result = leave_room(socket, forfeit.as_ref()).await;
                        return forfeit.map_or(
                            leave_result.map_err(|error| options.make_unreachable_error(error)),
                            Err,
                        );
                    }
                    Err(error) => error,
                }
            }
            Err(error) => error,
        };
        runner.bot.session_mut().handle_disconnected();
        if last_connected.elapsed() > RECONNECT_TIMEOUT {
            return Err(options.make_unreachable_error(failure));
        }
        tracing::warn!(%failure, "connection lost; reconnecting");
        tokio::select! {
            () = sleep(Duration::from_millis(get_reconnect_delay_ms(failure_count).into())) => failure_count += 1,
            () = &mut stop => return Ok(()),
        }
    }
}

/// Leaves the room, and first sends `reason`, if any, as a chat message.
async fn leave_room(mut socket: WebSocket, reason: Option<&RemoteError>) -> Result<(), WebSocketError> {
    let chat_message =
        reason.map(|reason| ClientMessage::Chat(reason.to_string().chars().take(CHAT_CHARS_MAX).collect()));
    socket.send_messages(chat_message.into_iter().chain([ClientMessage::Leave])).await?;
    socket.close().await
}

struct Runner<P> {
    bot: Bot<P>,
    started: Instant,
    remaining_sets: Option<u32>,
    was_playing: bool,
}

impl<P: Player> Runner<P> {
    fn now(&self) -> TimestampMs {
        self.started.elapsed().as_secs_f64() * 1000.0
    }

    async fn run_connection(&mut self, socket: &mut WebSocket) -> Result<(), WebSocketError> {
        let now = self.now();
        self.bot.session_mut().handle_connected(now);
        while self.remaining_sets != Some(0) && self.bot.player_mut().error().is_none() {
            let now = self.now();
            self.bot.advance_to(now);
            socket.send_messages(self.bot.session_mut().take_outgoing()).await?;
            match timeout(Duration::from_millis(self.bot.frame_ms()), socket.receive_messages()).await {
                Ok(messages) => messages?.into_iter().for_each(|message| self.handle_message(message)),
                Err(_) if self.bot.session_mut().is_connection_dead(now) => {
                    return Err(WebSocketError::Timeout);
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn handle_message(&mut self, message: ServerMessage) {
        if let ServerMessage::Room(room) = &message {
            let is_playing = room.status == RoomStatus::Playing
                && self.bot.session_mut().member().is_some_and(|local_member| {
                    room.score.iter().any(|player| player.member == local_member.id)
                });
            if std::mem::replace(&mut self.was_playing, is_playing) && !is_playing {
                let score: Vec<_> =
                    room.score.iter().map(|player| format!("{} {}", player.name, player.wins)).collect();
                tracing::info!("set over: {}", score.join(", "));
                self.remaining_sets = self.remaining_sets.map(|sets| sets - 1);
                if self.remaining_sets.is_some() {
                    self.bot.request_rematch();
                }
            }
        }
        self.bot.handle_message(self.now(), message);
    }
}
