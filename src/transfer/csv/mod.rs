//! Reads rows from CSV as spreadsheets save it.
//!
//! [`layout`] looks at the top of the file once; after that every record is read the same way.

mod cell;
mod date;
mod guard;
mod header;
mod layout;
mod number;
mod scan;
mod write;

pub(super) use cell::is_plain_text;
pub use date::DateOrder;
pub use number::DecimalMark;
pub use write::{write_cell, write_json_cell};

use super::input::Input;
use super::reader::{Reader, Reading, Row};
use crate::error::{Error, Result, Span};
use crate::schema::{Column, Generated, Table};
use crate::value::text::excerpt;
use crate::value::{Arena, Encoder, Type, Value};
use cell::Dialect;
use header::Target;
use scan::{Cell, Scanner};

/// The heading of the column that holds the rest of a JSON collection's document, as an object.
pub const OTHER_FIELDS: &str = "(other fields)";

/// How to read a CSV file. What is `None` is taken from the file, if the file leaves no doubt.
#[derive(Clone, Copy, Debug, Default)]
pub struct CsvOptions {
    /// Whether a row names the columns.
    pub header: Option<bool>,
    /// The ASCII character between cells.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month where the year comes last.
    pub dates: Option<DateOrder>,
    /// Whether to keep the apostrophe that guards a formula.
    pub raw: bool,
}

#[derive(Clone)]
pub(super) struct CsvReader<'t> {
    table: &'t Table,
    dialect: Dialect,
    /// Where each cell of a record goes. A record has a cell for each of these.
    targets: Vec<Target>,
    has_header: bool,
    skip_unknown: bool,
}

impl<'t> CsvReader<'t> {
    /// Reads `input` up to its first row of data. Also gives notes on what it made of the file.
    pub fn start(
        input: &mut Input<'_>,
        table: &'t Table,
        options: CsvOptions,
        skip_unknown: bool,
    ) -> Result<(Self, Vec<String>)> {
        while input.has_more() && !input.text().contains(['\n', '\r']) {
            input.read_more()?;
        }
        input.check()?;
        let layout = layout::find(input.text(), input.is_complete(), table, options, skip_unknown)
            .map_err(|error| input.locate(error))?;
        input.consume(layout.data_start);
        let layout::Layout { dialect, targets, has_header, notes, .. } = layout;
        Ok((CsvReader { table, dialect, targets, has_header, skip_unknown }, notes))
    }

    /// Reads the cells that belong to columns into `values`, and says whether the record is a row.
    #[inline]
    fn read_columns<'a>(
        &'a self,
        cells: &[Cell<'a>],
        values: &mut [Value<'a>],
        arena: &'a Arena,
    ) -> Result<bool> {
        if cells.iter().all(|cell| cell.text.is_empty() && !cell.is_quoted) {
            return Ok(false);
        }
        if cells.len() != self.targets.len() && !self.check_width(cells)? {
            return Ok(false);
        }
        for (&cell, target) in cells.iter().zip(&self.targets) {
            match *target {
                Target::Column(position) => {
                    let column = &self.table.columns[position];
                    values[position] = match self.dialect.value(cell, &column.field.ty, arena) {
                        Ok(Value::Null) if !takes_null(column) => Value::Empty,
                        Ok(value) => value,
                        Err(error) => return Err(in_column(error, &column.field.name, cell)),
                    };
                }
                Target::Unnamed if !cell.is_blank() && !self.skip_unknown => {
                    return Err(self.surplus(cell));
                }
                _ => {}
            }
        }
        Ok(true)
    }

    /// Refuses a record with cells too few or too many, unless it is a line of spaces.
    #[cold]
    fn check_width(&self, cells: &[Cell<'_>]) -> Result<bool> {
        if cells.iter().all(|cell| cell.is_blank()) {
            return Ok(false);
        }
        let wanted =
            self.targets.iter().rposition(|it| *it != Target::Unnamed).map_or(0, |it| it + 1);
        if cells.len() < wanted {
            let (source, found) = (self.source_of_columns(), cells.len());
            let unit = if found == 1 { "cell" } else { "cells" };
            let message = format!("the row has {found} {unit}, but {source} has {wanted} columns");
            let error = Error::invalid(message);
            return Err(match self.has_header {
                true => error,
                false => error.with_hint("a header row can name the columns that the file has"),
            });
        }
        match cells.iter().skip(self.targets.len()).find(|cell| !cell.is_blank()) {
            Some(cell) => Err(self.surplus(*cell)),
            None => Ok(true),
        }
    }

    fn surplus(&self, cell: Cell<'_>) -> Error {
        let (source, text) = (self.source_of_columns(), excerpt(cell.text));
        let separator = char::from(self.dialect.separator);
        Error::invalid(format!("{source} has no column for the cell {text:?}"))
            .with_hint(format!("a cell with {separator:?} in it needs quotes around it"))
            .at(cell.span())
    }

    fn source_of_columns(&self) -> String {
        if self.has_header { "the header".to_owned() } else { format!("table {}", self.table.name) }
    }

    /// Joins the key of a JSON collection's row with the fields that the other cells hold.
    fn write_document<'a>(
        &'a self,
        cells: &[Cell<'a>],
        key: &[Value<'a>],
        arena: &'a Arena,
        out: &mut Encoder,
    ) -> Result<()> {
        let mut fields = bumpalo::collections::Vec::new_in(arena);
        for (&cell, target) in cells.iter().zip(&self.targets) {
            match target {
                Target::Field(name) => {
                    fields.push((name.as_str(), self.dialect.value(cell, &Type::String, arena)?));
                }
                Target::OtherFields => {
                    let refuse = |error| in_column(error, OTHER_FIELDS, cell);
                    match self.dialect.value(cell, &Type::Json, arena).map_err(refuse)? {
                        Value::Map(others) => fields.extend(others.iter()),
                        Value::Null => {}
                        _ => return Err(refuse(Error::invalid("it must hold a JSON object"))),
                    }
                }
                _ => {}
            }
        }
        let names = self.table.columns.iter().map(|column| column.field.name.as_str());
        fields.extend(names.zip(key.iter().copied()));
        fields.retain(|(_, value)| !matches!(value, Value::Null | Value::Empty));
        fields.sort_unstable_by_key(|(name, _)| *name);
        if let Some([(name, _), _]) = fields.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Error::invalid(format!("the field {:?} is given twice", excerpt(name))));
        }
        out.clear();
        let map = out.begin_map();
        out.fill(map, fields);
        Ok(())
    }
}

impl Reader for CsvReader<'_> {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<Reading> {
        let arena = Arena::new();
        let mut scanner = Scanner::new(text, is_last, self.dialect.separator, &arena);
        let mut cells = Vec::new();
        let mut values = vec![Value::Empty; self.table.columns.len()];
        let mut document = Encoder::default();
        while scanner.next_record(&mut cells)? {
            let start = cells.first().map_or(Span::default(), |cell| cell.span());
            let here = |error: Error| error.at(start);
            if !self.read_columns(&cells, &mut values, &arena).map_err(here)? {
                continue;
            }
            if self.table.json_collection {
                self.write_document(&cells, &values, &arena, &mut document).map_err(here)?;
                accept(Row::Document(document.view())).map_err(here)?;
            } else {
                accept(Row::Columns(&values)).map_err(here)?;
            }
        }
        Ok(Reading { used: scanner.position, next_table: None })
    }

    /// The last line end with an even number of quotes before it.
    fn likely_boundary(&self, text: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        let mut is_quoted = memchr::memchr_iter(b'"', bytes).count() % 2 == 1;
        let mut marks = memchr::memchr3_iter(b'"', b'\n', b'\r', bytes).rev();
        let line_end = marks.find(|at| {
            is_quoted ^= bytes[*at] == b'"';
            bytes[*at] != b'"' && !is_quoted
        });
        // A quote inside an unquoted cell, as in 5", upsets the count.
        line_end.or_else(|| memchr::memrchr(b'\n', bytes)).map(|end| end + 1)
    }

    fn is_in_step_with(&self, _: &Self) -> bool {
        true
    }
}

/// Whether an empty cell is NULL in `column`. If not, the column takes its default.
fn takes_null(column: &Column) -> bool {
    let is_always_generated = column.identity().is_some_and(|it| it.when == Generated::Always);
    column.field.nullable && !column.is_key() && !is_always_generated
}

fn in_column(error: Error, name: &str, cell: Cell<'_>) -> Error {
    error.within(format_args!("column {name}")).at(cell.span())
}
