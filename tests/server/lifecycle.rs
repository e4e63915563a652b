//! Starting and stopping.

use std::sync::mpsc;
use std::{fs, thread};

use nosqlsh::internal::wire::{Opcode, response};
use rustix::process::Signal;

use crate::client::{Server, file_in, nosqlsh, put};

const TABLE: &str = "CREATE TABLE t (k INTEGER, PRIMARY KEY (k))";

#[test]
fn every_acknowledged_write_survives_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder, "db");
    let server = Server::start(&[&file]);
    server.connect().ddl(TABLE);
    let (acknowledge, acknowledged) = mpsc::channel();
    for writer in 0..8 {
        let (mut client, acknowledge) = (server.connect(), acknowledge.clone());
        thread::spawn(move || {
            for row in (writer..).step_by(8).map(|k| format!(r#"{{"k":{k}}}"#)) {
                let Ok(done) =
                    client.post::<response::WriteResponse>(&client.encode(Opcode::Put, &put(&row)))
                else {
                    return;
                };
                acknowledge.send((row, done.unwrap().version)).unwrap();
            }
        });
    }
    drop(acknowledge);
    let mut written: Vec<_> = acknowledged.iter().take(200).collect();
    server.stop(Signal::KILL);
    written.extend(acknowledged);
    assert!(written.len() >= 200);

    let server = Server::start(&[&file]);
    let mut client = server.connect();
    let later = client.write(&put(r#"{"k":-1}"#)).unwrap().version;
    for (key, version) in written {
        assert_ne!(version, later);
        assert_eq!(client.get(&key).map(|found| found.version), version, "{key}");
    }
}

#[test]
fn it_stops_cleanly_and_touches_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let (file, script) = (file_in(&folder, "db"), file_in(&folder, "init.sql"));
    fs::write(&script, format!("{TABLE}; INSERT INTO t VALUES (7);")).unwrap();
    let neighbour = file_in(&folder, "db.server");
    fs::write(&neighbour, "mine").unwrap();
    let server = Server::start(&[&file, "--init", &script]);
    let _idle = server.connect();
    let select = || nosqlsh().args([&file, "-q", "-c", "SELECT k FROM t"]).output().unwrap();

    assert_eq!(server.stop(Signal::TERM).code(), Some(0));
    assert_eq!(select().stdout, b"{\"k\":7}\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    assert_eq!(fs::read(&neighbour).unwrap(), b"mine");
}

#[test]
fn a_failed_script_keeps_it_from_starting() {
    let folder = tempfile::tempdir().unwrap();
    let script = file_in(&folder, "init.sql");
    fs::write(&script, "SELECT * FROM missing;").unwrap();
    let output =
        nosqlsh().args(["serve", ":memory:", "--port", "0", "--init", &script]).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("missing"));
}
