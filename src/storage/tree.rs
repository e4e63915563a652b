//! One sorted tree of bytes.

use std::ops::Bound;

use redb::{AccessGuard, ReadableTable, ReadableTableMetadata};

use super::deferred::Deferred;
use super::failed;
use crate::error::{Error, ErrorKind, Result};
use crate::spill::Record;
use crate::value::ordered::AFTER_ALL;

pub(super) type Bytes = &'static [u8];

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
        KeyRange::with_prefix(&[])
    }
}

/// A value, held where it lies.
pub struct Held<'t>(Place<'t>);

enum Place<'t> {
    Page(AccessGuard<'t, Bytes>),
    Deferred(&'t [u8]),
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

/// The entries of a range, from either end.
#[derive(Default)]
pub struct Scan<'t>(Option<redb::Range<'t, Bytes, Bytes>>);

impl<'t> Iterator for Scan<'t> {
    type Item = Result<Entry<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.as_mut()?.next()?.map(|(key, value)| Entry(key, value)).map_err(failed))
    }
}

impl DoubleEndedIterator for Scan<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        Some(self.0.as_mut()?.next_back()?.map(|(key, value)| Entry(key, value)).map_err(failed))
    }
}

/// A tree to read. Several threads may read one at once.
#[derive(Clone, Copy, Default)]
pub struct Tree<'t>(Kind<'t>, Option<&'t Deferred>);

#[derive(Clone, Copy, Default)]
enum Kind<'t> {
    #[default]
    Missing,
    ReadOnly(&'t redb::ReadOnlyTable<Bytes, Bytes>),
    Writable(&'t redb::Table<'t, Bytes, Bytes>),
}

impl<'t> Tree<'t> {
    pub(super) fn read_only(tree: &'t redb::ReadOnlyTable<Bytes, Bytes>) -> Self {
        Tree(Kind::ReadOnly(tree), None)
    }

    pub(super) fn writable(tree: &'t redb::Table<'t, Bytes, Bytes>) -> Self {
        Tree(Kind::Writable(tree), None)
    }

    pub(super) fn with_deferred(self, deferred: Option<&'t Deferred>) -> Self {
        Tree(self.0, deferred)
    }

    /// The tree as a whole, which it is not while changes wait for it.
    fn whole(self) -> Result<Kind<'t>> {
        match self.1 {
            Some(_) => Err(Error::new(ErrorKind::Io, "the tree was opened only for single keys")),
            None => Ok(self.0),
        }
    }

    /// The value at `key`.
    #[inline]
    pub fn get(self, key: &[u8]) -> Result<Option<Held<'t>>> {
        if let Some(value) = self.1.and_then(|deferred| deferred.get(key)) {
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
    pub fn scan(self, range: &KeyRange) -> Result<Scan<'t>> {
        self.scan_between(&range.start, &range.end)
    }

    /// The entries from `start` up to but not including `end`.
    pub fn scan_between(self, start: &[u8], end: &[u8]) -> Result<Scan<'t>> {
        if start >= end {
            return Ok(Scan::default());
        }
        self.scan_until(start, Bound::Excluded(end))
    }

    /// The entries from `start` on.
    pub fn scan_from(self, start: &[u8]) -> Result<Scan<'t>> {
        self.scan_until(start, Bound::Unbounded)
    }

    fn scan_until(self, start: &[u8], end: Bound<&[u8]>) -> Result<Scan<'t>> {
        let bounds = (Bound::Included(start), end);
        let range = match self.whole()? {
            Kind::Missing => return Ok(Scan::default()),
            Kind::ReadOnly(tree) => tree.range(bounds),
            Kind::Writable(tree) => tree.range(bounds),
        };
        Ok(Scan(Some(range.map_err(failed)?)))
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

    /// Makes changes that are in the order of their keys. An empty payload is a removal. If those
    /// are `dense`, whole pages are rewritten, which is then much faster than removing each.
    pub fn apply(&mut self, changes: &[Record<'_>], dense: bool) -> Result<()> {
        for alike in changes.chunk_by(|a, b| a.payload.is_empty() == b.payload.is_empty()) {
            match alike {
                [first, ..] if !first.payload.is_empty() => {
                    self.insert_all(alike.iter().copied(), |_| Ok(()))?
                }
                [first, .., last] if dense => {
                    let mut doomed = alike.iter().map(|change| change.key).peekable();
                    let stays = |key: &[u8], _: &[u8]| {
                        while doomed.next_if(|doomed| *doomed < key).is_some() {}
                        doomed.peek() != Some(&key)
                    };
                    self.0.retain_in(first.key..=last.key, stays).map_err(failed)?;
                }
                _ => alike.iter().try_for_each(|change| self.remove(change.key))?,
            }
        }
        Ok(())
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
