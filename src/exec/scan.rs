//! Reading the first table of a pipeline, directly or through an index.

use std::sync::atomic::{AtomicUsize, Ordering};

use bumpalo::collections::Vec as ArenaVec;

use super::billing::{self, Biller};
use super::context::ExecContext;
use super::first_entry::FirstEntries;
use super::flow::{Consumer, Flow, Producer, drain};
use super::join::{Joiner, RecordOutput};
use super::parallel::{self, ScanProgress, ScanWorker, WorkerThread};
use super::ranges;
use super::trail::Trail;
use crate::codec::{Row, damaged};
use crate::error::Result;
use crate::eval::Evaluator;
use crate::plan::{Fetch, Pipeline};
use crate::spill::{Batch, Record, Sorter};
use crate::storage::{AccessPattern, KeyRange, SeekCursor, StorageTransaction, Tree, TreeId};
use crate::value::{Arena, Items, Value, ordered};

/// If more than one row in this many is wanted, stepping is faster than seeking.
const STEP_RATIO: u64 = 12;

/// The entries that a page reads before other threads join in. Their read-ahead is wasted when the
/// page ends, so they only pay off in a long scan.
const PAGE_PARALLEL_THRESHOLD: usize = 16 * parallel::CHUNK_ROWS;

/// Gives `consume` the records that `producer` makes of the rows that `pipeline` selects. Their
/// order does not depend on the number of threads.
pub(super) fn scan(
    pipeline: &Pipeline,
    producer: &dyn Producer,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    consume: Consumer<'_>,
) -> Flow {
    scan_after(pipeline, None, producer, run, transaction, consume)
}

/// As [`scan`]. With a `trail`, which is empty at first, the scan starts after it, and the key of
/// each record is its own trail.
pub(super) fn scan_after(
    pipeline: &Pipeline,
    trail: Option<&[u8]>,
    producer: &dyn Producer,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    consume: Consumer<'_>,
) -> Flow {
    let (access, arena) = (&pipeline.access, Arena::with_capacity(512));
    let mut evaluator = Evaluator::new(run.scope(), &arena);
    pipeline.prechecks.iter().try_for_each(|expr| evaluator.items(expr).map(drop))?;
    let mut has_entries = true;
    for value in &access.not_null {
        let values = evaluator.items(value).unwrap_or(Items::EMPTY);
        let is_indexed = |value: &Value<'_>| !value.is_nothing() && !value.is_container();
        has_entries &= !values.as_slice().is_empty() && values.as_slice().iter().all(is_indexed);
    }
    let mut ranges = Batch::with_capacity(64);
    let found = ranges::find(access, &mut evaluator, &mut ranges)?;
    let are_keys = found.are_keys && access.index.is_none() && !access.backwards;
    let proved = if found.are_exact && has_entries { pipeline.covered_conditions } else { 0 };

    let has_minimum = billing::has_minimum(pipeline, &ranges, run, transaction)?;
    let is_alone = pipeline.sources.len() == 1 && has_entries;
    let ids: &[TreeId] =
        arena.alloc_slice_try_fill_with(pipeline.trees.len(), |at| match &pipeline.trees[at] {
            name if is_alone => transaction.open_for_keys(name),
            name => transaction.open(name),
        })?;
    let resumed = trail.and_then(|trail| Trail::after(trail).resume_at());
    if let Some(scanned) = ids.last().filter(|_| is_alone && !are_keys) {
        let mut all = ranges.iter().map(|it| (it.key, it.payload));
        match all.clone().nth(1).is_none() && resumed.is_none() {
            true => all.try_for_each(|only| transaction.prepare_scan(*scanned, only))?,
            false => all.try_for_each(|range| transaction.apply_deferred(*scanned, range))?,
        }
    }
    let trees = arena.alloc_slice_fill_iter(ids.iter().map(|id| transaction.tree(*id)));
    let index = access.index.and(trees.last().copied()).filter(|_| has_entries);
    let ranges = ArenaVec::from_iter_in(ranges.iter(), &arena).into_bump_slice();
    let biller = Biller::of(pipeline, run, trees)?;
    let biller = biller.as_ref();
    let scanner =
        TableScanner { pipeline, proved, producer, run, trees, index, ranges, trail, biller };
    let flow = match index {
        None if !has_entries => {
            let rest = remaining_range(KeyRange::all(), resumed, false);
            rest.map_or(Ok(()), |rest| scanner.range(rest, transaction, consume))
        }
        None if are_keys => scanner.keys(resumed.unwrap_or_default(), consume),
        // Gathering row keys reads all the ranges first. That is too slow for one page, and Oracle
        // does not do it.
        Some(index) if access.fetch == Fetch::Gathered && trail.is_none() && biller.is_none() => {
            scanner.gathered(index, consume)
        }
        _ => {
            let rests = ranges
                .iter()
                .filter_map(|it| remaining_range(key_range(*it), resumed, access.backwards));
            let mut ranges = ArenaVec::from_iter_in(rests, &arena);
            if access.backwards {
                ranges.reverse();
            }
            ranges.into_iter().try_for_each(|range| scanner.range(range, transaction, consume))
        }
    };
    biller.filter(|_| has_minimum).into_iter().for_each(Biller::charge_minimum);
    flow
}

/// The part of `range` that a scan reads from the key `resumed` on, if there is any.
fn remaining_range(
    mut range: KeyRange,
    resumed: Option<&[u8]>,
    backwards: bool,
) -> Option<KeyRange> {
    match resumed {
        None => return Some(range),
        // Appending a zero byte gives the next possible key.
        Some(key) if backwards => range.end = range.end.min([key, &[0]].concat()),
        Some(key) => range.start = range.start.max(key.to_vec()),
    }
    (range.start < range.end).then_some(range)
}

/// The number of rows that `pipeline` selects, if the tree's stored count gives it without a scan.
pub(super) fn stored_count(
    pipeline: &Pipeline,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<Option<u64>> {
    // Every condition is a stage, and so is every further table. The cloud charges for each row.
    if !pipeline.stages.is_empty() || run.cloud.is_some() {
        return Ok(None);
    }
    let expiry = transaction.earliest_expiry(&pipeline.sources[pipeline.source].table.name)?;
    if expiry.is_some_and(|hour| hour <= run.hour()) {
        return Ok(None);
    }
    let rows = transaction.open(&pipeline.trees[pipeline.source])?;
    let count = transaction.tree(rows).count()?;
    pipeline.rows_read.iter().for_each(|counter| counter.add(count));
    Ok(Some(count))
}

fn key_range(record: Record<'_>) -> KeyRange {
    KeyRange { start: record.key.to_vec(), end: record.payload.to_vec() }
}

#[derive(Clone, Copy)]
struct TableScanner<'s> {
    pipeline: &'s Pipeline,
    /// How many leading conditions the key range enforces, so that they need no test.
    proved: usize,
    producer: &'s dyn Producer,
    run: ExecContext<'s>,
    trees: &'s [Tree<'s>],
    /// The index whose entries are read, if one is.
    index: Option<Tree<'s>>,
    /// The ranges of keys that are read, in that index or else in the table.
    ranges: &'s [Record<'s>],
    /// The position after which a resumed scan starts.
    trail: Option<&'s [u8]>,
    biller: Option<&'s Biller<'s>>,
}

impl<'s> TableScanner<'s> {
    fn joiner(&self) -> Joiner<'s> {
        let trail = self.trail.map(Trail::after);
        Joiner::new(
            self.pipeline,
            self.proved,
            self.producer,
            self.run,
            self.trees,
            trail,
            self.biller,
        )
    }

    fn rows(&self) -> Tree<'s> {
        self.trees[self.pipeline.source]
    }

    /// Charges for the key or the index entry that is about to be read, unless the page ends first.
    /// Returns whether to read it.
    #[cold]
    fn bill(&self, biller: &Biller<'_>, entry: &[u8], output: &mut RecordOutput<'_>) -> Flow<bool> {
        if let Some(trail) = self.trail {
            let before = Trail::before(entry);
            if biller.is_page_full() {
                output.emit(Record { key: &before, payload: &[] })?;
            }
            // The page before ended within this entry, and has paid for it.
            if Trail::after(trail).resume_at() == Some(entry) && trail != before {
                return Ok(true);
            }
        }
        let key =
            if self.index.is_some() { self.split_entry(entry, |_, _| Some(()))? } else { entry };
        let Some(body) = self.rows().get(key)? else { return Ok(false) };
        biller.first(entry, Row { key, body: body.bytes() })
    }

    /// Reads ranges that are each one whole key, from `first` on.
    fn keys(&self, first: &[u8], consume: Consumer<'_>) -> Flow {
        let (joiner, mut arena, mut output) =
            (self.joiner(), Arena::new(), RecordOutput::direct(consume));
        self.ranges.iter().filter(|range| range.key >= first).try_for_each(
            |Record { key, .. }| {
                arena.reset();
                if let Some(biller) = self.biller
                    && !self.bill(biller, key, &mut output)?
                {
                    return Ok(());
                }
                joiner.iteration(key, || self.fetch(key, &joiner, &arena, &mut output))
            },
        )
    }

    #[inline]
    fn fetch(
        &self,
        key: &[u8],
        joiner: &Joiner<'s>,
        arena: &Arena,
        output: &mut RecordOutput<'_>,
    ) -> Flow {
        match self.rows().get(key)? {
            Some(body) => joiner.start(Row { key, body: body.bytes() }, &[], arena, output),
            None => Ok(()),
        }
    }

    /// Reads the rows that the ranges of an index point to, each once and in the order of their keys.
    fn gathered(&self, index: Tree<'s>, consume: Consumer<'_>) -> Flow {
        let (mut keys, mut count) = (Sorter::new(self.run.budget.shared_by(2)), 0);
        for range in self.ranges {
            for entry in index.scan_between(range.key, range.payload)? {
                self.run.canceller.check()?;
                keys.push(Record {
                    key: self.split_entry(entry?.key(), |_, _| Some(()))?,
                    payload: &[],
                })?;
                count += 1;
            }
        }
        let (joiner, mut arena, mut output) =
            (self.joiner(), Arena::new(), RecordOutput::direct(consume));
        let is_dense = self.rows().has_no_deferred() && count * STEP_RATIO > self.rows().count()?;
        let (mut reader, mut last) = (SeekCursor::new(self.rows()), Vec::new());
        drain(keys.finish(), self.run.canceller, |Record { key, .. }| {
            if last == key {
                return Ok(());
            }
            key.clone_into(&mut last);
            arena.reset();
            if !is_dense {
                return self.fetch(key, &joiner, &arena, &mut output);
            }
            reader.seek(key)?;
            let Some(entry) = reader.current().filter(|entry| entry.key() == key) else {
                return Ok(());
            };
            joiner.start(Row { key, body: entry.value() }, &[], &arena, &mut output)
        })
    }

    /// Visits the index's fields in the key of an entry, and returns the row's key, which follows.
    #[inline]
    fn split_entry<'e>(
        &self,
        mut key: &'e [u8],
        mut field: impl FnMut(usize, &'e [u8]) -> Option<()>,
    ) -> Result<&'e [u8]> {
        let split = (0..self.field_count()).try_for_each(|at| field(at, ordered::split(&mut key)?));
        split.map(|()| key).ok_or_else(damaged)
    }

    fn field_count(&self) -> usize {
        self.pipeline.access.parts.len()
            - self.pipeline.sources[self.pipeline.source].table.key.len()
    }

    /// Reads a range of the table or of the index. Other threads join in if it proves long.
    fn range(
        &self,
        range: KeyRange,
        transaction: &StorageTransaction,
        consume: Consumer<'_>,
    ) -> Flow {
        let tree = self.scanned();
        // A billed scan uses one thread, as other threads' read-ahead would be charged for.
        let is_serial = self.pipeline.access.backwards || self.biller.is_some();
        let threads = if is_serial { 1 } else { self.run.budget.threads };
        let alone = match self.trail {
            _ if threads <= 1 => usize::MAX,
            Some(_) => PAGE_PARALLEL_THRESHOLD,
            None => parallel::CHUNK_ROWS,
        };
        let progress = self.chunk(tree, &range, alone, &mut RecordOutput::direct(consume))?;
        let (is_whole_tree, entries) = (range.is_all(), AtomicUsize::new(progress.rows));
        if progress.next.is_some() {
            let fetches = self.index.is_some() && self.pipeline.access.fetch != Fetch::Never;
            let pattern = if fetches { AccessPattern::Random } else { AccessPattern::Sequential };
            let threads = (0..threads)
                .map(|_| self.worker_thread(transaction.clone_snapshot(pattern)?, &entries));
            let threads = threads.collect::<Result<_>>()?;
            self.as_worker(&entries, |own| {
                parallel::finish(range, progress, own, threads, consume)
            })?;
        }
        if is_whole_tree {
            tree.check_count(entries.into_inner() as u64)?;
        }
        Ok(())
    }

    /// A worker thread with its own `snapshot`, if there is one. Threads that share a page cache
    /// contend for its locks, and evict each other's pages.
    fn worker_thread<'t>(
        &'t self,
        mut snapshot: Option<StorageTransaction>,
        entries: &'t AtomicUsize,
    ) -> Result<WorkerThread<'t>> {
        let names = &self.pipeline.trees;
        let ids = snapshot.iter_mut().flat_map(|it| names.iter().map(|name| it.open(name)));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |work| {
            let Some(snapshot) = snapshot else { return self.as_worker(entries, work) };
            let trees = &Vec::from_iter(ids.iter().map(|id| snapshot.tree(*id)));
            let index = self.index.and(trees.last().copied());
            TableScanner { trees, index, ..*self }.as_worker(entries, work);
        }))
    }

    /// Calls `work` with a [`ScanWorker`] for this scanner, and adds the entries that it reads to
    /// `entries`.
    fn as_worker<T>(&self, entries: &AtomicUsize, work: impl FnOnce(ScanWorker<'_>) -> T) -> T {
        let scan = |range: &KeyRange, most: usize, output: &mut RecordOutput<'_>| {
            let progress = self.chunk(self.scanned(), range, most, output)?;
            entries.fetch_add(progress.rows, Ordering::Relaxed);
            Ok(progress)
        };
        work(ScanWorker { tree: self.scanned(), scan: &scan })
    }

    /// The tree that is scanned: the index's, or else the table's.
    fn scanned(&self) -> Tree<'s> {
        self.index.unwrap_or(self.rows())
    }

    /// Reads a range until it ends, `most` entries are read, or `output` is full.
    fn chunk(
        &self,
        tree: Tree<'s>,
        range: &KeyRange,
        most: usize,
        output: &mut RecordOutput<'_>,
    ) -> Flow<ScanProgress> {
        let (joiner, mut arena) = (self.joiner(), Arena::new());
        let (backwards, mut rows, mut next) = (self.pipeline.access.backwards, 0, None);
        let mut entries = if backwards { tree.scan_backwards(range)? } else { tree.scan(range)? };
        let may_repeat = self.index.is_some() && (self.trail.is_some() || self.biller.is_some());
        let mut first_entries = may_repeat
            .then(|| FirstEntries::of(self.pipeline.table(), &self.pipeline.access, self.ranges))
            .flatten();
        while next.is_none() {
            let visited = entries.visit_next(|Record { key, payload }| -> Flow {
                if rows == most || output.is_full() {
                    next = Some(key.to_vec());
                    return Ok(());
                }
                rows += 1;
                self.run.canceller.check()?;
                arena.reset();
                if let Some(biller) = self.biller
                    && !self.bill(biller, key, output)?
                {
                    return Ok(());
                }
                joiner.iteration(key, || match (self.index, &mut first_entries) {
                    (None, _) => joiner.start(Row { key, body: payload }, &[], &arena, output),
                    (_, None) => self.index_entry(Record { key, payload }, &joiner, &arena, output),
                    (_, Some(firsts)) => self.fetch_once(key, firsts, &joiner, &arena, output),
                })?;
                if let (Some(biller), None) = (self.biller, self.index) {
                    biller.orphans_after(Row { key, body: payload }, &range.end)?;
                }
                Ok(())
            });
            let Some(flow) = visited? else { break };
            flow?;
        }
        Ok(ScanProgress { rows, next })
    }

    /// Reads the row of an index entry, unless the scan reaches it through an earlier entry.
    fn fetch_once(
        &self,
        entry: &[u8],
        firsts: &mut FirstEntries<'_>,
        joiner: &Joiner<'s>,
        arena: &Arena,
        output: &mut RecordOutput<'_>,
    ) -> Flow {
        let key = self.split_entry(entry, |_, _| Some(()))?;
        // Oracle joins the row again at each entry, and leaves the duplicates to the SDK.
        let is_joined_again = self.biller.is_some() && self.pipeline.sources.len() > 1;
        let has_passed = firsts.has_passed(key);
        if has_passed && !is_joined_again {
            return Ok(());
        }
        let Some(body) = self.rows().get(key)? else { return Ok(()) };
        let row = Row { key, body: body.bytes() };
        match !has_passed && firsts.is_first(entry, row, &self.run.context(arena))? {
            true => joiner.start(row, &[], arena, output),
            false if is_joined_again => {
                joiner.start(row, &[], arena, &mut RecordOutput::direct(&mut |_| Ok(())))
            }
            false => Ok(()),
        }
    }

    fn index_entry(
        &self,
        entry: Record<'_>,
        joiner: &Joiner<'s>,
        arena: &Arena,
        output: &mut RecordOutput<'_>,
    ) -> Flow {
        if self.pipeline.access.fetch != Fetch::Never {
            return self.fetch(
                self.split_entry(entry.key, |_, _| Some(()))?,
                joiner,
                arena,
                output,
            );
        }
        if self.pipeline.only_counts && joiner.passes_all() {
            return joiner.start(Row { key: &[], body: entry.payload }, &[], arena, output);
        }
        let slots = arena.alloc_slice_fill_copy(self.field_count(), Value::Null);
        let key = self.split_entry(entry.key, |at, bytes| {
            // A field that cannot be decoded is one that the plan does not read.
            let ty = &self.pipeline.access.parts[at].key_type;
            slots[at] = ordered::decode(bytes, ty, arena).unwrap_or(Value::Null);
            Some(())
        })?;
        joiner.start(Row { key, body: entry.payload }, slots, arena, output)
    }
}
