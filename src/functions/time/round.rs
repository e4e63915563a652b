//! Rounding of timestamps to calendar units and to buckets.

use jiff::civil::Date;

use super::duration::names_unit;
use crate::error::{Error, Result};
use crate::value::Timestamp;
use crate::value::text::excerpt;

const DAY: i64 = 86_400;
const WEEK: i64 = 7 * DAY;

/// The units that have a fixed length, in seconds.
const FIXED_UNITS: [(&str, i64); 5] =
    [("week", WEEK), ("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1)];

#[derive(Clone, Copy)]
pub(super) enum RoundingDirection {
    Down,
    Nearest,
    Up,
}

/// The unit interval that contains some time, in seconds since 1970.
struct CalendarPeriod {
    start: i64,
    /// From here on, the nearest boundary is the end. `None` stands for exactly halfway.
    middle: Option<i64>,
    end: i64,
}

/// When `month` begins, counting January of `year` as 1. It may lie in the next year.
fn month_start(year: i16, month: i8) -> i64 {
    // The calendar repeats every 400 years, which keeps the year 10000 within reach.
    let year = year + i16::from(month - 1) / 12;
    let like = Date::constant(2000 + year.rem_euclid(400), (month - 1) % 12 + 1, 1);
    like.duration_since(Date::constant(1970, 1, 1)).as_secs()
        + i64::from(year.div_euclid(400) - 5) * 146_097 * DAY
}

/// The last of the moments `origin + n * length` that is not after `seconds`.
fn floor(seconds: i64, length: i64, origin: i64) -> i64 {
    seconds - (seconds - origin).rem_euclid(length)
}

fn period(time: Timestamp, unit: &str) -> Option<CalendarPeriod> {
    const A_MONDAY: i64 = 4 * DAY;
    let date = time.civil().date();
    let (year, month) = (date.year(), date.month());
    let months = |first: i8, count: i8| CalendarPeriod {
        start: month_start(year, first),
        middle: Some(month_start(year, first + count / 2) + i64::from(count % 2) * 15 * DAY),
        end: month_start(year, first + count),
    };
    let fixed = |length, origin| {
        let start = floor(time.seconds, length, origin);
        CalendarPeriod { start, middle: None, end: start + length }
    };
    let is = |name| unit.eq_ignore_ascii_case(name);
    Some(if is("year") {
        months(1, 12)
    } else if is("quarter") {
        months(super::quarter(date) * 3 - 2, 3)
    } else if is("month") {
        months(month, 1)
    } else if is("iyear") {
        // An ISO year starts with the week that holds 4 January.
        let start = |year| floor(month_start(year, 1) + 3 * DAY, WEEK, A_MONDAY);
        let year = date.iso_week_date().year();
        CalendarPeriod {
            start: start(year),
            middle: Some(month_start(year, 7)),
            end: start(year + 1),
        }
    } else if is("iweek") {
        fixed(WEEK, A_MONDAY)
    } else {
        fixed(FIXED_UNITS.iter().find(|(name, _)| is(name))?.1, month_start(year, 1))
    })
}

/// Rounds to a boundary of `unit`. A `week` starts on the weekday of 1 January.
pub(super) fn round(
    time: Timestamp,
    unit: &str,
    direction: RoundingDirection,
) -> Result<Timestamp> {
    let CalendarPeriod { start, middle, end } = period(time, unit).ok_or_else(|| {
        Error::invalid(format!("{:?} is not a unit", excerpt(unit))).with_hint(
            "the units are year, iyear, quarter, month, week, iweek, day, hour, minute and second",
        )
    })?;
    let half_seconds = 2 * time.seconds + i64::from(time.nanos >= 500_000_000);
    let goes_up = match direction {
        RoundingDirection::Down => false,
        RoundingDirection::Nearest => {
            half_seconds >= middle.map_or(start + end, |middle| 2 * middle)
        }
        RoundingDirection::Up => (time.seconds, time.nanos) > (start, 0),
    };
    Timestamp { seconds: if goes_up { end } else { start }, nanos: 0, precision: 0 }.in_range()
}

pub(super) fn last_day_of_month(time: Timestamp) -> Result<Timestamp> {
    Timestamp::from_civil(time.civil().last_of_month().start_of_day(), 0)
        .map(|it| it.with_precision(0))
}

/// The start of the bucket that contains `time`. Buckets are `interval` long, and one starts at
/// `origin`.
pub(super) fn bucket(time: Timestamp, interval: &str, origin: Timestamp) -> Result<Timestamp> {
    let (amount, unit) = interval.trim_end().split_once(' ').unwrap_or(("1", interval.trim_end()));
    let amount = amount.parse().ok().filter(|amount: &i32| *amount > 0);
    let unit = FIXED_UNITS.iter().find(|(name, _)| names_unit(unit, name));
    let (amount, (_, length)) = amount.zip(unit).ok_or_else(|| {
        Error::invalid(format!("{:?} is not an interval", excerpt(interval))).with_hint(
            "write a positive number of weeks, days, hours, minutes or seconds, like '5 minutes'",
        )
    })?;
    let seconds = time.seconds - i64::from(time.nanos < origin.nanos);
    Timestamp { seconds: floor(seconds, i64::from(amount) * length, origin.seconds), ..origin }
        .in_range()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unit_has_its_boundaries_and_its_middle() {
        for (time, unit, down, nearest, up) in [
            ("2021-06-30T23:59:59.9", "year", "2021-01-01", "2021-01-01", "2022-01-01"),
            ("2021-01-02", "iyear", "2019-12-30", "2021-01-04", "2021-01-04"),
            ("2021-11-16", "quarter", "2021-10-01", "2022-01-01", "2022-01-01"),
            ("2021-02-15T23", "month", "2021-02-01", "2021-02-01", "2021-03-01"),
            ("2021-01-11T12", "week", "2021-01-08", "2021-01-15", "2021-01-15"),
            ("1969-12-25T11", "iweek", "1969-12-22", "1969-12-22", "1969-12-29"),
            ("-0001-03-01", "month", "-0001-03-01", "-0001-03-01", "-0001-03-01"),
            ("1969-12-31T23:59:59.5", "second", "1969-12-31T23:59:59", "1970-01-01", "1970-01-01"),
        ] {
            let seconds = |text| Timestamp::parse(text).unwrap().seconds;
            let rounded =
                [RoundingDirection::Down, RoundingDirection::Nearest, RoundingDirection::Up]
                    .map(|way| round(Timestamp::parse(time).unwrap(), unit, way).unwrap().seconds);
            assert_eq!(rounded, [down, nearest, up].map(seconds), "{time} to {unit}");
        }
    }

    #[test]
    fn rounding_cannot_leave_the_range() {
        let late = Timestamp::parse("9999-12-31T12").unwrap();
        assert!(round(late, "year", RoundingDirection::Down).is_ok());
        assert!(round(late, "year", RoundingDirection::Up).is_err());
    }
}
