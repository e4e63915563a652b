//! Transactions, snapshots and parameters in the library, and misuse that must do no harm.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nosqlsh::RowBatch;
use nosqlsh::internal::codec::{Block, Checksum, Fences, Row};
use nosqlsh::internal::storage::{IoOperation, Monitor};
use nosqlsh::{
    Connection, Load, Location, Options, OwnedValue, Parameters, Result, ResultRow, RowSink, Value,
};

use crate::model::{Action, observe, steps};
use crate::support::{Ended, Folder, StillClock, answer, assert_says, open, open_monitored, run};

const TABLE: &str =
    "CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY (k)); CREATE INDEX by_a ON t (a);";

fn with_table() -> Connection {
    let mut connection = Connection::in_memory();
    run(&mut connection, TABLE);
    connection
}

#[track_caller]
fn assert_sound_with(connection: &mut Connection, rows: u64) {
    let verified = connection.verify().unwrap();
    assert_eq!((verified.descriptions, verified.rows), (vec![], rows));
}

/// Writes rows with these keys, and finishes the table if `finishes`.
fn fill(load: &mut Load<'_>, keys: std::ops::Range<usize>, finishes: bool) -> Result<()> {
    let mut table = load.table("t")?;
    let (mut builder, mut rows) = (table.builder(), RowBatch::default());
    for k in keys {
        builder.add_columns(&[Value::Integer(k as i32), Value::String("some text")], &mut rows)?;
    }
    table.write(&rows)?;
    if finishes { table.finish().map(drop) } else { Ok(()) }
}

#[test]
fn a_load_takes_no_rows_that_were_built_for_another() {
    let mut connection = Connection::in_memory();
    connection.execute("CREATE TABLE t (k INTEGER, s STRING, PRIMARY KEY(k))").unwrap();
    let mut rows = RowBatch::default();
    let refused = connection.load(|load| {
        let first = load.table("t")?;
        first.builder().add_columns(&[Value::Integer(1)], &mut rows)?;
        first.finish()?;
        let mut second = load.table("t")?;
        assert!(second.builder().add_columns(&[Value::Integer(2)], &mut rows).is_err());
        second.write(&rows)
    });
    assert_eq!(refused.unwrap_err().message(), "the rows were built for another load");
}

#[test]
fn random_work_is_undone_whole_at_any_depth() {
    for (seed, outer_depth) in [(0, 0), (1, 1), (2, 2)] {
        let clock = Arc::new(StillClock::default());
        let options = Options { clock: clock.clone(), memory: 1 << 20, ..Options::default() };
        let mut connection = Connection::with_options(Location::Memory, options);
        (0..outer_depth).for_each(|_| std::mem::forget(connection.transaction().unwrap()));
        let steps = steps(seed, 80);
        let steps = Vec::from_iter(steps.iter().filter(|it| !matches!(it.action, Action::Compact)));
        for some in steps.chunks(4) {
            for commits in [false, true] {
                let mut transaction = connection.transaction().unwrap();
                for step in some {
                    step.take(&mut transaction, &clock).unwrap();
                    assert_eq!(observe(&mut transaction).unwrap(), step.after, "{:?}", step.action);
                }
                if commits {
                    transaction.commit().unwrap();
                } else {
                    transaction.rollback().unwrap();
                    clock.set_hours(some[0].hours);
                    assert_eq!(observe(&mut connection).unwrap(), some[0].before, "{some:?}");
                }
                assert_eq!(connection.verify().unwrap().descriptions, [""; 0]);
            }
        }
    }
}

#[test]
fn a_table_that_was_dropped_unread_comes_back_with_its_count() {
    let mut connection = with_table();
    connection.load(|load| fill(load, 0..9, true)).unwrap();
    let mut outer = connection.transaction().unwrap();
    let script = format!(
        "DROP TABLE t; {TABLE} INSERT INTO t VALUES (1, 'x');
        CREATE TABLE u (k LONG, PRIMARY KEY (k)); DROP TABLE u"
    );
    run(&mut outer.transaction().unwrap(), &script);
    run(&mut outer, "INSERT INTO t VALUES (20, 'y')");
    outer.commit().unwrap();
    assert_sound_with(&mut connection, 10);
}

#[test]
fn a_snapshot_stays_as_it_was_and_cannot_write() {
    let mut reader = with_table();
    let (mut writer, mut snapshot) = (reader.database().connect(), reader.snapshot().unwrap());
    run(&mut writer, "INSERT INTO t VALUES (1, 'x'); ALTER TABLE t (ADD b LONG)");
    assert_eq!(answer(&mut snapshot, "SELECT * FROM t").unwrap(), [""; 0]);
    assert_says(
        snapshot.execute("DELETE FROM t").unwrap_err().message(),
        "a snapshot cannot be written to",
    );
    drop(snapshot);
    assert_eq!(answer(&mut reader, "SELECT * FROM t").unwrap(), [r#"{"k":1,"a":"x","b":null}"#]);
}

#[test]
fn a_parameter_belongs_to_one_execution() {
    let mut connection = with_table();
    let one = Parameters::positional([Value::Integer(1)]);
    connection.execute_with("INSERT INTO t VALUES (?, 'x')", &one).unwrap();
    let error = connection.execute("DELETE FROM t WHERE k = ?").unwrap_err();
    assert_says(error.message(), "? number 1 has no value");
    assert_sound_with(&mut connection, 1);
}

#[test]
fn a_statement_prepared_for_another_schema_is_checked_anew() {
    let (mut plain, mut indexed) = (Connection::in_memory(), with_table());
    run(&mut plain, "CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY (k)); CREATE NAMESPACE n");
    let mut insert = plain.prepare("INSERT INTO t VALUES (1, 'x')").unwrap();
    indexed.execute_prepared(&mut insert, &Parameters::new()).unwrap();
    assert_sound_with(&mut indexed, 1);

    let mut undone = plain.transaction().unwrap();
    run(&mut undone, "CREATE INDEX by_k ON t (k, a)");
    let mut insert = undone.prepare("INSERT INTO t VALUES (1, 'x')").unwrap();
    drop(undone);
    run(&mut plain, "CREATE INDEX by_a ON t (a)");
    plain.execute_prepared(&mut insert, &Parameters::new()).unwrap();
    assert_sound_with(&mut plain, 1);
}

#[test]
fn a_load_that_is_not_finished_leaves_nothing() {
    let mut connection = with_table();
    let unfinished = connection.load(|load| fill(load, 0..9, false)).unwrap_err();
    assert_says(unfinished.message(), "was not finished");
    assert!(
        connection
            .load(|load| fill(load, 0..9, false).and_then(|()| fill(load, 9..12, true)))
            .is_err()
    );
    assert_sound_with(&mut connection, 0);

    let mut transaction = connection.transaction().unwrap();
    run(&mut transaction, "INSERT INTO t VALUES (3, 'kept')");
    assert!(transaction.load(|load| fill(load, 0..9, false)).is_err());
    transaction.commit().unwrap();
    assert_eq!(answer(&mut connection, "SELECT a FROM t").unwrap(), [r#"{"a":"kept"}"#]);
    assert_sound_with(&mut connection, 1);
}

struct Panicking;

impl RowSink for Panicking {
    fn row(&mut self, _: ResultRow<'_>) -> Result<()> {
        std::panic::resume_unwind(Box::new("the caller's"))
    }
}

#[test]
fn a_panic_of_the_caller_stays_a_panic_and_spoils_nothing() {
    let folder = Folder::new();
    folder.sql(&format!("{TABLE} INSERT INTO t VALUES (1, 'x')"));
    let mut connection = folder.database();
    let read = || connection.stream("SELECT * FROM t", &Parameters::new(), &mut Panicking);
    assert_eq!(
        catch_unwind(AssertUnwindSafe(read)).unwrap_err().downcast_ref(),
        Some(&"the caller's")
    );

    let mut transaction = connection.transaction().unwrap();
    run(&mut transaction, "INSERT INTO t VALUES (2, 'y')");
    let halfway = |load: &mut Load<'_>| -> Result<()> {
        fill(load, 5..9, false).unwrap();
        std::panic::resume_unwind(Box::new(()))
    };
    assert!(catch_unwind(AssertUnwindSafe(|| transaction.load(halfway))).is_err());
    assert_says(transaction.commit().unwrap_err().message(), "the transaction was undone");
    run(&mut connection, "INSERT INTO t VALUES (3, 'z')");
    assert_sound_with(&mut connection, 2);
}

#[derive(Debug, Default)]
struct Reads(AtomicUsize);

impl Monitor for Reads {
    fn before(&self, operation: IoOperation<'_>) -> std::io::Result<()> {
        self.0.fetch_add(usize::from(matches!(operation, IoOperation::Read)), Ordering::Relaxed);
        Ok(())
    }
}

#[test]
fn the_first_rows_cost_only_themselves_and_the_rest_is_of_their_snapshot() {
    let (folder, reads) = (Folder::new(), Arc::new(Reads::default()));
    folder.sql(TABLE);
    folder.database().load(|load| fill(load, 0..60_000, true)).unwrap();
    let mut connection = open_monitored(&folder.path("db"), Options::default(), reads.clone());
    let mut rows = connection.execute("SELECT * FROM t WHERE a != 'other'").unwrap().into_rows();
    assert_eq!(rows.next().unwrap().unwrap().get().field("k"), Some(Value::Integer(0)));
    assert!(reads.0.load(Ordering::Relaxed) < 25, "{reads:?}");
    run(&mut connection, "DROP TABLE t");
    let key = |row: Result<OwnedValue>| row.unwrap().get().field("k").unwrap().as_i64().unwrap();
    assert!(rows.map(key).eq(1..60_000));
}

#[test]
fn a_row_keeps_its_time_of_creation_through_every_kind_of_write() {
    use redb::{ReadableDatabase, ReadableTable};
    let (folder, clock) = (Folder::new(), Arc::new(StillClock::default()));
    let mut connection =
        open(&folder.path("db"), Options { clock: clock.clone(), ..Options::default() });
    run(&mut connection, TABLE);
    connection.load(|load| fill(load, 0..4, true)).unwrap();
    clock.set_hours(2);
    run(&mut connection, "UPDATE t SET a = 'x' WHERE k = 0; UPSERT INTO t VALUES (1, 'y')");
    connection.put("t", OwnedValue::from_json(r#"{"k": 2}"#).unwrap().get()).unwrap();
    connection.load(|load| fill(load, 3..5, true)).unwrap();
    drop(connection);
    let file = crate::support::once_free(|| redb::ReadOnlyDatabase::open(folder.path("db")));
    let rows = redb::TableDefinition::<&[u8], &[u8]>::new("rows :t");
    let rows = file.begin_read().unwrap().open_table(rows).unwrap();
    let ((high, block), checksum) = (rows.first().unwrap().unwrap(), Checksum::of_tree("rows :t"));
    let block = Block::new(Fences::read(high.value(), block.value(), checksum).1);
    let hours = (0..block.count()).map(|at| {
        let header = Row::from(block.entry(at, checksum).unwrap()).header().unwrap();
        (header.modified_at - header.created_at.unwrap()) / 3_600_000
    });
    assert_eq!(Vec::from_iter(hours), [2, 2, 2, 2, 0]);
}

#[test]
fn a_script_that_fails_or_ends_in_a_transaction_keeps_none_of_it() {
    let folder = Folder::new();
    folder.sql(TABLE);
    let insert = "BEGIN; INSERT INTO t VALUES (1, 'x');";
    for (rest, complaint) in [
        ("", "ended inside a transaction"),
        ("exit", "ended inside a transaction"),
        ("DROP TABLE ghost; COMMIT;", "ghost"),
    ] {
        let ended = Ended::of(folder.start(&["db", "--keep-going", "-c", insert, "-c", rest]));
        assert_says(&ended.errors, complaint);
        assert_eq!((ended.code, folder.sql("SELECT count(*) FROM t").as_str()), (Some(1), "0"));
    }
    let refused = "begin deferred; INSERT INTO t VALUES (1, 'x'); rollback;";
    let ended = Ended::of(folder.start(&["db", "--keep-going", "-c", refused]));
    assert_eq!((ended.code, folder.sql("SELECT count(*) FROM t").as_str()), (Some(1), "0"));
    std::fs::write(folder.path("a.sql"), format!("{TABLE}\n{insert}\ncommit")).unwrap();
    let checked = Ended::of(folder.start(&["check", "a.sql"]));
    assert_says(&checked.errors, "a.sql:2:1: ");
    assert_says(&checked.errors, "a cluster has no transactions");
}

#[test]
fn a_dry_run_prints_what_would_be_and_keeps_nothing() {
    let folder = Folder::new();
    let script = "INSERT INTO t VALUES (1, 'x'); begin; DELETE FROM t; rollback; begin; INSERT INTO t VALUES (2, 'y'); commit; SELECT count(*) FROM t;";
    let dry_run = |script: &str| {
        let ended =
            Ended::of(folder.start(&["db", "-q", "--mode", "csv", "--dry-run", "-c", script]));
        assert_eq!((ended.out.lines().last(), ended.code), (Some("2"), Some(0)), "{ended:?}");
    };
    dry_run(&format!("{TABLE}{script}"));
    assert_eq!(folder.files(), [""; 0]);
    folder.sql(TABLE);
    dry_run(script);
    assert_eq!(folder.sql("verify\nSELECT count(*) FROM t"), "0");
}

#[test]
fn read_only_refuses_every_write() {
    let folder = Folder::new();
    folder.sql(TABLE);
    std::fs::write(folder.path("rows.json"), r#"{"k": 1}"#).unwrap();
    let bytes = std::fs::read(folder.path("db")).unwrap();
    let read_only = |script| Ended::of(folder.start(&["db", "--read-only", "-c", script]));
    for write in [
        "DELETE FROM t",
        "DROP TABLE t",
        "import -table t -file rows.json",
        r#"put -table t -json '{"k": 1}'"#,
        "compact",
        "begin; DELETE FROM t",
    ] {
        assert_says(&read_only(write).errors, "open for reading only");
    }
    assert_eq!(read_only("begin; SELECT * FROM t; commit; verify").errors, "");
    assert!(std::fs::read(folder.path("db")).unwrap() == bytes);
}
