//! The value of a cell, by the type of its column.

use super::number::DecimalMarks;
use super::scan::{CsvCell, CsvSyntax};
use super::{CsvOptions, DateOrder, DecimalMark, date, guard, number};
use crate::error::{Error, ErrorKind, Result};
use crate::transfer::infer::needed_precision;
use crate::value::text::{self, excerpt};
use crate::value::{Arena, Encoder, Timestamp, Type, Value, json, scratch};

/// How MySQL and PostgreSQL write NULL, even in a column of text.
const ESCAPED_NULL: &str = "\\N";

/// Each pair of words for true and false. Case does not count.
pub(super) const TRUTH_WORDS: [[&str; 2]; 5] =
    [["true", "false"], ["yes", "no"], ["t", "f"], ["y", "n"], ["1", "0"]];

/// How one file writes its cells.
#[derive(Clone)]
pub(super) struct Dialect {
    pub syntax: CsvSyntax,
    /// Whether formulas have our protective apostrophe in front.
    pub is_guarded: bool,
    pub null: Option<String>,
    /// The decimal mark that the user has named.
    pub decimal: Option<DecimalMark>,
    pub dates: Option<DateOrder>,
}

/// How one column writes its cells, as far as it was read.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ColumnStyle {
    pub marks: DecimalMarks,
    pub has_null_markers: bool,
}

impl Dialect {
    pub fn new(syntax: CsvSyntax, options: &CsvOptions) -> Self {
        let (null, decimal, dates) = (options.null.clone(), options.decimal, options.dates);
        Dialect { syntax, is_guarded: false, null, decimal, dates }
    }

    /// The text of `cell`, without a formula guard.
    #[inline]
    pub fn text<'a>(&self, cell: CsvCell<'a>) -> &'a str {
        if self.is_guarded { guard::remove(cell.text) } else { cell.text }
    }

    /// Whether `cell` is NULL in a column of any type. In quotes, it would be text.
    #[inline]
    pub fn is_null(&self, cell: CsvCell<'_>) -> bool {
        !cell.is_quoted
            && (matches!(cell.text, "" | ESCAPED_NULL) || self.null.as_deref() == Some(cell.text))
    }

    /// Whether `text` stands for NULL in a column that does not hold text.
    pub fn is_marker(&self, text: &str) -> bool {
        is_null_marker(text) || self.null.as_deref() == Some(text)
    }

    /// The value of `cell` in a column of type `ty`.
    #[inline]
    pub fn value<'a>(
        &self,
        cell: CsvCell<'a>,
        ty: &'a Type,
        style: &mut ColumnStyle,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let text = self.text(cell);
        match ty {
            _ if self.is_null(cell) => Ok(Value::Null),
            Type::String => Ok(Value::String(text)),
            Type::Binary if text.is_empty() => Ok(Value::Binary(&[])),
            Type::Json if is_plain_text(text) => Ok(Value::String(text)),
            _ if text.trim().is_empty() => Ok(Value::Null),
            Type::Enum(_) | Type::Binary | Type::FixedBinary(_) => Ok(Value::String(text.trim())),
            Type::Json => nested(text, arena),
            _ if self.null.as_deref() == Some(text.trim()) => Ok(Value::Null),
            Type::Integer if let Ok(number) = text.parse() => Ok(Value::Integer(number)),
            Type::Long if let Ok(number) = text.parse() => Ok(Value::Long(number)),
            _ => self.interpret(text.trim(), ty, style, arena),
        }
    }

    fn interpret<'a>(
        &self,
        text: &'a str,
        ty: &'a Type,
        style: &mut ColumnStyle,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let value = match ty {
            Type::Boolean => truth(text).map(Value::Boolean),
            Type::Timestamp(_) => date::read(text, self.dates).map(Value::Timestamp),
            _ if ty.is_numeric() => number::read(text, ty, self.decimal, &mut style.marks, arena),
            _ if is_null_marker(text) => Err(Error::invalid("no value")),
            _ => nested(text, arena),
        };
        if value.is_err() && is_null_marker(text) {
            style.has_null_markers |= !text.eq_ignore_ascii_case("null");
            return Ok(Value::Null);
        }
        value
    }

    /// As [`value`](Self::value), for the field of a document, where a time is ISO 8601 text.
    pub fn json_value<'a>(
        &self,
        cell: CsvCell<'a>,
        ty: &'a Type,
        style: &mut ColumnStyle,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let time = match self.value(cell, ty, style, arena)? {
            Value::Timestamp(time) => time,
            value => return Ok(value),
        };
        let written = self.text(cell).trim();
        if written.get(4..5) == Some("-") && Timestamp::parse(written) == Ok(time) {
            return Ok(Value::String(written));
        }
        let iso = text::of(Value::Timestamp(time.with_precision(needed_precision(time))), arena);
        let date = iso.strip_suffix("T00:00:00Z").filter(|_| !written.contains(':'));
        Ok(Value::String(date.unwrap_or(iso)))
    }
}

/// Whether `text` is one of the usual ways to say that a number, a date or a boolean is missing.
pub(super) fn is_null_marker(text: &str) -> bool {
    let markers = ["null", "na", "n/a", "#n/a", "none", "nan", "nat", "<na>", ESCAPED_NULL];
    markers.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// Whether the cell `text` of a JSON column is a plain string, as it does not look like JSON.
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

/// The position of `text` in [`TRUTH_WORDS`]: its pair, and 0 for true or 1 for false.
pub(super) fn truth_word(text: &str) -> Option<(usize, usize)> {
    let position =
        TRUTH_WORDS.as_flattened().iter().position(|it| it.eq_ignore_ascii_case(text))?;
    Some((position / 2, position % 2))
}

fn truth(text: &str) -> Result<bool> {
    truth_word(text).map(|(_, side)| side == 0).ok_or_else(|| {
        Error::invalid(format!("{:?} is not a boolean", excerpt(text)))
            .with_hint("write true or false, yes or no, t or f, y or n, 1 or 0")
    })
}

pub(super) fn nested<'a>(text: &str, arena: &'a Arena) -> Result<Value<'a>> {
    scratch::build_value(arena, |out| json::read(text.as_bytes(), out))
        .map_err(|error| error.moved_to(None).within(format_args!("{:?}", excerpt(text))))
}
