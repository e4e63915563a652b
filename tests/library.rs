//! The library's API, as a program that embeds it sees it. It needs no cargo feature.
#![cfg(test)]

use std::collections::BTreeMap;
use std::error::Error as _;

use nosqlsh::{Connection, Error, ErrorKind, OwnedValue, Parameters, Value, from_value, to_value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

fn connection(script: &str) -> Connection {
    let mut connection = Connection::in_memory();
    connection.execute_script(script).unwrap();
    connection
}

fn first<T: DeserializeOwned>(connection: &mut Connection, sql: &str) -> Result<T, Error> {
    connection.query(sql, &Parameters::new())?.next().unwrap()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f32),
    Line(i8, i8),
    Square { side: u64 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    id: i32,
    long: i64,
    float: f32,
    double: f64,
    huge: i128,
    price: String,
    at: String,
    shape: Shape,
    missing: Option<String>,
    counts: BTreeMap<String, u8>,
    pair: Pair,
    shapes: Vec<Shape>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pair {
    first: bool,
    second: Option<char>,
}

#[test]
fn a_struct_comes_back_as_it_was_put() {
    let mut connection = connection(
        "CREATE TABLE t (ID INTEGER, long LONG, float FLOAT, double DOUBLE, huge NUMBER,
           price NUMBER, at TIMESTAMP(3), shape ENUM(Circle, Dot), missing STRING,
           counts MAP(INTEGER), pair RECORD(SECOND STRING, FIRST BOOLEAN), shapes JSON,
           PRIMARY KEY(ID))",
    );
    let row = Everything {
        id: 1,
        long: i64::MIN,
        float: 0.1,
        double: f64::NEG_INFINITY,
        huge: i128::MAX,
        price: "0.1234567890123456789012".into(),
        at: "2031-01-31T09:30:00.500Z".into(),
        shape: Shape::Dot,
        missing: None,
        counts: [("a".into(), 1), ("A".into(), 2)].into(),
        pair: Pair { first: true, second: Some('é') },
        shapes: vec![
            Shape::Dot,
            Shape::Circle(0.3),
            Shape::Line(-1, 1),
            Shape::Square { side: u64::MAX },
        ],
    };
    assert_eq!(connection.put_row("t", &row), Ok(false));
    assert_eq!(first(&mut connection, "SELECT * FROM t"), Ok(row));
    assert_eq!(connection.verify().unwrap().problems, 0);
}

#[test]
fn a_row_is_the_json_that_it_prints() {
    let mut connection = connection(
        "CREATE TABLE t (k INTEGER, f FLOAT, n NUMBER, b BINARY, s STRING, PRIMARY KEY(k));
         INSERT INTO t VALUES (1, 0.1, 100, 'AQI=', NULL);
         INSERT INTO t VALUES (2, 1, 0.1234567890123456789012, NULL, NULL);",
    );
    let expected = json!({"k": 1, "f": 0.1, "n": 100, "b": "AQI=", "s": null});
    assert_eq!(first(&mut connection, "SELECT * FROM t"), Ok(expected.clone()));
    let row = connection.execute("SELECT * FROM t").unwrap().into_rows().next().unwrap().unwrap();
    assert_eq!(serde_json::to_value(&row).unwrap(), expected);
    assert_eq!(first(&mut connection, "SELECT b, n FROM t"), Ok((vec![1_u8, 2], 100.0)));

    let precise = first(&mut connection, "SELECT n FROM t WHERE k = 2");
    assert_eq!(precise, Ok(json!({"n": "0.1234567890123456789012"})));
    let value: OwnedValue = serde_json::from_str(r#"{"id":1}"#).unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap(), r#"{"id":1}"#);
}

#[test]
fn a_conversion_that_would_lose_something_is_refused() {
    let row = OwnedValue::from_json(r#"{"a": 300}"#).unwrap();
    let error = from_value::<BTreeMap<String, u8>>(row.get()).unwrap_err();
    assert_eq!(error.message(), r#"field "a": invalid value: integer `300`, expected u8"#);
    assert!(from_value::<i64>(Value::Number("1.5")).is_err());
    assert!(from_value::<f64>(Value::Number("1E+400")).is_err());
    assert!(from_value::<i32>(Value::Null).is_err());
    assert!(from_value::<(u8,)>(to_value(&[1, 2]).unwrap().get()).is_err());
    assert!(to_value(&BTreeMap::from([(1, 2)])).is_err());
    let deep = (0..1000).fold(json!(1), |inner, _| serde_json::Value::Array(vec![inner]));
    assert_eq!(to_value(&deep).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn parameters_come_from_plain_values_tuples_and_structs() {
    let mut connection = connection("CREATE TABLE t (k INTEGER, s STRING, PRIMARY KEY(k))");
    let (by_place, by_name) = (
        "INSERT INTO t VALUES (?, ?)",
        "DECLARE $k INTEGER; $s STRING; INSERT INTO t VALUES ($k, $s)",
    );
    for (sql, parameters) in [
        (by_place, Parameters::serialized(&(1, "it's")).unwrap()),
        (by_place, Parameters::serialized(&(2, None::<&str>)).unwrap()),
        (by_name, Parameters::serialized(&json!({"k": 3, "s": "c"})).unwrap()),
        (by_name, Parameters::new().with("k", 4).with("s", None::<String>)),
    ] {
        connection.execute_with(sql, &parameters).unwrap();
    }
    let rows = connection.query::<(u8, Option<String>)>("SELECT * FROM t", &Parameters::new());
    let expected = [(1, Some("it's".into())), (2, None), (3, Some("c".into())), (4, None)];
    assert_eq!(rows.unwrap().collect::<Result<Vec<_>, _>>().unwrap(), expected);
    assert!(Parameters::serialized(&1).is_err());
}

#[test]
fn writes_count_their_rows() {
    let mut connection = connection("CREATE TABLE t (k INTEGER, v INTEGER, PRIMARY KEY(k))");
    for (sql, count) in [
        ("INSERT INTO t VALUES (1, 1)", 1),
        ("INSERT INTO t VALUES (1, 2)", 0),
        ("INSERT INTO t VALUES (1, 2) RETURNING *", 0),
        ("UPSERT INTO t VALUES (1, 3)", 1),
        ("INSERT INTO t VALUES (2, 1) RETURNING k", 1),
        ("UPDATE t SET v = 4 WHERE k = 2 RETURNING v", 1),
        ("UPDATE t SET v = 4 WHERE k = 9", 0),
        ("SELECT count(*) AS NumRowsUpdated FROM t", 0),
        ("DELETE FROM t", 2),
    ] {
        assert_eq!(connection.execute(sql).unwrap().rows_changed(), count, "{sql}");
    }
}

#[test]
fn a_script_stops_at_its_first_error_and_says_where() {
    let mut connection = connection("CREATE TABLE t (k STRING, PRIMARY KEY(k)); /* done; */");
    let script = "INSERT INTO t VALUES ('a;');\nSELECT nope FROM t;\nINSERT INTO t VALUES ('b')";
    let span = connection.execute_script(script).unwrap_err().span().unwrap();
    assert_eq!(&script[span.start..span.end], "nope");
    assert_eq!(first(&mut connection, "SELECT count(*) FROM t"), Ok((1,)));
}

#[test]
fn errors_keep_their_cause_and_name_no_flag() {
    let folder = tempfile::tempdir().unwrap();
    let create = "CREATE TABLE t (k INTEGER, PRIMARY KEY(k))";
    let error = Connection::open(folder.path().join("absent/db")).execute(create).unwrap_err();
    let cause = error.source().and_then(|it| it.downcast_ref::<std::io::Error>());
    assert_eq!(cause.map(std::io::Error::kind), Some(std::io::ErrorKind::NotFound));

    let script = folder.path().join("script.sql");
    std::fs::write(&script, create).unwrap();
    let not_a_database = Connection::open(script).execute(create).unwrap_err();
    assert_eq!((not_a_database.kind(), not_a_database.hint()), (ErrorKind::Corrupt, None));
    let unbound = connection(create).execute("SELECT * FROM t WHERE k = ?").unwrap_err();
    assert_eq!(unbound.hint(), Some("give it a value in the statement's parameters"));
}
