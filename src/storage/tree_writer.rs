//! Changing one tree. Every value gets its checksum here.

use std::iter::Peekable;
use std::ops::Bound;

use redb::{ReadableTable, ReadableTableMetadata};

use super::panics::{catch_panic, outside_redb};
use super::savepoint::Savepoint;
use super::tree::{Bytes, TreeState};
use super::{TreeId, failed};
use crate::error::Result;
use crate::spill::{Batch, Record, compare_keys};
use crate::value::ordered::AFTER_ALL;

/// If more than one entry in so many goes, rewriting their pages beats removing each.
const REWRITE_RATIO: u64 = 24;

/// A tree to change.
pub struct TreeWriter<'w, 't> {
    pub(super) redb: &'w mut redb::Table<'t, Bytes, Bytes>,
    pub(super) id: TreeId,
    pub(super) state: &'w TreeState,
    pub(super) sealed: &'w mut Vec<u8>,
    pub(super) savepoints: &'w mut [Savepoint],
}

impl TreeWriter<'_, '_> {
    /// Sets the value at `key`, or removes the entry if `value` is empty.
    pub fn set(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if !value.is_empty() {
            return self.insert(Record { key, payload: value }, &mut |_| Ok(())).map(drop);
        }
        self.remember(key)?;
        catch_panic(|| self.redb.remove(key).map(drop).map_err(failed))
    }

    /// Returns whether it replaced an entry, which it gives to `replaced`.
    #[inline]
    fn insert(
        &mut self,
        new: Record<'_>,
        replaced: &mut impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<bool> {
        self.remember(new.key)?;
        catch_panic(|| {
            let value = self.state.seal(new, self.sealed);
            let Some(old) = self.redb.insert(new.key, value).map_err(failed)? else {
                return Ok(false);
            };
            let payload = self.state.verify(new.key, old.value())?;
            outside_redb(|| replaced(Record { key: new.key, payload })).map(|()| true)
        })
    }

    /// Tells the savepoints what is at `key`, which is about to change.
    #[inline]
    fn remember(&mut self, key: &[u8]) -> Result<()> {
        if !self.savepoints.iter().any(|savepoint| savepoint.needs_entries_of(self.id)) {
            return Ok(());
        }
        catch_panic(|| {
            let old = self.redb.get(key).map_err(failed)?;
            let old =
                old.as_ref().map_or(Ok(&[][..]), |old| self.state.verify(key, old.value()))?;
            self.savepoints.iter_mut().try_for_each(|it| it.remember(self.id, key, old))
        })
    }

    /// Tells the savepoints of every entry, as the tree is about to be deleted.
    pub(super) fn remember_all(&mut self) -> Result<()> {
        catch_panic(|| {
            self.redb.iter().map_err(failed)?.try_for_each(|entry| {
                let (key, value) = entry.map_err(failed)?;
                let (key, old) = (key.value(), self.state.verify(key.value(), value.value())?);
                self.savepoints.iter_mut().try_for_each(|it| it.remember(self.id, key, old))
            })
        })
    }

    /// Whether so many entries are better removed by rewriting whole pages than one by one.
    pub fn is_dense(&self, removals: u64) -> Result<bool> {
        Ok(removals * REWRITE_RATIO > self.redb.len().map_err(failed)?)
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
                doomed.clone().try_for_each(|key| self.remember(key))?;
                let stays = |key: &[u8], _: &[u8]| {
                    while doomed.next_if(|doomed| compare_keys(doomed, key).is_lt()).is_some() {}
                    doomed.peek().is_none_or(|doomed| compare_keys(doomed, key).is_ne())
                };
                catch_panic(|| self.redb.retain_in(first..=last, stays).map_err(failed))?;
            }
            _ => doomed.try_for_each(|key| self.set(key, &[]))?,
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
        let (mut records, mut following) = (records.peekable(), Vec::new());
        // Where new keys alternate with old ones, a cursor is wasted, so it is tried ever more rarely.
        let (mut patience, mut skips) = (0_u32, 0_u32);
        while let Some(record) = records.next() {
            if self.insert(record, &mut replaced)?
                || records.peek().is_none_or(|next| next.key <= record.key)
            {
                continue;
            }
            if skips > 0 {
                skips -= 1;
                continue;
            }
            let appended = catch_panic(|| self.append(record.key, &mut records, &mut following))?;
            patience = if appended < 4 { (2 * patience + 1).min(256) } else { 0 };
            skips = patience;
        }
        Ok(())
    }

    /// Appends the next `records` for as long as they lie between `after` and the entry that follows
    /// it, and counts them.
    fn append<'r>(
        &mut self,
        after: &'r [u8],
        records: &mut Peekable<impl Iterator<Item = Record<'r>>>,
        following: &mut Vec<u8>,
    ) -> Result<usize> {
        let mut cursor = self.redb.lower_bound_mut(Bound::Excluded(after)).map_err(failed)?;
        following.clear();
        match cursor.peek_next().map_err(failed)? {
            Some((key, _)) => following.extend_from_slice(key.value()),
            None => following.push(AFTER_ALL),
        }
        let (mut last, mut appended) = (after, 0);
        while let Some(next) = records.next_if(|next| last < next.key && next.key < &following[..])
        {
            self.savepoints.iter_mut().try_for_each(|it| it.remember(self.id, next.key, &[]))?;
            let value = self.state.seal(next, self.sealed);
            cursor.insert_before(next.key, value).map_err(failed)?;
            (last, appended) = (next.key, appended + 1);
        }
        cursor.close().map(|()| appended).map_err(failed)
    }
}
