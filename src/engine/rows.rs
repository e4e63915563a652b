//! Results that are kept, to be iterated over.

use super::{Connection, Prepared, Reply};
use crate::error::Result;
use crate::exec::{ResultRow, RowSink};
use crate::spill::{Record, Spool, SpoolReader};
use crate::value::{Encoder, Field, OwnedValue, encoding};

/// What a statement came to.
#[derive(Debug)]
pub enum Outcome {
    /// The rows that it returned. A write without RETURNING returns one, with a count.
    Rows(Rows),
    /// It changed the schema.
    Changed,
    /// IF EXISTS or IF NOT EXISTS left it nothing to do.
    Unchanged,
    /// The answer to DESCRIBE or SHOW.
    Text(String),
}

impl Outcome {
    /// The rows, if the statement returned any.
    pub fn into_rows(self) -> impl Iterator<Item = Result<OwnedValue>> {
        let rows = if let Outcome::Rows(rows) = self { Some(rows) } else { None };
        rows.into_iter().flatten()
    }
}

/// The rows of a result, each a record. They borrow nothing, so the database can be used while
/// they are read; what does not fit in memory waits in a temporary file.
#[derive(Debug)]
pub struct Rows {
    columns: Vec<Field>,
    reader: SpoolReader,
}

impl Rows {
    /// The names and types of the columns.
    pub fn columns(&self) -> &[Field] {
        &self.columns
    }
}

impl Iterator for Rows {
    type Item = Result<OwnedValue>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = encoding::decode(self.reader.current()?.payload).into();
        Some(self.reader.advance().map(|()| row))
    }
}

struct Keeper {
    columns: Vec<Field>,
    rows: Spool,
    encoder: Encoder,
}

impl RowSink for Keeper {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        columns.clone_into(&mut self.columns);
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        row.encode(&mut self.encoder);
        self.rows.push(Record { key: &[], payload: self.encoder.bytes() })
    }
}

impl Keeper {
    fn into_rows(self) -> Result<Rows> {
        Ok(Rows { columns: self.columns, reader: self.rows.read()? })
    }
}

impl Connection {
    /// Runs one statement, given without its closing semicolon.
    pub fn execute(&mut self, sql: &str) -> Result<Outcome> {
        let mut keeper = self.keeper();
        Ok(match self.stream(sql, &mut keeper)? {
            Reply::Rows(_) => Outcome::Rows(keeper.into_rows()?),
            Reply::Changed => Outcome::Changed,
            Reply::Unchanged => Outcome::Unchanged,
            Reply::Text(text) => Outcome::Text(text),
        })
    }

    /// Runs a statement that this database [prepared](Self::prepare).
    pub fn execute_prepared(&mut self, prepared: &mut Prepared) -> Result<Rows> {
        let mut keeper = self.keeper();
        self.stream_prepared(prepared, &mut keeper)?;
        keeper.into_rows()
    }

    fn keeper(&self) -> Keeper {
        Keeper {
            columns: Vec::new(),
            rows: Spool::new(self.budget.shared_by(8)),
            encoder: Encoder::default(),
        }
    }
}
