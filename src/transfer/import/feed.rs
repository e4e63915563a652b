//! Walks through the files of an import, a table at a time, with the reader that each needs.

use super::ImportContext;
use crate::error::{Error, Result};
use crate::exec::{Load, TableLoad};
use crate::schema::Table;
use crate::spill::Batch;
use crate::transfer::FileFormat;
use crate::transfer::csv::CsvReader;
use crate::transfer::input::Input;
use crate::transfer::json::JsonReader;
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{BadRow, Converter, FileRow, RecordSink};
use crate::transfer::source::SourceFile;

pub(super) struct FileFeeder<'j> {
    job: ImportContext<'j>,
    unread: std::slice::Iter<'j, SourceFile>,
    /// The JSON file that was left at a line that names a table.
    interrupted: Option<(Input<'j>, JsonReader)>,
    pub notes: Vec<String>,
}

impl<'j> FileFeeder<'j> {
    pub fn new(job: ImportContext<'j>) -> Self {
        FileFeeder { job, unread: job.source.files.iter(), interrupted: None, notes: Vec::new() }
    }

    /// Calls `load_table` for each run of rows for one table. It is to [`fill`](Self::fill) the
    /// table, finish it, and return what `fill` did.
    pub fn each_table<'p>(
        &mut self,
        load: &mut Load<'_>,
        pipeline: &mut ImportPipeline<'p>,
        mut load_table: impl FnMut(
            &mut Self,
            TableLoad<'_>,
            &mut ImportPipeline<'p>,
        ) -> Result<Option<String>>,
    ) -> Result<()> {
        let mut next_table = match &self.job.import.table {
            Some(name) => Some(name.clone()),
            None => self.fill(None, pipeline, &mut NoTable, &mut NoTable)?,
        };
        while let Some(name) = next_table {
            let table = load.table(&name).map_err(|error| match &self.interrupted {
                Some((input, _)) => input.locate(error.moved_to(None)),
                None => error,
            })?;
            next_table = load_table(self, table, pipeline)?;
        }
        Ok(())
    }

    /// Feeds `sink` until the files end or the rows are for another table, which is returned.
    pub fn fill<S: RecordSink>(
        &mut self,
        table: Option<&Table>,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<Option<String>> {
        let ImportContext { import, profiles, proposal, .. } = self.job;
        let table_for = |kind: &str| {
            table.ok_or_else(|| {
                Error::invalid(format!("{kind} does not say which table it is for"))
                    .with_hint("add -table NAME")
            })
        };
        let mut was_redirected = self.interrupted.is_some();
        loop {
            if let Some((input, reader)) = &mut self.interrupted {
                if let Some(name) = pipeline.feed(input, reader, converter, sink)? {
                    return Ok(Some(name));
                }
                self.interrupted = None;
            }
            // A table that one file names does not hold for the next.
            if std::mem::take(&mut was_redirected) && import.table.is_some() {
                return Ok(import.table.clone());
            }
            let Some(file) = self.unread.next() else { return Ok(None) };
            match file.format {
                FileFormat::Csv => {
                    let table = table_for("a CSV file")?;
                    let (mut input, mut reader) =
                        CsvReader::open(file, import, table, proposal, profiles, pipeline)?;
                    pipeline.feed(&mut input, &mut reader, converter, sink)?;
                    self.notes.extend(reader.notes());
                }
                #[cfg(feature = "binary-formats")]
                FileFormat::Parquet => {
                    let table = table_for("a Parquet file")?;
                    let reader = crate::transfer::parquet::ParquetReader::open(file)?;
                    reader.for_table(table).feed(pipeline, converter, sink)?;
                }
                format => {
                    let reader = JsonReader::new(format, import);
                    self.interrupted = Some((Input::open(file, import)?, reader));
                }
            }
        }
    }
}

/// Refuses the rows before the first line that names a table.
struct NoTable;

impl Converter for NoTable {
    type Output = Batch;

    fn add(&mut self, _: FileRow<'_>, _: &mut Batch) -> Result<()> {
        Err(Error::invalid("no table is named for this row")
            .with_hint("add -table NAME, or a line \"Table: NAME\" above the rows"))
    }
}

impl RecordSink for NoTable {
    type Converter = NoTable;

    fn fork(&self, _: &NoTable) -> Option<NoTable> {
        None
    }

    fn write(&mut self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn reject(&mut self, row: BadRow<'_>) -> Result<()> {
        Err(row.into_error())
    }
}
