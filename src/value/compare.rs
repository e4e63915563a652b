//! SQL's comparisons, and the total order that sorting uses.
//!
//! The two differ on purpose. A comparison with NULL is unknown and one between a number and a
//! string is false, whichever way it is asked; a sort puts every value somewhere.

use std::cmp::Ordering;
use std::fmt;

use super::cast::{Conversion, cast};
use super::{Arena, Type, Value, ordered};
use crate::error::Result;

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// The result of comparing two values.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Ordered(Ordering),
    /// Not equal, and neither is the larger.
    Different,
    /// Every operator is false, `!=` too.
    Incomparable,
    /// A NULL is involved.
    Unknown,
}

const SAME: Relation = Relation::Ordered(Ordering::Equal);

impl Comparison {
    /// The operator that says the same with its operands swapped.
    #[must_use]
    pub fn swapped(self) -> Self {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Greater => Comparison::Less,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
            symmetric => symmetric,
        }
    }

    /// If `x self a` is a lower bound and `x upper b` an upper one, the comparison of `a` with `b`
    /// that leaves no `x` between them.
    pub fn excludes_if(self, upper: Comparison) -> Option<Self> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
        match (self, upper) {
            (Equal | GreaterOrEqual, Equal | LessOrEqual) => Some(Greater),
            (Equal | GreaterOrEqual | Greater, Equal | LessOrEqual | Less) => Some(GreaterOrEqual),
            _ => None,
        }
    }

    /// The operator that is true of two comparable values when this one is false.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
        }
    }

    /// Evaluates the comparison; `None` is unknown. It fails only if a timestamp is compared with a
    /// string that is not one.
    #[inline]
    pub fn test(self, left: Value<'_>, right: Value<'_>) -> Result<Option<bool>> {
        let relation = match (left, right) {
            (Value::Integer(a), Value::Integer(b)) => Relation::Ordered(a.cmp(&b)),
            (Value::String(a), Value::String(b)) if self == Comparison::Equal => {
                return Ok(Some(a == b));
            }
            _ => self.relate(left, right)?,
        };
        Ok(match relation {
            Relation::Ordered(ordering) => Some(self.accepts(ordering)),
            Relation::Different => Some(self == Comparison::NotEqual),
            Relation::Incomparable => Some(false),
            Relation::Unknown => None,
        })
    }

    #[inline]
    fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Comparison::Equal => ordering.is_eq(),
            Comparison::NotEqual => ordering.is_ne(),
            Comparison::Less => ordering.is_lt(),
            Comparison::LessOrEqual => ordering.is_le(),
            Comparison::Greater => ordering.is_gt(),
            Comparison::GreaterOrEqual => ordering.is_ge(),
        }
    }

    fn relate(self, left: Value<'_>, right: Value<'_>) -> Result<Relation> {
        use Value::{Array, Binary, Boolean, Empty, Enum, JsonNull, Map, Null, Record};
        let asks_order = !matches!(self, Comparison::Equal | Comparison::NotEqual);
        Ok(match (left, right) {
            (Empty, Empty) | (JsonNull, JsonNull) => SAME,
            (Empty, _) | (_, Empty) => Relation::Different,
            (Null, _) | (_, Null) => Relation::Unknown,
            (JsonNull, _) | (_, JsonNull) => Relation::Different,
            _ if left.is_numeric() && right.is_numeric() => Relation::Ordered(order(left, right)),
            (Value::String(_), Value::String(_))
            | (Boolean(_), Boolean(_))
            | (Value::Timestamp(_), Value::Timestamp(_)) => Relation::Ordered(order(left, right)),
            (Value::Timestamp(time), Value::String(_)) => {
                Relation::Ordered(order_with_text(left, time.precision, right)?)
            }
            (Value::String(_), Value::Timestamp(time)) => {
                Relation::Ordered(order_with_text(right, time.precision, left)?.reverse())
            }
            (Enum(a, name), Enum(b, other)) if (a == b) == (name == other) => {
                Relation::Ordered(a.cmp(&b))
            }
            (Enum(_, name), Value::String(text)) | (Value::String(text), Enum(_, name))
                if name == text =>
            {
                SAME
            }
            (Array(a), Array(b)) if asks_order || a.len() == b.len() => {
                let by_length = Relation::Ordered(a.len().cmp(&b.len()));
                self.first_difference(a.iter().zip(b.iter()))?.unwrap_or(by_length)
            }
            (Array(_), Array(_)) => Relation::Different,
            _ if asks_order => Relation::Incomparable,
            (Binary(a), Binary(b)) => Relation::Ordered(a.cmp(b)),
            (Map(a), Map(b)) | (Record(a), Record(b)) => {
                let ignore_case = matches!(left, Record(_));
                let same_names = a.len() == b.len()
                    && a.iter_bytes()
                        .zip(b.iter_bytes())
                        .all(|((a, _), (b, _))| a == b || ignore_case && a.eq_ignore_ascii_case(b));
                if !same_names {
                    return Ok(Relation::Different);
                }
                self.first_difference(a.values().zip(b.values()))?.unwrap_or(SAME)
            }
            _ => Relation::Incomparable,
        })
    }

    fn first_difference<'a, 'b>(
        self,
        pairs: impl Iterator<Item = (Value<'a>, Value<'b>)>,
    ) -> Result<Option<Relation>> {
        let mut relations = pairs.map(|(left, right)| self.relate(left, right));
        relations.find(|relation| *relation != Ok(SAME)).transpose()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        })
    }
}

fn order_with_text(time: Value<'_>, precision: u8, text: Value<'_>) -> Result<Ordering> {
    let (ty, arena) = (Type::Timestamp(precision), Arena::new());
    Ok(order(time, cast(text, &ty, Conversion::Explicit, &arena)?))
}

/// The order of ORDER BY, which is that of the values' [`ordered`] bytes.
#[inline]
pub fn order(left: Value<'_>, right: Value<'_>) -> Ordering {
    let quick = match (left, right) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Boolean(a), Value::Boolean(b)) => Some(a.cmp(&b)),
        (Value::Timestamp(a), Value::Timestamp(b)) => {
            Some((a.seconds, a.nanos).cmp(&(b.seconds, b.nanos)))
        }
        _ => match (left.as_i64(), right.as_i64()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => exact_double(left).zip(exact_double(right)).and_then(|(a, b)| a.partial_cmp(&b)),
        },
    };
    quick.unwrap_or_else(|| ordered_bytes(left).cmp(&ordered_bytes(right)))
}

fn exact_double(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Long(whole) if whole.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => None,
        Value::Number(_) => None,
        _ => value.as_f64(),
    }
}

fn ordered_bytes(value: Value<'_>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(32);
    ordered::write(value, &mut bytes);
    bytes
}

/// Whether a value of one type can ever equal a value of the other.
pub fn are_comparable(left: &Type, right: &Type) -> bool {
    match (left, right) {
        _ if left.is_numeric() && right.is_numeric() => true,
        (Type::Array(a), Type::Array(b)) | (Type::Map(a), Type::Map(b)) => are_comparable(a, b),
        (Type::Record(_), Type::Record(_)) => true,
        (Type::Binary | Type::FixedBinary(_), Type::Binary | Type::FixedBinary(_)) => true,
        (Type::Timestamp(_) | Type::Enum(_), other)
        | (other, Type::Timestamp(_) | Type::Enum(_))
            if other.intersects(&Type::String) =>
        {
            true
        }
        _ => left.intersects(right),
    }
}
