//! The lowest layer: clocks, randomness, threads, files and sockets. It imports nothing else of the server.
//! With the `simulation` feature, a thread can replace every source of nondeterminism for the server that it runs.

pub(crate) mod async_counter;
pub(crate) mod blocking;
pub mod clock;
pub(crate) mod fault_injection;
pub(crate) mod framing;
pub(crate) mod outbox;
pub(crate) mod private_files;
mod random;
#[cfg(feature = "simulation")]
pub mod simulation;
pub mod supervisor;
pub(crate) mod tokens;
pub mod transport;
pub(crate) mod wakeup_coalescing;
