//! Checking and encoding the rows of a [`Load`](super::Load), on any thread.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::new_row::{RowInput, RowMaker, column_value, next_identity};
use crate::cloud;
use crate::codec::{Row, RowHeader, write_row};
use crate::error::{Error, Result};
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::schema::{Column, Identity, Table};
use crate::spill::{Batch, Record};
use crate::sync::lock;
use crate::value::cast::Conversion;
use crate::value::{Arena, Value, ordered};

/// The last value of a table's IDENTITY column. Each load has its own, which identifies it.
pub(super) type SharedSequence = Arc<Mutex<Option<i128>>>;

/// Rows that the [`RowBuilder`]s of one [`TableLoad`](super::TableLoad) have made, which no other
/// load takes.
#[derive(Clone, Debug, Default)]
pub struct RowBatch {
    rows: Batch,
    load: Option<SharedSequence>,
    /// Whether the keys are placeholders, for [`generate_keys`] to replace.
    pub(super) lacks_keys: bool,
}

impl RowBatch {
    /// The encoded rows.
    #[doc(hidden)]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.rows.iter()
    }

    /// The bytes taken.
    pub fn size(&self) -> usize {
        self.rows.size()
    }

    /// Removes all rows.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.lacks_keys = false;
    }

    #[inline]
    pub(super) fn of_load(&self, load: &SharedSequence) -> Result<&Batch> {
        match self.rows.is_empty() || self.load.as_ref().is_some_and(|it| Arc::ptr_eq(it, load)) {
            true => Ok(&self.rows),
            false => Err(Error::invalid("the rows were built for another load")),
        }
    }

    #[inline]
    fn for_builder(&mut self, builder: &RowBuilder) -> Result<&mut Batch> {
        if self.of_load(&builder.sequence)?.is_empty() {
            (self.load, self.lacks_keys) =
                (Some(Arc::clone(&builder.sequence)), builder.defers_keys);
        }
        Ok(&mut self.rows)
    }
}

/// Checks and encodes rows for a [`TableLoad`](super::TableLoad). Values are converted as for JSON
/// text.
pub struct RowBuilder {
    pub(super) table: Arc<Table>,
    pub(super) header: RowHeader<'static>,
    pub(super) sequence: SharedSequence,
    /// Whether it leaves the IDENTITY key to be generated when the rows are written.
    pub(super) defers_keys: bool,
    /// Whether rows must be within the limits of Oracle's cloud.
    pub(super) is_cloud: bool,
    pub(super) arena: Arena,
}

impl fmt::Debug for RowBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RowBuilder").field("table", &self.table.name).finish_non_exhaustive()
    }
}

impl RowBuilder {
    /// Makes the next rows expire at `hour` since 1970, or never, whatever the table's TTL.
    pub fn set_expiry(&mut self, hour: Option<u32>) {
        self.header.expiry = hour;
    }

    /// Adds the row whose columns are the fields of `document`.
    pub fn add_document(&mut self, document: Value<'_>, rows: &mut RowBatch) -> Result<()> {
        self.arena.reset();
        let mut given = RowInput::nothing(&self.table, &self.arena);
        given.add_fields(&self.table, document, &self.arena)?;
        self.add(given, rows)
    }

    /// Adds the row with these values in the table's columns; [`Value::Empty`] gives none.
    pub fn add_columns(&mut self, values: &[Value<'_>], rows: &mut RowBatch) -> Result<()> {
        self.arena.reset();
        let given = RowInput::nothing(&self.table, &self.arena);
        given.columns.iter_mut().zip(values).for_each(|(column, value)| *column = *value);
        self.add(given, rows)
    }

    fn add<'a>(&'a self, given: RowInput<'a>, rows: &mut RowBatch) -> Result<()> {
        let (table, arena) = (&*self.table, &self.arena);
        if self.defers_keys && given.columns[table.key[0].column] != Value::Empty {
            return Err(Error::invalid("a row that gives its IDENTITY must be built in order"));
        }
        let is_shared = !self.defers_keys && table.identity().is_some();
        let (mut shared, mut private) = (is_shared.then(|| lock(&self.sequence)), None);
        let sequence = shared.as_deref_mut().unwrap_or(&mut private);
        let mut maker = RowMaker { table, rule: Conversion::Load, sequence, restores: true };
        rows.for_builder(self)?.write(|out| {
            let start = out.len();
            let slots = maker.make(given, arena, out)?;
            let key_end = out.len();
            write_row(self.header, slots, out)?;
            // Checked here, where the caller knows which line of its file this is.
            let row = Row { key: &out[start..key_end], body: &out[key_end..] };
            let context = CallContext {
                arena,
                now_millis: self.header.modified_at,
                arithmetic: Default::default(),
                canceller: None,
            };
            for index in &table.indexes {
                index_entries(table, index, row, &context)?;
            }
            if self.is_cloud {
                cloud::limits::check_row(table, row, &context)?;
            }
            Ok(Some(key_end))
        })
    }
}

/// The IDENTITY column of `table`, if it is the whole key, and so not in the body of a row.
pub(super) fn identity_key(table: &Table) -> Option<(&Column, &Identity)> {
    table.identity().filter(|(column, _)| column.is_key() && table.key.len() == 1)
}

/// `rows` with the next values of `sequence` as their keys.
pub(super) fn generate_keys(
    table: &Table,
    sequence: &SharedSequence,
    rows: &Batch,
) -> Result<Batch> {
    let Some((column, identity)) = identity_key(table) else { return Ok(rows.clone()) };
    let (name, arena, mut last) = (&column.field.name, Arena::new(), lock(sequence));
    let mut keyed = Batch::with_capacity(rows.size() + rows.size() / 4);
    for row in rows.iter() {
        let next =
            next_identity(identity, &mut last, &arena).map_err(|error| error.within(name))?;
        let next = column_value(column, next, Conversion::Load, &arena)?;
        table.key[0].check(name, next)?;
        keyed.write(|out| {
            ordered::write(next, out);
            let key_end = out.len();
            out.extend_from_slice(row.payload);
            Ok(Some(key_end))
        })?;
    }
    Ok(keyed)
}
