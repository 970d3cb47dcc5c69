//! An on-disk log of batches that the database has not accepted yet.
//!
//! Each run of a server has a directory `pending/RUN_ID` of numbered segment files. A segment has one batch a line, as
//! a JSON list of records. It is committed in one transaction and then deleted.

use std::collections::VecDeque;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::Record;
use crate::platform::private_files;

const PENDING_DIRECTORY: &str = "pending";
const LOCK_FILE: &str = "lock";
const SEGMENT_EXTENSION: &str = "jsonl";
const TARGET_SEGMENT_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct Segment {
    pub path: PathBuf,
    pub batch_count: u64,
    /// Any bytes past this offset are from a failed append.
    byte_count: u64,
    is_sealed: bool,
}

pub(super) struct SpillLog {
    directory: PathBuf,
    /// Held while the directory exists, so that another node on this host does not apply it.
    lock: Option<File>,
    segments: VecDeque<Segment>,
    next_segment_number: u64,
}

/// Whether `data_directory` holds writes that its database may lack.
pub fn has_spilled_writes(data_directory: &Path) -> io::Result<bool> {
    for directory in private_files::list_directory(&data_directory.join(PENDING_DIRECTORY))? {
        if !list_segments(&directory)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn list_segments(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = private_files::list_directory(directory)?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == SEGMENT_EXTENSION));
    Ok(paths)
}

/// `None` if another process holds it.
fn try_lock_directory(directory: &Path) -> io::Result<Option<File>> {
    let lock = private_files::open_for_writing(&directory.join(LOCK_FILE))?;
    // Any other error is from a file system that has no locks.
    Ok((!matches!(lock.try_lock(), Err(TryLockError::WouldBlock))).then_some(lock))
}

/// A last line with no newline was truncated by a crash. It was never reported as durable, so it is skipped.
pub(super) fn read_segment(path: &Path) -> io::Result<Vec<Record>> {
    let (bytes, mut records) = (fs::read(path)?, Vec::new());
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        records.extend(serde_json::from_slice::<Vec<Record>>(line)?);
    }
    Ok(records)
}

impl SpillLog {
    /// Nothing is created until the first append.
    pub fn new(data_directory: &Path, run_id: i64) -> Self {
        let directory = data_directory.join(PENDING_DIRECTORY).join(run_id.to_string());
        Self { directory, lock: None, segments: VecDeque::new(), next_segment_number: 0 }
    }

    /// The logs of servers that are no longer running, each with its run id.
    pub fn find_abandoned(data_directory: &Path) -> io::Result<Vec<(i64, Self)>> {
        let mut logs = Vec::new();
        for directory in private_files::list_directory(&data_directory.join(PENDING_DIRECTORY))? {
            let Some(run_id) = directory.file_name().and_then(|name| name.to_str()?.parse().ok()) else {
                continue;
            };
            let Some(lock) = try_lock_directory(&directory)? else { continue };
            let to_segment = |path| Segment { path, batch_count: 0, byte_count: 0, is_sealed: true };
            let segments = list_segments(&directory)?.into_iter().map(to_segment).collect();
            logs.push((run_id, Self { directory, lock: Some(lock), segments, next_segment_number: 0 }));
        }
        Ok(logs)
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// Returns the size of `batches` once they are durable.
    pub fn append(&mut self, batches: &[Vec<Record>]) -> io::Result<usize> {
        let mut bytes = Vec::new();
        for batch in batches {
            serde_json::to_writer(&mut bytes, batch)?;
            bytes.push(b'\n');
        }
        let segment = self.get_open_segment()?;
        let mut file = private_files::open_for_writing(&segment.path)?;
        file.seek(io::SeekFrom::Start(segment.byte_count))?;
        if let Err(error) = file.write_all(&bytes).and_then(|()| file.sync_data()) {
            // These batches stay in memory, and must not also be read from here.
            file.set_len(segment.byte_count)?;
            // An empty segment would block the batches in memory.
            if segment.batch_count == 0 {
                fs::remove_file(&segment.path)?;
                self.segments.pop_back();
            }
            return Err(error);
        }
        segment.byte_count += bytes.len() as u64;
        segment.batch_count += batches.len() as u64;
        segment.is_sealed = segment.byte_count >= TARGET_SEGMENT_BYTES;
        Ok(bytes.len())
    }

    fn get_open_segment(&mut self) -> io::Result<&mut Segment> {
        if self.lock.is_none() {
            private_files::create_directory(&self.directory)?;
            self.directory.ancestors().skip(1).take(2).try_for_each(private_files::sync_directory)?;
            self.lock = try_lock_directory(&self.directory)?;
        }
        if self.segments.back().is_none_or(|segment| segment.is_sealed) {
            let path = self.directory.join(format!("{:012}.{SEGMENT_EXTENSION}", self.next_segment_number));
            private_files::open_for_writing(&path)?;
            private_files::sync_directory(&self.directory)?;
            self.next_segment_number += 1;
            self.segments.push_back(Segment { path, batch_count: 0, byte_count: 0, is_sealed: false });
        }
        Ok(self.segments.back_mut().expect("a segment is open"))
    }

    /// Returns the oldest segment, to which nothing more will be appended.
    pub fn seal_oldest(&mut self) -> Option<Segment> {
        let segment = self.segments.front_mut()?;
        segment.is_sealed = true;
        Some(segment.clone())
    }

    /// Call once the oldest segment, if there is one, is committed. The directory is removed with the last segment.
    pub fn remove_oldest(&mut self) -> io::Result<()> {
        if let Some(segment) = self.segments.front() {
            fs::remove_file(&segment.path)?;
            self.segments.pop_front();
            // A segment that reappeared after a power failure would be applied on top of later writes.
            if let Err(error) = private_files::sync_directory(&self.directory) {
                tracing::warn!(%error, "could not sync the directory of pending writes");
            }
        }
        if self.segments.is_empty() {
            self.lock = None;
            // The next start removes an empty directory that is left.
            _ = fs::remove_dir_all(&self.directory);
        }
        Ok(())
    }
}
