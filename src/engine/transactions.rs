//! When a connection's storage transactions begin and end: one for each statement, one for a group
//! of statements, or one that the user began.

use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::exec::{self, ExecContext};
use crate::storage::{AccessMode, AccessPattern, FormatVersion, StorageTransaction, Store, Wait};

pub(super) struct TransactionManager {
    /// It is taken out while a statement runs, so that a panic rolls it back.
    open: Option<Box<StorageTransaction>>,
    pub store: Arc<Store>,
    pub wait: Wait,
    is_read_only: bool,
    pub is_grouping: bool,
    /// The user's open transactions, outermost first. The inner ones are savepoints.
    levels: Vec<TransactionLevel>,
    /// Why the open transaction was aborted with earlier statements in it.
    lost: Option<AbortReason>,
    /// The row version at its last commit, which tells whether anyone else has committed since.
    committed_version: Option<u64>,
    has_met_writer: bool,
}

/// A transaction that the user began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TransactionLevel {
    Snapshot,
    Write,
    /// It can only be rolled back, and takes the write lock only at its first write.
    DryRun,
}

enum AbortReason {
    Failure(Error),
    Panic,
}

impl TransactionManager {
    pub fn new(store: Arc<Store>, wait: Wait, is_read_only: bool) -> Self {
        TransactionManager {
            open: None,
            store,
            wait,
            is_read_only,
            is_grouping: false,
            levels: Vec::new(),
            lost: None,
            committed_version: None,
            has_met_writer: false,
        }
    }

    /// Transactions that read `snapshot` and nothing else.
    pub fn reading(&self, snapshot: Box<StorageTransaction>) -> Self {
        let idle = TransactionManager::new(Arc::clone(&self.store), self.wait.clone(), true);
        TransactionManager {
            open: Some(snapshot),
            levels: vec![TransactionLevel::Snapshot],
            ..idle
        }
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    #[inline]
    fn is_writing(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.access() == AccessMode::Write)
    }

    /// Whether a group holds the write lock, or was aborted.
    #[inline]
    pub fn has_uncommitted(&self) -> bool {
        self.levels.is_empty() && (self.lost.is_some() || self.is_writing())
    }

    /// Whether others are likely to be waiting for the open transaction.
    pub fn is_contended(&self) -> bool {
        self.has_met_writer || self.open.as_ref().is_some_and(|open| open.locks_file())
    }

    pub fn commit_group(&mut self) -> Result<()> {
        self.is_grouping = false;
        if !self.levels.is_empty() {
            return Ok(());
        }
        let committed = self.commit_open();
        self.lost = None;
        committed
    }

    /// Commits the storage transaction, or ends its snapshot. A group goes on in a new one.
    fn commit_open(&mut self) -> Result<()> {
        self.check_not_lost()?;
        let Some(mut open) = self.open.take().filter(|open| open.writes() > 0) else {
            return Ok(());
        };
        let committed = open.version_at_commit().and_then(|version| {
            self.committed_version = Some(version);
            open.commit()
        });
        self.lost = committed.clone().err().filter(|_| self.is_grouping).map(AbortReason::Failure);
        committed
    }

    /// Ends the snapshot that a group is reading, so that its next statement sees later commits.
    pub fn refresh_snapshot(&mut self) {
        self.open.take_if(|open| open.access() == AccessMode::Read && self.levels.is_empty());
    }

    pub fn begin(&mut self, level: TransactionLevel, run: ExecContext<'_>) -> Result<()> {
        let level = if self.is_read_only { TransactionLevel::Snapshot } else { level };
        let is_outermost = self.levels.is_empty();
        if is_outermost {
            self.commit_open()?;
        }
        match level {
            TransactionLevel::Snapshot => drop(self.current(AccessMode::Read)?),
            TransactionLevel::DryRun if is_outermost => {}
            TransactionLevel::Write | TransactionLevel::DryRun => {
                self.prepare_to_write(run)?;
                // A new file is locked until its first commit, which must not wait for the user.
                if is_outermost && self.current(AccessMode::Write)?.locks_file() {
                    self.commit_open()?;
                    self.prepare_to_write(run)?;
                }
                if !is_outermost {
                    self.run(AccessMode::Write, |it| it.set_savepoint(run.budget))?;
                }
            }
        }
        self.levels.push(level);
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        let level = self.levels.last().copied().ok_or_else(no_transaction)?;
        if let Err(error) = self.check_not_lost() {
            return self.rollback().and(Err(error));
        }
        if level == TransactionLevel::DryRun {
            return self.rollback();
        }
        self.levels.pop();
        match (level, &mut self.open) {
            _ if self.levels.is_empty() => {
                let committed = self.commit_open();
                self.lost = None;
                committed
            }
            (TransactionLevel::Write, Some(open)) => {
                open.release_savepoint();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub fn rollback(&mut self) -> Result<()> {
        let level = self.levels.pop().ok_or_else(no_transaction)?;
        if self.levels.is_empty() {
            (self.open, self.lost) = (None, None);
        } else if level != TransactionLevel::Snapshot && self.lost.is_none() {
            let undone = self.run(AccessMode::Write, StorageTransaction::roll_back_to_savepoint);
            return undone.map_err(|error| self.abandon(error, true));
        }
        Ok(())
    }

    /// Fails inside a transaction that the user began. Otherwise commits what is pending.
    pub fn require_none(&mut self, command: &str) -> Result<()> {
        if self.levels.is_empty() {
            return self.commit_open();
        }
        Err(Error::invalid(format!("{command} cannot be part of a transaction or a dry run")))
    }

    #[inline]
    fn check_not_lost(&self) -> Result<()> {
        let error = match &self.lost {
            None => return Ok(()),
            Some(AbortReason::Failure(error)) => error.clone(),
            Some(AbortReason::Panic) => Error::invalid("a statement was ended by a panic"),
        };
        if self.levels.is_empty() {
            return Err(error);
        }
        let error = error.moved_to(None).within("the transaction was undone");
        Err(error.with_hint("roll it back").with_shell_hint("rollback ends it"))
    }

    #[inline]
    pub fn open(&mut self) -> Option<&mut StorageTransaction> {
        self.open.as_deref_mut()
    }

    /// The open transaction if it allows `access`, or else a new one.
    #[inline]
    pub fn current(&mut self, access: AccessMode) -> Result<&mut StorageTransaction> {
        self.check_not_lost()?;
        if access == AccessMode::Write
            && (self.is_read_only || self.levels.contains(&TransactionLevel::Snapshot))
        {
            return Err(if self.is_read_only {
                crate::engine::read_only()
            } else {
                Error::invalid("a snapshot cannot be written to")
            });
        }
        self.open.take_if(|open| open.access() < access);
        match &mut self.open {
            Some(open) => Ok(open),
            none => Ok(none.insert(self.store.begin(access, &self.wait)?.into())),
        }
    }

    /// Starts a transaction that can write, unless one is open.
    #[inline]
    pub fn prepare_to_write(&mut self, run: ExecContext<'_>) -> Result<()> {
        let was_writing = self.is_writing();
        let (is_dry_run, open) = (!self.levels.is_empty(), self.current(AccessMode::Write)?);
        if was_writing {
            return Ok(());
        }
        // An upgrade locks the file, so it is a commit of its own.
        if open.format() == FormatVersion::Version1 && !is_dry_run {
            self.commit_open()?;
        }
        let version = match self.run(AccessMode::Write, |open| exec::reclaim_expired(run, open)) {
            // Damage in one table is no reason to refuse writes to the others.
            Err(error) if error.kind() == ErrorKind::Corrupt => {
                self.open.take().into_iter().for_each(|mut open| open.discard_handle());
                Ok(())
            }
            reclaimed => reclaimed,
        };
        let version = version.and_then(|()| self.current(AccessMode::Write)?.base_version());
        let version = version.map_err(|error| self.abandon(error, false))?;
        self.has_met_writer |= self.committed_version.is_some_and(|it| it != version);
        Ok(())
    }

    /// Runs `work` as one statement that writes.
    pub fn write<T>(
        &mut self,
        run: ExecContext<'_>,
        work: impl FnOnce(&mut StorageTransaction) -> Result<T>,
    ) -> Result<T> {
        self.prepare_to_write(run)?;
        self.atomically(AccessMode::Write, work)
    }

    /// Runs `work` as one statement, which must validate before it writes. Outside a group or a
    /// transaction, it is committed when this returns.
    #[inline]
    pub fn atomically<T>(
        &mut self,
        access: AccessMode,
        work: impl FnOnce(&mut StorageTransaction) -> Result<T>,
    ) -> Result<T> {
        let before = self.current(access)?.writes();
        let result = self.run(access, work);
        let has_written = self.open.as_ref().is_some_and(|open| open.writes() > before);
        match result {
            Ok(value) if self.is_grouping || !self.levels.is_empty() => Ok(value),
            Ok(value) => self.commit_open().map(|()| value),
            Err(error) if has_written => Err(self.abandon(error, before > 0)),
            Err(_) => self.end_statement(result),
        }
    }

    /// Runs `work` on the transaction, without undoing it on failure.
    #[inline]
    pub fn run<T>(
        &mut self,
        access: AccessMode,
        work: impl FnOnce(&mut StorageTransaction) -> Result<T>,
    ) -> Result<T> {
        self.current(access)?;
        let mut open = self.open.take().ok_or_else(no_transaction)?;
        self.lost = (open.writes() > 0 && self.is_grouping || !self.levels.is_empty())
            .then_some(AbortReason::Panic);
        let result = work(&mut open);
        (self.open, self.lost) = (Some(open), None);
        result
    }

    /// Ends the transaction if only this statement needed it, or if its failure made it unusable.
    #[inline]
    pub fn end_statement<T>(&mut self, result: Result<T>) -> Result<T> {
        let result = result.map_err(|error| self.handle_storage_error(error));
        self.open.take_if(|_| !self.is_grouping && self.levels.is_empty());
        result
    }

    /// Adds the file's name to a storage error, and aborts the transaction if the error requires
    /// it.
    #[cold]
    pub fn handle_storage_error(&mut self, error: Error) -> Error {
        match &mut self.open {
            Some(open) if open.failure().is_some() => {
                let had_writes = open.writes() > 0;
                self.abandon(error, had_writes)
            }
            Some(open) if error.kind() == ErrorKind::Corrupt => {
                open.discard_handle();
                self.store.name_file(error.moved_to(None))
            }
            _ => error,
        }
    }

    /// Aborts the transaction because of `error`. `had_writes` means that a group's earlier writes
    /// are lost too.
    #[cold]
    pub fn abandon(&mut self, mut error: Error, had_writes: bool) -> Error {
        if let Some(mut open) = self.open.take()
            && (error.kind() == ErrorKind::Corrupt || open.failure().is_some())
        {
            // A write in the background can fail while a statement fails for a reason of its own.
            if !matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt | ErrorKind::Unconfirmed)
            {
                error = open.failure().cloned().unwrap_or(error);
            }
            open.discard_handle();
            error = self.store.name_file(error.moved_to(None));
        }
        if self.is_grouping && had_writes || !self.levels.is_empty() {
            self.lost.get_or_insert(AbortReason::Failure(error.clone()));
        }
        error
    }

    /// A separate snapshot of what the open transaction sees, if one can exist without blocking
    /// anyone. A single-statement transaction is itself handed over.
    pub fn detach_snapshot(&mut self) -> Result<Option<Box<StorageTransaction>>> {
        let is_alone = !self.is_grouping && self.levels.is_empty();
        let open = self.current(AccessMode::Read)?;
        if is_alone && !open.locks_file() {
            return Ok(self.open.take());
        }
        Ok(open.clone_snapshot(AccessPattern::Random)?.map(Box::new))
    }
}

fn no_transaction() -> Error {
    Error::invalid("no transaction is open").with_hint("begin starts one")
}
