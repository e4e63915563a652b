//! Reading many ranges of one tree without a search from the root for each.

use super::scan::{PinnedEntry, Scan};
use super::tree::Tree;
use crate::error::Result;
use crate::spill::compare_keys;

/// How many entries it is cheaper to step over than to search past.
const STEPS: usize = 2;

/// A cursor on a tree for which a short seek forwards is cheap. A join seeks ascending keys, which
/// makes it a merge join.
pub struct SeekCursor<'t> {
    tree: Tree<'t>,
    rest: Scan<'t>,
    current: Option<PinnedEntry<'t>>,
    /// The previous entry, if the cursor stepped from it.
    passed: Option<PinnedEntry<'t>>,
    /// Otherwise the key last sought: there is no entry between it and the current one.
    sought: Option<Vec<u8>>,
}

impl<'t> SeekCursor<'t> {
    /// A cursor that must [`seek`](Self::seek) before it has an entry.
    pub fn new(tree: Tree<'t>) -> Self {
        SeekCursor { tree, rest: Scan::default(), current: None, passed: None, sought: None }
    }

    /// The current entry, or `None` at the end of the tree.
    #[inline]
    pub fn current(&self) -> Option<&PinnedEntry<'t>> {
        self.current.as_ref()
    }

    /// Moves to the next entry.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        if self.current.is_some() {
            self.passed = std::mem::replace(&mut self.current, self.rest.next().transpose()?);
        }
        Ok(())
    }

    /// Moves to the first entry whose key is not less than `key`.
    #[inline]
    pub fn seek(&mut self, key: &[u8]) -> Result<()> {
        let is_ahead = match (&self.passed, &self.sought) {
            (Some(passed), _) => compare_keys(passed.key(), key).is_lt(),
            (None, sought) => sought.as_ref().is_some_and(|it| compare_keys(it, key).is_le()),
        };
        for _ in (0..STEPS).filter(|_| is_ahead) {
            if self.current.as_ref().is_none_or(|entry| compare_keys(entry.key(), key).is_ge()) {
                return Ok(());
            }
            self.advance()?;
        }
        self.search(key, is_ahead)
    }

    fn search(&mut self, key: &[u8], is_ahead: bool) -> Result<()> {
        if is_ahead && self.current.as_ref().is_none_or(|entry| entry.key() >= key) {
            return Ok(());
        }
        if !(is_ahead && self.rest.skip_within_block(key)?) {
            self.rest = self.tree.scan_from(key)?;
        }
        (self.current, self.passed) = (self.rest.next().transpose()?, None);
        key.clone_into(self.sought.get_or_insert_default());
        Ok(())
    }
}
