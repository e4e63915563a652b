//! Reads JSON text straight into an [`Encoder`].

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::error::{Error, ErrorKind, Result, Span};
use crate::limits;
use crate::value::{Encoder, Value, decimal};

/// Reads `text`, which must be exactly one JSON value, into `out`. Bare `NaN` and `Infinity` are
/// numbers.
pub fn read(text: &[u8], out: &mut Encoder) -> Result<()> {
    let end = read_prefix(text, out, true)?;
    match text[end..].iter().position(|byte| !byte.is_ascii_whitespace()) {
        Some(offset) => Err(malformed("there is more text after the value", end + offset)),
        None => Ok(()),
    }
}

/// Reads the JSON value that `text` starts with into `out`, and returns where it ends.
///
/// An error's span counts bytes of `text`. After an error, `out` must be cleared. Without
/// `json_numbers`, numbers are those of SQL, which has no literal for NaN, Infinity or negative zero.
pub fn read_prefix(text: &[u8], out: &mut Encoder, json_numbers: bool) -> Result<usize> {
    let jiter = Jiter::new(text);
    let mut jiter = if json_numbers { jiter.with_allow_inf_nan() } else { jiter };
    let outcome = match jiter.peek() {
        Ok(first) => read_value(&mut jiter, first, out, limits::NESTING, json_numbers),
        Err(error) => Err(error.into()),
    };
    match outcome {
        Ok(()) => Ok(jiter.current_index()),
        Err(JsonError::Syntax(error)) => Err(explain(&error, text)),
        Err(JsonError::Value(error)) => Err(error),
    }
}

/// Whether reading `text` failed only because the rest of the value is missing.
pub fn ended_early(error: &Error, text: &[u8]) -> bool {
    error.span().is_some_and(|span| span.start >= text.len())
}

enum JsonError {
    Syntax(Box<JiterError>),
    Value(Error),
}

impl From<JiterError> for JsonError {
    #[cold]
    fn from(error: JiterError) -> Self {
        JsonError::Syntax(Box::new(error))
    }
}

fn read_value(
    jiter: &mut Jiter<'_>,
    first: Peek,
    out: &mut Encoder,
    levels: usize,
    json_numbers: bool,
) -> Result<(), JsonError> {
    match first {
        Peek::String => out.value(Value::String(jiter.known_str()?)),
        Peek::True | Peek::False => out.value(Value::Boolean(jiter.known_bool(first)?)),
        Peek::Null => {
            jiter.known_null()?;
            out.value(Value::JsonNull);
        }
        Peek::Array | Peek::Object if levels == 0 => {
            let rule = format!("JSON may be nested at most {} levels deep", limits::NESTING);
            let span = Span::new(jiter.current_index(), jiter.current_index() + 1);
            return Err(JsonError::Value(Error::new(ErrorKind::Limit, rule).at(span)));
        }
        Peek::Array => {
            let mut array = out.begin_array();
            let mut next = jiter.known_array()?;
            while let Some(first) = next {
                read_value(jiter, first, out.element(&mut array), levels - 1, json_numbers)?;
                next = jiter.array_step()?;
            }
            out.end(array);
        }
        Peek::Object => {
            let mut map = out.begin_map();
            let mut next = jiter.known_object()?;
            while let Some(name) = next {
                out.field(&mut map, name);
                let first = jiter.peek()?;
                read_value(jiter, first, out, levels - 1, json_numbers)?;
                next = jiter.next_key()?;
            }
            out.end(map);
        }
        _ => read_number(jiter, first, out, json_numbers)?,
    }
    Ok(())
}

#[inline]
fn read_number(
    jiter: &mut Jiter<'_>,
    first: Peek,
    out: &mut Encoder,
    json_numbers: bool,
) -> Result<(), JsonError> {
    let start = jiter.current_index();
    let text = str::from_utf8(jiter.known_number_bytes(first)?).unwrap_or_default();
    if text.ends_with(['N', 'y']) {
        out.value(Value::Double(text.parse().unwrap_or(f64::NAN)));
        return Ok(());
    }
    decimal::literal(text, |number| match number {
        Value::Double(0.0) if json_numbers && first == Peek::Minus => {
            out.value(Value::Double(-0.0))
        }
        _ => out.value(number),
    })
    .map_err(|error| JsonError::Value(error.at(Span::new(start, start + text.len()))))
}

fn explain(error: &JiterError, text: &[u8]) -> Error {
    use JsonErrorType::*;
    let JiterErrorType::JsonError(kind) = &error.error_type else {
        return malformed("a value is expected here", error.index);
    };
    let why = match kind {
        EofWhileParsingList
        | EofWhileParsingObject
        | EofWhileParsingString
        | EofWhileParsingValue => {
            return Error::invalid("the JSON ends before the value is complete")
                .at(Span::new(text.len(), text.len()));
        }
        ExpectedColon => "a ':' must follow the field name",
        ExpectedListCommaOrEnd => "a ',' or ']' is missing",
        ExpectedObjectCommaOrEnd => "a ',' or '}' is missing",
        KeyMustBeAString => "a field name must be in double quotes",
        TrailingComma => "nothing follows the last ','",
        InvalidNumber | NumberOutOfRange => "the number is malformed",
        InvalidUnicodeCodePoint => "the string is not valid UTF-8",
        ControlCharacterWhileParsingString => "a line break or tab in a string must be escaped",
        InvalidEscape | LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape => {
            "the string has a malformed escape"
        }
        _ => "a value is expected here",
    };
    malformed(why, error.index.min(text.len().saturating_sub(1)))
}

fn malformed(why: &str, offset: usize) -> Error {
    Error::invalid(format!("invalid JSON: {why}")).at(Span::new(offset, offset + 1))
}
