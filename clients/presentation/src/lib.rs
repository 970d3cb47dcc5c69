//! Rendering, audio and input handling for the graphical clients, with no I/O.
//!
//! A [`Playable`] fills a [`render::Scene`] with draw commands and sound cues. The client paints and plays them.

pub mod appearance;
pub mod audio;
pub mod input;
pub mod paint;
mod playable;
pub mod preferences;
pub mod render;

pub use self::playable::{LocalGame, Playable, ReplayViewer, RoomClient};
