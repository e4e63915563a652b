//! What the client does when a proxy fails, is slow, or is of another version.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use nosqlsh::ErrorKind;
use nosqlsh::internal::backend::{Backend, Policy};
use nosqlsh::internal::wire::{self, ErrorCode, Failure, Opcode, request};

use crate::{Folder, SAMPLE, Server, assert_says, connect, proxy};

const TABLE: &str = "CREATE TABLE t (k INTEGER, PRIMARY KEY(k))";

fn with_table() -> (Folder, Server) {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    folder.sql(&server.url, TABLE).unwrap();
    (folder, server)
}

/// A proxy before `server` that fails the first two requests with `opcode`: by refusing with
/// `code`, or else by hanging up. Returns its URL, and how many such requests it has seen.
fn flaky(server: &Server, opcode: Opcode, code: Option<ErrorCode>) -> (String, Arc<AtomicUsize>) {
    let (url, seen) = (server.url.clone(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&seen);
    let url = proxy::start(move |body| {
        if proxy::opcode(body) == opcode && counter.fetch_add(1, Ordering::SeqCst) < 2 {
            return code.map(|code| Failure::new(code, "trouble").encode());
        }
        Some(proxy::forward(&url, body))
    });
    (url, seen)
}

#[test]
fn only_what_is_safe_is_sent_again() {
    use ErrorCode::{
        IllegalState, ReadLimitExceeded, ServerError, TableNotReady, Timeout, Unavailable, Unknown,
        WriteLimitExceeded,
    };
    use Opcode::{Put, Query, SystemRequest};
    let (folder, server) = with_table();
    let (select, insert) = ("SELECT * FROM t", "UPSERT INTO t VALUES (1)");
    let put = "put -table t -json '{\"k\": 1}'";
    for (script, opcode, code, sent) in [
        (select, Query, None, 3),
        (select, Query, Some(ServerError), 3),
        (select, Query, Some(IllegalState), 1),
        (insert, Query, Some(Unavailable), 3),
        (select, Query, Some(ReadLimitExceeded), 3),
        (insert, Query, Some(WriteLimitExceeded), 3),
        (insert, Query, Some(TableNotReady), 3),
        (insert, Query, Some(IllegalState), 1),
        (put, Put, Some(Unknown), 1),
        (insert, Query, None, 1),
        (insert, Query, Some(Timeout), 1),
        ("DROP TABLE t", SystemRequest, Some(ServerError), 1),
        (put, Put, None, 3),
    ] {
        let (url, seen) = flaky(&server, opcode, code);
        let printed = folder.sql(&url, &format!("timeout 60000\n{script}"));
        assert_eq!(
            (seen.load(Ordering::SeqCst), printed.is_ok()),
            (sent, sent > 1),
            "{script} {code:?}"
        );
        if sent == 1 && script != select {
            let doubt = if script == put { "perhaps written" } else { "may have carried it out" };
            assert_says(&printed.unwrap_err(), doubt);
        }
    }
}

#[test]
fn a_write_waits_for_a_proxy_that_restarts() {
    let (folder, server) = with_table();
    let cluster: &mut dyn Backend = &mut connect(&server.url);
    cluster.set_policy(Policy { timeout: Duration::from_secs(60), ..Policy::default() });
    let port = server.url.rsplit(':').next().unwrap().to_owned();
    drop(server);
    folder.write("init.sql", TABLE);
    let restart = thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        folder.serve_at(&port, &["--init", "init.sql"])
    });
    let row = nosqlsh::OwnedValue::from_json(r#"{"k":1}"#).unwrap();
    assert_eq!(cluster.put("t", row.get()), Ok(false));
    drop(restart.join());
}

#[test]
fn an_older_proxy_gets_an_older_version_of_plans() {
    let (folder, server) = with_table();
    let (url, _) = flaky(&server, Opcode::Prepare, Some(ErrorCode::UnsupportedQueryVersion));
    assert_eq!(folder.sql(&url, "SELECT count(*) AS n FROM t").unwrap(), "{\"n\":0}\n");
}

#[test]
fn settings_and_statements_that_we_cannot_parse_reach_the_proxy() {
    let (folder, server) = with_table();
    let (url, seen) = (server.url.clone(), Arc::new(Mutex::new(None)));
    let noted = Arc::clone(&seen);
    let url = proxy::start(move |body| {
        let received = wire::decode_request(body).unwrap();
        if proxy::opcode(body) == Opcode::Prepare {
            let mut prepare: request::PrepareRequest = received.payload().unwrap();
            prepare.statement = prepare.statement.replace("OF THE FUTURE", "");
            return Some(proxy::forward(&url, &wire::encode_request(&received.header, &prepare)));
        }
        let query: request::QueryRequest = received.payload().unwrap();
        let terms =
            (received.header.timeout_millis, query.consistency.map(|it| it.kind), query.durability);
        *noted.lock().unwrap() = Some(terms);
        Some(proxy::forward(&url, body))
    });
    folder.sql(&url, "SELECT * FROM t OF THE FUTURE").unwrap();
    assert_eq!(*seen.lock().unwrap(), Some((5000, Some(0), Some(0b11_10_01))));
    let settings = "timeout 7000\nconsistency NONE_REQUIRED\ndurability COMMIT_WRITE_NO_SYNC\n";
    folder.sql(&url, &format!("{settings}SELECT * FROM t")).unwrap();
    assert_eq!(*seen.lock().unwrap(), Some((7000, Some(1), Some(0b11_10_11))));
}

#[test]
fn a_silent_proxy_is_left_at_the_timeout_or_when_cancelled() {
    let (folder, server) = with_table();
    let url = server.url.clone();
    let url = proxy::start(move |body| {
        while proxy::opcode(body) == Opcode::Query {
            thread::park();
        }
        Some(proxy::forward(&url, body))
    });
    assert_says(
        &folder.sql(&url, "timeout 100\nSELECT * FROM t").unwrap_err(),
        "no answer in time",
    );

    let cluster: &mut dyn Backend = &mut connect(&url);
    let (canceller, began) = (cluster.canceller(), Instant::now());
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        canceller.cancel();
    });
    assert_eq!(cluster.single_value("SELECT * FROM t").unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(began.elapsed() < Duration::from_secs(4));
}

/// A proxy before `server` that refuses to put a row which `is_refused` picks.
fn refusing(server: &Server, is_refused: fn(&str) -> bool) -> String {
    let url = server.url.clone();
    proxy::start(move |body| {
        let put: request::WriteRequest = wire::decode_request(body).unwrap().payload().unwrap();
        if put.row.is_some_and(|row| is_refused(&row.to_string())) {
            return Some(Failure::new(ErrorCode::RowTooLarge, "too large").encode());
        }
        Some(proxy::forward(&url, body))
    })
}

#[test]
fn a_failed_import_says_exactly_what_it_wrote() {
    let (folder, server) = with_table();
    folder.write(
        "rows.json",
        (1..=500).rev().map(|k| format!("{{\"k\": {k}}}\n")).collect::<String>(),
    );
    let url = refusing(&server, |row| row == "{\"k\":40}");
    let printed = folder.sql(&url, "timeout 60000\nimport -table t -file rows.json").unwrap_err();
    let last = folder.sql(&server.url, "SELECT max(k) AS k FROM t").unwrap();
    let last: u32 = last.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap();
    let count = folder.sql(&server.url, "SELECT count(*) AS n FROM t").unwrap();
    assert_eq!(count, format!("{{\"n\":{}}}\n", last - 1));
    assert_says(&printed, &format!("t got {} rows", last - 1));
    assert_says(&printed, &format!("all up to {{\"k\":{last}}}, except"));
    assert_says(&printed, "{\"k\":40}: not written");
}

#[test]
fn a_copy_that_was_cut_short_is_finished_by_the_next() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    folder.sql("db", SAMPLE).unwrap();
    let url = refusing(&server, |row| row.contains("Oslo"));
    assert_says(&folder.run(&["copy", "db", &url]).unwrap_err(), "cannot copy shop:orders");
    assert_says(&folder.run(&["copy", "db", &server.url]).unwrap(), "(1 copied, 2 there already)");
    assert_eq!(folder.sql(&server.url, "dump"), folder.sql("db", "dump"));
}
