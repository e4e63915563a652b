//! The plan of a UNION ALL.

use std::mem;

use super::hoist::Hoister;
use super::{QueryPlan, Strategy, disjunction, query};
use crate::check::{self, Op, TypedExpr};
use crate::error::Result;
use crate::value::Field;

/// The rows of several queries, one query after another. What reads them finds the whole row in
/// slot 0 and its columns in the slots after it.
#[derive(Debug)]
pub struct UnionPlan {
    /// Each query, with the position of each of its columns among those of the union.
    pub branches: Vec<(QueryPlan, Vec<usize>)>,
    /// The columns of all the queries.
    pub columns: Vec<Field>,
    /// WHERE, on the rows of all the queries.
    pub conditions: Vec<TypedExpr>,
    /// Whether anything reads slot 0.
    pub needs_whole_row: bool,
}

pub(super) fn plan(
    union: check::CheckedUnion,
    strategy: Strategy,
    hoister: &mut Hoister,
) -> Result<QueryPlan<UnionPlan>> {
    let check::CheckedUnion { branches, columns, mut outer } = union;
    let branches = branches
        .into_iter()
        .map(|branch| Ok((query::plan(branch.select, strategy, hoister)?, branch.places)))
        .collect::<Result<_>>()?;
    let mut conditions = mem::take(&mut outer.selection.conditions);
    conditions.iter_mut().for_each(disjunction::gather_equalities);

    let per_row: Vec<_> = conditions.iter_mut().chain(hoister.groups(&mut outer)).collect();
    let needs_whole_row = per_row.iter().any(|expr| expr.contains(&|op| *op == Op::Slot(0)));
    hoister.for_each_row(per_row);
    Ok(QueryPlan::new(UnionPlan { branches, columns, conditions, needs_whole_row }, outer))
}
