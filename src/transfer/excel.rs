//! Reads a sheet of a workbook by way of CSV, so that its titles, headings and types are found as
//! those of any CSV file are.

use std::fs::File;
use std::io::{BufWriter, Write};

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets};

use super::names::listed;
use super::write_cell;
use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Value, text};

/// The most rows that a sheet has in Excel.
const SHEET_ROWS: u32 = 1 << 20;

/// The sheet called `wanted`, or else the first, as a temporary file. Also gives a note if there
/// were others to choose from.
pub(super) fn to_csv(
    file: &File,
    wanted: Option<&str>,
    canceller: &Canceller,
) -> Result<(File, Option<String>)> {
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
    let name = names.iter().find(is_wanted).ok_or_else(|| {
        Error::invalid(format!("the workbook has no sheet {:?}", wanted.unwrap_or_default()))
            .with_hint(format!("it has {}", listed(&names)))
    })?;
    let mut csv = CsvWriter::new()?;
    if let Sheets::Xlsx(workbook) = &mut workbook {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            canceller.check()?;
            csv.add(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = workbook.worksheet_range(name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            canceller.check()?;
            csv.add((top + row as u32, left + column as u32), value)?;
        }
    }
    let note = (wanted.is_none() && names.len() > 1)
        .then(|| format!("Read the first of the sheets {}; -sheet names another.", listed(&names)));
    Ok((csv.finish()?, note))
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
        other => out.extend(other.to_string().as_bytes()),
    }
}

/// A date with its time of day. A time alone, or a duration, is text such as `26:30:00`.
fn time_text(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let millis = (time.as_f64().abs() * 86_400_000.0).round() as u64;
        let (sign, seconds) = (if time.as_f64() < 0.0 { "-" } else { "" }, millis / 1000);
        let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
        let text =
            format!("{sign}{hours:02}:{minutes:02}:{:02}.{:03}", seconds % 60, millis % 1000);
        return text.trim_end_matches(".000").to_owned();
    }
    let (year, month, day, hour, minute, second, millis) = time.to_ymd_hms_milli();
    let text =
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}");
    text.trim_end_matches(".000").trim_end_matches("T00:00:00").to_owned()
}
