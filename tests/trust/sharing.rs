//! Readers beside writers, in one process and in many.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use nosqlsh::Database;

use crate::support::{Ended, Folder, PROGRAM, Random, answer, assert_says, feed, run, setting};

const ACCOUNTS: usize = 40;

/// A state of the bank: the sum of balances, their sum weighted by account, and from the ledger the
/// number of transfers, the last of them, and what they should have made the weighted sum.
const AUDIT: &str = "begin; SELECT sum(balance), sum(id * balance) FROM accounts;
    SELECT count(*), max(id), sum(shift) FROM ledger; commit\n";

fn bank() -> Folder {
    let folder = Folder::new();
    let pad = "x".repeat(900);
    let accounts =
        (0..ACCOUNTS).map(|id| format!("INSERT INTO accounts VALUES ({id}, 0, '{pad}');"));
    folder.sql(&format!(
        "CREATE TABLE accounts (id INTEGER, balance LONG, pad STRING, PRIMARY KEY (id));
         CREATE INDEX by_balance ON accounts (balance);
         CREATE TABLE ledger (id LONG GENERATED ALWAYS AS IDENTITY, name STRING, shift LONG, PRIMARY KEY (id));
         INSERT INTO ledger (name, shift) VALUES ('opening', 0); {}",
        String::from_iter(accounts)
    ));
    folder
}

fn transfer(name: &str, random: &mut Random) -> String {
    let [from, to, amount] = [ACCOUNTS, ACCOUNTS, 100].map(|bound| random.below(bound) as i64);
    let shift = (to - from) * amount;
    format!(
        "begin; UPDATE accounts SET balance = balance - {amount} WHERE id = {from};
         INSERT INTO ledger (name, shift) VALUES ('{name}', {shift});
         UPDATE accounts SET balance = balance + {amount} WHERE id = {to}; commit\n"
    )
}

/// Fails unless the output of [`AUDIT`] is of a committed state. Returns its number of transfers.
#[track_caller]
fn audited(output: &str) -> i64 {
    let numbers = Vec::from_iter(output.split([',', '\n']).filter_map(|it| it.parse::<i64>().ok()));
    let [0, weighted, count, last, shifts] = numbers[..] else { panic!("{output}") };
    assert_eq!((weighted, count), (shifts, last), "{output}");
    count
}

/// `KILLS=N` makes each writer be killed so many times.
#[test]
fn among_killed_processes_each_snapshot_was_committed_and_nothing_acknowledged_is_lost() {
    let (folder, is_over) = (bank(), AtomicBool::new(false));
    let write = |writer: u64| {
        let (mut random, mut acknowledged) = (Random(writer), Vec::new());
        for life in 0..setting("KILLS").unwrap_or(5) {
            let name = |number| format!("{writer} {life} {number}");
            let script = (0..300).map(|number| transfer(&name(number), &mut random)).collect();
            let mut child = feed(folder.start(&["db"]), script);
            let (mut out, mut printed) =
                (BufReader::new(child.stdout.take().unwrap()), String::new());
            if life % 4 != 3 {
                out.read_line(&mut printed).unwrap();
            }
            thread::sleep(Duration::from_micros(random.below(60_000) as u64));
            child.kill().unwrap();
            out.read_to_string(&mut printed).unwrap();
            assert_eq!(Ended::of(child).errors, "");
            acknowledged.extend((0..printed.matches("Transaction committed").count()).map(name));
        }
        acknowledged
    };
    let read = |reader: u64| {
        let (mut random, mut seen) = (Random(reader), 0);
        while !is_over.load(Ordering::Relaxed) {
            let script = AUDIT.repeat(1 + random.below(30));
            let mut child =
                feed(folder.start(&["db", "-q", "--mode", "csv", "--read-only"]), script);
            if random.below(3) == 0 {
                thread::sleep(Duration::from_micros(random.below(30_000) as u64));
                child.kill().unwrap();
            }
            let ended = Ended::of(child);
            assert_eq!(ended.errors, "");
            for audit in Vec::from_iter(ended.out.lines()).chunks_exact(2) {
                let count = audited(&audit.join("\n"));
                assert!(count >= std::mem::replace(&mut seen, count), "a reader went back in time");
            }
        }
        seen
    };
    let acknowledged = thread::scope(|scope| {
        let readers = [7, 8].map(|reader| scope.spawn(move || read(reader)));
        let writers =
            [1, 2, 3].map(|writer| scope.spawn(move || write(writer))).map(|it| it.join());
        is_over.store(true, Ordering::Relaxed);
        assert!(readers.map(|reader| reader.join().unwrap()).iter().any(|seen| *seen > 0));
        Vec::from_iter(writers.into_iter().flat_map(Result::unwrap))
    });
    eprintln!(
        "{} transfers acknowledged of {}",
        acknowledged.len(),
        audited(&folder.sql(AUDIT)) - 1
    );
    let kept = folder.sql("verify\nSELECT name FROM ledger");
    let kept =
        std::collections::HashSet::<_>::from_iter(kept.lines().map(|it| it.trim_matches('"')));
    assert!(
        !acknowledged.is_empty() && acknowledged.iter().all(|name| kept.contains(name.as_str()))
    );
    assert_eq!(folder.files(), ["db"]);
}

#[test]
fn threads_that_never_pause_all_get_their_turns() {
    let folder = bank();
    let databases = [Database::open(folder.path("db")), Database::open(folder.path("db"))];
    let finished = [(); 4].map(|()| AtomicBool::new(false));
    thread::scope(|scope| {
        for (number, has_finished) in finished.iter().enumerate() {
            let (mut connection, finished) = (databases[number % 2].connect(), &finished);
            scope.spawn(move || {
                for turn in
                    (0..).take_while(|_| !finished.iter().all(|it| it.load(Ordering::Relaxed)))
                {
                    let written =
                        connection.execute("INSERT INTO ledger (name, shift) VALUES ('', 0)");
                    has_finished.fetch_or(turn == 5 || written.is_err(), Ordering::Relaxed);
                    written.unwrap();
                }
            });
        }
    });
    assert!(audited(&folder.sql(AUDIT)) > 20);
}

#[test]
fn readers_work_beside_an_open_transaction_and_a_snapshot_holds_up_no_writer() {
    let folder = bank();
    let (mut writer, mut reader) = (folder.database(), folder.database());
    let mut transaction = writer.transaction().unwrap();
    run(&mut transaction, "DELETE FROM accounts; DROP TABLE ledger");
    assert_eq!(
        folder.sql("verify\nbackup copy\nSELECT count(*) FROM accounts"),
        ACCOUNTS.to_string()
    );
    assert_says(&folder.shell("db", "compact").errors, "db: compact needs the file alone");
    drop(transaction);

    let mut snapshot = reader.snapshot().unwrap();
    let mut random = Random(1);
    folder.sql(&String::from_iter((0..60).map(|_| transfer("", &mut random))));
    assert_eq!(
        answer(&mut snapshot, "SELECT id FROM accounts WHERE balance != 0").unwrap(),
        [""; 0]
    );
    drop(snapshot);
    assert_eq!(answer(&mut reader, "SELECT count(*) AS n FROM ledger").unwrap(), [r#"{"n":61}"#]);
}

#[test]
fn a_scan_does_not_take_pages_that_it_read_ahead_for_those_written_since() {
    let folder = bank();
    let mut reader = folder.database();
    for round in 1..12 {
        let pad = round.to_string().repeat(450);
        let update = |id| format!("UPDATE accounts SET pad = '{pad}' WHERE id = {id};");
        folder.sql(&String::from_iter((round % 3..ACCOUNTS).map(update)));
        let found = answer(&mut reader, &format!("SELECT id FROM accounts WHERE pad = '{pad}'"));
        assert_eq!(found.unwrap().len(), ACCOUNTS - round % 3);
    }
}

#[test]
fn a_script_whose_output_is_not_read_holds_up_nobody() {
    let folder = bank();
    let all = "SELECT pad FROM accounts a, [1, 2, 3, 4, 5, 6, 7, 8, 9][] $n;";
    let script = format!("UPDATE accounts SET balance = 0 WHERE id = 1 RETURNING id; {all} {all}");
    let mut stalled = folder.start(&["db", "-c", &script]);
    stalled.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    folder.sql(&transfer("", &mut Random(1)));
    assert!(stalled.try_wait().unwrap().is_none());
    assert_eq!(Ended::of(stalled).code, Some(0));
}

#[test]
fn export_pipes_into_import_on_one_file() {
    let folder = bank();
    let rows = (0..3000).map(|id| format!("{{\"id\": {id}, \"pad\": \"{}\"}}\n", "x".repeat(99)));
    fs::write(folder.path("rows.json"), String::from_iter(rows)).unwrap();
    folder.sql(
        "DELETE FROM accounts; import -table accounts -file rows.json
        CREATE TABLE copied (id INTEGER, balance LONG, pad STRING, PRIMARY KEY (id))",
    );
    let pipe =
        r#""$0" db -q -c 'export -table accounts' | "$0" db -q -c 'import -table copied -file -'"#;
    let ended = Ended::of(folder.command("/bin/sh", &["-c", pipe, PROGRAM]).spawn().unwrap());
    assert_eq!(
        (ended.errors.as_str(), folder.sql("SELECT count(*) FROM copied").as_str()),
        ("", "3000")
    );
}

#[test]
fn an_import_that_waits_for_its_pipe_holds_up_nobody() {
    let folder = bank();
    let mut import = folder.start(&["db", "-c", "import -table ledger -file -"]);
    let mut input = import.stdin.take().unwrap();
    // More than the pipe holds, so the import is reading.
    input.write_all("{\"name\": \"imported\", \"shift\": 0}\n".repeat(5000).as_bytes()).unwrap();
    folder.sql(&transfer("", &mut Random(1)));
    drop(input);
    assert_eq!((Ended::of(import).code, audited(&folder.sql(AUDIT))), (Some(0), 5002));
}

#[test]
fn statements_go_to_the_file_that_the_path_names_now() {
    let folder = bank();
    let mut connection = folder.database();
    connection.back_up(&folder.path("copy")).unwrap();
    run(&mut connection, "DELETE FROM accounts");
    fs::rename(folder.path("copy"), folder.path("db")).unwrap();
    run(&mut connection, "DELETE FROM accounts WHERE id > 1");
    assert_eq!(answer(&mut connection, "SELECT id FROM accounts").unwrap().len(), 2);
    folder.sql("backup copy\nDELETE FROM accounts");
    assert_eq!(answer(&mut connection, "SELECT id FROM accounts").unwrap().len(), 0);
    fs::rename(folder.path("copy"), folder.path("db")).unwrap();
    thread::sleep(Duration::from_millis(5));
    assert_eq!(answer(&mut connection, "SELECT id FROM accounts").unwrap().len(), 2);
}
