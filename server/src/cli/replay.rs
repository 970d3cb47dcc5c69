use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use downstack_protocol::{REPLAY_BYTES_MAX, Replay};

use anyhow::{Result, anyhow};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a replay again, and succeed only if it reaches its recorded result
    Verify { file: PathBuf },
}

pub fn run(Command::Verify { file }: Command) -> Result<()> {
    verify_replay(&file).map_err(|error| anyhow!("{}: {error}", file.display()))
}

fn verify_replay(path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    File::open(path)?.take(REPLAY_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)?;
    let replay = Replay::from_file(&bytes)?;
    replay.verify_result(|_, _| {})?;
    // The file is untrusted, so its text must not contain terminal escape sequences.
    println!(
        "Game {} ({}) reaches its recorded result.",
        replay.id.escape_debug(),
        replay.recording.rules.ruleset.name()
    );
    for ((name, place), final_state) in
        replay.names.iter().zip(&replay.verdict.places).zip(&replay.final_states)
    {
        println!(
            "  {place}. {}: {} points, {} lines",
            name.escape_debug(),
            final_state.score,
            final_state.lines
        );
    }
    Ok(())
}
