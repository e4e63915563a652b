//! Writing one whole row: INSERT, UPSERT and `put`.

use std::sync::LazyLock;

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::new_row::{
    RowInput, RowMaker, check_replaceable, column_value, last_identity, row_header, set_expiry,
};
use super::result::{WriteOutcome, WriteResult, write_values};
use crate::check::{CheckedInsert, InsertDestination, Projection};
use crate::codec::{Row, RowHeader, write_row};
use crate::error::{Error, Result};
use crate::eval::Evaluator;
use crate::plan::Trees;
use crate::spill::{Batch, Record, Spool};
use crate::storage::StorageTransaction;
use crate::value::cast::Conversion;
use crate::value::{Arena, Field, Type, Value};

static INSERTED: LazyLock<Field> = LazyLock::new(|| Field::new("NumRowsInserted", Type::Integer));

pub(super) fn run<'p>(
    trees: &Trees,
    insert: &'p CheckedInsert,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<WriteOutcome<'p>> {
    let (table, arena) = (&*insert.table, Arena::with_capacity(1024));
    let mut evaluator = Evaluator::new(run.scope(), &arena);
    let mut given = RowInput::nothing(table, &arena);
    let mut fields = Vec::new();
    for (destination, expr) in &insert.values {
        let value = match evaluator.item(expr)? {
            Value::Empty => Value::Null,
            value => value,
        };
        let placed = match destination {
            InsertDestination::Column(position) => {
                given.set(&table.columns[*position], *position, value)
            }
            InsertDestination::Field(name) => {
                fields.push((name.as_str(), value));
                Ok(())
            }
            InsertDestination::Document => given.add_fields(table, value, &arena),
        };
        placed.map_err(|error| error.at(expr.span))?;
    }
    if !fields.is_empty() {
        given.add_to_document(fields.into_iter(), &arena)?;
    }
    let write = RowWrite {
        trees,
        rule: Conversion::Assignment,
        replaces: insert.upsert,
        expiry: set_expiry(insert.ttl.as_ref(), table, &mut evaluator)?,
        returning: insert.returning.as_ref(),
    };
    let (existed, returned) = write
        .run(given, &arena, run, transaction)
        .map_err(|error| with_value_span(error, insert, &evaluator))?;
    let result = match insert.returning.as_ref().zip(returned) {
        Some((projection, rows)) => WriteResult::Returned(projection, rows),
        None => WriteResult::Count(&INSERTED, u64::from(!existed)),
    };
    let note = "a row with this key exists and was left as it is; UPSERT would replace it";
    let rows_changed = u64::from(!existed || insert.upsert);
    Ok(WriteOutcome { result, rows_changed, note: (existed && !insert.upsert).then_some(note) })
}

/// Points `error` at the value that causes it, if there is one.
#[cold]
fn with_value_span<'a>(
    error: Error,
    insert: &'a CheckedInsert,
    evaluator: &Evaluator<'a>,
) -> Error {
    for (destination, expr) in &insert.values {
        let InsertDestination::Column(position) = destination else { continue };
        let convert = |value| {
            column_value(
                &insert.table.columns[*position],
                value,
                Conversion::Assignment,
                evaluator.arena,
            )
        };
        if Evaluator::new(evaluator.scope, evaluator.arena)
            .item(expr)
            .and_then(convert)
            .is_err_and(|it| it == error)
        {
            return error.at(expr.span);
        }
    }
    error
}

/// Writes the row whose columns are the fields of `document`. Returns whether it replaced one.
pub fn put(
    trees: &Trees,
    document: Value<'_>,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<bool> {
    let arena = Arena::new();
    let mut given = RowInput::nothing(&trees.table, &arena);
    given.add_fields(&trees.table, document, &arena)?;
    let write =
        RowWrite { trees, rule: Conversion::Load, replaces: true, expiry: None, returning: None };
    write.run(given, &arena, run, transaction).map(|(existed, _)| existed)
}

struct RowWrite<'a> {
    trees: &'a Trees,
    rule: Conversion,
    /// Whether a row with the same key is replaced.
    replaces: bool,
    /// If `None`, the row inherits the expiry of the one it replaces, or else takes the table's
    /// default.
    expiry: Option<Option<u32>>,
    returning: Option<&'a Projection>,
}

impl<'a> RowWrite<'a> {
    /// Returns whether a row had the key, and the result of RETURNING.
    fn run(
        self,
        given: RowInput<'a>,
        arena: &'a Arena,
        run: ExecContext<'a>,
        transaction: &mut StorageTransaction,
    ) -> Result<(bool, Option<Spool>)> {
        let table = &*self.trees.table;
        let last_identity = last_identity(table, transaction)?;
        let (mut sequence, mut bytes) = (last_identity, Vec::with_capacity(512));
        let slots = RowMaker { table, rule: self.rule, sequence: &mut sequence, restores: false }
            .make(given, arena, &mut bytes)?;
        let key_size = bytes.len();

        let (rows, version) =
            (transaction.open_for_keys(&self.trees.names[0])?, transaction.next_version()?);
        let stored = transaction.tree(rows).get(&bytes)?;
        let old_body = stored.as_ref().map(|stored| stored.bytes());
        let live_body = old_body.filter(|body| run.is_live(body));
        if let Some(body) = live_body.filter(|_| self.replaces) {
            check_replaceable(table, Row { key: &bytes, body }, last_identity, sequence)?;
        }
        let live = live_body.map(|body| Row { key: &[], body });
        let header = row_header(table, self.expiry, live, version, run.now)?;
        let header = RowHeader { metadata: run.metadata, ..header };
        write_row(header, slots, &mut bytes)?;
        let (key, body) = bytes.split_at(key_size);
        let (existed, new) = (live_body.is_some(), Row { key, body });

        // RETURNING shows the row that ends up with the key: the old one, if it was not replaced.
        let kept = live_body.filter(|_| !self.replaces).map(|body| Row { key, body });
        let mut evaluator =
            Evaluator::new(run.scope().with_row(0, kept.unwrap_or(new), arena), arena);
        let (mut changes, mut returned) = (Batch::with_capacity(512), None);
        if let Some(cloud) = run.cloud {
            if !self.replaces {
                cloud.charge_lookup(table, kept.filter(|_| self.returning.is_some()), true)?;
            }
            if kept.is_none() {
                let live = live_body.map(|body| Row { key, body });
                cloud.charge_write(
                    table,
                    live,
                    Some(new),
                    self.expiry.is_some(),
                    &evaluator.context(),
                )?;
            }
        }
        if kept.is_none() {
            let old = old_body.map(|body| Row { key, body });
            changes::replace(table, old, Some(new), &evaluator.context(), &mut changes)?;
        }
        if let Some(projection) = self.returning {
            let mut values = Vec::new();
            write_values(projection, &mut evaluator, &mut values)?;
            returned
                .insert(Spool::new(run.budget.clone()))
                .push(Record { key: &[], payload: &values })?;
        }
        drop(evaluator);
        drop(stored);
        let mut all = Changes::new(run.budget);
        all.extend(&changes)?;
        all.apply(self.trees, run, transaction)?;
        if let Some(last) = sequence.filter(|_| sequence != last_identity) {
            transaction.defer_last_identity(&table.name, last, run.budget)?;
        }
        Ok((existed, returned))
    }
}
