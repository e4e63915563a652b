//! Decimal numbers.
//!
//! A NUMBER is held as the text that prints it. Oracle keeps no scale, so the text has no trailing
//! zeros and equal numbers have equal text. The layout is that of Java's `BigDecimal`: `12.5`,
//! `0.000001`, `1E-7`, `1E+2`.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Zero};

use super::text::excerpt;
use super::{Arena, Arithmetic, MathContext, Value, float};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// Every decimal with this many digits survives a round trip through a double.
const DOUBLE_DIGITS: usize = 15;

/// Reads number text, in SQL or in JSON, and passes the value to `then`.
///
/// A whole number is an INTEGER if it fits, or else a LONG, or else a NUMBER. One with a point or
/// an exponent is a DOUBLE if that prints back as the same number, or else a NUMBER. The suffix `N`
/// makes a NUMBER. A sign may come first.
#[inline]
pub fn literal<T>(text: &str, then: impl FnOnce(Value<'_>) -> T) -> Result<T> {
    if let Ok(number) = text.parse() {
        return Ok(then(Value::integral(number)));
    }
    let plain = text.strip_suffix(['n', 'N']);
    let digits = Digits::parse(plain.unwrap_or(text))?;
    if plain.is_none()
        && let Some(number) = digits.as_double(text)
    {
        return Ok(then(Value::Double(number)));
    }
    Ok(then(Value::Number(&digits.to_text())))
}

/// The NUMBER that `text` spells.
pub fn parse<'a>(text: &str, arena: &'a Arena) -> Result<Value<'a>> {
    Ok(Value::Number(arena.alloc_str(&Digits::parse(text)?.to_text())))
}

/// The value of an INTEGER, a LONG or a NUMBER, if it is whole and fits 128 bits.
pub(crate) fn whole_number(value: Value<'_>) -> Option<i128> {
    let Value::Number(text) = value else { return value.as_i64().map(i128::from) };
    let digits = Digits::parse(text).ok()?;
    if digits.count() == 0 {
        return Some(0);
    }
    let zeros = u32::try_from(digits.exponent + 1 - digits.count() as i64).ok()?;
    let sign = if digits.negative { -1 } else { 1 };
    let append = |number: i128, digit: u8| {
        number.checked_mul(10)?.checked_add(sign * i128::from(digit - b'0'))
    };
    digits.bytes().try_fold(0, append)?.checked_mul(10_i128.checked_pow(zeros)?)
}

/// The significant digits of number text, which may lie on both sides of the point.
#[derive(Debug)]
struct Digits<'t> {
    negative: bool,
    head: &'t str,
    tail: &'t str,
    /// The power of ten of the first digit.
    exponent: i64,
    is_written_whole: bool,
}

impl<'t> Digits<'t> {
    fn parse(text: &'t str) -> Result<Self> {
        let split_digits =
            |text: &'t str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, after_whole) = split_digits(text.strip_prefix(['-', '+']).unwrap_or(text));
        let (fraction, rest) =
            after_whole.strip_prefix('.').map_or(("", after_whole), split_digits);
        let power = match rest.strip_prefix(['e', 'E']) {
            Some(power) => parse_exponent(power),
            None => rest.is_empty().then_some(0),
        };
        let Some(power) = power.filter(|_| whole.len() + fraction.len() > 0) else {
            return Err(Error::invalid(format!("{:?} is not a number", excerpt(text))));
        };
        let mut head = whole.trim_start_matches('0');
        let mut tail = if head.is_empty() { fraction.trim_start_matches('0') } else { fraction };
        let exponent = power + head.len() as i64 - (fraction.len() - tail.len()) as i64 - 1;
        tail = tail.trim_end_matches('0');
        if tail.is_empty() {
            head = head.trim_end_matches('0');
        }
        let negative = text.starts_with('-');
        let digits =
            Digits { negative, head, tail, exponent, is_written_whole: after_whole.is_empty() };
        digits.check_limits()?;
        Ok(digits)
    }

    fn count(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.head.bytes().chain(self.tail.bytes())
    }

    fn check_limits(&self) -> Result<()> {
        if self.count() > limits::DECIMAL_DIGITS {
            return Err(too_many_digits());
        }
        if self.count() > 0 && self.exponent.abs() > limits::DECIMAL_EXPONENT {
            let most = limits::DECIMAL_EXPONENT;
            let rule = format!("a number's exponent must be from -{most} to {most}");
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        Ok(())
    }

    /// The double that prints as these digits, which were read from `text`.
    fn as_double(&self, text: &str) -> Option<f64> {
        if self.is_written_whole {
            return None;
        }
        if self.count() == 0 {
            return Some(0.0);
        }
        let number: f64 = text.parse().ok()?;
        let is_exact = number.is_normal() && self.count() <= DOUBLE_DIGITS
            || number.is_finite()
                && float::with_digits(number, |digits, exponent| {
                    self.exponent == i64::from(exponent) && self.bytes().eq(digits.iter().copied())
                });
        is_exact.then_some(number)
    }

    fn to_text(&self) -> String {
        if self.count() == 0 {
            return "0".to_owned();
        }
        let mut text = String::with_capacity(self.count() + 10);
        text.push_str(if self.negative { "-" } else { "" });
        let is_plain = (-6..self.count() as i64).contains(&self.exponent);
        let before_point = if is_plain { self.exponent + 1 } else { 1 };
        if before_point <= 0 {
            text.push_str(&"0.00000"[..(2 - before_point) as usize]);
        }
        for (position, digit) in (0..).zip(self.bytes()) {
            if position > 0 && position == before_point {
                text.push('.');
            }
            text.push(digit.into());
        }
        if !is_plain {
            text.push_str(if self.exponent < 0 { "E" } else { "E+" });
            text.push_str(itoa::Buffer::new().format(self.exponent));
        }
        text
    }
}

/// Reads an exponent. A huge one is cut down to a size that is still past the limit.
fn parse_exponent(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let magnitude = i64::from(digits.parse().unwrap_or(u32::MAX));
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// The exact value of a number of any type, with every binary digit of a FLOAT or a DOUBLE.
pub(crate) fn exact(value: Value<'_>) -> Result<BigDecimal> {
    let exact = match value {
        Value::Integer(number) => Some(number.into()),
        Value::Long(number) => Some(number.into()),
        Value::Number(text) if Digits::parse(text)?.exponent.abs() > limits::COMPUTED_EXPONENT => {
            let limit = limits::COMPUTED_EXPONENT;
            let message =
                format!("cannot compute with {}: its exponent is beyond {limit}", excerpt(text));
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Value::Number(text) => text.parse().ok(),
        _ => value.as_f64().and_then(|number| number.try_into().ok()),
    };
    exact.ok_or_else(|| Error::invalid(format!("{value} has no value as a NUMBER")))
}

/// `number` as a NUMBER.
pub(crate) fn to_value<'a>(number: &BigDecimal, arena: &'a Arena) -> Result<Value<'a>> {
    let (digits, scale) = number.as_bigint_and_scale();
    parse(&format!("{digits}e{}", -scale), arena)
}

/// A number of any type as an operand of NUMBER arithmetic.
///
/// A FLOAT or a DOUBLE counts as the decimal that prints it, so that `price + 0.01` adds a cent.
pub(crate) fn operand(value: Value<'_>, arithmetic: Arithmetic) -> Result<BigDecimal> {
    let is_binary = matches!(value, Value::Float(_) | Value::Double(_));
    if is_binary
        && !arithmetic.is_oracle()
        && let Ok(printed) = value.to_string().parse()
    {
        return Ok(printed);
    }
    exact(value)
}

/// Refuses a result with more digits than a NUMBER holds, before the next step multiplies them.
pub(crate) fn within_limit(number: BigDecimal) -> Result<BigDecimal> {
    let fits = |number: &BigDecimal| number.digits() <= limits::DECIMAL_DIGITS as u64;
    if fits(&number) {
        return Ok(number);
    }
    Some(number.normalized()).filter(fits).ok_or_else(too_many_digits)
}

fn too_many_digits() -> Error {
    let rule = format!("a number may have at most {} significant digits", limits::DECIMAL_DIGITS);
    Error::new(ErrorKind::Limit, rule)
}

/// The quotient, rounded as `context` says, or `None` if `divisor` is zero.
pub(crate) fn divide(
    dividend: &BigDecimal,
    divisor: &BigDecimal,
    context: MathContext,
) -> Option<BigDecimal> {
    if divisor.is_zero() {
        return None;
    }
    let shift = (context.digits() + 2 + divisor.digits()).saturating_sub(dividend.digits());
    let (top, top_scale) = dividend.as_bigint_and_scale();
    let (bottom, bottom_scale) = divisor.as_bigint_and_scale();
    let top = &*top * BigInt::from(10).pow(shift as u32);
    let mut quotient = &top / &*bottom * 10;
    // A last digit of 1 stands for any remainder, so that a near tie is not taken for a tie.
    if !(&top % &*bottom).is_zero() {
        quotient += if top.sign() == bottom.sign() { 1 } else { -1 };
    }
    Some(context.round(BigDecimal::new(quotient, top_scale - bottom_scale + shift as i64 + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        literal(text, |value| format!("{value:?}")).unwrap()
    }

    #[test]
    fn literals_take_the_narrowest_exact_type() {
        assert_eq!(read("-007"), "Integer(-7)");
        assert_eq!(read("2147483648"), "Long(2147483648)");
        assert_eq!(read("10000000000000000000"), r#"Number("1E+19")"#);
        assert_eq!(read(".5"), "Double(0.5)");
        assert_eq!(read("-0.0"), "Double(0.0)");
        assert_eq!(read("0.30000000000000004"), "Double(0.30000000000000004)");
        assert_eq!(read("0.30000000000000005"), r#"Number("0.30000000000000005")"#);
        assert_eq!(read("4.9e-324"), "Double(5e-324)");
        assert_eq!(read("1e400"), r#"Number("1E+400")"#);
        assert_eq!(read("1e-400"), r#"Number("1E-400")"#);
    }

    #[test]
    fn numbers_keep_no_scale() {
        for (text, printed) in [
            ("100.0N", "1E+2"),
            ("-1.10n", "-1.1"),
            ("0.000001N", "0.000001"),
            ("0.00000012N", "1.2E-7"),
            ("0.00e999999999999N", "0"),
            ("1.205e3N", "1205"),
        ] {
            assert_eq!(read(text), format!("Number({printed:?})"));
        }
    }

    #[test]
    fn bad_and_huge_numbers_are_refused() {
        let kind = |text| literal(text, |_| ()).unwrap_err().kind();
        for text in ["", ".", "1e", "1.2.3", "NaN", "inf", "--1"] {
            assert_eq!(kind(text), ErrorKind::Invalid, "{text}");
        }
        assert_eq!(kind("1e99999999999999999999"), ErrorKind::Limit);
    }

    #[test]
    fn quotients_round_half_to_even() {
        let arena = Arena::new();
        for (dividend, divisor, quotient) in [
            ("-2", "3", "-0.6666667"),
            ("2.000001", "2", "1"),
            ("2.00000100000000001", "2", "1.000001"),
            ("0", "7", "0"),
        ] {
            let (dividend, divisor) = (dividend.parse().unwrap(), divisor.parse().unwrap());
            let result = divide(&dividend, &divisor, MathContext::DECIMAL32).unwrap();
            assert_eq!(to_value(&result, &arena).unwrap(), Value::Number(quotient));
        }
    }
}
