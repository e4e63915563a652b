//! What a table or a result holds, found in one pass and in bounded memory.

mod paths;
mod sizes;
mod stats;

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::exec::{ResultRow, RowSink};
use crate::transfer::RowSelection;
use crate::value::{Encoder, Field, OwnedValue, Value};
use paths::Paths;
use sizes::Sizes;

/// What to summarize.
#[derive(Clone, Debug)]
pub struct Summarize {
    /// The rows.
    pub selection: RowSelection,
    /// The most rows to read.
    pub sample: Option<u64>,
    /// Whether to look into the values, and not just at the sizes of rows.
    pub has_paths: bool,
}

/// What the rows hold, as records that print like those of a result.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The count and the sizes of the rows and, for a table, of its shard keys.
    pub totals: OwnedValue,
    /// One for each column, and each path inside one.
    pub paths: Vec<OwnedValue>,
    /// Whether there are more rows than were read.
    pub is_sample: bool,
    /// Whether there are more paths than are listed.
    pub lacks_paths: bool,
}

impl Summarize {
    /// Reads the rows.
    pub fn run(&self, database: &mut dyn Backend) -> Result<Summary> {
        database.in_snapshot(|database| {
            let (query, table) = self.selection.query(database)?;
            let mut sink = SummarySink {
                sizes: Sizes::new(table),
                paths: self.has_paths.then(|| Paths::new(database.canceller())),
                rows_left: self.sample.unwrap_or(u64::MAX),
                is_sample: false,
            };
            match database.stream(&query, &mut sink) {
                Err(error) if !sink.is_sample => return Err(error),
                _ => {}
            }
            let (paths, lacks_paths) = sink.paths.map(Paths::finish).unwrap_or_default();
            let is_sample = sink.is_sample;
            Ok(Summary { totals: sink.sizes.finish(), paths, is_sample, lacks_paths })
        })
    }
}

struct SummarySink {
    sizes: Sizes,
    paths: Option<Paths>,
    rows_left: u64,
    is_sample: bool,
}

impl RowSink for SummarySink {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.paths.iter_mut().for_each(|paths| paths.begin(columns));
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        let Some(rows_left) = self.rows_left.checked_sub(1) else {
            self.is_sample = true;
            return Err(Error::invalid("the sample is complete"));
        };
        self.rows_left = rows_left;
        self.sizes.add(row);
        self.paths.as_mut().map_or(Ok(()), |paths| paths.add(row))
    }
}

/// The record with these fields.
fn record<'v>(fields: impl IntoIterator<Item = (&'v str, Value<'v>)>) -> OwnedValue {
    let mut encoder = Encoder::default();
    let record = encoder.begin_record();
    encoder.fill(record, fields);
    encoder.view().into()
}

fn count(number: u64) -> Value<'static> {
    Value::integral(number.try_into().unwrap_or(i64::MAX))
}
