//! Reclaiming the space of expired rows.
//!
//! Readers skip them from the moment that they expire. Each table records when its first row does,
//! and the first write to the database after that sweeps the table: at most once an hour, and at no
//! cost to a write that sets a TTL.

use super::Run;
use super::changes::{self, Changes, earliest};
use crate::codec::{Row, read_expiry};
use crate::error::Result;
use crate::plan::Trees;
use crate::spill::Batch;
use crate::storage::{KeyRange, Transaction};
use crate::value::Arena;

/// Whether [`reclaim_expired`] may find anything.
pub fn has_expired_rows(run: Run<'_>, transaction: &Transaction) -> Result<bool> {
    Ok(!transaction.tables_with_expired_rows(run.hour())?.is_empty())
}

/// Removes the rows that have expired, with their index entries.
pub fn reclaim_expired(run: Run<'_>, transaction: &mut Transaction) -> Result<()> {
    for table in transaction.tables_with_expired_rows(run.hour())? {
        let trees = Trees::of(&table);
        let rows = transaction.open(&trees.names[0])?;
        let (mut changes, mut next_expiry) = (Changes::new(run.budget), None);
        let (mut arena, mut batch) = (Arena::new(), Batch::default());
        for entry in transaction.tree(rows).scan(&KeyRange::all())? {
            run.canceller.check()?;
            let entry = entry?;
            if run.is_live(entry.value()) {
                next_expiry = earliest(next_expiry, read_expiry(entry.value()));
                continue;
            }
            arena.reset();
            batch.clear();
            let (row, context) =
                (Row { key: entry.key(), body: entry.value() }, run.context(&arena));
            changes::replace(&table, Some(row), None, &context, &mut batch)?;
            changes.extend(&batch)?;
        }
        changes.apply(&trees, run, transaction)?;
        transaction.set_earliest_expiry(&table.name, next_expiry)?;
    }
    Ok(())
}
