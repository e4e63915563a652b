//! A database that threads share, and the handles on its file.
//!
//! Each transaction has its own handle and page cache, so readers share no mutex with each other or
//! with the writer. Handles that block no other process are pooled for later transactions.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use redb::{CompactionMode, StorageBackend};

use super::handle::{Handle, OpenMode, OpenOptions, Opener, Redb};
use super::panics::catch_panic;
use super::waiting::WriterQueue;
use super::{FormatVersion, StorageTransaction, Wait, failed};
use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};
use crate::platform::{self, FileId};
use crate::sync::lock;

/// Each reader after the first has a page cache sized as for `memory / N`.
const FURTHER_READER_SHARE: usize = 4;

/// A sequential reader's page cache is sized as for this much memory. It needs no page twice, and
/// is faster when it reuses a few that are still in the CPU's cache.
const SEQUENTIAL_READER_MEMORY: usize = 1 << 20;

/// How long `compact` waits for other processes to close the file.
const COMPACT_WAIT: Duration = Duration::from_secs(2);

/// How long to wait to resolve a commit in doubt. A writer that holds the lock longer has resolved
/// it.
const DOUBT_WAIT: Duration = Duration::from_millis(20);

/// How often readers look whether the file was replaced. A writer always does.
const PATH_CHECK_INTERVAL: Duration = Duration::from_millis(2);

/// Where a database lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// In a file, which is created on the first write.
    File(PathBuf),
    /// In memory, for as long as the database is not dropped.
    Memory,
}

/// What a transaction may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessMode {
    /// Read only.
    Read,
    /// Read and write.
    Write,
}

/// The order in which a snapshot will be read, which only affects its speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessPattern {
    /// Any order.
    Random,
    /// Ascending keys.
    Sequential,
}

/// The size of a file in bytes, before and after it was compacted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compacted {
    /// The size that it had.
    pub before: u64,
    /// The size that it has.
    pub after: u64,
}

/// A database file, which is opened when it is needed.
pub struct Store {
    pub location: Location,
    /// The absolute path, so that a later change of working folder has no effect.
    path: Option<PathBuf>,
    pub(super) options: OpenOptions,
    pool: Mutex<Pool>,
    writers: WriterQueue,
    /// Whether a commit failed but may have reached the file, and no write has begun since.
    pub(super) is_in_doubt: AtomicBool,
}

/// The handles that no transaction is using.
#[derive(Default)]
struct Pool {
    /// Indexed by [`AccessPattern`].
    readers: [Vec<Handle>; 2],
    writer: Option<Handle>,
    /// The file that they are on.
    file: Option<FileId>,
    path_checked_at: Option<Instant>,
    has_opened_reader: bool,
    in_memory: Option<Arc<redb::Database>>,
}

/// A handle borrowed from the pool and, for a write, the writer lock. Dropping it returns both.
pub(super) struct Lease {
    pub handle: Handle,
    pub store: Arc<Store>,
    access: AccessMode,
    pattern: AccessPattern,
}

impl Lease {
    /// The I/O error that has made the handle unusable, if any.
    pub fn failure(&self) -> Option<&Error> {
        self.handle.disk()?.raw.failure.get()
    }

    /// A lease without a handle, for a second transaction that this lease's handle began and
    /// outlives.
    pub fn without_handle(&self) -> Lease {
        self.store.lease(AccessMode::Read)
    }

    /// Runs `begin` with the timeout and canceller of `wait`. Later lock waits cannot be cancelled,
    /// because a commit must not be.
    #[inline]
    fn begin<T>(&mut self, wait: &Wait, begin: impl FnOnce(&Handle) -> Result<T>) -> Result<T> {
        self.handle.disk().into_iter().for_each(|disk| disk.set_wait(wait.clone(), false));
        let begun = begin(&self.handle);
        if let Some(disk) = self.handle.disk().filter(|_| self.access == AccessMode::Write) {
            disk.set_wait(Wait { canceller: Canceller::default(), ..wait.clone() }, false);
        }
        begun.inspect_err(|_| self.handle.is_shared = false)
    }

    fn begin_write(mut self, wait: &Wait) -> Result<StorageTransaction> {
        let inner = self.begin(wait, |handle| {
            catch_panic(|| match &handle.redb {
                Redb::Writable(redb) => redb.begin_write().map_err(failed),
                Redb::InMemory(redb) => redb.begin_write().map_err(failed),
                _ => Err(super::transaction::not_writable()),
            })
        })?;
        StorageTransaction::write(inner, self, &wait.canceller)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let is_reusable =
            self.handle.is_shared && self.failure().is_none() && !std::thread::panicking();
        let (handle, mut pool) = (std::mem::take(&mut self.handle), lock(&self.store.pool));
        match self.access {
            _ if !is_reusable || handle.file.as_ref().map(|(_, id)| *id) != pool.file => {
                drop(pool);
                drop(handle);
            }
            AccessMode::Read => pool.readers[self.pattern as usize].push(handle),
            AccessMode::Write => pool.writer = Some(handle),
        }
        if self.access == AccessMode::Write {
            self.store.writers.leave();
        }
    }
}

impl Store {
    /// A store at `location`. Nothing is opened yet.
    pub fn new(location: Location, options: OpenOptions) -> Arc<Self> {
        let path = match &location {
            Location::File(path) => {
                Some(std::path::absolute(path).unwrap_or_else(|_| path.clone()))
            }
            Location::Memory => None,
        };
        let (pool, writers, is_in_doubt) = Default::default();
        Arc::new(Store { location, path, options, pool, writers, is_in_doubt })
    }

    fn lease(self: &Arc<Self>, access: AccessMode) -> Lease {
        let (handle, store) = (Handle::default(), Arc::clone(self));
        Lease { handle, store, access, pattern: AccessPattern::Random }
    }

    fn opener<'o>(&'o self, wait: &'o Wait, checks_pages: bool) -> Option<Opener<'o>> {
        let (path, options) = (self.path.as_deref()?, self.options.clone());
        Some(Opener { path, options, wait, checks_pages })
    }

    /// Begins a transaction. A reader gets a snapshot at once, and a writer waits for its turn.
    pub fn begin(self: &Arc<Self>, access: AccessMode, wait: &Wait) -> Result<StorageTransaction> {
        let begun = match access {
            AccessMode::Read => {
                self.resolve_doubt();
                self.begin_read(AccessPattern::Random, wait)
            }
            AccessMode::Write => self.begin_write(wait),
        };
        begun.map_err(|error| self.name_file(error))
    }

    pub(super) fn begin_read(
        self: &Arc<Self>,
        pattern: AccessPattern,
        wait: &Wait,
    ) -> Result<StorageTransaction> {
        if lock(&self.pool).path_checked_at.is_some_and(|at| at.elapsed() > PATH_CHECK_INTERVAL) {
            self.follow_path();
        }
        let (idle, mut lease) =
            (lock(&self.pool).readers[pattern as usize].pop(), self.lease(AccessMode::Read));
        (lease.handle, lease.pattern) =
            (idle.map_or_else(|| self.open_reader(pattern, wait), Ok)?, pattern);
        let snapshot = lease.begin(wait, Handle::begin_read)?;
        StorageTransaction::read(snapshot, lease)
    }

    fn open_reader(&self, pattern: AccessPattern, wait: &Wait) -> Result<Handle> {
        let Some(mut opener) = self.opener(wait, false) else { return self.open_in_memory() };
        if pattern == AccessPattern::Sequential {
            opener.options.memory = SEQUENTIAL_READER_MEMORY;
        } else if std::mem::replace(&mut lock(&self.pool).has_opened_reader, true) {
            opener.options.memory /= FURTHER_READER_SHARE;
        }
        opener
            .reader()
            .inspect(|handle| self.close_if_replaced(handle.file.as_ref().map(|(_, id)| *id)))
    }

    fn open_in_memory(&self) -> Result<Handle> {
        let redb = match &mut lock(&self.pool).in_memory {
            Some(redb) => Arc::clone(redb),
            none => Arc::clone(none.insert(self.options.create_in_memory()?.into())),
        };
        Ok(Handle {
            redb: Redb::InMemory(redb),
            file: None,
            is_shared: true,
            tables: Default::default(),
        })
    }

    /// Waits for this thread's turn to write.
    fn take_turn(self: &Arc<Self>, wait: &Wait) -> Result<Lease> {
        self.writers.enter(wait).map(|()| self.lease(AccessMode::Write))
    }

    fn begin_write(self: &Arc<Self>, wait: &Wait) -> Result<StorageTransaction> {
        let mut lease = self.take_turn(wait)?;
        self.follow_path();
        let idle = lock(&self.pool).writer.take();
        lease.handle = idle.map_or_else(|| self.open_writer(wait), Ok)?;
        lease.begin_write(wait).inspect(|_| self.is_in_doubt.store(false, Ordering::Relaxed))
    }

    /// Makes the outcome of a commit in doubt visible. If a commit fails in its last sync, redb
    /// shows it only once the next write begins; a caller who checked before that would wrongly
    /// repeat it.
    #[inline]
    pub(super) fn resolve_doubt(self: &Arc<Self>) {
        if self.is_in_doubt.load(Ordering::Relaxed) {
            drop(self.begin_write(&Wait { timeout: DOUBT_WAIT, canceller: Canceller::default() }));
        }
    }

    fn open_writer(self: &Arc<Self>, wait: &Wait) -> Result<Handle> {
        let Some(mut opener) = self.opener(wait, false) else { return self.open_in_memory() };
        let (handle, format) = wait.until(|| {
            let format = self.begin_read(AccessPattern::Random, wait)?.format();
            // The upgrade computes new checksums, which would hide existing damage.
            opener.checks_pages = format == FormatVersion::Version1;
            let mode = if format == FormatVersion::Current {
                OpenMode::Shared
            } else {
                OpenMode::Exclusive
            };
            Ok(opener.open(mode(AccessMode::Write))?.ok().map(|handle| (handle, format)))
        })?;
        if let Some((disk, id)) = &handle.file {
            self.close_if_replaced(Some(*id));
            if format == FormatVersion::Blank {
                disk.raw.sync_folder(opener.path).map_err(failed)?;
            }
        }
        Ok(handle)
    }

    /// Closes the idle handles if the file at the path was replaced or removed.
    fn follow_path(&self) {
        if let Some(path) = &self.path {
            self.close_if_replaced(platform::path_id(path).ok());
        }
    }

    fn close_if_replaced(&self, file: Option<FileId>) {
        let mut pool = lock(&self.pool);
        pool.path_checked_at = Some(Instant::now());
        if std::mem::replace(&mut pool.file, file) != file {
            drop(pool);
            self.close_idle_handles();
        }
    }

    /// Closes the handles that no transaction is using.
    pub fn close_idle_handles(&self) {
        let mut pool = lock(&self.pool);
        let handles = (std::mem::take(&mut pool.readers), pool.writer.take());
        pool.has_opened_reader &= handles.0[AccessPattern::Random as usize].is_empty();
        drop(pool);
        drop(handles);
    }

    /// Verifies the checksum of every page in use.
    pub fn check_pages(&self, wait: &Wait) -> Result<()> {
        let Some(opener) = self.opener(wait, true).filter(|it| it.path.exists()) else {
            return Ok(());
        };
        let check = || {
            let header = opener.header()?;
            match opener.open(OpenMode::UnlockedOverlay) {
                // Another process committed meanwhile. In shared mode, redb checks all but its own
                // metadata.
                Err(_) if opener.header()? != header => opener.reader().map(drop),
                checked => checked.map(drop),
            }
        };
        check().map_err(|error| self.name_file(error))
    }

    /// Verifies the pages, repacks blocks and pages, and truncates the free space.
    pub fn compact(self: &Arc<Self>, wait: &Wait) -> Result<Compacted> {
        let is_blank = self.begin(AccessMode::Read, wait)?.format() == FormatVersion::Blank;
        let wait = &Wait { timeout: wait.timeout.min(COMPACT_WAIT), ..wait.clone() };
        let Some(opener) = self.opener(wait, true).filter(|_| !is_blank) else {
            return Ok(Compacted::default());
        };
        let take_file = |opener: &Opener<'_>| -> Result<Lease> {
            let mut lease = self.take_turn(wait)?;
            lease.handle = wait.until(|| {
                self.close_idle_handles();
                Ok(opener.open(OpenMode::Exclusive(AccessMode::Write))?.ok())
            })?;
            Ok(lease)
        };
        let compact = || {
            let before = opener.path.metadata()?.len();
            let repack =
                |mut it: StorageTransaction| it.rewrite(&wait.canceller).and_then(|()| it.commit());
            match take_file(&opener)?.begin_write(wait).and_then(repack) {
                // Without disk space for a second copy, the free pages can still be truncated.
                Err(error) if !matches!(error.kind(), ErrorKind::Io | ErrorKind::Unconfirmed) => {
                    return Err(error);
                }
                _ => {}
            }
            let mut lease = take_file(&Opener {
                checks_pages: false,
                options: self.options.clone(),
                ..opener
            })?;
            let Handle { redb: Redb::Writable(redb), file: Some((disk, _)), .. } =
                &mut lease.handle
            else {
                return Ok(Compacted::default());
            };
            let disk = disk.clone();
            disk.set_wait(wait.clone(), true);
            catch_panic(|| redb.compact(CompactionMode::Maximum).map_err(failed))?;
            drop(lease);
            Ok(Compacted { before, after: disk.len().map_err(failed)? })
        };
        compact().map_err(|error: Error| match error.kind() {
            ErrorKind::Busy => {
                let message = "compact needs the file alone, and something else has it open";
                self.name_file(Error::new(ErrorKind::Busy, message)).with_hint("stop the server or script that uses it, or back it up, which makes a packed copy").with_shell_hint(
                    "stop the server or script that uses it, or make a packed copy with backup",
                )
            }
            _ => self.name_file(error),
        })
    }

    /// Puts the file's name before the message of `error`, unless it is there.
    pub fn name_file(&self, error: Error) -> Error {
        let Location::File(path) = &self.location else { return error };
        let name = path.display().to_string();
        let is_named = error.message().strip_prefix(&name).is_some_and(|it| it.starts_with(": "));
        if is_named || error.kind() == ErrorKind::Cancelled { error } else { error.within(name) }
    }
}
