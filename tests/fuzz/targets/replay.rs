#![no_main]

use downstack_fuzz::{replay, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus("replay", replay::build_examples()), |bytes: &[u8]| {
    replay::check_input(bytes);
});
