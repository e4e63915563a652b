//! Splits CSV text into records and cells, which borrow from the text.
//!
//! The `csv` crate cannot serve here: it reads `""` and an empty cell alike, where we need the
//! empty string and NULL, and it passes over an unclosed quote or text after a closing one.

use crate::error::{Error, ErrorKind, Result, Span};
use crate::limits;
use crate::value::Arena;

#[derive(Clone, Copy, Debug)]
pub(super) struct CsvCell<'a> {
    /// The text without its quotes.
    pub text: &'a str,
    pub is_quoted: bool,
    /// Where the cell starts in the scanned text.
    pub start: usize,
}

impl CsvCell<'_> {
    pub fn span(self) -> Span {
        Span::new(self.start, self.start)
    }

    /// Whether it is `heading` again. Files that were joined with `cat` keep their byte order marks,
    /// which then stand before any quote.
    #[inline]
    pub fn repeats(self, heading: &str) -> bool {
        self.text.strip_prefix('\u{feff}').map_or(self.text, |it| it.trim_matches('"')) == heading
    }

    /// Whether it is the word that starts a row of totals.
    #[inline]
    pub fn is_label_of_totals(self) -> bool {
        let labels = ["total", "totals", "grand total", "sum", "summe", "gesamt", "合計"];
        labels.iter().any(|label| label.eq_ignore_ascii_case(self.text))
    }

    /// Whether it holds nothing but spaces.
    pub fn is_blank(self) -> bool {
        self.text.trim().is_empty()
    }
}

/// The separator and the quoting rules of a file.
#[derive(Clone, Copy)]
pub(super) struct CsvSyntax {
    /// An ASCII character.
    pub separator: u8,
    pub quoting: Quoting,
    /// Whether the spaces after a separator belong to it.
    pub is_spaced: bool,
}

/// What a quote at the start of a cell is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// It encloses the cell, as RFC 4180 says.
    Strict,
    /// It encloses the cell if a closing quote ends the cell, and is text otherwise.
    Doubtful,
    /// Text.
    None,
}

pub(super) struct CsvScanner<'a> {
    text: &'a str,
    /// Whether the file ends with the text.
    is_last: bool,
    separator: u8,
    quoting: Quoting,
    is_spaced: bool,
    arena: &'a Arena,
    /// Where the next record starts.
    pub position: usize,
}

impl<'a> CsvScanner<'a> {
    pub fn new(text: &'a str, is_last: bool, syntax: CsvSyntax, arena: &'a Arena) -> Self {
        let CsvSyntax { separator, quoting, is_spaced } = syntax;
        CsvScanner { text, is_last, separator, quoting, is_spaced, arena, position: 0 }
    }

    /// Puts the next record into `cells`, or says that the text holds no further whole record.
    #[inline]
    pub fn next_record(&mut self, cells: &mut Vec<CsvCell<'a>>) -> Result<bool> {
        let bytes = self.text.as_bytes();
        while matches!(bytes.get(self.position), Some(b'\n' | b'\r')) {
            self.position += 1;
        }
        if self.position == bytes.len() {
            return Ok(false);
        }
        cells.clear();
        let mut start = self.position;
        loop {
            let first = self.skip_spaces(start);
            let is_open = bytes.get(first) == Some(&b'"') && self.quoting != Quoting::None;
            let quoted =
                match is_open.then(|| self.quoted(first).or_else(|it| self.escaped(first, it))) {
                    Some(Ok(None)) => return Ok(false),
                    Some(Ok(quoted)) => quoted,
                    Some(Err(error)) if self.quoting == Quoting::Strict => return Err(error),
                    _ => None,
                };
            let end = if let Some((text, end)) = quoted {
                cells.push(CsvCell { text, is_quoted: true, start });
                end
            } else {
                let size = bytes[first..].iter().position(|byte| self.ends_cell(*byte));
                let end = size.map_or(bytes.len(), |size| first + size);
                let text = &self.text[if self.is_spaced { first } else { start }..end];
                cells.push(CsvCell { text, is_quoted: false, start });
                end
            };
            match bytes.get(end) {
                _ if cells.len() > limits::CSV_CELLS => return Err(too_wide(self.position)),
                Some(byte) if *byte == self.separator => start = end + 1,
                None if !self.is_last => return Ok(false),
                _ => {
                    self.position = end;
                    return Ok(true);
                }
            }
        }
    }

    #[inline]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    fn skip_spaces(&self, start: usize) -> usize {
        start + self.text.as_bytes()[start..].iter().take_while(|byte| **byte == b' ').count()
    }

    /// The text between the quote at `open` and its closing quote, and where the cell ends.
    fn quoted(&self, open: usize) -> Result<Option<(&'a str, usize)>> {
        let bytes = self.text.as_bytes();
        let refuse = |why: &str| {
            Err(Error::invalid(why)
                .with_hint(
                    "double each quote inside a quoted cell; -no-quotes reads quotes as text",
                )
                .at(Span::new(open, open + 1)))
        };
        let mut search = open + 1;
        let close = loop {
            match memchr::memchr(b'"', &bytes[search..]).map(|offset| search + offset) {
                Some(quote) if bytes.get(quote + 1) == Some(&b'"') => search = quote + 2,
                Some(quote) => break quote,
                None if self.is_last => return refuse("the quote is never closed"),
                None => return Ok(None),
            }
        };
        let end = self.skip_spaces(close + 1);
        if bytes.get(end).is_some_and(|byte| !self.ends_cell(*byte)) {
            return refuse("the cell goes on after its closing quote");
        }
        let inside = &self.text[open + 1..close];
        let has_doubled_quotes = search > open + 1;
        Ok(Some((if has_doubled_quotes { self.undouble(inside) } else { inside }, end)))
    }

    /// As [`quoted`](Self::quoted), which has failed with `error`, for a cell whose inner quotes have a
    /// backslash before them.
    #[cold]
    fn escaped(&self, open: usize, error: Error) -> Result<Option<(&'a str, usize)>> {
        let line = &self.text[open + 1..];
        let mut marks = memchr::memchr3_iter(b'"', b'\n', b'\r', line.as_bytes());
        let close = match marks.find(|at| !line[..=*at].ends_with("\\\"")) {
            Some(close) if line[close..].starts_with('"') => close,
            None if !self.is_last => return Ok(None),
            _ => return Err(error),
        };
        let end = self.skip_spaces(open + close + 2);
        if self.text.as_bytes().get(end).is_some_and(|byte| !self.ends_cell(*byte)) {
            return Err(error);
        }
        Ok(Some((self.arena.alloc_str(&line[..close].replace("\\\"", "\"")), end)))
    }

    fn undouble(&self, inside: &str) -> &'a str {
        let mut text = bumpalo::collections::String::with_capacity_in(inside.len(), self.arena);
        // Quotes come in pairs here, so every other part is the second quote of a pair.
        inside.split_inclusive('"').step_by(2).for_each(|part| text.push_str(part));
        text.into_bump_str()
    }
}

fn too_wide(start: usize) -> Error {
    let rule = format!("a row may have at most {} cells", limits::CSV_CELLS);
    Error::new(ErrorKind::Limit, rule).at(Span::new(start, start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str, is_last: bool) -> Result<Vec<String>> {
        let arena = Arena::new();
        let mut scanner = CsvScanner::new(
            text,
            is_last,
            CsvSyntax { separator: b',', quoting: Quoting::Strict, is_spaced: false },
            &arena,
        );
        let (mut cells, mut records) = (Vec::new(), Vec::new());
        while scanner.next_record(&mut cells)? {
            records.push(cells.iter().map(|cell| cell.text).collect::<Vec<_>>().join("|"));
        }
        Ok(records)
    }

    #[test]
    fn a_cut_never_yields_part_of_a_record() {
        let text = "a, b ,5\"\r\n\n\"x\"\"\"\"\r\ny\"\"\", \"z,\" ,\rlast,\"\"";
        let whole = records(text, true).unwrap();
        assert_eq!(whole, ["a| b |5\"", "x\"\"\r\ny\"|z,|", "last|"]);
        for cut in 0..=text.len() {
            assert!(whole[..2].starts_with(&records(&text[..cut], false).unwrap()), "{cut}");
        }
    }

    #[test]
    fn the_width_of_a_row_is_limited() {
        let error = records(&",".repeat(limits::CSV_CELLS), true).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }

    #[test]
    fn a_backslash_escapes_a_quote_only_where_nothing_else_makes_sense() {
        let found = records(r#""C:\","H. \"Barney\" E.","15\"""#, true).unwrap();
        assert_eq!(found, [r#"C:\|H. "Barney" E.|15""#]);
    }

    #[test]
    fn stray_quotes_are_refused() {
        assert!(records("a,\"b\nc,d\n", true).is_err());
        assert!(records("a,\"b\"c\n", true).is_err());
    }
}
