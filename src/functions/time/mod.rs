//! Functions on timestamps. Each also takes a string in ISO 8601 form, or milliseconds since 1970.

mod duration;
mod format;
mod parse;
mod pattern;
mod round;
mod zone;

use jiff::civil::Date;

use self::round::{RoundingDirection, bucket, last_day_of_month, round};
use super::Function;
use super::definition::{INTEGER, LONG, ResultType, STRING};
use super::parameter::{Fallback, NULL, Parameter, ParameterKind, string};
use crate::value::timestamp::MAX_PRECISION;
use crate::value::{Timestamp, Type, Value};

const TIME: Parameter = Parameter::single(ParameterKind::LooseTimestamp);
const STRICT_TIME: Parameter = Parameter::single(ParameterKind::Timestamp);
const SETTING: Parameter =
    Parameter::new(ParameterKind::Text, Fallback::Omit, Fallback::Refuse).optional();
const SECONDS: ResultType = |_| Ok(Type::Timestamp(0));
const NANOSECONDS: ResultType = |_| Ok(Type::Timestamp(MAX_PRECISION));

/// The value of a timestamp argument; the start of 1970 if it was left out.
fn time(value: Value<'_>) -> Timestamp {
    match value {
        Value::Timestamp(time) => time,
        _ => Timestamp { seconds: 0, nanos: 0, precision: 0 },
    }
}

/// The week of the year, where weeks start on Sunday and the first holds 1 January.
fn week_of_year(date: Date) -> i16 {
    let lead = date.first_of_year().weekday().to_sunday_zero_offset();
    (date.day_of_year() - 1 + i16::from(lead)) / 7 + 1
}

fn quarter(date: Date) -> i8 {
    (date.month() + 2) / 3
}

macro_rules! rounding {
    ($signature:literal, $direction:expr) => {
        Function::scalar($signature, &[TIME, SETTING], SECONDS, |[at, unit, _], _| {
            round(time(*at), unit.as_str().unwrap_or("day"), $direction).map(Value::Timestamp)
        })
        .indexable()
    };
}

pub(super) static FUNCTIONS: &[Function] = &[
    Function::scalar(
        "current_time()",
        &[],
        |_| Ok(Type::Timestamp(3)),
        |_, context| Ok(Value::Timestamp(Timestamp::from_millis(context.now_millis))),
    )
    .help("The time at which the statement began.")
    .varying_example("current_time()")
    .nondeterministic(),
    Function::scalar("current_time_millis()", &[], LONG, |_, context| {
        Ok(Value::Long(context.now_millis))
    })
    .help("The time at which the statement began, in milliseconds since 1970.")
    .varying_example("current_time_millis()")
    .nondeterministic(),
    Function::scalar(
        "timestamp_add(time, duration)",
        &[STRICT_TIME, Parameter::new(ParameterKind::String, NULL, Fallback::Refuse)],
        NANOSECONDS,
        |[at, duration, _], _| duration::add(time(*at), string(*duration)).map(Value::Timestamp),
    )
    .help("Adds a duration such as '1 year 2 days' or '-90 minutes'.")
    .example("timestamp_add('2024-01-31', '1 month')", r#""2024-02-29T00:00:00.000000000Z""#),
    Function::scalar(
        "timestamp_diff(later, earlier)",
        &[STRICT_TIME, Parameter::new(ParameterKind::Timestamp, NULL, Fallback::Refuse)],
        LONG,
        |[later, earlier, _], _| {
            Ok(Value::Long(time(*later).millis().wrapping_sub(time(*earlier).millis())))
        },
    )
    .help("The milliseconds from earlier to later.")
    .example("timestamp_diff('2024-01-02', '2024-01-01')", "86400000"),
    Function::scalar(
        "get_duration(milliseconds)",
        &[Parameter::single(ParameterKind::Long)],
        STRING,
        |[millis, ..], context| {
            Ok(Value::String(duration::describe(millis.as_i64().unwrap_or(0), context.arena)))
        },
    )
    .help("The milliseconds as a duration in words.")
    .example("get_duration(90000)", r#""1 minute 30 seconds""#),
    rounding!("timestamp_floor(time [, unit])", RoundingDirection::Down)
        .help("Rounds down to a unit: a day, unless another is named.")
        .example("timestamp_floor('2024-05-20', 'quarter')", r#""2024-04-01T00:00:00Z""#),
    rounding!("timestamp_trunc(time [, unit])", RoundingDirection::Down)
        .help("Another name for timestamp_floor.")
        .example("timestamp_trunc('2024-05-20T18:30')", r#""2024-05-20T00:00:00Z""#),
    rounding!("timestamp_ceil(time [, unit])", RoundingDirection::Up)
        .help("Rounds up to a unit: a day, unless another is named.")
        .example("timestamp_ceil('2024-05-20', 'iyear')", r#""2024-12-30T00:00:00Z""#),
    rounding!("timestamp_round(time [, unit])", RoundingDirection::Nearest)
        .help("Rounds to the nearest unit: a day, unless another is named.")
        .example("timestamp_round('2024-05-20', 'month')", r#""2024-06-01T00:00:00Z""#),
    Function::scalar(
        "timestamp_bucket(time [, interval [, origin]])",
        &[
            TIME,
            SETTING,
            Parameter::new(ParameterKind::Timestamp, Fallback::Omit, Fallback::Refuse).optional(),
        ],
        NANOSECONDS,
        |[at, interval, origin], _| {
            let start = bucket(time(*at), interval.as_str().unwrap_or("day"), time(*origin))?;
            let precision = if *origin == Value::Empty { 0 } else { MAX_PRECISION };
            Ok(Value::Timestamp(start.with_precision(precision)))
        },
    )
    .help("The start of the interval that holds the time, counting from the origin or 1970.")
    .example(
        "timestamp_bucket('2024-05-20T18:37', '15 minutes')",
        r#""2024-05-20T18:30:00.000000000Z""#,
    )
    .indexable(),
    Function::scalar("to_last_day_of_month(time)", &[TIME], SECONDS, |[at, ..], _| {
        last_day_of_month(time(*at)).map(Value::Timestamp)
    })
    .help("The start of the last day of the month.")
    .example("to_last_day_of_month('2024-02-10')", r#""2024-02-29T00:00:00Z""#)
    .indexable(),
    Function::scalar(
        "format_timestamp(time [, pattern [, zone]])",
        &[TIME, SETTING, SETTING],
        STRING,
        |[at, pattern, zone], context| {
            format::format(time(*at), pattern.as_str(), zone.as_str(), context.arena)
                .map(Value::String)
        },
    )
    .help("The time as text, by a Java pattern, in UTC or the named zone.")
    .example(
        "format_timestamp('2024-05-20', 'EEE d MMM HH:mm', 'Asia/Tokyo')",
        r#""Mon 20 May 09:00""#,
    ),
    Function::scalar(
        "parse_to_timestamp(text [, pattern])",
        &[Parameter::single(ParameterKind::Any), SETTING],
        NANOSECONDS,
        |[text, pattern, _], context| {
            if !super::aggregate::is_ordered(*text) {
                return Ok(Value::Null);
            }
            let text = crate::value::text::of(*text, context.arena);
            parse::parse(text, pattern.as_str()).map(Value::Timestamp)
        },
    )
    .help("The time that the text spells, by a Java pattern.")
    .example("parse_to_timestamp('20/05/24', 'dd/MM/yy')", r#""2024-05-20T00:00:00.000000000Z""#),
];

/// Defines a function that extracts one part of a timestamp, with the result of its example.
macro_rules! part {
    ($name:literal, $help:literal, $sample:literal, |$time:ident| $part:expr) => {
        Function::scalar(concat!($name, "(time)"), &[TIME], INTEGER, |[at, ..], _| {
            let $time = time(*at).civil();
            Ok(Value::Integer(i32::from($part)))
        })
        .help($help)
        .example(concat!($name, "('2023-10-01T18:37:05.25')"), $sample)
        .indexable()
    };
}

/// The functions whose names are also the units of EXTRACT.
pub(super) static PARTS: &[Function] = &[
    part!("year", "The year.", "2023", |at| at.year()),
    part!("quarter", "The quarter, from 1 to 4.", "4", |at| quarter(at.date())),
    part!("month", "The month, from 1 to 12.", "10", |at| at.month()),
    part!("week", "The week of the year. Weeks start on Sunday.", "40", |at| week_of_year(
        at.date()
    )),
    part!("isoweek", "The week by ISO 8601.", "39", |at| at.date().iso_week_date().week()),
    part!("day", "The day of the month.", "1", |at| at.day()),
    part!("day_of_month", "Another name for day.", "1", |at| at.day()),
    part!("day_of_week", "1 for Monday to 7 for Sunday.", "7", |at| at
        .weekday()
        .to_monday_one_offset()),
    part!("day_of_year", "The day of the year, from 1.", "274", |at| at.day_of_year()),
    part!("hour", "The hour, from 0 to 23.", "18", |at| at.hour()),
    part!("minute", "The minute of the hour.", "37", |at| at.minute()),
    part!("second", "The second of the minute.", "5", |at| at.second()),
    part!("millisecond", "Milliseconds past the second.", "250", |at| at.millisecond()),
    part!("microsecond", "Microseconds past the second.", "250000", |at| at.subsec_nanosecond()
        / 1000),
    part!("nanosecond", "Nanoseconds past the second.", "250000000", |at| at.subsec_nanosecond()),
];
