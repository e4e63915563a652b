//! JSON text to values and back.

mod read;
mod write;

pub use read::{ended_early, read, read_prefix};
pub use write::{write, write_object, write_pretty, write_separated, write_string};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::error::ErrorKind;
    use crate::value::{Encoder, OwnedValue, Value};

    #[test]
    fn numbers_keep_their_exact_value() {
        let text = "[1, 5000000000, 1.10, 1e2, -0.0, 0.1234567890123456789, 1e400, NaN, -Infinity]";
        let printed = "[1,5000000000,1.1,100.0,-0.0,0.1234567890123456789,1E+400,NaN,-Infinity]";
        assert_eq!(OwnedValue::from_json(text).unwrap().to_string(), printed);
    }

    #[test]
    fn control_characters_are_escaped() {
        let printed = Value::String("a\"\\\n\u{1b}\u{7f}\u{9b}\u{a9}").to_string();
        assert_eq!(printed, r#""a\"\\\n\u001B\u007F\u009B©""#);
    }

    #[test]
    fn the_pretty_layout_keeps_arrays_on_a_line() {
        let value = OwnedValue::from_json(r#"{"a":[1,{"b":{}}],"c":[]}"#).unwrap();
        let mut out = Vec::new();
        write_pretty(value.get(), &mut out);
        let expected = "{\n  \"a\" : [1, {\n    \"b\" : {}\n  }],\n  \"c\" : []\n}";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn a_cut_is_told_from_a_mistake() {
        let text = r#"{"é\u00e9\ud83c\udf63": [true, null, -1.5e+3, NaN, -Infinity], "b": {}}"#;
        for end in 0..text.len() {
            let part = &text.as_bytes()[..end];
            let error = read_prefix(part, &mut Encoder::default(), true).unwrap_err();
            assert!(ended_early(&error, part), "{end}: {error}");
        }
        for text in ["[1,]", "{a", "[x", "[NaN", "\"\n"] {
            let error = read_prefix(text.as_bytes(), &mut Encoder::default(), false).unwrap_err();
            assert!(!ended_early(&error, text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn only_one_value_is_read() {
        assert_eq!(read_prefix(b" {} {}", &mut Encoder::default(), false), Ok(3));
        assert!(OwnedValue::from_json("{} {}").is_err());
    }

    #[test]
    fn depth_is_limited() {
        let error = OwnedValue::from_json(&"[".repeat(100_000)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_written_reads_back(number in any::<f64>(), text in any::<String>()) {
            for value in [Value::Double(number), Value::String(&text)] {
                prop_assert_eq!(OwnedValue::from_json(&value.to_string()), Ok(value.into()));
            }
        }
    }
}
