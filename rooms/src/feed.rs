//! The spectator feed. It holds a snapshot and the latest batch, and does not depend on a room.

use downstack_protocol::{RoomView, ServerMessage};

#[derive(Default)]
pub struct Feed {
    view: RoomView,
    batch: Vec<ServerMessage>,
    batch_count: u64,
}

/// One spectator's position in a feed.
#[derive(Clone, Copy, Default)]
pub struct FeedCursor(Option<u64>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateKind {
    Batch,
    Snapshot,
}

impl Feed {
    pub fn publish_batch(&mut self, batch: Vec<ServerMessage>) {
        batch.iter().for_each(|message| self.view.apply_message(message));
        self.batch = batch;
        self.batch_count += 1;
    }

    /// Moves `cursor` to the latest batch, and returns the update that its spectator needs. After a gap that is a
    /// snapshot, because deltas apply only to the preceding state.
    pub fn advance_cursor(&self, cursor: &mut FeedCursor) -> Option<UpdateKind> {
        match cursor.0.replace(self.batch_count) {
            Some(position) if position == self.batch_count => None,
            Some(position) if position + 1 == self.batch_count => Some(UpdateKind::Batch),
            _ => Some(UpdateKind::Snapshot),
        }
    }

    pub fn build_messages(&self, kind: UpdateKind) -> std::borrow::Cow<'_, [ServerMessage]> {
        match kind {
            UpdateKind::Batch => self.batch.as_slice().into(),
            UpdateKind::Snapshot => self.view.to_snapshot_messages().into(),
        }
    }
}
