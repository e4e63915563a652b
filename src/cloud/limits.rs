//! The service's limits on rows and requests. No tenancy can have them raised.

use super::sizes::{index_key_bytes, key_bytes, value_bytes};
use super::{Cloud, no_namespaces};
use crate::codec::Row;
use crate::error::{CloudLimit, Error, ErrorKind, Result};
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::plan::{Pipeline, Plan, Work};
use crate::schema::{Index, Table};
use crate::value::Arena;

/// The bytes of a primary key, and of an index's key.
pub const KEY_BYTES: usize = 64;

/// The bytes of a row without its key.
pub const ROW_BYTES: usize = 512 << 10;

/// The characters of a statement on rows. An INSERT may have a row's worth more.
pub const QUERY_CHARACTERS: usize = 10 << 10;

/// The operations of a write-multiple.
pub const BATCH_OPERATIONS: usize = 50;

/// The bytes of a request about rows.
pub const REQUEST_BYTES: usize = 2 << 20;

/// The bytes of a write-multiple.
pub const BATCH_REQUEST_BYTES: usize = 25 << 20;

/// The bytes of a request about tables.
pub const TABLE_REQUEST_BYTES: usize = 1 << 20;

/// The KB that one request may read, and that it may write.
pub const REQUEST_KB: u64 = 2048;

/// The usage records that one request may ask for.
pub const USAGE_RECORDS: usize = 42_791;

/// The error for `what`, which has `size` where the cloud allows `most`.
pub fn exceeded(limit: CloudLimit, what: &str, size: usize, most: usize) -> Error {
    let unit = if limit == CloudLimit::BatchLength { "operations" } else { "bytes" };
    let message = format!("{what} has {size} {unit}, and the cloud allows {most}");
    Error::new(ErrorKind::CloudLimit(limit), message)
}

/// Refuses a primary key, or the first columns of one, that is too long.
pub fn check_key(table: &Table, key: &[u8], arena: &Arena) -> Result<()> {
    match key_bytes(table, key, arena)? {
        ..=KEY_BYTES => Ok(()),
        size => Err(exceeded(CloudLimit::KeySize, "the primary key", size, KEY_BYTES)
            .with_hint("a string counts its bytes, an INTEGER 5 and a LONG 10")),
    }
}

/// Refuses a row that is too large, or one of whose keys is.
pub fn check_row<'a>(table: &'a Table, row: Row<'a>, context: &CallContext<'a>) -> Result<()> {
    check_key(table, row.key, context.arena)?;
    let size = value_bytes(table, row, context.arena)?;
    if size > ROW_BYTES {
        return Err(exceeded(CloudLimit::RowSize, "the row", size, ROW_BYTES));
    }
    check_index_keys(table, table.indexes.iter(), row, context)
}

/// Refuses a row whose key in one of `indexes` is too long.
pub fn check_index_keys<'a>(
    table: &'a Table,
    indexes: impl Iterator<Item = &'a Index>,
    row: Row<'a>,
    context: &CallContext<'a>,
) -> Result<()> {
    for index in indexes {
        let entries = index_entries(table, index, row, context)?.iter();
        let size = entries.map(|it| index_key_bytes(index, it, context.arena)).max().unwrap_or(0);
        if size > KEY_BYTES {
            let what = format!("the key in index {}", index.name);
            return Err(exceeded(CloudLimit::KeySize, &what, size, KEY_BYTES));
        }
    }
    Ok(())
}

/// Refuses a statement on rows that is too long, or names a table in a namespace.
pub fn check_statement(sql: &str, plan: &Plan) -> Result<()> {
    let (inserted_into, most) = match &plan.work {
        Work::Insert(trees, _) => (Some(&*trees.table), QUERY_CHARACTERS + ROW_BYTES),
        _ => (None, QUERY_CHARACTERS),
    };
    let mut tables = plan.pipelines().map(Pipeline::table).chain(inserted_into);
    if tables.any(|table| table.name.namespace.is_some()) {
        return Err(no_namespaces());
    }
    let length = sql.encode_utf16().count();
    if length > most {
        let message = format!("the statement has {length} characters, and the cloud allows {most}");
        return Err(
            Error::new(ErrorKind::Limit, message).with_hint("pass long values as bind variables")
        );
    }
    Ok(())
}

impl Cloud {
    /// Refuses to go on with an UPDATE that has written `kb`.
    pub fn check_update(&self, kb: u64) -> Result<()> {
        if kb <= self.max_write_kb {
            return Ok(());
        }
        let message = format!("one UPDATE may write at most {} KB in the cloud", self.max_write_kb);
        Err(Error::new(ErrorKind::Limit, message)
            .with_hint("narrow the WHERE clause, and run it for each part"))
    }
}
