//! From a path to an open database. Nothing is written until the file is known to be ours.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use redb::backends::InMemoryBackend;
use redb::{DatabaseError, ReadableDatabase};

use super::disk::{Disk, Lent, Monitor, Phase};
use super::overlay::Overlay;
use super::{Access, Transaction, contain, failed, lock, not_ours};
use crate::cancel::Canceller;
use crate::error::Result;

/// How a file is opened.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The memory of the whole database, of which the cache of pages takes a part.
    pub memory: usize,
    /// How long to wait for another process.
    pub busy_timeout: Duration,
    /// Stops that wait.
    pub canceller: Canceller,
    /// Sees all I/O.
    pub monitor: Option<Arc<dyn Monitor>>,
}

pub(super) enum Handle {
    /// There is no file yet, which reads as an empty database.
    Absent,
    ReadOnly(redb::ReadOnlyDatabase),
    /// A file that a crash left, recovered in memory only.
    Recovered(redb::Database),
    Writable(redb::Database),
}

/// A database that is open, and locked if it is a file. Dropping it closes it.
pub(super) struct Opened {
    pub handle: Handle,
    pub disk: Option<Arc<Disk>>,
}

impl Handle {
    pub fn begin(&self, access: Access) -> Result<Transaction> {
        match (self, access) {
            (Handle::Absent, _) => Ok(Transaction::empty()),
            (Handle::Writable(file), Access::Write) => {
                Transaction::write(file.begin_write().map_err(failed)?)
            }
            (Handle::ReadOnly(file), _) => Transaction::read(file.begin_read().map_err(failed)?),
            (Handle::Recovered(file) | Handle::Writable(file), _) => {
                Transaction::read(file.begin_read().map_err(failed)?)
            }
        }
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.disk.iter().for_each(|disk| disk.enter(Phase::Closing));
        // Every commit is on disk. If closing fails, the next opening has more to do, and no more.
        drop(contain(|| {
            self.handle = Handle::Absent;
            Ok(())
        }));
    }
}

/// How closely a file is looked at as it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    Header,
    EveryPage,
}

impl Terms {
    /// The cache is to hold the inner pages of the trees. Leaves come from the system's cache about
    /// as fast, and a scan is faster if it reuses a little memory than if it fills a lot.
    fn builder(&self, file_size: u64, access: Access) -> redb::Builder {
        let (usual, most) = (self.memory as u64 / 64, self.memory as u64 / 4);
        // A small file that is only read stays small, and filling the usual cache would show.
        let least = match access {
            Access::Read => (file_size / 16).clamp(usual / 4, usual),
            Access::Write => usual,
        };
        let mut builder = redb::Builder::new();
        builder.set_cache_size((file_size / 64).clamp(least, most) as usize);
        builder
    }

    pub(super) fn open_memory(&self) -> Result<Opened> {
        let memory = self
            .builder(0, Access::Write)
            .create_with_backend(InMemoryBackend::new())
            .map_err(failed)?;
        Ok(Opened { handle: Handle::Writable(memory), disk: None })
    }

    pub(super) fn open_to_read(&self, path: &Path, scrutiny: Scrutiny) -> Result<Opened> {
        let open = || {
            if !path.try_exists()? {
                return Ok(Opened { handle: Handle::Absent, disk: None });
            }
            let disk = self.lock(path, Access::Read)?;
            Ok(Opened { handle: self.look(&disk, scrutiny)?, disk: Some(disk) })
        };
        let opened: Result<Opened> = open();
        if !matches!(opened, Ok(Opened { handle: Handle::Recovered(_), .. })) {
            return opened;
        }
        drop(opened);
        // Recovering the file itself spares later readers, but they can do without. It ends in a
        // commit, which is not for a damaged file.
        let hasty = Terms { busy_timeout: Duration::ZERO, ..self.clone() };
        drop(hasty.open_to_write(path, Scrutiny::EveryPage));
        open()
    }

    pub(super) fn open_to_write(&self, path: &Path, scrutiny: Scrutiny) -> Result<Opened> {
        let disk = self.lock(path, Access::Write)?;
        let (builder, found) =
            (self.builder(disk.size()?, Access::Write), self.look(&disk, scrutiny)?);
        let is_unused = found.begin(Access::Read)?.is_blank()?;
        if matches!(found, Handle::Absent) {
            disk.enter(Phase::Creating);
            if disk.size()? > 0 {
                disk.resize(0).map_err(failed)?;
            }
        } else {
            drop(found);
            disk.round_up().map_err(failed)?;
            disk.enter(Phase::Opening);
        }
        let file = builder.create_with_backend(Lent(Arc::clone(&disk))).map_err(failed)?;
        disk.enter(Phase::Working);
        disk.sync().map_err(failed)?;
        if is_unused {
            disk.sync_name(path)?;
        }
        Ok(Opened { handle: Handle::Writable(file), disk: Some(disk) })
    }

    fn lock(&self, path: &Path, access: Access) -> Result<Arc<Disk>> {
        // Opening a pipe would wait, and a device would take writes.
        if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
            return Err(not_ours().with_hint("a database is an ordinary file"));
        }
        let writes = access == Access::Write;
        let mut options = OpenOptions::new();
        options.read(true).write(writes).create(writes).truncate(false).mode(0o600);
        let file = options.open(path).map_err(|error| {
            let purpose = if writes { "writing" } else { "reading" };
            failed(error).within(format_args!("cannot open the file for {purpose}"))
        })?;
        let disk = Disk::new(file, self.monitor.clone());
        lock::take(&disk, access, self.busy_timeout, &self.canceller)?;
        Ok(Arc::new(disk))
    }

    /// Opens the database in a way that cannot change the file.
    pub(super) fn look(&self, disk: &Arc<Disk>, scrutiny: Scrutiny) -> Result<Handle> {
        if disk.is_blank()? {
            return Ok(Handle::Absent);
        }
        let mut builder = self.builder(disk.size()?, Access::Read);
        builder.set_check_integrity_on_open(scrutiny == Scrutiny::EveryPage);
        disk.watch(Some(&self.canceller));
        let opened = match builder.open_read_only_with_backend(Lent(Arc::clone(disk))) {
            Err(DatabaseError::RepairAborted) => {
                let overlay = Overlay::new(Arc::clone(disk))?;
                builder.create_with_backend(overlay).map(Handle::Recovered)
            }
            opened => opened.map(Handle::ReadOnly),
        };
        disk.watch(None);
        opened.map_err(|error| match redb::Error::from(error) {
            redb::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                not_ours().with_hint("to run it as a script, put -f before its name")
            }
            other => failed(other),
        })
    }
}
