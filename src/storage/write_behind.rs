//! Write-behind: pages are buffered, and a background thread writes them in large pieces.
//!
//! redb writes one page at a time, in no order, and syncs them all at the end. Here they are
//! batched, adjacent pages share a system call, and the disk starts on them long before the commit.
//! This is safe because no write need be durable until [`WriteBehind::sync`] returns.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, JoinHandle};

use foldhash::HashMap;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_seeded};

use super::disk::{HEADER, IoResult, PAGE, RawFile, copy_overlap};

/// A background sync starts after this many batches.
const EARLY_SYNC_BATCHES: usize = 4;

/// The most pages whose hashes are kept, which bounds the memory of a huge transaction.
const MOST_HASHES: usize = 400_000;

/// The most that one system call writes.
const RUN_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct WriteBehind {
    file: Arc<RawFile>,
    batch_bytes: usize,
    /// Random, so that no data can be made to give two pages one hash.
    secrets: RapidSecrets,
    state: RwLock<WriteState>,
}

#[derive(Debug, Default)]
struct WriteState {
    filling: PageBatch,
    /// The previous batch, which a thread is writing.
    in_flight: Option<(Arc<PageBatch>, JoinHandle<IoResult>)>,
    early_sync: Option<JoinHandle<IoResult>>,
    unsynced_batches: usize,
    /// The hash of each page written since the last unlock, by its offset. On commit, redb writes
    /// the pages that it has evicted again, mostly unchanged, and those are skipped.
    written: HashMap<u64, u64>,
}

#[derive(Debug, Default)]
struct PageBatch {
    /// Where each page starts in `bytes`, by its offset in the file.
    pages: BTreeMap<u64, usize>,
    bytes: Vec<u8>,
}

impl WriteBehind {
    pub fn new(file: Arc<RawFile>, batch_bytes: usize) -> Self {
        let secrets = RapidSecrets::seed(fastrand::u64(..));
        WriteBehind { file, batch_bytes, secrets, state: RwLock::default() }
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
            if offset + bytes.len() as u64 > PAGE as u64 {
                state.written.clear();
            }
            state.write_all(&self.file)?;
            return self.file.write(offset, bytes);
        }
        for (offset, page) in (offset..).step_by(PAGE).zip(pages) {
            if state.written.len() >= MOST_HASHES {
                state.written.clear();
            }
            let hash = rapidhash_v3_seeded(page, &self.secrets);
            if state.written.insert(offset, hash) != Some(hash) {
                state.filling.push(offset, page);
            }
            if state.filling.bytes.len() >= self.batch_bytes {
                state.hand_over(&self.file)?;
            }
        }
        Ok(())
    }

    /// Flushes before an unlock, after which another process may change the written pages.
    pub fn prepare_unlock(&self) -> IoResult {
        let mut state = self.state();
        state.written = HashMap::default();
        state.write_all(&self.file)
    }

    pub fn resize(&self, size: u64) -> IoResult {
        let mut state = self.state();
        state.written.retain(|offset, _| offset + PAGE as u64 <= size);
        state.write_all(&self.file).and_then(|()| self.file.resize(size))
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
    fn push(&mut self, offset: u64, page: &[u8; PAGE]) {
        self.pages.insert(offset, self.bytes.len());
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
            copy_overlap((*start, &self.bytes[*page..][..PAGE]), (offset, out));
        }
    }

    fn write_to(&self, file: &RawFile) -> IoResult {
        let mut run = Vec::with_capacity(self.bytes.len().min(RUN_BYTES));
        let mut pages = self.pages.iter().peekable();
        while let Some((offset, page)) = pages.next() {
            run.extend_from_slice(&self.bytes[*page..][..PAGE]);
            let end = offset + PAGE as u64;
            if run.len() == RUN_BYTES || pages.peek().is_none_or(|(next, _)| **next != end) {
                file.write(end - run.len() as u64, &run)?;
                run.clear();
            }
        }
        Ok(())
    }
}
