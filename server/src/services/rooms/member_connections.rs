//! The connections of a room's members. The messages of one step are buffered, so that each socket costs one write.

use std::sync::Arc;

use downstack_engine::Seat;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{BoardDelta, ServerMessage};
use downstack_rooms::room::ConnectionId;
use tokio::sync::mpsc;

use crate::platform::framing::{SharedDeltas, append_message, finish_frame};
use crate::platform::outbox::{CLOSE_NORMAL, Outbox};

const RETAINED_BUFFER_BYTES: usize = 512;

pub enum MemberConnection {
    Socket(Arc<Outbox>),
    Bot { sender: mpsc::Sender<ServerMessage>, level: u8 },
}

struct Entry {
    id: ConnectionId,
    connection: MemberConnection,
    write_buffer: Vec<u8>,
}

#[derive(Default)]
pub struct MemberConnections {
    /// Sorted by `id`.
    entries: Vec<Entry>,
    /// The connections whose `write_buffer` is not empty.
    unflushed_ids: Vec<ConnectionId>,
}

impl MemberConnections {
    fn find_index(&self, id: ConnectionId) -> Option<usize> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok()
    }

    pub fn insert(&mut self, id: ConnectionId, connection: MemberConnection) {
        self.remove(id);
        let index = self.entries.partition_point(|entry| entry.id < id);
        self.entries.reserve_exact(1);
        self.entries.insert(index, Entry { id, connection, write_buffer: Vec::new() });
    }

    pub fn remove(&mut self, id: ConnectionId) -> Option<MemberConnection> {
        self.find_index(id).map(|index| self.entries.remove(index).connection)
    }

    pub fn close_connection(&mut self, id: ConnectionId) {
        self.flush_connection(id);
        if let Some(MemberConnection::Socket(outbox)) = self.remove(id) {
            outbox.close(CLOSE_NORMAL);
        }
    }

    /// Discards any buffered messages.
    pub fn close_all(&mut self) {
        for entry in std::mem::take(self).entries {
            if let MemberConnection::Socket(outbox) = entry.connection {
                outbox.close(CLOSE_NORMAL);
            }
        }
    }

    /// Calls `encode` for a socket. A bot is sent `bot_message`, if there is one.
    fn buffer_message(
        &mut self,
        id: ConnectionId,
        bot_message: Option<&ServerMessage>,
        encode: impl FnOnce(WireFormat, &mut Vec<u8>),
    ) {
        let Some(index) = self.find_index(id) else { return };
        let Entry { connection, write_buffer, .. } = &mut self.entries[index];
        match (connection, bot_message) {
            (MemberConnection::Socket(outbox), _) => {
                self.unflushed_ids.extend(write_buffer.is_empty().then_some(id));
                encode(outbox.format, write_buffer)
            }
            // A bot reads only its own board.
            (_, None | Some(ServerMessage::Delta(_))) => {}
            // A bot whose channel is full is disconnected, like any client, and rejoins.
            (MemberConnection::Bot { sender, .. }, Some(message)) => {
                if sender.try_send(message.clone()).is_err() {
                    self.entries.remove(index);
                }
            }
        }
    }

    pub fn send_message(&mut self, id: ConnectionId, message: &ServerMessage) {
        self.buffer_message(id, Some(message), |format, bytes| append_message(format, message, bytes));
    }

    pub fn multicast_message(&mut self, ids: Vec<ConnectionId>, message: &ServerMessage) {
        let mut encodings = WireFormat::ALL.map(|_| Vec::new());
        for id in ids {
            self.buffer_message(id, Some(message), |format, bytes| {
                let encoded = &mut encodings[format as usize];
                if encoded.is_empty() {
                    append_message(format, message, encoded);
                }
                bytes.extend_from_slice(encoded);
            });
        }
    }

    pub fn send_deltas(
        &mut self,
        deltas: Vec<BoardDelta>,
        recipients: Vec<(ConnectionId, [Option<Seat>; 2])>,
    ) {
        let mut deltas = SharedDeltas::new(deltas);
        for (id, excluded_seats) in recipients {
            self.buffer_message(id, None, |format, bytes| {
                deltas.append_deltas(format, excluded_seats, bytes)
            });
        }
    }

    fn flush_connection(&mut self, id: ConnectionId) {
        if let Some(Entry { connection: MemberConnection::Socket(outbox), write_buffer, .. }) =
            self.find_index(id).map(|index| &mut self.entries[index])
            && !write_buffer.is_empty()
        {
            finish_frame(outbox.format, write_buffer);
            outbox.send_frames(write_buffer);
            write_buffer.clear();
            write_buffer.shrink_to(RETAINED_BUFFER_BYTES);
        }
    }

    /// In reverse order: an opponent's delta is buffered after the player's ack, and is more latency-sensitive.
    pub fn flush_all(&mut self) {
        while let Some(id) = self.unflushed_ids.pop() {
            self.flush_connection(id);
        }
    }
}
