//! Tests of the tournament crate through its public API.

mod corrections;
mod entrant_import;
mod entries;
mod formats;
mod harness;
mod roles;
mod scaling;
mod simulation;
mod state;
mod stored;
