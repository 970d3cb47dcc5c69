//! Request and response bodies of the HTTP API. Timestamps are Unix milliseconds.

mod accounts;
mod load;
mod records;
mod rooms;

pub use accounts::*;
pub use load::*;
pub use records::*;
pub use rooms::*;

/// Random, and below 2⁵³ so that a JavaScript number represents it exactly.
pub type PlayerId = i64;
