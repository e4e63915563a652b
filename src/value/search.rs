//! Comparing one value, or one tuple, with many in logarithmic time.
//!
//! SQL's comparisons are no total order: values of different kinds are neither less nor greater,
//! NULL makes a result unknown, and a string is read as a timestamp if it meets one. So the search
//! gives no answer itself. It picks the few candidates that decide the answer, and the caller
//! compares those as it would have compared all.

use std::cmp::Ordering;
use std::ops::Range;

use super::cast::{Conversion, cast};
use super::compare::{Comparison, order};
use super::{Arena, Type, Value};
use crate::error::Result;

/// Up to this many candidates, comparing with each is quicker than a search.
pub const SHORT_LIST: usize = 8;

/// A set of values that are totally ordered, and that all compare alike with any value outside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ComparisonClass {
    Integer,
    Long,
    Float,
    Double,
    Number,
    String,
    Boolean,
    Binary,
    Timestamp(u8),
    Enum,
    /// A container that equals only those with the same ordered bytes.
    PlainContainer,
    OtherContainer,
    JsonNull,
    Empty,
    Null,
}

impl ComparisonClass {
    #[inline]
    fn of(value: Value<'_>) -> ComparisonClass {
        match value {
            Value::Integer(_) => ComparisonClass::Integer,
            Value::Long(_) => ComparisonClass::Long,
            Value::Float(_) => ComparisonClass::Float,
            Value::Double(_) => ComparisonClass::Double,
            Value::Number(_) => ComparisonClass::Number,
            Value::String(_) => ComparisonClass::String,
            Value::Boolean(_) => ComparisonClass::Boolean,
            Value::Binary(_) => ComparisonClass::Binary,
            Value::Timestamp(time) => ComparisonClass::Timestamp(time.precision),
            Value::Enum(..) => ComparisonClass::Enum,
            Value::JsonNull => ComparisonClass::JsonNull,
            Value::Empty => ComparisonClass::Empty,
            Value::Null => ComparisonClass::Null,
            _ if is_plain(value) => ComparisonClass::PlainContainer,
            _ => ComparisonClass::OtherContainer,
        }
    }
}

fn is_plain(value: Value<'_>) -> bool {
    match value {
        Value::Null | Value::Timestamp(_) | Value::Enum(..) => false,
        Value::Array(array) => array.iter().all(is_plain),
        Value::Map(fields) => fields.values().all(is_plain),
        // The names of a record's fields compare in any letter case.
        Value::Record(fields) => fields
            .iter_bytes()
            .all(|(name, value)| !name.iter().any(u8::is_ascii_uppercase) && is_plain(value)),
        _ => true,
    }
}

/// Prepares tuples of `width` values, which lie one after another, for [`Candidates`].
pub fn sort<'a>(values: &[Value<'a>], width: usize, arena: &'a Arena) -> &'a [Value<'a>] {
    let mut tuples: Vec<_> = values.chunks_exact(width.max(1)).collect();
    if tuples.len() > SHORT_LIST {
        let by_part = |(a, b): (&Value<'_>, &Value<'_>)| {
            ComparisonClass::of(*a).cmp(&ComparisonClass::of(*b)).then_with(|| order(*a, *b))
        };
        tuples.sort_unstable_by(|a, b| {
            a.iter().zip(*b).map(by_part).find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
        });
        tuples.dedup();
    }
    arena.alloc_slice_copy(&tuples.concat())
}

/// The tuples that a value, or a tuple, is compared with.
#[derive(Clone, Copy)]
pub struct Candidates<'c, 'a> {
    /// Their parts, one tuple after another.
    pub values: &'c [Value<'a>],
    /// Whether they come from [`sort`].
    pub is_sorted: bool,
}

impl<'a> Candidates<'_, 'a> {
    /// Calls `test` with candidates until it returns true, and returns whether it did.
    ///
    /// A candidate is skipped only if a tested one gives the same result for `probe`, or gives
    /// true. A `probe` of several values must hold no NULL, and is compared for equality.
    #[inline]
    pub fn any(
        self,
        probe: &[Value<'_>],
        comparison: Comparison,
        mut test: impl FnMut(&[Value<'a>]) -> Result<bool>,
    ) -> Result<bool> {
        let search = Search { values: self.values, probe, comparison };
        let all = 0..self.values.len() / probe.len().max(1);
        if self.is_sorted && all.len() > SHORT_LIST {
            search.by_class(all, 0, &mut test)
        } else {
            search.each(all, &mut test)
        }
    }
}

struct Search<'s, 'a> {
    values: &'s [Value<'a>],
    probe: &'s [Value<'s>],
    comparison: Comparison,
}

impl<'a> Search<'_, 'a> {
    #[inline]
    fn each(
        &self,
        tuples: impl IntoIterator<Item = usize>,
        test: &mut impl FnMut(&[Value<'a>]) -> Result<bool>,
    ) -> Result<bool> {
        let width = self.probe.len();
        for tuple in tuples {
            if test(&self.values[tuple * width..][..width])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn value(&self, tuple: usize, part: usize) -> Value<'a> {
        self.values[tuple * self.probe.len() + part]
    }

    /// Searches `tuples`, whose parts before `part` equal those of the probe.
    fn by_class(
        &self,
        mut tuples: Range<usize>,
        part: usize,
        test: &mut impl FnMut(&[Value<'a>]) -> Result<bool>,
    ) -> Result<bool> {
        let class = |tuple| ComparisonClass::of(self.value(tuple, part));
        while !tuples.is_empty() {
            let first = class(tuples.start);
            let end = if class(tuples.end - 1) == first {
                tuples.end
            } else {
                partition_point(&tuples, |tuple| class(tuple) == first)
            };
            if self.in_class(tuples.start..end, first, part, test)? {
                return Ok(true);
            }
            tuples.start = end;
        }
        Ok(false)
    }

    fn in_class(
        &self,
        tuples: Range<usize>,
        class: ComparisonClass,
        part: usize,
        test: &mut impl FnMut(&[Value<'a>]) -> Result<bool>,
    ) -> Result<bool> {
        let (probe, arena) = (self.probe[part], Arena::new());
        let is_equality = self.comparison == Comparison::Equal;
        let time_type;
        let key = match (probe, class) {
            (Value::String(_), ComparisonClass::Timestamp(precision)) => {
                time_type = Type::Timestamp(precision);
                cast(probe, &time_type, Conversion::Explicit, &arena).ok()
            }
            (Value::Enum(_, symbol), ComparisonClass::String) if is_equality => {
                Some(Value::String(symbol))
            }
            (Value::Enum(..) | Value::Timestamp(_), ComparisonClass::String)
            | (Value::Enum(..) | Value::String(_), ComparisonClass::Enum)
            | (_, ComparisonClass::Null) => None,
            (_, ComparisonClass::PlainContainer | ComparisonClass::OtherContainer)
                if probe.is_container() =>
            {
                (is_equality && class == ComparisonClass::PlainContainer && is_plain(probe))
                    .then_some(probe)
            }
            _ => Some(probe),
        };
        let Some(key) = key else { return self.each(tuples, test) };
        let ends = [tuples.start, tuples.end - 1];
        if !is_equality {
            return self.each(ends, test);
        }
        let compared = |tuple| order(self.value(tuple, part), key);
        let start = partition_point(&tuples, |tuple| compared(tuple).is_lt());
        if part + 1 == self.probe.len() {
            return self.each([start.min(tuples.end - 1)], test);
        }
        let equal = start..partition_point(&tuples, |tuple| compared(tuple).is_le());
        let different = ends.into_iter().find(|end| !equal.contains(end));
        Ok(self.by_class(equal, part + 1, test)? || self.each(different, test)?)
    }
}

/// The first position in `range` of which `is_before` is false.
#[inline]
fn partition_point(range: &Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let Range { mut start, mut end } = *range;
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Comparison::*;
    use super::*;
    use crate::value::{OwnedValue, Timestamp};

    fn value() -> impl Strategy<Value = OwnedValue> {
        let json = r#"1 2 3 2.0 2.5 3000000000 1e400 NaN "2020-01-01" "2021-01-01" true false null
                      [] [1] [1.0] [1,2] ["2020-01-01"] {} {"a":1} {"a":2}"#;
        let mut all: Vec<_> =
            json.split_whitespace().map(|it| OwnedValue::from_json(it).unwrap()).collect();
        let time = |text| Value::Timestamp(Timestamp::parse(text).unwrap());
        let others = [Value::Null, time("2020-01-01"), time("2020-06-01"), Value::Enum(0, "a")];
        all.extend(others.map(OwnedValue::from));
        prop::sample::select(all)
    }

    /// Whether any candidate makes the comparison true and, if none, any false and any unknown.
    fn outcomes(all: Candidates<'_, '_>, probe: &[Value<'_>], comparison: Comparison) -> [bool; 3] {
        let mut seen = [false; 3];
        let is_found = all.any(probe, comparison, |tuple| {
            let tests = probe.iter().zip(tuple).map(|(a, b)| comparison.test(*a, *b).unwrap());
            let tests: Vec<_> = tests.collect();
            let outcome = [Some(false), None].iter().position(|it| tests.contains(it));
            outcome.inspect(|outcome| seen[*outcome] = true);
            Ok(outcome.is_none())
        });
        if is_found.unwrap() { [false, false, true] } else { seen }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn a_search_finds_what_comparing_with_each_does(
            values in prop::collection::vec(value(), 0..80),
            probe in prop::collection::vec(value(), 1..3),
            comparison in prop::sample::select(vec![Equal, NotEqual, Less, GreaterOrEqual]),
        ) {
            let [values, mut probe] =
                [&values, &probe].map(|all| all.iter().map(OwnedValue::get).collect::<Vec<_>>());
            if comparison != Equal || probe.contains(&Value::Null) {
                probe.truncate(1);
            }
            let arena = Arena::new();
            let sorted = Candidates { values: sort(&values, probe.len(), &arena), is_sorted: true };
            let [found, expected] = [sorted, Candidates { values: &values, is_sorted: false }]
                .map(|all| outcomes(all, &probe, comparison));
            prop_assert_eq!(found, expected);
        }
    }
}
