//! Who gets in, and what becomes of bad requests.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use nosqlsh::internal::limits;
use nosqlsh::internal::wire::request::{SystemRequest, WriteMultipleRequest};
use nosqlsh::internal::wire::{self, Bytes, ErrorCode, Opcode, response};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::client::{Server, nosqlsh, put, query};

const TABLE: &str = "CREATE TABLE t (k INTEGER, r RECORD(a ARRAY(LONG)), j JSON, PRIMARY KEY (k))";

#[test]
fn a_web_page_cannot_reach_the_database() {
    let (server, mut client) = Server::with_schema(&[TABLE]);
    let drop_table = SystemRequest { statement: Bytes("DROP TABLE t".into()) };
    let body = client.encode(Opcode::SystemRequest, &drop_table);
    let send = |headers: &str| {
        let head = format!("POST /V2/nosql/data HTTP/1.1\n{headers}");
        server.connect().exchange(&head, &body).unwrap()
    };
    for headers in [
        "Host: rebound.example:8080",
        "Host: localhost.example",
        "Host: 127.0.0.1\nOrigin: http://page.example",
    ] {
        assert_eq!(send(&format!("{headers}\nx-nosql-request-id: 1")).0, 403, "{headers}");
    }
    let form =
        wire::decode_response::<response::SystemResponse>(&send("Host: [::1]:8080").1).unwrap();
    assert_eq!(form.unwrap_err().code, ErrorCode::BadMessage);
    assert_eq!(client.sql("SELECT count(*) AS c FROM t"), r#"{"c":0}"#);
}

/// Only root can be a second user, so for anyone else the unit test of `server::peer` stands alone.
#[cfg(target_os = "linux")]
#[test]
fn a_file_is_served_to_other_users_only_on_request() {
    use std::os::unix::process::CommandExt;

    if !rustix::process::geteuid().is_root() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (file, program) = (folder.path().join("db"), folder.path().join("nosqlsh"));
    std::fs::copy(env!("CARGO_BIN_EXE_nosqlsh"), &program).unwrap();
    let open_to_all = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(&folder, open_to_all).unwrap();
    let ask_as = |user: u32, options: &[&str]| {
        let server = Server::start(&[&[file.to_str().unwrap()], options].concat());
        let url = format!("http://{}", server.address);
        let mut shell = Command::new(&program);
        shell.uid(user).args(["--endpoint", &url, "-c", "SHOW TABLES"]).output().unwrap()
    };
    let refused = ask_as(4321, &[]);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("you are user 4321"), "{refused:?}");
    assert!(ask_as(4321, &["--insecure"]).status.success());
    std::os::unix::fs::chown(&file, Some(4321), None).unwrap();
    assert!(ask_as(4321, &[]).status.success());
}

#[test]
fn idle_connections_and_stalled_uploads_keep_nobody_waiting() {
    // With so few files, the server has room for 32 connections.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 128 && exec "$0" "$@""#, env!("CARGO_BIN_EXE_nosqlsh")]);
    let server = Server::start_with(limited, &[":memory:"]);
    let connect = || TcpStream::connect(&server.address).unwrap();
    let _idle: Vec<_> = (0..100).map(|_| connect()).collect();
    let head = format!(
        "POST /V2/nosql/data HTTP/1.1\r\nHost: localhost\r\nx-nosql-request-id: 1\r\n\
         Content-Length: {}\r\n\r\nstart",
        limits::REQUEST_BYTES
    );
    let mut stalled: Vec<_> = (0..40).map(|_| connect()).collect();
    stalled.iter_mut().for_each(|stream| drop(stream.write_all(head.as_bytes())));

    let mut client = server.connect();
    client.ddl(TABLE);
    client.write(&put(&format!(r#"{{"k":1,"j":"{}"}}"#, "x".repeat(1 << 20)))).unwrap();
    assert_eq!(client.sql("SELECT length(t.j) AS n FROM t"), r#"{"n":1048576}"#);
}

#[test]
fn unsafe_settings_are_refused_before_it_listens() {
    for (arguments, reason) in
        [(["--host", "0.0.0.0"], "needs TLS and a user"), (["--user", "ann"], "a login needs TLS")]
    {
        let mut command = nosqlsh();
        command.args(["serve", ":memory:", "--port", "0"]).args(arguments);
        let output = command.env("NOSQLSH_PASSWORD", "secret").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{output:?}");
    }
}

#[test]
fn a_body_past_the_limit_is_refused_and_the_connection_lives() {
    let (_server, mut client) = Server::with_schema(&[TABLE]);
    let refusal =
        client.post::<response::GetResponse>(&vec![0; limits::REQUEST_BYTES + 1]).unwrap();
    assert_eq!(refusal.unwrap_err().code, ErrorCode::RequestTooLarge);
    assert_eq!(client.get(r#"{"k":1}"#), None);
}

#[test]
fn every_damaged_request_gets_an_answer() {
    let (_server, client) = Server::with_schema(&[TABLE]);
    let row = put(r#"{"k":1,"r":{"a":[300,-300]},"j":{"n":1e400,"s":["x",null]}}"#);
    let batch = WriteMultipleRequest { operations: vec![row.clone()], ..Default::default() };
    let bodies = [
        client.encode(Opcode::Put, &row),
        client.encode(Opcode::WriteMultiple, &batch),
        client.encode(Opcode::Query, &query("SELECT t.j.s[0] FROM t")),
    ];
    let client = std::cell::RefCell::new(client);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 1000,
        failure_persistence: None,
        ..Default::default()
    };
    let damage = (prop::sample::select(bodies.to_vec()), any::<prop::sample::Index>(), any::<u8>());
    let outcome = TestRunner::new(config).run(&damage, |(mut body, position, byte)| {
        *position.get_mut(&mut body) = byte;
        let code =
            client.borrow_mut().post::<response::GetResponse>(&body)?.err().map(|it| it.code);
        prop_assert!(!matches!(code, Some(ErrorCode::Unknown | ErrorCode::Unavailable)));
        Ok(())
    });
    outcome.unwrap();
}
