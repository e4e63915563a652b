//! How rows and errors are written. Everything here makes text; the shell decides where it goes.

mod csv;
mod finding;
pub mod report;
pub mod secrets;
mod style;
mod table;

pub use finding::{Finding, Severity};
pub use style::{Palette, Tone, escape_controls};

use crate::value::{Encoder, Field, Value, json};
use table::{TableLayout, TablePage};

/// A format for rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// One JSON object on each line.
    #[default]
    Json,
    /// Indented JSON.
    #[value(aliases = ["json -pretty", "json-pretty"])]
    Pretty,
    /// A table with a column for each field.
    Column,
    /// A small table for each row.
    Line,
    /// Comma-separated values without a header.
    Csv,
    /// Comma-separated values under a header, with formulas guarded.
    #[value(aliases = ["csv -header"])]
    CsvHeader,
    /// A Markdown table.
    Markdown,
}

/// The terminal that output goes to.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    /// Its width in columns.
    pub width: u16,
    /// Its colours.
    pub palette: Palette,
}

/// Where rows go.
#[derive(Clone, Copy, Debug)]
pub enum OutputTarget {
    /// To a terminal.
    Terminal(Screen),
    /// To a pipe or redirected standard output.
    Stream,
    /// To a named file, which a spreadsheet may open.
    File,
}

impl OutputTarget {
    fn screen(self) -> Option<Screen> {
        match self {
            OutputTarget::Terminal(screen) => Some(screen),
            OutputTarget::Stream | OutputTarget::File => None,
        }
    }
}

/// Writes the rows of one result.
pub struct RowWriter {
    format: RowFormatter,
    /// The colours of JSON rows.
    palette: Palette,
}

enum RowFormatter {
    Json,
    Pretty(Encoder),
    Csv(csv::Csv),
    Table(Box<TablePage>),
}

impl RowWriter {
    /// A writer for `mode`.
    #[inline]
    pub fn new(mode: Mode, target: OutputTarget) -> Self {
        let page = |layout| RowFormatter::Table(Box::new(TablePage::new(layout, target.screen())));
        let format = match mode {
            Mode::Json => RowFormatter::Json,
            Mode::Pretty => RowFormatter::Pretty(Encoder::default()),
            Mode::Csv => RowFormatter::Csv(csv::Csv::new(target, false)),
            Mode::CsvHeader => RowFormatter::Csv(csv::Csv::new(target, true)),
            Mode::Column => page(TableLayout::Columns),
            Mode::Line => page(TableLayout::Lines),
            Mode::Markdown => page(TableLayout::Markdown),
        };
        RowWriter { format, palette: target.screen().map(|it| it.palette).unwrap_or_default() }
    }

    /// Announces the fields that every row has. Those of a JSON collection have more.
    #[inline]
    pub fn begin(&mut self, columns: &[Field]) {
        if let RowFormatter::Csv(csv) = &mut self.format {
            csv.begin(columns);
        }
    }

    /// Appends a row to `out`. Table modes buffer rows until they have a page.
    #[inline]
    pub fn row<'a>(&mut self, row: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
        let start = out.len();
        match &mut self.format {
            RowFormatter::Json => {
                json::write_object(row, out, json::write);
                out.push(b'\n');
            }
            RowFormatter::Pretty(encoder) => write_pretty(row, encoder, out),
            RowFormatter::Csv(csv) => return csv.row(row, out),
            RowFormatter::Table(page) => return page.row(row, out),
        }
        if self.palette.coloured {
            let plain = out.split_off(start);
            out.extend(self.palette.paint_json(&String::from_utf8_lossy(&plain)).bytes());
        }
    }

    /// Appends the buffered rows.
    #[inline]
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        match &mut self.format {
            RowFormatter::Table(page) => page.finish(out),
            RowFormatter::Csv(csv) => csv.write_header(false, out),
            RowFormatter::Json | RowFormatter::Pretty(_) => {}
        }
    }
}

fn write_pretty<'a>(
    fields: impl Iterator<Item = (&'a str, Value<'a>)>,
    encoder: &mut Encoder,
    out: &mut Vec<u8>,
) {
    encoder.clear();
    let record = encoder.begin_record();
    encoder.fill(record, fields);
    json::write_pretty(encoder.view(), out);
    out.extend_from_slice(b"\n\n");
}
