//! Runs `nosqlsh serve` and speaks the protocol to it. `tests/sdk` does so through Oracle's SDKs.

#![cfg(unix)]
#![cfg(test)]

mod access;
mod client;
mod cloud;
mod controls;
mod lifecycle;
mod queries;
mod rows;
mod sharing;
mod tables;
