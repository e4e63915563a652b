//! Puts the rows of a Parquet file together from its columns.
//!
//! A value at the top of a row keeps its type. One inside a list, a map or a record is given as JSON
//! text would give it, so that the conversions of a JSON import apply.

use std::fs::File;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use indexmap::IndexMap;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};

use super::leaf::Leaf;
use super::schema::{self, LogicalKind, NodeShape, SchemaNode};
use super::unreadable;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::Table;
use crate::transfer::OTHER_FIELDS;
use crate::transfer::infer::is_key_name;
use crate::transfer::names::ColumnNames;
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{BadRow, Converter, FilePlace, FileRow, RecordSink};
use crate::transfer::source::SourceFile;
use crate::value::cast::{Conversion, cast};
use crate::value::text::{self, excerpt};
use crate::value::{Arena, Encoder, OpenContainer, Type, Value, encoding};

/// About how many bytes of rows are decoded, and handed on, at a time.
const BATCH_BYTES: usize = 256 << 10;
const MOST_BATCH_ROWS: usize = 2048;

/// Batches that may wait for the sink.
const WAITING_BATCHES: usize = 4;

pub(in crate::transfer) struct ParquetReader<'f> {
    file: &'f SourceFile,
    reader: SerializedFileReader<File>,
    columns: Vec<ParquetColumn>,
    /// Whether rows are the documents of a JSON collection.
    makes_documents: bool,
}

struct ParquetColumn {
    node: SchemaNode,
    /// Whether its values go where only JSON can.
    is_json: bool,
    /// In a survey, a nested type that all values so far have fitted.
    checked_type: Option<Type>,
}

/// What the decoding thread sends.
enum Message<R> {
    /// Records, and how far into the file they reach.
    Records(R, u64),
    /// The number of a bad row, what is wrong, and the row as JSON.
    BadRow(u64, Error, String),
}

impl<'f> ParquetReader<'f> {
    pub fn open(file: &'f SourceFile) -> Result<Self> {
        let named = |error: Error| error.within(&file.name);
        let reader = SerializedFileReader::new(file.open()?).map_err(|it| named(unreadable(it)))?;
        let nodes = schema::columns(reader.metadata().file_metadata().schema()).map_err(named)?;
        let columns = nodes.into_iter().map(|node| ParquetColumn {
            node,
            is_json: false,
            checked_type: None,
        });
        Ok(ParquetReader { file, reader, columns: columns.collect(), makes_documents: false })
    }

    /// Makes the rows fit `table`.
    pub fn for_table(mut self, table: &Table) -> Self {
        let names = ColumnNames::of(table);
        for column in &mut self.columns {
            let ty = names.find(&column.node.name).map(|at| &table.columns[at].field.ty);
            column.is_json = ty.is_none_or(|ty| *ty == Type::Json);
        }
        ParquetReader { makes_documents: table.json_collection, ..self }
    }

    /// Widens `types` to hold the file's columns. It reads only those that may be the key, which
    /// go to `converter`, and the nested ones, which become JSON if a list or a map has a null.
    pub fn survey<S: RecordSink>(
        mut self,
        types: &mut IndexMap<String, Type>,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        for ParquetColumn { node, checked_type, .. } in &mut self.columns {
            let own = node.ty();
            let ty = types.entry(node.name.clone()).or_insert_with(|| own.clone());
            *ty = Some(ty.union(&own)).filter(|it| !it.is_wildcard()).unwrap_or(Type::Json);
            *checked_type = ty.is_container().then(|| ty.clone());
        }
        self.columns.retain(|it| it.checked_type.is_some() || is_key_name(&it.node.name));
        self.feed(pipeline, converter, sink)?;
        for ParquetColumn { node, .. } in self.columns.iter().filter(|column| column.is_json) {
            types.insert(node.name.clone(), Type::Json);
        }
        Ok(())
    }

    /// Feeds `sink`, while another thread decodes and converts.
    pub fn feed<S: RecordSink>(
        &mut self,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        let file = self.file;
        thread::scope(|scope| {
            let (outbox, inbox) = mpsc::sync_channel(WAITING_BATCHES);
            let decoder = thread::Builder::new()
                .spawn_scoped(scope, move || self.decode(converter, &outbox))?;
            let fed = inbox.into_iter().try_for_each(|message| match message {
                Message::Records(records, bytes) => {
                    sink.write(&records).and_then(|()| pipeline.report(file.offset + bytes))
                }
                Message::BadRow(number, error, text) => {
                    let place = FilePlace { file: &file.name, unit: "row", number, character: 1 };
                    sink.reject(BadRow { place, error, text: &text })
                }
            });
            let decoded = decoder.join().unwrap_or_else(|_| Err(unreadable("it is damaged")));
            fed.and(decoded.map_err(|error| error.within(&file.name)))
        })
    }

    fn decode<C: Converter>(
        &mut self,
        converter: &mut C,
        outbox: &SyncSender<Message<C::Output>>,
    ) -> Result<()> {
        let ParquetReader { file, reader, columns, makes_documents } = self;
        let send =
            |message| outbox.send(message).map_err(|_| Error::invalid("the import has stopped"));
        let total = reader.metadata().file_metadata().num_rows().max(1) as f64;
        let (mut number, mut batch_rows) = (0_u64, 1);
        let (mut arena, mut row, mut records) =
            (Arena::new(), Encoder::default(), C::Output::default());
        for group in 0..reader.num_row_groups() {
            let group = reader.get_row_group(group).map_err(unreadable)?;
            let mut leaves = open_leaves(&*group, columns)?;
            let mut left = usize::try_from(group.metadata().num_rows()).map_err(unreadable)?;
            while left > 0 {
                let rows = batch_rows.min(left);
                leaves.iter_mut().flatten().try_for_each(|leaf| leaf.load(rows))?;
                let (mut bytes, mut sent_bytes) = (0, 0);
                for at in 1..=rows {
                    arena.reset();
                    let mut assembler =
                        Assembler { leaves: &mut leaves, arena: &arena, fault: None };
                    assembler.row(columns, *makes_documents, &mut row)?;
                    let added = assembler.fault.map_or_else(
                        || converter.add(FileRow::Document(row.view(), ""), &mut records),
                        Err,
                    );
                    (number, bytes) = (number + 1, bytes + row.bytes().len());
                    if at == rows || added.is_err() || bytes > sent_bytes + 2 * BATCH_BYTES {
                        let progress = (number as f64 / total * file.size as f64) as u64;
                        sent_bytes = bytes;
                        send(Message::Records(std::mem::take(&mut records), progress))?;
                    }
                    if let Err(error) = added {
                        send(Message::BadRow(number, error, row.view().to_string()))?;
                    }
                }
                // Batches grow slowly, as nothing tells the size of rows before they are decoded.
                batch_rows = (BATCH_BYTES * rows / bytes.max(1))
                    .clamp(1, MOST_BATCH_ROWS.min(4 * batch_rows));
                left -= rows;
            }
        }
        Ok(())
    }
}

/// A reader for each column of the file that `columns` needs.
fn open_leaves(group: &dyn RowGroupReader, columns: &[ParquetColumn]) -> Result<Vec<Option<Leaf>>> {
    let mut leaves = Vec::new();
    for position in columns.iter().flat_map(|column| column.node.leaves.clone()) {
        leaves.resize_with(position, || None);
        leaves.push(Some(Leaf::new(group.get_column_reader(position).map_err(unreadable)?)));
    }
    Ok(leaves)
}

/// Takes one row out of the leaves. Its errors are those of a damaged file.
struct Assembler<'a> {
    leaves: &'a mut [Option<Leaf>],
    arena: &'a Arena,
    /// The first value that was wrong. The row is read to its end all the same.
    fault: Option<Error>,
}

impl Assembler<'_> {
    fn row(
        &mut self,
        columns: &mut [ParquetColumn],
        is_document: bool,
        out: &mut Encoder,
    ) -> Result<()> {
        out.clear();
        let mut row = if is_document { out.begin_map() } else { out.begin_record() };
        for ParquetColumn { node, is_json, checked_type } in columns {
            if self.skip_null(node)? {
                // Left out, a JSON column is NULL, and a document has no such field.
                if !*is_json {
                    out.field(&mut row, &node.name).value(Value::JsonNull);
                }
            } else if is_document && node.name == OTHER_FIELDS {
                self.other_fields(node, &mut row, out)?;
            } else {
                let start = out.field(&mut row, &node.name).bytes().len();
                self.value(node, *is_json, out)?;
                if let Some(ty) = checked_type {
                    let value = encoding::decode(&out.bytes()[start..]);
                    *is_json |= cast(value, ty, Conversion::Load, self.arena).is_err();
                }
            }
        }
        out.end(row);
        Ok(())
    }

    fn other_fields(
        &mut self,
        node: &SchemaNode,
        row: &mut OpenContainer,
        out: &mut Encoder,
    ) -> Result<()> {
        let mut others = Encoder::default();
        self.value(node, true, &mut others)?;
        match others.view() {
            Value::Map(fields) => {
                fields.iter().for_each(|(name, it)| out.field(row, name).value(it))
            }
            other => out.field(row, OTHER_FIELDS).value(other),
        }
        Ok(())
    }

    #[inline]
    fn first_leaf(&mut self, node: &SchemaNode) -> Result<&mut Leaf> {
        let leaf = self.leaves.get_mut(node.leaves.start).and_then(Option::as_mut);
        leaf.ok_or_else(|| unreadable("a column is missing"))
    }

    /// Moves past the entries of `node` if their definition level is less than `level`.
    #[inline]
    fn skip_below(&mut self, node: &SchemaNode, level: i16) -> Result<bool> {
        let is_below = self.first_leaf(node)?.definition() < level;
        if is_below {
            self.leaves[node.leaves.clone()].iter_mut().flatten().for_each(Leaf::skip);
        }
        Ok(is_below)
    }

    #[inline]
    fn skip_null(&mut self, node: &SchemaNode) -> Result<bool> {
        self.skip_below(node, node.defined)
    }

    /// Writes the value of `node`, which is not null.
    fn value(&mut self, node: &SchemaNode, is_json: bool, out: &mut Encoder) -> Result<()> {
        match &node.shape {
            NodeShape::Leaf(meaning) => self.leaf(node, *meaning, is_json, out)?,
            NodeShape::Record(fields) => {
                let mut map = out.begin_map();
                for field in fields {
                    // To a JSON field, `null` is JSON null. Left out, it is NULL.
                    let is_json = matches!(field.shape, NodeShape::Leaf(LogicalKind::Json));
                    if !is_json || !self.skip_null(field)? {
                        self.part(field, out.field(&mut map, &field.name))?;
                    }
                }
                out.end(map);
            }
            NodeShape::List(level, element) => {
                let mut array = out.begin_array();
                self.each_entry(node, *level, |this| this.part(element, out.element(&mut array)))?;
                out.end(array);
            }
            NodeShape::Map(level, pair) => {
                let (mut map, mut key) = (out.begin_map(), Encoder::default());
                self.each_entry(node, *level, |this| {
                    key.clear();
                    this.part(&pair[0], &mut key)?;
                    this.part(&pair[1], out.field(&mut map, text::of(key.view(), this.arena)))
                })?;
                out.end(map);
            }
        }
        Ok(())
    }

    /// Writes a part of a container, which may be null.
    fn part(&mut self, node: &SchemaNode, out: &mut Encoder) -> Result<()> {
        if out.bytes().len() > limits::RECORD_BYTES {
            let rule = format!("a record may be at most {} MiB long", limits::RECORD_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        if self.skip_null(node)? {
            out.value(Value::JsonNull);
            return Ok(());
        }
        self.value(node, true, out)
    }

    fn each_entry(
        &mut self,
        node: &SchemaNode,
        level: i16,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.skip_below(node, node.defined + 1)? {
            return Ok(());
        }
        read(self)?;
        while self.first_leaf(node)?.repetition() == level {
            read(self)?;
        }
        Ok(())
    }

    #[inline]
    fn leaf(
        &mut self,
        node: &SchemaNode,
        meaning: LogicalKind,
        is_json: bool,
        out: &mut Encoder,
    ) -> Result<()> {
        let arena = self.arena;
        match meaning.value(self.first_leaf(node)?.take()?, arena) {
            Ok(Value::Float(number)) if is_json => out.value(Value::Double(number.into())),
            Ok(value @ (Value::Timestamp(_) | Value::Binary(_))) if is_json => {
                out.value(Value::String(text::of(value, arena)));
            }
            Ok(value) => out.value(value),
            Err(error) => {
                out.value(Value::JsonNull);
                self.fault
                    .get_or_insert(error.within(format_args!("column {}", excerpt(&node.name))));
            }
        }
        Ok(())
    }
}
