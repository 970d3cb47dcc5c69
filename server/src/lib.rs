//! The Downstack server. Imports run one way:
//! `cli` → `app` → `ws` → `http` → `cluster` → `services` → `store` → `platform`.

pub mod app;
pub mod cli;
mod cluster;
pub mod config;
mod error;
pub mod http;
mod metrics;
pub mod platform;
mod services;
pub mod store;
mod ws;
