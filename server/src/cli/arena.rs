use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use downstack_bot::arena;

use super::bot::{THINK_MS_RANGE, parse_pieces_per_second};
use super::wait_for_shutdown_signal;
use anyhow::{Result, anyhow};

#[derive(clap::Args)]
pub struct Arguments {
    /// How many games to play; each seed is played twice, with the seats swapped
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// Each side's thinking time for a move
    #[arg(long, value_name = "MS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(THINK_MS_RANGE))]
    think_ms: u64,
    /// Each side's pieces a second, in game time
    #[arg(long, default_value_t = 3.0, value_parser = parse_pieces_per_second)]
    pps: f32,
    /// The first game's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Save each game's replay in this directory
    #[arg(long, value_name = "DIR")]
    replays: Option<PathBuf>,
    /// `builtin`, or the command of a Tetris Bot Protocol engine
    a: String,
    /// The same for its opponent
    b: String,
}

pub async fn run(Arguments { games, think_ms, pps, seed, replays, a, b }: Arguments) -> Result<()> {
    let think_time = Duration::from_millis(think_ms);
    let options = arena::ArenaOptions {
        sides: [a, b],
        games,
        think_time,
        pieces_per_second: pps,
        first_seed: seed,
        replay_directory: replays,
    };
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let signal_flag = Arc::clone(&is_cancelled);
    tokio::spawn(async move {
        wait_for_shutdown_signal().await;
        signal_flag.store(true, Ordering::Relaxed);
    });
    let report = tokio::task::block_in_place(|| arena::run_arena(&options, &is_cancelled))?;

    let ([a, b], [win_count, loss_count]) = (&report.names, report.wins);
    let [rate, low, high] =
        [report.win_rate, report.interval[0], report.interval[1]].map(|fraction| fraction * 100.0);
    println!(
        "{a} {win_count}, {b} {loss_count}, drawn {}: {rate:.1}% (95% interval {low:.1}% to {high:.1}%)",
        report.draws
    );
    println!("{}", serde_json::to_string(&report)?);
    if is_cancelled.load(Ordering::Relaxed) {
        Err(anyhow!("interrupted before the last game"))
    } else {
        Ok(())
    }
}
