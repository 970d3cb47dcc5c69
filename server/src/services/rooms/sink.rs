//! Performs a room's effects on sockets, the spectator feed and the database.

use std::sync::Arc;

use downstack_engine::Seat;
use downstack_protocol::{BoardDelta, Millis, ServerMessage};
use downstack_rooms::driver::RoomSink;
use downstack_rooms::room::{ConnectionId, Room, RoomEvent};

use super::RoomContext;
use super::fan_out::FanOut;
use super::journal::ResultBatch;
use super::member_connections::MemberConnections;

/// Adds the records that follow from a room's event to the batch, and queues it or hands it to a task that will.
/// It is called with the room locked, so it must not block or call the room.
pub type ResultHandler = Box<dyn FnMut(RoomEvent, ResultBatch) + Send>;

pub(super) struct ServerSink {
    pub context: Arc<RoomContext>,
    pub handle_result: ResultHandler,
    pub connections: MemberConnections,
    pub fan_out: Option<FanOut>,
    pub requested_bot_levels: Vec<u8>,
}

impl RoomSink for ServerSink {
    fn send_message(&mut self, connection: ConnectionId, message: &ServerMessage) {
        self.connections.send_message(connection, message);
    }

    fn multicast_message(&mut self, connections: Vec<ConnectionId>, message: &ServerMessage) {
        self.connections.multicast_message(connections, message);
    }

    fn send_deltas(&mut self, deltas: Vec<BoardDelta>, recipients: Vec<(ConnectionId, [Option<Seat>; 2])>) {
        self.connections.send_deltas(deltas, recipients);
    }

    fn close_connection(&mut self, connection: ConnectionId) {
        self.connections.close_connection(connection);
    }

    fn flush_connections(&mut self) {
        self.connections.flush_all();
    }

    fn publish_batch(&mut self, batch: Vec<ServerMessage>) -> bool {
        self.fan_out.as_ref().is_none_or(|fan_out| fan_out.try_publish(batch))
    }

    fn has_feed_capacity(&self) -> bool {
        self.fan_out.as_ref().is_none_or(FanOut::has_capacity)
    }

    fn request_bot(&mut self, level: u8) {
        self.requested_bot_levels.push(level);
    }

    fn store_event(&mut self, now: Millis, event: RoomEvent, room: &Room) {
        if matches!(&event, RoomEvent::Concluded { game: Some(game), .. } if game.should_store()) {
            room.seated_players().for_each(|player| self.context.admission.record_stored_game(now, player));
        }
        (self.handle_result)(event, self.context.journal.begin_result(room.code(), room.last_snapshot()));
    }
}
