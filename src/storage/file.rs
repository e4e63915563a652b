//! Opening and closing the file.
//!
//! Readers share the file and a writer has it alone, so it is opened for the work at hand, in the
//! weakest mode that will do, and closed when there is none.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use redb::backends::InMemoryBackend;
use redb::{DatabaseError, ReadableDatabase, StorageError};

use super::notice::held_by_server;
use super::{Transaction, failed};
use crate::error::{Error, ErrorKind, Result};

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
pub enum Access {
    /// Read only.
    Read,
    /// Read and write.
    Write,
}

enum Handle {
    /// There is no file yet, which reads as an empty database.
    Absent,
    ReadOnly(redb::ReadOnlyDatabase),
    Writable(redb::Database),
}

/// A database file that is open only while it is needed.
pub struct Store {
    location: Location,
    cache_bytes: usize,
    busy_timeout: Duration,
    handle: Option<Handle>,
    openings: u64,
}

impl Store {
    /// A store at `location`. Nothing is opened yet.
    pub fn new(location: Location, cache_bytes: usize, busy_timeout: Duration) -> Self {
        Store { location, cache_bytes, busy_timeout, handle: None, openings: 0 }
    }

    /// Where the database lives.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Counts the times that the file was opened. While it stays the same, no other process can
    /// have changed anything.
    pub fn openings(&self) -> u64 {
        self.openings
    }

    /// Begins a transaction. No other may be open.
    pub fn begin(&mut self, access: Access) -> Result<Transaction> {
        let begun = self.open(access).and_then(|handle| match (handle, access) {
            (Handle::Absent, _) => Ok(Transaction::empty()),
            (Handle::ReadOnly(file), _) => Transaction::read(file.begin_read().map_err(failed)?),
            (Handle::Writable(file), Access::Read) => {
                Transaction::read(file.begin_read().map_err(failed)?)
            }
            (Handle::Writable(file), _) => Transaction::write(file.begin_write().map_err(failed)?),
        });
        begun.map_err(|error| {
            // The error at hand says more than one from closing would.
            drop(self.close());
            self.name_file(error)
        })
    }

    /// Puts the file's name before the message of `error`.
    pub fn name_file(&self, error: Error) -> Error {
        match &self.location {
            Location::File(path) => error.within(path.display()),
            Location::Memory => error,
        }
    }

    /// Closes the file and drops its lock. No transaction may be open.
    pub fn close(&mut self) -> Result<()> {
        if self.location == Location::Memory {
            return Ok(());
        }
        match self.handle.take() {
            Some(Handle::ReadOnly(file)) => file.close().map_err(failed),
            Some(Handle::Writable(file)) => file.close().map_err(failed),
            Some(Handle::Absent) | None => Ok(()),
        }
    }

    fn open(&mut self, access: Access) -> Result<&Handle> {
        let handle = match self.handle.take() {
            Some(handle @ Handle::Writable(_)) => handle,
            Some(handle @ Handle::ReadOnly(_)) if access == Access::Read => handle,
            too_weak => {
                drop(too_weak);
                self.openings += 1;
                self.open_when_free(access)?
            }
        };
        Ok(self.handle.insert(handle))
    }

    fn open_when_free(&self, access: Access) -> Result<Handle> {
        let mut builder = redb::Builder::new();
        builder.set_cache_size(self.cache_bytes);
        let Location::File(path) = &self.location else {
            let memory = builder.create_with_backend(InMemoryBackend::new());
            return memory.map(Handle::Writable).map_err(failed);
        };
        let started = Instant::now();
        loop {
            match open_file(&builder, path, access) {
                Err(DatabaseError::DatabaseAlreadyOpen)
                    if started.elapsed() < self.busy_timeout =>
                {
                    held_by_server(path).map_or(Ok(()), Err)?;
                    let pause = started.elapsed() / 8;
                    std::thread::sleep(pause.clamp(Duration::from_millis(1), MAX_PAUSE));
                }
                Err(DatabaseError::DatabaseAlreadyOpen) => {
                    let seconds = self.busy_timeout.as_secs_f64();
                    let message =
                        format!("the file is busy: another process held it for {seconds} s");
                    return Err(Error::new(ErrorKind::Busy, message));
                }
                Err(DatabaseError::Storage(StorageError::Io(error)))
                    if error.kind() == std::io::ErrorKind::InvalidData =>
                {
                    return Err(
                        not_ours().with_hint("to run it as a script, put -f before its name")
                    );
                }
                opened => return opened.map_err(failed),
            }
        }
    }
}

/// The longest wait between two tries for the lock.
const MAX_PAUSE: Duration = Duration::from_millis(10);

pub(super) fn not_ours() -> Error {
    Error::new(ErrorKind::Corrupt, "this is not a nosqlsh database")
}

fn open_file(
    builder: &redb::Builder,
    path: &Path,
    access: Access,
) -> Result<Handle, DatabaseError> {
    if access == Access::Read {
        match std::fs::metadata(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Handle::Absent);
            }
            Ok(file) if file.is_file() && file.len() == 0 => return Ok(Handle::Absent),
            _ => {}
        }
        match builder.open_read_only(path) {
            // The last writer crashed, and only a writer can recover the file.
            Err(DatabaseError::RepairAborted) => {}
            opened => return opened.map(Handle::ReadOnly),
        }
    }
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let backend = redb::backends::FileBackend::new(options.open(path)?);
    builder.create_with_backend(backend).map(Handle::Writable)
}
