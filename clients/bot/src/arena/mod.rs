//! Runs seeded games between two bots in process, with no real-time pacing.

mod contestant;
mod cpu_clock;
mod game;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use downstack_ai::SpeedLimit;
use downstack_engine::{Seat, Verdict};
use downstack_protocol::{FinalBoardState, NAME_CHARS_MAX, Replay};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use self::contestant::Contestant;
use self::game::ArenaGame;
use crate::tbp::StartError;

pub struct ArenaOptions {
    /// `builtin`, or the command of a Tetris Bot Protocol engine.
    pub sides: [String; 2],
    pub games: u32,
    pub think_time: Duration,
    pub pieces_per_second: f32,
    /// Each seed from this one on is played twice, with the seats swapped.
    pub first_seed: u64,
    pub replay_directory: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum ArenaError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("could not write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: std::io::Error },
}

/// Arrays are indexed by side, not by seat.
#[derive(Debug, Default, Serialize)]
pub struct ArenaReport {
    pub wins: [u32; 2],
    pub draws: u32,
    pub forfeits: [u32; 2],
    pub names: [String; 2],
    /// The first side's share of the games, with a draw as half, and its 95% interval.
    pub win_rate: f64,
    pub interval: [f64; 2],
    pub pieces: [u32; 2],
    pub attack: [u32; 2],
    /// Mean CPU time per move; 0 for an external engine if the platform does not report it.
    pub think_ms: [f64; 2],
}

/// Runs until all games have finished or `stop_flag` is set. Writes progress and forfeits to standard error.
pub fn run_arena(options: &ArenaOptions, stop_flag: &AtomicBool) -> Result<ArenaReport, ArenaError> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {msg}  {eta} left")
        .expect("the progress template is valid");
    let progress = ProgressBar::new(options.games.into()).with_style(style);
    let mut sides = options.sides.each_ref().map(|command| Contestant::new(command, options.think_time));
    let mut report = ArenaReport::default();
    for game_number in 1..=options.games {
        let get_side_index = |seat: Seat| (usize::from(seat) + game_number as usize + 1) % 2;
        let mut arena_game =
            ArenaGame::new(options.first_seed.wrapping_add(u64::from(game_number - 1) / 2).into());
        let mut contestants = sides.each_mut();
        contestants.rotate_left(get_side_index(0));
        for (seat, contestant) in (0..).zip(&mut contestants) {
            contestant.prepare_engine()?.unwrap_or_else(|error| arena_game.record_forfeit(seat, error));
        }
        let Some(verdict) =
            arena_game.run_to_end(contestants, SpeedLimit::new(options.pieces_per_second), stop_flag)
        else {
            break;
        };

        for (seat, error) in &arena_game.errors {
            report.forfeits[get_side_index(*seat)] += 1;
            progress.suspend(|| {
                eprintln!("Game {game_number}: {} forfeits: it {error}", sides[get_side_index(*seat)].name)
            });
        }
        for seat in arena_game.game.seats() {
            report.pieces[get_side_index(seat)] += arena_game.game.board(seat).stats().pieces;
            report.attack[get_side_index(seat)] += arena_game.game.board(seat).stats().attack;
        }
        match verdict.winner {
            Some(seat) => report.wins[get_side_index(seat)] += 1,
            None => report.draws += 1,
        }
        if let Some(directory) = &options.replay_directory {
            save_replay(
                directory,
                game_number,
                arena_game,
                verdict,
                [0, 1].map(|seat| &*sides[get_side_index(seat)].name),
            )?;
        }
        progress.set_message(format!("{}–{}", report.wins[0], report.wins[1]));
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(report.with_statistics(sides))
}

fn save_replay(
    directory: &Path,
    game_number: u32,
    arena_game: ArenaGame,
    verdict: Verdict,
    names: [&str; 2],
) -> Result<(), ArenaError> {
    let replay = Replay {
        id: format!("arena-{game_number}"),
        names: names.map(|name| name.chars().take(NAME_CHARS_MAX).collect()).into(),
        verdict,
        final_states: arena_game
            .game
            .seats()
            .map(|seat| FinalBoardState::from_board(arena_game.game.board(seat)))
            .collect(),
        recording: arena_game.recording,
    };
    let path = directory.join(format!("{}.downstack", replay.id));
    let result = std::fs::create_dir_all(directory).and_then(|()| std::fs::write(&path, replay.to_file()));
    result.map_err(|cause| ArenaError::Write { path, cause })
}

impl ArenaReport {
    fn with_statistics(self, sides: [Contestant; 2]) -> Self {
        let round_to_thousandths = |value: f64| (value * 1000.0).round() / 1000.0;
        let games = f64::from(self.wins[0] + self.wins[1] + self.draws);
        let points = f64::from(self.wins[0]) + f64::from(self.draws) / 2.0;
        let compute_mean_ms =
            |side: &Contestant| side.cpu_time_used.as_secs_f64() * 1000.0 / f64::from(side.move_count.max(1));
        Self {
            win_rate: round_to_thousandths(points / games.max(1.0)),
            interval: compute_wilson_interval(points, games).map(round_to_thousandths),
            think_ms: sides.each_ref().map(compute_mean_ms).map(round_to_thousandths),
            names: sides.map(|side| side.name),
            ..self
        }
    }
}

/// The 95% Wilson score interval. Unlike the normal approximation, it is valid for few games and for rates of 0 or 1.
fn compute_wilson_interval(points: f64, games: f64) -> [f64; 2] {
    const Z: f64 = 1.96;
    let margin = Z * (points * (games - points) / games.max(1.0) + Z * Z / 4.0).sqrt();
    [-margin, margin].map(|margin| ((points + Z * Z / 2.0 + margin) / (games + Z * Z)).clamp(0.0, 1.0))
}

#[test]
fn wilson_interval_matches_reference_values() {
    for (points, games, expected) in
        [(81.0, 263.0, [2553, 3662]), (0.0, 20.0, [0, 1611]), (1.0, 29.0, [61, 1718])]
    {
        assert_eq!(
            compute_wilson_interval(points, games).map(|bound| (bound * 1e4).round() as u32),
            expected
        );
    }
}
