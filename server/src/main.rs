use std::process::ExitCode;

use downstack::cli::CommandLine;

// glibc's allocator retains ever more free memory as rooms open and close. This one returns it to the system.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match CommandLine::from_environment().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("downstack: {error}");
            ExitCode::FAILURE
        }
    }
}
