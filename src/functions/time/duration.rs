//! Durations in words: `1 year 2 days`, `-90 minutes`.

use std::fmt::Write;

use jiff::{SignedDuration, Span};

use crate::error::{Error, Result};
use crate::value::text::excerpt;
use crate::value::timestamp::out_of_range;
use crate::value::{Arena, Timestamp};

const MILLISECOND: i128 = 1_000_000;
const SECOND: i128 = 1000 * MILLISECOND;

/// Each unit's name and its length in months or else in nanoseconds, largest first.
const UNITS: [(&str, i64, i128); 8] = [
    ("year", 12, 0),
    ("month", 1, 0),
    ("day", 0, 86_400 * SECOND),
    ("hour", 0, 3600 * SECOND),
    ("minute", 0, 60 * SECOND),
    ("second", 0, SECOND),
    ("millisecond", 0, MILLISECOND),
    ("nanosecond", 0, 1),
];

/// Whether `word` is `unit` or its plural, in any case.
pub(super) fn names_unit(word: &str, unit: &str) -> bool {
    word.strip_suffix(['s', 'S']).unwrap_or(word).eq_ignore_ascii_case(unit)
}

/// Adds the months first. A day past the end of the month that they lead to becomes its last.
pub(super) fn add(time: Timestamp, duration: &str) -> Result<Timestamp> {
    let (months, nanos) = parse(duration).map_err(|why| {
        Error::invalid(format!("{:?} is not a duration: {why}", excerpt(duration))).with_hint(
            "write it like '1 day 12 hours', with years, months, days, hours, minutes, seconds, \
             milliseconds or nanoseconds",
        )
    })?;
    let rest = SignedDuration::new((nanos / SECOND) as i64, (nanos % SECOND) as i32);
    let sum = Span::new()
        .try_months(months)
        .and_then(|months| time.civil().checked_add(months))
        .and_then(|shifted| shifted.checked_add(rest));
    Timestamp::from_civil(sum.map_err(|_| out_of_range())?, 0)
}

/// The months and the nanoseconds.
fn parse(text: &str) -> Result<(i64, i128), &'static str> {
    let text = text.trim();
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    if text.is_empty() {
        return Err("it is empty");
    }
    let (mut words, mut units) = (text.split_ascii_whitespace(), UNITS.iter());
    let (mut months, mut nanos) = (0, 0);
    while let Some(amount) = words.next() {
        let amount = amount.parse().ok().filter(|amount: &i32| *amount >= 0);
        let amount = sign * amount.ok_or("each amount must be an INTEGER that is not negative")?;
        let word = words.next().ok_or("a unit must follow each amount")?;
        let is_named = |unit: &&(&str, i64, i128)| names_unit(word, unit.0);
        UNITS.iter().find(is_named).ok_or("it has an unknown unit")?;
        let unit = units.find(is_named).ok_or("each unit may come once, the largest first")?;
        months += i64::from(amount) * unit.1;
        nanos += i128::from(amount) * unit.2;
    }
    Ok((months, nanos))
}

/// Spells out `millis` in days and smaller units.
pub(super) fn describe(millis: i64, arena: &Arena) -> &str {
    if millis == 0 {
        return "0 second";
    }
    let mut text =
        bumpalo::collections::String::from_str_in(if millis < 0 { "-" } else { "" }, arena);
    let mut rest = i128::from(millis).abs() * MILLISECOND;
    for (name, _, length) in UNITS.into_iter().filter(|unit| unit.2 > 0) {
        let amount = rest / length;
        rest %= length;
        if amount > 0 {
            let space = if text.is_empty() { "" } else { " " };
            let _ = write!(text, "{space}{amount} {name}{}", if amount > 1 { "s" } else { "" });
        }
    }
    text.into_bump_str()
}
