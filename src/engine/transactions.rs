//! When transactions begin and end: one for each statement, or one for a group of them.

use crate::error::{Error, Result};
use crate::exec::{self, Run};
use crate::storage::{Access, Location, Store, Transaction};

pub(super) struct Transactions {
    // Declared before the store, so that it is dropped first.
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

    pub fn location(&self) -> &Location {
        self.store.location()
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
        if let Some(Err(error)) = self.open.take().map(Transaction::commit) {
            let error = self.store.name_file(error);
            self.abandon(self.is_grouping.then(|| error.clone()));
            return Err(error);
        }
        self.lost.clone().map_or(Ok(()), Err)
    }

    pub fn release(&mut self) -> Result<()> {
        let committed = self.commit_group();
        committed.and(self.store.close().map_err(|error| self.store.name_file(error)))
    }

    /// Drops the transaction. After an I/O error the file is of no use until it is opened anew.
    fn abandon(&mut self, lost: Option<Error>) {
        self.open = None;
        self.lost = self.lost.take().or(lost);
        drop(self.store.close());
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
        let reclaimed = exec::reclaim_expired(run, self.current(Access::Write)?);
        reclaimed.inspect_err(|_| self.abandon(None))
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
        let result = work(transaction);
        let has_written = transaction.writes() > before;
        match &result {
            Ok(_) if self.is_grouping => {}
            Ok(_) => self.commit()?,
            // A statement validates before it writes, so this is the disk, or a load of its own.
            Err(error) if has_written => {
                self.abandon((self.is_grouping && before > 0).then(|| error.clone()));
            }
            Err(_) => self.end_statement(),
        }
        result
    }

    /// Lets go of a transaction that a statement began and did not use.
    pub fn end_statement(&mut self) {
        self.open.take_if(|_| !self.is_grouping);
    }
}
