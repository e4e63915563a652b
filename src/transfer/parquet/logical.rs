//! The values that Parquet's logical types stand for.

use bigdecimal::num_bigint::BigInt;

use super::schema::LogicalKind;
use crate::error::{Error, Result};
use crate::limits;
use crate::value::{Arena, Timestamp, Value, decimal, json, scratch};

const DAY_SECONDS: i64 = 86_400;

/// The Julian day on which 1970 began, from which an INT96 counts.
const JULIAN_1970: i64 = 2_440_588;

/// A value as Parquet stores it.
#[derive(Clone, Copy)]
pub(super) enum Physical<'a> {
    Boolean(bool),
    Float(f32),
    Double(f64),
    Int96(&'a [u32; 3]),
    Whole(i64),
    Bytes(&'a [u8]),
}

/// The timestamp of Spark and Impala: nanoseconds of the day, and a Julian day.
fn int96(&[low, high, day]: &[u32; 3]) -> Timestamp {
    let of_day = timestamp((u64::from(high) << 32 | u64::from(low)) as i64, 9);
    let seconds = (i64::from(day) - JULIAN_1970) * DAY_SECONDS + of_day.seconds;
    Timestamp { seconds, ..of_day }
}

/// The time `count` units after 1970, where a unit is 10^-`digits` seconds.
#[inline]
fn timestamp(count: i64, digits: u8) -> Timestamp {
    // Each arm divides by a constant, which is several times faster.
    let split = |per_second: i64| {
        (count.div_euclid(per_second), count.rem_euclid(per_second) * (1_000_000_000 / per_second))
    };
    let (seconds, nanos) = match digits {
        0 => split(1),
        3 => split(1_000),
        6 => split(1_000_000),
        _ => split(1_000_000_000),
    };
    Timestamp { seconds, nanos: nanos as u32, precision: digits }
}

/// The NUMBER with these digits, of which `scale` lie after the point.
fn scaled<'a>(digits: &str, scale: i32, arena: &'a Arena) -> Result<Value<'a>> {
    let mut text = bumpalo::collections::String::with_capacity_in(digits.len() + 4, arena);
    text.extend([digits, "E", itoa::Buffer::new().format(-i64::from(scale))]);
    decimal::parse(&text, arena)
}

impl LogicalKind {
    /// Puts the value that `stored` stands for in `slot`.
    #[inline(always)]
    pub fn read<'a>(
        self,
        stored: Physical<'a>,
        arena: &'a Arena,
        slot: &mut Value<'a>,
    ) -> Result<()> {
        use Physical::{Boolean, Bytes, Double, Whole};
        match (self, stored) {
            (_, Boolean(truth)) => *slot = Value::Boolean(truth),
            (_, Double(number)) => *slot = Value::Double(number),
            (LogicalKind::Integer, Whole(number)) => *slot = Value::Integer(number as i32),
            (LogicalKind::Long, Whole(number)) => *slot = Value::Long(number),
            (LogicalKind::Timestamp(digits), Whole(count)) => {
                let time = timestamp(count, digits);
                *slot = Value::Timestamp(time);
                time.in_range()?;
            }
            (LogicalKind::String, Bytes(bytes)) => {
                let text = str::from_utf8(bytes);
                *slot = Value::String(text.map_err(|_| Error::invalid("the string is not UTF-8"))?);
            }
            _ => *slot = self.uncommon_value(stored, arena)?,
        }
        Ok(())
    }

    fn uncommon_value<'a>(self, stored: Physical<'a>, arena: &'a Arena) -> Result<Value<'a>> {
        use Physical::{Boolean, Bytes, Double, Float, Int96, Whole};
        let text = |text: String| Value::String(arena.alloc_str(&text));
        let mut digits = itoa::Buffer::new();
        Ok(match (self, stored) {
            (_, Boolean(truth)) => Value::Boolean(truth),
            (_, Float(number)) => Value::Float(number),
            (_, Double(number)) => Value::Double(number),
            (_, Int96(words)) => Value::Timestamp(int96(words).in_range()?),
            (LogicalKind::Date, Whole(days)) => {
                Value::Timestamp(timestamp(days.saturating_mul(DAY_SECONDS), 0).in_range()?)
            }
            (LogicalKind::Unsigned32, Whole(number)) => Value::Long((number as u32).into()),
            (LogicalKind::Unsigned64, Whole(it)) => {
                decimal::parse(digits.format(it as u64), arena)?
            }
            (LogicalKind::Decimal(scale), Whole(it)) => scaled(digits.format(it), scale, arena)?,
            (LogicalKind::Decimal(scale), Bytes(bytes))
                if bytes.len() <= limits::DECIMAL_DIGITS =>
            {
                scaled(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, arena)?
            }
            (LogicalKind::Time(digits), Whole(count)) => match timestamp(count, digits) {
                Timestamp { seconds: DAY_SECONDS, .. } => Value::String("24:00:00"),
                time => text(time.civil().time().to_string()),
            },
            (_, Whole(number)) => Value::Long(number),
            (LogicalKind::Json, Bytes(bytes)) => {
                scratch::build_value(arena, |out| json::read(bytes, out))
                    .map_err(|error| error.moved_to(None))?
            }
            (LogicalKind::Uuid, Bytes(bytes)) if let Ok(uuid) = uuid::Uuid::from_slice(bytes) => {
                text(uuid.to_string())
            }
            (LogicalKind::Float16, Bytes(&[low, high])) => {
                Value::Float(half::f16::from_le_bytes([low, high]).to_f32())
            }
            (LogicalKind::Interval, Bytes(bytes))
                if let (&[months, days, millis], []) = bytes.as_chunks() =>
            {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                text(format!("P{months}M{days}DT{}.{:03}S", millis / 1000, millis % 1000))
            }
            (_, Bytes(bytes)) => Value::Binary(bytes),
        })
    }
}
