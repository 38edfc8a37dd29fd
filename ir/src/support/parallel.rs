//! Work shared out among threads, with results that do not depend on how many there are.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

thread_local! {
    static IS_CONFINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and keeps all the parsing, optimizing and printing that it does on the calling thread.
///
/// Otherwise a large module is shared out among the threads of the current rayon pool. The result is the same.
pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_CONFINED.set(self.0);
        }
    }
    let _restore = Restore(IS_CONFINED.replace(true));
    work()
}

/// Whether work may be handed to rayon: the caller is not within [`on_this_thread`].
#[doc(hidden)]
pub fn may_use_threads() -> bool {
    !IS_CONFINED.get()
}

/// Cuts `items` into runs whose weights add up to about `target`, so that handing one out costs next to nothing.
pub(crate) fn batches<T>(items: &[T], target: usize, weight: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut total = 0;
    let is_full = |item: &T| {
        total += weight(item);
        let full = total >= target;
        total = if full { 0 } else { total };
        full
    };
    items.split_inclusive(is_full).collect()
}

/// Maps `items` in parallel, and returns the results in order.
///
/// Each thread makes one state, for its caches and scratch memory, and takes items in increasing order.
pub(crate) fn map_with<T: Sync, State, R: Send>(
    items: &[T],
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let mut state = new_state();
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims.map_while(|index| Some((index, work(&mut state, index, items.get(index)?)))).collect::<Vec<_>>()
    };
    // A small input never starts the thread pool.
    let mut results = match items.len() {
        0 => Vec::new(),
        count if count == 1 || !may_use_threads() => worker(0),
        count => (0..count.min(rayon::current_num_threads())).into_par_iter().flat_map_iter(worker).collect(),
    };
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

/// Like [`map_with`], but the heaviest items are taken first, so that no thread is left alone with one at the end.
pub(crate) fn map_heaviest_first<T: Sync, State, R: Send>(
    items: &[T],
    weight: impl Fn(&T) -> usize,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &T) -> R + Sync,
) -> Vec<R> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    // Items of about one weight keep their order, and with it their neighbours in memory.
    order.sort_by_cached_key(|&index| std::cmp::Reverse(weight(&items[index]).checked_ilog2()));
    let mut results = map_with(&order, new_state, |state, _, &index| (index, work(state, &items[index])));
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
