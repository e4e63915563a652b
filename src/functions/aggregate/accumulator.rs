//! The state of one aggregate for one group.

use std::cmp::Ordering;

use super::collection::Collection;
use super::sum::Sum;
use super::{Aggregate, is_ordered};
use crate::error::Result;
use crate::value::{Arena, Arithmetic, Value, compare, encoding};

/// Computes an [`Aggregate`] from the items added to it.
#[derive(Clone, Debug)]
pub struct Accumulator {
    aggregate: Aggregate,
    state: AccumulatorState,
}

#[derive(Clone, Debug)]
enum AccumulatorState {
    Count(u64),
    Sum(Sum),
    /// The encoding of the best value so far; empty before the first.
    Extreme(Vec<u8>),
    Collection(Box<Collection>),
}

impl Accumulator {
    /// An accumulator that has seen nothing.
    pub fn new(aggregate: Aggregate) -> Self {
        use Aggregate::*;
        let state = match aggregate {
            CountRows | Count | CountNumbers => AccumulatorState::Count(0),
            Sum | Average => AccumulatorState::Sum(Default::default()),
            Min | Max => AccumulatorState::Extreme(Vec::new()),
            CountDistinct | Collect | CollectDistinct => {
                AccumulatorState::Collection(Default::default())
            }
        };
        Accumulator { aggregate, state }
    }

    /// Counts a row, for `count(*)`.
    #[inline]
    pub fn add_row(&mut self) {
        if let AccumulatorState::Count(count) = &mut self.state {
            *count += 1;
        }
    }

    /// Adds one item of the argument, and returns roughly how many bytes the state grew by.
    #[inline(always)]
    pub fn add_item(&mut self, item: Value<'_>) -> Result<usize> {
        if let (AccumulatorState::Sum(sum), Some(whole)) = (&mut self.state, item.as_i64())
            && sum.add_small(whole)
        {
            return Ok(0);
        }
        let before = self.heap_size();
        self.add_any(item)?;
        Ok(self.heap_size().saturating_sub(before))
    }

    #[inline(always)]
    fn add_any(&mut self, item: Value<'_>) -> Result<()> {
        match &mut self.state {
            _ if matches!(item, Value::Null) => {}
            AccumulatorState::Count(count) => {
                *count += u64::from(self.aggregate != Aggregate::CountNumbers || item.is_numeric());
            }
            AccumulatorState::Sum(sum) => sum.add(item)?,
            AccumulatorState::Extreme(best) => {
                let is_min = self.aggregate == Aggregate::Min;
                let better = if is_min { Ordering::Less } else { Ordering::Greater };
                if is_ordered(item)
                    && (best.is_empty() || compare::order(item, encoding::decode(best)) == better)
                {
                    best.clear();
                    encoding::write(item, best);
                }
            }
            AccumulatorState::Collection(collection) => collection.add(item, self.aggregate)?,
        }
        Ok(())
    }

    /// The result for the items added so far.
    pub fn finish<'a>(&self, arithmetic: Arithmetic, arena: &'a Arena) -> Result<Value<'a>> {
        match &self.state {
            AccumulatorState::Count(count) => Ok(Value::Long(*count as i64)),
            AccumulatorState::Sum(sum) if self.aggregate == Aggregate::Average => {
                sum.average(arithmetic, arena)
            }
            AccumulatorState::Sum(sum) => sum.total(arithmetic, arena),
            AccumulatorState::Extreme(best) => Ok(encoding::decode(best).copy_to(arena)),
            AccumulatorState::Collection(all) if self.aggregate == Aggregate::CountDistinct => {
                Ok(Value::integral(all.distinct_count() as i64))
            }
            AccumulatorState::Collection(all) => all.to_array(arena),
        }
    }

    /// Whether it is a `min` or a `max` that has a value.
    pub fn has_extreme(&self) -> bool {
        matches!(&self.state, AccumulatorState::Extreme(best) if !best.is_empty())
    }

    #[inline]
    fn heap_size(&self) -> usize {
        match &self.state {
            AccumulatorState::Count(_) => 0,
            AccumulatorState::Sum(sum) => sum.heap_size(),
            AccumulatorState::Extreme(best) => best.capacity(),
            AccumulatorState::Collection(collection) => collection.heap_size(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Aggregate::*;
    use super::Value::{Double, Integer, JsonNull, Long, Null, Number};
    use super::*;

    fn over(aggregate: Aggregate, values: &[Value<'_>]) -> Accumulator {
        let mut accumulator = Accumulator::new(aggregate);
        for value in values {
            match aggregate {
                CountRows => accumulator.add_row(),
                _ => drop(accumulator.add_item(*value).unwrap()),
            }
        }
        accumulator
    }

    fn result(accumulator: &Accumulator) -> String {
        accumulator.finish(Arithmetic::ORACLE, &Arena::new()).unwrap().to_string()
    }

    #[test]
    fn each_aggregate_skips_what_it_should() {
        let values = [Integer(2), Null, JsonNull, Value::String("a"), Double(2.0), Long(5)];
        for (aggregate, expected, of_nothing) in [
            (CountRows, "6", "0"),
            (Count, "5", "0"),
            (CountNumbers, "3", "0"),
            (CountDistinct, "4", "0"),
            (Sum, "9.0", "null"),
            (Average, "3.0", "null"),
            (Min, "2", "null"),
            (Max, "\"a\"", "null"),
            (Collect, r#"[2,null,"a",2.0,5]"#, "[]"),
            (CollectDistinct, r#"[2,null,"a",5]"#, "[]"),
        ] {
            assert_eq!(result(&over(aggregate, &values)), expected, "{aggregate:?}");
            assert_eq!(result(&over(aggregate, &[])), of_nothing, "{aggregate:?}");
        }
    }

    #[test]
    fn sums_are_rounded_once() {
        let sum = |values: &[Value<'_>]| result(&over(Sum, values));
        assert_eq!(sum(&[Double(0.1); 10]), "1.0");
        assert_eq!(sum(&[Double(1e100), Integer(1), Double(-1e100)]), "1.0");
        assert_eq!(
            sum(&[Double(f64::MAX), Double(f64::MAX), Double(-f64::MAX)]),
            "1.7976931348623157E308"
        );
        assert_eq!(sum(&[Double(1e16), Double(1.0), Double(1e-16)]), "1.0000000000000002E16");
        assert_eq!(sum(&[Double(f64::INFINITY), Double(f64::NEG_INFINITY)]), "NaN");
        assert_eq!(sum(&[Number("1E+7"), Number("0.25"), Integer(-10_000_000)]), "0.25");
    }

    fn value() -> impl Strategy<Value = Value<'static>> {
        prop_oneof![
            4 => (-3..3).prop_map(Integer),
            4 => any::<i64>().prop_map(Long),
            4 => any::<f64>().prop_map(Double),
            8 => (-1e3..1e3).prop_map(Double),
            1 => prop::sample::select(vec![Null, JsonNull, Number("0.1"), Value::String("a")]),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_sum_does_not_depend_on_order(mut values in prop::collection::vec(value(), 0..12)) {
            let forwards = result(&over(Sum, &values));
            values.reverse();
            prop_assert_eq!(result(&over(Sum, &values)), forwards);
        }
    }
}
