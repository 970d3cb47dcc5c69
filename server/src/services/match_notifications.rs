//! An index from each player to their pending matches, and the sockets that subscribe to it.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use downstack_protocol::http::{PendingMatch, PlayerId};
use downstack_protocol::{ScheduledPurpose, ServerMessage};
use downstack_rooms::room::{Room, ScheduledMatch};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::cluster_handle::{ClusterEvent, ClusterHandle, NodeRequest};
use super::rooms::LiveRoom;
use crate::platform::outbox::Outbox;

const RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_PLAYERS_PER_REQUEST: usize = 1000;

pub struct MatchNotifier {
    subscriptions: DashMap<PlayerId, PlayerSubscriptions>,
    cluster: ClusterHandle,
    /// Used only in a cluster. The value is true if a local room has changed.
    dirty_players: Mutex<BTreeMap<PlayerId, bool>>,
    has_dirty_players: Notify,
}

#[derive(Default)]
struct PlayerSubscriptions {
    rooms: Vec<Arc<LiveRoom>>,
    subscribers: Vec<Arc<Outbox>>,
}

impl MatchNotifier {
    pub fn new(cluster: ClusterHandle) -> Self {
        Self {
            subscriptions: DashMap::new(),
            cluster,
            dirty_players: Mutex::default(),
            has_dirty_players: Notify::new(),
        }
    }

    pub async fn list_pending_matches(&self, player: PlayerId) -> Vec<PendingMatch> {
        self.collect_from_all_nodes(&[player]).await.0.concat()
    }

    pub fn list_local_matches(&self, player: PlayerId) -> Vec<PendingMatch> {
        // Cloned, because no room may be locked while the map is.
        let rooms = self.subscriptions.get(&player).map(|entry| entry.rooms.clone()).unwrap_or_default();
        rooms.iter().filter_map(|room| room.read(|room| build_pending_match(room, player)).ok()?).collect()
    }

    /// Updates the index after the scheduled match of `room` has changed from `old` to `new`.
    pub fn update_room_players(
        &self,
        room: &Arc<LiveRoom>,
        old: Option<&ScheduledMatch>,
        new: Option<&ScheduledMatch>,
    ) {
        for player in list_players(old).filter(|&player| list_players(new).all(|other| other != player)) {
            self.update_entry(player, true, |entry| entry.rooms.retain(|other| !Arc::ptr_eq(other, room)));
        }
        for player in list_players(new).filter(|&player| list_players(old).all(|other| other != player)) {
            self.update_entry(player, true, |entry| entry.rooms.push(Arc::clone(room)));
        }
    }

    pub fn subscribe(&self, player: PlayerId, outbox: &Arc<Outbox>) {
        self.update_entry(player, false, |entry| entry.subscribers.push(Arc::clone(outbox)));
    }

    pub fn unsubscribe(&self, player: PlayerId, outbox: &Arc<Outbox>) {
        self.update_entry(player, false, |entry| {
            entry.subscribers.retain(|other| !Arc::ptr_eq(other, outbox))
        });
    }

    fn update_entry(
        &self,
        player: PlayerId,
        changes_rooms: bool,
        update: impl FnOnce(&mut PlayerSubscriptions),
    ) {
        update(&mut self.subscriptions.entry(player).or_default());
        self.subscriptions
            .remove_if(&player, |_, entry| entry.rooms.is_empty() && entry.subscribers.is_empty());
        self.mark_dirty(player, changes_rooms);
    }

    /// Causes the player's subscribers to be sent the current list.
    pub fn mark_dirty(&self, player: PlayerId, has_local_change: bool) {
        if let ClusterHandle::SingleNode = self.cluster {
            return self.notify_subscribers(player, || self.list_local_matches(player));
        }
        *self.dirty_players.lock().entry(player).or_default() |= has_local_change;
        self.has_dirty_players.notify_one();
    }

    fn list_subscribers(&self, player: PlayerId) -> Vec<Arc<Outbox>> {
        self.subscriptions.get(&player).map(|entry| entry.subscribers.clone()).unwrap_or_default()
    }

    fn notify_subscribers(&self, player: PlayerId, list_matches: impl FnOnce() -> Vec<PendingMatch>) {
        let subscribers = self.list_subscribers(player);
        if !subscribers.is_empty() {
            let message = ServerMessage::PendingMatches(list_matches());
            subscribers.iter().for_each(|outbox| outbox.send_message(&message));
        }
    }

    /// Returns the matches of each of `players`, and whether every node responded.
    async fn collect_from_all_nodes(&self, players: &[PlayerId]) -> (Vec<Vec<PendingMatch>>, bool) {
        let request = NodeRequest::PendingMatches(players.into());
        let responses = self.cluster.request_other_nodes::<Vec<Vec<PendingMatch>>>(&request).await;
        let is_complete = responses.len() >= self.cluster.count_other_nodes();
        let mut lists: Vec<_> = players.iter().map(|&player| self.list_local_matches(player)).collect();
        for response in responses {
            lists.iter_mut().zip(response).for_each(|(list, remote_list)| list.extend(remote_list));
        }
        (lists, is_complete)
    }

    /// Runs on a cluster node. Rounds are sequential, so that an older response cannot overtake a newer one.
    pub async fn run_notification_loop(&self) -> Infallible {
        loop {
            self.has_dirty_players.notified().await;
            let dirty_players = std::mem::take(&mut *self.dirty_players.lock());
            let changed: Vec<_> =
                dirty_players.iter().filter_map(|(&player, &is_local)| is_local.then_some(player)).collect();
            for players in changed.chunks(MAX_PLAYERS_PER_REQUEST) {
                self.cluster.broadcast_event(ClusterEvent::PendingMatchesChanged(players.into()));
            }
            let subscribed: Vec<_> = dirty_players
                .into_keys()
                .filter(|&player| !self.list_subscribers(player).is_empty())
                .collect();
            for players in subscribed.chunks(MAX_PLAYERS_PER_REQUEST) {
                let (lists, is_complete) = self.collect_from_all_nodes(players).await;
                players
                    .iter()
                    .zip(lists)
                    .for_each(|(&player, list)| self.notify_subscribers(player, || list));
                if !is_complete {
                    players.iter().for_each(|&player| self.mark_dirty(player, false));
                    tokio::time::sleep(RETRY_DELAY).await;
                }
            }
        }
    }
}

fn list_players(scheduled_match: Option<&ScheduledMatch>) -> impl Iterator<Item = PlayerId> {
    scheduled_match.into_iter().flat_map(|scheduled| &scheduled.sides).filter_map(|side| side.player)
}

fn build_pending_match(room: &Room, player: PlayerId) -> Option<PendingMatch> {
    let tournament = match &room.scheduled_match().filter(|_| room.has_pending_match(player))?.purpose {
        ScheduledPurpose::Tournament(id) => Some(id.clone()),
        ScheduledPurpose::Ranked => None,
    };
    let info = room.info();
    Some(PendingMatch { code: info.code, name: info.settings.name, tournament })
}
