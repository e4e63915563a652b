//! Quoting and unquoting string literals.

use std::borrow::Cow;
use std::str::Chars;

use crate::error::{Error, Result};
use crate::value::Value;

/// The text of a string token, given with its quotes.
pub fn unquote(token: &str) -> Result<Cow<'_, str>> {
    let mut rest = token.get(1..token.len().saturating_sub(1)).unwrap_or_default();
    if !rest.contains('\\') {
        return Ok(Cow::Borrowed(rest));
    }
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text.push_str(plain);
        let mut chars = escaped.chars();
        text.push(escape(&mut chars)?);
        rest = chars.as_str();
    }
    text.push_str(rest);
    Ok(Cow::Owned(text))
}

/// The string literal for `text`, which is that of JSON. It holds no control characters.
pub fn quote(text: &str) -> String {
    Value::String(text).to_string()
}

/// Reads what follows a backslash.
fn escape(chars: &mut Chars<'_>) -> Result<char> {
    match chars.next().unwrap_or(' ') {
        'b' => Ok('\u{8}'),
        'f' => Ok('\u{c}'),
        'n' => Ok('\n'),
        'r' => Ok('\r'),
        't' => Ok('\t'),
        'u' => unicode_escape(chars),
        plain @ ('"' | '\\' | '/') => Ok(plain),
        '\'' => Err(Error::invalid("\\' is not an escape sequence")
            .with_hint("put text that holds an apostrophe in double quotes: \"O'Brien\"")),
        other => {
            Err(Error::invalid(format!("\\{} is not an escape sequence", other.escape_debug()))
                .with_hint("write \\\\ for a backslash"))
        }
    }
}

fn unicode_escape(chars: &mut Chars<'_>) -> Result<char> {
    let first = code_unit(chars)?;
    let second = match chars.as_str().strip_prefix("\\u") {
        Some(rest) if (0xd800..0xdc00).contains(&first) => {
            *chars = rest.chars();
            Some(code_unit(chars)?)
        }
        _ => None,
    };
    char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok).ok_or_else(
        || {
            Error::invalid(format!(
                "\\u{first:04X} is half of a character, and the other half is missing"
            ))
        },
    )
}

fn code_unit(chars: &mut Chars<'_>) -> Result<u16> {
    (0..4)
        .try_fold(0, |unit: u16, _| Some(unit << 4 | chars.next()?.to_digit(16)? as u16))
        .ok_or_else(|| Error::invalid("\\u must be followed by four hexadecimal digits"))
}
