//! Writes a feed to its spectators' sockets, outside the room.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, ErrorCode, ServerMessage};
use downstack_rooms::feed::{Feed, FeedCursor, UpdateKind};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::platform::framing::encode_frames;
use crate::platform::outbox::{CLOSE_NORMAL, Outbox};

const MAX_QUEUED_BATCHES: usize = 64;
/// Each write is a system call, so a large audience must not monopolize a thread that players need.
const WRITES_BETWEEN_YIELDS: usize = 32;
const CONGESTION_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// Receives a snapshot and then every batch. It is dropped if its channel fills.
pub type FeedSender = mpsc::Sender<Vec<ServerMessage>>;

/// Which of the room's codes a spectator used. Room messages to that spectator contain the same one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpectatorAccess {
    JoinCode,
    WatchCode,
}

enum Subscription {
    Spectator(Arc<Outbox>, SpectatorAccess),
    Channel(FeedSender),
}

pub fn make_spectators_full_error(limit: usize) -> ApiError {
    ErrorCode::SpectatorsFull.with_message(format!("This room is at its limit of {limit} spectators."))
}

/// The handle of a fan-out task. After it is dropped, the task sends any delayed batches and ends.
pub struct FanOut {
    batches: mpsc::Sender<Vec<ServerMessage>>,
    subscriptions: mpsc::UnboundedSender<Subscription>,
}

impl FanOut {
    pub fn spawn(delay: Duration, watch_code: String) -> Self {
        let (batches, batch_receiver) = mpsc::channel(MAX_QUEUED_BATCHES);
        let (subscriptions, subscription_receiver) = mpsc::unbounded_channel();
        tokio::spawn(FanOutTask { watch_code, ..FanOutTask::default() }.run(
            delay,
            batch_receiver,
            subscription_receiver,
        ));
        Self { batches, subscriptions }
    }

    /// Returns `false` if the queue is full, in which case the feed needs a fresh snapshot.
    pub fn try_publish(&self, batch: Vec<ServerMessage>) -> bool {
        self.batches.try_send(batch).is_ok()
    }

    pub fn has_capacity(&self) -> bool {
        self.batches.capacity() > 0
    }

    /// The room's spectator limit is what bounds this queue.
    pub fn add_spectator(&self, outbox: Arc<Outbox>, access: SpectatorAccess) {
        _ = self.subscriptions.send(Subscription::Spectator(outbox, access));
    }

    pub fn add_sender(&self, sender: FeedSender) {
        _ = self.subscriptions.send(Subscription::Channel(sender));
    }
}

#[derive(Default)]
struct FanOutTask {
    feed: Feed,
    watch_code: String,
    spectators: Vec<(Arc<Outbox>, SpectatorAccess, FeedCursor)>,
    senders: Vec<FeedSender>,
    /// Each update kind of the latest batch, framed once for each kind of access and each format when first needed.
    frames: [[[Option<Vec<u8>>; WireFormat::ALL.len()]; 2]; 2],
    retry_at: Option<Instant>,
}

impl FanOutTask {
    async fn run(
        mut self,
        delay: Duration,
        mut batches: mpsc::Receiver<Vec<ServerMessage>>,
        mut subscriptions: mpsc::UnboundedReceiver<Subscription>,
    ) {
        let (mut delayed, mut is_open) = (VecDeque::new(), true);
        while is_open || !delayed.is_empty() {
            let next_due = delayed.front().map(|&(due, _)| due);
            tokio::select! {
                biased;
                () = sleep_until(next_due.unwrap_or_else(Instant::now)), if next_due.is_some() => {
                    let count = delayed.partition_point(|&(due, _)| due <= Instant::now());
                    self.publish_batch(delayed.drain(..count).flat_map(|(_, batch)| batch).collect()).await;
                }
                batch = batches.recv(), if is_open => {
                    is_open = batch.is_some();
                    let mut batch = batch.unwrap_or_default();
                    while let Ok(next_batch) = batches.try_recv() {
                        batch.extend(next_batch);
                    }
                    if delay.is_zero() {
                        self.publish_batch(batch).await;
                    } else {
                        delayed.push_back((Instant::now() + delay, batch));
                    }
                }
                Some(subscription) = subscriptions.recv() => self.add_subscription(subscription).await,
                () = sleep_until(self.retry_at.unwrap_or_else(Instant::now)), if self.retry_at.is_some() => {
                    self.retry_at = None;
                    self.spectators.retain(|(outbox, ..)| !outbox.is_closed());
                    self.send_updates_from(0).await;
                }
            }
            // Batches have priority above, so with a large audience they could starve subscriptions.
            for _ in 0..subscriptions.len() {
                let Ok(subscription) = subscriptions.try_recv() else { break };
                self.add_subscription(subscription).await;
            }
        }
        self.spectators.iter().for_each(|(outbox, ..)| outbox.close(CLOSE_NORMAL));
    }

    async fn add_subscription(&mut self, subscription: Subscription) {
        let (outbox, access) = match subscription {
            Subscription::Spectator(outbox, access) => (outbox, access),
            Subscription::Channel(sender) => {
                let is_open = sender.try_send(self.feed.build_messages(UpdateKind::Snapshot).into()).is_ok();
                return self.senders.extend(is_open.then_some(sender));
            }
        };
        // In an idle room nothing else removes closed sockets.
        if self.spectators.len() == self.spectators.capacity() {
            self.spectators.retain(|(outbox, ..)| !outbox.is_closed());
        }
        self.spectators.push((outbox, access, FeedCursor::default()));
        self.send_updates_from(self.spectators.len() - 1).await;
    }

    async fn publish_batch(&mut self, batch: Vec<ServerMessage>) {
        self.senders.retain(|sender| sender.try_send(batch.clone()).is_ok());
        self.feed.publish_batch(batch);
        self.frames = Default::default();
        self.send_updates_from(0).await;
    }

    async fn send_updates_from(&mut self, first_index: usize) {
        for (count, (outbox, access, cursor)) in (1..).zip(&mut self.spectators[first_index..]) {
            if outbox.is_congested() {
                self.retry_at.get_or_insert_with(|| Instant::now() + CONGESTION_RETRY_INTERVAL);
            } else if let Some(kind) = self.feed.advance_cursor(cursor) {
                let frames = &mut self.frames[kind as usize][*access as usize][outbox.format as usize];
                outbox.send_frames(frames.get_or_insert_with(|| {
                    let mut messages = self.feed.build_messages(kind);
                    if *access == SpectatorAccess::WatchCode {
                        replace_room_code(&mut messages, &self.watch_code);
                    }
                    encode_frames(outbox.format, &messages)
                }));
            }
            if count % WRITES_BETWEEN_YIELDS == 0 {
                tokio::task::yield_now().await;
            }
        }
    }
}

fn replace_room_code(messages: &mut Cow<[ServerMessage]>, code: &str) {
    for index in 0..messages.len() {
        if matches!(messages[index], ServerMessage::Room(_))
            && let ServerMessage::Room(room) = &mut messages.to_mut()[index]
        {
            room.code = code.into();
        }
    }
}
