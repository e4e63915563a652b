//! Reading one sorted tree of bytes.
//!
//! Every entry that is read is verified against its checksum. That alone would miss an entry whose
//! key, or the way to it, is damaged. So a search that does not end on its key also verifies the
//! entries on both sides of the gap, and a scan checks that its keys ascend.

use std::borrow::Cow;
use std::ops::Bound;

use redb::{AccessGuard, ReadableTable, ReadableTableMetadata};

use super::deferred::{Deferred, DeferredValues};
use super::panics::{catch_panic, outside_redb};
use super::{damaged, failed};
use crate::codec::{self, Checksum};
use crate::error::{Error, ErrorKind, Result};
use crate::spill::{Record, compare_keys, leading_bytes};
use crate::value::ordered::AFTER_ALL;

pub(super) type Bytes = &'static [u8];

type Cursor<'t> = redb::Cursor<'t, Bytes, Bytes>;
type Guards<'t> = (AccessGuard<'t, Bytes>, AccessGuard<'t, Bytes>);

/// The start and the end of all keys.
pub(super) const ALL_KEYS: (&[u8], &[u8]) = (&[], &[AFTER_ALL]);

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
    /// `None` in a file of format 1.
    checksum: Option<Checksum>,
    pub deferred: Deferred,
    /// Whether it is open, and had as many entries as the catalog says.
    pub is_checked: bool,
    pub is_changed: bool,
}

impl TreeState {
    pub fn new(name: &str, has_checksums: bool) -> Self {
        let (checksum, deferred) =
            (has_checksums.then(|| Checksum::of_tree(name)), Deferred::default());
        TreeState {
            name: name.to_owned(),
            checksum,
            deferred,
            is_checked: false,
            is_changed: false,
        }
    }

    /// The value of `record` as it is stored.
    #[inline]
    pub fn seal<'v>(&self, record: Record<'v>, out: &'v mut Vec<u8>) -> &'v [u8] {
        self.checksum.map_or(record.payload, |it| it.seal(record.key, record.payload, out))
    }

    /// A stored value without its checksum, which must match.
    #[inline(always)]
    pub fn verify<'v>(&self, key: &[u8], stored: &'v [u8]) -> Result<&'v [u8]> {
        let Some(checksum) = self.checksum else { return Ok(stored) };
        checksum.verify(key, stored).ok_or_else(|| self.damage("an entry fails its checksum"))
    }

    #[cold]
    fn damage(&self, detail: &str) -> Error {
        damaged(format_args!("in {}, {detail}", codec::describe_tree(&self.name)))
    }

    #[cold]
    fn disorder(&self) -> Error {
        self.damage("entries are out of order")
    }

    /// Runs `call`, and names the tree in any damage that redb meets.
    #[inline(always)]
    fn read<T>(&self, call: impl FnOnce() -> Result<T, redb::StorageError>) -> Result<T> {
        catch_panic(|| call().map_err(failed)).map_err(|error| self.named_in(error))
    }

    #[cold]
    fn named_in(&self, error: Error) -> Error {
        let is_named = error.message().contains(&codec::describe_tree(&self.name));
        if error.kind() == ErrorKind::Corrupt && !is_named {
            self.damage("a page cannot be read")
        } else {
            error
        }
    }

    #[inline(always)]
    fn entry<'t>(&self, (key, value): Guards<'t>) -> Result<Entry<'t>> {
        let size = self.verify(key.value(), value.value())?.len();
        Ok(Entry { key, value, size })
    }
}

/// A value, held where it lies.
pub struct Held<'t>(HeldIn<'t>);

enum HeldIn<'t> {
    /// With the size of the value before its checksum.
    Page(AccessGuard<'t, Bytes>, usize),
    Deferred(Cow<'t, [u8]>),
}

impl Held<'_> {
    /// The bytes.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            HeldIn::Page(page, size) => &page.value()[..*size],
            HeldIn::Deferred(bytes) => bytes,
        }
    }
}

/// A key and its value, held where they lie in their page.
pub struct Entry<'t> {
    key: AccessGuard<'t, Bytes>,
    value: AccessGuard<'t, Bytes>,
    size: usize,
}

impl Entry<'_> {
    /// The key.
    #[inline]
    pub fn key(&self) -> &[u8] {
        self.key.value()
    }

    /// The value.
    #[inline]
    pub fn value(&self) -> &[u8] {
        &self.value.value()[..self.size]
    }
}

/// The entries of a range, in one direction.
#[derive(Default)]
pub struct Scan<'t> {
    cursor: Option<(Cursor<'t>, &'t TreeState)>,
    bounds: Bounds<'t>,
}

#[derive(Default)]
struct Bounds<'t> {
    backwards: bool,
    /// The end of the range that is reached last.
    limit: Option<&'t [u8]>,
    /// The [`leading_bytes`] of the last key, inverted if the scan goes backwards.
    reached: u64,
}

impl Bounds<'_> {
    /// Whether `key`, which comes next, is in the range.
    #[inline(always)]
    fn admit(&mut self, key: &[u8], tree: &TreeState) -> Result<bool> {
        let leading = if self.backwards { !leading_bytes(key) } else { leading_bytes(key) };
        if leading < std::mem::replace(&mut self.reached, leading) {
            return Err(tree.disorder());
        }
        Ok(self.limit.is_none_or(|limit| compare_keys(key, limit).is_lt() != self.backwards))
    }
}

impl<'t> Scan<'t> {
    /// Gives the next entry to `visit`, if there is one. That spares moving it, which is as costly
    /// as finding it.
    #[inline(always)]
    pub fn visit_next<T>(&mut self, visit: impl FnOnce(Record<'_>) -> T) -> Result<Option<T>> {
        let Scan { cursor: Some((cursor, tree)), bounds } = self else { return Ok(None) };
        let visited = catch_panic(|| {
            let stepped = if bounds.backwards { cursor.prev() } else { cursor.next() };
            let Ok(Some((key, value))) = &stepped else {
                return stepped.map(|_| None).map_err(failed);
            };
            let key = key.value();
            let record = Record { key, payload: tree.verify(key, value.value())? };
            Ok(bounds.admit(key, tree)?.then(|| outside_redb(|| visit(record))))
        });
        visited.map_err(|error| tree.named_in(error))
    }
}

impl<'t> Iterator for Scan<'t> {
    type Item = Result<Entry<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Scan { cursor: Some((cursor, tree)), bounds } = self else { return None };
        let next = catch_panic(|| {
            let stepped = if bounds.backwards { cursor.prev() } else { cursor.next() };
            let Some(guards) = stepped.map_err(failed)? else { return Ok(None) };
            let entry = tree.entry(guards)?;
            Ok(bounds.admit(entry.key(), tree)?.then_some(entry))
        });
        next.map_err(|error| tree.named_in(error)).transpose()
    }
}

#[derive(Clone, Copy)]
pub(super) enum RedbTree<'t> {
    ReadOnly(&'t redb::ReadOnlyTable<Bytes, Bytes>),
    Writable(&'t redb::Table<'t, Bytes, Bytes>),
}

/// A tree to read. Several threads may read one at once.
#[derive(Clone, Copy)]
pub struct Tree<'t> {
    /// `None` if it does not exist.
    redb: Option<RedbTree<'t>>,
    state: &'t TreeState,
    deferred_values: &'t DeferredValues,
}

impl<'t> Tree<'t> {
    #[inline]
    pub(super) fn new(
        redb: Option<RedbTree<'t>>,
        state: &'t TreeState,
        deferred_values: &'t DeferredValues,
    ) -> Self {
        Tree { redb, state, deferred_values }
    }

    /// Whether no change waits for it.
    #[inline]
    pub fn is_whole(self) -> bool {
        self.state.deferred.memory() == 0
    }

    /// A cursor just before `key`, which is not verified.
    fn cursor(self, key: &[u8]) -> Result<Option<Cursor<'t>>> {
        self.state.read(|| match self.redb {
            None => Ok(None),
            Some(RedbTree::ReadOnly(tree)) => tree.lower_bound(Bound::Included(key)).map(Some),
            Some(RedbTree::Writable(tree)) => tree.lower_bound(Bound::Included(key)).map(Some),
        })
    }

    /// A cursor just before `key`, and the entry after it. That is the right place if the entry has
    /// this key, or if it and the one before are sound and lie on either side of the key.
    fn seek(self, key: &[u8]) -> Result<Option<(Cursor<'t>, Option<Entry<'t>>)>> {
        let Some(mut cursor) = self.cursor(key)? else { return Ok(None) };
        let tree = self.state;
        let next = catch_panic(|| {
            let next = cursor.peek_next().map_err(failed)?.map(|it| tree.entry(it)).transpose()?;
            let order = next.as_ref().map(|next| compare_keys(next.key(), key));
            if order.is_some_and(|order| order.is_eq()) {
                return Ok(next);
            }
            let previous =
                cursor.peek_prev().map_err(failed)?.map(|it| tree.entry(it)).transpose()?;
            let is_misplaced = order.is_some_and(|order| order.is_lt())
                || previous.is_some_and(|previous| compare_keys(previous.key(), key).is_ge());
            if is_misplaced { Err(tree.disorder()) } else { Ok(next) }
        });
        Ok(Some((cursor, next.map_err(|error| tree.named_in(error))?)))
    }

    /// The value at `key`, which is likely to be there.
    #[inline]
    pub fn get(self, key: &[u8]) -> Result<Option<Held<'t>>> {
        if let Some(value) = self.deferred(key)? {
            return Ok(value);
        }
        let found = catch_panic(|| {
            let found = match self.redb {
                None => Ok(None),
                Some(RedbTree::ReadOnly(tree)) => tree.get(key),
                Some(RedbTree::Writable(tree)) => tree.get(key),
            };
            let Some(page) = found.map_err(failed)? else { return Ok(None) };
            let size = self.state.verify(key, page.value())?.len();
            Ok(Some(Held(HeldIn::Page(page, size))))
        });
        match found.map_err(|error| self.state.named_in(error))? {
            None => self.search(key),
            found => Ok(found),
        }
    }

    /// As [`get`](Self::get), but faster for a key that is likely to be absent.
    #[inline]
    pub fn probe(self, key: &[u8]) -> Result<Option<Held<'t>>> {
        self.deferred(key)?.map_or_else(|| self.search(key), Ok)
    }

    /// What a waiting change leaves at `key`, if there is one.
    #[inline]
    fn deferred(self, key: &[u8]) -> Result<Option<Option<Held<'t>>>> {
        if self.is_whole() {
            return Ok(None);
        }
        let value = self.state.deferred.get(key, self.deferred_values)?;
        Ok(value.map(|value| (!value.is_empty()).then_some(Held(HeldIn::Deferred(value)))))
    }

    fn search(self, key: &[u8]) -> Result<Option<Held<'t>>> {
        let found = self.seek(key)?.and_then(|(_, next)| next).filter(|next| next.key() == key);
        Ok(found.map(|entry| Held(HeldIn::Page(entry.value, entry.size))))
    }

    /// The entries in `range`.
    pub fn scan(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        self.scan_between(&range.start, &range.end)
    }

    /// The entries from `start` up to but not including `end`.
    pub fn scan_between(self, start: &[u8], end: &'t [u8]) -> Result<Scan<'t>> {
        self.check_applied(start, end)?;
        self.scan_at(start, Bounds { limit: Some(end), ..Bounds::default() })
    }

    /// The entries in `range`, from the last to the first.
    pub fn scan_backwards(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        self.check_applied(&range.start, &range.end)?;
        self.scan_at(&range.end, Bounds { limit: Some(&range.start), backwards: true, reached: 0 })
    }

    /// The entries from `start` on.
    pub fn scan_from(self, start: &[u8]) -> Result<Scan<'t>> {
        self.check_applied(ALL_KEYS.0, ALL_KEYS.1)?;
        self.scan_at(start, Bounds::default())
    }

    /// The entries on one side of `key`, even if that place is damaged. After an error for one
    /// entry, the scan goes on with the next.
    pub fn scan_unverified_from(self, key: &[u8], backwards: bool) -> Result<Scan<'t>> {
        let cursor = self.cursor(key)?.map(|cursor| (cursor, self.state));
        Ok(Scan { cursor, bounds: Bounds { backwards, ..Bounds::default() } })
    }

    fn scan_at(self, key: &[u8], bounds: Bounds<'t>) -> Result<Scan<'t>> {
        Ok(Scan { cursor: self.seek(key)?.map(|(cursor, _)| (cursor, self.state)), bounds })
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
        self.stored_count()
    }

    /// The number of entries, without the changes that wait.
    pub(super) fn stored_count(self) -> Result<u64> {
        self.state.read(|| match self.redb {
            None => Ok(0),
            Some(RedbTree::ReadOnly(tree)) => tree.len(),
            Some(RedbTree::Writable(tree)) => tree.len(),
        })
    }

    /// Fails unless the tree has as many entries as a scan of all of it, or the catalog, counted.
    pub fn check_count(self, counted: u64) -> Result<()> {
        match self.stored_count()? {
            count if count == counted => Ok(()),
            count => {
                Err(self.state.damage(&format!("the entries count as {count} and as {counted}")))
            }
        }
    }

    /// Fails if a change waits for a key in this range.
    #[inline]
    fn check_applied(self, start: &[u8], end: &[u8]) -> Result<()> {
        if self.state.deferred.has_any(start, end) {
            return Err(Error::new(ErrorKind::Io, "the tree was opened only for other keys"));
        }
        Ok(())
    }
}
