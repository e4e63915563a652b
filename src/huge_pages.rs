//! Keeps huge pages from short runs.

use std::thread;
use std::time::Duration;

use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

const SHORT_RUN: Duration = Duration::from_millis(20);

/// The allocator asks for huge pages, which make long jobs faster. But clearing the first few can
/// take longer than a whole query, so they are turned off until the run has proved long.
pub fn put_off() {
    if transparent_huge_pages_are_disabled() == Ok(false)
        && disable_transparent_huge_pages(true).is_ok()
    {
        // Only speed depends on this, so a failure is no error.
        let _ = thread::Builder::new().spawn(|| {
            thread::sleep(SHORT_RUN);
            disable_transparent_huge_pages(false)
        });
    }
}
