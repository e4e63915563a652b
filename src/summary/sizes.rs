//! The sizes of rows, and their distribution over shard keys.

use std::sync::Arc;

use super::{count, record};
use crate::exec::ResultRow;
use crate::schema::Table;
use crate::value::{Encoder, OwnedValue, Value};

pub(super) struct Sizes {
    table: Option<Arc<Table>>,
    rows: u64,
    bytes: u64,
    largest: usize,
    largest_key: Encoder,
    shard_keys: u64,
    /// The rows of a shard key come one after another, from a file and from a cluster alike.
    current: ShardKey,
    heaviest: ShardKey,
    scratch: Encoder,
}

#[derive(Default)]
struct ShardKey {
    key: Encoder,
    rows: u64,
}

impl Sizes {
    pub fn new(table: Option<Arc<Table>>) -> Self {
        let (largest_key, current, heaviest, scratch) = Default::default();
        Sizes {
            table,
            rows: 0,
            bytes: 0,
            largest: 0,
            largest_key,
            shard_keys: 0,
            current,
            heaviest,
            scratch,
        }
    }

    #[inline]
    pub fn add(&mut self, row: ResultRow<'_>) {
        let is_largest = row.size() > self.largest;
        self.largest = self.largest.max(row.size());
        (self.rows, self.bytes) = (self.rows + 1, self.bytes + row.size() as u64);
        let Some(table) = &self.table else { return };
        if is_largest {
            write_key(table, table.key.len(), row, &mut self.largest_key);
        }
        if table.shard_key_len == table.key.len() {
            self.shard_keys += 1;
            return;
        }
        write_key(table, table.shard_key_len, row, &mut self.scratch);
        if self.scratch.bytes() != self.current.key.bytes() {
            self.end_shard_key();
            std::mem::swap(&mut self.current.key, &mut self.scratch);
            self.shard_keys += 1;
        }
        self.current.rows += 1;
    }

    fn end_shard_key(&mut self) {
        if self.current.rows > self.heaviest.rows {
            std::mem::swap(&mut self.current, &mut self.heaviest);
        }
        self.current.rows = 0;
    }

    pub fn finish(mut self) -> OwnedValue {
        self.end_shard_key();
        let sizes = [
            ("rows", count(self.rows)),
            ("bytes", count(self.bytes)),
            ("largest_row", count(self.largest as u64)),
        ];
        let Some(table) = &self.table else { return record(sizes) };
        let name = table.name.to_string();
        let keys = [
            ("largest_key", key_or_null(&self.largest_key)),
            ("shard_keys", count(self.shard_keys)),
            // Where the shard key is the whole key, each has one row, and none is the heaviest.
            ("heaviest_key", key_or_null(&self.heaviest.key)),
            ("heaviest_rows", count(self.heaviest.rows.max(self.rows.min(1)))),
        ];
        record([("table", Value::String(&name))].into_iter().chain(sizes).chain(keys))
    }
}

/// Makes `out` hold a record of the first `length` columns of the key of `row`.
fn write_key(table: &Table, length: usize, row: ResultRow<'_>, out: &mut Encoder) {
    out.clear();
    let record = out.begin_record();
    let columns = table.key_columns().take(length);
    out.fill(record, columns.filter_map(|key| row.iter().find(|it| it.0 == key.field.name)));
}

fn key_or_null(key: &Encoder) -> Value<'_> {
    if key.bytes().is_empty() { Value::Null } else { key.view() }
}
