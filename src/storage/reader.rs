//! Reading many ranges of one tree without a search from the root for each.

use super::tree::{Entry, Scan, Tree};
use crate::error::Result;
use crate::spill::compare_keys;

/// How many entries it is cheaper to step over than to search past.
const STEPS: usize = 12;

/// How many seeks search from the root before stepping is tried again, after it fell short.
const SEARCHES_AFTER_A_MISS: u8 = 8;

/// A position in a tree that is cheap to move a little way forwards. A join seeks ascending keys,
/// so with this it is a merge.
pub struct Reader<'t> {
    tree: Tree<'t>,
    rest: Scan<'t>,
    current: Option<Entry<'t>>,
    /// No entry lies from this key up to the current one. `None` if that is not known.
    clear_from: Option<Vec<u8>>,
    searches_left: u8,
}

impl<'t> Reader<'t> {
    /// A reader that must [`seek`](Self::seek) before it has an entry.
    pub fn new(tree: Tree<'t>) -> Self {
        let rest = Scan::default();
        Reader { tree, rest, current: None, clear_from: None, searches_left: 0 }
    }

    /// The entry at the reader's position, or `None` at the end of the tree.
    #[inline]
    pub fn current(&self) -> Option<&Entry<'t>> {
        self.current.as_ref()
    }

    /// Moves to the next entry.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        if let (Some(passed), Some(clear_from)) = (&self.current, &mut self.clear_from) {
            // A zero after a key makes the least key above it.
            passed.key().clone_into(clear_from);
            clear_from.push(0);
            self.current = self.rest.next().transpose()?;
        }
        Ok(())
    }

    /// Moves to the first entry whose key is not less than `key`.
    #[inline]
    pub fn seek(&mut self, key: &[u8]) -> Result<()> {
        if self.clear_from.as_ref().is_some_and(|it| compare_keys(it, key).is_le()) {
            let steps = if self.searches_left > 0 { 0 } else { STEPS };
            for step in 0..=steps {
                if self.current.as_ref().is_none_or(|entry| compare_keys(entry.key(), key).is_ge())
                {
                    return Ok(());
                }
                if step < steps {
                    self.advance()?;
                }
            }
            self.searches_left = self.searches_left.checked_sub(1).unwrap_or(SEARCHES_AFTER_A_MISS);
        }
        self.search(key)
    }

    fn search(&mut self, key: &[u8]) -> Result<()> {
        self.rest = self.tree.scan_from(key)?;
        self.current = self.rest.next().transpose()?;
        let clear_from = self.clear_from.get_or_insert_default();
        clear_from.clear();
        clear_from.extend_from_slice(key);
        Ok(())
    }
}
