//! Opening a path as a redb database. Nothing is written until the file is known to be ours.
//!
//! A file of the current format is opened in redb's multi-writer mode. A new file, or one of format
//! 1, is opened in exclusive mode, whose lock also keeps out older versions of this program.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use redb::backends::InMemoryBackend;
use redb::{ConcurrencyMode, DatabaseError, ReadableDatabase, StorageBackend};

use super::disk::{Disk, HEADER, Monitor, PAGE};
use super::overlay::OverlayFile;
use super::panics::catch_panic;
use super::waiting::POLL;
use super::{AccessMode, FormatVersion, Wait, failed, not_ours};
use crate::cancel::Canceller;
use crate::error::{ErrorKind, Result};
use crate::platform::{self, FileId};
use crate::schema::Table;

/// How every redb file starts.
const MAGIC: &[u8] = b"redb\x1a\n\xa9\r\n";

/// The largest file that can be left by a crash during creation.
const LARGEST_BLANK: usize = 1 << 20;

/// How long recovery waits for the write lock. A writer that holds it has already recovered the
/// file.
const RECOVERY_WAIT: Duration = Duration::from_millis(20);

/// Whether the file at `path` is a database, sound or not. It takes no lock and changes nothing.
pub fn is_database(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}

/// How a file is opened.
#[derive(Clone, Debug)]
pub struct OpenOptions {
    /// The memory of the whole database, of which the page cache takes a part.
    pub memory: usize,
    /// Sees all I/O.
    pub monitor: Option<Arc<dyn Monitor>>,
}

#[derive(Default)]
pub(super) enum Redb {
    /// There is no file yet, which reads as an empty database.
    #[default]
    Absent,
    ReadOnly(redb::ReadOnlyDatabase),
    Writable(redb::Database),
    /// A file whose changes stay in memory.
    Overlaid(redb::Database),
    InMemory(Arc<redb::Database>),
}

/// An open database, which one transaction at a time uses. Dropping it closes it.
#[derive(Default)]
pub(super) struct Handle {
    pub redb: Redb,
    pub file: Option<(Disk, FileId)>,
    /// Whether it can stay open between transactions without blocking other processes.
    pub is_shared: bool,
    /// A cache of decoded table definitions, with the schema version that it is valid for.
    pub tables: (u64, HashMap<String, Arc<Table>>),
}

impl Handle {
    pub fn disk(&self) -> Option<&Disk> {
        self.file.as_ref().map(|(disk, _)| disk)
    }

    pub fn begin_read(&self) -> Result<Option<redb::ReadTransaction>> {
        catch_panic(|| match &self.redb {
            Redb::Absent => Ok(None),
            Redb::ReadOnly(redb) => redb.begin_read().map(Some).map_err(failed),
            Redb::Writable(redb) | Redb::Overlaid(redb) => {
                redb.begin_read().map(Some).map_err(failed)
            }
            Redb::InMemory(redb) => redb.begin_read().map(Some).map_err(failed),
        })
    }

    pub fn format(&self) -> Result<FormatVersion> {
        self.begin_read()?.map_or(Ok(FormatVersion::Blank), |snapshot| FormatVersion::of(&snapshot))
    }

    /// Makes redb skip its commit on close, by failing its reads. A reader has nothing to commit,
    /// and a commit that ran into damage could destroy the rows that are still readable.
    fn close_without_commit(&self) {
        let canceller = Canceller::default();
        canceller.cancel();
        let wait = Wait { timeout: Duration::ZERO, canceller };
        self.disk().into_iter().for_each(|disk| disk.set_wait(wait.clone(), true));
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Redb::Overlaid(_) = self.redb {
            self.close_without_commit();
        }
        // A failed close only forces recovery at the next open.
        drop(catch_panic(|| {
            self.redb = Redb::Absent;
            Ok(())
        }));
    }
}

/// A way to open a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OpenMode {
    /// Shared with other readers and writers.
    Shared(AccessMode),
    /// A reader excludes writers, and a writer excludes everyone.
    Exclusive(AccessMode),
    /// Recovers after a crash, but keeps recovery's changes in memory. Blocks writers.
    Overlay,
    /// As `Overlay` without a lock, so the file may change while it is read.
    UnlockedOverlay,
}

/// Why a file was not opened.
pub(super) enum OpenFailure {
    /// Another process has it in a mode that excludes ours.
    Locked,
    NeedsRecovery,
}

/// Opens the file at a path.
pub(super) struct Opener<'o> {
    pub path: &'o Path,
    pub options: OpenOptions,
    pub wait: &'o Wait,
    /// Whether to check every page against its checksum first.
    pub checks_pages: bool,
}

impl OpenOptions {
    /// Sizes the page cache to hold only the trees' inner pages. Leaves come from the OS cache
    /// about as fast as from memory that the process must first fault in.
    fn builder(&self, file_size: u64, access: AccessMode) -> redb::Builder {
        // A writer's file may grow, and half of its cache holds the pages that it has changed.
        let least = self.memory as u64 / if access == AccessMode::Write { 128 } else { 1024 };
        let mut builder = redb::Builder::new();
        builder.set_cache_size((file_size / 64).clamp(least, self.memory as u64 / 4) as usize);
        builder
    }

    pub(super) fn create_in_memory(&self) -> Result<redb::Database> {
        self.builder(0, AccessMode::Write)
            .create_with_backend(InMemoryBackend::new())
            .map_err(failed)
    }
}

impl Opener<'_> {
    /// Opens the file for reading, after crash recovery if it needs that.
    pub fn reader(&self) -> Result<Handle> {
        self.wait.until(|| {
            let handle = match self.open(OpenMode::Shared(AccessMode::Read))? {
                Ok(handle) => handle,
                Err(OpenFailure::Locked) => return Ok(None),
                Err(OpenFailure::NeedsRecovery) => return self.recover(),
            };
            match handle.format()? {
                FormatVersion::Current => return Ok(Some(handle)),
                FormatVersion::Blank => return Ok(Some(Handle::default())),
                FormatVersion::Version1 => drop(handle),
            }
            match self.open(OpenMode::Exclusive(AccessMode::Read))? {
                Ok(handle) => Ok((handle.format()? == FormatVersion::Version1).then_some(handle)),
                Err(OpenFailure::Locked) => Ok(None),
                Err(OpenFailure::NeedsRecovery) => self.recover(),
            }
        })
    }

    /// Recovers the file after a crash and returns a reader, or `None` to try again.
    fn recover(&self) -> Result<Option<Handle>> {
        let overlay = self.open(OpenMode::Overlay)?.ok();
        if overlay.as_ref().map(Handle::format).transpose()? != Some(FormatVersion::Current) {
            return Ok(overlay);
        }
        drop(overlay);
        let wait = Wait { timeout: RECOVERY_WAIT, ..self.wait.clone() };
        let hasty = Opener { wait: &wait, options: self.options.clone(), ..*self };
        match hasty.open(OpenMode::Shared(AccessMode::Write)) {
            Ok(Ok(writer)) => {
                writer.close_without_commit();
                Ok(self.open(OpenMode::Shared(AccessMode::Read))?.ok())
            }
            Err(error) if error.kind() != ErrorKind::Busy => Ok(self.open(OpenMode::Overlay)?.ok()),
            _ => Ok(None),
        }
    }

    /// Opens the file in `mode`. If it is locked, that is reported after a short pause.
    pub fn open(&self, mode: OpenMode) -> Result<Result<Handle, OpenFailure>> {
        let access = match mode {
            OpenMode::Shared(access) | OpenMode::Exclusive(access) => access,
            OpenMode::Overlay | OpenMode::UnlockedOverlay => AccessMode::Read,
        };
        let Some((disk, id)) = self.open_file(access)? else { return Ok(Ok(Handle::default())) };
        if is_blank(&disk) && access == AccessMode::Read {
            return Ok(Ok(Handle::default()));
        }
        let mut builder = self.options.builder(disk.len().map_err(failed)?, access);
        builder.set_check_integrity_on_open(self.checks_pages);
        let is_shared = matches!(mode, OpenMode::Shared(_));
        if is_shared {
            builder.set_concurrency_mode(ConcurrencyMode::MultiWriter);
        }
        let opened = catch_panic(|| Ok(open_redb(&builder, disk.clone(), mode)))?;
        disk.set_wait(Wait { canceller: Canceller::default(), ..self.wait.clone() }, false);
        match opened.map_err(redb::Error::from) {
            Ok(redb) => Ok(Ok(Handle {
                redb,
                file: Some((disk, id)),
                is_shared,
                tables: Default::default(),
            })),
            Err(redb::Error::RepairAborted) => Ok(Err(OpenFailure::NeedsRecovery)),
            Err(redb::Error::DatabaseAlreadyOpen | redb::Error::LockProtocolMismatch) => {
                std::thread::sleep(POLL);
                Ok(Err(OpenFailure::Locked))
            }
            Err(redb::Error::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                Err(not_ours().with_shell_hint("to run it as a script, put -f before its name"))
            }
            Err(other) => Err(failed(other)),
        }
    }

    fn open_file(&self, access: AccessMode) -> Result<Option<(Disk, FileId)>> {
        let writes = access == AccessMode::Write;
        match fs::metadata(self.path) {
            // Opening a pipe would wait, and a device would take writes.
            Ok(file) if !file.is_file() => {
                return Err(not_ours().with_hint("a database is an ordinary file"));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound && !writes => return Ok(None),
            _ => {}
        }
        let mut options = platform::owner_only();
        options.read(true).write(writes).create(writes).truncate(false);
        let file = options.open(self.path).map_err(|error| {
            let purpose = if writes { "writing" } else { "reading" };
            failed(error).within(format_args!("cannot open the file for {purpose}"))
        })?;
        let (id, OpenOptions { memory, monitor }) =
            (platform::file_id(&file)?, self.options.clone());
        Ok(Some((Disk::new(file, memory, monitor, self.wait.clone()), id)))
    }

    /// The bytes at the start of the file, which every commit changes.
    pub fn header(&self) -> Result<Vec<u8>> {
        let mut header = Vec::new();
        File::open(self.path)?.take(PAGE as u64).read_to_end(&mut header)?;
        Ok(header)
    }
}

fn open_redb(builder: &redb::Builder, disk: Disk, mode: OpenMode) -> Result<Redb, DatabaseError> {
    match mode {
        OpenMode::Shared(AccessMode::Read) | OpenMode::Exclusive(AccessMode::Read) => {
            builder.open_read_only_with_backend(disk).map(Redb::ReadOnly)
        }
        OpenMode::Shared(AccessMode::Write) => {
            builder.create_with_backend(disk).map(Redb::Writable)
        }
        OpenMode::Exclusive(AccessMode::Write) => {
            // redb initialises only a file of length zero.
            if disk.len()? > 0 && is_blank(&disk) {
                if !disk.try_lock_range(Unbounded, Unbounded)? {
                    return Err(DatabaseError::DatabaseAlreadyOpen);
                }
                let emptied = if is_blank(&disk) { disk.set_len(0) } else { Ok(()) };
                emptied.and(disk.unlock_range(Unbounded, Unbounded))?;
            }
            builder.create_with_backend(disk).map(Redb::Writable)
        }
        OpenMode::Overlay | OpenMode::UnlockedOverlay => {
            if mode == OpenMode::Overlay {
                disk.lock_shared_range(Unbounded, Excluded(disk.len()?))?;
            }
            builder.create_with_backend(OverlayFile::new(disk)?).map(Redb::Overlaid)
        }
    }
}

/// Whether the file is empty, or was left by a crash during creation: pages of zeros, and a header
/// without the magic number, which redb writes last.
fn is_blank(disk: &Disk) -> bool {
    let Ok(size) = disk.len().map(|size| size as usize) else { return false };
    let is_zero = |offset: u64, length: usize| {
        let mut bytes = vec![1; length];
        disk.raw.read(offset, &mut bytes).is_ok() && bytes.iter().all(|byte| *byte == 0)
    };
    size == 0
        || (2 * PAGE..=LARGEST_BLANK).contains(&size)
            && is_zero(HEADER, MAGIC.len())
            && is_zero(PAGE as u64, size - PAGE)
}
