//! `nosqlsh copy`.

use crate::{Folder, SAMPLE, assert_says};

#[test]
fn a_copy_there_and_back_loses_nothing() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    folder.sql("db", SAMPLE).unwrap();
    let there = folder.run(&["copy", "db", &server.url]).unwrap();
    assert_says(&there, "shop:orders: 3 rows in the source, 3 in the target (3 copied)");
    folder.run(&["copy", &server.url, "back"]).unwrap();
    // A dump holds the schema, the state of sequences, and each row with its types and expiry.
    assert_eq!(folder.sql("back", "dump"), folder.sql("db", "dump"));

    for target in [server.url.as_str(), "back"] {
        assert_says(&folder.run(&["copy", "db", target]).unwrap(), "(0 copied, 3 there already)");
        let next = folder.sql(target, "INSERT INTO shop:orders (paid) VALUES (true) RETURNING id");
        assert_eq!(next.unwrap(), "{\"id\":4}\n");
    }
}

#[test]
fn rows_that_differ_are_overwritten_only_when_asked() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let table = "CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY(k));";
    let row = |k: u8, a: &str| format!("INSERT INTO t VALUES ({k}, '{a}');");
    folder
        .sql("db", &[table, &row(1, "same"), &row(2, "new"), &row(3, "missing")].concat())
        .unwrap();
    for target in [server.url.as_str(), "other"] {
        folder
            .sql(target, &[table, &row(1, "same"), &row(2, "old"), &row(4, "own")].concat())
            .unwrap();
        let values = || folder.sql(target, "SELECT array_collect(a) AS a FROM t").unwrap();
        let printed = folder.run(&["copy", "db", target]).unwrap_err();
        assert_says(&printed, "1 copied, 1 there already, 1 different and left alone, 1 only in");
        assert_says(&printed, "{\"k\":2} of t");
        assert_eq!(values(), "{\"a\":[\"same\",\"old\",\"missing\",\"own\"]}\n");
        folder.run(&["copy", "db", target, "--overwrite"]).unwrap();
        assert_eq!(values(), "{\"a\":[\"same\",\"new\",\"missing\",\"own\"]}\n");
    }
}

#[test]
fn a_mistaken_copy_changes_nothing() {
    let folder = Folder::new();
    folder.sql("db", SAMPLE).unwrap();
    folder.sql("other", "CREATE TABLE unused (id STRING, PRIMARY KEY(id))").unwrap();
    let before = folder.sql("other", "dump");
    for (from, reason) in
        [("db", "defines unused otherwise"), ("lost", "cannot read"), ("./other", "itself")]
    {
        assert_says(&folder.run(&["copy", from, "other", "--overwrite"]).unwrap_err(), reason);
    }
    assert_eq!(folder.sql("other", "dump"), before);
}
