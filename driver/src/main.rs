//! The `opt` command.

use memopt::cli::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator("opt");

/// Rust's runtime allocates before `main`, and that first block would take a huge page, which can cost 5 ms.
// SAFETY: the function makes one system call, and needs nothing of the runtime.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "nothing else runs before the first allocation")]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn refuse_huge_pages() {
        Allocator::allow_huge_pages(false);
    }
    refuse_huge_pages
};

fn main() -> std::process::ExitCode {
    memopt::cli::main(std::env::args_os())
}
