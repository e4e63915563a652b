use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::value::{OwnedValue, decimal};

fn bytes(value: Value<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(value, &mut bytes);
    bytes
}

/// A number of any type, and its exact value.
fn number() -> impl Strategy<Value = (OwnedValue, BigDecimal)> {
    let whole = prop_oneof![-300..300_i64, any::<i64>(), Just(i64::MIN), Just(i64::MAX)];
    let double = prop_oneof![(-40..40).prop_map(|it| f64::from(it) / 8.0), prop::num::f64::NORMAL];
    let double =
        double.prop_filter("has the digits that print it", |it| !(1e15..1e19).contains(&it.abs()));
    prop_oneof![
        whole.prop_map(|it| (Value::integral(it).into(), it.into())),
        double.prop_map(|it| (Value::Double(it).into(), it.to_string().parse().unwrap())),
        r"-?[0-9]{1,22}(\.[0-9]{1,4})?(E-?[0-9]{1,3})?".prop_map(|text| {
            let value = decimal::literal(&format!("{text}N"), |it| OwnedValue::from(it)).unwrap();
            (value, text.parse().unwrap())
        }),
    ]
}

fn text() -> impl Strategy<Value = String> {
    "[\u{0}\u{1}\u{2}ab\u{e9}\u{10ffff}]{0,4}"
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn numbers_of_all_types_sort_by_value((a, exact_a) in number(), (b, exact_b) in number()) {
        prop_assert_eq!(bytes(a.get()).cmp(&bytes(b.get())), exact_a.cmp(&exact_b));
        prop_assert_eq!(crate::value::compare::order(a.get(), b.get()), exact_a.cmp(&exact_b));
    }

    #[test]
    fn joined_keys_sort_as_tuples_in_either_direction(a in (text(), any::<i32>()), b in (text(), any::<i32>()), descending: bool) {
        let key = |(text, number): &(String, i32)| {
            let mut key = Vec::new();
            Direction { descending, nulls_first: false }.write(Value::String(text), &mut key);
            write(Value::Integer(*number), &mut key);
            key
        };
        let first = if descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) };
        prop_assert_eq!(key(&a).cmp(&key(&b)), first.then(a.1.cmp(&b.1)));
    }

    #[test]
    fn keys_read_back((number, _) in number(), text in text(), millis in -200_000_000_000_000..200_000_000_000_000_i64) {
        let values = [number.get(), Value::String(&text), Value::Timestamp(Timestamp::from_millis(millis))];
        let (key, arena) = (values.map(bytes).concat(), Arena::new());
        let mut rest = key.as_slice();
        for value in values {
            let ty = Type::of(value);
            let read = decode(split(&mut rest).unwrap(), &ty, &arena).unwrap();
            prop_assert_eq!((Type::of(read), bytes(read)), (ty.clone(), bytes(value)));
        }
        prop_assert!(rest.is_empty());
    }
}

#[test]
fn kinds_of_value_sort_in_oracles_order() {
    let ascending = [
        Value::Double(f64::NEG_INFINITY),
        Value::Integer(0),
        Value::Double(f64::INFINITY),
        Value::Double(f64::NAN),
        Value::Timestamp(Timestamp::from_millis(-1)),
        Value::String(""),
        Value::Enum(0, "z"),
        Value::Enum(1, "a"),
        Value::Boolean(false),
        Value::Boolean(true),
        Value::Binary(&[]),
        Value::Empty,
        Value::JsonNull,
        Value::Null,
    ];
    for pair in ascending.windows(2) {
        assert_eq!(bytes(pair[0]).cmp(&bytes(pair[1])), Ordering::Less, "{pair:?}");
    }
}
