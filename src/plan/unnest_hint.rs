//! When Oracle refuses a forced multi-key index for a query that has FROM variables.
//!
//! We could answer such a query, but a script that passes here must pass in production. Oracle
//! takes the variables' items from the index's entries, so each item needs its own entry, which
//! must cover all that the query reads of it.

use super::key_path::{KeyPath, VariablePaths};
use crate::check::{Grouping, Op, Selection, TypedExpr};
use crate::error::{Error, Result};
use crate::functions::Aggregate;
use crate::schema::{Index, PathStep};

/// `reads` is what the query computes from each combination of rows, beyond its conditions.
pub(super) fn check(
    selection: &Selection,
    grouping: Option<&Grouping>,
    reads: &[&TypedExpr],
) -> Result<()> {
    let forced = selection.hints.iter().find(|hint| hint.force);
    let (Some(hint), Some(target)) = (forced, selection.targets.first()) else { return Ok(()) };
    let Some(index) = hint.index.map(|it| &selection.sources[target.source].table.indexes[it])
    else {
        return Ok(());
    };
    if !index.is_multi_key()
        || selection.variables.is_empty()
        || can_unnest(index, selection, grouping, reads)
    {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Oracle cannot answer this query from the multi-key index {}",
        index.name
    ))
    .with_hint(
        "drop the hint, or index what is read of the unnested items WITH UNIQUE KEYS PER ROW",
    )
    .at(hint.span))
}

fn can_unnest(
    index: &Index,
    selection: &Selection,
    grouping: Option<&Grouping>,
    reads: &[&TypedExpr],
) -> bool {
    let variables = VariablePaths::of(selection);
    let Some(Some(last)) = variables.slots.last() else { return false };
    let levels = |path: &[PathStep]| path.iter().filter(|step| step.is_multi_key()).count();
    let is_along_index = index.fields.iter().any(|field| last.shares_element_with(field));
    let reaches_entries =
        index.fields.iter().all(|field| levels(&field.path) <= levels(&last.steps));
    // An item with several entries would be counted once for each.
    let is_regrouped =
        grouping.is_some_and(|it| it.aggregates.iter().all(|it| it.0 != Aggregate::CountRows));
    let is_needed = |op: &Op| match op {
        Op::Column(_, column) => !reaches_entries && !column.is_key(),
        _ => matches!(op, Op::Slot(_)),
    };
    let mut all = reads.iter().copied().chain(&selection.conditions);
    index.unique_keys_per_row
        && is_along_index
        && (reaches_entries || is_regrouped)
        && all.all(|expr| is_in_index(expr, index, &variables, &is_needed))
}

fn is_in_index(
    expr: &TypedExpr,
    index: &Index,
    variables: &VariablePaths,
    is_needed: &impl Fn(&Op) -> bool,
) -> bool {
    let path = KeyPath::of(expr, variables)
        .filter(|_| !expr.contains(&|op| matches!(op, Op::Variable(_))));
    path.is_some_and(|path| index.fields.iter().any(|field| path.is_covered_by(field)))
        || !is_needed(&expr.op)
            && expr.args.iter().all(|arg| is_in_index(arg, index, variables, is_needed))
}
