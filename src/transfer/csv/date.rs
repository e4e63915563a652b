//! Dates and times as spreadsheets write them: `2024/1/2`, `2 Jan 2024 3:04 PM`, `31.01.2024`.

use jiff::civil::{Date, Time};

use crate::error::{Error, Result};
use crate::value::Timestamp;
use crate::value::text::excerpt;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// The only order in which `text` is a date, if there is just one.
pub(super) fn evident_order(text: &str) -> Option<DateOrder> {
    let (text, _) = split_time(text);
    match (date(text, DateOrder::DayFirst), date(text, DateOrder::MonthFirst)) {
        (Some(_), None) => Some(DateOrder::DayFirst),
        (None, Some(_)) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Reads a date, with or without a time. A time without an offset is in UTC.
pub(super) fn read(text: &str, order: Option<DateOrder>) -> Result<Timestamp> {
    if text.starts_with('-') {
        return Timestamp::parse(text);
    }
    let (day, time_of_day) = split_time(text);
    let day = match order {
        Some(order) => date(day, order),
        None => match (date(day, DateOrder::DayFirst), date(day, DateOrder::MonthFirst)) {
            (Some(one), Some(other)) if one != other => {
                return Err(Error::invalid(format!("{text:?} could mean {one} or {other}"))
                    .with_hint("name the order with -dates dmy or -dates mdy"));
            }
            (one, other) => one.or(other),
        },
    };
    match day.zip(time(time_of_day)) {
        Some((day, (time, offset))) => Timestamp::from_civil(day.to_datetime(time), offset),
        None => Err(refusal(text, order)),
    }
}

fn refusal(text: &str, order: Option<DateOrder>) -> Error {
    let hint = match order {
        _ if text.parse::<f64>().is_ok() => "format the column as a date, and save it again",
        Some(DateOrder::DayFirst) if evident_order(text) == Some(DateOrder::MonthFirst) => {
            "the dates of this file have the day first"
        }
        Some(DateOrder::MonthFirst) if evident_order(text) == Some(DateOrder::DayFirst) => {
            "the dates of this file have the month first"
        }
        _ => "write it as 2025-01-31 or 2025-01-31 09:30:00, with four digits for the year",
    };
    Error::invalid(format!("{:?} is not a date", excerpt(text))).with_hint(hint)
}

/// Parts the date from the time, which starts with the digits before the first colon.
fn split_time(text: &str) -> (&str, &str) {
    let Some((before, _)) = text.split_once(':') else { return (text, "") };
    let day = before.trim_end_matches(|it: char| it.is_ascii_digit());
    (day.strip_suffix('T').unwrap_or(day), &text[day.len()..])
}

fn date(text: &str, order: DateOrder) -> Option<Date> {
    let marks = ['-', '/', '.', ',', ' ', '年', '月', '日'];
    let mut parts = text.split(marks).filter(|part| !part.is_empty());
    let (year, month, day) = match [parts.next()?, parts.next()?, parts.next()?] {
        [year, month, day] if year.len() == 4 && digits::<i16>(year).is_some() => {
            (year, month, day)
        }
        [day, month, year] if month_by_name(month).is_some() => (year, month, day),
        [month, day, year] if month_by_name(month).is_some() => (year, month, day),
        [day, month, year] if order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
    };
    if year.len() != 4 || parts.next().is_some() {
        return None;
    }
    Date::new(digits(year)?, digits(month).or_else(|| month_by_name(month))?, digits(day)?).ok()
}

fn month_by_name(name: &str) -> Option<i8> {
    let starts =
        |month: &str| month.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
    (1..).zip(MONTHS).find(|(_, month)| name.len() >= 3 && starts(month)).map(|(number, _)| number)
}

/// The time of day, and its offset from UTC in seconds.
fn time(text: &str) -> Option<(Time, i32)> {
    if text.is_empty() {
        return Some((Time::midnight(), 0));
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

fn offset(zone: &str) -> Option<i32> {
    if matches!(zone, "" | "Z" | "z" | "UTC" | "GMT") {
        return Some(0);
    }
    let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { "00" } else { minutes.trim_start_matches(':') };
    let (hours, minutes) = (digits::<i32>(hours)?, digits::<i32>(minutes)?);
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    (hours <= 18 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60))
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
            ("31.01.2024", "2024-01-31T00:00:00.0Z"),
            ("1/31/2024 12:30 AM", "2024-01-31T00:30:00.0Z"),
            ("02/02/2024 1:05:09 pm", "2024-02-02T13:05:09.0Z"),
            ("2-Jan-2024", "2024-01-02T00:00:00.0Z"),
            ("Sept 3, 2024 10:00 UTC", "2024-09-03T10:00:00.0Z"),
        ] {
            assert_eq!(read(text, None).unwrap().with_precision(1).to_string(), expected);
        }
    }

    #[test]
    fn other_spellings_are_refused() {
        let texts = "01/02/2024|24-01-02|45293|2024-02-30|2024-01-02 3:04 EST|2024-01-02 13:00 PM";
        for text in texts.split('|') {
            assert!(read(text, None).is_err(), "{text}");
        }
    }
}
