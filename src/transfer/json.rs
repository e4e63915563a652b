//! Reads rows from JSON: objects one after another, in any layout, or arrays of them.
//!
//! Between rows, `#` and `//` start a comment, and a line `Table: NAME` names the table for the
//! rows that follow.

use memchr::{memchr2, memmem};

use super::reader::{Reader, Reading, Row};
use crate::error::{Error, Result, Span};
use crate::value::text::excerpt;
use crate::value::{Encoder, json};

/// The most bytes of a row's start that are kept to recognise the start of another.
const OPENING_BYTES: usize = 80;

#[derive(Clone, Default)]
pub(super) struct JsonReader {
    place: Place,
    /// The first row up to its first colon. Other rows most likely start the same way.
    opening: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    BeforeElement,
    AfterElement,
}

impl Reader for JsonReader {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<Reading> {
        let mut document = Encoder::default();
        let mut used = 0;
        while let Some(&first) = text.as_bytes().get(used) {
            let rest = &text[used..];
            let here = move |error: Error| {
                let start = used + error.span().map_or(0, |span| span.start);
                error.moved_to(Some(Span::new(start, start)))
            };
            if first.is_ascii_whitespace() || self.take_punctuation(first) {
                used += 1;
            } else if first == b'{' && self.place != Place::AfterElement {
                let Some(size) = read_object(rest, is_last, &mut document).map_err(here)? else {
                    break;
                };
                accept(Row::Document(document.view())).map_err(here)?;
                self.note_row(rest);
                used += size;
            } else {
                let end = memchr2(b'\n', b'\r', rest.as_bytes());
                let Some(end) = end.or(is_last.then_some(rest.len())) else { break };
                let next_table = self.read_other_line(&rest[..end]).map_err(here)?;
                used += end;
                if next_table.is_some() {
                    return Ok(Reading { used, next_table });
                }
            }
        }
        if is_last && self.place != Place::Outside {
            let end = Span::new(text.len(), text.len());
            return Err(Error::invalid("the file ends before the ']' of its array").at(end));
        }
        Ok(Reading { used, next_table: None })
    }

    fn likely_boundary(&self, text: &str) -> Option<usize> {
        let at_margin = memmem::rfind(text.as_bytes(), b"\n{").map(|newline| newline + 1);
        at_margin.or_else(|| memmem::rfind(text.as_bytes(), self.opening.as_ref()?))
    }

    fn is_in_step_with(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl JsonReader {
    /// Moves past `byte` if it is a bracket or a comma that may stand here.
    fn take_punctuation(&mut self, byte: u8) -> bool {
        self.place = match (self.place, byte) {
            (Place::Outside, b'[') | (Place::AfterElement, b',') => Place::BeforeElement,
            (Place::BeforeElement | Place::AfterElement, b']') => Place::Outside,
            _ => return false,
        };
        true
    }

    fn note_row(&mut self, text: &str) {
        if self.place == Place::BeforeElement {
            self.place = Place::AfterElement;
        }
        self.opening.get_or_insert_with(|| {
            text.bytes().take(OPENING_BYTES).take_while(|byte| *byte != b':').collect()
        });
    }

    /// Reads the rest of a line that starts no row, and gives the table that it names, if any.
    fn read_other_line(&self, line: &str) -> Result<Option<String>> {
        if line.starts_with('#') || line.starts_with("//") {
            return Ok(None);
        }
        if self.place == Place::Outside
            && let Some((word, name)) = line.split_once(':')
            && word.trim_end().eq_ignore_ascii_case("table")
        {
            return Ok(Some(name.trim().to_owned()));
        }
        let found = excerpt(line);
        if self.place == Place::AfterElement {
            return Err(Error::invalid(format!("a ',' or ']' is missing before {found:?}")));
        }
        let error = Error::invalid(format!("a row must be a JSON object, but here is {found:?}"));
        Err(match (self.place, line.starts_with(',')) {
            (Place::Outside, true) => error.with_hint("put [ and ] around rows that commas part"),
            (Place::Outside, false) if self.opening.is_none() => {
                error.with_hint("if the file is CSV, add the word csv to the command")
            }
            _ => error,
        })
    }
}

/// Reads the object that `text` starts with and gives its size, or `None` if more of it is to come.
fn read_object(text: &str, is_last: bool, document: &mut Encoder) -> Result<Option<usize>> {
    document.clear();
    match json::read_prefix(text.as_bytes(), document, true) {
        Ok(size) => Ok(Some(size)),
        Err(error) if !json::ended_early(&error, text.as_bytes()) => Err(error),
        Err(_) if is_last => Err(Error::invalid("the file ends inside the row that starts here")),
        Err(_) => Ok(None),
    }
}
