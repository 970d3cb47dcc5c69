#![no_main]

use downstack_fuzz::{room, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus("room", room::build_examples()), |bytes: &[u8]| {
    room::check_input(bytes);
});
