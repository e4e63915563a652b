use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::error::{Result, Span};
use crate::value::{Arena, Items, ItemsBuilder, OwnedValue, Quantity, SequenceType, Type, Value};

/// The items of a JSON array, where the string "NULL" stands for SQL NULL.
fn items<'a>(json: &str, arena: &'a Arena) -> Items<'a> {
    let parsed = OwnedValue::from_json(json).unwrap();
    let Value::Array(array) = parsed.get().copy_to(arena) else { panic!("{json} is no array") };
    let mut items = ItemsBuilder::new(arena);
    array
        .iter()
        .for_each(|it| items.push(if it == Value::String("NULL") { Value::Null } else { it }));
    items.finish()
}

fn call(name: &str, arguments: &[&str]) -> String {
    let arena = &Arena::new();
    let arguments: Vec<_> = arguments.iter().map(|json| items(json, arena)).collect();
    match find(name).unwrap().call(
        &arguments,
        &CallContext { arena, now_millis: 0, arithmetic: Default::default(), canceller: None },
    ) {
        Ok(Items::One(Value::Empty)) => "empty".to_owned(),
        Ok(result) => result.as_slice().iter().map(Value::to_string).collect(),
        Err(_) => "error".to_owned(),
    }
}

fn check(name: &str, types: &[SequenceType]) -> Result<SequenceType> {
    let argument = |ty| Argument { ty, constant: None, span: Span::default() };
    find(name).unwrap().check(&types.iter().map(argument).collect::<Vec<_>>())
}

#[test]
fn missing_repeated_and_null_arguments_follow_each_family() {
    const NULL: &str = r#"["NULL"]"#;
    let cases: [(&str, &[&str], &str); 21] = [
        ("upper", &["[]"], "empty"),
        ("upper", &["[1, 2]"], "null"),
        ("upper", &["[null]"], r#""NULL""#),
        ("contains", &["[]", NULL], "false"),
        ("contains", &[NULL, "[]"], "null"),
        ("substring", &["[123]", "[3]"], "null"),
        ("substring", &["[123]", "[-1]", "[0]"], r#""""#),
        ("substring", &["[123]", "[1.0]"], "error"),
        ("replace", &["[121]", "[1]", "[]"], r#""2""#),
        ("concat", &["[]", "[]"], "empty"),
        ("concat", &["[]", NULL], "null"),
        ("concat", &["[1, 2]", NULL], r#""12""#),
        ("abs", &[r#"["1"]"#], "null"),
        ("abs", &["[1, 2]"], "error"),
        ("power", &[NULL, "[]"], "empty"),
        ("year", &["[true]"], "null"),
        ("timestamp_diff", &["[true]", "[0]"], "error"),
        ("seq_count", &[r#"[1, "NULL"]"#], "null"),
        ("seq_sum", &["[]"], "empty"),
        ("geo_intersect", &[NULL, "[]"], "false"),
        ("geo_distance", &["[1]", "[2]"], "-1.0"),
    ];
    for (name, arguments, expected) in cases {
        assert_eq!(call(name, arguments), expected, "{name}{arguments:?}");
    }
}

#[test]
fn calls_are_typed_or_refused() {
    assert_eq!(check("abs", &[Type::Long.optional()]), Ok(Type::Long.optional()));
    assert_eq!(check("length", &[Type::Json.times(Quantity::Any)]), Ok(Type::Integer.optional()));
    assert_eq!(check("avg", &[Type::Integer.one()]), Ok(Type::Double.one()));
    assert!(check("sum", &[Type::String.one()]).is_err());
    assert!(check("parse_json", &[Type::Integer.one()]).is_err());
    assert!(check("concat", &[]).is_err());
    let error = check("substring", &[Type::String.one()]).unwrap_err();
    assert_eq!(error.message(), "substring takes 2 to 3 arguments, not 1");
}

#[test]
fn built_strings_are_limited() {
    let long = format!("[{:?}]", "a".repeat(200_000));
    assert_eq!(call("concat", &[&long, &long]), "error");
    assert_eq!(call("replace", &[&long, r#"["a"]"#, &long]), "error");
}

fn awkward_items() -> impl Strategy<Value = String> {
    let values = r#"null "NULL" true 0 -1 2147483647 -9223372036854775808 1e308 NaN 1e-400 1e400 "" "é🍣"
        "9999-12-31T23:59:59.999999999" "-6383-01-01" "iyear" "week" "+18:00" "Asia/Tokyo" [] {}
        "2147483647\tdays" "-2147483647\tyears" "GuyYQMwWFDdgEeaAN" "y-D" "Y-w-e" "g" "1-1" "1-1-1""#;
    let value = prop::sample::select(values.split_whitespace().collect::<Vec<_>>());
    let pattern = r#"[a-zA-Z0-9é+:'.*\\\[\] -]{0,8}"#.prop_map(|text| format!("{text:?}"));
    let item = prop_oneof![4 => value.prop_map(str::to_owned), 1 => pattern];
    prop_oneof![9 => item.prop_map(|it| format!("[{it}]")), 1 => Just("[]".to_owned())]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn a_result_has_the_type_that_was_promised(texts in prop::collection::vec(awkward_items(), 0..=3)) {
        let arena = &Arena::new();
        let values: Vec<_> = texts.iter().map(|json| items(json, arena)).collect();
        let types = vec![Type::Any.optional(); values.len()];
        for function in all() {
            if let Ok(promised) = check(function.name, &types)
                && let Ok(result) = function.call(&values, &CallContext { arena, now_millis: 0, arithmetic: Default::default(), canceller: None })
            {
                prop_assert!(promised.quantity.allows(result.as_slice().len()), "{function:?}");
                for item in result.as_slice().iter().filter(|it| **it != Value::Null) {
                    prop_assert!(Type::of(*item).intersects(&promised.item), "{function:?}");
                }
            }
        }
    }
}
