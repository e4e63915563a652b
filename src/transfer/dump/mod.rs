//! Writes the script that rebuilds a database. It is plain SQL, which Oracle's shell runs too.

mod expiry;
mod literal;
mod pieces;
mod rows;

use std::io::Write;
use std::sync::Arc;

use crate::backend::{Backend, select_from, select_whole_rows};
use crate::describe::ddl;
use crate::error::Result;
use crate::schema::{Generated, Generator, Identity, Realm, Table, TableName};
use expiry::Expiries;
use rows::InsertWriter;

/// What to dump.
#[derive(Clone, Debug, Default)]
pub struct Dump {
    /// The one table to dump, with the tables below it. Those above it come too, without rows.
    pub table: Option<String>,
    /// Whether to leave out the rows and the state of IDENTITY columns.
    pub schema_only: bool,
}

impl Dump {
    /// Writes the script to `out`.
    pub fn run(&self, database: &mut dyn Backend, out: &mut dyn Write) -> Result<()> {
        database.in_snapshot(|database| self.write(database, out))
    }

    fn write(&self, database: &mut dyn Backend, out: &mut dyn Write) -> Result<()> {
        let chosen = self.table.as_ref().map(|name| database.table(name)).transpose()?;
        let chosen = chosen.as_ref().map(|table| &table.name);
        let (realm, tables) = database.with_catalog(|catalog| {
            let prefix = chosen.map(|name| name.root().key()).unwrap_or_default();
            Ok((catalog.realm()?, catalog.tables(&prefix)?))
        })?;
        let is_above = |table: &Table| chosen.is_some_and(|name| table.name.is_ancestor_of(name));
        let is_wanted = |table: &Table| {
            chosen.is_none_or(|name| *name == table.name || name.is_ancestor_of(&table.name))
        };
        let tables: Vec<_> =
            tables.into_iter().filter(|it| is_above(it) || is_wanted(it)).collect();
        let realm = chosen.map_or_else(|| Realm::clone(&realm), |it| needed(&realm, it, &tables));
        write_all(ddl::create_realm(&realm), out)?;
        for table in &tables {
            if self.schema_only || is_above(table) {
                write_all(ddl::create_table(table, &realm), out)?;
            } else {
                write_filled_table(database, table, &realm, out)?;
            }
            write_all(table.indexes.iter().map(|index| ddl::create_index(table, index)), out)?;
        }
        Ok(())
    }
}

/// The namespaces and regions that the table `name` and its relatives `tables` need.
fn needed(realm: &Realm, name: &TableName, tables: &[Arc<Table>]) -> Realm {
    let is_replicated = tables.iter().any(|table| table.regions.is_some());
    let regions = if is_replicated { realm.clone() } else { Realm::default() };
    let is_its =
        |it: &&String| name.namespace.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(it));
    Realm { namespaces: realm.namespaces.iter().filter(is_its).cloned().collect(), ..regions }
}

fn write_all(statements: impl IntoIterator<Item = String>, out: &mut dyn Write) -> Result<()> {
    Ok(statements.into_iter().try_for_each(|statement| writeln!(out, "{statement};"))?)
}

/// Writes the table and its rows. While they go in, an IDENTITY column takes the values given.
fn write_filled_table(
    database: &mut dyn Backend,
    table: &Table,
    realm: &Realm,
    out: &mut dyn Write,
) -> Result<()> {
    let mut open = table.clone();
    let mut closing = None;
    for column in &mut open.columns {
        let Some(identity) = column.identity() else { continue };
        let resumed = resume(identity, database.last_identity(table)?, out)?;
        let is_open = resumed.when == Generated::ByDefault;
        closing = (!is_open).then(|| ddl::set_identity(table, column, &resumed));
        let when = Generated::ByDefault;
        column.generator = Some(Generator::Identity(Identity { when, ..resumed }));
    }
    write_all(ddl::create_table(&open, realm), out)?;
    let expiries = expiries(database, table)?;
    let query = select_whole_rows(&table.name);
    database.stream(&query, &mut InsertWriter::new(table, expiries, out))?;
    if let Some(sweep) = expiries.sweep(&ddl::table_name(&table.name)) {
        writeln!(out, "# Removes the rows that have expired since this script was written.")?;
        write_all([sweep], out)?;
    }
    write_all(closing, out)
}

/// `identity` with its START WITH set to the value after `last`.
fn resume(identity: &Identity, last: Option<i128>, out: &mut dyn Write) -> Result<Identity> {
    if identity.next(last).is_err() {
        writeln!(out, "# The next table's IDENTITY is used up. SQL can only leave it one value.")?;
    }
    Ok(identity.resumed(last))
}

fn expiries(database: &mut dyn Backend, table: &Table) -> Result<Expiries> {
    let has_default = table.ttl.is_some_and(|ttl| ttl.count > 0);
    if let Ok(file) = database.as_file()
        && !file.may_have_expiring_rows(table)?
    {
        return Ok(Expiries { latest: 0, has_default });
    }
    let query = select_from(&table.name, "max(expiration_time_millis($t)) AS latest");
    Ok(Expiries { latest: database.single_value(&query)?.get().as_i64().unwrap_or(0), has_default })
}
