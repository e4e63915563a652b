//! A committed database of each format version, which `format/make.sql` made.
//!
//! `UPDATE=1 cargo test --test trust format::making` makes the current one anew, with its answers.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound::Included;
use std::path::Path;
use std::time::Duration;

use nosqlsh::internal::transfer::Dump;
use nosqlsh::{Connection, ErrorKind, Options};
use redb::backends::FileBackend;
use redb::{ReadableDatabase, ReadableTable, StorageBackend, TableDefinition, TableHandle};

use crate::model::observe;
use crate::support::{
    Ended, Folder, answer, assert_says, once_free, open, project_file, run, statements, still,
};

const FILE: &str = "tests/trust/format/version-2.redb";
const ANSWERS: &str = "tests/trust/format/version-2.txt";

/// A folder whose database is the committed one of `version`.
fn with_version(version: u8) -> Folder {
    let folder = Folder::new();
    fs::copy(
        project_file(&format!("tests/trust/format/version-{version}.redb")),
        folder.path("db"),
    )
    .unwrap();
    folder
}

fn stored_version(folder: &Folder) -> String {
    stored_bytes(&folder.path("db"))[&("nosqlsh".to_owned(), "format".to_owned())].to_owned()
}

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
fn each_version_is_read_whole_before_and_after_its_first_write() {
    for (version, writes_first) in [(1, false), (1, true), (2, false)] {
        let folder = with_version(version);
        let mut database = open(&folder.path("db"), still());
        if writes_first {
            database.begin_writing().unwrap();
        }
        let verified = database.verify().unwrap();
        assert_eq!((verified.descriptions, verified.tables, verified.rows), (vec![], 7, 12));
        let answers = project_file(&format!("tests/trust/format/version-{version}.txt"));
        assert_eq!(read_whole(&mut database), fs::read_to_string(answers).unwrap());
        assert_eq!(database.verify().unwrap().descriptions, [""; 0]);
        drop(database);
        assert_eq!(stored_version(&folder), "2");
    }
}

#[test]
fn version_1_stays_as_it_is_until_a_write_is_kept() {
    let folder = with_version(1);
    let (bytes, mut database) =
        (fs::read(folder.path("db")).unwrap(), open(&folder.path("db"), still()));
    let state = observe(&mut database).unwrap();
    database.back_up(&folder.path("copy")).unwrap();
    assert_eq!(observe(&mut open(&folder.path("copy"), still())).unwrap(), state);
    assert!(fs::read(folder.path("db")).unwrap() == bytes);

    let tried = Ended::of(folder.start(&["db", "-q", "--dry-run", "-c", "DELETE FROM counted"]));
    assert_eq!((tried.errors.as_str(), stored_version(&folder).as_str()), ("", "1"));
    assert_eq!(observe(&mut database).unwrap(), state);
}

#[test]
fn the_upgrade_gives_no_checksum_to_a_damaged_row() {
    let folder = with_version(1);
    let mut bytes = fs::read(folder.path("db")).unwrap();
    for at in memchr::memmem::find_iter(&bytes.clone(), b"Ada") {
        bytes[at] = b'I';
    }
    fs::write(folder.path("db"), bytes).unwrap();
    assert_says(&folder.shell("db", "DELETE FROM counted").errors, "db: the database is damaged");
    assert_says(
        &folder.shell("db", "backup -salvage copy").out,
        "an altered row can pass for sound",
    );
    assert_eq!(folder.shell("db", "verify").code, Some(1));
}

#[test]
fn a_program_of_version_1_is_kept_out_or_waited_for() {
    let folder = with_version(1);
    // Such a program locks the first byte: shared while it reads, and exclusively while it writes.
    let file = fs::File::options().read(true).write(true).open(folder.path("db")).unwrap();
    let (old, first) = (FileBackend::new(file), Included(0));
    let mut database =
        open(&folder.path("db"), Options { busy_timeout: Duration::from_millis(100), ..still() });
    let snapshot = database.snapshot().unwrap();
    assert!(!old.try_lock_range(first, first).unwrap());
    drop(snapshot);

    old.lock_shared_range(first, first).unwrap();
    assert!(answer(&mut database, "SELECT * FROM counted").is_ok());
    assert_eq!(database.begin_writing().unwrap_err().kind(), ErrorKind::Busy);
    old.lock_range(first, first).unwrap();
    assert_eq!(answer(&mut database, "SELECT * FROM counted").unwrap_err().kind(), ErrorKind::Busy);
    old.unlock_range(first, first).unwrap();
    database.set_busy_timeout(Duration::from_secs(30));
    database.begin_writing().unwrap();
    assert_eq!(database.verify().unwrap().rows, 12);
}

#[test]
#[cfg(unix)]
fn a_file_is_little_larger_than_its_rows_however_it_grew() {
    use std::os::unix::fs::MetadataExt;

    let folder = Folder::new();
    folder.sql("CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY (k))");
    for part in 1..=6 {
        let row = |k| format!("{{\"k\":{},\"a\":\"{}\"}}\n", 1000 * part + k, "x".repeat(380));
        fs::write(folder.path("rows.json"), (0..1000).map(row).collect::<String>()).unwrap();
        folder.sql("import -table t -file rows.json");
        // The pages that were never written are a hole.
        let size = 512 * fs::metadata(folder.path("db")).unwrap().blocks();
        assert!(size < 150_000 + part * 480_000, "{size} bytes after part {part}");
    }
}
