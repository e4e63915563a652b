//! Applying the changes of a checked DDL statement.

use std::sync::Arc;

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::flow::{Producer, into_result};
use super::scan::scan;
use crate::cloud;
use crate::codec::{self, Row, write_row};
use crate::error::Result;
use crate::eval::{Evaluator, stored_values};
use crate::plan::{Pipeline, Trees};
use crate::schema::{Catalog, Change, Column, Index, Place, Table, reshape};
use crate::spill::Batch;
use crate::storage::StorageTransaction;
use crate::value::{Arena, Value, scratch};

/// Applies `changes`. A change that can fail on existing rows is always alone in its statement, so
/// nothing needs undoing.
pub fn change_schema(
    changes: &[Change],
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<()> {
    for change in changes {
        match change {
            Change::PutRealm(realm) => transaction.put_realm(realm)?,
            Change::DropTable(name) => {
                if let Some(table) = transaction.table(name)? {
                    transaction.drop_table(&table)?;
                }
            }
            Change::PutTable(table) => match transaction.table(&table.name)? {
                Some(old) => {
                    convert(&old, table, run, transaction)?;
                    transaction.replace_table(table)?;
                }
                None => transaction.add_table(table, run.budget)?,
            },
        }
    }
    Ok(())
}

/// Brings what is stored for a table in line with its new definition.
fn convert(
    old: &Arc<Table>,
    new: &Arc<Table>,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<()> {
    let reshaped = new.columns.iter().filter(|column| !column.is_key()).filter_map(|column| {
        let before = old.columns.iter().find(|before| before.place == column.place)?;
        (before.field.ty != column.field.ty).then_some((before, column))
    });
    let converter = TableRewriter {
        table: new,
        is_cloud: run.cloud.is_some(),
        reshaped: reshaped.collect(),
        added: new
            .indexes
            .iter()
            .enumerate()
            .filter(|(_, index)| old.index(&index.name).is_none())
            .collect(),
    };
    if !converter.reshaped.is_empty() || !converter.added.is_empty() {
        let mut changes = Changes::new(run.budget);
        // Rows that expired since the transaction began are not reclaimed yet, so they need index
        // entries too.
        let run = ExecContext { now: i64::MIN, ..run };
        into_result(scan(&Pipeline::all_of(old), &converter, run, transaction, &mut |change| {
            Ok(changes.push(change)?)
        }))?;
        changes.apply(&Trees::of(new), run, transaction)?;
    }
    for index in old.indexes.iter().filter(|index| new.index(&index.name).is_none()) {
        transaction.delete_tree(&codec::index_tree(&old.name, &index.name))?;
    }
    match (old.identity(), new.identity()) {
        (Some((_, before)), Some((_, after))) if after.continues(before) => Ok(()),
        (None, None) => Ok(()),
        _ => transaction.set_last_identity(&new.name, None),
    }
}

struct TableRewriter<'c> {
    table: &'c Table,
    is_cloud: bool,
    /// The columns whose records gain or lose fields, before and after.
    reshaped: Vec<(&'c Column, &'c Column)>,
    /// The new indexes, with their positions.
    added: Vec<(usize, &'c Index)>,
}

impl Producer for TableRewriter<'_> {
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()> {
        let Some(&Some(old)) = evaluator.scope.rows.first() else { return Ok(()) };
        let (arena, context) = (evaluator.arena, evaluator.context());
        if self.reshaped.is_empty() {
            return changes::replace_entries(
                self.table,
                self.added.iter().copied(),
                None,
                Some(old),
                &context,
                out,
            )
            .and_then(|()| match self.is_cloud {
                true => cloud::limits::check_index_keys(
                    self.table,
                    self.added.iter().map(|it| it.1),
                    old,
                    &context,
                ),
                false => Ok(()),
            })
            .map_err(|error| error.within(row_name(self.table, old, arena)));
        }
        let slots = stored_values(self.table, old, arena)?;
        for (before, after) in &self.reshaped {
            if let Place::Stored(slot) = after.place {
                slots[slot] =
                    reshape(old.column(before, arena)?, &before.field.ty, &after.field.ty, arena);
            }
        }
        let body = scratch::with_bytes(|body| {
            write_row(old.header()?, slots, body).map(|()| &*arena.alloc_slice_copy(body))
        })?;
        changes::replace(self.table, Some(old), Some(Row { key: old.key, body }), &context, out)
    }
}

/// What messages call `row`.
pub(super) fn row_name<'a>(table: &'a Table, row: Row<'a>, arena: &'a Arena) -> String {
    let key = table.key_columns().map(|column| {
        format!("{} = {}", column.field.name, row.column(column, arena).unwrap_or(Value::Null))
    });
    format!("the row with {}", key.collect::<Vec<_>>().join(" and "))
}
