//! A table for a pipe or a file, which has no width to fit. Its cells are only padded, which takes
//! a tenth of the time of [fitting](super::fitted) them.

use super::{Grid, GridCell, is_plain, width};
use crate::describe::wrapping::COLUMN_FRAME;

/// The left end, fill, junction and right end of a horizontal border.
type Border = [&'static str; 4];

const TOP: Border = ["┌", "─", "┬", "┐\n"];
const BELOW_HEADER: Border = ["╞", "═", "╪", "╡\n"];
const BOTTOM: Border = ["└", "─", "┴", "┘\n"];

/// Padding multiplies the longest line by the number of lines. The padded table may have this many
/// characters, or a fixed multiple of its text.
const SMALL_TABLE: usize = 1 << 20;
const MOST_GROWTH: usize = 16;

/// In a table that would exceed that, lines longer than this overflow their column.
const WIDEST_PADDED: usize = 120;

/// Draws tables. Reuse one to save its allocations.
#[derive(Default)]
pub(super) struct TableRenderer {
    widths: Vec<usize>,
    /// For each cell of a row, where its next line starts.
    starts: Vec<usize>,
}

impl TableRenderer {
    /// Draws `grid`, unless tall cells among many columns would make it mostly blank. Returns
    /// whether it did.
    pub fn draw(&mut self, grid: Grid<'_>, out: &mut Vec<u8>) -> bool {
        let are_plain = self.measure(grid, usize::MAX);
        let rows = grid.cells.len() / grid.columns;
        let lines = if are_plain { rows } else { height(grid) };
        if self.is_excessive(lines, grid) {
            self.measure(grid, WIDEST_PADDED);
            if grid.has_header && self.is_excessive(lines - rows, grid) {
                return false;
            }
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
        true
    }

    /// Gives each column the width of its longest line within `limit`. Returns whether every cell
    /// is one line of ASCII.
    #[inline]
    fn measure(&mut self, grid: Grid<'_>, limit: usize) -> bool {
        self.widths.clear();
        self.widths.resize(grid.columns, 1);
        let mut are_plain = true;
        for (column, cell) in (0..grid.columns).cycle().zip(grid.cells) {
            let widest = if is_plain(cell.text) {
                Some(cell.text.len()).filter(|width| *width <= limit)
            } else {
                are_plain = false;
                cell.text.split('\n').map(width).filter(|width| *width <= limit).max()
            };
            self.widths[column] = self.widths[column].max(widest.unwrap_or(0));
        }
        are_plain
    }

    /// Whether padding this many lines would be out of proportion to the text of `grid`.
    #[inline]
    fn is_excessive(&self, lines: usize, grid: Grid<'_>) -> bool {
        let line: usize = self.widths.iter().map(|width| width + COLUMN_FRAME).sum();
        let text = || grid.cells.iter().map(|cell| cell.text.len() + COLUMN_FRAME).sum::<usize>();
        let size = lines.saturating_mul(line);
        size > SMALL_TABLE && size / MOST_GROWTH > text()
    }

    fn tall_row(&mut self, grid: Grid<'_>, row: &[GridCell<'_>], out: &mut Vec<u8>) {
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
    fn rule(&self, [left, filling, joint, right]: Border, out: &mut Vec<u8>) {
        for (column, width) in self.widths.iter().enumerate() {
            out.extend_from_slice(if column == 0 { left } else { joint }.as_bytes());
            (0..width + 2).for_each(|_| out.extend_from_slice(filling.as_bytes()));
        }
        out.extend_from_slice(right.as_bytes());
    }
}

/// Appends one line of a row. `part` extracts that line, and its width, from a cell's text.
#[inline]
fn line<'t>(
    grid: Grid<'_>,
    row: &[GridCell<'t>],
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

/// The number of lines in the rows of `grid`.
fn height(grid: Grid<'_>) -> usize {
    let lines = |cell: &GridCell<'_>| 1 + memchr::memchr_iter(b'\n', cell.text.as_bytes()).count();
    grid.cells.chunks(grid.columns).filter_map(|row| row.iter().map(lines).max()).sum()
}
