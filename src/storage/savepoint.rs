//! Undoing a part of a transaction. redb's savepoints cannot be set once it has opened a tree, so
//! while one of ours is set, the old value of each key that changes goes to an undo log.

use foldhash::HashMap;

use super::tree::TreeState;
use super::{Transaction, TreeId};
use crate::error::{Error, Result};
use crate::spill::{Budget, Record, Sorter};

pub(super) struct Savepoint {
    /// For each tree that has changed since, whether it was empty. Such a tree needs no log.
    was_empty: HashMap<usize, bool>,
    /// Keys, each after the number of its tree, with their old values; empty if they had none.
    undo: Sorter,
    /// Why the log is incomplete, if it is.
    failure: Option<Error>,
    key: Vec<u8>,
    schema_version: u64,
}

impl Savepoint {
    #[inline]
    pub fn needs_entries_of(&self, tree: TreeId) -> bool {
        self.was_empty.get(&tree.0) != Some(&true)
    }

    pub fn remember(&mut self, tree: TreeId, key: &[u8], old: &[u8]) -> Result<()> {
        if !self.needs_entries_of(tree) {
            return Ok(());
        }
        self.key.clear();
        self.key.extend(tree.0.to_be_bytes().iter().chain(key));
        self.undo
            .push(Record { key: &self.key, payload: old })
            .inspect_err(|error| self.failure = Some(error.clone()))
    }
}

impl Transaction {
    /// Marks the present state, until it is released or rolled back to. Savepoints nest.
    pub fn set_savepoint(&mut self, budget: &Budget) -> Result<()> {
        self.apply_all_deferred()?;
        let (undo, schema_version) = (Sorter::new(budget.shared_by(4)), self.schema_version);
        let (was_empty, key) = Default::default();
        self.savepoints.push(Savepoint { was_empty, undo, failure: None, key, schema_version });
        Ok(())
    }

    /// Forgets the last savepoint, and keeps what was done since.
    pub fn release_savepoint(&mut self) {
        self.savepoints.pop();
    }

    /// Undoes what was done since the last savepoint, and forgets that.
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
                self.change(TreeId(usize::from_be_bytes(*id)), |tree| tree.set(in_tree, payload))?;
                key.clone_into(&mut last);
            }
            undo.advance()?;
        }
        for (id, name) in names.iter().enumerate() {
            // Opening a tree creates it, and its table may be gone now.
            let TreeState { is_checked, is_changed, .. } = self.trees[id];
            let is_unused = (is_checked || is_changed) && self.tree(TreeId(id)).count()? == 0;
            if is_unused || savepoint.was_empty.get(&id) == Some(&true) {
                self.delete_tree(name)?;
            }
        }
        Ok(())
    }

    /// Call before each change to a tree.
    #[inline]
    pub(super) fn note_change(&mut self, id: TreeId) -> Result<()> {
        self.trees[id.0].is_changed = true;
        if !self.savepoints.is_empty() {
            let is_empty = self.tree(id).stored_count()? == 0;
            for savepoint in &mut self.savepoints {
                savepoint.was_empty.entry(id.0).or_insert(is_empty);
            }
        }
        Ok(())
    }
}
