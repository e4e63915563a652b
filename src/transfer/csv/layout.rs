//! Works out from the top of a CSV file how it is laid out: its separator, its quotes, its header
//! and the title above that.
//!
//! The table is the best evidence, and [`ExpectedColumns`] weighs it. Where there is none, or it
//! does not explain the file, [`guess`] goes by the file alone.

use foldhash::{HashMap, HashSet};

use super::cell::Dialect;
use super::expected::ExpectedColumns;
use super::header::SKIPPED;
use super::sample::{self, CsvRecord, Sample};
use super::scan::{CsvCell, CsvSyntax, Quoting};
use super::{CsvOptions, guard, guess, number};
use crate::error::{Error, Result, Span};
use crate::schema::Table;
use crate::transfer::Import;
use crate::transfer::input::Input;
use crate::transfer::source::SourceFile;
use crate::value::Arena;
use crate::value::text::excerpt;

const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

#[derive(Clone)]
pub(super) struct CsvLayout {
    pub dialect: Dialect,
    /// The cells of the header as they are written.
    pub header: Option<Vec<String>>,
    pub header_span: Span,
    /// What the header, `-columns` or the table calls each column. It is empty if nothing does.
    pub headings: Vec<String>,
    /// A unique name for each column.
    pub fields: Vec<String>,
    /// Whether the headings come from `-columns`.
    is_named_by_user: bool,
    /// A record may leave out the cells after these.
    pub needed_cells: usize,
    /// What messages say the columns come from.
    pub source_of_columns: String,
    /// Whether to look for the next row after a malformed one.
    pub recovers: bool,
    /// Where the rows start.
    pub data_start: usize,
    pub notes: Vec<String>,
}

impl CsvLayout {
    /// Opens `file` and finds its layout. The input is still at the start of the file.
    pub fn open<'f>(
        file: &'f SourceFile,
        import: &Import,
        table: Option<&Table>,
    ) -> Result<(Input<'f>, CsvLayout)> {
        let mut input = Input::open(file, import)?;
        while input.has_more() && !has_three_lines(input.text()) {
            input.read_more()?;
        }
        input.check()?;
        let mut options = import.csv.clone();
        if file.is_sheet() {
            (options.separator, options.quotes, options.raw) = (Some(b','), Some(true), true);
        }
        let found = find(&input, table, &options, import.tolerates_bad_rows);
        let mut layout = found.map_err(|error| input.locate(error))?;
        // A sheet has every cell in every row, whatever was written for it.
        if let Some(width) = file.sheet_width {
            layout.headings.resize(width.max(layout.headings.len()), String::new());
            layout.fields = distinct(&layout.headings);
        }
        Ok((input, layout))
    }

    /// Whether the user has said to leave out the column at `position`.
    pub fn skips(&self, position: usize) -> bool {
        self.is_named_by_user && self.headings[position] == SKIPPED
    }
}

fn has_three_lines(text: &str) -> bool {
    text.split(['\n', '\r']).filter(|line| !line.is_empty()).nth(2).is_some()
}

/// The layout that the buffered text shows.
fn find(
    input: &Input<'_>,
    table: Option<&Table>,
    options: &CsvOptions,
    recovers: bool,
) -> Result<CsvLayout> {
    let (text, is_last, arena) = (input.text(), input.is_complete(), Arena::new());
    let (declared, start) = declared_separator(text);
    let separators = match options.separator.or(declared) {
        Some(separator) if separator.is_ascii() && !b"\" \r\n".contains(&separator) => {
            vec![separator]
        }
        Some(_) => return Err(Error::invalid("the separator must be a tab or an ASCII symbol")),
        None => SEPARATORS.to_vec(),
    };
    let take = |separator| take_sample(text, is_last, start, separator, options, &arena);
    let samples: Vec<_> = separators.into_iter().map(take).collect();
    let expected = table.map(|table| ExpectedColumns::new(table, options, &arena));
    let (sample, header) = choose(&samples, expected.as_ref(), options)?;
    let mut layout = CsvLayout {
        dialect: sample.dialect.clone(),
        header: None,
        header_span: Span::default(),
        headings: Vec::new(),
        fields: Vec::new(),
        is_named_by_user: options.columns.is_some(),
        needed_cells: 0,
        source_of_columns: "the header".to_owned(),
        recovers,
        data_start: start,
        notes: Vec::new(),
    };
    layout.dialect.is_guarded = !options.raw && is_our_export(sample, header);
    match header {
        Some(position) => layout.take_header(&sample.records[..=position], options),
        None => layout.take_no_header(sample, table, expected.as_ref(), options),
    }
    let rows = &sample.records[header.map_or(0, |position| position + 1)..];
    layout.dialect.syntax.is_spaced = is_spaced(&sample.records[header.unwrap_or(0)..]);
    if let (Some(_), [first, second, ..]) = (header, rows)
        && is_row_of_units(first, second, &arena)
    {
        layout.data_start = first.end;
        layout.notes.push("Skipped the row of units below the header.".to_owned());
    }
    if let (None, Some(position)) = (table, header)
        && has_row_names(&sample.records[position], rows)
    {
        layout.headings.insert(0, String::new());
    }
    if let Some(columns) = &options.columns {
        (layout.headings, layout.source_of_columns) = (columns.clone(), "-columns".to_owned());
    }
    layout.fields = distinct(&layout.headings);
    let last_named = layout.headings.iter().rposition(|heading| !heading.is_empty());
    layout.needed_cells = last_named.map_or(layout.headings.len(), |last| last + 1);
    if let (Some(_), false, Some(width)) =
        (header, recovers, ragged_width(rows, layout.needed_cells))
    {
        layout.needed_cells = width;
        layout
            .notes
            .push("Many rows end early. Their missing cells were read as empty.".to_owned());
    }
    Ok(layout)
}

/// Whether every separator has a space after it, as in `1, Ana, Cork`.
fn is_spaced(records: &[CsvRecord<'_>]) -> bool {
    let cells = records.iter().flat_map(|record| record.cells.iter().skip(1));
    let mut plain = cells.filter(|cell| !cell.is_quoted && !cell.text.is_empty());
    plain.clone().count() > 2 && plain.all(|cell| cell.text.starts_with(' '))
}

/// Whether `record` holds only units, such as `(kg)` and `$`, each above a number. A dash
/// stands for no unit.
fn is_row_of_units(record: &CsvRecord<'_>, below: &CsvRecord<'_>, arena: &Arena) -> bool {
    let is_unit = |text: &str| {
        let bracketed = text.strip_prefix(['(', '[']).and_then(|it| it.strip_suffix([')', ']']));
        bracketed.is_some_and(|it| it.contains(char::is_alphabetic))
            || bracketed.unwrap_or(text).chars().all(|it| "$€£¥%°".contains(it))
    };
    let is_filled = |cell: &CsvCell<'_>| !matches!(cell.text.trim(), "" | "-" | "(-)" | "[-]");
    let mut pairs = record.cells.iter().zip(&below.cells).filter(|(cell, _)| is_filled(cell));
    record.cells.len() == below.cells.len()
        && record.cells.iter().any(is_filled)
        && pairs.all(|(cell, below)| {
            is_unit(cell.text.trim()) && number::spelling(below.text.trim(), arena).is_some()
        })
}

/// Whether the rows start with their names, which R's `write.table` gives no heading.
fn has_row_names(header: &CsvRecord<'_>, rows: &[CsvRecord<'_>]) -> bool {
    let is_named =
        |row: &CsvRecord<'_>| row.cells.len() == header.cells.len() + 1 && row.cells[0].is_quoted;
    let is_filled = |row: &CsvRecord<'_>| row.used_width() == row.cells.len();
    header.cells.iter().all(|cell| cell.is_quoted)
        && rows.iter().all(is_named)
        && rows.iter().any(is_filled)
}

/// The fewest cells in `rows`, if enough rows are shorter than `width` to show that their writer
/// omits trailing empty cells. A few short rows are mistakes.
fn ragged_width(rows: &[CsvRecord<'_>], width: usize) -> Option<usize> {
    let short = || rows.iter().map(|row| row.cells.len()).filter(|cells| *cells < width);
    let is_habit = short().count() >= (rows.len() / 4).max(3);
    short().min().filter(|fewest| is_habit && *fewest > 1)
}

/// The separator that a first line such as `sep=;` names for Excel, and the size of that text.
fn declared_separator(text: &str) -> (Option<u8>, usize) {
    match text.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[separator, b'\r' | b'\n', ..]) => (Some(separator), "sep=;".len()),
        _ => (None, 0),
    }
}

/// Many programs that write tabs or pipes never quote, so for those the sample decides whether
/// quotes enclose cells.
fn take_sample<'a>(
    text: &'a str,
    is_last: bool,
    start: usize,
    separator: u8,
    options: &CsvOptions,
    arena: &'a Arena,
) -> Sample<'a> {
    let take = |quoting| {
        let dialect = Dialect::new(CsvSyntax { separator, quoting, is_spaced: false }, options);
        Sample { records: sample::take(text, is_last, start, &dialect, arena), dialect }
    };
    let sample = match options.quotes {
        Some(false) => return take(Quoting::None),
        None if matches!(separator, b'\t' | b'|') => take(Quoting::Doubtful),
        _ => return take(Quoting::Strict),
    };
    let is_all_quoted = |first: &CsvRecord<'_>| first.cells.iter().all(|cell| cell.is_quoted);
    let is_text = |cell: &CsvCell<'_>| !cell.is_quoted && cell.text.starts_with('"');
    if sample.records.first().is_some_and(is_all_quoted) {
        take(Quoting::Strict)
    } else if sample.records.iter().flat_map(|record| &record.cells).any(is_text) {
        take(Quoting::None)
    } else {
        sample
    }
}

/// The sample that makes the most sense of the file, and the position of its header.
fn choose<'s, 'a>(
    samples: &'s [Sample<'a>],
    expected: Option<&ExpectedColumns<'a>>,
    options: &CsvOptions,
) -> Result<(&'s Sample<'a>, Option<usize>)> {
    let Some(guessed) = guess::best_of(samples) else { return Err(Error::invalid("no separator")) };
    let guessed_header = || guess::header(&guessed.records, options.header);
    let Some(expected) = expected else { return Ok((guessed, guessed_header())) };
    let sample = expected.best_of(samples)?.unwrap_or(guessed);
    Ok(match expected.header(sample)? {
        Some(position) => (sample, Some(position)),
        None if options.header != Some(true) && expected.explains(sample) => (sample, None),
        None => guessed_header().map_or((sample, None), |position| (guessed, Some(position))),
    })
}

/// Whether the file looks like our own export, with all text quoted and every formula guarded. Only
/// then may an apostrophe before a formula be removed.
fn is_our_export(sample: &Sample<'_>, header: Option<usize>) -> bool {
    let cells = || sample.records.iter().flat_map(|record| &record.cells);
    let needs_no_quotes =
        |cell: &CsvCell<'_>| !cell.text.contains([',', ';', '\t', '|', '"', '\n']);
    let quotes_all_text = match header {
        Some(position) => sample.records[position].cells.iter().all(|cell| cell.is_quoted),
        None => cells().any(|cell| cell.is_quoted && needs_no_quotes(cell)),
    };
    let is_unguarded =
        |it: &CsvCell<'_>| !it.text.starts_with(guard::MARK) && guard::is_needed(it.text);
    quotes_all_text && !cells().any(|cell| cell.is_quoted && is_unguarded(cell))
}

impl CsvLayout {
    /// Takes the last of `records` as the header, and the others as its title.
    fn take_header(&mut self, records: &[CsvRecord<'_>], options: &CsvOptions) {
        let Some((header, title)) = records.split_last() else { return };
        self.header = Some(header.cells.iter().map(|cell| cell.text.to_owned()).collect());
        self.header_span = header.cells.first().map_or(Span::default(), |cell| cell.span());
        self.headings =
            header.cells.iter().map(|it| self.dialect.text(*it).trim().into()).collect();
        self.data_start = header.end;
        let start =
            |record: &CsvRecord<'_>| excerpt(record.filled().next().map_or("", |it| it.text));
        self.notes.extend(title.first().map(start).map(|first| match title.len() {
            1 => format!("Skipped the row above the header, {first:?}."),
            rows => format!("Skipped {rows} rows above the header, from {first:?} on."),
        }));
        if options.columns.is_some() && options.header.is_none() {
            self.notes.push(format!("Skipped the header, which starts with {:?}.", start(header)));
        }
    }

    fn take_no_header<'a>(
        &mut self,
        sample: &Sample<'a>,
        table: Option<&Table>,
        expected: Option<&ExpectedColumns<'a>>,
        options: &CsvOptions,
    ) {
        (self.headings, self.source_of_columns) = match table {
            Some(table) => (
                table.columns.iter().map(|column| column.field.name.clone()).collect(),
                format!("table {}", table.name),
            ),
            None => (vec![String::new(); guess::width(&sample.records).1], "the file".to_owned()),
        };
        let is_in_doubt = |first| expected.is_none_or(|expected| !expected.is_typed(first));
        if options.header.is_none() && sample.records.first().is_some_and(is_in_doubt) {
            self.notes.push("The first row names no column, so it was loaded as data.".to_owned());
        }
    }
}

/// `headings` made unique: empty ones get a name, and repeated ones a number.
fn distinct<'h>(headings: &'h [String]) -> Vec<String> {
    let (all, mut seen) = (HashSet::from_iter(headings), HashSet::default());
    let mut counts = HashMap::<_, usize>::default();
    let name = |(position, heading): (usize, &'h String)| {
        let mut name = match counts.entry(heading).and_modify(|count| *count += 1).or_insert(1) {
            _ if heading.is_empty() => format!("column{}", position + 1),
            1 => return heading.clone(),
            count => format!("{heading}_{count}"),
        };
        while all.contains(&name) || !seen.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    headings.iter().enumerate().map(name).collect()
}
