//! A table for a pipe or a file, which has no width to fit. Its cells are only padded, which takes
//! a tenth of the time of [fitting](super::fitted) them.

use super::{Cell, Grid, is_plain};

/// The left end, the filling, the joints and the right end of a rule.
type Rule = [&'static str; 4];

const TOP: Rule = ["┌", "─", "┬", "┐\n"];
const BELOW_HEADER: Rule = ["╞", "═", "╪", "╡\n"];
const BOTTOM: Rule = ["└", "─", "┴", "┘\n"];

/// Draws tables. Reuse one to save its allocations.
#[derive(Default)]
pub(super) struct Pen {
    widths: Vec<usize>,
    /// For each cell of a row, where its next line starts.
    starts: Vec<usize>,
}

impl Pen {
    pub fn draw(&mut self, grid: Grid<'_>, out: &mut Vec<u8>) {
        self.widths.clear();
        self.widths.resize(grid.columns, 1);
        let mut are_plain = true;
        for (column, cell) in (0..grid.columns).cycle().zip(grid.cells) {
            let widest = if is_plain(cell.text) {
                cell.text.len()
            } else {
                are_plain = false;
                cell.text.split('\n').map(width).max().unwrap_or(0)
            };
            self.widths[column] = self.widths[column].max(widest);
        }
        self.rule(TOP, out);
        for (position, row) in grid.cells.chunks(grid.columns).enumerate() {
            if are_plain {
                line(grid, row, &self.widths, |_, text| (text, text.len()), out);
            } else {
                self.tall_row(grid, row, out);
            }
            if position == 0 && grid.has_header {
                self.rule(BELOW_HEADER, out);
            }
        }
        self.rule(BOTTOM, out);
    }

    fn tall_row(&mut self, grid: Grid<'_>, row: &[Cell<'_>], out: &mut Vec<u8>) {
        self.starts.clear();
        self.starts.resize(row.len(), 0);
        while row.iter().zip(&self.starts).any(|(cell, start)| *start <= cell.text.len()) {
            let next_line = |column: usize, text| {
                let rest = str::get(text, self.starts[column]..).unwrap_or_default();
                let part = rest.split('\n').next().unwrap_or_default();
                self.starts[column] += part.len() + 1;
                (part, width(part))
            };
            line(grid, row, &self.widths, next_line, out);
        }
    }

    #[inline(always)]
    fn rule(&self, [left, filling, joint, right]: Rule, out: &mut Vec<u8>) {
        for (column, width) in self.widths.iter().enumerate() {
            out.extend_from_slice(if column == 0 { left } else { joint }.as_bytes());
            (0..width + 2).for_each(|_| out.extend_from_slice(filling.as_bytes()));
        }
        out.extend_from_slice(right.as_bytes());
    }
}

/// Appends one line of a row. `part` takes from a cell's text what is on it, with its width.
#[inline]
fn line<'t>(
    grid: Grid<'_>,
    row: &[Cell<'t>],
    widths: &[usize],
    mut part: impl FnMut(usize, &'t str) -> (&'t str, usize),
    out: &mut Vec<u8>,
) {
    for (column, (cell, room)) in row.iter().zip(widths).enumerate() {
        out.extend_from_slice(if column == 0 { "│" } else { "┆" }.as_bytes());
        let ((text, width), start) = (part(column, cell.text), out.len());
        let blanks = room.saturating_sub(width);
        out.resize(start + text.len() + blanks + 2, b' ');
        let indent = 1 + if grid.is_right_aligned(*cell) { blanks } else { 0 };
        out[start + indent..][..text.len()].copy_from_slice(text.as_bytes());
    }
    out.extend_from_slice("│\n".as_bytes());
}

fn width(line: &str) -> usize {
    if is_plain(line) { line.len() } else { console::measure_text_width(line) }
}
