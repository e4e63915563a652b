//! Writes the rows of a table or a query in a form that an import reads back.

use std::io::Write;
use std::sync::Arc;

use super::csv::{is_plain_text, write_cell, write_json_cell};
use super::{Compression, FileFormat, OTHER_FIELDS, readable_float};
use crate::backend::{Backend, select_from};
use crate::error::{Error, Result};
use crate::exec::{ResultRow, RowSink};
use crate::schema::Table;
use crate::syntax::{self, ast::Statement};
use crate::value::{Encoder, Field, Type, Value, json};

/// The rows of a table or a query.
#[derive(Clone, Debug)]
pub enum RowSelection {
    /// Those of the table with this name.
    Table(String),
    /// The result of this SELECT.
    Query(String),
}

impl RowSelection {
    /// The query for the rows, and the table if they are one's. A statement that writes is refused:
    /// if the work on its result then failed, the rows would be gone.
    pub(crate) fn query(&self, database: &mut dyn Backend) -> Result<(String, Option<Arc<Table>>)> {
        let query = match self {
            RowSelection::Query(query) => query.trim_end().trim_end_matches(';'),
            RowSelection::Table(name) => {
                let table = database.table(name)?;
                return Ok((select_from(&table.name, "*"), Some(table)));
            }
        };
        match syntax::parse(query)? {
            Statement::Query(_) => Ok((query.to_owned(), None)),
            _ => Err(Error::invalid("the query must be a SELECT")),
        }
    }
}

/// What to export, and how.
#[derive(Clone, Debug)]
pub struct Export {
    /// The rows.
    pub selection: RowSelection,
    /// JSON Lines, CSV with a header, or Parquet.
    pub format: FileFormat,
    /// What to wrap the file in.
    pub compression: Option<Compression>,
    /// The ASCII character between the cells of CSV.
    pub separator: u8,
    /// Whether CSV goes without the guard against formulas.
    pub raw: bool,
}

impl Export {
    /// Writes the rows to `out`, and returns how many there were.
    pub fn run(&self, database: &mut dyn Backend, out: &mut dyn Write) -> Result<u64> {
        match self.compression {
            Some(_) if self.format == FileFormat::Parquet => {
                Err(Error::invalid("a Parquet file is compressed inside, and not as a whole"))
            }
            Some(compression) => compression.compress(out, |out| self.write(database, out)),
            None => self.write(database, out),
        }
    }

    fn write(&self, database: &mut dyn Backend, out: &mut dyn Write) -> Result<u64> {
        let (query, table) = self.selection.query(database)?;
        let is_collection = table.is_some_and(|table| table.json_collection);
        match self.format {
            FileFormat::Json | FileFormat::Csv => {}
            #[cfg(feature = "binary-formats")]
            FileFormat::Parquet => {
                let budget = super::scratch_budget(database);
                let mut sink = super::parquet::ParquetSink::new(budget, is_collection);
                database.stream(&query, &mut sink)?;
                return sink.finish(out, &database.canceller());
            }
            #[cfg(not(feature = "binary-formats"))]
            FileFormat::Parquet => return Err(self.format.missing()),
            _ => return Err(Error::invalid("export writes only json, csv and parquet")),
        }
        let (columns, line) = (Vec::new(), Vec::new());
        let mut writer = ExportWriter { export: self, is_collection, columns, line, out, rows: 0 };
        database.stream(&query, &mut writer)?;
        Ok(writer.rows)
    }

    /// Appends the cell for a `value` of type `ty`, and a separator.
    fn cell(&self, value: Value<'_>, ty: &Type, out: &mut Vec<u8>) {
        let is_json = match value {
            Value::String(text) => *ty == Type::Json && !is_plain_text(text),
            _ => value.is_container(),
        };
        if is_json {
            write_json_cell(|json| write_json(value, ty, json), out);
        } else {
            write_cell(value, !self.raw, out);
        }
        out.push(self.separator);
    }
}

struct ExportWriter<'a> {
    export: &'a Export,
    /// Whether a row has fields besides its columns.
    is_collection: bool,
    columns: Vec<Field>,
    line: Vec<u8>,
    out: &'a mut dyn Write,
    rows: u64,
}

impl RowSink for ExportWriter<'_> {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.columns = columns.to_vec();
        if self.export.format == FileFormat::Json {
            return Ok(());
        }
        let names = columns.iter().map(|column| column.name.as_str());
        for name in names.chain(self.is_collection.then_some(OTHER_FIELDS)) {
            self.export.cell(Value::String(name), &Type::String, &mut self.line);
        }
        self.end_record()
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.rows += 1;
        match self.export.format {
            FileFormat::Csv => self.record(row),
            _ => {
                write_object(row.iter(), &self.columns, &mut self.line);
                self.end_line()
            }
        }
    }
}

impl ExportWriter<'_> {
    fn record(&mut self, row: ResultRow<'_>) -> Result<()> {
        if self.is_collection {
            return self.document_record(row);
        }
        let mut columns = self.columns.iter();
        for (name, value) in row.iter() {
            let column = columns.next().filter(|column| column.name == name).ok_or_else(|| {
                Error::invalid("CSV needs the same columns in every row, which documents lack")
                    .with_hint("name the fields in the SELECT, or export with -table, or as JSON")
            })?;
            self.export.cell(value, &column.ty, &mut self.line);
        }
        self.end_record()
    }

    fn document_record(&mut self, row: ResultRow<'_>) -> Result<()> {
        for column in &self.columns {
            let key = row.iter().find(|(name, _)| *name == column.name);
            let key = key.map_or(Value::Null, |(_, value)| value);
            self.export.cell(key, &column.ty, &mut self.line);
        }
        let is_other = |name: &str| self.columns.iter().all(|column| column.name != name);
        let mut others = Encoder::default();
        let map = others.begin_map();
        others.fill(map, row.iter().filter(|(name, _)| is_other(name)));
        self.export.cell(others.view(), &Type::Json, &mut self.line);
        self.end_record()
    }

    /// Ends a line of cells, each of which was written with a separator after it.
    fn end_record(&mut self) -> Result<()> {
        self.line.pop();
        self.end_line()
    }

    fn end_line(&mut self) -> Result<()> {
        self.line.push(b'\n');
        self.out.write_all(&self.line)?;
        self.line.clear();
        Ok(())
    }
}

/// Appends an object for a row or a record. A JSON field that is NULL is left out, because `null`
/// would come back as JSON null.
fn write_object<'a>(
    values: impl Iterator<Item = (&'a str, Value<'a>)>,
    fields: &[Field],
    out: &mut Vec<u8>,
) {
    let types = fields.iter().map(|field| &field.ty).chain(std::iter::repeat(&Type::Json));
    let given = values.zip(types).filter(|((_, it), ty)| *it != Value::Null || **ty != Type::Json);
    let fields = given.map(|((name, value), ty)| (name, (value, ty)));
    json::write_object(fields, out, |(value, ty), out| write_json(value, ty, out));
}

/// As [`json::write`], but with care for the records and the FLOATs inside.
fn write_json(value: Value<'_>, ty: &Type, out: &mut Vec<u8>) {
    match (value, ty) {
        (Value::Record(values), Type::Record(fields)) => write_object(values.iter(), fields, out),
        (Value::Array(values), Type::Array(ty)) if **ty != Type::Json => {
            out.push(b'[');
            json::write_separated(values.iter(), b",", out, |value, out| {
                write_json(value, ty, out)
            });
            out.push(b']');
        }
        (Value::Map(values), Type::Map(ty)) if **ty != Type::Json => {
            json::write_object(values.iter(), out, |value, out| write_json(value, ty, out));
        }
        (Value::Float(number), _) => json::write(readable_float(number), out),
        _ => json::write(value, out),
    }
}
