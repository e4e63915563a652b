//! `serve --cloud`: units, limits, tags, throttling and usage.

use nosqlsh::internal::wire::cloud::{Consumed, Limits, Metered, UsageRequest, UsageResponse};
use nosqlsh::internal::wire::request::{self, TableRequest};
use nosqlsh::internal::wire::{self, ErrorCode, Failure, Opcode, Wire, response};

use crate::client::{Client, Server, json, put, query};

const TABLE: &str = "CREATE TABLE t (g INTEGER, k INTEGER, s STRING, PRIMARY KEY(SHARD(g), k))";

fn limits(read_units: i32, write_units: i32) -> Option<Limits> {
    Some(Limits { read_units, write_units, storage_gb: 1, mode: Some(1) })
}

fn ddl(
    client: &mut Client,
    sql: &str,
    limits: Option<Limits>,
) -> Result<response::TableResponse, Failure> {
    let request = TableRequest { statement: Some(sql.into()), limits, ..Default::default() };
    client.call(Opcode::TableRequest, &request)
}

fn start(table_limits: Option<Limits>) -> (Server, Client) {
    let server = Server::start(&[":memory:", "--cloud"]);
    let mut client = server.connect();
    ddl(&mut client, TABLE, table_limits).unwrap();
    (server, client)
}

fn row(k: usize, characters: usize) -> request::WriteRequest {
    put(&format!(r#"{{"g":1,"k":{k},"s":"{}"}}"#, "x".repeat(characters)))
}

/// The KB read, the read units and the write units of a request.
fn cost(client: &mut Client, opcode: Opcode, request: &impl Wire) -> [i32; 3] {
    let consumed = client.call::<Metered>(opcode, request).unwrap().consumed.unwrap();
    [consumed.read_kb, consumed.read_units, consumed.write_kb]
}

fn code(client: &mut Client, opcode: Opcode, request: &impl Wire) -> i32 {
    client.call::<Metered>(opcode, request).unwrap_err().code.number()
}

#[test]
fn each_reply_has_the_simulators_units() {
    let (_server, mut client) = start(limits(9000, 9000));
    assert_eq!(cost(&mut client, Opcode::Put, &row(1, 930)), [0, 0, 1]);
    assert_eq!(cost(&mut client, Opcode::Put, &row(1, 931)), [0, 0, 3]);
    let returning = request::WriteRequest { return_row: true, ..row(1, 931) };
    assert_eq!(cost(&mut client, Opcode::Put, &returning), [2, 4, 4]);
    assert_eq!(cost(&mut client, Opcode::PutIfAbsent, &row(1, 0)), [1, 2, 0]);
    let key = json(r#"{"g":1,"k":1}"#);
    for (kind, units) in [(0, 4), (1, 2)] {
        let get = request::GetRequest {
            key: key.clone(),
            consistency: Some(request::Consistency { kind }),
        };
        assert_eq!(cost(&mut client, Opcode::Get, &get), [2, units, 0]);
    }
    assert_eq!(cost(&mut client, Opcode::Query, &query("SELECT * FROM t")), [4, 4, 0]);
    let prepared = client.prepare("SELECT k FROM t");
    assert_eq!(cost(&mut client, Opcode::Query, &prepared), [1, 1, 0]);

    // The put of the lower key is paid for, although it is undone.
    let aborting = request::WriteRequest {
        opcode: Some(Opcode::PutIfAbsent),
        abort_if_unmet: Some(true),
        ..row(1, 0)
    };
    let operations = vec![aborting, row(0, 0), row(2, 0)];
    let batch = request::WriteMultipleRequest { operations, ..Default::default() };
    assert_eq!(cost(&mut client, Opcode::WriteMultiple, &batch), [1, 2, 1]);
    let delete = request::WriteRequest { key, ..Default::default() };
    assert_eq!(cost(&mut client, Opcode::Delete, &delete), [1, 2, 2]);
    let range = request::MultiDeleteRequest { key: json(r#"{"g":1}"#), ..Default::default() };
    assert_eq!(cost(&mut client, Opcode::MultiDelete, &range), [1, 2, 0]);
}

/// The rows and the KB read of each batch.
fn batches(client: &mut Client, sql: &str, max_read_kb: i32) -> Vec<(usize, i32)> {
    let mut query = request::QueryRequest { max_read_kb: Some(max_read_kb), ..client.prepare(sql) };
    let mut batches = Vec::new();
    while batches.is_empty() || query.continuation.is_some() {
        let body = client.send(&client.encode(Opcode::Query, &query)).unwrap();
        let batch: response::QueryResponse = wire::decode_response(&body).unwrap().unwrap();
        let Metered { consumed } = wire::decode_response(&body).unwrap().unwrap();
        batches.push((batch.rows.unwrap().len(), consumed.map_or(0, |it: Consumed| it.read_kb)));
        query.continuation = batch.continuation;
    }
    batches
}

#[test]
fn a_batch_ends_with_the_row_that_passes_its_kb() {
    let (_server, mut client) = start(limits(9000, 9000));
    (0..10).for_each(|k| drop(client.write(&row(k, 2500)).unwrap()));
    let mut batches = |sql| batches(&mut client, sql, 10);
    assert_eq!(batches("SELECT * FROM t"), [(4, 12), (4, 12), (2, 6)]);
    assert_eq!(batches("SELECT * FROM t WHERE s = ''"), [(0, 12), (0, 12), (0, 6)]);
    assert_eq!(batches("SELECT * FROM t OFFSET 5"), [(0, 15), (4, 12), (1, 3)]);
    assert_eq!(batches("SELECT count(s) FROM t"), [(0, 10), (0, 10), (1, 10)]);
    assert_eq!(batches("SELECT k FROM t"), [(10, 10)]);
}

#[test]
fn a_limit_holds_in_each_partition() {
    let (_server, mut client) = start(limits(9000, 9000));
    for g in 0..200 {
        client.write(&put(&format!(r#"{{"g":{g},"k":1,"s":""}}"#))).unwrap();
    }
    let mut kb = |sql, max_read_kb| -> i32 {
        batches(&mut client, sql, max_read_kb).iter().map(|(_, kb)| kb).sum()
    };
    assert_eq!(kb("SELECT * FROM t LIMIT 2", 0), 20);
    assert_eq!(kb("SELECT * FROM t ORDER BY g, k LIMIT 2 OFFSET 1", 0), 30);
    assert_eq!(kb("SELECT g, count(*) FROM t GROUP BY g LIMIT 2", 0), 30);
    assert_eq!(kb("SELECT * FROM t WHERE g = 1 LIMIT 2", 0), 1);
    assert_eq!(kb("SELECT * FROM t LIMIT 0", 0), 0);
    // The SDK asks for no more after the batch that completes the result.
    assert_eq!(kb("SELECT * FROM t LIMIT 2", 10), 11);
    assert_eq!(kb("SELECT DISTINCT s FROM t LIMIT 1", 50), 51);
}

#[test]
fn refusals_have_oracles_codes() {
    let (server, mut client) = start(limits(9000, 9000));
    assert_eq!(code(&mut client, Opcode::Put, &row(1, 600_000)), 5);
    assert_eq!(code(&mut client, Opcode::Put, &row(1, 2 << 20)), 8);
    let operations = (0..51).map(|k| row(k, 0)).collect();
    let batch = request::WriteMultipleRequest { operations, ..Default::default() };
    assert_eq!(code(&mut client, Opcode::WriteMultiple, &batch), 7);
    let long = query(&format!("SELECT * FROM t WHERE s = '{}'", "x".repeat(10_240)));
    assert_eq!(code(&mut client, Opcode::Query, &long), 4);
    let greedy = request::QueryRequest { max_read_kb: Some(2049), ..query("SELECT * FROM t") };
    assert_eq!(code(&mut client, Opcode::Query, &greedy), 4);
    assert_eq!(code(&mut client, Opcode::SystemRequest, &request::SystemRequest::default()), 17);

    let mut refusal =
        |sql: &str, limits| ddl(&mut client, sql, limits).err().map(|it| it.code.number());
    let other = "CREATE TABLE u (k INTEGER, PRIMARY KEY(k))";
    assert_eq!(refusal(other, None), Some(4));
    assert_eq!(refusal(other, limits(0, 1)), Some(4));
    assert_eq!(refusal(other, limits(40_001, 1)), Some(19));
    assert_eq!(refusal("CREATE TABLE t.c (n INTEGER, PRIMARY KEY(n))", limits(1, 1)), Some(4));
    assert_eq!(refusal("ALTER TABLE t (ADD a INTEGER)", limits(1, 1)), Some(4));
    let indexes = ["s", "k", "s, k", "k, s", "s, g", "g, s"].iter().enumerate();
    let indexes = indexes.map(|(n, it)| refusal(&format!("CREATE INDEX i{n} ON t({it})"), None));
    assert_eq!(indexes.collect::<Vec<_>>(), [None, None, None, None, None, Some(16)]);
    assert_eq!(code(&mut client, Opcode::Put, &row(1, 65)), 6);

    let head = "POST /V2/nosql/data HTTP/1.1\nHost: localhost\nx-nosql-request-id: 1";
    let request = client.encode(Opcode::ListTables, &request::ListTablesRequest::default());
    let (_, body) = server.connect().exchange(head, &request).unwrap();
    let refusal = wire::decode_response::<Metered>(&body).unwrap().unwrap_err();
    assert_eq!(refusal.code, ErrorCode::InvalidAuthorization);
}

#[test]
fn limits_and_tags_outlive_ddl() {
    let (_server, mut client) = start(limits(5, 6));
    let on_demand = Limits { storage_gb: 3, mode: Some(2), ..Default::default() };
    let (limits, free_tags) = (Some(on_demand), Some(r#"{"team":"shop"}"#.to_owned()));
    let change = TableRequest { limits, free_tags: free_tags.clone(), ..Default::default() };
    client.call::<response::TableResponse>(Opcode::TableRequest, &change).unwrap();
    let table = ddl(&mut client, "ALTER TABLE t (ADD a INTEGER)", None).unwrap();
    let (read_units, write_units) = (i32::MAX - 1, i32::MAX - 1);
    let reported = Limits { read_units, write_units, storage_gb: 3, mode: Some(2) };
    assert_eq!((table.limits, table.free_tags), (Some(reported), free_tags));
}

#[test]
fn a_table_is_throttled_and_its_usage_recorded() {
    let (_server, mut client) = start(limits(100, 1));
    let mut written = 0;
    let refusal = loop {
        match client.write(&row(written, 2500)) {
            Ok(_) => written += 1,
            Err(refusal) => break refusal,
        }
    };
    assert_eq!(refusal.code, ErrorCode::WriteLimitExceeded);
    assert!(client.get(r#"{"g":1,"k":0}"#).is_some());
    let usage: UsageResponse = client.call(Opcode::TableUsage, &UsageRequest::default()).unwrap();
    let [record] = &usage.records.unwrap()[..] else { panic!("there is not one record") };
    assert_eq!((record.read_units, record.write_units), (3, 3 * written as i32));
    assert_eq!((record.read_throttles, record.write_throttles), (0, 1));
}
