//! Replay playback and export.

mod fumen;
mod track;
mod viewer;

pub use self::viewer::{ReplayCommand, ReplayInfo, ReplayPosition, ReplayViewer};
