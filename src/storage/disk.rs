//! The file as redb sees it. Every read, write and sync of a database passes through here.
//!
//! redb syncs more often than a crash requires. `docs/durability.md` says which syncs are left out
//! and why that is safe, and the crash tests hold it to that.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::{BackendError, StorageBackend};

use super::buffered::BufferedFile;
use super::pages::PAGE;
use crate::cancel::Canceller;

/// How every redb file starts.
const MAGIC: &[u8] = b"redb\x1a\n\xa9\r\n";

/// Where redb keeps its header, which lies within one sector.
const HEADER: u64 = 0;

/// The size that redb gives a new file before it writes to it.
const FIRST_SIZE: usize = 72 << 10;

/// Past so many pages, redb's files grow by equal steps and no longer double.
const REGION_PAGES: u64 = 1 << 20;

/// Whether the file at `path` is a database, sound or not. It takes no lock and changes nothing.
pub fn is_database(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}

/// Something that is about to be done to a database file.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    /// Reading.
    Read,
    /// Writing these bytes at this offset.
    Write(u64, &'a [u8]),
    /// Setting the size.
    Resize(u64),
    /// Waiting until all earlier writes are on disk.
    Sync,
    /// Waiting until the file's name is on disk.
    SyncFolder,
}

/// Sees each [`Operation`] on a database file, to measure it or to test what follows if it fails.
pub trait Monitor: Debug + Send + Sync {
    /// Called first. An error takes the place of the operation.
    fn before(&self, operation: Operation<'_>) -> io::Result<()>;
}

/// What redb is doing, which decides the syncs that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Giving an empty file its size and its header.
    Creating,
    /// Marking the header of a file that has one.
    Opening,
    Working,
    /// Recording its free pages. All commits are on disk.
    Closing,
}

/// What may have been written since the last sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Unsynced {
    Nothing,
    Header,
    Pages,
}

#[derive(Debug)]
struct State {
    phase: Phase,
    unsynced: Unsynced,
    /// Whether a sync was left out that must come before any change outside the header.
    owes_sync: bool,
    /// Whether the header was written since the last sync.
    has_new_header: bool,
    seals: u64,
    /// While there is one, cancelling makes all I/O fail.
    canceller: Option<Canceller>,
}

/// An open file. Its locks go when it is dropped.
#[derive(Debug)]
pub(super) struct Disk {
    pub file: BufferedFile,
    monitor: Option<Arc<dyn Monitor>>,
    state: Mutex<State>,
    has_failed: AtomicBool,
}

impl Disk {
    pub fn new(file: File, monitor: Option<Arc<dyn Monitor>>) -> Self {
        // A process that was killed may have left writes with the operating system.
        let unsynced = Unsynced::Pages;
        let state = State {
            phase: Phase::Working,
            unsynced,
            owes_sync: false,
            has_new_header: false,
            seals: 0,
            canceller: None,
        };
        let (file, state) = (BufferedFile::new(file), state.into());
        Disk { file, monitor, state, has_failed: false.into() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enter(&self, phase: Phase) {
        self.state().phase = phase;
    }

    pub fn is_closing(&self) -> bool {
        self.state().phase == Phase::Closing
    }

    /// Lets `canceller` stop long work of redb's own, as a failing disk would.
    pub fn watch(&self, canceller: Option<&Canceller>) {
        self.state().canceller = canceller.cloned();
    }

    /// Whether any I/O has failed, after which redb refuses all more.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Counts the times that a new header and all pages were handed over to be synced. From then
    /// on a commit may be on disk, whatever is reported of it.
    pub fn seals(&self) -> u64 {
        self.state().seals
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.file.raw.len()?)
    }

    /// Whether the file is empty, or as a crash leaves it before its header is written.
    pub fn is_blank(&self) -> io::Result<bool> {
        let size = self.size()?;
        if size != FIRST_SIZE as u64 {
            return Ok(size == 0);
        }
        let mut bytes = vec![0; FIRST_SIZE];
        self.read(0, &mut bytes)?;
        Ok(bytes.iter().all(|byte| *byte == 0))
    }

    /// The size that the file should have while it is written, if it has another.
    ///
    /// redb doubles a full file, fills the odd pieces at its end first, and on closing can only cut
    /// off a free end. With a power of two of pages there are no odd pieces.
    pub fn rounder_size(&self) -> io::Result<Option<u64>> {
        let pages = (self.size()? / PAGE as u64).saturating_sub(1);
        let is_odd = (1..REGION_PAGES).contains(&pages) && !pages.is_power_of_two();
        Ok(is_odd.then(|| (pages.next_power_of_two() + 1) * PAGE as u64))
    }

    /// Gives the file its [`rounder_size`](Self::rounder_size), unless that is refused.
    pub fn round_up(&self) -> Result<(), BackendError> {
        let Some(size) = self.rounder_size()? else { return Ok(()) };
        if self.resize(size).is_err() {
            // redb has not seen the failure, and a write may still fit in the size as it is.
            self.has_failed.store(false, Ordering::Relaxed);
            return Ok(());
        }
        // A header that tells of more than the file holds would pass for damage.
        self.sync()
    }

    /// Makes the name of the file, which is at `path`, outlast a power cut.
    pub fn sync_name(&self, path: &Path) -> io::Result<()> {
        Ok(self.perform(Operation::SyncFolder, || Ok(sync_folder_of(path)?))?)
    }

    pub fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.perform(Operation::Read, || self.file.read(offset, out))
    }

    pub fn resize(&self, size: u64) -> Result<(), BackendError> {
        // Only a commit that is on disk frees the end of the file, so cutting that off can wait.
        let can_wait = self.is_closing() && size < self.size()?;
        self.pay_sync()?;
        let resized = self.perform(Operation::Resize(size), || self.file.set_len(size));
        self.note(if can_wait { Unsynced::Header } else { Unsynced::Pages });
        resized
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        if offset != HEADER {
            self.pay_sync()?;
        } else if !bytes.starts_with(MAGIC) && self.state().phase == Phase::Creating {
            // After a crash, this draft of the header would pass for another program's file.
            return Ok(());
        }
        let operation = Operation::Write(offset, bytes);
        let written = self.perform(operation, || self.file.write(offset, bytes));
        self.state().has_new_header |= offset == HEADER;
        self.note(if offset == HEADER { Unsynced::Header } else { Unsynced::Pages });
        written
    }

    pub fn sync(&self) -> Result<(), BackendError> {
        let mut state = self.state();
        match (state.phase, state.unsynced) {
            (Phase::Creating, _) | (_, Unsynced::Nothing) => {}
            (Phase::Opening | Phase::Closing, Unsynced::Header) => state.owes_sync = true,
            _ => {
                drop(state);
                self.sync_now()?;
            }
        }
        Ok(())
    }

    fn pay_sync(&self) -> Result<(), BackendError> {
        let owes_sync = self.state().owes_sync;
        if owes_sync { self.sync_now() } else { Ok(()) }
    }

    fn sync_now(&self) -> Result<(), BackendError> {
        self.file.flush().inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))?;
        let mut state = self.state();
        state.seals += u64::from(std::mem::take(&mut state.has_new_header));
        (state.unsynced, state.owes_sync) = (Unsynced::Nothing, false);
        drop(state);
        self.perform(Operation::Sync, || self.file.sync())
    }

    fn note(&self, change: Unsynced) {
        let mut state = self.state();
        state.unsynced = state.unsynced.max(change);
    }

    fn perform(
        &self,
        operation: Operation<'_>,
        act: impl FnOnce() -> Result<(), BackendError>,
    ) -> Result<(), BackendError> {
        let attempt = || {
            let wanted = self.state().canceller.as_ref().map_or(Ok(()), Canceller::check);
            wanted.map_err(io::Error::other)?;
            self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.before(operation))?;
            act()
        };
        attempt().inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }
}

pub(super) fn sync_folder_of(path: &Path) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    File::open(path.parent().unwrap_or(&path))?.sync_all()
}

/// redb's use of a disk. It has no locks of its own, so ours last from one opening to the next.
#[derive(Debug)]
pub(super) struct Lent(pub Arc<Disk>);

impl StorageBackend for Lent {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.file.raw.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, size: u64) -> Result<(), BackendError> {
        self.0.resize(size)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.0.sync()
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, bytes)
    }
}
