//! Maintenance: verifying, backing up and compacting.

use std::path::Path;

use super::Connection;
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Verified};
use crate::storage::{AccessMode, Compacted, FormatVersion};

impl Connection {
    /// Checks every page against its checksum, every row against its table, and every index against
    /// its rows. Damage is listed in the result, unless the file cannot be opened.
    pub fn verify(&mut self) -> Result<Verified> {
        let (mut verified, store) = (Verified::default(), &self.database.store);
        let (run, wait) =
            (self.options.run(&self.budget, &self.canceller), self.transactions.wait.clone());
        self.transactions.atomically(AccessMode::Read, |transaction| {
            match store.check_pages(&wait) {
                Err(error) if error.kind() == ErrorKind::Corrupt => verified.note(error),
                checked => checked?,
            }
            exec::verify(run, transaction, &mut verified)
        })?;
        Ok(verified)
    }

    /// Writes a consistent copy to a new file at `path`. A damaged database is refused.
    pub fn back_up(&mut self, path: &Path) -> Result<()> {
        self.transactions.require_none("backup")?;
        let (store, wait) = (&self.database.store, self.transactions.wait.clone());
        self.transactions.atomically(AccessMode::Read, |source| {
            if source.format() == FormatVersion::Version1 {
                store.check_pages(&wait)?;
            }
            store.create_backup(path, &wait, |copy| source.copy_to(copy, &wait.canceller))
        })
    }

    /// Copies all that is sound to a new file at `path`, and builds its indexes anew. The result
    /// counts what the copy has, and lists what it lacks.
    pub fn salvage(&mut self, path: &Path) -> Result<Verified> {
        self.transactions.require_none("backup")?;
        let (mut found, store) = (Verified::default(), &self.database.store);
        let (run, wait) =
            (self.options.run(&self.budget, &self.canceller), self.transactions.wait.clone());
        self.transactions.atomically(AccessMode::Read, |source| {
            if source.format() == FormatVersion::Version1 && store.check_pages(&wait).is_err() {
                found.note("the file is damaged and has format 1, in which an altered row can pass for sound");
            }
            store.create_backup(path, &wait, |copy| exec::salvage(run, source, copy, &mut found))
        })?;
        Ok(found)
    }

    /// Removes the rows that have expired, and gives all free space back to the file system. Nothing
    /// else may have the file open.
    pub fn compact(&mut self) -> Result<Compacted> {
        self.transactions.require_none("compact")?;
        if self.options.read_only {
            return Err(super::read_only());
        }
        let run = self.options.run(&self.budget, &self.canceller);
        if self.transactions.atomically(AccessMode::Read, |it| exec::has_expired_rows(run, it))? {
            self.transactions.write(run, |_| Ok(()))?;
        }
        self.transactions.require_none("compact")?;
        self.database.store.compact(&self.transactions.wait)
    }
}
