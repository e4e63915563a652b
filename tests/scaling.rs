//! Statements on long lists, arrays and maps take time and memory in proportion to their size.
//!
//! Nothing is timed. At these sizes, quadratic work would run for hours or pass the limit on memory.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use nosqlsh::{Connection, ErrorKind, OwnedValue, Parameters};

const SIZE: usize = 50_000;

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn json(text: &str) -> OwnedValue {
    OwnedValue::from_json(text).unwrap()
}

/// The first column of the first row.
#[track_caller]
fn value(database: &mut Connection, sql: &str) -> String {
    value_with(database, sql, &Parameters::new())
}

#[track_caller]
fn value_with(database: &mut Connection, sql: &str, parameters: &Parameters) -> String {
    let row = database
        .execute_with(sql, parameters)
        .unwrap()
        .into_rows()
        .next()
        .unwrap()
        .unwrap()
        .to_string();
    row.split_once(':').unwrap().1.trim_end_matches('}').to_owned()
}

/// One row: `a` counts from 0, `b` goes on from its middle, and `m` maps `k0` to 0 and so on.
fn with_one_long_row() -> Connection {
    let mut database = Connection::in_memory();
    let create = "CREATE TABLE t (id INTEGER, a ARRAY(INTEGER), b ARRAY(INTEGER), m MAP(INTEGER),
        j JSON, PRIMARY KEY(id))";
    database.execute(create).unwrap();
    let [a, b] = [0, SIZE / 2].map(|start| list(SIZE, ",", |at| (start + at).to_string()));
    let m = list(SIZE, ",", |at| format!(r#""k{at}":{at}"#));
    let j = list(SIZE / 5, ",", |at| format!(r#"{{"n":{at}}}"#));
    let row = format!(r#"{{"id":1,"a":[{a}],"b":[{b}],"m":{{{m}}},"j":[{j}]}}"#);
    database.put("t", json(&row).get()).unwrap();
    database
}

#[test]
fn a_long_list_is_searched() {
    let mut database = Connection::in_memory();
    database.execute("CREATE TABLE t (id INTEGER, n INTEGER, PRIMARY KEY(id))").unwrap();
    database.begin_group();
    for id in 0..SIZE {
        database.put("t", json(&format!(r#"{{"id":{id},"n":{id}}}"#)).get()).unwrap();
    }
    let lists = Parameters::new()
        .with("even", json(&format!("[{}]", list(SIZE, ",", |at| (2 * at).to_string()))))
        .with("pairs", json(&format!("[{}]", list(SIZE, ",", |at| (at / 2).to_string()))));
    let terms = SIZE / 10;
    for (condition, count) in [
        ("id IN $even[]".to_owned(), SIZE / 2),
        ("NOT n IN $even[]".to_owned(), SIZE / 2),
        ("$even[] =any n".to_owned(), SIZE / 2),
        ("n <any $pairs[]".to_owned(), SIZE / 2 - 1),
        ("(n, id) IN $pairs[]".to_owned(), SIZE / 2),
        ("$even[id] = 2 * n".to_owned(), SIZE),
        (format!("(n, id) IN ({})", list(terms, ",", |at| format!("({at}, {at})"))), terms),
        (list(terms, " OR ", |at| format!("n = {at}")), terms),
        (list(terms, " OR ", |at| format!("n = {at} AND id = {at}")), terms),
    ] {
        let declare = "DECLARE $even ARRAY(INTEGER); $pairs ARRAY(INTEGER);";
        let sql = format!("{declare} SELECT count(*) FROM t WHERE {condition}");
        assert_eq!(value_with(&mut database, &sql, &lists), count.to_string(), "{condition:.40}");
    }
}

#[test]
fn two_long_sequences_are_compared_by_a_search() {
    let mut database = with_one_long_row();
    for (comparison, expected) in [
        ("t.a[0:24999] =any t.b[]", "false"),
        ("t.a[] =any t.b[]", "true"),
        ("t.a[0:25000] >any t.b[]", "false"),
        ("t.b[] <=any t.a[0:25000]", "true"),
        ("t.a[] !=any t.m.keys()", "false"),
        ("t.j[0:4999] =any t.j[5000:]", "false"),
    ] {
        let sql = format!("SELECT {comparison} FROM t t");
        assert_eq!(value(&mut database, &sql), expected, "{comparison}");
    }
}

#[test]
fn a_step_computes_once_what_does_not_depend_on_its_item() {
    let mut database = with_one_long_row();
    for (items, count) in [
        ("t.a[$element > seq_avg(t.a[])]", SIZE / 2),
        ("t.a[$element > seq_avg($[])]", SIZE / 2),
        ("t.a[$element IN t.b[]]", SIZE / 2),
        ("t.a[t.b[] =any $element]", SIZE / 2),
        ("seq_transform(t.b[], t.a[$sq1])", SIZE / 2),
        ("t.m.keys($value = t.m.$key)", SIZE),
        ("t.m.values($value = seq_max($.values()))", 1),
        ("seq_transform(t.m.keys(), t.m.($sq1))", SIZE),
        ("seq_transform(t.a[], t.b[$sq1 : $sq1])", SIZE),
        ("[t.a, t.b][][$element = seq_min($[])]", 2),
    ] {
        let sql = format!("SELECT seq_count({items}) FROM t t");
        assert_eq!(value(&mut database, &sql), count.to_string(), "{items}");
    }
    let update = "UPDATE t t SET t.a[] = $ - seq_max(t.b[]), REMOVE t.b[$element < seq_avg($[])]
        WHERE id = 1 RETURNING t.a[0] + size(t.b)";
    assert_eq!(value(&mut database, update), "-49999");
}

#[test]
fn a_variable_of_from_does_not_repeat_the_work_on_its_row() {
    let mut database = with_one_long_row();
    for (query, expected) in [
        ("count(*) FROM t t, t.a[] $x WHERE $x > seq_avg(t.a[])", SIZE / 2),
        ("count(*) FROM t t, t.a[] $x WHERE $x IN t.b[]", SIZE / 2),
        ("max(t.m.$key) FROM t t, t.m.keys() $key", SIZE - 1),
        ("count(*) FROM t t, [t.a, t.b][] $list, $list[] $x WHERE $x = seq_max($list[])", 2),
    ] {
        assert_eq!(
            value(&mut database, &format!("SELECT {query}")),
            expected.to_string(),
            "{query}"
        );
    }
}

#[test]
fn thousands_of_clauses_rewrite_a_large_value_once() {
    let mut database = with_one_long_row();
    let clauses = list(800, ", ", |at| {
        let (next, new) = (at + 1000, format!("{{'new{at}': 1}}"));
        format!(
            "SET t.m.k{at} = {at} + 1, REMOVE t.m.k{next}, PUT t.m {new}, ADD t.a 1, SET t.j[{at}].n = 1"
        )
    });
    let update = format!("UPDATE t t {clauses} WHERE id = 1");
    database.execute(&update).unwrap();
    let sql = "SELECT [t.m.k799, size(t.m), size(t.a), seq_sum(t.j[0:799].n)] FROM t t";
    assert_eq!(value(&mut database, sql), "[800,50000,50800,800]");
}

#[test]
fn work_that_is_quadratic_by_nature_can_be_cancelled() {
    let mut database = with_one_long_row();
    for condition in [
        "EXISTS seq_transform(t.a[], t.b[$element < -$sq1])",
        "seq_transform(t.a[], [$]) <any seq_transform(t.b[], [$ || ''])",
    ] {
        let canceller = database.canceller();
        let stopper = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            canceller.cancel();
        });
        let error = database.execute(&format!("SELECT id FROM t t WHERE {condition}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled, "{error}");
        stopper.join().unwrap();
        database.canceller().reset();
    }
}

#[test]
fn large_geometries_are_searched() {
    let mut database = Connection::in_memory();
    database.execute("CREATE TABLE t (id INTEGER, PRIMARY KEY(id))").unwrap();
    database.execute("INSERT INTO t VALUES (1)").unwrap();
    let count = SIZE / 5;
    let circle = |radius: f64| {
        list(count + 1, ",", |at| {
            let (y, x) = (std::f64::consts::TAU * (at % count) as f64 / count as f64).sin_cos();
            format!("[{:.9},{:.9}]", radius * x, radius * y)
        })
    };
    let mut parameters = Parameters::new();
    let ring = format!(r#"{{"type":"polygon","coordinates":[[{}]]}}"#, circle(2.0));
    let points = format!(r#"{{"type":"multipoint","coordinates":[{}]}}"#, circle(1.0));
    parameters.set("ring", json(&ring));
    parameters.set("points", json(&points));
    let sql = r#"DECLARE $ring JSON; $points JSON;
        SELECT [geo_inside($points, $ring), geo_within_distance($points, $points, 1)] FROM t"#;
    assert_eq!(value_with(&mut database, sql, &parameters), "[true,true]");

    // Every edge of one circle is about as near as can be to the other, so this takes long.
    let inner = format!(r#"{{"type":"linestring","coordinates":[{}]}}"#, circle(0.001));
    let outer = format!(r#"{{"type":"linestring","coordinates":[{}]}}"#, circle(2.0));
    let parameters = Parameters::new().with("a", json(&inner)).with("b", json(&outer));
    let canceller = database.canceller();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        canceller.cancel();
    });
    let sql = "DECLARE $a JSON; $b JSON; SELECT geo_distance($a, $b) FROM t";
    let error = database.execute_with(sql, &parameters).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled, "{error}");
}

#[test]
fn a_chain_of_clauses_reads_what_the_last_one_wrote() {
    let mut database = with_one_long_row();
    let clauses = list(1300, ", ", |at| {
        let next = at + 1;
        format!(
            "SET t.a[{at}] = t.m.k{at} + 1.5, SET t.j[{at}].n = t.a[{at}], SET t.m.k{next} = t.j[{at}].n * 1 + 1"
        )
    });
    let update = format!("UPDATE t t {clauses} WHERE id = 1 RETURNING t.m.k1300");
    assert_eq!(value(&mut database, &update), "2600");
}

#[test]
fn a_symbol_is_searched() {
    let mut database = Connection::in_memory();
    let symbols = list(SIZE, ",", |at| format!("s{at}"));
    database
        .execute(&format!("CREATE TABLE t (id INTEGER, e ARRAY(ENUM({symbols})), PRIMARY KEY(id))"))
        .unwrap();
    let names = list(4 * SIZE, ",", |at| format!(r#""s{}""#, at % SIZE));
    database.put("t", json(&format!(r#"{{"id":1,"e":[{names}]}}"#)).get()).unwrap();
    assert_eq!(value(&mut database, "SELECT seq_count(t.e[$element > 's9']) FROM t t"), "199960");
}

#[test]
fn a_wide_row_is_written_once() {
    let mut database = Connection::in_memory();
    let columns = list(1000, ",", |at| format!("c{at} INTEGER"));
    database
        .execute(&format!("CREATE TABLE w (id INTEGER, s STRING, {columns}, PRIMARY KEY(id))"))
        .unwrap();
    database
        .execute(&format!(r#"INSERT INTO w (id, s) VALUES (1, "{}")"#, "x".repeat(1 << 20)))
        .unwrap();
    let clauses = list(999, ",", |at| format!("c{at} = {at}"));
    let update = format!("UPDATE w SET {clauses}, c999 = c998 + c1 WHERE id = 1 RETURNING c999");
    assert_eq!(value(&mut database, &update), "999");
    let chain = list(999, ",", |at| format!("c{} = c{at} + 2", at + 1));
    let update = format!("UPDATE w SET {chain} WHERE id = 1 RETURNING c999");
    assert_eq!(value(&mut database, &update), "1998");

    database.execute("CREATE TABLE docs (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION").unwrap();
    let names = list(SIZE / 5, ",", |at| format!("f{at}"));
    let values = list(SIZE / 5, ",", |at| format!(r#""{at:0100}""#));
    let insert =
        format!("INSERT INTO docs $d (id, {names}) VALUES (1, {values}) RETURNING size($d)");
    assert_eq!(value(&mut database, &insert), (SIZE / 5 + 1).to_string());
}
