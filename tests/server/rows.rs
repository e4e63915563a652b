//! Gets, puts and deletes.

use nosqlsh::internal::wire::request::{
    FieldRange, MultiDeleteRequest, QueryRequest, RangeEnd, WriteMultipleRequest, WriteRequest,
};
use nosqlsh::internal::wire::{Bytes, ErrorCode, Failure, Opcode, response};

use crate::client::{Client, Server, json, put, query};

const TABLE: &str = "CREATE TABLE t (s INTEGER, k INTEGER, v STRING, PRIMARY KEY (SHARD(s), k))";

fn write_all(
    client: &mut Client,
    operations: &[WriteRequest],
) -> Result<response::WriteMultipleResponse, Failure> {
    let request = WriteMultipleRequest { operations: operations.to_vec(), ..Default::default() };
    client.call(Opcode::WriteMultiple, &request)
}

fn delete(key: &str) -> WriteRequest {
    WriteRequest { opcode: Some(Opcode::Delete), key: json(key), ..Default::default() }
}

#[test]
fn a_version_matches_only_until_the_next_write() {
    let (_server, mut client) = Server::with_schema(&[TABLE]);
    let (row, key) = (put(r#"{"s":1,"k":1,"v":"a"}"#), r#"{"s":1,"k":1}"#);
    let first = client.write(&row).unwrap().version;
    assert_eq!(client.write(&delete(key)).unwrap().success, Some(true));
    assert_eq!(client.write(&delete(key)).unwrap().success, Some(false));
    let second = client.write(&row).unwrap().version;

    let if_version = |version: &Option<Bytes>| WriteRequest {
        opcode: Some(Opcode::PutIfVersion),
        version: version.clone(),
        return_row: true,
        ..put(r#"{"s":1,"k":1,"v":"b"}"#)
    };
    let refused = client.write(&if_version(&first)).unwrap();
    assert_eq!((refused.version, refused.existing.map(|it| it.version)), (None, second.clone()));
    let done = client.write(&if_version(&second)).unwrap();
    assert_eq!((done.version, done.existing), (client.get(key).map(|it| it.version), None));
    assert_eq!(client.sql("SELECT v FROM t"), r#"{"v":"b"}"#);
}

#[test]
fn a_batch_is_done_whole_or_not_at_all() {
    let child = "CREATE TABLE t.c (n LONG GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (n))";
    let (_server, mut client) = Server::with_schema(&[TABLE, child]);
    let parent = put(r#"{"s":1,"k":1}"#);
    let child = WriteRequest { table: Some("t.c".into()), ..parent.clone() };
    let absent = WriteRequest { abort_if_unmet: Some(true), ..delete(r#"{"s":1,"k":2}"#) };

    let aborted = write_all(&mut client, &[parent.clone(), child.clone(), absent]).unwrap();
    assert_eq!(aborted.aborted.unwrap().position, 2);
    for bad in [r#"{"s":2,"k":1}"#, r#"{"s":1,"k":1}"#, r#"{"s":1,"k":2,"v":3}"#] {
        let refusal = write_all(&mut client, &[parent.clone(), child.clone(), put(bad)]);
        assert_eq!(refusal.unwrap_err().code, ErrorCode::IllegalArgument, "{bad}");
    }
    assert_eq!(client.sql("SELECT * FROM t") + &client.sql("SELECT * FROM t.c"), "");

    let results = write_all(&mut client, &[child.clone(), parent, child]).unwrap().results;
    let generated = results.iter().map(|it| it.generated.as_ref().and_then(|it| it.get().as_i64()));
    assert_eq!(Vec::from_iter(generated), [Some(1), None, Some(2)]);
    assert_eq!(client.sql("SELECT n FROM t.c"), r#"{"n":1} {"n":2}"#);
}

#[test]
fn a_range_is_deleted_in_parts_with_its_index_entries() {
    let (_server, mut client) = Server::with_schema(&[TABLE, "CREATE INDEX by_v ON t (v)"]);
    for (s, k) in [(1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (2, 3)] {
        client.write(&put(&format!(r#"{{"s":{s},"k":{k},"v":"x"}}"#))).unwrap();
    }
    let end = |value, is_inclusive| Some(RangeEnd { value: json(value), is_inclusive });
    let range = FieldRange { column: "K".into(), start: end("1", false), end: end("4", true) };
    let mut request = MultiDeleteRequest {
        key: json(r#"{"s":1}"#),
        range: Some(range),
        max_write_kb: 2,
        ..Default::default()
    };
    for (deleted, continues) in [(2, true), (1, false)] {
        let done: response::MultiDeleteResponse =
            client.call(Opcode::MultiDelete, &request).unwrap();
        assert_eq!((done.deleted, done.continuation.is_some()), (deleted, continues));
        request.continuation = done.continuation;
    }
    let left = client.sql("SELECT /*+ FORCE_INDEX(t by_v) */ k FROM t WHERE v = 'x'");
    assert_eq!(left, r#"{"k":1} {"k":5} {"k":3}"#);

    for (start, end) in [(end("5", true), end("1", true)), (end("5", true), end("5", false))] {
        request.range = Some(FieldRange { column: "k".into(), start, end });
        let refusal = client.call::<response::MultiDeleteResponse>(Opcode::MultiDelete, &request);
        assert!(refusal.unwrap_err().message.contains("must come before its end"));
    }
    for key in ["{}", r#"{"k":1}"#, r#"{"s":1,"k":null}"#, r#"{"s":1,"S":2}"#] {
        let request = MultiDeleteRequest { key: json(key), ..Default::default() };
        let refusal = client.call::<response::MultiDeleteResponse>(Opcode::MultiDelete, &request);
        assert_eq!(refusal.unwrap_err().code, ErrorCode::IllegalArgument, "{key}");
    }
}

#[test]
fn a_value_may_stand_for_one_of_another_type_if_nothing_is_lost() {
    let table = "CREATE TABLE t (k INTEGER, l LONG, b BOOLEAN, at TIMESTAMP(0), \
                 r RECORD(x INTEGER, y STRING), PRIMARY KEY (k))";
    let (_server, mut client) = Server::with_schema(&[table]);
    let row = r#"{"k":1.0,"l":9.223372036854776E18,"b":"true","at":1000,"r":[2.0,"y"],"other":0}"#;
    client.write(&put(row)).unwrap();
    assert_eq!(
        client.get(r#"{"k":"1"}"#).unwrap().row.unwrap().0.to_string(),
        r#"{"k":1,"l":9223372036854775807,"b":true,"at":"1970-01-01T00:00:01Z","r":{"x":2,"y":"y"}}"#
    );
    let exact = |row| WriteRequest { exact_match: Some(true), ..put(row) };
    let lossy =
        [r#"{"k":1.5}"#, r#"{"k":1,"l":1e19}"#, r#"{"k":1,"b":"yes"}"#, r#"{"k":1,"r":[2]}"#];
    for write in lossy.map(put).into_iter().chain([exact(row)]) {
        assert_eq!(client.write(&write).unwrap_err().code, ErrorCode::IllegalArgument, "{write:?}");
    }
    client.write(&exact(r#"{"k":1,"r":{"x":1}}"#)).unwrap();
}

#[test]
fn a_row_keeps_its_expiry_unless_the_put_says_otherwise() {
    let table = "CREATE TABLE t (k INTEGER, PRIMARY KEY (k)) USING TTL 5 HOURS";
    let (_server, mut client) = Server::with_schema(&[table]);
    let mut hours_after = |ttl: Option<&str>, update_ttl| {
        client
            .write(&WriteRequest { ttl: ttl.map(Into::into), update_ttl, ..put(r#"{"k":1}"#) })
            .unwrap();
        let found = client.get(r#"{"k":1}"#).unwrap();
        (found.expires > 0).then(|| (found.expires - found.modified + 1_000_000) / 36_000_000 * 10)
    };
    assert_eq!(hours_after(Some("100 HOURS"), None), Some(100));
    assert_eq!(hours_after(Some("200 HOURS"), None), Some(100));
    assert_eq!(hours_after(None, Some(true)), Some(0));
    assert_eq!(hours_after(Some("0 DAYS"), Some(true)), None);
}

#[test]
fn a_put_leaves_counters_as_they_are() {
    let table = "CREATE TABLE t (k INTEGER, c INTEGER AS MR_COUNTER, \
                 j JSON(n AS LONG MR_COUNTER), PRIMARY KEY (k)) IN REGIONS far";
    let ddl = ["SET LOCAL REGION here", "CREATE REGION far", table];
    let (_server, mut client) = Server::with_schema(&ddl);
    let row = put(r#"{"k":1,"c":50,"j":{"n":50}}"#);
    client.write(&row).unwrap();
    client.sql("UPDATE t SET c = c + 2, t.j.n = t.j.n + 3 WHERE k = 1");
    client.write(&row).unwrap();
    assert_eq!(client.sql("SELECT * FROM t"), r#"{"k":1,"c":2,"j":{"n":3}}"#);
}

#[test]
fn a_put_with_a_generated_key_replaces_no_row() {
    let table =
        "CREATE TABLE t (k INTEGER GENERATED BY DEFAULT AS IDENTITY, v STRING, PRIMARY KEY (k))";
    let (_server, mut client) = Server::with_schema(&[table]);
    client.write(&put(r#"{"k":1,"v":"given"}"#)).unwrap();
    let refusal = client.write(&put(r#"{"v":"generated"}"#)).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::IllegalArgument);
    assert_eq!(client.sql("SELECT * FROM t"), r#"{"k":1,"v":"given"}"#);
}

#[test]
fn a_whole_row_serves_as_its_key() {
    let (_server, mut client) = Server::with_schema(&[TABLE]);
    let row = |k| format!(r#"{{"s":1,"k":{k},"v":7,"unknown":[]}}"#);
    for k in 1..=4 {
        client.write(&put(&format!(r#"{{"s":1,"k":{k}}}"#))).unwrap();
    }
    assert!(client.get(&row(1)).is_some());
    client.write(&delete(&row(1))).unwrap();
    write_all(&mut client, &[delete(&row(2))]).unwrap();
    let request = MultiDeleteRequest { key: json(&row(3)), ..Default::default() };
    client.call::<response::MultiDeleteResponse>(Opcode::MultiDelete, &request).unwrap();
    assert_eq!(client.sql("SELECT k FROM t"), r#"{"k":4}"#);
}

#[test]
fn values_that_the_proxy_refuses_are_refused() {
    let table = "CREATE TABLE t (k INTEGER, id LONG GENERATED ALWAYS AS IDENTITY, f FLOAT, \
                 d ARRAY(DOUBLE), at TIMESTAMP(3), PRIMARY KEY (k))";
    let (_server, mut client) = Server::with_schema(&[table]);
    client
        .write(&put(
            r#"{"k":1,"f":16777216,"d":[9007199254740992,4.9E-324],"at":"2019-05-02T10:23"}"#,
        ))
        .unwrap();
    for (field, reason) in [
        (r#""f":16777217"#, "exactly"),
        (r#""d":[9007199254740993]"#, "exactly"),
        (r#""f":18446744073709551615"#, "exactly"),
        (r#""at":"2019-05-02 10:23:42.123""#, "2019-05-02 10"),
        (r#""id":null"#, "GENERATED ALWAYS"),
        (r#""ID":1"#, "GENERATED ALWAYS"),
    ] {
        let row = put(&format!(r#"{{"k":1,{field}}}"#));
        let refusal =
            client.write(&WriteRequest { opcode: Some(Opcode::PutIfPresent), ..row }).unwrap_err();
        assert!(refusal.message.contains(reason), "{field}: {refusal:?}");
    }
}

#[test]
fn a_json_collection_takes_no_timestamp_and_no_bytes() {
    let (_server, mut client) = Server::with_schema(&[
        "CREATE TABLE t (k INTEGER, PRIMARY KEY (k)) AS JSON COLLECTION",
        "CREATE TABLE typed (k INTEGER, at ARRAY(TIMESTAMP(0)), b BINARY, PRIMARY KEY (k))",
    ]);
    client.sql("INSERT INTO typed VALUES (1, ['2020-01-01'], 'YWI=')");
    for column in ["at", "b"] {
        let select = query(&format!("SELECT k, {column} FROM typed"));
        let rows = client.call::<response::QueryResponse>(Opcode::Query, &select).unwrap().rows;
        let row = rows.unwrap().pop().map(|row| row.0);
        let refusal = client.write(&WriteRequest { row, ..put("{}") }).unwrap_err();
        assert!(refusal.message.contains("a JSON collection cannot hold"), "{refusal:?}");
    }
}

#[test]
fn a_row_keeps_its_creation_time_and_the_metadata_of_its_last_write() {
    let (_server, mut client) = Server::with_schema(&[TABLE]);
    let key = r#"{"s":1,"k":1}"#;
    let by = |name: &str| Some(format!(r#"{{"by": "{name}"}}"#));
    client.write(&WriteRequest { metadata: by("put"), ..put(key) }).unwrap();
    let first = client.get(key).unwrap();
    assert_eq!((first.created, first.metadata), (first.modified, by("put")));

    for statement in ["UPDATE t SET v = 'a' WHERE s = 1", "UPSERT INTO t VALUES (1, 1, 'b')"] {
        client.batches(QueryRequest { metadata: by(statement), ..query(statement) });
        assert_eq!(client.get(key).unwrap().metadata, by(statement));
    }
    let replaced =
        client.write(&WriteRequest { return_row: true, ..put(key) }).unwrap().existing.unwrap();
    assert!(replaced.created == first.created && replaced.metadata.is_some());
    let last = client.get(key).unwrap();
    assert_eq!((last.created, last.metadata), (first.created, None));

    let refusal =
        client.write(&WriteRequest { metadata: Some("{".into()), ..put(key) }).unwrap_err();
    assert!(refusal.message.contains("last-write metadata"), "{refusal:?}");
}

#[test]
fn an_index_follows_the_metadata_of_the_last_write() {
    let index =
        "CREATE INDEX by_writer ON t (row_metadata().by AS STRING, row_metadata().to[] AS LONG)";
    let (_server, mut client) = Server::with_schema(&[TABLE, index]);
    let write = |k: u32, metadata: &str| WriteRequest {
        metadata: Some(metadata.into()),
        ..put(&format!(r#"{{"s":1,"k":{k}}}"#))
    };
    client.write(&write(1, r#"{"by": "ann", "to": [1, 2]}"#)).unwrap();
    client.write(&write(2, r#"{"by": "ann"}"#)).unwrap();
    client.write(&write(2, r#"{"by": "bob"}"#)).unwrap();
    client.write(&put(r#"{"s":1,"k":3}"#)).unwrap();
    let update = query("UPDATE t SET v = 'a' WHERE s = 1 AND k = 3");
    client.batches(QueryRequest { metadata: Some(r#"{"by": "ann", "to": 2}"#.into()), ..update });

    let select = "SELECT /*+ FORCE_INDEX(t by_writer) */ k FROM t $t WHERE";
    let mut keys = |condition: &str| {
        client
            .sql(&format!("{select} {condition} ORDER BY k"))
            .replace(['{', '}', '"', 'k', ':'], "")
    };
    assert_eq!(keys("last_write_metadata($t).by = 'bob'"), "2");
    assert_eq!(keys("row_metadata($t).by = 'ann' AND row_metadata($t).to[] =any 2"), "1 3");
    let refusal = client.write(&write(4, r#"{"by": 7}"#)).unwrap_err();
    assert!(refusal.message.contains("row_metadata().by is indexed as STRING"), "{refusal:?}");
}
