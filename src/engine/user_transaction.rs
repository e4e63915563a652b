//! Transactions that the user begins and ends.

use std::ops::{Deref, DerefMut};

use super::transactions::{TransactionLevel, TransactionManager};
use super::{Connection, Database};
use crate::error::Result;
use crate::storage::{AccessMode, FormatVersion, Location};

/// Statements, changes of the schema and loads that are kept together or not at all. It is used as
/// the [`Connection`] that it borrows, and dropping it rolls back.
///
/// A statement that fails leaves no trace, and the transaction stays open. After a failure of the
/// disk, every further statement is refused and nothing is kept.
///
/// ```
/// let mut connection = nosqlsh::Connection::in_memory();
/// connection.execute("CREATE TABLE t (k INTEGER, PRIMARY KEY(k))")?;
///
/// let mut transaction = connection.transaction()?;
/// transaction.execute("INSERT INTO t VALUES (1)")?;
/// transaction.commit()?;
///
/// connection.transaction()?.execute("DELETE FROM t")?; // dropped, so undone
/// assert_eq!(connection.execute("SELECT * FROM t")?.into_rows().count(), 1);
/// # Ok::<(), nosqlsh::Error>(())
/// ```
#[derive(Debug)]
pub struct Transaction<'c> {
    connection: &'c mut Connection,
    /// The connection's [depth](Connection::transaction_depth) around it.
    outer_depth: usize,
}

impl Transaction<'_> {
    /// Keeps its changes: on disk, or in the transaction around it.
    pub fn commit(self) -> Result<()> {
        self.connection.unwind_to(self.outer_depth + 1)?;
        if self.connection.transaction_depth() == self.outer_depth {
            return Err(crate::Error::invalid("the transaction has already ended"));
        }
        self.connection.transactions.commit()
    }

    /// Undoes its changes.
    pub fn rollback(self) -> Result<()> {
        self.connection.unwind_to(self.outer_depth)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // A rollback that fails makes the transaction around it fail too.
        drop(self.connection.unwind_to(self.outer_depth));
    }
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

impl DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection
    }
}

impl Connection {
    /// Waits for the write lock, and holds it until the transaction ends. Inside another
    /// transaction, it is a savepoint.
    pub fn transaction(&mut self) -> Result<Transaction<'_>> {
        self.begin_guarded(TransactionLevel::Write)
    }

    /// A read-only transaction whose statements all see the database as it is now. It neither
    /// blocks nor is blocked.
    pub fn snapshot(&mut self) -> Result<Transaction<'_>> {
        self.begin_guarded(TransactionLevel::Snapshot)
    }

    /// How many transactions are open, one within another.
    pub fn transaction_depth(&self) -> usize {
        self.transactions.depth()
    }

    pub(super) fn begin_guarded(&mut self, level: TransactionLevel) -> Result<Transaction<'_>> {
        let outer_depth = self.transaction_depth();
        self.begin_level(level)?;
        Ok(Transaction { connection: self, outer_depth })
    }

    fn begin_level(&mut self, level: TransactionLevel) -> Result<()> {
        self.canceller.check()?;
        self.transactions.begin(level, self.options.run(&self.budget, &self.canceller))
    }

    /// Rolls back until only `depth` transactions are open.
    pub(crate) fn unwind_to(&mut self, depth: usize) -> Result<()> {
        let rollbacks = (depth..self.transaction_depth()).map(|_| self.transactions.rollback());
        rollbacks.fold(Ok(()), Result::and)
    }

    /// As [`transaction`](Self::transaction), for a caller that cannot hold on to a borrow.
    pub(crate) fn begin(&mut self) -> Result<()> {
        self.begin_level(TransactionLevel::Write)
    }

    /// Commits the innermost transaction.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.transactions.commit()
    }

    /// Begins a transaction that cannot be committed, and that does not create the file.
    pub(crate) fn begin_dry_run(&mut self) -> Result<()> {
        let format = self.transactions.atomically(AccessMode::Read, |it| Ok(it.format()))?;
        if format == FormatVersion::Blank && self.transaction_depth() == 0 {
            self.database = Database::with_options(Location::Memory, self.options.clone());
            let (store, wait) = (self.database.store.clone(), self.transactions.wait.clone());
            self.transactions = TransactionManager::new(store, wait, self.options.read_only);
        }
        self.begin_level(TransactionLevel::DryRun)
    }
}
