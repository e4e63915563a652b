//! Extreme input: it works below each limit and is refused past it, on a small stack.

use std::fs;

use nosqlsh::internal::limits::{
    COLUMN_NESTING, EXPRESSION_DEPTH, FIELDS, FROM_ITEMS, KEY_BYTES, NESTING, STATEMENT_BYTES,
};
use nosqlsh::internal::transfer::Dump;
use nosqlsh::{Connection, ErrorKind};

use crate::support::{Ended, Folder, PROGRAM, answer, assert_says, run};

const TABLE: &str = r#"
    CREATE TABLE t (id INTEGER, a INTEGER, s STRING, j JSON, PRIMARY KEY (id));
    CREATE INDEX by_a ON t (a);
    CREATE INDEX by_s ON t (s);
    CREATE INDEX by_x ON t (j.x[] AS INTEGER);
    INSERT INTO t VALUES (1, 1, "s", {"x": [1]});"#;

/// What opens and closes each way to nest an expression whose value is the number inside.
const NESTINGS: &[(&str, &str)] = &[
    ("(", ")"),
    ("[", "][0]"),
    ("{'k': ", "}.k"),
    ("abs(", ")"),
    ("0 + (", ")"),
    ("-(", ") * -1"),
    ("t.j.x[$element = ", "]"),
    ("t.j.x[0:", "]"),
    ("cast(", " AS LONG)"),
    ("seq_transform(a, ", ")"),
    ("seq_sum(", ")"),
    ("CASE WHEN a = 1 THEN ", " END"),
    ("CASE WHEN a IN (0, ", ") THEN 1 END"),
    ("CASE WHEN a = 2 OR a = 1 AND NOT a > ", " THEN 1 END"),
];

fn with_table() -> Connection {
    let mut database = Connection::in_memory();
    run(&mut database, TABLE);
    database
}

fn nested((open, close): (&str, &str), depth: usize, core: &str) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// `count` copies of `pattern`, with their numbers in place of `#`.
fn list(count: usize, pattern: &str, separator: &str) -> String {
    Vec::from_iter((0..count).map(|at| pattern.replace('#', &at.to_string()))).join(separator)
}

/// Threads get 2 MiB of stack unless they ask for more, so that must do.
fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

/// The greatest size up to `most` whose statement is not refused, which must then succeed.
fn largest(database: &mut Connection, most: usize, statement: impl Fn(usize) -> String) -> usize {
    Vec::from_iter(1..=most).partition_point(|size| match answer(database, &statement(*size)) {
        Err(error) if error.kind() == ErrorKind::Limit => false,
        Err(error) => panic!("{error}: {}", statement(2)),
        Ok(_) => true,
    })
}

#[test]
fn expressions_work_up_to_their_depth_and_are_refused_past_it() {
    on_small_stack(|| {
        let mut database = with_table();
        for &nesting in NESTINGS {
            let query = |depth| {
                let one = nested(nesting, depth, "a");
                format!("SELECT {one} AS one FROM t WHERE {one} = 1")
            };
            let depth = largest(&mut database, 2 * EXPRESSION_DEPTH, query);
            assert!((50..=EXPRESSION_DEPTH).contains(&depth), "{nesting:?}: {depth}");
            assert_eq!(answer(&mut database, &query(depth)).unwrap(), [r#"{"one":1}"#]);
            database.explain(&query(depth)).unwrap();
        }
        for step in [".x", "[]", "[0]", ".values()"] {
            let query = |steps| format!("SELECT t.j{} FROM t", step.repeat(steps));
            assert!((50..=EXPRESSION_DEPTH).contains(&largest(&mut database, 999, query)));
        }
    });
}

#[test]
fn types_and_documents_work_up_to_their_depth() {
    on_small_stack(|| {
        let folder = Folder::new();
        let mut database = folder.database();
        for (ty, value) in [("ARRAY(", ("[", "]")), ("RECORD(r ", ("{\"r\":", "}"))] {
            let create = |depth| {
                let ty = nested((ty, ")"), depth, "LONG");
                format!("CREATE TABLE deep (id LONG, typed {ty}, j JSON, PRIMARY KEY (id))")
            };
            assert!(database.execute(&create(COLUMN_NESTING + 1)).is_err());
            let value = nested(value, COLUMN_NESTING, "1");
            run(&mut database, &create(COLUMN_NESTING));
            run(&mut database, &format!("INSERT INTO deep VALUES (1, {value}, {value})"));
            assert_eq!(database.verify().unwrap().problems, 0);
            let query = "SELECT DISTINCT typed, j FROM deep WHERE typed = typed";
            let row = format!("{{\"typed\":{value},\"j\":{value}}}");
            assert_eq!(answer(&mut database, query).unwrap(), [row]);
            Dump::default().run(&mut database, &mut Vec::new()).unwrap();
            let deepen = "UPDATE deep d SET d.j = [[[d.j]]] WHERE id = 1";
            assert_eq!(database.execute(deepen).unwrap_err().kind(), ErrorKind::Limit);
            run(&mut database, "DESCRIBE AS JSON TABLE deep; DESCRIBE TABLE deep; DROP TABLE deep");
        }
    });
}

#[test]
fn joins_work_up_to_their_width() {
    on_small_stack(|| {
        let mut database = with_table();
        // The innermost of the joins evaluates the deepest of expressions.
        let deep = |core: String| nested(("-abs(", ")"), NESTING - 4, &core);
        let variables = |count: usize| {
            let last = format!("$v{}", count - 2);
            let variables = list(count - 1, "t.j.x[] $v#", ", ");
            format!("SELECT id FROM t, {variables} WHERE {} = -1", deep(last))
        };
        let tables = |count: usize| {
            let (tables, last) = (list(count, "t t#", ", "), format!("t{}.a", count - 1));
            let joined = list(count, "t0.id = t#.id", " AND ");
            format!("SELECT t0.id FROM {tables} WHERE {joined} AND {} = -1", deep(last))
        };
        for query in [&variables as &dyn Fn(usize) -> String, &tables] {
            assert_eq!(answer(&mut database, &query(FROM_ITEMS)).unwrap(), [r#"{"id":1}"#]);
            let error = database.execute(&query(FROM_ITEMS + 1)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit);
        }
    });
}

#[test]
fn long_lists_work_and_mistakes_in_them_are_found() {
    on_small_stack(|| {
        let mut database = with_table();
        let conditions = [
            format!("a IN ({})", list(5000, "#", ", ")),
            list(500, "a = #", " OR "),
            list(500, "t.j.x[] >any -#", " AND "),
            format!("{} > 0", list(5000, "a", " + ")),
            nested(("(a = 1 AND ", ")"), 50, "true"),
        ];
        for condition in conditions {
            let query = format!("SELECT id FROM t WHERE {condition}");
            assert_eq!(answer(&mut database, &query).unwrap(), [r#"{"id":1}"#]);
            for mistake in [" AND = 1", " AND b = 1"] {
                let error = database.execute(&(query.clone() + mistake)).unwrap_err();
                assert_eq!(error.span().unwrap().start, query.len() + " AND ".len(), "{error}");
            }
        }
    });
}

#[test]
fn input_past_a_limit_is_refused_within_a_gibibyte() {
    let text = |bytes| "x".repeat(bytes);
    let doubled =
        |times| nested(("seq_transform(", ", [$, $])"), times, &format!("'{}'", text(99)));
    let cases = [
        (format!("SELECT '{}' FROM t", text(STATEMENT_BYTES)), "at most"),
        (format!("SELECT {} FROM t", nested(("(", ")"), 100_000, "a")), "nested too deeply"),
        (format!("SELECT {}a FROM t", "- ".repeat(499_000)), "nested too deeply"),
        (format!("put -table t -json {}", nested(("{\"j\":", "}"), 100_000, "1")), "deep"),
        (format!("UPSERT INTO t (id, s) VALUES (1, '{}')", text(KEY_BYTES)), "64 KiB"),
        (format!("UPDATE t SET t.j = {} WHERE id = 1", doubled(40)), "MiB"),
        ("SELECT 1e999999999N + 1 FROM t".into(), "exponent"),
        (format!("SELECT {} + 1 FROM t", list(9, "9e99999N", " * ")), "exponent"),
        (format!("SELECT {}N FROM t", "7".repeat(1_000_000)), "digits"),
        (format!("SELECT {} FROM t", list(FIELDS + 1, "a", ",")), "at most 4096"),
        (format!("SELECT {}a FROM t", "a+".repeat(5_000_000)), "at most 500000"),
        (
            format!("UPDATE t t {} WHERE id = 1", list(FIELDS + 1, "ADD t.j.x #", ",")),
            "4096 clauses",
        ),
        ("load script".into(), "32"),
    ];
    let folder = Folder::new();
    folder.sql(TABLE);
    for (script, reason) in cases {
        fs::write(folder.path("script"), &script).unwrap();
        // The time is for a build without optimization.
        let capped = "ulimit -v 1048576; ulimit -t 20; exec \"$0\" db -f script";
        let ended = Ended::of(folder.command("/bin/sh", &["-c", capped, PROGRAM]).spawn().unwrap());
        assert_eq!(ended.code, Some(1), "{}: {}", &script[..11], ended.errors);
        assert_says(&ended.errors, reason);
    }
}
