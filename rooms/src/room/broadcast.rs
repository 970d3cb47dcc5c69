//! Selects the recipients of each message, and batches deltas and acks.

use downstack_engine::Seat;
use downstack_protocol::{Ack, BoardDelta, BoardView, Millis, RoomInfo, RoomView, ServerMessage};

use super::ConnectionId;

const BATCH_INTERVAL_MS: Millis = 100;
/// With more boards than this, messages to players are batched too.
const MAX_UNBATCHED_BOARD_COUNT: usize = 4;

pub enum Output {
    Send(ConnectionId, ServerMessage),
    Multicast(Vec<ConnectionId>, ServerMessage),
    /// Deltas sorted by seat, and their recipients, each with up to two excluded seats.
    Deltas(Vec<BoardDelta>, Vec<(ConnectionId, [Option<Seat>; 2])>),
    /// One batch for the spectator feed.
    Publish(Vec<ServerMessage>),
    Close(ConnectionId),
    /// The level of a hosted bot that the host has requested.
    RequestBot(u8),
}

#[derive(Default)]
pub struct Broadcast {
    /// The state that has been broadcast, without the deltas that are pending in `batch`.
    view: RoomView,
    /// While every recipient is a player, the boards in `view` are not updated until a snapshot is needed.
    are_boards_stale: bool,
    recipients: Vec<Recipient>,
    is_watched: bool,
    /// For each seat, the changes since the last batch.
    batch: Vec<Option<BoardDelta>>,
    batch_deadline: Option<Millis>,
    outputs: Vec<Output>,
    is_provisional_mark_unsent: bool,
    has_sent_provisional_mark: bool,
}

struct Recipient {
    connection: ConnectionId,
    /// A player predicts the board in this seat, so its deltas are not sent.
    seat: Option<Seat>,
    /// The newest ack, until the next batch is sent.
    pending_ack: Option<Ack>,
}

impl Broadcast {
    /// Call before sending a snapshot. `boards` must include every delta so far.
    pub fn refresh_boards<'a>(&mut self, boards: impl Iterator<Item = &'a BoardView>) {
        if std::mem::take(&mut self.are_boards_stale)
            && let Some(game) = &mut self.view.game
        {
            game.boards = boards.cloned().collect();
        }
    }

    /// Adds a member's `connection` and sends it a snapshot that contains the current `room`.
    pub fn add_recipient(&mut self, connection: ConnectionId, room: RoomInfo) {
        self.flush_batch();
        let snapshot = RoomView { room: Some(room), ..self.view.clone() }.to_snapshot_messages();
        self.outputs.extend(snapshot.into_iter().map(|message| Output::Send(connection, message)));
        self.recipients.push(Recipient { connection, seat: None, pending_ack: None });
    }

    pub fn remove_recipient(&mut self, connection: ConnectionId) {
        self.recipients.retain(|recipient| recipient.connection != connection);
    }

    pub fn close_connection(&mut self, connection: ConnectionId) {
        self.remove_recipient(connection);
        self.outputs.push(Output::Close(connection));
    }

    pub fn set_seat(&mut self, connection: ConnectionId, seat: Seat) {
        self.recipients
            .iter_mut()
            .filter(|recipient| recipient.connection == connection)
            .for_each(|recipient| recipient.seat = Some(seat));
    }

    pub fn set_watched(&mut self, is_watched: bool) {
        self.flush_batch();
        self.is_watched = is_watched;
        if is_watched {
            self.outputs.push(Output::Publish(self.view.to_snapshot_messages()));
        }
    }

    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    /// Call before broadcasting a result.
    pub fn mark_provisional(&mut self) {
        if !self.is_provisional() {
            self.broadcast_message(ServerMessage::Provisional(true));
            self.is_provisional_mark_unsent = true;
        }
    }

    /// If the outputs have been held since [`Self::mark_provisional`], clients never see the mark.
    pub fn clear_provisional(&mut self) {
        if std::mem::take(&mut self.is_provisional_mark_unsent) {
            let is_mark = |message: &ServerMessage| *message == ServerMessage::Provisional(true);
            self.view.is_provisional = self.has_sent_provisional_mark.then_some(false);
            self.outputs.retain_mut(|output| match output {
                Output::Send(_, message) | Output::Multicast(_, message) => !is_mark(message),
                Output::Publish(batch) => {
                    batch.retain(|message| !is_mark(message));
                    !batch.is_empty()
                }
                _ => true,
            });
        } else if self.is_provisional() {
            self.broadcast_message(ServerMessage::Provisional(false));
        }
    }

    pub fn is_provisional(&self) -> bool {
        self.view.is_provisional == Some(true)
    }

    pub fn request_bot(&mut self, level: u8) {
        self.outputs.push(Output::RequestBot(level));
    }

    pub fn send_to_connection(&mut self, connection: ConnectionId, message: ServerMessage) {
        self.outputs.push(Output::Send(connection, message));
    }

    /// Sends `message` to the player in `seat` immediately, after any pending ack. Does nothing if disconnected.
    pub fn send_to_seat(&mut self, seat: Seat, message: ServerMessage) {
        let Some(recipient) = self.recipients.iter_mut().find(|recipient| recipient.seat == Some(seat))
        else {
            return;
        };
        let pending_ack = recipient.pending_ack.take().map(ServerMessage::Ack);
        self.outputs.extend(
            pending_ack
                .into_iter()
                .chain([message])
                .map(|message| Output::Send(recipient.connection, message)),
        );
    }

    pub fn send_ack(&mut self, now: Millis, seat: Seat, mut ack: Ack) {
        if self.is_unbatched() {
            return self.send_to_seat(seat, ServerMessage::Ack(ack));
        }
        if let Some(recipient) = self.recipients.iter_mut().find(|recipient| recipient.seat == Some(seat)) {
            ack.deals.splice(..0, recipient.pending_ack.take().into_iter().flat_map(|earlier| earlier.deals));
            recipient.pending_ack = Some(ack);
            self.batch_deadline.get_or_insert(now + BATCH_INTERVAL_MS);
        }
    }

    /// Sends `message` to every recipient and the feed immediately, after any pending deltas.
    pub fn broadcast_message(&mut self, message: ServerMessage) {
        self.flush_batch();
        if let ServerMessage::Game(game) = &message {
            (self.batch, self.are_boards_stale) = (vec![None; game.boards.len()], false);
            self.recipients.iter_mut().for_each(|recipient| recipient.seat = None);
        }
        self.view.apply_message(&message);
        if self.is_watched {
            self.outputs.push(Output::Publish(vec![message.clone()]));
        }
        self.send_to_matching(message, |_| true);
    }

    pub fn send_delta(&mut self, now: Millis, delta: BoardDelta) {
        let (seat, is_unbatched) = (delta.seat, self.is_unbatched());
        let has_batch_recipients = self.is_watched
            || !is_unbatched
            || self.recipients.iter().any(|recipient| recipient.seat.is_none());
        if has_batch_recipients || self.batch_deadline.is_some() {
            let pending_delta = self.batch[usize::from(seat)].get_or_insert(BoardDelta {
                seat,
                tick: 0,
                changes: Vec::new(),
            });
            pending_delta.tick = delta.tick;
            pending_delta.changes.extend_from_slice(&delta.changes);
            self.batch_deadline.get_or_insert(now + BATCH_INTERVAL_MS);
        } else {
            self.are_boards_stale = true;
        }
        if is_unbatched {
            self.send_to_matching(ServerMessage::Delta(delta), |recipient| {
                recipient.seat.is_some_and(|own_seat| own_seat != seat)
            });
        }
    }

    pub fn next_deadline(&self) -> Option<Millis> {
        self.batch_deadline
    }

    pub fn handle_timeout(&mut self, now: Millis) {
        if self.batch_deadline.is_some_and(|deadline| deadline <= now) {
            self.flush_batch();
        }
    }

    fn flush_batch(&mut self) {
        if self.batch_deadline.take().is_none() {
            return;
        }
        let deltas: Vec<BoardDelta> = self.batch.iter_mut().filter_map(Option::take).collect();
        if !self.is_unbatched() {
            self.send_batch_to_players(&deltas);
        }
        let spectators = self.recipients.iter().filter(|recipient| recipient.seat.is_none());
        let spectators: Vec<_> = spectators.map(|recipient| (recipient.connection, [None; 2])).collect();
        if !spectators.is_empty() && !deltas.is_empty() {
            self.outputs.push(Output::Deltas(deltas.clone(), spectators));
        }
        let messages: Vec<_> = deltas.into_iter().map(ServerMessage::Delta).collect();
        messages.iter().for_each(|message| self.view.apply_message(message));
        if self.is_watched && !messages.is_empty() {
            self.outputs.push(Output::Publish(messages));
        }
        for recipient in &mut self.recipients {
            self.outputs.extend(
                recipient
                    .pending_ack
                    .take()
                    .map(|ack| Output::Send(recipient.connection, ServerMessage::Ack(ack))),
            );
        }
    }

    /// Each player receives the full delta of its target's board, and coarse deltas of the other boards.
    fn send_batch_to_players(&mut self, deltas: &[BoardDelta]) {
        let Some(game) = self.view.game.as_ref().filter(|_| !deltas.is_empty()) else { return };
        let mut players = Vec::with_capacity(self.recipients.len());
        for (connection, own_seat) in
            self.recipients.iter().filter_map(|recipient| Some((recipient.connection, recipient.seat?)))
        {
            let target = game.boards[usize::from(own_seat)].target;
            if let Some(Ok(index)) =
                target.map(|target| deltas.binary_search_by_key(&target, |delta| delta.seat))
            {
                self.outputs.push(Output::Send(connection, ServerMessage::Delta(deltas[index].clone())));
            }
            players.push((connection, [Some(own_seat), target]));
        }
        self.outputs.push(Output::Deltas(deltas.iter().map(BoardDelta::to_coarse).collect(), players));
    }

    pub fn is_unbatched(&self) -> bool {
        self.batch.len() <= MAX_UNBATCHED_BOARD_COUNT
    }

    fn send_to_matching(&mut self, message: ServerMessage, is_included: impl Fn(&Recipient) -> bool) {
        let mut connections = self
            .recipients
            .iter()
            .filter(|recipient| is_included(recipient))
            .map(|recipient| recipient.connection);
        match (connections.next(), connections.next()) {
            (None, _) => {}
            (Some(only), None) => self.outputs.push(Output::Send(only, message)),
            (Some(first), Some(second)) => {
                self.outputs.push(Output::Multicast(
                    [first, second].into_iter().chain(connections).collect(),
                    message,
                ));
            }
        }
    }

    pub fn take_outputs(&mut self) -> impl Iterator<Item = Output> {
        self.has_sent_provisional_mark |= std::mem::take(&mut self.is_provisional_mark_unsent);
        self.outputs.drain(..)
    }
}
