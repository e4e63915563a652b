//! Wrong and damaged files, and the commands that look after a file.

use std::fs;
use std::path::Path;

use nosqlsh::internal::codec::{Block, BlockBuilder, Checksum, Fences};
use nosqlsh::internal::spill::Record;
use nosqlsh::internal::value::{Value, encoding, ordered};
use nosqlsh::{ErrorKind, Options, OwnedValue};
use redb::{MultimapTableDefinition, ReadableTable, TableDefinition, WriteTransaction};

use crate::support::{
    Ended, Folder, Random, answer, assert_says, feed, once_free, open, run, setting, still,
};

type Tree<'t> = redb::Table<'t, &'static [u8], &'static [u8]>;

type Entries = std::collections::BTreeMap<Vec<u8>, Vec<u8>>;

const CREATE: &str = "CREATE TABLE other (k INTEGER, PRIMARY KEY (k))";

/// A folder whose database has a table `t` with an index and so many rows.
fn with_rows(count: usize) -> Folder {
    let folder = Folder::new();
    let row =
        |id| format!("{{\"id\": {id}, \"a\": \"n{}\", \"j\": [{id}, {{\"b\": 1.5}}]}}\n", id % 97);
    fs::write(folder.path("rows"), (0..count).map(row).collect::<String>()).unwrap();
    folder.sql(
        "CREATE TABLE t (id INTEGER, a STRING, j JSON, PRIMARY KEY (id));
         CREATE INDEX by_a ON t (a); import -table t -file rows",
    );
    fs::remove_file(folder.path("rows")).unwrap();
    folder
}

/// Changes a file through redb, and returns its bytes as a crash right then would leave them.
fn tamper(path: &Path, change: impl FnOnce(&WriteTransaction)) -> Vec<u8> {
    let file = once_free(|| redb::Database::create(path));
    let transaction = file.begin_write().unwrap();
    change(&transaction);
    transaction.commit().unwrap();
    fs::read(path).unwrap()
}

fn tree<'t>(transaction: &'t WriteTransaction, name: &str) -> Tree<'t> {
    transaction.open_table(TableDefinition::new(name)).unwrap()
}

/// Changes the entries of a tree of one block, with the right checksums, as a fault in nosqlsh might.
fn forge(transaction: &WriteTransaction, name: &str, change: impl FnOnce(&mut Entries)) {
    let (mut tree, checksum) = (tree(transaction, name), Checksum::of_tree(name));
    let (separator, mut bytes) = tree
        .first()
        .unwrap()
        .map(|(key, value)| (key.value().to_vec(), value.value().to_vec()))
        .unwrap();
    let (block, mut builder) =
        (Block::new(Fences::read(&separator, &bytes, checksum).1), BlockBuilder::default());
    let entries = (0..block.count()).map(|at| block.entry(at, checksum).unwrap());
    let mut entries = entries.map(|it| (it.key.to_vec(), it.payload.to_vec())).collect();
    change(&mut entries);
    entries.iter().for_each(|(key, payload)| builder.push(Record { key, payload }, checksum));
    bytes.clear();
    Fences::ALL.write(checksum, &mut bytes);
    builder.write(0..entries.len(), &mut bytes);
    tree.insert(separator.as_slice(), bytes.as_slice()).unwrap();
}

/// Changes the text of a record of the catalog.
fn forge_record(transaction: &WriteTransaction, key: &str, old: &str, new: &str) {
    forge(transaction, "catalog", |records| {
        let record = records.get_mut(key.as_bytes()).unwrap();
        *record = str::from_utf8(record).unwrap().replace(old, new).into_bytes();
    });
}

/// Changes each `old` in the file to `new`.
fn overwrite(folder: &Folder, old: &[u8], new: &[u8]) {
    let mut bytes = fs::read(folder.path("db")).unwrap();
    for at in memchr::memmem::find_iter(&bytes.clone(), old) {
        bytes[at..at + new.len()].copy_from_slice(new);
    }
    fs::write(folder.path("db"), bytes).unwrap();
}

#[track_caller]
fn assert_refused(bytes: &[u8], reason: &str) {
    let folder = Folder::new();
    fs::write(folder.path("wrong"), bytes).unwrap();
    for script in ["SHOW TABLES", CREATE, "verify", "compact", "backup copy"] {
        let ended = folder.shell("wrong", script);
        assert_eq!(ended.code, Some(1), "{script}: {ended:?}");
        assert_says(&ended.errors, &format!("wrong: {reason}"));
    }
    let written = open(&folder.path("wrong"), Options::default()).begin_writing();
    assert_eq!(written.unwrap_err().kind(), ErrorKind::Corrupt);
    assert!(fs::read(folder.path("wrong")).unwrap() == bytes, "the file was changed");
    assert_eq!(folder.files(), ["wrong"]);
}

#[test]
fn a_file_of_another_kind_is_refused_untouched() {
    for bytes in [CREATE.as_bytes(), b"x", b"SQLite format 3\0", &[0; 4096]] {
        assert_refused(bytes, "this is not a nosqlsh database");
    }
    assert_says(&Folder::new().shell(".", CREATE).errors, "a database is an ordinary file");
}

#[test]
fn a_redb_file_of_another_program_is_refused_untouched_even_after_its_crash() {
    let changes: [fn(&WriteTransaction); 3] = [
        |it| drop(tree(it, "theirs")),
        |it| drop(it.open_table(TableDefinition::<u64, u64>::new("nosqlsh"))),
        |it| drop(it.open_multimap_table(MultimapTableDefinition::<u64, u64>::new("many"))),
    ];
    for change in changes {
        let folder = Folder::new();
        let crashed = tamper(&folder.path("db"), change);
        for bytes in [crashed, fs::read(folder.path("db")).unwrap()] {
            assert_refused(&bytes, "this is not a nosqlsh database");
        }
    }
}

#[test]
fn a_newer_format_is_refused_untouched_even_after_a_crash() {
    let folder = with_rows(1);
    let raise = |it: &_| drop(tree(it, "nosqlsh").insert(&b"format"[..], &b"99"[..]));
    let crashed = tamper(&folder.path("db"), raise);
    for bytes in [crashed, fs::read(folder.path("db")).unwrap()] {
        assert_refused(&bytes, "the file has format version 99");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused_untouched() {
    let folder = with_rows(2000);
    let crashed = tamper(&folder.path("db"), |_| {});
    let whole = fs::read(folder.path("db")).unwrap();
    for size in [9, 100, 4096] {
        assert_refused(&whole[..size], "the database is damaged");
    }
    assert_refused(&crashed[..16 << 10], "the database is damaged");
    // What is left can be read.
    let (read, truth) = ("SELECT * FROM t", folder.sql("SELECT * FROM t"));
    for size in [whole.len() / 2, whole.len() - 4096, whole.len() - 1] {
        fs::write(folder.path("db"), &whole[..size]).unwrap();
        for script in [read, CREATE, "verify", "compact"] {
            let ended = folder.shell("db", script);
            if !(script == read && ended.code == Some(0) && ended.out.trim() == truth) {
                assert_says(&ended.errors, "the database is damaged");
            }
        }
        assert!(fs::read(folder.path("db")).unwrap() == whole[..size], "the file was changed");
    }
}

#[test]
fn altered_bytes_never_crash_the_program_and_verify_finds_them() {
    const READ: &str =
        "SELECT sum(id), count(t.j[].b) FROM t; SELECT count(*) FROM t WHERE a > 'n5';";
    const WRITE: &str = "UPDATE t SET a = 'x' WHERE id = 7; DELETE FROM t WHERE a = 'n1';";
    // Enough rows for a scan to use several threads.
    let folder = with_rows(14_000);
    let (whole, truth) = (fs::read(folder.path("db")).unwrap(), folder.sql(READ));
    let used = |page: &(usize, &[u8])| page.1.iter().any(|byte| *byte > 0);
    let pages: Vec<_> = whole.chunks(4096).enumerate().filter(used).collect();
    // Most pages are leaves, so those that lead to them are drawn separately.
    let others: Vec<_> = pages.iter().filter(|(_, page)| page[0] != 1).collect();
    let mut found = 0;
    for round in 0..setting("DAMAGE_ROUNDS").unwrap_or(12) {
        let (mut bytes, mut random) = (whole.clone(), Random(round as u64));
        let page = if round % 2 == 0 { random.pick(&pages).0 } else { random.pick(&others).0 };
        for _ in 0..*random.pick(&[1, 4, 200]) {
            let reach = *random.pick(&[8, 320, 4096]);
            bytes[page * 4096 + random.below(reach)] = random.next() as u8;
        }
        fs::write(folder.path("db"), &bytes).unwrap();
        let [read, verified, _] = [READ, "verify", WRITE].map(|script| {
            let child = folder.start(&["db", "-q", "--mode", "csv", "--threads", "2"]);
            let ended = Ended::of(feed(child, script.to_owned()));
            let is_calm =
                matches!(ended.code, Some(0 | 1)) && !ended.errors.contains("panicked at");
            assert!(is_calm, "round {round}, {script}: {ended:?}");
            ended
        });
        assert!(read.code == Some(1) || read.out.trim() == truth, "round {round}: {read:?}");
        found += usize::from(verified.code == Some(1));
    }
    eprintln!("verify found {found}");
    assert!(found > 4);
}

#[test]
fn a_write_that_meets_damage_in_the_list_of_freed_pages_leaves_the_rows_readable() {
    let folder = with_rows(2000);
    let whole = fs::read(folder.path("db")).unwrap();
    // Nothing marks the page of that list, so each leaf that is not full is tried.
    let leaves = whole
        .chunks(4096)
        .enumerate()
        .filter(|(_, page)| page[0] == 1 && page[4000..].iter().all(|byte| *byte == 0));
    let mut stopped = 0;
    for (page, _) in leaves {
        let mut bytes = whole.clone();
        bytes[page * 4096 + 4..][..4].fill(0xee);
        fs::write(folder.path("db"), bytes).unwrap();
        let before = folder.shell("db", "SELECT sum(id) FROM t");
        let write = folder.shell("db", "UPDATE t SET a = 'x' WHERE id = 7");
        assert!(matches!(write.code, Some(0 | 1)), "{write:?}");
        if before.code == Some(0) && write.errors.contains("a page cannot be read") {
            assert_eq!(folder.shell("db", "SELECT sum(id) FROM t").out, before.out);
            assert_eq!(folder.shell("db", "verify").code, Some(1));
            stopped += 1;
        }
    }
    assert!(stopped > 0);
}

#[test]
fn a_page_that_makes_redb_panic_is_an_error_and_costs_only_its_rows() {
    let folder = with_rows(20_000);
    let mut bytes = fs::read(folder.path("db")).unwrap();
    // Only a late row has this array. The offsets in its page are made to point nowhere.
    let late = OwnedValue::from_json(r#"[19000, {"b": 1.5}]"#).unwrap();
    let mut encoded = Vec::new();
    encoding::write(late.get(), &mut encoded);
    let page = memchr::memmem::find(&bytes, &encoded).unwrap() / 4096 * 4096;
    bytes[page + 4..page + 4096].fill(0xff);
    fs::write(folder.path("db"), bytes).unwrap();
    let query = "SELECT count(j) FROM t";
    let ended = Ended::of(folder.start(&["db", "--threads", "2", "-c", query]));
    assert_says(&ended.errors, "db: the database is damaged: in table t, a page cannot be read");
    assert!(ended.code == Some(1) && !ended.errors.contains("panicked"), "{ended:?}");
    assert_eq!(folder.sql("SELECT id FROM t WHERE id = 1"), "1");

    let lost = 20_000 - salvage(&folder, "table t: damage after the row with id = 1");
    assert!((1..100).contains(&lost), "{lost}");
}

#[test]
fn a_lost_catalog_is_not_an_empty_database() {
    let folder = with_rows(3);
    tamper(&folder.path("db"), |it| drop(it.delete_table(tree(it, "catalog"))));
    for sql in ["SHOW TABLES", CREATE] {
        assert_says(&folder.shell("db", sql).errors, "its catalog is missing");
    }
}

#[test]
fn verify_finds_rows_and_indexes_that_disagree() {
    const ROWS: &str = "rows :t";
    const INDEX: &str = "index :t by_a";
    type Change = fn(&WriteTransaction);
    let cases: [(Change, &str); 7] = [
        (|it| forge(it, ROWS, |rows| drop(rows.pop_last())), "2 of its 3 rows were found"),
        (
            |it| drop(it.delete_table(tree(it, INDEX))),
            "in index by_a of table t, 0 blocks were found of 1",
        ),
        (
            |it| {
                forge(it, INDEX, |entries| drop(entries.pop_first()));
                forge_record(it, "count index :t by_a", "3", "2");
            },
            "the row with id = 0: index by_a lacks its entry",
        ),
        (
            |it| {
                forge(it, ROWS, |rows| drop(rows.pop_last()));
                forge_record(it, "count rows :t", "3", "2");
            },
            "entries of index by_a with no sound row: 1",
        ),
        (
            |it| forge(it, ROWS, |rows| drop(rows.insert(vec![0x80], vec![0, 8]))),
            "a stored row is damaged",
        ),
        (|it| drop(tree(it, "rows :gone")), "\"rows :gone\" has no table"),
        (
            |it| forge_record(it, "table :t", "\"json\"", "\"long\""),
            "the value of j is not of its type",
        ),
    ];
    for (change, problem) in cases {
        let folder = with_rows(3);
        tamper(&folder.path("db"), change);
        let ended = folder.shell("db", "verify");
        assert_says(&ended.out, problem);
        assert_says(&ended.errors, "the database is damaged");
    }
}

/// Salvages the database, which must report `loss`, and counts the rows of `t` in the sound copy.
#[track_caller]
fn salvage(folder: &Folder, loss: &str) -> usize {
    assert_says(&folder.sql("backup -salvage -file saved"), loss);
    let copy = folder.shell("saved", "verify\nSELECT count(*) FROM t WHERE a >= ''");
    assert_eq!(copy.errors, "");
    copy.out.trim().parse().unwrap()
}

#[test]
fn an_altered_row_is_an_error_that_no_write_or_crash_hides_and_the_rest_is_salvaged() {
    let folder = with_rows(50);
    folder.sql(&format!("{CREATE}; UPDATE t SET j = 'balance=100' WHERE id = 20"));
    overwrite(&folder, b"balance=100", b"balance=900");
    let mut database = folder.database();
    run(&mut database, "UPDATE t SET j = 0 WHERE id = 22; INSERT INTO other VALUES (1)");
    let crashed = fs::read(folder.path("db")).unwrap();
    drop(database);
    fs::write(folder.path("db"), crashed).unwrap();

    for sql in
        ["SELECT * FROM t WHERE id = 20", "SELECT j FROM t", "UPSERT INTO t VALUES (20, '', 1)"]
    {
        let ended = folder.shell("db", sql);
        assert_says(
            &ended.errors,
            "db: the database is damaged: in table t, an entry fails its checksum",
        );
        assert!(ended.code == Some(1) && !ended.out.contains("900"), "{ended:?}");
    }
    assert_eq!(folder.sql("SELECT * FROM other; SELECT a FROM t WHERE id = 21"), "1\n\"n21\"");
    assert_says(&folder.shell("db", "verify").out, "in table t, an entry fails its checksum");
    assert_eq!(salvage(&folder, "after the row with id = 19\ntable t: lost 1 of 50 rows"), 49);
}

#[test]
fn a_scan_notices_a_missing_row() {
    let folder = with_rows(9);
    tamper(&folder.path("db"), |it| forge(it, "rows :t", |rows| drop(rows.pop_last())));
    assert_says(
        &folder.shell("db", "SELECT j FROM t").errors,
        "in table t, 8 entries were found of 9",
    );
}

#[test]
fn a_row_whose_key_is_altered_does_not_pass_for_absent() {
    let folder = Folder::new();
    folder.sql("CREATE TABLE s (k STRING, PRIMARY KEY (k)); INSERT INTO s VALUES ('apple'); INSERT INTO s VALUES ('melon'); INSERT INTO s VALUES ('peach')");
    let whole = fs::read(folder.path("db")).unwrap();
    for altered in [b"aelon", b"nelon", b"zelon"] {
        fs::write(folder.path("db"), &whole).unwrap();
        overwrite(&folder, b"melon", altered);
        for sql in [
            "SELECT * FROM s WHERE k = 'melon'",
            "SELECT * FROM s WHERE k > 'm' AND k < 'n'",
            "INSERT INTO s VALUES ('melon')",
        ] {
            assert_says(&folder.shell("db", sql).errors, "in table s, an entry fails its checksum");
        }
    }
}

#[test]
fn a_write_that_damage_keeps_from_its_tree_is_not_reported_as_done() {
    let folder = with_rows(40);
    tamper(&folder.path("db"), |it| {
        let mut rows = tree(it, "rows :t");
        let mut block = rows.get(&[0xff][..]).unwrap().unwrap().value().to_vec();
        block[14] ^= 0x40;
        rows.insert(&[0xff][..], block.as_slice()).unwrap();
    });
    let script = "INSERT INTO t VALUES (100, 'new', 1); SELECT count(*) FROM t";
    let ended = folder.shell("db", script);
    assert_eq!((ended.code, ended.out.as_str()), (Some(1), ""));
    let mut connection = folder.database();
    let mut transaction = connection.transaction().unwrap();
    run(&mut transaction, "INSERT INTO t VALUES (100, 'new', 1)");
    assert!(transaction.execute("SELECT * FROM t").is_err() && transaction.commit().is_err());
    assert_eq!(folder.sql("SELECT id FROM t WHERE a = 'new'"), "");
}

#[test]
fn an_import_does_not_follow_a_damaged_separator() {
    for is_raised in [false, true] {
        let folder = Folder::new();
        fs::write(
            folder.path("even"),
            String::from_iter((0..900).map(|k| format!("{{\"k\": {}}}\n", 2 * k))),
        )
        .unwrap();
        folder.sql(&format!("{CREATE}; import -table other -file even"));
        let mut misled = 0;
        tamper(&folder.path("db"), |it| {
            let mut rows = tree(it, "rows :other");
            let (mut separator, block) = rows
                .pop_first()
                .unwrap()
                .map(|(key, value)| (key.value().to_vec(), value.value().to_vec()))
                .unwrap();
            let entries = Fences::read(&separator, &block, Checksum::of_tree("")).1;
            let last = 2 * (Block::new(entries).count() - 1);
            misled = if is_raised { last + 21 } else { last - 21 };
            separator.clear();
            ordered::write(
                Value::Long(last as i64 + if is_raised { 40 } else { -40 }),
                &mut separator,
            );
            rows.insert(separator.as_slice(), block.as_slice()).unwrap();
        });
        fs::write(folder.path("odd"), format!("{{\"k\": {misled}}}")).unwrap();
        assert_says(
            &folder.shell("db", "import -table other -file odd").errors,
            "in table other, a block",
        );
    }
}

/// This is what a search meets when a damaged pointer leads it to another page.
#[test]
fn a_block_in_the_place_of_another_hides_no_row() {
    const ROWS: &str = "rows :t";
    let folder = with_rows(600);
    let (whole, mut blocks) = (fs::read(folder.path("db")).unwrap(), Vec::new());
    tamper(&folder.path("db"), |it| {
        let rows = tree(it, ROWS);
        let stored = rows.iter().unwrap().map(Result::unwrap);
        blocks.extend(stored.map(|(high, block)| (high.value().to_vec(), block.value().to_vec())));
    });
    assert!(blocks.len() > 4);
    for (high, block) in &blocks {
        let checksum = Checksum::of_tree(ROWS);
        let entry = Block::new(Fences::read(high, block, checksum).1).entry(1, checksum).unwrap();
        let is_its_key = |id: &i32| {
            let mut key = Vec::new();
            ordered::write(Value::Integer(*id), &mut key);
            key == entry.key
        };
        let id = (0..600).find(is_its_key).unwrap();
        fs::write(folder.path("db"), &whole).unwrap();
        tamper(&folder.path("db"), |it| {
            drop(tree(it, ROWS).remove(high.as_slice()));
            let (all, fewer) = (format!(",{}]", blocks.len()), format!(",{}]", blocks.len() - 1));
            forge_record(it, "count rows :t", &all, &fewer);
        });
        for sql in [
            format!("SELECT * FROM t WHERE id = {id}"),
            format!("SELECT j FROM t WHERE id <= {id}"),
            format!("SELECT j FROM t WHERE id >= {id} ORDER BY id DESC"),
            format!("INSERT INTO t VALUES ({id}, '', 1)"),
        ] {
            let error = answer(&mut folder.database(), &sql).unwrap_err().to_string();
            assert_says(&error, "in table t, a block is missing or out of place");
        }
    }
}

#[test]
fn damage_among_expired_rows_stops_no_write_to_another_table() {
    let folder = with_rows(3);
    run(
        &mut open(&folder.path("db"), still()),
        "INSERT INTO t VALUES (9, 'doomed', 1) SET TTL 1 HOURS",
    );
    overwrite(&folder, b"\x91doomed", b"\x91doomee");
    assert_eq!(folder.sql(&format!("{CREATE}; INSERT INTO other VALUES (1)")), "1");
}

#[test]
fn an_altered_definition_costs_only_its_table() {
    let folder = with_rows(50);
    folder.sql("CREATE TABLE notes (k INTEGER, remark STRING, PRIMARY KEY (k)); INSERT INTO notes VALUES (1, '')");
    overwrite(&folder, b"remark", b"remake");
    assert_says(
        &folder.shell("db", "SELECT * FROM notes").errors,
        "in the catalog, an entry fails",
    );
    assert_eq!(salvage(&folder, "table notes: lost whole, with its definition"), 50);
}

/// `FLIPS=N` with `--nocapture` measures how many flips give a wrong answer.
#[test]
fn a_flipped_bit_gives_an_error_or_the_right_answer() {
    let folder = with_rows(3000);
    folder.sql("compact");
    let lookups = (0..3000).step_by(7).map(|id| format!("SELECT * FROM t WHERE id = {id}"));
    let ranges = (0..97).map(|n| format!("SELECT id FROM t WHERE a = 'n{n}'"));
    let scans =
        ["SELECT * FROM t", "SELECT count(*) FROM t", "SELECT max(id) FROM t", "SHOW TABLES"];
    let queries = Vec::from_iter(lookups.chain(ranges).chain(scans.map(String::from)));
    let answers = || {
        let mut database = folder.database();
        Vec::from_iter(queries.iter().map(|sql| answer(&mut database, sql).ok()))
    };
    let (whole, truth) = (fs::read(folder.path("db")).unwrap(), answers());
    let pages =
        whole.chunks(4096).enumerate().filter(|(_, page)| page.iter().any(|byte| *byte > 0));
    let (pages, flips) =
        (Vec::from_iter(pages.map(|(number, _)| number)), setting("FLIPS").unwrap_or(20));
    let (mut random, mut noticed, mut wrong) = (Random(1), 0, Vec::new());
    for _ in 0..flips {
        let (mut bytes, at) = (whole.clone(), random.pick(&pages) * 4096 + random.below(4096));
        bytes[at] ^= 1 << random.below(8);
        fs::write(folder.path("db"), bytes).unwrap();
        let got = answers();
        noticed += usize::from(got.contains(&None));
        wrong.extend(
            got.iter().zip(&truth).any(|(got, truth)| got.is_some() && got != truth).then_some(at),
        );
    }
    eprintln!("{flips} flips: {noticed} noticed, {} with a wrong answer", wrong.len());
    assert!(wrong.is_empty(), "at {wrong:?}");
    assert!(noticed > flips / 4);
}

#[test]
fn a_backup_is_the_same_database_and_replaces_nothing() {
    let folder = with_rows(9000);
    folder.sql("DELETE FROM t WHERE id < 5; backup -file monday\nDELETE FROM t WHERE id < 9;");
    let copy = folder.shell("monday", "verify\nSELECT count(*) FROM t WHERE a >= ''");
    assert_eq!((copy.out.as_str(), copy.errors.as_str()), ("8995\n", ""));
    for name in ["monday", "db"] {
        assert_says(
            &folder.shell("db", &format!("backup {name}")).errors,
            &format!("{name} exists"),
        );
    }
    assert_eq!(folder.shell(":memory:", &format!("{CREATE}; backup saved")).errors, "");
    assert_says(&folder.shell("saved", "SHOW TABLES").out, "other");
    assert_eq!(folder.files(), ["db", "monday", "saved"]);
}

#[test]
fn damage_is_neither_backed_up_nor_compacted() {
    let folder = with_rows(100);
    overwrite(&folder, b"n42", b"m42");
    let bytes = fs::read(folder.path("db")).unwrap();
    for script in ["backup copy", "compact"] {
        assert_says(&folder.shell("db", script).errors, "the database is damaged");
    }
    assert!(fs::read(folder.path("db")).unwrap()[4096..] == bytes[4096..]);
    assert_eq!(folder.files(), ["db"]);
}

#[test]
fn compact_returns_the_space_of_deleted_and_expired_rows() {
    let folder = with_rows(9000);
    let large = format!("UPSERT INTO t VALUES (1, '', '{}') SET TTL 1 DAYS", "x".repeat(500_000));
    run(&mut open(&folder.path("db"), still()), &format!("DELETE FROM t WHERE id > 99; {large}"));
    let compacted = folder.database().compact().unwrap();
    assert!(compacted.before > 500_000 && compacted.after < 100_000, "{compacted:?}");
    assert_eq!(fs::metadata(folder.path("db")).unwrap().len(), compacted.after);
    assert_eq!(folder.sql("verify\nSELECT count(*) FROM t"), "99");
    assert_eq!(folder.shell("absent", "compact\nverify").errors, "");
    assert_eq!(folder.files(), ["db"]);
}
