//! What the server's integration tests share. It does not depend on the server crate: the caller passes the path
//! of the executable.

mod json;
mod postgres;
mod process;
mod server;
mod socket;
mod wait;

pub use json::{collect_column, expect_string};
pub use postgres::Postgres;
pub use process::{Launcher, ServerProcess};
pub use server::{PASSWORD, Server, create_agent, fetch_text, try_get};
pub use socket::Socket;
pub use wait::{TIMEOUT, wait_for_some, wait_until};
