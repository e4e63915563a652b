//! Reads a sheet of a workbook by way of CSV, so that its titles, headings and types are found as
//! those of any CSV file are.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::panic::{self, AssertUnwindSafe};

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets};
use jiff::SignedDuration;

use super::names::listed;
use super::write_cell;
use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Value, text};

/// The most rows that a sheet has in Excel.
const SHEET_ROWS: u32 = 1 << 20;

pub(super) struct SheetAsCsv {
    /// A temporary file.
    pub csv: File,
    /// The most cells in a row.
    pub width: usize,
    /// Names the other sheets, if there was a choice.
    pub note: Option<String>,
}

/// The sheet called `wanted`, or else the first that is not empty.
pub(super) fn to_csv(
    file: &File,
    wanted: Option<&str>,
    canceller: &Canceller,
) -> Result<SheetAsCsv> {
    check_unpacked_size(file)?;
    // The crate may panic on a damaged workbook.
    panic::catch_unwind(AssertUnwindSafe(|| convert(file, wanted, canceller)))
        .unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

/// Refuses a zipped workbook if the parts that are read into memory are too large. It unpacks them
/// to find out, as the sizes that a zip file states may be false.
fn check_unpacked_size(file: &File) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(file) else { return Ok(()) };
    let mut room = limits::WORKBOOK_BYTES as u64;
    for position in 0..archive.len() {
        let Ok(part) = archive.by_index(position) else { continue };
        let name = String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase();
        let whole = ["sharedstrings.", "styles.", "workbook.", "content.xml", "manifest.xml"];
        if whole.iter().any(|it| name.contains(it)) {
            let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(unreadable)?;
            room = room.checked_sub(size).ok_or_else(|| {
                let most = limits::WORKBOOK_BYTES >> 20;
                Error::new(
                    ErrorKind::Limit,
                    format!("the workbook would take more than {most} MiB"),
                )
                .with_hint("save the sheet as CSV")
            })?;
        }
    }
    Ok(())
}

fn convert(file: &File, wanted: Option<&str>, canceller: &Canceller) -> Result<SheetAsCsv> {
    let mut workbook = calamine::open_workbook_auto_from_rs(file).map_err(|_| {
        Error::invalid("the file is not a workbook that can be read")
            .with_hint("unzip an archive first, and save a workbook without a password")
    })?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet
            && (sheet.visible == SheetVisible::Visible || wanted.is_some())
    });
    let names: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    let is_wanted =
        |name: &&String| wanted.is_none_or(|it| it.to_lowercase() == name.to_lowercase());
    let mut candidates = names.iter().filter(is_wanted).peekable();
    while let Some(name) = candidates.next() {
        let mut csv = CsvWriter::new()?;
        read_cells(&mut workbook, name, |place, value| {
            canceller.check().and_then(|()| csv.add(place, value))
        })?;
        if csv.line.is_empty() && candidates.peek().is_some() {
            continue;
        }
        let note = (wanted.is_none() && names.len() > 1).then(|| {
            format!(
                "Read {} of the sheets {}; -sheet names another.",
                listed([name]),
                listed(&names)
            )
        });
        return Ok(SheetAsCsv { width: csv.last_column as usize + 1, csv: csv.finish()?, note });
    }
    Err(Error::invalid(format!("the workbook has no sheet {:?}", wanted.unwrap_or_default()))
        .with_hint(format!("it has {}", listed(&names))))
}

/// Gives each cell of a sheet to `add`, with its row and its column.
fn read_cells(
    workbook: &mut Sheets<&File>,
    name: &str,
    mut add: impl FnMut((u32, u32), &Data) -> Result<()>,
) -> Result<()> {
    match workbook {
        Sheets::Xlsx(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
            while let Some(cell) = cells.next_cell().map_err(unreadable)? {
                add(cell.get_position(), &cell.get_value().clone().into())?;
            }
        }
        Sheets::Xlsb(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
            while let Some(cell) = cells.next_cell().map_err(unreadable)? {
                add(cell.get_position(), &cell.get_value().clone().into())?;
            }
        }
        _ => {
            let range = workbook.worksheet_range(name).map_err(unreadable)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                add((top + row as u32, left + column as u32), value)?;
            }
        }
    }
    Ok(())
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot read the workbook: {error}"))
}

/// Writes cells that come row by row, from left to right.
struct CsvWriter {
    out: BufWriter<File>,
    line: Vec<u8>,
    row: u32,
    /// The column that the end of `line` is in.
    column: u32,
    /// The last column that any row has used, up to which shorter ones are filled.
    last_column: u32,
}

impl CsvWriter {
    fn new() -> Result<Self> {
        let out = BufWriter::new(tempfile::tempfile()?);
        Ok(CsvWriter { out, line: Vec::new(), row: 0, column: 0, last_column: 0 })
    }

    fn add(&mut self, (row, column): (u32, u32), value: &Data) -> Result<()> {
        if *value == Data::Empty {
            return Ok(());
        }
        let is_taken = (row, column) == (self.row, self.column) && !self.line.is_empty();
        if (row, column) < (self.row, self.column) || is_taken {
            return Err(unreadable("its cells are out of order"));
        }
        let is_too_large = self.line.len() > limits::RECORD_BYTES;
        if row >= SHEET_ROWS || column as usize >= limits::CSV_CELLS || is_too_large {
            return Err(Error::new(ErrorKind::Limit, format!("row {row} is too large or too far")));
        }
        while self.row < row {
            self.end_row()?;
        }
        self.move_to(column);
        self.last_column = self.last_column.max(column);
        write_value(value, &mut self.line);
        Ok(())
    }

    fn move_to(&mut self, column: u32) {
        self.line.resize(self.line.len() + (column - self.column) as usize, b',');
        self.column = column;
    }

    fn end_row(&mut self) -> Result<()> {
        if !self.line.is_empty() {
            self.move_to(self.last_column);
        }
        self.line.push(b'\n');
        self.out.write_all(&self.line)?;
        self.line.clear();
        (self.row, self.column) = (self.row + 1, 0);
        Ok(())
    }

    fn finish(mut self) -> Result<File> {
        self.end_row()?;
        Ok(self.out.into_inner().map_err(std::io::IntoInnerError::into_error)?)
    }
}

fn write_value(value: &Data, out: &mut Vec<u8>) {
    match value {
        Data::String(text) if text.is_empty() => {}
        Data::String(text) => write_cell(Value::String(text), false, out),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            text::write(Value::Long(*number as i64), out);
        }
        Data::Float(number) => {
            text::write(Value::Double(*number), out);
            // As CSV, 1.250 might be read as 1250, but 1.2500 cannot.
            let is_ambiguous = matches!(out[..], [.., b'.', _, b'0'..=b'9', b'0'..=b'9']);
            out.extend(is_ambiguous.then_some(b'0').filter(|_| out[out.len() - 3] != b'E'));
        }
        Data::DateTime(time) => out.extend(time_text(time).as_bytes()),
        Data::DurationIso(text) if let Ok(duration) = text.parse::<SignedDuration>() => {
            out.extend(duration_text(duration.as_millis()).as_bytes());
        }
        other => out.extend(other.to_string().as_bytes()),
    }
}

/// A date with its time of day. A time alone is written as a duration.
fn time_text(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        return duration_text((time.as_f64() * 86_400_000.0).round() as i128);
    }
    let (year, month, day, hour, minute, second, millis) = time.to_ymd_hms_milli();
    let text =
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}");
    text.trim_end_matches(".000").trim_end_matches("T00:00:00").to_owned()
}

/// Text such as `26:30:00`.
fn duration_text(millis: i128) -> String {
    let (sign, millis) = (if millis < 0 { "-" } else { "" }, millis.unsigned_abs());
    let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
    let text = format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{:03}", millis % 1000);
    text.trim_end_matches(".000").to_owned()
}
