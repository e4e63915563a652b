//! One column of a Parquet file, read a batch of rows at a time.

use bigdecimal::num_bigint::BigInt;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};

use super::schema::LogicalKind;
use super::unreadable;
use crate::error::{Error, Result};
use crate::limits;
use crate::value::timestamp::nanos_per_digit;
use crate::value::{Arena, Timestamp, Value, decimal, json, scratch};

const DAY_SECONDS: i64 = 86_400;

/// The Julian day on which 1970 began, from which an INT96 counts.
const JULIAN_1970: i64 = 2_440_588;

struct Typed<T: DataType>(ColumnReaderImpl<T>, Vec<T::T>);

enum TypedColumnReader {
    Boolean(Typed<BoolType>),
    Int32(Typed<Int32Type>),
    Int64(Typed<Int64Type>),
    Int96(Typed<Int96Type>),
    Float(Typed<FloatType>),
    Double(Typed<DoubleType>),
    Bytes(Typed<ByteArrayType>),
    FixedBytes(Typed<FixedLenByteArrayType>),
}

/// A value as Parquet stores it.
#[derive(Clone, Copy)]
pub(super) enum Physical<'a> {
    Plain(Value<'a>),
    Whole(i64),
    Bytes(&'a [u8]),
}

pub(super) struct Leaf {
    column: TypedColumnReader,
    /// Each is empty if all its levels are 0.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    entry: usize,
    value: usize,
}

impl Leaf {
    pub fn new(reader: ColumnReader) -> Self {
        let column = match reader {
            ColumnReader::BoolColumnReader(it) => TypedColumnReader::Boolean(Typed(it, Vec::new())),
            ColumnReader::Int32ColumnReader(it) => TypedColumnReader::Int32(Typed(it, Vec::new())),
            ColumnReader::Int64ColumnReader(it) => TypedColumnReader::Int64(Typed(it, Vec::new())),
            ColumnReader::Int96ColumnReader(it) => TypedColumnReader::Int96(Typed(it, Vec::new())),
            ColumnReader::FloatColumnReader(it) => TypedColumnReader::Float(Typed(it, Vec::new())),
            ColumnReader::DoubleColumnReader(it) => {
                TypedColumnReader::Double(Typed(it, Vec::new()))
            }
            ColumnReader::ByteArrayColumnReader(it) => {
                TypedColumnReader::Bytes(Typed(it, Vec::new()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                TypedColumnReader::FixedBytes(Typed(it, Vec::new()))
            }
        };
        Leaf { column, definitions: Vec::new(), repetitions: Vec::new(), entry: 0, value: 0 }
    }

    /// Replaces the batch with that of the next `rows` rows.
    pub fn load(&mut self, rows: usize) -> Result<()> {
        fn load<T: DataType>(
            Typed(reader, values): &mut Typed<T>,
            rows: usize,
            (definitions, repetitions): (&mut Vec<i16>, &mut Vec<i16>),
        ) -> parquet::errors::Result<usize> {
            values.clear();
            definitions.clear();
            repetitions.clear();
            Ok(reader.read_records(rows, Some(definitions), Some(repetitions), values)?.0)
        }
        (self.entry, self.value) = (0, 0);
        let levels = (&mut self.definitions, &mut self.repetitions);
        let loaded = match &mut self.column {
            TypedColumnReader::Boolean(column) => load(column, rows, levels),
            TypedColumnReader::Int32(column) => load(column, rows, levels),
            TypedColumnReader::Int64(column) => load(column, rows, levels),
            TypedColumnReader::Int96(column) => load(column, rows, levels),
            TypedColumnReader::Float(column) => load(column, rows, levels),
            TypedColumnReader::Double(column) => load(column, rows, levels),
            TypedColumnReader::Bytes(column) => load(column, rows, levels),
            TypedColumnReader::FixedBytes(column) => load(column, rows, levels),
        };
        match loaded.map_err(unreadable)? == rows {
            true => Ok(()),
            false => Err(unreadable("a column has too few rows")),
        }
    }

    /// The definition level of the next entry.
    #[inline]
    pub fn definition(&self) -> i16 {
        self.definitions.get(self.entry).copied().unwrap_or(0)
    }

    /// The repetition level of the next entry, which is 0 after the last.
    #[inline]
    pub fn repetition(&self) -> i16 {
        self.repetitions.get(self.entry).copied().unwrap_or(0)
    }

    /// Moves past an entry that has no value.
    #[inline]
    pub fn skip(&mut self) {
        self.entry += 1;
    }

    /// Moves past an entry that has a value.
    #[inline]
    pub fn take(&mut self) -> Result<Physical<'_>> {
        let at = self.value;
        (self.entry, self.value) = (self.entry + 1, at + 1);
        let value = match &self.column {
            TypedColumnReader::Boolean(it) => {
                it.1.get(at).map(|it| Physical::Plain(Value::Boolean(*it)))
            }
            TypedColumnReader::Int32(it) => it.1.get(at).map(|it| Physical::Whole((*it).into())),
            TypedColumnReader::Int64(it) => it.1.get(at).map(|it| Physical::Whole(*it)),
            TypedColumnReader::Int96(it) => {
                it.1.get(at).and_then(|it| int96(it.data())).map(Physical::Plain)
            }
            TypedColumnReader::Float(it) => {
                it.1.get(at).map(|it| Physical::Plain(Value::Float(*it)))
            }
            TypedColumnReader::Double(it) => {
                it.1.get(at).map(|it| Physical::Plain(Value::Double(*it)))
            }
            TypedColumnReader::Bytes(it) => it.1.get(at).map(|it| Physical::Bytes(it.data())),
            TypedColumnReader::FixedBytes(it) => it.1.get(at).map(|it| Physical::Bytes(it.data())),
        };
        value.ok_or_else(|| unreadable("a column has too few values"))
    }
}

/// The timestamp of Spark and Impala: nanoseconds of the day, and a Julian day.
fn int96(words: &[u32]) -> Option<Value<'static>> {
    let &[low, high, day] = words else { return None };
    let of_day = timestamp((u64::from(high) << 32 | u64::from(low)) as i64, 9);
    let seconds = (i64::from(day) - JULIAN_1970) * DAY_SECONDS + of_day.seconds;
    Some(Value::Timestamp(Timestamp { seconds, ..of_day }))
}

/// The time `count` units after 1970, where a unit is 10^-`digits` seconds.
fn timestamp(count: i64, digits: u8) -> Timestamp {
    let per_second = 10_i64.pow(digits.into());
    let nanos = count.rem_euclid(per_second) as u32 * nanos_per_digit(digits);
    Timestamp { seconds: count.div_euclid(per_second), nanos, precision: digits }
}

impl LogicalKind {
    /// The value that `stored` stands for.
    #[inline]
    pub fn value<'a>(self, stored: Physical<'a>, arena: &'a Arena) -> Result<Value<'a>> {
        use Physical::{Bytes, Plain, Whole};
        let text = |text: String| Value::String(arena.alloc_str(&text));
        let time = |time: Timestamp| time.in_range().map(Value::Timestamp);
        Ok(match (self, stored) {
            (_, Plain(Value::Timestamp(it))) => time(it)?,
            (_, Plain(value)) => value,
            (LogicalKind::Integer, Whole(number)) => Value::Integer(number as i32),
            (LogicalKind::Unsigned32, Whole(number)) => Value::Long((number as u32).into()),
            (LogicalKind::Unsigned64, Whole(it)) => {
                decimal::parse(&(it as u64).to_string(), arena)?
            }
            (LogicalKind::Decimal(scale), Whole(it)) => {
                decimal::parse(&format!("{it}E-{scale}"), arena)?
            }
            (LogicalKind::Decimal(scale), Bytes(bytes))
                if bytes.len() <= limits::DECIMAL_DIGITS =>
            {
                decimal::parse(&format!("{}E-{scale}", BigInt::from_signed_bytes_be(bytes)), arena)?
            }
            (LogicalKind::Date, Whole(days)) => {
                time(timestamp(days.saturating_mul(DAY_SECONDS), 0))?
            }
            (LogicalKind::Timestamp(digits), Whole(count)) => time(timestamp(count, digits))?,
            (LogicalKind::Time(digits), Whole(count)) => match timestamp(count, digits) {
                Timestamp { seconds: DAY_SECONDS, .. } => Value::String("24:00:00"),
                time => text(time.civil().time().to_string()),
            },
            (_, Whole(number)) => Value::Long(number),
            (LogicalKind::String, Bytes(bytes)) => Value::String(
                str::from_utf8(bytes).map_err(|_| Error::invalid("the string is not UTF-8"))?,
            ),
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
