//! Receives a room's output in place of the clients and the database, and checks each item.

use std::collections::BTreeSet;

use downstack_protocol::{ClientMessage, Membership, Millis, Replay, RoomStatus, RoomView, ServerMessage};
use downstack_rooms::driver::RoomSink;
use downstack_rooms::room::{ConnectionId, FinishedGame, Identity, Room, RoomEvent, RoomSnapshot};

/// One connection, and the state that it has received.
#[derive(Default)]
pub struct Connection {
    pub epoch: u32,
    pub input_count: u32,
    pub identity: Identity,
    pub is_open: bool,
    pub needs_reconnect: bool,
    pub membership: Option<Membership>,
    pub view: RoomView,
    pub error_count: u32,
}

impl Connection {
    pub fn mark_disconnected(&mut self) {
        self.needs_reconnect |= std::mem::take(&mut self.is_open);
    }
}

#[derive(Default)]
pub struct CheckingSink {
    /// Indexed by [`ConnectionId`].
    pub connections: Vec<Connection>,
    pub transcript: Option<(Vec<ClientMessage>, Vec<ServerMessage>)>,
    /// The spectators' view, while there are any.
    pub feed_view: Option<RoomView>,
    /// The room as it is stored.
    pub journal: RoomSnapshot,
    finished_game_ids: BTreeSet<String>,
    has_acked_input: bool,
}

impl CheckingSink {
    pub fn has_finished_game_with_input(&self) -> bool {
        self.has_acked_input && !self.finished_game_ids.is_empty()
    }
}

impl RoomSink for CheckingSink {
    fn send_message(&mut self, id: ConnectionId, message: &ServerMessage) {
        self.transcript.iter_mut().for_each(|(_, server_messages)| server_messages.push(message.clone()));
        let connection = &mut self.connections[id as usize];
        assert!(connection.is_open, "closed connection {id} was sent {message:?}");
        connection.view.apply_message(message);
        match message {
            ServerMessage::Welcome { membership, .. } => connection.membership.clone_from(membership),
            ServerMessage::Board(state) => {
                let player = &connection.view.game.as_ref().unwrap().players[usize::from(state.seat)];
                let member_id = connection.membership.as_ref().unwrap().member;
                assert_eq!(player.member, member_id, "connection {id} received another seat's piece reserve");
                assert!(state.epoch >= connection.epoch, "the epoch of connection {id} decreased");
                (connection.epoch, connection.input_count) = (state.epoch, state.input_count);
            }
            ServerMessage::Ack(ack) => {
                connection.input_count = ack.input_count;
                self.has_acked_input |= ack.input_count > 0;
            }
            ServerMessage::Error(_) => connection.error_count += 1,
            ServerMessage::Room(room) => {
                let names: BTreeSet<_> = room.members.iter().map(|member| &member.name).collect();
                assert_eq!(names.len(), room.members.len(), "member names are not unique");
                assert!(room.players().count() <= room.settings.seats.into(), "more players than seats");
                assert!(
                    room.host.is_none_or(|host| room.find_member(host).is_some()),
                    "the host is not a member"
                );
                assert!(room.score.iter().all(|score| score.wins <= 4), "the set continued after it was won");
                assert_eq!(room.result.is_some(), room.status == RoomStatus::Finished);
            }
            _ => {}
        }
    }

    fn multicast_message(&mut self, connections: Vec<ConnectionId>, message: &ServerMessage) {
        assert_public(message);
        connections.into_iter().for_each(|id| self.send_message(id, message));
    }

    fn close_connection(&mut self, id: ConnectionId) {
        self.connections[id as usize].is_open = false;
    }

    fn publish_batch(&mut self, batch: Vec<ServerMessage>) -> bool {
        for message in &batch {
            assert_public(message);
            self.feed_view.iter_mut().for_each(|view| view.apply_message(message));
        }
        true
    }

    fn request_bot(&mut self, _: u8) {}

    fn store_event(&mut self, _: Millis, event: RoomEvent, room: &Room) {
        self.journal.apply_update(room.last_snapshot());
        if let RoomEvent::Concluded { game: Some(FinishedGame { replay, players, .. }), .. } = event {
            assert!(self.finished_game_ids.insert(replay.id.clone()), "game {} has two results", replay.id);
            assert_eq!(players.len(), replay.names.len());
            assert_eq!(
                Replay::from_file(&replay.to_file()).and_then(|parsed| parsed.verify_result(|_, _| {})),
                Ok(())
            );
        }
    }
}

/// Asserts that `message` is not of a type that contains a seat's token or its piece reserve.
fn assert_public(message: &ServerMessage) {
    use ServerMessage::{Ack, Board, RemoteEvent, Welcome};
    assert!(
        !matches!(message, Welcome { .. } | Board(_) | Ack(_) | RemoteEvent(_)),
        "{message:?} was broadcast"
    );
}
