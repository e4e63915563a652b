//! A table on a terminal: wrapped to its width, and in its colours.

use std::borrow::Cow;

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{Attribute, CellAlignment, Table};
use textwrap::{Options, WordSplitter};

use super::{COLUMN_FRAME, Cell, Grid, Kind, width};
use crate::output::Screen;

/// A column is not wrapped narrower than this.
const NARROWEST: usize = 12;

/// Draws `grid`, unless it has too many columns for the screen. Returns whether it did.
pub(super) fn draw(grid: Grid<'_>, screen: Screen, out: &mut Vec<u8>) -> bool {
    let widest_line = |column: usize| {
        let cells = grid.cells[column..].iter().step_by(grid.columns);
        cells.flat_map(|cell| cell.text.split('\n')).map(width).max().unwrap_or(0).max(1)
    };
    let mut widths: Vec<usize> = (0..grid.columns).map(widest_line).collect();
    let room = usize::from(screen.width).saturating_sub(grid.columns * COLUMN_FRAME + 1);
    if grid.has_header && widths.iter().map(|it| NARROWEST.min(*it)).sum::<usize>() > room {
        return false;
    }
    share(room, &mut widths);

    let mut table = Table::new();
    table.load_style(UTF8_FULL_CONDENSED).force_no_tty();
    if screen.palette.coloured {
        table.enforce_styling();
    }
    let mut rows = grid
        .cells
        .chunks(grid.columns)
        .map(|row| row.iter().zip(&widths).map(|(cell, width)| styled(*cell, *width, grid)));
    if let Some(header) = grid.has_header.then(|| rows.next()).flatten() {
        table.set_header(header);
    }
    table.add_rows(rows);
    for line in table.lines() {
        out.extend_from_slice(line.as_bytes());
        out.push(b'\n');
    }
    true
}

/// Narrows the widest of `widths` alike, until together they fit in `room`.
fn share(mut room: usize, widths: &mut [usize]) {
    let mut narrowest_first: Vec<&mut usize> = widths.iter_mut().collect();
    narrowest_first.sort();
    for (left, width) in (1..=narrowest_first.len()).rev().zip(narrowest_first) {
        *width = (room / left).clamp(1, *width);
        room = room.saturating_sub(*width);
    }
}

fn styled(cell: Cell<'_>, width: usize, grid: Grid<'_>) -> comfy_table::Cell {
    let lines: Vec<_> = cell.text.split('\n').flat_map(|line| wrap(line, width)).collect();
    let plain = comfy_table::Cell::new(lines.join("\n"));
    match cell.kind {
        Kind::Heading => plain.add_attribute(Attribute::Bold),
        Kind::Nothing => plain.add_attribute(Attribute::Dim),
        _ if grid.is_right_aligned(cell) => plain.set_alignment(CellAlignment::Right),
        _ => plain,
    }
}

/// Wraps `line` to `room`. The rest of an indented line, as in JSON, goes a level deeper.
fn wrap(line: &str, room: usize) -> Vec<Cow<'_, str>> {
    if width(line) <= room {
        return vec![line.into()];
    }
    let text = line.trim_start_matches(' ');
    let indent = &line[..(line.len() - text.len()).min(room / 2)];
    let deeper = if indent.is_empty() { String::new() } else { format!("{indent}  ") };
    let options = Options::new(room).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options.initial_indent(indent).subsequent_indent(&deeper))
}
