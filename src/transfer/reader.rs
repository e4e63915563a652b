//! What the reader of a file format does. Readers know nothing of where their rows go.

use crate::error::Result;
use crate::value::Value;

/// A row as a file gives it, not yet checked against its table.
#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    /// A map from column names.
    Document(Value<'a>),
    /// A value for each column of the table. [`Value::Empty`] is one that was not given.
    Columns(&'a [Value<'a>]),
}

/// How far a reader got.
pub(super) struct Reading {
    /// Bytes of the text that it is done with. The rest is less than a record, unless it stopped
    /// for `next_table`.
    pub used: usize,
    /// The table that the file names for the rows that follow.
    pub next_table: Option<String>,
}

/// Turns text into rows, one piece of a file after another.
pub(super) trait Reader: Clone + Send {
    /// Passes each whole record of `text` to `accept`. `is_last` says that the file ends with this
    /// text. The span of an error counts bytes of `text`.
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        accept: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<Reading>;

    /// A place late in `text` where a record seems to start. It is a cheap guess: a wrong one
    /// costs time, and changes no result.
    fn likely_boundary(&self, text: &str) -> Option<usize>;

    /// Whether this reader and `other` would make the same of the text that comes next.
    fn is_in_step_with(&self, other: &Self) -> bool;
}
