//! Taking turns with other processes.
//!
//! Readers share the file and a writer has it alone. Whoever waits for it holds the turnstile, in
//! the same mode, and everyone must pass that first. So a stream of readers cannot starve a writer,
//! and a writer that comes straight back queues behind those who waited.

use std::ops::Bound::Included;
use std::time::{Duration, Instant};

use redb::StorageBackend;

use super::disk::Disk;
use super::{Access, failed};
use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};

/// The bytes that are locked. Other programs that use redb lock these too, among others.
const FILE: u64 = 0;
const TURNSTILE: u64 = 1;

/// The wait between two tries. It does not grow, as that would favour newcomers.
const PAUSE: Duration = Duration::from_millis(2);

/// Locks `disk`, waiting for at most `timeout`.
pub(super) fn take(
    disk: &Disk,
    access: Access,
    timeout: Duration,
    canceller: &Canceller,
) -> Result<()> {
    let started = Instant::now();
    for byte in [TURNSTILE, FILE] {
        while !try_lock(disk, byte, access)? {
            canceller.check()?;
            if started.elapsed() >= timeout {
                let seconds = timeout.as_secs_f64();
                let message = format!("the file is busy: another process held it for {seconds} s");
                return Err(Error::new(ErrorKind::Busy, message));
            }
            std::thread::sleep(PAUSE);
        }
    }
    disk.file.raw.unlock_range(Included(TURNSTILE), Included(TURNSTILE)).map_err(failed)
}

fn try_lock(disk: &Disk, byte: u64, access: Access) -> Result<bool> {
    let locked = match access {
        Access::Read => disk.file.raw.try_lock_shared_range(Included(byte), Included(byte)),
        Access::Write => disk.file.raw.try_lock_range(Included(byte), Included(byte)),
    };
    locked.map_err(|error| failed(error).within("cannot lock the file"))
}

/// Whether another process waits for the file.
pub(super) fn is_awaited(disk: &Disk) -> bool {
    disk.file.raw.query_lock_range(Included(TURNSTILE), Included(TURNSTILE)).unwrap_or(false)
}
