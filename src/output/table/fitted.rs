//! A table on a terminal: wrapped to its width, and in its colours.

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{Attribute, CellAlignment, ColumnConstraint, ContentArrangement, Table, Width};

use super::{Cell, Grid, Kind};
use crate::output::Screen;

pub(super) fn draw(grid: Grid<'_>, screen: Screen, out: &mut Vec<u8>) {
    let mut table = Table::new();
    table.load_style(UTF8_FULL_CONDENSED).force_no_tty();
    table.set_width(screen.width).set_content_arrangement(ContentArrangement::Dynamic);
    if screen.palette.coloured {
        table.enforce_styling();
    }
    let mut rows =
        grid.cells.chunks(grid.columns).map(|row| row.iter().map(|it| styled(*it, grid)));
    if let Some(header) = grid.has_header.then(|| rows.next()).flatten() {
        table.set_header(header);
    }
    table.add_rows(rows);
    if let Some(names) = table.column_mut(0).filter(|_| !grid.has_header) {
        names.set_constraint(ColumnConstraint::UpperBoundary(Width::Percentage(50)));
    }
    for line in table.lines() {
        out.extend_from_slice(line.as_bytes());
        out.push(b'\n');
    }
}

fn styled(cell: Cell<'_>, grid: Grid<'_>) -> comfy_table::Cell {
    let plain = comfy_table::Cell::new(cell.text);
    match cell.kind {
        Kind::Heading => plain.add_attribute(Attribute::Bold),
        Kind::Nothing => plain.add_attribute(Attribute::Dim),
        _ if grid.is_right_aligned(cell) => plain.set_alignment(CellAlignment::Right),
        _ => plain,
    }
}
