//! Reading each row once through an index that has several entries for it.
//!
//! A resumed scan does not know the rows of earlier pages. So it yields a row only at the row's
//! first entry within the ranges, which can be computed from the row.

use foldhash::HashSet;

use crate::codec::Row;
use crate::error::Result;
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::plan::AccessPath;
use crate::schema::{Index, IndexField, Table};
use crate::spill::Record;

/// For a row with more entries than this, the result is cached.
const MANY_ENTRIES: usize = 8;

/// The most rows in that cache.
const MOST_ROWS: usize = 1 << 18;

pub(super) struct FirstEntries<'f> {
    table: &'f Table,
    index: &'f Index,
    /// Sorted and disjoint, each a first key and the key past it.
    ranges: &'f [Record<'f>],
    passed: HashSet<Vec<u8>>,
}

impl<'f> FirstEntries<'f> {
    /// `None` if `access` reads no index in which a row can have two entries.
    pub fn of(table: &'f Table, access: &AccessPath, ranges: &'f [Record<'f>]) -> Option<Self> {
        let index = &table.indexes[access.index?];
        (index.is_multi_key() || index.fields.iter().any(IndexField::is_spatial))
            .then(|| FirstEntries { table, index, ranges, passed: HashSet::default() })
    }

    /// Whether the first entry of the row with this key is known to lie behind the scan.
    pub fn has_passed(&self, key: &[u8]) -> bool {
        self.passed.contains(key)
    }

    /// Whether `entry` is the first of `row` in the ranges.
    pub fn is_first<'a>(
        &mut self,
        entry: &[u8],
        row: Row<'a>,
        context: &CallContext<'a>,
    ) -> Result<bool>
    where
        'f: 'a,
    {
        let entries = index_entries(self.table, self.index, row, context)?;
        if entries.len() > MANY_ENTRIES {
            if self.passed.len() == MOST_ROWS {
                self.passed.clear();
            }
            self.passed.insert(row.key.to_vec());
        }
        Ok(!entries.iter().take_while(|other| **other < entry).any(|other| self.is_read(other)))
    }

    fn is_read(&self, entry: &[u8]) -> bool {
        let after = self.ranges.partition_point(|range| range.key <= entry);
        self.ranges[..after].last().is_some_and(|range| entry < range.payload)
    }
}
