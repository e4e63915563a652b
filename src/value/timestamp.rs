//! Points in time, in UTC.
//!
//! `jiff::Timestamp` stops a day short of Oracle's range, so calendar work goes through
//! [`DateTime`] instead.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use super::text::excerpt;
use crate::error::{Error, Result};

/// Milliseconds in an hour, which is the unit of expiry.
pub const HOUR_MILLIS: i64 = 3_600_000;
/// The most digits of a second that a timestamp can have.
pub const MAX_PRECISION: u8 = 9;

/// The English names of the months.
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// The English names of the days of the week.
pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// From -6383-01-01T00:00:00 to 9999-12-31T23:59:59.
const SECONDS: RangeInclusive<i64> = -263_595_168_000..=253_402_300_799;

/// A TIMESTAMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    /// Whole seconds since 1970-01-01T00:00:00Z, rounded down.
    pub seconds: i64,
    /// Nanoseconds past that second.
    pub nanos: u32,
    /// How many digits of the second it has, from 0 to 9.
    pub precision: u8,
}

impl Timestamp {
    /// The TIMESTAMP(3) at `millis` since 1970.
    pub fn from_millis(millis: i64) -> Self {
        let nanos = millis.rem_euclid(1000) as u32 * 1_000_000;
        Timestamp { seconds: millis.div_euclid(1000), nanos, precision: 3 }
    }

    /// Milliseconds since 1970 began, rounded down.
    pub fn millis(self) -> i64 {
        self.seconds.saturating_mul(1000).saturating_add((self.nanos / 1_000_000).into())
    }

    /// The TIMESTAMP(9) at which a clock that is `offset` seconds ahead of UTC shows `time`.
    #[inline]
    pub(crate) fn from_civil(time: DateTime, offset: i32) -> Result<Self> {
        let nanos = time.subsec_nanosecond() as u32;
        let midnight = time.date().duration_since(EPOCH.date()).as_secs();
        let of_day = time.time().duration_since(EPOCH.time()).as_secs();
        let seconds = midnight + of_day - i64::from(offset);
        Timestamp { seconds, nanos, precision: MAX_PRECISION }.in_range()
    }

    /// The date and the time of day in UTC.
    pub(crate) fn civil(self) -> DateTime {
        let nanos = self.nanos.min(999_999_999) as i32;
        EPOCH.saturating_add(SignedDuration::new(self.seconds, nanos))
    }

    /// This timestamp, if a column could hold it.
    #[inline]
    pub fn in_range(self) -> Result<Self> {
        if SECONDS.contains(&self.seconds) { Ok(self) } else { Err(out_of_range()) }
    }

    /// Rounds half up to `precision` digits of a second, but never past the end of the year 9999.
    #[must_use]
    pub fn with_precision(self, precision: u8) -> Self {
        if self.nanos == 0 {
            return Timestamp { precision, ..self };
        }
        let step = nanos_per_digit(precision);
        let (seconds, nanos) = match self.nanos.saturating_add(step / 2) / step * step {
            nanos @ ..1_000_000_000 => (self.seconds, nanos),
            _ if self.seconds >= *SECONDS.end() => (self.seconds, 1_000_000_000 - step),
            _ => (self.seconds + 1, 0),
        };
        Timestamp { seconds, nanos, precision }
    }

    /// Reads ISO 8601 text as a TIMESTAMP(9). The time, or its later parts, may be left out, and
    /// `Z` or an offset such as `+09:00` may follow.
    pub fn parse(text: &str) -> Result<Self> {
        Timestamp::parse_usual(text, b"T").map_or_else(|| Timestamp::parse_any(text), Ok)
    }

    /// A fast path for `2025-01-31` and `2025-01-31T09:30:00.5Z`, with or without the fraction and
    /// the `Z`. One of `separators` stands for the `T`.
    #[inline]
    pub(crate) fn parse_usual(text: &str, separators: &[u8]) -> Option<Self> {
        let pair = |tens: u8, ones: u8| {
            (tens.is_ascii_digit() && ones.is_ascii_digit())
                .then(|| (tens - b'0') as i8 * 10 + (ones - b'0') as i8)
        };
        let (&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2], rest) =
            text.as_bytes().split_first_chunk()?
        else {
            return None;
        };
        let year = i16::from(pair(c1, c2)?) * 100 + i16::from(pair(y1, y2)?);
        let date = Date::new(year, pair(m1, m2)?, pair(d1, d2)?).ok()?;
        let time = match *rest {
            [] => Time::midnight(),
            [separator, h1, h2, b':', m1, m2, b':', s1, s2, ..]
                if separators.contains(&separator) =>
            {
                let fraction = text.get(19..)?;
                let nanos = match fraction.strip_suffix('Z').unwrap_or(fraction) {
                    "" => 0,
                    fraction => nanos_of(fraction.strip_prefix('.').filter(|it| it.len() <= 9)?)?,
                };
                Time::new(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?, nanos).ok()?
            }
            _ => return None,
        };
        Timestamp::from_civil(date.to_datetime(time), 0).ok()
    }

    fn parse_any(text: &str) -> Result<Self> {
        let (local, offset) = split_offset(text);
        let refuse = |why: &str| {
            Error::invalid(format!("{:?} is not a timestamp{why}", excerpt(text))).with_hint(
                "write it as 2025-01-31, 2025-01-31T09:30:00.5 or 2025-01-31T09:30:00+09:00",
            )
        };
        let [year, month, day, hour, minute, second, nanos] =
            read_parts(local).ok_or_else(|| refuse(""))?;
        let year = i16::try_from(year).ok().filter(|year| year.abs() <= 9999);
        let small = |part: i32| part.min(99) as i8;
        let (month, day) = (small(month), small(day));
        let (hour, minute, second) = (small(hour), small(minute), small(second));
        DateTime::new(year.ok_or_else(out_of_range)?, month, day, hour, minute, second, nanos)
            .map_err(|_| refuse(": there is no such date or time of day"))
            .and_then(|time| Timestamp::from_civil(time, offset))
    }

    /// Appends the timestamp as `2025-01-31T09:30:00.500Z`, with every digit of its precision.
    pub fn write(self, out: &mut Vec<u8>) {
        let time = self.civil();
        let year = time.year().unsigned_abs().into();
        if time.year() < 0 {
            // The minus sign takes one of the year's four characters.
            out.push(b'-');
            write_padded(year, 3, out);
        } else {
            write_padded(year, 4, out);
        }
        let parts = [time.month(), time.day(), time.hour(), time.minute(), time.second()];
        for (separator, part) in b"--T::".iter().zip(parts) {
            out.extend_from_slice(&[*separator, b'0' + part as u8 / 10, b'0' + part as u8 % 10]);
        }
        if self.precision > 0 {
            out.push(b'.');
            let fraction = self.nanos / nanos_per_digit(self.precision);
            write_padded(fraction.into(), self.precision.into(), out);
        }
        out.push(b'Z');
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

/// The error for a time that no TIMESTAMP can hold.
pub(crate) fn out_of_range() -> Error {
    Error::invalid("a timestamp must lie in the years from -6383 to 9999")
}

/// Nanoseconds in the last digit of a second that has `precision` digits.
pub(crate) fn nanos_per_digit(precision: u8) -> u32 {
    10_u32.pow(MAX_PRECISION.saturating_sub(precision).into())
}

/// Appends `number`, with zeros before it if it has fewer than `width` digits.
pub(crate) fn write_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}

/// Takes `Z` or `±hh:mm` off the end, and gives the offset in seconds.
fn split_offset(text: &str) -> (&str, i32) {
    let offset = || {
        let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
        let [b'+' | b'-', _, _, b':', _, _] = offset.as_bytes() else { return None };
        Some((local, super::utc_offset::parse(offset)?))
    };
    text.strip_suffix('Z').map(|local| (local, 0)).or_else(offset).unwrap_or((text, 0))
}

fn number(digits: &str) -> Option<i32> {
    digits.starts_with(|first: char| first.is_ascii_digit()).then(|| digits.parse().ok())?
}

/// The nanoseconds that these digits after the point stand for.
fn nanos_of(digits: &str) -> Option<i32> {
    match number(digits)? {
        0 => Some(0),
        fraction if digits.len() <= 9 => {
            Some(fraction * nanos_per_digit(digits.len() as u8) as i32)
        }
        _ => None,
    }
}

/// The year, month, day, hour, minute, second and nanosecond.
fn read_parts(text: &str) -> Option<[i32; 7]> {
    let mut parts = [0; 7];
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    for (position, separator) in "--T::.".chars().enumerate() {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        parts[position] = number(digits)?;
        if after.is_empty() && position >= 2 {
            rest = "0";
            break;
        }
        rest = after.strip_prefix(separator)?;
    }
    parts[6] = nanos_of(rest)?;
    if text.starts_with('-') {
        parts[0] = -parts[0];
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn text_is_read_and_rounded() {
        for (text, precision, printed) in [
            ("2021-7-8", 0, "2021-07-08T00:00:00Z"),
            ("2021-07-08T09Z", 1, "2021-07-08T09:00:00.0Z"),
            ("2021-07-08T23:10:11.5-03:30", 3, "2021-07-09T02:40:11.500Z"),
            ("1969-12-31T23:59:58.5", 0, "1969-12-31T23:59:59Z"),
            ("2021-12-31T23:59:59.96", 1, "2022-01-01T00:00:00.0Z"),
            ("9999-12-31T23:59:59.999999999", 2, "9999-12-31T23:59:59.99Z"),
            ("-6383-01-01", 0, "-6383-01-01T00:00:00Z"),
        ] {
            let time = Timestamp::parse(text).unwrap().with_precision(precision);
            assert_eq!(time.to_string(), printed);
        }
    }

    #[test]
    fn impossible_times_are_refused() {
        let texts = "2021-07 2021-02-29 2021-01-01T24 2021-01-01T 10000-01-01 2021-01-01T0:0:60 \
                     -6384-12-31T23:59:59 2021-01-01T0:0:0.0000000001 2021-01-01T0:0:0+0900 é";
        for text in texts.split(' ') {
            assert!(Timestamp::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_reads_back(seconds in SECONDS, nanos in 0..1_000_000_000_u32) {
            let time = Timestamp { seconds, nanos, precision: MAX_PRECISION };
            prop_assert_eq!(Timestamp::parse(&time.to_string()), Ok(time));
        }

        #[test]
        fn the_fast_path_changes_no_result(
            text in "[029][09]0[04]-[01][02]-[023][019](T[02][04]:[056]0:[056][09](\\.[0+1]{0,10})?)?Z?",
        ) {
            prop_assert_eq!(Timestamp::parse(&text), Timestamp::parse_any(&text));
        }
    }
}
