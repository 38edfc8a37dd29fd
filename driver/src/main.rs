//! The `opt` command.

#[global_allocator]
static ALLOCATOR: memopt::cli::Allocator = memopt::cli::Allocator("opt");

fn main() -> std::process::ExitCode {
    memopt::cli::Allocator::allow_huge_pages(false);
    memopt::cli::main(std::env::args_os())
}
