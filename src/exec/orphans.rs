//! Counting orphans: rows of joined descendants whose parents are missing.
//!
//! Oracle keeps a hierarchy in one tree for each partition, each row before its descendants. A join
//! reads that tree in order, so it pays for keys that ours, which starts from the parents, never
//! meets.

use super::context::ExecContext;
use crate::check::JoinedRelative;
use crate::codec::damaged;
use crate::error::Result;
use crate::storage::{KeyRange, Tree};
use crate::value::ordered;

/// Looks for live rows in the tables of one pipeline.
#[derive(Clone, Copy)]
pub(super) struct Orphans<'o> {
    pub run: ExecContext<'o>,
    pub trees: &'o [Tree<'o>],
    /// Whether a key is in the partition that is being read.
    pub is_met: &'o dyn Fn(&[u8]) -> Result<bool>,
}

impl Orphans<'_> {
    /// Those that are read in a `gap` between two rows of the first table, whose key has `columns`.
    /// At the first orphan of one of its `children`, Oracle skips to the end of the gap. Deeper ones
    /// before it count unless it `is_skipping` them.
    pub fn up_to_a_child(
        self,
        children: &[JoinedRelative],
        gap: KeyRange,
        columns: usize,
        is_skipping: bool,
    ) -> Result<u64> {
        let mut gaps = vec![gap; children.len()];
        let mut has_child = false;
        for (branch, child) in children.iter().enumerate() {
            if self.end_at_first_row(child.source, &mut gaps[branch])? {
                // Under one parent, Oracle reads the branches one after another.
                let parent = ordered::prefix(&gaps[branch].end, columns).ok_or_else(damaged)?;
                let parent = KeyRange::with_prefix(parent);
                gaps[..branch]
                    .iter_mut()
                    .for_each(|it| it.end = parent.end.clone().min(it.end.clone()));
                gaps[branch + 1..].iter_mut().for_each(|it| it.end = parent.start.clone());
                has_child = true;
            }
        }
        let branches = children.iter().zip(&gaps).filter(|_| !is_skipping);
        let deeper = branches.map(|(child, gap)| self.count(&child.descendants, gap));
        Ok(u64::from(has_child) + deeper.sum::<Result<u64>>()?)
    }

    /// Shortens `range` to end at the first row of `source` in it. Returns whether there is one.
    pub fn end_at_first_row(self, source: usize, range: &mut KeyRange) -> Result<bool> {
        let mut first = None;
        self.each_key(source, range, |key| {
            first = Some(key.to_vec());
            false
        })?;
        Ok(first.map(|key| range.end = key).is_some())
    }

    /// The rows in `range` of `tables` and of their joined descendants.
    pub fn count(self, tables: &[JoinedRelative], range: &KeyRange) -> Result<u64> {
        let mut count = 0;
        for table in tables {
            self.each_key(table.source, range, |_| {
                count += 1;
                true
            })?;
            count += self.count(&table.descendants, range)?;
        }
        Ok(count)
    }

    /// Visits the keys of the rows of `source` in `range`, until `visit` returns false.
    fn each_key(
        self,
        source: usize,
        range: &KeyRange,
        mut visit: impl FnMut(&[u8]) -> bool,
    ) -> Result<()> {
        if range.start >= range.end {
            return Ok(());
        }
        for entry in self.trees[source].scan(range)? {
            self.run.canceller.check()?;
            let entry = entry?;
            if self.run.is_live(entry.value()) && (self.is_met)(entry.key())? && !visit(entry.key())
            {
                break;
            }
        }
        Ok(())
    }
}
