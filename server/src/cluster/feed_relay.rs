//! Serves this node's spectators of another node's room, from one subscription.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use async_nats::Subscriber;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ApiError, Millis, ServerMessage};
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::time::{Instant, sleep_until};

use super::bus::{Bus, format_feed_subject};
use super::feed_publisher::{FeedUpdate, RENEWAL_INTERVAL};
use super::{RemoteNode, make_failover_error};
use crate::platform::clock::MonotonicClock;
use crate::platform::outbox::Outbox;
use crate::services::cluster_handle::{FeedPosition, NodeRequest};
use crate::services::rooms::{FanOut, RoomContext, SpectatorAccess, make_spectators_full_error};

const MAX_RELAY_COUNT: usize = 100_000;
/// Long enough for NATS to restart. After it, spectators reconnect and are proxied to the owner individually.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// The references of the cache and of the relay's task.
const INTERNAL_REFERENCE_COUNT: usize = 2;

/// Each spectator holds a reference, which is how they are counted.
pub struct FeedRelay {
    /// `None` once the relay has ended.
    fan_out: Mutex<Option<FanOut>>,
    clock: MonotonicClock,
    /// The room's clock minus this node's, wrapping.
    clock_offset_ms: AtomicU64,
}

impl FeedRelay {
    pub fn read_room_clock(&self) -> Millis {
        self.clock.now().wrapping_add(self.clock_offset_ms.load(Relaxed))
    }

    fn count_spectators(self: &Arc<Self>) -> usize {
        Arc::strong_count(self).saturating_sub(INTERNAL_REFERENCE_COUNT)
    }

    pub fn add_spectator(
        self: &Arc<Self>,
        outbox: &Arc<Outbox>,
        access: SpectatorAccess,
        limit: usize,
    ) -> Result<(), ApiError> {
        if self.count_spectators() > limit {
            return Err(make_spectators_full_error(limit));
        }
        let fan_out = self.fan_out.lock();
        let fan_out = fan_out.as_ref().ok_or_else(make_failover_error)?;
        outbox.send_message(&ServerMessage::Welcome { now_ms: self.read_room_clock(), membership: None });
        fan_out.add_spectator(Arc::clone(outbox), access);
        Ok(())
    }
}

#[derive(Clone)]
pub struct FeedRelays {
    bus: Arc<Bus>,
    /// By room code.
    relays: Arc<Cache<String, Arc<FeedRelay>>>,
}

impl FeedRelays {
    pub fn new(bus: Arc<Bus>) -> Self {
        Self { bus, relays: Arc::new(Cache::new(MAX_RELAY_COUNT)) }
    }

    /// Returns `None` if `owner` does not respond, or has no such room.
    pub async fn get_or_start_relay(
        &self,
        owner: &Arc<RemoteNode>,
        code: &str,
        context: &RoomContext,
    ) -> Option<Arc<FeedRelay>> {
        let start_relay = async {
            let updates = self.bus.subscribe(format_feed_subject(owner.id, code)).await.ok_or(())?;
            let fan_out =
                Mutex::new(Some(FanOut::spawn(Duration::ZERO, context.write_queue.watch_codes.encode(code))));
            let relay =
                Arc::new(FeedRelay { fan_out, clock: context.clock, clock_offset_ms: AtomicU64::new(0) });
            let mut task = RelayTask {
                relays: self.clone(),
                owner: Arc::clone(owner),
                code: code.into(),
                updates,
                relay: Arc::clone(&relay),
                position: None,
                has_ended: false,
            };
            if !task.renew_subscription().await || task.has_ended {
                return Err(());
            }
            tokio::spawn(task.run());
            Ok(relay)
        };
        self.relays.get_or_insert_async(code, start_relay).await.ok()
    }

    pub fn count_spectators(&self) -> usize {
        // The iterator holds one more reference.
        self.relays.iter().map(|(_, relay)| relay.count_spectators().saturating_sub(1)).sum()
    }
}

struct RelayTask {
    relays: FeedRelays,
    owner: Arc<RemoteNode>,
    code: String,
    updates: Subscriber,
    relay: Arc<FeedRelay>,
    /// `None` after a gap, until the next snapshot.
    position: Option<FeedPosition>,
    has_ended: bool,
}

impl RelayTask {
    async fn run(mut self) {
        let (mut responded_at, mut requested_at) = (Instant::now(), Instant::now());
        while !self.has_ended {
            let interval = if self.position.is_some() && responded_at >= requested_at {
                RENEWAL_INTERVAL
            } else {
                RETRY_INTERVAL
            };
            tokio::select! {
                biased;
                () = self.owner.has_left.cancelled() => break,
                () = sleep_until(requested_at + interval) => {
                    requested_at = Instant::now();
                    if self.relay.count_spectators() == 0 || responded_at.elapsed() > RENEWAL_TIMEOUT {
                        break;
                    }
                    if self.renew_subscription().await {
                        responded_at = Instant::now();
                    }
                }
                message = self.updates.next() => self.handle_message(message),
            }
        }
        self.relays.relays.remove(&self.code);
        self.relay.fan_out.lock().take();
    }

    fn publish_update(&mut self, update: FeedUpdate) {
        let is_published =
            self.relay.fan_out.lock().as_ref().is_some_and(|fan_out| fan_out.try_publish(update.messages));
        self.position = is_published.then_some(update.position);
    }

    fn has_reached(&self, target: FeedPosition) -> bool {
        self.position.is_some_and(|position| {
            position.stream_id == target.stream_id && position.batch_count >= target.batch_count
        })
    }

    fn handle_message(&mut self, message: Option<async_nats::Message>) {
        match message.map(|message| WireFormat::Bincode.decode::<FeedUpdate>(&message.payload)) {
            Some(Ok(update)) if update.is_last => self.has_ended = true,
            Some(Ok(update)) if self.has_reached(update.position) => {}
            Some(Ok(update)) => {
                let previous =
                    FeedPosition { batch_count: update.position.batch_count - 1, ..update.position };
                if self.position == Some(previous) {
                    self.publish_update(update)
                } else {
                    self.position = None
                }
            }
            _ => self.has_ended = true,
        }
    }

    /// Returns whether the owner responded.
    async fn renew_subscription(&mut self) -> bool {
        let last_position = self.position;
        let request = NodeRequest::Feed { code: self.code.clone(), last_position };
        let Some(response) = self.relays.bus.send_request(self.owner.id, &request).await else {
            return false;
        };
        let Ok(Some::<FeedUpdate>(update)) = WireFormat::Bincode.decode(&response) else {
            self.has_ended = true;
            return true;
        };
        self.relay.clock_offset_ms.store(update.now_ms.wrapping_sub(self.relay.clock.now()), Relaxed);
        // In-flight batches usually make the snapshot redundant, and applying it would cause a visible jump.
        while self.position.is_some()
            && !self.has_ended
            && !self.has_reached(update.position)
            && let Some(message) = self.updates.next().now_or_never()
        {
            self.handle_message(message);
        }
        if last_position != Some(update.position) && !self.has_reached(update.position) {
            self.publish_update(update);
        }
        true
    }
}
