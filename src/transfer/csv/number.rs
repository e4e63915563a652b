//! Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5`, `12.0`, `1.2E+3`.

use crate::error::{Error, Result};
use crate::value::cast::{Conversion, cast};
use crate::value::text::excerpt;
use crate::value::{Arena, Type, Value, decimal};

/// Spreadsheets show and save whole numbers of this size or more with an exponent, rounded to six
/// digits.
const ROUNDED_FROM: u64 = 100_000_000_000;

/// The decimal separator. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    fn other(self) -> Self {
        if self == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point }
    }

    fn name(self) -> &'static str {
        if self == DecimalMark::Point { "point" } else { "comma" }
    }
}

/// What a number's spelling reveals about its decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NumberSpelling {
    /// Nothing: `1250`, `1 250`.
    Neutral,
    /// It is a number with this mark only: `12.5`, `1,250.5`, `1,250,000`.
    Evident(DecimalMark),
    /// It has this character, which may be its decimal mark or group its thousands: `1.250`.
    Ambiguous(DecimalMark),
}

/// The spelling of `text` and the number as a program would write it. An ambiguous one is read as a
/// fraction.
#[inline]
pub(super) fn spelling<'a>(text: &'a str, arena: &'a Arena) -> Option<(NumberSpelling, &'a str)> {
    use DecimalMark::{Comma, Point};
    let digits = |bytes: &[u8]| bytes.iter().take_while(|it| it.is_ascii_digit()).count();
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    match unsigned.split_at(digits(unsigned)) {
        ([_, ..], []) => return Some((NumberSpelling::Neutral, text)),
        (whole @ [first, ..], [b'.', fraction @ ..]) if digits(fraction) == fraction.len() => {
            let could_group = whole.len() <= 3 && *first != b'0' && fraction.len() == 3;
            let spelling =
                if could_group { NumberSpelling::Ambiguous } else { NumberSpelling::Evident };
            return Some((spelling(Point), text));
        }
        _ => {}
    }
    let text = half_width(text, arena);
    match (plain(text, Point, arena), plain(text, Comma, arena)) {
        (Some(one), Some(other)) if one == other => Some((NumberSpelling::Neutral, one)),
        (Some(number), Some(_)) if text.contains('.') => {
            Some((NumberSpelling::Ambiguous(Point), number))
        }
        (Some(_), Some(number)) => Some((NumberSpelling::Ambiguous(Comma), number)),
        (Some(number), None) => Some((NumberSpelling::Evident(Point), number)),
        (None, number) => Some((NumberSpelling::Evident(Comma), number?)),
    }
}

/// What the numbers of one column reveal about its decimal mark. Arrays are indexed point, comma.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct DecimalEvidence {
    pub evident: [bool; 2],
    pub ambiguous: [bool; 2],
    /// An evident number groups its thousands with the other mark.
    pub is_grouped: bool,
    /// An ambiguous number ends in a zero, and another has no fraction. A program that writes `850`
    /// rather than `850.000` would not write `2.000` for two, so that mark groups thousands.
    has_padded: bool,
    has_bare: bool,
}

impl DecimalEvidence {
    #[inline]
    pub fn add(&mut self, spelling: NumberSpelling, text: &str, number: &str) {
        match spelling {
            NumberSpelling::Neutral => self.has_bare |= text != "0",
            NumberSpelling::Evident(mark) => {
                self.evident[mark as usize] = true;
                let grouping = if mark == DecimalMark::Point { ',' } else { '.' };
                self.is_grouped |= text.len() != number.len() && text.contains(grouping);
            }
            NumberSpelling::Ambiguous(mark) => {
                self.ambiguous[mark as usize] = true;
                self.has_padded |= text.ends_with('0');
            }
        }
    }

    /// Whether `"1,250"` between commas looks whole: the column has `850` too, or the file `12.5`.
    pub fn looks_whole(self, has_points: bool) -> bool {
        self.ambiguous == [false, true] && (has_points || self.has_padded && self.has_bare)
    }

    /// Whether there are ambiguous numbers, and no other number that shows the decimal mark.
    pub fn leaves_doubt(self) -> bool {
        self.ambiguous.contains(&true) && !self.evident.contains(&true)
    }

    /// How to read the column's ambiguous numbers. `has_commas` says whether any column of the file
    /// has decimal commas, which proves nothing here, but rules out the usual guess.
    pub fn marks(self, is_whole: bool, separator: u8, has_commas: bool) -> DecimalMarks {
        use DecimalMark::{Comma, Point};
        // One stray 4,5 must not turn 1.250 into 1250. That needs a number such as 1.250,5.
        let ambiguous = match self.evident {
            [true, true] => [None, None],
            [true, false] => [Some(Point), (self.is_grouped || separator == b',').then_some(Point)],
            [false, true] => [self.is_grouped.then_some(Comma), Some(Comma)],
            // Where the comma is the decimal mark, spreadsheets separate cells with semicolons.
            [false, false] if has_commas || separator == b';' => [None, None],
            [false, false] if is_whole => [None, (separator == b',').then_some(Point)],
            [false, false] => [(!(self.has_padded && self.has_bare)).then_some(Point), None],
        };
        DecimalMarks { ambiguous, used: None }
    }
}

/// The decimal marks of one column.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct DecimalMarks {
    /// The mark with which to read `1.250`, and `1,250`.
    pub ambiguous: [Option<DecimalMark>; 2],
    /// The decimal mark that the rows so far have used.
    used: Option<DecimalMark>,
}

impl DecimalMarks {
    /// `text` as a program would write it, if it is a number.
    #[inline]
    fn plain<'a>(&mut self, text: &'a str, arena: &'a Arena) -> Result<Option<&'a str>> {
        let refuse = |message: String| {
            Error::invalid(message)
                .with_hint("name the decimal mark with -decimal point or -decimal comma")
        };
        let (mark, number) = match spelling(text, arena) {
            None => return Ok(None),
            Some((NumberSpelling::Neutral, number)) => return Ok(Some(number)),
            Some((NumberSpelling::Evident(mark), number)) => (mark, Some(number)),
            Some((NumberSpelling::Ambiguous(own), fraction)) => {
                match self.ambiguous[own as usize] {
                    Some(mark) if mark == own => (mark, Some(fraction)),
                    Some(mark) => (mark, plain(text, mark, arena)),
                    None => {
                        let whole = plain(text, own.other(), arena).unwrap_or_default();
                        return Err(refuse(format!("{text:?} could mean {fraction} or {whole}")));
                    }
                }
            }
        };
        if *self.used.get_or_insert(mark) != mark {
            let (text, own, other) = (excerpt(text), mark.name(), mark.other().name());
            let message = format!("{text:?} needs a decimal {own}, but rows above have a {other}");
            return Err(refuse(message));
        }
        Ok(number)
    }
}

/// Reads a cell of the numeric type `ty`, with the mark that the user has `named`, or else with the
/// `marks` of its column.
pub(super) fn read<'a>(
    text: &'a str,
    ty: &'a Type,
    named: Option<DecimalMark>,
    marks: &mut DecimalMarks,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let is_whole = matches!(ty, Type::Integer | Type::Long);
    let number = match named {
        Some(mark) => plain(text, mark, arena),
        None => marks.plain(text, arena)?,
    };
    let number = number.or_else(|| non_finite(text).filter(|_| !is_whole)).ok_or_else(|| {
        let error = Error::invalid(format!("{:?} is not a number", excerpt(text)));
        error.with_hint(match named.filter(|_| spelling(text, arena).is_some()) {
            Some(mark) => format!("-decimal says that the decimal mark is a {}", mark.name()),
            None => "if it stands for a missing value, name it with -null".to_owned(),
        })
    })?;
    match ty {
        _ if is_whole => whole(number, ty, arena),
        Type::Double if let Some(number) = number.parse().ok().filter(|it| f64::is_normal(*it)) => {
            Ok(Value::Double(number))
        }
        _ => cast(Value::String(number), ty, Conversion::Load, arena),
    }
}

/// `text` as a program would write it, if it is a number with this decimal mark.
pub(super) fn plain<'a>(text: &'a str, mark: DecimalMark, arena: &'a Arena) -> Option<&'a str> {
    let (point, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let text = half_width(text, arena);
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

/// `text` with ASCII for the full-width digits and signs that East Asian keyboards type.
fn half_width<'a>(text: &'a str, arena: &'a Arena) -> &'a str {
    if text.is_ascii() {
        return text;
    }
    let narrow = |wide: char| match wide {
        '＋'..='９' => char::from((u32::from(wide) - u32::from('＋')) as u8 + b'+'),
        other => other,
    };
    bumpalo::collections::String::from_iter_in(text.chars().map(narrow), arena).into_bump_str()
}

pub(super) fn non_finite(text: &str) -> Option<&'static str> {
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
        let is_whole = matches!(ty, Type::Integer | Type::Long);
        let reading = |separator| {
            read(
                text,
                ty,
                None,
                &mut DecimalEvidence::default().marks(is_whole, separator, false),
                &arena,
            )
        };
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
            ("－１２．５", Type::Double, "-12.5 -12.5"),
            ("１．２３４", Type::Double, "1.234 !"),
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
