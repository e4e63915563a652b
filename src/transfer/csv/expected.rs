//! Detecting the layout of a CSV file from the table that it is loaded into.
//!
//! A header is a row that names columns, and data is a row whose cells fit the columns' types.
//! Where that leaves two readings, the user is asked to choose.

use super::cell::{ColumnStyle, Dialect, is_plain_text};
use super::header::SKIPPED;
use super::sample::{CsvRecord, Sample};
use super::{CsvOptions, DateOrder, DecimalMark};
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::transfer::names::ColumnNames;
use crate::value::{Arena, Type};

/// How many records are looked at for the header and the separator.
const TOP_RECORDS: usize = 30;

pub(super) struct ExpectedColumns<'a> {
    names: ColumnNames,
    /// The type of each cell of a row, if there is no header.
    types: Vec<&'a Type>,
    has_header: Option<bool>,
    arena: &'a Arena,
}

/// How well a separator suits a file. Earlier fields count for more.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct SeparatorScore {
    named_columns: usize,
    fitting_rows: usize,
}

impl<'a> ExpectedColumns<'a> {
    pub fn new(table: &'a Table, options: &CsvOptions, arena: &'a Arena) -> Self {
        let names = ColumnNames::of(table);
        let type_of = |name: &String| match names.find_heading(name).filter(|_| name != SKIPPED) {
            Some((position, _)) => &table.columns[position].field.ty,
            None => &Type::String,
        };
        let types = match &options.columns {
            Some(columns) => columns.iter().map(type_of).collect(),
            None => table.columns.iter().map(|column| &column.field.ty).collect(),
        };
        ExpectedColumns { names, types, has_header: options.header, arena }
    }

    /// The sample whose separator makes the most sense of the file, if any makes some.
    pub fn best_of<'s>(&self, samples: &'s [Sample<'a>]) -> Result<Option<&'s Sample<'a>>> {
        let (mut best, mut rival, mut best_score) = (None, None, SeparatorScore::default());
        for sample in samples {
            let score = self.score(sample);
            if score > best_score {
                (best, rival, best_score) = (Some(sample), None, score);
            } else if score == best_score && score.fitting_rows > 0 {
                rival = Some(sample);
            }
        }
        if let Some(pair) = best.zip(rival) {
            let [one, other] =
                <[_; 2]>::from(pair).map(|it| char::from(it.dialect.syntax.separator));
            let message = format!("either {one:?} or {other:?} could be what parts the cells");
            return Err(Error::invalid(message).with_hint("name it, as in -separator ';'"));
        }
        Ok(best.or(samples.first().filter(|it| self.types.len() == 1 && self.explains(it))))
    }

    fn score(&self, sample: &Sample<'a>) -> SeparatorScore {
        if let Ok(Some(header)) = self.header(sample) {
            return SeparatorScore {
                named_columns: self.names(&sample.records[header]),
                fitting_rows: 0,
            };
        }
        let parted = top(sample).filter(|record| record.cells.len() > 1 && self.types.len() > 1);
        SeparatorScore {
            named_columns: 0,
            fitting_rows: parted.filter(|it| self.fits(it, sample)).count(),
        }
    }

    /// Whether the file could start with a row of the table.
    pub fn explains(&self, sample: &Sample<'a>) -> bool {
        sample.records.first().is_none_or(|first| self.fits(first, sample))
    }

    /// How many cells of `record` name a column.
    fn names(&self, record: &CsvRecord<'_>) -> usize {
        record.filled().filter_map(|cell| self.names.find_heading(cell.text.trim())).count()
    }

    fn is_all_names(&self, record: &CsvRecord<'_>) -> bool {
        self.names(record) == record.filled().count()
    }

    /// Whether `record` could be a row of a file without a header.
    fn fits(&self, record: &CsvRecord<'a>, sample: &Sample<'a>) -> bool {
        let spellings = [
            (DecimalMark::Point, DateOrder::DayFirst),
            (DecimalMark::Comma, DateOrder::MonthFirst),
        ];
        record.cells.len() >= self.types.len()
            && record.used_width() <= self.types.len()
            && record.cells.iter().zip(&self.types).all(|(cell, ty)| {
                spellings.iter().any(|&(decimal, dates)| {
                    let (decimal, dates) = (Some(decimal), Some(dates));
                    let dialect = Dialect { decimal, dates, ..sample.dialect.clone() };
                    dialect.value(*cell, ty, &mut ColumnStyle::default(), self.arena).is_ok()
                })
            })
    }

    /// Whether `record` has a value for a column whose type does not accept arbitrary text.
    pub fn is_typed(&self, record: &CsvRecord<'_>) -> bool {
        record.cells.iter().zip(&self.types).any(|(cell, ty)| match ty {
            Type::String | Type::Enum(_) | Type::Binary | Type::FixedBinary(_) => false,
            Type::Json if is_plain_text(cell.text) => false,
            // A column may be called `y` or `na`.
            _ => !cell.is_blank() && self.names.find(cell.text.trim()).is_none(),
        })
    }

    /// The position of the header: the row that names the most columns before the data starts.
    pub fn header(&self, sample: &Sample<'a>) -> Result<Option<usize>> {
        let is_promised = match self.has_header {
            Some(false) => return Ok(None),
            promise => promise.is_some(),
        };
        let (mut best, mut most_names) = (None, 0);
        for (position, record) in top(sample).enumerate() {
            let names = self.names(record);
            if !is_promised && self.is_data(record, names, sample) {
                if best.is_none() {
                    self.refuse_header_below(position, sample)?;
                }
                break;
            }
            if names > most_names {
                (best, most_names) = (Some(position), names);
            }
            if names > 1 && self.is_all_names(record) {
                break;
            }
        }
        Ok(best)
    }

    fn is_data(&self, record: &CsvRecord<'a>, names: usize, sample: &Sample<'a>) -> bool {
        let could_be_title = record.filled().count() == 1 && self.types.len() > 1;
        self.fits(record, sample) && (self.is_typed(record) || names == 0 && !could_be_title)
    }

    /// Refuses a file in which a header seems to follow the row of data at `position`.
    fn refuse_header_below(&self, position: usize, sample: &Sample<'a>) -> Result<()> {
        let mut below = top(sample).skip(position + 1);
        let is_header = |it: &&CsvRecord<'_>| {
            self.is_all_names(it) && self.names(it) >= self.types.len().min(2)
        };
        let Some(cell) = below.find(is_header).and_then(|it| it.cells.first()) else {
            return Ok(());
        };
        Err(Error::invalid("this row looks like a header, but what is above it looks like data")
            .with_hint("-header skips what is above it; -no-header reads every row as data")
            .at(cell.span()))
    }
}

fn top<'s, 'a>(sample: &'s Sample<'a>) -> impl Iterator<Item = &'s CsvRecord<'a>> {
    sample.records.iter().take(TOP_RECORDS)
}
