//! The file as redb sees it: [read ahead](super::read_ahead), [written behind](super::write_behind),
//! and with lock waits that can time out.
//!
//! The buffers never hide a change from another process. Writes are flushed to the OS before any
//! lock is taken or released. The read-ahead buffer is dropped when the file's header changes,
//! which it does with every commit.

use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::ops::Bound;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::read_ahead::ReadAhead;
use super::waiting::{POLL, Wait};
use super::write_behind::WriteBehind;
use crate::error::{Error, ErrorKind};
use crate::sync::lock;

/// The size of redb's pages. Larger ones are multiples of it.
pub(super) const PAGE: usize = 4096;

/// Where redb keeps its header.
pub(super) const HEADER: u64 = 0;

/// Most locks are held for microseconds, so try this many times before starting a thread to wait.
const QUICK_TRIES: usize = 16;

pub(super) type IoResult<T = ()> = Result<T, BackendError>;

/// An I/O operation on a database file.
#[derive(Clone, Copy, Debug)]
pub enum IoOperation<'a> {
    /// Reading.
    Read,
    /// Writing these bytes at this offset.
    Write(u64, &'a [u8]),
    /// Setting the size.
    Resize(u64),
    /// Waiting until all earlier writes are on disk.
    Sync,
    /// Syncing the folder, which holds the file's directory entry.
    SyncFolder,
}

/// Observes each [`IoOperation`] that reaches the OS, to measure I/O or to inject failures.
pub trait Monitor: Debug + Send + Sync {
    /// Called before the operation. If it returns an error, the operation fails with it.
    fn before(&self, operation: IoOperation<'_>) -> io::Result<()>;
}

/// The unbuffered file.
#[derive(Debug)]
pub(super) struct RawFile {
    pub backend: FileBackend,
    monitor: Option<Arc<dyn Monitor>>,
    /// The first I/O that failed, perhaps in the background. The file is unusable from then on.
    pub failure: OnceLock<Error>,
    /// How many syncs were begun.
    pub syncs: AtomicU64,
}

impl RawFile {
    pub fn read(&self, offset: u64, out: &mut [u8]) -> IoResult {
        self.perform(IoOperation::Read, || self.backend.read(offset, out))
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> IoResult {
        self.perform(IoOperation::Write(offset, bytes), || self.backend.write(offset, bytes))
    }

    pub fn resize(&self, size: u64) -> IoResult {
        self.perform(IoOperation::Resize(size), || self.backend.set_len(size))
    }

    pub fn sync(&self) -> IoResult {
        self.syncs.fetch_add(1, Ordering::Relaxed);
        self.perform(IoOperation::Sync, || self.backend.sync_data())
    }

    /// Syncs the folder of the file, which is at `path`.
    pub fn sync_folder(&self, path: &Path) -> IoResult {
        self.perform(IoOperation::SyncFolder, || Ok(crate::atomic_file::sync_folder_of(path)?))
    }

    fn perform(&self, operation: IoOperation<'_>, act: impl FnOnce() -> IoResult) -> IoResult {
        let allowed = self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.before(operation));
        let done = allowed.map_err(BackendError::from).and_then(|()| act());
        done.inspect_err(|error| {
            drop(self.failure.set(Error::new(ErrorKind::Io, error.to_string())))
        })
    }
}

/// An open file, shared by its clones.
#[derive(Clone, Debug)]
pub(super) struct Disk {
    pub raw: Arc<RawFile>,
    state: Arc<DiskState>,
}

#[derive(Debug)]
struct DiskState {
    reads: ReadAhead,
    writes: WriteBehind,
    last_header: Mutex<Vec<u8>>,
    wait: Mutex<Wait>,
    /// Whether cancelling also fails reads, which is the only way to interrupt a long redb call.
    is_interruptible: AtomicBool,
    is_padded: AtomicBool,
}

impl Disk {
    pub fn new(file: File, memory: usize, monitor: Option<Arc<dyn Monitor>>, wait: Wait) -> Self {
        let (backend, failure, syncs) = (FileBackend::new(file), OnceLock::new(), 0.into());
        let raw = Arc::new(RawFile { backend, monitor, failure, syncs });
        let state = DiskState {
            reads: ReadAhead::default(),
            writes: WriteBehind::new(Arc::clone(&raw), (memory / 256).clamp(4 * PAGE, 1 << 20)),
            last_header: Mutex::default(),
            wait: wait.into(),
            is_interruptible: true.into(),
            is_padded: false.into(),
        };
        Disk { raw, state: state.into() }
    }

    /// Sets how later locks are waited for, and whether cancelling that stops reads too.
    pub fn set_wait(&self, wait: Wait, is_interruptible: bool) {
        *lock(&self.state.wait) = wait;
        self.state.is_interruptible.store(is_interruptible, Ordering::Relaxed);
    }

    /// Makes reads past the end of the file return zeros. redb refuses all reads once one has
    /// failed, so this is how to continue past a truncated page.
    pub fn pad_with_zeros(&self) {
        self.state.is_padded.store(true, Ordering::Relaxed);
    }

    /// Takes a lock. The blocking call cannot be interrupted, so a helper thread makes it. On a
    /// timeout the caller closes the file, and the lock is released when that thread ends.
    fn wait_for_lock(
        &self,
        try_lock: impl Fn(&FileBackend) -> IoResult<bool>,
        blocking_lock: impl FnOnce(&FileBackend) -> IoResult + Send + 'static,
    ) -> IoResult {
        self.state.writes.flush()?;
        for _ in 0..QUICK_TRIES {
            if try_lock(&self.raw.backend)? {
                return Ok(());
            }
            thread::yield_now();
        }
        let (raw, (sender, receiver)) = (Arc::clone(&self.raw), mpsc::channel());
        thread::Builder::new().spawn(move || sender.send(blocking_lock(&raw.backend)))?;
        let wait = lock(&self.state.wait).clone();
        wait.until(|| Ok(receiver.recv_timeout(POLL).ok())).map_err(passed_through)?
    }
}

/// Wraps our error so that redb returns it unchanged.
fn passed_through(error: Error) -> BackendError {
    BackendError::Other(Box::new(error))
}

impl StorageBackend for Disk {
    fn len(&self) -> IoResult<u64> {
        self.raw.backend.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> IoResult {
        let DiskState { reads, writes, last_header, wait, is_interruptible, is_padded } =
            &*self.state;
        if is_interruptible.load(Ordering::Relaxed) {
            lock(wait).canceller.check().map_err(passed_through)?;
        }
        if is_padded.load(Ordering::Relaxed) && offset + out.len() as u64 > self.len()? {
            out.fill(0);
            return Ok(());
        }
        if offset != HEADER {
            return reads.read(offset, out, |offset, out| writes.read(offset, out), || self.len());
        }
        self.raw.read(offset, out)?;
        let mut last = lock(last_header);
        if *last != out {
            (*out).clone_into(&mut last);
            reads.invalidate(0, u64::MAX);
        }
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> IoResult {
        let written = self.state.writes.write(offset, bytes);
        self.state.reads.invalidate(offset, offset + bytes.len() as u64);
        written
    }

    fn set_len(&self, size: u64) -> IoResult {
        let resized = self.state.writes.resize(size);
        self.state.reads.invalidate(size, u64::MAX);
        resized
    }

    fn sync_data(&self) -> IoResult {
        self.state.writes.sync()
    }

    fn close(&self) -> IoResult {
        self.state.writes.discard();
        self.raw.backend.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult<bool> {
        self.raw.backend.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult<bool> {
        self.raw.backend.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult {
        self.wait_for_lock(|it| it.try_lock_range(start, end), move |it| it.lock_range(start, end))
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult {
        self.wait_for_lock(
            |it| it.try_lock_shared_range(start, end),
            move |it| it.lock_shared_range(start, end),
        )
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult {
        self.state.writes.prepare_unlock()?;
        self.raw.backend.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> IoResult<bool> {
        self.raw.backend.query_lock_range(start, end)
    }
}

/// Copies the overlap of two byte ranges of the file, each given with its offset.
pub(super) fn copy_overlap((start, bytes): (u64, &[u8]), (offset, out): (u64, &mut [u8])) {
    let (from, to) =
        (offset.max(start), (offset + out.len() as u64).min(start + bytes.len() as u64));
    if from < to {
        let overlap = |base: u64| (from - base) as usize..(to - base) as usize;
        out[overlap(offset)].copy_from_slice(&bytes[overlap(start)]);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use positioned_io::WriteAt;

    use super::*;
    use crate::cancel::Canceller;

    #[test]
    fn a_repeated_page_is_skipped_only_while_no_other_process_can_have_changed_it() {
        let mut file = tempfile::tempfile().unwrap();
        let wait = Wait { timeout: Duration::ZERO, canceller: Canceller::default() };
        let disk = Disk::new(file.try_clone().unwrap(), 0, None, wait);
        let (offset, byte) = (PAGE as u64, Bound::Included(0));
        let mut first_byte_after_rewrite = |between: &dyn Fn()| {
            disk.write(offset, &[1; PAGE]).and_then(|()| disk.sync_data()).unwrap();
            between();
            file.write_all_at(offset, &[2]).unwrap();
            disk.write(offset, &[1; PAGE]).and_then(|()| disk.sync_data()).unwrap();
            let mut first = [0];
            disk.raw.read(offset, &mut first).map(|()| first[0]).unwrap()
        };
        disk.lock_range(byte, byte).unwrap();
        assert_eq!(first_byte_after_rewrite(&|| {}), 2);
        assert_eq!(first_byte_after_rewrite(&|| disk.set_len(offset).unwrap()), 1);
        assert_eq!(first_byte_after_rewrite(&|| disk.unlock_range(byte, byte).unwrap()), 1);
    }
}
