//! The interface through which the shell and the transfers use a store: a [`Connection`] or a
//! [`Cluster`](crate::remote::Cluster).

mod local;
mod policy;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use policy::{Acknowledgement, Durability, Policy, SyncPolicy};

use crate::cancel::Canceller;
use crate::check::ddl::existing_table;
use crate::cloud::Units;
use crate::describe::ddl;
use crate::engine::{Connection, Options, Reply};
use crate::error::{Error, Result};
use crate::exec::{EachRow, Load, ResultRow, RowSink};
use crate::schema::{Catalog, DEFAULT_NAMESPACE, Table, TableLimits, TableName};
use crate::value::{Encoder, OwnedValue, Value};

/// A session with a store. Methods mean the same as those of [`Connection`], but a cluster has no
/// rollback: each statement, and each row of a bulk write, is committed on its own.
pub trait Backend {
    /// Runs one statement, and gives the rows of its result to `sink`.
    fn stream(&mut self, sql: &str, sink: &mut dyn RowSink) -> Result<Reply>;

    /// The plan of a statement as text.
    fn explain(&mut self, sql: &str) -> Result<String>;

    /// Calls `read` once with the schema.
    fn read_catalog(&mut self, read: &mut dyn FnMut(&dyn Catalog) -> Result<()>) -> Result<()>;

    /// The last value of the table's IDENTITY column. For a cluster it is an estimate.
    fn last_identity(&mut self, table: &Table) -> Result<Option<i128>>;

    /// Writes the row whose columns are the fields of `document`. Returns whether it replaced one.
    fn put(&mut self, table: &str, document: Value<'_>) -> Result<bool>;

    /// Calls `fill` once, and writes the rows that it loads. If it fails, none is written.
    fn load_rows(&mut self, fill: &mut dyn FnMut(&mut Load<'_>) -> Result<()>) -> Result<()>;

    /// Writes rows from another store unchanged. They must come in key order. Existing rows are
    /// overwritten only if `replace` is set.
    fn restore(&mut self, table: &Table, replace: bool, rows: RowSupplier<'_>) -> Result<()>;

    /// Gives a value to a variable.
    fn bind(&mut self, name: &str, value: OwnedValue);

    /// Removes a variable's value.
    fn unbind(&mut self, name: &str);

    /// The variables that have values, by their names without the `$`.
    fn variables(&self) -> &BTreeMap<String, OwnedValue>;

    /// Sets the default namespace for unqualified table names.
    fn set_namespace(&mut self, namespace: Option<&str>);

    /// The default namespace for unqualified table names.
    fn namespace(&self) -> Option<&str>;

    /// The clock, and the memory and threads that work on this computer may use.
    fn options(&self) -> &Options;

    /// A handle with which another thread can stop the running statement.
    fn canceller(&self) -> Canceller;

    /// The notes that statements have produced since the last call.
    fn take_notes(&mut self) -> Vec<String>;

    /// The database itself, for what only a file can do.
    fn as_file(&mut self) -> Result<&mut Connection> {
        Err(Error::invalid("this needs a database file, but the shell is connected to a cluster"))
    }

    /// Sets the timeout, consistency and durability of requests. A file needs none.
    fn set_policy(&mut self, policy: Policy);

    /// What its work has cost in the cloud since the last call.
    fn take_units(&mut self) -> Units;

    /// In the cloud, sets the limits that CREATE TABLE gives to root tables.
    fn set_new_table_limits(&mut self, limits: TableLimits);

    /// In the cloud, changes the limits of a root table.
    fn set_limits(&mut self, table: &TableName, limits: TableLimits) -> Result<()>;

    /// Lets the statements that follow share one commit, if the store can.
    fn begin_group(&mut self) {}

    /// Whether there are results that must not be reported before the group is committed.
    fn has_uncommitted(&self) -> bool {
        false
    }

    /// Ends the group.
    fn commit_group(&mut self) -> Result<()> {
        Ok(())
    }

    /// Ends the group, and closes the file until the next statement.
    fn release(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Supplies rows to [`Backend::restore`]: the fields of each, and its expiry in hours since 1970.
pub type RowSupplier<'s> =
    &'s mut dyn FnMut(&mut dyn FnMut(Value<'_>, Option<u32>) -> Result<()>) -> Result<()>;

impl dyn Backend + '_ {
    /// Runs `work`, which only reads. On a file, all its statements see one snapshot.
    pub fn in_snapshot<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Backend) -> Result<T>,
    ) -> Result<T> {
        match self.as_file() {
            Ok(file) => work(&mut *file.snapshot()?),
            Err(_) => work(self),
        }
    }

    /// Runs `work`. On a file, its changes are kept only if it succeeds, and then all together.
    pub fn in_transaction<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Backend) -> Result<T>,
    ) -> Result<T> {
        let Ok(file) = self.as_file() else { return work(self) };
        let mut transaction = file.transaction()?;
        let value = work(&mut *transaction)?;
        transaction.commit().map(|()| value)
    }

    /// Calls `read` with the schema.
    pub fn with_catalog<T>(&mut self, read: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T> {
        let (mut read, mut result) = (Some(read), None);
        self.read_catalog(&mut |catalog| {
            read.take().map(|read| read(catalog)).transpose().map(|it| result = it)
        })?;
        result.ok_or_else(never_called)
    }

    /// Writes the rows that `fill` loads. If it fails, none is written.
    pub fn load<T>(&mut self, fill: impl FnOnce(&mut Load<'_>) -> Result<T>) -> Result<T> {
        let (mut fill, mut result) = (Some(fill), None);
        self.load_rows(&mut |load| {
            fill.take().map(|fill| fill(load)).transpose().map(|it| result = it)
        })?;
        result.ok_or_else(never_called)
    }

    /// The definition of the table `name` or `namespace:name`.
    pub fn table(&mut self, name: &str) -> Result<Arc<Table>> {
        let name = TableName::parse(name, self.namespace());
        self.with_catalog(|catalog| existing_table(&name, catalog))
    }

    /// Runs one statement, and gives each row of its result to `each` as a record.
    pub fn each_row(&mut self, sql: &str, each: EachRow<'_>) -> Result<Reply> {
        self.stream(sql, &mut RecordAdapter::new(each))
    }

    /// The first column of the last row that `sql` returns; NULL if there is none.
    pub fn single_value(&mut self, sql: &str) -> Result<OwnedValue> {
        let mut value = Value::Null.into();
        self.each_row(sql, &mut |row| {
            value = first_field(row).into();
            Ok(())
        })?;
        Ok(value)
    }
}

fn never_called() -> Error {
    Error::invalid("the store did not do what it was asked to")
}

/// The value of the first field of a record.
pub fn first_field(record: Value<'_>) -> Value<'_> {
    match record {
        Value::Record(fields) => fields.values().next().unwrap_or(Value::Null),
        _ => Value::Null,
    }
}

/// Passes the rows of a result on as records.
pub struct RecordAdapter<'r> {
    each: EachRow<'r>,
    encoder: Encoder,
}

impl<'r> RecordAdapter<'r> {
    /// A sink that gives its rows to `each`.
    pub fn new(each: EachRow<'r>) -> Self {
        RecordAdapter { each, encoder: Encoder::default() }
    }
}

impl RowSink for RecordAdapter<'_> {
    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        row.encode(&mut self.encoder);
        (self.each)(self.encoder.view())
    }
}

/// The query for `columns` of every row of the table `name`, which it calls `$t`, whatever the
/// current namespace is.
pub fn select_from(name: &TableName, columns: &str) -> String {
    format!("SELECT {columns} FROM {} $t", ddl::table_name(&full_name(name)))
}

/// The query for everything needed to rewrite each row: its fields and its expiry.
pub fn select_whole_rows(name: &TableName) -> String {
    select_from(name, "$t AS fields, expiration_time_millis($t) AS expiry")
}

/// The fields in a result of [`select_whole_rows`], and when they expire, in milliseconds since
/// 1970; 0 is never.
pub fn whole_row_of<'v>(result: impl Iterator<Item = (&'v str, Value<'v>)>) -> (Value<'v>, i64) {
    let mut values = result.map(|(_, value)| value);
    (values.next().unwrap_or(Value::Null), values.next().and_then(Value::as_i64).unwrap_or(0))
}

/// The error for a result of [`select_whole_rows`] that has no fields.
pub fn not_a_row() -> Error {
    Error::invalid("the store returned something that is not a row")
}

/// `name` with its namespace spelt out, even if that is the default one.
pub fn full_name(name: &TableName) -> TableName {
    let namespace = name.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    TableName { namespace: Some(namespace.to_owned()), ..name.clone() }
}

/// The primary key of `row` as a JSON object, for messages.
pub fn key_text(table: &Table, row: Value<'_>) -> String {
    let names = table.key_columns().map(|column| column.field.name.as_str());
    let mut encoder = Encoder::default();
    let key = encoder.begin_record();
    encoder.fill(key, names.filter_map(|name| Some((name, row.field(name)?))));
    encoder.view().to_string()
}

/// `count` with "row" or "rows".
pub fn row_count(count: u64) -> String {
    format!("{count} {}", if count == 1 { "row" } else { "rows" })
}
