//! Looking after the file: verifying, backing up and compacting.

use std::path::Path;

use super::Connection;
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Verified};
use crate::storage::{self, Access, Compacted};

impl Connection {
    /// Checks every page against its checksum, every row against its table, and every index against
    /// its rows. Damage is listed in the result, unless the schema cannot be read.
    pub fn verify(&mut self) -> Result<Verified> {
        let mut verified = Verified::default();
        match self.transactions.store()?.check_pages() {
            Err(error) if error.kind() == ErrorKind::Corrupt => verified.note(error),
            checked => checked?,
        }
        let run = self.options.run(&self.budget, &self.canceller);
        let read = |transaction: &mut _| exec::verify(run, transaction, &mut verified);
        self.transactions.atomically(Access::Read, read)?;
        Ok(verified)
    }

    /// Writes a consistent copy to a new file at `path`. A damaged database is refused, as its copy
    /// would look sound.
    pub fn back_up(&mut self, path: &Path) -> Result<()> {
        let store = self.transactions.store()?;
        store.check_pages()?;
        let terms = store.terms.clone();
        self.transactions.atomically(Access::Read, |source| storage::back_up(source, path, &terms))
    }

    /// Removes the rows that have expired, and gives all free space back to the file system.
    pub fn compact(&mut self) -> Result<Compacted> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.store()?.check_pages()?;
        if self.transactions.atomically(Access::Read, |it| exec::has_expired_rows(run, it))? {
            self.transactions.write(run, |_| Ok(()))?;
        }
        self.transactions.store()?.compact()
    }
}
