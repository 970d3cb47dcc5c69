use downstack_protocol::{Millis, ServerMessage};
use downstack_rooms::driver::RoomSink;
use downstack_rooms::room::{ConnectionId, Room, RoomEvent};

/// A [`RoomSink`] that collects a room's output, to be inspected after the step.
#[derive(Default)]
pub struct OutputBuffer {
    /// Each message with its recipients.
    pub messages: Vec<(Vec<ConnectionId>, ServerMessage)>,
    pub feed_batches: Vec<Vec<ServerMessage>>,
    pub events: Vec<RoomEvent>,
    pub requested_bot_levels: Vec<u8>,
}

impl RoomSink for OutputBuffer {
    fn send_message(&mut self, connection: ConnectionId, message: &ServerMessage) {
        self.multicast_message(vec![connection], message);
    }

    fn multicast_message(&mut self, connections: Vec<ConnectionId>, message: &ServerMessage) {
        self.messages.push((connections, message.clone()));
    }

    fn close_connection(&mut self, _: ConnectionId) {}

    fn publish_batch(&mut self, batch: Vec<ServerMessage>) -> bool {
        self.feed_batches.push(batch);
        true
    }

    fn request_bot(&mut self, level: u8) {
        self.requested_bot_levels.push(level);
    }

    fn store_event(&mut self, _: Millis, event: RoomEvent, _: &Room) {
        self.events.push(event);
    }
}
