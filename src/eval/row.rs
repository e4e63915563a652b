//! A row as a whole: as one value, as its slots, and the facts about it.

use super::{Evaluator, index_entries};
use crate::check::Op;
use crate::codec::Row;
use crate::error::Result;
use crate::functions::RowFacts;
use crate::schema::{Place, Table};
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Arena, Value, scratch};

impl<'a> Evaluator<'a> {
    pub(super) fn of_row(&mut self, op: &'a Op) -> Result<Value<'a>> {
        let Some(row) = op.source().and_then(|source| self.scope.row(source)) else {
            return Ok(Value::Null);
        };
        match op {
            Op::RowProperty(_, property) => property.value(&facts(row)?, &self.context()),
            Op::Row(_, table) => whole_row(table, row, self.arena),
            Op::IndexSize(_, table, index) => {
                let entries = index_entries(table, index, row, &self.context())?;
                Ok(Value::integral(entries.iter().map(|entry| entry.len() as i64).sum()))
            }
            _ => Ok(Value::Null),
        }
    }
}

/// The row's metadata, for functions such as `expiration_time`.
pub fn facts(row: Row<'_>) -> Result<RowFacts<'_>> {
    let header = row.header()?;
    Ok(RowFacts {
        expires_at_millis: header.expiry.map(|hour| i64::from(hour) * HOUR_MILLIS),
        created_at_millis: header.created_at,
        metadata: header.metadata,
        modified_at_millis: header.modified_at,
        version: header.version,
        stored_bytes: row.key.len() + row.body.len(),
    })
}

/// A record of the columns or, for a JSON collection, a map of the key and the document's fields.
pub fn whole_row<'a>(table: &'a Table, row: Row<'a>, arena: &'a Arena) -> Result<Value<'a>> {
    scratch::build_value(arena, |out| {
        let mut whole = if table.json_collection { out.begin_map() } else { out.begin_record() };
        for column in &table.columns {
            out.field(&mut whole, &column.field.name).value(row.column(column, arena)?);
        }
        match row.slot(0)? {
            Some(Value::Map(document)) if table.json_collection => out.fill(whole, document.iter()),
            _ => out.end(whole),
        }
        Ok(())
    })
}

/// The slot values for rewriting `row`: nothing for a dropped column, and the default for one added
/// since.
pub fn stored_values<'a>(
    table: &'a Table,
    row: Row<'a>,
    arena: &'a Arena,
) -> Result<&'a mut [Value<'a>]> {
    let slots = arena.alloc_slice_fill_copy(table.slots, Value::Null);
    for column in table.columns.iter().chain(table.document()) {
        if let Place::Stored(slot) = column.place
            && let Some(slot) = slots.get_mut(slot)
        {
            *slot = row.column(column, arena)?;
        }
    }
    Ok(slots)
}
