//! SELECT: from selected rows to results, through grouping, sorting, DISTINCT, OFFSET and LIMIT.

use std::sync::atomic::Ordering;

use super::context::ExecContext;
use super::distinct::Distinct;
use super::flow::{Consumer, Flow, Halt, Producer, drain, into_result};
use super::group::{GroupInput, Grouper};
use super::past_limit;
use super::projection::{OffsetLimit, Projector};
use super::result::RowSink;
use super::scan::{scan, stored_count};
use crate::check::Op;
use crate::error::Result;
use crate::eval::{Evaluator, Scope};
use crate::plan::QueryPlan;
use crate::spill::{Batch, Record, Sorter, leading_bytes};
use crate::storage::StorageTransaction;
use crate::value::{Arena, Value};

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
