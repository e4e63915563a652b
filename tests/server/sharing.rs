//! Working beside other requests and other processes.

use std::thread;

use nosqlsh::Connection;
use nosqlsh::internal::wire::ErrorCode;
use rustix::process::Signal;

use crate::client::{Server, endless_query, file_in, nosqlsh, put, query};

const TABLE: &str = "CREATE TABLE t (k INTEGER, PRIMARY KEY (k))";

#[test]
fn long_queries_delay_nobody() {
    let (server, mut client) = Server::with_schema(&[TABLE]);
    let endless = endless_query(&mut client);
    let running = [(); 3].map(|()| {
        let (mut client, endless) = (server.connect(), endless.clone());
        let body = client.encode(nosqlsh::internal::wire::Opcode::Query, &endless);
        thread::spawn(move || {
            client.post::<nosqlsh::internal::wire::response::QueryResponse>(&body).is_err()
        })
    });
    for k in 0..20 {
        let row = format!(r#"{{"k":{k}}}"#);
        client.write(&put(&row)).unwrap();
        assert!(client.get(&row).is_some());
        assert_eq!(client.sql("SELECT max(k) AS k FROM t"), row);
    }
    assert!(running.iter().all(|query| !query.is_finished()));
    assert_eq!(server.stop(Signal::TERM).code(), Some(0));
    assert!(running.into_iter().all(|query| query.join().unwrap()));
}

#[test]
fn a_transaction_elsewhere_delays_only_writers() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder, "db");
    let server = Server::start(&[&file]);
    let mut client = server.connect();
    client.ddl(TABLE);
    let mut other = Connection::open(&file);
    let mut transaction = other.transaction().unwrap();
    transaction.execute("INSERT INTO t VALUES (1)").unwrap();

    client.timeout_millis = 50;
    assert_eq!(client.write(&put(r#"{"k":2}"#)).unwrap_err().code, ErrorCode::Timeout);
    let insert = client.batch(&mut query("INSERT INTO t VALUES (3)"));
    assert_eq!(insert.unwrap_err().code, ErrorCode::Timeout);
    client.timeout_millis = 60_000;
    assert_eq!(client.get(r#"{"k":1}"#), None);
    assert_eq!(client.sql("SELECT * FROM t"), "");
    client.ddl("DESCRIBE TABLE t");

    transaction.commit().unwrap();
    client.write(&put(r#"{"k":4}"#)).unwrap();
    assert_eq!(client.sql("SELECT * FROM t"), r#"{"k":1} {"k":4}"#);
}

#[test]
fn servers_and_shells_see_each_others_rows_and_schema() {
    let folder = tempfile::tempdir().unwrap();
    let (file, copy) = (file_in(&folder, "db"), file_in(&folder, "copy"));
    let servers = [(); 2].map(|()| Server::start(&[&file]));
    let [mut first, mut second] = servers.each_ref().map(Server::connect);
    let shell = |file: &str, script: &str| {
        let output = nosqlsh().args([file, "-q", "-c", script]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    first.ddl(TABLE);
    second.write(&put(r#"{"k":1}"#)).unwrap();
    assert_eq!(first.sql("SELECT * FROM t"), r#"{"k":1}"#);

    shell(
        &file,
        "ALTER TABLE t (ADD v STRING); CREATE INDEX by_v ON t (v); UPSERT INTO t VALUES (1, 'a')",
    );
    assert_eq!(first.sql("SELECT * FROM t"), r#"{"k":1,"v":"a"}"#);
    second.write(&put(r#"{"k":2,"v":"b"}"#)).unwrap();
    shell(&file, &format!("verify\nbackup {copy}"));
    for file in [&file, &copy] {
        assert_eq!(shell(file, "SELECT k FROM t WHERE v = 'b'"), "{\"k\":2}\n");
    }
}
