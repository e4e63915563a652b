//! The value of a cell, by the type of its column.

use super::scan::Cell;
use super::{CsvOptions, date, guard, number};
use crate::error::{Error, ErrorKind, Result};
use crate::value::text::excerpt;
use crate::value::{Arena, Encoder, Type, Value, json, scratch};

/// How one file writes its cells.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    pub options: CsvOptions,
}

impl Dialect {
    /// The text of `cell`, without a formula guard.
    #[inline]
    pub fn text<'a>(&self, cell: Cell<'a>) -> &'a str {
        if self.options.raw { cell.text } else { guard::remove(cell.text) }
    }

    /// The value of `cell` in a column of type `ty`. An empty cell is NULL, but `""` is empty text.
    #[inline]
    pub fn value<'a>(&self, cell: Cell<'a>, ty: &'a Type, arena: &'a Arena) -> Result<Value<'a>> {
        let text = self.text(cell);
        match ty {
            _ if text.is_empty() && !cell.is_quoted => Ok(Value::Null),
            Type::String => Ok(Value::String(text)),
            Type::Binary if text.is_empty() => Ok(Value::Binary(&[])),
            Type::Integer if let Ok(number) = text.parse() => Ok(Value::Integer(number)),
            Type::Long if let Ok(number) = text.parse() => Ok(Value::Long(number)),
            Type::Json if is_plain_text(text) => Ok(Value::String(text)),
            _ => self.interpret(text.trim(), ty, arena),
        }
    }

    fn interpret<'a>(&self, text: &'a str, ty: &'a Type, arena: &'a Arena) -> Result<Value<'a>> {
        match ty {
            _ if text.is_empty() => Ok(Value::Null),
            Type::Enum(_) | Type::Binary | Type::FixedBinary(_) => Ok(Value::String(text)),
            Type::Json => nested(text, arena),
            _ if text.eq_ignore_ascii_case("null") => Ok(Value::Null),
            Type::Boolean => truth(text).map(Value::Boolean),
            Type::Timestamp(_) => date::read(text, self.options.dates).map(Value::Timestamp),
            _ if ty.is_numeric() => {
                number::read(text, ty, self.options.decimal, self.separator, arena)
            }
            _ => nested(text, arena),
        }
    }
}

/// Whether the cell `text` of a JSON column is a string, because it is no attempt at JSON.
pub(in crate::transfer) fn is_plain_text(text: &str) -> bool {
    match text.trim().as_bytes() {
        [] | [b'{' | b'[' | b'"', ..] => false,
        b"true" | b"false" | b"null" | b"NaN" | b"Infinity" => false,
        number @ [b'-' | b'0'..=b'9', ..] => {
            let outcome = json::read(number, &mut Encoder::default());
            outcome.is_err_and(|error| error.kind() == ErrorKind::Invalid)
        }
        _ => true,
    }
}

fn truth(text: &str) -> Result<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match (is_among(["true", "yes", "1"]), is_among(["false", "no", "0"])) {
        (false, false) => Err(Error::invalid(format!("{:?} is not a boolean", excerpt(text)))
            .with_hint("write true or false, yes or no, 1 or 0")),
        (truth, _) => Ok(truth),
    }
}

fn nested<'a>(text: &str, arena: &'a Arena) -> Result<Value<'a>> {
    scratch::build_value(arena, |out| json::read(text.as_bytes(), out))
        .map_err(|error| error.moved_to(None).within(format_args!("{:?}", excerpt(text))))
}
