//! Records that the database repeatedly rejects. Each is moved to a file, so that it blocks no later write.
//! They are still read from here, and are retried regularly and at each start.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Record;
use super::records::RecordKey;
use crate::platform::blocking::run_storage_task;
use crate::platform::private_files;

/// Above this count the database itself is presumed to be failing, and writes wait for it instead.
const MAX_RECORD_COUNT: usize = 1000;

pub(super) struct Quarantine {
    directory: Option<PathBuf>,
    records: Mutex<BTreeMap<RecordKey, Record>>,
}

fn get_file_name(key: &RecordKey) -> String {
    match key {
        RecordKey::Session(token_hash) => format!("guest-{token_hash}.json"),
        RecordKey::Game(id) => format!("game-{id}.json"),
        RecordKey::RatedSet(id) => format!("rated-set-{id}.json"),
        RecordKey::Challenge(id) => format!("challenge-{id}.json"),
        RecordKey::TournamentEvents(id, number) => format!("tournament-{id}-{number}.json"),
        RecordKey::VoidStatus(game_id) => format!("voiding-{game_id}.json"),
    }
}

impl Quarantine {
    /// `instance_secret` separates the records of databases that share `data_directory`.
    pub fn load(data_directory: Option<&Path>, instance_secret: &[u8]) -> io::Result<Self> {
        let database_id = hex::encode(&blake3::derive_key("downstack database id", instance_secret)[..8]);
        let directory = data_directory.map(|directory| directory.join("set-aside").join(database_id));
        let mut records = BTreeMap::new();
        let paths = directory.as_deref().map(private_files::list_directory).transpose()?.unwrap_or_default();
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        {
            match serde_json::from_slice::<Record>(&std::fs::read(path)?) {
                Ok(record) => records.extend(record.to_key().map(|key| (key, record))),
                Err(error) => {
                    tracing::error!(kind = ?error.classify(), ?path, "a quarantined record cannot be parsed")
                }
            }
        }
        Ok(Self { directory, records: Mutex::new(records) })
    }

    pub fn record_count(&self) -> usize {
        self.records.lock().len()
    }

    pub fn find_record(&self, key: &RecordKey) -> Option<Record> {
        self.records.lock().get(key).cloned()
    }

    /// Whether `record` depends on a quarantined record.
    pub fn has_dependency_of(&self, record: &Record) -> bool {
        self.records.lock().values().any(|earlier| record.depends_on(earlier))
    }

    /// Guests precede games, and games precede the records that refer to them.
    pub fn list_records(&self) -> Vec<Record> {
        self.records.lock().values().cloned().collect()
    }

    /// Returns the path of the record's file, once that is durable.
    pub async fn add_record(&self, record: &Record) -> io::Result<PathBuf> {
        let key = record
            .to_key()
            .ok_or_else(|| io::Error::other("a journal segment cannot be applied out of order"))?;
        let directory =
            self.directory.clone().ok_or_else(|| io::Error::other("there is no data directory"))?;
        if self.record_count() >= MAX_RECORD_COUNT && self.find_record(&key).is_none() {
            return Err(io::Error::other(format!("{MAX_RECORD_COUNT} records are already quarantined")));
        }
        let (name, bytes) = (get_file_name(&key), serde_json::to_vec(record)?);
        let path = directory.join(&name);
        run_storage_task(move || private_files::write_atomically(&directory, &name, &bytes)).await??;
        self.records.lock().insert(key, record.clone());
        Ok(path)
    }

    /// Call once the database has `record`, which replaces any with its key.
    pub fn remove_record(&self, record: &Record) {
        let key = record.to_key().filter(|key| self.records.lock().remove(key).is_some());
        if let Some((key, directory)) = key.zip(self.directory.as_ref())
            && let Err(error) = std::fs::remove_file(directory.join(get_file_name(&key)))
        {
            tracing::warn!(%error, "could not delete the file of a record that is now stored");
        }
    }
}
