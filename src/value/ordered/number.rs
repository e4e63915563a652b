//! The ordered encoding of numbers, as laid out in the parent module.

use std::fmt::Write;

use super::{END, invert};
use crate::limits;
use crate::value::{Arena, Type, Value, decimal};

const ZERO: u8 = 0x80;
const LARGEST_SMALL: u8 = ZERO + 8;
const LARGE: u8 = 0x89;
const INFINITY: u8 = 0x8a;
const NAN: u8 = 0x8b;
const SMALL_BOUND: u64 = 1 << 63;

#[inline]
pub fn write_whole(whole: i64, out: &mut Vec<u8>) {
    if whole == i64::MIN {
        return write_decimal(itoa::Buffer::new().format(whole), out);
    }
    write_signed(whole < 0, out, |out| write_small(whole.unsigned_abs(), false, out));
}

pub fn write_float(float: f64, out: &mut Vec<u8>) {
    if float.is_nan() {
        out.push(NAN);
    } else if float.is_infinite() {
        write_signed(float < 0.0, out, |out| out.push(INFINITY));
    } else if float.fract() == 0.0 && float.abs() < SMALL_BOUND as f64 {
        write_whole(float as i64, out);
    } else {
        write_decimal(zmij::Buffer::new().format_finite(float), out);
    }
}

/// Writes a number given as text such as `-12.5E+3`.
pub fn write_decimal(text: &str, out: &mut Vec<u8>) {
    let unsigned = text.trim_start_matches('-');
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let mantissa = mantissa.as_bytes();
    let is_significant = |digit: &u8| (b'1'..=b'9').contains(digit);
    let (Some(first), Some(last)) =
        (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant))
    else {
        return write_whole(0, out);
    };
    let point = mantissa.iter().position(|byte| *byte == b'.').unwrap_or(mantissa.len());
    let whole_digits = point as i64 - first as i64 + i64::from(first > point);
    let whole_digits = whole_digits + exponent.parse::<i32>().map_or(0, i64::from);
    let digits = mantissa[first..=last].iter().filter(|byte| byte.is_ascii_digit());
    let digits = digits.map(|digit| digit - b'0');
    write_signed(text.starts_with('-'), out, |out| write_magnitude(digits, whole_digits, out));
}

fn write_magnitude(digits: impl Iterator<Item = u8> + Clone, whole_digits: i64, out: &mut Vec<u8>) {
    let mut fraction = digits.clone().peekable();
    let whole = (0..whole_digits).try_fold(0_u64, |whole, _| {
        whole.checked_mul(10)?.checked_add(fraction.next().unwrap_or(0).into())
    });
    let Some(whole) = whole.filter(|whole| *whole < SMALL_BOUND) else {
        out.push(LARGE);
        out.extend_from_slice(&(whole_digits as u32).to_be_bytes());
        return write_digits(digits, out);
    };
    write_small(whole, fraction.peek().is_some(), out);
    if fraction.peek().is_none() {
        return;
    }
    let mut zeros = whole_digits.min(0).unsigned_abs() as u32;
    while fraction.next_if_eq(&0).is_some() {
        zeros += 1;
    }
    if zeros < 255 {
        out.push(255 - zeros as u8);
    } else {
        out.push(0);
        out.extend_from_slice(&(!zeros).to_be_bytes());
    }
    write_digits(fraction, out);
}

fn write_digits(mut digits: impl Iterator<Item = u8>, out: &mut Vec<u8>) {
    while let Some(tens) = digits.next() {
        out.push(tens * 10 + digits.next().unwrap_or(0) + 1);
    }
    out.push(END);
}

#[inline]
fn write_small(whole: u64, has_fraction: bool, out: &mut Vec<u8>) {
    let doubled = whole << 1 | u64::from(has_fraction);
    let unused = doubled.leading_zeros() / 8;
    out.push(LARGEST_SMALL - unused as u8);
    out.extend_from_slice(&doubled.unbounded_shl(8 * unused).to_be_bytes());
    out.truncate(out.len() - unused as usize);
}

#[inline]
fn write_signed(negative: bool, out: &mut Vec<u8>, write_magnitude: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write_magnitude(out);
    if negative {
        invert(&mut out[start..]);
    }
}

/// Reads an encoded number's bytes as those of its magnitude.
struct Magnitude<'a> {
    bytes: &'a [u8],
    negative: bool,
}

impl<'a> Magnitude<'a> {
    #[inline]
    fn of(bytes: &'a [u8]) -> Option<Self> {
        Some(Magnitude { bytes, negative: *bytes.first()? < ZERO })
    }

    #[inline]
    fn byte(&mut self) -> Option<u8> {
        self.bytes.split_off_first().map(|byte| if self.negative { !*byte } else { *byte })
    }

    #[inline]
    fn fixed(&mut self, size: u8) -> Option<u64> {
        (0..size).try_fold(0, |number, _| Some(number << 8 | u64::from(self.byte()?)))
    }

    fn leading_zeros(&mut self) -> Option<u32> {
        match self.byte()? {
            0 => Some(!(self.fixed(4)? as u32)),
            inverted => Some(u32::from(255 - inverted)),
        }
    }

    /// Calls `pair` with each two digits.
    fn digits(&mut self, mut pair: impl FnMut(u8)) -> Option<()> {
        while let Some(digits) = self.byte()?.checked_sub(1) {
            pair(digits);
        }
        Some(())
    }

    fn append_digits(&mut self, text: &mut String) -> Option<()> {
        self.digits(|pair| {
            text.extend([pair / 10, pair % 10].map(|digit| char::from(b'0' + digit)))
        })?;
        text.truncate(text.trim_end_matches('0').len());
        Some(())
    }
}

/// How many bytes the number at the front of `bytes` takes.
#[inline]
pub fn size(bytes: &[u8]) -> Option<usize> {
    let mut magnitude = Magnitude::of(bytes)?;
    match magnitude.byte()? {
        tag @ ZERO..=LARGEST_SMALL => {
            let has_fraction = magnitude.fixed(tag - ZERO)? & 1 == 1;
            if has_fraction {
                magnitude.leading_zeros()?;
                magnitude.digits(drop)?;
            }
        }
        LARGE => {
            magnitude.fixed(4)?;
            magnitude.digits(drop)?;
        }
        _ => {}
    }
    Some(bytes.len() - magnitude.bytes.len())
}

#[inline]
pub fn read_whole(bytes: &[u8]) -> Option<i64> {
    let mut magnitude = Magnitude::of(bytes)?;
    let tag = magnitude.byte()?;
    if tag == LARGE {
        return Some(i64::MIN);
    }
    let whole = (magnitude.fixed(tag.checked_sub(ZERO)?)? >> 1) as i64;
    Some(if magnitude.negative { -whole } else { whole })
}

/// Reads a FLOAT, a DOUBLE or a NUMBER.
pub fn read_fractional<'a>(bytes: &[u8], ty: &Type, arena: &'a Arena) -> Option<Value<'a>> {
    let mut text = text_of(bytes)?;
    match ty {
        Type::Float => Some(Value::Float(text.parse::<f64>().ok()? as f32)),
        Type::Double => Some(Value::Double(text.parse().ok()?)),
        _ => {
            text.push('N');
            decimal::literal(&text, |number| number.copy_to(arena)).ok()
        }
    }
}

fn text_of(bytes: &[u8]) -> Option<String> {
    let mut magnitude = Magnitude::of(bytes)?;
    let mut text = String::from(if magnitude.negative { "-" } else { "" });
    match magnitude.byte()? {
        tag @ ZERO..=LARGEST_SMALL => {
            let doubled = magnitude.fixed(tag - ZERO)?;
            write!(text, "{}", doubled >> 1).ok()?;
            if doubled & 1 == 1 {
                // Trailing zeros of the whole part were digits of the number, so their count is
                // bounded.
                let zeros = magnitude.leading_zeros()? as usize;
                let (written, implied) =
                    if doubled > 1 { (zeros.min(limits::DECIMAL_DIGITS), 0) } else { (0, zeros) };
                text.push('.');
                text.extend(std::iter::repeat_n('0', written));
                magnitude.append_digits(&mut text)?;
                write!(text, "E-{implied}").ok()?;
            }
        }
        LARGE => {
            let whole_digits = magnitude.fixed(4)?;
            text.push_str("0.");
            magnitude.append_digits(&mut text)?;
            write!(text, "E{whole_digits}").ok()?;
        }
        INFINITY => text.push_str("inf"),
        _ => text.push_str("NaN"),
    }
    Some(text)
}
