//! The server's room logic as I/O-free state machines: no sockets, OS clock or database.
//! The `downstack` crate runs them on tokio, and the simulator in `tests` runs them on simulated time.

pub mod driver;
pub mod feed;
pub mod matchmaking;
pub mod rate_limit;
pub mod rating;
pub mod room;
pub mod room_code;
pub mod watch_code;
