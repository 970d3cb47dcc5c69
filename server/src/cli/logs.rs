use std::io::{IsTerminal, stderr};

use tracing::{Level, Metadata};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Logs go to standard error, filtered by `RUST_LOG`.
pub fn initialize_logging(format: LogFormat) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "info,sqlx=warn".into());
    let builder = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    match format {
        LogFormat::Text => {
            builder.with_ansi(stderr().is_terminal()).finish().with(filter_fn(is_safe_to_log)).init()
        }
        LogFormat::Json => builder.json().flatten_event(true).finish().with(filter_fn(is_safe_to_log)).init(),
    }
}

/// Libraries trace whole messages, including tokens, and one module logs the values in a database address.
fn is_safe_to_log(metadata: &Metadata) -> bool {
    let is_downstack = metadata.target().starts_with("downstack");
    is_downstack
        || (*metadata.level() != Level::TRACE && !metadata.target().starts_with("sqlx_postgres::options"))
}
