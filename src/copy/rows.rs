//! Finds the rows that the target lacks, by sorting those of both stores together.

use super::RowCounts;
use crate::backend::{Backend, key_text, not_a_row, select_whole_rows, whole_row_of};
use crate::error::Result;
use crate::schema::Table;
use crate::spill::{Record, Sorter, Spool};
use crate::storage::Location;
use crate::value::encoding::{self, read_varint, write_varint};
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Encoder, Value, ordered};

/// A suffix of the sort key, so that the target's row sorts just before the source's.
const TARGET_SUFFIX: u8 = 0;
const SOURCE_SUFFIX: u8 = 1;

pub(super) struct RowComparison {
    pub counts: RowCounts,
    pub first_differing: Option<String>,
    /// The rows to write, in the order of their keys.
    pub pending: Spool,
}

/// A row, as a record's payload holds it.
#[derive(Clone, Copy)]
struct CopiedRow<'r> {
    /// The hour since 1970.
    expiry: Option<u32>,
    fields: Value<'r>,
}

/// `target` is `None` if it does not have the table yet.
pub(super) fn compare(
    table: &Table,
    source: &mut dyn Backend,
    target: Option<&mut (dyn Backend + '_)>,
    overwrite: bool,
    progress: &mut dyn FnMut(u64),
) -> Result<RowComparison> {
    let budget = source.options().budget(&Location::Memory);
    let (mut sorter, mut read) = (Sorter::new(budget.clone()), 0);
    let mut push = |record: Record<'_>| {
        read += 1;
        progress(read);
        sorter.push(record)
    };
    read_rows(table, source, SOURCE_SUFFIX, &mut push)?;
    target.map_or(Ok(()), |target| read_rows(table, target, TARGET_SUFFIX, &mut push))?;

    let (mut counts, mut first_differing) = (RowCounts::default(), None);
    let (mut pending, mut sorted, canceller) =
        (Spool::new(budget), sorter.finish(), source.canceller());
    let (mut target_key, mut target_row) = (Vec::new(), Vec::new());
    while let Some(record) = sorted.current() {
        canceller.check()?;
        match record.key.split_last() {
            Some((&TARGET_SUFFIX, key)) => {
                counts.extra += 1;
                key.clone_into(&mut target_key);
                record.payload.clone_into(&mut target_row);
            }
            Some((_, key)) if key == target_key => {
                counts.extra = counts.extra.saturating_sub(1);
                let row = CopiedRow::read(record.payload);
                if record.payload == target_row || row.is_like(CopiedRow::read(&target_row)) {
                    counts.same += 1;
                } else {
                    counts.differing += 1;
                    first_differing.get_or_insert_with(|| key_text(table, row.fields));
                    if overwrite {
                        pending.push(record)?;
                    }
                }
            }
            _ => {
                counts.missing += 1;
                pending.push(record)?;
            }
        }
        sorted.advance()?;
    }
    Ok(RowComparison { counts, first_differing, pending })
}

fn read_rows(
    table: &Table,
    store: &mut dyn Backend,
    side: u8,
    push: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    let query = select_whole_rows(&table.name);
    let (mut key, mut payload) = (Vec::new(), Vec::new());
    let read = store.each_row(&query, &mut |result| {
        let Value::Record(result) = result else { return Err(not_a_row()) };
        let (fields, expiry) = whole_row_of(result.iter());
        key.clear();
        for column in table.key_columns() {
            ordered::write(fields.field(&column.field.name).unwrap_or(Value::Null), &mut key);
        }
        key.push(side);
        payload.clear();
        write_varint((expiry / HOUR_MILLIS).unsigned_abs(), &mut payload);
        encoding::write(fields, &mut payload);
        push(Record { key: &key, payload: &payload })
    });
    read.map(drop)
}

pub(super) fn write(
    table: &Table,
    pending: Spool,
    target: &mut dyn Backend,
    overwrite: bool,
    progress: &mut dyn FnMut(u64),
) -> Result<()> {
    let (mut pending, mut written) = (pending.read()?, 0);
    target.restore(table, overwrite, &mut |put| {
        while let Some(record) = pending.current() {
            let row = CopiedRow::read(record.payload);
            put(row.fields, row.expiry)?;
            written += 1;
            progress(written);
            pending.advance()?;
        }
        Ok(())
    })
}

impl<'r> CopiedRow<'r> {
    fn read(mut payload: &'r [u8]) -> Self {
        let expiry = read_varint(&mut payload).and_then(|hour| u32::try_from(hour).ok());
        CopiedRow { expiry: expiry.filter(|hour| *hour > 0), fields: encoding::decode(payload) }
    }

    /// A cluster accepts a TTL only in whole hours, so a copied row may expire an hour later.
    fn is_like(self, other: CopiedRow<'_>) -> bool {
        let expires_alike = match (self.expiry, other.expiry) {
            (Some(one), Some(other)) => one.abs_diff(other) <= 1,
            (one, other) => one == other,
        };
        expires_alike && self.canonical() == other.canonical()
    }

    /// Bytes that are the same for equal values, in whatever order a store lists the fields.
    fn canonical(self) -> Vec<u8> {
        let (mut sorted, mut bytes) = (Encoder::default(), Vec::new());
        if let Value::Map(fields) | Value::Record(fields) = self.fields {
            let map = sorted.begin_map();
            sorted.fill(map, fields.iter());
            ordered::write(sorted.view(), &mut bytes);
        }
        bytes
    }
}
