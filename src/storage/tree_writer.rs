//! Changing one tree. Each block that has changes is merged with them and written once.

use std::iter::Peekable;
use std::ops::Bound;

use redb::{CursorError, ReadableTable};

use super::TreeId;
use super::key_type::RedbBytes;
use super::savepoint::Savepoint;
use super::scan::{PinnedBlock, check_adjacent};
use super::tree::{ALL_KEYS, TreeState};
use crate::codec::{Block, BlockBuilder, Fences};
use crate::error::Result;
use crate::spill::{Record, compare_keys};

/// Buffers that are reused from one block to the next.
#[derive(Default)]
pub(super) struct WriteBuffers {
    pub entries: BlockBuilder,
    /// The fences of the block that is being changed.
    low: Vec<u8>,
    high: Vec<u8>,
    block: Vec<u8>,
}

/// A tree to change.
pub struct TreeWriter<'w, 't> {
    pub(super) redb: &'w mut redb::Table<'t, RedbBytes, RedbBytes>,
    pub(super) id: TreeId,
    pub(super) state: &'w mut TreeState,
    pub(super) savepoints: &'w mut [Savepoint],
    pub(super) buffers: &'w mut WriteBuffers,
}

/// The result of merging changes into a block.
#[derive(Default)]
pub(super) struct Merged {
    added: i64,
    is_changed: bool,
    /// Whether the only changes were entries added at the end.
    is_appended: bool,
}

impl TreeWriter<'_, '_> {
    /// Sets the value at `key`, or removes the entry if `value` is empty.
    pub fn set(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.apply([Record { key, payload: value }].into_iter(), |_| Ok(()))
    }

    /// Applies `changes`, where an empty payload is a removal, and passes each overwritten or
    /// removed entry to `replaced`. It is fast for ascending keys. The last change to a key wins.
    pub fn apply<'r>(
        &mut self,
        changes: impl Iterator<Item = Record<'r>>,
        mut replaced: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut changes, mut buffers) = (changes.peekable(), std::mem::take(self.buffers));
        while let Some(first) = changes.peek().map(|change| change.key) {
            let mut cursor =
                self.state.call_redb(|| self.redb.lower_bound(Bound::Included(first)))?;
            let pinned = PinnedBlock::find(self.state, &mut cursor, first)?;
            let fences = pinned.as_ref().map_or(Ok(Fences::ALL), |it| it.fences())?;
            fences.low.clone_into(&mut buffers.low);
            fences.high.clone_into(&mut buffers.high);
            let (block, entries) =
                (pinned.as_ref().map(|it| Block::new(it.bytes())), &mut buffers.entries);
            let merged =
                merge(block, fences.high, &mut changes, self.state, entries, &mut replaced)?;
            drop((pinned, cursor));
            self.state.count =
                self.state.count.map(|count| count.saturating_add_signed(merged.added));
            if merged.is_changed {
                let is_at_end = merged.is_appended && buffers.high == Fences::ALL.high;
                self.write_blocks(&mut buffers, is_at_end)?;
            }
        }
        *self.buffers = buffers;
        Ok(())
    }

    /// Replaces the block with the merged entries. With `at_end`, more appends are likely, so the
    /// new blocks are filled; otherwise each keeps free space.
    fn write_blocks(&mut self, buffers: &mut WriteBuffers, at_end: bool) -> Result<()> {
        let WriteBuffers { entries, low, high, block } = buffers;
        let (whole, checksum) = (Fences { low, high }, self.state.checksum);
        let cuts = entries.cuts(whole, at_end);
        let Some((end, earlier)) = cuts.split_last() else {
            return self.remove_block(whole, block);
        };
        let fence_at = |cut: usize, tree: &TreeState| match cut.checked_sub(1) {
            None => Ok(whole.low),
            Some(last) => {
                entries.entry(last, checksum).map(|it| it.key).ok_or_else(|| tree.bad_entry())
            }
        };
        let write = |fences: Fences<'_>, positions, out: &mut Vec<u8>| {
            out.clear();
            fences.write(checksum, out);
            entries.write(positions, out);
        };
        let start = earlier.last().copied().unwrap_or(0);
        write(Fences { low: fence_at(start, self.state)?, ..whole }, start..*end, block);
        self.set_block(high, block)?;
        if earlier.is_empty() {
            return Ok(());
        }
        // A cursor changes the inner pages once for all the new blocks.
        let TreeWriter { redb, id, state, savepoints, .. } = self;
        let mut cursor = state.call_redb(|| redb.lower_bound_mut(Bound::Included(whole.high)))?;
        let (mut fences, mut start) = (Fences { high: whole.low, ..whole }, 0);
        let inserted = earlier.iter().try_for_each(|end| {
            fences = Fences { low: fences.high, high: fence_at(*end, state)? };
            write(fences, std::mem::replace(&mut start, *end)..*end, block);
            state.call_redb(|| match cursor.insert_before(fences.high, &block[..]) {
                Ok(()) => Ok(Ok(())),
                Err(CursorError::Storage(error)) => Err(error),
                Err(_) => Ok(Err(state.misplaced_block())),
            })??;
            savepoints.iter_mut().try_for_each(|it| it.remember(*id, fences.high, &[]))
        });
        inserted.and(state.call_redb(|| cursor.close()))
    }

    /// Removes an emptied block, and widens the fences of a neighbour to cover its keys.
    fn remove_block(&mut self, gap: Fences<'_>, widened: &mut Vec<u8>) -> Result<()> {
        if gap == Fences::ALL {
            return self.set_block(gap.high, &[]);
        }
        let (tree, is_last) = (&*self.state, gap.high == Fences::ALL.high);
        let middle = if is_last { gap.low } else { gap.high };
        let mut cursor = tree.call_redb(|| self.redb.lower_bound(Bound::Excluded(middle)))?;
        let earlier = PinnedBlock::read(tree, || cursor.peek_prev())?;
        let later = PinnedBlock::read(tree, || cursor.peek_next())?;
        check_adjacent(tree, earlier.as_deref(), later.as_deref())?;
        let (earlier, later) = earlier.zip(later).ok_or_else(|| tree.misplaced_block())?;
        if earlier.fences()?.high != middle {
            return Err(tree.misplaced_block());
        }
        let high = later.fences()?.high.to_vec();
        widened.clear();
        Fences { low: earlier.fences()?.low, high: &high }.write(tree.checksum, widened);
        widened.extend_from_slice(if is_last { earlier.bytes() } else { later.bytes() });
        drop((earlier, later, cursor));
        self.set_block(middle, &[])?;
        self.set_block(&high, widened)
    }

    /// Stores a block, or removes it if it has no `bytes`.
    pub(super) fn set_block(&mut self, high: &[u8], bytes: &[u8]) -> Result<()> {
        let TreeWriter { redb, id, state, savepoints, .. } = self;
        state.call_redb(|| {
            let old = if bytes.is_empty() { redb.remove(high) } else { redb.insert(high, bytes) }?;
            let old = old.as_ref().map_or(&[][..], |old| old.value());
            Ok(savepoints.iter_mut().try_for_each(|it| it.remember(*id, high, old)))
        })?
    }

    /// Adds every block to the undo log, as the tree is about to be deleted.
    pub(super) fn remember_all(&mut self) -> Result<()> {
        let mut cursor =
            self.state.call_redb(|| self.redb.lower_bound(Bound::Included(ALL_KEYS.0)))?;
        while let Some(block) = PinnedBlock::read(self.state, || cursor.next())? {
            let (high, bytes) = block.stored();
            self.savepoints.iter_mut().try_for_each(|it| it.remember(self.id, high, bytes))?;
        }
        Ok(())
    }
}

/// Merges `block` with the next `changes`, for as long as they ascend up to its `high` fence. The
/// entries beside each change are verified, and the others are copied with their checksums.
#[inline]
pub(super) fn merge<'r>(
    block: Option<Block<'_>>,
    high: &[u8],
    changes: &mut Peekable<impl Iterator<Item = Record<'r>>>,
    tree: &TreeState,
    entries: &mut BlockBuilder,
    replaced: &mut impl FnMut(Record<'_>) -> Result<()>,
) -> Result<Merged> {
    let (mut merged, mut copied, mut last) =
        (Merged { is_appended: true, ..Merged::default() }, 0, None);
    entries.clear();
    while let Some(change) = changes.next_if(|next| {
        last.is_none_or(|last| {
            compare_keys(last, next.key).is_lt() && compare_keys(next.key, high).is_le()
        })
    }) {
        if changes.peek().is_some_and(|next| compare_keys(next.key, change.key).is_eq()) {
            continue;
        }
        last = Some(change.key);
        if let Some(block) = block.filter(|block| copied < block.count()) {
            let position = block.search(change.key, copied);
            let entry =
                |position| block.entry(position, tree.checksum).ok_or_else(|| tree.bad_entry());
            entries.copy(block, copied..position).ok_or_else(|| tree.bad_entry())?;
            let next = (position < block.count()).then(|| entry(position)).transpose()?;
            let old = next.filter(|next| compare_keys(next.key, change.key).is_eq());
            match old {
                Some(old) => replaced(old)?,
                None if position > copied => drop(entry(position - 1)?),
                None => {}
            }
            copied = position + usize::from(old.is_some());
            merged.added -= i64::from(old.is_some());
            merged.is_changed |= old.is_some();
            merged.is_appended &= next.is_none();
        }
        if !change.payload.is_empty() {
            entries.push(change, tree.checksum);
            (merged.added, merged.is_changed) = (merged.added + 1, true);
        }
    }
    if let Some(block) = block {
        entries.copy(block, copied..block.count()).ok_or_else(|| tree.bad_entry())?;
    }
    Ok(merged)
}
