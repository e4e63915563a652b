//! A table in GitHub's Markdown, in which users' text is never read as markup.

use super::{CellKind, Grid, width};

/// Longer cells overflow their column instead of widening it.
const WIDEST_PADDED: usize = 40;

/// The pages of one result, which are one table for as long as their columns are the same.
#[derive(Default)]
pub(super) struct Markdown {
    headings: Vec<String>,
}

impl Markdown {
    pub fn draw(&mut self, grid: Grid<'_>, out: &mut Vec<u8>) {
        let texts: Vec<String> = grid.cells.iter().map(|cell| escaped(cell.text)).collect();
        let layout = |column: usize| {
            let widths = texts[column..].iter().step_by(grid.columns).map(|text| width(text));
            let mut kinds = grid.cells[column..].iter().step_by(grid.columns).map(|it| it.kind);
            let is_numeric = kinds.clone().any(|kind| kind == CellKind::Number)
                && !kinds.any(|kind| kind == CellKind::Other);
            (widths.filter(|it| *it <= WIDEST_PADDED).fold(3, usize::max), is_numeric)
        };
        let columns: Vec<_> = (0..grid.columns).map(layout).collect();
        let (headings, rows) = texts.split_at(grid.columns);
        if self.headings != headings {
            self.finish(out);
            self.headings = headings.to_vec();
            let rule = |&(width, is_numeric): &(usize, bool)| {
                "-".repeat(width - 1) + if is_numeric { ":" } else { "-" }
            };
            line(headings, &columns, out);
            line(&columns.iter().map(rule).collect::<Vec<_>>(), &columns, out);
        }
        rows.chunks(grid.columns).for_each(|row| line(row, &columns, out));
    }

    /// Ends the table with an empty line, without which the next line would be a row of it.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if !std::mem::take(&mut self.headings).is_empty() {
            out.push(b'\n');
        }
    }
}

/// Appends a row. Each of the `columns` has a width, and may be aligned on the right.
fn line(texts: &[String], columns: &[(usize, bool)], out: &mut Vec<u8>) {
    for (text, &(room, is_right)) in texts.iter().zip(columns) {
        let blanks = " ".repeat(room.saturating_sub(width(text)));
        let padded = if is_right { [&blanks, text] } else { [text, &blanks] };
        out.extend_from_slice(format!("| {}{} ", padded[0], padded[1]).as_bytes());
    }
    out.extend_from_slice(b"|\n");
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        match character {
            '\n' => out.push_str("<br>"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            // Inside a word, as in user_id, an underscore is not markup.
            '_' if text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric) =>
            {
                out.push('_');
            }
            '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}
