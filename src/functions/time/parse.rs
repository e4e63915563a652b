//! Reads a timestamp by a pattern.

use std::rc::Rc;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::format::{LocalTime, write_offset_field};
use super::pattern::{self, PatternToken};
use super::zone::Zone;
use crate::error::{Error, Result};
use crate::value::text::excerpt;
use crate::value::timestamp::nanos_per_digit;
use crate::value::{Timestamp, scratch, utc_offset};

pub(super) fn parse(text: &str, pattern: Option<&str>) -> Result<Timestamp> {
    let Some(pattern) = pattern.filter(|pattern| *pattern != pattern::DEFAULT) else {
        return Timestamp::parse(text);
    };
    let refuse = |why: &str| {
        let (text, pattern) = (excerpt(text), excerpt(pattern));
        Error::invalid(format!("{text:?} does not fit the pattern {pattern:?}: {why}"))
    };
    let mut reader =
        TimestampParser { rest: text, fields: [None; LETTERS.len()], offset: None, zone: None };
    if reader.read(&pattern::compiled(pattern)?).is_none() || !reader.rest.is_empty() {
        return Err(match reader.rest {
            "" => refuse("the text ends early"),
            rest => refuse(&format!("they differ at {:?}", excerpt(rest))),
        });
    }
    let local = reader.resolve().map_err(refuse)?;
    let offset = reader.offset.or_else(|| reader.zone.map(|zone| zone.offset_for(local)));
    Timestamp::from_civil(local, offset.unwrap_or(0))
}

/// The pattern letters that give numbers. `S` is kept as `n`.
const LETTERS: &[u8] = b"GuyYQMwWFDdgEeaHkKhmsANn";

#[derive(Clone)]
struct TimestampParser<'t> {
    rest: &'t str,
    fields: [Option<i64>; LETTERS.len()],
    offset: Option<i32>,
    zone: Option<Rc<Zone>>,
}

impl TimestampParser<'_> {
    fn get(&self, letter: u8) -> Option<i64> {
        self.fields[LETTERS.iter().position(|it| *it == letter)?]
    }

    /// Fails if the field was read before with another value.
    fn set(&mut self, letter: u8, value: i64) -> Option<()> {
        let field = &mut self.fields[LETTERS.iter().position(|it| *it == letter)?];
        (*field.get_or_insert(value) == value).then_some(())
    }

    fn read(&mut self, mut tokens: &[PatternToken]) -> Option<()> {
        let mut before_optional = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            match token {
                PatternToken::Open => before_optional.push(self.clone()),
                PatternToken::Close => drop(before_optional.pop()),
                _ if self.read_token(*token, tokens).is_some() => {}
                _ => {
                    *self = before_optional.pop()?;
                    tokens = after_optional(tokens);
                }
            }
        }
        Some(())
    }

    fn read_token(&mut self, token: PatternToken, following: &[PatternToken]) -> Option<()> {
        match token {
            PatternToken::Literal(character) => self.rest = self.rest.strip_prefix(character)?,
            PatternToken::Open | PatternToken::Close => {}
            PatternToken::Number(letter, count) => self.read_number(letter, count, following)?,
            PatternToken::Word(letter, count) => {
                let (value, word) =
                    pattern::words(letter, count).find(|it| self.rest.starts_with(it.1))?;
                self.set(letter, value)?;
                self.rest = &self.rest[word.len()..];
            }
            PatternToken::Zone(letter @ (b'V' | b'v' | b'z'), _) => {
                let mut rest = self.rest;
                self.zone = Some(Zone::take(&mut rest, letter != b'V')?);
                self.rest = rest;
            }
            PatternToken::Zone(letter, count) => self.read_offset(letter, count)?,
        }
        Some(())
    }

    /// Reads an offset that is spelt just as the pattern would print it.
    fn read_offset(&mut self, letter: u8, count: usize) -> Option<()> {
        let offset = utc_offset::take(&mut self.rest.trim_start_matches("GMT")).unwrap_or(0);
        // X prints Z for no offset, but reads +00:00 too.
        let letter = if letter == b'X' && !self.rest.starts_with('Z') { b'x' } else { letter };
        self.rest = scratch::with_bytes(|spelling| {
            write_offset_field(offset, letter, count, spelling);
            self.rest.strip_prefix(str::from_utf8(spelling).ok()?)
        })?;
        self.offset = Some(offset);
        Some(())
    }

    fn read_number(&mut self, letter: u8, count: usize, following: &[PatternToken]) -> Option<()> {
        let is_year = matches!(letter, b'u' | b'y' | b'Y');
        let signed = self.rest.strip_prefix(['-', '+']).filter(|_| is_year && count != 2);
        let unsigned = signed.unwrap_or(self.rest);
        let available = unsigned.bytes().take_while(u8::is_ascii_digit).count();
        // In yyyyMMdd, the year leaves the digits that the fields after it need.
        let reserved: usize = following.iter().map_while(|token| fixed_width(*token)).sum();
        let width = fixed_width(PatternToken::Number(letter, count))
            .unwrap_or_else(|| available.saturating_sub(reserved).max(count));
        let size: i64 = unsigned.get(..width).filter(|_| width <= available)?.parse().ok()?;
        match letter {
            b'S' => self.set(b'n', size * i64::from(nanos_per_digit(count as u8)))?,
            _ if is_year && count == 2 => self.set(letter, 2000 + size)?,
            _ => self.set(letter, if self.rest.starts_with('-') { -size } else { size })?,
        }
        self.rest = &unsigned[width..];
        Some(())
    }

    fn resolve(&self) -> Result<DateTime, &'static str> {
        let has = |letters: &[u8]| letters.iter().any(|letter| self.get(*letter).is_some());
        if !(has(b"g")
            || has(b"uy") && (has(b"D") || has(b"M") && has(b"d"))
            || has(b"Y") && has(b"w") && has(b"Ee"))
        {
            return Err("it must give a year, a month and a day");
        }
        let date = self.date().ok_or("there is no such date")?;
        let time = self.time_of_day().ok_or("there is no such time of day")?;
        let out_of_range = "the year is out of range";
        let local = DateTime::from(date).checked_add(time).map_err(|_| out_of_range)?;
        let shown = Timestamp::from_civil(date.to_datetime(local.time()), 0);
        let shown = LocalTime::new(shown.map_err(|_| out_of_range)?, 0);
        let differs = |letter: &u8| self.get(*letter).is_some_and(|it| it != shown.field(*letter));
        if b"ahKkAN".iter().any(differs) {
            return Err("as in Oracle, only H or HH can give the hour");
        }
        if b"GuyYQMwWFDEe".iter().any(differs) {
            return Err("its parts contradict each other");
        }
        Ok(local)
    }

    fn date(&self) -> Option<Date> {
        let after =
            |date: Date, days: i64| date.checked_add(jiff::Span::new().try_days(days).ok()?).ok();
        let new_year = |year: i64| Date::new(year.try_into().ok()?, 1, 1).ok();
        let of_era = self
            .get(b'y')
            .map(|year| if self.get(b'G') == Some(0) { 1_i64.saturating_sub(year) } else { year });
        match (self.get(b'u').or(of_era), self.get(b'M').zip(self.get(b'd')), self.get(b'D')) {
            (Some(year), Some((month, day)), _) => {
                let first = Date::new(year.try_into().ok()?, month.try_into().ok()?, 1).ok()?;
                // As in Java, 31 April is the 30th.
                let day =
                    (1..=31).contains(&day).then_some(day.min(first.days_in_month().into()))?;
                after(first, day - 1)
            }
            (Some(year), _, Some(day)) => after(new_year(year)?, day - 1),
            _ if self.get(b'g').is_some() => after(Date::constant(1858, 11, 17), self.get(b'g')?),
            _ => {
                let first = new_year(self.get(b'Y')?)?;
                let weekday = self.get(b'e').or(self.get(b'E').map(|day| day % 7 + 1))?.min(8);
                let lead = i64::from(first.weekday().to_sunday_one_offset());
                after(first, (self.get(b'w')?.min(54) - 1) * 7 + weekday - lead)
            }
        }
    }

    fn time_of_day(&self) -> Option<SignedDuration> {
        let at_most = |letter, most| self.get(letter).or(Some(0)).filter(|value| *value <= most);
        let seconds = at_most(b'H', 24)? * 3600 + at_most(b'm', 59)? * 60 + at_most(b's', 59)?;
        let time = SignedDuration::new(seconds, at_most(b'n', 999_999_999)? as i32);
        Some(time).filter(|time| *time <= SignedDuration::from_hours(24))
    }
}

/// How many digits a numeric field has, if that is always the same.
fn fixed_width(token: PatternToken) -> Option<usize> {
    match token {
        PatternToken::Number(b'A' | b'n' | b'N' | b'g', _) | PatternToken::Number(b'D', 2) => None,
        PatternToken::Number(b'u' | b'y' | b'Y', count) => matches!(count, 2 | 4).then_some(count),
        PatternToken::Number(b'S' | b'e' | b'W', count) | PatternToken::Number(_, count @ 2..) => {
            Some(count)
        }
        _ => None,
    }
}

/// The tokens after the `]` that closes the section that `tokens` start in.
fn after_optional(mut tokens: &[PatternToken]) -> &[PatternToken] {
    let mut depth = 1;
    while depth > 0
        && let Some(token) = tokens.split_off_first()
    {
        depth += i32::from(*token == PatternToken::Open) - i32::from(*token == PatternToken::Close);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_java() {
        for (text, pattern, expected) in [
            ("20240229T1230", "yyyyMMdd'T'HHmm", "2024-02-29T12:30"),
            ("5/3/24 13:05 PM", "d/M/yy H:mm a", "2024-03-05T13:05"),
            ("2023-02-31", "yyyy-MM-dd[ HH[:mm]]", "2023-02-28"),
            ("2023-060 24", "uuuu-DDD[ HH[:mm]]", "2023-03-02"),
            ("2025-W01-2", "YYYY-'W'ww-e", "2024-12-30"),
            ("Mon 1 Jul 2024 .25 +0530", "EEE d MMM yyyy .SS Z", "2024-06-30T18:30:00.25"),
            ("2024-07-01 Europe/Paris", "yyyy-MM-dd VV", "2024-06-30T22"),
            ("2024-07-01 Japan Standard Time", "yyyy-MM-dd zzzz", "2024-06-30T15"),
            ("0002-01-01 BC", "yyyy-MM-dd G", "-1-01-01"),
        ] {
            assert_eq!(parse(text, Some(pattern)), Timestamp::parse(expected), "{text}");
        }
    }

    #[test]
    fn text_that_does_not_fit_is_refused() {
        for (text, pattern) in [
            ("2024-1-01", "yyyy-MM-dd"),
            ("2024-01-01 ", "yyyy-MM-dd"),
            ("2024-01-01 1 PM", "yyyy-MM-dd h a"),
            ("2024-01-01+0500", "yyyy-MM-ddXXX"),
            ("2024-01", "yyyy-MM"),
            ("2024-13-01", "yyyy-MM-dd"),
            ("2023-366", "yyyy-DDD"),
            ("Tue 2024-07-01", "EEE yyyy-MM-dd"),
            ("2024-01-01 24:01", "yyyy-MM-dd HH:mm"),
            ("9223372036854775807-1-1", "y-M-d"),
        ] {
            assert!(parse(text, Some(pattern)).is_err(), "{text}");
        }
    }
}
