//! The queries that Oracle's proxy refuses, because an SDK could not finish them.
//!
//! The proxy leaves to the SDK whatever follows grouping, and an OFFSET or a LIMIT over rows that
//! come from several partitions or must be sorted. An SDK can compute little more than arithmetic.

use super::{Pipeline, Plan, Query, Stage, Work};
use crate::check::{Expr, Op};
use crate::error::{Error, Result};
use crate::schema::Place;
use crate::value::Type;
use crate::value::compare::Comparison;

/// Fails if an application could not run `plan` through an SDK.
pub fn check_for_sdk(plan: &Plan) -> Result<()> {
    let Work::Query(query) = &plan.work else { return Ok(()) };
    let results = query.projection.values.iter().chain(query.order.iter().map(|(key, _)| key));
    if let Some(expr) = results.filter(|_| query.grouping.is_some()).find_map(beyond_an_sdk) {
        return Err(Error::invalid(
            "Oracle's proxy refuses this expression: after grouping, an SDK can compute only \
             +, -, *, / and size",
        )
        .with_hint(
            "select the aggregates and compute the rest in the application, or move the \
             expression into the aggregate or GROUP BY",
        )
        .at(expr.span));
    }
    let counts = query.limit.iter().chain(&query.offset).filter(|_| sdk_counts_rows(query));
    for count in counts {
        let is_whole = matches!(count.ty.item, Type::Integer | Type::Long);
        let is_size = |op: &Op| matches!(op, Op::Call(_));
        if !is_whole || beyond_an_sdk(count).is_some() || count.contains(&is_size) {
            return Err(Error::invalid(
                "Oracle's proxy refuses this LIMIT or OFFSET, which an SDK would have to compute",
            )
            .with_hint("use a number or a declared variable: DECLARE $n INTEGER; ... LIMIT $n")
            .at(count.span));
        }
    }
    Ok(())
}

/// The outermost part of `expr` that an SDK has no operator for.
fn beyond_an_sdk(expr: &Expr) -> Option<&Expr> {
    let has_operator = match &expr.op {
        Op::Constant(_) | Op::Parameter(_) | Op::Slot(_) | Op::Field(_) | Op::Arithmetic(_) => true,
        Op::Call(function) => function.name == "size",
        // The proxy computes these itself.
        Op::Cast(_) | Op::Negate => expr.args.iter().all(|it| it.as_constant().is_some()),
        _ => false,
    };
    if has_operator { expr.args.iter().find_map(beyond_an_sdk) } else { Some(expr) }
}

/// Whether OFFSET and LIMIT fall to the SDK.
fn sdk_counts_rows(query: &Query) -> bool {
    let table = &query.pipeline.sources[query.pipeline.source].table;
    let columns = if query.order.is_empty() { table.shard_key_len } else { table.key.len() };
    query.grouping.is_some()
        || query.distinct
        || !(0..columns).all(|position| fixes_key_column(&query.pipeline, position))
}

/// Whether a condition gives one value to the key column at `position`.
fn fixes_key_column(pipeline: &Pipeline, position: usize) -> bool {
    let is_column = |expr: &Expr| matches!(&expr.as_written().op, Op::Column(_, it) if it.place == Place::Key(position));
    let conditions = pipeline.stages.iter().flat_map(|stage| match stage {
        Stage::Filter(conditions) => conditions.as_slice(),
        _ => &[],
    });
    conditions.into_iter().any(|condition| match (&condition.op, &condition.args[..]) {
        (Op::Compare(Comparison::Equal) | Op::In(1), [left, right]) => {
            is_column(left) && right.is_fixed() || is_column(right) && left.is_fixed()
        }
        _ => false,
    })
}
