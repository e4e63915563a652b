//! Rows as Oracle's shell writes CSV: text always quoted, NULL as an empty cell.

use super::{OutputTarget, escape_controls};
use crate::transfer::{OTHER_FIELDS, write_cell, write_json_cell};
use crate::value::{Field, Value, json};

pub(super) struct Csv {
    /// How many fields every row has. Any further ones go into one last cell as a JSON object, so
    /// that a column means the same in every row.
    columns: usize,
    target: OutputTarget,
    has_header: bool,
    /// The header, until it is written. It waits for the first row, which shows whether the extra
    /// cell is needed.
    headings: Option<Vec<String>>,
    has_last_heading: bool,
}

impl Csv {
    pub fn new(target: OutputTarget, has_header: bool) -> Self {
        Csv { columns: usize::MAX, target, has_header, headings: None, has_last_heading: false }
    }

    pub fn begin(&mut self, columns: &[Field]) {
        self.columns = columns.len();
        self.headings = self.has_header.then(|| columns.iter().map(|it| it.name.clone()).collect());
    }

    pub fn row<'a>(&mut self, row: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
        if self.headings.is_none() {
            return self.write_row(row, out);
        }
        let row: Vec<_> = row.collect();
        self.write_header(row.len() > self.columns, out);
        self.write_row(row.into_iter(), out);
    }

    /// Appends the header, if it has not been written yet.
    pub fn write_header(&mut self, has_other_fields: bool, out: &mut Vec<u8>) {
        let Some(headings) = self.headings.take() else { return };
        let last = has_other_fields.then_some(OTHER_FIELDS);
        self.write_cells(headings.iter().map(String::as_str).chain(last).map(Value::String), out);
        out.push(b'\n');
        self.has_last_heading = has_other_fields;
    }

    fn write_row<'a>(
        &self,
        mut row: impl Iterator<Item = (&'a str, Value<'a>)>,
        out: &mut Vec<u8>,
    ) {
        self.write_cells(row.by_ref().take(self.columns).map(|(_, value)| value), out);
        let mut others = row.peekable();
        if others.peek().is_some() {
            out.push(b',');
            write_json_cell(|text| json::write_object(others, text, json::write), out);
        } else if self.has_last_heading {
            out.push(b',');
        }
        out.push(b'\n');
    }

    fn write_cells<'a>(&self, values: impl Iterator<Item = Value<'a>>, out: &mut Vec<u8>) {
        // Output with a header is meant for a spreadsheet, even if it goes through a pipe.
        let is_guarded = self.has_header || matches!(self.target, OutputTarget::File);
        for (position, value) in values.enumerate() {
            if position > 0 {
                out.push(b',');
            }
            match value {
                Value::String(text) if matches!(self.target, OutputTarget::Terminal(_)) => {
                    write_cell(Value::String(&escape_controls(text)), is_guarded, out);
                }
                _ => write_cell(value, is_guarded, out),
            }
        }
    }
}
