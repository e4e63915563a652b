//! Imports into a cluster. A cluster cannot undo one, so the rows first go into a throwaway
//! database with the same tables. That checks them all, and sorts them by their shard keys.

use std::cell::RefCell;
use std::sync::Arc;

use super::Cluster;
use super::upload::{Expiry, Upload, Uploaded, refuse_counters};
use crate::backend::{Backend, not_a_row, row_count, select_from, select_whole_rows, whole_row_of};
use crate::check::ddl::existing_table;
use crate::engine::Connection;
use crate::error::{Error, Result};
use crate::exec::{Load, RowBatch};
use crate::schema::{Column, Generated, Generator, Identity, Table, TableName};
use crate::storage::Location;
use crate::value::cast::{Conversion, cast};
use crate::value::decimal::whole_number;
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Arena, Encoder, Type, Value};

/// Only the cluster can generate an IDENTITY value. Until then a row has a placeholder, counted up
/// from a number too low for any real row.
const FIRST_PLACEHOLDER: i128 = i128::MIN / 2;
const LAST_STAND_IN: i128 = FIRST_PLACEHOLDER / 2;

impl Cluster {
    pub(super) fn import(
        &mut self,
        fill: &mut dyn FnMut(&mut Load<'_>) -> Result<()>,
    ) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let file = Location::File(folder.path().join("import.redb"));
        let (mut staged, tables) = self.stage(file, fill)?;
        let mut done = Vec::new();
        for table in &tables {
            let Uploaded { rows, replaced } = self.send(&mut staged, table).map_err(|error| {
                if done.is_empty() {
                    error
                } else {
                    error.within(format_args!("after {}", done.join(", ")))
                }
            })?;
            done.extend((rows > 0).then(|| format!("all {} for {}", row_count(rows), table.name)));
            self.notes.extend((replaced > 0).then(|| {
                format!("In {}, {} replaced a row of the cluster.", table.name, row_count(replaced))
            }));
        }
        Ok(())
    }

    pub(super) fn put_one(&self, name: &str, document: Value<'_>) -> Result<bool> {
        let (mut staged, tables) = self.stage(Location::Memory, &mut |load| {
            let (mut table, mut row) = (load.table(name)?, RowBatch::default());
            table.builder().add_document(document, &mut row)?;
            table.write(&row).and_then(|()| table.finish()).map(drop)
        })?;
        tables.iter().try_fold(false, |_, table| Ok(self.send(&mut staged, table)?.replaced > 0))
    }

    /// A database with the rows that `fill` loads, all checked, and the cluster's tables for them.
    fn stage(
        &self,
        location: Location,
        fill: &mut dyn FnMut(&mut Load<'_>) -> Result<()>,
    ) -> Result<(Connection, Vec<Arc<Table>>)> {
        if self.options.read_only {
            return Err(crate::engine::read_only());
        }
        let mut staged = Connection::with_options(location, self.options.clone());
        staged.set_canceller(self.canceller());
        staged.set_namespace(self.namespace());
        let tables = RefCell::new(Vec::new());
        let define = |name: &TableName| {
            let table = existing_table(name, &self.catalog())?;
            tables.borrow_mut().push(Arc::clone(&table));
            Ok(with_placeholders(&table))
        };
        staged.load_defining(Some(&define), fill)?;
        let tables = tables.into_inner();
        tables.iter().try_for_each(|table| check(&mut staged, table))?;
        Ok((staged, tables))
    }

    fn send(&self, staged: &mut dyn Backend, table: &Table) -> Result<Uploaded> {
        let mut encoder = Encoder::default();
        let mut query = select_whole_rows(&table.name);
        let now = self.options.clock.now_millis();
        let default_hour = table.ttl.map(|ttl| ttl.expiry(now)).transpose()?.flatten();
        // Values are generated in the order of the file, as they are in a database.
        let generated = staged.last_identity(table)?.and(table.identity());
        query.extend(generated.map(|(column, _)| format!(" ORDER BY $t.{}", column.field.name)));
        let upload = Upload { is_sequential: generated.is_some(), ..self.upload(table, true) };
        upload.run(|send| {
            let sent = staged.each_row(&query, &mut |row| {
                let Value::Record(result) = row else { return Err(not_a_row()) };
                let (row, millis) = whole_row_of(result.iter());
                let expiry = match u32::try_from(millis / HOUR_MILLIS).ok().filter(|it| *it > 0) {
                    hour if hour == default_hour => Expiry::Default,
                    hour => hour.map_or(Expiry::Never, Expiry::At),
                };
                send(without_placeholder(row, table, &mut encoder), expiry)
            });
            sent.map(drop)
        })
    }
}

/// `row` without its placeholder, or with its explicit IDENTITY value cast to the column's type.
fn without_placeholder<'v>(row: Value<'v>, table: &Table, out: &'v mut Encoder) -> Value<'v> {
    let (Value::Record(fields) | Value::Map(fields), Some((column, _))) = (row, table.identity())
    else {
        return row;
    };
    let real = fields.iter().filter_map(|(name, value)| match name == column.field.name {
        true => (!is_placeholder(value)).then(|| (name, narrowed(value))),
        false => Some((name, value)),
    });
    out.clear();
    let record = out.begin_record();
    out.fill(record, real);
    out.view()
}

/// A NUMBER as an INTEGER or a LONG, if it is one.
fn narrowed(value: Value<'_>) -> Value<'_> {
    whole_number(value).and_then(|number| number.try_into().ok()).map_or(value, Value::integral)
}

/// `table` with an IDENTITY column that generates placeholders.
fn with_placeholders(table: &Table) -> Table {
    let mut staged = table.clone();
    for column in &mut staged.columns {
        let Some(identity) = column.identity() else { continue };
        let when = match identity.when {
            Generated::ByDefault => Generated::ByDefault,
            _ => Generated::ByDefaultOnNull,
        };
        let (start, increment, min, max) = (FIRST_PLACEHOLDER, 1, None, None);
        let stand_ins = Identity { when, start, increment, min, max, ..identity.clone() };
        column.generator = Some(Generator::Identity(stand_ins));
        column.field.ty = Type::Number;
    }
    staged
}

fn is_placeholder(value: Value<'_>) -> bool {
    whole_number(value).is_some_and(|number| (FIRST_PLACEHOLDER..LAST_STAND_IN).contains(&number))
}

/// Refuses rows that the staging table accepted but the cluster would not.
fn check(staged: &mut dyn Backend, table: &Table) -> Result<()> {
    if let Err(error) = refuse_counters(table) {
        staged.each_row(&select_from(&table.name, "1"), &mut |_| Err(error.clone()))?;
    }
    let Some((column, identity)) = table.identity() else { return Ok(()) };
    let query = select_from(&table.name, &format!("$t.{}", column.field.name));
    let checked = staged.each_row(&query, &mut |row| match crate::backend::first_field(row) {
        value if is_placeholder(value) => Ok(()),
        _ if identity.when == Generated::Always => Err(Error::invalid(format!(
            "{} is GENERATED ALWAYS, so a cluster takes no value for it",
            column.field.name
        ))
        .with_hint("leave the column out, or ALTER it to GENERATED BY DEFAULT")),
        value => fits(value, column, table),
    });
    checked.map(drop).map_err(|error| error.within(&table.name))
}

fn fits(value: Value<'_>, column: &Column, table: &Table) -> Result<()> {
    let (arena, name) = (Arena::new(), &column.field.name);
    let typed = cast(narrowed(value), &column.field.ty, Conversion::Load, &arena)
        .map_err(|error| error.within(format_args!("column {name}")))?;
    let mut keys = table.key.iter().zip(table.key_columns());
    keys.find(|(_, it)| *it == column).map_or(Ok(()), |(key, _)| key.check(name, typed))
}
