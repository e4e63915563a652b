//! The arithmetic operators. `/` on INTEGER and LONG drops the fraction; rounding and overflow
//! follow the connection's [`Arithmetic`].
//!
//! Oracle promotes across a whole chain of one precedence, not pair by pair: `7 / 2 * 1.0` is 3.5,
//! but `(7 / 2) * 1.0` is 3.0. So evaluate two operands with [`apply`] and more with [`chain`].

use std::fmt::Display;
use std::ops::{Add, Div, Mul, Sub};

use bigdecimal::BigDecimal;

use super::text::describe;
use super::{Arena, Arithmetic, Type, Value, decimal};
use crate::error::{Error, Result};

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `div`, which computes in DOUBLE or NUMBER.
    RealDivide,
}

impl Operator {
    fn symbol(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::RealDivide => "div",
        }
    }
}

/// The numeric types, each promoted to any later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Integer,
    Long,
    Float,
    Double,
    Number,
}

impl Rank {
    fn of(value: Value<'_>) -> Result<Rank> {
        Ok(match value {
            Value::Integer(_) => Rank::Integer,
            Value::Long(_) => Rank::Long,
            Value::Float(_) => Rank::Float,
            Value::Double(_) => Rank::Double,
            Value::Number(_) => Rank::Number,
            _ => return Err(not_a_number(value)),
        })
    }
}

/// Computes `left operator right`.
#[inline]
pub fn apply<'a>(
    operator: Operator,
    left: Value<'a>,
    right: Value<'a>,
    arithmetic: Arithmetic,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) if operator != Operator::RealDivide => {
            integer(operator, left, right, arithmetic).map(Value::Integer)
        }
        _ => chain(&[operator], &[left, right], arithmetic, arena),
    }
}

/// Computes from left to right in the widest type of all `operands`, which `operators` lie between.
/// The first operand that is NULL or empty is the result.
pub fn chain<'a>(
    operators: &[Operator],
    operands: &[Value<'a>],
    arithmetic: Arithmetic,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let is_real = operators.contains(&Operator::RealDivide);
    let mut rank = if is_real { Rank::Double } else { Rank::Integer };
    for operand in operands {
        if matches!(operand, Value::Null | Value::Empty) {
            return Ok(*operand);
        }
        rank = rank.max(Rank::of(*operand)?);
    }
    let Some((&first, rest)) = operands.split_first() else { return Ok(Value::Empty) };
    let mut steps = operators.iter().copied().zip(rest.iter().copied());
    let whole = |value: Value<'_>| value.as_i64().unwrap_or(0);
    let double = |value: Value<'_>| value.as_f64().unwrap_or(0.0);
    let float = |value: Value<'_>| value.as_i64().map_or(double(value) as f32, |it| it as f32);
    Ok(match rank {
        Rank::Integer => {
            Value::Integer(steps.try_fold(whole(first) as i32, |left, (op, right)| {
                integer(op, left, whole(right) as i32, arithmetic)
            })?)
        }
        Rank::Long => Value::Long(steps.try_fold(whole(first), |left, (op, right)| {
            long(op, left, whole(right), arithmetic)
        })?),
        Rank::Float => {
            Value::Float(steps.fold(float(first), |left, (op, right)| real(op, left, float(right))))
        }
        Rank::Double => Value::Double(
            steps.fold(double(first), |left, (op, right)| real(op, left, double(right))),
        ),
        Rank::Number => {
            let operand = |value| decimal::operand(value, arithmetic);
            let result = steps.try_fold(operand(first)?, |left, (op, right)| {
                number(op, left, operand(right)?, arithmetic)
            })?;
            decimal::to_value(&result, arena)?
        }
    })
}

#[inline]
fn integer(operator: Operator, left: i32, right: i32, arithmetic: Arithmetic) -> Result<i32> {
    let result = long(operator, left.into(), right.into(), arithmetic)?;
    if i32::try_from(result).is_err() && !arithmetic.is_oracle() {
        return Err(overflow(format_args!("{left} {} {right}", operator.symbol()), &Type::Integer));
    }
    Ok(result as i32)
}

#[inline]
fn long(operator: Operator, left: i64, right: i64, arithmetic: Arithmetic) -> Result<i64> {
    let (result, overflows) = match operator {
        Operator::Add => left.overflowing_add(right),
        Operator::Subtract => left.overflowing_sub(right),
        Operator::Multiply => left.overflowing_mul(right),
        _ if right == 0 => return Err(division_by_zero()),
        Operator::Divide | Operator::RealDivide => left.overflowing_div(right),
    };
    if overflows && !arithmetic.is_oracle() {
        return Err(overflow(format_args!("{left} {} {right}", operator.symbol()), &Type::Long));
    }
    Ok(result)
}

fn real<F>(operator: Operator, left: F, right: F) -> F
where
    F: Default + Add<Output = F> + Sub<Output = F> + Mul<Output = F> + Div<Output = F>,
{
    match operator {
        // Oracle's sums start from zero, so none of them is a negative zero.
        Operator::Add => F::default() + left + right,
        Operator::Subtract => F::default() + left - right,
        Operator::Multiply => left * right,
        Operator::Divide | Operator::RealDivide => left / right,
    }
}

fn number(
    operator: Operator,
    left: BigDecimal,
    right: BigDecimal,
    arithmetic: Arithmetic,
) -> Result<BigDecimal> {
    decimal::within_limit(
        arithmetic.round(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide | Operator::RealDivide => {
                decimal::divide(&left, &right, arithmetic.quotient_context())
                    .ok_or_else(division_by_zero)?
            }
        }),
    )
}

/// Computes `-value`. NULL and the empty result stay as they are.
pub fn negate<'a>(value: Value<'a>, arithmetic: Arithmetic, arena: &'a Arena) -> Result<Value<'a>> {
    Ok(match value {
        Value::Null | Value::Empty | Value::Number("0") => value,
        Value::Integer(i32::MIN) | Value::Long(i64::MIN) if !arithmetic.is_oracle() => {
            return Err(overflow(format_args!("-({value})"), &Type::of(value)));
        }
        Value::Integer(number) => Value::Integer(number.wrapping_neg()),
        Value::Long(number) => Value::Long(number.wrapping_neg()),
        Value::Float(number) => Value::Float(-number),
        Value::Double(number) => Value::Double(-number),
        Value::Number(text) => Value::Number(match text.strip_prefix('-') {
            Some(magnitude) => magnitude,
            None => bumpalo::format!(in arena, "-{}", text).into_bump_str(),
        }),
        _ => return Err(not_a_number(value)),
    })
}

/// The type of `left operator right`; fold it over a chain. Unless both are numeric types, it is
/// ANYJSONATOMIC.
pub fn result_type(operator: Operator, left: &Type, right: &Type) -> Type {
    if !left.is_numeric() || !right.is_numeric() {
        return Type::AnyJsonAtomic;
    }
    let least = if operator == Operator::RealDivide { &Type::Double } else { &Type::Integer };
    [Type::Number, Type::Double, Type::Float, Type::Long]
        .into_iter()
        .find(|wide| [left, right, least].contains(&wide))
        .unwrap_or(Type::Integer)
}

fn not_a_number(value: Value<'_>) -> Error {
    not_numeric(describe(value), &Type::of(value))
}

/// The error for an `operand` of type `ty`.
pub(crate) fn not_numeric(operand: impl Display, ty: &Type) -> Error {
    let error = Error::invalid(format!("arithmetic needs numbers, not {operand}"));
    error.with_hint(match ty {
        Type::String => "join strings with ||, or CAST this one to a number",
        Type::Timestamp(_) => "use timestamp_add or timestamp_diff",
        Type::Boolean => "write CASE WHEN ... THEN 1 ELSE 0 END",
        Type::Array(_) => "pick an element, as with [0], or write seq_sum(...[])",
        Type::Map(_) | Type::Record(_) => "pick a field, as with .name",
        Type::Empty => "this path yields nothing: only maps and records have fields",
        _ => "CAST it to a number",
    })
}

/// The error for a `computation` whose result is beyond `ty`, which is INTEGER or LONG.
#[cold]
pub(crate) fn overflow(computation: impl Display, ty: &Type) -> Error {
    let wider = if *ty == Type::Integer { Type::Long } else { Type::Number };
    Error::invalid(format!("{ty} overflow: {computation} is out of range"))
        .with_hint(format!("compute in a wider type, with CAST(... AS {wider}) on an operand"))
}

fn division_by_zero() -> Error {
    Error::invalid("division by zero")
}

#[cfg(test)]
mod tests {
    use super::Operator::*;
    use super::Value::{Double, Float, Integer, Long, Number};
    use super::*;

    #[test]
    fn the_wider_operand_decides_the_type() {
        let arena = Arena::new();
        for (operator, left, right, expected) in [
            (Add, Integer(i32::MAX), Integer(1), Integer(i32::MIN)),
            (Add, Integer(i32::MAX), Long(1), Long(1 << 31)),
            (Divide, Integer(-7), Integer(2), Integer(-3)),
            (Divide, Long(i64::MIN), Integer(-1), Long(i64::MIN)),
            (RealDivide, Integer(7), Float(2.0), Double(3.5)),
            (Multiply, Long(3), Float(0.5), Float(1.5)),
            (Divide, Double(1.0), Integer(0), Double(f64::INFINITY)),
            (Add, Number("16777216"), Integer(1), Number("1.677722E+7")),
            (Subtract, Number("1"), Double(0.1), Number("0.9")),
        ] {
            assert_eq!(apply(operator, left, right, Arithmetic::ORACLE, &arena), Ok(expected));
            let ty = result_type(operator, &Type::of(left), &Type::of(right));
            assert_eq!(ty, Type::of(expected));
        }
    }

    #[test]
    fn a_chain_is_promoted_as_a_whole() {
        let (operands, arena) = ([Integer(7), Integer(2), Double(1.0)], Arena::new());
        assert_eq!(
            chain(&[Divide, Multiply], &operands, Arithmetic::EXACT, &arena),
            Ok(Double(3.5))
        );
    }

    #[test]
    fn exact_types_refuse_to_divide_by_zero() {
        for zero in [Integer(0), Long(0), Number("0")] {
            let arena = Arena::new();
            let quotient = apply(Divide, Integer(1), zero, Arithmetic::EXACT, &arena);
            assert_eq!(quotient, Err(division_by_zero()));
        }
    }
}
