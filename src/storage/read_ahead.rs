//! Read-ahead: once a thread reads pages sequentially, they are fetched in larger pieces.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::disk::{IoResult, PAGE, copy_overlap};
use crate::sync::lock;

/// Bytes read at once: few enough to stay in the CPU cache until they are used.
const BUFFER_BYTES: usize = 16 * PAGE;

/// The number of buffer sets. Threads are spread over them.
const LANES: usize = 8;

/// Buffers in each set, as a join reads several trees in turn.
const BUFFERS_PER_LANE: usize = 3;

/// Sequential reads needed before read-ahead starts.
const STREAK: u32 = 3;

#[derive(Debug, Default)]
pub(super) struct ReadAhead {
    lanes: [Mutex<Lane>; LANES],
}

/// Most recently used first.
type Lane = [ReadBuffer; BUFFERS_PER_LANE];

#[derive(Debug, Default)]
struct ReadBuffer {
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
        let found = lane.iter().position(|window| window.is_sequential_at(offset));
        lane[..=found.unwrap_or(BUFFERS_PER_LANE - 1)].rotate_right(1);
        let (window, end) = (&mut lane[0], offset.saturating_add(out.len() as u64));
        window.streak = found.map_or(0, |_| window.streak.saturating_add(1));
        window.next = end;
        if !window.holds(offset, end) {
            if window.streak < STREAK || out.len() >= BUFFER_BYTES {
                return read(offset, out);
            }
            let left = size()?.saturating_sub(offset);
            let mut bytes = std::mem::take(&mut window.bytes);
            bytes.resize(left.clamp(out.len() as u64, BUFFER_BYTES as u64) as usize, 0);
            // Another process may just have cut free pages off the end of the file.
            if read(offset, &mut bytes).is_err() {
                return read(offset, out);
            }
            (window.start, window.bytes) = (offset, bytes);
        }
        copy_overlap((window.start, &window.bytes), (offset, out));
        Ok(())
    }

    /// Invalidates the buffered bytes in `start..end`. Call it after they have changed.
    pub fn invalidate(&self, start: u64, end: u64) {
        for lane in &self.lanes {
            let mut lane = lock(lane);
            let stale = lane.iter_mut().filter(|it| it.start < end && start < it.end());
            stale.for_each(|window| window.bytes.clear());
        }
    }
}

impl ReadBuffer {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn holds(&self, offset: u64, end: u64) -> bool {
        self.start <= offset && end <= self.end()
    }

    /// Inner pages lie between a tree's leaves, so a small skip still counts as sequential.
    fn is_sequential_at(&self, offset: u64) -> bool {
        offset.wrapping_sub(self.next) <= 2 * PAGE as u64 || self.holds(offset, offset + 1)
    }
}

fn own_lane() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static LANE: usize = THREADS.fetch_add(1, Ordering::Relaxed) % LANES);
    LANE.with(|lane| *lane)
}
