#![no_main]

use downstack_fuzz::{wire, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus("wire", wire::build_examples()), |bytes: &[u8]| {
    wire::check_input(bytes);
});
