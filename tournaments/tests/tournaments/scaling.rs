//! Checks that a step's cost does not grow with the entrant count. Allocations are a deterministic measure of it.

use downstack_tournaments::*;

use crate::harness::*;

/// Returns the median number of bytes allocated by one double forfeit in the first round.
fn measure_double_forfeit_bytes(format: Format, entrant_count: u32) -> u64 {
    let mut harness = Harness::start_new(format, entrant_count);
    let scheduled_sets = harness.tournament.list_scheduled_sets();
    let mut measure_bytes = |scheduled| {
        allocation_counter::measure(|| harness.finish_set(scheduled, MatchOutcome::DoubleForfeit)).bytes_total
    };
    let mut byte_counts: Vec<_> = scheduled_sets.iter().map(&mut measure_bytes).collect();
    byte_counts.sort_unstable();
    byte_counts[byte_counts.len() / 2]
}

#[test]
fn double_forfeit_cost_is_independent_of_the_entrant_count() {
    for format in [Format::Single, Format::Double, Format::Swiss] {
        let [small, large] =
            [64, 1024].map(|entrant_count| measure_double_forfeit_bytes(format, entrant_count));
        assert!(large <= 2 * small, "{format:?}: {small} bytes with 64 entrants, {large} with 1,024");
    }
}
