//! An exact sum of numbers of any types. It is rounded once, at the end, so order does not matter.

use bigdecimal::{BigDecimal, ToPrimitive};

use crate::error::Result;
use crate::value::arithmetic::{self, Operator};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Arithmetic, Type, Value, decimal};

/// Doubles below this size cannot overflow a sum, however many there are.
const HUGE: f64 = 1e270;

/// The sum is `whole` plus all the parts of `rest`.
#[derive(Clone, Debug, Default)]
pub(super) struct Sum {
    count: u64,
    whole: i64,
    rest: Option<Box<SumRemainder>>,
}

#[derive(Clone, Debug, Default)]
struct SumRemainder {
    widest: SumType,
    /// Doubles whose bits do not overlap, smallest first (Shewchuk's expansion).
    partials: Vec<f64>,
    /// The sum of the terms that are infinite or not a number.
    non_finite: f64,
    /// NUMBER terms, and others that would overflow elsewhere.
    decimal: Option<Box<BigDecimal>>,
}

/// The type of the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum SumType {
    #[default]
    Long,
    Double,
    Number,
}

impl Sum {
    /// Adds `value` if it is a number.
    #[inline]
    pub(super) fn add(&mut self, value: Value<'_>) -> Result<()> {
        match value {
            Value::Integer(term) => self.add_whole(term.into()),
            Value::Long(term) => self.add_whole(term),
            Value::Float(term) => self.rest(SumType::Double).add_double(term.into())?,
            Value::Double(term) => self.rest(SumType::Double).add_double(term)?,
            Value::Number(_) => self.rest(SumType::Number).add_decimal(decimal::exact(value)?),
            _ => return Ok(()),
        }
        self.count += 1;
        Ok(())
    }

    /// Adds `term` and returns true, unless the sum would outgrow a LONG.
    #[inline(always)]
    pub(super) fn add_small(&mut self, term: i64) -> bool {
        let Some(sum) = self.whole.checked_add(term) else { return false };
        (self.whole, self.count) = (sum, self.count + 1);
        true
    }

    #[inline]
    fn add_whole(&mut self, term: i64) {
        match self.whole.checked_add(term) {
            Some(sum) => self.whole = sum,
            None => {
                let full = std::mem::replace(&mut self.whole, term);
                self.rest(SumType::Long).add_decimal(full.into());
            }
        }
    }

    #[inline]
    fn rest(&mut self, at_least: SumType) -> &mut SumRemainder {
        let rest = self.rest.get_or_insert_default();
        rest.widest = rest.widest.max(at_least);
        rest
    }

    /// The sum in the widest type added, and at least a LONG; NULL if there were no numbers.
    pub(super) fn total<'a>(&self, arithmetic: Arithmetic, arena: &'a Arena) -> Result<Value<'a>> {
        self.total_as(SumType::Long, arithmetic, arena)
    }

    /// A DOUBLE, or a NUMBER if one was added; NULL if there were no numbers.
    pub(super) fn average<'a>(
        &self,
        arithmetic: Arithmetic,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        // The average of LONGs is in range even where their sum is not.
        let at_least = if arithmetic.is_oracle() { SumType::Long } else { SumType::Double };
        let total = self.total_as(at_least, arithmetic, arena)?;
        let count = Value::Long(self.count as i64);
        arithmetic::apply(Operator::RealDivide, total, count, arithmetic, arena)
    }

    /// The sum. If it overflowed a LONG along the way, its type is `at_least` or wider.
    fn total_as<'a>(
        &self,
        at_least: SumType,
        arithmetic: Arithmetic,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let Some(rest) = &self.rest else {
            return Ok(if self.count == 0 { Value::Null } else { Value::Long(self.whole) });
        };
        if rest.widest == SumType::Double && rest.non_finite != 0.0 {
            return Ok(Value::Double(rest.non_finite));
        }
        let Some(decimal) = &rest.decimal else {
            if self.whole == 0 {
                return Ok(Value::Double(nearest(&rest.partials)));
            }
            // A double cannot hold every LONG, but it can hold each half.
            let (mut partials, low) = (rest.partials.clone(), self.whole & 0xffff_ffff);
            grow(&mut partials, low as f64);
            grow(&mut partials, (self.whole - low) as f64);
            return Ok(Value::Double(nearest(&partials)));
        };
        let mut exact = &**decimal + self.whole;
        let widest = rest.widest.max(at_least);
        if widest == SumType::Number && !arithmetic.is_oracle() {
            let doubles = nearest(&rest.partials) + rest.non_finite;
            exact += decimal::operand(Value::Double(doubles), arithmetic)?;
        } else {
            for partial in rest.partials.iter().chain([&rest.non_finite]) {
                exact += decimal::exact(Value::Double(*partial))?;
            }
        }
        let target = match widest {
            SumType::Number => return decimal::to_value(&arithmetic.round(exact), arena),
            SumType::Double => &Type::Double,
            SumType::Long if exact.to_i64().is_some() || arithmetic.is_oracle() => &Type::Long,
            SumType::Long => {
                return Err(arithmetic::overflow(format_args!("the sum {exact}"), &Type::Long));
            }
        };
        cast(decimal::to_value(&exact, arena)?, target, Conversion::Explicit, arena)
    }

    pub(super) fn heap_size(&self) -> usize {
        self.rest.as_ref().map_or(0, |rest| {
            let decimal = if rest.decimal.is_some() { 2 * size_of::<BigDecimal>() } else { 0 };
            size_of::<SumRemainder>() + rest.partials.capacity() * size_of::<f64>() + decimal
        })
    }
}

impl SumRemainder {
    #[inline]
    fn add_double(&mut self, term: f64) -> Result<()> {
        if term.abs() < HUGE {
            grow(&mut self.partials, term);
        } else if term.is_finite() {
            self.add_decimal(decimal::exact(Value::Double(term))?);
        } else {
            self.non_finite += term;
        }
        Ok(())
    }

    fn add_decimal(&mut self, term: BigDecimal) {
        **self.decimal.get_or_insert_default() += term;
    }
}

/// The rounded sum of two doubles, and what the rounding lost.
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// Adds `term` to an expansion without loss.
#[inline]
fn grow(partials: &mut Vec<f64>, mut term: f64) {
    partials.retain_mut(|partial| {
        (term, *partial) = two_sum(term, *partial);
        *partial != 0.0
    });
    if term != 0.0 {
        partials.push(term);
    }
}

/// The double nearest to the sum of an expansion.
fn nearest(partials: &[f64]) -> f64 {
    let mut smaller = partials.iter().rev();
    let (mut sum, mut lost) = (0.0, 0.0);
    while lost == 0.0
        && let Some(partial) = smaller.next()
    {
        (sum, lost) = two_sum(sum, *partial);
    }
    // An apparent tie is broken if the remaining partials have the same sign as the error.
    let leans = smaller.next().is_some_and(|next| (*next < 0.0) == (lost < 0.0));
    let other = sum + 2.0 * lost;
    if leans && other - sum == 2.0 * lost { other } else { sum }
}
