//! A stable external sort of records by key.

use super::{
    Batch, Budget, PREFETCH_COUNT, Record, Spool, SpoolReader, compare_keys, leading_bytes,
    prefetch,
};
use crate::error::Result;

/// Below this many records, a second thread costs more than it saves.
const PARALLEL_RECORDS: usize = 1 << 15;

/// How many runs are merged at once, which bounds open files and read buffers.
const FAN_IN: usize = 64;

const PREFIX: usize = 12;

/// A prefix of a record's key in the high bits, and its offset in the batch in the low bits.
/// Sorting these numbers orders the records without reading the batch, except for equal prefixes.
type SortEntry = u128;

fn entry(key: &[u8], offset: usize) -> SortEntry {
    let further = leading_bytes(key.get(8..).unwrap_or_default()) >> 32;
    SortEntry::from(leading_bytes(key)) << 64 | SortEntry::from(further) << 32 | offset as SortEntry
}

fn offset_of(entry: SortEntry) -> usize {
    entry as u32 as usize
}

/// Prefetches the first of `entries`, which are read to about `record_bytes` from their starts.
#[inline]
fn prefetch_first(entries: &[SortEntry], batch: &Batch, record_bytes: usize) {
    let offsets = || entries.iter().take(PREFETCH_COUNT).map(|entry| offset_of(*entry));
    // Each call covers 48 bytes. Beyond a few cache lines, the processor prefetches by itself.
    for skipped in (0..record_bytes.clamp(1, 256)).step_by(48) {
        prefetch(&batch.bytes, offsets().map(|offset| offset + skipped));
    }
}

/// Sorts records by key. Those with equal keys stay in the order in which they came.
#[derive(Debug)]
pub struct Sorter {
    budget: Budget,
    batch: Batch,
    entries: Vec<SortEntry>,
    /// Sorted runs on disk, oldest first, each with the number of merge passes it has been through.
    runs: Vec<(u32, SpoolReader)>,
    /// How many of the first records to keep, and the cutoff key past which records can be dropped.
    wanted: usize,
    cutoff: Option<Vec<u8>>,
}

impl Sorter {
    /// An empty sorter.
    pub fn new(budget: Budget) -> Self {
        Sorter::top_n(usize::MAX, budget)
    }

    /// A sorter that may drop all but the smallest `wanted` records.
    pub fn top_n(wanted: usize, mut budget: Budget) -> Self {
        // Offsets have 32 bits.
        budget.memory = budget.memory.min(1 << 31);
        let (batch, entries, runs) = Default::default();
        Sorter { budget, batch, entries, runs, wanted, cutoff: None }
    }

    /// Adds a record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        if self.cutoff.as_deref().is_some_and(|cutoff| record.key >= cutoff) {
            return Ok(());
        }
        if self.entries.len() == PARALLEL_RECORDS {
            self.reserve_budget();
        }
        self.entries.push(entry(record.key, self.batch.size()));
        self.batch.push(record);
        if self.entries.len() / 2 > self.wanted.max(256) {
            self.keep_wanted();
        }
        if self.batch.size() + size_of_val(self.entries.as_slice()) > self.budget.memory {
            self.spill()?;
        }
        Ok(())
    }

    /// Reserves the whole budget at once, because doubling copies the buffer and raises peak
    /// memory. Untouched pages cost nothing. If the reservation fails, the buffer goes on doubling.
    #[cold]
    fn reserve_budget(&mut self) {
        let _ = self.batch.bytes.try_reserve_exact(self.budget.memory);
        let _ = self.entries.try_reserve_exact(self.budget.memory / (2 * size_of::<SortEntry>()));
    }

    /// The key from which records are dropped, once one is known.
    #[inline]
    pub fn cutoff(&self) -> Option<&[u8]> {
        self.cutoff.as_deref()
    }

    fn keep_wanted(&mut self) {
        self.sort();
        let (all, entries) = (std::mem::take(&mut self.batch), std::mem::take(&mut self.entries));
        let mut last: &[u8] = &[];
        for record in entries.iter().take(self.wanted).filter_map(|it| all.at(offset_of(*it))) {
            self.entries.push(entry(record.key, self.batch.size()));
            self.batch.push(record);
            last = record.key;
        }
        self.cutoff = Some(last.to_vec());
    }

    fn sort(&mut self) {
        sort(&mut self.entries, &self.batch, 0, self.budget.threads);
    }

    fn spill(&mut self) -> Result<()> {
        self.sort();
        let mut run = Spool::on_disk(&self.budget);
        for entries in self.entries.chunks(PREFETCH_COUNT) {
            prefetch_first(entries, &self.batch, self.batch.size() / self.entries.len());
            let mut records = entries.iter().filter_map(|entry| self.batch.at(offset_of(*entry)));
            records.try_for_each(|record| run.push(record))?;
        }
        self.entries.clear();
        self.batch.clear();
        self.runs.push((0, run.read()?));
        while let Some(first) = self.runs.len().checked_sub(FAN_IN)
            && self.runs[first].0 == self.runs[self.runs.len() - 1].0
        {
            let merges = self.runs[first].0 + 1;
            let mut merged =
                Sorted::new(self.runs.drain(first..).map(|(_, run)| SortedRun::Disk(run)));
            let mut run = Spool::on_disk(&self.budget);
            while let Some(record) = merged.current() {
                run.push(record)?;
                merged.advance()?;
            }
            self.runs.push((merges, run.read()?));
        }
        Ok(())
    }

    /// Ends adding and starts reading in order.
    pub fn finish(mut self) -> Sorted {
        self.sort();
        let last = SortedRun::Memory { batch: self.batch, entries: self.entries, next: 0 };
        Sorted::new(self.runs.into_iter().map(|(_, run)| SortedRun::Disk(run)).chain([last]))
    }
}

/// Sorts entries whose prefixes start `depth` bytes into their keys.
fn sort(entries: &mut [SortEntry], batch: &Batch, depth: usize, threads: usize) {
    sort_numbers(entries, threads);
    order_ties(entries, batch, depth, threads);
}

fn sort_numbers(entries: &mut [SortEntry], threads: usize) {
    if threads < 2 || entries.len() < PARALLEL_RECORDS || entries.is_sorted() {
        return entries.sort_unstable();
    }
    let middle = entries.len() / 2;
    let (low, _, high) = entries.select_nth_unstable(middle);
    in_parallel(low, high, |half| sort_numbers(half, threads / 2));
}

/// Orders each run of entries with an equal prefix by the rest of their keys.
fn order_ties(entries: &mut [SortEntry], batch: &Batch, depth: usize, threads: usize) {
    let same_prefix = |a: &SortEntry, b: &SortEntry| a >> 32 == b >> 32;
    if threads > 1 && entries.len() >= PARALLEL_RECORDS {
        let middle = entries[entries.len() / 2];
        let split = entries.partition_point(|entry| entry >> 32 < middle >> 32);
        if split > entries.len() / 4 {
            let (low, high) = entries.split_at_mut(split);
            return in_parallel(low, high, |half| order_ties(half, batch, depth, threads / 2));
        }
    }
    let key = |entry: SortEntry| batch.at(offset_of(entry)).map_or(&[][..], |record| record.key);
    let depth = depth + PREFIX;
    for ties in entries.chunk_by_mut(same_prefix).filter(|ties| ties.len() > 1) {
        prefetch_first(ties, batch, 0);
        if ties.len() < 32 || depth > 8 * PREFIX || ties.iter().all(|it| key(*it).len() <= depth) {
            ties.sort_unstable_by(|a, b| key(*a).cmp(key(*b)).then(a.cmp(b)));
            continue;
        }
        for tie in &mut *ties {
            *tie = entry(key(*tie).get(depth..).unwrap_or_default(), offset_of(*tie));
        }
        sort(ties, batch, depth, threads);
    }
}

fn in_parallel(
    low: &mut [SortEntry],
    high: &mut [SortEntry],
    work: impl Fn(&mut [SortEntry]) + Sync,
) {
    std::thread::scope(|scope| {
        scope.spawn(|| work(low));
        work(high);
    });
}

#[derive(Debug)]
enum SortedRun {
    Memory { batch: Batch, entries: Vec<SortEntry>, next: usize },
    Disk(SpoolReader),
}

impl SortedRun {
    #[inline]
    fn current(&self) -> Option<Record<'_>> {
        match self {
            SortedRun::Memory { batch, entries, next } => batch.at(offset_of(*entries.get(*next)?)),
            SortedRun::Disk(reader) => reader.current(),
        }
    }
}

/// The records of a [`Sorter`] in order.
#[derive(Debug)]
pub struct Sorted {
    runs: Vec<SortedRun>,
    /// The runs that have records left, ordered so that the last one has the next record. Each
    /// comes with the [`leading_bytes`] of its key, which mostly spare a look at the record.
    waiting: Vec<(u64, usize)>,
}

impl Sorted {
    fn new(runs: impl Iterator<Item = SortedRun>) -> Self {
        let mut sorted = Sorted { runs: runs.collect(), waiting: Vec::new() };
        (0..sorted.runs.len()).for_each(|run| sorted.enqueue(run));
        sorted
    }

    fn enqueue(&mut self, run: usize) {
        let key = |run: usize| self.runs[run].current().map(|record| record.key);
        let Some(own) = key(run) else { return };
        let own_prefix = leading_bytes(own);
        let is_later = |&(prefix, other): &(u64, usize)| {
            let by_rest =
                || compare_keys(key(other).unwrap_or_default(), own).then(other.cmp(&run));
            prefix.cmp(&own_prefix).then_with(by_rest).is_gt()
        };
        self.waiting.insert(self.waiting.partition_point(is_later), (own_prefix, run));
    }

    /// The current record, or `None` at the end.
    #[inline]
    pub fn current(&self) -> Option<Record<'_>> {
        self.runs[self.waiting.last()?.1].current()
    }

    /// Moves to the next record.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let Some(&(_, run)) = self.waiting.last() else { return Ok(()) };
        match &mut self.runs[run] {
            SortedRun::Memory { batch, entries, next } => {
                *next += 1;
                if next.is_multiple_of(PREFETCH_COUNT) {
                    let record_bytes = batch.size() / entries.len().max(1);
                    prefetch_first(entries.get(*next..).unwrap_or_default(), batch, record_bytes);
                }
            }
            SortedRun::Disk(reader) => reader.advance()?,
        }
        if self.waiting.len() > 1 {
            self.waiting.pop();
            self.enqueue(run);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sorts_stably_under_any_budget(
            keys in prop::collection::vec((0..3_usize, prop::collection::vec(0..3_u8, 0..5)), 0..900),
            memory in prop_oneof![Just(1), 200..3000_usize, Just(1 << 20)],
            wanted in prop_oneof![0..20_usize, Just(usize::MAX)],
        ) {
            // Long common prefixes make the sort look past the first bytes.
            let mut expected: Vec<_> = (0_u32..).zip(keys)
                .map(|(n, (shared, tail))| ([vec![7; shared * 11], tail].concat(), n.to_le_bytes().to_vec()))
                .collect();
            let budget = Budget { memory, threads: 2, folder: std::env::temp_dir().into() };
            let mut sorter = Sorter::top_n(wanted, budget);
            for (key, payload) in &expected {
                sorter.push(Record { key, payload })?;
            }
            let (mut sorted, mut actual) = (sorter.finish(), Vec::new());
            while let Some(record) = sorted.current() && actual.len() < wanted {
                actual.push((record.key.to_vec(), record.payload.to_vec()));
                sorted.advance()?;
            }
            expected.sort_by(|a, b| a.0.cmp(&b.0));
            expected.truncate(wanted);
            prop_assert_eq!(actual, expected);
        }
    }
}
