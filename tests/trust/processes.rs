//! Real processes: killed, signalled, short of room or of rights, and many on one file.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use nosqlsh::{ErrorKind, Options};
use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::support::{Ended, Folder, PROGRAM, Random, assert_says, feed, open, run, setting};

const TABLE: &str =
    "CREATE TABLE t (id LONG GENERATED ALWAYS AS IDENTITY, a STRING, PRIMARY KEY (id));
                     CREATE INDEX by_a ON t (a);";
const INSERT: &str = "INSERT INTO t (a) VALUES ('some text') RETURNING id;\n";
const COUNT: &str = "SELECT count(*) FROM t;\n";

fn with_table() -> Folder {
    let folder = Folder::new();
    folder.sql(TABLE);
    folder
}

#[test]
fn what_a_killed_script_reported_survives() {
    let (folder, mut random) = (with_table(), Random(1));
    for _ in 0..setting("KILLS").unwrap_or(8) {
        let mut child = folder.start(&["db", "-q", "--mode", "csv"]);
        let (mut input, burst) = (child.stdin.take().unwrap(), 1 + random.below(40));
        thread::spawn(move || {
            while input.write_all(INSERT.repeat(burst).as_bytes()).is_ok() {
                thread::sleep(Duration::from_millis(3));
            }
        });
        let (mut out, mut reported) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        out.read_line(&mut reported).unwrap();
        thread::sleep(Duration::from_micros(random.below(40_000) as u64));
        child.kill().unwrap();
        child.wait().unwrap();
        out.read_to_string(&mut reported).unwrap();
        let last = reported.lines().map(|id| id.parse::<u64>().unwrap()).max().unwrap();
        let kept = folder.sql(&format!("verify\nSELECT count(*) FROM t WHERE id <= {last}"));
        assert_eq!(kept, last.to_string());
        assert!(folder.sql(INSERT).parse::<u64>().unwrap() > last);
    }
    assert_eq!(folder.files(), ["db"]);
}

#[test]
fn eight_processes_create_and_insert_at_once() {
    let folder = Folder::new();
    let script =
        TABLE.replace("TABLE", "TABLE IF NOT EXISTS").replace("INDEX", "INDEX IF NOT EXISTS")
            + &INSERT.repeat(25);
    let ids = |_| folder.sql(&script).lines().map(|id| id.parse().unwrap()).collect::<Vec<u64>>();
    let mut ids: Vec<_> = thread::scope(|scope| {
        let writers = [(); 8].map(|()| scope.spawn(|| (0..4).flat_map(ids).collect::<Vec<_>>()));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(1..=800));
    assert_eq!(folder.sql(&format!("verify\n{COUNT}")), "800");
}

#[test]
fn a_wait_for_the_file_ends_in_time_or_when_it_is_cancelled() {
    let folder = with_table();
    let mut holder = folder.database();
    let mut transaction = holder.transaction().unwrap();
    run(&mut transaction, INSERT);
    let options = Options { busy_timeout: Duration::from_millis(50), ..Options::default() };
    for mut waiter in [open(&folder.path("db"), options), transaction.database().connect()] {
        waiter.set_busy_timeout(Duration::from_millis(50));
        let error = waiter.execute("DELETE FROM t").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Busy);
        assert_says(error.message(), "db: the file is busy: another writer held it for 0.05 s");
    }

    let mut shell = folder.start(&["db", "-c", "version", "-c", INSERT]);
    shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&shell), Signal::INT).unwrap();
    assert_says(&Ended::of(shell).errors, "cancelled");
    transaction.commit().unwrap();
    assert_eq!(folder.sql(&format!("{INSERT}{COUNT}")), "2\n2");
}

#[test]
fn readers_that_overlap_do_not_starve_a_writer() {
    let (folder, is_over) = (with_table(), AtomicBool::new(false));
    let read = || {
        while !is_over.load(Ordering::Relaxed) {
            let mut database = folder.database();
            run(&mut database, COUNT);
            thread::sleep(Duration::from_millis(20));
        }
    };
    let written = thread::scope(|scope| {
        let _readers = [(); 6].map(|()| scope.spawn(read));
        let written = [(); 3].map(|()| folder.shell("db", INSERT).errors);
        is_over.store(true, Ordering::Relaxed);
        written
    });
    assert_eq!(written, [""; 3]);
}

#[test]
fn a_script_that_never_pauses_takes_turns() {
    let folder = with_table();
    let mut endless = folder.start(&["db", "-q"]);
    let (mut input, mut out) = (endless.stdin.take().unwrap(), endless.stdout.take().unwrap());
    thread::spawn(move || while input.write_all(INSERT.repeat(999).as_bytes()).is_ok() {});
    out.read_exact(&mut [0]).unwrap();
    thread::spawn(move || std::io::copy(&mut out, &mut std::io::sink()));
    let other = folder.shell("db", "INSERT INTO t (a) VALUES ('other')");
    let was_running = endless.try_wait().unwrap().is_none();
    endless.kill().unwrap();
    endless.wait().unwrap();
    assert_eq!((other.errors.as_str(), was_running), ("", true));
}

#[test]
fn a_signal_during_an_import_leaves_no_row_and_no_file() {
    for signal in [Signal::TERM, Signal::HUP] {
        let folder = with_table();
        folder.sql(INSERT);
        let mut child = folder.start(&["db", "--memory", "16", "-c", "import -table t -file -"]);
        let (mut input, rows) = (child.stdin.take().unwrap(), "{\"a\": \"x\"}\n".repeat(30_000));
        input.write_all(rows.as_bytes()).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        while input.write_all(rows.as_bytes()).is_ok() {}
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(folder.sql(&format!("verify\n{COUNT}")), "1");
        assert_eq!(folder.files(), ["db"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn work_goes_on_once_there_is_room() {
    use rustix::process::{Resource, Rlimit, prlimit};

    let folder = with_table();
    let mut child = folder.start(&["db", "-q", "--mode", "csv", "--keep-going"]);
    let limit = |child: &_, current| {
        prlimit(Some(Pid::from_child(child)), Resource::Fsize, Rlimit { current, maximum: None })
    };
    let large = format!("INSERT INTO t (a) VALUES ('{}') RETURNING id;\n", "x".repeat(60_000));
    let mut errors = BufReader::new(child.stderr.take().unwrap());
    let mut out = BufReader::new(child.stdout.take().unwrap());
    let (mut input, mut printed) = (child.stdin.take().unwrap(), String::new());
    input.write_all(INSERT.as_bytes()).unwrap();
    out.read_line(&mut printed).unwrap();

    limit(&child, Some(100_000)).unwrap();
    input.write_all(large.as_bytes()).unwrap();
    let mut complaint = String::new();
    errors.read_line(&mut complaint).unwrap();
    assert_says(&complaint, "db: File too large");
    input.write_all(COUNT.as_bytes()).unwrap();
    out.read_line(&mut printed).unwrap();

    limit(&child, None).unwrap();
    input.write_all(format!("{large}verify\n").as_bytes()).unwrap();
    drop(input);
    out.read_to_string(&mut printed).unwrap();
    assert_eq!((printed.as_str(), child.wait().unwrap().code()), ("1\n1\n2\n", Some(1)));
    assert_eq!(folder.files(), ["db"]);
}

#[test]
fn rewriting_rows_again_and_again_needs_no_room_for_their_past_values() {
    let text = "x".repeat(8000);
    // Either way 32 MB of values pass, and no file may have more than 20.
    for (rows, turns) in [(1, 4000), (500, 8)] {
        let folder = Folder::new();
        folder.sql("CREATE TABLE t (id INTEGER, n INTEGER, a STRING, PRIMARY KEY (id))");
        let inserts = (0..rows).map(|id| format!("INSERT INTO t VALUES ({id}, 0, '{text}');\n"));
        let updates = (0..rows * turns)
            .map(|step| format!("UPDATE t SET n = n + 1 WHERE id = {};\n", step % rows));
        fs::write(folder.path("script"), inserts.chain(updates).collect::<String>()).unwrap();
        let capped = "ulimit -f 40000; exec \"$0\" db -q --memory 32 -f script >/dev/null";
        let ended = Ended::of(folder.command("/bin/sh", &["-c", capped, PROGRAM]).spawn().unwrap());
        assert_eq!((ended.code, ended.errors.as_str()), (Some(0), ""));
        assert_eq!(folder.sql("SELECT sum(n) FROM t"), "4000");
    }
}

#[test]
fn an_export_without_room_names_its_file_and_leaves_none() {
    let folder = with_table();
    folder.sql(&INSERT.repeat(6000));
    let capped = "ulimit -f 1; exec \"$0\" db -c 'export -table t -file rows.json'";
    let ended = Ended::of(folder.command("/bin/sh", &["-c", capped, PROGRAM]).spawn().unwrap());
    assert_says(&ended.errors, "cannot write rows.json: file too large");
    assert_eq!(folder.files(), ["db"]);
}

#[test]
fn writes_go_on_where_no_temporary_file_can_be_made() {
    let folder = Folder::new();
    let large = format!("INSERT INTO t (a) VALUES ('{}');\n", "x".repeat(1000));
    let script = format!("{TABLE}{}{COUNT}", large.repeat(5000));
    let mut command = folder.command(PROGRAM, &[":memory:", "--mode", "csv", "--memory", "16"]);
    let ended = Ended::of(feed(command.env("TMPDIR", "absent").spawn().unwrap(), script));
    assert_eq!((ended.code, ended.errors.as_str()), (Some(0), ""));
    assert!(ended.out.lines().any(|line| line == "5000"));
}

#[test]
fn a_read_only_file_and_folder_can_be_read_and_sorted_even_after_a_crash() {
    let folder = with_table();
    let mut database = folder.database();
    run(&mut database, &format!("INSERT INTO t (a) VALUES ('{}')", "x".repeat(50_000)));
    fs::copy(folder.path("db"), folder.path("crashed")).unwrap();
    drop(database);
    // Root may write anything, so the program then runs as nobody, from where nobody may run it.
    let programs = tempfile::tempdir_in("/tmp").unwrap();
    let program = programs.path().join("nosqlsh");
    std::process::Command::new("cp").arg(PROGRAM).arg(&program).status().unwrap();
    let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    set_mode(programs.path().to_owned(), 0o755);
    ["db", "crashed", ""].into_iter().for_each(|name| set_mode(folder.path(name), 0o555));
    let unprivileged = |file: &str, script: &str| {
        let mut command = folder.command(&program, &[file, "-q", "--memory", "16"]);
        if geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        Ended::of(feed(command.spawn().unwrap(), script.to_owned()))
    };
    let sort = format!("SELECT $n FROM t, [{}0][] $n ORDER BY $n, t.a", "1, ".repeat(199));
    for file in ["db", "crashed"] {
        let bytes = fs::read(folder.path(file)).unwrap();
        let sorted = unprivileged(file, &sort);
        assert_eq!((sorted.errors.as_str(), sorted.out.lines().count()), ("", 200));
        let refusal = unprivileged(file, INSERT).errors;
        assert_says(
            &refusal,
            &format!("{file}: cannot open the file for writing: Permission denied"),
        );
        assert!(fs::read(folder.path(file)).unwrap() == bytes);
    }
    set_mode(folder.path(""), 0o700);
}

#[test]
fn databases_and_their_default_folder_are_private() {
    let folder = Folder::new();
    let ended = Ended::of(folder.start(&["-c", TABLE, "-c", "backup copy"]));
    assert_eq!(ended.errors, "");
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    let names = [".local/share/nosqlsh", ".local/share/nosqlsh/default.redb", "copy"];
    assert_eq!(names.map(mode), [0o700, 0o600, 0o600]);
}
