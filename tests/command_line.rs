//! The program as scripts and CI see it: flags, streams, exit statuses, pipes and signals.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "the helpers of tests may fail as tests do")]

#[path = "support/folder.rs"]
mod folder;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;

use folder::Folder;
use rustix::process::{Pid, Signal, kill_process};

const TABLE: &str = "CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY(k));";

impl Folder {
    fn with_rows(count: usize) -> Self {
        let folder = Folder::new();
        folder.write("rows.sql", TABLE.to_owned() + &inserts(count));
        assert_eq!(folder.run(&["db", "-f", "rows.sql"], "").code, Some(0));
        folder
    }

    fn count(&self) -> usize {
        let run = self.run(&["db", "-q", "--mode", "csv"], "SELECT count(*) FROM t");
        assert_eq!(run.errors, "");
        run.out.trim().parse().unwrap()
    }
}

fn inserts(count: usize) -> String {
    (0..count).map(|k| format!("INSERT INTO t VALUES ({k}, '{}');\n", "x".repeat(200))).collect()
}

#[test]
fn a_script_stops_at_its_first_error_and_keeps_what_ran() {
    let folder = Folder::with_rows(0);
    let run = folder
        .run(&["db"], "INSERT INTO t VALUES (1, 'a');\n\nSELECT *\nFROM ghost;\nDELETE FROM t;");
    assert_eq!((run.code, &*run.out), (Some(1), "{\"NumRowsInserted\":1}\n\n1 row returned\n"));
    assert!(
        run.errors.starts_with("Error handling command SELECT *\nFROM ghost: Error: at (2, 5) ")
    );
    assert!(run.errors.contains("in standard input, line 4\n"), "{run:?}");
    assert_eq!(folder.count(), 1);
}

#[test]
fn keep_going_runs_the_rest_and_still_fails() {
    let folder = Folder::with_rows(2);
    let run = folder.run(&["db", "--keep-going"], "nonsense; DELETE FROM t WHERE k = 0;");
    assert_eq!((run.code, folder.count()), (Some(1), 1));
}

#[test]
fn lines_are_counted_across_reads() {
    let run = Folder::with_rows(0).run(&["db"], inserts(3000) + "nonsense");
    assert!(run.errors.contains("line 3001\n"), "{}", run.errors);
}

#[test]
fn bad_flags_exit_with_2() {
    for flags in
        [["--mode", "xml"], ["--var", "n"], ["--var", "n=Ana"], ["--threads", "0"], ["-host", "a"]]
    {
        assert_eq!(Folder::new().run(&flags, "").code, Some(2), "{flags:?}");
    }
}

#[test]
fn a_script_in_the_place_of_the_database_is_refused() {
    let run = Folder::with_rows(0).run(&["rows.sql"], "");
    assert!(run.code == Some(1) && run.errors.contains("-f"), "{run:?}");
}

#[test]
fn texts_and_files_run_in_the_order_given_on_the_default_database() {
    let folder = Folder::new();
    folder.write("a.sql", "DECLARE $a STRING; INSERT INTO t VALUES (1, $a)");
    assert_eq!(folder.run(&["-c", TABLE, "-f", "a.sql", "--var", "a=\"x\""], "").code, Some(0));
    assert_eq!(folder.run(&["-q", "-c", "SELECT * FROM t"], "").out, "{\"k\":1,\"a\":\"x\"}\n");
}

#[test]
fn scripts_are_read_as_windows_saves_them() {
    let text = format!(
        "\u{feff}{TABLE}\r\nmode json\r\nINSERT INTO t VALUES (1, '山\r\n田') RETURNING a\r\n"
    );
    let utf_16 =
        |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [text.clone().into_bytes(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
        assert_eq!(Folder::new().run(&[":memory:", "-q"], bytes).out, "{\"a\":\"山\\n田\"}\n");
    }
}

#[test]
fn a_statement_with_bytes_that_are_not_text_does_not_run() {
    let folder = Folder::with_rows(2);
    let run =
        folder.run(&["db"], b"DELETE FROM t WHERE k = 0;\nDELETE FROM t\n# \x8e\x52\nWHERE k = 5;");
    assert!(run.errors.contains("not valid UTF-8") && run.errors.contains("line 3"), "{run:?}");
    assert_eq!((run.code, folder.count()), (Some(1), 1));
}

#[test]
fn a_statement_that_never_ends_is_refused() {
    let run = Folder::new().run(&[":memory:"], format!("SELECT '{}", "x".repeat(20 << 20)));
    assert!(run.code == Some(1) && run.errors.contains("at most"), "{run:?}");
}

#[test]
fn a_script_that_loads_itself_is_stopped() {
    let folder = Folder::new();
    folder.write("sql/a.sql", "load -file a.sql\nload -file a.sql\n");
    let run = folder.run(&[":memory:", "--keep-going", "-f", "sql/a.sql"], "");
    assert_eq!((run.code, run.errors.matches("at most 32 deep").count()), (Some(1), 1));
}

#[test]
fn large_results_among_writes_are_printed_once_and_in_order() {
    let script = inserts(3000) + "SELECT * FROM t; DELETE FROM t RETURNING *; SELECT * FROM t";
    let out = Folder::with_rows(0).run(&["db"], script).out;
    let rows = (0..3000).map(|k| format!("{{\"k\":{k},\"a\":\"{}\"}}\n", "x".repeat(200)));
    let result = rows.collect::<String>() + "\n3000 rows returned\n";
    let inserted = "{\"NumRowsInserted\":1}\n\n1 row returned\n".repeat(3000);
    assert!(out == inserted + &result + &result + "\n0 row returned\n");
}

#[test]
fn many_queries_print_the_same_on_any_number_of_threads() {
    let folder = Folder::with_rows(3000);
    let statement = |n: usize| match n {
        700 | 2990 => "SELECT 1 / (k - 5) FROM t WHERE k = 5;\n".to_owned(),
        900 => "SELECT a, a || a || a || a AS b FROM t;\n".to_owned(),
        1300 => "mode column\n".to_owned(),
        1800 => "SELECT mistyped\nFROM t;\n".to_owned(),
        2200 => "DELETE FROM t WHERE k > 1500;\n".to_owned(),
        _ => format!(
            "select k, 'text' AS v FROM t WHERE k >= {0} AND k < {0} + {1}; ",
            n * 7 % 3000,
            n % 3
        ),
    };
    folder.write("queries.sql", (0..3000).map(statement).collect::<String>());
    for flags in [&["--keep-going"][..], &["-q"]] {
        let [one, several] = ["1", "3"].map(|threads| {
            fs::copy(folder.0.path().join("db"), folder.0.path().join("twin")).unwrap();
            let run = folder
                .run(&[&["twin", "-f", "queries.sql", "--threads", threads], flags].concat(), "");
            (run.code, run.errors, run.out)
        });
        assert!(one.2.lines().count() > 600 && one.1.contains("division by zero"));
        assert_eq!((one.0, &one.1), (several.0, &several.1));
        assert!(one.2 == several.2);
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::with_rows(3000);
    let cut_short = Some(Signal::PIPE.as_raw());
    for (script, signal) in
        [("SELECT * FROM t;", None), ("SELECT * FROM t; DELETE FROM t", cut_short)]
    {
        let mut child = folder.start(&["db", "-c", script]);
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.success(), output.status.signal()), (signal.is_none(), signal));
        assert_eq!(output.stderr, b"");
    }
    assert_eq!(folder.count(), 3000);
}

#[test]
fn a_waiting_script_has_answered_and_left_the_file_to_others() {
    let folder = Folder::with_rows(0);
    let mut child = folder.start(&["db", "-q"]);
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for k in 1..=2 {
        writeln!(child.stdin.as_ref().unwrap(), "INSERT INTO t VALUES ({k}, 'a');").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), "{\"NumRowsInserted\":1}");
        assert_eq!(folder.count(), k);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn after_a_signal_the_rows_are_those_that_were_reported() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let folder = Folder::with_rows(0);
        let mut child = folder.start(&["db", "-q"]);
        let mut stdin = child.stdin.take().unwrap();
        let feed = move || {
            (0..).try_for_each(|k| {
                stdin.write_all(format!("INSERT INTO t VALUES ({k}, 'a');").as_bytes())
            })
        };
        std::thread::spawn(feed);
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        answers.next().unwrap().unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        let reported = 1 + answers.count();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        let stored = folder.count();
        assert!(stored == reported || (signal == Signal::KILL && stored > reported));
    }
}

#[test]
fn check_reports_every_error_and_touches_nothing() {
    let folder = Folder::new();
    folder.write(
        "a.sql",
        format!("{TABLE}\noutput rows.json\nDECLARE $k INTEGER; DELETE FROM t WHERE k = $k;"),
    );

    folder.write("c.sql", "DELETE FROM t WHERE k = ?; INSERT INTO t (k) VALUES ($undeclared);");
    assert_eq!(folder.run(&["check", "a.sql", "c.sql"], "").errors, "");
    folder.write("b.sql", "SELECT a FROM t; SELECT b FROM t;\nCREATE TABLE u (\n  k INT);");
    assert_eq!(folder.run(&["check", "a.sql"], "").code, Some(0));
    let run = folder.run(&["check", "a.sql", "b.sql"], "");
    let places: Vec<_> = run.errors.lines().filter_map(|line| line.split(": ").next()).collect();
    assert_eq!((run.code, places), (Some(1), vec!["b.sql:1:25", "b.sql:3:5"]));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_diff_leads_from_a_database_to_a_script() {
    let folder = Folder::with_rows(1);
    folder.write("new.sql", "CREATE TABLE t (k INTEGER, a STRING, b LONG, PRIMARY KEY(k));");
    let diff = folder.run(&["diff", "db", "new.sql"], "").out;
    assert_eq!(diff, "ALTER TABLE t (ADD b LONG);\n");
    assert_eq!(folder.run(&["db"], diff).code, Some(0));
    assert_eq!(folder.run(&["diff", "db", "new.sql"], "").out, "");
    assert_eq!(folder.run(&["diff", "db", "absent.sql"], "").code, Some(1));
}

#[test]
fn a_diff_drops_nothing_unless_it_is_allowed_to() {
    let folder = Folder::with_rows(1);
    folder.write(
        "new.sql",
        "CREATE TABLE t (k LONG, PRIMARY KEY(k)); CREATE TABLE u (k LONG, PRIMARY KEY(k))",
    );
    let diff = folder.run(&["diff", "db", "new.sql"], "");
    assert!(diff.code == Some(1) && diff.errors.contains("--allow-drop"), "{diff:?}");
    assert!(diff.errors.contains("k changes from INTEGER to LONG"), "{diff:?}");
    assert_eq!((folder.run(&["db"], diff.out).code, folder.count()), (Some(0), 1));
    let diff = folder.run(&["diff", "db", "new.sql", "--allow-drop"], "");
    assert_eq!(
        (diff.code, folder.run(&["db"], diff.out).code, folder.count()),
        (Some(0), Some(0), 0)
    );
}

#[test]
fn a_diff_serves_ci_and_can_be_limited() {
    let folder = Folder::with_rows(1);
    folder.write("new.sql", "CREATE NAMESPACE n; CREATE TABLE n:u (k LONG, PRIMARY KEY(k));");
    let diff = |flags: &[&str]| folder.run(&[&["diff", "db", "new.sql"], flags].concat(), "");
    let limited = diff(&["--only", "n"]);
    assert!(limited.code == Some(0) && !limited.out.contains("DROP"), "{limited:?}");
    assert_eq!(diff(&["--only", "n:u", "--exit-code"]).code, Some(1));
    folder.run(&["db"], limited.out);
    let same = diff(&["--only", "n:u", "--exit-code"]);
    assert_eq!((same.code, &*same.out, &*same.errors), (Some(0), "", ""));
    let mistyped = diff(&["--only", "n:v"]);
    assert!(mistyped.code == Some(1) && mistyped.errors.contains("did you mean n:u?"));
}

#[test]
fn each_tool_describes_itself_as_the_overview_does() {
    let folder = Folder::new();
    let overview = folder.run(&["--help"], "").out;
    for tool in ["check", "diff", "copy", "serve"] {
        let help = folder.run(&[tool, "--help"], "").out;
        let first = help.lines().next().unwrap();
        assert!(overview.contains(first) && !first.starts_with("Usage"), "{help}");
    }
}

#[test]
fn completions_name_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().run(&["completions", shell], "").out.contains("keep-going"));
    }
}
