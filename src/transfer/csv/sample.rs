//! The first records of a CSV file, from which its layout is worked out.

use super::cell::Dialect;
use super::scan::{CsvCell, CsvScanner};
use crate::value::Arena;

const SAMPLE_RECORDS: usize = 300;

pub(super) struct CsvRecord<'a> {
    pub cells: Vec<CsvCell<'a>>,
    pub end: usize,
}

impl<'a> CsvRecord<'a> {
    pub fn filled(&self) -> impl Iterator<Item = &CsvCell<'a>> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }

    /// How many cells it has up to the last that is filled.
    pub fn used_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
    }
}

/// The first records of `text` from `start` on that are not empty, as `dialect` cuts them.
pub(super) fn take<'a>(
    text: &'a str,
    is_last: bool,
    start: usize,
    dialect: &Dialect,
    arena: &'a Arena,
) -> Vec<CsvRecord<'a>> {
    let mut scanner = CsvScanner::new(text, is_last, dialect.syntax, arena);
    scanner.position = start;
    let (mut records, mut cells) = (Vec::new(), Vec::new());
    // A malformed record ends the sample. It is reported when the rows are read.
    while records.len() < SAMPLE_RECORDS && scanner.next_record(&mut cells).unwrap_or(false) {
        if cells.iter().any(|cell| !cell.is_blank()) {
            records.push(CsvRecord { cells: cells.clone(), end: scanner.position });
        }
    }
    records
}

/// The records that one separator makes of a file.
pub(super) struct Sample<'a> {
    pub records: Vec<CsvRecord<'a>>,
    pub dialect: Dialect,
}
