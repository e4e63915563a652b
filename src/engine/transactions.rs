//! When transactions begin and end: one for each statement, or one for a group of them.

use crate::error::{Error, ErrorKind, Result};
use crate::exec::{self, Run};
use crate::storage::{Access, Location, Store, Terms, Transaction, contain};

pub(super) struct Transactions {
    open: Option<Transaction>,
    store: Store,
    is_grouping: bool,
    /// Why the pending statements of the group were lost.
    lost: Option<Error>,
}

impl Transactions {
    pub fn new(store: Store) -> Self {
        Transactions { open: None, store, is_grouping: false, lost: None }
    }

    /// A group that reads what is committed. It must be dropped before these are used again.
    pub fn reader(&mut self, thread: usize) -> Result<Transactions> {
        let open = Some(self.store.begin_for(thread)?);
        let store = Store::new(self.location().clone(), self.store.terms.clone());
        Ok(Transactions { open, store, is_grouping: true, lost: None })
    }

    pub fn location(&self) -> &Location {
        self.store.location()
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.store.terms
    }

    /// The store with no transaction open, after committing what is pending.
    pub fn store(&mut self) -> Result<&mut Store> {
        self.commit().map(|()| &mut self.store)
    }

    pub fn is_awaited(&self) -> bool {
        self.store.is_awaited()
    }

    /// Changes whenever another process may have changed the schema.
    pub fn epoch(&self) -> u64 {
        self.store.openings()
    }

    pub fn begin_group(&mut self) {
        self.is_grouping = true;
    }

    #[inline]
    pub fn has_uncommitted(&self) -> bool {
        self.lost.is_some() || self.open.as_ref().is_some_and(|open| open.writes() > 0)
    }

    pub fn commit_group(&mut self) -> Result<()> {
        self.is_grouping = false;
        let committed = self.commit();
        self.lost = None;
        committed
    }

    /// Commits what is pending, and stays in the group if there is one.
    pub fn commit(&mut self) -> Result<()> {
        if let Some(Err(error)) = self.open.take().map(|open| self.store.commit(open)) {
            self.abandon(self.is_grouping.then(|| error.clone()));
            return Err(error);
        }
        self.lost.clone().map_or(Ok(()), Err)
    }

    pub fn release(&mut self) -> Result<()> {
        let committed = self.commit_group();
        self.store.close();
        committed
    }

    /// Drops the transaction and closes the file, which is of no use after an I/O error or a panic.
    fn abandon(&mut self, lost: Option<Error>) {
        drop(contain(|| {
            self.open = None;
            Ok(())
        }));
        self.lost = self.lost.take().or(lost);
        self.store.close();
    }

    /// The open transaction if it allows `access`, or else a new one.
    #[inline]
    pub fn current(&mut self, access: Access) -> Result<&mut Transaction> {
        if let Some(error) = &self.lost {
            return Err(error.clone());
        }
        self.open.take_if(|open| open.access() < access);
        match &mut self.open {
            Some(open) => Ok(open),
            none => Ok(none.insert(self.store.begin(access)?)),
        }
    }

    /// Starts a transaction that can write, unless one is open.
    #[inline]
    pub fn prepare_to_write(&mut self, run: Run<'_>) -> Result<()> {
        if self.open.as_ref().is_some_and(|open| open.access() == Access::Write) {
            return Ok(());
        }
        let transaction = self.current(Access::Write)?;
        contain(|| exec::reclaim_expired(run, transaction)).map_err(|error| self.fail(error, false))
    }

    pub fn write<T>(
        &mut self,
        run: Run<'_>,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.prepare_to_write(run)?;
        self.atomically(Access::Write, work)
    }

    /// Runs one statement. Outside a group, it is committed when this returns.
    #[inline]
    pub fn atomically<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.current(access)?;
        let before = transaction.writes();
        let result = contain(|| work(transaction));
        let has_written = transaction.writes() > before;
        match result {
            Ok(value) if self.is_grouping => Ok(value),
            Ok(value) => self.commit().map(|()| value),
            // A statement validates before it writes, so this is the disk, or a load of its own.
            Err(error) if has_written => Err(self.fail(error, before > 0)),
            Err(_) => self.end_statement(result),
        }
    }

    /// Lets go of a transaction that a statement began and did not use, or that its failure spoilt.
    #[inline]
    pub fn end_statement<T>(&mut self, result: Result<T>) -> Result<T> {
        match result {
            Err(error) if self.open.is_some() && self.is_fault_of_file(&error) => {
                Err(self.fail(error, self.has_uncommitted()))
            }
            _ => {
                self.open.take_if(|_| !self.is_grouping);
                result
            }
        }
    }

    fn is_fault_of_file(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Corrupt || self.store.has_failed()
    }

    /// Gives up the transaction over `error`, with the group's earlier writes if it `had_writes`.
    #[cold]
    fn fail(&mut self, mut error: Error, had_writes: bool) -> Error {
        if self.is_fault_of_file(&error) {
            error = self.store.name_file(error.moved_to(None));
        }
        self.abandon((self.is_grouping && had_writes).then(|| error.clone()));
        error
    }
}

impl Drop for Transactions {
    fn drop(&mut self) {
        self.abandon(None);
    }
}
