//! Rows as drawn tables, a page at a time, so that a result of any size streams.

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{Attribute, Cell, CellAlignment, ColumnConstraint, ContentArrangement, Table};
use indexmap::IndexSet;

use super::{Screen, harmless};
use crate::value::{Value, json, text};

/// A page is drawn once it has this many rows, or this many bytes of text.
const PAGE_ROWS: usize = 1000;
const PAGE_BYTES: usize = 1 << 20;

/// A nested value whose compact JSON is longer than this is spread over several lines.
const COMPACT_BYTES: usize = 48;

/// A column is not wrapped narrower than this. If the columns then do not fit, rows are drawn one
/// by one.
const NARROWEST: u16 = 12;

/// The blanks and the rule that each column adds to its text.
const COLUMN_FRAME: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Columns,
    Lines,
}

/// The rows that wait to be drawn.
pub(super) struct Page {
    layout: Layout,
    screen: Option<Screen>,
    /// Every field name seen on this page. The rows of a JSON collection differ in theirs.
    names: IndexSet<String>,
    /// The cells of each row, by position in `names`.
    rows: Vec<Vec<Option<Cell>>>,
    bytes: usize,
    rows_drawn: u64,
}

impl Page {
    pub fn new(layout: Layout, screen: Option<Screen>) -> Self {
        Page { layout, screen, names: IndexSet::new(), rows: Vec::new(), bytes: 0, rows_drawn: 0 }
    }

    pub fn row<'a>(&mut self, row: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
        let mut cells = Vec::with_capacity(self.names.len());
        for (name, value) in row {
            let position = self.position(name, cells.len());
            if position >= cells.len() {
                cells.resize(position + 1, None);
            }
            cells[position] = Some(self.cell(value));
        }
        self.bytes += cells.len() * size_of::<Cell>();
        self.rows.push(cells);
        if self.rows.len() >= PAGE_ROWS || self.bytes >= PAGE_BYTES {
            self.draw(out);
        }
    }

    fn position(&mut self, name: &str, likely: usize) -> usize {
        match self.names.get_index(likely) {
            Some(known) if known == name => likely,
            _ => self.names.insert_full(name.to_owned()).0,
        }
    }

    fn cell(&mut self, value: Value<'_>) -> Cell {
        let text = cell_text(value);
        self.bytes += text.len();
        let cell = Cell::new_owned(text);
        match value {
            _ if value.is_nothing() => cell.add_attribute(Attribute::Dim),
            _ if value.is_numeric() => cell.set_alignment(CellAlignment::Right),
            _ => cell,
        }
    }

    /// Appends the waiting rows to `out`.
    pub fn draw(&mut self, out: &mut Vec<u8>) {
        let rows = std::mem::take(&mut self.rows);
        if self.layout == Layout::Columns && self.screen.is_some() && !self.fits(&rows) {
            self.layout = Layout::Lines;
        }
        let first = self.rows_drawn;
        self.rows_drawn += rows.len() as u64;
        match self.layout {
            Layout::Columns if rows.is_empty() => {}
            Layout::Columns => write_table(&self.columns(rows), out),
            Layout::Lines => {
                for (number, row) in (first..).zip(rows) {
                    out.extend_from_slice(format!("> Row {number}\n").as_bytes());
                    write_table(&self.lines(row), out);
                }
            }
        }
        self.names.clear();
        self.bytes = 0;
    }

    fn fits(&self, rows: &[Vec<Option<Cell>>]) -> bool {
        let needed = self.names.iter().enumerate().map(|(position, name)| {
            let cells = rows.iter().filter_map(|row| row.get(position)?.as_ref());
            let widest = cells.map(|cell| console::measure_text_width(&cell.content())).max();
            let heading = console::measure_text_width(name);
            widest.unwrap_or(0).max(heading).min(NARROWEST.into()) + COLUMN_FRAME
        });
        self.screen.is_none_or(|screen| needed.sum::<usize>() < screen.width.into())
    }

    fn columns(&self, rows: Vec<Vec<Option<Cell>>>) -> Table {
        let mut table = self.empty_table();
        table.set_header(self.names.iter().map(|name| heading(name)));
        let filled = |cell: Option<Cell>| cell.unwrap_or_else(|| Cell::new(""));
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(filled)));
        table
    }

    fn lines(&self, row: Vec<Option<Cell>>) -> Table {
        let mut table = self.empty_table();
        table.add_rows(self.names.iter().zip(row).filter_map(|(name, cell)| {
            Some([heading(name), cell?.set_alignment(CellAlignment::Left)])
        }));
        if let Some(names) = table.column_mut(0).filter(|_| self.screen.is_some()) {
            let half = comfy_table::Width::Percentage(50);
            names.set_constraint(ColumnConstraint::UpperBoundary(half));
        }
        table
    }

    fn empty_table(&self) -> Table {
        let mut table = Table::new();
        table.load_style(UTF8_FULL_CONDENSED).force_no_tty();
        if let Some(screen) = self.screen {
            table.set_width(screen.width).set_content_arrangement(ContentArrangement::Dynamic);
            if screen.palette.coloured {
                table.enforce_styling();
            }
        }
        table
    }
}

fn write_table(table: &Table, out: &mut Vec<u8>) {
    for line in table.lines() {
        out.extend_from_slice(line.as_bytes());
        out.push(b'\n');
    }
}

fn heading(name: &str) -> Cell {
    Cell::new_owned(aligned_text(name)).add_attribute(Attribute::Bold)
}

fn cell_text(value: Value<'_>) -> String {
    let mut out = Vec::new();
    match value {
        Value::Null => return "NULL".to_owned(),
        Value::String(text) | Value::Enum(_, text) if is_ambiguous(text) => {
            json::write_string(text, &mut out);
        }
        Value::String(text) => return aligned_text(text),
        _ => text::write(value, &mut out),
    }
    if value.is_container() && out.len() > COMPACT_BYTES {
        out.clear();
        json::write_pretty(value, &mut out);
    }
    String::from_utf8(out).unwrap_or_default()
}

/// Whether `text` would be taken for a null, or for a string that was quoted because of that.
fn is_ambiguous(text: &str) -> bool {
    matches!(text.trim().trim_matches('"'), "NULL" | "null")
}

/// A tab has no width of its own, so it would break the columns.
fn aligned_text(text: &str) -> String {
    harmless(text).replace('\t', "\\t")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Palette;

    fn drawn(width: u16, row: &[(&str, Value<'_>)]) -> String {
        let screen = Screen { width, palette: Palette::default() };
        let (mut page, mut out) = (Page::new(Layout::Columns, Some(screen)), Vec::new());
        page.row(row.iter().copied(), &mut out);
        page.draw(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn wide_text_is_wrapped_to_the_screen_and_stays_aligned() {
        let text = "東京都千代田区 and more ".repeat(9);
        let table = drawn(40, &[("k", Value::Integer(1)), ("住所", Value::String(&text))]);
        let widths: IndexSet<_> = table.lines().map(console::measure_text_width).collect();
        assert_eq!(widths.len(), 1, "{table}");
        assert!(widths[0] <= 40, "{table}");
    }

    #[test]
    fn too_many_columns_are_drawn_as_lines() {
        let names = ["first_column", "second_column", "third_column", "fourth_column"];
        let table = drawn(40, &names.map(|name| (name, Value::Integer(1))));
        assert!(table.starts_with("> Row 0\n"), "{table}");
        assert!(table.contains("│ fourth_column ┆ 1 │"), "{table}");
    }
}
