//! A query that is read a page at a time gives what it gives in one run.
#![cfg(test)]

use nosqlsh::internal::cloud::Cloud;
use nosqlsh::internal::exec::{Page, PageSink};
use nosqlsh::{Connection, Location, Options, Parameters, Result, ResultRow, RowSink};

struct Rows {
    rows: Vec<String>,
    most: usize,
}

impl RowSink for Rows {
    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        let values: Vec<_> =
            row.iter().map(|(_, it)| nosqlsh::OwnedValue::from(it).to_string()).collect();
        self.rows.push(values.join(","));
        Ok(())
    }
}

impl PageSink for Rows {
    fn is_full(&self) -> bool {
        self.rows.len() == self.most
    }
}

type Position = Option<Vec<u8>>;

fn page(
    db: &mut Connection,
    sql: &str,
    after: &Position,
    most: usize,
) -> Result<(Vec<String>, Position)> {
    let (mut prepared, mut sink) = (db.prepare(sql)?, Rows { rows: Vec::new(), most });
    let next = db.stream_page(
        &mut prepared,
        &Parameters::new(),
        Page { query_id: 0, after: after.as_deref() },
        &mut sink,
    )?;
    Ok((sink.rows, next))
}

fn rest(db: &mut Connection, sql: &str, mut position: Position, size: usize) -> Vec<String> {
    let mut all = Vec::new();
    loop {
        let (rows, next) = page(db, sql, &position, size).unwrap();
        all.extend(rows);
        if next.is_none() {
            return all;
        }
        position = next;
    }
}

fn whole(db: &mut Connection, sql: &str) -> Vec<String> {
    let mut sink = Rows { rows: Vec::new(), most: 0 };
    db.stream(sql, &Parameters::new(), &mut sink).unwrap();
    sink.rows
}

fn run(db: &mut Connection, script: &str) {
    script.split(';').for_each(|sql| drop(db.execute(sql).unwrap()));
}

fn sample() -> Connection {
    sample_with(Options { threads: 3, ..Options::default() })
}

fn sample_with(options: Options) -> Connection {
    let mut db = Connection::with_options(Location::Memory, options);
    run(
        &mut db,
        "CREATE TABLE t (s INTEGER, k INTEGER, n INTEGER, a ARRAY(INTEGER), PRIMARY KEY (SHARD(s), k));
         CREATE TABLE t.c (c INTEGER, a ARRAY(INTEGER), PRIMARY KEY (c));
         CREATE TABLE t.c.g (g INTEGER, PRIMARY KEY (g));
         CREATE TABLE t.d (d INTEGER, PRIMARY KEY (d));
         CREATE INDEX by_n ON t (n);
         CREATE INDEX by_a ON t (a[])",
    );
    for i in 0..24 {
        let (key, list) = (
            format!("{}, {}", i / 4, i % 4),
            Vec::from_iter((0..i % 12).map(|j| (i + j * 5) % 13)),
        );
        if i % 7 != 3 {
            run(&mut db, &format!("INSERT INTO t VALUES ({key}, {}, {list:?})", i * 7 % 5));
        }
        for child in 0..i % 4 {
            run(&mut db, &format!("INSERT INTO t.c VALUES ({key}, {child}, {list:?})"));
            for below in 0..(i + child) % 3 {
                run(&mut db, &format!("INSERT INTO t.c.g VALUES ({key}, {child}, {below})"));
            }
        }
        (0..i % 3).for_each(|d| run(&mut db, &format!("INSERT INTO t.d VALUES ({key}, {d})")));
    }
    db
}

#[test]
fn pages_of_any_size_add_up_to_the_result() {
    check_pages(sample());
}

#[test]
fn so_do_pages_that_end_by_the_kb_read() {
    let cloud = Some(Cloud { max_read_kb: 2, ..Cloud::default() });
    check_pages(sample_with(Options { cloud, ..Options::default() }));
}

fn check_pages(mut db: Connection) {
    // Each query, and whether pages keep its order. They follow an index that one run only consults.
    for (sql, keeps_order) in [
        ("SELECT * FROM t", true),
        ("SELECT s, k FROM t ORDER BY s DESC, k DESC", true),
        ("SELECT s, k FROM t WHERE s IN (1, 3, 4) AND k IN (0, 2)", true),
        ("SELECT s, k FROM t WHERE s IN (1, 3, 4) AND k > 0 ORDER BY s DESC, k DESC", true),
        ("SELECT s, k FROM t LIMIT 10 OFFSET 4", true),
        ("SELECT n, s FROM t WHERE n > 1", true),
        ("SELECT * FROM t ORDER BY n DESC LIMIT 15 OFFSET 1", true),
        ("SELECT * FROM t WHERE n IN (0, 3)", false),
        ("SELECT s, k FROM t t WHERE t.a[] =any 3", false),
        ("SELECT s, k FROM t t WHERE t.a[] >any 4", false),
        ("SELECT s, k FROM t t WHERE EXISTS t.a[$element IN (2, 7, 11)]", false),
        ("SELECT k, $x, $y FROM t t, t.a[] $x, t.a[0:1] $y WHERE $x != 5", true),
        ("SELECT t.s, t.k, c.c FROM t t, t.c c WHERE t.s = c.s AND t.k = c.k", true),
        ("SELECT t.s, t.k, c.k, c.c FROM t t, t.c c WHERE t.s = c.s AND c.k >= t.k", true),
        (
            "SELECT t.k, c.c, g.g, d.d, $x FROM NESTED TABLES (t t DESCENDANTS (t.c c, t.c.g g, t.d d)), t.a[0:1] $x",
            true,
        ),
        (
            "SELECT t.n, c.c, g.g, $x FROM NESTED TABLES (t.c c ANCESTORS (t t) DESCENDANTS (t.c.g g ON g > 0)), c.a[] $x",
            true,
        ),
    ] {
        let mut expected = whole(&mut db, sql);
        assert!(expected.len() > 3, "{sql}");
        for size in [1, 2, 3, 7, 1000] {
            let mut paged = rest(&mut db, sql, None, size);
            if !keeps_order {
                paged.sort();
                expected.sort();
            }
            assert_eq!(paged, expected, "{sql} by {size}");
        }
    }
}

#[test]
fn a_position_holds_while_rows_around_it_change() {
    let mut db = sample();
    let sql =
        "SELECT t.k, c.c FROM t t LEFT OUTER JOIN t.c c ON t.s = c.s AND t.k = c.k WHERE t.s = 1";
    let (rows, position) = page(&mut db, sql, &None, 3).unwrap();
    assert_eq!(rows, ["0,null", "1,0", "2,0"]);
    assert_eq!(rest(&mut db, sql, position.clone(), 9), ["2,1", "3,0", "3,1", "3,2"]);
    run(
        &mut db,
        "DELETE FROM t WHERE s = 1 AND k < 2; DELETE FROM t.c WHERE s = 1 AND c < 2;
         INSERT INTO t.c VALUES (1, 2, 5, [])",
    );
    assert_eq!(rest(&mut db, sql, position.clone(), 9), ["2,5", "3,2"]);
    run(&mut db, "DELETE FROM t WHERE s = 1 AND k = 2");
    assert_eq!(rest(&mut db, sql, position, 9), ["3,2"]);
}

#[test]
fn a_page_reads_no_further_than_its_rows() {
    let mut db = sample();
    let sql = "SELECT k FROM t WHERE 10 / (1 - s) > 0";
    let (rows, position) = page(&mut db, sql, &None, 3).unwrap();
    assert_eq!(rows, ["0", "1", "2"]);
    assert!(page(&mut db, sql, &position, 3).unwrap_err().message().contains("zero"));
}

#[test]
fn threads_find_the_same_positions() {
    let mut db = sample();
    run(&mut db, "CREATE TABLE big (k INTEGER, PRIMARY KEY (k))");
    db.load(|load| {
        let mut table = load.table("big")?;
        let (mut builder, mut rows) = (table.builder(), nosqlsh::RowBatch::default());
        (0..150_000)
            .try_for_each(|k| builder.add_columns(&[nosqlsh::Value::Integer(k)], &mut rows))?;
        table.write(&rows)?;
        table.finish()
    })
    .unwrap();
    let sql = "SELECT k, $x FROM big, seq_concat(1, 2) $x WHERE k / 70000 * 70000 = k";
    assert_eq!(
        rest(&mut db, sql, None, 3),
        ["0,1", "0,2", "70000,1", "70000,2", "140000,1", "140000,2"]
    );
}

#[test]
fn a_damaged_or_foreign_position_is_refused() {
    let mut db = sample();
    let sql = "SELECT * FROM t WHERE n > 0";
    let position = page(&mut db, sql, &None, 2).unwrap().1.unwrap();
    let is_refused = |db: &mut Connection, sql, position: &[u8]| {
        page(db, sql, &Some(position.to_vec()), 2)
            .is_err_and(|it| it.message().contains("position"))
    };
    for at in 0..position.len() {
        let mut damaged = position.clone();
        damaged[at] ^= 1;
        assert!(is_refused(&mut db, sql, &damaged) && is_refused(&mut db, sql, &position[..at]));
    }
    assert!(is_refused(&mut db, "SELECT * FROM t", &position));
    run(&mut db, "DROP INDEX by_n ON t");
    assert!(is_refused(&mut db, sql, &position));
    assert!(page(&mut db, "SELECT n FROM t ORDER BY n", &None, 2).is_err());
}
