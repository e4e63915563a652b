//! No answer depends on how it is found: with or without indexes, the plan cache, threads or
//! spilling, random queries over random rows give what a plain scan gives.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use nosqlsh::internal::backend::Backend;
use nosqlsh::internal::cloud::Cloud;
use nosqlsh::internal::engine::TestSwitches;
use nosqlsh::{Connection, Database, Error, Location, Options, Value};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const SCHEMA: [&str; 19] = [
    "CREATE TABLE t (s INTEGER, k STRING, n INTEGER, f FLOAT, e ENUM(low, mid, high), at TIMESTAMP(0),
        list ARRAY(INTEGER), m MAP(INTEGER), j JSON, PRIMARY KEY(SHARD(s), k))",
    "CREATE TABLE t.c (c INTEGER, v INTEGER, PRIMARY KEY(c))",
    "CREATE INDEX by_n ON t (n, e)",
    "CREATE INDEX by_f ON t (f)",
    "CREATE INDEX by_e ON t (e, at) WITH NO NULLS",
    "CREATE INDEX by_at ON t (at)",
    "CREATE INDEX by_year ON t (year(at), n)",
    "CREATE INDEX by_upper ON t (upper(k))",
    "CREATE INDEX by_list ON t (n, list[])",
    "CREATE INDEX by_element ON t (list[]) WITH NO NULLS",
    "CREATE INDEX by_entry ON t (m.keys(), m.values())",
    "CREATE INDEX by_value ON t (m.values())",
    "CREATE INDEX by_any ON t (j.any AS ANYATOMIC)",
    "CREATE INDEX by_number ON t (j.n AS INTEGER, j.any AS ANYATOMIC)",
    "CREATE INDEX by_present ON t (j.n AS INTEGER) WITH NO NULLS",
    "CREATE INDEX by_item ON t (j.items[].a AS INTEGER, j.items[].b AS INTEGER)",
    "CREATE INDEX by_tag ON t (j.items[].a AS INTEGER, j.items[].tags[] AS ANYATOMIC)",
    "CREATE INDEX by_place ON t (j.place AS POINT)",
    "CREATE INDEX by_v ON t.c (v)",
];

fn small() -> BoxedStrategy<String> {
    (-1..5).prop_map(|it: i32| it.to_string()).boxed()
}

fn one_of(texts: &'static [&'static str]) -> BoxedStrategy<String> {
    select(texts).prop_map(str::to_owned).boxed()
}

fn or_null(value: BoxedStrategy<String>) -> BoxedStrategy<String> {
    prop_oneof![5 => value, 1 => Just("null".to_owned())].boxed()
}

fn list_of(value: BoxedStrategy<String>, sizes: std::ops::Range<usize>) -> BoxedStrategy<String> {
    prop::collection::vec(value, sizes).prop_map(|values| values.join(", ")).boxed()
}

fn array_of(value: BoxedStrategy<String>) -> BoxedStrategy<String> {
    list_of(value, 0..4).prop_map(|values| format!("[{values}]")).boxed()
}

/// An object that has each of the fields, or not.
fn object_of(fields: Vec<(&'static str, BoxedStrategy<String>)>) -> BoxedStrategy<String> {
    let fields = fields.into_iter().map(|(name, value)| {
        prop::option::weighted(0.8, value.prop_map(move |value| format!("\"{name}\": {value}")))
    });
    let joined =
        |fields: Vec<Option<String>>| fields.into_iter().flatten().collect::<Vec<_>>().join(", ");
    fields.collect::<Vec<_>>().prop_map(move |fields| format!("{{{}}}", joined(fields))).boxed()
}

/// Fills each `~` of `template` with the next of `parts`.
fn filled(template: &'static str, parts: Vec<BoxedStrategy<String>>) -> BoxedStrategy<String> {
    let fill = move |parts: Vec<String>| {
        let parts = parts.iter().map(String::as_str).chain([""]);
        template.split('~').zip(parts).flat_map(|(text, part)| [text, part]).collect()
    };
    parts.prop_map(fill).boxed()
}

fn any_of(conditions: impl IntoIterator<Item = String>) -> String {
    format!("({})", Vec::from_iter(conditions).join(" OR "))
}

fn key() -> BoxedStrategy<String> {
    one_of(&["'a'", "'A'", "'ab'", "'b'", "''", "'c'", "'d'", "'e'"])
}

fn symbol() -> BoxedStrategy<String> {
    one_of(&["'low'", "'mid'", "'high'"])
}

fn time() -> BoxedStrategy<String> {
    one_of(&["'1969-12-31T23:59:59'", "'2020-01-01'", "'2020-06-01'", "'2021-01-01'"])
}

fn atom() -> BoxedStrategy<String> {
    prop_oneof![3 => small(), 2 => one_of(&["2.0", "2.5", "0.1", "3N", "true", "false", "null", "\"a\"", "\"2\""])].boxed()
}

fn place() -> BoxedStrategy<String> {
    filled(r#"{"type": "point", "coordinates": [~, ~]}"#, vec![small(), small()])
}

fn write() -> BoxedStrategy<String> {
    let item = object_of(vec![
        ("a", or_null(small())),
        ("b", small()),
        ("tags", prop_oneof![array_of(atom()), atom()].boxed()),
    ]);
    let items = prop_oneof![4 => array_of(item.clone()), 1 => item, 1 => atom()].boxed();
    let document = object_of(vec![
        ("any", atom()),
        ("n", or_null(small())),
        ("items", items),
        ("place", place()),
    ]);
    let map = object_of(vec![("x", small()), ("y", small())]);
    let float = one_of(&["0.1", "2.5", "2", "-1"]);
    let nullable =
        [small(), float, symbol(), time(), array_of(small()), map, document].map(or_null);
    prop_oneof![
        8 => filled("UPSERT INTO t VALUES (~, ~, ~, ~, ~, ~, ~, ~, ~)", [small(), key()].into_iter().chain(nullable).collect()),
        4 => filled("UPSERT INTO t.c VALUES (~, ~, ~, ~)", vec![small(), key(), small(), or_null(small())]),
        1 => filled("UPDATE t t SET n = ~, ADD t.list ~, REMOVE t.j.items[0] WHERE s = ~", vec![small(), small(), small()]),
        1 => filled("DELETE FROM t t WHERE s = ~ AND t.list[] =any ~", vec![small(), small()]),
    ]
    .boxed()
}

fn condition() -> BoxedStrategy<String> {
    let operator = || one_of(&["=", "=", "=", "!=", "<", "<=", ">", ">="]);
    let value = || prop_oneof![8 => atom(), 1 => one_of(&["seq_concat()", "[1]"])].boxed();
    let single =
        || one_of(&["s", "n", "f", "t.j.any", "t.j.n", "t.m.x", "t.list[0]", "year(at) - 2019"]);
    let many = one_of(&[
        "t.list[]",
        "t.list[1:]",
        "t.m.values()",
        "t.j.items.a",
        "t.j.items[].b",
        "t.j.items.tags[]",
        "t.j.items.tags",
        "t.j.n[]",
    ]);
    let of_element = || filled("$element.~~ ~", vec![one_of(&["a ", "b "]), operator(), value()]);
    prop_oneof![
        6 => filled("~ ~ ~", vec![single(), operator(), value()]),
        1 => filled("~ ~ ~", vec![value(), operator(), single()]),
        4 => filled("~ ~any ~", vec![many, operator(), value()]),
        2 => filled("~ IN (~)", vec![single(), list_of(atom(), 2..12)]),
        1 => filled("(s, k) IN ((~, ~), (~, ~))", vec![small(), key(), small(), key()]),
        1 => (single(), prop::collection::vec(atom(), 9..14)).prop_map(|(subject, values)| any_of(values.iter().map(|it| format!("{subject} = {it}")))),
        1 => prop::collection::vec(filled("n = ~ AND t.j.any = ~", vec![small(), atom()]), 9..14).prop_map(any_of),
        1 => filled("(s, t.j.n) IN (~)", vec![list_of(filled("(~, ~)", vec![small(), atom()]), 9..14)]),
        1 => filled("s IN [~][]", vec![list_of(small(), 1..14)]),
        1 => filled("(n = ~ OR n = ~)", vec![value(), value()]),
        1 => filled("~ BETWEEN ~ AND ~", vec![single(), value(), value()]),
        1 => filled("~ IS ~NULL", vec![single(), one_of(&["", "NOT "])]),
        2 => filled("~ ~ ~", vec![one_of(&["k", "upper(k)"]), operator(), key()]),
        2 => filled("e ~ ~", vec![operator(), prop_oneof![4 => symbol(), 1 => key()].boxed()]),
        2 => filled("at ~ ~", vec![operator(), time()]),
        1 => filled("year(at) ~ ~", vec![operator(), one_of(&["2020", "1969"])]),
        2 => filled("EXISTS t.j.items[~ AND ~]", vec![of_element(), of_element()]),
        1 => filled("EXISTS t.j.items[~ AND $element.tags[] ~any ~]", vec![of_element(), operator(), value()]),
        1 => filled("t.m.values($key = '~') ~any ~", vec![one_of(&["x", "y"]), operator(), value()]),
        1 => filled("geo_within_distance(t.j.place, ~, 150000)", vec![place()]),
    ]
    .boxed()
}

/// A query, and whether all of its columns are in its ORDER BY.
fn query() -> BoxedStrategy<(String, bool)> {
    let filter =
        || prop::collection::vec(condition(), 1..4).prop_map(|all| all.join(" AND ")).boxed();
    let column = || one_of(&["s", "k", "n", "e", "at", "t.j.n", "year(at)"]);
    let direction = || one_of(&["", "", "DESC", "NULLS FIRST", "DESC NULLS LAST"]);
    let unordered = prop_oneof![
        4 => filled("SELECT * FROM t t WHERE ~", vec![filter()]),
        2 => filled("SELECT ~, ~ FROM t t WHERE ~", vec![column(), column(), filter()]),
        1 => filled("SELECT DISTINCT ~ FROM t t WHERE ~", vec![column(), filter()]),
        1 => (column(), filter()).prop_map(|(key, filter)| format!("SELECT {key}, count(*), sum(f) FROM t t WHERE {filter} GROUP BY {key}")),
        1 => (one_of(&["min", "max", "count"]), column(), prop::option::of(filter())).prop_map(|(function, column, filter)| format!("SELECT {function}({column}) FROM t t WHERE {}", filter.unwrap_or("true".into())).replace(" WHERE true", "")),
        1 => filled("SELECT count(*), ~ FROM t t WHERE ~", vec![atom(), filter()]),
        1 => filled("SELECT k, n + ~, [~, n], CASE WHEN n > ~ THEN ~ END FROM t t WHERE s = ~", vec![small(), atom(), small(), atom(), small()]),
        1 => filled("SELECT t.n, c.c FROM t t, t.c c WHERE c.s = t.s AND t.k = c.k AND c.~ >= ~", vec![one_of(&["v", "c", "s"]), small()]),
        1 => filled("SELECT k, $i FROM t t, t.j.items[] $i WHERE $i.a = ~ AND $i.b > ~ AND ~", vec![small(), small(), condition()]),
        1 => filled("SELECT * FROM t.c c, t t WHERE c.s = t.s AND t.k >= c.k AND v = ~ AND t.s > ~", vec![small(), small()]),
        1 => filled("SELECT * FROM NESTED TABLES (t t DESCENDANTS (t.c c ON v > ~)) WHERE n = ~", vec![small(), small()]),
    ];
    let ordered = (column(), column(), direction(), direction(), prop::option::of(filter()), 1..30).prop_map(
        |(a, b, first, second, filter, limit)| {
            let filter = filter.map(|filter| format!("WHERE {filter}")).unwrap_or_default();
            (format!("SELECT {a}, {b} FROM t t {filter} ORDER BY {a} {first}, {b} {second} LIMIT {limit}"), true)
        },
    );
    prop_oneof![3 => unordered.prop_map(|sql| (sql, false)), 1 => ordered].boxed()
}

/// The rows as the shell gets them. The library reads a query in pages, which must give the same.
fn answer(database: &mut Connection, sql: &str, is_ordered: bool) -> Result<Vec<String>, Error> {
    let in_order = |mut rows: Vec<String>| {
        if !is_ordered {
            rows.sort();
        }
        rows
    };
    let mut rows = Vec::new();
    (database as &mut dyn Backend).each_row(sql, &mut |row| {
        rows.push(row.to_string());
        Ok(())
    })?;
    let rows = in_order(rows);
    if sql.starts_with("SELECT") {
        let paged = database.execute(sql)?.into_rows().map(|row| Ok(row?.to_string()));
        assert_eq!(paged.collect::<Result<_, Error>>().map(in_order).as_ref(), Ok(&rows), "{sql}");
    }
    Ok(rows)
}

/// A database without indexes, plan cache or threads.
fn plain() -> Connection {
    let switches = TestSwitches { no_indexes: true, no_plan_cache: true, monitor: None };
    let options = Options { threads: 1, ..Options::default() };
    Database::with_switches(Location::Memory, options, switches).connect()
}

fn with(options: Options) -> Connection {
    Connection::with_options(Location::Memory, options)
}

fn samples<T: std::fmt::Debug>(
    strategy: BoxedStrategy<T>,
    count: usize,
    runner: &mut TestRunner,
) -> Vec<T> {
    (0..count).map(|_| strategy.new_tree(runner).unwrap().current()).collect()
}

#[test]
fn every_plan_answers_as_a_plain_scan_does() {
    let mut runner = TestRunner::deterministic();
    let rounds = std::env::var("ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let (mut through_indexes, mut with_rows) = (0, 0);
    for _ in 0..rounds {
        let cloud = Some(Cloud { has_quotas: false, ..Cloud::default() });
        let [mut plain, mut usual, mut cramped, mut priced] = [
            plain(),
            Connection::in_memory(),
            with(Options { memory: 2000, ..Options::default() }),
            with(Options { cloud, ..Options::default() }),
        ];
        // Half of the indexes are built from existing rows, and all are then kept up.
        let (early, late) = SCHEMA.split_at(10);
        let writes = samples(write(), 160, &mut runner);
        let (before, after) = writes.split_at(80);
        let script = early.iter().copied().chain(before.iter().map(String::as_str));
        for sql in script.chain(late.iter().copied()).chain(after.iter().map(String::as_str)) {
            let expected =
                answer(&mut plain, sql, true).map_err(|error| format!("{sql}: {error}")).unwrap();
            for other in [&mut usual, &mut cramped, &mut priced] {
                assert_eq!(answer(other, sql, true).as_ref(), Ok(&expected), "{sql}");
            }
        }
        for (sql, is_ordered) in samples(query(), 600, &mut runner) {
            let expected = answer(&mut plain, &sql, is_ordered)
                .map_err(|error| format!("{sql}: {error}"))
                .unwrap();
            let plan = usual.explain(&sql).unwrap();
            through_indexes += usize::from(plan.contains("from index"));
            with_rows += usize::from(!expected.is_empty());
            for other in [&mut usual, &mut cramped, &mut priced] {
                assert_eq!(
                    answer(other, &sql, is_ordered).as_ref(),
                    Ok(&expected),
                    "{sql}\n{plan}"
                );
            }
        }
    }
    assert!(
        through_indexes > 200 * rounds && with_rows > 200 * rounds,
        "{through_indexes} {with_rows}"
    );
}

#[test]
fn every_plan_fails_as_a_plain_scan_does() {
    let mut runner = TestRunner::deterministic();
    let [mut plain, mut usual] = [plain(), Connection::in_memory()];
    let failing = one_of(&[
        "at = 'junk'",
        "at > 'junk'",
        "at IN ('2020-01-01', 'junk')",
        "at < $junk",
        "$zero != 0 AND n = 1 / $zero",
        "$zero = 0 AND n > 1 / $zero",
        "n = 1 / 0",
        "s < 2147483647 + 1",
        "t.j.n = CAST('x' AS INTEGER)",
        "10 / n > 1",
        "CAST(t.j.any AS INTEGER) > 1",
    ]);
    let narrowing = prop_oneof![
        filled(
            "~ ~ ~",
            vec![one_of(&["s", "n", "t.j.n"]), one_of(&["=", ">"]), one_of(&["1", "3", "99"])]
        ),
        filled("t.list[] =any ~", vec![small()]),
    ];
    let query = (failing, narrowing, any::<bool>()).prop_map(|(failing, narrowing, is_first)| {
        let [a, b] = if is_first { [failing, narrowing] } else { [narrowing, failing] };
        format!("DECLARE $junk STRING; $zero INTEGER; SELECT s, k FROM t t WHERE {a} AND {b}")
    });
    for database in [&mut plain, &mut usual] {
        database.bind("junk", Value::String("junk").into());
        database.bind("zero", Value::Integer(0).into());
    }
    let script = SCHEMA.map(str::to_owned).into_iter();
    let script = script.chain(samples(query.clone().boxed(), 50, &mut runner));
    let script = script.chain(samples(write(), 80, &mut runner));
    let mut errors = 0;
    for sql in script.chain(samples(query.boxed(), 400, &mut runner)) {
        // Which row fails first is a matter of their order.
        let [expected, found] = [&mut plain, &mut usual].map(|it| answer(it, &sql, false).ok());
        errors += usize::from(expected.is_none());
        assert_eq!(found, expected, "{sql}");
    }
    assert!((200..420).contains(&errors), "{errors}");
}

#[test]
fn a_literal_is_the_same_value_with_and_without_the_plan_cache() {
    let mut runner = TestRunner::deterministic();
    let [mut plain, mut usual] = [plain(), Connection::in_memory()];
    let atom = || {
        one_of(&[
            "-0.0",
            "-0",
            "-0e5",
            "0.0",
            "1",
            "-1",
            "2.50",
            "1e2",
            "1E400",
            "1e-400",
            "3000000000",
            "10000000000000000000",
            "0.30000000000000005",
            "null",
            "true",
            "\"7\"",
            "\"\\u00e9\\/\"",
        ])
    };
    let object = || filled(r#"{"b": ~, "a": ~, "b": ~}"#, vec![atom(), array_of(atom()), atom()]);
    let literal = || prop_oneof![atom(), array_of(atom()), object(), array_of(object())].boxed();
    let column = || one_of(&["j", "j", "s", "d", "ds", "ss", "m"]);
    let statement = prop_oneof![
        filled("UPSERT INTO t (k, ~) VALUES (1, ~) RETURNING *", vec![column(), literal()]),
        filled(
            "UPDATE t t ~ ~ WHERE k = 1 RETURNING *",
            vec![
                one_of(&["SET j =", "SET s =", "ADD t.j", "PUT t.j", "JSON MERGE t.j WITH PATCH"]),
                literal()
            ]
        ),
        filled(
            "SELECT ~, ~ || '' FROM t t WHERE t.j = ~ OR true",
            vec![literal(), literal(), literal()]
        ),
    ];
    let create = "CREATE TABLE t (k INTEGER, j JSON, s STRING, d DOUBLE, ds ARRAY(DOUBLE),
        ss ARRAY(STRING), m MAP(JSON), PRIMARY KEY(k))";
    for sql in [create.to_owned()].into_iter().chain(samples(statement.boxed(), 900, &mut runner)) {
        assert_eq!(answer(&mut usual, &sql, true), answer(&mut plain, &sql, true), "{sql}");
    }
}

#[test]
fn a_long_update_does_what_its_clauses_do_one_by_one() {
    let mut runner = TestRunner::deterministic();
    let mut database = Connection::in_memory();
    let create = "CREATE TABLE t (k INTEGER, n INTEGER, a ARRAY(LONG), m MAP(DOUBLE),
        r RECORD(x INTEGER, inner RECORD(y INTEGER DEFAULT 7, list ARRAY(INTEGER))), j JSON, PRIMARY KEY(k))";
    let start = r#"[1, 2, 3], {"p": 1, "q": 2}, {"x": 1, "inner": {"list": [1]}}, {"p": 1, "o": {"q": [1, 2]}}"#;
    let name = || one_of(&["p", "q", "o"]);
    let value = || {
        let read = &["n", "t.m.p", "t.r.x + 1", "size(t.a)", "t.a[0]", "t.j.o.q[0]", "t.r.inner.y"];
        prop_oneof![3 => small(), 1 => small().prop_map(|it| format!("{it}.5")), 3 => one_of(read)]
            .boxed()
    };
    let number = one_of(&[
        "n",
        "t.a[0]",
        "t.a[2]",
        "t.a[$element > 2]",
        "t.m.p",
        "t.m.q",
        "t.r.x",
        "t.r.inner.y",
        "t.j.o.q[1]",
    ]);
    let array = one_of(&["t.a", "t.r.inner.list", "t.j.o.q", "t.j.p"]);
    let clause = prop_oneof![
        4 => filled("SET ~ = ~", vec![number.clone(), value()]),
        1 => filled("SET ~ = $ / 2", vec![number]),
        3 => filled("ADD ~ ~ ~", vec![array, one_of(&["", "0", "2"]), small().prop_map(|it| format!("{it} + 0").replace('-', "")).boxed()]),
        2 => filled("PUT t.m {'~': ~}", vec![name(), value()]),
        1 => filled("PUT ~ {'~': ~}", vec![one_of(&["t.j", "t.j.o"]), name(), one_of(&["[4]", "{'q': [5, 6]}"])]),
        2 => filled("REMOVE ~", vec![one_of(&["t.a[0]", "t.m.q", "t.j.p", "t.j.o.q[0]", "t.r.inner.list[1]"])]),
        1 => one_of(&["SET t.r.inner = {'list': []}", "SET t.j.o = t.r", "JSON MERGE t.j.o WITH PATCH {'q': [3, 4]}"]),
    ];
    database.execute(create).unwrap();
    let mut compared = 0;
    for clauses in samples(prop::collection::vec(clause, 17..40).boxed(), 100, &mut runner) {
        let mut run = |sql: String| answer(&mut database, &sql, true);
        for k in [1, 2] {
            run(format!("UPSERT INTO t VALUES ({k}, 0, {start})")).unwrap();
        }
        let at_once = run(format!("UPDATE t t {} WHERE k = 1", clauses.join(", ")));
        let each = clauses.iter().all(|it| run(format!("UPDATE t t {it} WHERE k = 2")).is_ok());
        assert_eq!(at_once.is_ok(), each, "{clauses:?}: {at_once:?}");
        if !each {
            continue;
        }
        compared += 1;
        let rows = run("SELECT n, a, m, r, j FROM t".to_owned()).unwrap();
        assert_eq!(rows[0], rows[1], "{clauses:?}");
    }
    assert!(compared > 50, "only {compared} succeeded");
}

#[test]
fn queries_see_the_writes_that_wait_for_a_commit() {
    let mut runner = TestRunner::deterministic();
    // With this little memory, waiting rows go to a temporary file before their keys are too many.
    let [mut plain, mut usual, mut cramped] =
        [plain(), Connection::in_memory(), with(Options { memory: 30_000, ..Options::default() })];
    usual.begin_group();
    cramped.begin_group();
    let count = Just(("SELECT count(*) FROM t".to_owned(), true));
    let statement =
        prop_oneof![30 => write().prop_map(|sql| (sql, true)), 9 => query(), 1 => count];
    let schema = SCHEMA[..6].iter().map(|sql| ((*sql).to_owned(), true));
    for (sql, is_ordered) in schema.chain(samples(statement.boxed(), 1500, &mut runner)) {
        let expected = answer(&mut plain, &sql, is_ordered).unwrap();
        for other in [&mut usual, &mut cramped] {
            assert_eq!(answer(other, &sql, is_ordered).as_ref(), Ok(&expected), "{sql}");
        }
    }
    for database in [&mut usual, &mut cramped] {
        assert_eq!(database.verify().unwrap().descriptions, [""; 0]);
    }
}

#[test]
fn a_cached_plan_reports_errors_where_a_new_one_does() {
    let mut runner = TestRunner::deterministic();
    let [mut plain, mut usual] = [plain(), Connection::in_memory()];
    let number = || one_of(&["0", "1", "-7", "100000", "2147483647"]);
    let text = || one_of(&["'1'", "\"22\"", "'x'", "'a longer \\u0041 text'"]);
    let statement = prop_oneof![
        filled(
            "UPSERT INTO t VALUES (1, ~, 10 / ~, ~)",
            vec![text(), number(), prop_oneof![array_of(number()), array_of(text())].boxed()]
        ),
        filled(
            "SELECT ~ FROM t t WHERE s != ~ AND t.list[~] = 7 / ~ LIMIT ~",
            vec![number(), text(), number(), number(), number()]
        ),
        filled(
            "SELECT upper(~), abs(~), substring(~, ~), sum(n / ~) FROM t WHERE NOT contains(s, ~)",
            vec![text(), number(), text(), number(), number(), text()]
        ),
        filled("UPDATE t SET s = ~, n = ~ WHERE k = 1", vec![text(), text()]),
    ];
    let create =
        "CREATE TABLE t (k INTEGER, s STRING, n INTEGER, list ARRAY(INTEGER), PRIMARY KEY(k))";
    let mut errors = 0;
    for sql in [create.to_owned()].into_iter().chain(samples(statement.boxed(), 600, &mut runner)) {
        let expected = answer(&mut plain, &sql, true);
        errors += usize::from(expected.as_ref().is_err_and(|error| error.span().is_some()));
        assert_eq!(answer(&mut usual, &sql, true), expected, "{sql}");
    }
    assert!(errors > 100, "{errors}");
}

#[test]
fn threads_and_spilling_change_nothing_in_large_results() {
    let mut databases = [
        plain(),
        with(Options { threads: 4, ..Options::default() }),
        with(Options { threads: 3, memory: 300_000, ..Options::default() }),
    ];
    for database in &mut databases {
        database.execute("CREATE TABLE t (k STRING, n INTEGER, x DOUBLE, PRIMARY KEY(k))").unwrap();
        database
            .load(|load| {
                let mut table = load.table("t")?;
                let (mut builder, mut rows) = (table.builder(), nosqlsh::RowBatch::default());
                for row in 0..15_000 {
                    use nosqlsh::Value::{Double, Integer, String};
                    let key = format!("key{}", row * 7919 % 100_003);
                    builder.add_columns(
                        &[String(&key), Integer(row * 31 % 5000), Double(1.0 / f64::from(row + 1))],
                        &mut rows,
                    )?;
                }
                table.write(&rows)?;
                table.finish()
            })
            .unwrap();
    }
    for (sql, is_ordered) in [
        ("SELECT k FROM t WHERE n < 2500", true),
        ("SELECT k FROM t WHERE 1 / (n - 4999) < 1", true),
        ("SELECT sum(x), avg(x), count(DISTINCT n) FROM t", true),
        ("SELECT n, sum(x), array_collect(k) FROM t GROUP BY n", false),
        ("SELECT DISTINCT n FROM t ORDER BY x DESC", true),
        ("SELECT k FROM t ORDER BY n LIMIT 20 OFFSET 9000", true),
        ("CREATE INDEX i ON t (n)", true),
        ("DELETE FROM t WHERE x < 0.0002", true),
        ("SELECT n, count(*) FROM t WHERE n > 10 GROUP BY n", false),
    ] {
        let [expected, others @ ..] =
            databases.each_mut().map(|database| answer(database, sql, is_ordered));
        assert!(others.iter().all(|other| *other == expected), "{sql}");
        assert_eq!(expected.is_err(), sql.contains("1 /"), "{sql}");
    }
}
