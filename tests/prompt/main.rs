//! The prompt, driven through a pseudo-terminal.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "the helpers of tests may fail as tests do")]

mod cluster;
mod editing;
mod screen;
mod terminal;
