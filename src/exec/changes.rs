//! The single write path for rows and their index entries.
//!
//! A change is a record. Its key is the number of a tree, as [`Trees`] lists them, and the key in
//! that tree. Its payload is the new value, or empty for a removal.

use super::context::ExecContext;
use super::flow::{drain, into_result};
use crate::cancel::Canceller;
use crate::codec::{Row, read_expiry, write_expiry};
use crate::error::Result;
use crate::eval::{check_arithmetic, index_entries};
use crate::functions::CallContext;
use crate::plan::Trees;
use crate::schema::{Index, Table};
use crate::spill::{Batch, Budget, Record, Sorter};
use crate::storage::StorageTransaction;
use crate::value::encoding::{read_varint, write_varint};

/// Up to this many bytes of changes go to the transaction's write buffer. More are sorted here.
const DEFERRED_BYTES: usize = 16 << 10;

/// How many bytes of sorted changes are handed to a tree at once.
pub(super) const CHUNK: usize = 256 << 10;

const ROWS: u64 = 0;

/// Adds the changes that turn `old` into `new`, which have the same key. Fails if `new` breaks the
/// rules of an index.
pub(super) fn replace<'a>(
    table: &'a Table,
    old: Option<Row<'a>>,
    new: Option<Row<'a>>,
    context: &CallContext<'a>,
    out: &mut Batch,
) -> Result<()> {
    if let Some(row) = new.or(old) {
        push(ROWS, row.key, |out| out.extend_from_slice(new.map_or(&[], |new| new.body)), out)?;
    }
    replace_entries(table, table.indexes.iter().enumerate(), old, new, context, out)
}

/// As [`replace`], but only for these indexes, each with its position, and not for the row.
pub(super) fn replace_entries<'a>(
    table: &'a Table,
    indexes: impl Iterator<Item = (usize, &'a Index)>,
    old: Option<Row<'a>>,
    new: Option<Row<'a>>,
    context: &CallContext<'a>,
    out: &mut Batch,
) -> Result<()> {
    let [old_expiry, expiry] = [old, new].map(|row| row.and_then(|row| read_expiry(row.body)));
    for (position, index) in indexes {
        let tree = position as u64 + 1;
        let entries = |row: Option<Row<'a>>| {
            row.map_or(Ok(&[][..]), |row| index_entries(table, index, row, context))
        };
        let (gained, lost) = (entries(new)?, entries(old)?);
        if let Some(new) = new.filter(|_| gained != lost) {
            check_arithmetic(table, index, new, gained, context)?;
        }
        for key in lost.iter().filter(|key| gained.binary_search(key).is_err()) {
            push(tree, key, |_| {}, out)?;
        }
        for key in
            gained.iter().filter(|key| expiry != old_expiry || lost.binary_search(key).is_err())
        {
            push(tree, key, |out| write_expiry(expiry, out), out)?;
        }
    }
    Ok(())
}

#[inline]
fn push(
    tree: u64,
    key: &[u8],
    write_value: impl FnOnce(&mut Vec<u8>),
    out: &mut Batch,
) -> Result<()> {
    out.write(|out| {
        write_varint(tree, out);
        out.extend_from_slice(key);
        let key_end = out.len();
        write_value(out);
        Ok(Some(key_end))
    })
}

/// A change's tree, and the change within it.
#[inline]
fn split(mut change: Record<'_>) -> (u64, Record<'_>) {
    (read_varint(&mut change.key).unwrap_or(ROWS), change)
}

/// Gathers changes to one table, and then makes them.
pub(super) struct Changes<'b> {
    budget: &'b Budget,
    few: Batch,
    many: Option<Sorter>,
    /// How many of the changes are to rows.
    pub rows: u64,
    earliest_expiry: Option<u32>,
}

impl<'b> Changes<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Changes {
            budget,
            few: Batch::with_capacity(512),
            many: None,
            rows: 0,
            earliest_expiry: None,
        }
    }

    /// Adds a change. The last change to a key wins.
    #[inline]
    pub fn push(&mut self, change: Record<'_>) -> Result<()> {
        if let (ROWS, Record { payload, .. }) = split(change) {
            self.rows += 1;
            self.earliest_expiry = earliest(self.earliest_expiry, read_expiry(payload));
        }
        if let Some(many) = &mut self.many {
            return many.push(change);
        }
        self.few.push(change);
        if self.few.size() > DEFERRED_BYTES {
            let many = self.many.insert(Sorter::new(self.budget.clone()));
            self.few.iter().try_for_each(|change| many.push(change))?;
        }
        Ok(())
    }

    pub fn extend(&mut self, changes: &Batch) -> Result<()> {
        changes.iter().try_for_each(|change| self.push(change))
    }

    /// Makes the changes. Only the disk can make this fail, and it cannot be cancelled halfway.
    pub fn apply(
        self,
        trees: &Trees,
        run: ExecContext<'_>,
        transaction: &mut StorageTransaction,
    ) -> Result<()> {
        run.canceller.check()?;
        if let Some(hour) = self.earliest_expiry {
            transaction.lower_earliest_expiry(&trees.table.name, hour)?;
        }
        let Some(many) = self.many else {
            return self.few.iter().map(split).try_for_each(|(tree, change)| {
                let id = transaction.open_for_keys(&trees.names[tree as usize])?;
                transaction.defer(id, change, run.budget)
            });
        };
        let mut flush = |tree: u64, chunk: &mut Batch| {
            let id = transaction.open(&trees.names[tree as usize])?;
            transaction
                .change(id, |tree| tree.apply(chunk.iter(), |_| Ok(())))
                .map(|()| chunk.clear())
        };
        let (mut chunk, mut current) = (Batch::default(), ROWS);
        into_result(drain(many.finish(), &Canceller::default(), |change| {
            let (tree, change) = split(change);
            if !chunk.is_empty() && (tree != current || chunk.size() > CHUNK) {
                flush(current, &mut chunk)?;
            }
            current = tree;
            chunk.push(change);
            Ok(())
        }))?;
        flush(current, &mut chunk)
    }
}

pub(super) fn earliest(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}
