//! The shell, `copy` and `diff` on a simulator of the cloud, for which `serve --cloud` stands in.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nosqlsh::internal::wire::{ErrorCode, Failure, Opcode};

use crate::{Folder, assert_says, proxy};

const TABLES: &str = "
CREATE TABLE t (g INTEGER, k INTEGER, v INTEGER, PRIMARY KEY(SHARD(g), k));
CREATE TABLE t.c (n INTEGER, PRIMARY KEY(n));
CREATE INDEX by_v ON t(v);
";

#[test]
fn a_table_gets_only_the_limits_that_the_user_gives() {
    let folder = Folder::new();
    let server = folder.serve(&["--cloud"]);
    let run = |script: &str| folder.run(&["--endpoint", &server.url, "--cloud", "-c", script]);
    assert_says(&run(TABLES).unwrap_err(), "first type: limits -read N -write N -storage GB");
    assert_says(&folder.sql(&server.url, "SHOW TABLES").unwrap_err(), "simulator --cloud");

    run(&format!("limits -read 30 -write 20 -storage 1{TABLES}")).unwrap();
    assert_eq!(
        run("limits t.c\nlimits t -on-demand -storage 2\nlimits\nSHOW TABLES").unwrap(),
        "Limits of t: 30 read and 20 write units a second, 1 GB\n\
         Limits of t: units on demand, 2 GB\n\
         Limits of new tables: none\n\
         tables\n  t\n  t.c\n"
    );
    assert_says(&run("limits t.c -on-demand -storage 2").unwrap_err(), "shares the limits of t");
    assert_says(&run("CREATE NAMESPACE n").unwrap_err(), "Namespaces are not supported");
    assert_says(&run("DROP TABLE t.c; DROP TABLE IF EXISTS t.c").unwrap(), "did not require");
}

#[test]
fn a_file_prices_a_script_as_the_server_does() {
    let folder = Folder::new();
    let server = folder.serve(&["--cloud"]);
    let script = format!(
        "consistency ABSOLUTE{TABLES}INSERT INTO t VALUES (1, 1, 1); UPSERT INTO t VALUES (1, 2, 1);
         SELECT count(*) FROM t; UPDATE t SET v = 2 WHERE g = 1; DELETE FROM t WHERE v = 2"
    );
    let [local, remote] = [":memory:", &server.url]
        .map(|place| folder.run(&[place, "--cloud", "--limits", "900,900,1", "-c", &script]));
    assert_eq!(local, remote);
    assert!(local.unwrap().ends_with("Total cost: 28 read units, 16 write units\n"));
}

#[test]
fn copy_keeps_within_the_units_and_diff_sees_no_difference() {
    let folder = Folder::new();
    let server = folder.serve(&["--cloud"]);
    let rows: String = (0..130).map(|k| format!("INSERT INTO t VALUES (1, {k}, {k});")).collect();
    folder.sql("shop.redb", &format!("{TABLES}{rows}")).unwrap();
    let (behind, throttled) = (server.url.clone(), Arc::new(AtomicUsize::new(0)));
    let count = Arc::clone(&throttled);
    let url = proxy::start(move |body| {
        let answer = proxy::forward(&behind, body);
        let is_throttled = answer.windows(7).any(|it| it == b"used up");
        count.fetch_add(is_throttled.into(), Ordering::Relaxed);
        Some(answer)
    });

    let copy = ["copy", "shop.redb", &url, "--cloud"];
    assert_says(&folder.run(&copy).unwrap_err(), "--limits READ,WRITE,GB");
    let copied = folder.run(&[&copy[..], &["--limits", "900,50,1"]].concat()).unwrap();
    assert_says(&copied, "t: 130 rows in the source, 130 in the target");
    // A busy machine may deliver a few requests late, and so together. Without pacing, most fail.
    assert!(throttled.load(Ordering::Relaxed) < 5);
    assert_eq!(folder.run(&["diff", "shop.redb", &url, "--cloud"]).unwrap(), "");
}

#[test]
fn an_import_is_checked_first_and_outlasts_throttling() {
    let folder = Folder::new();
    let server = folder.serve(&["--cloud"]);
    let (behind, writes) = (server.url.clone(), AtomicUsize::new(0));
    let url = proxy::start(move |body| {
        let is_write = proxy::opcode(body) == Opcode::WriteMultiple;
        match is_write && writes.fetch_add(1, Ordering::Relaxed) < 9 {
            true => Some(Failure::new(ErrorCode::WriteLimitExceeded, "slow down").encode()),
            false => Some(proxy::forward(&behind, body)),
        }
    });
    let run =
        |script: &str| folder.run(&[&url, "--cloud", "--limits", "on-demand,1", "-c", script]);
    run("CREATE TABLE t (g INTEGER, k STRING, PRIMARY KEY(SHARD(g), k))").unwrap();
    let rows: String = (0..120).map(|k| format!("1,k{k}\n")).collect();
    folder.write("long.csv", format!("g,k\n{rows}1,{}\n", "x".repeat(60)));
    assert_says(&run("import -table t -file long.csv").unwrap_err(), "primary key has 65 bytes");
    folder.write("rows.csv", format!("g,k\n{rows}"));
    let imported = run("timeout 50000\nimport -table t -file rows.csv").unwrap();
    assert_says(&imported, "Total cost: 0 read units, 120 write units");
}

#[test]
fn check_applies_the_quotas_unless_they_are_lifted() {
    let folder = Folder::new();
    let columns: String = (0..50).map(|n| format!("c{n} INTEGER, ")).collect();
    let tables = (0..31).map(|n| format!("CREATE TABLE t{n} (k INTEGER, PRIMARY KEY(k));\n"));
    let wide = format!("CREATE TABLE wide ({columns}k INTEGER, PRIMARY KEY(k));\n");
    folder.write("schema.sql", wide + &tables.collect::<String>());
    let errors = folder.run(&["check", "--cloud", "schema.sql"]).unwrap_err();
    assert_says(&errors, "wide would have 51 columns, and the cloud allows 50");
    assert_says(&errors, "schema.sql:32:");
    assert_eq!(errors.matches("a tenancy 30 tables").count(), 1);
    folder.run(&["check", "--cloud", "--no-quotas", "schema.sql"]).unwrap();
}
