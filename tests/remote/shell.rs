//! The shell on an endpoint does what it does on a file.

use crate::{Folder, SAMPLE, assert_says};

#[test]
fn statements_and_commands_print_what_they_print_on_a_file() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    folder.write("lines.csv", "id,line,item\n2,1,pin\n2,2,rod\n");
    for script in [
        SAMPLE,
        "CREATE TABLE IF NOT EXISTS unused (id INTEGER, PRIMARY KEY(id))",
        "SELECT * FROM shop:orders; SELECT * FROM notes; SELECT count(*) FROM notes",
        "mode csv\nSELECT weight, state FROM shop:orders; mode column\nSELECT * FROM notes",
        "namespace shop\nDESCRIBE TABLE orders; DESC AS JSON TABLE orders.lines; show ddl orders",
        "tree\nSHOW INDEXES ON shop:orders",
        "DECLARE $n INTEGER; SELECT n FROM notes WHERE n = $n; SELECT ? FROM notes",
        "UPDATE notes $t SET $t.m = $n WHERE topic = '' AND n = 1 RETURNING *",
        "put -table notes -json '{\"topic\": \"a\", \"n\": 2, \"new\": 1}'",
        "import -table shop:orders.lines -file lines.csv\nexport -table shop:orders.lines csv",
        "UPDATE shop:orders SET weight = 2.2 WHERE id = 2 RETURNING weight; export -table shop:orders",
        "DELETE FROM notes WHERE n = 2; dump -schema\ndump notes",
    ] {
        let run = |place: &[&str]| {
            folder.run(&[place, &["--var", "n=2", "--var", "1=\"x\"", "-c", script]].concat())
        };
        assert_eq!(run(&["--endpoint", &server.url]), Ok(run(&["db"]).unwrap()), "{script}");
    }
    assert_eq!(folder.run(&["diff", "db", &server.url]).unwrap(), "");
}

#[test]
fn a_refusal_gets_our_caret_and_hint() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    folder.sql(&server.url, SAMPLE).unwrap();
    let refusal = |script| folder.sql(&server.url, script).unwrap_err();
    assert_says(&refusal("SELECT * FROM note"), "^^^^");
    assert_says(&refusal("SELECT wieght FROM shop:orders"), "did you mean weight?");
    assert_says(&refusal("SELECT * notes"), "rule stack");
    assert_says(&refusal("verify"), "needs a database file");
    assert_says(&refusal("CREATE USER u IDENTIFIED BY \"Secret1!\""), "not encrypted");
}

#[test]
fn connect_switches_and_a_failed_one_does_not() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let table = "CREATE TABLE t (k INTEGER, PRIMARY KEY(k));";
    let script = format!(
        "{table} INSERT INTO t VALUES (1); connect -endpoint {}\n{table} INSERT INTO t VALUES (2);
         connect -endpoint {}/nowhere\nSELECT * FROM t; connect -file db\nSELECT * FROM t",
        server.url, server.url
    );
    let printed = folder.run(&["db", "-q", "--keep-going", "-c", &script]).unwrap_err();
    assert_says(&printed, "{\"k\":2}\n{\"k\":1}\n");
    assert_says(&printed, "answers HTTP 4");
}

#[test]
fn an_import_is_checked_whole_and_the_cluster_generates_its_keys() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let sql = |script| folder.sql(&server.url, script);
    sql("CREATE TABLE t (k INTEGER GENERATED ALWAYS AS IDENTITY, a INTEGER, PRIMARY KEY(k));
         INSERT INTO t (a) VALUES (0)")
    .unwrap();
    for (rows, reason) in [("{\"a\": \"x\"}", "cannot convert"), ("{\"k\": 7}", "ALWAYS")] {
        folder.write("rows.json", format!("{{\"a\": 1}}\n{rows}"));
        assert_says(&sql("import -table t -file rows.json").unwrap_err(), reason);
    }
    folder.write("rows.json", "{\"a\": 5}\n{\"a\": 5}");
    let printed = sql("import -table t -file rows.json\nSELECT * FROM t").unwrap();
    assert_eq!(printed, "{\"k\":1,\"a\":0}\n{\"k\":2,\"a\":5}\n{\"k\":3,\"a\":5}\n");
}

#[test]
fn a_secure_store_needs_a_trusted_certificate_and_the_password() {
    let folder = Folder::new();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    folder.write("cert.pem", made.cert.pem());
    folder.write("key.pem", made.signing_key.serialize_pem());
    folder.write("right", "s3cret: yes\n");
    folder.write("wrong", "guess\n");
    let user = ["--user", "ann", "--password-file", "right"];
    let server =
        folder.serve(&[&["--tls-cert", "cert.pem", "--tls-key", "key.pem"], &user[..]].concat());
    let show = ["--endpoint", &server.url, "-c", "SHOW TABLES"];
    let trusted =
        |flags: &[&str]| folder.run(&[&show[..], &["--ca-file", "cert.pem"], flags].concat());

    assert_says(&trusted(&user).unwrap(), "tables");
    assert_says(&trusted(&[]).unwrap_err(), "log in with --user");
    assert_says(&trusted(&user[..2]).unwrap_err(), "no terminal");
    assert_says(
        &trusted(&["--user", "ann", "--password-file", "wrong"]).unwrap_err(),
        "refuses the login",
    );
    assert_says(&folder.run(&[&show[..], &user].concat()).unwrap_err(), "cannot be trusted");
    let mut from_environment =
        folder.command(&[&show[..], &["--ca-file", "cert.pem"], &user[..2]].concat());
    assert!(
        from_environment.env("NOSQLSH_PASSWORD", "s3cret: yes").output().unwrap().status.success()
    );

    let plain = server.url.replace("https", "http");
    assert_says(
        &folder.run(&[&[plain.as_str()], &user[..]].concat()).unwrap_err(),
        "not encrypted",
    );
}
