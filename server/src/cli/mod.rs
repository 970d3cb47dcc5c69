//! The command line.

mod addresses;
mod arena;
mod backup;
mod banner;
mod bot;
mod logs;
mod node;
mod perft;
mod replay;
mod serve;
mod settings;
mod sim;
mod storage;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// A self-hosted server for competitive falling-block games.
#[derive(Parser)]
#[command(name = "downstack", version, args_conflicts_with_subcommands = true, after_help = settings::HELP)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the web client, the API and the sockets on one port (the default)
    #[command(after_help = settings::HELP)]
    Serve(Box<serve::Arguments>),
    /// Play JSON scenarios, one a line, from standard input to standard output
    Sim,
    /// Seat the built-in bot, or a Tetris Bot Protocol engine, in a room
    Bot(bot::Arguments),
    /// Play two bots against each other, with no server
    Arena(arena::Arguments),
    /// Count the ways to place a queue of pieces, to check and time move generation
    Perft(perft::Arguments),
    /// Work with replay files
    #[command(subcommand)]
    Replay(replay::Command),
    /// Copy the database to a file, even while the server runs
    Backup(backup::BackupArguments),
    /// Put a backup into an empty data directory or database
    Restore(backup::RestoreArguments),
    /// Copy a stopped server's data directory into an empty PostgreSQL database
    MoveToPostgres(backup::MoveArguments),
    /// Print a one-time link that makes its opener an admin
    AdminLink(storage::StorageArguments),
}

impl CommandLine {
    /// From the process's arguments, its environment and any configuration file.
    pub fn from_environment() -> Self {
        settings::parse_command_line()
    }

    pub fn run(self) -> Result<()> {
        let command = self.command.unwrap_or(Command::Serve(self.serve.into()));
        logs::initialize_logging(if let Command::Serve(serve) = &command {
            serve.log_format
        } else {
            Default::default()
        });
        match command {
            Command::Serve(arguments) => {
                crate::platform::wakeup_coalescing::build_runtime()?.block_on(serve::run(*arguments))
            }
            Command::Replay(command) => replay::run(command),
            Command::Backup(arguments) => block_on(backup::write_backup(arguments)),
            Command::Restore(arguments) => block_on(backup::restore_backup(arguments)),
            Command::MoveToPostgres(arguments) => block_on(backup::move_to_postgres(arguments)),
            Command::AdminLink(storage) => block_on(storage::print_admin_link(storage)),
            Command::Sim => sim::run(),
            Command::Arena(arguments) => block_on(arena::run(arguments)),
            Command::Perft(arguments) => perft::run(arguments),
            Command::Bot(arguments) => block_on(bot::run(arguments)),
        }
    }
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(command)
}

/// Completes on SIGINT or SIGTERM. If a handler cannot be installed, its signal still ends the process, with no
/// graceful shutdown.
fn wait_for_shutdown_signal() -> impl Future<Output = ()> {
    // On Unix the handlers are installed now, rather than at the first poll.
    #[cfg(unix)]
    let [interrupt, terminate] = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()]
            .map(signal)
            .map(async |handler| handler.ok()?.recv().await)
    };
    #[cfg(not(unix))]
    let (interrupt, terminate) = (async { tokio::signal::ctrl_c().await.ok() }, async { None });
    async {
        tokio::select! {
            Some(()) = interrupt => {}
            Some(()) = terminate => {}
            else => std::future::pending().await,
        }
    }
}
