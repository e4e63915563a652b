//! Reading pages in large pieces, once a thread asks for them one after another.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::disk::{IoResult, PAGE, copy_overlap};
use super::waiting::lock;

/// What is read at once. It stays in the processor's cache until it is used.
const WINDOW_BYTES: usize = 16 * PAGE;

/// Threads share so many sets of windows.
const LANES: usize = 8;

/// The places that one thread can read on from: a join reads several trees in turn.
const WINDOWS: usize = 3;

/// So many reads must follow each other before more is read than was asked for.
const STREAK: u32 = 3;

#[derive(Debug, Default)]
pub(super) struct ReadAhead {
    lanes: [Mutex<Lane>; LANES],
}

/// The last one that was used comes first.
type Lane = [Window; WINDOWS];

#[derive(Debug, Default)]
struct Window {
    /// Where the last read ended.
    next: u64,
    streak: u32,
    start: u64,
    bytes: Vec<u8>,
}

impl ReadAhead {
    /// Fills `out` with the bytes at `offset`. `read` reads the file, and `size` measures it.
    pub fn read(
        &self,
        offset: u64,
        out: &mut [u8],
        read: impl Fn(u64, &mut [u8]) -> IoResult,
        size: impl FnOnce() -> IoResult<u64>,
    ) -> IoResult {
        let mut lane = lock(&self.lanes[own_lane()]);
        let found = lane.iter().position(|window| window.leads_to(offset));
        lane[..=found.unwrap_or(WINDOWS - 1)].rotate_right(1);
        let (window, end) = (&mut lane[0], offset.saturating_add(out.len() as u64));
        window.streak = found.map_or(0, |_| window.streak.saturating_add(1));
        window.next = end;
        if !window.holds(offset, end) {
            if window.streak < STREAK || out.len() >= WINDOW_BYTES {
                return read(offset, out);
            }
            let left = size()?.saturating_sub(offset);
            let mut bytes = std::mem::take(&mut window.bytes);
            bytes.resize(left.clamp(out.len() as u64, WINDOW_BYTES as u64) as usize, 0);
            // Another process may just have cut free pages off the end of the file.
            if read(offset, &mut bytes).is_err() {
                return read(offset, out);
            }
            (window.start, window.bytes) = (offset, bytes);
        }
        copy_overlap((window.start, &window.bytes), (offset, out));
        Ok(())
    }

    /// Drops what it holds from `start` up to `end`. Call it after those bytes have changed.
    pub fn forget(&self, start: u64, end: u64) {
        for lane in &self.lanes {
            let mut lane = lock(lane);
            let stale = lane.iter_mut().filter(|it| it.start < end && start < it.end());
            stale.for_each(|window| window.bytes.clear());
        }
    }
}

impl Window {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn holds(&self, offset: u64, end: u64) -> bool {
        self.start <= offset && end <= self.end()
    }

    /// A tree's inner pages lie between its leaves, so a small step counts as reading on.
    fn leads_to(&self, offset: u64) -> bool {
        offset.wrapping_sub(self.next) <= 2 * PAGE as u64 || self.holds(offset, offset + 1)
    }
}

fn own_lane() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static LANE: usize = THREADS.fetch_add(1, Ordering::Relaxed) % LANES);
    LANE.with(|lane| *lane)
}
