//! Reading and deleting rows by their keys, with no statement.

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::new_row::column_value;
use crate::cloud;
use crate::codec::{Row, field_order};
use crate::error::{Error, Result};
use crate::eval::{facts, whole_row};
use crate::plan::Trees;
use crate::schema::{Column, Table};
use crate::spill::Batch;
use crate::storage::{KeyRange, StorageTransaction};
use crate::value::cast::Conversion;
use crate::value::ordered::{self, AFTER_ALL};
use crate::value::text::{describe, excerpt};
use crate::value::{Arena, Encoder, OwnedValue, Value};

/// A row, with what is known about it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredRow {
    /// What `SELECT *` gives for it, except that objects that were put keep the order of their
    /// fields, as records.
    pub value: OwnedValue,
    /// A number that changes with every write, and that its key never has again.
    pub version: u64,
    /// When it was written, in milliseconds since 1970.
    pub modified_at_millis: i64,
    /// When it expires.
    pub expires_at_millis: Option<i64>,
    /// When it was first inserted, if that is recorded.
    pub created_at_millis: Option<i64>,
    /// The JSON text that came with its last write.
    pub metadata: Option<String>,
}

impl StoredRow {
    pub(super) fn read(table: &Table, row: Row<'_>, arena: &Arena) -> Result<Self> {
        let (facts, (header, notes)) = (facts(row)?, row.trailer()?);
        let (mut value, mut ordered) = (whole_row(table, row, arena)?, Encoder::default());
        if !notes.is_empty() {
            field_order::restore(value, notes, &mut ordered);
            value = ordered.view();
        }
        Ok(StoredRow {
            value: value.into(),
            version: facts.version,
            modified_at_millis: facts.modified_at_millis,
            expires_at_millis: facts.expires_at_millis,
            created_at_millis: header.created_at,
            metadata: header.metadata.map(str::to_owned),
        })
    }
}

/// The row whose primary key has the values of the fields of `key`.
pub fn get(
    trees: &Trees,
    key: Value<'_>,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<Option<StoredRow>> {
    let (table, arena) = (&*trees.table, Arena::new());
    let (key, _) = key_prefix(table, key, table.key.len(), &arena)?;
    let rows = transaction.open_for_keys(&trees.names[0])?;
    let stored = transaction.tree(rows).get(&key)?.filter(|body| run.is_live(body.bytes()));
    let row = stored.as_ref().map(|body| Row { key: &key, body: body.bytes() });
    if let Some(cloud) = run.cloud {
        cloud::limits::check_key(table, &key, &arena)?;
        cloud.charge_lookup(table, row, false)?;
    }
    row.map(|row| StoredRow::read(table, row, &arena)).transpose()
}

/// The bytes and the count of the first columns of a primary key, which are the fields of `key`.
/// There must be `required` of them or more.
pub(super) fn key_prefix<'a>(
    table: &'a Table,
    key: Value<'a>,
    required: usize,
    arena: &'a Arena,
) -> Result<(Vec<u8>, usize)> {
    let (Value::Map(fields) | Value::Record(fields)) = key else {
        return Err(Error::invalid(format!("a key must be an object, not {}", describe(key))));
    };
    if let Some((name, _)) =
        fields.iter().find(|(name, _)| !table.column(name).is_some_and(Column::is_key))
    {
        let message = format!("{:?} is not in the primary key of {}", excerpt(name), table.name);
        let columns = table.key_columns().map(|column| &column.field.name);
        return Err(Error::invalid(message).suggesting(name, columns));
    }
    let (mut bytes, count) = (Vec::new(), fields.len().max(required));
    for column in table.key_columns().take(count) {
        let name = &column.field.name;
        let missing = || Error::invalid(format!("the key column {name} needs a value"));
        let value = fields.get_ignoring_case(name).ok_or_else(missing)?;
        ordered::write(column_value(column, value, Conversion::Load, arena)?, &mut bytes);
    }
    if count > table.key.len() {
        return Err(Error::invalid("the key gives a column twice"));
    }
    Ok((bytes, count))
}

/// Rows that share the first columns of their primary key, the whole shard key among them.
#[derive(Clone, Copy, Debug)]
pub struct RowRange<'a> {
    /// An object with those columns.
    pub key: Value<'a>,
    /// Bounds on the column that comes next.
    pub bounds: Option<ColumnBounds<'a>>,
    /// The [`RangeDeleted::stopped_at`] of an earlier call, to resume from. It is ignored if it is
    /// outside this range.
    pub after: Option<&'a [u8]>,
}

/// Bounds on a key column, each with whether it is included.
#[derive(Clone, Copy, Debug)]
pub struct ColumnBounds<'a> {
    /// The column's name.
    pub column: &'a str,
    /// The lowest value.
    pub low: Option<(Value<'a>, bool)>,
    /// The highest value.
    pub high: Option<(Value<'a>, bool)>,
}

impl<'a> RowRange<'a> {
    fn keys(self, table: &'a Table, arena: &'a Arena) -> Result<KeyRange> {
        let (prefix, count) = key_prefix(table, self.key, table.shard_key_len, arena)?;
        let mut range = KeyRange::with_prefix(&prefix);
        if let Some(ColumnBounds { column, low, high }) = self.bounds {
            let next = table.key_columns().nth(count).filter(|next| next.field.is_named(column));
            let next = next.ok_or_else(|| {
                Error::invalid(format!(
                    "a range must be on the key column after those given, and {:?} is not",
                    excerpt(column)
                ))
            })?;
            let end = |value, is_past: bool| {
                let mut key = prefix.clone();
                ordered::write(column_value(next, value, Conversion::Load, arena)?, &mut key);
                key.extend(is_past.then_some(AFTER_ALL));
                Ok::<_, Error>(key)
            };
            if let Some((value, is_included)) = low {
                range.start = end(value, !is_included)?;
            }
            if let Some((value, is_included)) = high {
                range.end = end(value, is_included)?;
            }
        }
        if let Some(after) = self.after.filter(|after| after.starts_with(&prefix)) {
            range.start = range.start.max([after, &[AFTER_ALL]].concat());
        }
        Ok(range)
    }
}

/// The result of deleting a [`RowRange`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeDeleted {
    /// How many rows were deleted.
    pub rows: u64,
    /// The last of them, if the bound on their size was reached.
    pub stopped_at: Option<Vec<u8>>,
}

/// Deletes the rows of `range` in order, until their sizes, each rounded up to whole KiB, reach
/// `most_kib`. In the cloud, it is their write units that count, and its own bound.
pub fn delete_range(
    trees: &Trees,
    range: RowRange<'_>,
    most_kib: usize,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<RangeDeleted> {
    let (table, mut arena) = (&*trees.table, Arena::new());
    let (keys, rows) = (range.keys(table, &arena)?, transaction.open(&trees.names[0])?);
    let (mut changes, mut batch) = (Changes::new(run.budget), Batch::default());
    let (mut kib, mut stopped_at) = (0, None);
    let units_before = run.cloud.map(|cloud| (cloud, cloud.meter.reading().write_units));
    for entry in transaction.tree(rows).scan(&keys)? {
        run.canceller.check()?;
        let entry = entry?;
        let row = Row { key: entry.key(), body: entry.value() };
        if !run.is_live(row.body) {
            continue;
        }
        arena.reset();
        batch.clear();
        let context = run.context(&arena);
        changes::replace(table, Some(row), None, &context, &mut batch)?;
        changes.extend(&batch)?;
        kib += (row.key.len() + row.body.len()).div_ceil(1024);
        let mut is_enough = kib >= most_kib;
        if let Some((cloud, before)) = units_before {
            cloud.charge_write(table, Some(row), None, false, &context)?;
            is_enough = cloud.meter.reading().write_units - before >= cloud.max_write_kb;
        }
        if is_enough {
            stopped_at = Some(row.key.to_vec());
            break;
        }
    }
    run.cloud.into_iter().for_each(|cloud| cloud.charge_read(changes.rows.max(1), true));
    let deleted = RangeDeleted { rows: changes.rows, stopped_at };
    changes.apply(trees, run, transaction).map(|()| deleted)
}
