//! Decodes the columns of a Parquet file in step, a batch of rows at a time.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parquet::file::metadata::RowGroupMetaData;

use super::leaf::{LeafBatch, LeafReader};
use super::pages::PagedFile;
use super::unreadable;
use crate::error::Result;

/// About how many bytes of rows are decoded, and handed on, at a time.
pub(super) const BATCH_BYTES: usize = 256 << 10;
const MOST_BATCH_ROWS: usize = 4096;

/// Some rows, still in their columns.
#[derive(Default)]
pub(super) struct ColumnBatch {
    /// By the position of the column in the file.
    pub leaves: Vec<LeafBatch>,
    /// How many rows of the file come before these.
    pub start: u64,
    pub rows: usize,
    pub bytes: usize,
}

pub(super) struct BatchReader<'m> {
    file: Arc<PagedFile>,
    groups: std::slice::Iter<'m, RowGroupMetaData>,
    /// The positions of the columns to read, which ascend, and their readers in the current group.
    positions: Vec<usize>,
    leaves: Vec<LeafReader>,
    rows_left_in_group: usize,
    rows_read: u64,
    batch_rows: usize,
}

impl<'m> BatchReader<'m> {
    pub fn new(file: PagedFile, groups: &'m [RowGroupMetaData], positions: Vec<usize>) -> Self {
        BatchReader {
            file: Arc::new(file),
            groups: groups.iter(),
            positions,
            leaves: Vec::new(),
            rows_left_in_group: 0,
            rows_read: 0,
            batch_rows: 1,
        }
    }

    /// Fills `batch` with the next rows, if there are any.
    pub fn read(&mut self, batch: &mut ColumnBatch) -> Result<bool> {
        // The crate's decoders may panic on a damaged page.
        panic::catch_unwind(AssertUnwindSafe(|| self.decode(batch)))
            .unwrap_or_else(|_| Err(unreadable("it is damaged")))
    }

    fn decode(&mut self, batch: &mut ColumnBatch) -> Result<bool> {
        batch
            .leaves
            .resize_with(self.positions.last().map_or(0, |last| last + 1), Default::default);
        batch.leaves.iter_mut().for_each(LeafBatch::clear);
        while self.rows_left_in_group == 0 {
            let Some(group) = self.groups.next() else { return Ok(false) };
            self.open(group)?;
        }
        let most_rows = self.batch_rows.min(self.rows_left_in_group);
        let (mut rows, mut bytes) = (0, 0);
        while rows < most_rows && bytes < BATCH_BYTES {
            let step =
                self.leaves.iter().map(LeafReader::safe_rows).fold(most_rows - rows, usize::min);
            let before = bytes;
            for (leaf, position) in self.leaves.iter_mut().zip(&self.positions) {
                bytes += leaf.read(step, &mut batch.leaves[*position])?;
                if step == 1 && bytes - before > self.file.limit {
                    return Err(self.file.too_large("the values of one row"));
                }
            }
            rows += step;
        }
        (batch.start, batch.rows, batch.bytes) = (self.rows_read, rows, bytes);
        self.rows_read += rows as u64;
        self.rows_left_in_group -= rows;
        self.batch_rows = (BATCH_BYTES * rows / bytes.max(1)).clamp(1, MOST_BATCH_ROWS);
        Ok(true)
    }

    fn open(&mut self, group: &RowGroupMetaData) -> Result<()> {
        let rows = usize::try_from(group.num_rows()).map_err(unreadable)?;
        self.leaves.clear();
        for position in &self.positions {
            let chunk = group.columns().get(*position);
            let chunk = chunk.ok_or_else(|| unreadable("a column is missing"))?;
            self.leaves.push(LeafReader::new(&self.file, chunk, rows)?);
        }
        self.rows_left_in_group = rows;
        Ok(())
    }
}
