//! Reclaiming the space of expired rows.
//!
//! Readers skip them from the moment that they expire. Each table records when its first row does,
//! and the first write to the database after that sweeps the table: at most once an hour, and at no
//! cost to a write that sets a TTL.

use super::changes::{self, Changes, earliest};
use super::context::ExecContext;
use crate::codec::read_expiry;
use crate::error::Result;
use crate::plan::Trees;
use crate::spill::Batch;
use crate::storage::StorageTransaction;
use crate::value::Arena;

/// Whether [`reclaim_expired`] may find anything.
pub fn has_expired_rows(run: ExecContext<'_>, transaction: &StorageTransaction) -> Result<bool> {
    Ok(!transaction.tables_with_expired_rows(run.hour())?.is_empty())
}

/// Removes the rows that have expired, with their index entries.
pub fn reclaim_expired(run: ExecContext<'_>, transaction: &mut StorageTransaction) -> Result<()> {
    for table in transaction.tables_with_expired_rows(run.hour())? {
        let trees = Trees::of(&table);
        let (changes, next_expiry) = expired_rows(&trees, run, transaction)?;
        changes.apply(&trees, run, transaction)?;
        // Opening a tree applies its deferred changes, so any damage is reported here and not by
        // the commit.
        trees.names.iter().try_for_each(|name| transaction.open(name).map(drop))?;
        transaction.set_earliest_expiry(&table.name, next_expiry)?;
    }
    Ok(())
}

/// The changes that remove a table's expired rows, and when the first of the others expires.
fn expired_rows<'r>(
    trees: &Trees,
    run: ExecContext<'r>,
    transaction: &mut StorageTransaction,
) -> Result<(Changes<'r>, Option<u32>)> {
    let rows = transaction.open(&trees.names[0])?;
    let (mut changes, mut next_expiry) = (Changes::new(run.budget), None);
    let (mut arena, mut batch) = (Arena::new(), Batch::default());
    transaction.tree(rows).for_each(|row| {
        run.canceller.check()?;
        if run.is_live(row.payload) {
            next_expiry = earliest(next_expiry, read_expiry(row.payload));
            return Ok(());
        }
        arena.reset();
        batch.clear();
        changes::replace(&trees.table, Some(row.into()), None, &run.context(&arena), &mut batch)?;
        changes.extend(&batch)
    })?;
    Ok((changes, next_expiry))
}
