//! Savepoints. redb cannot set one once a tree is open, so ours keep an undo log of changed blocks.

use foldhash::HashMap;

use super::transaction::META;
use super::window::WindowState;
use super::{StorageTransaction, TreeId};
use crate::error::{Error, Result};
use crate::spill::{Budget, Record, Sorter};

pub(super) struct Savepoint {
    /// The entry count, at the savepoint, of each tree changed since. A tree that was empty needs
    /// no log.
    counts: HashMap<usize, Option<u64>>,
    /// The undo log. A key is a tree's number and a high fence; its payload is the old block, if
    /// any.
    undo: Sorter,
    /// Why the log is incomplete, if it is.
    failure: Option<Error>,
    key: Vec<u8>,
    schema_version: u64,
}

impl Savepoint {
    pub fn remember(&mut self, tree: TreeId, key: &[u8], old: &[u8]) -> Result<()> {
        if self.counts.get(&tree.0) == Some(&Some(0)) {
            return Ok(());
        }
        self.key.clear();
        self.key.extend(tree.0.to_be_bytes().iter().chain(key));
        self.undo
            .push(Record { key: &self.key, payload: old })
            .inspect_err(|error| self.failure = Some(error.clone()))
    }
}

impl StorageTransaction {
    /// Marks the present state, until it is released or rolled back to. Savepoints nest.
    pub fn set_savepoint(&mut self, budget: &Budget) -> Result<()> {
        self.apply_all_deferred()?;
        let (undo, schema_version) = (Sorter::new(budget.shared_by(4)), self.schema_version);
        let (counts, key) = Default::default();
        self.savepoints.push(Savepoint { counts, undo, failure: None, key, schema_version });
        Ok(())
    }

    /// Forgets the last savepoint, and keeps what was done since.
    pub fn release_savepoint(&mut self) {
        self.savepoints.pop();
    }

    /// Undoes what was done since the last savepoint, and removes it.
    pub fn roll_back_to_savepoint(&mut self) -> Result<()> {
        let Some(savepoint) = self.savepoints.pop() else { return Ok(()) };
        savepoint.failure.map_or(Ok(()), Err)?;
        self.schema_version = savepoint.schema_version;
        self.tables.get_mut().clear();
        let names = Vec::from_iter(self.trees.iter().map(|tree| tree.name.clone()));
        for (id, name) in names.iter().enumerate() {
            drop(self.take_deferred(TreeId(id)));
            self.open_unchecked(name)?;
        }
        let (mut undo, mut last) = (savepoint.undo.finish(), Vec::new());
        while let Some(Record { key, payload }) = undo.current() {
            // The sort is stable, so a key's first record has its value at the savepoint.
            if let Some((id, in_tree)) = key.split_first_chunk().filter(|_| key != last) {
                self.change(TreeId(usize::from_be_bytes(*id)), |tree| {
                    tree.set_block(in_tree, payload)
                })?;
                key.clone_into(&mut last);
            }
            undo.advance()?;
        }
        for (id, name) in names.iter().enumerate().filter(|(id, _)| *id != META.0) {
            if let Some(count) = savepoint.counts.get(&id) {
                (self.trees[id].count, self.trees[id].is_checked) = (*count, false);
            }
            // Opening a tree creates it, and its table may no longer exist after the rollback.
            let is_empty = self.tree(TreeId(id)).count_blocks()? == 0;
            if is_empty && self.recorded_size(name)? == (0, 0) || self.trees[id].count == Some(0) {
                self.delete_tree(name)?;
            }
        }
        Ok(())
    }

    /// Call before each change to a tree.
    #[inline]
    pub(super) fn note_change(&mut self, id: TreeId) {
        if id == META {
            self.expiries.clear();
        }
        self.trees[id.0].is_changed = true;
        self.trees[id.0].window.state = WindowState::Unused;
        for savepoint in &mut self.savepoints {
            savepoint.counts.entry(id.0).or_insert(self.trees[id.0].count);
        }
    }
}
