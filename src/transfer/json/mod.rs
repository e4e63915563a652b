//! Reads rows from JSON: objects one after another, in any layout, or arrays of them.
//!
//! Between rows, `#` and `//` start a comment, and a line `Table: NAME` names the table for the
//! rows that follow.

mod dynamodb;
mod mongodb;
mod wrapper;

use memchr::{memchr2, memmem};

use super::reader::{FileRow, ReadOutcome, RowReader, StopReason};
use super::{FileFormat, Import};
use crate::error::{Error, Result, Span};
use crate::value::text::excerpt;
use crate::value::{Array, Encoder, Fields, Value, json};
use wrapper::{Wrapper, WrapperStep};

pub(super) use wrapper::hint as wrapper_hint;

/// The most bytes of a row's start that are kept to recognise the start of another.
const OPENING_BYTES: usize = 80;

#[derive(Clone)]
pub(super) struct JsonReader {
    format: FileFormat,
    /// Whether to look for the next row after one that is not JSON.
    recovers: bool,
    /// What lies around the rows, if `-path` says that something does.
    wrapper: Option<Wrapper>,
    place: JsonPosition,
    /// The first row up to its first colon. Other rows most likely start the same way.
    opening: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum JsonPosition {
    Outside,
    BeforeElement,
    AfterElement,
}

/// The hint for a row that looks like MongoDB's or DynamoDB's JSON.
pub(super) fn format_hint(row: Value<'_>) -> Option<&'static str> {
    if mongodb::is_plainly(row) {
        Some("this is MongoDB's Extended JSON: add the word mongodb to read its types")
    } else if dynamodb::is_plainly(row) {
        Some("this is DynamoDB's typed JSON: add the word dynamodb to read its types")
    } else {
        None
    }
}

impl RowReader for JsonReader {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(FileRow<'_>) -> Result<()>,
    ) -> Result<ReadOutcome> {
        let (mut document, mut converted) = (Encoder::default(), Encoder::default());
        let mut used = 0;
        while let Some(&first) = text.as_bytes().get(used) {
            let rest = &text[used..];
            let here = move |error: Error| {
                let start = used + error.span().map_or(0, |span| span.start);
                error.moved_to(Some(Span::new(start, start)))
            };
            let bad_row = move |size, error| {
                Ok(ReadOutcome { used: used + size, stop: StopReason::BadRow(used, here(error)) })
            };
            if first.is_ascii_whitespace() {
                used += 1;
            } else if let (JsonPosition::Outside, Some(wrapper)) = (self.place, &mut self.wrapper)
                && !matches!(first, b'#' | b'/')
            {
                match wrapper.step(rest, is_last, &mut document).map_err(here)? {
                    WrapperStep::NeedsText => break,
                    WrapperStep::Skipped(size) => used += size,
                    WrapperStep::Rows(size) => {
                        (used, self.place) = (used + size, JsonPosition::BeforeElement)
                    }
                }
            } else if self.take_punctuation(first) {
                used += 1;
            } else if first == b'{' && self.place != JsonPosition::AfterElement {
                let size = match read_value(rest, is_last, &mut document) {
                    Ok(Some(size)) => size,
                    Ok(None) => break,
                    Err(error) if self.recovers && self.place == JsonPosition::Outside => {
                        let next_row = memmem::find(rest.as_bytes(), b"\n{");
                        let Some(size) = next_row.or(is_last.then_some(rest.len())) else { break };
                        return bad_row(size, error.moved_to(None));
                    }
                    Err(error) => return Err(here(error)),
                };
                self.note_row(rest);
                let row = self.convert(document.view(), &mut converted);
                if let Err(error) =
                    row.and_then(|row| accept(FileRow::Document(row, &rest[..size])))
                {
                    return bad_row(size, error);
                }
                used += size;
            } else {
                let end = memchr2(b'\n', b'\r', rest.as_bytes());
                let Some(end) = end.or(is_last.then_some(rest.len())) else { break };
                match self.read_other_line(&rest[..end]) {
                    Ok(None) => used += end,
                    Ok(Some(name)) => {
                        return Ok(ReadOutcome { used: used + end, stop: StopReason::Table(name) });
                    }
                    Err(error) if self.place == JsonPosition::Outside => {
                        return bad_row(end, error);
                    }
                    Err(error) => return Err(here(error)),
                }
            }
        }
        if is_last {
            self.finish().map_err(|error| error.at(Span::new(text.len(), text.len())))?;
        }
        Ok(ReadOutcome { used, stop: StopReason::NeedsText })
    }

    fn likely_boundary(&self, text: &str) -> Option<usize> {
        let at_margin = memmem::rfind(text.as_bytes(), b"\n{").map(|newline| newline + 1);
        at_margin.or_else(|| memmem::rfind(text.as_bytes(), self.opening.as_ref()?))
    }

    fn has_same_state(&self, other: &Self) -> bool {
        self.place == other.place && self.wrapper == other.wrapper
    }
}

impl JsonReader {
    pub fn new(format: FileFormat, import: &Import) -> Self {
        let (recovers, wrapper) =
            (import.tolerates_bad_rows, import.path.as_deref().map(Wrapper::new));
        JsonReader { format, recovers, wrapper, place: JsonPosition::Outside, opening: None }
    }

    #[inline]
    fn convert<'v>(&self, row: Value<'v>, out: &'v mut Encoder) -> Result<Value<'v>> {
        out.clear();
        match self.format {
            FileFormat::MongoDb => mongodb::convert(row, out)?,
            FileFormat::DynamoDb => dynamodb::convert(row, out)?,
            _ => return Ok(row),
        }
        Ok(out.view())
    }

    fn finish(&self) -> Result<()> {
        if self.place != JsonPosition::Outside {
            return Err(Error::invalid("the file ends before the ']' of its array"));
        }
        self.wrapper.as_ref().map_or(Ok(()), Wrapper::finish)
    }

    /// Moves past `byte` if it is a bracket or a comma that may stand here.
    fn take_punctuation(&mut self, byte: u8) -> bool {
        self.place = match (self.place, byte) {
            (JsonPosition::Outside, b'[') | (JsonPosition::AfterElement, b',') => {
                JsonPosition::BeforeElement
            }
            (JsonPosition::BeforeElement | JsonPosition::AfterElement, b']') => {
                JsonPosition::Outside
            }
            _ => return false,
        };
        true
    }

    fn note_row(&mut self, text: &str) {
        if self.place == JsonPosition::BeforeElement {
            self.place = JsonPosition::AfterElement;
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
        if self.place == JsonPosition::Outside
            && let Some((word, name)) = line.split_once(':')
            && word.trim_end().eq_ignore_ascii_case("table")
        {
            return Ok(Some(name.trim().to_owned()));
        }
        let found = excerpt(line);
        if self.place == JsonPosition::AfterElement {
            return Err(Error::invalid(format!("a ',' or ']' is missing before {found:?}")));
        }
        let error = Error::invalid(format!("a row must be a JSON object, but here is {found:?}"));
        Err(match (self.place, line.starts_with(',')) {
            (JsonPosition::Outside, true) => {
                error.with_hint("put [ and ] around rows that commas part")
            }
            (JsonPosition::Outside, false) if self.opening.is_none() => {
                error.with_hint("if the file is CSV, add the word csv to the command")
            }
            _ => error,
        })
    }
}

/// Reads the value that `text` starts with and gives its size, or `None` if more of it is to come.
fn read_value(text: &str, is_last: bool, out: &mut Encoder) -> Result<Option<usize>> {
    out.clear();
    match json::read_prefix(text.as_bytes(), out, true) {
        Ok(size) => Ok(Some(size)),
        Err(error) if !json::ended_early(&error, text.as_bytes()) => Err(error),
        Err(_) if is_last => Err(Error::invalid("the file ends inside the value that starts here")),
        Err(_) => Ok(None),
    }
}

/// Writes a map with the names of `fields`, and the values that `convert` makes of theirs.
fn convert_fields(
    fields: Fields<'_>,
    out: &mut Encoder,
    convert: fn(Value<'_>, &mut Encoder) -> Result<()>,
) -> Result<()> {
    let mut map = out.begin_map();
    for (name, value) in fields.iter() {
        convert(value, out.field(&mut map, name))
            .map_err(|error| error.within(format_args!("field {:?}", excerpt(name))))?;
    }
    out.end(map);
    Ok(())
}

/// Writes an array of what `convert` makes of each of `elements`.
fn convert_elements(
    elements: Array<'_>,
    out: &mut Encoder,
    convert: fn(Value<'_>, &mut Encoder) -> Result<()>,
) -> Result<()> {
    let mut array = out.begin_array();
    elements.iter().try_for_each(|element| convert(element, out.element(&mut array)))?;
    out.end(array);
    Ok(())
}

/// The name and the value of the only field of an object.
fn only_field(value: Value<'_>) -> Option<(&str, Value<'_>)> {
    match value {
        Value::Map(fields) if fields.len() == 1 => fields.iter().next(),
        _ => None,
    }
}
