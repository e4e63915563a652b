//! The guarantees of `docs/durability.md`, `docs/format.md` and `docs/limits.md`.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may fail as tests do")]

mod blocks;
mod crashes;
mod damage;
mod format;
mod fuzz;
mod limits;
mod model;
mod pipelining;
#[cfg(unix)]
mod processes;
mod rows;
mod sharing;
#[path = "../support/signals.rs"]
mod signals;
mod support;
mod transactions;
