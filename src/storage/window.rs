//! A window: an in-memory copy of a short key range of a tree.
//!
//! It has two uses. Another thread can prefetch the range of the next statement. And deferred
//! changes can be merged into it, so that a short scan does not force them into the tree one block
//! at a time.

use super::tree::{ALL_KEYS, Tree};
use super::tree_writer::{WriteBuffers, merge};
use super::{StorageTransaction, TreeId};
use crate::codec::{Block, BlockBuilder, meta};
use crate::error::Result;
use crate::spill::{Batch, compare_keys};

/// The most entries, or deferred changes, in a window.
const MOST_ENTRIES: usize = 32;

/// The entries from `start` up to but not including `end`. It is dropped when its tree changes.
#[derive(Default)]
pub struct Window {
    pub start: Vec<u8>,
    pub end: Vec<u8>,
    /// Empty if there are no entries.
    pub block: Vec<u8>,
    pub(super) state: WindowState,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum WindowState {
    #[default]
    Unused,
    /// A copy of the stored entries, without deferred changes.
    Stored,
    /// Includes the deferred changes.
    Merged,
}

impl Window {
    #[inline]
    pub(super) fn covers(&self, key: &[u8]) -> bool {
        self.state != WindowState::Unused
            && compare_keys(&self.start, key).is_le()
            && compare_keys(key, &self.end).is_lt()
    }

    #[inline]
    pub(super) fn is(&self, state: WindowState, (start, end): (&[u8], &[u8])) -> bool {
        self.state == state && self.start == start && self.end == end
    }

    fn set_range(&mut self, (start, end): (&[u8], &[u8])) {
        start.clone_into(&mut self.start);
        end.clone_into(&mut self.end);
    }

    /// Reads a range of `tree`, without deferred changes. Returns false if it has too many entries.
    pub fn read(
        &mut self,
        tree: Tree<'_>,
        range: (&[u8], &[u8]),
        builder: &mut BlockBuilder,
    ) -> Result<bool> {
        self.set_range(range);
        builder.clear();
        let mut entries = tree.scan_stored(range.0, false, Some(range.1))?;
        for _ in 0..=MOST_ENTRIES {
            if entries.visit_next(|entry| builder.push(entry, tree.state.checksum))?.is_none() {
                return Ok(builder.write_all(&mut self.block));
            }
        }
        Ok(false)
    }
}

impl StorageTransaction {
    /// Identifies the commit that the transaction started from.
    pub fn base_version(&mut self) -> Result<u64> {
        match self.base_version {
            Some(version) => Ok(version),
            None => Ok(*self.base_version.insert(self.meta(meta::VERSION)?.unwrap_or(0))),
        }
    }

    /// Uses a window that was read at `base_version`, if the tree has not changed since.
    #[inline]
    pub fn adopt_window(
        &mut self,
        base_version: u64,
        name: &str,
        range: (&[u8], &[u8]),
        block: &[u8],
    ) {
        let is_same_commit = self.base_version() == Ok(base_version);
        let Some(tree) = self.ids.get(name).map(|id| &mut self.trees[id.0]) else { return };
        if is_same_commit && !tree.is_changed {
            tree.window.set_range(range);
            block.clone_into(&mut tree.window.block);
            tree.window.state = WindowState::Stored;
        }
    }

    /// Prepares a scan of exactly this range: merges its deferred changes into a window, or else
    /// applies them.
    #[inline]
    pub fn prepare_scan(&mut self, id: TreeId, range: (&[u8], &[u8])) -> Result<()> {
        let is_adopted = self.trees[id.0].window.is(WindowState::Stored, range);
        if !is_adopted && self.tree(id).has_no_deferred() {
            return Ok(());
        }
        let mut window = std::mem::take(&mut self.trees[id.0].window);
        let mut buffers = std::mem::take(&mut self.buffers);
        let is_short = (is_adopted || window.read(self.tree(id), range, &mut buffers.entries)?)
            && self.merge_deferred(id, &mut window, &mut buffers)?;
        window.state = if is_short { WindowState::Merged } else { WindowState::Unused };
        (self.trees[id.0].window, self.buffers) = (window, buffers);
        if is_short { Ok(()) } else { self.apply_deferred(id, range) }
    }

    /// Returns false if the result has too many entries.
    fn merge_deferred(
        &self,
        id: TreeId,
        window: &mut Window,
        buffers: &mut WriteBuffers,
    ) -> Result<bool> {
        let (Tree { state, deferred_values, .. }, mut changes) = (self.tree(id), Batch::default());
        let range = (window.start.as_slice(), window.end.as_slice());
        if !state.deferred.copy_range(range, MOST_ENTRIES, deferred_values, &mut changes)? {
            return Ok(false);
        }
        if changes.is_empty() {
            return Ok(true);
        }
        let block = (!window.block.is_empty()).then(|| Block::new(&window.block));
        let (mut changes, entries) = (changes.iter().peekable(), &mut buffers.entries);
        entries.clear();
        merge(block, ALL_KEYS.1, &mut changes, state, entries, &mut |_| Ok(()))?;
        Ok(buffers.entries.write_all(&mut window.block))
    }
}
