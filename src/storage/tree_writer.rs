//! Changing one tree. Each block that has changes is merged with them and written once.

use std::iter::Peekable;
use std::ops::Bound;

use redb::{CursorError, ReadableTable};

use super::TreeId;
use super::key_type::RedbBytes;
use super::savepoint::Savepoint;
use super::scan::{PinnedBlock, Scan};
use super::tree::{ALL_KEYS, TreeState};
use crate::codec::{Block, BlockBuilder};
use crate::error::Result;
use crate::spill::{Record, compare_keys};

/// Buffers that are reused from one block to the next.
#[derive(Default)]
pub(super) struct WriteBuffers {
    pub entries: BlockBuilder,
    pub separator: Vec<u8>,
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
pub(super) struct Merged<'r> {
    /// The first key that came before the block's first entry, and the last that came after its last.
    edge_keys: [Option<&'r [u8]>; 2],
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
            let find = || self.redb.lower_bound(Bound::Included(first))?.peek_next();
            let pinned = PinnedBlock::read(self.state, find)?;
            pinned
                .as_ref()
                .map_or(ALL_KEYS.1, |it| it.separator())
                .clone_into(&mut buffers.separator);
            let block = pinned.as_ref().map(|it| Block::new(it.bytes()));
            let merged = merge(block, &mut changes, self.state, &mut buffers, &mut replaced)?;
            drop(pinned);
            merged.edge_keys.into_iter().flatten().try_for_each(|key| self.verify_place(key))?;
            self.state.count =
                self.state.count.map(|count| count.saturating_add_signed(merged.added));
            if merged.is_changed {
                let is_at_end = merged.is_appended && buffers.separator == ALL_KEYS.1;
                self.write_blocks(&mut buffers, is_at_end)?;
            }
        }
        *self.buffers = buffers;
        Ok(())
    }

    /// Replaces the block with the merged entries. With `at_end`, more appends are likely, so the
    /// new blocks are filled; otherwise each keeps free space.
    fn write_blocks(&mut self, buffers: &mut WriteBuffers, at_end: bool) -> Result<()> {
        let WriteBuffers { entries, separator, block } = buffers;
        let cuts = entries.cuts(separator.len(), at_end);
        let Some((end, earlier)) = cuts.split_last() else { return self.set_block(separator, &[]) };
        entries.write(earlier.last().copied().unwrap_or(0)..*end, block);
        self.set_block(separator, block)?;
        if earlier.is_empty() { Ok(()) } else { self.insert_blocks(buffers, earlier) }
    }

    /// Inserts the blocks that end at `cuts`, just before the one at the separator. A cursor changes
    /// the inner pages once for all of them.
    fn insert_blocks(&mut self, buffers: &mut WriteBuffers, cuts: &[usize]) -> Result<()> {
        let WriteBuffers { entries, separator, block } = buffers;
        let TreeWriter { redb, id, state, savepoints, .. } = self;
        state.call_redb(|| {
            let (mut cursor, mut start) =
                (redb.lower_bound_mut(Bound::Included(&separator[..]))?, 0);
            for end in cuts {
                entries.write(std::mem::replace(&mut start, *end)..*end, block);
                let written = Block::new(block);
                let Some(last) = written.entry(written.count() - 1, state.checksum) else {
                    return Ok(Err(state.bad_entry()));
                };
                match cursor.insert_before(last.key, &block[..]) {
                    Ok(()) => {}
                    Err(CursorError::Storage(error)) => return Err(error),
                    Err(_) => return Ok(Err(state.damage("entries are out of order"))),
                }
                let logged =
                    savepoints.iter_mut().try_for_each(|it| it.remember(*id, last.key, &[]));
                if logged.is_err() {
                    return Ok(logged);
                }
            }
            cursor.close().map(Ok)
        })?
    }

    /// Fails if a damaged separator has led `key` to the edge of the wrong block. An entry there would
    /// pass for the sound neighbour of keys that it hides.
    fn verify_place(&self, key: &[u8]) -> Result<()> {
        let cursor = self.state.call_redb(|| self.redb.lower_bound(Bound::Included(key)))?;
        Scan::new(cursor, self.state, key, false)?.verify_place(key).map(drop)
    }

    /// Stores a block, or removes it if it has no `bytes`.
    pub(super) fn set_block(&mut self, separator: &[u8], bytes: &[u8]) -> Result<()> {
        let TreeWriter { redb, id, state, savepoints, .. } = self;
        state.call_redb(|| {
            let old = if bytes.is_empty() {
                redb.remove(separator)
            } else {
                redb.insert(separator, bytes)
            }?;
            let old = old.as_ref().map_or(&[][..], |old| old.value());
            Ok(savepoints.iter_mut().try_for_each(|it| it.remember(*id, separator, old)))
        })?
    }

    /// Adds every block to the undo log, as the tree is about to be deleted.
    pub(super) fn remember_all(&mut self) -> Result<()> {
        let mut cursor =
            self.state.call_redb(|| self.redb.lower_bound(Bound::Included(ALL_KEYS.0)))?;
        while let Some(block) = PinnedBlock::read(self.state, || cursor.next())? {
            let (separator, bytes) = (block.separator(), block.bytes());
            self.savepoints.iter_mut().try_for_each(|it| it.remember(self.id, separator, bytes))?;
        }
        Ok(())
    }
}

/// Merges `block` with the next `changes`, for as long as they ascend and belong in it. The entries
/// beside each change are verified, and the others are copied with their checksums.
#[inline]
pub(super) fn merge<'r>(
    block: Option<Block<'_>>,
    changes: &mut Peekable<impl Iterator<Item = Record<'r>>>,
    tree: &TreeState,
    WriteBuffers { entries, separator, .. }: &mut WriteBuffers,
    replaced: &mut impl FnMut(Record<'_>) -> Result<()>,
) -> Result<Merged<'r>> {
    let (mut merged, mut copied, mut last) =
        (Merged { is_appended: true, ..Merged::default() }, 0, None);
    entries.clear();
    while let Some(change) = changes.next_if(|next| {
        last.is_none_or(|last| {
            compare_keys(last, next.key).is_lt() && compare_keys(next.key, separator).is_le()
        })
    }) {
        if changes.peek().is_some_and(|next| compare_keys(next.key, change.key).is_eq()) {
            continue;
        }
        let (is_first, mut is_past_end) = (last.replace(change.key).is_none(), true);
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
            if is_first && position == 0 && old.is_none() {
                merged.edge_keys[0] = Some(change.key);
            }
            is_past_end = next.is_none();
            copied = position + usize::from(old.is_some());
            merged.added -= i64::from(old.is_some());
            merged.is_changed |= old.is_some();
            merged.is_appended &= next.is_none();
        }
        if is_past_end {
            merged.edge_keys[usize::from(block.is_some() || !is_first)] = Some(change.key);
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
