//! SELECT: from selected rows to results, through grouping, sorting, DISTINCT, OFFSET and LIMIT.

use std::sync::atomic::{AtomicU64, Ordering};

use super::context::ExecContext;
use super::distinct::Distinct;
use super::flow::{Consumer, Flow, Halt, Producer, drain, into_result};
use super::group::{GroupInput, Grouper};
use super::past_limit;
use super::result::{ResultRow, RowSink, write_values};
use super::scan::{scan, stored_count};
use crate::check::{Op, TypedExpr};
use crate::error::{Error, Result};
use crate::eval::{Evaluator, Scope};
use crate::plan::QueryPlan;
use crate::spill::{Batch, Record, Sorter, leading_bytes};
use crate::storage::StorageTransaction;
use crate::value::text::describe;
use crate::value::{Arena, Field, Value};

/// Gives a consumer the records that a producer makes of the rows of a query.
pub(super) type RowSource<'s> = &'s mut dyn FnMut(&dyn Producer, Consumer<'_>) -> Flow;

pub(super) fn run(
    query: &QueryPlan,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    sink: &mut dyn RowSink,
) -> Result<u64> {
    if let Some(grouping) = &query.grouping
        && query.pipeline.only_counts
        && let Some(count) = stored_count(&query.pipeline, run, transaction)?
    {
        query.counters.iter().for_each(|counters| counters.groups.add(1));
        let slots = vec![Value::Long(count as i64); grouping.aggregates.len()];
        return deliver(query, run, sink, |projector, _, consume| {
            let (arena, mut batch) = (Arena::new(), Batch::default());
            let scope = Scope { slots: &slots, ..run.scope() };
            projector.produce(&mut Evaluator::new(scope, &arena), &mut batch)?;
            batch.iter().try_for_each(consume)
        });
    }
    let kb_before = past_limit::kb_read(run);
    let source: RowSource<'_> =
        &mut |producer, consume| scan(&query.pipeline, producer, run, transaction, consume);
    let rows = run_on(query, source, query.pipeline.access.is_ordered, run, sink)?;
    past_limit::charge(query, rows as usize, kb_before, run, transaction)?;
    Ok(rows)
}

/// `is_ordered` tells whether `source` gives the rows of each group together.
pub(super) fn run_on<Rows: Sync>(
    query: &QueryPlan<Rows>,
    source: RowSource<'_>,
    is_ordered: bool,
    run: ExecContext<'_>,
    sink: &mut dyn RowSink,
) -> Result<u64> {
    deliver(query, run, sink, |projector, operators, consume| {
        results(projector, source, is_ordered, run, operators, consume)
    })
}

/// Applies ORDER BY, DISTINCT, OFFSET and LIMIT to the records of `results`, which is told how many
/// operators share the budget.
fn deliver<Rows: Sync>(
    query: &QueryPlan<Rows>,
    run: ExecContext<'_>,
    sink: &mut dyn RowSink,
    results: impl FnOnce(&Projector<'_, Rows>, usize, Consumer<'_>) -> Flow,
) -> Result<u64> {
    let mut window = OffsetLimit::of(query, run)?;
    let OffsetLimit { skip: offset, limit, .. } = window;
    let columns = &query.projection.fields;
    sink.begin(columns)?;
    if limit == 0 {
        return Ok(0);
    }
    let shuffle_seed = run.shuffle_seed.filter(|_| query.order.is_empty());
    let is_sorted = !query.order.is_empty() || shuffle_seed.is_some();
    let operators = usize::from(query.grouping.is_some())
        + usize::from(is_sorted)
        + 2 * usize::from(query.distinct);
    let budget = || run.budget.shared_by(operators);
    let mut distinct = query.distinct.then(|| Distinct::new(budget()));
    let mut after_sort = |record: Record<'_>| {
        query.counters.iter().for_each(|counters| counters.sorted.add(1));
        let is_new = distinct.as_mut().map_or(Ok(true), |it| it.is_new(record.payload))?;
        if is_new { window.take(columns, record.payload, sink) } else { Ok(()) }
    };
    let projector = Projector::new(query);
    let flow = if is_sorted {
        let wanted = if query.distinct { usize::MAX } else { limit.saturating_add(offset) };
        let mut sorter = Sorter::top_n(wanted, budget());
        // Which rows the threads skip depends on timing, so skipping is allowed only if no value
        // can fail.
        let may_skip =
            query.projection.values.iter().all(|it| matches!(it.op, Op::Column(..) | Op::Slot(_)));
        let mut shuffle = shuffle_seed.map(fastrand::Rng::with_seed);
        let mut sort = |record: Record<'_>| {
            if let Some(random) = &mut shuffle {
                return Ok(sorter.push(Record { key: &random.u64(..).to_be_bytes(), ..record })?);
            }
            sorter.push(record)?;
            if let Some(cutoff) = sorter.cutoff().filter(|_| may_skip) {
                projector.cutoff.store(leading_bytes(cutoff), Ordering::Relaxed);
            }
            Ok(())
        };
        results(&projector, operators, &mut sort)
            .and_then(|()| drain(sorter.finish(), run.canceller, after_sort))
    } else {
        results(&projector, operators, &mut after_sort)
    };
    into_result(flow.and_then(|()| {
        distinct
            .map_or(Ok(()), |it| it.finish(run.canceller, |row| window.take(columns, row, sink)))
    }))?;
    if let Some(counters) = &query.counters {
        counters.distinct.add((offset - window.skip + window.returned) as u64);
        counters.returned.add(window.returned as u64);
    }
    Ok(window.returned as u64)
}

/// Gives `consume` a record for each result: its sort key and its values.
fn results<Rows: Sync>(
    projector: &Projector<'_, Rows>,
    source: RowSource<'_>,
    is_ordered: bool,
    run: ExecContext<'_>,
    operators: usize,
    consume: Consumer<'_>,
) -> Flow {
    let Some(grouping) = &projector.query.grouping else {
        return source(projector, consume);
    };
    let (mut arena, mut batch) = (Arena::new(), Batch::default());
    let mut each_group = |group: &super::group::Group<'_>| {
        projector.query.counters.iter().for_each(|counters| counters.groups.add(1));
        arena.reset();
        batch.clear();
        let scope = Scope { slots: group.slots(run.arithmetic, &arena)?, ..run.scope() };
        projector.produce(&mut Evaluator::new(scope, &arena), &mut batch)?;
        batch.iter().try_for_each(&mut *consume)
    };
    let mut grouper = Grouper::new(grouping, is_ordered, run.budget.shared_by(operators));
    if projector.query.needs_one_value {
        into_result(source(&GroupInput(grouping), &mut |record| {
            grouper.add(record, &mut each_group)?;
            if grouper.has_extreme() { Err(Halt::Enough) } else { Ok(()) }
        }))?;
    } else {
        source(&GroupInput(grouping), &mut |record| grouper.add(record, &mut each_group))?;
    }
    grouper.finish(run.canceller, &mut each_group)
}

/// Makes the record of a result: its sort key and its values.
pub(super) struct Projector<'p, Rows> {
    query: &'p QueryPlan<Rows>,
    /// Under a LIMIT, the leading bytes of a sort key past which rows cannot be in the result.
    cutoff: AtomicU64,
}

impl<'p, Rows> Projector<'p, Rows> {
    pub fn new(query: &'p QueryPlan<Rows>) -> Self {
        Projector { query, cutoff: AtomicU64::new(u64::MAX) }
    }
}

impl<Rows: Sync> Producer for Projector<'_, Rows> {
    #[inline]
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()> {
        let QueryPlan { order, projection, .. } = self.query;
        out.write(|out| {
            let start = out.len();
            for (expr, direction) in order {
                let value = evaluator.item(expr)?;
                if value.is_container() {
                    let message =
                        format!("ORDER BY needs an atomic value, not {}", describe(value));
                    return Err(Error::invalid(message).at(expr.span));
                }
                direction.write(value, out);
            }
            let key_end = out.len();
            if leading_bytes(&out[start..]) > self.cutoff.load(Ordering::Relaxed) {
                return Ok(None);
            }
            write_values(projection, evaluator, out)?;
            Ok(Some(key_end))
        })
    }
}

fn row_count(count: Option<&TypedExpr>, run: ExecContext<'_>) -> Result<Option<usize>> {
    let Some(count) = count else { return Ok(None) };
    let arena = Arena::new();
    let value = Evaluator::new(run.scope(), &arena).item(count)?;
    let rows = value
        .as_i64()
        .and_then(|rows| i32::try_from(rows).ok())
        .and_then(|rows| usize::try_from(rows).ok());
    rows.map(Some).ok_or_else(|| {
        let message = format!(
            "LIMIT and OFFSET need a whole number from 0 to {}, not {}",
            i32::MAX,
            describe(value)
        );
        Error::invalid(message).at(count.span)
    })
}

/// OFFSET and LIMIT.
pub(super) struct OffsetLimit {
    pub skip: usize,
    pub limit: usize,
    pub returned: usize,
}

impl OffsetLimit {
    pub fn of<Rows>(query: &QueryPlan<Rows>, run: ExecContext<'_>) -> Result<Self> {
        let limit = row_count(query.limit.as_ref(), run)?.unwrap_or(usize::MAX);
        Ok(OffsetLimit {
            skip: row_count(query.offset.as_ref(), run)?.unwrap_or(0),
            limit,
            returned: 0,
        })
    }

    #[inline]
    pub fn take(&mut self, columns: &[Field], values: &[u8], sink: &mut dyn RowSink) -> Flow {
        if self.skip > 0 {
            self.skip -= 1;
            return Ok(());
        }
        sink.row(ResultRow::new(columns, values))?;
        self.returned += 1;
        if self.returned == self.limit { Err(Halt::Enough) } else { Ok(()) }
    }
}
