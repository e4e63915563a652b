//! A table on a terminal: wrapped to its width, and in its colours.

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{Attribute, CellAlignment, Table};

use super::{CellKind, Grid, GridCell};
use crate::describe::wrapping::{room_for_text, share, widest_line, wrapped};
use crate::output::Screen;

/// A column is not wrapped narrower than this.
const NARROWEST: usize = 12;

/// Draws `grid`, unless it has too many columns for the screen. Returns whether it did.
pub(super) fn draw(grid: Grid<'_>, screen: Screen, out: &mut Vec<u8>) -> bool {
    let column = |at: usize| grid.cells[at..].iter().step_by(grid.columns).map(|cell| cell.text);
    let mut widths: Vec<usize> = (0..grid.columns).map(column).map(widest_line).collect();
    let room = room_for_text(screen.width, grid.columns);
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

fn styled(cell: GridCell<'_>, width: usize, grid: Grid<'_>) -> comfy_table::Cell {
    let plain = comfy_table::Cell::new(wrapped(cell.text, width));
    match cell.kind {
        CellKind::Heading => plain.add_attribute(Attribute::Bold),
        CellKind::Nothing => plain.add_attribute(Attribute::Dim),
        _ if grid.is_right_aligned(cell) => plain.set_alignment(CellAlignment::Right),
        _ => plain,
    }
}
