//! Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5`, `12.0`, `1.2E+3`.

use crate::error::{Error, Result};
use crate::value::cast::{Conversion, cast};
use crate::value::text::excerpt;
use crate::value::{Arena, Type, Value, decimal};

/// Spreadsheets show and save whole numbers from here on with an exponent, rounded to six digits.
const ROUNDED_FROM: u64 = 100_000_000_000;

/// What parts a number's fraction from its whole. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The only mark with which `text` is a number, if there is just one.
pub(super) fn evident_mark(text: &str, arena: &Arena) -> Option<DecimalMark> {
    match (plain(text, DecimalMark::Point, arena), plain(text, DecimalMark::Comma, arena)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Reads a cell of the numeric type `ty` in a file whose cells `separator` parts.
pub(super) fn read<'a>(
    text: &'a str,
    ty: &'a Type,
    mark: Option<DecimalMark>,
    separator: u8,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let is_whole = matches!(ty, Type::Integer | Type::Long);
    let number = match mark {
        Some(mark) => plain(text, mark, arena),
        None => plain_with_either_mark(text, is_whole, separator, arena)?,
    };
    let number = number.or_else(|| non_finite(text).filter(|_| !is_whole)).ok_or_else(|| {
        let error = Error::invalid(format!("{:?} is not a number", excerpt(text)));
        match (mark, evident_mark(text, arena)) {
            (Some(DecimalMark::Point), Some(_)) => error.with_hint("this file has decimal points"),
            (Some(DecimalMark::Comma), Some(_)) => error.with_hint("this file has decimal commas"),
            _ => error,
        }
    })?;
    if is_whole {
        return whole(number, ty, arena);
    }
    cast(Value::String(number), ty, Conversion::Load, arena)
}

fn plain_with_either_mark<'a>(
    text: &'a str,
    is_whole: bool,
    separator: u8,
    arena: &'a Arena,
) -> Result<Option<&'a str>> {
    // Where the comma is the decimal mark, spreadsheets part cells with semicolons.
    let point_is_usual =
        if text.contains(',') { is_whole && separator == b',' } else { separator != b';' };
    let with_point = plain(text, DecimalMark::Point, arena);
    if with_point.is_some() && point_is_usual {
        return Ok(with_point);
    }
    match (with_point, plain(text, DecimalMark::Comma, arena)) {
        (Some(one), Some(other)) if one != other => {
            Err(Error::invalid(format!("{text:?} could mean {one} or {other}"))
                .with_hint("name the decimal mark with -decimal point or -decimal comma"))
        }
        (one, other) => Ok(one.or(other)),
    }
}

/// `text` as a program would write it, if it is a number with this decimal mark.
fn plain<'a>(text: &'a str, mark: DecimalMark, arena: &'a Arena) -> Option<&'a str> {
    let (point, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix(['-', '+', '−']).unwrap_or(text);
    let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let power = power.strip_prefix(['-', '+']).unwrap_or(power);
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let has_digits = whole.len() + fraction.len() > 0 && !power.is_empty();
    if !has_digits || !is_digits(fraction) || !is_digits(power) {
        return None;
    }
    if is_digits(whole) && !text.contains([',', '−']) {
        return Some(text);
    }
    let group_marks = [grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let mut groups = whole.split(group_marks);
    let leads = |group: &str| matches!(group.len(), 1..=3) && !group.starts_with('0');
    let is_grouped = groups.next().is_some_and(|group| leads(group) && is_digits(group))
        && groups.all(|group| group.len() == 3 && is_digits(group));
    (is_digits(whole) || is_grouped).then(|| {
        let kept = text.chars().filter(|it| !group_marks.contains(it)).map(|it| match it {
            ',' => '.',
            '−' => '-',
            _ => it,
        });
        bumpalo::collections::String::from_iter_in(kept, arena).into_bump_str()
    })
}

fn non_finite(text: &str) -> Option<&'static str> {
    match text {
        "NaN" | "nan" => Some("NaN"),
        "Infinity" | "inf" | "Inf" => Some("Infinity"),
        "-Infinity" | "-inf" | "-Inf" => Some("-Infinity"),
        _ => None,
    }
}

/// The INTEGER or LONG that `text` spells exactly.
fn whole<'a>(text: &'a str, ty: &'a Type, arena: &'a Arena) -> Result<Value<'a>> {
    let digits = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|it| it == b'0'));
    if let Ok(number) = digits.map_or(text, |(digits, _)| digits).parse() {
        return cast(Value::integral(number), ty, Conversion::Load, arena);
    }
    let exact = decimal::parse(text, arena)?;
    let number = cast(exact, ty, Conversion::Assignment, arena)?;
    if cast(number, &Type::Number, Conversion::Assignment, arena)? != exact {
        return Err(Error::invalid(format!("{} is not a whole number", excerpt(text))));
    }
    let magnitude = number.as_i64().map_or(0, i64::unsigned_abs);
    let written = text.bytes().take_while(|it| !matches!(it, b'e' | b'E'));
    if magnitude >= ROUNDED_FROM
        && written.filter(u8::is_ascii_digit).count() <= magnitude.ilog10() as usize
    {
        return Err(Error::invalid(format!("{text} seems to have lost its last digits"))
            .with_hint("format the column as a number without decimals, and save it again"));
    }
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the text is in a file with commas and in one with semicolons; `!` is a refusal.
    fn readings(text: &str, ty: &Type) -> String {
        let arena = Arena::new();
        let reading = |separator| read(text, ty, None, separator, &arena);
        [b',', b';'].map(|it| reading(it).map_or("!".into(), |it| it.to_string())).join(" ")
    }

    #[test]
    fn a_number_is_read_only_if_it_has_one_meaning() {
        for (text, ty, expected) in [
            ("1,5", Type::Double, "1.5 1.5"),
            ("0,125", Type::Double, "0.125 0.125"),
            ("1.234", Type::Double, "1.234 !"),
            ("1,234", Type::Double, "! !"),
            ("1,234", Type::Integer, "1234 !"),
            ("1,234.5", Type::Number, "1234.5 1234.5"),
            ("−1.234,5", Type::Float, "-1234.5 -1234.5"),
            ("1\u{a0}234,5", Type::Double, "1234.5 1234.5"),
            ("12,34,5", Type::Double, "! !"),
            ("5d", Type::Double, "! !"),
            ("-inf", Type::Double, "-Infinity -Infinity"),
            ("12.0", Type::Integer, "12 12"),
            ("12.5", Type::Integer, "! !"),
            ("1.2E+3", Type::Integer, "1200 1200"),
            ("3000000000", Type::Integer, "! !"),
            ("1.23457E+15", Type::Long, "! !"),
        ] {
            assert_eq!(readings(text, &ty), expected, "{text} as {ty}");
        }
    }
}
