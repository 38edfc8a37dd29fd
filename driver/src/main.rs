//! The `opt` command.

// Parsing and printing allocate from every thread at once, and mimalloc takes its memory in huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    memopt::cli::main(std::env::args_os())
}
