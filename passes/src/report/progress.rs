//! How far a run has got, for another thread to show.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts the functions that have been through the current stretch of function passes.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    all: AtomicUsize,
}

impl Progress {
    /// How many functions are done, and how many there are. The two are equal while a module pass runs.
    pub fn functions(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.all.load(Relaxed))
    }

    pub(crate) fn start(&self, functions: usize) {
        self.done.store(0, Relaxed);
        self.all.store(functions, Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }
}
