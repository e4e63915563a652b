//! Dates and times as spreadsheets write them: `2024/1/2`, `2 Jan 2024 3:04 PM`, `31.01.2024`.

use jiff::civil::{Date, Time};

use crate::error::{Error, Result};
use crate::value::text::excerpt;
use crate::value::timestamp::{MONTHS, WEEKDAYS};
use crate::value::{Timestamp, utc_offset};

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// What a date's spelling reveals about day-month order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DateSpelling {
    /// Nothing: `2024-01-02`, `2 Jan 2024`, `02/02/2024`.
    Neutral,
    /// It is a date in this order only.
    Evident(DateOrder),
    /// It is a different date in each order.
    Ambiguous,
}

/// The spelling of `text`, and its time in one of the orders that it allows.
#[inline]
pub(super) fn spelling(text: &str) -> Option<(DateSpelling, Timestamp)> {
    let usual = Timestamp::parse_usual(text, b"T ").map(|time| (DateSpelling::Neutral, time));
    usual.or_else(|| other_spelling(text))
}

fn other_spelling(text: &str) -> Option<(DateSpelling, Timestamp)> {
    let (day, time_of_day) = split_time(text);
    let (spelling, day) = match dates(day)? {
        [Some(one), Some(other)] if one == other => (DateSpelling::Neutral, one),
        [Some(day), Some(_)] => (DateSpelling::Ambiguous, day),
        [Some(day), None] => (DateSpelling::Evident(DateOrder::DayFirst), day),
        [None, day] => (DateSpelling::Evident(DateOrder::MonthFirst), day?),
    };
    let (time, offset) = time(time_of_day)?;
    Some((spelling, Timestamp::from_civil(day.to_datetime(time), offset).ok()?))
}

/// Reads a date, with or without a time. A time without an offset is in UTC.
pub(in crate::transfer) fn read(text: &str, order: Option<DateOrder>) -> Result<Timestamp> {
    if text.starts_with('-') {
        return Timestamp::parse(text);
    }
    let Some((spelling, day_first)) = spelling(text) else {
        // SQL has a few more spellings, such as `2025-01-31T09Z`.
        let has_full_year = text.find('-') == Some(4);
        return Timestamp::parse(text).ok().filter(|_| has_full_year).ok_or_else(|| refusal(text));
    };
    let month_first = || {
        let (day, time_of_day) = split_time(text);
        date(day, DateOrder::MonthFirst).zip(time(time_of_day)).ok_or_else(|| refusal(text))
    };
    match (spelling, order) {
        (DateSpelling::Ambiguous, None) => {
            let (other, _) = month_first()?;
            let one = date(split_time(text).0, DateOrder::DayFirst).unwrap_or(other);
            Err(Error::invalid(format!("{text:?} could mean {one} or {other}"))
                .with_hint("name the order with -dates dmy or -dates mdy"))
        }
        (DateSpelling::Ambiguous, Some(DateOrder::MonthFirst)) => {
            let (day, (time, offset)) = month_first()?;
            Timestamp::from_civil(day.to_datetime(time), offset)
        }
        (DateSpelling::Evident(own), Some(order)) if own != order => {
            let first = if order == DateOrder::DayFirst { "day" } else { "month" };
            Err(refusal(text).with_hint(format!("the dates of this file have the {first} first")))
        }
        _ => Ok(day_first),
    }
}

fn refusal(text: &str) -> Error {
    let before_word =
        text.trim_end_matches(|it: char| it.is_ascii_alphabetic() || "/_".contains(it));
    let hint = match text.parse::<f64>() {
        Ok(number) if number.abs() >= 1e8 => {
            "it may count from 1970 (epoch time): load it into a LONG, and CAST milliseconds"
        }
        Ok(_) => "format the column as a date, and save it again",
        _ if text.contains(':') && spelling(before_word.trim_end()).is_some() => {
            "the name of a time zone can mean several: write its offset, such as -08:00"
        }
        _ => "write it as 2025-01-31 or 2025-01-31 09:30:00, with four digits for the year",
    };
    Error::invalid(format!("{:?} is not a date", excerpt(text))).with_hint(hint)
}

/// Splits the date from the time, which starts with the digits before the first colon.
fn split_time(text: &str) -> (&str, &str) {
    let Some(colon) = text.bytes().position(|byte| byte == b':') else { return (text, "") };
    let day = text[..colon].trim_end_matches(|it: char| it.is_ascii_digit());
    (day.strip_suffix('T').unwrap_or(day), &text[day.len()..])
}

fn date(text: &str, order: DateOrder) -> Option<Date> {
    dates(text)?[order as usize]
}

/// The date with the day first, and with the month first, where the spelling leaves that open.
fn dates(text: &str) -> Option<[Option<Date>; 2]> {
    let is_mark = |it| matches!(it, '-' | '/' | '.' | ',' | ' ' | '年' | '月' | '日');
    let mut parts = text.split(is_mark).filter(|part| !part.is_empty()).peekable();
    parts.next_if(|first| WEEKDAYS.iter().any(|day| abbreviates(first, day)));
    let date = |year: &str, month: &str, day: &str| {
        let month = digits(month).or_else(|| month_by_name(month))?;
        Date::new(digits(year).filter(|_| year.len() == 4)?, month, digits(day)?).ok()
    };
    let dates = match [parts.next()?, parts.next()?, parts.next()?] {
        [year, month, day] if year.len() == 4 && digits::<i16>(year).is_some() => {
            [date(year, month, day); 2]
        }
        [day, month, year] if month_by_name(month).is_some() => [date(year, month, day); 2],
        [month, day, year] if month_by_name(month).is_some() => [date(year, month, day); 2],
        [first, second, year] => [date(year, second, first), date(year, first, second)],
    };
    parts.next().is_none().then_some(dates)
}

fn month_by_name(name: &str) -> Option<i8> {
    (1..).zip(MONTHS).find(|(_, month)| abbreviates(name, month)).map(|(number, _)| number)
}

fn abbreviates(short: &str, name: &str) -> bool {
    short.len() >= 3 && name.get(..short.len()).is_some_and(|it| it.eq_ignore_ascii_case(short))
}

/// The time of day, and its offset from UTC in seconds.
fn time(text: &str) -> Option<(Time, i32)> {
    if text.is_empty() {
        return Some((Time::midnight(), 0));
    }
    if let [_, _, b':', _, _, b':', b'0'..=b'9', b'0'..=b'9'] = text.as_bytes() {
        let time = Time::new(digits(&text[..2])?, digits(&text[3..5])?, digits(&text[6..])?, 0);
        return Some((time.ok()?, 0));
    }
    let end = text.find(|it| !matches!(it, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len());
    let (clock, rest) = (&text[..end], text[end..].trim_start());
    let (hour, clock) = clock.split_once(':')?;
    let (minute, clock) = clock.split_once(':').unwrap_or((clock, "0"));
    let (second, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let missing_digits = 9_usize.checked_sub(fraction.len())?;
    let nanos = digits::<i32>(fraction)? * 10_i32.pow(missing_digits as u32);
    let (hour, zone) = match (digits::<i8>(hour)?, rest.split_at_checked(2)) {
        (hour @ 1..=12, Some(("AM" | "am", zone))) => (hour % 12, zone),
        (hour @ 1..=12, Some(("PM" | "pm", zone))) => (hour % 12 + 12, zone),
        (hour, _) => (hour, rest),
    };
    let time = Time::new(hour, digits(minute)?, digits(second)?, nanos).ok()?;
    Some((time, offset(zone.trim_start())?))
}

/// Fewer spellings count than in a zone's name, because `3:00-5:00` is a span of time.
fn offset(zone: &str) -> Option<i32> {
    match zone.as_bytes() {
        b"" | b"Z" | b"z" | b"UTC" | b"GMT" => Some(0),
        [_, _, b'0'..=b'9', minutes @ ..] if minutes.len() <= 3 => utc_offset::parse(zone),
        _ => None,
    }
}

fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_with_one_meaning_are_read() {
        for (text, expected) in [
            ("2024/1/2", "2024-01-02T00:00:00.0Z"),
            ("2024年1月2日 3:04", "2024-01-02T03:04:00.0Z"),
            ("2024-01-02 03:04:05,5 +0530", "2024-01-01T21:34:05.5Z"),
            ("2024-01-02T03:04:05-05", "2024-01-02T08:04:05.0Z"),
            ("2024-01-02T03Z", "2024-01-02T03:00:00.0Z"),
            ("31.01.2024", "2024-01-31T00:00:00.0Z"),
            ("1/31/2024 12:30 AM", "2024-01-31T00:30:00.0Z"),
            ("02/02/2024 1:05:09 pm", "2024-02-02T13:05:09.0Z"),
            ("Tue, 02 Jan 2024 03:04:05 GMT", "2024-01-02T03:04:05.0Z"),
            ("2-Jan-2024", "2024-01-02T00:00:00.0Z"),
            ("Sept 3, 2024 10:00 UTC", "2024-09-03T10:00:00.0Z"),
        ] {
            assert_eq!(read(text, None).unwrap().with_precision(1).to_string(), expected);
        }
    }

    #[test]
    fn other_spellings_are_refused() {
        let texts = "01/02/2024|24-01-02|45293|2024-02-30|2024-01-02 3:04 EST|2024-01-02 13:00 PM|\
                     2024-01-02 3:04+053|2024-01-02 3:04+05:::30|2024-01-02 3:04+18:30|\
                     2024-01-02 3:00-5:00";
        for text in texts.split('|') {
            assert!(read(text, None).is_err(), "{text}");
        }
    }
}
