//! Writes a result as Parquet. The schema depends on all the values, so the rows wait in a spool.

use std::io::Write;
use std::sync::Arc;

use bigdecimal::ToPrimitive;
use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as ParquetType;

use super::measure::{MeasuredType, count_of, decimal_of};
use super::schema::{self, LogicalKind, NodeShape, SchemaNode};
use crate::cancel::Canceller;
use crate::error::{Error, Result};
use crate::exec::{ResultRow, RowSink};
use crate::spill::{Budget, Record, Spool};
use crate::transfer::OTHER_FIELDS;
use crate::value::{Encoder, Field, Type, Value, encoding, json, text};

/// The bytes of values that make a row group, all of which are in memory while it is written.
const GROUP_BYTES: usize = 16 << 20;

/// Takes the rows of a result, and then writes them.
pub(in crate::transfer) struct ParquetSink {
    columns: Vec<(String, MeasuredType)>,
    /// Whether rows have fields besides their columns, which go to a last column as an object.
    has_documents: bool,
    spool: Spool,
    row: Vec<u8>,
}

impl RowSink for ParquetSink {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.columns = MeasuredType::of_fields(columns);
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.row.clear();
        let mut fields = row.iter().peekable();
        for (column, measured) in &mut self.columns {
            let value = match fields.next_if(|(name, _)| name == column) {
                Some((_, value)) => value,
                // A cluster gives the fields of a document in any order.
                None => row.iter().find(|(name, _)| name == column).map_or(Value::Null, |it| it.1),
            };
            measured.add(value);
            encoding::write(value, &mut self.row);
        }
        if self.has_documents || fields.peek().is_some() {
            let (mut others, columns) = (Encoder::default(), &self.columns);
            let map = others.begin_map();
            others.fill(map, fields.filter(|(name, _)| columns.iter().all(|it| it.0 != *name)));
            self.row.extend(others.bytes());
            self.has_documents = true;
        }
        self.spool.push(Record { key: &[], payload: &self.row })
    }
}

impl ParquetSink {
    pub fn new(budget: Budget, has_documents: bool) -> Self {
        ParquetSink {
            columns: Vec::new(),
            has_documents,
            spool: Spool::new(budget),
            row: Vec::new(),
        }
    }

    /// Writes the file, and counts its rows.
    pub fn finish(mut self, out: &mut dyn Write, canceller: &Canceller) -> Result<u64> {
        let documents = (OTHER_FIELDS.to_owned(), MeasuredType::Plain(Type::Json));
        self.columns.extend(self.has_documents.then_some(documents));
        let mut writer = self.writer().map_err(unwritable)?;
        let nodes = schema::columns(writer.schema_descr().root_schema())?;
        let mut shredder = Shredder::default();
        shredder.columns.resize_with(writer.schema_descr().num_columns(), Default::default);
        let (mut rows, mut count) = (self.spool.read()?, 0);
        while let Some(Record { mut payload, .. }) = rows.current() {
            canceller.check()?;
            for node in &nodes {
                shredder.add(node, encoding::read(&mut payload).unwrap_or(Value::Null), 0)?;
            }
            count += 1;
            rows.advance()?;
            if shredder.size >= GROUP_BYTES || rows.current().is_none() {
                shredder.write_group(&mut writer).map_err(unwritable)?;
                // The writer wants to own a `Send` output, so its bytes pass through a buffer.
                out.write_all(&std::mem::take(writer.inner_mut()))?;
            }
        }
        out.write_all(&writer.into_inner().map_err(unwritable)?)?;
        Ok(count)
    }

    fn writer(&self) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
        let fields = self.columns.iter().map(|(name, it)| it.field(name)).collect::<Result<_, _>>();
        let schema = ParquetType::group_type_builder("schema").with_fields(fields?).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))
    }
}

fn unwritable(error: ParquetError) -> Error {
    Error::invalid(format!("cannot write Parquet: {error}"))
}

/// Spreads rows over the columns of a row group.
#[derive(Default)]
struct Shredder {
    columns: Vec<ColumnEntries>,
    size: usize,
    text: Vec<u8>,
}

/// The entries of one column. Its physical type says which of the values are used.
#[derive(Default)]
struct ColumnEntries {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    wholes: Vec<i64>,
    doubles: Vec<f64>,
    bytes: Vec<ByteArray>,
}

impl Shredder {
    /// Adds `value` as `node`. Its first entry in each column has this `repetition` level.
    fn add(&mut self, node: &SchemaNode, value: Value<'_>, repetition: i16) -> Result<()> {
        let level = |position: usize, own: i16| if position == 0 { repetition } else { own };
        match (&node.shape, value) {
            (NodeShape::Leaf(LogicalKind::Json), Value::JsonNull) => {
                self.add_leaf(node, value, repetition)?
            }
            _ if value.is_nothing() => self.add_levels(node, node.defined - 1, repetition),
            (NodeShape::Leaf(_), _) => self.add_leaf(node, value, repetition)?,
            (NodeShape::Record(nodes), Value::Record(fields)) if nodes.len() == fields.len() => {
                nodes
                    .iter()
                    .zip(fields.values())
                    .try_for_each(|(node, it)| self.add(node, it, repetition))?;
            }
            (NodeShape::Record(nodes), Value::Map(_)) => nodes.iter().try_for_each(|node| {
                self.add(node, value.field(&node.name).unwrap_or(Value::Null), repetition)
            })?,
            (NodeShape::List(..), Value::Array(array)) if array.is_empty() => {
                self.add_levels(node, node.defined, repetition);
            }
            (NodeShape::Map(..), Value::Map(map)) if map.is_empty() => {
                self.add_levels(node, node.defined, repetition);
            }
            (NodeShape::List(own, element), Value::Array(array)) => {
                array
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, it)| self.add(element, it, level(at, *own)))?;
            }
            (NodeShape::Map(own, pair), Value::Map(map)) => {
                for (at, (name, value)) in map.iter().enumerate() {
                    self.add(&pair[0], Value::String(name), level(at, *own))?;
                    self.add(&pair[1], value, level(at, *own))?;
                }
            }
            _ => return Err(misfit(node, value)),
        }
        Ok(())
    }

    fn add_levels(&mut self, node: &SchemaNode, definition: i16, repetition: i16) {
        for column in &mut self.columns[node.leaves.clone()] {
            column.definitions.push(definition);
            column.repetitions.push(repetition);
            self.size += 2 * size_of::<i16>() + size_of::<i64>();
        }
    }

    fn add_leaf(&mut self, node: &SchemaNode, value: Value<'_>, repetition: i16) -> Result<()> {
        self.add_levels(node, node.defined, repetition);
        let (column, bytes) = (&mut self.columns[node.leaves.start], &mut self.text);
        let NodeShape::Leaf(meaning) = node.shape else { return Err(misfit(node, value)) };
        let misfit = || misfit(node, value);
        bytes.clear();
        match (meaning, value) {
            (LogicalKind::Boolean, Value::Boolean(truth)) => column.wholes.push(truth.into()),
            (LogicalKind::Integer, Value::Integer(number)) => column.wholes.push(number.into()),
            (LogicalKind::Long, _) => column.wholes.push(value.as_i64().ok_or_else(misfit)?),
            (LogicalKind::Timestamp(digits), Value::Timestamp(time)) => {
                column.wholes.push(count_of(time, digits).ok_or_else(misfit)?);
            }
            (LogicalKind::Float | LogicalKind::Double, _) => {
                column.doubles.push(value.as_f64().ok_or_else(misfit)?);
            }
            _ => {
                match (meaning, value) {
                    (LogicalKind::Binary, Value::Binary(own)) => bytes.extend(own),
                    (LogicalKind::String, _) => text::write(value, bytes),
                    (LogicalKind::Json, _) => json::write(value, bytes),
                    (LogicalKind::Decimal(scale), _) => {
                        let scaled = decimal_of(value).ok_or_else(misfit)?.with_scale(scale.into());
                        let digits =
                            scaled.into_bigint_and_scale().0.to_i128().ok_or_else(misfit)?;
                        bytes.extend(digits.to_be_bytes());
                    }
                    _ => return Err(misfit()),
                }
                self.size += bytes.len() + size_of::<ByteArray>();
                column.bytes.push(bytes.clone().into());
            }
        }
        Ok(())
    }

    fn write_group(
        &mut self,
        file: &mut SerializedFileWriter<Vec<u8>>,
    ) -> Result<(), ParquetError> {
        fn converted<A: Copy, B>(values: &[A], convert: impl Fn(A) -> B) -> Vec<B> {
            values.iter().copied().map(convert).collect()
        }
        let mut group = file.next_row_group()?;
        for entries in &mut self.columns {
            let ColumnEntries { definitions, repetitions, wholes, doubles, bytes } =
                std::mem::take(entries);
            let Some(mut column) = group.next_column()? else { break };
            let (d, r) = (Some(&definitions[..]), Some(&repetitions[..]));
            match column.untyped() {
                ColumnWriter::BoolColumnWriter(out) => {
                    out.write_batch(&converted(&wholes, |it| it != 0), d, r)
                }
                ColumnWriter::Int32ColumnWriter(out) => {
                    out.write_batch(&converted(&wholes, |it| it as i32), d, r)
                }
                ColumnWriter::Int64ColumnWriter(out) => out.write_batch(&wholes, d, r),
                ColumnWriter::FloatColumnWriter(out) => {
                    out.write_batch(&converted(&doubles, |it| it as f32), d, r)
                }
                ColumnWriter::DoubleColumnWriter(out) => out.write_batch(&doubles, d, r),
                ColumnWriter::ByteArrayColumnWriter(out) => out.write_batch(&bytes, d, r),
                ColumnWriter::FixedLenByteArrayColumnWriter(out) => out.write_batch(
                    &Vec::from_iter(bytes.into_iter().map(FixedLenByteArray::from)),
                    d,
                    r,
                ),
                ColumnWriter::Int96ColumnWriter(_) => Err(ParquetError::NYI("INT96".to_owned())),
            }?;
            column.close()?;
        }
        self.size = 0;
        group.close().map(drop)
    }
}

fn misfit(node: &SchemaNode, value: Value<'_>) -> Error {
    Error::invalid(format!(
        "the Parquet column {} cannot hold {}",
        node.name,
        text::describe(value)
    ))
}
