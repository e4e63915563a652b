//! Rows as drawn tables, a page at a time, so that a result of any size streams.

mod fitted;
mod markdown;
mod padded;

use std::ops::Range;

use indexmap::IndexSet;

use super::{Screen, escape_controls};
use crate::value::{Value, json, text};

/// A page is drawn once it has this many rows, or this many bytes of text.
const PAGE_ROWS: usize = 1000;
const PAGE_BYTES: usize = 1 << 20;

/// A nested value whose compact JSON is longer than this is spread over several lines.
const COMPACT_BYTES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableLayout {
    Columns,
    Lines,
    Markdown,
}

/// What a cell holds, which decides its look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CellKind {
    Heading,
    Number,
    Nothing,
    Other,
}

#[derive(Clone, Copy, Debug)]
struct GridCell<'t> {
    text: &'t str,
    kind: CellKind,
}

/// One table.
#[derive(Clone, Copy, Debug)]
struct Grid<'g> {
    /// Row after row.
    cells: &'g [GridCell<'g>],
    columns: usize,
    /// Whether the headings are in the first row, rather than in the first column.
    has_header: bool,
}

/// A buffered cell.
struct BufferedCell {
    /// Its position in the page's names.
    column: usize,
    text: Range<usize>,
    kind: CellKind,
}

/// The buffered rows.
pub(super) struct TablePage {
    layout: TableLayout,
    screen: Option<Screen>,
    /// Every field name seen on this page. The rows of a JSON collection differ in theirs.
    names: IndexSet<String>,
    cells: Vec<BufferedCell>,
    /// The cells of each row.
    rows: Vec<Range<usize>>,
    text: Vec<u8>,
    rows_drawn: u64,
    markdown: markdown::Markdown,
}

impl TablePage {
    pub fn new(layout: TableLayout, screen: Option<Screen>) -> Self {
        let (names, cells, rows, text, markdown) = Default::default();
        TablePage { layout, screen, names, cells, rows, text, rows_drawn: 0, markdown }
    }

    pub fn row<'a>(&mut self, row: impl Iterator<Item = (&'a str, Value<'a>)>, out: &mut Vec<u8>) {
        let first = self.cells.len();
        for (likely, (name, value)) in row.enumerate() {
            let (column, start) = (self.position(name, likely), self.text.len());
            write_cell_text(value, self.layout, &mut self.text);
            let kind = match value {
                _ if value.is_nothing() => CellKind::Nothing,
                _ if value.is_numeric() => CellKind::Number,
                _ => CellKind::Other,
            };
            self.cells.push(BufferedCell { column, text: start..self.text.len(), kind });
        }
        self.cells[first..].sort_by_key(|cell| cell.column);
        self.rows.push(first..self.cells.len());
        let bytes =
            self.text.len() + self.rows.len() * self.names.len() * size_of::<GridCell<'_>>();
        if self.rows.len() >= PAGE_ROWS || bytes >= PAGE_BYTES {
            self.draw(out);
        }
    }

    fn position(&mut self, name: &str, likely: usize) -> usize {
        match self.names.get_index(likely) {
            Some(known) if known == name => likely,
            _ => self.names.insert_full(name.to_owned()).0,
        }
    }

    /// Appends the last rows to `out`.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.draw(out);
        self.markdown.finish(out);
    }

    /// Appends the buffered rows to `out`.
    fn draw(&mut self, out: &mut Vec<u8>) {
        let text = str::from_utf8(&self.text).unwrap_or_default();
        let cell = |it: &BufferedCell| GridCell {
            text: text.get(it.text.clone()).unwrap_or_default(),
            kind: it.kind,
        };
        let mut names = vec![Vec::new(); self.names.len()];
        self.names.iter().zip(&mut names).for_each(|(name, out)| write_aligned(name, out));
        let heading =
            |name| GridCell { text: str::from_utf8(name).unwrap_or(""), kind: CellKind::Heading };
        let headings: Vec<_> = names.iter().map(|name| heading(name)).collect();
        let (columns, rows) = (headings.len(), self.rows.iter().map(|it| &self.cells[it.clone()]));
        let mut pen = padded::TableRenderer::default();
        let mut draw = |grid: Grid<'_>, out: &mut Vec<u8>| match self.screen {
            Some(screen) => fitted::draw(grid, screen, out),
            None => pen.draw(grid, out),
        };
        if self.layout != TableLayout::Lines && columns > 0 {
            let mut cells = headings.clone();
            for row in rows.clone() {
                let first = cells.len();
                cells.resize(first + columns, GridCell { text: "", kind: CellKind::Nothing });
                row.iter().for_each(|waiting| cells[first + waiting.column] = cell(waiting));
            }
            let grid = Grid { cells: &cells, columns, has_header: true };
            if self.layout == TableLayout::Markdown {
                self.markdown.draw(grid, out);
            } else if !draw(grid, out) {
                self.layout = TableLayout::Lines;
            }
        }
        if self.layout == TableLayout::Lines {
            let mut cells = Vec::new();
            for (number, row) in (self.rows_drawn..).zip(rows) {
                out.extend_from_slice(b"> Row ");
                out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                out.push(b'\n');
                cells.clear();
                cells.extend(row.iter().flat_map(|it| [headings[it.column], cell(it)]));
                draw(Grid { cells: &cells, columns: 2, has_header: false }, out);
            }
        }
        self.rows_drawn += self.rows.len() as u64;
        self.names.clear();
        self.cells.clear();
        self.rows.clear();
        self.text.clear();
    }
}

impl Grid<'_> {
    /// Numbers are right-aligned when they form a column.
    fn is_right_aligned(self, cell: GridCell<'_>) -> bool {
        self.has_header && cell.kind == CellKind::Number
    }
}

fn write_cell_text(value: Value<'_>, layout: TableLayout, out: &mut Vec<u8>) {
    let start = out.len();
    match value {
        Value::Null => out.extend_from_slice(b"NULL"),
        Value::String(text) | Value::Enum(_, text) if is_ambiguous(text) => {
            json::write_string(text, out);
        }
        Value::String(text) => write_aligned(text, out),
        _ => text::write(value, out),
    }
    if value.is_container() && out.len() - start > COMPACT_BYTES && layout != TableLayout::Markdown
    {
        out.truncate(start);
        json::write_pretty(value, out);
    }
}

/// Whether `text` would be taken for a null, or for a string that was quoted because of that.
fn is_ambiguous(text: &str) -> bool {
    matches!(text.trim().trim_matches('"'), "NULL" | "null")
}

/// A tab has no width of its own, so it would break the columns.
fn write_aligned(text: &str, out: &mut Vec<u8>) {
    if is_plain(text) {
        out.extend_from_slice(text.as_bytes());
    } else {
        out.extend_from_slice(escape_controls(text).replace('\t', "\\t").as_bytes());
    }
}

/// Whether each byte of `text` takes one column.
#[inline]
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// The columns that one line takes on a terminal.
fn width(line: &str) -> usize {
    if is_plain(line) { line.len() } else { console::measure_text_width(line) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::output::Palette;
    use crate::value::OwnedValue;

    fn screen(width: u16) -> Option<Screen> {
        Some(Screen { width, palette: Palette::default() })
    }

    fn drawn(width: u16, row: &[(&str, Value<'_>)]) -> String {
        let (mut page, mut out) = (TablePage::new(TableLayout::Columns, screen(width)), Vec::new());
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
    fn wrapped_json_keeps_its_indentation() {
        let json = r#"{"order": {"note": "leave it at the back door of the house", "n": 1}}"#;
        let json = OwnedValue::from_json(json).unwrap();
        let table = drawn(40, &[("k", Value::Integer(1)), ("j", json.get())]);
        let lines = "\
│   ┆     \"note\" : \"leave it at the   │
│   ┆       back door of the house\"   │
";
        let unpadded = |text: &str| {
            text.lines().map(|it| it.trim_end_matches([' ', '│']).to_owned() + "\n").collect()
        };
        let (table, lines): (String, String) = (unpadded(&table), unpadded(lines));
        assert!(table.contains(&lines), "{table}");
    }

    /// The table of `rows` as a pipe gets it.
    fn piped(layout: TableLayout, rows: &[Vec<String>]) -> String {
        let (mut page, mut out) = (TablePage::new(layout, None), Vec::new());
        for row in rows {
            let names: Vec<_> = (0..row.len()).map(|column| format!("c{column}")).collect();
            page.row(
                names.iter().zip(row).map(|(it, text)| (&**it, Value::String(text))),
                &mut out,
            );
        }
        page.draw(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn padding_stays_in_proportion_to_the_text() {
        let (long, tall) = ("x".repeat(30_000), "y\n".repeat(10_000));
        let short = || String::from("z");
        let long_and_tall = vec![vec![long.clone(), tall.clone()]];
        let one_long_row = [vec![vec![short()]; 900], vec![vec![long.clone()]]].concat();
        let tall_among_many = vec![[vec![short(); 1000], vec![tall, long.clone()]].concat()];
        for rows in [long_and_tall, one_long_row, tall_among_many] {
            for layout in [TableLayout::Columns, TableLayout::Lines] {
                let table = piped(layout, &rows);
                assert!(table.len() < 1 << 20, "{} bytes", table.len());
                assert!(table.contains(&long));
                assert_eq!(table.matches('y').count(), rows.concat().concat().matches('y').count());
            }
        }
    }

    #[test]
    fn too_many_columns_are_drawn_as_lines() {
        let names = ["first_column", "second_column", "third_column", "fourth_column"];
        let table = drawn(40, &names.map(|name| (name, Value::Integer(1))));
        assert!(table.starts_with("> Row 0\n"), "{table}");
        assert!(table.contains("│ fourth_column ┆ 1 │"), "{table}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pipe_gets_the_table_that_a_wide_terminal_shows(
            rows in prop::collection::vec(
                prop::collection::btree_map("[ab東]{0,2}", "([0-9]{1,4}|[x é東😀\u{301}\n\t\x1b]{0,6})", 1..4),
                1..4,
            ),
            layout in any::<bool>(),
        ) {
            let [piped, shown] = [None, screen(900)].map(|screen| {
                let layout = if layout { TableLayout::Columns } else { TableLayout::Lines };
                let (mut page, mut out) = (TablePage::new(layout, screen), Vec::new());
                for row in &rows {
                    page.row(row.iter().map(|(name, text)| {
                        (name.as_str(), text.parse().map_or(Value::String(text), Value::Integer))
                    }), &mut out);
                }
                page.draw(&mut out);
                String::from_utf8(out).unwrap()
            });
            prop_assert_eq!(piped, shown);
        }
    }
}
