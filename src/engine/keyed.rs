//! Operations on rows by their keys, with no statement.

use std::sync::Arc;

use super::Connection;
use crate::check::ddl::existing_table;
use crate::error::{Error, Result};
use crate::exec::{self, KeyedOutcomes, KeyedWrite, RangeDeleted, RowRange, StoredRow};
use crate::plan::Trees;
use crate::schema::{Table, TableName};
use crate::storage::{AccessMode, FormatVersion, StorageTransaction};
use crate::value::Value;

impl Connection {
    /// The row of `table` whose key columns are the fields of `key`.
    #[doc(hidden)]
    pub fn get(&mut self, table: &TableName, key: Value<'_>) -> Result<Option<StoredRow>> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.atomically(AccessMode::Read, |transaction| {
            exec::get(&Trees::of(&existing_table(table, transaction)?), key, run, transaction)
        })
    }

    /// Puts and deletes rows that share a shard key, in one atomic step.
    #[doc(hidden)]
    pub fn write_all(&mut self, writes: &[KeyedWrite<'_>]) -> Result<KeyedOutcomes> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |transaction| {
            writes.iter().try_for_each(|write| check_current(&write.table, transaction))?;
            exec::write_all(writes, run, transaction)
        })
    }

    /// Deletes the rows of `range` in the order of their keys, until their sizes, each rounded up
    /// to whole KiB, reach `most_kib`.
    pub(crate) fn delete_range(
        &mut self,
        table: &TableName,
        range: RowRange<'_>,
        most_kib: usize,
    ) -> Result<RangeDeleted> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |transaction| {
            let trees = Trees::of(&existing_table(table, transaction)?);
            exec::delete_range(&trees, range, most_kib, run, transaction)
        })
    }

    /// Refuses a file that is not a database, and creates one that is missing.
    pub(crate) fn create_if_missing(&mut self) -> Result<()> {
        let format = self.transactions.atomically(AccessMode::Read, |it| Ok(it.format()))?;
        if format == FormatVersion::Blank { self.begin_writing() } else { Ok(()) }
    }

    /// Does the setup of the next write: creates or upgrades the file, takes the write lock and
    /// reclaims expired rows.
    #[doc(hidden)]
    pub fn begin_writing(&mut self) -> Result<()> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |_| Ok(()))
    }
}

/// A write under an old definition would miss indexes and columns.
fn check_current(table: &Arc<Table>, transaction: &StorageTransaction) -> Result<()> {
    let current = existing_table(&table.name, transaction)?;
    if Arc::ptr_eq(&current, table) || current == *table {
        return Ok(());
    }
    Err(Error::invalid(format!("table {} has changed since its definition was read", table.name)))
}
