//! Feeds the rows of a Parquet file to a sink, in file order.
//!
//! The calling thread decodes the columns, and workers turn each batch into records. As with text, a
//! batch that has a bad row, or that changes its converter, is converted again in order.

use foldhash::HashSet;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::assemble::Assembler;
use super::batches::{BATCH_BYTES, BatchReader, ColumnBatch};
use super::pages::PagedFile;
use super::schema::{self, SchemaNode};
use super::unreadable;
use crate::error::{Error, Result};
use crate::limits;
use crate::schema::Table;
use crate::transfer::OTHER_FIELDS;
use crate::transfer::names::ColumnNames;
use crate::transfer::pipeline::{CHUNKS_PER_WORKER, ImportPipeline};
use crate::transfer::reader::{BadRow, Converter, FilePlace, FileRow, RecordBuffer, RecordSink};
use crate::transfer::source::SourceFile;
use crate::value::{Arena, Encoder, Type, Value};
use crate::worker_pool::WorkerPool;

/// A batch with more bytes is not converted ahead, and its records are written row by row.
const LARGE_BATCH_BYTES: usize = 8 * BATCH_BYTES;

pub(in crate::transfer) struct ParquetReader<'f> {
    file: &'f SourceFile,
    metadata: ParquetMetaData,
    columns: Vec<ParquetColumn>,
    form: RowForm,
}

struct ParquetColumn {
    node: SchemaNode,
    /// Its place among the values of a row.
    position: usize,
    /// Whether its values go where only JSON can.
    is_json: bool,
}

/// How a row is given to the converter.
#[derive(Clone, Copy, PartialEq)]
enum RowForm {
    /// As values for so many columns of a table, in which each of the file's has its own.
    Columns(usize),
    Record,
    /// As the document of a JSON collection.
    Document,
}

/// A batch and the records made from it. Its buffers are reused.
#[derive(Default)]
struct BatchJob<R> {
    batch: ColumnBatch,
    records: R,
    /// Whether the batch was nothing but good rows that changed no state.
    is_usable: bool,
}

impl<'f> ParquetReader<'f> {
    pub fn open(file: &'f SourceFile) -> Result<Self> {
        let named = |error: Error| error.within(&file.name);
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&file.open()?);
        let metadata = metadata.map_err(|error| named(unreadable(error)))?;
        let nodes = schema::columns(metadata.file_metadata().schema()).map_err(named)?;
        let column = |(node, position)| ParquetColumn { node, position, is_json: false };
        let columns = nodes.into_iter().zip(0..).map(column).collect();
        Ok(ParquetReader { file, metadata, columns, form: RowForm::Record })
    }

    /// Each column with its type, provided that its lists and maps hold no nulls.
    pub fn types(&self) -> impl Iterator<Item = (&String, Type)> {
        self.columns.iter().map(|column| (&column.node.name, column.node.ty()))
    }

    /// Reads only the columns whose names are wanted.
    pub fn only(mut self, is_wanted: impl Fn(&str) -> bool) -> Self {
        self.columns.retain(|column| is_wanted(&column.node.name));
        self.columns.iter_mut().zip(0..).for_each(|(column, at)| column.position = at);
        self
    }

    /// Makes the rows fit `table`.
    pub fn for_table(mut self, table: &Table) -> Self {
        let names = ColumnNames::of(table);
        let found: Vec<_> = self.columns.iter().map(|it| names.find(&it.node.name)).collect();
        if table.json_collection {
            self.form = RowForm::Document;
        } else if HashSet::from_iter(found.iter().flatten()).len() == found.len() {
            self.form = RowForm::Columns(table.columns.len());
        }
        for (column, found) in self.columns.iter_mut().zip(found) {
            column.is_json = found.is_none_or(|at| table.columns[at].field.ty == Type::Json);
            if let (RowForm::Columns(_), Some(position)) = (self.form, found) {
                column.position = position;
            }
        }
        self
    }

    pub fn feed<S: RecordSink>(
        &self,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        let file = PagedFile::new(self.file.open()?, limits::RECORD_BYTES.max(pipeline.memory / 2));
        let leaves = self.columns.iter().flat_map(|it| it.node.leaves.clone()).collect();
        let mut batches = BatchReader::new(file, self.metadata.row_groups(), leaves);
        let forks = pipeline.forks(converter, sink);
        let most_ahead = forks.len() * CHUNKS_PER_WORKER;
        let pool = &WorkerPool::new(most_ahead);
        let worker = |mut fork| move || pool.work(|job| self.convert_ahead(job, &mut fork));
        pool.run(forks.into_iter().map(worker), || {
            let (mut ahead, mut spare) = (0, BatchJob::default());
            loop {
                let mut job = std::mem::take(&mut spare);
                let has_rows =
                    if sink.has_enough() { Ok(false) } else { batches.read(&mut job.batch) };
                let goes_ahead =
                    has_rows == Ok(true) && most_ahead > 0 && job.batch.bytes <= LARGE_BATCH_BYTES;
                // The batches before it come first, and so do their errors.
                while ahead >= if goes_ahead { most_ahead } else { 1 }
                    && let Some(done) = pool.next_result()?
                {
                    (ahead, spare) = (ahead - 1, done);
                    self.write(&mut spare, pipeline, converter, sink)?;
                }
                if goes_ahead {
                    pool.add(job.batch.start, job);
                    ahead += 1;
                } else if has_rows.map_err(|error| error.within(&self.file.name))? {
                    spare = BatchJob { is_usable: false, ..job };
                    self.write(&mut spare, pipeline, converter, sink)?;
                } else {
                    return Ok(());
                }
            }
        })
    }

    fn convert_ahead<C: Converter>(
        &self,
        mut job: BatchJob<C::Output>,
        converter: &mut C,
    ) -> BatchJob<C::Output> {
        let revision = converter.revision();
        job.records.clear();
        let converted = self.convert(&job.batch, converter, &mut job.records, |_, bad_row| {
            bad_row.map_or(Ok(()), |row| Err(row.error))
        });
        BatchJob { is_usable: converted.is_ok() && converter.revision() == revision, ..job }
    }

    /// Gives the records of `job` to `sink`. If they are not usable, it makes them now.
    fn write<S: RecordSink>(
        &self,
        BatchJob { batch, records, is_usable }: &mut BatchJob<<S::Converter as Converter>::Output>,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        if !*is_usable {
            records.clear();
            self.convert(batch, converter, records, |records, bad_row| {
                if bad_row.is_some() || batch.bytes > LARGE_BATCH_BYTES {
                    sink.write(records)?;
                    records.clear();
                }
                bad_row.map_or(Ok(()), |row| sink.reject(row))
            })?;
        }
        sink.write(records)?;
        let share = batch.start as f64 / self.metadata.file_metadata().num_rows().max(1) as f64;
        pipeline.report(self.file.offset + (share.min(1.0) * self.file.size as f64) as u64)
    }

    /// Adds the rows of `batch` to `records`. `after_row` is called for each, with it if it is bad.
    fn convert<C: Converter>(
        &self,
        batch: &ColumnBatch,
        converter: &mut C,
        records: &mut C::Output,
        mut after_row: impl FnMut(&mut C::Output, Option<BadRow<'_>>) -> Result<()>,
    ) -> Result<()> {
        let (mut assembler, mut arena) = (Assembler::new(batch), Arena::new());
        let mut encoder = Encoder::default();
        let width =
            if let RowForm::Columns(width) = self.form { width } else { self.columns.len() };
        for number in (batch.start + 1..).take(batch.rows) {
            arena.reset();
            let values = arena.alloc_slice_fill_copy(width, Value::Empty);
            for ParquetColumn { node, position, is_json } in &self.columns {
                let read = assembler.read(node, *is_json, &arena, &mut values[*position]);
                read.map_err(|error| error.within(&self.file.name))?;
            }
            let added = match (assembler.fault.take(), self.form) {
                (Some(fault), _) => Err(fault),
                (_, RowForm::Columns(_)) => converter.add(FileRow::Columns(values), records),
                _ => {
                    converter.add(FileRow::Document(self.fields(values, &mut encoder), ""), records)
                }
            };
            match added {
                Ok(()) => after_row(records, None)?,
                Err(error) => {
                    let place =
                        FilePlace { file: &self.file.name, unit: "row", number, character: 1 };
                    let text = &self.fields(values, &mut encoder).to_string();
                    after_row(records, Some(BadRow { place, error, text }))?;
                }
            }
        }
        Ok(())
    }

    /// The row with these values, under the names that the file has for them.
    fn fields<'e>(&self, values: &[Value<'_>], out: &'e mut Encoder) -> Value<'e> {
        let is_document = self.form == RowForm::Document;
        out.clear();
        let mut row = if is_document { out.begin_map() } else { out.begin_record() };
        for ParquetColumn { node, position, .. } in &self.columns {
            match values[*position] {
                Value::Empty => {}
                Value::Null => out.field(&mut row, &node.name).value(Value::JsonNull),
                Value::Map(others) if is_document && node.name == OTHER_FIELDS => {
                    others.iter().for_each(|(name, it)| out.field(&mut row, name).value(it));
                }
                value => out.field(&mut row, &node.name).value(value),
            }
        }
        out.end(row);
        out.view()
    }
}
