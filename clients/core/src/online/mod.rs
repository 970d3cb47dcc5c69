//! Online play: the room session, prediction and clock synchronization.

mod prediction;
mod server_clock;
mod session;

pub use self::session::{Session, SessionUpdate};
