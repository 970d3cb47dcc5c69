//! Incremental snapshots of a room, and restoring a room from them.

mod convert;
pub(super) mod v1;

use downstack_engine::Seed;
use downstack_protocol::{InputLog, Millis};
use serde::{Deserialize, Serialize};

use super::reconnect_window::ReconnectWindow;
use super::state::RoomState;
use super::{GameSession, Room};

/// A complete room, or its changes since the previous revision. Stored as bincode, so the field order is fixed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RoomSnapshot {
    pub revision: u64,
    /// A [`v1::Room`] as JSON, so that a later release can add fields. Empty if it is unchanged.
    #[serde(rename = "state")]
    state_json: Vec<u8>,
    #[serde(rename = "steps_from")]
    input_log_offset: u64,
    /// The game's input log from byte `input_log_offset` onwards.
    #[serde(rename = "steps")]
    input_log: Vec<u8>,
    /// By seat.
    #[serde(rename = "allowances_ms")]
    pause_budgets_ms: Vec<Millis>,
}

impl RoomSnapshot {
    /// Applies `update` to a complete snapshot. Updates must be applied in revision order.
    pub fn apply_update(&mut self, update: &Self) {
        if !update.state_json.is_empty() {
            self.state_json.clone_from(&update.state_json);
        }
        self.input_log.truncate(update.input_log_offset as usize);
        self.input_log.extend(&update.input_log);
        self.pause_budgets_ms.clone_from(&update.pause_budgets_ms);
        self.revision = update.revision;
    }
}

/// What a restore does with a game that was running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecoveryMode {
    Resume,
    /// Discards the game and starts a new one in its place.
    Void,
}

/// The base that the next incremental snapshot is computed against.
pub(super) struct SnapshotTracker {
    last_snapshot: RoomSnapshot,
    /// [`GameSession::input_log_key`] at the time of `last_snapshot`.
    input_log_key: Option<(String, u32)>,
    /// Whether the JSON state has changed since `last_snapshot`.
    pub is_state_dirty: bool,
}

impl Default for SnapshotTracker {
    fn default() -> Self {
        Self { last_snapshot: RoomSnapshot::default(), input_log_key: None, is_state_dirty: true }
    }
}

impl Room {
    /// Returns the changes since the last call, or `None` if there are none.
    pub fn take_snapshot(&mut self) -> Option<RoomSnapshot> {
        let (session, previous) = (self.state.game_session(), &self.snapshots.last_snapshot);
        let input_log = session.map_or(&[][..], |session| session.input_log().bytes());
        let pause_budgets_ms = session.map(GameSession::collect_pause_budgets_ms).unwrap_or_default();
        let is_new_log = self.has_unsaved_game();
        // Appending a step can rewrite the log's last byte.
        let offset = if is_new_log { 0 } else { previous.input_log.len().saturating_sub(1) };
        let has_new_state = self.snapshots.is_state_dirty || is_new_log;
        if !has_new_state
            && input_log[offset..] == previous.input_log[offset..]
            && pause_budgets_ms == previous.pause_budgets_ms
        {
            return None;
        }
        let update = RoomSnapshot {
            revision: previous.revision + 1,
            state_json: if has_new_state { self.serialize_state() } else { Vec::new() },
            input_log_offset: offset as u64,
            input_log: input_log[offset..].into(),
            pause_budgets_ms,
        };
        self.snapshots.input_log_key =
            session.map(GameSession::input_log_key).map(|(id, number)| (id.into(), number));
        self.snapshots.is_state_dirty = false;
        self.snapshots.last_snapshot.apply_update(&update);
        Some(update)
    }

    /// Whether a new game or a checkpoint has restarted the input log since the last snapshot.
    pub(crate) fn has_unsaved_game(&self) -> bool {
        let saved_key = self.snapshots.input_log_key.as_ref().map(|(id, number)| (id.as_str(), *number));
        saved_key != self.game_session().map(GameSession::input_log_key)
    }

    fn serialize_state(&self) -> Vec<u8> {
        let state = &self.state;
        let stored = v1::Room {
            code: state.code.clone(),
            settings: state.settings.clone(),
            mode: (&self.mode).into(),
            members: (&state.members).into(),
            set: state.set.as_ref().map(Into::into),
            games: state.games.clone(),
        };
        serde_json::to_vec(&stored).expect("the stored types have only string keys")
    }

    /// The complete room as of the last [`Self::take_snapshot`].
    pub fn last_snapshot(&self) -> &RoomSnapshot {
        &self.snapshots.last_snapshot
    }

    /// `snapshot` must be complete. Every member starts disconnected, and every timeout restarts from `now`.
    pub fn restore(
        now: Millis,
        snapshot: &RoomSnapshot,
        seed: Seed,
        recovery: RecoveryMode,
    ) -> Result<Self, serde_json::Error> {
        let stored: v1::Room = serde_json::from_slice(&snapshot.state_json)?;
        let state = RoomState {
            members: stored.members.into(),
            games: stored.games,
            ..RoomState::new(stored.code, stored.settings, seed)
        };
        let mut room = Self::from_parts(now, state, stored.mode.into());
        room.snapshots.last_snapshot = snapshot.clone();
        room.state.members.mark_all_disconnected(now);
        if let Some(set) = stored.set {
            let input_log = InputLog::from_bytes(snapshot.input_log.clone());
            let fixed_seed = room.mode.fixed_seed();
            room.state.restore_set(now, set, input_log, &snapshot.pause_budgets_ms, recovery, fixed_seed);
            room.reconnect_window = Some(ReconnectWindow::new(now, 0));
        }
        room.run_transitions(now);
        Ok(room)
    }
}
