//! How many bytes rows and keys take in Oracle's store.
//!
//! The figures were fitted to `row_storage_size` and to the refusals of the simulator. The store's
//! own overhead varies by a few bytes from one write to the next.

use crate::codec::{Row, damaged};
use crate::error::Result;
use crate::schema::{Column, Generator, Index, Table};
use crate::value::{Arena, Field, Type, Value, ordered};

/// What the store adds to every row, to one that expires, and to its key for each parent table.
const ROW_OVERHEAD: usize = 60;
const EXPIRY_BYTES: usize = 4;
const PARENT_BYTES: usize = 3;

/// What it adds to a row whose key has several columns, and to one that has replaced another.
const COMPOUND_KEY_BYTES: usize = 5;
const REPLACEMENT_BYTES: usize = 7;

/// The KB that reading or writing `row` is charged as.
pub fn row_kb(table: &Table, row: Row<'_>) -> Result<u64> {
    let arena = Arena::new();
    let parents = table.name.path.matches('.').count();
    let key = key_bytes(table, row.key, &arena)? + table.key.len() + PARENT_BYTES * parents;
    let header = row.header()?;
    let overhead = ROW_OVERHEAD
        + EXPIRY_BYTES * usize::from(header.expiry.is_some())
        + COMPOUND_KEY_BYTES * usize::from(table.key.len() > 1)
        + REPLACEMENT_BYTES * usize::from(header.created_at != Some(header.modified_at));
    // The key is stored twice: with the row, and in the tree that finds it.
    let bytes = overhead + 2 * key + value_bytes(table, row, &arena)?;
    Ok(bytes.div_ceil(1024) as u64)
}

/// The size of a primary key, or of its first columns. Oracle stores each as text that sorts.
pub(super) fn key_bytes(table: &Table, mut key: &[u8], arena: &Arena) -> Result<usize> {
    let mut bytes = 0;
    for (part, column) in table.key.iter().zip(table.key_columns()) {
        let Some(encoded) = ordered::split(&mut key) else { break };
        bytes += match ordered::decode(encoded, &column.field.ty, arena).ok_or_else(damaged)? {
            Value::String(_) if is_uuid(column) => 19,
            Value::String(text) => text.len(),
            Value::Integer(_) => part.size.map_or(5, usize::from),
            Value::Float(_) => 5,
            Value::Long(_) | Value::Double(_) => 10,
            // A character holds seven bits.
            other => (atom_bytes(other) * 8).div_ceil(7),
        };
    }
    Ok(bytes)
}

/// The size of an entry of `index`, without the primary key that follows it.
pub(super) fn index_key_bytes(index: &Index, mut entry: &[u8], arena: &Arena) -> usize {
    let sizes = index.fields.iter().map_while(|field| {
        let encoded = ordered::split(&mut entry)?;
        let value = ordered::decode(encoded, &field.key_type, arena);
        let type_tag = usize::from(matches!(field.key_type, Type::AnyAtomic | Type::AnyJsonAtomic));
        Some(type_tag + value.map_or(encoded.len(), atom_bytes))
    });
    sizes.sum()
}

/// The size of a row without its key.
pub(super) fn value_bytes<'a>(table: &'a Table, row: Row<'a>, arena: &'a Arena) -> Result<usize> {
    let metadata = row.header()?.metadata.map_or(0, |text| with_length(text.len()));
    if let Some(document) = table.document() {
        return Ok(1 + metadata + json_bytes(row.column(document, arena)?, DOCUMENT));
    }
    let columns = table.columns.iter().filter(|column| !column.is_key()).map(|column| {
        Ok(match row.column(column, arena)? {
            Value::String(_) if is_uuid(column) => 18,
            value => field_bytes(value, &column.field),
        })
    });
    Ok(2 + metadata + columns.sum::<Result<usize>>()?)
}

fn is_uuid(column: &Column) -> bool {
    matches!(column.generator, Some(Generator::Uuid { .. }))
}

fn field_bytes(value: Value<'_>, field: &Field) -> usize {
    usize::from(field.nullable) + typed_bytes(value, &field.ty)
}

/// Typed values are stored as in Avro: without names or tags.
fn typed_bytes(value: Value<'_>, ty: &Type) -> usize {
    let counted = |count: usize| if count == 0 { 1 } else { zigzag_bytes(count as i64) + 1 };
    match (value, ty) {
        (Value::Null | Value::Empty, _) => 0,
        (_, Type::Json) => with_length(json_bytes(value, JSON_COLUMN)),
        (Value::Integer(number), _) => zigzag_bytes(number.into()),
        (Value::Long(number), _) => zigzag_bytes(number),
        (Value::Binary(bytes), Type::FixedBinary(_)) => bytes.len(),
        (Value::String(_) | Value::Binary(_) | Value::Number(_) | Value::Timestamp(_), _) => {
            with_length(atom_bytes(value))
        }
        (Value::Array(elements), Type::Array(ty)) => {
            counted(elements.len()) + elements.iter().map(|it| typed_bytes(it, ty)).sum::<usize>()
        }
        (Value::Map(entries), Type::Map(ty)) => {
            let each = entries.iter().map(|(key, it)| with_length(key.len()) + typed_bytes(it, ty));
            counted(entries.len()) + each.sum::<usize>()
        }
        (Value::Record(values), Type::Record(fields)) => {
            values.values().zip(fields.iter()).map(|(it, field)| field_bytes(it, field)).sum()
        }
        _ => atom_bytes(value),
    }
}

/// The bytes that stand before the contents of an array and of an object.
#[derive(Clone, Copy)]
struct ContainerOverhead {
    array: usize,
    object: usize,
}

const JSON_COLUMN: ContainerOverhead = ContainerOverhead { array: 3, object: 2 };
const DOCUMENT: ContainerOverhead = ContainerOverhead { array: 8, object: 8 };

/// JSON is stored with a tag before each value.
fn json_bytes(value: Value<'_>, headers: ContainerOverhead) -> usize {
    let text_bytes = |text: &str| packed_bytes(text.len() as i64) + text.len();
    1 + match value {
        Value::Array(elements) => {
            headers.array + elements.iter().map(|it| json_bytes(it, headers)).sum::<usize>()
        }
        Value::Map(fields) | Value::Record(fields) => {
            let each = fields.iter().map(|(name, it)| text_bytes(name) + json_bytes(it, headers));
            headers.object + each.sum::<usize>()
        }
        Value::String(text) => text_bytes(text),
        Value::Number(_) => 1 + atom_bytes(value),
        _ => atom_bytes(value),
    }
}

/// The size of an atomic value, without any tag or length.
fn atom_bytes(value: Value<'_>) -> usize {
    match value {
        Value::Boolean(_) => 1,
        Value::Integer(number) => packed_bytes(number.into()),
        Value::Long(number) => packed_bytes(number),
        Value::Enum(position, _) => packed_bytes(position.into()),
        Value::Float(_) => 4,
        Value::Double(_) => 8,
        Value::Number(text) => {
            let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
            let significant = mantissa.trim_matches(['-', '0', '.']);
            2 + significant.bytes().filter(u8::is_ascii_digit).count().div_ceil(2)
        }
        Value::String(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        // The seconds take 38 bits, and each digit after them ten thirds of a bit.
        Value::Timestamp(time) => (38 + (10 * usize::from(time.precision)).div_ceil(3)).div_ceil(8),
        _ => 0,
    }
}

fn with_length(bytes: usize) -> usize {
    zigzag_bytes(bytes as i64) + bytes
}

/// Seven bits to a byte, one of which is the sign.
fn zigzag_bytes(number: i64) -> usize {
    (65 - (number ^ number >> 63).leading_zeros() as usize).div_ceil(7)
}

/// One byte for a small number, or else a length and whole bytes.
fn packed_bytes(number: i64) -> usize {
    match number.unsigned_abs().checked_sub(120) {
        None => 1,
        Some(excess) => 1 + (64 - excess.leading_zeros() as usize).div_ceil(8).max(1),
    }
}
