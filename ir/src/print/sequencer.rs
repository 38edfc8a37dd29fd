//! Writes pieces of text in order, whatever order threads finish them in.
//!
//! A write costs nearly as much as printing its text. So a thread that finds another one writing leaves its piece for that
//! one, and goes on printing.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, MutexGuard};

/// With so many pieces unwritten, a thread waits for the output, as it has to for a slow pipe.
const MAX_WAITING: usize = 16;

#[derive(Default)]
struct Queue {
    next: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
    /// Buffers that have been written, to be filled again.
    spare: Vec<Vec<u8>>,
}

pub(super) struct Sequencer<W> {
    queue: Mutex<Queue>,
    /// The output, until a write to it has failed.
    out: Mutex<io::Result<W>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("writing does not panic")
}

/// Empties `text` into `out`, which keeps the first error.
fn write(out: &mut io::Result<impl io::Write>, text: &mut Vec<u8>) {
    if let Some(error) = out.as_mut().ok().and_then(|out| out.write_all(text).err()) {
        *out = Err(error);
    }
    text.clear();
}

impl<W: io::Write> Sequencer<W> {
    pub fn new(out: W) -> Self {
        Self { queue: Mutex::default(), out: Mutex::new(Ok(out)) }
    }

    /// Takes the text of one piece, and returns an empty buffer.
    pub fn submit(&self, index: usize, text: Vec<u8>) -> Vec<u8> {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(index, text);
        let must_wait = queue.waiting.len() > MAX_WAITING;
        drop(queue);
        if let Some(mut out) = if must_wait { Some(lock(&self.out)) } else { self.out.try_lock().ok() } {
            self.write_ready(&mut out);
        }
        lock(&self.queue).spare.pop().unwrap_or_default()
    }

    /// Writes and clears the text that a piece has so far, if all before it have been written.
    pub fn submit_part(&self, index: usize, text: &mut Vec<u8>) {
        let Ok(mut out) = self.out.try_lock() else { return };
        self.write_ready(&mut out);
        if lock(&self.queue).next == index {
            write(&mut out, text);
        }
    }

    /// Writes what is left, once every piece has been submitted.
    pub fn finish(self) -> io::Result<()> {
        self.write_ready(&mut lock(&self.out));
        self.out.into_inner().expect("writing does not panic")?.flush()
    }

    fn write_ready(&self, out: &mut io::Result<W>) {
        while let Some(mut text) = self.take_next() {
            write(out, &mut text);
            lock(&self.queue).spare.push(text);
        }
    }

    fn take_next(&self) -> Option<Vec<u8>> {
        let queue = &mut *lock(&self.queue);
        queue.waiting.remove(&queue.next).inspect(|_| queue.next += 1)
    }
}
