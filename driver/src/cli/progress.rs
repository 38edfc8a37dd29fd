//! On a terminal, a line that says how far a long run has got.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use memopt_passes::Progress;

/// A run that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(100);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Runs `write`, which may write to the terminal, with the line out of its way.
pub(super) fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match BAR.get().filter(|bar| !bar.is_finished()) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Shows the line, after a delay, until it is dropped.
#[derive(Default)]
pub(super) struct Meter {
    phase: Arc<Mutex<&'static str>>,
    /// For the pass manager to count in. `None` when nobody is watching.
    pub passes: Option<Arc<Progress>>,
    /// Dropping the sender ends the thread.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Meter {
    pub fn start() -> Self {
        let mut meter = Self::default();
        if io::stderr().is_terminal() {
            let (phase, passes) = (Arc::clone(&meter.phase), Arc::clone(meter.passes.insert(Arc::default())));
            let ((stop, stopped), started) = (mpsc::channel(), Instant::now());
            let style = ProgressStyle::with_template("{spinner} opt: {wide_msg}").expect("it is well formed");
            let bar = BAR.get_or_init(|| ProgressBar::hidden().with_style(style));
            let paint = move || {
                let mut wait = DELAY;
                while stopped.recv_timeout(std::mem::replace(&mut wait, INTERVAL)) == Err(RecvTimeoutError::Timeout) {
                    let (phase, (done, all)) = (*phase.lock().expect("setting it does not panic"), passes.functions());
                    let count = if done < all { format!(", {done} of {all} functions") } else { String::new() };
                    if bar.is_hidden() {
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    bar.set_message(format!("{phase}{count} ({} s)", started.elapsed().as_secs()));
                    bar.tick();
                }
                bar.finish_and_clear();
            };
            meter.painter = thread::Builder::new().spawn(paint).ok().map(|thread| (stop, thread));
        }
        meter
    }

    /// Names what the run is doing now.
    pub fn enter(&self, phase: &'static str) {
        *self.phase.lock().expect("reading it does not panic") = phase;
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
