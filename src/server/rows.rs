//! Gets, puts and deletes.

use std::sync::Arc;

use super::Answer;
use super::operation::{checked_metadata, illegal, required};
use super::values::{Adapter, UnknownFields};
use crate::engine::Connection;
use crate::exec::{
    ColumnBounds, KeyedAction, KeyedOutcome, KeyedOutcomes, KeyedWrite, RowRange, WriteCondition,
};
use crate::schema::{Table, Ttl, TtlUnit};
use crate::value::cast::{Conversion, cast};
use crate::value::text::excerpt;
use crate::value::{Arena, OwnedValue, Type, Value, compare};
use crate::wire::{Bytes, Opcode, WireRow, request, response};

pub(super) fn get(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::GetRequest,
) -> Answer<response::GetResponse> {
    let (table, arena) = (named_table(connection, table)?, Arena::new());
    let key = Adapter::new(&arena).key(given(&request.key, "a key")?, &table)?;
    let found = connection.get(&table.name, key)?.map(|row| response::FoundRow {
        modified: row.modified_at_millis,
        created: row.created_at_millis.unwrap_or(0),
        metadata: row.metadata,
        expires: row.expires_at_millis.unwrap_or(0),
        version: version_bytes(row.version),
        row: Some(WireRow(row.value)),
    });
    Ok(response::GetResponse { found })
}

pub(super) fn write(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::WriteRequest,
) -> Answer<response::WriteResponse> {
    let arena = Arena::new();
    let write = keyed_write(connection, table, request, &arena)?;
    let outcome = match connection.write_all(std::slice::from_ref(&write))? {
        KeyedOutcomes::Applied(mut outcomes) => outcomes.pop().unwrap_or_default(),
        KeyedOutcomes::Aborted(_, outcome) => outcome,
    };
    Ok(write_response(&write, outcome))
}

pub(super) fn write_all(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::WriteMultipleRequest,
) -> Answer<response::WriteMultipleResponse> {
    required(request.operations.first(), "an operation")?;
    let arena = Arena::new();
    let writes = request.operations.iter().map(|it| keyed_write(connection, table, it, &arena));
    let writes = writes.collect::<Answer<Vec<_>>>()?;
    let mut response = response::WriteMultipleResponse::default();
    match connection.write_all(&writes)? {
        KeyedOutcomes::Applied(outcomes) => {
            let results = writes.iter().zip(outcomes).map(|(write, it)| write_response(write, it));
            response.results = results.collect();
        }
        KeyedOutcomes::Aborted(position, outcome) => {
            let result = write_response(&writes[position], outcome);
            response.aborted =
                Some(response::AbortedOperation { position: position as i32, result });
        }
    }
    Ok(response)
}

pub(super) fn delete_range(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::MultiDeleteRequest,
) -> Answer<response::MultiDeleteResponse> {
    let (table, arena) = (named_table(connection, table)?, Arena::new());
    checked_metadata(request.metadata.as_deref())?;
    let adapter = Adapter::new(&arena);
    let range = RowRange {
        key: adapter.key(given(&request.key, "a key")?, &table)?,
        bounds: request.range.as_ref().map(|it| bounds(it, &table, adapter)).transpose()?,
        after: request.continuation.as_ref().map(|Bytes(key)| key.as_slice()),
    };
    // Each row counts at least 1 KiB, so this also keeps the returned count within an i32.
    let most_kib = if request.max_write_kb > 0 { request.max_write_kb } else { i32::MAX };
    let deleted = connection.delete_range(&table.name, range, most_kib as usize)?;
    Ok(response::MultiDeleteResponse {
        deleted: deleted.rows as i32,
        continuation: deleted.stopped_at.map(Bytes),
    })
}

fn bounds<'a>(
    range: &'a request::FieldRange,
    table: &'a Table,
    adapter: Adapter<'a>,
) -> Answer<ColumnBounds<'a>> {
    let ty = table.column(&range.column).map_or(&Type::Any, |column| &column.field.ty);
    let end = |end: &request::RangeEnd| -> Answer<_> {
        let value = adapter.value(given(&end.value, "a value to end its range")?, ty)?;
        Ok((cast(value, ty, Conversion::Load, adapter.arena)?, end.is_inclusive))
    };
    let [low, high] = [&range.start, &range.end].map(|it| it.as_ref().map(end).transpose());
    let (low, high) = (low?, high?);
    if let Some(((start, has_start), (end, has_end))) = low.zip(high)
        && let order = compare::order(start, end)
        && (order.is_gt() || order.is_eq() && !(has_start && has_end))
    {
        return Err(illegal("the start of a range must come before its end"));
    }
    Ok(ColumnBounds { column: &range.column, low, high })
}

pub(super) fn named_table(connection: &mut Connection, name: Option<&str>) -> Answer<Arc<Table>> {
    Ok(connection.table(required(name, "a table's name")?)?)
}

fn given<'a>(value: &'a Option<OwnedValue>, what: &str) -> Answer<Value<'a>> {
    required(value.as_ref().map(OwnedValue::get), what)
}

fn keyed_write<'a>(
    connection: &mut Connection,
    table: Option<&str>,
    request: &'a request::WriteRequest,
    arena: &'a Arena,
) -> Answer<KeyedWrite<'a>> {
    let metadata = checked_metadata(request.metadata.as_deref())?;
    let table = named_table(connection, request.table.as_deref().or(table))?;
    let opcode = required(request.opcode, "an opcode for each operation")?;
    let condition = match opcode {
        Opcode::Put | Opcode::Delete => WriteCondition::Always,
        Opcode::PutIfAbsent => WriteCondition::Absent,
        Opcode::PutIfPresent => WriteCondition::Present,
        Opcode::PutIfVersion | Opcode::DeleteIfVersion => WriteCondition::Version(version_number(
            required(request.version.as_ref(), "a version")?,
        )?),
        _ => return Err(illegal("only puts and deletes can be written together")),
    };
    let action = if matches!(opcode, Opcode::Delete | Opcode::DeleteIfVersion) {
        KeyedAction::Delete(Adapter::new(arena).key(given(&request.key, "a key")?, &table)?)
    } else {
        let is_exact = request.exact_match == Some(true);
        let unknown_fields = if is_exact { UnknownFields::Refuse } else { UnknownFields::Drop };
        let original = given(&request.row, "a row")?;
        KeyedAction::Put {
            original,
            row: Adapter { unknown_fields, arena }.row(original, &table)?,
            ttl: request.ttl.as_deref().map(ttl).transpose()?,
            keeps_expiry: request.update_ttl != Some(true),
            metadata,
        }
    };
    Ok(KeyedWrite {
        table,
        action,
        condition,
        is_required: request.abort_if_unmet == Some(true),
        returns_existing: request.return_row,
    })
}

fn write_response(write: &KeyedWrite<'_>, outcome: KeyedOutcome) -> response::WriteResponse {
    // A client that gave the matching version already has the row.
    let is_known = outcome.is_done && matches!(write.condition, WriteCondition::Version(_));
    let existing = outcome.existing.filter(|_| !is_known).map(|row| response::ExistingRow {
        row: Some(WireRow(row.value)),
        modified: row.modified_at_millis,
        created: row.created_at_millis.unwrap_or(0),
        metadata: row.metadata,
        version: version_bytes(row.version),
    });
    response::WriteResponse {
        success: Some(outcome.is_done),
        version: outcome.version.map(version_bytes),
        generated: outcome.generated,
        existing,
    }
}

/// Reads `2 DAYS` or `5 HOURS`.
fn ttl(text: &str) -> Answer<Ttl> {
    let read = || {
        let (count, unit) = text.split_once(' ')?;
        let unit = match unit.to_ascii_uppercase().as_str() {
            "DAYS" => TtlUnit::Days,
            "HOURS" => TtlUnit::Hours,
            _ => return None,
        };
        Some(Ttl { count: count.parse().ok()?, unit })
    };
    read().ok_or_else(|| illegal(format!("{:?} is not a TTL in DAYS or HOURS", excerpt(text))))
}

/// The same bytes as `row_version` gives in a query.
fn version_bytes(version: u64) -> Bytes {
    Bytes(version.to_be_bytes().into())
}

fn version_number(Bytes(bytes): &Bytes) -> Answer<u64> {
    let bytes = bytes.as_slice().try_into();
    bytes.map(u64::from_be_bytes).map_err(|_| illegal("the version did not come from this server"))
}
