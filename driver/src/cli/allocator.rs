//! The commands' allocator.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

/// The allocator of a command, which holds the command's name. When memory runs out it says so, removes the temporary
/// files and exits with status 71, where Rust's own would abort.
///
/// It wraps mimalloc, because parsing and printing allocate from every thread at once.
pub struct Allocator(pub &'static str);

impl Allocator {
    #[inline]
    fn checked(&self, block: *mut u8, bytes: usize) -> *mut u8 {
        if block.is_null() { super::exit::out_of_memory(self.0, bytes) } else { block }
    }

    /// Lets the process take huge pages, or stops it. They make a large run quicker. But a virtual machine that gives idle memory
    /// back to its host can take milliseconds to supply each, which a short run does not win back.
    #[doc(hidden)]
    pub fn allow_huge_pages(are_allowed: bool) {
        // SAFETY: this request takes only numbers, and changes no contents of memory.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(!are_allowed), 0usize, 0usize, 0usize)
        };
    }
}

// SAFETY: each method hands its arguments to mimalloc's unchanged, and returns that block or does not return.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        self.checked(unsafe { MiMalloc.realloc(block, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
