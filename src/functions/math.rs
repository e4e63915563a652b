//! Mathematical functions. An argument that is not a number makes the result NULL.
//!
//! Where `libm` is used, it agrees with Java in the last bit more often than the system's library.

use std::f64::consts;

use bigdecimal::RoundingMode;

use super::definition::{DOUBLE, ResultType, ScalarArguments};
use super::parameter::{Parameter, ParameterKind, double};
use super::{CallContext, Function};
use crate::error::Result;
use crate::value::{Arena, Type, Value, arithmetic, decimal};

const NUMBER: Parameter = Parameter::single(ParameterKind::LooseNumber);

const PLACES: &[Parameter] = &[NUMBER, NUMBER.optional()];

/// `round` and `trunc` clamp their number of places to this, on either side of the point.
const MOST_PLACES: f64 = 30.0;

const SAME_TYPE: ResultType = |arguments| {
    let ty = arguments.first().map(|argument| &argument.ty.item);
    Ok(ty.filter(|ty| ty.is_numeric()).cloned().unwrap_or(Type::AnyJsonAtomic))
};

/// A function from one DOUBLE to another.
macro_rules! unary {
    ($signature:literal, $compute:expr) => {
        Function::scalar($signature, &[NUMBER], DOUBLE, |[x, ..], _| {
            Ok(Value::Double($compute(double(*x))))
        })
        .indexable()
    };
}

/// A function from two DOUBLEs to a third.
macro_rules! binary {
    ($signature:literal, $compute:expr) => {
        Function::scalar($signature, &[NUMBER, NUMBER], DOUBLE, |[x, y, _], _| {
            Ok(Value::Double($compute(double(*x), double(*y))))
        })
        .indexable()
    };
}

pub(super) static FUNCTIONS: &[Function] = &[
    Function::scalar("abs(x)", &[NUMBER], SAME_TYPE, abs)
        .help("The absolute value, in the type of x.")
        .example("abs(-3)", "3")
        .indexable()
        .following_arithmetic(),
    Function::scalar("ceil(x)", &[NUMBER], SAME_TYPE, |[x, ..], context| {
        to_whole(*x, f64::ceil, RoundingMode::Ceiling, context.arena)
    })
    .help("The least whole number not below x, in the type of x.")
    .example("ceil(1.2)", "2.0")
    .indexable(),
    Function::scalar("floor(x)", &[NUMBER], SAME_TYPE, |[x, ..], context| {
        to_whole(*x, f64::floor, RoundingMode::Floor, context.arena)
    })
    .help("The greatest whole number not above x, in the type of x.")
    .example("floor(-1.2N)", "-2")
    .indexable(),
    Function::scalar("round(x [, places])", PLACES, DOUBLE, |it, context| {
        Ok(to_places(it, 0.5, context))
    })
    .indexable()
    .following_arithmetic()
    .help("Rounds to so many decimal places, halves away from zero.")
    .example("round(2.345, 1)", "2.3"),
    Function::scalar("trunc(x [, places])", PLACES, DOUBLE, |it, context| {
        Ok(to_places(it, 0.0, context))
    })
    .indexable()
    .following_arithmetic()
    .help("Cuts off after so many decimal places.")
    .example("trunc(-1299, -2)", "-1200.0"),
    unary!("sign(x)", |x: f64| if x == 0.0 { x } else { x.signum() })
        .help("-1, 0 or 1, as x is negative, zero or positive.")
        .example("sign(-7)", "-1.0"),
    binary!("power(x, y)", power).help("x to the power y.").example("power(2, 10)", "1024.0"),
    unary!("sqrt(x)", f64::sqrt).help("The square root.").example("sqrt(16)", "4.0"),
    unary!("exp(x)", f64::exp).help("e to the power x.").example("exp(0)", "1.0"),
    unary!("ln(x)", f64::ln).help("The natural logarithm.").example("ln(e())", "1.0"),
    binary!("log(x, base)", |x: f64, base: f64| x.ln() / base.ln())
        .help("The logarithm to the base.")
        .example("log(16, 4)", "2.0"),
    unary!("log10(x)", libm::log10).help("The logarithm to base 10.").example("log10(1000)", "3.0"),
    unary!("sin(x)", f64::sin).help("The sine of x radians.").example("sin(pi() / 2)", "1.0"),
    unary!("cos(x)", f64::cos).help("The cosine of x radians.").example("cos(pi())", "-1.0"),
    unary!("tan(x)", f64::tan)
        .help("The tangent of x radians.")
        .example("round(tan(1), 3)", "1.557"),
    unary!("cot(x)", |x: f64| 1.0 / x.tan())
        .help("The cotangent of x radians.")
        .example("round(cot(1), 3)", "0.642"),
    unary!("asin(x)", libm::asin)
        .help("The arc sine, in radians.")
        .example("degrees(asin(1))", "90.0"),
    unary!("acos(x)", libm::acos).help("The arc cosine, in radians.").example("acos(1)", "0.0"),
    unary!("atan(x)", libm::atan)
        .help("The arc tangent, in radians.")
        .example("degrees(atan(1))", "45.0"),
    binary!("atan2(y, x)", libm::atan2)
        .help("The angle of the point (x, y), in radians.")
        .example("degrees(atan2(1, 0))", "90.0"),
    unary!("degrees(x)", f64::to_degrees)
        .help("x radians in degrees.")
        .example("degrees(pi())", "180.0"),
    unary!("radians(x)", f64::to_radians)
        .help("x degrees in radians.")
        .example("radians(180)", "3.141592653589793"),
    Function::scalar("pi()", &[], DOUBLE, |_, _| Ok(Value::Double(consts::PI)))
        .help("The ratio of a circle's circumference to its diameter.")
        .example("pi()", "3.141592653589793"),
    Function::scalar("e()", &[], DOUBLE, |_, _| Ok(Value::Double(consts::E)))
        .help("The base of natural logarithms.")
        .example("e()", "2.718281828459045"),
    Function::scalar("rand()", &[], DOUBLE, |_, _| Ok(Value::Double(random_fraction())))
        .help("A random number from 0 up to, but not including, 1.")
        .example("floor(rand())", "0.0")
        .nondeterministic(),
];

fn abs<'a>([x, ..]: &ScalarArguments<'a>, context: &CallContext<'a>) -> Result<Value<'a>> {
    Ok(match *x {
        Value::Integer(..0) | Value::Long(..0) => {
            arithmetic::negate(*x, context.arithmetic, context.arena)?
        }
        Value::Integer(_) | Value::Long(_) => *x,
        Value::Float(x) => Value::Float(x.abs()),
        Value::Number(text) => Value::Number(text.trim_start_matches('-')),
        _ => Value::Double(double(*x).abs()),
    })
}

fn to_whole<'a>(
    x: Value<'a>,
    round: fn(f64) -> f64,
    mode: RoundingMode,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    Ok(match x {
        Value::Float(x) => Value::Float(round(x.into()) as f32),
        Value::Double(x) => Value::Double(round(x)),
        Value::Number(text) if !text.contains('+') => {
            decimal::to_value(&decimal::exact(x)?.with_scale_round(0, mode), arena)?
        }
        _ => x,
    })
}

/// Adds `bias` to the last place kept, and cuts off the rest.
fn to_places<'a>(
    [x, places, _]: &ScalarArguments<'a>,
    bias: f64,
    context: &CallContext<'a>,
) -> Value<'a> {
    let (x, places) = (double(*x), double(*places));
    let scale = 10_f64.powf(places.trunc().clamp(-MOST_PLACES, MOST_PLACES));
    let scaled = x.abs() * scale;
    // A double this large has no digits after the last place kept. Oracle goes on, even to Infinity.
    let is_whole = scaled >= 2_f64.powi(f64::MANTISSA_DIGITS as i32 - 1);
    if !x.is_finite() || !places.is_finite() || is_whole && !context.arithmetic.is_oracle() {
        return Value::Double(x);
    }
    // Adding zero turns a negative zero into a positive one.
    Value::Double(((scaled + bias).floor() / scale).copysign(x) + 0.0)
}

/// As in Java, 1 to an infinite or unknown power is not a number.
fn power(x: f64, y: f64) -> f64 {
    if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) }
}

/// Takes its bits from the end of a UUID, where all are random.
fn random_fraction() -> f64 {
    let range = 1_u64 << f64::MANTISSA_DIGITS;
    (uuid::Uuid::new_v4().as_u64_pair().1 % range) as f64 / range as f64
}
