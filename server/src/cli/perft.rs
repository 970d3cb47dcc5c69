use std::time::Instant;

use downstack_bot::perft;
use downstack_engine::Shape;

use anyhow::{Result, anyhow, bail};

/// Each piece takes about 25 times as long, and nine already take hours.
const MAX_PIECE_COUNT: usize = 9;

#[derive(clap::Args)]
pub struct Arguments {
    /// The pieces to place in order, such as IOLJSZ
    queue: String,
}

pub fn run(Arguments { queue }: Arguments) -> Result<()> {
    let parse_shape = |letter: char| {
        let index = Shape::LETTERS.find(letter.to_ascii_uppercase());
        index
            .map(|index| Shape::SRS[index])
            .ok_or(anyhow!("{letter:?} is not a piece: use {}", Shape::LETTERS))
    };
    let queue = queue.trim().chars().map(parse_shape).collect::<Result<Vec<_>, _>>()?;
    if !(1..=MAX_PIECE_COUNT).contains(&queue.len()) {
        bail!("a queue has 1 to {MAX_PIECE_COUNT} pieces");
    }
    let start_time = Instant::now();
    let (count, seconds) = (perft(&queue), start_time.elapsed().as_secs_f64());
    println!("{count} placements in {seconds:.3} s, {:.0} million a second", count as f64 / seconds / 1e6);
    Ok(())
}
