//! Planning a SELECT, including the sorts and row fetches that an index makes unnecessary.

use std::mem;

use super::access::{AccessRequirements, covering_field};
use super::billing::{PastLimit, RowUsage};
use super::hoist::Hoister;
use super::{Fetch, Pipeline, ResultCounters, Strategy, join_order, unnest_hint};
use crate::check::{CheckedSelect, Grouping, Op, Projection, TypedExpr};
use crate::error::Result;
use crate::functions::Aggregate;
use crate::schema::IndexField;
use crate::value::Type;
use crate::value::ordered::Direction;

/// A SELECT that is ready to run.
#[derive(Debug)]
pub struct QueryPlan<Rows = Pipeline> {
    /// The rows.
    pub pipeline: Rows,
    /// GROUP BY. If the pipeline's access is ordered, the rows of each group come together.
    pub grouping: Option<Grouping>,
    /// Whether the only aggregate is a `min` or a `max`, and the rows come with the best value first.
    pub needs_one_value: bool,
    /// The columns.
    pub projection: Projection,
    /// The sort that is still needed.
    pub order: Vec<(TypedExpr, Direction)>,
    /// DISTINCT.
    pub distinct: bool,
    /// LIMIT.
    pub limit: Option<TypedExpr>,
    /// OFFSET.
    pub offset: Option<TypedExpr>,
    /// Counts its results at each step, for `explain analyze`.
    pub counters: Option<Box<ResultCounters>>,
}

impl<Rows> QueryPlan<Rows> {
    /// The plan that makes the results of `select` from the rows of `pipeline`.
    pub(super) fn new(pipeline: Rows, select: CheckedSelect) -> Self {
        let CheckedSelect { grouping, projection, distinct, order, limit, offset, .. } = select;
        QueryPlan {
            pipeline,
            grouping,
            needs_one_value: false,
            projection,
            order,
            distinct,
            limit,
            offset,
            counters: None,
        }
    }

    /// Whether it groups its rows, or sorts them other than by reading an index.
    pub fn sorts_or_groups(&self) -> bool {
        self.grouping.is_some() || !self.order.is_empty()
    }
}

pub(super) fn plan(
    mut select: CheckedSelect,
    strategy: Strategy,
    hoister: &mut Hoister,
) -> Result<QueryPlan> {
    let mut selection = mem::take(&mut select.selection);
    let CheckedSelect { grouping, projection, order, limit, .. } = &select;
    let follows_keys = |keys: &[TypedExpr]| {
        let is_key = |(slot, (expr, direction)): (usize, &(TypedExpr, Direction))| {
            slot < keys.len() && expr.op == Op::Slot(slot) && *direction == Direction::default()
        };
        order.iter().enumerate().all(is_key)
    };
    let keeps_row_order = grouping.as_ref().is_none_or(|grouping| follows_keys(&grouping.keys));

    let conditions = selection.conditions.clone();
    let per_row: Vec<&TypedExpr> = match grouping {
        Some(it) => it.keys.iter().chain(it.aggregates.iter().flat_map(|it| &it.1)).collect(),
        None => projection.values.iter().chain(order.iter().map(|(expr, _)| expr)).collect(),
    };
    unnest_hint::check(&selection, grouping.as_ref(), &per_row)?;
    let is_alone = selection.sources.len() == 1 && selection.variables.is_empty();
    let is_billed = strategy == Strategy::AsOracle;
    let extreme = grouping.as_ref().and_then(min_max_order).filter(|_| is_alone && !is_billed);
    let mut wished: Vec<_> = match grouping {
        Some(it) => it.keys.iter().map(|key| (key, Direction::default())).chain(extreme).collect(),
        // Oracle runs DISTINCT as GROUP BY.
        None if is_billed && select.distinct && order.is_empty() => {
            projection.values.iter().map(|value| (value, Direction::default())).collect()
        }
        None => order.iter().map(|(expr, direction)| (expr, *direction)).collect(),
    };
    // Oracle cannot read a row's descendants backwards.
    let has_descendants = selection.targets.iter().any(|target| !target.descendants.is_empty());
    if is_billed && has_descendants && wished.iter().any(|(_, direction)| direction.descending) {
        wished.clear();
    }
    // Keep the join order if the first table could give the sort order: that is a surer gain.
    let is_key = |expr: &TypedExpr| matches!(&expr.op, Op::Column(_, column) if column.is_key());
    let may_be_given = wished.first().is_some_and(|(expr, _)| is_key(expr) || limit.is_some());
    let child_leads = strategy == Strategy::Fastest
        && !may_be_given
        && join_order::put_filtered_child_first(&mut selection);
    let requirements = AccessRequirements {
        use_keys: strategy != Strategy::Scan,
        billed_as: is_billed.then(|| RowUsage::Query(per_row.iter().copied().cloned().collect())),
        child_leads,
        order: wished,
        is_grouped: grouping.is_some() || select.distinct && order.is_empty(),
        stops_early: extreme.map_or(limit.is_some() && keeps_row_order, |_| conditions.is_empty()),
        reads: is_alone.then(|| per_row.into_iter().chain(&conditions).collect()),
    };
    let mut pipeline = Pipeline::new(selection, &requirements)?;
    let needs_one_value = extreme.is_some() && pipeline.access.is_ordered;
    if pipeline.access.is_ordered && keeps_row_order {
        select.order.clear();
    }

    let mut per_row = hoister.groups(&mut select);
    let covering = (pipeline.access.fetch == Fetch::Never).then(|| {
        let key_size = pipeline.sources[pipeline.source].table.key.len();
        pipeline.access.parts[..pipeline.access.parts.len() - key_size].to_vec()
    });
    pipeline.only_counts = per_row.is_empty();
    if let Some(fields) = &covering {
        let results = per_row.iter_mut().map(|expr| &mut **expr);
        pipeline.conditions_mut().chain(results).for_each(|expr| read_from_index(expr, fields));
    }
    hoister.pipeline(&mut pipeline, per_row);
    let mut query = QueryPlan { needs_one_value, ..QueryPlan::new(pipeline, select) };
    if let Some(mut billing) = query.pipeline.billing.take() {
        billing.past_limit = PastLimit::of(&query, &billing);
        query.pipeline.billing = Some(billing);
    }
    Ok(query)
}

/// The order that puts the answer first, if the only aggregate is one `min` or `max`.
fn min_max_order(grouping: &Grouping) -> Option<(&TypedExpr, Direction)> {
    let ([], [(aggregate, Some(argument), _)]) = (&grouping.keys[..], &grouping.aggregates[..])
    else {
        return None;
    };
    // Other types have values that are equal but distinguishable, and the first in the table must
    // win.
    let is_exact =
        matches!(argument.ty.item, Type::Integer | Type::Long | Type::String | Type::Timestamp(_));
    let descending = *aggregate == Aggregate::Max;
    (is_exact && (descending || *aggregate == Aggregate::Min))
        .then_some((argument, Direction { descending, nulls_first: descending }))
}

fn read_from_index(expr: &mut TypedExpr, fields: &[IndexField]) {
    match covering_field(expr, fields) {
        Some(field) => *expr = TypedExpr::leaf(Op::Slot(field), expr.ty.clone(), expr.span),
        None => expr.args.iter_mut().for_each(|arg| read_from_index(arg, fields)),
    }
}
