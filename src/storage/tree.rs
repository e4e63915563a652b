//! One sorted tree of bytes.

use std::borrow::Cow;
use std::ops::Bound;

use redb::{AccessGuard, ReadableTable, ReadableTableMetadata};

use super::deferred::{Deferred, Values};
use super::failed;
use crate::error::{Error, ErrorKind, Result};
use crate::spill::{Batch, Record, compare_keys};
use crate::value::ordered::AFTER_ALL;

pub(super) type Bytes = &'static [u8];

/// The start and the end of all keys.
pub(super) const ALL_KEYS: (&[u8], &[u8]) = (&[], &[AFTER_ALL]);

/// If more than one entry in so many goes, rewriting their pages beats removing each.
const REWRITE_RATIO: u64 = 24;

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
}

/// A value, held where it lies.
pub struct Held<'t>(Place<'t>);

enum Place<'t> {
    Page(AccessGuard<'t, Bytes>),
    Deferred(Cow<'t, [u8]>),
}

impl Held<'_> {
    /// The bytes.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Place::Page(page) => page.value(),
            Place::Deferred(bytes) => bytes,
        }
    }
}

/// A key and its value, held where they lie in their page.
pub struct Entry<'t>(AccessGuard<'t, Bytes>, AccessGuard<'t, Bytes>);

impl Entry<'_> {
    /// The key.
    #[inline]
    pub fn key(&self) -> &[u8] {
        self.0.value()
    }

    /// The value.
    #[inline]
    pub fn value(&self) -> &[u8] {
        self.1.value()
    }
}

/// The entries of a range, in one direction.
#[derive(Default)]
pub struct Scan<'t> {
    cursor: Option<redb::Cursor<'t, Bytes, Bytes>>,
    backwards: bool,
    /// The end of the range that is reached last.
    limit: Option<&'t [u8]>,
}

impl<'t> Scan<'t> {
    /// Gives the next entry to `visit`, if there is one. That spares moving it, which is as costly
    /// as finding it.
    #[inline(always)]
    pub fn visit_next<T>(&mut self, visit: impl FnOnce(Record<'_>) -> T) -> Result<Option<T>> {
        let Some(cursor) = &mut self.cursor else { return Ok(None) };
        let stepped = if self.backwards { cursor.prev() } else { cursor.next() };
        let Ok(Some((key, value))) = &stepped else { return stepped.map(|_| None).map_err(failed) };
        let (key, payload) = (key.value(), value.value());
        Ok(self.includes(key).then(|| visit(Record { key, payload })))
    }

    #[inline(always)]
    fn includes(&self, key: &[u8]) -> bool {
        let Some(limit) = self.limit else { return true };
        compare_keys(key, limit).is_lt() != self.backwards
    }
}

impl<'t> Iterator for Scan<'t> {
    type Item = Result<Entry<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let cursor = self.cursor.as_mut()?;
        match if self.backwards { cursor.prev() } else { cursor.next() } {
            Ok(Some((key, value))) if self.includes(key.value()) => Some(Ok(Entry(key, value))),
            Ok(_) => None,
            Err(error) => Some(Err(failed(error))),
        }
    }
}

/// A tree to read. Several threads may read one at once.
#[derive(Clone, Copy, Default)]
pub struct Tree<'t>(Kind<'t>, Option<(&'t Deferred, &'t Values)>);

#[derive(Clone, Copy, Default)]
enum Kind<'t> {
    #[default]
    Missing,
    ReadOnly(&'t redb::ReadOnlyTable<Bytes, Bytes>),
    Writable(&'t redb::Table<'t, Bytes, Bytes>),
}

impl<'t> Kind<'t> {
    fn scan_from(self, start: &[u8]) -> Result<Scan<'t>> {
        let cursor = match self {
            Kind::Missing => return Ok(Scan::default()),
            Kind::ReadOnly(tree) => tree.lower_bound(Bound::Included(start)),
            Kind::Writable(tree) => tree.lower_bound(Bound::Included(start)),
        };
        Ok(Scan { cursor: Some(cursor.map_err(failed)?), ..Scan::default() })
    }
}

impl<'t> Tree<'t> {
    pub(super) fn read_only(tree: &'t redb::ReadOnlyTable<Bytes, Bytes>) -> Self {
        Tree(Kind::ReadOnly(tree), None)
    }

    pub(super) fn writable(tree: &'t redb::Table<'t, Bytes, Bytes>) -> Self {
        Tree(Kind::Writable(tree), None)
    }

    pub(super) fn with_deferred(self, deferred: Option<(&'t Deferred, &'t Values)>) -> Self {
        Tree(self.0, deferred)
    }

    /// Whether no change waits for it.
    pub fn is_whole(self) -> bool {
        self.1.is_none()
    }

    /// The tree as a whole, which it is not while changes wait for it.
    fn whole(self) -> Result<Kind<'t>> {
        if self.is_whole() { Ok(self.0) } else { Err(outdated()) }
    }

    /// The tree, to read a range for which no change waits.
    fn between(self, start: &[u8], end: &[u8]) -> Result<Kind<'t>> {
        let waits = self.1.is_some_and(|(deferred, _)| deferred.has_any(start, end));
        if waits { Err(outdated()) } else { Ok(self.0) }
    }

    /// The value at `key`.
    #[inline]
    pub fn get(self, key: &[u8]) -> Result<Option<Held<'t>>> {
        if let Some((deferred, values)) = self.1
            && let Some(value) = deferred.get(key, values)?
        {
            return Ok((!value.is_empty()).then_some(Held(Place::Deferred(value))));
        }
        let found = match self.0 {
            Kind::Missing => Ok(None),
            Kind::ReadOnly(tree) => tree.get(key),
            Kind::Writable(tree) => tree.get(key),
        };
        Ok(found.map_err(failed)?.map(|page| Held(Place::Page(page))))
    }

    /// The entries in `range`.
    pub fn scan(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        self.scan_between(&range.start, &range.end)
    }

    /// The entries from `start` up to but not including `end`.
    pub fn scan_between(self, start: &[u8], end: &'t [u8]) -> Result<Scan<'t>> {
        Ok(Scan { limit: Some(end), ..self.between(start, end)?.scan_from(start)? })
    }

    /// The entries in `range`, from the last to the first.
    pub fn scan_backwards(self, range: &'t KeyRange) -> Result<Scan<'t>> {
        let scan = self.between(&range.start, &range.end)?.scan_from(&range.end)?;
        Ok(Scan { limit: Some(&range.start), backwards: true, ..scan })
    }

    /// The entries from `start` on.
    pub fn scan_from(self, start: &[u8]) -> Result<Scan<'t>> {
        self.whole()?.scan_from(start)
    }

    /// The number of entries, which takes no scan.
    pub fn count(self) -> Result<u64> {
        match self.whole()? {
            Kind::Missing => Ok(0),
            Kind::ReadOnly(tree) => tree.len().map_err(failed),
            Kind::Writable(tree) => tree.len().map_err(failed),
        }
    }
}

#[cold]
fn outdated() -> Error {
    Error::new(ErrorKind::Io, "the tree was opened only for other keys")
}

/// A tree to change.
pub struct TreeWriter<'w, 't>(pub(super) &'w mut redb::Table<'t, Bytes, Bytes>);

impl TreeWriter<'_, '_> {
    /// Sets the value at `key`, and returns the one that it replaces.
    #[inline]
    pub fn insert(&mut self, key: &[u8], value: &[u8]) -> Result<Option<Held<'_>>> {
        Ok(self.0.insert(key, value).map_err(failed)?.map(|page| Held(Place::Page(page))))
    }

    /// Removes the entry at `key`, if there is one.
    #[inline]
    pub fn remove(&mut self, key: &[u8]) -> Result<()> {
        self.0.remove(key).map(drop).map_err(failed)
    }

    /// Whether so many entries are better removed by rewriting whole pages than one by one.
    pub fn is_dense(&self, removals: u64) -> Result<bool> {
        Ok(removals * REWRITE_RATIO > self.0.len().map_err(failed)?)
    }

    /// Makes changes that are in the order of their keys. An empty payload is a removal, and
    /// [`is_dense`](Self::is_dense) tells whether those are `dense`.
    pub fn apply(&mut self, changes: &Batch, dense: bool) -> Result<()> {
        let mut all = Vec::from_iter(changes.iter());
        // Of two changes to a key, the later counts.
        all.dedup_by(|later, earlier| {
            let is_same = later.key == earlier.key;
            if is_same {
                *earlier = *later;
            }
            is_same
        });
        let mut doomed = all.iter().filter(|it| it.payload.is_empty()).map(|it| it.key).peekable();
        match doomed.clone().next().zip(doomed.clone().next_back()) {
            Some((first, last)) if dense => {
                let stays = |key: &[u8], _: &[u8]| {
                    while doomed.next_if(|doomed| compare_keys(doomed, key).is_lt()).is_some() {}
                    doomed.peek().is_none_or(|doomed| compare_keys(doomed, key).is_ne())
                };
                self.0.retain_in(first..=last, stays).map_err(failed)?;
            }
            _ => doomed.try_for_each(|key| self.remove(key))?,
        }
        self.insert_all(all.iter().copied().filter(|it| !it.payload.is_empty()), |_| Ok(()))
    }

    /// Sets the values of `records`, and tells `replaced` of each entry that goes for one. Runs of
    /// ascending keys that fall between two entries are appended, which is several times faster
    /// than inserting each.
    pub fn insert_all<'r>(
        &mut self,
        records: impl Iterator<Item = Record<'r>>,
        mut replaced: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut records = records.peekable();
        let mut following = Vec::new();
        // Where new keys alternate with old ones, a cursor is wasted, so it is tried ever more rarely.
        let (mut patience, mut skips) = (0_u32, 0_u32);
        while let Some(record) = records.next() {
            if let Some(old) = self.insert(record.key, record.payload)? {
                replaced(Record { key: record.key, payload: old.bytes() })?;
                continue;
            }
            if records.peek().is_none_or(|next| next.key <= record.key) {
                continue;
            }
            if skips > 0 {
                skips -= 1;
                continue;
            }
            let mut cursor = self.0.lower_bound_mut(Bound::Excluded(record.key)).map_err(failed)?;
            following.clear();
            match cursor.peek_next().map_err(failed)? {
                Some((key, _)) => following.extend_from_slice(key.value()),
                None => following.push(AFTER_ALL),
            }
            let (mut last, mut appended) = (record.key, 0);
            while let Some(next) =
                records.next_if(|next| last < next.key && next.key < &following[..])
            {
                cursor.insert_before(next.key, next.payload).map_err(failed)?;
                (last, appended) = (next.key, appended + 1);
            }
            cursor.close().map_err(failed)?;
            patience = if appended < 4 { (2 * patience + 1).min(256) } else { 0 };
            skips = patience;
        }
        Ok(())
    }
}
