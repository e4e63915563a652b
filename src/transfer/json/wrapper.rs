//! Finds the rows inside a JSON document such as `{"count": 2, "items": [...]}`, a field at a time,
//! so that the document need not fit in memory.

use super::read_value;
use crate::error::{Error, Result};
use crate::value::text::excerpt;
use crate::value::{Encoder, Value};

#[derive(Clone, PartialEq)]
pub(super) struct Wrapper {
    path: String,
    /// For each object that is open, how many bytes of the path lead to it.
    open: Vec<usize>,
    is_found: bool,
}

/// What a piece of the wrapper was. Sizes count bytes.
pub(super) enum WrapperStep {
    NeedsText,
    Skipped(usize),
    /// It ends with the `[` before the rows.
    Rows(usize),
}

impl Wrapper {
    /// `path` is the names that lead to the array, with dots between them.
    pub fn new(path: &str) -> Self {
        Wrapper { path: path.to_owned(), open: Vec::new(), is_found: false }
    }

    /// Reads the bracket, the comma or the field that `text` starts with.
    pub fn step(
        &mut self,
        text: &str,
        is_last: bool,
        scratch: &mut Encoder,
    ) -> Result<WrapperStep> {
        match (text.as_bytes().first(), self.open.last()) {
            (Some(b'{'), None) => self.open.push(0),
            (Some(b'}'), Some(_)) => drop(self.open.pop()),
            (Some(b','), Some(_)) => {}
            (Some(b'"'), Some(&matched)) => return self.field(matched, text, is_last, scratch),
            _ => return Err(unexpected("an object around the rows", text)),
        }
        Ok(WrapperStep::Skipped(1))
    }

    fn field(
        &mut self,
        matched: usize,
        text: &str,
        is_last: bool,
        scratch: &mut Encoder,
    ) -> Result<WrapperStep> {
        let Some(end) = read_value(text, is_last, scratch)? else {
            return Ok(WrapperStep::NeedsText);
        };
        let name = scratch.view().as_str().unwrap_or_default();
        let rest_of_path = self.path[matched..].strip_prefix(name);
        let value = match text[end..].trim_start() {
            "" => "",
            rest => rest.strip_prefix(':').ok_or_else(|| unexpected("a ':'", rest))?.trim_start(),
        };
        let start = text.len() - value.len();
        match (rest_of_path, value.as_bytes().first()) {
            (Some(""), Some(b'[')) => {
                self.is_found = true;
                Ok(WrapperStep::Rows(start + 1))
            }
            (Some(rest), Some(b'{')) if rest.starts_with('.') => {
                self.open.push(self.path.len() - rest.len() + 1);
                Ok(WrapperStep::Skipped(start + 1))
            }
            _ => Ok(match read_value(value, is_last, scratch).map_err(|it| it.moved_to(None))? {
                // A number that ends with the text may have more digits.
                Some(size) if size < value.len() || is_last => WrapperStep::Skipped(start + size),
                _ => WrapperStep::NeedsText,
            }),
        }
    }

    /// Refuses a file that ends here.
    pub fn finish(&self) -> Result<()> {
        match (self.open.is_empty(), self.is_found) {
            (false, _) => Err(Error::invalid("the file ends before the '}' of its object")),
            (_, false) => Err(Error::invalid(format!("the file has no array at {:?}", self.path))),
            _ => Ok(()),
        }
    }
}

fn unexpected(wanted: &str, text: &str) -> Error {
    let found = excerpt(text.lines().next().unwrap_or_default());
    Error::invalid(format!("-path needs {wanted}, but here is {found:?}"))
}

/// The hint for a document that may be a wrapper: one with an array of objects in it.
pub(in crate::transfer) fn hint(document: Value<'_>) -> Option<String> {
    let (_, path) = longest_array(document, 3)?;
    Some(format!("if the rows are those in {path:?}, add -path {}", excerpt(&path)))
}

/// The length of the longest array of objects within `levels` objects, and the path to it.
fn longest_array(value: Value<'_>, levels: usize) -> Option<(usize, String)> {
    let (Value::Map(fields), 1..) = (value, levels) else { return None };
    let arrays = fields.iter().filter_map(|(name, value)| match value {
        Value::Array(array) => {
            matches!(array.iter().next()?, Value::Map(_)).then(|| (array.len(), name.to_owned()))
        }
        _ => longest_array(value, levels - 1).map(|(size, path)| (size, format!("{name}.{path}"))),
    });
    arrays.max()
}
