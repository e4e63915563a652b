//! Functions on strings. Positions count characters from 0, and any value is first cast to STRING.

use super::definition::{BOOLEAN, INTEGER, STRING, ScalarArguments};
use super::parameter::{EMPTY, FALSE, Fallback, NULL, Parameter, ParameterKind, string};
use super::{CallContext, Function};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Arena, Items, Quantity, Type, Value, scratch, text};

/// The text that a function works on. If it is empty, so is the result.
const SUBJECT: Parameter = Parameter::new(ParameterKind::Text, EMPTY, NULL);
/// A further text. If it is empty, the result is NULL.
const TEXT: Parameter = Parameter::new(ParameterKind::Text, NULL, NULL);
const POSITION: Parameter = Parameter::new(ParameterKind::Integer, NULL, NULL);
/// An argument of a predicate, which is false unless this is exactly one item.
const TESTED: Parameter = Parameter::new(ParameterKind::Text, FALSE, FALSE);

pub(super) const CONCAT: Function = Function::sequence(
    "concat(value, ...)",
    &[Parameter::SEQUENCE.repeated()],
    (
        |arguments| match arguments {
            [] => Err(Error::invalid("it needs at least one argument")),
            _ => Ok(Type::String),
        },
        Quantity::Optional,
    ),
    concat,
)
.help("Joins the text of every item, skipping NULL. The operator || does the same.")
.example("concat('a', 1, true)", r#""a1true""#);

pub(super) static FUNCTIONS: &[Function] = &[
    CONCAT,
    Function::scalar(
        "substring(text, start [, length])",
        &[SUBJECT, POSITION, POSITION.optional()],
        STRING,
        substring,
    )
    .help("The characters from position start on; NULL if there is no such position.")
    .example("substring('database', 4, 3)", r#""bas""#)
    .indexable(),
    Function::scalar("upper(text)", &[SUBJECT], STRING, |[text, ..], context| {
        Ok(change_case(string(*text), str::make_ascii_uppercase, str::to_uppercase, context.arena))
    })
    .help("The text in upper case.")
    .example("upper('Straße')", r#""STRASSE""#)
    .indexable(),
    Function::scalar("lower(text)", &[SUBJECT], STRING, |[text, ..], context| {
        Ok(change_case(string(*text), str::make_ascii_lowercase, str::to_lowercase, context.arena))
    })
    .help("The text in lower case.")
    .example("lower('SQL')", r#""sql""#)
    .indexable(),
    Function::scalar(
        "trim(text [, side [, character]])",
        &[SUBJECT, TEXT.optional(), TEXT.optional()],
        STRING,
        trim,
    )
    .help("Removes spaces, or the character, from the side 'leading', 'trailing' or 'both'.")
    .example("trim('00420', 'leading', '0')", r#""420""#)
    .indexable(),
    Function::scalar("ltrim(text)", &[SUBJECT], STRING, |[text, ..], _| {
        Ok(Value::String(string(*text).trim_start_matches(' ')))
    })
    .help("Removes leading spaces.")
    .example("ltrim(' a ')", r#""a ""#)
    .indexable(),
    Function::scalar("rtrim(text)", &[SUBJECT], STRING, |[text, ..], _| {
        Ok(Value::String(string(*text).trim_end_matches(' ')))
    })
    .help("Removes trailing spaces.")
    .example("rtrim(' a ')", r#"" a""#)
    .indexable(),
    Function::scalar("length(text)", &[SUBJECT], INTEGER, |[text, ..], _| {
        Ok(Value::Integer(string(*text).chars().count() as i32))
    })
    .help("The number of characters.")
    .example("length('東京')", "2")
    .indexable(),
    Function::scalar("contains(text, part)", &[TESTED; 2], BOOLEAN, |[text, part, _], _| {
        Ok(Value::Boolean(string(*text).contains(string(*part))))
    })
    .help("Whether the part occurs in the text.")
    .example("contains('database', 'tab')", "true"),
    Function::scalar("starts_with(text, part)", &[TESTED; 2], BOOLEAN, |[text, part, _], _| {
        Ok(Value::Boolean(string(*text).starts_with(string(*part))))
    })
    .help("Whether the text starts with the part.")
    .example("starts_with('database', 'data')", "true"),
    Function::scalar("ends_with(text, part)", &[TESTED; 2], BOOLEAN, |[text, part, _], _| {
        Ok(Value::Boolean(string(*text).ends_with(string(*part))))
    })
    .help("Whether the text ends with the part.")
    .example("ends_with('database', 'data')", "false"),
    Function::scalar(
        "index_of(text, part [, start])",
        &[SUBJECT, TEXT, POSITION.optional()],
        INTEGER,
        index_of,
    )
    .help("The first position of the part from start on, or -1.")
    .example("index_of('database', 'a', 2)", "3"),
    Function::scalar(
        "replace(text, part [, replacement])",
        &[SUBJECT, TEXT, Parameter::new(ParameterKind::Text, Fallback::Omit, NULL).optional()],
        STRING,
        replace,
    )
    .help("Replaces, or removes, every occurrence of the part.")
    .example("replace('a-b-c', '-', '+')", r#""a+b+c""#)
    .indexable(),
    Function::scalar("reverse(text)", &[SUBJECT], STRING, |[text, ..], context| {
        let mut reversed = bumpalo::collections::String::new_in(context.arena);
        reversed.extend(string(*text).chars().rev());
        Ok(Value::String(reversed.into_bump_str()))
    })
    .help("The characters in reverse order.")
    .example("reverse('abc')", r#""cba""#)
    .indexable(),
    Function::scalar("random_uuid()", &[], STRING, |_, context| {
        let mut buffer = uuid::Uuid::encode_buffer();
        let text = uuid::Uuid::new_v4().hyphenated().encode_lower(&mut buffer);
        Ok(Value::String(context.arena.alloc_str(text)))
    })
    .help("A new random UUID.")
    .example("length(random_uuid())", "36")
    .nondeterministic(),
];

/// A character takes at most this many bytes for each of its UTF-16 units, which Oracle counts.
const BYTES_PER_UNIT: usize = 3;

fn concat<'a>(arguments: &[Items<'a>], context: &CallContext<'a>) -> Result<Items<'a>> {
    let items = arguments.iter().flat_map(Items::as_slice);
    let mut known = items.clone().filter(|item| **item != Value::Null).peekable();
    if known.peek().is_none() {
        return Ok(items.copied().next().unwrap_or(Value::Empty).into());
    }
    let joined = scratch::build_text(context.arena, |out| {
        while let Some(item) = known.next_if(|_| out.len() <= limits::BUILT_STRING * BYTES_PER_UNIT)
        {
            text::write(*item, out);
        }
    });
    within_limit(joined).map(Items::One)
}

fn within_limit(text: &str) -> Result<Value<'_>> {
    if text.len() > limits::BUILT_STRING && text.encode_utf16().count() > limits::BUILT_STRING {
        return Err(too_long());
    }
    Ok(Value::String(text))
}

fn too_long() -> Error {
    let rule = format!("the result may have at most {} characters", limits::BUILT_STRING);
    Error::new(ErrorKind::Limit, rule)
}

/// Where the character at `position` starts, or else the end of `text`.
fn offset_of(text: &str, position: i64) -> usize {
    let position = usize::try_from(position).unwrap_or(0);
    text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset)
}

fn substring<'a>(
    [text, start, length]: &ScalarArguments<'a>,
    _: &CallContext<'a>,
) -> Result<Value<'a>> {
    let (text, start) = (string(*text), start.as_i64().unwrap_or(0));
    let rest = &text[offset_of(text, start)..];
    Ok(match length.as_i64() {
        Some(..=0) => Value::String(""),
        _ if start < 0 || rest.is_empty() => Value::Null,
        Some(length) => Value::String(&rest[..offset_of(rest, length)]),
        None => Value::String(rest),
    })
}

fn change_case<'a>(
    text: &str,
    change_ascii: fn(&mut str),
    change_unicode: fn(&str) -> String,
    arena: &'a Arena,
) -> Value<'a> {
    if !text.is_ascii() {
        return Value::String(arena.alloc_str(&change_unicode(text)));
    }
    let copy = arena.alloc_str(text);
    change_ascii(copy);
    Value::String(copy)
}

fn trim<'a>(
    [text, side, character]: &ScalarArguments<'a>,
    _: &CallContext<'a>,
) -> Result<Value<'a>> {
    let text = string(*text);
    let is_side = |name| side.as_str().unwrap_or("both").eq_ignore_ascii_case(name);
    let unwanted = character.as_str().unwrap_or(" ").chars().next();
    let is_unwanted = |character| Some(character) == unwanted;
    Ok(if is_side("both") {
        Value::String(text.trim_matches(is_unwanted))
    } else if is_side("leading") {
        Value::String(text.trim_start_matches(is_unwanted))
    } else if is_side("trailing") {
        Value::String(text.trim_end_matches(is_unwanted))
    } else {
        Value::Null
    })
}

fn index_of<'a>(
    [text, part, start]: &ScalarArguments<'a>,
    _: &CallContext<'a>,
) -> Result<Value<'a>> {
    let text = string(*text);
    let from = offset_of(text, start.as_i64().unwrap_or(0));
    let found = text[from..].find(string(*part));
    Ok(Value::Integer(found.map_or(-1, |offset| text[..from + offset].chars().count() as i32)))
}

fn replace<'a>(values: &ScalarArguments<'a>, context: &CallContext<'a>) -> Result<Value<'a>> {
    let [text, part, replacement] = values.map(string);
    if part.is_empty() {
        return Ok(Value::String(text));
    }
    let growth = match replacement.len().saturating_sub(part.len()) {
        0 => 0,
        each => each.saturating_mul(text.matches(part).count()),
    };
    if growth > limits::BUILT_STRING * BYTES_PER_UNIT {
        return Err(too_long());
    }
    let replaced = scratch::build_text(context.arena, |out| {
        for (position, kept) in text.split(part).enumerate() {
            out.extend_from_slice(if position > 0 { replacement.as_bytes() } else { b"" });
            out.extend_from_slice(kept.as_bytes());
        }
    });
    if growth > 0 { within_limit(replaced) } else { Ok(Value::String(replaced)) }
}
