//! Charging for orphans: rows of joined descendants whose parents are missing.
//!
//! Oracle keeps a hierarchy in one tree, each row before its descendants. A join reads that tree in
//! order, so it pays for keys that ours, which starts from the parents, never meets.

use super::context::ExecContext;
use crate::check::JoinedRelative;
use crate::codec::damaged;
use crate::error::Result;
use crate::plan::Pipeline;
use crate::storage::{KeyRange, Tree};
use crate::value::ordered;

/// Counts the orphans that Oracle reads in one pipeline.
#[derive(Clone, Copy)]
pub(super) struct Orphans<'o> {
    pub pipeline: &'o Pipeline,
    pub run: ExecContext<'o>,
    pub trees: &'o [Tree<'o>],
}

impl Orphans<'_> {
    /// Those below the row with `key` that lack their row of `child`. Oracle reads them all.
    pub fn below(self, key: &[u8], child: &JoinedRelative) -> Result<u64> {
        let columns = self.pipeline.sources[child.source].table.key.len();
        self.count(&child.descendants, &KeyRange::with_prefix(key), &|key| {
            let parent =
                self.trees[child.source].get(ordered::prefix(key, columns).ok_or_else(damaged)?)?;
            Ok(!parent.is_some_and(|body| self.run.is_live(body.bytes())))
        })
    }

    /// Those between the first table's row with `key` and its next, in a range that stops at `end`.
    /// At the first of one of `children`, Oracle skips to that next row.
    pub fn after(self, key: &[u8], end: &[u8], children: &[JoinedRelative]) -> Result<u64> {
        let mut gap = KeyRange { start: KeyRange::with_prefix(key).end, end: end.to_vec() };
        self.end_at_first_row(self.pipeline.source, &mut gap)?;
        let mut has_child = false;
        for child in children {
            has_child |= self.end_at_first_row(child.source, &mut gap)?;
        }
        let deeper = children.iter().map(|it| self.count(&it.descendants, &gap, &|_| Ok(true)));
        Ok(u64::from(has_child) + deeper.sum::<Result<u64>>()?)
    }

    /// Shortens `range` to end at the first row of `source` in it. Returns whether there is one.
    fn end_at_first_row(self, source: usize, range: &mut KeyRange) -> Result<bool> {
        let mut first = None;
        self.each_key(source, range, |key| {
            first = Some(key.to_vec());
            Ok(false)
        })?;
        Ok(first.map(|key| range.end = key).is_some())
    }

    /// The orphans in `range` among the rows of `tables` and of their joined descendants.
    fn count(
        self,
        tables: &[JoinedRelative],
        range: &KeyRange,
        is_orphan: &dyn Fn(&[u8]) -> Result<bool>,
    ) -> Result<u64> {
        let mut count = 0;
        for table in tables {
            self.each_key(table.source, range, |key| {
                count += u64::from(is_orphan(key)?);
                Ok(true)
            })?;
            count += self.count(&table.descendants, range, is_orphan)?;
        }
        Ok(count)
    }

    /// Visits the keys of the live rows of `source` in `range`, until `visit` returns false.
    fn each_key(
        self,
        source: usize,
        range: &KeyRange,
        mut visit: impl FnMut(&[u8]) -> Result<bool>,
    ) -> Result<()> {
        if range.start >= range.end {
            return Ok(());
        }
        for entry in self.trees[source].scan(range)? {
            self.run.canceller.check()?;
            let entry = entry?;
            if self.run.is_live(entry.value()) && !visit(entry.key())? {
                break;
            }
        }
        Ok(())
    }
}
