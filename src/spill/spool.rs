//! Records that are written once and read back in the same order.

use std::collections::VecDeque;
use std::ops::Range;

use super::batch::size_of;
use super::{Batch, Budget, Record, SpillBuffer};
use crate::error::Result;

/// Bytes in a block of the file, which is what a reader holds in memory.
const BLOCK: usize = 64 << 10;

/// A queue of records that moves to a temporary file when it outgrows its budget.
#[derive(Debug)]
pub struct Spool {
    budget: Budget,
    bytes: SpillBuffer,
    /// The spilled blocks, each of whole records.
    blocks: VecDeque<Range<usize>>,
}

impl Spool {
    /// An empty spool.
    pub fn new(budget: Budget) -> Self {
        Spool { budget, bytes: SpillBuffer::default(), blocks: VecDeque::new() }
    }

    /// An empty spool that holds no more than a block in memory.
    pub(super) fn on_disk(budget: &Budget) -> Self {
        Spool::new(Budget { memory: BLOCK, ..budget.clone() })
    }

    /// Adds a record at the end.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        record.append_to(&mut self.bytes.tail);
        if self.bytes.tail.len() >= self.budget.memory {
            self.write_block()?;
        }
        Ok(())
    }

    fn write_block(&mut self) -> Result<()> {
        let block = self.bytes.len() - self.bytes.tail.len()..self.bytes.len();
        self.bytes.spill(&self.budget.folder).map(|()| self.blocks.push_back(block))
    }

    /// Ends writing and starts reading.
    pub fn read(self) -> Result<SpoolReader> {
        let mut reader = SpoolReader { spool: self, block: Batch::default(), offset: 0 };
        reader.refill()?;
        Ok(reader)
    }
}

/// Reads a [`Spool`] back.
#[derive(Debug)]
pub struct SpoolReader {
    spool: Spool,
    block: Batch,
    offset: usize,
}

impl SpoolReader {
    /// The current record, or `None` at the end.
    #[inline]
    pub fn current(&self) -> Option<Record<'_>> {
        self.block.at(self.offset)
    }

    /// Moves to the next record.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.offset += self.current().map_or(0, size_of);
        if self.offset >= self.block.size() { self.refill() } else { Ok(()) }
    }

    fn refill(&mut self) -> Result<()> {
        self.offset = 0;
        match self.spool.blocks.pop_front() {
            Some(block) => self.spool.bytes.read_spilled(block, &mut self.block.bytes)?,
            None => self.block.bytes = std::mem::take(&mut self.spool.bytes.tail),
        }
        Ok(())
    }
}
