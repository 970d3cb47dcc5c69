//! Publishes a local room's feed to NATS. Each batch is published once, however many nodes relay it.

use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{Millis, ServerMessage};
use downstack_rooms::feed::{Feed, UpdateKind};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::bus::{Bus, format_feed_subject};
use crate::platform::tokens;
use crate::services::cluster_handle::FeedPosition;
use crate::services::rooms::LiveRoom;
use crate::store::NodeId;

pub const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const MAX_QUEUED_BATCHES: usize = 64;
const MAX_QUEUED_RENEWALS: usize = 256;

/// A batch, or the response to a renewal: a snapshot, which is empty if the relay is up to date.
#[derive(Serialize, Deserialize)]
pub struct FeedUpdate {
    pub position: FeedPosition,
    /// On the spectators' clock.
    pub now_ms: Millis,
    pub messages: Vec<ServerMessage>,
    pub is_last: bool,
}

type Renewal = (Option<FeedPosition>, oneshot::Sender<FeedUpdate>);

#[derive(Clone)]
pub struct FeedPublishers {
    bus: Arc<Bus>,
    local_id: NodeId,
    /// By room code.
    renewal_senders: Arc<DashMap<String, mpsc::Sender<Renewal>>>,
}

impl FeedPublishers {
    pub fn new(bus: Arc<Bus>, local_id: NodeId) -> Self {
        Self { bus, local_id, renewal_senders: Arc::default() }
    }

    /// Starts publishing the feed of `room`, or extends its publication. Returns `None` if the room has closed.
    pub async fn renew_publication(
        &self,
        room: Arc<LiveRoom>,
        last_position: Option<FeedPosition>,
    ) -> Option<FeedUpdate> {
        let (response_sender, response) = oneshot::channel();
        let entry = self.renewal_senders.entry(room.code.clone());
        let spawn_publisher = || {
            let (sender, renewals) = mpsc::channel(MAX_QUEUED_RENEWALS);
            tokio::spawn(self.clone().run_publisher(room, renewals));
            sender
        };
        entry.or_insert_with(spawn_publisher).try_send((last_position, response_sender)).ok()?;
        response.await.ok()
    }

    async fn run_publisher(self, room: Arc<LiveRoom>, renewals: mpsc::Receiver<Renewal>) {
        let (sender, batches) = mpsc::channel(MAX_QUEUED_BATCHES);
        if room.add_feed_sender(sender).is_ok() {
            self.publish_while_renewed(&room, batches, renewals).await;
            room.remove_feed_sender();
        }
        self.renewal_senders.remove(&room.code);
    }

    async fn publish_while_renewed(
        &self,
        room: &LiveRoom,
        mut batches: mpsc::Receiver<Vec<ServerMessage>>,
        mut renewals: mpsc::Receiver<Renewal>,
    ) {
        let subject = async_nats::Subject::from(format_feed_subject(self.local_id, &room.code));
        let (mut feed, mut position) =
            (Feed::default(), FeedPosition { stream_id: tokens::generate_numeric_id(), batch_count: 0 });
        let create_update = |position, messages, is_last| FeedUpdate {
            position,
            now_ms: room.clock.now() - room.delay_ms,
            messages,
            is_last,
        };
        let Some(snapshot) = batches.recv().await else { return };
        feed.publish_batch(snapshot);
        let mut renewed_at = Instant::now();
        loop {
            tokio::select! {
                biased;
                batch = batches.recv() => {
                    position.batch_count += 1;
                    let update = create_update(position, batch.clone().unwrap_or_default(), batch.is_none());
                    self.bus.publish(subject.clone(), WireFormat::Bincode.encode(&update)).await;
                    let Some(batch) = batch else { return };
                    feed.publish_batch(batch);
                }
                Some((last_position, response_sender)) = renewals.recv() => {
                    renewed_at = Instant::now();
                    let is_behind = last_position != Some(position);
                    let snapshot = is_behind.then(|| feed.build_messages(UpdateKind::Snapshot).into());
                    _ = response_sender.send(create_update(position, snapshot.unwrap_or_default(), false));
                }
                () = sleep_until(renewed_at + 3 * RENEWAL_INTERVAL) => return,
            }
        }
    }
}
