//! Scans of all the bodies of a module, shared out among threads.

use rayon::prelude::*;

/// Fewer items are done before another thread would have woken.
const PARALLEL_ITEMS: usize = 8;

/// What `read` gives for each of `items`, in order.
#[doc(hidden)]
pub fn map_in_parallel<T: Sync, R: Send>(items: &[T], read: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() >= PARALLEL_ITEMS && memopt_ir::may_use_threads() {
        items.par_iter().with_max_len(16).map(read).collect()
    } else {
        items.iter().map(read).collect()
    }
}

/// Like [`map_in_parallel`], for work that changes each item.
#[doc(hidden)]
pub fn edit_in_parallel<T: Send, R: Send>(items: &mut [T], edit: impl Fn(&mut T) -> R + Sync + Send) -> Vec<R> {
    if items.len() >= PARALLEL_ITEMS && memopt_ir::may_use_threads() {
        items.par_iter_mut().with_max_len(16).map(edit).collect()
    } else {
        items.iter_mut().map(edit).collect()
    }
}
