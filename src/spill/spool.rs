//! Records that are written once and read back in the same order.

use std::fs::File;
use std::io::{Read, Seek, Write};

use super::batch::size_of;
use super::{Batch, Budget, Record};
use crate::error::Result;

/// Bytes in a block of the file, which is what a reader holds in memory.
const BLOCK: usize = 64 << 10;

/// A queue of records that moves to a temporary file when it outgrows its budget.
#[derive(Debug)]
pub struct Spool {
    budget: Budget,
    buffered: Batch,
    file: Option<File>,
    blocks: usize,
}

impl Spool {
    /// An empty spool.
    pub fn new(budget: Budget) -> Self {
        Spool { budget, buffered: Batch::default(), file: None, blocks: 0 }
    }

    /// An empty spool that holds no more than a block in memory.
    pub(super) fn on_disk(budget: &Budget) -> Self {
        Spool::new(Budget { memory: BLOCK, ..budget.clone() })
    }

    /// Adds a record at the end.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        self.buffered.push(record);
        if self.buffered.size() >= self.budget.memory {
            self.write_block()?;
        }
        Ok(())
    }

    fn write_block(&mut self) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.budget.temporary_file()?),
        };
        file.write_all(&(self.buffered.size() as u64).to_le_bytes())
            .and_then(|()| file.write_all(&self.buffered.bytes))
            .map_err(|error| self.budget.cannot_write(error))?;
        self.buffered.clear();
        self.blocks += 1;
        Ok(())
    }

    /// Ends writing and starts reading.
    pub fn read(mut self) -> Result<SpoolReader> {
        if let Some(file) = &mut self.file {
            file.rewind()?;
        }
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
        match &mut self.spool.file {
            Some(file) if self.spool.blocks > 0 => {
                self.spool.blocks -= 1;
                let mut size = [0; 8];
                file.read_exact(&mut size)?;
                self.block.bytes.resize(u64::from_le_bytes(size) as usize, 0);
                file.read_exact(&mut self.block.bytes)?;
            }
            _ => self.block = std::mem::take(&mut self.spool.buffered),
        }
        Ok(())
    }
}
