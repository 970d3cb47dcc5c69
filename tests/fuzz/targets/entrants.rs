#![no_main]

use downstack_fuzz::{entrants, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus("entrants", entrants::build_examples()), |bytes: &[u8]| {
    entrants::check_input(bytes);
});
