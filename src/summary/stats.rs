//! What is known of the values at one path.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use cardinality_estimator::CardinalityEstimator;
use foldhash::quality::FixedState;

use super::{count, record};
use crate::value::{OwnedValue, Value, compare};

/// The most bytes of a string or of binary data that are kept as the least or the greatest.
const KEPT_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Stats {
    /// How many values have each type. Few paths have more than two.
    types: Vec<(&'static str, u64)>,
    json_nulls: u64,
    nulls: u64,
    /// It counts hashes, exactly while they are few, and then as HyperLogLog.
    distinct: CardinalityEstimator<u64>,
    /// The least and the greatest atomic value.
    range: Option<[OwnedValue; 2]>,
}

impl Stats {
    #[inline]
    pub fn add(&mut self, value: Value<'_>) {
        match value {
            Value::Null | Value::Empty => self.nulls += 1,
            Value::JsonNull => self.json_nulls += 1,
            _ => {
                self.add_type(value.type_name(), 1);
                if !value.is_container() {
                    self.distinct.insert_hash(hash(value));
                    self.widen_range(shortened(value));
                }
            }
        }
    }

    #[inline]
    fn add_type(&mut self, name: &'static str, values: u64) {
        match self.types.iter_mut().find(|(known, _)| std::ptr::eq(*known, name) || *known == name)
        {
            Some((_, count)) => *count += values,
            None => self.types.push((name, values)),
        }
    }

    #[inline]
    fn widen_range(&mut self, value: Value<'_>) {
        match &mut self.range {
            None => self.range = Some([value.into(), value.into()]),
            Some([_, most]) if compare::order(value, most.get()).is_gt() => *most = value.into(),
            Some([least, _]) if compare::order(value, least.get()).is_lt() => *least = value.into(),
            Some(_) => {}
        }
    }

    pub fn merge(&mut self, other: Stats) {
        other.types.into_iter().for_each(|(name, values)| self.add_type(name, values));
        self.json_nulls += other.json_nulls;
        self.nulls += other.nulls;
        self.distinct.merge(&other.distinct);
        other.range.iter().flatten().for_each(|bound| self.widen_range(bound.get()));
    }

    fn values(&self) -> u64 {
        self.types.iter().map(|(_, count)| count).sum()
    }

    /// How often the path was there, with a value or a null.
    pub fn total(&self) -> u64 {
        self.values() + self.json_nulls + self.nulls
    }

    /// The record for `path`. `chances` is how often it could have appeared.
    pub fn report(&self, path: &str, chances: u64) -> OwnedValue {
        let mut types = self.types.clone();
        types.sort_by_key(|&(name, count)| (Reverse(count), name));
        let shares = types.iter().map(|&(name, count)| match types.len() {
            1 => name.to_owned(),
            // Rare types are what the user looks for, so never round a share to zero.
            _ => format!(
                "{name} {:.1}%",
                (100.0 * count as f64 / self.values() as f64).clamp(0.1, 99.9)
            ),
        });
        let shares = shares.collect::<Vec<_>>().join(", ");
        let distinct = count((self.distinct.estimate() as u64).min(self.values()));
        let [distinct, least, most] = match &self.range {
            Some([least, most]) => [distinct, least.get(), most.get()],
            None => [Value::Null; 3],
        };
        record([
            ("path", Value::String(path)),
            ("types", Value::String(&shares)),
            ("values", count(self.values())),
            ("missing", count(chances.saturating_sub(self.total()))),
            ("json_null", count(self.json_nulls)),
            ("null", count(self.nulls)),
            ("distinct", distinct),
            ("min", least),
            ("max", most),
        ])
    }
}

/// Numbers that are equal have one hash, whatever their types.
#[inline]
fn hash(value: Value<'_>) -> u64 {
    let state = FixedState::default();
    let of_double = |number: f64| match number as i64 {
        whole if whole as f64 == number => state.hash_one(whole),
        _ => state.hash_one((0_u8, number.to_bits())),
    };
    let hash = match value {
        Value::Integer(number) => state.hash_one(i64::from(number)),
        Value::Long(number) => state.hash_one(number),
        Value::Float(number) => of_double(number.into()),
        Value::Double(number) => of_double(number),
        Value::Number(text) => match text.parse::<f64>() {
            Ok(number) if number.is_normal() && text.len() <= f64::DIGITS as usize => {
                of_double(number)
            }
            _ => text
                .parse::<i64>()
                .map_or_else(|_| state.hash_one((1_u8, text)), |it| state.hash_one(it)),
        },
        Value::String(text) | Value::Enum(_, text) => state.hash_one(text),
        Value::Binary(bytes) => state.hash_one(bytes),
        Value::Timestamp(time) => state.hash_one((time.seconds, time.nanos)),
        _ => state.hash_one((2_u8, value == Value::Boolean(true))),
    };
    // One round leaves a pattern in the hashes of a sequence, which would bias the estimate.
    state.hash_one(hash)
}

#[inline]
fn shortened(value: Value<'_>) -> Value<'_> {
    match value {
        Value::String(text) => Value::String(&text[..text.floor_char_boundary(KEPT_BYTES)]),
        Value::Binary(bytes) => Value::Binary(&bytes[..bytes.len().min(KEPT_BYTES)]),
        _ => value,
    }
}
