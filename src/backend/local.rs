//! A database file as a back end.

use std::collections::BTreeMap;

use super::{Backend, RowSupplier};
use crate::cancel::Canceller;
use crate::cloud::Units;
use crate::engine::{Connection, Options, Reply};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Load, RowBatch, RowSink};
use crate::schema::{Catalog, CloudSettings, Table, TableLimits, TableName};
use crate::value::{OwnedValue, Value};

/// The bytes of rows that are written at a time.
const BATCH_BYTES: usize = 1 << 20;

impl Backend for Connection {
    #[inline]
    fn stream(&mut self, sql: &str, sink: &mut dyn RowSink) -> Result<Reply> {
        let variables = std::mem::take(&mut self.shell_variables);
        let reply = Connection::stream(self, sql, &variables, sink);
        self.shell_variables = variables;
        reply
    }

    fn explain(&mut self, sql: &str) -> Result<String> {
        Connection::explain(self, sql)
    }

    fn read_catalog(&mut self, read: &mut dyn FnMut(&dyn Catalog) -> Result<()>) -> Result<()> {
        self.with_catalog(read)
    }

    fn last_identity(&mut self, table: &Table) -> Result<Option<i128>> {
        Connection::last_identity(self, table)
    }

    fn put(&mut self, table: &str, document: Value<'_>) -> Result<bool> {
        Connection::put(self, table, document)
    }

    fn load_rows(&mut self, fill: &mut dyn FnMut(&mut Load<'_>) -> Result<()>) -> Result<()> {
        self.load(fill)
    }

    fn restore(&mut self, table: &Table, replace: bool, rows: RowSupplier<'_>) -> Result<()> {
        self.load(|load| {
            let mut target = load.table(&super::full_name(&table.name).to_string())?;
            let (mut builder, mut batch) = (target.builder(), RowBatch::default());
            rows(&mut |fields, expiry| {
                builder.set_expiry(expiry);
                builder.add_document(fields, &mut batch)?;
                if batch.size() >= BATCH_BYTES {
                    target.write(&batch)?;
                    batch.clear();
                }
                Ok(())
            })?;
            target.write(&batch)?;
            if target.finish()?.replaced > 0 && !replace {
                let message = format!("another process has written to {} meanwhile", table.name);
                return Err(Error::new(ErrorKind::Busy, message));
            }
            Ok(())
        })
    }

    fn bind(&mut self, name: &str, value: OwnedValue) {
        self.shell_variables.set(name, value);
    }

    fn unbind(&mut self, name: &str) {
        self.shell_variables.remove(name);
    }

    fn variables(&self) -> &BTreeMap<String, OwnedValue> {
        self.shell_variables.by_name()
    }

    fn set_policy(&mut self, policy: super::Policy) {
        self.configure(|options| {
            options.update_limit = policy.update_limit;
            options.cloud.iter_mut().for_each(|cloud| cloud.is_absolute = !policy.is_eventual);
        });
    }

    fn take_units(&mut self) -> Units {
        Connection::take_units(self)
    }

    fn set_new_table_limits(&mut self, limits: TableLimits) {
        self.configure(|options| {
            options.cloud.iter_mut().for_each(|cloud| cloud.new_tables.limits = Some(limits));
        });
    }

    fn set_limits(&mut self, table: &TableName, limits: TableLimits) -> Result<()> {
        self.set_cloud_settings(table, CloudSettings { limits: Some(limits), ..Default::default() })
    }

    fn set_namespace(&mut self, namespace: Option<&str>) {
        Connection::set_namespace(self, namespace);
    }

    fn namespace(&self) -> Option<&str> {
        Connection::namespace(self)
    }

    fn options(&self) -> &Options {
        Connection::options(self)
    }

    fn canceller(&self) -> Canceller {
        Connection::canceller(self)
    }

    fn take_notes(&mut self) -> Vec<String> {
        Connection::take_notes(self)
    }

    fn as_file(&mut self) -> Result<&mut Connection> {
        Ok(self)
    }

    fn begin_group(&mut self) {
        Connection::begin_group(self);
    }

    fn has_uncommitted(&self) -> bool {
        Connection::has_uncommitted(self)
    }

    fn commit_group(&mut self) -> Result<()> {
        Connection::commit_group(self)
    }

    fn release(&mut self) -> Result<()> {
        Connection::release(self)
    }
}
