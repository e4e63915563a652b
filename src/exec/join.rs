//! The stages of a pipeline: what happens to each row of its first table.

use std::cell::Cell;

use super::billing::Biller;
use super::context::ExecContext;
use super::first_entry::FirstEntries;
use super::flow::{Consumer, Flow, Halt, Producer};
use super::ranges;
use super::trail::Trail;
use crate::check::{JoinedRelative, TypedExpr};
use crate::codec::{Row, damaged};
use crate::error::{Error, Result};
use crate::eval::{Evaluator, RowInvariants, Scope};
use crate::plan::{AccessPath, Pipeline, Stage};
use crate::spill::{Batch, Record};
use crate::storage::{SeekCursor, Tree};
use crate::value::{Arena, Value, ordered};

/// A thread that runs ahead of the consumer pauses once it has buffered this many bytes.
const OUTPUT_BUFFER_BYTES: usize = 1 << 20;

/// Where records go.
pub(super) struct RecordOutput<'c> {
    pub batch: Batch,
    /// Takes each record at once. Without one, they stay in the batch.
    consumer: Option<Consumer<'c>>,
}

impl<'c> RecordOutput<'c> {
    pub fn direct(consumer: Consumer<'c>) -> Self {
        RecordOutput { batch: Batch::with_capacity(512), consumer: Some(consumer) }
    }

    pub fn held() -> Self {
        RecordOutput { batch: Batch::default(), consumer: None }
    }

    pub fn is_full(&self) -> bool {
        self.batch.size() > OUTPUT_BUFFER_BYTES
    }

    /// Emits a record that does not come from a row.
    pub fn emit(&mut self, record: Record<'_>) -> Flow {
        self.batch.push(record);
        self.pass_on()
    }

    /// Passes records to the consumer. Without one, returns [`Halt::Enough`] if a single row has
    /// overfilled the buffer.
    #[inline]
    fn pass_on(&mut self) -> Flow {
        match &mut self.consumer {
            Some(consume) => self.batch.iter().try_for_each(consume)?,
            None if self.batch.size() > 4 * OUTPUT_BUFFER_BYTES => return Err(Halt::Enough),
            None => return Ok(()),
        }
        self.batch.clear();
        Ok(())
    }
}

/// The state that a joined table keeps between rows of the first table.
struct JoinState<'s> {
    reader: SeekCursor<'s>,
    ranges: Batch,
    arena: Arena,
}

/// Runs the stages on one thread.
pub(super) struct Joiner<'s> {
    pipeline: &'s Pipeline,
    /// The remaining conditions of the first stage, if that is a filter, and the stages after it.
    first: (&'s [TypedExpr], &'s [Stage]),
    producer: &'s dyn Producer,
    run: ExecContext<'s>,
    trees: &'s [Tree<'s>],
    /// Indexed by source. Each is taken out of its cell while its source is being read.
    levels: Vec<Cell<Option<Box<JoinState<'s>>>>>,
    /// Arenas that no variable of FROM is using.
    spare: Cell<Vec<Arena>>,
    /// In a scan that can be resumed, this becomes the key of each record.
    trail: Option<Trail<'s>>,
    /// Holds a record while its key is replaced.
    scratch: Cell<Batch>,
    biller: Option<&'s Biller<'s>>,
}

/// Which rows of a joined table are read.
#[derive(Clone, Copy)]
enum JoinKeys<'k> {
    /// The one with this key. This is not a loop, so it adds no step to a trail.
    One(&'k [u8]),
    Prefixed(&'k [u8]),
    Between(&'k [u8], &'k [u8]),
}

/// The callback that continues the pipeline after a row is joined.
type NextStage<'n, 'o> = &'n mut dyn FnMut(Scope<'_>, &Arena, &mut RecordOutput<'o>) -> Flow;

impl<'s> Joiner<'s> {
    /// Skips the first `proved` conditions, which the key range enforces.
    pub fn new(
        pipeline: &'s Pipeline,
        proved: usize,
        producer: &'s dyn Producer,
        run: ExecContext<'s>,
        trees: &'s [Tree<'s>],
        trail: Option<Trail<'s>>,
        biller: Option<&'s Biller<'s>>,
    ) -> Self {
        let joined = if pipeline.sources.len() > 1 { pipeline.sources.len() } else { 0 };
        let levels = std::iter::repeat_with(Cell::default).take(joined).collect();
        let first = match &pipeline.stages[..] {
            [Stage::Filter(conditions), rest @ ..] => (&conditions[proved..], rest),
            stages => (&[][..], stages),
        };
        let (spare, scratch) = Default::default();
        Joiner { pipeline, first, producer, run, trees, levels, spare, trail, scratch, biller }
    }

    /// Runs one iteration of a loop, which `step` identifies in the trail.
    #[inline(always)]
    pub fn iteration<T>(&self, step: &[u8], work: impl FnOnce() -> Flow<T>) -> Flow<T> {
        let entered = self.trail.as_ref().map(|trail| (trail, trail.enter(step)));
        let result = work();
        if let Some((trail, outer)) = entered {
            trail.leave(outer);
        }
        result
    }

    #[inline]
    fn resume_at(&self) -> Option<&'s [u8]> {
        self.trail.as_ref()?.resume_at()
    }

    /// As [`resume_at`](Self::resume_at), for a loop whose steps are numbers.
    #[inline]
    fn resume_at_number(&self) -> Option<usize> {
        self.resume_at()?.try_into().ok().map(usize::from_be_bytes)
    }

    /// Whether every row goes straight to the producer.
    #[inline]
    pub fn passes_all(&self) -> bool {
        matches!(self.first, ([], []))
    }

    /// Takes a row of the first table through all stages.
    #[inline(always)]
    pub fn start(
        &self,
        row: Row<'_>,
        slots: &[Value<'_>],
        arena: &Arena,
        output: &mut RecordOutput<'_>,
    ) -> Flow {
        if !self.run.is_live(row.body) {
            return Ok(());
        }
        if let Some(counter) = &self.pipeline.rows_read {
            counter.add(1);
        }
        let near = [None, Some(row)];
        let rows = match self.pipeline.source {
            source @ 0..=1 => &near[1 - source..],
            source => self.run.scope().with_row(source, row, arena).rows,
        };
        let mut evaluator = Evaluator::new(Scope { slots, rows, ..self.run.scope() }, arena);
        let (conditions, stages) = self.first;
        if !evaluator.all_hold(conditions).or_else(|it| self.unless_rejected(it, &mut evaluator))? {
            return Ok(());
        }
        if stages.is_empty() {
            return self.finish(&mut evaluator, output);
        }
        self.stages(stages, evaluator.scope, arena, output)
    }

    /// Suppresses a row's `error` if a key or an index could have skipped the row, so that errors
    /// do not depend on the plan.
    #[cold]
    fn unless_rejected<'a>(&'a self, error: Error, evaluator: &mut Evaluator<'a>) -> Result<bool> {
        let Some(Stage::Filter(conditions)) = self.pipeline.stages.first() else {
            return Err(error);
        };
        let mut narrowing = self.pipeline.narrowing.iter().map(|at| &conditions[*at]);
        if narrowing.any(|it| evaluator.holds(it) == Ok(false)) { Ok(false) } else { Err(error) }
    }

    #[inline(always)]
    fn finish<'a>(&'a self, evaluator: &mut Evaluator<'a>, output: &mut RecordOutput<'_>) -> Flow {
        match &self.trail {
            None => self.producer.produce(evaluator, &mut output.batch)?,
            Some(trail) => self.produce_with_trail(trail, evaluator, &mut output.batch)?,
        }
        output.pass_on()
    }

    fn produce_with_trail<'a>(
        &'a self,
        trail: &Trail<'_>,
        evaluator: &mut Evaluator<'a>,
        out: &mut Batch,
    ) -> Flow {
        let produced = trail.if_new(|key| {
            let mut records = self.scratch.take();
            records.clear();
            self.producer.produce(evaluator, &mut records)?;
            records.iter().for_each(|record| out.push(Record { key, ..record }));
            self.scratch.set(records);
            Ok(())
        });
        produced.unwrap_or(Ok(()))
    }

    fn stages<'o>(
        &self,
        mut stages: &[Stage],
        scope: Scope<'_>,
        arena: &Arena,
        output: &mut RecordOutput<'o>,
    ) -> Flow {
        let mut evaluator = Evaluator::new(scope, arena);
        while let [Stage::Filter(conditions), rest @ ..] = stages {
            if !evaluator.all_hold(conditions)? {
                return Ok(());
            }
            stages = rest;
        }
        let Some((stage, rest)) = stages.split_first() else {
            return self.finish(&mut evaluator, output);
        };
        let next: NextStage<'_, 'o> =
            &mut |scope, arena, output| self.stages(rest, scope, arena, output);
        match stage {
            Stage::Filter(_) => next(scope, arena, output),
            Stage::Count(counter) => {
                counter.add(1);
                next(scope, arena, output)
            }
            Stage::Invariants(depth, exprs) => {
                let invariants = RowInvariants::new(*depth, exprs, scope, arena);
                next(Scope { invariants: Some(&invariants), ..scope }, arena, output)
            }
            Stage::Join(source, access) => self.join(*source, access, &mut evaluator, output, next),
            Stage::Merge { source, other, columns } => match key_start(scope, *other, *columns)? {
                Some(key) => self.each_relative(
                    *source,
                    JoinKeys::Prefixed(key),
                    scope,
                    |_, scope, arena| next(scope, arena, output),
                ),
                None => Ok(()),
            },
            Stage::Ancestor(target, ancestor) => {
                let columns = self.pipeline.sources[ancestor.source].table.key.len();
                let key = JoinKeys::One(key_start(scope, *target, columns)?.ok_or_else(damaged)?);
                let (mut is_stored, mut is_found) = (false, false);
                self.each_relative(ancestor.source, key, scope, |row, scope, arena| {
                    (is_stored, is_found) =
                        (true, Evaluator::new(scope, arena).all_hold(&ancestor.on)?);
                    if let Some(biller) = self.biller {
                        biller.ancestor(ancestor.source, Some(row), is_found)?;
                    }
                    if is_found { next(scope, arena, output) } else { Ok(()) }
                })?;
                if let Some(biller) = self.biller.filter(|_| !is_stored) {
                    biller.ancestor(ancestor.source, None, false)?;
                }
                if is_found { Ok(()) } else { next(scope, arena, output) }
            }
            Stage::Descendants(target, children) => {
                self.descendants(*target, children, scope, arena, output, next)
            }
            Stage::Unnest(_, domain) => {
                self.unnest(evaluator.items(domain)?.as_slice(), scope, output, next)
            }
        }
    }

    fn unnest<'o>(
        &self,
        items: &[Value<'_>],
        scope: Scope<'_>,
        output: &mut RecordOutput<'o>,
        next: NextStage<'_, 'o>,
    ) -> Flow {
        let mut spare = self.spare.take();
        let mut arena = spare.pop().unwrap_or_default();
        self.spare.set(spare);
        // As in Oracle, a row whose variable has no items stays, with the variable empty.
        let items = if items.is_empty() { &[Value::Empty] } else { items };
        for (number, item) in items.iter().enumerate().skip(self.resume_at_number().unwrap_or(0)) {
            self.run.canceller.check()?;
            arena.reset();
            let scope = scope.with_slot(*item, &arena);
            self.iteration(&number.to_be_bytes(), || next(scope, &arena, output))?;
        }
        let mut spare = self.spare.take();
        spare.push(arena);
        self.spare.set(spare);
        Ok(())
    }

    fn with_level<T>(
        &self,
        source: usize,
        tree: impl FnOnce() -> usize,
        work: impl FnOnce(&mut JoinState<'s>) -> Flow<T>,
    ) -> Flow<T> {
        let mut level = self.levels[source].take().unwrap_or_else(|| {
            Box::new(JoinState {
                reader: SeekCursor::new(self.trees[tree()]),
                ranges: Batch::default(),
                arena: Arena::new(),
            })
        });
        let result = work(&mut level);
        self.levels[source].set(Some(level));
        result
    }

    /// Calls `next` with each live row that has one of `keys`.
    #[inline]
    fn each_row(
        &self,
        (reader, arena): (&mut SeekCursor<'s>, &mut Arena),
        keys: JoinKeys<'_>,
        mut next: impl FnMut(Row<'_>, &Arena) -> Flow,
    ) -> Flow {
        let (start, end) = match keys {
            JoinKeys::One(start) | JoinKeys::Prefixed(start) => (start, None),
            JoinKeys::Between(start, end) => (start, Some(end)),
        };
        let is_loop = !matches!(keys, JoinKeys::One(_));
        let is_inside = |key: &[u8]| end.map_or_else(|| key.starts_with(start), |end| key < end);
        reader.seek(self.resume_at().filter(|_| is_loop).map_or(start, |key| key.max(start)))?;
        while let Some(entry) = reader.current().filter(|entry| is_inside(entry.key())) {
            self.run.canceller.check()?;
            if self.run.is_live(entry.value()) {
                arena.reset();
                let mut visit = || next(Row { key: entry.key(), body: entry.value() }, arena);
                if is_loop { self.iteration(entry.key(), visit) } else { visit() }?;
            }
            // A full key matches one row at most. Not advancing makes the next seek of the same key
            // free.
            if end.is_none() && entry.key().len() == start.len() {
                break;
            }
            reader.advance()?;
        }
        Ok(())
    }

    fn join<'a, 'o>(
        &self,
        source: usize,
        access: &'a AccessPath,
        evaluator: &mut Evaluator<'a>,
        output: &mut RecordOutput<'o>,
        next: NextStage<'_, 'o>,
    ) -> Flow {
        let scope = evaluator.scope;
        let tree = || self.pipeline.tree_of(source, access);
        self.with_level(source, tree, |JoinState { reader, ranges, arena }| {
            ranges::find(access, evaluator, ranges)?;
            let table = &*self.pipeline.sources[source].table;
            let index_ranges = access.index.map_or(Vec::new(), |_| ranges.iter().collect());
            let mut firsts = FirstEntries::of(table, access, &index_ranges);
            ranges.iter().try_for_each(|range| {
                let keys = JoinKeys::Between(range.key, range.payload);
                self.each_row((reader, arena), keys, |entry, arena| {
                    let body;
                    let mut row = entry;
                    // Only a plan for the cloud joins through an index.
                    if let Some(index) = access.index {
                        let fields = ordered::prefix(entry.key, table.indexes[index].fields.len());
                        let key = &entry.key[fields.ok_or_else(damaged)?.len()..];
                        body = self.trees[source].get(key)?.ok_or_else(damaged)?;
                        row = Row { key, body: body.bytes() };
                    }
                    let scope = scope.with_row(source, row, arena);
                    if let Some(biller) = self.biller
                        && !biller.entry(source, entry.key, row, scope)?
                    {
                        return Ok(());
                    }
                    if let Some(firsts) = &mut firsts
                        && (firsts.has_passed(row.key)
                            || !firsts.is_first(entry.key, row, &self.run.context(arena))?)
                    {
                        return Ok(());
                    }
                    next(scope, arena, output)
                })
            })
        })
    }

    /// Calls `next` with each row of `source` that has one of `keys`, and a scope that has gained it.
    #[inline]
    fn each_relative(
        &self,
        source: usize,
        keys: JoinKeys<'_>,
        scope: Scope<'_>,
        mut next: impl FnMut(Row<'_>, Scope<'_>, &Arena) -> Flow,
    ) -> Flow {
        self.with_level(
            source,
            || source,
            |JoinState { reader, arena, .. }| {
                self.each_row((reader, arena), keys, |row, arena| {
                    next(row, scope.with_row(source, row, arena), arena)
                })
            },
        )
    }

    /// Each branch below a row gives results of its own; they are not multiplied with each other.
    fn descendants<'o>(
        &self,
        parent: usize,
        children: &[JoinedRelative],
        scope: Scope<'_>,
        arena: &Arena,
        output: &mut RecordOutput<'o>,
        next: NextStage<'_, 'o>,
    ) -> Flow {
        let key = scope.rows.get(parent).copied().flatten().ok_or_else(damaged)?.key;
        // The index after the last branch stands for a row without descendants.
        let resumed = self.resume_at_number();
        let mut is_found = resumed.is_some_and(|branch| branch < children.len());
        for (branch, child) in children.iter().enumerate().skip(resumed.unwrap_or(0)) {
            if let Some(biller) = self.biller.filter(|_| resumed != Some(branch)) {
                biller.descendant(key, child, None, true)?;
            }
            self.iteration(&branch.to_be_bytes(), || {
                self.each_relative(
                    child.source,
                    JoinKeys::Prefixed(key),
                    scope,
                    |row, scope, arena| {
                        let meets_on = Evaluator::new(scope, arena).all_hold(&child.on)?;
                        if let Some(biller) = self.biller {
                            biller.descendant(key, child, Some(row), meets_on)?;
                        }
                        if !meets_on {
                            return Ok(());
                        }
                        is_found = true;
                        self.descendants(
                            child.source,
                            &child.descendants,
                            scope,
                            arena,
                            output,
                            next,
                        )
                    },
                )
            })?;
        }
        if is_found {
            return Ok(());
        }
        let outcome = self.iteration(&children.len().to_be_bytes(), || next(scope, arena, output));
        match self.biller.filter(|_| !children.is_empty()) {
            Some(biller) => biller.childless(outcome),
            None => outcome,
        }
    }
}

/// The first `columns` values of the key of a source's row, if it has one.
#[inline]
fn key_start(scope: Scope<'_>, source: usize, columns: usize) -> Flow<Option<&[u8]>> {
    let Some(Row { key, .. }) = scope.rows.get(source).copied().flatten() else { return Ok(None) };
    Ok(Some(ordered::prefix(key, columns).ok_or_else(damaged)?))
}
