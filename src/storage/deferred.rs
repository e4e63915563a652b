//! A write buffer: single changes are deferred, and then applied to their tree together in key
//! order.
//!
//! A script that writes rows in random order would otherwise rewrite the same pages again and
//! again. Only the keys must stay in memory, so millions of changes can share one pass.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::tree::ALL_KEYS;
use super::tree_writer::TreeWriter;
use crate::error::Result;
use crate::spill::{Batch, Budget, PREFETCH_COUNT, Record, SpillBuffer, leading_bytes, prefetch};

/// Memory for one change, not counting the tail of its key, if the B-tree's nodes are two thirds
/// full.
const OVERHEAD: usize = size_of::<(DeferredKey, ValueRange)>() * 3 / 2;

/// The most bytes of deferred values, as a [`ValueRange`] has 32 bits.
const MOST_BYTES: usize = 1 << 30;

/// How many bytes of changes are handed to a tree at once.
const CHUNK_BYTES: usize = 256 << 10;

/// Where a value lies among the [`DeferredValues`].
#[derive(Clone, Copy)]
struct ValueRange {
    start: u32,
    size: u32,
}

impl ValueRange {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.size as usize
    }
}

/// A key that sorts as its bytes do, usually with one integer comparison.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DeferredKey {
    /// The first bytes, padded with zeros, and then their count.
    head: u64,
    tail: Box<[u8]>,
}

impl DeferredKey {
    #[inline]
    fn new(bytes: &[u8]) -> Self {
        let (head, tail) = bytes.split_at(bytes.len().min(size_of::<u64>() - 1));
        DeferredKey { head: leading_bytes(head) | head.len() as u64, tail: tail.into() }
    }

    /// The keys from `start` up to but not including `end`.
    fn range(start: &[u8], end: &[u8]) -> Range<DeferredKey> {
        DeferredKey::new(start)..DeferredKey::new(end.max(start))
    }

    fn write(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.head as u8);
        out.extend_from_slice(&self.head.to_be_bytes());
        out.truncate(end);
        out.extend_from_slice(&self.tail);
    }

    fn memory(&self) -> usize {
        OVERHEAD + self.tail.len().next_multiple_of(size_of::<u64>())
    }
}

/// The values of the deferred changes of all trees. Older ones spill to a temporary file.
#[derive(Default)]
pub(super) struct DeferredValues {
    bytes: SpillBuffer,
    /// Bytes of values whose changes were overwritten or applied.
    stale: usize,
}

impl DeferredValues {
    #[inline]
    fn push(&mut self, value: &[u8], budget: &Budget) -> ValueRange {
        let (start, tail) = (self.bytes.len() as u32, &mut self.bytes.tail);
        if tail.len() > CHUNK_BYTES {
            // Reserve once, as doubling would copy the buffer. Untouched pages cost nothing.
            let most = (budget.memory / 2).min(MOST_BYTES) + CHUNK_BYTES;
            let _ = tail.try_reserve_exact(most.saturating_sub(tail.len()));
        }
        tail.extend_from_slice(value);
        ValueRange { start, size: value.len() as u32 }
    }

    /// Spills if needed, and returns whether more changes can be deferred. They cannot if most of
    /// the file is stale, or if the disk is too full for it; applying the changes may still fit.
    #[inline]
    fn make_room(&mut self, budget: &Budget) -> bool {
        let size = self.bytes.len();
        size < MOST_BYTES
            && (self.bytes.tail.len() <= budget.memory / 2
                || self.stale < size / 2 && self.bytes.spill(&budget.folder).is_ok())
    }

    /// Drops all values. There must be no deferred changes.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.stale = 0;
    }
}

/// The changed keys of one tree, each with its new value. An empty one is a removal.
#[derive(Default)]
pub(super) struct Deferred {
    changes: BTreeMap<DeferredKey, ValueRange>,
    memory: usize,
}

impl Deferred {
    pub fn push(&mut self, new: Record<'_>, values: &mut DeferredValues, budget: &Budget) {
        let (key, value) = (DeferredKey::new(new.key), values.push(new.payload, budget));
        let memory = key.memory();
        match self.changes.insert(key, value) {
            Some(replaced) => values.stale += replaced.size as usize,
            None => self.memory += memory,
        }
    }

    #[inline]
    pub fn get<'v>(&self, key: &[u8], values: &'v DeferredValues) -> Result<Option<Cow<'v, [u8]>>> {
        self.changes
            .get(&DeferredKey::new(key))
            .map(|value| values.bytes.get(value.range()))
            .transpose()
    }

    /// The memory that its keys use; 0 if there are none.
    #[inline]
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Whether there is a deferred change in `start..end`.
    #[inline]
    pub fn has_any(&self, start: &[u8], end: &[u8]) -> bool {
        self.memory > 0
            && self
                .changes
                .range(DeferredKey::new(start)..)
                .next()
                .is_some_and(|(first, _)| *first < DeferredKey::new(end))
    }

    /// Adds the changes in a range to `out`. Returns false if there are more than `most`.
    #[inline]
    pub fn copy_range(
        &self,
        (start, end): (&[u8], &[u8]),
        most: usize,
        values: &DeferredValues,
        out: &mut Batch,
    ) -> Result<bool> {
        let end = DeferredKey::new(end);
        let mut changes =
            self.changes.range(DeferredKey::new(start)..).take_while(|(key, _)| **key < end);
        changes
            .by_ref()
            .take(most)
            .try_for_each(|(key, value)| write_change(key, *value, values, out))?;
        Ok(changes.next().is_none())
    }

    /// Applies the changes in `start..end` to the tree.
    pub fn apply(
        &mut self,
        (start, end): (&[u8], &[u8]),
        values: &mut DeferredValues,
        tree: &mut TreeWriter<'_, '_>,
    ) -> Result<()> {
        // Taking all is much faster than extracting, which rebalances after each.
        let all = ((start, end) == ALL_KEYS).then(|| std::mem::take(&mut self.changes));
        let some = self.changes.extract_if(DeferredKey::range(start, end), |_, _| true);
        let (mut changes, mut next) = (all.into_iter().flatten().chain(some), Vec::new());
        let (mut chunk, spilled) = (Batch::default(), values.bytes.len() - values.bytes.tail.len());
        loop {
            next.extend(changes.by_ref().take(PREFETCH_COUNT));
            if next.is_empty() {
                return tree.apply(chunk.iter(), |_| Ok(()));
            }
            let starts = next.iter().map(|(_, it)| it.range().start.wrapping_sub(spilled));
            prefetch(&values.bytes.tail, starts);
            for (key, value) in next.drain(..) {
                self.memory -= key.memory();
                values.stale += value.size as usize;
                write_change(&key, value, values, &mut chunk)?;
                if chunk.size() > CHUNK_BYTES {
                    tree.apply(chunk.iter(), |_| Ok(())).map(|()| chunk.clear())?;
                }
            }
        }
    }
}

#[inline]
fn write_change(
    key: &DeferredKey,
    value: ValueRange,
    values: &DeferredValues,
    out: &mut Batch,
) -> Result<()> {
    out.write(|out| {
        key.write(out);
        let key_end = out.len();
        out.extend_from_slice(&values.bytes.get(value.range())?);
        Ok(Some(key_end))
    })
}

/// Whether more changes can be deferred, given that the keys so far use `memory`.
#[inline]
pub(super) fn make_room(memory: usize, values: &mut DeferredValues, budget: &Budget) -> bool {
    memory <= budget.memory / 2 * 3 && values.make_room(budget)
}
