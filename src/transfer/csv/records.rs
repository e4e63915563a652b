//! The records of a CSV file that are rows of data.

use super::layout::CsvLayout;
use super::scan::{CsvCell, CsvScanner, Quoting};
use crate::error::{Error, Result, Span};
use crate::transfer::reader::{ReadOutcome, StopReason};
use crate::value::Arena;
use crate::value::text::excerpt;

impl CsvLayout {
    /// Gives `each` the cells of every row in `text`, as [`Reader::read`] does with rows. Empty
    /// records are skipped, and so are those that repeat the header, which sets `has_repeats`.
    ///
    /// [`Reader::read`]: crate::transfer::reader::RowReader::read
    #[inline]
    pub fn read_records<'a>(
        &self,
        text: &'a str,
        is_last: bool,
        arena: &'a Arena,
        has_repeats: &mut bool,
        mut each: impl FnMut(&[CsvCell<'a>]) -> Result<()>,
    ) -> Result<ReadOutcome> {
        let mut scanner = CsvScanner::new(text, is_last, self.dialect.syntax, arena);
        let mut cells = Vec::new();
        loop {
            match scanner.next_record(&mut cells) {
                Ok(true) => {}
                Ok(false) => {
                    return Ok(ReadOutcome { used: scanner.position, stop: StopReason::NeedsText });
                }
                Err(error) if self.recovers => {
                    return Ok(bad_line(text, scanner.position, is_last, error));
                }
                Err(error) => return Err(error),
            }
            if self.repeats_header(&cells) {
                *has_repeats = true;
            } else if let Err(error) = self
                .is_row(&mut cells)
                .and_then(|is_row| if is_row { each(&cells) } else { Ok(()) })
            {
                let start = cells.first().map_or(0, |cell| cell.start);
                let stop = StopReason::BadRow(start, error.at(Span::new(start, start)));
                return Ok(ReadOutcome { used: scanner.position, stop });
            }
        }
    }

    /// With one column, a value may well be the same word as its heading.
    #[inline]
    fn repeats_header(&self, cells: &[CsvCell<'_>]) -> bool {
        self.header.as_ref().is_some_and(|header| {
            cells.len() == header.len()
                && cells.len() > 1
                && cells.iter().zip(header).all(|(cell, heading)| cell.repeats(heading))
        })
    }

    /// Whether the record is a row, and not an empty line. Fails if it cannot be either.
    #[inline]
    fn is_row(&self, cells: &mut Vec<CsvCell<'_>>) -> Result<bool> {
        if cells.iter().all(|cell| cell.text.is_empty() && !cell.is_quoted) {
            return Ok(false);
        }
        if self.dialect.syntax.quoting == Quoting::Doubtful {
            cells.iter().filter(|cell| cell.is_quoted).try_for_each(|it| self.check_quoted(*it))?;
        }
        Ok(cells.len() == self.fields.len() || self.check_width(cells)?)
    }

    fn check_quoted(&self, cell: CsvCell<'_>) -> Result<()> {
        if cell.text.contains(['\n', '\r']) && cell.text.contains(self.separator()) {
            return Err(Error::invalid("this quote either is text, or encloses several lines")
                .with_hint("-no-quotes reads quotes as text; -quotes reads those lines as one cell")
                .at(cell.span()));
        }
        Ok(())
    }

    /// Refuses a record with cells too few or too many, unless it is a line of spaces. The cells that
    /// it may leave out are added.
    #[cold]
    fn check_width(&self, cells: &mut Vec<CsvCell<'_>>) -> Result<bool> {
        if cells.iter().all(|cell| cell.is_blank()) {
            return Ok(false);
        }
        let (source, found) = (&self.source_of_columns, cells.len());
        if found < self.needed_cells {
            let wanted = self.headings.iter().rposition(|it| !it.is_empty());
            let wanted = wanted.map_or(self.fields.len(), |last| last + 1);
            let unit = if found == 1 { "cell" } else { "cells" };
            let message = format!("the row has {found} {unit}, but {source} has {wanted} columns");
            return Err(Error::invalid(message).with_hint(match self.header {
                Some(_) => "-rejects FILE sets such rows aside",
                None => "a header row, or -columns, can name the columns that the file has",
            }));
        }
        let Some(cell) = cells.iter().skip(self.fields.len()).find(|cell| !cell.is_blank()) else {
            let start = cells.first().map_or(0, |cell| cell.start);
            cells.resize(self.fields.len(), CsvCell { text: "", is_quoted: false, start });
            return Ok(true);
        };
        Err(Error::invalid(format!("{source} has no column for the cell {:?}", excerpt(cell.text)))
            .with_hint(format!("a cell with {:?} in it needs quotes around it", self.separator()))
            .at(cell.span()))
    }

    fn separator(&self) -> char {
        self.dialect.syntax.separator.into()
    }

    /// The last line end with an even number of quotes before it.
    pub fn likely_boundary(&self, text: &str) -> Option<usize> {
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
}

/// Rejects the line at `start`, whose quotes make the end of its record unclear.
fn bad_line(text: &str, start: usize, is_last: bool, error: Error) -> ReadOutcome {
    let end = text[start..].find(['\n', '\r']).map(|size| start + size);
    match end.or(is_last.then_some(text.len())) {
        Some(used) => ReadOutcome { used, stop: StopReason::BadRow(start, error) },
        None => ReadOutcome { used: start, stop: StopReason::NeedsText },
    }
}
