//! Client logic with no I/O, rendering or audio. Keys, messages and timestamps go in; messages and view models come out.
//!
//! [`online::Session`] is the client side of a room, and [`room_client::RoomClient`] adds its view models.
//! [`local::LocalGame`] runs a game with no server, and [`replay::ReplayViewer`] plays a finished one.
//! Each sends its boards to a [`frame::BoardSink`], which `downstack-presentation` implements.

pub mod frame;
mod held_keys;
pub mod labels;
pub mod links;
pub mod local;
pub mod online;
pub mod queue;
pub mod reconnect;
pub mod replay;
pub mod room_client;
pub mod set_result;
pub mod setting_ranges;
pub mod stats_format;
mod time;

pub use self::time::{TICK_MS, TimestampMs};
