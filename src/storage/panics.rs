//! Turning a panic inside redb into an error. redb trusts its pages, and may panic on a damaged one.

use std::cell::Cell;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use super::damaged;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum RedbCallState {
    Outside,
    InRedb,
    /// redb has panicked, and the stack is unwinding.
    Unwinding,
}

thread_local!(static ACTIVITY: Cell<RedbCallState> = const { Cell::new(RedbCallState::Outside) });

/// Runs `call` and reports a panic in it as damage. It must call only redb, never a caller's code.
#[inline(always)]
pub(super) fn catch_panic<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = ACTIVITY.replace(RedbCallState::InRedb);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    ACTIVITY.set(outer);
    outcome.unwrap_or_else(|_| Err(unreadable()))
}

#[cold]
fn unreadable() -> Error {
    damaged("a page cannot be read")
}

/// Keeps the panics that become errors from being printed too, unless `NOSQLSH_SHOW_PANICS` is set.
/// If redb panics again while it unwinds, which would abort, the process reports the damage and
/// exits with status 1. This changes the whole process.
pub fn silence_storage_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match ACTIVITY.get() {
        _ if std::env::var_os("NOSQLSH_SHOW_PANICS").is_some() => print(panic),
        RedbCallState::Outside => print(panic),
        RedbCallState::InRedb => ACTIVITY.set(RedbCallState::Unwinding),
        RedbCallState::Unwinding => {
            let _ = writeln!(io::stderr(), "Error: {}; run verify", unreadable());
            std::process::exit(1);
        }
    }));
}
