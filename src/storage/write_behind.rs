//! Write-behind: pages are buffered, and a background thread writes them in large pieces.
//!
//! redb writes one page at a time, in no order, and syncs them all at the end. Here they are
//! batched, adjacent pages share a system call, and the disk starts on them long before the commit.
//! This is safe because no write need be durable until [`WriteBehind::sync`] returns.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, JoinHandle};

use super::disk::{HEADER, IoResult, PAGE, RawFile, copy_overlap};

/// A background sync starts after this many batches.
const EARLY_SYNC_BATCHES: usize = 4;

/// The most that one system call writes.
const RUN_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct WriteBehind {
    file: Arc<RawFile>,
    batch_bytes: usize,
    state: RwLock<WriteState>,
}

#[derive(Debug, Default)]
struct WriteState {
    filling: PageBatch,
    /// The previous batch, which a thread is writing.
    in_flight: Option<(Arc<PageBatch>, JoinHandle<IoResult>)>,
    early_sync: Option<JoinHandle<IoResult>>,
    unsynced_batches: usize,
    written: WrittenPages,
}

/// A bit for each page, which is set if it was written since the last [`WriteBehind::sync`].
#[derive(Debug, Default)]
struct WrittenPages(Vec<u64>);

impl WrittenPages {
    /// Sets the bit of the page at `offset`, and returns what it was.
    fn mark(&mut self, offset: u64) -> bool {
        let page = offset / PAGE as u64;
        let (word, bit) = ((page / 64) as usize, 1 << (page % 64));
        self.0.resize(self.0.len().max(word + 1), 0);
        let old = self.0[word];
        self.0[word] |= bit;
        old & bit != 0
    }
}

#[derive(Debug, Default)]
struct PageBatch {
    /// By their offsets in the file.
    pages: BTreeMap<u64, BufferedPage>,
    bytes: Vec<u8>,
}

#[derive(Debug)]
struct BufferedPage {
    /// Where it starts in the bytes of its batch.
    start: usize,
    /// Whether the page was written before. On commit, redb writes evicted pages again, mostly
    /// unchanged.
    is_repeat: bool,
}

impl WriteBehind {
    pub fn new(file: Arc<RawFile>, batch_bytes: usize) -> Self {
        WriteBehind { file, batch_bytes, state: RwLock::default() }
    }

    fn state(&self) -> RwLockWriteGuard<'_, WriteState> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads from the file, with the buffered writes applied.
    pub fn read(&self, offset: u64, out: &mut [u8]) -> IoResult {
        let state = self.state.read().unwrap_or_else(PoisonError::into_inner);
        self.file.read(offset, out)?;
        state.in_flight.iter().for_each(|(batch, _)| batch.copy_over(offset, out));
        state.filling.copy_over(offset, out);
        Ok(())
    }

    /// A failure may be that of an earlier write.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> IoResult {
        let (mut state, (pages, rest)) = (self.state(), bytes.as_chunks::<PAGE>());
        // The header points to earlier pages, so it must never be written before them.
        if offset == HEADER || !offset.is_multiple_of(PAGE as u64) || !rest.is_empty() {
            state.write_all(&self.file)?;
            return self.file.write(offset, bytes);
        }
        for (offset, page) in (offset..).step_by(PAGE).zip(pages) {
            let is_repeat = state.written.mark(offset);
            state.filling.push(offset, page, is_repeat);
            if state.filling.bytes.len() >= self.batch_bytes {
                state.hand_over(&self.file)?;
            }
        }
        Ok(())
    }

    /// Hands all writes to the operating system.
    pub fn flush(&self) -> IoResult {
        self.state().write_all(&self.file)
    }

    pub fn sync(&self) -> IoResult {
        let mut state = self.state();
        state.write_all(&self.file)?;
        // The OS reports a write failure only once, so a failed background sync must fail this one.
        state.early_sync.take().map_or(Ok(()), join)?;
        state.unsynced_batches = 0;
        state.written.0.clear();
        self.file.sync()
    }

    /// Drops the buffered writes, which are uncommitted. None may reach the file after it is
    /// unlocked.
    pub fn discard(&self) {
        let mut state = self.state();
        state.filling.clear();
        drop(state.wait_for_in_flight());
        drop(state.early_sync.take().map(join));
    }
}

impl WriteState {
    /// Waits for the batch that is being written, and returns it empty.
    fn wait_for_in_flight(&mut self) -> IoResult<PageBatch> {
        let Some((batch, thread)) = self.in_flight.take() else { return Ok(PageBatch::default()) };
        join(thread)?;
        let mut batch = Arc::into_inner(batch).unwrap_or_default();
        self.unsynced_batches += 1;
        batch.clear();
        Ok(batch)
    }

    fn hand_over(&mut self, file: &Arc<RawFile>) -> IoResult {
        let empty = self.wait_for_in_flight()?;
        self.early_sync.take_if(|thread| thread.is_finished()).map_or(Ok(()), join)?;
        if self.early_sync.is_none() && self.unsynced_batches >= EARLY_SYNC_BATCHES {
            let file = Arc::clone(file);
            self.early_sync = Some(thread::Builder::new().spawn(move || file.sync())?);
            self.unsynced_batches = 0;
        }
        let batch = Arc::new(std::mem::replace(&mut self.filling, empty));
        let (shared, file) = (Arc::clone(&batch), Arc::clone(file));
        self.in_flight =
            Some((batch, thread::Builder::new().spawn(move || shared.write_to(&file))?));
        Ok(())
    }

    fn write_all(&mut self, file: &RawFile) -> IoResult {
        self.wait_for_in_flight()?;
        self.filling.write_to(file).map(|()| self.filling.clear())
    }
}

fn join(thread: JoinHandle<IoResult>) -> IoResult {
    thread.join().unwrap_or_else(|_| Err(io::Error::other("the writing thread stopped").into()))
}

impl PageBatch {
    fn push(&mut self, offset: u64, page: &[u8; PAGE], is_repeat: bool) {
        self.pages.insert(offset, BufferedPage { start: self.bytes.len(), is_repeat });
        self.bytes.extend_from_slice(page);
    }

    fn clear(&mut self) {
        self.pages.clear();
        self.bytes.clear();
    }

    /// Overlays its pages on `out`, which was read at `offset`.
    fn copy_over(&self, offset: u64, out: &mut [u8]) {
        let first_page = offset - offset % PAGE as u64;
        for (start, page) in self.pages.range(first_page..offset + out.len() as u64) {
            copy_overlap((*start, &self.bytes[page.start..][..PAGE]), (offset, out));
        }
    }

    fn write_to(&self, file: &RawFile) -> IoResult {
        let (mut run, mut stored, mut pages) =
            (Vec::new(), Vec::new(), self.pages.iter().peekable());
        while let Some((offset, page)) = pages.next() {
            run.extend_from_slice(&self.bytes[page.start..][..PAGE]);
            let end = offset + PAGE as u64;
            let follows = |(at, next): &(&u64, &BufferedPage)| {
                **at == end && next.is_repeat == page.is_repeat
            };
            if run.len() < RUN_BYTES && pages.peek().is_some_and(follows) {
                continue;
            }
            let start = end - run.len() as u64;
            if page.is_repeat {
                stored.resize(run.len(), 0);
                file.read(start, &mut stored)?;
                let pairs = (start..).step_by(PAGE).zip(run.chunks(PAGE).zip(stored.chunks(PAGE)));
                let mut changed = pairs.filter(|(_, (new, old))| new != old);
                changed.try_for_each(|(offset, (new, _))| file.write(offset, new))?;
            } else {
                file.write(start, &run)?;
            }
            run.clear();
        }
        Ok(())
    }
}
