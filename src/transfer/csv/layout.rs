//! Works out from the top of a CSV file how it is laid out: its separator, its header and the
//! title above that, its decimal mark and the order of its dates.
//!
//! The table is the evidence. A header is a row that names columns, and data is a row whose cells
//! fit the columns' types. Where that leaves two readings, the user is asked to choose.

use super::cell::{Dialect, is_plain_text};
use super::header::{self, Target};
use super::scan::{Cell, Scanner};
use super::{CsvOptions, DateOrder, DecimalMark, date, number};
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::value::text::excerpt;
use crate::value::{Arena, Type};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

/// How many records are looked at for the spelling of numbers and dates.
const SAMPLE_RECORDS: usize = 1000;

/// How many of those are looked at for the header and the separator.
const TOP_RECORDS: usize = 30;

pub(super) struct Layout {
    pub dialect: Dialect,
    pub targets: Vec<Target>,
    pub has_header: bool,
    /// Where the rows start.
    pub data_start: usize,
    pub notes: Vec<String>,
}

/// The layout of the file that starts with `text`, or, if `is_last`, consists of it.
pub(super) fn find(
    text: &str,
    is_last: bool,
    table: &Table,
    options: CsvOptions,
    skip_unknown: bool,
) -> Result<Layout> {
    let arena = Arena::new();
    let (declared, start) = declared_separator(text);
    let sample = |separator| {
        let mut scanner = Scanner::new(text, is_last, separator, &arena);
        scanner.position = start;
        Sample::take(scanner, Dialect { separator, options }, table, &arena)
    };
    let sample = match options.separator.or(declared) {
        Some(separator) if separator.is_ascii() && !b"\" \r\n".contains(&separator) => {
            sample(separator)
        }
        Some(_) => return Err(Error::invalid("the separator must be a tab or an ASCII symbol")),
        None => best_of(SEPARATORS.map(sample))?,
    };
    let mut layout = Layout {
        dialect: sample.dialect,
        targets: header::in_table_order(table),
        has_header: false,
        data_start: start,
        notes: Vec::new(),
    };
    let mut data = &sample.records[..];
    if let Some(position) = sample.header()? {
        let record = &sample.records[position];
        layout.targets = header::targets(&record.cells, &sample.dialect, table, skip_unknown)?;
        layout.has_header = true;
        layout.data_start = record.end;
        layout.notes.extend(title_note(&sample.records[..position]));
        data = &sample.records[position + 1..];
    } else if options.header.is_none() && data.first().is_some_and(|it| !sample.is_typed(it)) {
        let note = "The first row names no column, so it was loaded as data.";
        layout.notes.push(note.to_owned());
    }
    layout.learn_spellings(data, table, &arena);
    Ok(layout)
}

/// The separator that a first line such as `sep=;` names for Excel, and the size of that text.
fn declared_separator(text: &str) -> (Option<u8>, usize) {
    match text.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[separator, b'\r' | b'\n', ..]) => (Some(separator), "sep=;".len()),
        _ => (None, 0),
    }
}

/// The sample whose separator makes the most sense of the file; of equals, the first.
fn best_of(samples: [Sample<'_>; 3]) -> Result<Sample<'_>> {
    let [mut best, others @ ..] = samples;
    for other in others {
        let (score, best_score) = (other.score(), best.score());
        if score > best_score {
            best = other;
        } else if score == best_score && score.fitting_rows > 0 {
            let [one, other] = [&best, &other].map(|it| char::from(it.dialect.separator));
            let message = format!("either {one:?} or {other:?} could be what parts the cells");
            return Err(Error::invalid(message).with_hint("name it, as in -separator ';'"));
        }
    }
    Ok(best)
}

fn title_note(title: &[Record<'_>]) -> Option<String> {
    let first = excerpt(title.first()?.filled().next()?.text);
    Some(match title.len() {
        1 => format!("Skipped the row above the header, {first:?}."),
        rows => format!("Skipped {rows} rows above the header, from {first:?} on."),
    })
}

struct Record<'a> {
    cells: Vec<Cell<'a>>,
    end: usize,
}

impl<'a> Record<'a> {
    fn filled(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }
}

/// The first records that are not empty, as one separator cuts them.
struct Sample<'a> {
    records: Vec<Record<'a>>,
    dialect: Dialect,
    table: &'a Table,
    arena: &'a Arena,
}

/// How well a separator suits a file. Earlier fields count for more.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Score {
    named_columns: usize,
    fitting_rows: usize,
    parted_rows: usize,
}

impl<'a> Sample<'a> {
    fn take(
        mut scanner: Scanner<'a>,
        dialect: Dialect,
        table: &'a Table,
        arena: &'a Arena,
    ) -> Self {
        let (mut records, mut cells) = (Vec::new(), Vec::new());
        // A malformed record ends the sample. It is reported when the rows are read.
        while records.len() < SAMPLE_RECORDS && scanner.next_record(&mut cells).unwrap_or(false) {
            if cells.iter().any(|cell| !cell.is_blank()) {
                records.push(Record { cells: cells.clone(), end: scanner.position });
            }
        }
        Sample { records, dialect, table, arena }
    }

    fn top(&self) -> impl Iterator<Item = &Record<'a>> + Clone {
        self.records.iter().take(TOP_RECORDS)
    }

    fn score(&self) -> Score {
        let parted = self.top().filter(|record| record.cells.len() > 1);
        let Ok(Some(header)) = self.header() else {
            if self.table.columns.len() == 1 {
                return Score::default();
            }
            let fitting_rows = parted.clone().filter(|record| self.fits(record)).count();
            return Score { named_columns: 0, fitting_rows, parted_rows: parted.count() };
        };
        Score { named_columns: self.names(&self.records[header]), ..Score::default() }
    }

    /// How many cells of `record` name a column.
    fn names(&self, record: &Record<'_>) -> usize {
        record.filled().filter_map(|cell| header::column_named(cell.text, self.table)).count()
    }

    fn is_all_names(&self, record: &Record<'_>) -> bool {
        self.names(record) == record.filled().count()
    }

    /// Whether `record` could be a row of a file without a header.
    fn fits(&self, record: &Record<'a>) -> bool {
        let columns = &self.table.columns;
        record.cells.len() >= columns.len()
            && record.cells.iter().skip(columns.len()).all(|cell| cell.is_blank())
            && record.cells.iter().zip(columns).all(|(cell, column)| {
                let fits = |decimal, dates| {
                    let options = CsvOptions { decimal, dates, ..self.dialect.options };
                    let dialect = Dialect { options, ..self.dialect };
                    dialect.value(*cell, &column.field.ty, self.arena).is_ok()
                };
                fits(None, None) || fits(Some(DecimalMark::Point), Some(DateOrder::DayFirst))
            })
    }

    /// Whether `record` fills a column that not just any word would fit.
    fn is_typed(&self, record: &Record<'_>) -> bool {
        record.cells.iter().zip(&self.table.columns).any(|(cell, column)| match column.field.ty {
            Type::String | Type::Enum(_) | Type::Binary | Type::FixedBinary(_) => false,
            Type::Json if is_plain_text(cell.text) => false,
            _ => !cell.is_blank(),
        })
    }

    /// The position of the header: the row that names the most columns before the data starts.
    fn header(&self) -> Result<Option<usize>> {
        let is_promised = match self.dialect.options.header {
            Some(false) => return Ok(None),
            promise => promise.is_some(),
        };
        let (mut best, mut most_names) = (None, 0);
        for (position, record) in self.top().enumerate() {
            let names = self.names(record);
            if !is_promised && self.is_data(record, names) {
                if best.is_none() {
                    self.refuse_header_below(position)?;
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
        Ok(best.or((is_promised && !self.records.is_empty()).then_some(0)))
    }

    fn is_data(&self, record: &Record<'a>, names: usize) -> bool {
        let could_be_title = record.filled().count() == 1 && self.table.columns.len() > 1;
        self.fits(record) && (self.is_typed(record) || names == 0 && !could_be_title)
    }

    /// Refuses a file in which a header seems to follow the row of data at `position`.
    fn refuse_header_below(&self, position: usize) -> Result<()> {
        let mut below = self.top().skip(position + 1);
        let is_header = |it: &&Record<'_>| {
            self.is_all_names(it) && self.names(it) >= self.table.columns.len().min(2)
        };
        let Some(cell) = below.find(is_header).and_then(|it| it.cells.first()) else {
            return Ok(());
        };
        Err(Error::invalid("this row looks like a header, but what is above it looks like data")
            .with_hint("-header skips what is above it; -no-header reads every row as data")
            .at(cell.span()))
    }
}

impl Layout {
    /// Settles the decimal mark and the order of dates where `data` shows only one of each.
    fn learn_spellings(&mut self, data: &[Record<'_>], table: &Table, arena: &Arena) {
        let targets = &self.targets;
        let cells_of = |is_wanted: fn(&Type) -> bool| {
            data.iter().flat_map(|record| record.cells.iter().zip(targets)).filter_map(
                move |(cell, target)| match target {
                    Target::Column(at) if is_wanted(&table.columns[*at].field.ty) => Some(cell),
                    _ => None,
                },
            )
        };
        let options = &mut self.dialect.options;
        let marks = cells_of(Type::is_numeric)
            .filter_map(|cell| number::evident_mark(cell.text.trim(), arena));
        options.decimal = options.decimal.or_else(|| unanimous(marks));
        let orders = cells_of(|ty| matches!(ty, Type::Timestamp(_)))
            .filter_map(|cell| date::evident_order(cell.text.trim()));
        if let (None, Some(order)) = (options.dates, unanimous(orders)) {
            let first = if order == DateOrder::DayFirst { "day" } else { "month" };
            self.notes.push(format!("Dates were read with the {first} first, as some must be."));
            options.dates = Some(order);
        }
        let is_padded = |cell: &&Cell<'_>| !cell.is_quoted && cell.text.trim() != cell.text;
        if let Some(cell) = cells_of(|ty| *ty == Type::String).find(is_padded) {
            let text = excerpt(cell.text);
            self.notes.push(format!("Spaces around text were kept, as in {text:?}."));
        }
    }
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    let first = votes.next()?;
    votes.all(|vote| vote == first).then_some(first)
}
