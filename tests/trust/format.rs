//! A committed database of format version 1, which `format/make.sql` made.
//!
//! `UPDATE=1 cargo test --test trust format::making` makes it anew, with its expected answers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use nosqlsh::Connection;
use nosqlsh::transfer::Dump;
use redb::{ReadableDatabase, ReadableTable, TableDefinition, TableHandle};

use crate::support::{Folder, answer, once_free, open, project_file, run, statements, still};

const FILE: &str = "tests/trust/format/version-1.redb";
const ANSWERS: &str = "tests/trust/format/version-1.txt";

/// The schema, and the answers to `format/read.sql`.
fn read_whole(database: &mut Connection) -> String {
    let mut schema = Vec::new();
    Dump { table: None, schema_only: true }.run(database, &mut schema).unwrap();
    let mut text = String::from_utf8(schema).unwrap();
    for sql in statements(include_str!("format/read.sql")) {
        text += &format!("\n{sql}\n{}\n", answer(database, sql).unwrap().join("\n"));
    }
    text
}

/// The value of each key of each tree, with the bytes as escaped text.
fn stored_bytes(path: &Path) -> BTreeMap<(String, String), String> {
    let file = once_free(|| redb::ReadOnlyDatabase::open(path));
    let (transaction, mut entries) = (file.begin_read().unwrap(), BTreeMap::new());
    for tree in transaction.list_tables().unwrap() {
        let definition = TableDefinition::<&[u8], &[u8]>::new(tree.name());
        for entry in transaction.open_table(definition).unwrap().iter().unwrap() {
            let (key, value) = entry.unwrap();
            let [key, value] = [key, value].map(|it| it.value().escape_ascii().to_string());
            entries.insert((tree.name().to_owned(), key), value);
        }
    }
    entries
}

#[test]
fn making_it_again_stores_the_same_bytes() {
    let folder = Folder::new();
    let mut database = open(&folder.path("db"), still());
    run(&mut database, include_str!("format/make.sql"));
    database.back_up(&folder.path("made")).unwrap();
    if std::env::var_os("UPDATE").is_some() {
        fs::copy(folder.path("made"), project_file(FILE)).unwrap();
        fs::write(project_file(ANSWERS), read_whole(&mut database)).unwrap();
    }
    assert_eq!(stored_bytes(&folder.path("made")), stored_bytes(&project_file(FILE)));
}

#[test]
fn version_1_is_read_whole() {
    let folder = Folder::new();
    fs::copy(project_file(FILE), folder.path("db")).unwrap();
    let mut database = open(&folder.path("db"), still());
    let verified = database.verify().unwrap();
    assert_eq!((verified.descriptions, verified.tables, verified.rows), (vec![], 7, 12));
    assert_eq!(read_whole(&mut database), fs::read_to_string(project_file(ANSWERS)).unwrap());
}

#[test]
fn a_file_is_little_larger_than_its_rows_however_it_grew() {
    let folder = Folder::new();
    folder.sql("CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY (k))");
    for part in 1..=6 {
        let row = |k| format!("{{\"k\":{},\"a\":\"{}\"}}\n", 1000 * part + k, "x".repeat(380));
        fs::write(folder.path("rows.json"), (0..1000).map(row).collect::<String>()).unwrap();
        folder.sql("import -table t -file rows.json");
        let size = fs::metadata(folder.path("db")).unwrap().len();
        assert!(size < 150_000 + part * 480_000, "{size} bytes after part {part}");
    }
}
