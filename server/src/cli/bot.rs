use std::ops::RangeInclusive;
use std::time::Duration;

use downstack_bot::tbp::{Bridge, Engine};
use downstack_bot::{AiPlayer, remote};
use downstack_protocol::NAME_CHARS_MAX;

use super::wait_for_shutdown_signal;
use crate::platform::tokens;
use anyhow::Result;

pub const THINK_MS_RANGE: RangeInclusive<u64> = 1..=10_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The server's address
    #[arg(long, value_name = "URL", default_value = "http://localhost:7878")]
    server: String,
    /// The room's code
    #[arg(long, value_name = "CODE")]
    room: String,
    /// From 1, a beginner, to 10
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=10))]
    level: u8,
    /// Let this Tetris Bot Protocol engine play instead. It runs here, never on the server
    #[arg(long, value_name = "COMMAND", conflicts_with = "level")]
    tbp: Option<String>,
    /// The engine's thinking time for a move
    #[arg(long, value_name = "MS", default_value_t = 200, requires = "tbp", value_parser = clap::value_parser!(u64).range(THINK_MS_RANGE))]
    think_ms: u64,
    /// Drop at most this many pieces a second
    #[arg(long, value_parser = parse_pieces_per_second)]
    pps: Option<f32>,
    /// The name to play under [default: "Bot LEVEL", or the engine's own]
    #[arg(long)]
    name: Option<String>,
    /// Leave after this many sets [default: stay until interrupted]
    #[arg(long, value_name = "N")]
    sets: Option<u32>,
}

pub fn parse_pieces_per_second(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|rate| (0.1..=30.0).contains(rate)).ok_or("it must be from 0.1 to 30")
}

pub async fn run(Arguments { server, room, level, tbp, think_ms, pps, name, sets }: Arguments) -> Result<()> {
    let create_options = |default_name| remote::RemoteOptions {
        server,
        room,
        name: name.unwrap_or(default_name),
        sets,
        pieces_per_second: pps,
    };
    let Some(command) = tbp else {
        let player = AiPlayer::new(level, tokens::generate_seed());
        return Ok(remote::run_bot(
            player,
            create_options(format!("Bot {level}")),
            wait_for_shutdown_signal(),
        )
        .await?);
    };
    // The signal handler is installed first, or a signal could end this process and orphan the engine.
    let shutdown = wait_for_shutdown_signal();
    let mut engine = Engine::spawn(&command)?;
    tokio::task::block_in_place(|| engine.perform_handshake()).map_err(remote::RemoteError::from)?;
    let engine_name = Some(engine.name().trim()).filter(|name| !name.is_empty()).unwrap_or("Engine");
    let options = create_options(engine_name.chars().take(NAME_CHARS_MAX).collect());
    let bridge = Bridge::new(engine, Duration::from_millis(think_ms));
    Ok(remote::run_bot(bridge, options, shutdown).await?)
}
