//! Detecting the layout of a CSV file from its contents alone.
//!
//! The separator is the one that cuts the most rows to the same width. Data is a row with numbers
//! or dates where the other rows have them, and the header is the fullest row above the data.

use foldhash::HashMap;

use super::cell::is_null_marker;
use super::sample::{CsvRecord, Sample};
use super::scan::CsvCell;
use super::{date, number};
use crate::value::Arena;

/// How many records have the commonest width, and that width.
pub(super) fn width(records: &[CsvRecord<'_>]) -> (usize, usize) {
    let mut counts = HashMap::<usize, usize>::default();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_default() += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default()
}

/// The sample with the most regular rows. A tie goes to the last, as a comma is likelier to occur
/// inside cells than a tab is. If no sample has rows of several cells, it is the first.
pub(super) fn best_of<'s, 'a>(samples: &'s [Sample<'a>]) -> Option<&'s Sample<'a>> {
    let regular_rows = |sample: &Sample<'_>| match width(&sample.records) {
        (count, 2..) => count,
        _ => 0,
    };
    let best = samples.iter().max_by_key(|sample| regular_rows(sample));
    best.filter(|sample| regular_rows(sample) > 0).or(samples.first())
}

#[derive(Clone, Copy, PartialEq)]
enum CellClass {
    Missing,
    Text,
    Year(u16),
    Date,
    /// Another number, or a boolean.
    Value,
}

impl CellClass {
    fn of(cell: &CsvCell<'_>, arena: &Arena) -> CellClass {
        match cell.text.trim() {
            text if text.is_empty() || is_null_marker(text) => CellClass::Missing,
            text if let Ok(year @ 1500..=2200) = text.parse() => CellClass::Year(year),
            text if number::spelling(text, arena).is_some() => CellClass::Value,
            text if date::spelling(text).is_some() => CellClass::Date,
            text if text.to_ascii_lowercase().parse::<bool>().is_ok() => CellClass::Value,
            _ => CellClass::Text,
        }
    }

    fn is_typed(self) -> bool {
        !matches!(self, CellClass::Missing | CellClass::Text)
    }
}

/// The position of the header, if there seems to be one or the user has said so.
pub(super) fn header(records: &[CsvRecord<'_>], has_header: Option<bool>) -> Option<usize> {
    match has_header {
        Some(false) => None,
        Some(true) => {
            evident_header(records).or_else(|| (0..records.len()).find(|at| is_full(records, *at)))
        }
        None => evident_header(records),
    }
}

/// Whether the record at `position` has too many cells for a title, next to those below it.
fn is_full(records: &[CsvRecord<'_>], position: usize) -> bool {
    let (record, (_, width)) = (&records[position], width(records));
    let below = records[position..].iter().filter(|it| it.cells.len() == width);
    let fullest = below.map(|it| it.filled().count()).max().unwrap_or(0);
    // A title starts in the first column. A header may leave that cell empty, above the row
    // numbers.
    let has_gap = record.cells.first().is_some_and(|cell| cell.is_blank());
    2 * (record.filled().count() + usize::from(has_gap)) > fullest
}

fn evident_header(records: &[CsvRecord<'_>]) -> Option<usize> {
    let arena = Arena::new();
    let kinds_of =
        |it: &CsvRecord<'_>| it.cells.iter().map(|cell| CellClass::of(cell, &arena)).collect();
    let rows: Vec<Vec<CellClass>> = records.iter().map(kinds_of).collect();
    let (_, width) = width(records);
    let is_typed_column = |column: usize| {
        let kinds = || rows.iter().filter(|row| row.len() == width).map(|row| row[column]);
        let typed = kinds().filter(|it| it.is_typed()).count();
        typed > 0 && typed >= kinds().filter(|it| *it == CellClass::Text).count()
    };
    let typed_columns: Vec<_> = (0..width).filter(|column| is_typed_column(*column)).collect();
    let is_data = |position: &usize| {
        let mut kinds = typed_columns.iter().filter_map(|column| rows[*position].get(*column));
        rows[*position].len() >= width
            && kinds.clone().any(|kind| kind.is_typed())
            && kinds.all(|kind| *kind != CellClass::Text)
            && !is_time_series(&rows[*position..])
            && is_full(records, *position)
    };
    let Some(data) = (0..records.len()).find(is_data) else {
        let first = (0..records.len()).find(|position| is_full(records, *position))?;
        return Some(first).filter(|_| !has_recurring_value(&records[first..]));
    };
    let widest = records[data..].iter().map(|record| record.cells.len()).max().unwrap_or(0);
    let could_be = |at: &usize| records[*at].used_width() <= widest && is_full(records, *at);
    (0..data).rev().filter(could_be).max_by_key(|position| records[*position].filled().count())
}

/// Whether the first row has years or dates as the headings of columns that hold something else.
fn is_time_series(rows: &[Vec<CellClass>]) -> bool {
    let [first, second, ..] = rows else { return false };
    let typed = || first.iter().zip(second).filter(|(kind, _)| kind.is_typed());
    let is_heading = |(kind, below): (&CellClass, &CellClass)| match kind {
        CellClass::Year(_) => !matches!(below, CellClass::Year(_)),
        CellClass::Date => *below != CellClass::Date,
        _ => false,
    };
    typed().count() > 1 && typed().all(is_heading) && typed().any(|(_, below)| below.is_typed())
}

/// Whether a cell of the first record is common in its column, as a heading is not.
fn has_recurring_value(records: &[CsvRecord<'_>]) -> bool {
    let Some((first, others)) = records.split_first() else { return false };
    let recurs = |other: &&CsvRecord<'_>| {
        let pairs = || first.cells.iter().zip(&other.cells).filter(|(cell, _)| !cell.is_blank());
        let is_repeat = pairs().all(|(heading, cell)| cell.repeats(heading.text));
        !is_repeat && pairs().any(|(a, b)| a.text == b.text)
    };
    // A single match may be chance, such as ID for Indonesia in a column of countries that is
    // headed ID.
    others.iter().filter(recurs).count() >= if others.len() < 10 { 1 } else { 2 }
}
