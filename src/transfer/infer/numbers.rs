//! The narrowest types that hold numbers and times without loss.

use crate::value::{Timestamp, Type, Value};

/// What the numbers of a column need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::transfer) struct NumberProfile {
    has_long: bool,
    /// A LONG that a DOUBLE would round.
    has_precise_long: bool,
    has_double: bool,
    has_decimal: bool,
    has_non_finite: bool,
}

impl NumberProfile {
    #[inline]
    pub fn add(&mut self, number: Value<'_>) {
        match number {
            Value::Long(number) => {
                self.has_long = true;
                self.has_precise_long |= number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
            }
            Value::Double(number) => {
                self.has_double = true;
                self.has_non_finite |= !number.is_finite();
            }
            Value::Number(_) => self.has_decimal = true,
            _ => {}
        }
    }

    /// `None` if they need both the digits of a NUMBER and the NaN of a DOUBLE.
    pub fn ty(self) -> Option<Type> {
        if self.has_decimal || self.has_double && self.has_precise_long {
            (!self.has_non_finite).then_some(Type::Number)
        } else if self.has_double {
            Some(Type::Double)
        } else {
            Some(if self.has_long { Type::Long } else { Type::Integer })
        }
    }
}

/// The fewest digits of a second that hold `time`.
pub(in crate::transfer) fn needed_precision(time: Timestamp) -> u8 {
    if time.nanos == 0 {
        return 0;
    }
    (1..9).find(|digits| time.nanos.is_multiple_of(10_u32.pow(9 - u32::from(*digits)))).unwrap_or(9)
}
