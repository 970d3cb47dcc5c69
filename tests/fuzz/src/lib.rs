//! Each module is one fuzz target. Its `check_input` takes arbitrary bytes, panics if an invariant is violated, and
//! returns whether the input passed initial validation. Its `build_examples` returns the seed corpus.

pub mod entrants;
pub mod replay;
pub mod room;
pub mod wire;

use std::path::Path;

/// Writes `examples` to the cargo-fuzz corpus directory of `target`.
pub fn write_corpus(target: &str, examples: Vec<Vec<u8>>) {
    let corpus_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus_directory).unwrap();
    for (index, example) in examples.iter().enumerate() {
        std::fs::write(corpus_directory.join(format!("example-{index}")), example).unwrap();
    }
}

/// Runs `operation`, and asserts that its peak heap use is at most `max_bytes`.
#[track_caller]
pub fn run_with_heap_limit<T>(max_bytes: usize, operation: impl FnOnce() -> T) -> T {
    let mut result = None;
    let peak_bytes = allocation_counter::measure(|| result = Some(operation())).bytes_max;
    assert!(peak_bytes <= max_bytes as u64, "peak heap use was {peak_bytes} bytes, limit {max_bytes}");
    result.unwrap()
}
