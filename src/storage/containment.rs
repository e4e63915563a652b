//! Turning a panic over a damaged file into an error.
//!
//! redb checks its pages only when asked to, and may panic on one that was altered.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, ErrorKind, Result};

/// The calls of [`contain`] that are running. Their work may spread to other threads.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Runs `work`. If it panics, the error is [`Corrupt`](ErrorKind::Corrupt), and the caller must
/// drop its transaction and close the file.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    RUNNING.fetch_add(1, Ordering::Relaxed);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    RUNNING.fetch_sub(1, Ordering::Relaxed);
    outcome.unwrap_or_else(|_| Err(unreadable()))
}

#[cold]
fn unreadable() -> Error {
    Error::new(ErrorKind::Corrupt, "the database seems to be damaged")
        .with_hint("run verify; if that finds nothing, the fault is in nosqlsh")
}

/// What Rust says before it aborts. redb gets there over a damaged list of freed pages.
const WHILE_UNWINDING: &str = "panic in a destructor during cleanup";

/// Keeps the panics that become errors from being printed too, unless `NOSQLSH_SHOW_PANICS` is set.
/// One that cannot be caught is reported as the same error, with exit status 1. This changes the
/// whole process.
pub fn silence_contained_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if RUNNING.load(Ordering::Relaxed) == 0 || std::env::var_os("NOSQLSH_SHOW_PANICS").is_some()
        {
            print(panic);
        } else if panic.payload_as_str() == Some(WHILE_UNWINDING) {
            let _ = writeln!(io::stderr(), "Error: {}; run verify", unreadable().message());
            std::process::exit(1);
        }
    }));
}
