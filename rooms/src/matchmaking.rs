//! One ruleset's ranked queue as a state machine. It takes joins, confirmations and the time, and returns
//! [`QueueOutput`]s.

use std::collections::{BTreeMap, HashMap};

use downstack_protocol::http::PlayerId;
use downstack_protocol::{Millis, QueueStatus};

use crate::room::ConnectionId;

const INITIAL_RATING_WINDOW: u32 = 100;
const WINDOW_GROWTH_PER_SECOND: u32 = 20;
const OFFER_TIMEOUT_SECONDS: u32 = 15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueuedPlayer {
    pub connection: ConnectionId,
    pub player: PlayerId,
    pub name: String,
    pub rating: i32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum QueueOutput {
    SendStatus(ConnectionId, QueueStatus),
    /// Both players have confirmed, and have been removed from the queue.
    StartMatch([QueuedPlayer; 2]),
}

struct Entry {
    queued_player: QueuedPlayer,
    joined_at: Millis,
    offer: Option<Offer>,
}

#[derive(Clone, Copy)]
struct Offer {
    opponent: ConnectionId,
    expires_at: Millis,
    is_confirmed: bool,
}

impl Entry {
    fn rating_window(&self, now: Millis) -> u32 {
        INITIAL_RATING_WINDOW + WINDOW_GROWTH_PER_SECOND * ((now - self.joined_at) / 1000) as u32
    }
}

#[derive(Default)]
pub struct MatchmakingQueue {
    entries: BTreeMap<ConnectionId, Entry>,
    connections: HashMap<PlayerId, ConnectionId>,
    outputs: Vec<QueueOutput>,
}

impl MatchmakingQueue {
    pub fn add_player(&mut self, now: Millis, queued_player: QueuedPlayer) {
        self.remove_player(now, queued_player.player);
        let connection = queued_player.connection;
        self.connections.insert(queued_player.player, connection);
        self.entries.insert(connection, Entry { queued_player, joined_at: now, offer: None });
        self.send_waiting_status(now, connection);
    }

    pub fn find_connection(&self, player: PlayerId) -> Option<ConnectionId> {
        self.connections.get(&player).copied()
    }

    pub fn remove_player(&mut self, now: Millis, player: PlayerId) {
        if let Some(connection) = self.find_connection(player) {
            self.remove_connection(now, connection);
        }
    }

    /// An opponent with an open offer for `connection` returns to waiting, with its rating window unchanged.
    pub fn remove_connection(&mut self, now: Millis, connection: ConnectionId) {
        let Some(entry) = self.take_entry(connection) else { return };
        self.outputs.push(QueueOutput::SendStatus(connection, QueueStatus::Dropped));
        if let Some(offer) = entry.offer
            && let Some(opponent) = self.entries.get_mut(&offer.opponent)
        {
            opponent.offer = None;
            self.send_waiting_status(now, offer.opponent);
        }
    }

    fn take_entry(&mut self, connection: ConnectionId) -> Option<Entry> {
        self.entries
            .remove(&connection)
            .inspect(|entry| _ = self.connections.remove(&entry.queued_player.player))
    }

    /// Does nothing unless `connection` has an open offer, so a client cannot confirm in advance.
    pub fn confirm_offer(&mut self, connection: ConnectionId) {
        let Some(offer) = self.entries.get_mut(&connection).and_then(|entry| entry.offer.as_mut()) else {
            return;
        };
        offer.is_confirmed = true;
        let opponent = offer.opponent;
        if self.entries[&opponent].offer.is_some_and(|opponent_offer| opponent_offer.is_confirmed) {
            let pair = [opponent, connection]
                .map(|side| self.take_entry(side).expect("both sides of an offer are queued").queued_player);
            self.outputs.push(QueueOutput::StartMatch(pair));
        } else {
            self.outputs.push(QueueOutput::SendStatus(connection, QueueStatus::Confirmed));
        }
    }

    /// Extends every open offer by `duration_ms`, during which the server could not read a response.
    pub fn extend_offers(&mut self, duration_ms: Millis) {
        let offers = self.entries.values_mut().filter_map(|entry| entry.offer.as_mut());
        offers.for_each(|offer| offer.expires_at += duration_ms);
    }

    /// Expires offers and creates new ones. Call about once per second.
    pub fn handle_timeout(&mut self, now: Millis) {
        let has_expired =
            |entry: &&Entry| entry.offer.is_some_and(|offer| offer.expires_at <= now && !offer.is_confirmed);
        let expired: Vec<_> =
            self.entries.values().filter(has_expired).map(|entry| entry.queued_player.connection).collect();
        expired.into_iter().for_each(|connection| self.remove_connection(now, connection));

        let mut waiting: Vec<&Entry> = self.entries.values().filter(|entry| entry.offer.is_none()).collect();
        waiting.sort_by_key(|entry| entry.queued_player.rating);
        // Players adjacent by rating and within each other's window, ordered by rating gap.
        let mut pairs: Vec<(u32, [ConnectionId; 2])> = waiting
            .windows(2)
            .map(|pair| (pair[0].queued_player.rating.abs_diff(pair[1].queued_player.rating), pair))
            .filter(|(rating_gap, pair)| pair.iter().all(|entry| *rating_gap <= entry.rating_window(now)))
            .map(|(rating_gap, pair)| {
                (rating_gap, [pair[0].queued_player.connection, pair[1].queued_player.connection])
            })
            .collect();
        pairs.sort_unstable();
        let waiting: Vec<ConnectionId> = waiting.iter().map(|entry| entry.queued_player.connection).collect();
        pairs.into_iter().for_each(|(_, pair)| self.create_offer(now, pair));
        waiting.into_iter().for_each(|connection| self.send_waiting_status(now, connection));
    }

    fn create_offer(&mut self, now: Millis, pair: [ConnectionId; 2]) {
        if pair.iter().any(|side| self.entries[side].offer.is_some()) {
            return;
        }
        let expires_at = now + Millis::from(OFFER_TIMEOUT_SECONDS) * 1000;
        for (connection, opponent) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            self.entries
                .entry(connection)
                .and_modify(|entry| entry.offer = Some(Offer { opponent, expires_at, is_confirmed: false }));
            self.outputs.push(QueueOutput::SendStatus(
                connection,
                QueueStatus::Offer { seconds: OFFER_TIMEOUT_SECONDS },
            ));
        }
    }

    fn send_waiting_status(&mut self, now: Millis, connection: ConnectionId) {
        let (entry, others) = (&self.entries[&connection], self.entries.len() as u32 - 1);
        if entry.offer.is_none() {
            let status = QueueStatus::Waiting {
                rating: entry.queued_player.rating,
                window: entry.rating_window(now),
                others,
            };
            self.outputs.push(QueueOutput::SendStatus(connection, status));
        }
    }

    pub fn take_outputs(&mut self) -> Vec<QueueOutput> {
        std::mem::take(&mut self.outputs)
    }
}
