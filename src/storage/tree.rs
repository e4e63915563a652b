//! Reading one sorted tree of bytes.
//!
//! Each of the tree's [blocks](Block) is a value in redb, whose key is the block's high
//! [fence](Fences).

use std::borrow::Cow;
use std::ops::Bound;

use redb::{ReadableTable, ReadableTableMetadata};

use super::deferred::{Deferred, DeferredValues};
use super::key_type::RedbBytes;
use super::panics::catch_panic;
use super::scan::{PinnedBlock, PinnedEntry, RedbCursor, Scan};
use super::window::{Window, WindowState};
use super::{damaged, failed};
use crate::codec::{self, Block, Checksum, Fences};
use crate::error::{Error, ErrorKind, Result};
use crate::spill::Record;
use crate::value::ordered::AFTER_ALL;

/// The start and the end of all keys.
pub(super) const ALL_KEYS: (&[u8], &[u8]) = (Fences::ALL.low, Fences::ALL.high);

/// The keys from `start` up to but not including `end`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRange {
    /// The first key in the range.
    pub start: Vec<u8>,
    /// The first key past it.
    pub end: Vec<u8>,
}

impl KeyRange {
    /// The keys that start with `prefix`.
    pub fn with_prefix(prefix: &[u8]) -> Self {
        KeyRange { start: prefix.to_vec(), end: [prefix, &[AFTER_ALL]].concat() }
    }

    /// All keys.
    pub fn all() -> Self {
        KeyRange { start: ALL_KEYS.0.to_vec(), end: ALL_KEYS.1.to_vec() }
    }

    /// Whether it has all keys.
    pub fn is_all(&self) -> bool {
        (self.start.as_slice(), self.end.as_slice()) == ALL_KEYS
    }
}

/// What a transaction keeps for each tree that it has opened.
pub(super) struct TreeState {
    pub name: String,
    pub checksum: Checksum,
    /// Whether it is of format 1, where each redb key and value is one entry.
    pub is_plain: bool,
    /// The number of entries, without deferred changes. `None` for the catalog, which is not
    /// counted.
    pub count: Option<u64>,
    pub deferred: Deferred,
    pub window: Window,
    /// Whether it is open, and its block count matched the catalog's.
    pub is_checked: bool,
    pub is_changed: bool,
}

impl TreeState {
    pub fn new(name: &str, is_plain: bool) -> Self {
        let (checksum, name, deferred) =
            (Checksum::of_tree(name), name.to_owned(), Deferred::default());
        TreeState {
            name,
            checksum,
            is_plain,
            count: None,
            deferred,
            window: Window::default(),
            is_checked: false,
            is_changed: false,
        }
    }

    #[cold]
    pub fn damage(&self, detail: &str) -> Error {
        damaged(format_args!("in {}, {detail}", codec::describe_tree(&self.name)))
    }

    #[cold]
    pub fn bad_entry(&self) -> Error {
        self.damage("an entry fails its checksum")
    }

    #[cold]
    pub fn misplaced_block(&self) -> Error {
        self.damage("a block is missing or out of place")
    }

    /// Runs `call`, and names the tree in any damage that redb meets.
    #[inline]
    pub fn call_redb<T>(&self, call: impl FnOnce() -> Result<T, redb::StorageError>) -> Result<T> {
        catch_panic(|| call().map_err(failed)).map_err(|error| match error.kind() {
            ErrorKind::Corrupt => self.damage("a page cannot be read"),
            _ => error,
        })
    }
}

/// A value, borrowed from its pinned page.
pub struct PinnedValue<'t>(ValueHolder<'t>);

enum ValueHolder<'t> {
    Page(PinnedEntry<'t>),
    Memory(Cow<'t, [u8]>),
}

impl PinnedValue<'_> {
    /// The bytes.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            ValueHolder::Page(entry) => entry.value(),
            ValueHolder::Memory(bytes) => bytes,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum RedbTree<'t> {
    ReadOnly(&'t redb::ReadOnlyTable<RedbBytes, RedbBytes>),
    Writable(&'t redb::Table<'t, RedbBytes, RedbBytes>),
}

/// A tree to read. Several threads may read one at once.
#[derive(Clone, Copy)]
pub struct Tree<'t> {
    /// `None` if it does not exist.
    pub(super) redb: Option<RedbTree<'t>>,
    pub(super) state: &'t TreeState,
    pub(super) deferred_values: &'t DeferredValues,
}

impl<'t> Tree<'t> {
    /// Whether it has no deferred changes.
    #[inline]
    pub fn has_no_deferred(self) -> bool {
        self.state.deferred.memory() == 0
    }

    /// The value at `key`.
    #[inline]
    pub fn get(self, key: &[u8]) -> Result<Option<PinnedValue<'t>>> {
        if !self.has_no_deferred()
            && let Some(value) = self.state.deferred.get(key, self.deferred_values)?
        {
            return Ok((!value.is_empty()).then_some(PinnedValue(ValueHolder::Memory(value))));
        }
        if self.state.window.covers(key) {
            return Ok(self
                .get_from_window(key)?
                .map(|value| PinnedValue(ValueHolder::Memory(value.into()))));
        }
        let Some(mut cursor) = self.cursor_at(key)? else { return Ok(None) };
        let Some(block) = PinnedBlock::find(self.state, &mut cursor, key)? else { return Ok(None) };
        Ok(block.locate(key)?.1.map(|entry| PinnedValue(ValueHolder::Page(block.pin(entry)))))
    }

    #[inline]
    fn get_from_window(self, key: &[u8]) -> Result<Option<&'t [u8]>> {
        let TreeState { window, checksum, .. } = self.state;
        let block = Block::new(&window.block);
        let position = block.search(key, 0);
        if window.block.is_empty() || position == block.count() {
            return Ok(None);
        }
        let entry = block.entry(position, *checksum).ok_or_else(|| self.state.bad_entry())?;
        Ok((entry.key == key).then_some(entry.payload))
    }

    /// The entries in `range`.
    pub fn scan(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        self.scan_between(&range.start, &range.end)
    }

    /// The entries from `start` up to but not including `end`.
    pub fn scan_between(self, start: &[u8], end: &'t [u8]) -> Result<Scan<'t>> {
        if self.state.window.is(WindowState::Merged, (start, end)) {
            return Ok(Scan::of_window(self.state, false));
        }
        self.check_applied(start, end)?;
        self.scan_stored(start, false, Some(end))
    }

    /// The entries in `range`, from the last to the first.
    pub fn scan_backwards(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        if self.state.window.is(WindowState::Merged, (&range.start, &range.end)) {
            return Ok(Scan::of_window(self.state, true));
        }
        self.check_applied(&range.start, &range.end)?;
        self.scan_stored(&range.end, true, Some(&range.start))
    }

    /// The entries from `start` on.
    pub fn scan_from(self, start: &[u8]) -> Result<Scan<'t>> {
        self.check_applied(ALL_KEYS.0, ALL_KEYS.1)?;
        self.scan_stored(start, false, None)
    }

    /// The entries from `key` to `limit`, without deferred changes.
    pub(super) fn scan_stored(
        self,
        key: &[u8],
        backwards: bool,
        limit: Option<&'t [u8]>,
    ) -> Result<Scan<'t>> {
        let Some(cursor) = self.cursor_at(key)? else { return Ok(Scan::default()) };
        Scan::new(cursor, self.state, key, backwards, limit)
    }

    /// The entries after or before `key`, without verifying the starting position. The scan
    /// continues after an error for one entry.
    pub fn scan_unverified_from(self, key: &[u8], backwards: bool) -> Result<Scan<'t>> {
        let Some(cursor) = self.cursor_at(key)? else { return Ok(Scan::default()) };
        Scan::unverified(cursor, self.state, key, backwards)
    }

    /// A cursor just before the block that `key` belongs in, if the tree exists.
    #[inline]
    fn cursor_at(self, key: &[u8]) -> Result<Option<RedbCursor<'t>>> {
        self.state.call_redb(|| match self.redb {
            None => Ok(None),
            Some(RedbTree::ReadOnly(tree)) => tree.lower_bound(Bound::Included(key)).map(Some),
            Some(RedbTree::Writable(tree)) => tree.lower_bound(Bound::Included(key)).map(Some),
        })
    }

    /// Visits every entry, and fails if any is missing.
    pub fn for_each(self, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let (mut entries, mut count) = (self.scan_from(&[])?, 0);
        while let Some(visited) = entries.visit_next(&mut visit)? {
            visited?;
            count += 1;
        }
        self.check_count(count)
    }

    /// The number of entries, which takes no scan.
    pub fn count(self) -> Result<u64> {
        self.check_applied(ALL_KEYS.0, ALL_KEYS.1)?;
        self.state.count.ok_or_else(|| self.state.damage("the count of entries is lost"))
    }

    /// Fails unless the tree has as many entries as a scan of all of it has `found`.
    pub fn check_count(self, found: u64) -> Result<()> {
        // A scan of a window includes deferred changes, which are not counted yet.
        let count = self.state.count.filter(|count| *count != found && self.has_no_deferred());
        let Some(count) = count else { return Ok(()) };
        Err(self.state.damage(&format!("{found} entries were found of {count}")))
    }

    pub(super) fn count_blocks(self) -> Result<u64> {
        self.state.call_redb(|| match self.redb {
            None => Ok(0),
            Some(RedbTree::ReadOnly(tree)) => tree.len(),
            Some(RedbTree::Writable(tree)) => tree.len(),
        })
    }

    /// Fails if there is a deferred change in this range.
    #[inline]
    fn check_applied(self, start: &[u8], end: &[u8]) -> Result<()> {
        if self.state.deferred.has_any(start, end) {
            return Err(Error::new(ErrorKind::Io, "the tree was opened only for other keys"));
        }
        Ok(())
    }
}
