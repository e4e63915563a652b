//! Rows as Oracle's shell writes CSV: no header, text always quoted, NULL as an empty cell.

use super::{Target, harmless, write_object};
use crate::transfer::{write_cell, write_json_cell};
use crate::value::Value;

pub(super) struct Csv {
    /// How many fields every row has. Any further ones go into one last cell as a JSON object, so
    /// that a column means the same in every row.
    pub columns: usize,
    target: Target,
}

impl Csv {
    pub fn new(target: Target) -> Self {
        Csv { columns: usize::MAX, target }
    }

    pub fn row<'a>(
        &mut self,
        mut row: impl Iterator<Item = (&'a str, Value<'a>)>,
        out: &mut Vec<u8>,
    ) {
        for (position, (_, value)) in row.by_ref().take(self.columns).enumerate() {
            if position > 0 {
                out.push(b',');
            }
            self.cell(value, out);
        }
        let mut others = row.peekable();
        if others.peek().is_some() {
            out.push(b',');
            write_json_cell(|json| write_object(others, json), out);
        }
        out.push(b'\n');
    }

    fn cell(&self, value: Value<'_>, out: &mut Vec<u8>) {
        match value {
            Value::String(text) if matches!(self.target, Target::Terminal(_)) => {
                write_cell(Value::String(&harmless(text)), false, out);
            }
            _ => write_cell(value, matches!(self.target, Target::File), out),
        }
    }
}
