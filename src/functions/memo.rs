//! A cache, so that a constant pattern or geometry is compiled once and not for each row.

use std::cell::RefCell;
use std::rc::Rc;

use crate::error::Result;

const CAPACITY: usize = 32;

/// The entries used most recently. Each thread has its own.
pub(super) struct Memo<T>(RefCell<Vec<MemoEntry<T>>>);

struct MemoEntry<T> {
    source: Box<[u8]>,
    compiled: Rc<T>,
}

impl<T> Memo<T> {
    pub(super) const fn new() -> Self {
        Memo(RefCell::new(Vec::new()))
    }

    /// What `compile` gives for `source`.
    pub(super) fn get(&self, source: &[u8], compile: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let mut entries = self.0.borrow_mut();
        match entries.iter().position(|entry| *entry.source == *source) {
            Some(position) => entries[..=position].rotate_right(1),
            None => {
                let compiled = Rc::new(compile()?);
                entries.truncate(CAPACITY - 1);
                entries.insert(0, MemoEntry { source: source.into(), compiled });
            }
        }
        Ok(Rc::clone(&entries[0].compiled))
    }
}
