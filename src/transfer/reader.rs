//! The three parts of a pass over a file: a [`RowReader`], a [`Converter`] and a [`RecordSink`].

use std::fmt;

use crate::error::{Error, Result};
use crate::exec::RowBatch;
use crate::spill::Batch;
use crate::value::Value;

/// A row as a file gives it, not yet checked against its table.
#[derive(Clone, Copy)]
pub(super) enum FileRow<'a> {
    /// A map or a record of fields, and the JSON text that it was read from, if any.
    Document(Value<'a>, &'a str),
    /// A value for each column of the table. [`Value::Empty`] is one that was not given.
    Columns(&'a [Value<'a>]),
}

/// How far a reader got.
pub(super) struct ReadOutcome {
    /// Bytes of the text that it is done with.
    pub used: usize,
    pub stop: StopReason,
}

/// Why a reader stopped.
pub(super) enum StopReason {
    /// The rest of the text is less than a record.
    NeedsText,
    /// The file names this table for the rows that follow.
    Table(String),
    /// The last record, from this offset on, is wrong. Reading can go on after it.
    BadRow(usize, Error),
}

/// Turns text into rows, one piece of a file after another.
pub(super) trait RowReader: Clone + Send {
    /// Passes each whole record of `text` to `accept`. `is_last` says that the file ends with this
    /// text. The span of an error counts bytes of `text`.
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        accept: impl FnMut(FileRow<'_>) -> Result<()>,
    ) -> Result<ReadOutcome>;

    /// A place late in `text` where a record seems to start. It is a cheap guess: a wrong one
    /// costs time, and changes no result.
    fn likely_boundary(&self, text: &str) -> Option<usize>;

    /// Whether this reader and `other` are in the same state.
    fn has_same_state(&self, other: &Self) -> bool;
}

/// Turns rows into records, on any thread.
pub(super) trait Converter: Send {
    type Output: RecordBuffer;

    /// Adds the records for `row` to `out`.
    fn add(&mut self, row: FileRow<'_>, out: &mut Self::Output) -> Result<()>;

    /// A number that grows whenever a row changes the converter's state.
    fn revision(&self) -> usize {
        0
    }
}

/// What a converter makes of many rows.
pub(super) trait RecordBuffer: Default + Send + 'static {
    fn clear(&mut self);
}

impl RecordBuffer for Batch {
    fn clear(&mut self) {
        Batch::clear(self);
    }
}

impl RecordBuffer for RowBatch {
    fn clear(&mut self) {
        RowBatch::clear(self);
    }
}

/// Takes the records of a pass in file order.
pub(super) trait RecordSink {
    type Converter: Converter;

    /// A converter for another thread, in the state of `converter`. Without one, the pass is
    /// sequential.
    fn fork(&self, converter: &Self::Converter) -> Option<Self::Converter>;

    fn write(&mut self, records: &<Self::Converter as Converter>::Output) -> Result<()>;

    /// Sets a bad row aside, or fails the pass.
    fn reject(&mut self, row: BadRow<'_>) -> Result<()>;

    /// Whether the pass is to end here.
    fn has_enough(&self) -> bool {
        false
    }
}

/// Discards all rows, for a pass in which only the reader gathers information.
pub(super) struct NullSink;

impl Converter for NullSink {
    type Output = Batch;

    fn add(&mut self, _: FileRow<'_>, _: &mut Batch) -> Result<()> {
        Ok(())
    }
}

impl RecordSink for NullSink {
    type Converter = NullSink;

    fn fork(&self, _: &NullSink) -> Option<NullSink> {
        Some(NullSink)
    }

    fn write(&mut self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn reject(&mut self, _: BadRow<'_>) -> Result<()> {
        Ok(())
    }
}

/// A row that could not be read or converted.
pub(super) struct BadRow<'a> {
    pub place: FilePlace<'a>,
    pub error: Error,
    /// The row as the file has it.
    pub text: &'a str,
}

impl BadRow<'_> {
    pub fn into_error(self) -> Error {
        self.error.moved_to(None).within(self.place)
    }
}

/// A place in a file. Numbers count from 1.
#[derive(Clone, Copy)]
pub(super) struct FilePlace<'a> {
    pub file: &'a str,
    /// What `number` counts: `line` or `row`.
    pub unit: &'static str,
    pub number: u64,
    pub character: u64,
}

impl fmt::Display for FilePlace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file, self.unit, self.number)?;
        if self.character > 1 {
            write!(f, ", character {}", self.character)?;
        }
        Ok(())
    }
}
