//! A row reads back as it was written.

use nosqlsh::internal::codec::{Row, RowHeader, write_row};
use nosqlsh::internal::value::{Encoder, OwnedValue, Timestamp, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn value() -> impl Strategy<Value = OwnedValue> {
    let atom = prop_oneof![
        prop::sample::select(vec![Value::Null, Value::JsonNull, Value::Number("-1.50E+400")])
            .prop_map(OwnedValue::from),
        any::<bool>().prop_map(|it| Value::Boolean(it).into()),
        any::<i32>().prop_map(|it| Value::Integer(it).into()),
        (any::<i64>(), 0..64).prop_map(|(it, shift)| Value::Long(it >> shift).into()),
        any::<f32>().prop_map(|it| Value::Float(it).into()),
        any::<f64>().prop_map(|it| Value::Double(it).into()),
        ".{0,150}".prop_map(|it| Value::String(&it).into()),
        any::<Vec<u8>>().prop_map(|it| Value::Binary(&it).into()),
        (0..300_u32, "[a-z]{1,9}").prop_map(|(at, symbol)| Value::Enum(at, &symbol).into()),
        any::<i32>().prop_map(|it| Value::Timestamp(Timestamp::from_millis(it.into())).into()),
    ];
    atom.prop_recursive(3, 20, 5, |inner| {
        (0..3, prop::collection::vec(("[a-c]{0,2}", inner), 0..5)).prop_map(|(kind, fields)| {
            let mut encoder = Encoder::default();
            let fields = fields.iter().map(|(name, value)| (name.as_str(), value.get()));
            if kind == 0 {
                encoder.array(fields.map(|(_, value)| value));
            } else {
                let open = if kind == 1 { encoder.begin_map() } else { encoder.begin_record() };
                encoder.fill(open, fields);
            }
            encoder.view().into()
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn rows_round_trip(
        values in prop::collection::vec(value(), 0..9),
        (expiry, version, modified_at) in (prop::option::of(1_u32..), any::<u64>(), -1_i64 << 47..1 << 47),
        (created_at, metadata) in (prop::option::of(-1_i64 << 47..1 << 47), prop::option::of(".{0,200}")),
    ) {
        let header = RowHeader { expiry, version, modified_at, created_at, metadata: metadata.as_deref() };
        let mut body = Vec::new();
        write_row(header, &Vec::from_iter(values.iter().map(OwnedValue::get)), &mut body).unwrap();
        let row = Row { key: &[], body: &body };
        prop_assert_eq!(row.header().unwrap(), header);
        for slot in 0..=values.len() {
            prop_assert_eq!(row.slot(slot).unwrap().map(OwnedValue::from), values.get(slot).cloned());
        }
    }
}
