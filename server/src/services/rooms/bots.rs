//! Hosted bots. They search on their own threads, so that no socket waits for them, and reduce their search effort
//! when those threads are busy.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use downstack_bot::{Bot, SearchThrottle};
use downstack_protocol::{ApiError, ClientMessage, ServerMessage};
use downstack_rooms::room::{ConnectionId, Identity};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::live_room::LiveRoom;
use super::member_connections::MemberConnection;
use crate::platform::blocking::can_spawn_threads;
use crate::platform::tokens;
use crate::services::quotas::{Permit, Quota};

const MAX_QUEUED_MESSAGES: usize = 1024;

pub struct BotPool {
    runtime: Option<Runtime>,
    pub quota: Arc<Quota>,
}

impl BotPool {
    pub fn start(limit: usize) -> io::Result<Self> {
        let thread_count = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
        let build_runtime = || {
            Builder::new_multi_thread().worker_threads(thread_count).thread_name("bots").enable_time().build()
        };
        let runtime = can_spawn_threads().then(build_runtime).transpose()?;
        Ok(Self { runtime, quota: Quota::new("bots", limit) })
    }

    /// The bot has joined by the time this returns, so no other client can take its seat first.
    pub fn spawn_bot(
        &self,
        room: &Arc<LiveRoom>,
        connection: ConnectionId,
        level: u8,
        name: String,
        permit: Permit,
    ) -> Result<(), ApiError> {
        let identity = Identity { name, ..Identity::default() };
        let mut hosted_bot = HostedBot {
            bot: Bot::new(level, tokens::generate_seed(), String::new()),
            level,
            throttle: SearchThrottle::FULL,
            room: Arc::clone(room),
            connection,
            identity,
        };
        let mut receiver = hosted_bot.connect()?;
        let task = async move {
            let _permit = permit;
            loop {
                hosted_bot.play_until_disconnected(receiver).await;
                if hosted_bot.bot.session_mut().fatal_error().is_some() {
                    return;
                }
                hosted_bot.room.handle_disconnect(connection);
                let Ok(new_receiver) = hosted_bot.connect() else { return };
                receiver = new_receiver;
            }
        };
        self.runtime.as_ref().map_or_else(Handle::current, |runtime| runtime.handle().clone()).spawn(task);
        Ok(())
    }
}

impl Drop for BotPool {
    fn drop(&mut self) {
        // Dropping a runtime blocks, which is not allowed inside a task.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

struct HostedBot {
    bot: Bot,
    level: u8,
    throttle: SearchThrottle,
    room: Arc<LiveRoom>,
    connection: ConnectionId,
    identity: Identity,
}

impl HostedBot {
    fn read_clock_ms(&self) -> f64 {
        self.room.clock.now() as f64
    }

    fn connect(&mut self) -> Result<mpsc::Receiver<ServerMessage>, ApiError> {
        let (sender, receiver) = mpsc::channel(MAX_QUEUED_MESSAGES);
        let now = self.read_clock_ms();
        self.bot.session_mut().handle_connected(now);
        let Some(ClientMessage::Join(join)) = self.bot.session_mut().take_outgoing().pop() else {
            unreachable!("a session opens with its join");
        };
        self.room.handle_join(
            self.connection,
            MemberConnection::Bot { sender, level: self.level },
            self.identity.clone(),
            &join,
        )?;
        Ok(receiver)
    }

    /// Plays until the channel closes or the room fails.
    async fn play_until_disconnected(&mut self, mut receiver: mpsc::Receiver<ServerMessage>) {
        loop {
            let mut messages = Vec::new();
            let frame_duration = Duration::from_millis(self.bot.frame_ms());
            let deadline = Instant::now() + frame_duration;
            if let Ok(0) =
                tokio::time::timeout(frame_duration, receiver.recv_many(&mut messages, MAX_QUEUED_MESSAGES))
                    .await
            {
                return;
            }
            self.bot.player_mut().set_effort(self.throttle.update_effort_percent(deadline.elapsed()));
            let now = self.read_clock_ms();
            messages.into_iter().for_each(|message| self.bot.handle_message(now, message));
            self.bot.advance_to(now);
            for message in self.bot.session_mut().take_outgoing() {
                if self.room.handle_message(self.connection, message).is_err() {
                    return;
                }
            }
        }
    }
}
