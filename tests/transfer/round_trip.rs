//! Random rows of random types come back from a file, or from a dump, byte for byte.

use nosqlsh::internal::value::{Encoder, Timestamp, Value};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::test_runner::RngSeed;

use super::*;

type Values = BoxedStrategy<OwnedValue>;

/// A type as SQL, and its values.
type Typed = (String, Values);

fn values<T: std::fmt::Debug>(
    source: impl Strategy<Value = T> + 'static,
    make: impl Fn(&T) -> Value<'_> + 'static,
) -> Values {
    source.prop_map(move |it| make(&it).into()).boxed()
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof!["[-'\"=,;\\\\ \t\r\n\0#1a{é]{0,5}", "(null|true|NaN|1e9|c0)", "\\PC{0,8}"]
}

fn doubles() -> Values {
    let special = prop::sample::select(vec![f64::NAN, f64::INFINITY, -0.0, 1.234, 1e22]);
    values(prop_oneof![any::<f64>(), special], |it| Value::Double(*it))
}

fn numbers() -> Values {
    values("-?[1-9](\\.[0-9]{0,24}[1-9])?(E\\+[3-9][0-9]{1,2})?", |it| Value::Number(it))
}

fn array(elements: Values) -> Values {
    let encode = |elements: Vec<OwnedValue>| {
        let mut encoder = Encoder::default();
        encoder.array(elements.iter().map(OwnedValue::get));
        encoder.view().into()
    };
    vec(elements, 0..3).prop_map(encode).boxed()
}

fn object(fields: &[(String, OwnedValue)]) -> OwnedValue {
    let mut encoder = Encoder::default();
    let map = encoder.begin_map();
    encoder.fill(map, fields.iter().map(|(name, value)| (name.as_str(), value.get())));
    encoder.view().into()
}

fn map(items: Values) -> Values {
    btree_map(text(), items, 0..3).prop_map(|it| object(&Vec::from_iter(it))).boxed()
}

/// An object with some of the fields `c0`, `c1` and so on, and their definitions.
fn record(types: Vec<Typed>) -> Typed {
    let definitions: Vec<_> = (0..).zip(&types).map(|(n, (ty, _))| format!("c{n} {ty}")).collect();
    let fields: Vec<_> = types.into_iter().map(|(_, it)| prop::option::weighted(0.8, it)).collect();
    let objects = fields.prop_map(|fields| {
        let given = (0..).zip(fields).filter_map(|(n, it)| Some((format!("c{n}"), it?)));
        object(&given.collect::<Vec<_>>())
    });
    (definitions.join(", "), objects.boxed())
}

/// JSON values. JSON text cannot say that a small number is a LONG or a NUMBER; SQL can.
fn json(any_number: bool) -> Values {
    let mut atoms = vec![
        Just(Value::JsonNull.into()).boxed(),
        values(any::<bool>(), |it| Value::Boolean(*it)),
        values(any::<i64>(), |it| Value::integral(*it >> (*it & 63))),
        values(text(), |it| Value::String(it)),
        doubles(),
    ];
    if any_number {
        atoms.extend([numbers(), values(-9..9_i64, |it| Value::Long(*it))]);
    }
    Union::new(atoms).prop_recursive(2, 8, 3, |it| prop_oneof![array(it.clone()), map(it)]).boxed()
}

fn types(any_number: bool) -> impl Strategy<Value = Typed> {
    let special = prop::sample::select(vec![f32::NAN, f32::NEG_INFINITY, -0.0, 7.038531e-26]);
    let times = (-263_595_168_000..=253_402_300_799_i64, 0..1_000_000_000_u32);
    let time = |&(seconds, nanos): &(i64, u32)| Timestamp { seconds, nanos, precision: 9 };
    let atomic = [
        ("BOOLEAN", values(any::<bool>(), |it| Value::Boolean(*it))),
        ("INTEGER", values(prop_oneof![any::<i32>(), Just(i32::MIN)], |it| Value::Integer(*it))),
        (
            "LONG",
            values(prop_oneof![any::<i64>(), -9..9_i64, Just(i64::MIN)], |it| Value::Long(*it)),
        ),
        ("FLOAT", values(prop_oneof![any::<f32>(), special], |it| Value::Float(*it))),
        ("DOUBLE", doubles()),
        ("NUMBER", numbers()),
        ("STRING", values(text(), |it| Value::String(it))),
        ("BINARY", values(vec(any::<u8>(), 0..5), |it| Value::Binary(it))),
        ("BINARY(2)", values(vec(0xf8..=0xff_u8, 2), |it| Value::Binary(it))),
        ("TIMESTAMP(0)", values(times.clone(), move |it| Value::Timestamp(time(it)))),
        ("TIMESTAMP(9)", values(times, move |it| Value::Timestamp(time(it)))),
        ("ENUM(c0, yes)", values("c0|yes", |it| Value::String(it))),
        ("JSON", json(any_number)),
    ];
    let atomic = prop::sample::select(atomic.map(|(ty, values)| (ty.to_owned(), values)).to_vec());
    atomic.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|(ty, values)| (format!("ARRAY({ty})"), array(values))),
            inner.clone().prop_map(|(ty, values)| (format!("MAP({ty})"), map(values))),
            vec(inner, 1..3).prop_map(record).prop_map(|(it, all)| (format!("RECORD({it})"), all)),
        ]
    })
}

/// The statement that creates `t`, and rows for it that lack the key `id`.
fn tables(any_number: bool) -> impl Strategy<Value = (String, Vec<OwnedValue>)> {
    let typed = vec(types(any_number), 1..8).prop_map(record).prop_flat_map(|(columns, rows)| {
        (Just(format!("CREATE TABLE t (id INTEGER, {columns}, PRIMARY KEY(id))")), vec(rows, 0..8))
    });
    let collection = "CREATE TABLE t (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION".to_owned();
    prop_oneof![5 => typed, 1 => (Just(collection), vec(map(json(any_number)), 0..8))]
}

fn filled(schema: &str, rows: &[OwnedValue]) -> Connection {
    let mut database = database(schema);
    for (id, row) in (0..).zip(rows) {
        let Value::Map(fields) = row.get() else { panic!("{row} is no map") };
        let fields = fields.iter().chain([("id", Value::Integer(id))]);
        let fields: Vec<_> = fields.map(|(name, value)| (name.to_owned(), value.into())).collect();
        database.put("t", object(&fields).get()).unwrap();
    }
    database
}

const ALL: &str = "SELECT * FROM t";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn an_export_reads_back((schema, given) in tables(false)) {
        let mut source = filled(&schema, &given);
        for format in [FileFormat::Json, FileFormat::Csv] {
            let file = export(&mut source, RowSelection::Table("t".into()), format).unwrap();
            let mut copy = database(&schema);
            prop_assert_eq!(import(&mut copy, &into_t(format), &file).err(), None, "{}", file);
            prop_assert_eq!(rows(&mut copy, ALL), rows(&mut source, ALL), "{}", file);
        }
    }

    #[test]
    #[cfg(feature = "binary-formats")]
    fn parquet_reads_back((schema, given) in tables(false)) {
        let mut source = filled(&schema, &given);
        let file = export_bytes(&mut source, RowSelection::Table("t".into()), FileFormat::Parquet).unwrap();
        let mut copy = database(&schema);
        prop_assert_eq!(import(&mut copy, &into_t(FileFormat::Parquet), &file).err(), None);
        prop_assert_eq!(rows(&mut copy, ALL), rows(&mut source, ALL));
    }

    #[test]
    fn a_created_table_takes_any_json(given in vec(map(json(false)), 1..8)) {
        let file: String = given.iter().map(|row| format!("{{\"v\":{row}}}\n")).collect();
        let how = Import { format: Some(FileFormat::Json), ..creating_t() };
        let mut database = Connection::in_memory();
        let imported = import(&mut database, &how, &file).map(|it| it.tables[0].rows);
        prop_assert_eq!(imported, Ok(given.len() as u64), "{}", file);
    }

    #[test]
    fn a_dump_reloads((schema, given) in tables(true)) {
        let mut source = filled(&schema, &given);
        let script = dump(&mut source, &Dump::default());
        prop_assert_eq!(rows(&mut database(&script), ALL), rows(&mut source, ALL), "{}", script);
    }
}
