//! Keeps a spreadsheet from running text as a formula.
//!
//! Text that starts like a formula gets an apostrophe in front. So does such text that has
//! apostrophes in front already, which is why taking one off always restores the original.

pub(super) const MARK: char = '\'';

const FORMULA_STARTS: [char; 11] = ['=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠'];

/// Whether `text` needs an apostrophe in front.
pub(super) fn is_needed(text: &str) -> bool {
    text.trim_start_matches(MARK).trim_start_matches(' ').starts_with(FORMULA_STARTS)
}

/// `text` without the apostrophe that guards it.
#[inline]
pub(super) fn remove(text: &str) -> &str {
    text.strip_prefix(MARK).filter(|rest| is_needed(rest)).unwrap_or(text)
}
