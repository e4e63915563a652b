//! UPDATE and DELETE.

use std::sync::{LazyLock, Mutex, PoisonError};

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::flow::{Producer, into_result};
use super::new_row::{column_value, next_identity, set_expiry};
use super::result::{WriteOutcome, WriteResult, write_values};
use super::scan::{scan, stored_count};
use crate::check::{Action, CheckedTtl, Clause, Op};
use crate::cloud::Cloud;
use crate::codec::{Row, RowHeader, read_expiry, write_row};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::{Evaluator, stored_values, with_field};
use crate::limits;
use crate::plan::Modification;
use crate::schema::{Column, Generated, Place, Table};
use crate::spill::{Batch, Budget, Record, Spool};
use crate::storage::StorageTransaction;
use crate::sync::lock;
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Field, Type, Value, scratch};

static UPDATED: LazyLock<Field> = LazyLock::new(|| Field::new("NumRowsUpdated", Type::Integer));
static DELETED: LazyLock<Field> = LazyLock::new(|| Field::new("numRowsDeleted", Type::Long));

pub(super) fn run<'p>(
    plan: &'p Modification,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<WriteOutcome<'p>> {
    let table = &plan.trees.table;
    if plan.update.is_none()
        && plan.returning.is_none()
        && let Some(count @ 1..) = stored_count(&plan.pipeline, run, transaction)?
    {
        plan.trees.names.iter().try_for_each(|name| transaction.delete_tree(name))?;
        return Ok(WriteOutcome {
            result: WriteResult::Count(&DELETED, count),
            rows_changed: count,
            note: None,
        });
    }
    let identity = table.identity().filter(|_| plan.update.is_some());
    let last_identity =
        identity.map(|_| transaction.last_identity(&table.name)).transpose()?.flatten();
    let producer = Modifier {
        plan,
        version: transaction.next_version()?,
        metadata: run.metadata,
        cloud: run.cloud.map(|cloud| (cloud, cloud.meter.reading().write_units)),
        sequence: Mutex::new(last_identity),
    };
    // IDENTITY values must be generated in key order.
    let in_order = identity.map(|_| Budget { threads: 1, ..run.budget.clone() });
    let run = ExecContext { budget: in_order.as_ref().unwrap_or(run.budget), ..run };
    // In place of the usual bound on its rows, the cloud has one on the KB that an UPDATE writes.
    let is_unbounded = run.cloud.is_some() && run.update_limit == limits::UPDATED_ROWS;
    let run =
        ExecContext { update_limit: if is_unbounded { u64::MAX } else { run.update_limit }, ..run };
    let mut changes = Changes::new(run.budget);
    let mut returned = plan.returning.as_ref().map(|it| (it, Spool::new(run.budget.shared_by(4))));
    let mut take = |record: Record<'_>| match &mut returned {
        Some((_, rows)) if record.key.is_empty() => Ok(rows.push(record)?),
        _ if plan.update.is_some() && changes.rows > run.update_limit => {
            Err(too_many_rows(run.update_limit).into())
        }
        _ => Ok(changes.push(record)?),
    };
    into_result(scan(&plan.pipeline, &producer, run, transaction, &mut take))?;
    let count = changes.rows;
    if plan.update.is_some() && count > run.update_limit {
        return Err(too_many_rows(run.update_limit));
    }
    changes.apply(&plan.trees, run, transaction)?;
    let sequence = producer.sequence.into_inner().unwrap_or_else(PoisonError::into_inner);
    if sequence != last_identity {
        transaction.set_last_identity(&table.name, sequence)?;
    }
    let result = match returned {
        Some((projection, rows)) => WriteResult::Returned(projection, rows),
        None => WriteResult::Count(if plan.update.is_some() { &UPDATED } else { &DELETED }, count),
    };
    Ok(WriteOutcome { result, rows_changed: count, note: None })
}

fn too_many_rows(limit: u64) -> Error {
    let message = format!("one UPDATE may change at most {limit} rows, as in Oracle");
    Error::new(ErrorKind::Limit, message)
        .with_hint("narrow the WHERE clause, or raise the update limit").with_shell_hint("narrow the WHERE clause, or raise the bound: updatelimit in the shell, the request's limit in an SDK")
}

/// Produces the changes to a row and, as a record without a key, its RETURNING values.
struct Modifier<'p> {
    plan: &'p Modification,
    version: u64,
    metadata: Option<&'p str>,
    /// The cloud's meter, and its write units when the statement began.
    cloud: Option<(&'p Cloud, u64)>,
    sequence: Mutex<Option<i128>>,
}

impl Producer for Modifier<'_> {
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()> {
        let Some(&Some(old)) = evaluator.scope.rows.first() else { return Ok(()) };
        let table = &*self.plan.trees.table;
        match &self.plan.update {
            None => {
                changes::replace(table, Some(old), None, &evaluator.context(), out)?;
                if let Some((cloud, _)) = self.cloud {
                    cloud.charge_read(1, true);
                    cloud.charge_write(table, Some(old), None, false, &evaluator.context())?;
                }
            }
            Some((clauses, ttl)) => {
                if let Some(new) = self.update(old, clauses, ttl.as_ref(), evaluator)? {
                    changes::replace(table, Some(old), Some(new), &evaluator.context(), out)?;
                    if let Some((cloud, before)) = self.cloud {
                        cloud.charge_write(
                            table,
                            Some(old),
                            Some(new),
                            ttl.is_some(),
                            &evaluator.context(),
                        )?;
                        cloud.check_update(cloud.meter.reading().write_units - before)?;
                    }
                }
            }
        }
        let Some(projection) = &self.plan.returning else { return Ok(()) };
        out.write(|out| {
            let key_end = out.len();
            write_values(projection, evaluator, out).map(|()| Some(key_end))
        })
    }
}

impl Modifier<'_> {
    /// `value`, unless it is a NULL for a column that is GENERATED BY DEFAULT ON NULL.
    fn or_generated<'a>(
        &self,
        column: &Column,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        match column.identity() {
            Some(identity) if identity.when == Generated::ByDefaultOnNull && value.is_nothing() => {
                next_identity(identity, &mut lock(&self.sequence), arena)
            }
            _ => Ok(value),
        }
    }

    /// The row after all clauses, if any of them found a target. It becomes the evaluator's row.
    fn update<'a>(
        &'a self,
        old: Row<'a>,
        clauses: &'a [Clause],
        ttl: Option<&'a CheckedTtl>,
        evaluator: &mut Evaluator<'a>,
    ) -> Result<Option<Row<'a>>> {
        let (table, arena) = (&*self.plan.trees.table, evaluator.arena);
        let slots = stored_values(table, old, arena)?;
        let header = RowHeader::new(read_expiry(old.body), self.version, evaluator.scope.now);
        let mut header = RowHeader { metadata: self.metadata, ..header }.replacing(Some(old))?;
        let mut new = None;
        let mut rewrite = |header, slots: &[Value<'_>], evaluator: &mut Evaluator<'a>| {
            let body = scratch::with_bytes(|body| {
                write_row(header, slots, body).map(|()| &*arena.alloc_slice_copy(body))
            })?;
            evaluator.scope =
                evaluator.scope.with_row(0, *new.insert(Row { key: old.key, body }), arena);
            Ok::<_, Error>(())
        };
        // The row is re-encoded lazily: only when a clause reads a slot that an earlier clause
        // changed.
        let (changed_before, mut next) = (arena.alloc_slice_fill_copy(slots.len(), 0), 1);
        let mut is_changed = false;
        let conform = |clause: &'a Clause, old, new| {
            conformed(table, clause, old, self.or_generated(&clause.column, new, arena)?, arena)
        };
        for clause in clauses {
            if let Action::Batch(batch) = &clause.action {
                is_changed |= evaluator.edit_batch(table, batch, slots, conform)?;
                changed_before.fill(next);
                continue;
            }
            let Place::Stored(slot) = clause.column.place else { continue };
            let is_stale = |op: &Op| match op {
                Op::Column(_, it) => {
                    matches!(it.place, Place::Stored(at) if changed_before[at] == next)
                }
                _ => op.source().is_some(),
            };
            if is_changed && clause.contains(&is_stale) {
                (is_changed, next) = (false, next + 1);
                rewrite(header, slots, evaluator)?;
            }
            let edited = evaluator.edit(clause, slots[slot]).and_then(|edited| {
                edited.map(|edited| conform(clause, slots[slot], edited)).transpose()
            });
            if let Some(value) = edited.map_err(|error| error.at(clause.span))? {
                slots[slot] = value;
                (is_changed, changed_before[slot]) = (true, next);
            }
        }
        if is_changed {
            rewrite(header, slots, evaluator)?;
        }
        if let Some(expiry) = set_expiry(ttl, table, evaluator)? {
            header.expiry = expiry;
            rewrite(header, slots, evaluator)?;
        }
        Ok(new)
    }
}

/// What is stored for a column that a clause has changed from `old` to `new`.
fn conformed<'a>(
    table: &'a Table,
    clause: &'a Clause,
    old: Value<'a>,
    new: Value<'a>,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let column = &*clause.column;
    if matches!(new, Value::Empty) {
        return Err(Error::invalid(format!(
            "the column {} cannot be removed; set it to NULL",
            column.field.name
        )));
    }
    // As in Oracle, setting a whole column to null makes it SQL NULL, even if it is JSON.
    let is_nulled =
        matches!((new, &clause.action), (Value::JsonNull, Action::Set(_) | Action::Merge(_)));
    let mut new = column_value(
        column,
        if is_nulled { Value::Null } else { new },
        Conversion::Assignment,
        arena,
    )?;
    if column.is_document() {
        let Value::Map(document) = new else {
            return Err(Error::invalid("the patch of a whole document must be an object"));
        };
        if let Some((name, _)) = document.iter().find(|(name, _)| table.column(name).is_some()) {
            return Err(Error::invalid(format!(
                "{name} is part of the primary key, which cannot change"
            )));
        }
    }
    for counter in table.counters_in(column.place) {
        let find = |value: Value<'a>| {
            counter.path.iter().try_fold(value, |holder, name| holder.field(name))
        };
        if matches!(clause.action, Action::Merge(_)) && find(new) != find(old) {
            return Err(Error::invalid("JSON MERGE cannot change an MR_COUNTER"));
        }
        let count = find(if clause.counts { new } else { old }).unwrap_or(Value::Integer(0));
        if count.is_nothing() {
            return Err(Error::invalid("an MR_COUNTER cannot be NULL"));
        }
        new = with_field(
            new,
            &counter.path,
            cast(count, &counter.ty, Conversion::Assignment, arena)?,
            arena,
        )?;
    }
    Ok(new)
}
