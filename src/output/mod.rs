//! How rows and errors are written. Everything here makes text; the shell decides where it goes.

mod csv;
pub mod report;
pub mod secrets;
mod style;
mod table;

pub use style::{Palette, Tone, harmless};

use crate::value::{Encoder, Value, json};
use table::{Layout, Page};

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
pub enum Target {
    /// To a person.
    Terminal(Screen),
    /// To whatever reads standard output.
    Stream,
    /// To a named file, which a spreadsheet may open.
    File,
}

impl Target {
    fn screen(self) -> Option<Screen> {
        match self {
            Target::Terminal(screen) => Some(screen),
            Target::Stream | Target::File => None,
        }
    }
}

/// Writes the rows of one result.
pub struct RowWriter {
    format: Format,
}

enum Format {
    Json,
    Pretty(Encoder),
    Csv(csv::Csv),
    Table(Box<Page>),
}

impl RowWriter {
    /// A writer for `mode`. It asks for the target only if the mode depends on it.
    #[inline]
    pub fn new(mode: Mode, target: impl FnOnce() -> Target) -> Self {
        let format = match mode {
            Mode::Json => Format::Json,
            Mode::Pretty => Format::Pretty(Encoder::default()),
            Mode::Csv => Format::Csv(csv::Csv::new(target())),
            Mode::Column => Format::Table(Box::new(Page::new(Layout::Columns, target().screen()))),
            Mode::Line => Format::Table(Box::new(Page::new(Layout::Lines, target().screen()))),
        };
        RowWriter { format }
    }

    /// Announces how many fields every row has. Those of a JSON collection have more.
    #[inline]
    pub fn begin(&mut self, columns: usize) {
        if let Format::Csv(csv) = &mut self.format {
            csv.columns = columns;
        }
    }

    /// Appends a row to `out`. A table keeps rows back until it has a page of them.
    #[inline]
    pub fn row<'a>(&mut self, row: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
        match &mut self.format {
            Format::Json => {
                write_object(row, out);
                out.push(b'\n');
            }
            Format::Pretty(encoder) => write_pretty(row, encoder, out),
            Format::Csv(csv) => csv.row(row, out),
            Format::Table(page) => page.row(row, out),
        }
    }

    /// Appends the rows that were kept back.
    #[inline]
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if let Format::Table(page) = &mut self.format {
            page.draw(out);
        }
    }
}

#[inline]
fn write_object<'a>(fields: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
    out.push(b'{');
    for (position, (name, value)) in fields.enumerate() {
        if position > 0 {
            out.push(b',');
        }
        json::write_string(name, out);
        out.push(b':');
        json::write(value, out);
    }
    out.push(b'}');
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
