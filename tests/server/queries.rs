//! Paging, variables, arithmetic and timeouts.

use std::time::{Duration, Instant};

use nosqlsh::limits;
use nosqlsh::wire::request::{Prepare, Query, Variable, WriteMultiple};
use nosqlsh::wire::{ErrorCode, Opcode, response};

use crate::client::{Client, Server, json, put, query};

fn with_rows(count: u32) -> (Server, Client) {
    let table = "CREATE TABLE t (s INTEGER, k INTEGER, n NUMBER, PRIMARY KEY (SHARD(s), k))";
    let (server, mut client) = Server::with_schema(&[table]);
    let operations = (1..=count).map(|k| put(&format!(r#"{{"s":0,"k":{k},"n":2}}"#))).collect();
    let request = WriteMultiple { operations, ..Default::default() };
    client.call::<response::WriteMultiple>(Opcode::WriteMultiple, &request).unwrap();
    (server, client)
}

fn by_twos(statement: &str) -> Query {
    Query { limit: Some(2), ..query(statement) }
}

#[test]
fn all_batches_show_one_moment() {
    let (_server, mut client) = with_rows(3);
    let mut pages = by_twos("SELECT k FROM t ORDER BY k DESC");
    assert_eq!(client.batch(&mut pages).unwrap(), r#"{"k":3} {"k":2}"#);
    client.sql("DELETE FROM t");
    assert_eq!(client.batch(&mut pages).unwrap(), r#"{"k":1}"#);
    assert_eq!(pages.continuation, None);
}

#[test]
fn a_key_outlives_its_cursor_while_the_rows_before_it_stay() {
    let (_server, mut client) = with_rows(5);
    let mut pages = by_twos("SELECT k FROM t");
    client.batch(&mut pages).unwrap();
    for _ in 0..limits::CURSORS {
        client.batch(&mut by_twos("SELECT k FROM t")).unwrap();
    }
    client.sql("DELETE FROM t WHERE k = 3");
    assert_eq!(client.batch(&mut pages.clone()).unwrap(), r#"{"k":4} {"k":5}"#);

    let mut other = Query { continuation: pages.continuation.clone(), ..query("SELECT n FROM t") };
    assert!(client.batch(&mut other).unwrap_err().message.contains("another query"));
    client.sql("DELETE FROM t WHERE k = 1");
    assert!(client.batch(&mut pages).unwrap_err().message.contains("rows have changed"));
}

#[test]
fn a_write_never_runs_again_for_its_next_batch() {
    let (_server, mut client) = with_rows(3);
    let mut pages = by_twos("DELETE FROM t RETURNING k");
    client.batch(&mut pages).unwrap();
    client.write(&put(r#"{"s":0,"k":9}"#)).unwrap();
    assert_eq!(client.batch(&mut pages.clone()).unwrap(), r#"{"k":3}"#);
    assert_eq!(client.batch(&mut pages).unwrap_err().code, ErrorCode::IllegalArgument);
    assert_eq!(client.sql("SELECT k FROM t"), r#"{"k":9}"#);
}

#[test]
fn a_prepared_statement_follows_the_schema_and_keeps_no_values() {
    let (_server, mut client) = with_rows(2);
    let statement = "DECLARE $k INTEGER; $spare LONG; SELECT * FROM t WHERE k = $k".to_owned();
    let request = Prepare { statement, ..Default::default() };
    let prepared = client.call::<response::Query>(Opcode::Prepare, &request).unwrap().prepared;
    let with = |names: &[&str]| Query {
        prepared: prepared.clone(),
        variables: names
            .iter()
            .map(|name| Variable { name: (*name).into(), value: json("2.0") })
            .collect(),
        ..Default::default()
    };
    client.ddl("ALTER TABLE t (DROP n)");
    assert_eq!(client.batch(&mut with(&["$k", "$spare"])).unwrap(), r#"{"s":0,"k":2}"#);
    assert_eq!(client.batch(&mut with(&[])).unwrap_err().message, "the variable $k has no value");
    let unknown = client.batch(&mut with(&["$k", "$j"])).unwrap_err();
    assert_eq!(unknown.message, "the statement has no variable $j; did you mean $k?");
    client.ddl("DROP TABLE t");
    assert_eq!(client.batch(&mut with(&["$k"])).unwrap_err().code, ErrorCode::TableNotFound);
}

#[test]
fn numbers_round_as_the_request_says_on_every_thread() {
    let (_server, mut client) = with_rows(10_000);
    let statement = "SELECT DISTINCT n / 3 AS third FROM t";
    let mut ten_down =
        Query { math_context: Some(5), precision: Some(10), rounding: Some(1), ..query(statement) };
    assert_eq!(client.batch(&mut ten_down).unwrap(), r#"{"third":0.6666666666}"#);
    assert_eq!(client.sql(statement), r#"{"third":0.6666667}"#);
}

#[test]
fn a_long_query_stops_when_its_time_is_up() {
    let (_server, mut client) = with_rows(1);
    client.ddl("CREATE TABLE big (k INTEGER, a ARRAY(INTEGER), PRIMARY KEY (k))");
    client.sql(&format!("INSERT INTO big VALUES (1, {:?})", [0; 1000]));
    let endless =
        "SELECT k FROM big b, b.a[] $w, b.a[] $x, b.a[] $y, b.a[] $z WHERE $w + $x + $y + $z = 1";
    let started = Instant::now();
    client.timeout_millis = 100;
    assert_eq!(client.batch(&mut query(endless)).unwrap_err().code, ErrorCode::Timeout);
    client.timeout_millis = 60_000;
    assert_eq!(client.sql("SELECT k FROM t"), r#"{"k":1}"#);
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[test]
fn what_an_sdk_could_not_finish_is_refused() {
    let (_server, mut client) = with_rows(1);
    let mut prepare = |statement: &str| {
        let request = Prepare { statement: statement.into(), ..Default::default() };
        client.call::<response::Query>(Opcode::Prepare, &request).map(drop)
    };
    for statement in [
        "SELECT round(avg(k), 2) FROM t",
        "SELECT CAST(sum(k) AS DOUBLE) FROM t WHERE s = 0",
        r#"SELECT {"n": count(*)} FROM t"#,
        "SELECT abs(n) FROM t GROUP BY n",
        "SELECT n FROM t GROUP BY n ORDER BY -count(*)",
        "SELECT * FROM t ORDER BY s LIMIT ?",
        "SELECT * FROM t WHERE s = 0 ORDER BY n LIMIT ?",
        "SELECT DISTINCT n FROM t WHERE s = 0 OFFSET ?",
    ] {
        let refusal = prepare(statement).unwrap_err();
        assert_eq!(refusal.code, ErrorCode::IllegalArgument);
        assert!(refusal.message.contains("Oracle's proxy refuses"), "{statement}: {refusal:?}");
    }
    for statement in [
        "SELECT sum(abs(k)) / count(*) + 1, size(array_collect(k)), -1, ? FROM t",
        "SELECT abs(n), count(*) FROM t GROUP BY abs(n) ORDER BY count(*) DESC",
        "SELECT * FROM t WHERE s = ? ORDER BY k LIMIT ?",
        "DECLARE $n INTEGER; SELECT round(n, 2) FROM t ORDER BY n LIMIT $n OFFSET 2 * $n",
    ] {
        assert_eq!(prepare(statement), Ok(()), "{statement}");
    }
}
