//! The two ways in which a run ends before it returns: a signal arrives, or memory runs out.
//!
//! No destructor runs in either case, so each temporary file is listed here for as long as it exists, and whoever ends
//! the process removes what is listed. The list's lock is held from then on, so that nothing new is created.

#![allow(unsafe_code, reason = "an ignored signal cannot be seen, or a message written with no lock, without it")]

use std::cell::Cell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The exit status when memory runs out: `EX_OSERR`.
const OUT_OF_MEMORY: i32 = 71;

static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(paths: &[PathBuf]) {
    for path in paths {
        _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
    }
}

/// While this lives, a signal or a lack of memory removes one temporary file or folder.
#[doc(hidden)]
pub struct Cleanup(PathBuf);

impl Cleanup {
    /// Has `create` make a temporary file or folder, whose path `path_of` tells.
    pub fn guard<T>(
        create: impl FnOnce() -> io::Result<T>,
        path_of: impl FnOnce(&T) -> &Path,
    ) -> io::Result<(Self, T)> {
        #[cfg(unix)]
        signals::watch();
        let mut listed = temporaries();
        let created = create()?;
        let path = path_of(&created).to_owned();
        listed.push(path.clone());
        Ok((Self(path), created))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        temporaries().retain(|path| *path != self.0);
    }
}

#[cfg(unix)]
mod signals {
    use std::sync::{Once, mpsc};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// Starts a thread that cleans up when a signal comes, and then lets the signal end the process as usual.
    pub(super) fn watch() {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let (ready, is_ready) = mpsc::channel::<()>();
            // The thread installs the handlers itself: if it cannot start, the signals must keep their usual effect.
            _ = std::thread::Builder::new().spawn(move || {
                let signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&it| is_fatal(it)));
                drop(ready);
                if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
                    let listed = super::temporaries();
                    super::remove(&listed);
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
            _ = is_ready.recv();
        });
    }

    /// False for a signal that is ignored, as `nohup` has SIGHUP, or that the host program handles.
    fn is_fatal(signal: libc::c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the old one.
        unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old) == 0 && old.sa_sigaction == libc::SIG_DFL
        }
    }
}

/// Ends the process of `command`, for which a request of so many bytes has failed.
#[cold]
pub(super) fn out_of_memory(command: &str, bytes: usize) -> ! {
    thread_local!(static IS_GIVING_UP: Cell<bool> = const { Cell::new(false) });
    static FIRST: Mutex<()> = Mutex::new(());
    // Cleaning up may itself need memory, and so come back here. Any other thread waits for the first.
    if !IS_GIVING_UP.replace(true) {
        std::mem::forget(FIRST.lock());
        let mut message = io::Cursor::new([0; 256]);
        _ = writeln!(
            message,
            "{command}: error: out of memory (a request for {bytes} bytes failed); the output file is unchanged"
        );
        say_unlocked(&message.get_ref()[..message.position() as usize]);
        // This thread may be the one that holds the list, so it does not wait for ever.
        for _ in 0..100 {
            if let Ok(listed) = TEMPORARIES.try_lock() {
                remove(&listed);
                std::mem::forget(listed);
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    signal_hook::low_level::exit(OUT_OF_MEMORY)
}

/// Writes to standard error without taking its lock, which a thread that waits for memory may hold.
fn say_unlocked(message: &[u8]) {
    // SAFETY: the pointer and the length are those of one slice.
    unsafe { libc::write(2, message.as_ptr().cast(), message.len() as _) };
}
