//! Several nodes as one server.

mod failures;
mod fixture;
mod sharing;
mod shutdown;
