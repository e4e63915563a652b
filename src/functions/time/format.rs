//! Prints a timestamp by a pattern.

use jiff::civil::DateTime;

use super::pattern::{self, PatternToken};
use super::zone::{Zone, write_offset};
use super::{quarter, week_of_year};
use crate::error::Result;
use crate::value::timestamp::{nanos_per_digit, write_padded};
use crate::value::{Arena, Timestamp, scratch};

/// Seconds in 400 years, after which the calendar repeats.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

/// The local date and time at some instant.
pub(super) struct LocalTime {
    /// The local time, with its year shifted: a zone's offset can move a timestamp out of this
    /// type's range.
    clock: DateTime,
    year: i64,
    days_since_1970: i64,
}

impl LocalTime {
    pub(super) fn new(time: Timestamp, offset: i32) -> Self {
        let seconds = time.seconds.saturating_add(offset.into());
        let clock = Timestamp { seconds: seconds % CYCLE_SECONDS, ..time }.civil();
        let year = i64::from(clock.year()) + seconds / CYCLE_SECONDS * 400;
        LocalTime { clock, year, days_since_1970: seconds.div_euclid(86_400) }
    }

    /// The number that a pattern letter stands for.
    pub(super) fn field(&self, letter: u8) -> i64 {
        let (clock, date) = (self.clock, self.clock.date());
        let weekday = clock.weekday().to_sunday_zero_offset();
        let week_ends_next_year = clock.month() == 12 && clock.day() - weekday + 6 > 31;
        let nanos_of_day = || clock.duration_since(clock.start_of_day()).as_nanos() as i64;
        match letter {
            b'G' => (self.year > 0).into(),
            b'u' => self.year,
            b'y' => self.year.max(1 - self.year),
            b'Y' => self.year + i64::from(week_ends_next_year),
            b'Q' => quarter(date).into(),
            b'M' => clock.month().into(),
            b'w' if week_ends_next_year => 1,
            b'w' => week_of_year(date).into(),
            b'W' => ((clock.day() - weekday + 12) / 7).into(),
            b'F' => ((clock.day() + 6) / 7).into(),
            b'D' => clock.day_of_year().into(),
            b'd' => clock.day().into(),
            b'g' => self.days_since_1970 + 40_587,
            b'E' => clock.weekday().to_monday_one_offset().into(),
            b'e' => (weekday + 1).into(),
            b'a' => (clock.hour() / 12).into(),
            b'H' => clock.hour().into(),
            b'k' => ((clock.hour() + 23) % 24 + 1).into(),
            b'K' => (clock.hour() % 12).into(),
            b'h' => ((clock.hour() + 11) % 12 + 1).into(),
            b'm' => clock.minute().into(),
            b's' => clock.second().into(),
            b'A' => nanos_of_day() / 1_000_000,
            b'N' => nanos_of_day(),
            _ => clock.subsec_nanosecond().into(),
        }
    }
}

pub(super) fn format<'a>(
    time: Timestamp,
    pattern: Option<&str>,
    zone: Option<&str>,
    arena: &'a Arena,
) -> Result<&'a str> {
    let zone = Zone::find(zone.unwrap_or("Z"))?;
    let offset = zone.offset_at(time.seconds);
    let tokens = match pattern.filter(|pattern| *pattern != pattern::DEFAULT) {
        Some(pattern) => pattern::compiled(pattern)?,
        None if zone.id == "Z" => return Ok(scratch::build_text(arena, |out| time.write(out))),
        None => {
            let fraction = ".SSSSSSSSS".get(..=time.precision.into()).filter(|it| it.len() > 1);
            pattern::compiled(&[pattern::DEFAULT, fraction.unwrap_or(""), "XXX"].concat())?
        }
    };
    let local = LocalTime::new(time, offset);
    Ok(scratch::build_text(arena, |out| {
        for token in tokens.iter() {
            match *token {
                PatternToken::Literal(it) => {
                    out.extend_from_slice(it.encode_utf8(&mut [0; 4]).as_bytes())
                }
                PatternToken::Open | PatternToken::Close => {}
                PatternToken::Number(letter, count) => {
                    write_number(local.field(letter), letter, count, out)
                }
                PatternToken::Word(letter, count) => {
                    let word = pattern::words(letter, count).find(|it| it.0 == local.field(letter));
                    out.extend_from_slice(word.unwrap_or_default().1.as_bytes());
                }
                PatternToken::Zone(b'V', _) => out.extend_from_slice(zone.id.as_bytes()),
                PatternToken::Zone(b'v', _) => {
                    out.extend_from_slice(zone.generic_name().as_bytes())
                }
                PatternToken::Zone(b'z', _) => {
                    out.extend_from_slice(zone.name_at(time.seconds).as_bytes())
                }
                PatternToken::Zone(letter, count) => write_offset_field(offset, letter, count, out),
            }
        }
    }))
}

fn write_number(number: i64, letter: u8, count: usize, out: &mut Vec<u8>) {
    let size = number.unsigned_abs();
    let is_year = matches!(letter, b'u' | b'y' | b'Y');
    if letter == b'S' {
        return write_padded(size / u64::from(nanos_per_digit(count as u8)), count, out);
    } else if is_year && count == 2 {
        return write_padded(size % 100, count, out);
    } else if number < 0 {
        out.push(b'-');
    } else if is_year && count == 4 && size > 9999 {
        out.push(b'+');
    }
    write_padded(size, count, out);
}

pub(super) fn write_offset_field(offset: i32, letter: u8, count: usize, out: &mut Vec<u8>) {
    match (letter, count) {
        (b'X', _) => write_offset(offset, count, "Z", out),
        (b'x', 1) => write_offset(offset, count, "+00", out),
        (b'x', 2 | 4) => write_offset(offset, count, "+0000", out),
        (b'x', _) => write_offset(offset, count, "+00:00", out),
        _ => {
            out.extend_from_slice(b"GMT");
            let sign = out.len();
            let is_short = count == 1;
            write_offset(offset, if is_short && offset % 3600 == 0 { 1 } else { 5 }, "", out);
            if is_short && out.get(sign + 1) == Some(&b'0') {
                out.remove(sign + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_print_as_in_java() {
        let time = Timestamp::parse("2024-12-30T03:04:05.678").unwrap().with_precision(3);
        for (pattern, zone, expected) in [
            (None, "Asia/Kathmandu", "2024-12-30T08:49:05.678+05:45"),
            (Some("EEEE d MMMM yy, h 'o''clock' a"), "Z", "Monday 30 December 24, 3 o'clock AM"),
            (Some("YYYY-ww-e W DDD QQQ G"), "UTC", "2025-01-2 5 365 Q4 AD"),
            (Some("kk:mm:ss.SS[ X xxx O ZZZZ]"), "-3", "24:04:05.67 -03 -03:00 GMT-3 GMT-03:00"),
            (
                Some("VV, zzzz, vvvv"),
                "Europe/Lisbon",
                "Europe/Lisbon, Western European Standard Time, Western European Time",
            ),
            (Some("VV zzzz"), "GMT+5", "GMT+05:00 GMT+05:00"),
        ] {
            assert_eq!(format(time, pattern, Some(zone), &Arena::new()), Ok(expected));
        }
    }

    #[test]
    fn bad_patterns_and_zones_are_refused() {
        let (time, arena) = (Timestamp::from_millis(0), Arena::new());
        for pattern in ["b", "ddd", "z", "'open", "]", "{"] {
            assert!(format(time, Some(pattern), None, &arena).is_err(), "{pattern}");
        }
        for zone in ["", "PST", "asia/tokyo", "+19", "GMT+", "../etc"] {
            assert!(format(time, None, Some(zone), &arena).is_err(), "{zone}");
        }
    }
}
