//! Checking the stored rows and indexes against the schema.

use std::collections::BTreeSet;

use super::context::ExecContext;
use crate::codec::{Row, meta, read_expiry};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::limits;
use crate::plan::Trees;
use crate::schema::{Catalog, Column, Table};
use crate::storage::{KeyRange, StorageTransaction, Tree};
use crate::value::{Arena, Type, Value, encoding, ordered};

/// What [`Connection::verify`](crate::Connection::verify) looked at, and what it found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// The tables.
    pub tables: u64,
    /// Their rows, with any that have expired but are still stored.
    pub rows: u64,
    /// The entries of their indexes.
    pub index_entries: u64,
    /// How many problems there are. A sound database has none.
    pub problems: u64,
    /// The first of them in words.
    pub descriptions: Vec<String>,
}

impl Verified {
    pub(crate) fn note(&mut self, problem: impl ToString) {
        self.problems += 1;
        if self.descriptions.len() < limits::DESCRIBED_PROBLEMS {
            self.descriptions.push(problem.to_string());
        }
    }
}

/// Checks every table, and adds what it finds to `found`.
pub fn verify(
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    found: &mut Verified,
) -> Result<()> {
    transaction.expect_damage();
    let catalog = transaction.open(meta::TREE)?;
    transaction.tree(catalog).for_each(|_| Ok(()))?;
    let mut strays = BTreeSet::from_iter(transaction.tree_names()?);
    transaction.realm()?;
    for table in transaction.tables("")? {
        let trees = Trees::of(&table);
        for name in &trees.names {
            strays.remove(name);
        }
        found.tables += 1;
        match verify_table(&trees, run, transaction, found) {
            Err(error) if error.kind() == ErrorKind::Corrupt => {
                found.note(error.within(format_args!("table {}", table.name)));
            }
            other => other?,
        }
    }
    strays.iter().for_each(|name| found.note(format_args!("the tree {name:?} has no table")));
    Ok(())
}

fn verify_table(
    trees: &Trees,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    found: &mut Verified,
) -> Result<()> {
    let table = &*trees.table;
    let ids = trees.names.iter().map(|name| transaction.open(name)).collect::<Result<Vec<_>>>()?;
    let rows = transaction.tree(ids[0]);
    let mut checker = RowChecker {
        table,
        indexes: ids[1..].iter().map(|id| (transaction.tree(*id), 0)).collect(),
        last_version: transaction.last_version()?,
        earliest_expiry: transaction.earliest_expiry(&table.name)?,
    };
    let (mut arena, mut last_key, mut count) = (Arena::new(), Vec::new(), 0);
    for entry in rows.scan(&KeyRange::all())? {
        run.canceller.check()?;
        let entry = entry?;
        if entry.key() <= last_key.as_slice() {
            return Err(problem("its rows are out of order"));
        }
        entry.key().clone_into(&mut last_key);
        count += 1;
        arena.reset();
        let row = Row { key: entry.key(), body: entry.value() };
        match checker.check(row, &run.context(&arena)) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(error) => {
                let row = super::schema::row_name(table, row, &arena);
                found.note(format_args!("table {}: {row}: {error}", table.name));
            }
            Ok(()) => {}
        }
    }
    found.rows += count;
    if count != rows.count()? {
        return Err(problem(format!("{count} of its {} rows were found", rows.count()?)));
    }
    for (index, (tree, expected)) in table.indexes.iter().zip(checker.indexes) {
        tree.for_each(|_| run.canceller.check())?;
        let stored = tree.count()?;
        found.index_entries += stored;
        if stored > expected {
            let (table, index, extra) = (&table.name, &index.name, stored - expected);
            found.note(format!(
                "table {table}: entries of index {index} with no sound row: {extra}"
            ));
        }
    }
    Ok(())
}

struct RowChecker<'t> {
    table: &'t Table,
    /// The tree of each index, and how many of its entries the rows so far account for.
    indexes: Vec<(Tree<'t>, u64)>,
    last_version: u64,
    earliest_expiry: Option<u32>,
}

impl<'t> RowChecker<'t> {
    fn check<'a>(&mut self, row: Row<'a>, context: &CallContext<'a>) -> Result<()>
    where
        't: 'a,
    {
        let header = row.header()?;
        if header.version > self.last_version {
            return Err(problem("its version was never given out"));
        }
        if header.expiry.is_some_and(|hour| self.earliest_expiry.is_none_or(|it| hour < it)) {
            return Err(problem("its expiry is not on record"));
        }
        let mut key = row.key;
        if !(self.table.key.iter().all(|_| ordered::split(&mut key).is_some()) && key.is_empty()) {
            return Err(problem("its key does not have the table's key columns"));
        }
        for column in self.table.columns.iter().chain(self.table.document()) {
            check_value(row.column(column, context.arena)?, column)?;
        }
        let mut outcome = Ok(());
        for (index, (tree, accounted)) in self.table.indexes.iter().zip(&mut self.indexes) {
            for key in index_entries(self.table, index, row, context)? {
                let entry = tree.get(key)?;
                *accounted += u64::from(entry.is_some());
                if entry.is_none_or(|entry| read_expiry(entry.bytes()) != header.expiry) {
                    outcome = Err(problem(format!("index {} lacks its entry", index.name)));
                }
            }
        }
        outcome
    }
}

fn check_value(value: Value<'_>, column: &Column) -> Result<()> {
    let field = &column.field;
    if encoding::is_well_formed(value) && fits(value, &field.ty) {
        return Ok(());
    }
    Err(problem(format!("the value of {} is not of its type", field.name)))
}

fn fits(value: Value<'_>, ty: &Type) -> bool {
    match (value, ty) {
        (Value::Null, _) => true,
        (Value::Array(array), Type::Array(element)) => array.iter().all(|it| fits(it, element)),
        (Value::Map(map), Type::Map(element)) => map.values().all(|it| fits(it, element)),
        (Value::Record(record), Type::Record(fields)) => {
            record.len() == fields.len()
                && record.values().zip(fields.iter()).all(|(it, field)| fits(it, &field.ty))
        }
        (Value::Enum(position, symbol), Type::Enum(symbols)) => {
            symbols.get(position as usize).is_some_and(|it| it == symbol)
        }
        (Value::Binary(bytes), Type::FixedBinary(size)) => bytes.len() == *size as usize,
        (Value::Array(_) | Value::Map(_) | Value::JsonNull, _) => *ty == Type::Json,
        _ => Type::of(value).is_subtype_of(ty),
    }
}

fn problem(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Corrupt, message)
}
