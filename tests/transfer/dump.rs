//! What a dump keeps besides the values of rows.

use std::sync::Arc;

use nosqlsh::internal::shell::{Console, Exit, Script, Shell, ShellOptions};
use nosqlsh::{Clock, Location, Options};

use super::*;

const HOUR: i64 = 3_600_000;

fn reloaded(source: &mut Connection) -> Connection {
    database(&dump(source, &Dump::default()))
}

#[test]
fn the_schema_comes_back() {
    let mut source = database(
        r#"CREATE NAMESPACE shop;
           CREATE TABLE shop:a COMMENT "it's \"a\";" (k INTEGER, tags ARRAY(STRING), PRIMARY KEY(k(2)));
           CREATE TABLE shop:a.b (n LONG, s STRING DEFAULT "x", PRIMARY KEY(n)) USING TTL 3 DAYS;
           CREATE INDEX by_tag ON shop:a (tags[]);
           CREATE TABLE z (k INTEGER, PRIMARY KEY(k));
           INSERT INTO shop:a.b VALUES (1, 2, NULL) SET TTL 0 DAYS;
           INSERT INTO z VALUES (5)"#,
    );
    source.set_namespace(Some("shop"));
    let script = dump(&mut source, &Dump::default());
    assert_says(
        &script,
        &["CREATE INDEX by_tag", "it's", "(1, 2, null) SET TTL 0 DAYS", "z VALUES (5)"],
    );
    assert_eq!(dump(&mut database(&script), &Dump::default()), script);
    assert!(!dump(&mut source, &Dump { table: None, schema_only: true }).contains("INSERT"));
}

#[test]
fn one_table_comes_with_its_relatives() {
    let mut source = database(
        "CREATE TABLE a (i INTEGER, PRIMARY KEY(i));      INSERT INTO a VALUES (1);
         CREATE TABLE a.b (j INTEGER, PRIMARY KEY(j));    INSERT INTO a.b VALUES (1, 2);
         CREATE TABLE a.b.c (k INTEGER, PRIMARY KEY(k));  INSERT INTO a.b.c VALUES (1, 2, 3);
         CREATE TABLE a.bb (j INTEGER, PRIMARY KEY(j))",
    );
    let mut copy =
        database(&dump(&mut source, &Dump { table: Some("A.B".into()), schema_only: false }));
    let count = |table| rows(&mut copy, &format!("SELECT * FROM {table}")).len();
    assert_eq!(["a", "a.b", "a.b.c"].map(count), [0, 1, 1]);
    assert!(copy.table("a.bb").is_err());
}

#[test]
fn the_deepest_value_that_can_be_stored_comes_back() {
    let depth = nosqlsh::internal::limits::COLUMN_NESTING;
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let mut source = database("CREATE TABLE t (id INTEGER, j JSON, PRIMARY KEY(id))");
    let too_deep = format!(r#"{{"id":1,"j":{}}}"#, nested(depth + 1));
    assert_says(
        &refusal(&mut source, &into_t(FileFormat::Json), too_deep),
        &["more than 126 deep"],
    );
    run(&mut source, &format!("INSERT INTO t VALUES (1, {})", nested(depth)));
    let refused = source.execute("UPDATE t t SET t.j = [t.j] WHERE id = 1").err().unwrap();
    assert_says(refused.message(), &["more than 126 deep"]);
    let expected = format!(r#"{{"j":{}}}"#, nested(depth));
    assert_eq!(printed(&mut reloaded(&mut source), "SELECT j FROM t"), expected);
}

#[test]
fn a_row_too_large_for_a_statement_comes_back() {
    let (zeros, name) = (vec!["0"; 170_000].join(","), "k".repeat(2000));
    let text = "\\u0001".repeat(3 << 20);
    let mut source = database(
        "CREATE REGION far; SET LOCAL REGION near;
         CREATE TABLE t (id INTEGER, r RECORD(x INTEGER, s STRING), j JSON, PRIMARY KEY(id));
         CREATE TABLE c (id INTEGER, x.n AS LONG MR_COUNTER, PRIMARY KEY(id)) IN REGIONS far AS JSON COLLECTION",
    );
    for (table, row) in [
        (
            "t",
            format!(r#"{{"id":1,"r":{{"x":1,"s":"{text}"}},"j":[1,{{"{name}":[{zeros}]}},[2]]}}"#),
        ),
        ("c", format!(r#"{{"id":1,"x":{{"n":5,"a":[{zeros}]}},"b":2}}"#)),
    ] {
        source.put(table, OwnedValue::from_json(&row).unwrap().get()).unwrap();
    }
    run(&mut source, "UPDATE t t SET t.j[0] = CAST(5 AS LONG) WHERE id = 1");
    let console = Console::new(std::io::sink(), std::io::stderr());
    let mut shell = Shell::new(Connection::in_memory(), console, ShellOptions::default());
    shell.run(Script::typed(&dump(&mut source, &Dump::default())));
    let (exit, mut copy) = shell.into_backend();
    assert_eq!(exit, Exit::Success);
    for query in ["SELECT * FROM t", "SELECT * FROM c"] {
        assert!(rows(copy.as_file().unwrap(), query) == rows(&mut source, query), "{query}");
    }
}

#[test]
fn an_identity_goes_on_where_it_was() {
    let mut source = database(
        "CREATE TABLE t (id LONG GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), PRIMARY KEY(id));
         INSERT INTO t VALUES (DEFAULT); INSERT INTO t VALUES (DEFAULT); DELETE FROM t WHERE id = 15",
    );
    let mut copy = reloaded(&mut source);
    run(&mut copy, "INSERT INTO t VALUES (DEFAULT)");
    assert_eq!(printed(&mut copy, "SELECT * FROM t"), r#"{"id":10} {"id":20}"#);
    assert!(copy.execute("INSERT INTO t VALUES (1)").is_err());
}

#[test]
fn counters_keep_their_totals() {
    let mut source = database(
        r#"CREATE REGION far; SET LOCAL REGION near;
           CREATE TABLE t (day TIMESTAMP(0), kind ENUM(a, b), hits LONG AS MR_COUNTER,
             sum NUMBER AS MR_COUNTER, j JSON(x.n AS INTEGER MR_COUNTER), PRIMARY KEY(day, kind)) IN REGIONS far;
           CREATE TABLE c (k INTEGER, n AS LONG MR_COUNTER, PRIMARY KEY(k)) IN REGIONS far AS JSON COLLECTION"#,
    );
    let row = r#"{"day":"2031-01-02","kind":"b","hits":-7,"sum":2.5,"j":{"x":{"n":0},"y":1}}"#;
    source.put("t", OwnedValue::from_json(row).unwrap().get()).unwrap();
    run(
        &mut source,
        r#"UPDATE t t SET t.j.x.n = t.j.x.n + 3 WHERE day = CAST("2031-01-02" AS TIMESTAMP(0)) AND kind = "b";
           INSERT INTO c VALUES (1, {"n": 0}); UPDATE c c SET c.n = c.n + 4 WHERE k = 1"#,
    );
    let mut copy = reloaded(&mut source);
    assert_says(&printed(&mut copy, "SELECT * FROM t"), &["\"hits\":-7", "\"n\":3"]);
    for query in ["SELECT * FROM t", "SELECT * FROM c"] {
        assert_eq!(rows(&mut copy, query), rows(&mut source, query));
    }
}

#[derive(Debug)]
struct Stopped(i64);

impl Clock for Stopped {
    fn now_millis(&self) -> i64 {
        self.0
    }
}

#[test]
fn rows_expire_when_the_originals_do() {
    let start = 500_000 * HOUR;
    let at = |millis, script: &str| {
        let options = Options { clock: Arc::new(Stopped(millis)), ..Options::default() };
        let mut database = Connection::with_options(Location::Memory, options);
        run(&mut database, script);
        database
    };
    let mut source = at(
        start,
        "CREATE TABLE t (k INTEGER, PRIMARY KEY(k)) USING TTL 9 HOURS;
         INSERT INTO t VALUES (0) SET TTL 0 DAYS; INSERT INTO t VALUES (3) SET TTL 3 HOURS;
         INSERT INTO t VALUES (9)",
    );
    let script = dump(&mut source, &Dump::default());
    for (delay, expected) in [
        (0, vec![3, 9]),
        (HOUR + 1, vec![3, 9]),
        (2 * HOUR, vec![3, 9]),
        (2 * HOUR + 1, vec![4, 9]),
        (3 * HOUR, vec![9]),
        (9 * HOUR - 1, vec![10]),
        (1000 * HOUR, vec![]),
    ] {
        let found = rows(
            &mut at(start + delay, &script),
            "SELECT expiration_time_millis($t) AS e FROM t $t",
        );
        let found: Vec<_> = found.iter().filter_map(|row| row.get().field("e")?.as_i64()).collect();
        let expiring = expected.iter().map(|hours| start + hours * HOUR);
        assert_eq!(found, [0].into_iter().chain(expiring).collect::<Vec<_>>(), "{delay}");
    }
}
