//! The Parquet type for a column, which depends on its values: a DECIMAL has one scale, and
//! nanoseconds reach only from 1677 to 2262.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::ParquetError;
use parquet::schema::types::{Type as ParquetType, TypePtr};

use crate::value::timestamp::nanos_per_digit;
use crate::value::{Arena, Field, Timestamp, Type, Value, text};

/// The digits of the widest DECIMAL that other programs read, which takes 16 bytes.
const DECIMAL_DIGITS: i64 = 38;

/// The type of a column, with what its values need.
pub(super) enum MeasuredType {
    Plain(Type),
    /// The most digits before the point, and after it.
    Number(i64, i64),
    /// The precision, and whether nanoseconds cannot reach some value.
    Timestamp(u8, bool),
    Array(Box<MeasuredType>),
    Map(Box<MeasuredType>),
    Record(Vec<(String, MeasuredType)>),
}

impl MeasuredType {
    fn of(ty: &Type) -> Self {
        match ty {
            Type::Number => MeasuredType::Number(0, 0),
            Type::Timestamp(precision) => MeasuredType::Timestamp(*precision, false),
            Type::Array(element) => MeasuredType::Array(Box::new(MeasuredType::of(element))),
            Type::Map(value) => MeasuredType::Map(Box::new(MeasuredType::of(value))),
            Type::Record(fields) => MeasuredType::Record(MeasuredType::of_fields(fields)),
            _ => MeasuredType::Plain(ty.clone()),
        }
    }

    pub fn of_fields(fields: &[Field]) -> Vec<(String, MeasuredType)> {
        fields.iter().map(|field| (field.name.clone(), MeasuredType::of(&field.ty))).collect()
    }

    pub fn add(&mut self, value: Value<'_>) {
        match (self, value) {
            (_, Value::Null) => {}
            (MeasuredType::Number(whole, scale), _) => match decimal_of(value) {
                Some(number) => {
                    *whole = (number.digits() as i64 - number.fractional_digit_count()).max(*whole);
                    *scale = number.fractional_digit_count().max(*scale);
                }
                None => *whole = DECIMAL_DIGITS + 1,
            },
            (MeasuredType::Timestamp(7.., is_far), Value::Timestamp(time)) => {
                *is_far |= count_of(time, 9).is_none();
            }
            (MeasuredType::Array(part), Value::Array(array)) => {
                array.iter().for_each(|it| part.add(it))
            }
            (MeasuredType::Map(part), Value::Map(map)) => map.values().for_each(|it| part.add(it)),
            (MeasuredType::Record(parts), Value::Record(record)) => {
                parts.iter_mut().zip(record.values()).for_each(|((_, part), it)| part.add(it));
            }
            _ => {}
        }
    }

    pub fn field(&self, name: &str) -> Result<TypePtr, ParquetError> {
        let leaf = |physical, logical| {
            ParquetType::primitive_type_builder(name, physical).with_logical_type(logical)
        };
        let group = |name, repetition, logical, fields| {
            let group = ParquetType::group_type_builder(name).with_repetition(repetition);
            group.with_logical_type(logical).with_fields(fields).build().map(Arc::new)
        };
        let string = Some(LogicalType::String);
        let leaf = match self {
            MeasuredType::Plain(Type::Boolean) => leaf(Physical::BOOLEAN, None),
            MeasuredType::Plain(Type::Integer) => leaf(Physical::INT32, None),
            MeasuredType::Plain(Type::Long) => leaf(Physical::INT64, None),
            MeasuredType::Plain(Type::Float) => leaf(Physical::FLOAT, None),
            MeasuredType::Plain(Type::Double) => leaf(Physical::DOUBLE, None),
            MeasuredType::Plain(Type::String | Type::Enum(_)) => leaf(Physical::BYTE_ARRAY, string),
            MeasuredType::Plain(Type::Binary | Type::FixedBinary(_)) => {
                leaf(Physical::BYTE_ARRAY, None)
            }
            MeasuredType::Plain(_) => leaf(Physical::BYTE_ARRAY, Some(LogicalType::Json)),
            &MeasuredType::Number(whole, scale) if whole + scale <= DECIMAL_DIGITS => {
                let (scale, digits) = (scale as i32, DECIMAL_DIGITS as i32);
                leaf(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale, digits)))
                    .with_length(size_of::<i128>() as i32)
                    .with_precision(digits)
                    .with_scale(scale)
            }
            &MeasuredType::Timestamp(precision, false) => {
                let unit = [TimeUnit::MILLIS, TimeUnit::MICROS, TimeUnit::NANOS]
                    [usize::from(precision.saturating_sub(1) / 3).min(2)];
                leaf(Physical::INT64, Some(LogicalType::timestamp(true, unit)))
            }
            // What no type of Parquet holds exactly is text.
            MeasuredType::Number(..) | MeasuredType::Timestamp(..) => {
                leaf(Physical::BYTE_ARRAY, string)
            }
            MeasuredType::Array(element) => {
                let list =
                    group("list", Repetition::REPEATED, None, vec![element.field("element")?])?;
                return group(name, Repetition::OPTIONAL, Some(LogicalType::List), vec![list]);
            }
            MeasuredType::Map(value) => {
                let key = ParquetType::primitive_type_builder("key", Physical::BYTE_ARRAY);
                let key = key.with_logical_type(string).with_repetition(Repetition::REQUIRED);
                let pair = vec![Arc::new(key.build()?), value.field("value")?];
                let entry = group("key_value", Repetition::REPEATED, None, pair)?;
                return group(name, Repetition::OPTIONAL, Some(LogicalType::Map), vec![entry]);
            }
            MeasuredType::Record(fields) => {
                let fields =
                    fields.iter().map(|(name, it)| it.field(name)).collect::<Result<_, _>>();
                return group(name, Repetition::OPTIONAL, None, fields?);
            }
        };
        leaf.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    }
}

/// A NUMBER result may be of any numeric type.
pub(super) fn decimal_of(value: Value<'_>) -> Option<BigDecimal> {
    Some(text::of(value, &Arena::new()).parse::<BigDecimal>().ok()?.normalized())
}

/// `time` since 1970 in units of the last of so many `digits` of a second.
pub(super) fn count_of(time: Timestamp, digits: u8) -> Option<i64> {
    let whole = time.seconds.checked_mul(10_i64.pow(digits.into()))?;
    whole.checked_add((time.nanos / nanos_per_digit(digits)).into())
}
