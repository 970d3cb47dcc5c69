//! Writes recorded games of every ruleset to a directory, each with the checksums from the native engine.

use std::path::PathBuf;

use downstack_engine::Ruleset;
use downstack_protocol::codec::WireFormat;
use downstack_tests::recorder::{RecordingConfig, record_game};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output_directory =
        PathBuf::from(std::env::args_os().nth(1).ok_or("usage: record-games OUTPUT_DIRECTORY")?);
    for (ruleset, seed) in
        Ruleset::ALL.into_iter().flat_map(|ruleset| (0..6).map(move |seed| (ruleset, seed)))
    {
        let config = RecordingConfig {
            ruleset,
            seed,
            seat_count: 1 + seed as usize % 4,
            random_key_interval: 400,
            has_garbage: true,
        };
        let (recording, path) =
            (record_game(&config), output_directory.join(format!("{}-{seed}", ruleset.name())));
        std::fs::write(path.with_extension("game"), WireFormat::Bincode.encode(&recording))?;
        std::fs::write(
            path.with_extension("json"),
            WireFormat::Json.encode(&recording.compute_checksums()?),
        )?;
    }
    Ok(())
}
