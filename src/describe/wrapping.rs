//! Fits the cells of a drawn table to a terminal, and keeps their indentation.

use std::borrow::Cow;

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

/// The padding and border that each column adds to its text.
pub const COLUMN_FRAME: usize = 3;

/// The width of the longest line in `cells`, and at least 1.
pub fn widest_line<'t>(cells: impl Iterator<Item = &'t str>) -> usize {
    cells.flat_map(|cell| cell.split('\n')).map(display_width).fold(1, usize::max)
}

/// How much of a terminal's `width` is left for text, given the number of columns.
pub fn room_for_text(width: u16, columns: usize) -> usize {
    usize::from(width).saturating_sub(columns * COLUMN_FRAME + 1)
}

/// Shrinks the widest of `widths` equally, until they all fit in `room`.
pub fn share(mut room: usize, widths: &mut [usize]) {
    let mut narrowest_first: Vec<&mut usize> = widths.iter_mut().collect();
    narrowest_first.sort();
    for (left, width) in (1..=narrowest_first.len()).rev().zip(narrowest_first) {
        *width = (room / left).clamp(1, *width);
        room = room.saturating_sub(*width);
    }
}

/// `cell` with no line wider than `room`.
pub fn wrapped(cell: &str, room: usize) -> String {
    cell.split('\n').flat_map(|line| wrap(line, room)).collect::<Vec<_>>().join("\n")
}

/// Wraps `line` to `room`. The rest of an indented line, as in JSON, goes a level deeper.
fn wrap(line: &str, room: usize) -> Vec<Cow<'_, str>> {
    if display_width(line) <= room {
        return vec![line.into()];
    }
    let text = line.trim_start_matches(' ');
    let indent = &line[..(line.len() - text.len()).min(room / 2)];
    let deeper = if indent.is_empty() { String::new() } else { format!("{indent}  ") };
    let options = Options::new(room).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options.initial_indent(indent).subsequent_indent(&deeper))
}
