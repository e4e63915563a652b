//! Rows as Oracle's shell writes CSV: no header, text always quoted, NULL as an empty cell.

use super::{harmless, write_object};
use crate::value::{Value, json, text};

pub(super) struct Csv {
    /// How many fields every row has. Any further ones go into one last cell as a JSON object, so
    /// that a column means the same in every row.
    pub columns: usize,
    on_terminal: bool,
    scratch: Vec<u8>,
}

impl Csv {
    pub fn new(on_terminal: bool) -> Self {
        Csv { columns: usize::MAX, on_terminal, scratch: Vec::new() }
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
            self.quote_json(|json| write_object(others, json), out);
        }
        out.push(b'\n');
    }

    fn cell(&mut self, value: Value<'_>, out: &mut Vec<u8>) {
        match value {
            Value::Empty | Value::Null => {}
            Value::String(text) if self.on_terminal => quote(harmless(text).as_bytes(), out),
            Value::String(text) | Value::Enum(_, text) => quote(text.as_bytes(), out),
            _ if value.is_container() => self.quote_json(|json| json::write(value, json), out),
            _ => text::write(value, out),
        }
    }

    fn quote_json(&mut self, write: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
        self.scratch.clear();
        write(&mut self.scratch);
        quote(&self.scratch, out);
    }
}

fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut copied = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        // The quote ends this piece and starts the next, which doubles it.
        out.extend_from_slice(&text[copied..=quote]);
        copied = quote;
    }
    out.extend_from_slice(&text[copied..]);
    out.push(b'"');
}
