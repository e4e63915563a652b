//! Reads rows from CSV as spreadsheets save it.
//!
//! [`layout`] looks at the top of the file once, and [`survey`] at as many of its cells as it
//! takes to know how they are spelt. After that every record is read the same way.

mod cell;
mod date;
mod expected;
mod guard;
mod guess;
mod header;
mod layout;
mod number;
mod profile;
mod records;
mod sample;
mod scan;
mod survey;
mod write;

pub(super) use cell::is_plain_text;
pub use date::DateOrder;
pub(super) use date::read as read_date;
pub use number::DecimalMark;
pub(super) use survey::Profiles;
pub use write::{write_cell, write_json_cell};

use std::sync::Arc;

use super::input::Input;
use super::names::listed;
use super::pipeline::ImportPipeline;
use super::reader::{FileRow, ReadOutcome, RowReader};
use super::source::SourceFile;
use super::{Import, OTHER_FIELDS, Proposal};
use crate::error::{Error, Result};
use crate::schema::{Column, Generated, Table};
use crate::value::text::excerpt;
use crate::value::{Arena, Encoder, Type, Value};
use cell::ColumnStyle;
use header::CellTarget;
use layout::CsvLayout;
use scan::CsvCell;
use survey::ProfileCheck;

/// How to read a CSV file. What is `None` is taken from the file, if the file leaves no doubt.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    /// Whether a row names the columns.
    pub header: Option<bool>,
    /// The names of the file's columns, in place of its header. `-` skips one.
    pub columns: Option<Vec<String>>,
    /// The ASCII character between cells.
    pub separator: Option<u8>,
    /// Whether quotes enclose cells. If not, they are text.
    pub quotes: Option<bool>,
    /// A further text that stands for NULL.
    pub null: Option<String>,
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
    layout: Arc<CsvLayout>,
    /// Where each cell of a record goes.
    targets: Arc<[CellTarget]>,
    styles: Vec<ColumnStyle>,
    skip_unknown: bool,
    has_repeated_header: bool,
    has_totals: bool,
    /// What each record must pass, if the table is a guess.
    check: Option<ProfileCheck>,
}

impl<'t> CsvReader<'t> {
    /// Opens `file` at its first row of data. With a `proposal`, `table` was made for it.
    /// `profiles` are those of all the files, if they were surveyed.
    pub fn open<'f>(
        file: &'f SourceFile,
        import: &Import,
        table: &'t Table,
        proposal: Option<&Proposal>,
        profiles: Option<&Profiles>,
        pipeline: &mut ImportPipeline<'_>,
    ) -> Result<(Input<'f>, Self)> {
        let is_new = proposal.is_some();
        let (mut input, mut layout) = CsvLayout::open(file, import, (!is_new).then_some(table))?;
        let guess = proposal.filter(|it| it.unconfirmed.is_some());
        let check = guess.map(|it| it.profiles.check_for(&layout)).transpose()?;
        let targets = header::targets(&layout, table, is_new, profiles, import.skip_unknown)
            .map_err(|error| input.locate(error))?;
        input.consume(layout.data_start);
        let types: Vec<_> = targets.iter().map(|target| target.ty(table)).collect();
        let (dates, styles) = match profiles {
            Some(profiles) => profiles.spellings(&layout, &types),
            None => {
                let mut profiles = Profiles::of_start(&input, &layout, &types);
                if profiles.leave_doubt(&layout) && !input.is_complete() {
                    profiles.add_rest(&mut input, &layout, pipeline)?;
                    (input, _) = CsvLayout::open(file, import, Some(table))?;
                    input.consume(layout.data_start);
                }
                profiles.spellings(&layout, &types)
            }
        };
        if let (None, Some(order)) = (layout.dialect.dates, dates) {
            let first = if order == DateOrder::DayFirst { "day" } else { "month" };
            layout.notes.push(format!("Dates were read with the {first} first, as some must be."));
            layout.dialect.dates = Some(order);
        }
        layout.notes.extend(padding_note(&input, &layout, &types));
        let reader = CsvReader {
            table,
            layout: Arc::new(layout),
            targets: targets.into(),
            styles,
            skip_unknown: import.skip_unknown,
            has_repeated_header: false,
            has_totals: false,
            check,
        };
        Ok((input, reader))
    }

    /// What the user should know about how the file was read.
    pub fn notes(&self) -> Vec<String> {
        let names = |is_wanted: &dyn Fn(usize) -> bool| {
            let names = self.layout.fields.iter().enumerate().filter(|(at, _)| is_wanted(*at));
            Some(listed(names.map(|(_, name)| name))).filter(|names| !names.is_empty())
        };
        let is_unknown = |at: usize| self.targets[at] == CellTarget::Unknown;
        let further = [
            names(&is_unknown).map(|names| format!("Left out the columns {names}.")),
            names(&|at| self.styles[at].has_null_markers)
                .map(|names| format!("NA and the like were read as NULL in {names}.")),
            self.has_repeated_header.then(|| "Skipped rows that repeat the header.".to_owned()),
            self.has_totals.then(|| "A row that looks like totals was loaded as data.".to_owned()),
        ];
        self.layout.notes.iter().cloned().chain(further.into_iter().flatten()).collect()
    }
}

/// The note for text with spaces around it at the start of `input`.
fn padding_note(input: &Input<'_>, layout: &CsvLayout, types: &[Option<&Type>]) -> Option<String> {
    let arena = Arena::new();
    let records = sample::take(input.text(), input.is_complete(), 0, &layout.dialect, &arena);
    let mut cells = records.iter().flat_map(|record| record.cells.iter().zip(types));
    let is_padded = |cell: &CsvCell<'_>| !cell.is_quoted && cell.text.trim() != cell.text;
    let (cell, _) = cells.find(|(cell, ty)| **ty == Some(&Type::String) && is_padded(cell))?;
    Some(format!("Spaces around text were kept, as in {:?}.", excerpt(cell.text)))
}

impl RowReader for CsvReader<'_> {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(FileRow<'_>) -> Result<()>,
    ) -> Result<ReadOutcome> {
        let CsvReader {
            table,
            layout,
            targets,
            styles,
            skip_unknown,
            has_repeated_header,
            has_totals,
            check,
        } = self;
        let (arena, dialect) = (&Arena::new(), &layout.dialect);
        let mut values = vec![Value::Empty; table.columns.len()];
        let (mut fields, mut document) = (Vec::new(), Encoder::default());
        let outcome = layout.read_records(text, is_last, arena, has_repeated_header, |cells| {
            if let Some(check) = check {
                check.add(cells, arena)?;
            }
            fields.clear();
            for ((&cell, target), style) in cells.iter().zip(targets.iter()).zip(styles.iter_mut())
            {
                match target {
                    CellTarget::Column(position) => {
                        let column = &table.columns[*position];
                        values[*position] =
                            match dialect.value(cell, &column.field.ty, style, arena) {
                                Ok(Value::Null) if !takes_null(column) => Value::Empty,
                                Ok(value) => value,
                                Err(error) => {
                                    return Err(in_column(error, &column.field.name, cell));
                                }
                            };
                    }
                    CellTarget::Field(name, ty) => {
                        let value = dialect.json_value(cell, ty, style, arena);
                        fields
                            .push((name.as_str(), value.map_err(|it| in_column(it, name, cell))?));
                    }
                    CellTarget::OtherFields => {
                        let refuse = |error| in_column(error, OTHER_FIELDS, cell);
                        match dialect.value(cell, &Type::Json, style, arena).map_err(refuse)? {
                            Value::Map(others) => fields.extend(others.iter()),
                            Value::Null => {}
                            _ => return Err(refuse(Error::invalid("it must hold a JSON object"))),
                        }
                    }
                    CellTarget::Unnamed if !cell.is_blank() && !*skip_unknown => {
                        return Err(unnamed(cell));
                    }
                    _ => {}
                }
            }
            *has_totals |= cells.len() > 1 && cells[0].is_label_of_totals();
            if !table.json_collection {
                return accept(FileRow::Columns(&values));
            }
            let keys = table.columns.iter().map(|column| column.field.name.as_str());
            fields.extend(keys.zip(values.iter().copied()));
            write_document(&mut fields, &mut document)?;
            accept(FileRow::Document(document.view(), ""))
        });
        check.as_ref().map_or(Ok(()), ProfileCheck::confirm).and(outcome)
    }

    fn likely_boundary(&self, text: &str) -> Option<usize> {
        self.layout.likely_boundary(text)
    }

    fn has_same_state(&self, other: &Self) -> bool {
        let flags = |it: &Self| (it.has_repeated_header, it.has_totals);
        self.styles == other.styles && flags(self) == flags(other)
    }
}

/// Writes the row of a JSON collection, which leaves out the fields that are NULL.
fn write_document(fields: &mut Vec<(&str, Value<'_>)>, out: &mut Encoder) -> Result<()> {
    fields.retain(|(_, value)| !matches!(value, Value::Null | Value::Empty));
    fields.sort_unstable_by_key(|(name, _)| *name);
    if let Some([(name, _), _]) = fields.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(Error::invalid(format!("the field {:?} is given twice", excerpt(name))));
    }
    out.clear();
    let map = out.begin_map();
    out.fill(map, fields.iter().copied());
    Ok(())
}

/// Whether an empty cell is NULL in `column`. If not, the column takes its default.
fn takes_null(column: &Column) -> bool {
    let is_always_generated = column.identity().is_some_and(|it| it.when == Generated::Always);
    column.field.nullable && !column.is_key() && !is_always_generated
}

fn in_column(error: Error, name: &str, cell: CsvCell<'_>) -> Error {
    error.within(format_args!("column {name}")).at(cell.span())
}

fn unnamed(cell: CsvCell<'_>) -> Error {
    Error::invalid(format!("the column of the cell {:?} has no heading", excerpt(cell.text)))
        .with_hint("-skip-unknown leaves it out, as for the row numbers of pandas and R")
        .at(cell.span())
}
