//! Each recorded room through `Room::restore` and `Room::save`. This covers private fields that no message shows.

use std::collections::BTreeMap;

use downstack_engine::Seed;
use downstack_protocol::codec::{from_bincode, to_bincode};
use downstack_rooms::room::{RecoveryMode, Room, RoomSnapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{Connection, SqliteConnection};

use super::{assert_superset, copy_database, read_json};

/// The released bincode layout of [`Saving`].
#[derive(Default, Serialize, Deserialize)]
struct ReleasedSnapshot {
    revision: u64,
    state: Vec<u8>,
    steps_from: u64,
    steps: Vec<u8>,
    allowances_ms: Vec<u64>,
}

/// Returns the complete snapshot of each open room, by code.
async fn read_journal() -> BTreeMap<String, ReleasedSnapshot> {
    let directory = tempfile::tempdir().unwrap();
    copy_database(directory.path());
    let url = format!("sqlite:{}", directory.path().join("downstack.sqlite").display());
    let mut database = SqliteConnection::connect(&url).await.unwrap();
    let pages = sqlx::query_scalar::<_, Vec<u8>>("SELECT body FROM journal ORDER BY number");
    let journal = pages.fetch_all(&mut database).await.unwrap().concat();
    let (mut rooms, mut remaining) = (BTreeMap::<String, ReleasedSnapshot>::new(), &journal[..]);
    while let Some((length, rest)) = remaining.split_first_chunk() {
        let entry;
        (entry, remaining) = rest.split_at(u32::from_le_bytes(*length) as usize);
        match from_bincode::<(String, Option<ReleasedSnapshot>)>(entry).unwrap() {
            (code, None) => _ = rooms.remove(&code),
            (code, Some(update)) => {
                let room = rooms.entry(code).or_default();
                if !update.state.is_empty() {
                    room.state = update.state;
                }
                room.steps.truncate(update.steps_from as usize);
                room.steps.extend(update.steps);
                (room.revision, room.allowances_ms) = (update.revision, update.allowances_ms);
            }
        }
    }
    rooms
}

/// Updates `expected` with the changes that a recovery makes on purpose. Every key must still be present.
fn apply_recovery_changes(expected: &mut Value, actual: &Value) {
    for member in expected["members"]["people"].as_array_mut().unwrap() {
        member["public"]["connected"] = false.into();
        if member["is_booked"] == false {
            member["public"]["ready"] = false.into();
        }
    }
    if let Some(epoch) = expected.pointer_mut("/set/contest/next_epoch") {
        let restored_epoch = &actual["set"]["contest"]["next_epoch"];
        assert!(restored_epoch.as_u64() > epoch.as_u64(), "next_epoch went from {epoch} to {restored_epoch}");
        *epoch = restored_epoch.clone();
    }
    if let Some(start_time) = expected.pointer_mut("/set/stage/NextGameAt") {
        *start_time = actual["set"]["stage"]["NextGameAt"].clone();
    }
}

#[tokio::test]
async fn restoring_and_saving_a_recorded_room_keeps_every_key_and_value() {
    let journal = read_journal().await;
    for (label, room) in read_json::<BTreeMap<String, Value>>("rooms.json") {
        assert!(journal.contains_key(room["code"].as_str().unwrap()), "the journal lacks {label}");
    }
    for (code, stored) in journal {
        let mut bytes = Vec::new();
        to_bincode(&stored, &mut bytes);
        let snapshot: RoomSnapshot = from_bincode(&bytes).unwrap();
        let mut room = Room::restore(3_600_000, &snapshot, Seed([7; 32]), RecoveryMode::Resume)
            .unwrap_or_else(|error| panic!("room {code} cannot be restored: {error}"));
        let saved: ReleasedSnapshot =
            serde_json::from_value(serde_json::to_value(room.take_snapshot().unwrap()).unwrap()).unwrap();

        let [mut expected, actual] =
            [&stored, &saved].map(|snapshot| serde_json::from_slice::<Value>(&snapshot.state).unwrap());
        apply_recovery_changes(&mut expected, &actual);
        assert_superset(&format!("room {code}"), &actual, &expected);
        assert_eq!((saved.steps, saved.allowances_ms), (stored.steps, stored.allowances_ms), "room {code}");
    }
}
