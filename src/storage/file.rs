//! When the file is open.
//!
//! Readers share the file and a writer has it alone, so it is opened for the work at hand, in the
//! weakest mode that will do, and closed when there is none.

use std::path::PathBuf;

use redb::CompactionMode;

use super::disk::Disk;
use super::opening::{Handle, Opened, Scrutiny, Terms};
use super::{Transaction, contain, failed, lock};
use crate::error::{Error, ErrorKind, Result};

/// The cache of each further thread is that of a database with one in so many of the memory.
const TWIN_SHARE: usize = 4;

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

/// The size of a file in bytes, before and after it was compacted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compacted {
    /// The size that it had.
    pub before: u64,
    /// The size that it has.
    pub after: u64,
}

/// A database file that is open only while it is needed.
pub struct Store {
    location: Location,
    /// How the file is opened from now on.
    pub terms: Terms,
    /// Further handles on the open file, for other threads. They keep its lock, so they go first.
    twins: Vec<Handle>,
    opened: Option<Opened>,
    openings: u64,
}

impl Store {
    /// A store at `location`. Nothing is opened yet.
    pub fn new(location: Location, terms: Terms) -> Self {
        Store { location, terms, twins: Vec::new(), opened: None, openings: 0 }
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

    #[inline]
    fn disk(&self) -> Option<&Disk> {
        self.opened.as_ref()?.disk.as_deref()
    }

    /// Whether I/O has failed, so that the file is of no use until it is closed.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.disk().is_some_and(|it| it.has_failed())
    }

    /// Whether another process waits for the file to be closed.
    pub fn is_awaited(&self) -> bool {
        self.disk().is_some_and(lock::is_awaited)
    }

    /// Begins a transaction. No other may be open.
    pub fn begin(&mut self, access: Access) -> Result<Transaction> {
        self.attempt(|store| store.open(access)?.handle.begin(access))
    }

    /// Begins a transaction in which the thread with this number reads what is committed. Threads
    /// that share a cache fight over the pages at the top of each tree, so if the file is only
    /// read, each keeps its own.
    pub fn begin_for(&mut self, thread: usize) -> Result<Transaction> {
        let shared = self.begin(Access::Read)?;
        let Some(Opened { handle: Handle::ReadOnly(_), disk: Some(disk) }) = &self.opened else {
            return Ok(shared);
        };
        let Some(position) = thread.checked_sub(1) else { return Ok(shared) };
        let terms = Terms { memory: self.terms.memory / TWIN_SHARE, ..self.terms.clone() };
        while self.twins.len() <= position {
            self.twins.push(contain(|| terms.look(disk, Scrutiny::Header))?);
        }
        self.twins[position].begin(Access::Read)
    }

    /// Commits `transaction`, and tells in an error's kind if it may be on disk all the same.
    pub fn commit(&self, transaction: Transaction) -> Result<()> {
        let seals = self.disk().map(Disk::seals);
        contain(|| transaction.commit()).map_err(|error| {
            if self.disk().map(Disk::seals) == seals {
                return self.name_file(error);
            }
            let hint = "the commit is on disk whole or not at all: look before you repeat it";
            self.name_file(Error::new(ErrorKind::Unconfirmed, error.message()).with_hint(hint))
        })
    }

    /// Closes the file and drops its lock. No transaction may be open.
    pub fn close(&mut self) {
        self.twins.clear();
        self.opened.take_if(|_| self.location != Location::Memory);
    }

    /// Call before writing much, with no transaction open. Opening gives a file a size that grows
    /// well, so one that was only just created is closed.
    pub fn expect_growth(&mut self) {
        if self.disk().is_some_and(|disk| matches!(disk.rounder_size(), Ok(Some(_)))) {
            self.close();
        }
    }

    /// Reads the file anew, and fails unless each page in use has its checksum. No transaction may
    /// be open.
    pub fn check_pages(&mut self) -> Result<()> {
        self.close();
        self.attempt(|store| {
            if let Location::File(path) = &store.location {
                store.openings += 1;
                store.opened = Some(store.terms.open_to_read(path, Scrutiny::EveryPage)?);
            }
            Ok(())
        })
    }

    /// Packs the pages, and cuts the free ones off the file. No transaction may be open. A damaged
    /// page that is moved gets a good checksum, so [`check_pages`](Self::check_pages) comes first.
    pub fn compact(&mut self) -> Result<Compacted> {
        self.begin(Access::Read)?;
        let Some(before) = self.size()?.filter(|size| *size > 0) else {
            return Ok(Compacted::default());
        };
        self.attempt(|store| {
            let canceller = store.terms.canceller.clone();
            if let Opened { handle: Handle::Writable(file), disk: Some(disk) } =
                store.open(Access::Write)?
            {
                disk.watch(Some(&canceller));
                file.compact(CompactionMode::Maximum).map_err(failed)?;
                disk.watch(None);
            }
            store.close();
            store.open(Access::Read)?;
            Ok(Compacted { before, after: store.size()?.unwrap_or_default() })
        })
    }

    fn size(&self) -> Result<Option<u64>> {
        Ok(self.disk().map(|disk| disk.size()).transpose()?)
    }

    /// Puts the file's name before the message of `error`.
    pub fn name_file(&self, error: Error) -> Error {
        match &self.location {
            Location::File(path) if error.kind() != ErrorKind::Cancelled => {
                error.within(path.display())
            }
            _ => error,
        }
    }

    /// Runs `work`, and closes the file if it fails.
    #[inline]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        contain(|| work(self)).map_err(|error| {
            self.close();
            // Cancelling stops redb by failing its I/O.
            self.name_file(self.terms.canceller.check().err().unwrap_or(error))
        })
    }

    fn open(&mut self, access: Access) -> Result<&mut Opened> {
        let will_do = |opened: &Opened| match opened.handle {
            Handle::Writable(_) => true,
            Handle::ReadOnly(_) | Handle::Recovered(_) => access == Access::Read,
            Handle::Absent => false,
        };
        if self.opened.as_ref().is_some_and(|opened| !will_do(opened)) {
            self.close();
        }
        match &mut self.opened {
            Some(opened) => Ok(opened),
            none => {
                self.openings += 1;
                Ok(none.insert(match (&self.location, access) {
                    (Location::Memory, _) => self.terms.open_memory()?,
                    (Location::File(path), Access::Write) => {
                        self.terms.open_to_write(path, Scrutiny::Header)?
                    }
                    (Location::File(path), _) => self.terms.open_to_read(path, Scrutiny::Header)?,
                }))
            }
        }
    }
}
